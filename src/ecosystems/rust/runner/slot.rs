//! A folder in gapscan's cache with a mirror of the project and a target folder. It lasts, so builds are incremental.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use xxhash_rust::xxh3::xxh3_64;

use super::super::rewrite::RUNTIME;
use super::start;
use crate::ecosystems::Runner;
use crate::execution::own_shim::{self, Shim};
use crate::scan::index::cache::Cache;

const RUNTIME_SOURCE: &str = include_str!("probes.rs.in");
const MAX_IDLE: Duration = Duration::from_secs(30 * 24 * 3600);

/// Each kind of copy has its own slots, so that one does not make the next build of another cold.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Probes,
    Switches,
    OneMutant,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Probes => "probes",
            Self::Switches => "switches",
            Self::OneMutant => "mutant",
        }
    }
}

pub struct Slot {
    pub folder: PathBuf,
    pub kind: Kind,
    /// Keeps other processes from building here.
    lock: File,
}

/// Where all slots of the project lie.
pub fn home(shim: &Shim) -> Result<PathBuf> {
    let all = Cache::usual().map_or_else(|| shim.work.clone(), Cache::into_folder).join("cargo");
    let home = all.join(format!("{:016x}", xxh3_64(shim.root.as_os_str().as_encoded_bytes())));
    let made = fs::create_dir_all(&home).and_then(|()| fs::write(home.join("root"), &*shim.root.to_string_lossy()));
    made.with_context(|| format!("cannot write {}; set GAPSCAN_CACHE_DIR to a folder with room", home.display()))?;
    for other in fs::read_dir(&all)?.flatten().map(|entry| entry.path()) {
        let Ok(root) = fs::read_to_string(other.join("root")) else { continue };
        let idle = other.join("root").metadata()?.modified()?.elapsed().unwrap_or_default();
        if !root.is_empty() && (!Path::new(&root).exists() || idle > MAX_IDLE) {
            _ = fs::remove_dir_all(other);
        }
    }
    Ok(dunce::canonicalize(home)?)
}

impl Slot {
    /// The first slot of its kind that nobody uses.
    pub fn claim(home: &Path, kind: Kind) -> Result<Self> {
        let mut number = 0;
        loop {
            let slot = Self::open(home.join(format!("{}-{number}", kind.name())), kind)?;
            match slot.lock.try_lock() {
                Ok(()) => {
                    slot.seed(home);
                    return Ok(slot);
                }
                Err(fs::TryLockError::WouldBlock) => number += 1,
                Err(error) => bail!("cannot lock {}: {error}; set GAPSCAN_CACHE_DIR to a local disk", home.display()),
            }
        }
    }

    pub fn open(folder: PathBuf, kind: Kind) -> Result<Self> {
        fs::create_dir_all(&folder)?;
        Ok(Self { lock: File::create(folder.join("lock"))?, folder, kind })
    }

    /// From now on others may run what is built here too, and nobody may build.
    pub fn share(&self) -> Result<()> {
        Ok(self.lock.lock_shared()?)
    }

    /// A new slot starts with the dependencies that the baseline has built.
    fn seed(&self, home: &Path) {
        if !self.target().exists()
            && let Ok(first) = Self::open(home.join(format!("{}-0", Kind::Probes.name())), Kind::Probes)
            && first.lock.try_lock_shared().is_ok()
            && copy_artifacts(&first.target(), &self.target()).is_err()
        {
            _ = fs::remove_dir_all(self.target());
        }
    }

    /// Stands for the root of the file system.
    pub fn tree(&self) -> PathBuf {
        self.folder.join("tree")
    }

    pub fn target(&self) -> PathBuf {
        self.folder.join("target")
    }

    pub fn tools(&self) -> PathBuf {
        self.folder.join("tools")
    }

    /// See `probes.rs.in` for this and for [`Self::variable`].
    pub fn unclaimed(&self) -> PathBuf {
        self.folder.join("unclaimed")
    }

    pub fn variable(&self) -> String {
        format!("GAPSCAN_PROBES_{:016X}", xxh3_64(self.folder.as_os_str().as_encoded_bytes()))
    }

    pub fn mirrored(&self, path: &Path) -> PathBuf {
        self.tree().join(path.strip_prefix("/").unwrap_or(path))
    }

    /// What rustc and rustdoc need in order to compile a copy. A mutant may well leave a variable unused.
    pub fn flags(&self) -> Vec<String> {
        let tools = self.tools().display().to_string();
        let lints = if self.kind == Kind::Probes { "-Aunused_crate_dependencies" } else { "--cap-lints=allow" };
        vec![format!("--extern={RUNTIME}={tools}/lib{RUNTIME}.rlib"), format!("-Ldependency={tools}"), lints.into()]
    }

