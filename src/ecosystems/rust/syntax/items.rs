//! Finds a file's items among its tokens. Expressions and types are not parsed: only their brackets are followed.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::attributes::Marks;
use super::kinds::Kind;
use super::source::Source;

/// Items that lie deeper than this count as code of the one around them.
const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub enum ItemKind {
    Function,
    /// A struct, an enum or a union.
    Type,
    Trait,
    Impl,
    /// A constant, a static or an alias of a type.
    Value,
    Macro,
    Module,
    Use,
    ExternCrate,
    /// A macro that is invoked where an item could stand.
    Invocation,
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tests {
    None,
    /// It invokes a macro that may define tests.
    Perhaps,
    /// It is a test, or invokes a macro that defines some.
    Surely,
}

/// Its fields are places of tokens.
pub struct Item {
    pub kind: ItemKind,
    /// With its attributes.
    pub tokens: Range<usize>,
    /// The token after its keyword, or the name of the invoked macro.
    pub name: usize,
    /// Its opening bracket.
    pub body: Option<usize>,
    /// The place in the list of the item around it.
    pub parent: Option<usize>,
    pub marks: Marks,
    pub is_public: bool,
    pub context: Context,
    pub tests: Tests,
}

/// What surrounds an item.
#[derive(Clone, Copy, Default)]
pub struct Context {
    pub is_test_code: bool,
    /// The place of the `impl` or trait of which it is a member.
    pub member_of: Option<usize>,
    /// The place of the macro whose rules hold it.
    pub template_of: Option<usize>,
    pub in_function: bool,
    /// It is an argument of a macro, which may make anything of it.
    pub in_unknown_macro: bool,
    /// The place of the innermost `mod name { … }` around it.
    pub module: Option<usize>,
    parent: Option<usize>,
    depth: usize,
}

/// The items in the order of their starts, so that each precedes those within it.
pub fn parse(source: &Source, is_test_code: bool) -> Vec<Item> {
    let mut parser = Parser { source, items: Vec::new(), macros_with_tests: FxHashSet::default() };
    parser.list(0..source.tokens.len(), Context { is_test_code, ..Context::default() });
    parser.items
}

struct Parser<'p> {
    source: &'p Source<'p>,
    items: Vec<Item>,
    macros_with_tests: FxHashSet<&'p str>,
}

