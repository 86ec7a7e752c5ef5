//! The project's Python modules, as a tree of folders and by the dotted names that they may be installed under.

use rustc_hash::FxHashMap;

use super::group_words::GroupWords;
use crate::analysis::resolve::tree::{ImportNode, Tree};
use crate::analysis::resolve::{Namespace, Nodes, Target};
use crate::ecosystems::Language;
use crate::scan::facts::Sym;
use crate::scan::index::Index;
use crate::workspace::layout::packages::PackageId;
use crate::workspace::paths;

/// With more namesakes than this, none is a likely guess, and the import is left unresolved.
pub const MAX_NAMESAKES: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FolderId(u32);

impl From<FolderId> for Namespace {
    fn from(FolderId(number): FolderId) -> Self {
        Self { language: Language::Python, number }
    }
}

impl From<Namespace> for FolderId {
    fn from(namespace: Namespace) -> Self {
        Self(namespace.number)
    }
}

/// A folder is a regular package if it has an `__init__.py`, and else a namespace package.
#[derive(Clone, Copy, PartialEq)]
pub enum Module {
    File(ImportNode),
    Folder(FolderId),
}

/// A folder with Python files in or below it.
pub struct Folder {
    pub path: Box<str>,
    pub init: Option<ImportNode>,
    conftest: Option<ImportNode>,
    name: Sym,
    parent: Option<FolderId>,
    /// The namespace that it is a portion of. Other distributions may install more modules under that name.
    portion_of: Option<DottedName>,
}

/// A module under its name in a folder.
struct Child {
    folder: FolderId,
    name: Sym,
    module: Module,
}

/// A file or a regular package that lies in no other regular package.
pub struct TopLevel {
    pub module: Module,
    /// The folder that it lies in.
    pub folder: FolderId,
    pub package: PackageId,
    /// It has this name once its project is installed. If not, only a script that adds its folder to the path can
    /// import it by that name.
    pub is_installed: bool,
}

/// The hash of a name such as `shop.cart`. The default is the empty name.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct DottedName(u64);

impl DottedName {
    pub fn join(self, name: Sym) -> Self {
        Self((self.0.rotate_left(29) ^ u64::from(name.0)).wrapping_mul(0x9E37_79B9_7F4A_7C15))
    }
}

/// How far a dotted name could be followed.
#[derive(Clone, Copy)]
pub struct Match<'n> {
    pub module: Module,
    /// The names that are left over, because they are no modules within `module`.
    pub rest: &'n [Sym],
}

#[derive(Default)]
pub struct Modules {
    folders: Vec<Folder>,
    by_path: FxHashMap<Box<str>, FolderId>,
    by_init: FxHashMap<ImportNode, FolderId>,
    children: FxHashMap<(FolderId, Sym), Module>,
    top_levels: FxHashMap<DottedName, Vec<TopLevel>>,
    /// One portion of each namespace, which stands for all of them.
    namespaces: FxHashMap<DottedName, FolderId>,
    holds_django: bool,
    pub group_words: GroupWords,
}

impl Modules {
    pub fn new(index: &Index, tree: &Tree) -> Self {
        let mut modules = Self { group_words: GroupWords::find(index), ..Self::default() };
        let mut files = modules.add_files(tree);
        files.extend(modules.add_links(index, tree));
        let subfolders = modules.folders().filter_map(|(id, folder)| {
            Some(Child { folder: folder.parent?, name: folder.name, module: Module::Folder(id) })
        });
        let (packages, namespaces): (Vec<_>, Vec<_>) = subfolders.partition(|child| modules.is_regular(child.module));
        // A package hides a file of its name, and a file hides a namespace.
        for child in packages.into_iter().chain(files).chain(namespaces) {
            let visible = *modules.children.entry((child.folder, child.name)).or_insert(child.module);
            if visible == child.module && modules.is_regular(child.module) {
                modules.add_if_top_level(index, &child);
            }
        }
        modules.holds_django = modules.finds_django();
        modules
    }

