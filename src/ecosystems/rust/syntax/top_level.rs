//! A Rust file as a list of declarations, by which two of its versions are compared.
//!
//! The content of functions, constants, `impl`s and tests concerns only those who use their definitions. Anything else,
//! such as a signature, a type or a `use`, may change how other code compiles, and concerns every test that is built
//! with the file.

use std::ops::Range;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::items::{self, Item, ItemKind, Tests};
use super::kinds::Kind;
use super::source::Source;
use super::{doctests, facts, heads};
use crate::ecosystems::rust::names;
use crate::scan::syntax::tokens::Spelling;
use crate::scan::syntax::top_level::{Declaration, Loading, Names, TopLevel};

pub fn read(source: &Source, is_test: bool) -> TopLevel {
    let items = items::parse(source, is_test);
    let mut top_level = TopLevel { spelling: spelling(source), ..TopLevel::default() };
    let helpers = items.iter().filter(|item| item.context.is_test_code);
    let mut test_code: Names = helpers.filter_map(|item| Some(heads::definition(source, item)?.0)).collect();
    test_code.push(names::TESTS);
    // By item, whether it lies in nothing but modules.
    let mut is_outermost = Vec::with_capacity(items.len());
    for item in &items {
        if let Some(body) = item.body.filter(|_| facts::is_listed(item)) {
            top_level.heads.push(source.bytes(&item.tokens).start..source.tokens[body].start);
        }
        top_level.signatures.extend(signature(source, &items, item));
        let is_declaration = item.parent.is_none_or(|it| items[it].kind == ItemKind::Module && is_outermost[it]);
        is_outermost.push(is_declaration);
        if is_declaration {
            top_level.declarations.push(declaration(source, &items, item, &test_code));
        }
    }
    top_level.declarations.push(examples(source));
    top_level
}

/// A hash of the part of an item that its users are compiled against. Those of types and traits are all of their text.
fn signature(source: &Source, items: &[Item], item: &Item) -> Option<u64> {
    let end = match item.kind {
        _ if item.context.in_function || item.context.is_test_code => return None,
        ItemKind::Function | ItemKind::Impl => item.body?,
        ItemKind::Value => source.outermost(item.tokens.clone()).find(|&at| source.word(at) == "=")?,
        ItemKind::Macro => item.tokens.end,
        _ => return None,
    };
    let mut hash = xxh3_64(heads::prefix(source, items, item).as_bytes());
    for at in item.tokens.start..end {
        if !(source.kind(at) == Kind::Comma && (source.kind(at + 1).closes() || at + 1 == end)) {
            hash = xxh3_64_with_seed(source.word(at).as_bytes(), hash);
        }
    }
    Some(hash)
}

fn declaration(source: &Source, items: &[Item], item: &Item, test_code: &Names) -> Declaration {
    let names = match (item.kind, heads::definition(source, item)) {
        _ if item.tests == Tests::Surely => Names::from_slice(&[names::TESTS]),
        (ItemKind::Use, _) if item.context.is_test_code && !item.is_public => test_code.clone(),
        (ItemKind::Module, _) if item.context.is_test_code && item.body.is_some() => test_code.clone(),
        (ItemKind::Type | ItemKind::Trait, _) if !item.context.is_test_code => Names::new(),
        (ItemKind::Value, _) if source.kind_before(item.name) == Kind::Type => Names::new(),
        (_, definition) => definition.map(|(name, _)| name).into_iter().collect(),
    };
    // The items of a module are declarations of their own.
    let end = item.body.filter(|_| item.kind == ItemKind::Module).map_or(item.tokens.end, |body| body + 1);
    Declaration {
        range: source.bytes(&(item.tokens.start..end)),
        loading: if names.is_empty() { Loading::Effect } else { Loading::Outlined },
        names,
        context: xxh3_64(heads::prefix(source, items, item).as_bytes()),
        ..Declaration::default()
    }
}

/// All doctests are one declaration, which has no place in the text.
fn examples(source: &Source) -> Declaration {
    let text = |bytes: &Range<u32>| source.text[bytes.start as usize..bytes.end as usize].trim_end().as_bytes();
    let lines = doctests::in_comments(source);
    let end = source.text.len() as u32;
    Declaration {
        range: end..end,
        names: Names::from_slice(&[names::TESTS]),
        loading: Loading::Outlined,
        context: lines.iter().fold(0, |hash, line| xxh3_64_with_seed(text(&line.bytes), hash)),
        ..Declaration::default()
    }
}

fn spelling(source: &Source) -> Spelling {
    let mut spelling = Spelling { prose: source.comments.clone(), ..Spelling::default() };
    for (at, token) in source.tokens.iter().enumerate() {
        match token.kind {
            Kind::Text | Kind::Character => spelling.add_literal(token.start..token.end, source.word(at).as_bytes()),
            // A formatter adds a comma to the last line of a list. Within one line, `(a,)` is no `(a)`.
            Kind::Comma if is_last_of_lines(source, at) => {}
            Kind::Comma | Kind::Semicolon | Kind::OpenParen | Kind::CloseParen => {
                spelling.add_node(token.start, source.text.as_bytes()[token.start as usize].into(), 0);
            }
            _ => {}
        }
    }
    spelling
}

fn is_last_of_lines(source: &Source, comma: usize) -> bool {
    source.kind(comma + 1).closes()
        && source.text[source.tokens[comma].end as usize..source.tokens[comma + 1].start as usize].contains('\n')
}
