//! Where an absolute import leads, though `sys.path` is not known.
//!
//! For `import shop.cart`, these are tried in turn:
//!
//! 1. The folders that are likely on the importer's path, in the order of [`Resolver::new`]. The first that has all
//!    of `shop.cart` wins, unless that is only a folder without `__init__.py` from which no name is imported.
//! 2. The standard library. If `shop` is one of its modules, the import leads out of the project.
//! 3. Every top-level module in the repository that is named `shop` or `shop.cart`. These are guesses, since a library
//!    may have the same name. Those of the best [`Rank`] win, if that is good enough.
//! 4. The first folder of step 1 that had such a bare folder, or a part of the name: `shop`, but no `cart` in it.

use smallvec::{SmallVec, smallvec};

use super::modules::{DottedName, FolderId, MAX_NAMESAKES, Match, Module, TopLevel};
use super::{Resolver, standard};
use crate::scan::facts::Sym;
use crate::workspace::paths;

/// An absolute import.
#[derive(Clone, Copy)]
pub struct Query<'q> {
    /// The module's name, as `shop.cart`.
    pub text: &'q str,
    /// The same, split at its dots. There is at least one.
    pub names: &'q [Sym],
    /// The names after `from … import`.
    pub imported: &'q [Sym],
    /// It is only a string that looks like the name of a module. It may go on with a member, or be no name at all.
    pub is_string: bool,
}

#[derive(Default)]
pub struct Found<'q> {
    /// Empty if the import leads out of the project.
    pub matches: SmallVec<[Match<'q>; 2]>,
    /// So many modules have the name that not all of them were looked at.
    pub has_too_many_namesakes: bool,
}

enum OnPath<'q> {
    /// Python would stop here.
    Certain(Match<'q>),
    /// This is the project's own code, but something better may lie elsewhere.
    Fallback(Match<'q>),
    Nothing,
}

/// How good a guess is. Ranks are compared field by field, so the first weighs most.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// It has all that the import asks for.
    is_complete: bool,
    /// It is installed with the importer's own package, or with one that this declares.
    is_dependency: bool,
    /// It has that name once its package is installed, without anyone adding to the path.
    is_installed: bool,
}

impl Rank {
    /// Whether such a guess is likelier than a library of the same name.
    fn is_plausible(self, query: Query) -> bool {
        // A short string such as "app.name" is too often something else than a module in some odd folder.
        let is_surely_a_module = !query.is_string || query.names.len() > 2;
        self.is_installed || (self.is_complete && is_surely_a_module)
    }

    /// Whether such a guess is better than a fallback on the importer's own path.
    fn beats_fallback(self) -> bool {
        self.is_complete
    }
}

/// The best guesses so far, which all have the same rank.
#[derive(Default)]
struct Guesses<'q> {
    rank: Rank,
    found: Found<'q>,
}

impl<'q> Guesses<'q> {
    fn consider(&mut self, guess: Match<'q>, rank: Rank) {
        if rank > self.rank {
            self.rank = rank;
            self.found.matches.clear();
        }
        if rank == self.rank {
            self.found.matches.push(guess);
        }
    }
}

