//! The files that git tracks. They are part of the project even where `.gitignore` matches them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Once, OnceLock};

use super::PathList;
use crate::workspace::git::Git;
use crate::workspace::paths;

/// git is asked only once something has been ignored, and answers while the walk goes on.
pub struct Tracked {
    root: PathBuf,
    asked: Once,
    files: Arc<OnceLock<PathList>>,
}

impl Tracked {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), asked: Once::new(), files: Arc::default() }
    }

    pub fn ask(&self) {
        self.asked.call_once(|| {
            let (root, files) = (self.root.clone(), Arc::clone(&self.files));
            std::thread::spawn(move || {
                let listed = Git::tracked(&root);
                let mut sorted: Vec<_> = listed.split_terminator('\0').collect();
                // git puts a submodule's files where its name would be, so `lib/a.js` comes before `lib.js`.
                sorted.sort();
                files.get_or_init(|| PathList::of(sorted.into_iter()));
            });
        });
    }

    pub fn was_asked(&self) -> bool {
        self.asked.is_completed()
    }

    pub fn files(&self) -> &PathList {
        self.ask();
        self.files.wait()
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.files().contains(path)
    }

    pub fn has_files_in(&self, folder: &str) -> bool {
        let files = self.files();
        let first = files.from(&format!("{folder}/")).next();
        first.is_some_and(|at| paths::within(folder, files.get(at)).is_some())
    }
}
