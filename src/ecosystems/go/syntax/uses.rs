//! What some code uses. Every name that is not known to be a local variable is looked up in the package.

use std::ops::Range;

use super::declarations::Code;
use super::imports::{self, ANY_TEST_DATA, OWN_PACKAGE, OWN_TEST_DATA};
use super::lexer::Kind;
use super::locals::Locals;
use super::names;
use crate::scan::facts::{ImportKind, Sym};
use crate::scan::outline::{Binding, DefId, MODULE, Ref, UseKind};
use crate::scan::syntax::builder::{Builder, is_name_byte};

/// How many of the latest names are remembered. Most uses are repeats, which are then not noted again.
const RECENT: usize = 256;

pub struct Uses<'c> {
    code: Code<'c>,
    pub locals: Locals<'c>,
    /// The bindings of the packages whose names need no qualifier: the file's own, and those imported with a dot.
    in_scope: Vec<u32>,
    qualifiers: Vec<Qualifier>,
    /// Each `x.Name` whose `x` is not known to be a package, with its user.
    selected: Vec<(DefId, Sym)>,
    recent_names: [(DefId, Sym); RECENT],
    recent_members: [(DefId, Sym); RECENT],
    hints: Hints,
}

/// The name under which an import is used.
struct Qualifier {
    name: Sym,
    binding: u32,
    is_used: bool,
    /// The latest definition that may have a variable of this name.
    hidden_in: DefId,
}

/// What the file's imports and strings suggest.
#[derive(Default)]
struct Hints {
    starts_process: bool,
    imports_testing: bool,
    names_go: bool,
    names_test_data: bool,
    leaves_folder: bool,
}

impl<'c> Uses<'c> {
    pub fn new(code: Code<'c>, builder: &mut Builder) -> Self {
        let package = imports::names_of_own(code.word(1));
        let own = builder.add_import(OWN_PACKAGE, ImportKind::Plain, code.tokens[0].start, package);
        Self {
            code,
            locals: Locals::new(code),
            in_scope: vec![builder.scopes.bind(Binding::Module(own))],
            qualifiers: Vec::new(),
            selected: Vec::new(),
            recent_names: [(MODULE, Sym(0)); RECENT],
            recent_members: [(MODULE, Sym(0)); RECENT],
            hints: Hints::default(),
        }
    }

    pub fn add_import(&mut self, builder: &mut Builder, alias: Option<usize>, path: usize) {
        let (at, path) = (self.code.tokens[path].start, self.code.unquoted(path));
        let import = builder.add_import(path, ImportKind::Plain, at, Box::default());
        let binding = builder.scopes.bind(Binding::Module(import));
        self.hints.starts_process |= imports::starts_processes(path);
        self.hints.imports_testing |= path == "testing";
        match alias.map_or(imports::likely_name(path), |alias| self.code.word(alias)) {
            "_" => {}
            "." => self.in_scope.push(binding),
            name => self.qualifiers.push(Qualifier { name: Sym::of(name), binding, is_used: false, hidden_in: MODULE }),
        }
    }

    /// Notes what these tokens use, for the builder's present owner.
    pub fn read(&mut self, builder: &mut Builder, Range { start: mut at, end }: Range<usize>) {
        let code = self.code;
        while at < end {
            match code.tokens[at].kind {
                Kind::Name => at = self.name(builder, at),
                Kind::Dot if code.kind(at + 1) == Kind::Name => {
                    at += 1;
                    self.member(builder, at);
                }
                Kind::String => self.string(builder, code.unquoted(at)),
                Kind::OpenBrace => self.locals.open_block(at),
                Kind::CloseBrace => self.locals.close_block(),
                Kind::Keyword | Kind::Operator => match code.word(at) {
                    "if" | "for" | "&&" | "||" => builder.count_branch(),
                    "case" => {
                        builder.count_branch();
                        self.locals.start_case(at);
                    }
                    "default" => self.locals.start_case(at),
                    _ => {}
                },
                _ => {}
            }
            at += 1;
        }
    }

