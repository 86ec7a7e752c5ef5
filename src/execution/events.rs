//! What the shims in a test run report: one JSON object a line, appended to one file by every process.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;

use serde::Deserialize;

use super::work::{EVENTS, Work};
pub use crate::evidence::measured::Outcome;
use crate::scan::index::{FileId, Index};
use crate::workspace::paths;

/// A `test` is a test file, in the baseline of a runner of single cases `FILE::CASE`, and empty if unknown.
/// What is `shared` ran on import or in a long-lived fixture, so that other tests may rely on its result.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Ran(Ran),
    /// The text of these functions was taken, and may be run where nothing watches it.
    TextTaken {
        calls: Vec<Mark>,
    },
    /// A tracer saw a line of a mutated file run.
    Line {
        file: String,
        line: u32,
        in_function: bool,
        test: String,
        shared: bool,
    },
    /// A probe in gapscan's copy of a source ran.
    Probe {
        probe: u32,
        test: String,
        /// Empty for what all cases of the file may rely on.
        #[serde(default)]
        case: String,
        shared: bool,
    },
    /// A test used a file, port or database which another run could use at the same time. Without a test, all do.
    Outside {
        test: String,
        #[serde(default)]
        case: String,
        what: String,
    },
    /// The text of the code around a probe was taken, and may be run where the probe does nothing.
    Escaped {
        probe: u32,
    },
    /// The runner's shim reports each process that is started, unless that surely neither runs nor reads the code.
    WatchesSpawns {},
    Spawned {
        test: String,
        case: String,
    },
    /// A file of data was opened, or a template was used. Without a test, any may rely on it.
    Read {
        file: String,
        test: String,
        #[serde(default)]
        case: String,
        /// It may be kept for other tests, which then do not read it again.
        #[serde(default)]
        shared: bool,
        /// The functions that were running.
        #[serde(default)]
        calls: Vec<Mark>,
    },
    /// The canary: a mutant was really loaded. A runner that may keep an earlier one gives the number in its text.
    Loaded {
        canary: Option<u32>,
    },
    /// The mutant does not compile.
    Unviable {},
    /// The tests took longer than the milliseconds in the list `limit`, and were ended.
    TimedOut {},
    /// The shim itself has failed, which says nothing of the mutant.
    Fault {},
    /// The code around a probe is left out of this build, though other settings would have it.
    Unbuilt {
        probe: u32,
    },
    /// What the user should know of a file or a folder. The message goes on from its name.
    Notice {
        file: String,
        message: String,
    },

    /// A runner began its tests. One command may start several runners.
    Started {},
    Finished {},
    /// The runner means to run a file, and does not yet know its cases.
    Queued {
        file: String,
    },
    /// The runner found this many cases to run in a file, counting those of one name once.
    Planned {
        file: String,
        cases: usize,
    },
    /// The project's settings or the command tell the runner to leave out some or all of a file.
    LeftAlone {
        file: String,
    },
    /// The command asks for only some cases of its files.
    Partial {},
    Case(Case),
    /// Setting a case or its class up, or tearing it down, failed. The case itself may not have been reported.
    FailedAround {
        file: String,
        name: String,
    },
    /// The runner is done with a file. If that has not passed, its failing cases may still be on their way.
    Ended {
        file: String,
        passed: bool,
    },
    /// The project's code ended the runner's process.
    LeftEarly {
        file: String,
    },
}

/// What ran while measuring. A shim may report the same again, and in as many pieces as it likes.
#[derive(Deserialize)]
pub struct Ran {
    pub test: String,
    /// The name that the case's own event has. It is empty for what all cases of the file may rely on, as its imports
    /// and its hooks, and where the case cannot be told.
    pub case: String,
    pub shared: bool,
    /// The functions that started. [`Instrumentation::function_at`] tells them by their positions.
    ///
    /// [`Instrumentation::function_at`]: super::instrumentation::Instrumentation::function_at
    pub calls: Vec<Mark>,
    /// A line of each statement that started: its first, or any of its own text. Line 0 says that the file was loaded.
    pub lines: Vec<Mark>,
}

/// A place in a source as one number: the file's place in the list `sources`, times 2^24, plus a position in the file.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
pub struct Mark(u64);

impl Mark {
    const POSITION_BITS: u32 = 24;

    pub fn new(file: FileId, position: u32) -> Self {
        Self(((file.index() as u64) << Self::POSITION_BITS) + u64::from(position))
    }

    pub fn file(self, index: &Index) -> Option<FileId> {
        let number = (self.0 >> Self::POSITION_BITS) as usize;
        (number < index.files.len()).then(|| FileId::new(number))
    }

    pub fn position(self) -> u32 {
        (self.0 % (1 << Self::POSITION_BITS)) as u32
    }
}

impl From<Mark> for u64 {
    fn from(mark: Mark) -> Self {
        mark.0
    }
}

#[derive(Deserialize)]
pub struct Case {
    pub file: String,
    /// Empty if the outcome is that of the whole file, as when it fails to load.
    pub name: String,
    pub outcome: Outcome,
    pub seconds: f64,
}

impl Event {
    /// Some shims give absolute paths.
    fn make_relative(&mut self, root: &Path) {
        let make_relative = |path: &mut String| {
            if Path::new(path).is_absolute()
                && let Some(inner) = paths::relative_to(root, Path::new(path))
            {
                *path = inner;
            }
        };
        match self {
            Self::Read { file, test, .. } => {
                make_relative(file);
                make_relative(test);
            }
            Self::Probe { test: path, .. }
            | Self::Outside { test: path, .. }
            | Self::Ran(Ran { test: path, .. })
            | Self::Case(Case { file: path, .. })
            | Self::Queued { file: path }
            | Self::Planned { file: path, .. }
            | Self::LeftAlone { file: path }
            | Self::Ended { file: path, .. }
            | Self::LeftEarly { file: path } => make_relative(path),
            _ => {}
        }
    }
}

/// Takes all that was reported since the last call, with paths made relative to `root`.
pub fn take(work: &Work, root: &Path, mut each: impl FnMut(Event)) {
    let Ok(file) = fs::File::open(work.path(EVENTS)) else { return };
    for line in BufReader::new(file).lines().map_while(Result::ok) {
        // A process that was killed may have left half a line.
        if let Ok(mut event) = serde_json::from_str::<Event>(&line) {
            event.make_relative(root);
            each(event);
        }
    }
    _ = fs::remove_file(work.path(EVENTS));
}
