//! Python's imports, without knowing `sys.path`: the folders that are likely on it, nearest first, and then the
//! top-level modules of every project in the repository.

mod indirect;
mod standard;

use std::cell::Cell;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::resolve::tree::{Node, Tree};
use crate::analysis::resolve::{Nodes, Pattern, Resolved, Target};
use crate::ecosystems::Language;
use crate::scan::facts::{Import, ImportKind, Indirect, Sym};
use crate::scan::index::{File, Index};
use crate::workspace::layout::packages::PackageId;
use crate::workspace::paths;
pub use indirect::EntryPoint;

pub type FolderId = u32;

/// With more namesakes than this, none is a likely guess.
const MAX_GUESSES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    File(Node),
    Folder(FolderId),
}

struct Folder {
    path: Box<str>,
    name: Sym,
    parent: Option<FolderId>,
    init: Option<Node>,
    conftest: Option<Node>,
}

/// A module or package that is not inside another, as it would be once its project is installed.
#[derive(Clone, Copy)]
struct Top {
    place: Place,
    package: PackageId,
    /// It lies where its project's code does, and not in some folder that a script might add to the path.
    is_installed: bool,
}

/// The folders that hold Python files.
#[derive(Default)]
pub struct Modules {
    folders: Vec<Folder>,
    by_path: FxHashMap<Box<str>, FolderId>,
    children: FxHashMap<(FolderId, Sym), Place>,
    packages_by_init: FxHashMap<Node, FolderId>,
    /// By [`dotted`] name.
    tops: FxHashMap<u64, Vec<Top>>,
}

