//! The command line's grammar.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{ArgAction, Args, ColorChoice, Parser, Subcommand, ValueEnum};

use crate::answers::changed::By;
use crate::answers::filter;
use crate::ecosystems::Runner;
use crate::evidence::shard::Shard;
use crate::workspace::config::Conditions;
use crate::workspace::error::Usage;
use crate::workspace::languages::Languages;

/// Finds untested functions, selects the tests that a change must run, and tries whether they would notice a bug,
/// in JavaScript, TypeScript, Python, Go and Rust.
#[derive(Parser)]
#[command(name = "gapscan", version, disable_version_flag = true)]
#[command(override_usage = "gapscan [PATH]\n       gapscan COMMAND [ARGS]...\n       gapscan TOOL 'JSON'")]
#[command(after_help = "Exit status: 0 done, 1 error, 2 wrong usage, 3 a check or a test failed.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// A folder to scan, or the name of an MCP tool
    #[arg(value_name = "PATH|TOOL")]
    pub target: Option<PathBuf>,
    /// The tool's arguments, as one JSON object
    pub json: Option<String>,
    /// Follow gapproof's rules, for exactly its numbers
    #[arg(long)]
    compat: bool,
    #[command(flatten)]
    pub global: Global,
    /// Print the version
    #[arg(short = 'V', short_alias = 'v', long, action = ArgAction::Version)]
    version: (),
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// The project's folder [default: the nearest one that holds .git]
    #[arg(long, global = true, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// How to print the result
    #[arg(long, global = true, value_enum, default_value_t = Format::Text)]
    pub format: Format,
    /// The languages to read, of javascript, python, go, rust and all, with commas between them [default: the first
    /// two; all in a project that has no test in those]
    #[arg(long, global = true, value_name = "LIST")]
    pub languages: Option<Languages>,
    /// How many threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Neither read nor write the cache
    #[arg(long, global = true)]
    pub no_cache: bool,
    /// When to use colours and links
    #[arg(long, global = true, value_name = "WHEN", default_value_t = ColorChoice::Auto)]
    pub color: ColorChoice,
    /// Print no progress and no warnings
    #[arg(long, short, global = true)]
    pub quiet: bool,
    /// Log each stage's time, skipped files and started commands to stderr
    #[arg(long, global = true)]
    pub verbose: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// For `gaps`, `check` and `mutate`
    Sarif,
    /// Annotations for GitHub Actions; for those and `coverage`
    Github,
    /// For a pull request; as github
    Markdown,
    /// For `mutate`: the JSON of mutation-testing-report-schema
    Stryker,
    /// For `coverage`
    Lcov,
    /// For `coverage`
    Cobertura,
    /// For `graph`
    Mermaid,
    /// For `graph`
    Dot,
}

