//! A file as a list of declarations, for comparing two of its versions.

use std::ops::Range;

use rustc_hash::FxHashSet;
use smallvec::smallvec;

use super::declarations::{Code, Function, What};
use super::imports::{self, OWN_PACKAGE};
use super::lexer::{self, Kind};
use super::{is_directive, names};
use crate::scan::facts::Sym;
use crate::scan::syntax::ParseFailure;
use crate::scan::syntax::tokens::Spelling;
use crate::scan::syntax::top_level::{Declaration, Imported, ImportedPart, Loading, Mention, Names, TopLevel};

pub fn read(text: &str) -> Result<TopLevel, ParseFailure> {
    let lexed = lexer::lex(text)?;
    let code = Code { text, tokens: &lexed.tokens };
    let mut top = TopLevel::default();
    let declarations = code.declarations()?;
    for declaration in &declarations {
        if !matches!(declaration.what, What::Package { .. } | What::Import { .. }) {
            add_mentions(code, declaration.tokens.clone(), &mut top.mentions);
        }
    }
    let qualifiers: FxHashSet<_> = top.mentions.iter().filter(|it| !it.path.is_empty()).map(|it| it.name).collect();
    let mut uses_c = false;
    for declaration in &declarations {
        let range = code.bytes_of(&declaration.tokens);
        let named = |names: &[usize], loading| {
            let names: Names = names.iter().map(|&at| code.word(at)).filter(|&it| it != "_").map(Sym::of).collect();
            Declaration { exports: names.clone(), names, loading, ..Declaration::default() }
        };
        let read = match &declaration.what {
            &What::Package { name } => {
                // What is left of the clause belongs to the next declaration, so that a new name has an effect.
                top.import_statements.push(range.clone());
                let own = Some(Imported { specifier: OWN_PACKAGE.into(), what: ImportedPart::SharedScope });
                top.declarations.push(Declaration {
                    range: code.tokens[name - 1].range(),
                    import: own,
                    ..Default::default()
                });
                Declaration { loading: Loading::Effect, ..Declaration::default() }
            }
            &What::Import { alias, path } => {
                uses_c |= code.unquoted(path) == "C";
                let (import, is_named) = import(code, alias, path, &qualifiers);
                // All that shares a line with any other import counts as using the whole package.
                top.import_statements.extend(is_named.then(|| range.clone()));
                import
            }
            &What::Function(function) if runs_at_start(code, function) => named(&[], Loading::Effect),
            // A method belongs to its type: a new one may satisfy an interface, or hide one that is embedded.
            What::Function(function) => named(&[function.receiver.unwrap_or(function.name)], Loading::Inert),
            &What::Type { name } => named(&[name], Loading::Inert),
            What::Variables(names) if code.has_call(declaration.tokens.clone()) => named(names, Loading::Effect),
            What::Variables(names) | What::Constants(names) => named(names, Loading::Inert),
        };
        let done = top.declarations.last().map_or(0, |last| last.range.end);
        top.declarations.push(Declaration { range: range.start.max(done)..range.end, ..read });
    }
    top.spelling = spelling(code, &lexed.comments, uses_c);
    Ok(top)
}

fn runs_at_start(code: Code, function: Function) -> bool {
    function.receiver.is_none() && matches!(code.word(function.name), "init" | "TestMain")
}

/// Also says whether the name under which it is used is known.
fn import(code: Code, alias: Option<usize>, path: usize, qualifiers: &FxHashSet<Sym>) -> (Declaration, bool) {
    let path = code.unquoted(path);
    let name = alias.map_or(imports::likely_name(path), |alias| code.word(alias));
    let what = if name == "." { ImportedPart::SharedScope } else { ImportedPart::Module };
    let is_named = matches!(name, "." | "_") || qualifiers.contains(&Sym::of(name));
    // Any package may do something when it starts. Those of the standard library that do are imported as `_`.
    let is_standard = !path.split('/').next().unwrap_or_default().contains('.');
    let declaration = Declaration {
        names: if name == "_" { Names::new() } else { smallvec![Sym::of(name)] },
        import: Some(Imported { specifier: path.into(), what }),
        loading: if is_standard && is_named && name != "_" { Loading::Inert } else { Loading::Effect },
        ..Declaration::default()
    };
    (declaration, is_named)
}

fn add_mentions(code: Code, tokens: Range<usize>, mentions: &mut Vec<Mention>) {
    for at in tokens.filter(|&at| code.kind(at) == Kind::Name && code.kind(at - 1) != Kind::Dot) {
        let is_selected_from = code.kind(at + 1) == Kind::Dot && names::is_exported(code.word(at + 2));
        let path = if is_selected_from { smallvec![Sym::of(code.word(at + 2))] } else { Names::new() };
        mentions.push(Mention { offset: code.tokens[at].start, name: Sym::of(code.word(at)), path });
    }
}

/// In a file that uses cgo, comments hold code.
fn spelling(code: Code, comments: &[Range<u32>], uses_c: bool) -> Spelling {
    let is_obeyed = |it: &&Range<u32>| uses_c || is_directive(&code.text[it.start as usize..it.end as usize]);
    let directives = comments.iter().filter(is_obeyed).cloned().collect();
    let mut spelling = Spelling { prose: comments.to_vec(), directives, ..Spelling::default() };
    let mut depth = 0;
    for (at, token) in code.tokens.iter().enumerate() {
        depth += i32::from(token.kind.opens()) - i32::from(token.kind.closes());
        match token.kind {
            Kind::Comma | Kind::Semicolon if code.kind(at + 1).closes() => {}
            Kind::Semicolon if depth > 0 => spelling.add_node(code.tokens[at - 1].end - 1, 0, 0),
            Kind::Semicolon | Kind::End => {}
            _ => spelling.add_literal(token.range(), code.word(at).replace('\r', "").as_bytes()),
        }
    }
    spelling
}
