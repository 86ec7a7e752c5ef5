//! The pipeline from a folder to its facts and links. A file's text is dropped before the next is read.

pub mod cache;
mod doctest_pages;
mod file;
pub mod known;
mod macro_tests;
mod reader;
pub mod update;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::facts::Function;
use super::link::Linker;
use super::link::names::{NameId, Names};
use super::outline::DefId;
use super::syntax::Role;
use crate::ecosystems::Runner;
use crate::workspace::config::Config;
use crate::workspace::error::Diagnostic;
use crate::workspace::ids::{Ids, id_type};
use crate::workspace::languages::{Choice, Languages};
use crate::workspace::layout::Layout;
use crate::workspace::layout::collected::Collected;
use crate::workspace::layout::suites::Suite;
use crate::workspace::paths;
use crate::workspace::progress::Progress;
use crate::workspace::root::enclosing_workspace;
use crate::workspace::rules::Rules;
use crate::workspace::walk::{self, Guide, KeptFolders, Links, PathList};
pub use file::File;
use file::Stage;
use known::Known;
use reader::Readers;

id_type! {
    /// An index into [`Index::files`].
    pub struct FileId;
}

id_type! {
    /// Counts the functions of all files, by file and then line.
    pub struct FunctionId;
}

pub struct Index {
    pub root: PathBuf,
    pub rules: Rules,
    pub config: Config,
    pub layout: Layout,
    /// Sorted in the policy's order, which under gapscan's own rules is by path.
    pub files: Vec<File>,
    /// The files that are not read as code, sorted.
    pub others: Arc<PathList>,
    pub symbolic_links: Links,
    pub names: Names,
    pub diagnostics: Vec<Diagnostic>,
    /// How many files had to be read.
    pub files_read: usize,
    /// What the next walk may recall.
    pub folders: KeptFolders,
    /// Indexed by [`FunctionId`].
    functions: Vec<NumberedFunction>,
    /// The id of each file's first function, and last of all the number of functions.
    first_function: Vec<FunctionId>,
}

struct NumberedFunction {
    file: FileId,
    name: NameId,
}

impl Index {
    /// With `recall`, files are stamped, and only those are read that it does not know as they are now.
    pub fn build(
        root: &Path,
        rules: Rules,
        languages: Option<Languages>,
        recall: Option<impl FnOnce() -> Known + Send>,
        progress: &Progress,
    ) -> Result<Self> {
        Self::build_guided(root, rules, languages, recall, progress, None)
    }

