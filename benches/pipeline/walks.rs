//! gapscan's own walk beside the `ignore` crate's, on every core. The performance gate does not hold these.
//!
//! Both honour `.gitignore` and give a sorted list. They walk a generated repository, or the folder that
//! `GAPSCAN_BENCH_ROOT` names.

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use criterion::Criterion;
use gapscan::workloads;
use ignore::{WalkBuilder, WalkState};
use rayon::prelude::*;

use crate::repository::Repository;

const MODULES: usize = 8000;
const GITIGNORE: &str = "node_modules/\n__pycache__/\n*.py[cod]\n*.log\n/build\ncoverage/\n.env*\n*.egg-info/\n";

pub fn compare(criterion: &mut Criterion) {
    let pool = rayon::ThreadPoolBuilder::new().build().expect("a thread for each core");
    // It is only written if one of the two is run.
    let generated = std::cell::LazyCell::new(|| {
        let folder = Repository::generate(MODULES).write();
        std::fs::write(folder.path().join(".gitignore"), GITIGNORE).expect("a writable file");
        folder
    });
    let root = || std::env::var_os("GAPSCAN_BENCH_ROOT").map_or_else(|| generated.path().to_owned(), PathBuf::from);
    criterion.bench_function("walk", |bencher| {
        let root = root();
        bencher.iter(|| pool.install(|| workloads::walk(&root)));
    });
    criterion.bench_function("walk_ignore", |bencher| {
        let root = root();
        bencher.iter(|| pool.install(|| walk_with_ignore(&root)));
    });
}

/// The number of files.
fn walk_with_ignore(root: &Path) -> usize {
    let mut builder = WalkBuilder::new(root);
    builder.standard_filters(false).git_ignore(true).require_git(false);
    builder.filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != "node_modules");
    let (sender, found) = mpsc::channel();
    builder.build_parallel().run(|| {
        let sender = sender.clone();
        Box::new(move |entry| {
            if let Ok(entry) = entry
                && entry.file_type().is_some_and(|kind| kind.is_file())
            {
                sender.send(entry.into_path().into_os_string()).expect("the receiver outlives the walk");
            }
            WalkState::Continue
        })
    });
    let mut paths: Vec<_> = found.try_iter().collect();
    paths.par_sort_unstable();
    paths.len()
}