fn dotted(outer: u64, name: Sym) -> u64 {
    (outer.rotate_left(29) ^ u64::from(name.0)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

impl Modules {
    pub fn new(index: &Index, tree: &Tree) -> Self {
        let mut modules = Self::default();
        let mut files = Vec::new();
        for node in tree.nodes().filter(|&node| tree.path(node).ends_with(['y', 'Y', 'x', 'i'])) {
            let (stem, extension) = paths::split_extension(tree.path(node));
            // A compiled module is imported under the name of its source or stub.
            if extension.eq_ignore_ascii_case(".py") || matches!(extension, ".pyx" | ".pyi") {
                let (folder, name) = (modules.folder(paths::parent(stem)), paths::file_name(stem));
                let own = &mut modules.folders[folder as usize];
                match name {
                    "__init__" => _ = modules.packages_by_init.insert(*own.init.get_or_insert(node), folder),
                    "conftest" => own.conftest = own.conftest.or(Some(node)),
                    _ => {}
                }
                files.push((folder, Sym::of(name), Place::File(node)));
            }
        }
        for (link, target) in index.symbolic_links.sorted() {
            let file = tree.find(target).filter(|_| link.ends_with(".py")).map(Place::File);
            if let Some(place) = file.or(modules.by_path.get(target).copied().map(Place::Folder)) {
                let name = paths::file_name(link).trim_end_matches(".py");
                files.push((modules.folder(paths::parent(link)), Sym::of(name), place));
            }
        }
        let inner = (0..).zip(&modules.folders).filter_map(|(id, it)| Some((it.parent?, it.name, Place::Folder(id))));
        let (packages, namespaces): (Vec<_>, Vec<_>) = inner.partition(|it| modules.is_regular(it.2));
        // A package hides a module of its name, and a module hides a namespace.
        for (folder, name, place) in packages.into_iter().chain(files).chain(namespaces) {
            let is_new = *modules.children.entry((folder, name)).or_insert(place) == place;
            if is_new && modules.is_regular(place) {
                modules.add_top(index, folder, name, place);
            }
        }
        modules
    }

    fn folder(&mut self, path: &str) -> FolderId {
        if let Some(&id) = self.by_path.get(path) {
            return id;
        }
        let parent = (!path.is_empty()).then(|| self.folder(paths::parent(path)));
        let (id, name) = (self.folders.len() as FolderId, Sym::of(paths::file_name(path)));
        self.folders.push(Folder { path: path.into(), name, parent, init: None, conftest: None });
        self.by_path.insert(path.into(), id);
        id
    }

    fn get(&self, folder: FolderId) -> &Folder {
        &self.folders[folder as usize]
    }

    fn is_regular(&self, place: Place) -> bool {
        match place {
            Place::File(_) => true,
            Place::Folder(folder) => self.get(folder).init.is_some(),
        }
    }

    fn add_top(&mut self, index: &Index, folder: FolderId, name: Sym, place: Place) {
        let path = &self.folders[folder as usize].path;
        let package = index.layout.packages.holding(&paths::join(path, "a.py"));
        let inner = paths::within(&index.layout.packages.get(package).dir, path).unwrap_or_default();
        if self.get(folder).init.is_some() && !matches!(inner, "" | "src") {
            return;
        }
        let inner = ["src", "lib", "python"].iter().find_map(|root| paths::within(root, inner)).unwrap_or(inner);
        let namespace = inner.split_terminator('/').fold(0, |outer, name| dotted(outer, Sym::of(name)));
        let mut add =
            |name, is_installed| self.tops.entry(name).or_default().push(Top { place, package, is_installed });
        add(dotted(namespace, name), true);
        if !inner.is_empty() {
            add(dotted(0, name), false);
        }
    }

    /// `folder` and those above it that hold Python files.
    fn upward(&self, folder: &str) -> impl Iterator<Item = (FolderId, &Folder)> {
        let first = paths::ancestors(folder).find_map(|folder| self.by_path.get(folder).copied());
        std::iter::successors(first, |&id| self.get(id).parent).map(|id| (id, self.get(id)))
    }

    /// The nearest `__init__.py` that runs before the file at `path`, within its project.
    pub fn parent_package(&self, path: &str, file: Node, project: &str) -> Option<Node> {
        let within = self.upward(paths::parent(path)).take_while(|(_, folder)| folder.path.len() >= project.len());
        within.filter_map(|(_, folder)| folder.init).find(|&init| init != file)
    }

    /// The nearest `conftest.py` that pytest loads before the file at `path`.
    pub fn conftest(&self, path: &str, file: Node) -> Option<Node> {
        self.upward(paths::parent(path)).filter_map(|(_, folder)| folder.conftest).find(|&conftest| conftest != file)
    }

    /// Whether Django is part of the project. Its own code for finding modules is then followed like any other, and
    /// its conventions would only tie every app in its tests to every test.
    pub fn holds_django(&self) -> bool {
        let tops = self.tops.get(&dotted(0, Sym::of("django"))).map_or(&[][..], Vec::as_slice);
        tops.iter().any(|top| top.is_installed && self.descend(top.place, &[Sym::of("dispatch")]).1.is_empty())
    }

    pub fn package_of(&self, init: Node) -> Option<FolderId> {
        self.packages_by_init.get(&init).copied()
    }

    pub fn submodule(&self, folder: FolderId, name: Sym) -> Option<Target> {
        self.children.get(&(folder, name)).map(|&place| self.target(place))
    }

    fn target(&self, place: Place) -> Target {
        match place {
            Place::File(file) => Target::file(file),
            Place::Folder(folder) => self.get(folder).init.map_or(Target::Namespace(folder), Target::file),
        }
    }

    /// Follows as many of `names` as are modules.
    fn descend<'n>(&self, mut place: Place, mut names: &'n [Sym]) -> (Place, &'n [Sym]) {
        while let (Place::Folder(folder), [name, rest @ ..]) = (place, names) {
            let Some(&inner) = self.children.get(&(folder, *name)) else { break };
            (place, names) = (inner, rest);
        }
        (place, names)
    }

    pub fn search_from<'s>(&'s self, index: &'s Index, path: &'s str, package: PackageId) -> Search<'s> {
        let (folder, project) = (paths::parent(path), index.layout.packages.get(package).dir.as_str());
        let suites = index.layout.suites_above(folder, Language::Python).flat_map(|(_, suite)| &suite.import_roots);
        let configured = index.config.python_roots.iter().filter_map(|root| paths::follow("", root));
        let named = suites.cloned().chain(configured).chain([project.into(), paths::join(project, "src")]);
        let mut plain = self.upward(folder).filter(|(_, folder)| folder.init.is_none()).map(|(id, _)| id);
        // A script's folder, or the one above a test's package, comes first on the path.
        let mut roots: SmallVec<_> = plain.next().into_iter().collect();
        roots.extend(named.filter_map(|root| self.by_path.get(root.as_str()).copied()).chain(plain));
        Search { modules: self, index, folder, package, roots, is_ambiguous: Cell::new(false) }
    }
}

