//! The pipeline from a folder to its facts and links. A file's text is dropped before the next is read.

pub mod cache;
mod doctest_pages;
mod dot_folders;
pub mod known;
mod reader;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::Result;
use rayon::prelude::*;

use super::facts::{Facts, Function};
use super::link::Linker;
use super::link::filter::WordFilter;
use super::link::names::{NameId, Names};
use super::outline::DefId;
use super::syntax::Role;
use crate::ecosystems::{Language, Runner};
use crate::workspace::config::Config;
use crate::workspace::conventions::FileKind;
use crate::workspace::error::Diagnostic;
use crate::workspace::layout::Layout;
use crate::workspace::layout::packages::PackageId;
use crate::workspace::layout::suites::{Collected, Suite};
use crate::workspace::paths;
use crate::workspace::progress::Progress;
use crate::workspace::walk::{self, Entry, Links, PathList, Rules, Stamp};
use known::Known;
use reader::Readers;

/// An index into [`Index::files`].
pub type FileId = u32;
/// Counts the functions of all files, by file and then line.
pub type FunctionId = u32;

pub struct File {
    pub path: Box<str>,
    pub language: Language,
    pub role: Role,
    pub package: PackageId,
    collected: Collected,
    pub facts: Facts,
    /// The function names that a test file has as words, sorted.
    pub links: Box<[NameId]>,
    /// These two serve the cache.
    words: WordFilter,
    stamp: Option<Stamp>,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Unread,
    /// A test file that has its facts, and waits for its links.
    Parsed,
    Done,
}

pub struct Index {
    pub root: PathBuf,
    pub rules: Rules,
    pub config: Config,
    pub layout: Layout,
    /// Sorted by path, except under `compat`.
    pub files: Vec<File>,
    /// The files that are not read as code, sorted.
    pub others: Arc<PathList>,
    pub symbolic_links: Links,
    pub names: Names,
    pub diagnostics: Vec<Diagnostic>,
    /// How many files had to be read.
    pub files_read: usize,
    /// By function: its file and its name.
    functions: Vec<(FileId, NameId)>,
    /// By file, and one more.
    first_function: Vec<FunctionId>,
}

impl Index {
    /// With `recall`, files are stamped, and only those are read that it does not know as they are now.
    pub fn build(
        root: &Path,
        rules: Rules,
        recall: Option<impl FnOnce() -> Known + Send>,
        progress: &Progress,
    ) -> Result<Self> {
        let native = rules == Rules::Native;
        let config = if native { Config::load(root)? } else { Config::default() };
        progress.begin("listing files", 0);
        let is_kept = recall.is_some();
        let (mut listing, known) =
            rayon::join(|| walk::list(root, rules, &config, is_kept), || recall.map(|recall| recall()));
        let mut diagnostics = std::mem::take(&mut listing.diagnostics);
        let layout = if native { Layout::read(root, &listing, &mut diagnostics) } else { Layout::plain(root) };
        doctest_pages::add_to_code(root, &layout, &mut listing);
        let files = listing.code.into_par_iter().map(|entry| File::unread(entry, rules, &config, &layout)).collect();
        let mut index = Self {
            root: root.to_owned(),
            rules,
            config,
            layout,
            files,
            others: listing.others.into(),
            symbolic_links: listing.links,
            names: Names::default(),
            diagnostics,
            files_read: 0,
            functions: Vec::new(),
            first_function: Vec::new(),
        };
        index.read(known, progress)?;
        index.files.par_iter_mut().for_each(|file| file.settle(&index.layout));
        let problems =
            index.files.iter().filter_map(|file| Some(Diagnostic::new(&*file.path, file.facts.problem.as_deref()?)));
        index.diagnostics.extend(problems.chain(crate::workspace::root::enclosing_workspace(root).filter(|_| native)));
        index.diagnostics.sort();
        Ok(index)
    }

