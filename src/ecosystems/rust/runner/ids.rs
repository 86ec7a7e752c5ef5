//! The arguments with which `cargo test`, started in the project's root, runs a case or a file. A case is named by its
//! path within its file, so its namesakes in other modules run too.

use super::doctests;
use crate::ecosystems::rust::conventions::MANIFEST;
use crate::ecosystems::rust::layout::{TargetKind, cargo_package};
use crate::scan::index::Index;
use crate::workspace::paths;

/// What cargo must be told in order to build a test file.
struct Holder<'i> {
    manifest: String,
    /// The name of the test target whose root it is.
    target: Option<&'i str>,
    has_harness: bool,
}

impl<'i> Holder<'i> {
    fn of(index: &'i Index, file: &str) -> Option<Self> {
        let package = index.layout.packages.get(index.file(index.find(file)?).package);
        let target = cargo_package(package)?.targets.iter().find(|it| it.kind == TargetKind::Test && it.path == file);
        Some(Self {
            manifest: paths::join(&package.dir, MANIFEST),
            target: target.map(|target| &*target.name),
            has_harness: target.is_none_or(|target| target.has_harness),
        })
    }

    /// Quoted, as `xargs` and the shell read them.
    fn arguments(&self, more: &[&str]) -> Option<String> {
        shlex::try_join(["--manifest-path", &self.manifest].iter().chain(more).copied()).ok()
    }
}

pub fn of_case(index: &Index, file: &str, name: &str) -> Option<String> {
    let holder = Holder::of(index, file)?;
    if let Some(item) = name.strip_suffix(doctests::SUFFIX) {
        // rustdoc splits its filters at spaces.
        let filter = item.split_whitespace().max_by_key(|word| word.len());
        return holder.arguments(&Vec::from_iter(["--doc"].into_iter().chain(filter)));
    }
    match holder.target {
        Some(target) if holder.has_harness => holder.arguments(&["--test", target, name]),
        Some(target) => holder.arguments(&["--test", target]),
        None => holder.arguments(&["--tests", name]),
    }
}

/// Unless the file is a target of its own, that runs its whole package.
pub fn of_file(index: &Index, file: &str) -> Option<String> {
    let holder = Holder::of(index, file)?;
    match holder.target {
        Some(target) => holder.arguments(&["--test", target]),
        None => holder.arguments(&[]),
    }
}
