//! Has cargo build the tests of a job in a slot.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::JOB_TESTS;
use super::messages::{Artifact, Diagnostic, Message};
use super::mirror::{Copies, Mirror};
use super::slot::{Slot, output_of};
use super::start::{self, Start};
use super::trial::wait;
use crate::execution::own_shim::Shim;
use crate::workspace::paths;

#[derive(Default, Serialize, Deserialize)]
pub struct Build {
    /// Those of doctests come last, as they are slow.
    pub programs: Vec<Program>,
    /// The files that were compiled from the mirror. All paths of files are from the project's root.
    pub files: BTreeSet<String>,
    /// Those that were compiled as they are, by an absolute path.
    pub files_outside_mirror: BTreeSet<String>,
    /// The folders of the packages whose tests were built.
    pub packages: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub struct Program {
    pub harness: Harness,
    pub start: Start,
    /// The crate's root, and all of its files.
    pub root: String,
    pub files: BTreeSet<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Harness {
    Libtest,
    /// `harness = false`: only its exit status tells.
    Own,
    Rustdoc,
}

pub struct Failure {
    pub errors: Vec<Diagnostic>,
    /// All that a user would have seen.
    pub output: String,
    pub is_out_of_time: bool,
}

impl Failure {
    /// And not of the machine, as with a full disk.
    pub fn is_of_the_code(&self) -> bool {
        self.errors.iter().any(|error| !error.places().is_empty()) || self.output.contains("custom build command")
    }
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
    workspace_root: PathBuf,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    manifest_path: PathBuf,
}

impl Package {
    fn folder(&self) -> &Path {
        self.manifest_path.parent().unwrap_or(&self.manifest_path)
    }
}

pub struct Builder<'b> {
    shim: &'b Shim,
    slot: &'b Slot,
    mirror: Mirror<'b>,
    host: String,
    /// It is asked for once the mirror is there.
    metadata: Option<Metadata>,
}

impl<'b> Builder<'b> {
    pub fn new(shim: &'b Shim, slot: &'b Slot) -> Result<Self> {
        Ok(Self { shim, slot, host: slot.equip()?, mirror: Mirror::new(shim, slot), metadata: None })
    }

    fn cargo(&self) -> Result<Command> {
        let mut cargo = Command::new("cargo");
        cargo.current_dir(self.slot.mirrored(&std::env::current_dir()?)).stdin(Stdio::null());
        cargo.env("CARGO_TARGET_DIR", self.slot.target()).env("CARGO_BUILD_BUILD_DIR", self.slot.target());
        cargo.env("RUSTC_WRAPPER", self.slot.tools().join("rustc")).env("RUSTDOC", self.slot.tools().join(start::NOTE));
        Ok(cargo)
    }

    pub fn build(&mut self, copies: &Copies, limit: Option<Duration>) -> Result<Result<Build, Failure>> {
        self.mirror.update(copies)?;
        if self.metadata.is_none() {
            let said = output_of(self.cargo()?.args(["metadata", "--no-deps", "--format-version=1"]));
            let said = said.map_err(|error| anyhow::anyhow!(start::unmirrored(&format!("{error:#}"), self.slot)))?;
            self.metadata = Some(serde_json::from_slice(&said)?);
        }
        let packages = self.packages();
        let runner = serde_json::json!([self.slot.tools().join(start::NOTE)]);
        let mut cargo = self.cargo()?;
        cargo.args(["test", "--quiet", "--message-format=json", "--config=profile.test.debug=false"]);
        cargo.arg(format!("--config=target.{:?}.runner={runner}", self.host));
        cargo.args(packages.iter().map(|package| format!("--package={}@{}", package.name, package.version)));

        let (stdout, stderr) = (self.shim.work.join("cargo.json"), self.shim.work.join("cargo.log"));
        cargo.stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        let status = wait(&mut cargo.spawn()?, limit.map(|limit| Instant::now() + limit))?;
        let starts = start::take(self.shim)?;
        let (mut artifacts, mut errors) = (Vec::new(), Vec::new());
        for line in String::from_utf8_lossy(&fs::read(stdout)?).lines() {
            match serde_json::from_str(line) {
                Ok(Message::CompilerArtifact(artifact)) => artifacts.push(artifact),
                Ok(Message::CompilerMessage { message }) if message.level == "error" => errors.push(message),
                _ => {}
            }
        }
        if !status.is_some_and(|status| status.success()) {
            let mut output: String = errors.iter().filter_map(|error| error.rendered.as_deref()).collect();
            output += &String::from_utf8_lossy(&fs::read(stderr)?);
            let output = start::unmirrored(&output, self.slot);
            return Ok(Err(Failure { errors, output, is_out_of_time: status.is_none() }));
        }
        artifacts.retain(|artifact| artifact.manifest_path.starts_with(self.slot.tree()));
        let mut build = self.describe(&artifacts, starts)?;
        let folders = packages.iter().map(|it| start::unmirrored(&it.folder().to_string_lossy(), self.slot).into());
        build.packages = folders.collect();
        Ok(Ok(build))
    }