impl Parser<'_> {
    /// The content of a module, an `impl` or a trait. Every token becomes part of an item.
    fn list(&mut self, tokens: Range<usize>, mut context: Context) {
        let (source, mut at) = (self.source, tokens.start);
        while at < tokens.end {
            let mut item = self.head(at, tokens.end, context);
            if self.is_inner_attribute(at) {
                item.marks.add(source, source.inside(at + 2));
                context.is_test_code |= item.marks.is_test_only;
                item.tokens.end = source.after(at + 2);
            } else if item.kind == ItemKind::Other {
                self.read_invocation(&mut item, tokens.end);
            }
            at = item.tokens.end;
            self.add(item);
        }
    }

    fn is_inner_attribute(&self, at: usize) -> bool {
        self.source.kind(at) == Kind::Hash && self.source.is_invocation(at)
    }

    /// Statements, or the arguments of a macro, among which there may be items.
    fn code(&mut self, tokens: Range<usize>, context: Context) {
        use Kind::*;
        let source = self.source;
        // The first token that has not been looked at, and the one after the latest item.
        let (mut done, mut after_item) = (tokens.start, tokens.start);
        let is_notable = |kind: Kind| {
            kind.is_among([Fn, Mod, Use, Impl, Trait, Struct, Enum, Type, Const, Static, Pub, Unsafe, Async, Extern])
                | kind.is_among([Hash, Bang])
        };
        while let Some(notable) = (done..tokens.end).find(|&at| is_notable(source.tokens[at].kind)) {
            // `macro_rules! name` starts with a plain name.
            let defines_macro = source.kind(notable) == Bang && source.kind(notable + 1) == Name && notable > done;
            let at = notable - usize::from(defines_macro);
            let starts_statement =
                at == after_item || matches!(source.kind_before(at), OpenBrace | CloseBrace | Semicolon);
            done = notable + 1;
            if source.kind(at) == Bang {
                // What a procedural macro quotes is the code of its users.
                if source.kind(at + 1).opens() && source.word(at.wrapping_sub(1)).contains("quote") {
                    done = source.after(at + 1);
                }
            } else if starts_statement && self.is_inner_attribute(at) {
                done = source.after(at + 2);
                after_item = done;
            } else if starts_statement {
                let item = self.head(at, tokens.end, context);
                if item.kind != ItemKind::Other {
                    done = item.tokens.end;
                    after_item = done;
                    self.add(item);
                }
            }
        }
    }

    /// Of what the rules of a macro expand to, only the functions with a fixed name are items.
    fn rules(&mut self, tokens: Range<usize>, context: Context) {
        let source = self.source;
        for expansion in source.outermost(tokens).filter(|&at| source.kind_before(at) == Kind::FatArrow) {
            let Range { start: mut at, end } = source.inside(expansion);
            while at < end {
                let item = (source.kind(at) == Kind::Fn).then(|| self.head(at, end, context));
                at += 1;
                if let Some(item) = item.filter(|item| item.kind == ItemKind::Function) {
                    at = item.tokens.end;
                    self.items.push(item);
                }
            }
        }
    }

    /// Lists an item, and then those within it.
    fn add(&mut self, item: Item) {
        let (source, place, kind) = (self.source, self.items.len(), item.kind);
        let outer = item.context;
        let mut context = Context { parent: Some(place), depth: outer.depth + 1, member_of: None, ..outer };
        let (name, rest) = (source.word(item.name), item.name..item.tokens.end);
        let body = item.body.map(|body| source.inside(body));
        self.items.push(item);
        match (kind, body) {
            _ if context.depth > MAX_DEPTH => {}
            (ItemKind::Function, Some(body)) => self.code(body, Context { in_function: true, ..context }),
            (ItemKind::Value, _) => self.code(rest, Context { in_function: true, ..context }),
            (ItemKind::Impl | ItemKind::Trait, Some(body)) => {
                self.list(body, Context { member_of: Some(place), ..context })
            }
            (ItemKind::Module, Some(body)) => self.list(body, Context { module: Some(place), ..context }),
            (ItemKind::Invocation, Some(body)) => {
                context.in_unknown_macro |= !only_passes_items_on(name);
                self.code(body, Context { member_of: outer.member_of, ..context });
            }
            (ItemKind::Macro, Some(body)) => {
                if body.clone().any(|at| is_case_attribute(source, at)) {
                    self.macros_with_tests.insert(name);
                    context.is_test_code = true;
                    self.items[place].context.is_test_code = true;
                }
                self.rules(body, Context { template_of: Some(place), ..context });
            }
            _ => {}
        }
    }

    /// Reads what starts at a token as far as its end. If that is no item, `name` is where the attributes end.
    fn head(&self, start: usize, end: usize, mut context: Context) -> Item {
        let (source, mut at, mut marks) = (self.source, start, Marks::default());
        while source.kind(at) == Kind::Hash && source.kind(at + 1) == Kind::OpenBracket {
            marks.add(source, source.inside(at + 1));
            at = source.after(at + 1);
        }
        let is_public = source.kind(at) == Kind::Pub && source.kind(at + 1) != Kind::OpenParen;
        if source.kind(at) == Kind::Pub {
            at = if is_public { at + 1 } else { source.after(at + 1) };
        }
        while is_qualifier(source, at) {
            at += 1;
        }
        let (kind, name) = keyword(source, at);
        let (body, item_end) = match kind {
            ItemKind::Other => (None, source.after(at)),
            ItemKind::Value | ItemKind::Use | ItemKind::ExternCrate => {
                let ends_it = |&at: &usize| source.kind(at) == Kind::Semicolon || source.kind(at).closes();
                let last = source.outermost(name..end).find(ends_it);
                (None, last.map_or(end, |at| at + usize::from(source.kind(at) == Kind::Semicolon)))
            }
            ItemKind::Macro => (Some(name + 1), source.after(name + 1)),
            _ => body_and_end(source, name..end),
        };
        let is_case = kind == ItemKind::Function && marks.is_case && !context.in_function;
        context.is_test_code |= marks.is_test_only || is_case;
        let tests = if is_case { Tests::Surely } else { Tests::None };
        let tokens = start..item_end.min(end);
        Item { kind, tokens, name, body, parent: context.parent, marks, is_public, context, tests }
    }

    /// Makes an invocation of what is no other item, if it is one.
    fn read_invocation(&self, item: &mut Item, end: usize) {
        let (source, name) = (self.source, self.source.end_of_path(item.name));
        if name >= end || source.kind(name) != Kind::Name || !source.is_invocation(name) {
            return;
        }
        let after = source.after(name + 2);
        item.tokens.end = after + usize::from(source.kind(after) == Kind::Semicolon);
        (item.kind, item.name, item.body) = (ItemKind::Invocation, name, Some(name + 2));
        let word = source.word(name);
        let sounds_like_tests = word.contains("test") || word == "quickcheck";
        if item.context.member_of.is_some() || item.context.in_function || only_passes_items_on(word) {
            return;
        }
        if self.macros_with_tests.contains(word) || (sounds_like_tests && item.context.is_test_code) {
            item.tests = Tests::Surely;
            item.context.is_test_code = true;
        } else if sounds_like_tests || item.context.is_test_code {
            item.tests = Tests::Perhaps;
        }
    }
}

