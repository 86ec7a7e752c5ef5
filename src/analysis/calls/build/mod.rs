//! The rules that turn each file's outline into edges.

mod python;

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::classes::{ClassId, Classes};
use super::lookup::{Lookup, Meaning};
use super::members::{Members, family, is_member};
use super::{ALWAYS, CAUTIOUS, CallGraph, DJANGO, Defs, Edge, Global, Node, REQUEST, TEMPLATES, all, definition, live};
use crate::analysis::edges::Edges;
use crate::analysis::imports::{ImportGraph, Why};
use crate::analysis::resolve::{Resolved, Target, tree};
use crate::ecosystems::Language;
use crate::ecosystems::javascript::resolve::file_names::FindModule;
use crate::scan::facts::{Import, ImportKind, Sym};
use crate::scan::index::{File, FileId, Index};
use crate::scan::outline::{Def, DefId, DefKind, MODULE, Ref, Referent, Trigger, Use, UseKind};
use crate::scan::syntax::Role;
use crate::workspace::layout::packages::PackageId;
use crate::workspace::paths;

const PART_FILES: FileId = 64;

/// Each class has a node for each of these.
#[derive(Clone, Copy)]
enum OfClass {
    /// A subclass is being defined.
    Derived,
    /// Its subclasses are looked up.
    Subclasses,
    /// A computed name is taken from `self`. Only the first class of a family uses it.
    AnyOwn,
}

/// Each package has a node for each of these.
#[derive(Clone, Copy)]
enum OfPackage {
    /// A module is loaded by a name that could be any: those that nothing imports may run.
    LoosePython,
    LooseJavaScript,
    /// A test starts a process: the package's programs may run.
    Programs,
    /// One of its tests runs, so that a library may load its plugins; and that doubt counts.
    Plugins,
    PluginsInUse,
}

const PACKAGE_NODES: Node = 5;

struct Rules<'g> {
    index: &'g Index,
    imports: &'g ImportGraph,
    defs: &'g Defs,
    lookup: &'g Lookup<'g>,
    classes: &'g Classes,
    members: &'g Members<'g>,
    /// By file: something imports it by its name.
    is_imported: Vec<bool>,
    /// The folders with tests in or below them, each with the node that says that one of those runs.
    test_folders: FxHashMap<&'g str, Node>,
    first_class: Node,
    first_package: Node,
    /// The import graph's nodes have twins here. A file's says that a computed name is taken from some object in it.
    first_twin: Node,
}

pub fn build(index: &Index, imports: &ImportGraph) -> CallGraph {
    let (defs, lookup) = (Defs::new(index), Lookup::new(index, imports));
    let classes = Classes::new(index, &defs, &lookup);
    let members = Members::new(index, &defs, &classes, live(defs.count()));
    let mut is_imported = vec![false; imports.nodes()];
    let needed = (0..imports.nodes() as Node).flat_map(|node| imports.needs(node));
    needed
        .filter(|edge| edge.why.is_certain() && edge.why != Why::Type)
        .for_each(|edge| is_imported[edge.node as usize] = true);
    let first_package = members.end + 3 * classes.all.len() as Node;
    let first_twin = first_package + PACKAGE_NODES * index.layout.packages.all.len() as Node;
    let (mut test_folders, mut nodes) = (FxHashMap::default(), first_twin + imports.nodes() as Node);
    for folder in index.runnable().flat_map(|(_, test)| paths::ancestors(paths::parent(&test.path))) {
        test_folders.entry(folder).or_insert_with(|| (nodes, nodes += 1).0);
    }
    let rules = Rules {
        test_folders,
        index,
        imports,
        defs: &defs,
        lookup: &lookup,
        classes: &classes,
        members: &members,
        is_imported,
        first_class: members.end,
        first_package,
        first_twin,
    };
    // Parts of their exact size leave no slack, and the list that they are gathered in is used again.
    let part = |out: &mut Out, first: FileId| {
        out.0.clear();
        for file in first..(first + PART_FILES).min(index.files.len() as FileId) {
            let before = out.0.len();
            rules.file(file, out);
            out.dedup_from(before);
        }
        out.0.clone()
    };
    let firsts = (0..index.files.len() as FileId).into_par_iter().step_by(PART_FILES as usize);
    let mut parts: Vec<_> = firsts.map_init(Out::default, part).collect();
    let has_templates = parts.par_iter().flatten().any(|(_, edge)| edge.to == DJANGO || edge.to == TEMPLATES);
    parts.push(rules.shared(has_templates).0);
    let is_loose = |&(id, file): &(FileId, &File)| {
        file.role == Role::Helper
            && !file.facts.imports.is_empty()
            && file.language != Language::Python
            && !rules.is_imported[id as usize]
    };
    CallGraph {
        edges: Edges::new(nodes as usize, parts.iter().flatten().copied()),
        causes: OnceLock::new(),
        names: live(defs.count())..members.names_end,
        loose_helpers: index.test_files().filter(is_loose).map(|(id, _)| id).collect(),
        defs,
    }
}