/// Resolves the imports of one file.
pub struct Search<'s> {
    modules: &'s Modules,
    index: &'s Index,
    folder: &'s str,
    package: PackageId,
    roots: SmallVec<[FolderId; 8]>,
    /// The last search met too many namesakes.
    is_ambiguous: Cell<bool>,
}

type Found<'n> = SmallVec<[(Place, &'n [Sym]); 2]>;

impl Search<'_> {
    pub fn resolve_in(&self, file: &File, import: &Import) -> Resolved {
        let resolved = self.resolve(import);
        // Settings customarily end with those of one machine, which are kept out of the repository.
        let is_override = matches!(resolved.target, Target::Unresolved(_))
            && *import.names == [Sym::of("*")]
            && (file.facts.is_django_settings || file.path.contains("settings"));
        if is_override { Target::External.into() } else { resolved }
    }

    pub fn resolve(&self, import: &Import) -> Resolved {
        if let Some(what) = Indirect::of(import) {
            return self.resolve_indirect(what);
        }
        let is_named = import.kind == ImportKind::Named;
        let name = import.specifier.trim_start_matches('.');
        let dots = import.specifier.len() - name.len();
        let (name, partial) = match name.split_once('*') {
            Some((start, _)) => start.rsplit_once('.').map_or(("", Some(start)), |(name, last)| (name, Some(last))),
            None => (name, None),
        };
        if dots == 0 && name.is_empty() {
            return if is_named { Target::External } else { Target::Anything }.into();
        }
        let names: SmallVec<[Sym; 6]> = name.split_terminator('.').map(Sym::of).collect();
        let found = match dots.checked_sub(1) {
            Some(up) => {
                let start = paths::ancestors(self.folder).nth(up).and_then(|folder| self.modules.by_path.get(folder));
                start.map(|&start| self.modules.descend(Place::Folder(start), &names)).into_iter().collect()
            }
            None => self.search(name.split('.').next().unwrap_or(name), &names, import),
        };
        let mut resolved = Resolved::from(if dots > 0 { Target::Unresolved(None) } else { Target::External });
        for (place, rest) in found {
            let target = match (place, rest, partial) {
                (Place::Folder(folder), [], Some(start)) => {
                    let folder = &self.modules.get(folder).path;
                    Target::Pattern(
                        Pattern::computed(&paths::join(folder, &format!("{start}*.py")), Language::Python).into(),
                    )
                }
                (_, [member, ..], _) if is_named => match self.modules.target(place) {
                    Target::Files(files) => Target::Member(files[0], *member),
                    _ => Target::External,
                },
                (Place::Folder(_), [_, ..], _) => {
                    resolved.also.extend(self.modules.target(place).files().iter().copied());
                    Target::Unresolved(None)
                }
                _ => self.modules.target(place),
            };
            if let (Place::Folder(folder), []) = (place, rest) {
                let inner: SmallVec<[_; 4]> =
                    import.names.iter().map(|&name| self.modules.submodule(folder, name)).collect();
                resolved.also.extend(inner.iter().flatten().flat_map(Target::files).copied());
                if let Target::Namespace(_) = target {
                    resolved.also.extend(self.modules.upward(&self.modules.get(folder).path).find_map(|it| it.1.init));
                    if inner.iter().any(Option::is_none) && dots > 0 {
                        continue;
                    }
                }
            }
            resolved.target = match (resolved.target, target) {
                (Target::Files(earlier), Target::Files(more)) => {
                    Target::Files(earlier.into_iter().chain(more).collect::<Nodes>())
                }
                (earlier, target) => {
                    resolved.also.extend(earlier.files().iter().copied());
                    target
                }
            };
        }
        if self.is_ambiguous.take() {
            resolved = Target::Unresolved(None).into();
        }
        if is_named && matches!(resolved.target, Target::Unresolved(_)) {
            resolved.target = Target::External;
        }
        resolved
    }

    /// Where an absolute import leads, each place with the names that are left over.
    fn search<'n>(&self, top: &str, names: &'n [Sym], import: &Import) -> Found<'n> {
        let modules = self.modules;
        let is_whole = |&(place, rest): &(Place, &[Sym])| match place {
            Place::File(_) => true,
            Place::Folder(folder) if modules.is_regular(place) => {
                rest.is_empty() || (import.kind == ImportKind::Named && modules.get(folder).init.is_some())
            }
            Place::Folder(folder) => {
                rest.is_empty() && import.names.iter().all(|&name| modules.children.contains_key(&(folder, name)))
            }
        };
        let mut partial = Found::new();
        for &root in &self.roots {
            let found @ (place, rest) = modules.descend(Place::Folder(root), names);
            if rest.len() < names.len() && is_whole(&found) && (modules.is_regular(place) || !import.names.is_empty()) {
                return [found].into_iter().collect();
            }
            let is_ours = modules.children.get(&(root, names[0])).is_some_and(|&top| modules.is_regular(top));
            if partial.is_empty()
                && !self.is_namespace_in_src(root)
                && rest.len() < names.len()
                && (is_ours || modules.is_regular(place) || is_whole(&found))
            {
                partial.push(found);
            }
        }
        if standard::is_python_module(top) {
            return Found::new();
        }
        let (mut elsewhere, mut name) = (Vec::new(), 0);
        for (at, &segment) in names.iter().enumerate() {
            name = dotted(name, segment);
            elsewhere.extend(self.tops(name).map(|top| (top, modules.descend(top.place, &names[at + 1..]))));
        }
        // `from namespace import package`.
        elsewhere.extend(
            import
                .names
                .iter()
                .flat_map(|&inner| self.tops(dotted(name, inner)))
                .map(|top| (top, (top.place, &[][..]))),
        );
        let needs = &self.index.layout.packages.get(self.package).needs;
        let rank = |(top, found): &(&Top, (Place, &[Sym]))| {
            (
                is_whole(found),
                top.is_installed && (top.package == self.package || needs.contains(&top.package)),
                top.is_installed,
            )
        };
        let best = elsewhere.iter().map(rank).max().unwrap_or_default();
        let guesses: Found = elsewhere.iter().filter(|it| rank(it) == best).map(|it| it.1).collect();
        let is_likely = best.2 || (best.0 && import.kind != ImportKind::Named) || (best.0 && names.len() > 2);
        if is_likely && (best.0 || partial.is_empty()) { guesses } else { partial }
    }

    /// Such a folder is part of a module's name, so what lies in it hides no library of the same name.
    fn is_namespace_in_src(&self, folder: FolderId) -> bool {
        let project = &self.index.layout.packages.get(self.package).dir;
        paths::within(project, &self.modules.get(folder).path).is_some_and(|inner| inner.starts_with("src/"))
    }

    fn tops(&self, name: u64) -> impl Iterator<Item = &Top> {
        let all = self.modules.tops.get(&name).map_or(&[][..], Vec::as_slice);
        self.is_ambiguous.set(self.is_ambiguous.get() || all.len() > MAX_GUESSES);
        all.iter().take(MAX_GUESSES)
    }
}
