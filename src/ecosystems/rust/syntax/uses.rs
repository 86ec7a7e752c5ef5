//! What the tokens of some code use: paths, methods, macros, files and processes.

use std::ops::Range;

use smallvec::SmallVec;

use super::items::{Item, ItemKind};
use super::kinds::Kind;
use super::scope::Scope;
use super::source::{Source, places_where};
use crate::ecosystems::rust::names::{self, Wanted};
use crate::scan::facts::Sym;
use crate::scan::outline::{Binding, Ref, Referent, Use, UseKind};

/// No name or path is longer.
const MAX_PATH_BYTES: usize = 260;

pub struct Uses<'s> {
    pub scope: Scope<'s>,
    /// Those of the present definition.
    pub found: Vec<Use>,
    pub branches: u32,
    pub named_files: Vec<Sym>,
    /// Some code starts a process, which may be any program.
    pub starts_process: bool,
    /// Test code starts one of the package's own programs.
    pub starts_own_program: bool,
    /// Up to this token, a macro may make a function or a method of any word.
    loose_until: usize,
    attribute_until: usize,
    pastes_names: bool,
}

impl<'s> Uses<'s> {
    pub fn new(scope: Scope<'s>) -> Self {
        Self {
            scope,
            found: Vec::new(),
            branches: 0,
            named_files: Vec::new(),
            starts_process: false,
            starts_own_program: false,
            loose_until: 0,
            attribute_until: 0,
            pastes_names: false,
        }
    }

    pub fn add(&mut self, kind: UseKind, reference: Ref) {
        self.found.push(Use { kind, id: reference.0 });
    }

    /// It counts for all that has this name in the crates of the test.
    pub fn add_name(&mut self, name: Sym) {
        self.found.push(Use { kind: UseKind::Member, id: name.0 });
    }

    fn add_any_meaning(&mut self, name: Sym) {
        self.add_name(name);
        self.add_name(names::of_method(name));
    }

    /// The path that starts at a token.
    pub fn path_at(&mut self, item: &Item, first: usize) -> Ref {
        let source = self.scope.source;
        let first = first + usize::from(source.kind(first) == Kind::Separator);
        let mut words = SmallVec::<[&str; 6]>::new();
        for step in 0..=(source.end_of_path(first) - first) / 2 {
            words.push(source.word(first + 2 * step));
        }
        self.scope.path(item, &words)
    }

    /// `tokens` belong to `item`, and to none within it.
    pub fn read(&mut self, item: &Item, tokens: Range<usize>) {
        let source = self.scope.source;
        let is_loose =
            matches!(item.kind, ItemKind::Macro | ItemKind::Invocation) || item.context.template_of.is_some();
        (self.loose_until, self.attribute_until) = (if is_loose { tokens.end } else { 0 }, 0);
        let mut unread = tokens.start;
        let code = &source.tokens[tokens.clone()];
        let is_branch = |kind: Kind| kind.is_among([Kind::Branch, Kind::For, Kind::FatArrow, Kind::Question]);
        self.branches += code.iter().filter(|token| is_branch(token.kind)).count() as u32;
        let may_use = |kind: Kind| {
            kind.is_among([Kind::Name, Kind::Crate, Kind::Super, Kind::Text, Kind::Hash, Kind::OpenBracket])
        };
        for at in places_where(code, may_use).map(|place| tokens.start + place) {
            if at >= unread {
                unread = self.read_from(item, at) + 1;
            }
        }
    }

    /// Returns the last token that it has read, as the methods that it calls do.
    #[inline]
    fn read_from(&mut self, item: &Item, at: usize) -> usize {
        let source = self.scope.source;
        match source.tokens[at].kind {
            Kind::Name
                if source.kind_before(at) == Kind::Separator && source.kind(at.wrapping_sub(2)) == Kind::SelfValue =>
            {
                self.path(item, at - 2)
            }
            Kind::Name => self.name(item, at),
            Kind::Text => {
                self.string(item, at);
                at
            }
            Kind::Hash => self.attribute(at),
            Kind::OpenBracket => {
                if at < self.loose_until && self.pastes_name(at) {
                    self.note_pasted_name(at);
                }
                at
            }
            _ if source.kind(at + 1) == Kind::Separator => self.path(item, at),
            _ => at,
        }
    }

    fn attribute(&mut self, hash: usize) -> usize {
        let source = self.scope.source;
        let open = hash + 1 + usize::from(source.kind(hash + 1) == Kind::Bang);
        if source.kind(open) != Kind::OpenBracket {
            return hash;
        }
        self.attribute_until = source.after(open);
        let uses_nothing = matches!(source.word(open + 1), "cfg" | "inline" | "allow" | "repr");
        if uses_nothing { source.after(open) - 1 } else { hash }
    }

