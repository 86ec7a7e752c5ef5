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

/// Each mutant that cannot change behaviour, as `before → after`.
fn equivalents(path: &str, text: &str) -> Vec<String> {
    let mut mutants = of(path, text, Language::of(path).unwrap()).ok().unwrap();
    mutants.retain(|mutant| mutant.is_equivalent);
    mutants.iter().map(|mutant| format!("{} → {}", mutant.before(text), mutant.after)).collect()
}

#[test]
fn python_marks_only_what_no_input_can_tell_apart() {
    for (text, expected) in [
        ("def f():\n 'doc'\n ...\n return None", &["...\n return None → pass"][..]),
        ("while 1: x = f''", &["1 → 2", "f'' → ''"]),
        ("x = 8 + 0", &["8 + 0 → 8 - 0"]),
        ("if not t.TYPE_CHECKING: x = 1\nelse: x = 2\ny = 3", &["2 → 3"]),
        // A division gives a float, and a list or `-0.0` tells `+ 0` from `- 0`.
        ("x = a * 1, a + 0, a - 0, f'{a}', f'' 'b'", &[]),
        ("while 0: pass\nif a == 1: pass", &[]),
        ("def f():\n return\n yield", &[]),
        ("def f():\n a.b\n return", &[]),
    ] {
        assert_eq!(equivalents("a.py", text), expected, "{text}");
    }
}

#[test]
fn javascript_marks_only_what_no_input_can_tell_apart() {
    for (text, expected) in [
        ("x = a * 1 * b; x /= -1", &["a * 1 → a / 1", "x /= -1 → x *= -1"][..]),
        ("x = (a | b) + 0", &["(a | b) + 0 → (a | b) - 0"]),
        ("x = () => void 0", &["void 0 → undefined", "0 → 1"]),
        ("function f() { return undefined as T }", &["return undefined as T → return undefined"]),
        ("function f() { type T = 1; return }", &["type T = 1; return → ;"]),
        ("x = (0, a.b)(!1); while (3) 'note'", &["0 → 1", "1 → 2", "3 → 4", "'note' → ''"]),
        ("x = a && a?.b?.c()", &["a?.b → a.b"]),
        ("export declare const x = 1; const y = 2", &["1 → 2"]),
        // A string or `-0` tells `+ 0` from `- 0`.
        ("x = [1 * a, a * 2, a + 0, a.length - 0, -0 + 0, !0, (a, 1), () => 1]", &[]),
        ("x = [a || a?.b, a && b?.c, a.b && a.b?.c, () => void f()]", &[]),
        ("function f() { a.b; return }", &[]),
    ] {
        assert_eq!(equivalents("a.ts", text), expected, "{text}");
    }
}

fn of(path: &str, text: &str, language: Language) -> Result<Vec<Mutant>, ParseFailure> {
    crate::execution::mutate::mutants_of(path, text, language)
}
