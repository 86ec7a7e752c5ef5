//! The project's own `go`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use serde::Deserialize;

const CURE: &str = "install Go 1.16 or later, or put it on the PATH";

#[derive(Deserialize)]
pub struct Toolchain {
    #[serde(rename = "GOROOT")]
    root: PathBuf,
    /// From the environment, or from what `go env -w` stored.
    #[serde(rename = "GOFLAGS")]
    flags: String,
    /// Empty before Go 1.16, which also brought overlays.
    #[serde(rename = "GOVERSION")]
    version: String,
}

/// What `go` printed, or else its complaint.
pub type Answer = Result<String, String>;

impl Toolchain {
    /// `more_flags` count as if they stood in `GOFLAGS`.
    pub fn find(folder: &Path, more_flags: &[String]) -> Result<Self> {
        let output = go_in(folder).args(["env", "-json", "GOROOT", "GOFLAGS", "GOVERSION"]).output();
        let output = output.with_context(|| format!("cannot start go; {CURE}"))?;
        let Ok(mut go) = serde_json::from_slice::<Self>(&output.stdout) else {
            bail!("`go env` failed: {}", String::from_utf8_lossy(&output.stderr).trim());
        };
        if go.version.is_empty() {
            bail!("this go is too old; {CURE}");
        }
        for flag in more_flags {
            if !flag.starts_with('-') || flag.contains(char::is_whitespace) {
                bail!("runner_args.go has `{flag}`; write each flag as one word, such as -tags=a,b");
            }
            go.flags += &format!(" {flag}");
        }
        if go.flag("overlay").is_some() {
            bail!("GOFLAGS has -overlay, which gapscan needs for itself; take it out");
        }
        Ok(go)
    }

    /// What follows a flag's name in `GOFLAGS`, such as `=30s`.
    fn flag(&self, name: &str) -> Option<&str> {
        let rests = self.flags.split_whitespace().filter_map(|flag| flag.trim_start_matches('-').strip_prefix(name));
        rests.rev().find(|rest| rest.is_empty() || rest.starts_with('='))
    }

    /// The user's `GOFLAGS`, less the permission to write `go.mod`.
    fn own_flags(&self) -> String {
        self.flags.replace("-mod=mod", "-mod=readonly")
    }

    /// The `GOFLAGS` under which any `go` builds with this overlay.
    pub fn flags_with(&self, overlay: &Path) -> String {
        let flag = format!("-overlay={}", overlay.display());
        let quote = if flag.contains(' ') { "'" } else { "" };
        format!("{} {quote}{flag}{quote}", self.own_flags())
    }

    /// The flags that `go test` would give to a test program.
    pub fn test_flags(&self) -> Vec<String> {
        let mut flags = vec!["-test.paniconexit0".to_owned(), "-test.timeout=10m".into()];
        for name in ["short", "timeout", "parallel", "cpu"] {
            flags.extend(self.flag(name).map(|rest| format!("-test.{name}{rest}")));
        }
        flags
    }

    /// The `PATH` of a test program, on which it finds this same `go` first.
    pub fn search_path(&self) -> Result<OsString> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        Ok(std::env::join_paths([self.root.join("bin")].into_iter().chain(std::env::split_paths(&path)))?)
    }

    pub fn ask(&self, folder: &Path, overlay: Option<&Path>, arguments: &[&str]) -> Result<Answer> {
        let flags = overlay.map_or_else(|| self.own_flags(), |overlay| self.flags_with(overlay));
        let output = go_in(folder).env("GOFLAGS", flags).args(arguments).output().context("cannot start go")?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ok(if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) })
    }
}

fn go_in(folder: &Path) -> Command {
    let mut command = Command::new("go");
    // An overlay's paths must be spelled as `go` spells its own folder, which it takes from `PWD`.
    command.current_dir(folder).env("PWD", folder).stdin(Stdio::null());
    command
}
