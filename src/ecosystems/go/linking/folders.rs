//! Go's packages: which files of a folder are built together, and which names they share.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::analysis::resolve::Namespace;
use crate::analysis::resolve::tree::{ImportNode, Tree};
use crate::ecosystems::Language;
use crate::ecosystems::go::conventions::{is_passed_over, is_test_file};
use crate::ecosystems::go::syntax::imports::{is_external_test, is_program};
use crate::scan::facts::Sym;
use crate::scan::index::{File, FileId, Index};
use crate::scan::outline::{DefId, Referent};
use crate::workspace::paths;

/// What is compiled or linked into the package of its folder. Headers are left out, as any package may include them.
const NATIVE: &[&str] = &["s", "sx", "c", "cc", "cpp", "cxx", "m", "f", "for", "f90", "swig", "swigcxx", "syso"];

/// A folder may hold all four. Build tags are not read, so each has the files of every platform.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Library,
    /// `package main`. Beside a library, it is a generator that builds leave out.
    Program,
    Tests,
    /// `package name_test`
    ExternalTests,
}

impl Part {
    const ALL: [Self; 4] = [Self::Library, Self::Program, Self::Tests, Self::ExternalTests];

    pub fn of(file: &File) -> Self {
        match is_test_file(&file.path) {
            true if is_external_test(&file.facts) => Self::ExternalTests,
            true => Self::Tests,
            false if is_program(&file.facts) == Some(true) => Self::Program,
            false => Self::Library,
        }
    }
}

pub struct Folders {
    numbers: FxHashMap<Box<str>, u32>,
    folders: Vec<Folder>,
    /// By the number of a namespace, the files that are built for it.
    pub builds: Vec<Vec<ImportNode>>,
}

struct Folder {
    /// Namesakes lie side by side.
    names: Vec<Declared>,
    first_of_name: FxHashMap<Sym, u32>,
    tests_program: bool,
    has_assembly: bool,
}

struct Declared {
    name: Sym,
    part: Part,
    file: FileId,
    def: DefId,
}

#[derive(Default)]
struct Contents {
    code: Vec<FileId>,
    /// Native code, and Go's files that were deleted or are not read.
    others: Vec<ImportNode>,
}

impl Folders {
    pub fn new(index: &Index, tree: &Tree) -> Self {
        let mut all = BTreeMap::<_, Contents>::new();
        for (id, file) in index.files_with_ids().filter(|(_, file)| file.language == Language::Go) {
            all.entry(paths::parent(&file.path)).or_default().code.push(id);
        }
        for (node, _) in tree.other_files() {
            let path = tree.path(node);
            if path.ends_with(".go") && !is_passed_over(path) {
                all.entry(paths::parent(path)).or_default().others.push(node);
            } else if paths::has_extension(path, NATIVE)
                && let Some(contents) = all.get_mut(paths::parent(path))
            {
                contents.others.push(node);
            }
        }
        let numbers = all.keys().map(|&folder| folder.into()).zip(0..).collect();
        let all: Vec<_> = all.into_values().collect();
        let folders: Vec<_> = all.par_iter().map(|contents| Folder::new(index, tree, contents)).collect();
        let mut builds = Vec::new();
        for (folder, contents) in folders.iter().zip(&all) {
            builds.extend(Part::ALL.map(|part| folder.build(index, tree, contents, part)));
        }
        Self { numbers, folders, builds }
    }

    pub fn namespace(&self, folder: &str, part: Part) -> Option<Namespace> {
        let number = self.numbers.get(folder)? * Part::ALL.len() as u32 + part as u32;
        Some(Namespace { language: Language::Go, number })
    }

    pub fn has_assembly(&self, folder: &str) -> bool {
        self.numbers.get(folder).is_some_and(|&number| self.folders[number as usize].has_assembly)
    }

    /// All that a name means in a package. There are several if each platform has its own.
    pub fn find(&self, namespace: Namespace, name: Sym) -> impl Iterator<Item = (FileId, DefId)> {
        let number = namespace.number as usize;
        let (folder, user) = (&self.folders[number / Part::ALL.len()], Part::ALL[number % Part::ALL.len()]);
        let first = folder.first_of_name.get(&name).map_or(folder.names.len(), |&first| first as usize);
        let namesakes = folder.names[first..].iter().take_while(move |it| it.name == name);
        namesakes.filter(move |it| folder.sees(user, it.part)).map(|it| (it.file, it.def))
    }
}

impl Folder {
    fn new(index: &Index, tree: &Tree, contents: &Contents) -> Self {
        let mut names = Vec::new();
        let mut tests_program = false;
        for &id in &contents.code {
            let (file, part) = (index.file(id), Part::of(index.file(id)));
            for &(name, export) in &file.facts.outline.exports {
                if let Referent::Def(def) = export.referent() {
                    names.push(Declared { name, part, file: id, def });
                }
            }
            tests_program |= part >= Part::Tests && is_program(&file.facts) != Some(false);
        }
        names.sort_by_key(|it| it.name);
        let first_of_name = names.iter().enumerate().rev().map(|(at, it)| (it.name, at as u32)).collect();
        let has_assembly = contents.others.iter().any(|&node| paths::has_extension(tree.path(node), &["s", "sx"]));
        Self { names, first_of_name, tests_program, has_assembly }
    }

    /// Whether the code of one part has the names of another without importing them.
    fn sees(&self, user: Part, owner: Part) -> bool {
        match (user, owner) {
            (Part::Tests, Part::Library) => true,
            (Part::Tests, Part::Program) => self.tests_program,
            _ => user == owner,
        }
    }

    /// Both kinds of tests go into one program. A file whose package is not known may belong to any.
    fn build(&self, index: &Index, tree: &Tree, contents: &Contents, part: Part) -> Vec<ImportNode> {
        let is_for_tests = part >= Part::Tests;
        let is_built = |file: &File| match Part::of(file) {
            Part::Library if is_program(&file.facts).is_none() => true,
            Part::Tests | Part::ExternalTests => is_for_tests,
            own => self.sees(part.min(Part::Tests), own),
        };
        let code = contents.code.iter().filter(|&&id| is_built(index.file(id))).map(|&id| id.into());
        let others = contents.others.iter().copied().filter(|&node| is_for_tests || !is_test_file(tree.path(node)));
        code.chain(others).collect()
    }
}
