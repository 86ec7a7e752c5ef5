//! A file's declarations to its facts. [`super::uses`] notes what each of them uses.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::declarations::{Code, Declaration, Function, What};
use super::lexer::{self, Kind};
use super::names::{self, TestFunction};
use super::uses::Uses;
use super::{DIALECT, imports};
use crate::scan::facts::{Facts, ImportKind, Sym};
use crate::scan::outline::{DefId, DefKind, MODULE, Ref, Trigger, UseKind};
use crate::scan::syntax::builder::{Body, Builder, Definition};
use crate::scan::syntax::{ParseFailure, Role};

struct Reader<'c> {
    code: Code<'c>,
    comments: &'c [Range<u32>],
    is_test: bool,
    builder: Builder<'c>,
    uses: Uses<'c>,
    /// The types that the file declares, and stand-ins for those to which it only adds methods.
    types: FxHashMap<&'c str, DefId>,
    /// The functions that C or the linker knows by name, each with the symbol that `//go:linkname` gives it.
    linked: FxHashMap<&'c str, &'c str>,
}

pub fn extract(path: &str, text: &str, role: Role) -> Result<Facts, ParseFailure> {
    let lexed = lexer::lex(text)?;
    let code = Code { text, tokens: &lexed.tokens };
    let declarations = code.declarations()?;
    // The files of a package share their names, so even a test's definitions are kept apart, as a helper's are.
    let role = if role == Role::Source { role } else { Role::Helper };
    let mut builder = Builder::new(text, &DIALECT, role, &lexed.comments);
    let uses = Uses::new(code, &mut builder);
    let (types, linked) = Default::default();
    let is_test = path.ends_with("_test.go");
    let mut reader = Reader { code, comments: &lexed.comments, is_test, builder, uses, types, linked };

    reader.read_directives();
    // A type must be defined before its methods, wherever it stands.
    for declaration in &declarations {
        reader.read_all_but_functions(declaration);
    }
    for declaration in &declarations {
        if let What::Function(function) = declaration.what {
            reader.read_function(function, &declaration.tokens);
        }
    }
    reader.uses.finish(&mut reader.builder, is_test);
    let mut facts = reader.builder.finish()?;
    for function in &mut facts.functions {
        function.exported = function.qualified_name.split('.').all(names::is_exported);
    }
    facts.has_test_functions = !facts.cases.is_empty();
    Ok(facts)
}

