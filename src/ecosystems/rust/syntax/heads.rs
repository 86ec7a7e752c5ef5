//! What an item is called: in the outline, in the list of functions, and as a test case.

use compact_str::CompactString;

use super::items::{Item, ItemKind, Tests};
use super::kinds::Kind;
use super::source::Source;
use crate::ecosystems::rust::names;
use crate::scan::facts::Sym;
use crate::scan::outline::DefKind;

/// The first tokens of the paths in `impl<T> Trait for Type`.
pub struct ImplHead {
    pub of_trait: Option<usize>,
    /// `None` if it is no path, as a slice is, or if it is one of the generic parameters.
    pub of_type: Option<usize>,
    /// The token that names its type best.
    pub name: usize,
}

impl ImplHead {
    pub fn read(source: &Source, item: &Item) -> Self {
        let end = item.body.unwrap_or(item.tokens.end);
        let (mut first, mut of_trait, mut angles) = (item.name, None, 0);
        let mut parameters = Vec::new();
        for at in source.outermost(item.name..end) {
            let in_parameters = first == item.name && source.kind(first) == Kind::Less;
            match source.kind(at) {
                Kind::Less => angles += 1,
                Kind::Greater => {
                    angles -= 1;
                    if angles == 0 && in_parameters {
                        first = at + 1;
                    }
                }
                Kind::Name if in_parameters && matches!(source.kind_before(at), Kind::Less | Kind::Comma) => {
                    parameters.push(source.word(at));
                }
                Kind::For if angles == 0 && of_trait.is_none() && source.kind_before(at) != Kind::Dyn => {
                    (of_trait, first) = (Some(first), at + 1);
                }
                Kind::Where => break,
                _ => {}
            }
        }
        while first < end && matches!(source.kind(first), Kind::Ampersand | Kind::Other | Kind::Binder | Kind::Dyn) {
            first += 1;
        }
        if matches!(source.kind(first), Kind::Name | Kind::Crate | Kind::Super | Kind::SelfValue | Kind::Separator) {
            let of_type = (!parameters.contains(&source.word(first))).then_some(first);
            return Self { of_trait, of_type, name: source.end_of_path(first) };
        }
        let name = (first..end).find(|&at| source.kind(at) == Kind::Name).or(of_trait).unwrap_or(item.name);
        Self { of_trait, of_type: None, name }
    }
}

/// The name and kind of an item's own definition. Without one, its code belongs to that around it.
pub fn definition(source: &Source, item: &Item) -> Option<(Sym, DefKind)> {
    let name = Sym::of(source.word(item.name));
    match item.kind {
        ItemKind::Function if item.body.is_none() || item.tests == Tests::Surely => None,
        ItemKind::Function if item.context.member_of.is_some() => Some((names::of_method(name), DefKind::Function)),
        ItemKind::Function => Some((name, DefKind::Function)),
        _ if item.context.member_of.is_some() => None,
        ItemKind::Type | ItemKind::Trait => Some((name, DefKind::Class)),
        ItemKind::Impl => {
            let head = source.bytes(&(item.name - 1..item.body.unwrap_or(item.tokens.end)));
            Some((Sym::of(&source.text[head.start as usize..head.end as usize]), DefKind::Class))
        }
        ItemKind::Value if source.kind(item.name) == Kind::Name => Some((name, DefKind::Value)),
        ItemKind::Macro => Some((names::of_macro(name), DefKind::Value)),
        _ => None,
    }
}

/// `inner::Span::`, for what lies in `impl Span` in `mod inner`.
pub fn prefix(source: &Source, items: &[Item], item: &Item) -> CompactString {
    let Some(outer) = item.parent.map(|parent| &items[parent]) else { return CompactString::default() };
    let mut prefix = prefix(source, items, outer);
    let name = match outer.kind {
        ItemKind::Impl => ImplHead::read(source, outer).name,
        ItemKind::Invocation => return prefix,
        _ => outer.name,
    };
    if source.kind(name) == Kind::Name {
        prefix.extend([source.word(name), "::"]);
    }
    prefix
}

/// The path of a test within its file. A macro that defines one is taken to have its name first: `check!(name, …)`.
pub fn case(source: &Source, items: &[Item], item: &Item) -> Option<CompactString> {
    let name = match item.kind {
        _ if item.tests != Tests::Surely => return None,
        ItemKind::Function => item.name,
        _ => item.body.map(|open| open + 1).filter(|&first| source.kind(first + 1) == Kind::Comma)?,
    };
    let is_name = source.kind(name) == Kind::Name;
    is_name.then(|| prefix(source, items, item) + source.word(name))
}