    /// Sources first: the linker needs all of their names.
    fn read(&mut self, known: Option<Known>, progress: &Progress) -> Result<()> {
        let (root, is_kept, Known { names: old_names, chunks }) =
            (self.root.clone(), known.is_some(), known.unwrap_or_default());
        known::recall(chunks, &mut self.files);
        self.files_read = self.files.iter().filter(|file| file.stage == Stage::Unread).count();
        progress.begin("reading", self.files_read);
        let readers = Readers::new(&root, self.rules, is_kept, progress);
        readers.read_all(&mut self.files, |file| file.stage == Stage::Unread && !file.role.is_test(), None);
        self.number_functions();
        if self.files_read < self.files.len() {
            let new = known::renumber(&mut self.files, &old_names, &self.names);
            let (linker, may_have) =
                (Linker::new(new.iter().map(|&id| (id, self.names.text(id))))?, known::may_have_any(&self.names, &new));
            let is_wanted = |file: &File| file.stage == Stage::Done && file.role.is_test() && may_have(file);
            self.files_read += readers.read_all(&mut self.files, is_wanted, Some(&linker));
        }
        if self.files.iter().any(|file| file.stage == Stage::Unread) {
            // One thread builds the automaton. Meanwhile the others parse tests, though they must then read them again.
            let (is_built, is_parsed) = (AtomicBool::new(false), self.rules == Rules::Native);
            let is_wanted = |file: &File| {
                let is_slow = file.language == Language::Python || file.role == Role::Runnable;
                is_parsed && is_slow && file.stage == Stage::Unread && !is_built.load(Relaxed)
            };
            let ((linker, ()), _) = rayon::join(
                || (Linker::new(self.names.iter()), is_built.store(true, Relaxed)),
                || readers.read_all(&mut self.files, is_wanted, None),
            );
            readers.read_all(&mut self.files, |file| file.stage != Stage::Done, Some(&linker?));
        }
        progress.check()
    }

    fn number_functions(&mut self) {
        let count = self.files.iter().map(|file| file.facts.functions.len()).sum();
        (self.names, self.functions) = (Names::with_capacity(count / 2), Vec::with_capacity(count));
        for (id, file) in (0..).zip(&self.files) {
            self.first_function.push(self.functions.len() as FunctionId);
            self.functions.extend(file.facts.functions.iter().map(|function| (id, self.names.intern(function.name()))));
        }
        self.first_function.push(self.functions.len() as FunctionId);
    }

