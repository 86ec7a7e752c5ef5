//! Times each stage of a scan, and a running server's answers, with criterion, at two sizes.
//!
//! With `--list-workloads` or `--count NAME` it serves scripts/perf_gate.py instead, which runs the same workloads
//! under valgrind.

mod repository;
mod resident;
mod walks;

use std::hint::black_box;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode};
use gapscan::workloads::{self, Automaton, Project};

use repository::Repository;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// In modules.
const SIZES: [usize; 2] = [200, 1600];

type Run = Box<dyn FnMut() -> usize>;
/// A name, and what prepares a run on a repository.
type Workload = (&'static str, fn(Repository) -> Run);

const WORKLOADS: &[Workload] = &[
    ("split_words", |repository| split_words(repository, false)),
    ("split_words_scalar", |repository| split_words(repository, true)),
    ("extract", |repository| Box::new(move || names(&repository).len())),
    ("build_automaton", |repository| {
        let names = distinct_names(&repository);
        Box::new(move || black_box(Automaton::build(&names)).map_or(0, |_| names.len()))
    }),
    ("link", |repository| {
        let automaton = Automaton::build(&distinct_names(&repository)).expect("an automaton");
        Box::new(move || automaton.link(repository.tests.iter().map(|(_, text)| text.as_str())))
    }),
    ("scan_compat", |repository| scan(&repository, true)),
    ("scan", |repository| scan(&repository, false)),
    ("resolve", |repository| stage(&repository, Project::resolve)),
    ("reach", |repository| stage(&repository, Project::reach)),
    ("scan_warm", |repository| {
        let (folder, cache) = (repository.write(), tempfile::tempdir().expect("a folder"));
        // A file that has only just been written is not cached.
        std::thread::sleep(Duration::from_millis(200));
        Box::new(move || workloads::scan(folder.path(), false, Some(cache.path())).expect("a scan"))
    }),
    ("resident_idle", resident::idle),
    ("resident_edit", resident::body_edited),
    ("resident_new_file", resident::new_file),
];

fn split_words(repository: Repository, scalar: bool) -> Run {
    Box::new(move || repository.tests.iter().map(|(_, text)| workloads::split_words(text, scalar)).sum())
}

fn names(repository: &Repository) -> Vec<String> {
    repository.sources.iter().flat_map(|(path, text)| workloads::extract(path, text)).collect()
}

fn distinct_names(repository: &Repository) -> Vec<String> {
    names(repository).into_iter().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

fn scan(repository: &Repository, compat: bool) -> Run {
    let folder = repository.write();
    Box::new(move || workloads::scan(folder.path(), compat, None).expect("a scan"))
}

fn stage(repository: &Repository, run: fn(&Project) -> usize) -> Run {
    let folder = repository.write();
    let project = Project::read(folder.path()).expect("a project");
    Box::new(move || (run(&project), &folder).0)
}

/// valgrind counts only what happens inside this function.
#[inline(never)]
fn counted_region(run: &mut Run) -> usize {
    black_box(run())
}

fn count(wanted: &str) {
    let (_, prepare) = WORKLOADS.iter().find(|(name, _)| *name == wanted).expect("a known workload");
    let mut run = prepare(Repository::generate(SIZES[0]));
    // The first run compiles the regular expressions.
    assert!(run() > 0, "the workload found nothing");
    counted_region(&mut run);
}

fn time() {
    let quick = Criterion::default().warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
    let mut criterion = quick.sample_size(10).configure_from_args();
    for (name, prepare) in WORKLOADS {
        let mut group = criterion.benchmark_group(*name);
        group.sampling_mode(SamplingMode::Flat);
        for size in SIZES {
            let mut run = None;
            group.bench_function(BenchmarkId::from_parameter(size), |bencher| {
                bencher.iter(run.get_or_insert_with(|| prepare(Repository::generate(size))));
            });
        }
    }
    walks::compare(&mut criterion);
    criterion.final_summary();
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    // One thread does all the work, so that counts repeat and ratios show the algorithm alone.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(8 << 20).build().expect("a thread");
    pool.install(|| match &arguments[..] {
        [flag] if flag == "--list-workloads" => {
            for (name, _) in WORKLOADS {
                println!("{name}");
            }
        }
        [flag, name] if flag == "--count" => count(name),
        _ => time(),
    });
}