    #[inline]
    fn name(&mut self, item: &Item, at: usize) -> usize {
        let source = self.scope.source;
        let (before, next) = (source.kind_before(at), source.kind(at + 1));
        match (before, next) {
            (Kind::Dot, Kind::OpenParen | Kind::Separator) => {
                self.add_name(names::of_method(Sym::of(source.word(at))));
            }
            (Kind::Dot, _) if at >= self.loose_until => {}
            (Kind::Fn | Kind::Dollar, _) => {}
            (_, Kind::Separator) => return self.path(item, at),
            (_, Kind::Bang) if source.is_invocation(at) => self.invocation(item, at),
            // It follows `Self`, generic arguments, or a variable of a macro.
            (Kind::Separator, _) => self.add_any_meaning(Sym::of(source.word(at))),
            _ if at < self.loose_until => {
                self.add_any_meaning(Sym::of(source.word(at)));
                self.add_name(names::of_macro(Sym::of(source.word(at))));
                self.single_name(at);
            }
            (_, Kind::Colon) => {}
            _ => self.single_name(at),
        }
        at
    }

    #[inline]
    fn single_name(&mut self, at: usize) {
        let source = self.scope.source;
        let (word, next) = (source.word(at), source.kind(at + 1));
        let is_capital = word.as_bytes().first().is_some_and(|first| !first.is_ascii_lowercase());
        let is_bound = source.kind_before(at) == Kind::Binder && source.kind(at.wrapping_sub(2)) != Kind::Ampersand;
        if !is_capital && is_bound {
            return;
        }
        self.add_single(word, is_capital || next == Kind::OpenParen);
    }

    /// A word that `is_item` for sure, and that the file does not declare, counts for every namesake if no glob has it.
    fn add_single(&mut self, word: &str, is_item: bool) {
        let (name, has_globs) = (Sym::of(word), !self.scope.outline.stars.is_empty());
        let binding = match self.scope.declared.get(&name) {
            Some(&Some(only)) if !has_globs && matches!(only.referent(), Referent::Def(_)) => {
                return self.add(UseKind::Part, only);
            }
            Some(_) => Binding::Attribute(self.scope.own, name),
            None if is_item && !is_in_prelude(word) => Binding::Attribute(self.scope.own, name),
            None if has_globs => Binding::Starred(name),
            None => return,
        };
        let binding = self.scope.bind(binding);
        self.add(UseKind::Part, Ref::binding(binding));
    }

    fn path(&mut self, item: &Item, first: usize) -> usize {
        let source = self.scope.source;
        let last = source.end_of_path(first);
        let name = Sym::of(source.word(last));
        let owner = source.word(last.wrapping_sub(2));
        if (owner == "Command" && source.word(last) == "new") || is_starter(source.word(first)) {
            self.note_process();
        }
        if source.word(last).starts_with("cargo_bin") {
            self.note_own_program(item);
        }
        if source.is_invocation(last) {
            self.invocation(item, last);
            return last;
        }
        let reference = self.path_at(item, first);
        self.add(UseKind::Part, reference);
        self.add_name(names::of_method(name));
        // A macro's paths mean what they do where it is invoked.
        if first < self.loose_until || source.kind_before(first) == Kind::Separator {
            for at in (first..=last).step_by(2) {
                self.add_name(Sym::of(source.word(at)));
            }
        }
        last
    }

    fn note_process(&mut self) {
        self.starts_process = true;
        self.add_name(names::STARTS_PROCESS);
    }

    /// `[<get_ $name>]`, unless it is the name of a new item.
    fn pastes_name(&self, at: usize) -> bool {
        use Kind::*;
        let source = self.scope.source;
        let is_declared = source.kind_before(at).is_among([Fn, Mod, Struct, Enum, Trait, Type, Const, Static, Binder]);
        source.kind(at + 1) == Less && source.kind(source.after(at) - 2) == Greater && !is_declared
    }

    fn note_pasted_name(&mut self, at: usize) {
        self.add_name(names::PASTES_NAME);
        if !std::mem::replace(&mut self.pastes_names, true) {
            self.scope.import(Wanted::PastedNames, at);
        }
    }

    fn note_own_program(&mut self, item: &Item) {
        self.note_process();
        self.starts_own_program |= item.context.is_test_code;
    }

