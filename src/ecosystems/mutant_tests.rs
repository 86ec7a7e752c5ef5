//! The mutants of each language, on small inline files.

use rustc_hash::FxHashSet;

use super::Language;
use crate::scan::syntax::ParseFailure;
use crate::scan::syntax::mutants::Mutant;
use crate::scan::syntax::{Role, extract};

/// What each mutant puts in, after checking that all parse and that no two are the same.
fn afters(path: &str, text: &str) -> Vec<String> {
    let language = Language::of(path).unwrap();
    let mutants = of(path, text, language).ok().unwrap();
    let texts: FxHashSet<_> = mutants.iter().map(|mutant| mutant.apply(text)).collect();
    assert_eq!(texts.len(), mutants.len());
    for text in &texts {
        assert_eq!(extract(path, text, language, Role::Source).problem, None, "{text}");
    }
    mutants.into_iter().map(|mutant| mutant.after).collect()
}

#[test]
fn python_gets_each_operator() {
    for (text, expected) in [
        ("a <= (b) < c", &["a < (b) < c", "a <= (b) <= c"][..]),
        ("(a  # x + y\n + b)", &["a  # x + y\n - b"]),
        ("a not in b or c is d", &["a not in b and c is d", "a in b", "c is not d"]),
        ("if(a): b *= 2", &["not (a)", "b /= 2", "3"]),
        ("x = not(True)", &["(True)", "False"]),
        ("x = f\"{d['k']}\"", &["\"\"", "''"]),
        ("def f(x: L['a'] = 1.5):\n 'doc'\n g()\n raise E", &["2.5", "pass", "pass", "pass"]),
        ("def f(): return a", &["return None"]),
        ("def f():\n log.info(1)\n x = 1  # pragma: no mutate\n return", &[]),
        ("# gapscan: ignore\ndef f():\n return 1\nT = TypeVar('T')", &[]),
    ] {
        assert_eq!(afters("a.py", text), expected, "{text}");
    }
}

#[test]
fn javascript_gets_each_operator() {
    for (text, expected) in [
        ("x = a+-b", &["a- -b"][..]),
        ("x = a ?? b ?? c", &["(a ?? b) && c", "(a && b)"]),
        ("x = a?.b?.[c]?.()", &["a?.b?.[c]()", "a?.b[c]", "a.b"]),
        ("if (a) throw e; else f(`t`)", &["!(a)", ";", ";", "``"]),
        ("x = a in b && !c", &["a in b || !c", "!(a in b)", "c"]),
        (
            "function f(a: 'x') { 'use strict'; a ??= true; return a }",
            &[";", "a &&= true", "false", "return undefined"],
        ),
        ("const f = () => a; import('x'); type T = 1", &["undefined"]),
        ("// Stryker disable all\nx = 1\n// Stryker restore all\nconsole.log(2); x = 3", &["4"]),
    ] {
        assert_eq!(afters("a.ts", text), expected, "{text}");
    }
}

fn of(path: &str, text: &str, language: Language) -> Result<Vec<Mutant>, ParseFailure> {
    crate::execution::mutate::mutants_of(path, text, language)
}