    pub fn build_guided(
        root: &Path,
        rules: Rules,
        languages: Option<Languages>,
        recall: Option<impl FnOnce() -> Known + Send>,
        progress: &Progress,
        guide: Option<&Guide>,
    ) -> Result<Self> {
        let policy = rules.policy();
        let config = if policy.reads_configs { Config::load(root)? } else { Config::default() };
        progress.begin("listing files", 0);
        let known = recall.map(|recall| recall());
        let mut listing = walk::list_guided(root, policy, &config, known.as_ref().map(|known| &known.folders), guide);
        tracing::debug!("{} folders are unchanged, and were not listed again", listing.folders.recalled());
        let mut diagnostics = std::mem::take(&mut listing.diagnostics);
        let layout = if policy.reads_configs {
            let choice = Choice::apply(languages.or(config.languages), root, &mut listing, known.is_some());
            Layout::read(root, &listing, choice, &mut diagnostics)
        } else {
            Layout::plain(root)
        };
        doctest_pages::add_to_code(root, &layout, &mut listing);
        let unread = listing.code.into_par_iter().map(|entry| File::unread(entry, rules, &config, &layout));
        let files = tracing::info_span!("roles").in_scope(|| unread.collect());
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
            folders: listing.folders,
            functions: Vec::new(),
            first_function: Vec::new(),
        };
        index.read(known, progress)?;
        index.files.par_iter_mut().for_each(|file| file.settle(&index.layout));
        index.settle_tests_of_macros(|_| false);
        for file in &index.files {
            if let Some(problem) = file.facts.problem.as_deref() {
                index.diagnostics.push(Diagnostic::new(&*file.path, problem));
            }
        }
        if policy.reads_configs {
            index.diagnostics.extend(enclosing_workspace(root));
        }
        index.diagnostics.sort();
        Ok(index)
    }

    /// Reads the files that are not known. The sources come first, since the linker needs all of their names.
    fn read(&mut self, known: Option<Known>, progress: &Progress) -> Result<()> {
        let _stage = tracing::info_span!("read").entered();
        let root = self.root.clone();
        let readers = Readers::new(&root, self.rules, known.is_some(), progress);
        let known = known.unwrap_or_default();
        known::recall(known.chunks, &mut self.files);
        self.files_read = self.files.iter().filter(|file| file.stage == Stage::Unread).count();
        tracing::debug!("reading {} of {} files; the others are unchanged", self.files_read, self.files.len());
        progress.begin("reading", self.files_read);

        readers.read_all(&mut self.files, |file| file.stage == Stage::Unread && !file.role.is_test(), None);
        self.number_functions();
        if self.files_read < self.files.len() {
            self.link_known_tests(&readers, &known.names)?;
        }
        if self.files.iter().any(|file| file.stage != Stage::Done) {
            self.link_unread_tests(&readers)?;
        }
        progress.check()
    }

    /// Searches the unchanged test files for the names that the earlier scan did not have.
    fn link_known_tests(&mut self, readers: &Readers, old_names: &Names) -> Result<()> {
        let new = known::renumber(&mut self.files, old_names, &self.names);
        let linker = Linker::new(new.iter().map(|&id| (id, self.names.text(id))))?;
        let may_have_new_name = known::may_have_any(&self.names, &new);
        let is_wanted = |file: &File| file.stage == Stage::Done && file.has_test_code() && may_have_new_name(file);
        self.files_read += readers.read_all(&mut self.files, is_wanted, Some(&linker));
        Ok(())
    }

    fn link_unread_tests(&mut self, readers: &Readers) -> Result<()> {
        let _stage = tracing::info_span!("link").entered();
        let linker = tracing::info_span!("automaton").in_scope(|| Linker::new(self.names.iter()))?;
        readers.read_all(&mut self.files, |file| file.stage != Stage::Done, Some(&linker));
        Ok(())
    }

    fn number_functions(&mut self) {
        let _stage = tracing::info_span!("number").entered();
        let count = self.files.iter().map(|file| file.facts.functions.len()).sum();
        self.names = Names::with_capacity(count / 2);
        self.functions = Vec::with_capacity(count);
        for (id, file) in FileId::enumerate(&self.files) {
            self.first_function.push(FunctionId::new(self.functions.len()));
            for function in &file.facts.functions {
                self.functions.push(NumberedFunction { file: id, name: self.names.intern(function.name()) });
            }
        }
        self.first_function.push(FunctionId::new(self.functions.len()));
    }

    /// Takes files for tests in which a runner was seen to find some, whatever the scan made of them.
    pub fn adopt_tests<'p>(&mut self, paths: impl Iterator<Item = &'p str>) {
        for path in paths {
            let Some(id) = self.find(path).filter(|&id| !self.file(id).is_runnable()) else { continue };
            let suites = self.layout.suites_above(paths::parent(path), self.file(id).language);
            let nearest = suites.filter(|(_, suite)| !suite.runner.starts_browser()).map(|(suite, _)| suite).next();
            self.files[id.index()].collected = nearest.map_or(Collected::ByName, Collected::By);
        }
    }

    /// Those in which the project is read.
    pub fn languages(&self) -> Languages {
        self.layout.languages.read
    }

    pub fn file(&self, id: FileId) -> &File {
        &self.files[id.index()]
    }

    pub fn file_ids(&self) -> Ids<FileId> {
        FileId::all(self.files.len())
    }

    pub fn files_with_ids(&self) -> impl Iterator<Item = (FileId, &File)> {
        FileId::enumerate(&self.files)
    }

    pub fn files_where(&self, wanted: impl Fn(Role) -> bool) -> impl Iterator<Item = (FileId, &File)> {
        self.files_with_ids().filter(move |(_, file)| wanted(file.role))
    }

    pub fn sources(&self) -> impl Iterator<Item = (FileId, &File)> {
        self.files_where(|role| role == Role::Source)
    }

    pub fn test_files(&self) -> impl Iterator<Item = (FileId, &File)> {
        self.files_with_ids().filter(|(_, file)| file.has_test_code())
    }

    /// The files that a runner collects.
    pub fn runnable(&self) -> impl Iterator<Item = (FileId, &File)> {
        self.files_with_ids().filter(|(_, file)| file.is_runnable())
    }

    pub fn find(&self, path: &str) -> Option<FileId> {
        self.files.binary_search_by(|file| (*file.path).cmp(path)).ok().map(FileId::new)
    }

    pub fn suite_of(&self, test: &File) -> Option<&Suite> {
        match test.collected {
            Collected::By(suite) => Some(&self.layout.suites[suite.index()]),
            _ => None,
        }
    }

    pub fn runner_of(&self, test: &File) -> Runner {
        let configured = self.suite_of(test).map(|suite| suite.runner);
        test.language.ecosystem().runner_of(&test.facts, configured, self.layout.packages.get(test.package))
    }

    /// The names that a test file links, in the order in which the sources first define them.
    pub fn linked_names<'i>(&'i self, file: &'i File) -> impl Iterator<Item = &'i str> {
        file.links.iter().map(|&name| self.names.text(name))
    }

    pub fn function_ids(&self) -> Ids<FunctionId> {
        FunctionId::all(self.functions.len())
    }

    pub fn functions_of(&self, file: FileId) -> Ids<FunctionId> {
        Ids::new(self.first_function[file.index()]..self.first_function[file.index() + 1])
    }

    pub fn file_of(&self, function: FunctionId) -> FileId {
        self.functions[function.index()].file
    }

    pub fn name_of(&self, function: FunctionId) -> NameId {
        self.functions[function.index()].name
    }

    /// The innermost function that has this line.
    pub fn function_at(&self, file: FileId, line: u32) -> Option<FunctionId> {
        let has_line = |function: &Function| (function.line..=function.end_line).contains(&line);
        let at = self.file(file).facts.functions.iter().rposition(has_line)?;
        Some(self.functions_of(file).start().plus(at))
    }

    pub fn function_defined_by(&self, file: FileId, def: DefId) -> Option<FunctionId> {
        // Functions are in the order of their definitions, but for rare ones in decorators and default values.
        let (first, functions) = (self.functions_of(file).start(), &self.file(file).facts.functions);
        let at = functions.binary_search_by_key(&def, |function| function.def).ok();
        Some(first.plus(at.or_else(|| functions.iter().position(|function| function.def == def))?))
    }

    pub fn function(&self, id: FunctionId) -> (&File, &Function) {
        let file = self.file_of(id);
        (self.file(file), &self.file(file).facts.functions[id.index() - self.first_function[file.index()].index()])
    }
}