impl<'c> Reader<'c> {
    fn comment(&self, range: &Range<u32>) -> &'c str {
        &self.code.text[range.start as usize..range.end as usize]
    }

    fn read_directives(&mut self) {
        for range in self.comments {
            let comment = self.comment(range);
            if let Some(rest) = comment.strip_prefix("//go:linkname ").or(comment.strip_prefix("//export ")) {
                let mut words = rest.split_whitespace();
                self.linked.extend(words.next().map(|name| (name, words.next().unwrap_or_default())));
            }
            for pattern in imports::embedded(comment) {
                self.builder.add_import(pattern, ImportKind::Glob, range.start, Box::default());
                self.builder.add_import(&format!("{pattern}/**"), ImportKind::Glob, range.start, Box::default());
            }
        }
    }

    fn read_all_but_functions(&mut self, Declaration { what, tokens }: &Declaration) {
        let (kind, trigger, names) = match what {
            What::Package { .. } | What::Function(_) => return,
            &What::Import { alias, path } => return self.uses.add_import(&mut self.builder, alias, path),
            What::Type { name } => (DefKind::Class, Trigger::Reference, std::slice::from_ref(name)),
            What::Variables(names) if self.code.has_call(tokens.clone()) => {
                (DefKind::Value, Trigger::Parent, &names[..])
            }
            What::Variables(names) | What::Constants(names) => (DefKind::Value, Trigger::Reference, &names[..]),
        };
        let Some(&first) = names.first() else { return };
        let (def, outer) = self.builder.enter(&self.definition(first, kind, trigger), None);
        for (&name, &next) in names.iter().zip(names[1..].iter().chain([&tokens.end])) {
            self.uses.read(&mut self.builder, name + 1..next);
        }
        self.builder.leave(outer);
        for &name in names {
            self.export(name, def);
        }
        if kind == DefKind::Class {
            self.types.insert(self.code.word(first), def);
        }
    }

    fn definition(&self, name: usize, kind: DefKind, trigger: Trigger) -> Definition<'c> {
        let start = self.code.tokens[name].start;
        Definition { name: self.code.word(name), kind, trigger, parent: MODULE, public: false, name_at: start, start }
    }

    /// Every name is offered to the package's other files, whatever its case.
    fn export(&mut self, name: usize, def: DefId) {
        if self.code.word(name) != "_" {
            self.builder.scopes.export(Sym::of(self.code.word(name)), Ref::def(def));
        }
    }

    fn read_function(&mut self, function: Function, tokens: &Range<usize>) {
        let (name, bytes) = (self.code.word(function.name), self.code.bytes_of(tokens));
        let is_method = function.receiver.is_some();
        let in_tests = self.test_function(function).filter(|_| self.is_test && !is_method);
        let is_case = in_tests == Some(TestFunction::Test)
            || (in_tests == Some(TestFunction::Example) && self.gives_output(&bytes));
        let symbol = self.linked.get(name).copied().filter(|_| !is_method);
        let trigger = match in_tests {
            _ if is_method => self.trigger_of_method(name),
            Some(TestFunction::Main) => Trigger::Parent,
            _ if name == "init" || (symbol.is_some() && function.body.is_some()) => Trigger::Parent,
            _ => Trigger::Reference,
        };
        let definition = Definition {
            parent: function.receiver.map_or(MODULE, |receiver| self.type_named(receiver)),
            start: bytes.start,
            ..self.definition(function.name, DefKind::Function, trigger)
        };
        let outside_type = self.builder.qualify(function.receiver.map_or("", |receiver| self.code.word(receiver)));
        let (def, _) = self.builder.enter(&definition, function.body.map(|brace| self.body(brace)));
        if let Some(body) = function.body {
            // The parentheses after a further `func` belong to the type of the result.
            let head = self.code.onward(tokens.start + 1).take_while(|&at| at < body && self.code.word(at) != "func");
            for paren in head.filter(|&at| self.code.kind(at) == Kind::OpenParen) {
                self.uses.locals.declare_parameters(paren, body);
            }
        }
        self.uses.read(&mut self.builder, tokens.start..function.name);
        self.uses.read(&mut self.builder, function.name + 1..tokens.end);
        if let Some(symbol) = symbol.filter(|_| function.body.is_none()) {
            self.use_symbol(symbol, bytes.start);
        }
        self.builder.leave(outside_type);

        if is_case {
            self.builder.facts.cases.push(name.into());
        }
        // All that a test file exports counts as run.
        if !is_method && name != "init" && (is_case || in_tests.is_none()) {
            self.export(function.name, def);
        }
    }

    fn test_function(&self, function: Function) -> Option<TestFunction> {
        let parameters = function.name + 1..self.code.tokens[function.name + 1].partner as usize;
        match TestFunction::named(self.code.word(function.name))? {
            // With a `*testing.T`, it is a test like any other.
            TestFunction::Main if parameters.into_iter().any(|at| self.code.word(at) == "T") => {
                Some(TestFunction::Test)
            }
            kind => Some(kind),
        }
    }

    fn gives_output(&self, example: &Range<u32>) -> bool {
        let later = &self.comments[self.comments.partition_point(|comment| comment.start < example.start)..];
        later.iter().take_while(|it| it.start < example.end).any(|it| names::gives_output(self.comment(it)))
    }

    /// Only its own package can call a method in lower case. Any other may be called through an interface of a
    /// library, or by reflection, as templates do and as frameworks do with the methods of a suite of tests.
    fn trigger_of_method(&self, name: &str) -> Trigger {
        if !names::is_exported(name) {
            Trigger::Member
        } else if self.is_test || names::is_called_by_libraries(name) {
            Trigger::Parent
        } else {
            Trigger::LikelyMember
        }
    }

    /// A stand-in is not exported. By that the linking knows it, and ties it to the type in the other file.
    fn type_named(&mut self, name: usize) -> DefId {
        if let Some(&def) = self.types.get(self.code.word(name)) {
            return def;
        }
        let (def, outer) = self.builder.enter(&self.definition(name, DefKind::Class, Trigger::Reference), None);
        self.builder.leave(outer);
        self.types.insert(self.code.word(name), def);
        def
    }

    fn body(&self, brace: usize) -> Body {
        let tokens = self.code.tokens;
        let (open, close) = (tokens[brace], tokens[brace].partner as usize);
        let only_panics = close <= brace + 6 && self.code.word(brace + 1) == "panic";
        let is_stub = close == brace + 1
            || (only_panics
                && self.code.kind(brace + 3) == Kind::String
                && self.code.word(brace + 3).contains("implement"));
        let range = open.start..tokens[close].end;
        Body { range, first_statement: tokens[brace + 1].start, signature_end: open.start, is_stub }
    }

    /// A function without a body stands for `path/to/package.name`, or `path/to/package.(*Type).name`.
    fn use_symbol(&mut self, symbol: &str, at: u32) {
        let last_folder = symbol.rfind('/').unwrap_or(0);
        let Some(dot) = symbol[last_folder..].find('.').map(|dot| last_folder + dot) else { return };
        let import = self.builder.add_import(&symbol[..dot], ImportKind::Named, at, Box::default());
        let path: Vec<_> = symbol[dot + 1..].split('.').map(|it| Sym::of(it.trim_matches(['(', '*', ')']))).collect();
        let target = self.builder.scopes.bind_import(import, &path);
        self.builder.add_use(UseKind::Whole, target.0);
    }
}
