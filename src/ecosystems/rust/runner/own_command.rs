//! The user's own command, as in `gapscan run -- cargo test --all-features` or `make test`. It finds gapscan on its
//! `PATH` in cargo's place, which then does the work of each `cargo test`.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::arguments::Arguments;
use super::mirror::read_copies;
use super::slot::{quoted, write_script};
use super::{from_root, list_job};
use crate::ecosystems::Runner;
use crate::execution::job::Job;
use crate::execution::own_shim::{self, Shim};
use crate::execution::process::prepend;
use crate::execution::work::Work;
use crate::workspace::paths;

pub const STAND_IN: &str = "stand-in";

/// The options with a value that may come before a subcommand.
const GLOBAL_OPTIONS: [&str; 3] = ["--config", "--color", "-Z"];
/// With one of these, `cargo test` runs no test.
const IDLE_FLAGS: [&str; 4] = ["--no-run", "--list", "--help", "-h"];
/// The subcommands that run tests in a way of their own.
const OTHER_RUNNERS: [&str; 6] = ["nextest", "llvm-cov", "tarpaulin", "miri", "hack", "insta"];

pub fn watch(job: &Job, command: &mut Command, work: &Work) -> Result<()> {
    if !cfg!(unix) || job.index.files.iter().all(|file| file.language != Runner::Cargo.language()) {
        return Ok(());
    }
    list_job(job, work)?;
    let folder = work.path("bin");
    std::fs::create_dir_all(&folder)?;
    let shim = shlex::try_join(own_shim::words(Runner::Cargo)?.iter().map(String::as_str))?;
    let own = quoted(&folder.to_string_lossy())?;
    let lines = [
        // From here on, `cargo` is the real one.
        &format!("own={own}"),
        r#"case $PATH in *"$own":*) PATH=${PATH%%"$own":*}${PATH#*"$own":}; esac"#,
        // The probes must be compiled by the same toolchain.
        r#"case $1 in +*) export RUSTUP_TOOLCHAIN="${1#+}"; shift; esac"#,
        &format!(r#"exec {shim} {STAND_IN} "$@""#),
    ];
    write_script(&folder.join("cargo"), &lines.join("\n"))?;
    prepend(command, "PATH", folder, ":");
    Ok(())
}

/// Runs in place of cargo, and is given its arguments.
pub fn stand_in(shim: &Shim, words: &[String]) -> Result<u8> {
    let is_value = |place: usize| place > 0 && GLOBAL_OPTIONS.contains(&&*words[place - 1]);
    let place = (0..words.len()).find(|&place| !words[place].starts_with('-') && !is_value(place));
    let (Some(place), Some(folder)) = (place, paths::relative_to(&shim.root, &std::env::current_dir()?)) else {
        return pass_on(words);
    };
    let mut rest = words.to_vec();
    let subcommand = rest.remove(place);
    if matches!(&*subcommand, "test" | "t") && !rest.iter().any(|word| IDLE_FLAGS.contains(&&**word)) {
        // These stand for `{files}`. cargo would take them for names, and run nothing.
        let is_file = |word: &mut String| word.ends_with(".rs") && Path::new(word).is_file();
        let files = from_root(shim, rest.extract_if(.., is_file))?;
        return super::run(shim, &Arguments::of_own_command(rest), &files);
    }
    if OTHER_RUNNERS.contains(&&*subcommand) && !read_copies(shim, "swap")?.is_empty() {
        if shim.is_for_baseline() || shim.is_for_trial() {
            bail!("gapscan cannot load mutants into `cargo {subcommand}`; have the command say `cargo test`");
        }
        let message = format!("has tests that `cargo {subcommand}` ran, which is not measured; say `cargo test`");
        shim.emit_notice(paths::shown(&folder), &message)?;
    }
    pass_on(words)
}

fn pass_on(words: &[String]) -> Result<u8> {
    let status = Command::new("cargo").args(words).status().context("cannot start cargo; install Rust with rustup")?;
    Ok(status.code().and_then(|code| code.try_into().ok()).unwrap_or(1))
}
