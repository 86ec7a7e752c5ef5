//! Has cargo build the tests of a job in a slot.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::JOB_TESTS;
use super::arguments::{Arguments, TestOptions};
use super::messages::{Artifact, Diagnostic, Ingredients, Message};
use super::mirror::{Copies, Mirror};
use super::slot::{Slot, output_of};
use super::start::{self, Start};
use super::workspace::{Package, Workspace};
use crate::execution::own_shim::Shim;
use crate::execution::process::wait_until;
use crate::workspace::paths;

#[derive(Default, Serialize, Deserialize)]
pub struct Build {
    /// Those of doctests come last, as they are slow.
    pub programs: Vec<Program>,
    /// The files that were compiled from the mirror. All paths of files are from the project's root.
    pub files: BTreeSet<String>,
    /// Those that were compiled as they are, by an absolute path.
    pub files_outside_mirror: BTreeSet<String>,
    /// The numbers of the traced probes that were compiled.
    pub probes: BTreeSet<u64>,
    /// The folders of the packages of which all tests were asked for.
    pub packages: BTreeSet<String>,
    /// By the folder of each package, the features that it was built without.
    pub features_off: BTreeMap<String, Vec<String>>,
}

#[derive(Serialize, Deserialize)]
pub struct Program {
    pub harness: Harness,
    pub start: Start,
    /// The crate's root, and all of its files.
    pub root: String,
    pub files: BTreeSet<String>,
}

impl Program {
    pub fn options(&self) -> TestOptions {
        let words = &self.start.words;
        match self.harness {
            Harness::Libtest => TestOptions::of(words[1..].iter().cloned()),
            Harness::Rustdoc => {
                TestOptions::of(words.windows(2).filter(|pair| pair[0] == "--test-args").map(|pair| pair[1].clone()))
            }
            Harness::Own => TestOptions::default(),
        }
    }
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

pub struct Builder<'b> {
    shim: &'b Shim,
    arguments: &'b Arguments,
    slot: &'b Slot,
    mirror: Mirror<'b>,
    host: String,
    /// It is asked for once the mirror is there.
    workspace: Option<Workspace>,
}

impl<'b> Builder<'b> {
    pub fn new(shim: &'b Shim, arguments: &'b Arguments, slot: &'b Slot) -> Result<Self> {
        Ok(Self { shim, arguments, slot, host: slot.equip()?, mirror: Mirror::new(shim, slot)?, workspace: None })
    }

    fn cargo(&self, subcommand: &str) -> Result<Command> {
        let (mut cargo, folder) = (Command::new("cargo"), std::env::current_dir()?);
        cargo.arg(subcommand).current_dir(self.slot.mirrored(&folder)).stdin(Stdio::null());
        if let Some(manifest) = &self.arguments.manifest {
            cargo.arg("--manifest-path").arg(self.slot.mirrored(&folder.join(manifest)));
        }
        cargo.env("CARGO_TARGET_DIR", self.slot.target()).env("CARGO_BUILD_BUILD_DIR", self.slot.target());
        cargo.env("RUSTC_WRAPPER", self.slot.tools().join("rustc")).env("RUSTDOC", self.slot.tools().join(start::NOTE));
        Ok(cargo)
    }

    fn cargo_test(&self) -> Result<Command> {
        let runner = serde_json::json!([self.slot.tools().join(start::NOTE)]);
        let mut cargo = self.cargo("test")?;
        cargo.args(["--quiet", "--message-format=json", "--config=profile.test.debug=false"]);
        cargo.arg(format!("--config=target.{:?}.runner={runner}", self.host));
        cargo.args(self.packages().iter().map(|package| format!("--package={}@{}", package.name, package.version)));
        cargo.args(&self.arguments.for_cargo).arg("--").args(&self.arguments.for_tests);
        Ok(cargo)
    }

    pub fn build(&mut self, copies: &Copies, limit: Option<Duration>) -> Result<Result<Build, Failure>> {
        self.mirror.update(copies)?;
        if self.workspace.is_none() {
            let said = output_of(self.cargo("metadata")?.args(["--no-deps", "--format-version=1"]));
            let said = said.map_err(|error| anyhow::anyhow!(start::unmirrored(&format!("{error:#}"), self.slot)))?;
            self.workspace = Some(serde_json::from_slice(&said)?);
        }
        let mut cargo = self.cargo_test()?;
        let (stdout, stderr) = (self.shim.work.join("cargo.json"), self.shim.work.join("cargo.log"));
        cargo.stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        let status = wait_until(&mut cargo.spawn()?, limit.map(|limit| Instant::now() + limit))?;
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
        if starts.is_empty() && artifacts.iter().any(|artifact| artifact.profile.test) {
            bail!("gapscan runs only tests that are built for {}; take out --target or build.target", self.host);
        }
        artifacts.retain(|artifact| artifact.manifest_path.starts_with(self.slot.tree()));
        Ok(Ok(self.describe(&artifacts, starts)?))
    }

    /// The packages that gapscan asks for. It leaves that to the user's own command.
    fn packages(&self) -> Vec<&Package> {
        let Some(workspace) = self.workspace.as_ref().filter(|_| !self.arguments.is_own_command) else {
            return Vec::new();
        };
        let tests = self.shim.listed(JOB_TESTS).into_iter().map(|test| self.slot.mirrored(&self.shim.root.join(test)));
        workspace.packages_for(tests, &self.arguments.features)
    }

    /// The project's file for which a path of the compiler's stands.
    pub fn file_at(&self, path: &Path) -> Option<String> {
        let whole = self.workspace.as_ref()?.root.join(path);
        paths::relative_to(&self.slot.mirrored(&self.shim.root), &whole)
    }

    fn features_off(&self, artifacts: &[Artifact]) -> BTreeMap<String, Vec<String>> {
        let mut by_folder = BTreeMap::new();
        for package in self.workspace.iter().flat_map(|workspace| &workspace.packages) {
            let own = artifacts.iter().filter(|artifact| artifact.manifest_path == package.manifest_path);
            let own: Vec<_> = own.collect();
            let is_off = |name: &&String| *name != "default" && !own.iter().any(|it| it.features.contains(name));
            let off = package.features.keys().filter(|_| !own.is_empty()).filter(is_off).cloned().collect();
            by_folder.extend(self.file_at(package.folder()).map(|folder| (folder, off)));
        }
        by_folder
    }

    fn describe(&self, artifacts: &[Artifact], starts: Vec<Start>) -> Result<Build> {
        let mut folders: Vec<_> = self.packages().into_iter().map(Package::folder).collect();
        if !self.arguments.chooses_targets() {
            let tests = artifacts.iter().filter(|artifact| artifact.profile.test);
            folders.extend(tests.filter_map(|artifact| artifact.manifest_path.parent()));
        }
        let packages = folders.into_iter().filter_map(|folder| self.file_at(folder)).collect();
        let mut build = Build { packages, features_off: self.features_off(artifacts), ..Build::default() };
        let mut files_of = Vec::new();
        for artifact in artifacts {
            let Ingredients { sources, probes } = artifact.ingredients();
            let files: BTreeSet<_> = sources.iter().filter_map(|source| self.file_at(source)).collect();
            let outside = sources.iter().filter_map(|source| paths::relative_to(&self.shim.root, source));
            build.files_outside_mirror.extend(outside);
            build.files.extend(files.iter().cloned());
            build.probes.extend(probes);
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