    /// The packages that hold the job's tests. A file in none of them may be any one's module.
    fn packages(&self) -> Vec<&Package> {
        let all = self.metadata.as_ref().map_or(&[][..], |metadata| &metadata.packages);
        let mut chosen = BTreeSet::new();
        for test in self.shim.listed(JOB_TESTS) {
            let path = self.slot.mirrored(&self.shim.root.join(test));
            let around = (0..all.len()).filter(|&place| path.starts_with(all[place].folder()));
            match around.max_by_key(|&place| all[place].folder().as_os_str().len()) {
                Some(place) => _ = chosen.insert(place),
                None => chosen.extend(0..all.len()),
            }
        }
        chosen.into_iter().map(|place| &all[place]).collect()
    }

    /// The project's file for which a path of the compiler's stands.
    pub fn file_at(&self, path: &Path) -> Option<String> {
        let whole = self.metadata.as_ref()?.workspace_root.join(path);
        paths::relative_to(&self.slot.mirrored(&self.shim.root), &whole)
    }

    fn describe(&self, artifacts: &[Artifact], starts: Vec<Start>) -> Result<Build> {
        let mut build = Build::default();
        let mut files_of = Vec::new();
        for artifact in artifacts {
            let sources = artifact.sources();
            let files: BTreeSet<_> = sources.iter().filter_map(|source| self.file_at(source)).collect();
            let outside = sources.iter().filter_map(|source| paths::relative_to(&self.shim.root, source));
            build.files_outside_mirror.extend(outside);
            build.files.extend(files.iter().cloned());
            files_of.push(files);
        }
        for start in starts {
            let first = start.words.first().map(PathBuf::from);
            let is_rustdoc = start.words.iter().any(|word| word == "--crate-name");
            let folder = start.variable("CARGO_MANIFEST_DIR").map(Path::new);
            let is_its = |artifact: &Artifact| match is_rustdoc {
                true => artifact.target.is_library() && artifact.manifest_path.parent() == folder,
                false => artifact.executable == first,
            };
            let own: Vec<_> = (0..artifacts.len()).filter(|&place| is_its(&artifacts[place])).collect();
            let unknown = || format!("cargo would run what it has not built: {}", start.words.join(" "));
            let artifact = &artifacts[*own.first().with_context(unknown)?];
            let harness = match is_rustdoc {
                true => Harness::Rustdoc,
                false if artifact.has_harness() => Harness::Libtest,
                false => Harness::Own,
            };
            let files = own.iter().flat_map(|&place| &files_of[place]).cloned().collect();
            let root = self.file_at(&artifact.target.src_path).unwrap_or_default();
            build.programs.push(Program { harness, start, root, files });
        }
        build.programs.sort_by_key(|program| program.harness == Harness::Rustdoc);
        Ok(build)
    }
}