    /// Writes the scripts that cargo is to call, and compiles the probes' crate. Returns the host's target triple.
    pub fn equip(&self) -> Result<String> {
        let rustc = std::env::var_os("RUSTC").unwrap_or("rustc".into());
        let version = String::from_utf8_lossy(&output_of(Command::new(&rustc).arg("-vV"))?).into_owned();
        fs::create_dir_all(self.tools())?;
        let wrapper = self.wrapper()?;
        let (stamp, wanted) = (self.tools().join("stamp"), [&version, RUNTIME_SOURCE, &wrapper].concat());
        let old = fs::read_to_string(&stamp).ok();
        if old.as_ref() != Some(&wanted) {
            // Cargo does not know that the project's crates depend on these, so their sources must look new.
            _ = fs::remove_dir_all(self.tree());
            write_script(&self.tools().join("rustc"), &wrapper)?;
            self.compile_runtime(&rustc)?;
            fs::write(stamp, wanted)?;
        }
        let shim = shlex::try_join(own_shim::words(Runner::Cargo)?.iter().map(String::as_str))?;
        write_script(&self.tools().join(start::NOTE), &format!("exec {shim} {} \"$@\"", start::NOTE))?;
        let host = version.lines().find_map(|line| line.strip_prefix("host: "));
        Ok(host.context("rustc does not name its host")?.into())
    }

    /// It gives the project's crates the probes, and their own folder in place of the mirror's.
    fn wrapper(&self) -> Result<String> {
        let (tree, flags) = (quoted(&self.tree().to_string_lossy())?, self.flags());
        let (search, flags) = (quoted(&flags[1])?, shlex::try_join(flags.iter().map(String::as_str))?);
        Ok(format!(
            "tree={tree}\n\
             case \"$CARGO_CRATE_NAME:$CARGO_MANIFEST_DIR\" in ?*:\"$tree\"/*)\n\
             \x20 export CARGO_MANIFEST_DIR=\"${{CARGO_MANIFEST_DIR#\"$tree\"}}\"\n\
             \x20 export CARGO_MANIFEST_PATH=\"$CARGO_MANIFEST_DIR/Cargo.toml\"\n\
             \x20 exec \"$@\" {flags}\n\
             esac\n\
             exec \"$@\" {search}"
        ))
    }

    fn compile_runtime(&self, rustc: &OsStr) -> Result<()> {
        let source = self.tools().join(format!("{RUNTIME}.rs"));
        fs::write(&source, RUNTIME_SOURCE)?;
        let mut command = Command::new(rustc);
        command.args(["--edition=2018", "--crate-type=rlib", "-Copt-level=1", "--cap-lints=allow", "--out-dir"]);
        command.arg(self.tools()).arg(source);
        output_of(command.env("GAPSCAN_VARIABLE", self.variable()).env("GAPSCAN_UNCLAIMED", self.unclaimed()))?;
        Ok(())
    }
}

/// What a program of the toolchain prints, if it succeeds.
pub fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot start {program}; install Rust with rustup"))?;
    if !output.status.success() {
        bail!("{program} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(output.stdout)
}

pub fn quoted(word: &str) -> Result<String> {
    Ok(shlex::try_quote(word)?.into())
}

pub fn write_script(path: &Path, lines: &str) -> Result<()> {
    fs::write(path, format!("#!/bin/sh\n{lines}\n"))?;
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(())
}

/// Keeps the times, by which cargo knows what is fresh. Libraries are linked, as rustc replaces and never edits them.
fn copy_artifacts(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (old, new, kind) = (entry.path(), to.join(entry.file_name()), entry.file_type()?);
        let extension = old.extension().and_then(OsStr::to_str);
        let is_in_deps = from.ends_with("deps");
        let is_the_projects_own = entry.file_name() == "incremental" || (is_in_deps && extension.is_none());
        if is_the_projects_own {
            continue;
        }
        if kind.is_dir() {
            copy_artifacts(&old, &new)?;
        } else if is_in_deps && matches!(extension, Some("rlib" | "rmeta")) {
            fs::hard_link(old, new)?;
        } else if kind.is_symlink() {
            super::mirror::link(&fs::read_link(old)?, &new)?;
        } else {
            fs::copy(&old, &new)?;
            File::open(new)?.set_modified(entry.metadata()?.modified()?)?;
        }
    }
    Ok(())
}
