//! The project as it lies on disk: its root, config, git history, files and packages.

pub mod config;
pub mod conventions;
pub mod error;
mod folders;
pub mod git;
pub mod ids;
pub mod languages;
pub mod layout;
pub mod open_folder;
pub mod paths;
pub mod probes;
pub mod progress;
pub mod read;
pub mod root;
pub mod rules;
pub mod test_names;
pub mod tool_report;
pub mod walk;
pub mod watch;
