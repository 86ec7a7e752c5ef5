//! Which macros a file defines and invokes, as far as they may define tests.

use super::items::{Item, ItemKind, is_case_attribute};
use super::kinds::Kind;
use super::source::Source;
use crate::scan::facts::{Macros, Sym};

pub fn read(source: &Source, items: &[Item]) -> Option<Box<Macros>> {
    let mut macros = Macros::default();
    let name_at = |at| Sym::of(source.word(at));
    for item in items.iter().filter(|item| !item.context.in_function && item.context.member_of.is_none()) {
        let tokens = item.name + 1..item.tokens.end;
        let invoked = tokens.clone().filter(|&at| source.kind(at) == Kind::Name && source.is_invocation(at));
        match item.kind {
            ItemKind::Invocation => macros.invoked.extend(invoked.chain([item.name]).map(name_at)),
            ItemKind::Macro if tokens.into_iter().any(|at| is_case_attribute(source, at)) => {
                macros.with_tests.push(name_at(item.name));
            }
            ItemKind::Macro => macros.nested.extend(invoked.map(|at| (name_at(item.name), name_at(at)))),
            _ => {}
        }
    }
    macros.invoked.sort_unstable();
    macros.invoked.dedup();
    macros.nested.dedup();
    (macros != Macros::default()).then(|| Box::new(macros))
}
