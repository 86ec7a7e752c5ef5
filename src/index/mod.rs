//! The pipeline from a folder to its facts and links. Each file is read once, and dropped before the next.

mod reader;

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;

use crate::config::Config;
use crate::error::Diagnostic;
use crate::lang::facts::{Facts, Function};
use crate::lang::{Language, Role};
use crate::link::Linker;
use crate::link::names::{NameId, Names};
use crate::progress::Progress;
use crate::walk::{self, Entry, Rules};
use reader::Readers;

/// An index into [`Index::files`].
pub type FileId = u32;
/// Counts the functions of all files, by file and then line.
pub type FunctionId = u32;

pub struct File {
    pub path: Box<str>,
    pub language: Language,
    pub role: Role,
    pub facts: Facts,
    /// The function names that a test file has as words, sorted.
    pub links: Box<[NameId]>,
}

pub struct Index {
    pub root: PathBuf,
    pub rules: Rules,
    pub config: Config,
    pub files: Vec<File>,
    pub names: Names,
    pub diagnostics: Vec<Diagnostic>,
    /// By function: its file and its name.
    functions: Vec<(FileId, NameId)>,
    /// By file, and one more.
    first_function: Vec<FunctionId>,
}

impl Index {
    pub fn build(root: &Path, rules: Rules, progress: &Progress) -> Result<Self> {
        let native = rules == Rules::Native;
        let config = if native { Config::load(root)? } else { Config::default() };
        progress.begin("listing files", 0);
        let listing = walk::list(root, rules, &config);
        let files = listing.code.into_par_iter().map(|entry| File::unread(entry, rules, &config)).collect();
        let mut index = Self {
            root: root.to_owned(),
            rules,
            config,
            files,
            names: Names::default(),
            diagnostics: listing.diagnostics,
            functions: Vec::new(),
            first_function: Vec::new(),
        };
        index.read(progress)?;
        let problems =
            index.files.iter().filter_map(|file| Some(Diagnostic::new(&*file.path, file.facts.problem.as_deref()?)));
        index.diagnostics.extend(problems.chain(crate::root::enclosing_workspace(root).filter(|_| native)));
        index.diagnostics.sort();
        Ok(index)
    }

    /// Sources first: the linker needs all of their names.
    fn read(&mut self, progress: &Progress) -> Result<()> {
        let root = self.root.clone();
        let readers = Readers::new(&root, self.rules, progress);
        progress.begin("reading", self.files.len());
        self.files
            .par_iter_mut()
            .with_max_len(64)
            .filter(|file| !file.role.is_test())
            .for_each(|file| readers.read(file, None));
        self.number_functions();
        let linker = Linker::new(self.names.iter())?;
        self.files
            .par_iter_mut()
            .with_max_len(64)
            .filter(|file| file.role.is_test())
            .for_each(|file| readers.read(file, Some(&linker)));
        progress.check()
    }

    fn number_functions(&mut self) {
        for (id, file) in (0..).zip(&self.files) {
            self.first_function.push(self.functions.len() as FunctionId);
            self.functions.extend(file.facts.functions.iter().map(|function| (id, self.names.intern(function.name()))));
        }
        self.first_function.push(self.functions.len() as FunctionId);
    }

    pub fn file(&self, id: FileId) -> &File {
        &self.files[id as usize]
    }

    pub fn files_where(&self, wanted: impl Fn(Role) -> bool) -> impl Iterator<Item = (FileId, &File)> {
        (0..).zip(&self.files).filter(move |(_, file)| wanted(file.role))
    }

    pub fn sources(&self) -> impl Iterator<Item = (FileId, &File)> {
        self.files_where(|role| role == Role::Source)
    }

    pub fn test_files(&self) -> impl Iterator<Item = (FileId, &File)> {
        self.files_where(Role::is_test)
    }

    /// The names that a test file links, in the order in which the sources first define them.
    pub fn linked_names<'i>(&'i self, file: &'i File) -> impl Iterator<Item = &'i str> {
        file.links.iter().map(|&name| self.names.text(name))
    }

    pub fn function_ids(&self) -> Range<FunctionId> {
        0..self.functions.len() as FunctionId
    }

    pub fn functions_of(&self, file: FileId) -> Range<FunctionId> {
        self.first_function[file as usize]..self.first_function[file as usize + 1]
    }

    pub fn file_of(&self, function: FunctionId) -> FileId {
        self.functions[function as usize].0
    }

    pub fn name_of(&self, function: FunctionId) -> NameId {
        self.functions[function as usize].1
    }

    pub fn function(&self, id: FunctionId) -> (&File, &Function) {
        let file = self.file_of(id);
        (self.file(file), &self.file(file).facts.functions[(id - self.first_function[file as usize]) as usize])
    }
}

impl File {
    fn unread(Entry { path, language }: Entry, rules: Rules, config: &Config) -> Self {
        let role = match language {
            Language::Component => Role::Passage,
            _ if walk::is_test_path(&path, rules) || config.tests.matches(&path) => Role::Runnable,
            _ if config.include.is_empty() || config.include.matches(&path) => Role::Source,
            _ => Role::Passage,
        };
        Self { path, language, role, facts: Facts::default(), links: Box::default() }
    }
}
