//! Marks all that uses a marked name within one file.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::compare::Difference;
use super::examine::{Examination, Finding, Reached};
use super::module::{Module, Owner};
use super::spread::Marks;
use crate::analysis::calls::lookup::{Meaning, Meanings};
use crate::analysis::resolve::{Resolved, Target};
use crate::scan::facts::{Import, ImportKind, Sym};
use crate::scan::index::FileId;
use crate::scan::site::RouteTarget;
use crate::scan::syntax::top_level::{Declaration, ImportedPart, Loading, Mention};

pub struct Marking<'m> {
    examination: &'m Examination<'m>,
    file: FileId,
    module: &'m Module,
    is_marked: Vec<bool>,
    /// The marked variables whose mentions are still to be visited.
    waiting: Vec<Sym>,
    /// The variables that stand for modules.
    modules: FxHashMap<Sym, Meanings>,
    finding: Finding,
}

impl<'m> Marking<'m> {
    pub fn new(examination: &'m Examination, file: FileId, module: &'m Module) -> Self {
        let is_marked = vec![false; module.declarations().len()];
        Self {
            examination,
            file,
            module,
            is_marked,
            waiting: Vec::new(),
            modules: FxHashMap::default(),
            finding: Finding::default(),
        }
    }

    /// `difference` is the file's own, if it changed.
    pub fn run(mut self, difference: Option<&Difference>) -> Finding {
        if let Some(difference) = difference {
            self.mark_own(difference);
        }
        self.mark_imports();
        self.mark_uses();
        self.finding
    }

    fn mark_own(&mut self, difference: &Difference) {
        for &place in &difference.declarations {
            self.mark_declaration(place);
        }
        for &name in &difference.old_names {
            self.mark_variable(name);
        }
        self.finding.definitions.extend(&difference.old_outlined_names);
        self.finding.marks.exports.extend(&difference.old_exports);
        self.finding.marks.all_exports |= difference.concerns_all_exports;
        if difference.has_lost_an_effect {
            self.finding.effect_line.get_or_insert(0);
        }
    }

    fn mark_variable(&mut self, name: Sym) {
        if self.finding.names.insert(name) {
            self.waiting.push(name);
        }
    }

    fn mark_declaration(&mut self, place: usize) {
        if std::mem::replace(&mut self.is_marked[place], true) {
            return;
        }
        let declaration = &self.module.declarations()[place];
        self.finding.uses_a_mark = true;
        self.finding.marks.exports.extend(&declaration.exports);
        self.finding.marks.all_exports |= declaration.exports_anything;
        for &name in &declaration.names {
            self.mark_variable(name);
        }
        for governed in declaration.governs.clone() {
            self.mark_declaration(governed);
        }
        if matches!(declaration.loading, Loading::AsItsBases | Loading::Outlined) {
            self.finding.definitions.extend(&declaration.names);
        }
        let has_effect = match declaration.loading {
            Loading::Inert | Loading::Outlined => false,
            Loading::AsItsBases => declaration.names.iter().any(|&name| self.is_watched_class(name)),
            Loading::Effect => true,
        };
        match declaration.import.as_ref().map(|import| import.what) {
            // Those who take one of the new names are new themselves. Only a look at all exports sees a difference.
            Some(ImportedPart::StarToExports) => _ = self.finding.marks.exports.insert(Sym::of("*")),
            Some(ImportedPart::StarToScope) => self.note_effect(declaration),
            _ if has_effect => self.note_effect(declaration),
            _ => {}
        }
    }

    fn is_watched_class(&self, name: Sym) -> bool {
        let outline = &self.examination.analysis.index.file(self.file).facts.outline;
        let mut namesakes = outline.defs_with_ids().filter(|(_, def)| def.name == name);
        namesakes.any(|(def, _)| self.examination.calls.is_watched_class(self.file, def))
    }

    fn note_effect(&mut self, declaration: &Declaration) {
        self.finding.effect_line.get_or_insert(self.module.lines.line_of(declaration.range.start));
    }

    fn mark_owner_of(&mut self, offset: u32) {
        self.finding.uses_a_mark = true;
        self.finding.evaluates_a_mark |= self.module.is_compiled;
        match self.module.owner_of(offset) {
            Some(Owner::Function(place)) => _ = self.finding.functions.insert(place),
            Some(Owner::Declaration(place)) => {
                self.finding.evaluates_a_mark |= !self.module.declarations()[place].is_alias;
                self.mark_declaration(place);
            }
            None => {}
        }
    }

    fn mark_imports(&mut self) {
        let (examination, module) = (self.examination, self.module);
        let imports = examination.analysis.imports().imports_of(&examination.analysis.index, self.file);
        let imports: Vec<_> = imports.filter(|(import, _)| import.kind != ImportKind::Type).collect();
        let plain = imports.iter().filter(|(import, _)| import.kind == ImportKind::Plain);
        let targets: FxHashMap<_, _> = plain.map(|(import, resolved)| (&import.specifier, &resolved.target)).collect();
        for (place, declaration) in module.declarations().iter().enumerate() {
            if let Some(imported) = &declaration.import
                && let Some(target) = targets.get(&imported.specifier)
            {
                self.mark_import(place, imported.what, examination.modules_of(target));
            }
        }
        let lines_of =
            |statement: &Range<u32>| module.lines.line_of(statement.start)..=module.lines.line_of(statement.end);
        let declared: FxHashSet<_> = module.top_level.import_statements.iter().flat_map(lines_of).collect();
        // A framework only loads the modules of an app. What it finds in them has an effect of its own.
        let apps = imports.iter().filter(|(_, it)| it.target == Target::External && !it.also.is_empty());
        let lines_of_apps: FxHashSet<_> = apps.map(|(import, _)| import.line).collect();
        for (import, resolved) in imports {
            let only_loads = import.kind == ImportKind::Named
                && lines_of_apps.contains(&import.line)
                && !matches!(resolved.target, Target::Member(..));
            if !declared.contains(&import.line)
                && !only_loads
                && !self.takes_unmarked_routes(import, resolved)
                && examination.loads_a_mark(resolved)
            {
                self.mark_line(import.line);
            }
        }
    }

