//! JavaScript and TypeScript, through oxc's parser.

mod auto_imports;
pub mod caches;
mod classes;
mod definitions;
mod equivalents;
mod exports;
mod expressions;
mod ignore_hints;
mod imports;
pub mod mutants;
pub mod pragmas;
pub mod settings;
pub mod statements;
pub mod styles;
mod top_level;
mod walker;

use std::cell::RefCell;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_ast_visit::Visit;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType};
use regex_automata::meta::Regex;

use super::JavaScript;
use crate::ecosystems::Runner;
use crate::ecosystems::gapproof::patterns;
use crate::scan::facts::{Facts, Import, ImportKind};
use crate::scan::link::WordRule;
use crate::scan::syntax::builder::{Builder, Dialect, is_name_byte};
use crate::scan::syntax::patterns::regex;
use crate::scan::syntax::statements::Statement;
use crate::scan::syntax::top_level::TopLevel;
use crate::scan::syntax::{ParseFailure, Role, Syntax};
use crate::workspace::conventions::{Conventions, FileKind};
use crate::workspace::layout::packages::Package;
use walker::Walker;

/// An arena that grew past this for one huge file is not kept for the next.
const KEPT_ARENA_BYTES: usize = 32 << 20;

const DIALECT: Dialect = Dialect {
    exports_top_level: false,
    stars_supply_names: false,
    has_empty_names: true,
    is_directive: |comment| comment.contains("@jsx"),
};

impl Syntax for JavaScript {
    fn parse(&self, path: &str, text: &str, role: Role) -> Result<Facts, ParseFailure> {
        if self.file_kind(path) == Some(FileKind::Plain) { extract(path, text, role) } else { extract_component(text) }
    }

    fn statements(&self, path: &str, text: &str) -> Result<Vec<Statement>, ParseFailure> {
        // A component is read for its imports alone, and is never a source.
        if self.file_kind(path) == Some(FileKind::Plain) { statements::list(path, text) } else { Ok(Vec::new()) }
    }

    fn top_level(&self, path: &str, text: &str) -> Result<Option<TopLevel>, ParseFailure> {
        let read =
            if self.file_kind(path) == Some(FileKind::Plain) { top_level::read } else { top_level::read_component };
        read(path, text).map(Some)
    }

    fn rough_facts(&self, text: &str, role: Role) -> Facts {
        patterns::javascript_facts(text, role)
    }

    fn rough_imports(&self, text: &str) -> Vec<Import> {
        imports::rough_imports(text)
    }

    fn test_needs_parsing(&self, text: &str) -> bool {
        test_needs_parsing(text)
    }

    fn word_rule(&self) -> WordRule {
        WordRule::LettersAndDollar
    }

    fn has_inline_tests(&self, text: &str) -> bool {
        memchr::memmem::find(text.as_bytes(), b"import.meta.vitest").is_some()
    }

    /// A file can only be run by the runner that it imports, whichever suite collects it.
    fn runner_of(&self, facts: &Facts, configured: Option<Runner>, _package: &Package) -> Runner {
        imported_runner(facts).or(configured).unwrap_or(Runner::Unknown)
    }

    fn standalone_runner(&self, facts: &Facts) -> Option<Runner> {
        imported_runner(facts).filter(|&runner| runner == Runner::Node)
    }
}

/// The runner that a file's own imports call for. Of several, the one that [`Runner`] lists first wins.
fn imported_runner(facts: &Facts) -> Option<Runner> {
    let named = facts.imports.iter().filter_map(|import| match import.specifier.as_str() {
        "vitest" => Some(Runner::Vitest),
        "@jest/globals" => Some(Runner::Jest),
        "node:test" => Some(Runner::Node),
        "@playwright/test" => Some(Runner::Playwright),
        _ => None,
    });
    named.min()
}

fn extract(path: &str, text: &str, role: Role) -> Result<Facts, ParseFailure> {
    let facts = extract_with(path, text, role, &[])?;
    let implied = auto_imports::globs(path, text, &facts);
    if implied.is_empty() { Ok(facts) } else { extract_with(path, text, role, &implied) }
}

/// `implied` are globs of files that the text has a plugin load.
fn extract_with(path: &str, text: &str, role: Role, implied: &[String]) -> Result<Facts, ParseFailure> {
    with_program(path, text, |program| {
        let comments: Vec<_> = program.comments.iter().map(|comment| comment.span.start..comment.span.end).collect();
        let mut walker = Walker::new(Builder::new(text, &DIALECT, role, &comments));
        walker.visit_statements(&program.body);
        for module in pragmas::modules(program) {
            walker.out.import_whole(&module, ImportKind::Named, 0);
        }
        for glob in implied {
            walker.out.import_whole(glob, ImportKind::Glob, 0);
        }
        walker.out.finish()
    })?
}

/// A `<script>` element of a component.
struct Script<'t> {
    attributes: &'t str,
    /// Empty if the element closes itself.
    code: Range<usize>,
}

impl Script<'_> {
    fn has_jsx(&self) -> bool {
        self.attributes.contains("tsx") || self.attributes.contains("jsx")
    }
}

fn scripts_of(text: &str) -> impl Iterator<Item = Script<'_>> {
    static SCRIPT: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"(?s)<script((?:"[^"]*"|'[^']*'|[^>"'])*?)(?:/>|>(.*?)</script)"#));
    let scripts = SCRIPT.captures_iter(text).map(|found| Script {
        attributes: found.get_group(1).map_or("", |span| &text[span.range()]),
        code: found.get_group(2).map_or(0..0, |span| span.range()),
    });
    scripts.filter(|script| !script.attributes.contains("json"))
}

