//! Collects a file's facts while a parser's tree is walked. Holds the rules that every language shares.

use std::ops::Range;

use super::comments::Comments;
use super::scopes::Scopes;
use super::{ParseFailure, Role};
use crate::scan::facts::{Excluded, Facts, Function, Import, ImportKind, Sym};
use crate::scan::lines::{Lines, digest, digest_without};
use crate::scan::outline::{DefId, DefKind, MODULE, Outline, Ref, Trigger, UseKind};

/// Each reference is looked up once in every scope around it, so their depth is bounded to keep the cost linear.
const MAX_SCOPE_DEPTH: usize = 400;

/// The methods of streams, iterators and promises, which a library in any language calls on what it is handed.
#[rustfmt::skip]
const PROTOCOL_METHODS: &[&str] = &[
    "then", "next", "throw", "length", "keys",
    "read", "readline", "write", "flush", "close", "seek", "tell", "readable", "writable", "seekable", "closed",
];

/// Whether a method of this name is called without being named, in any language. Each language knows more of them.
pub fn is_protocol_method(name: &str) -> bool {
    (name.starts_with("__") && name.ends_with("__")) || PROTOCOL_METHODS.contains(&name)
}

/// The rules in which languages differ.
pub struct Dialect {
    /// Whether other files can import every top-level name, without any statement that exports it.
    pub exports_top_level: bool,
    /// Whether a star import brings names into the importing file's own scope.
    pub stars_supply_names: bool,
    /// Whether the empty string is a name, as in `{"": f}`. If not, a definition without one qualifies nothing.
    pub has_empty_names: bool,
    /// Whether a tool obeys this comment, so that a change to it is a change to the code.
    pub is_directive: fn(&str) -> bool,
}

/// A definition, as its language module describes it.
pub struct Definition<'n> {
    pub name: &'n str,
    pub kind: DefKind,
    pub trigger: Trigger,
    pub parent: DefId,
    /// Whether it can be used from outside if its parent can.
    pub public: bool,
    /// Where its name is, and where its first decorator is.
    pub name_at: u32,
    pub start: u32,
}

/// The body of a function, in byte offsets.
pub struct Body {
    pub range: Range<u32>,
    pub first_statement: u32,
    /// Where the signature's last line is.
    pub signature_end: u32,
    pub is_stub: bool,
}

/// What [`Builder::leave`] restores.
pub struct Outer {
    owner: DefId,
    prefix: usize,
    function: Option<usize>,
    ignored: bool,
}

pub struct Builder<'s> {
    pub text: &'s str,
    pub scopes: Scopes,
    /// The definition that the uses seen now belong to.
    pub owner: DefId,
    pub role: Role,
    pub facts: Facts,
    dialect: &'static Dialect,
    lines: Lines,
    comments: Comments,
    /// The qualified name of the surroundings, with a final dot.
    prefix: String,
    /// The innermost function, as an index into the facts.
    function: Option<usize>,
    /// Whether a comment asks to ignore the definitions seen now.
    ignored: bool,
    /// By definition, its [`Definition::public`].
    public: Vec<bool>,
    too_deep: bool,
    /// The functions, and the comments that no tool obeys.
    not_outer: Vec<Range<u32>>,
}

impl<'s> Builder<'s> {
    pub fn new(text: &'s str, dialect: &'static Dialect, role: Role, comments: &[Range<u32>]) -> Self {
        let lines = Lines::new(text);
        let is_prose =
            |comment: &&Range<u32>| !(dialect.is_directive)(&text[comment.start as usize..comment.end as usize]);
        let not_outer =
            if role == Role::Source { comments.iter().filter(is_prose).cloned().collect() } else { Vec::new() };
        let comments = if role == Role::Source { Comments::read(text, &lines, comments) } else { Comments::default() };
        Self {
            text,
            scopes: Scopes::new(),
            owner: MODULE,
            role,
            facts: Facts::default(),
            dialect,
            lines,
            ignored: comments.ignores_file,
            comments,
            prefix: String::new(),
            function: None,
            public: vec![dialect.exports_top_level],
            too_deep: false,
            not_outer,
        }
    }

    /// All of a runnable test or a component counts as run, so it is one definition, apart from its classes.
    pub fn is_collapsed(&self) -> bool {
        matches!(self.role, Role::Runnable | Role::ImportOnly)
    }

    /// Adds a definition and makes it the owner of what follows, until [`Self::leave`].
    pub fn enter(&mut self, definition: &Definition, body: Option<Body>) -> (DefId, Outer) {
        let outer = self.outer();
        let def = match (self.is_collapsed(), definition.kind) {
            (true, DefKind::Class) => {
                self.define(&Definition { parent: MODULE, trigger: Trigger::Parent, ..*definition })
            }
            (true, _) => MODULE,
            (false, _) => self.define(definition),
        };
        self.owner = def;
        if self.role == Role::Source {
            let header_end = body.as_ref().map_or(definition.name_at, |body| body.signature_end);
            self.ignored |= self.comments.ignores(&self.lines, definition.start..header_end);
            self.prefix.push_str(definition.name);
            if let Some(body) = body {
                self.add_function(definition, &body, def, outer.prefix);
            }
            if !definition.name.is_empty() || self.dialect.has_empty_names {
                self.prefix.push('.');
            }
        }
        (def, outer)
    }

    fn outer(&self) -> Outer {
        Outer { owner: self.owner, prefix: self.prefix.len(), function: self.function, ignored: self.ignored }
    }

    pub fn leave(&mut self, outer: Outer) {
        self.prefix.truncate(outer.prefix);
        self.owner = outer.owner;
        self.function = outer.function;
        self.ignored = outer.ignored;
    }

