//! Gathers the code and the tests that a changed manifest or lock file concerns, each with its reason.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::files_in;
use crate::analysis::Analysis;
use crate::analysis::impact::{ReadText, types};
use crate::analysis::imports::Why;
use crate::analysis::select::Parts;
use crate::analysis::trail::Trail;
use crate::ecosystems::Language;
use crate::scan::index::{File, FileId};

/// Each `clause` continues a sentence that starts with the changed file's path.
pub struct Concern<'c> {
    pub analysis: &'c Analysis,
    pub read: ReadText<'c>,
    /// The changed file.
    pub path: &'c str,
    language: Language,
    modules: BTreeSet<FileId>,
    tests: BTreeSet<FileId>,
    whole_folders: BTreeSet<String>,
    /// The files whose types may differ, and the first reason for that.
    retyped: BTreeSet<FileId>,
    clause_of_types: Option<String>,
    /// These come first, as only the first few reasons are shown.
    wide_reasons: Vec<String>,
    reasons: Vec<String>,
    tested: OnceCell<Trail>,
}

impl<'c> Concern<'c> {
    pub fn new(analysis: &'c Analysis, language: Language, path: &'c str, read: ReadText<'c>) -> Self {
        Self {
            analysis,
            read,
            path,
            language,
            modules: BTreeSet::new(),
            tests: BTreeSet::new(),
            whole_folders: BTreeSet::new(),
            retyped: BTreeSet::new(),
            clause_of_types: None,
            wide_reasons: Vec::new(),
            reasons: Vec::new(),
            tested: OnceCell::new(),
        }
    }

    /// Whether some test is known to load a file.
    pub fn is_tested(&self, file: FileId) -> bool {
        let tests = || self.analysis.index.runnable().map(|(id, _)| id);
        let loads = |why: Why| why.is_certain() && why != Why::Type;
        self.tested.get_or_init(|| Trail::forward(self.analysis.imports(), tests(), loads)).has(file.into())
    }

    /// `verb` is what the files do with the thing that the clause names: "imports".
    pub fn add_users(&mut self, clause: &str, verb: &str, files: &[FileId]) {
        let new: Vec<_> = files.iter().copied().filter(|&file| self.modules.insert(file)).collect();
        // Other files still count, as a test may start them in a process.
        if let Some(&user) = new.iter().find(|&&file| self.is_tested(file)) {
            let user = &self.analysis.index.file(user).path;
            self.reasons.push(format!("{} {clause}, which {user} {verb}.", self.path));
        }
    }

    /// Adds all code of a folder, and so all tests that lie in it or load any of it.
    pub fn add_folder(&mut self, clause: &str, folder: &str) {
        if self.whole_folders.insert(folder.into()) {
            self.modules.extend(files_in(&self.analysis.index, folder, self.language).map(|(id, _)| id));
            let tests = match folder {
                "" => format!("all {} tests", self.language.ecosystem().title()),
                _ => format!("the tests that load code of {folder}"),
            };
            let reasons = if folder.is_empty() { &mut self.wide_reasons } else { &mut self.reasons };
            reasons.push(format!("{} {clause}, so {tests} are selected.", self.path));
        }
    }

    /// Adds the tests in a folder that something serves, and tells whether there are any.
    pub fn add_tests(&mut self, clause: &str, folder: &str, serves: impl Fn(&File) -> bool) -> bool {
        let (mut has_any, count) = (false, self.tests.len());
        for (id, file) in files_in(&self.analysis.index, folder, self.language) {
            if file.is_runnable() && serves(file) {
                has_any = true;
                self.tests.insert(id);
            }
        }
        if self.tests.len() > count {
            self.wide_reasons.push(format!("{} {clause}, so the tests that it serves are selected.", self.path));
        }
        has_any
    }

    /// Notes that the types which some files see may differ.
    pub fn add_types(&mut self, clause: &str, files: impl Iterator<Item = FileId>) {
        self.retyped.extend(files);
        if !self.retyped.is_empty() {
            self.clause_of_types.get_or_insert_with(|| clause.into());
        }
    }

    pub fn into_parts(self, includes_readers: bool) -> Parts {
        let mut parts = Parts { includes_readers, ..Parts::default() };
        if let Some(clause) = &self.clause_of_types {
            let cause = format!("{} {clause}", self.path);
            types::add_readers(self.analysis, &Vec::from_iter(self.retyped), &cause, self.read, &mut parts);
        }
        parts.modules.extend(self.modules);
        parts.tests.extend(self.tests);
        parts.reasons = [self.wide_reasons, self.reasons, parts.reasons].concat();
        parts
    }
}
