//! What the user has asked of `cargo test`, by `runner_args` or by a command of their own.

use std::path::PathBuf;

/// These would change what cargo prints or where it builds, which is gapscan's choice.
const DROPPED_FLAGS: [&str; 5] = ["-q", "--quiet", "-v", "-vv", "--verbose"];
const DROPPED_OPTIONS: [&str; 2] = ["--message-format", "--target-dir"];
const SOME_TARGETS: [&str; 9] =
    ["--lib", "--doc", "--test", "--bin", "--bins", "--example", "--examples", "--bench", "--benches"];
/// The options of libtest that take a value, but for those that [`TestOptions`] keeps.
const OTHER_TEST_OPTIONS: [&str; 5] = ["--format", "--color", "--logfile", "--shuffle-seed", "-Z"];

#[derive(Default)]
pub struct Arguments {
    /// They are those of the user's own command, and so they alone choose the packages.
    pub is_own_command: bool,
    pub for_cargo: Vec<String>,
    /// What follows `--`.
    pub for_tests: Vec<String>,
    pub manifest: Option<PathBuf>,
    /// Those that `for_cargo` turns on by name, as `feature` or `package/feature`.
    pub features: Vec<String>,
}

/// Reads an option's value, which follows its `=` or is the next word.
fn value_of(option: &str, word: &str, rest: &mut impl Iterator<Item = String>) -> Option<String> {
    match word.strip_prefix(option)? {
        "" => rest.next(),
        attached => attached.strip_prefix('=').map(String::from),
    }
}

impl Arguments {
    pub fn configured(words: Vec<String>) -> Self {
        let (mut arguments, mut words) = (Self::default(), words.into_iter());
        while let Some(word) = words.next() {
            let mut value = |option| value_of(option, &word, &mut words);
            if let Some(path) = value("--manifest-path") {
                arguments.manifest = Some(path.into());
            } else if let Some(list) = value("--features").or_else(|| value("-F")) {
                arguments.features.extend(list.split([' ', ',']).map(String::from));
                arguments.for_cargo.push(format!("--features={list}"));
            } else if DROPPED_FLAGS.contains(&&*word) || DROPPED_OPTIONS.into_iter().find_map(value).is_some() {
                continue;
            } else if word == "--" {
                arguments.for_tests.extend(&mut words);
            } else {
                arguments.for_cargo.push(word);
            }
        }
        arguments
    }

    pub fn of_own_command(words: Vec<String>) -> Self {
        Self { is_own_command: true, ..Self::configured(words) }
    }

    /// Whether they leave some of a package's test programs out.
    pub fn chooses_targets(&self) -> bool {
        let has =
            |flags: &[&str]| self.for_cargo.iter().any(|it| it.split('=').next().is_some_and(|it| flags.contains(&it)));
        has(&SOME_TARGETS) && !has(&["--tests", "--all-targets"])
    }
}

/// What cargo would have told libtest. gapscan names the cases itself, so these only decide which there are.
#[derive(Default)]
pub struct TestOptions {
    /// Names, and the flags that say how they choose.
    pub filters: Vec<String>,
    /// `--ignored` or `--include-ignored`.
    pub ignored: Option<String>,
    pub threads: Option<String>,
}

impl TestOptions {
    pub fn of(mut words: impl Iterator<Item = String>) -> Self {
        let mut options = Self::default();
        while let Some(word) = words.next() {
            let mut value = |option| value_of(option, &word, &mut words);
            if let Some(name) = value("--skip") {
                options.filters.push(format!("--skip={name}"));
            } else if let Some(count) = value("--test-threads") {
                options.threads = Some(count);
            } else if OTHER_TEST_OPTIONS.into_iter().find_map(value).is_some() {
                continue;
            } else if word == "--ignored" || word == "--include-ignored" {
                options.ignored = Some(word);
            } else if !word.starts_with('-') || word == "--exact" || word == "--exclude-should-panic" {
                options.filters.push(word);
            }
        }
        options
    }

    pub fn leaves_cases_out(&self) -> bool {
        !self.filters.is_empty() || self.ignored.as_deref() == Some("--ignored")
    }
}