#[derive(Default)]
struct Out(Vec<(Node, Edge)>);

impl Out {
    fn add(&mut self, from: Node, to: Node) {
        self.0.push((from, Edge::new(to, ALWAYS, false)));
    }

    fn add_if(&mut self, from: Node, with: Node, to: Node) {
        self.0.push((from, Edge::new(to, with, false)));
        self.0.extend((with != ALWAYS).then_some((with, Edge::new(to, from, true))));
    }

    /// So that two uses in one function make one caller.
    fn dedup_from(&mut self, start: usize) {
        self.0[start..].sort_unstable_by_key(|(from, edge)| u64::from(*from) << 32 | u64::from(edge.to));
        let mut kept = start;
        for at in start..self.0.len() {
            if kept == start || self.0[kept - 1] != self.0[at] {
                self.0[kept] = self.0[at];
                kept += 1;
            }
        }
        self.0.truncate(kept);
    }
}

impl Rules<'_> {
    fn of_class(&self, class: ClassId, role: OfClass) -> Node {
        self.first_class + 3 * class + role as Node
    }

    fn of_package(&self, package: PackageId, role: OfPackage) -> Node {
        self.first_package + PACKAGE_NODES * package + role as Node
    }

    fn loose_modules(&self, file: &File) -> Node {
        let is_python = file.language == Language::Python;
        self.of_package(file.package, if is_python { OfPackage::LoosePython } else { OfPackage::LooseJavaScript })
    }

    /// What follows from handing a definition on. A class's methods must still be asked for.
    fn whole(&self, file: FileId, def: DefId) -> Node {
        let global = self.defs.global(file, def);
        match definition(self.index, file, def).map(|def| def.kind) {
            Some(DefKind::Function | DefKind::Class) => live(global),
            _ => all(global),
        }
    }

    /// What follows from loading a node of the import graph.
    fn loaded(&self, node: tree::Node) -> Option<Node> {
        match self.index.files.get(node as usize) {
            Some(_) => Some(live(self.defs.module(node))),
            None => (!self.imports.is_file(node)).then_some(self.first_twin + node),
        }
    }

    fn file(&self, id: FileId, out: &mut Out) {
        let (file, module) = (self.index.file(id), self.defs.module(id));
        let outline = &file.facts.outline;
        // Most test files of a huge repository are scripts without a fact, which lead nowhere.
        if outline.defs.is_empty() && file.role == Role::Helper && self.imports.needs(id).is_empty() {
            return;
        }
        out.add(all(module), live(module));
        if file.language == Language::Python {
            self.python_file(id, out);
        }
        for edge in self.imports.needs(id) {
            match edge.why {
                Why::ParentPackage | Why::Setup => {
                    self.loaded(edge.node).into_iter().for_each(|it| out.add(live(module), it))
                }
                Why::Spawns => out.add(live(module), self.of_package(file.package, OfPackage::Programs)),
                _ => {}
            }
        }
        let folders =
            || paths::ancestors(paths::parent(&file.path)).filter_map(|it| self.test_folders.get(it).copied());
        if !self.is_imported[id as usize] && file.role != Role::Runnable {
            // A helper that is loaded by its name serves the tests around it.
            let around = folders().next().filter(|_| file.role == Role::Helper);
            // Django's commands are loaded by `call_command`, which is followed.
            let is_command = file.role == Role::Source && paths::parent(&file.path).ends_with("management/commands");
            let doubt =
                if is_command && self.imports.imports_library(self.index, id, "django") { CAUTIOUS } else { ALWAYS };
            out.add_if(self.loose_modules(file), around.unwrap_or(doubt), all(module));
        }
        if file.is_runnable() {
            folders().for_each(|folder| out.add(live(module), folder));
        }
        if outline.defs.is_empty() {
            for (import, resolved) in self.imports.imports_of(self.index, id) {
                self.load(file, import, resolved, live(module), out);
                self.lookup.target(&resolved.target).into_iter().for_each(|it| self.reach(live(module), it, true, out));
            }
            return;
        }
        let (main, programs) = (Sym::of("__main__"), self.of_package(file.package, OfPackage::Programs));
        for &(name, export) in &outline.exports {
            let (from, meanings) =
                (if name == main { programs } else { all(module) }, self.lookup.reference(id, export));
            let is_own = matches!(export.referent(), Referent::Def(_)) || file.language != Language::Python;
            let offered = meanings.into_iter().filter(|&meaning| is_own || self.passes_on(id, meaning));
            offered.for_each(|meaning| self.reach(from, meaning, true, out));
            if name == main {
                out.add(programs, live(module));
            }
        }
        for source in self.lookup.starred(id) {
            // A test that imports all of a source's names runs only those that it uses.
            let only_imports = file.role == Role::Runnable && self.index.file(source).role == Role::Source;
            out.add_if(all(module), if only_imports { CAUTIOUS } else { ALWAYS }, all(self.defs.module(source)));
        }
        if paths::file_name(&file.path) == "__main__.py" {
            out.add(programs, all(module));
        }
        // The names of a helper's methods are not kept, so a computed one may be any of them.
        let is_open = |kind| kind == UseKind::AnyMember || (kind == UseKind::Affix && file.role.is_test());
        let pickers =
            (0..outline.defs.len() as DefId).filter(|&def| outline.uses_of(def).iter().any(|it| is_open(it.kind)));
        let picks_members =
            pickers.map(|def| out.add(live(self.defs.global(id, def)), self.first_twin + id)).count() > 0;
        for (def, content) in (0..).zip(&outline.defs) {
            if def != MODULE {
                self.definition(id, def, content, picks_members, out);
            }
            outline.uses_of(def).iter().for_each(|&used| self.usage(id, def, used, out));
        }
    }

    /// Whether a Python module imports something for the sake of others: as a package's front, as a module that is
    /// loaded by its name, or as a test that borrows a class of cases.
    fn passes_on(&self, id: FileId, imported: Meaning) -> bool {
        let (file, Meaning::Def(home, def)) = (self.index.file(id), imported) else { return false };
        match file.role.is_test() {
            true => definition(self.index, home, def).is_some_and(|def| def.kind == DefKind::Class),
            false => file.path.ends_with("__init__.py") || !self.is_imported[id as usize],
        }
    }

    /// What makes a definition run, apart from references to it.
    fn definition(&self, file: FileId, id: DefId, def: &Def, picks_members: bool, out: &mut Out) {
        let (own, parent) = (self.defs.global(file, id), self.defs.global(file, def.parent));
        let (whole, module) = (self.whole(file, id), self.defs.module(file));
        if def.kind != DefKind::Function {
            out.add(all(own), live(own));
        }
        if self.index.file(file).facts.has_inline_tests && self.index.file(file).is_runnable() {
            out.add_if(all(module), CAUTIOUS, whole);
        }
        match def.trigger {
            Trigger::Reference => {}
            Trigger::Parent => out.add(live(parent), whole),
            Trigger::Subclassing => {
                self.classes.id(parent).into_iter().for_each(|it| out.add(self.of_class(it, OfClass::Derived), whole));
            }
            Trigger::LikelyMember => out.add_if(live(parent), CAUTIOUS, whole),
            Trigger::Request => out.add_if(live(parent), REQUEST, whole),
            Trigger::Member => {}
        }
        if let Some(slot) = is_member(def).then(|| self.members.slot(family(self.classes, parent), def.name)).flatten()
        {
            out.add_if(slot, live(parent), whole);
            out.add(all(parent), whole);
            if let Some(class) = self.classes.id(parent) {
                out.add(self.of_class(self.classes.get(class).family, OfClass::AnyOwn), slot);
            }
            if picks_members {
                out.add_if(self.first_twin + file, live(parent), whole);
            }
        }
        if def.kind == DefKind::Class {
            self.class(file, own, def, out);
        }
    }

    fn class(&self, file: FileId, own: Global, def: &Def, out: &mut Out) {
        let Some(id) = self.classes.id(own) else { return };
        let (class, definer) = (self.classes.get(id), live(self.defs.global(file, def.parent)));
        if class.is_driven {
            out.add(live(own), all(own));
        }
        if class.is_registered {
            out.add(definer, live(own));
        }
        for &base in &class.bases {
            out.add(all(own), all(self.classes.get(base).def));
            out.add(definer, self.of_class(base, OfClass::Derived));
            out.add(self.of_class(id, OfClass::Derived), self.of_class(base, OfClass::Derived));
            out.add(self.of_class(base, OfClass::Subclasses), self.of_class(id, OfClass::Subclasses));
            out.add_if(self.of_class(base, OfClass::Subclasses), definer, live(own));
        }
    }

    fn usage(&self, file: FileId, def: DefId, used: Use, out: &mut Out) {
        let (content, from) = (self.index.file(file), live(self.defs.global(file, def)));
        let defs = &content.facts.outline.defs;
        let own_class = || {
            let mut around = std::iter::successors(Some(def), |&it| (it != MODULE).then(|| defs[it as usize].parent));
            around
                .find(|&it| defs[it as usize].kind == DefKind::Class)
                .and_then(|it| self.classes.id(self.defs.global(file, it)))
        };
        let to = match used.kind {
            UseKind::Whole | UseKind::Part | UseKind::Base | UseKind::Metaclass => {
                let meanings = self.lookup.reference(file, Ref(used.id));
                return meanings.into_iter().for_each(|it| self.reach(from, it, used.kind != UseKind::Part, out));
            }
            UseKind::Subclasses => {
                let (classes, _) = self.classes.meant(self.index, self.defs, self.lookup, file, Ref(used.id));
                return classes.into_iter().for_each(|it| out.add(from, self.of_class(it, OfClass::Subclasses)));
            }
            UseKind::Load => {
                let import = used.id as usize;
                return self.load(
                    content,
                    &content.facts.imports[import],
                    &self.imports.resolved[file as usize][import],
                    from,
                    out,
                );
            }
            UseKind::LibraryBase | UseKind::AnyMember => None,
            UseKind::Request => Some(REQUEST),
            UseKind::Member => self.members.name(Sym(used.id)),
            UseKind::OwnMember => self.members.name(Sym(used.id)).map(|name| {
                let family = own_class().map(|class| family(self.classes, self.classes.get(class).def));
                family.and_then(|family| self.members.slot(family, Sym(used.id))).unwrap_or(name)
            }),
            UseKind::AnyOwnMember => own_class().map(|it| self.of_class(self.classes.get(it).family, OfClass::AnyOwn)),
            UseKind::Affix => {
                let (start, end) = &content.facts.outline.affixes[used.id as usize];
                Some(self.members.affix(start, end))
            }
        };
        to.into_iter().for_each(|to| out.add(from, to));
    }

    fn load(&self, file: &File, import: &Import, resolved: &Resolved, from: Node, out: &mut Out) {
        if import.kind == ImportKind::Type {
            return;
        }
        let files = resolved.target.files().iter().chain(&resolved.also);
        files.filter_map(|&node| self.loaded(node)).for_each(|to| out.add(from, to));
        match &resolved.target {
            Target::Anything => out.add(from, self.loose_modules(file)),
            Target::Pattern(pattern) => out.add(from, self.first_twin + self.imports.pattern_hub(pattern)),
            _ if python::is_app(import) => self.install_app(from, resolved, out),
            _ => {}
        }
    }

    fn reach(&self, from: Node, meaning: Meaning, is_whole: bool, out: &mut Out) {
        let to = match meaning {
            Meaning::Def(file, def) if is_whole => self.whole(file, def),
            Meaning::Def(file, def) | Meaning::Within(file, def) => live(self.defs.global(file, def)),
            Meaning::Module(file) if !is_whole => live(self.defs.module(file)),
            Meaning::Module(file) | Meaning::AnyOf(file) => all(self.defs.module(file)),
            Meaning::Loads(file) => live(self.defs.module(file)),
            Meaning::Hub(hub) => self.first_twin + hub,
            Meaning::Member(name) => return self.members.name(name).into_iter().for_each(|to| out.add(from, to)),
            Meaning::Namespace(_) | Meaning::Library | Meaning::Unknown => return,
        };
        out.add(from, to);
    }

    /// The edges that belong to no one file.
    fn shared(&self, has_templates: bool) -> Out {
        let (mut out, packages) = (Out::default(), &self.index.layout.packages);
        self.members.edges.iter().for_each(|&(from, to)| out.add(from, to));
        for hub in self.imports.tree.nodes().end..self.imports.nodes() as tree::Node {
            let held = self.imports.needs(hub).iter().filter(|edge| edge.why.is_certain());
            for edge in held.filter(|edge| (edge.node as usize) < self.index.files.len()) {
                out.add(self.first_twin + hub, all(self.defs.module(edge.node)));
            }
        }
        for (id, package) in (0..).zip(&packages.all) {
            let programs = self.of_package(id, OfPackage::Programs);
            package.needs.iter().for_each(|&needed| out.add(programs, self.of_package(needed, OfPackage::Programs)));
            let scripts = crate::ecosystems::javascript::layout::npm_of(package)
                .into_iter()
                .flat_map(|npm| &npm.programs)
                .filter_map(|it| self.imports.tree.module(it));
            scripts.filter_map(|it| self.loaded(it)).for_each(|to| out.add(programs, to));
            out.add(programs, REQUEST);
            self.entry_points(id, &mut out);
        }
        self.framework_members(has_templates, &mut out);
        out
    }
}