    fn invocation(&mut self, item: &Item, at: usize) {
        let source = self.scope.source;
        let word = source.word(at);
        self.add_name(names::of_macro(Sym::of(word)));
        match word {
            "include" | "include_str" | "include_bytes" => self.inclusion(at),
            _ if word.starts_with("cargo_bin") => self.note_own_program(item),
            "concat_idents" => self.note_pasted_name(at),
            _ if takes_expressions(word) => {}
            _ => self.loose_until = self.loose_until.max(source.after(at + 2)),
        }
    }

    fn inclusion(&mut self, at: usize) {
        let source = self.scope.source;
        let Some(path) = included_path(source, at + 2) else { return };
        let wanted = match source.word(at) {
            "include" => Wanted::Code(&path),
            _ if at < self.attribute_until => Wanted::Page(&path),
            _ => Wanted::Data(&path),
        };
        let import = self.scope.import(wanted, at);
        if matches!(wanted, Wanted::Code(_)) {
            self.scope.outline.stars.push(import);
        }
    }

    fn string(&mut self, item: &Item, at: usize) {
        let source = self.scope.source;
        let text = source.content(at);
        for brace in memchr::memchr_iter(b'{', text.as_bytes()) {
            // `"{LIMIT}"` may read a constant.
            let rest = &text[brace + 1..];
            let length = rest.bytes().take_while(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_')).count();
            if length > 0 && rest[length..].starts_with(['}', ':']) && !rest.as_bytes()[0].is_ascii_digit() {
                self.add_single(&rest[..length], true);
            }
        }
        if text.is_empty() || text.len() > MAX_PATH_BYTES {
            return;
        }
        if text.starts_with("CARGO_BIN_EXE_") {
            self.note_own_program(item);
        }
        if at < self.attribute_until && source.word(at.wrapping_sub(2)) != "doc" {
            self.string_of_attribute(text, source.word(at.wrapping_sub(2)));
        }
        let last = text.trim_end_matches('/').rsplit(['/', '\\']).next().unwrap_or(text);
        let ending = last.rsplit_once('.').map_or(last, |(_, ending)| ending);
        let is_word = !ending.is_empty() && ending.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if is_word && (ending.len() < text.len() || item.context.is_test_code) {
            self.named_files.push(Sym::of(last));
        }
    }

    /// `#[serde(default = "limits::usual")]` calls a function.
    fn string_of_attribute(&mut self, text: &str, key: &str) {
        for word in text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()) {
            self.add_any_meaning(Sym::of(word));
        }
        if key == "with" {
            self.add_any_meaning(Sym::of("serialize"));
            self.add_any_meaning(Sym::of("deserialize"));
        }
    }
}

/// The argument of an `include!`, if it is a string or a `concat!` of strings and well-known folders.
fn included_path(source: &Source, open: usize) -> Option<String> {
    let mut path = String::new();
    for at in source.inside(open) {
        match (source.kind(at), source.word(at)) {
            (Kind::Text, _) if source.word(at.wrapping_sub(3)) == "env" => match source.content(at) {
                "CARGO_MANIFEST_DIR" => path.push_str(names::PACKAGE_FOLDER),
                _ => return Some(names::BUILT.into()),
            },
            (Kind::Text, _) => path.push_str(source.content(at)),
            (Kind::Name, "concat" | "env" | "std" | "core") => {}
            (Kind::Name, _) => return None,
            _ => {}
        }
    }
    Some(path)
}

/// The crates by which tests start programs.
fn is_starter(name: &str) -> bool {
    matches!(
        name,
        "assert_cmd" | "trycmd" | "trybuild" | "snapbox" | "escargot" | "duct" | "xshell" | "rexpect" | "subprocess"
    )
}

#[rustfmt::skip]
fn is_in_prelude(word: &str) -> bool {
    word.len() == 1 || matches!(word, "Some" | "None" | "Ok" | "Err" | "Option" | "Result" | "Vec" | "String" | "Box")
}

/// Whether the arguments of a well-known macro mean what they would outside it.
#[rustfmt::skip]
fn takes_expressions(name: &str) -> bool {
    matches!(
        name,
        "assert" | "assert_eq" | "assert_ne" | "debug_assert" | "debug_assert_eq" | "debug_assert_ne" | "vec"
            | "format" | "format_args" | "print" | "println" | "eprint" | "eprintln" | "write" | "writeln" | "panic"
            | "unreachable" | "matches" | "trace" | "debug" | "info" | "warn" | "error" | "bail" | "anyhow" | "ensure"
            | "cfg" | "json"
    )
}