/// A component's scripts. Its template may use anything that they import, so all of it counts as run.
fn extract_component(text: &str) -> Result<Facts, ParseFailure> {
    static SOURCE: LazyLock<Regex> = LazyLock::new(|| regex(r#"\ssrc=["']([^"'\n\\]+)["']"#));
    let (mut scripts, mut copied, mut name) = (String::new(), 0, "component.ts");
    for script in scripts_of(text) {
        if script.has_jsx() {
            name = "component.tsx";
        }
        for source in SOURCE.captures_iter(script.attributes).filter_map(|source| source.get_group(1)) {
            scripts.extend(["import * as script from '", &script.attributes[source.range()], "';"]);
        }
        if !script.code.is_empty() {
            // Keeps the line numbers.
            scripts.extend(text[copied..script.code.start].matches('\n'));
            scripts.extend([&text[script.code.clone()], ";"]);
            copied = script.code.end;
        }
    }
    let mut facts = extract(name, &scripts, Role::ImportOnly)?;
    for sheet in styles::component_imports(text) {
        let specifier = format!("{}{sheet}", styles::LOADER);
        facts.imports.push(Import { kind: ImportKind::Named, ..Import::plain(&specifier, 1) });
    }
    Ok(facts)
}

/// Parses `text` as its runtime would, and lends the tree to `read`.
pub fn with_program<T>(path: &str, text: &str, read: impl FnOnce(&Program) -> T) -> Result<T, ParseFailure> {
    thread_local!(static ARENA: RefCell<Allocator> = RefCell::default());
    let source_type = SourceType::from_path(path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase());
    let source_type = source_type.unwrap_or_default();
    let source_type = if source_type.is_javascript() { source_type.with_jsx(true) } else { source_type };
    let options = ParseOptions {
        allow_return_outside_function: true,
        allow_v8_intrinsics: true,
        enable_ident_hashes: false,
        ..ParseOptions::default()
    };
    ARENA.with_borrow_mut(|arena| {
        if arena.capacity() > KEPT_ARENA_BYTES {
            *arena = Allocator::default();
        }
        arena.reset();
        let parsed = Parser::new(arena, text, source_type).with_options(options).parse();
        // The parser may take a zero byte for the end of the text.
        let end = parsed.program.body.last().map_or(0, |last| span(last).end as usize);
        if !parsed.panicked && !text[end..].contains('\0') {
            return Ok(read(&parsed.program));
        }
        // Babel accepts Flow's annotations, which are for the most part TypeScript's.
        if source_type.is_javascript() && !text.contains('\0') {
            let retried = Parser::new(arena, text, SourceType::tsx()).with_options(options).parse();
            if !retried.panicked {
                return Ok(read(&retried.program));
            }
        }
        let error = parsed.diagnostics.iter().next_back();
        Err(ParseFailure::Syntax {
            message: error.map(ToString::to_string).unwrap_or_default(),
            offset: error.and_then(|error| error.labels.iter().next()).map_or(0, |label| label.offset()),
        })
    })
}

/// Most bytes of a large repository are in test files, and one that neither imports, exports nor declares a test
/// case has no facts. Each of those needs one of these words, followed by what its syntax allows.
pub fn test_needs_parsing(text: &str) -> bool {
    static WORDS: LazyLock<[Finder; 4]> = LazyLock::new(|| ["port", "require", "ock(", "Bun.spawn"].map(Finder::new));
    let bytes = text.as_bytes();
    let [port, require, mock, spawn] = &*WORDS;
    let before = |at: usize| bytes[..at].last().copied().unwrap_or(b' ');
    let next = |at: usize| bytes[at..].trim_ascii_start().first().copied().unwrap_or(b' ');
    // `(import "a"` and `(export "a"` are WebAssembly's text format, of which some test suites hold a great deal.
    let is_keyword = |at: usize, end: usize| {
        !is_name_byte(before(at))
            && before(at) != b'.'
            && !bytes.get(end).is_some_and(|&byte| is_name_byte(byte))
            && (before(at) != b'(' || matches!(next(end), b'(' | b'.'))
    };
    let is_module_syntax = |at: usize| match &bytes[at.saturating_sub(2)..] {
        [b'e', b'x', _, _, _, _, b's', ..] if before(at - 2) == b'.' => bytes[..at - 2].ends_with(b"module."),
        [b'e', b'x', _, _, _, _, b's', ..] => is_keyword(at - 2, at + 5) && matches!(next(at + 5), b'.' | b'['),
        [b'e', b'x', ..] | [b'i', b'm', ..] => is_keyword(at - 2, at + 4),
        _ => false,
    };
    let is_require = |at: usize| {
        !is_name_byte(before(at)) && (matches!(next(at + 7), b'(' | b'.') || bytes[at + 7..].starts_with(b"Actual"))
    };
    port.find_iter(bytes).any(is_module_syntax)
        || patterns::case_calls(text).iter().any(|&(_, rest)| may_declare_case(rest))
        || require.find_iter(bytes).any(is_require)
        || mock.find_iter(bytes).any(|at| matches!(before(at), b'm' | b'M'))
        || spawn.find(bytes).is_some()
}

/// Whether what follows `it` or `test` is a title, or a modifier as in `test.only(`.
fn may_declare_case(rest: &str) -> bool {
    let modifier = |rest: &str| {
        [expressions::CASE_MODIFIERS, expressions::CASE_TABLES].concat().iter().any(|it| rest.starts_with(it))
    };
    patterns::title(rest).is_some() || rest.strip_prefix('.').is_some_and(modifier)
}

fn span(node: &impl GetSpan) -> Range<u32> {
    node.span().start..node.span().end
}