    /// Takes files for tests in which a runner was seen to find some, whatever the scan made of them.
    pub fn adopt_tests<'p>(&mut self, paths: impl Iterator<Item = &'p str>) {
        for path in paths {
            let Some(id) = self.find(path).filter(|&id| !self.file(id).is_runnable()) else { continue };
            let suites = self.layout.suites_above(paths::parent(path), self.file(id).language);
            let nearest = suites.filter(|(_, suite)| !suite.runner.starts_browser()).map(|(suite, _)| suite).next();
            self.files[id as usize].collected = nearest.map_or(Collected::ByName, Collected::By);
        }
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

    /// The files that a runner collects.
    pub fn runnable(&self) -> impl Iterator<Item = (FileId, &File)> {
        (0..).zip(&self.files).filter(|(_, file)| file.is_runnable())
    }

    pub fn find(&self, path: &str) -> Option<FileId> {
        self.files.binary_search_by(|file| (*file.path).cmp(path)).ok().map(|id| id as FileId)
    }

    pub fn suite_of(&self, test: &File) -> Option<&Suite> {
        match test.collected {
            Collected::By(suite) => Some(&self.layout.suites[suite as usize]),
            _ => None,
        }
    }

    pub fn runner_of(&self, test: &File) -> Runner {
        let python = test.language == Language::Python;
        let imported = Runner::imported_by(&test.facts).filter(|runner| runner.is_python() == python);
        match self.suite_of(test).map(|suite| suite.runner) {
            // pytest runs unittest's cases too, and a project that has it runs them so.
            Some(runner) if python => runner,
            None if python => {
                let manifest = self.layout.packages.get(test.package).python.as_ref();
                let has_pytest = manifest.is_some_and(|manifest| manifest.dependencies.contains("pytest"));
                imported.filter(|_| !has_pytest && !test.facts.has_test_functions).unwrap_or(Runner::Pytest)
            }
            configured => imported.or(configured).unwrap_or(Runner::Unknown),
        }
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

    /// The innermost function that has this line.
    pub fn function_at(&self, file: FileId, line: u32) -> Option<FunctionId> {
        let has_line = |&id: &FunctionId| (self.function(id).1.line..=self.function(id).1.end_line).contains(&line);
        self.functions_of(file).rev().find(has_line)
    }

    pub fn function_defined_by(&self, file: FileId, def: DefId) -> Option<FunctionId> {
        // Functions are in the order of their definitions, but for rare ones in decorators and default values.
        let (first, functions) = (self.functions_of(file).start, &self.file(file).facts.functions);
        let at = functions.binary_search_by_key(&def, |function| function.def).ok();
        Some(first + at.or_else(|| functions.iter().position(|function| function.def == def))? as FunctionId)
    }

    pub fn function(&self, id: FunctionId) -> (&File, &Function) {
        let file = self.file_of(id);
        (self.file(file), &self.file(file).facts.functions[(id - self.first_function[file as usize]) as usize])
    }
}

impl File {
    fn unread(Entry { path, language, stamp }: Entry, rules: Rules, config: &Config, layout: &Layout) -> Self {
        let is_configured = config.tests.matches(&path);
        let is_test = is_configured || walk::is_test_path(&path, rules);
        let is_embedded = language.ecosystem().file_kind(&path) == Some(FileKind::Embedded);
        let is_code = rules == Rules::Native && !is_embedded;
        let in_dot_folder = walk::in_dot_folder(&path);
        let mut collected = if is_code { layout.collected(&path, language) } else { Collected::No };
        if doctest_pages::is_page(&path, language) {
            collected =
                layout.suites_above(paths::parent(&path), language).next().map_or(collected, |it| Collected::By(it.0));
        }
        if in_dot_folder && !is_configured {
            collected = dot_folders::collected(layout, &path, language, collected);
        }
        let collected = match collected {
            Collected::No | Collected::IfItHasCases if is_configured => Collected::IfItHasCases,
            Collected::IfItHasCases if !is_test => Collected::No,
            collected => collected,
        };
        let role = match collected {
            _ if is_embedded => Role::ImportOnly,
            Collected::By(_) | Collected::ByName => Role::Runnable,
            _ if is_test => Role::Helper,
            _ if in_dot_folder => Role::ImportOnly,
            _ if config.include.is_empty() || config.include.matches(&path) => Role::Source,
            _ => Role::ImportOnly,
        };
        let package = layout.packages.holding(&path);
        let (facts, links, words) = Default::default();
        Self { path, language, role, package, collected, facts, links, words, stamp, stage: Stage::Unread }
    }

    /// Settles whether it is run, for the files of which only the text can tell.
    fn settle(&mut self, layout: &Layout) {
        let inline = self.facts.has_inline_tests.then(|| layout.runs_inline_tests(&self.path, self.language));
        let calls_for_runner =
            self.language == Language::JavaScript && Runner::imported_by(&self.facts) == Some(Runner::Node);
        let has_cases = !self.facts.cases.is_empty();
        self.collected = match (self.collected, inline.flatten()) {
            (_, Some(suite)) => Collected::By(suite),
            // `node --test` does not look in dot-folders.
            (Collected::IfItHasCases | Collected::No, _) if calls_for_runner && walk::in_dot_folder(&self.path) => {
                Collected::No
            }
            (Collected::IfItHasCases, _) if has_cases => Collected::ByName,
            (Collected::No, _) if has_cases && calls_for_runner => Collected::ByName,
            (Collected::IfItHasCases, _) => Collected::No,
            (collected, _) => collected,
        };
    }

    pub fn is_runnable(&self) -> bool {
        self.collected != Collected::No
    }
}
