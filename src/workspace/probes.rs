//! Notes what was seen of the disk, so that what follows from it can be kept for as long as it holds.
//!
//! The functions of [`super::read`] are called from any thread and know of no project, so the recordings are global.
//! One may therefore catch what other work looks at meanwhile. That costs time at worst.

use std::collections::BTreeMap;
use std::collections::btree_map::IntoValues;
use std::hash::{BuildHasher, Hash};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::SystemTime;

use rustc_hash::FxBuildHasher;

use super::walk::Stamp;

static RECORDINGS: RwLock<Vec<Arc<Notes>>> = RwLock::new(Vec::new());

/// What somebody wants to know of a path.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Question {
    /// Whether it is a file, a folder or missing.
    Kind,
    Content,
    /// The names in a folder.
    Entries,
    /// Where a symbolic link leads.
    Target,
}

/// A hash of an answer. `None` for a file so fresh that it could change again unnoticed, which equals nothing.
#[derive(Clone, Copy, Default)]
pub struct Version(Option<u64>);

impl Version {
    pub fn of(answer: impl Hash) -> Self {
        Self(Some(FxBuildHasher.hash_one(answer)))
    }

    pub fn of_content(path: &Path) -> Self {
        match path.metadata() {
            Ok(metadata) if metadata.is_dir() => Self::of("a folder"),
            Ok(metadata) => Stamp::of(&metadata, SystemTime::now()).map_or(Self(None), Self::of),
            Err(_) => Self::of("missing"),
        }
    }

    pub fn and(self, other: Self) -> Self {
        self.0.zip(other.0).map_or(Self(None), Self::of)
    }

    pub fn is_same(self, other: Self) -> bool {
        self.0.is_some() && self.0 == other.0
    }
}

impl Question {
    fn ask(self, path: &Path) -> Version {
        match self {
            Self::Kind => Version::of(path.metadata().ok().map(|metadata| metadata.file_type())),
            Self::Content => Version::of_content(path),
            Self::Entries => {
                let entries = path.read_dir().into_iter().flatten().flatten();
                let mut names: Vec<_> = entries.map(|entry| entry.file_name()).collect();
                names.sort_unstable();
                Version::of(names)
            }
            Self::Target => Version::of(dunce::canonicalize(path).ok()),
        }
    }
}

/// A question that was put to the disk, and its answer.
pub struct Probe {
    pub path: PathBuf,
    pub question: Question,
    seen: Version,
}

impl Probe {
    /// Whether the disk is known to give another answer now.
    pub fn is_outdated(&self) -> bool {
        self.seen.0 != self.question.ask(&self.path).0
    }
}

/// The first answer to each question.
#[derive(Default)]
pub struct Probes(BTreeMap<(PathBuf, Question), Probe>);

impl Probes {
    /// Whether the disk would give the same answers now.
    pub fn hold(&self) -> bool {
        let broken = self.0.values().find(|probe| !probe.seen.is_same(probe.question.ask(&probe.path)));
        broken.inspect(|probe| tracing::debug!("{} has changed", probe.path.display())).is_none()
    }
}

impl Extend<Probe> for Probes {
    fn extend<I: IntoIterator<Item = Probe>>(&mut self, probes: I) {
        for probe in probes {
            self.0.entry((probe.path.clone(), probe.question)).or_insert(probe);
        }
    }
}

impl IntoIterator for Probes {
    type Item = Probe;
    type IntoIter = IntoValues<(PathBuf, Question), Probe>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_values()
    }
}

struct Notes {
    root: PathBuf,
    seen: Mutex<Probes>,
}

/// While it lives, notes what is looked at in a project, or directly in a folder above it.
pub struct Recording(Arc<Notes>);

impl Recording {
    pub fn start(root: &Path) -> Self {
        let notes = Arc::new(Notes { root: root.to_owned(), seen: Mutex::default() });
        RECORDINGS.write().unwrap_or_else(PoisonError::into_inner).push(Arc::clone(&notes));
        Self(notes)
    }

    /// What was noted since the last call.
    pub fn take(&self) -> Probes {
        std::mem::take(&mut *self.0.seen.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        RECORDINGS.write().unwrap_or_else(PoisonError::into_inner).retain(|notes| !Arc::ptr_eq(notes, &self.0));
    }
}

/// Call it before looking, so that a change between the two is found later.
pub fn note(path: &Path, question: Question) {
    for notes in RECORDINGS.read().unwrap_or_else(PoisonError::into_inner).iter() {
        if path.starts_with(&notes.root) || path.parent().is_some_and(|folder| notes.root.starts_with(folder)) {
            let probe = Probe { path: path.into(), question, seen: question.ask(path) };
            notes.seen.lock().unwrap_or_else(PoisonError::into_inner).extend([probe]);
        }
    }
}