    /// Returns the last token that it has dealt with.
    fn name(&mut self, builder: &mut Builder, at: usize) -> usize {
        let (code, owner) = (self.code, builder.owner);
        let name = Sym::of(code.word(at));
        self.locals.notice(at);
        if self.locals.has(name, at) {
            return at;
        }
        let is_selected_from = code.kind(at + 1) == Kind::Dot && code.kind(at + 2) == Kind::Name;
        match self.qualifiers.iter_mut().find(|qualifier| qualifier.name == name) {
            Some(qualifier) if is_selected_from => {
                qualifier.is_used = true;
                use_from(builder, owner, qualifier.binding, Sym::of(code.word(at + 2)));
                self.hints.starts_process |= matches!(code.word(at + 2), "StartProcess" | "ForkExec");
                if qualifier.hidden_in != owner {
                    return at + 2;
                }
            }
            Some(qualifier) => qualifier.hidden_in = owner,
            None if is_selected_from && names::is_exported(code.word(at + 2)) => {
                self.selected.push((owner, Sym::of(code.word(at + 2))));
            }
            None => {}
        }
        // A name before another is that of a field or a parameter.
        if code.kind(at + 1) != Kind::Name && is_news(&mut self.recent_names, owner, name) {
            for &package in &self.in_scope {
                use_from(builder, owner, package, name);
            }
        }
        at
    }

    fn member(&mut self, builder: &mut Builder, at: usize) {
        let word = self.code.word(at);
        let name = Sym::of(word);
        if is_news(&mut self.recent_members, builder.owner, name) {
            builder.add_use(UseKind::Member, name.0);
        }
        // A `sync.Once` runs its function for the first caller alone.
        if word == "Do" && (self.code.word(at - 2).ends_with("nce") || self.code.word(at + 2) == "func") {
            builder.note_memoizing();
        }
    }

    fn string(&mut self, builder: &mut Builder, text: &str) {
        builder.string(text);
        self.hints.names_go |= text == "go";
        self.hints.leaves_folder |= text == ".." || text.starts_with("../") || text.starts_with("./../");
        self.hints.names_test_data |= text.len() >= "testdata".len() && text.contains("testdata");
        if text.len() > 4 && text.contains("{{") {
            // A template calls methods by their names.
            for rest in text.split('.').skip(1).filter(|rest| names::is_exported(rest)) {
                let length = rest.bytes().take_while(|&byte| is_name_byte(byte)).count();
                builder.add_use(UseKind::Member, Sym::of(&rest[..length]).0);
            }
        }
    }

    pub fn finish(self, builder: &mut Builder, is_test: bool) {
        // Every import must be used. If one does not seem to be, its package has another name than its path suggests.
        for misnamed in self.qualifiers.iter().filter(|qualifier| !qualifier.is_used) {
            for &(owner, name) in &self.selected {
                use_from(builder, owner, misnamed.binding, name);
            }
        }
        let Hints { starts_process, imports_testing, names_go, names_test_data, leaves_folder } = self.hints;
        let mut add = |specifier, kind| builder.add_import(specifier, kind, 0, Box::default());
        if is_test {
            add(OWN_TEST_DATA, ImportKind::Glob);
        }
        if names_test_data && (leaves_folder || !is_test) {
            add(ANY_TEST_DATA, ImportKind::Glob);
        }
        // Code that tests share may build or start any program of the module for them.
        let starts_for_tests = starts_process && !is_test && (imports_testing || names_go);
        if starts_for_tests {
            add("*", ImportKind::Computed);
        }
        builder.facts.starts_process = starts_for_tests || (starts_process && builder.role.is_test());
    }
}

fn use_from(builder: &mut Builder, owner: DefId, package: u32, name: Sym) {
    let binding = builder.scopes.bind(Binding::Attribute(package, name));
    builder.scopes.add_use(owner, UseKind::Whole, Ref::binding(binding).0);
}

fn is_news(recent: &mut [(DefId, Sym); RECENT], owner: DefId, name: Sym) -> bool {
    std::mem::replace(&mut recent[name.0 as usize % RECENT], (owner, name)) != (owner, name)
}