    /// To include a table of routes takes only its own names, and none from the modules of views that it holds.
    fn takes_unmarked_routes(&self, import: &Import, resolved: &Resolved) -> bool {
        let index = &self.examination.analysis.index;
        let mut routes = index.file(self.file).facts.site.iter().flat_map(|site| &site.routes);
        let mut tables = resolved.target.files().iter().filter_map(|node| node.as_code(index));
        routes.any(|route| matches!(&route.target, RouteTarget::Module(name) if *name == import.specifier))
            && !tables.any(|table| self.examination.marks(table).is_some_and(Marks::has_exports))
    }

    /// Marks all that has some of a line.
    fn mark_line(&mut self, line: u32) {
        let Some(start) = self.module.lines.start_of(line) else { return };
        let end = self.module.lines.start_of(line + 1).unwrap_or(u32::MAX);
        let owners = self.module.owners_in(start..end);
        if owners.is_empty() {
            self.finding.effect_line.get_or_insert(line);
        }
        self.finding.uses_a_mark = true;
        for owner in owners {
            match owner {
                Owner::Function(place) => _ = self.finding.functions.insert(place),
                Owner::Declaration(place) => self.mark_declaration(place),
            }
        }
    }

    fn mark_import(&mut self, place: usize, what: ImportedPart, modules: Meanings) {
        let (examination, declaration) = (self.examination, &self.module.declarations()[place]);
        let reached = match what {
            ImportedPart::Module => examination.follow(modules.clone(), &[]),
            ImportedPart::Name(name) => examination.follow(modules.clone(), &[name]),
            ImportedPart::StarToExports | ImportedPart::StarToScope => return self.mark_starred(declaration, &modules),
            ImportedPart::SharedScope => return self.mark_shared(declaration, &modules),
        };
        match (reached, what) {
            (Reached::MarkedName, ImportedPart::Name(name)) => {
                self.mark_declaration(place);
                // To import a name that is gone is an error, whether or not it is used.
                if examination.removed_exports.contains(&name)
                    && !modules.iter().any(|&it| examination.lookup.offers(it, name))
                {
                    self.note_effect(declaration);
                }
            }
            (Reached::Modules(modules), _) => {
                self.finding.marks.holds_marked_module |=
                    !declaration.exports.is_empty() && examination.has_marks(&modules);
                for &name in &declaration.names {
                    self.modules.entry(name).or_default().extend(modules.iter().copied());
                }
            }
            _ => {}
        }
    }

    fn mark_shared(&mut self, declaration: &Declaration, modules: &[Meaning]) {
        for &module in modules {
            let Meaning::Module(source) = module else { continue };
            let Some(marks) = self.examination.marks(source) else { continue };
            if marks.all_exports {
                self.note_effect(declaration);
            }
            for &name in &marks.exports {
                self.mark_variable(name);
            }
        }
    }

    fn mark_starred(&mut self, declaration: &Declaration, modules: &[Meaning]) {
        let binds_variables = declaration.import.as_ref().is_some_and(|it| it.what == ImportedPart::StarToScope);
        for &module in modules {
            let Meaning::Module(source) = module else { continue };
            let Some(marks) = self.examination.marks(source) else { continue };
            self.finding.marks.exports.extend(&marks.exports);
            self.finding.marks.all_exports |= marks.all_exports;
            self.finding.marks.holds_marked_module |= marks.holds_marked_module;
            if !binds_variables {
                continue;
            }
            if marks.all_exports {
                self.note_effect(declaration);
            }
            for &name in &marks.exports {
                self.mark_variable(name);
            }
            // Any free name may be a module that came in with the star.
            for mention in self.module.top_level.mentions.iter().filter(|_| marks.holds_marked_module) {
                if let Reached::Modules(modules) =
                    self.examination.follow([module].into_iter().collect(), &[mention.name])
                {
                    self.modules.entry(mention.name).or_insert(modules);
                }
            }
        }
    }

    fn mark_uses(&mut self) {
        let mut by_name = FxHashMap::<Sym, Vec<u32>>::default();
        for mention in &self.module.top_level.mentions {
            by_name.entry(mention.name).or_default().push(mention.offset);
            self.mark_use_of_module(mention);
        }
        while let Some(name) = self.waiting.pop() {
            for offset in by_name.remove(&name).unwrap_or_default() {
                self.mark_owner_of(offset);
            }
        }
    }

    fn mark_use_of_module(&mut self, mention: &Mention) {
        let Some(modules) = self.modules.get(&mention.name) else { return };
        match self.examination.follow(modules.clone(), &mention.path) {
            Reached::MarkedName => self.mark_owner_of(mention.offset),
            Reached::Modules(modules) if self.examination.has_marks(&modules) => {
                let owner = self.module.owner_of(mention.offset);
                if matches!(owner, Some(Owner::Declaration(place)) if self.module.declarations()[place].is_alias) {
                    self.finding.marks.holds_marked_module = true;
                } else {
                    // The module is handed on, so any of its names may be taken.
                    self.mark_owner_of(mention.offset);
                }
            }
            Reached::Modules(_) | Reached::Other => {}
        }
    }
}