pub fn is_case_attribute(source: &Source, at: usize) -> bool {
    if source.kind(at) != Kind::Hash || source.kind(at + 1) != Kind::OpenBracket {
        return false;
    }
    let mut marks = Marks::default();
    marks.add(source, source.inside(at + 1));
    marks.is_case
}

/// Whether a well-known macro defines the items that it is given, under their own names.
fn only_passes_items_on(name: &str) -> bool {
    name.starts_with("cfg_") || matches!(name, "lazy_static" | "thread_local" | "bitflags" | "pin_project")
}

/// Whether a word only qualifies the keyword of an item, as all but the last do in `const unsafe extern "C" fn`.
fn is_qualifier(source: &Source, at: usize) -> bool {
    use Kind::*;
    let next = source.kind(at + 1);
    match source.kind(at) {
        Const | Async | Unsafe => matches!(next, Fn | Async | Unsafe | Extern | Impl | Trait | Static),
        Extern => matches!(next, Fn | Text),
        Text => next == Fn,
        Name => matches!(source.word(at), "default" | "safe") && matches!(next, Fn | Const | Async | Unsafe | Impl),
        _ => false,
    }
}

/// The kind of item whose keyword this is, and the place of its name.
fn keyword(source: &Source, at: usize) -> (ItemKind, usize) {
    use Kind::*;
    match (source.kind(at), source.kind(at + 1)) {
        (Fn, Name) => (ItemKind::Function, at + 1),
        (Struct | Enum, Name) => (ItemKind::Type, at + 1),
        (Name, Name) if source.word(at) == "union" => (ItemKind::Type, at + 1),
        (Trait, Name) => (ItemKind::Trait, at + 1),
        (Impl, _) => (ItemKind::Impl, at + 1),
        (Const | Static | Type, Name | Other) => (ItemKind::Value, at + 1),
        (Static, Binder) => (ItemKind::Value, at + 2),
        (Mod, Name) => (ItemKind::Module, at + 1),
        (Use, _) => (ItemKind::Use, at + 1),
        (Extern, Crate) => (ItemKind::ExternCrate, at + 2),
        (Name, Bang) if source.word(at) == "macro_rules" && source.kind(at + 3).opens() => (ItemKind::Macro, at + 2),
        _ => (ItemKind::Other, at),
    }
}

/// A head ends with a semicolon, or with the first braces that are no generic argument.
fn body_and_end(source: &Source, tokens: Range<usize>) -> (Option<usize>, usize) {
    let mut angles = 0;
    for at in source.outermost(tokens.clone()) {
        match source.kind(at) {
            Kind::Less => angles += 1,
            Kind::Greater => angles -= 1,
            Kind::Semicolon => return (None, at + 1),
            // Among the arguments of a macro, what starts as an item need not be one.
            kind if kind.closes() => return (None, at),
            Kind::OpenBrace if angles <= 0 => return (Some(at), source.after(at)),
            _ => {}
        }
    }
    (None, tokens.end)
}