#[derive(Subcommand)]
pub enum Command {
    /// How well is this tested? A summary and the ten riskiest gaps
    Scan(Scope),
    /// What should get a test first?
    Gaps {
        #[command(flatten)]
        scope: Scope,
        /// Keep to the functions that differ from the merge base of REF and HEAD
        #[arg(long, value_name = "REF")]
        since: Option<String>,
        /// List at most this many [default: 50 as text, else all]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Every function with its evidence
    Functions(Scope),
    /// Which lines did no test run?
    Coverage {
        /// Keep to this folder or file
        path: Option<PathBuf>,
        /// Keep to the lines that differ from the merge base of REF and HEAD
        #[arg(long, value_name = "REF")]
        since: Option<String>,
    },
    /// Which tests must run? Prints one path or case a line
    Affected(AffectedArgs),
    /// Why? The shortest chain from a test to a function or file, or why there is none
    Explain {
        #[arg(value_name = "FILE[:LINE]|NAME")]
        subject: String,
        /// Start from this test file
        #[arg(long, value_name = "FILE")]
        test: Option<PathBuf>,
    },
    /// Imports, importers, cycles and unresolved imports
    Graph {
        /// Keep to this file or folder
        file: Option<PathBuf>,
    },
    /// Run the tests, and store which of them ran which functions and lines
    Run {
        /// Keep to the tests in these files and folders
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        sharding: Sharding,
        /// Your own test command, in place of the detected runners
        #[arg(last = true, conflicts_with_all = ["paths", "shard"])]
        command: Vec<OsString>,
    },
    /// After each save, show what is untested and which tests are affected
    Watch(WatchArgs),
    /// Store JUnit XML, lcov, Cobertura, coverage.py or Istanbul JSON, Go's cover profiles and JSON, or another evidence.db
    Ingest {
        /// The reports of one whole run
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        /// Only some tests ran: add what ran, and conclude nothing from the rest
        #[arg(long)]
        partial: bool,
        /// The commit that was measured, if it is not the code at hand
        #[arg(long, value_name = "REF")]
        commit: Option<String>,
    },
    /// Would the tests notice a bug here? No file of the project is written
    Mutate(MutateArgs),
    /// The CI gate: exits with 3 if a condition does not hold
    Check {
        /// Keep to this folder or file
        path: Option<PathBuf>,
        #[command(flatten)]
        conditions: Conditions,
        /// Check nothing, and accept the present gaps by writing them to this file
        #[arg(long, value_name = "FILE", conflicts_with = "Conditions")]
        write_baseline: Option<PathBuf>,
    },
    /// Write one self-contained HTML page
    Report {
        /// Keep to this folder or file
        path: Option<PathBuf>,
        /// Where to write it [default: stdout, or on a terminal a temporary file]
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// The requirements matrix: each id like ABC-12 in comments, with its functions
    Requirements(Scope),
    /// gapproof's evidence pack, as JSON: score, counts, unlinked functions and recorded runs
    EvidencePack {
        /// Follow gapproof's rules, for exactly its numbers
        #[arg(long)]
        compat: bool,
    },
    /// What was detected, skipped and left unresolved, and how to fix it
    Doctor {
        /// Keep to this folder or file
        path: Option<PathBuf>,
        /// Do not ask the installed runners which tests they collect, which loads the project's code
        #[arg(long)]
        scan_only: bool,
    },
    /// Serve the MCP tools on stdio
    Mcp {
        /// Follow gapproof's rules in the orangepro_* tools, unless a call says otherwise
        #[arg(long)]
        compat: bool,
    },
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Scope {
    /// List only what is in this folder or file; the whole project is still analysed
    pub path: Option<PathBuf>,
    /// Follow gapproof's rules, for exactly its numbers
    #[arg(long)]
    pub compat: bool,
}

#[derive(Args)]
pub struct AffectedArgs {
    /// The changed files; with a line, the function there [default: the uncommitted changes]
    #[arg(value_name = "FILE[:LINE]")]
    pub files: Vec<String>,
    /// Take all that differs from the merge base of REF and HEAD
    #[arg(long, value_name = "REF")]
    pub since: Option<String>,
    /// How closely to follow a diff; by default as `by` in gapscan.toml says, or else by file
    #[arg(long, value_enum)]
    pub by: Option<By>,
    /// Run the tests, and store what they ran
    #[arg(long, conflicts_with = "packages")]
    pub run: bool,
    /// With --run, then run all other tests too, and report any failure that the selection missed
    #[arg(long, requires = "run")]
    pub verify: bool,
    #[command(flatten)]
    pub sharding: Sharding,
    /// Keep to the tests of one runner
    #[arg(long, value_enum, value_name = "NAME")]
    pub runner: Option<Runner>,
    /// Print the folders of the tests' packages instead
    #[arg(long)]
    pub packages: bool,
}

#[derive(Args)]
pub struct WatchArgs {
    /// List only the gaps in this folder or file; the whole project is still watched
    pub path: Option<PathBuf>,
    /// Run the affected tests, and store what they ran
    #[arg(long)]
    pub run: bool,
    /// Start from all that differs from the merge base of REF and HEAD [default: the uncommitted changes]
    #[arg(long, value_name = "REF")]
    pub since: Option<String>,
    /// How closely to follow an edit; by default as `by` in gapscan.toml says, or else by file
    #[arg(long, value_enum)]
    pub by: Option<By>,
}

#[derive(Args)]
pub struct MutateArgs {
    /// Mutate all of these files and folders [default: the uncommitted lines]
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Mutate the lines that differ from the merge base of REF and HEAD
    #[arg(long, value_name = "REF")]
    pub since: Option<String>,
    /// Judge only the mutant with this id, and reuse no stored verdict
    #[arg(long, value_name = "ID", requires = "files", conflicts_with_all = ["since", "max_mutants", "shard"])]
    pub only: Option<String>,
    /// Your own test command, for the shell; {files} in it stands for the test files
    #[arg(long, value_name = "COMMAND")]
    pub cmd: Option<String>,
    /// List the mutants, and run no test
    #[arg(long)]
    pub list: bool,
    /// Run at most this many, spread over the functions
    #[arg(long, value_name = "N")]
    pub max_mutants: Option<usize>,
    /// Keep to part I of N of the mutants
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Give every mutant a new process, and reuse no stored verdict
    #[arg(long)]
    pub plain: bool,
}

#[derive(Args)]
pub struct Sharding {
    /// Keep to part I of N
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Balance the parts by the times in this evidence.db or JSON file; give every part the same one
    #[arg(long, value_name = "FILE", requires = "shard")]
    pub durations: Option<PathBuf>,
}

impl From<Sharding> for filter::Sharding {
    fn from(Sharding { shard, durations }: Sharding) -> Self {
        Self { shard, durations }
    }
}

impl Cli {
    /// Whether `--compat` stands before the command's name or after it.
    pub fn wants_compat(&self) -> bool {
        match &self.command {
            _ if self.compat => true,
            Some(Command::Scan(scope) | Command::Functions(scope) | Command::Requirements(scope)) => scope.compat,
            Some(Command::Gaps { scope, .. }) => scope.compat,
            Some(Command::EvidencePack { compat } | Command::Mcp { compat }) => *compat,
            _ => false,
        }
    }
}

impl Command {
    pub fn check_format(&self, format: Format) -> Result<(), Usage> {
        if self.formats().contains(&format) {
            return Ok(());
        }
        let values: Vec<_> = self.formats().iter().filter_map(Format::to_possible_value).collect();
        let names: Vec<_> = values.iter().map(|value| value.get_name()).collect();
        Err(Usage(format!("this command's formats are {}", names.join(", "))))
    }

    fn formats(&self) -> &'static [Format] {
        match self {
            Self::Graph { .. } => &[Format::Text, Format::Json, Format::Mermaid, Format::Dot],
            Self::Mutate(_) => {
                &[Format::Text, Format::Json, Format::Sarif, Format::Github, Format::Markdown, Format::Stryker]
            }
            Self::Gaps { .. } | Self::Check { .. } => {
                &[Format::Text, Format::Json, Format::Sarif, Format::Github, Format::Markdown]
            }
            Self::Coverage { .. } => {
                &[Format::Text, Format::Json, Format::Lcov, Format::Cobertura, Format::Markdown, Format::Github]
            }
            _ => &[Format::Text, Format::Json],
        }
    }
}