    /// Adds the folders of all Python files, and returns those files.
    fn add_files(&mut self, tree: &Tree) -> Vec<Child> {
        let mut files = Vec::new();
        // A compiled module is imported under the name of its source or stub.
        let mut nodes: Vec<_> = [".pyx", ".pyi"].iter().flat_map(|extension| tree.between("", extension)).collect();
        nodes.extend([".py", ".PY", ".Py", ".pY"].iter().flat_map(|extension| tree.between("", extension)));
        nodes.sort_unstable();
        for node in nodes {
            let (stem, extension) = paths::split_extension(tree.path(node));
            if extension.is_empty() {
                continue;
            }
            let id = self.add_folder(paths::parent(stem));
            let folder = &mut self.folders[id.0 as usize];
            let name = paths::file_name(stem);
            if name == "__init__" && folder.init.is_none() {
                folder.init = Some(node);
                self.by_init.insert(node, id);
            } else if name == "conftest" && folder.conftest.is_none() {
                folder.conftest = Some(node);
            }
            files.push(Child { folder: id, name: Sym::of(name), module: Module::File(node) });
        }
        files
    }

    /// The same for symbolic links, each of which gives a module another name.
    fn add_links(&mut self, index: &Index, tree: &Tree) -> Vec<Child> {
        let mut links = Vec::new();
        for (link, target) in index.symbolic_links.sorted() {
            let file = tree.find(target).filter(|_| link.ends_with(".py")).map(Module::File);
            if let Some(module) = file.or(self.folder_at(target).map(Module::Folder)) {
                let name = Sym::of(paths::file_name(link).trim_end_matches(".py"));
                links.push(Child { folder: self.add_folder(paths::parent(link)), name, module });
            }
        }
        links
    }

    fn add_folder(&mut self, path: &str) -> FolderId {
        if let Some(id) = self.folder_at(path) {
            return id;
        }
        let parent = (!path.is_empty()).then(|| self.add_folder(paths::parent(path)));
        let id = FolderId(self.folders.len() as u32);
        let name = Sym::of(paths::file_name(path));
        self.folders.push(Folder { path: path.into(), name, parent, init: None, conftest: None, portion_of: None });
        self.by_path.insert(path.into(), id);
        id
    }

    /// `src/acme/cart.py` is installed as `acme.cart`, if `acme` is a namespace. A script may also get it as `cart`.
    fn add_if_top_level(&mut self, index: &Index, child: &Child) {
        let folder = &self.folders[child.folder.0 as usize];
        let package = index.layout.packages.holding_code(&folder.path, Some(Language::Python));
        let in_project = paths::within(&index.layout.packages.get(package).dir, &folder.path).unwrap_or_default();
        // An `__init__.py` in the project's own folder or in `src` is a stray one.
        if folder.init.is_some_and(|init| !declares_namespace(index, init)) && !matches!(in_project, "" | "src") {
            return;
        }
        let code_folders = ["src", "lib", "python"];
        let namespaces = code_folders.iter().find_map(|root| paths::within(root, in_project)).unwrap_or(in_project);
        let outer = namespaces.split_terminator('/').map(Sym::of).fold(DottedName::default(), DottedName::join);
        let depth = namespaces.split_terminator('/').count();
        let mut add = |name, is_installed| {
            let top = TopLevel { module: child.module, folder: child.folder, package, is_installed };
            self.top_levels.entry(name).or_default().push(top);
        };
        add(outer.join(child.name), true);
        if depth > 0 {
            add(DottedName::default().join(child.name), false);
            self.add_portion(child.folder, depth);
        }
    }

    /// Notes a folder as a portion of the namespace that the last `depth` parts of its path name, and returns that name.
    fn add_portion(&mut self, id: FolderId, depth: usize) -> DottedName {
        let &Folder { name, parent, portion_of, .. } = self.folder(id);
        if let Some(known) = portion_of {
            return known;
        }
        let outer = match parent {
            Some(parent) if depth > 1 => self.add_portion(parent, depth - 1),
            _ => DottedName::default(),
        };
        let namespace = outer.join(name);
        self.folders[id.0 as usize].portion_of = Some(namespace);
        self.namespaces.entry(namespace).or_insert(id);
        namespace
    }

    fn finds_django(&self) -> bool {
        let namesakes = self.top_levels(DottedName::default().join(Sym::of("django")));
        namesakes.iter().any(|top| top.is_installed && self.descend(top.module, &[Sym::of("dispatch")]).rest.is_empty())
    }

    /// Whether Django is part of the project. Its own code for finding modules is then followed like any other, and
    /// its conventions would only tie every app in its tests to every test.
    pub fn holds_django(&self) -> bool {
        self.holds_django
    }