impl Resolver<'_> {
    pub(super) fn search<'q>(&self, query: Query<'q>) -> Found<'q> {
        let fallback = match self.search_path(query) {
            OnPath::Certain(found) => return Found { matches: smallvec![found], has_too_many_namesakes: false },
            OnPath::Fallback(found) => Some(found),
            OnPath::Nothing => None,
        };
        if standard::is_python_module(query.text.split('.').next().unwrap_or_default()) {
            return Found::default();
        }
        let Guesses { rank, found } = self.guess(query);
        if rank.is_plausible(query) && (fallback.is_none() || rank.beats_fallback()) {
            return found;
        }
        Found { matches: fallback.into_iter().collect(), ..found }
    }

    fn search_path<'q>(&self, query: Query<'q>) -> OnPath<'q> {
        let mut fallback = None;
        for &root in &self.path {
            let found = self.modules.descend(Module::Folder(root), query.names);
            let has_first_name = found.rest.len() < query.names.len();
            if !has_first_name {
                continue;
            }
            if self.is_certain(query, found) {
                return OnPath::Certain(found);
            }
            if fallback.is_none() && self.is_own_code(query, root, found) && !self.is_namespace_in_src(root) {
                fallback = Some(found);
            }
        }
        fallback.map_or(OnPath::Nothing, OnPath::Fallback)
    }

    /// Whether a match has all that the import asks for.
    fn is_complete(&self, query: Query, found: Match) -> bool {
        // A file has no submodules, so any names that are left over are its members.
        let Module::Folder(folder) = found.module else { return true };
        if self.modules.is_regular(found.module) {
            // A string may go on with a name that `__init__.py` defines.
            return found.rest.is_empty() || query.is_string;
        }
        // A namespace has nothing but its submodules.
        found.rest.is_empty() && query.imported.iter().all(|&name| self.modules.child(folder, name).is_some())
    }

    /// Any folder is a namespace, so one only settles the search if the import also takes modules from it.
    fn is_certain(&self, query: Query, found: Match) -> bool {
        self.is_complete(query, found) && (self.modules.is_regular(found.module) || !query.imported.is_empty())
    }

    /// Whether a match shows more than that some folder happens to have the import's first name.
    fn is_own_code(&self, query: Query, root: FolderId, found: Match) -> bool {
        let starts_regular = self.modules.child(root, query.names[0]).is_some_and(|top| self.modules.is_regular(top));
        starts_regular || self.modules.is_regular(found.module) || self.is_complete(query, found)
    }

    /// Such a folder is part of a module's name, so what lies in it hides no library of the same name.
    fn is_namespace_in_src(&self, folder: FolderId) -> bool {
        paths::within(self.project_folder(), &self.modules.folder(folder).path)
            .is_some_and(|inner| inner.starts_with("src/"))
    }

    fn guess<'q>(&self, query: Query<'q>) -> Guesses<'q> {
        let mut guesses = Guesses::default();
        // Any start of the name may be namespaces, with a top-level module after them.
        let mut start = DottedName::default();
        for (position, &name) in query.names.iter().enumerate() {
            start = start.join(name);
            for top in self.namesakes(start, &mut guesses) {
                let guess = self.modules.descend(top.module, &query.names[position + 1..]);
                guesses.consider(guess, self.rank(top, self.is_complete(query, guess)));
            }
        }
        // So may all of it, as in `from namespace import package`.
        for &name in query.imported {
            for top in self.namesakes(start.join(name), &mut guesses) {
                guesses.consider(Match { module: Module::Folder(top.folder), rest: &[] }, self.rank(top, true));
            }
        }
        // A namespace that is imported by itself leads on to the modules of all its portions.
        if let Some(portion) = self.modules.namespace(start)
            && !query.is_string
            && query.imported.iter().all(|&name| self.modules.submodule(portion, name).is_some())
        {
            let rank = Rank { is_installed: true, ..Rank::default() };
            guesses.consider(Match { module: Module::Folder(portion), rest: &[] }, rank);
        }
        guesses
    }

    /// The top-level modules called `name`. It is noted in `guesses` if there are too many.
    fn namesakes(&self, name: DottedName, guesses: &mut Guesses) -> &[TopLevel] {
        let namesakes = self.modules.top_levels(name);
        guesses.found.has_too_many_namesakes |= namesakes.len() > MAX_NAMESAKES;
        &namesakes[..namesakes.len().min(MAX_NAMESAKES)]
    }

    fn rank(&self, top: &TopLevel, is_complete: bool) -> Rank {
        let needs = &self.index.layout.packages.get(self.package).needs;
        Rank {
            is_complete,
            is_dependency: top.is_installed && (top.package == self.package || needs.contains(&top.package)),
            is_installed: top.is_installed,
        }
    }
}
