//! Puts a file's facts together: its outline, its functions and its tests.

use std::ops::Range;

use super::items::{self, Item, ItemKind, Tests};
use super::kinds::Kind;
use super::outline::{self, Outlined};
use super::source::Source;
use super::{doctests, heads, macros};
use crate::ecosystems::rust::names::Wanted;
use crate::scan::facts::{Excluded, Facts, Function};
use crate::scan::lines::{Lines, digest, digest_without};
use crate::scan::syntax::Role;
use crate::scan::syntax::comments::Comments;

pub fn read(source: &Source, role: Role) -> Facts {
    let (items, lines) = (items::parse(source, role.is_test()), Lines::new(source.text));
    // Rustdoc does not look at tests.
    let examples = if role.is_test() { Vec::new() } else { doctests::in_comments(source) };
    let mut outlined = outline::read(source, &items, &lines, &doctests::names_in(source.text, &examples));
    let mut facts = std::mem::take(&mut outlined.facts);
    facts.cases = items.iter().filter_map(|item| heads::case(source, &items, item)).collect();
    facts.macros = macros::read(source, &items);
    facts.has_test_functions = !facts.cases.is_empty();
    facts.has_inline_tests = role != Role::ImportOnly
        && (!examples.is_empty()
            || items.iter().any(|item| item.tests != Tests::None)
            || facts.imports.iter().any(|import| matches!(Wanted::of(import), Wanted::Page(_))));
    // Other crates have a `Command` too, such as those that parse arguments.
    let may_mean_process = |facts: &Facts| source.text.contains("process") || !facts.outline.stars.is_empty();
    facts.starts_process =
        outlined.starts_own_program || (role.is_test() && facts.starts_process && may_mean_process(&facts));
    if role != Role::Source {
        return facts;
    }

    let comments = Comments::read(source.text, &lines, &source.comments);
    let mut not_outer = list_functions(source, &items, &lines, &comments, &outlined, &mut facts);
    let is_prose = |comment: &&Range<u32>| {
        let next = examples.partition_point(|line| line.bytes.start < comment.start);
        examples.get(next).is_none_or(|line| line.bytes.start >= comment.end)
    };
    not_outer.extend(source.comments.iter().filter(is_prose).cloned());
    facts.outer_digest = digest_without(source.text, not_outer);
    if facts.has_inline_tests {
        facts.test_code = test_code(source, &items, &examples);
    }
    let ignored = comments.ignores_file.then_some(Excluded::Ignored);
    facts.excluded = ignored.or(comments.is_generated.then_some(Excluded::Generated));
    Facts { requirements: comments.requirements, ..facts }
}

pub fn is_listed(item: &Item) -> bool {
    item.kind == ItemKind::Function && item.body.is_some() && !item.context.is_test_code
}

/// Returns their bytes.
fn list_functions(
    source: &Source,
    items: &[Item],
    lines: &Lines,
    comments: &Comments,
    outlined: &Outlined,
    facts: &mut Facts,
) -> Vec<Range<u32>> {
    let (mut spans, mut ignored) = (Vec::new(), Vec::with_capacity(items.len()));
    for (item, &def) in items.iter().zip(&outlined.owners) {
        let bytes = source.bytes(&item.tokens);
        let head_end = item.body.map_or(bytes.start, |body| source.tokens[body].start);
        let is_ignored = item.parent.map_or(comments.ignores_file, |parent| ignored[parent])
            || comments.ignores(lines, bytes.start..head_end);
        ignored.push(is_ignored);
        let Some(body) = item.body.filter(|_| is_listed(item)) else { continue };
        let prefix = heads::prefix(source, items, item);
        let excluded = [
            (is_ignored, Excluded::Ignored),
            (comments.is_generated, Excluded::Generated),
            (is_stub(source, body), Excluded::Stub),
        ];
        facts.functions.push(Function {
            name_at: prefix.len() as u32,
            qualified_name: prefix + source.word(item.name),
            line: lines.line_of(source.tokens[item.name].start),
            body_line: lines.line_of(source.tokens[body + 1].start),
            end_line: lines.line_of(bytes.end - 1),
            body_start: head_end,
            end: bytes.end,
            branches: outlined.branches[def.index()],
            exported: is_exported(source, items, item),
            memoizes: false,
            excluded: excluded.into_iter().find_map(|(holds, why)| holds.then_some(why)),
            digest: digest(&source.text[bytes.start as usize..bytes.end as usize]),
            def,
        });
        spans.push(bytes);
    }
    facts.functions.shrink_to_fit();
    spans
}

/// The methods of a trait are as public as the trait.
fn is_exported(source: &Source, items: &[Item], item: &Item) -> bool {
    let is_public = |holder: &Item| match holder.kind {
        ItemKind::Impl => heads::ImplHead::read(source, holder).of_trait.is_some(),
        _ => holder.is_public,
    };
    !item.context.in_function && (item.is_public || item.context.member_of.is_some_and(|it| is_public(&items[it])))
}

/// Whether a body only says that it is not written.
fn is_stub(source: &Source, body: usize) -> bool {
    matches!(source.word(body + 1), "todo" | "unimplemented")
        && source.is_invocation(body + 1)
        && (source.after(body + 3)..source.inside(body).end).all(|at| source.kind(at) == Kind::Semicolon)
}

fn test_code(source: &Source, items: &[Item], examples: &[doctests::Line]) -> Box<[Range<u32>]> {
    let is_test_code = |item: &Item| item.context.is_test_code || item.tests != Tests::None;
    let outermost =
        items.iter().filter(|item| is_test_code(item) && !item.parent.is_some_and(|it| is_test_code(&items[it])));
    let mut ranges: Vec<_> = outermost.map(|item| source.bytes(&item.tokens)).collect();
    for line in examples.iter().filter(|line| line.is_run) {
        let is_adjacent = |last: &&mut Range<u32>| {
            source.text.get(last.end as usize..line.bytes.start as usize).is_some_and(|it| it.trim_start().is_empty())
        };
        match ranges.last_mut().filter(is_adjacent) {
            Some(last) => last.end = line.bytes.end,
            None => ranges.push(line.bytes.clone()),
        }
    }
    ranges.into()
}