    /// Puts `name` before the qualified names that follow, until [`Self::leave`].
    pub fn qualify(&mut self, name: &str) -> Outer {
        let outer = self.outer();
        // `var A = (function () { A.prototype.b = … })()` defines `A.b`.
        if !name.is_empty() && self.prefix.rsplit('.').nth(1) != Some(name) {
            self.prefix.extend([name, "."]);
        }
        outer
    }

    fn define(&mut self, definition: &Definition) -> DefId {
        self.public.push(definition.public);
        self.scopes.define(Sym::of(definition.name), definition.parent, definition.kind, definition.trigger)
    }

    fn add_function(&mut self, definition: &Definition, body: &Body, def: DefId, name_at: usize) {
        let excluded = [
            (self.ignored, Excluded::Ignored),
            (self.comments.is_generated, Excluded::Generated),
            (body.is_stub, Excluded::Stub),
        ];
        self.function = Some(self.facts.functions.len());
        self.not_outer.push(definition.start..body.range.end);
        self.facts.functions.push(Function {
            qualified_name: self.prefix.as_str().into(),
            name_at: name_at as u32,
            line: self.lines.line_of(definition.name_at),
            body_line: self.lines.line_of(body.first_statement),
            end_line: self.lines.line_of(body.range.end.saturating_sub(1)),
            body_start: body.range.start,
            end: body.range.end,
            branches: 0,
            exported: false,
            memoizes: false,
            excluded: excluded.into_iter().find_map(|(holds, why)| holds.then_some(why)),
            digest: digest(&self.text[definition.start as usize..body.range.end as usize]),
            def,
        });
    }

    /// Makes `name` mean `def` in the innermost scope.
    pub fn declare_def(&mut self, name: &str, def: DefId) {
        self.scopes.declare(name, (def != MODULE).then_some(Ref::def(def)));
    }

    /// Opens a scope, or says that the file nests too deeply to go on.
    pub fn open_scope(&mut self) -> bool {
        self.too_deep |= self.scopes.depth() > MAX_SCOPE_DEPTH || self.prefix.len() > MAX_SCOPE_DEPTH * 16;
        if !self.too_deep {
            self.scopes.open();
        }
        !self.too_deep
    }

    pub fn count_branch(&mut self) {
        if let Some(function) = self.function {
            self.facts.functions[function].branches += 1;
        }
    }

    pub fn note_memoizing(&mut self) {
        if let Some(function) = self.function {
            self.facts.functions[function].memoizes = true;
        }
    }

    pub fn add_use(&mut self, kind: UseKind, id: u32) {
        self.scopes.add_use(self.owner, kind, id);
    }

    pub fn use_members(&mut self, path: &[Sym]) {
        for name in path {
            self.add_use(UseKind::Member, name.0);
        }
    }

    /// `self.a.b`: only `a` is known to belong to the class.
    pub fn use_own_members(&mut self, path: &[Sym]) {
        if let [first, rest @ ..] = path {
            self.add_use(if self.is_collapsed() { UseKind::Member } else { UseKind::OwnMember }, first.0);
            self.use_members(rest);
        }
    }

    pub fn add_import(&mut self, specifier: &str, kind: ImportKind, at: u32, names: Box<[Sym]>) -> u32 {
        let index = self.facts.imports.len() as u32;
        self.facts.imports.push(Import { specifier: specifier.into(), kind, line: self.lines.line_of(at), names });
        if kind != ImportKind::Type {
            self.add_use(UseKind::Load, index);
        }
        index
    }

    /// An import whose result we cannot follow, so that anything in the module may be used.
    pub fn import_whole(&mut self, specifier: &str, kind: ImportKind, at: u32) {
        let import = self.add_import(specifier, kind, at, Box::default());
        let module = self.scopes.bind_import(import, &[]);
        self.add_use(UseKind::Whole, module.0);
    }

    pub fn finish(mut self) -> Result<Facts, ParseFailure> {
        if self.too_deep {
            return Err(ParseFailure::TooDeep);
        }
        if self.dialect.exports_top_level {
            self.scopes.export_top_level();
        }
        let (outline, published) = self.scopes.finish(self.dialect.stars_supply_names);
        let exported = exported_definitions(&outline, &published, &self.public);
        let mut facts = self.facts;
        for function in &mut facts.functions {
            function.exported = exported[function.def.index()];
        }
        facts.functions.sort_by_key(|function| function.line);
        if self.role == Role::Source {
            facts.outer_digest = digest_without(self.text, self.not_outer);
            let ignored = self.comments.ignores_file.then_some(Excluded::Ignored);
            facts.excluded = ignored.or(self.comments.is_generated.then_some(Excluded::Generated));
        }
        facts.functions.shrink_to_fit();
        facts.imports.shrink_to_fit();
        facts.named_files.sort_unstable();
        facts.named_files.dedup();
        facts.named_files.shrink_to_fit();
        Ok(Facts { outline, requirements: self.comments.requirements, ..facts })
    }
}

/// By definition, whether other files can use it: it is published, or a public member of something that they can use.
fn exported_definitions(outline: &Outline, published: &[DefId], public: &[bool]) -> Vec<bool> {
    let mut exported = vec![false; outline.defs.len()];
    for &def in published {
        exported[def.index()] = true;
    }
    exported[MODULE.index()] = public[MODULE.index()];
    for (id, def) in outline.defs.iter().enumerate().skip(1) {
        let parent = def.parent.index();
        exported[id] |= public[id] && exported[parent] && outline.defs[parent].kind != DefKind::Function;
    }
    exported
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || byte >= 0x80
}