    pub(super) fn folder(&self, id: FolderId) -> &Folder {
        &self.folders[id.0 as usize]
    }

    pub(super) fn folder_at(&self, path: &str) -> Option<FolderId> {
        self.by_path.get(path).copied()
    }

    pub(super) fn folders(&self) -> impl Iterator<Item = (FolderId, &Folder)> {
        (0..).map(FolderId).zip(&self.folders)
    }

    /// The folder at `path` and those above it, as far as they hold Python files.
    pub(super) fn upward(&self, path: &str) -> impl Iterator<Item = (FolderId, &Folder)> {
        let first = paths::ancestors(path).find_map(|path| self.folder_at(path));
        std::iter::successors(first, |&id| self.folder(id).parent).map(|id| (id, self.folder(id)))
    }

    pub(super) fn child(&self, folder: FolderId, name: Sym) -> Option<Module> {
        self.children.get(&(folder, name)).copied()
    }

    pub(super) fn top_levels(&self, name: DottedName) -> &[TopLevel] {
        self.top_levels.get(&name).map_or(&[], Vec::as_slice)
    }

    /// Whether it is a file or a regular package, and so no namespace.
    pub(super) fn is_regular(&self, module: Module) -> bool {
        match module {
            Module::File(_) => true,
            Module::Folder(folder) => self.folder(folder).init.is_some(),
        }
    }

    /// Follows as many of `names` as are modules.
    pub(super) fn descend<'n>(&self, start: Module, names: &'n [Sym]) -> Match<'n> {
        let mut found = Match { module: start, rest: names };
        while let (Module::Folder(folder), [name, rest @ ..]) = (found.module, found.rest) {
            let Some(module) = self.child(folder, *name) else { break };
            found = Match { module, rest };
        }
        found
    }

    pub(super) fn target(&self, module: Module) -> Target {
        match module {
            Module::File(file) => Target::file(file),
            Module::Folder(folder) => self.folder(folder).init.map_or(Target::Namespace(folder.into()), Target::file),
        }
    }

    pub(super) fn namespace(&self, name: DottedName) -> Option<FolderId> {
        self.namespaces.get(&name).copied()
    }

    /// The module called `name` in a folder, or else in another portion of the same namespace.
    pub fn submodule(&self, folder: FolderId, name: Sym) -> Option<Target> {
        let own = self.child(folder, name);
        if let Some(namespace) = self.folder(folder).portion_of
            && !own.is_some_and(|module| self.is_regular(module))
        {
            let mut files = Nodes::new();
            for top in self.top_levels(namespace.join(name)).iter().take(MAX_NAMESAKES) {
                files.extend(self.target(top.module).files().iter().copied());
            }
            if !files.is_empty() {
                return Some(Target::Files(files));
            }
            let inner = own.or(self.namespace(namespace.join(name)).map(Module::Folder));
            return inner.map(|module| self.target(module));
        }
        own.map(|module| self.target(module))
    }

    pub fn package_of_init(&self, init: ImportNode) -> Option<FolderId> {
        self.by_init.get(&init).copied()
    }

    /// The nearest `__init__.py` that runs before the file at `path`, within the folder of its project.
    pub fn parent_package(&self, path: &str, file: ImportNode, project: &str) -> Option<ImportNode> {
        let within = self.upward(paths::parent(path)).take_while(|(_, folder)| folder.path.len() >= project.len());
        within.filter_map(|(_, folder)| folder.init).find(|&init| init != file)
    }

    /// The nearest `conftest.py` that pytest loads before the file at `path`.
    pub fn conftest(&self, path: &str, file: ImportNode) -> Option<ImportNode> {
        self.upward(paths::parent(path)).filter_map(|(_, folder)| folder.conftest).find(|&conftest| conftest != file)
    }
}

/// Before PEP 420, each portion of a namespace had an `__init__.py` that did nothing but call one of these libraries.
fn declares_namespace(index: &Index, init: ImportNode) -> bool {
    let Some(init) = init.as_code(index) else { return false };
    let imports = &index.file(init).facts.imports;
    !imports.is_empty() && imports.iter().all(|import| matches!(&*import.specifier, "pkgutil" | "pkg_resources"))
}
