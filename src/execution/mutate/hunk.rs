//! A mutant as a hunk of a unified diff.

use std::fmt::Write;

use crate::scan::syntax::mutants::Mutant;

/// No more of a line is shown on either side of a mutant, or each mutant of a minified file would hold the whole file.
const MAX_CONTEXT_BYTES: usize = 200;

/// The lines that differ, without context.
pub fn hunk(text: &str, mutant: &Mutant) -> String {
    let (head, tail) = (line_up_to(text, mutant.range.start as usize), line_from(text, mutant.range.end as usize));
    let [old, new] =
        [mutant.before(text), &mutant.after].map(|code| format!("{head}{code}{tail}").replace("\r\n", "\n"));
    let [old, new] = [&old, &new].map(|code| code.split(['\n', '\r']).collect::<Vec<_>>());
    let same_start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[same_start..], &new[same_start..]);
    let same_end = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[..old.len() - same_end], &new[..new.len() - same_end]);

    // A side without lines is placed by the line before it.
    let first = mutant.line as usize + same_start;
    let place = |lines: &[&str]| format!("{},{}", first - usize::from(lines.is_empty()), lines.len());
    let mut hunk = format!("@@ -{} +{} @@\n", place(old), place(new));
    for (sign, lines) in [('-', old), ('+', new)] {
        for line in lines {
            _ = writeln!(hunk, "{sign}{line}");
        }
    }
    hunk
}

fn line_up_to(text: &str, end: usize) -> String {
    let start = text.ceil_char_boundary(end.saturating_sub(MAX_CONTEXT_BYTES));
    match text[start..end].rsplit_once(['\n', '\r']) {
        Some((_, line)) => line.into(),
        None => format!("{}{}", if start > 0 { "…" } else { "" }, &text[start..end]),
    }
}

fn line_from(text: &str, start: usize) -> String {
    let end = text.floor_char_boundary(start + MAX_CONTEXT_BYTES);
    match text[start..end].split_once(['\n', '\r']) {
        Some((line, _)) => line.into(),
        None => format!("{}{}", &text[start..end], if end < text.len() { "…" } else { "" }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ecosystems::Language;
    use crate::execution::mutate::mutants_of;

    fn hunks(text: &str) -> Vec<String> {
        let mutants = mutants_of("a.py", text, Language::Python).ok().unwrap();
        mutants.iter().map(|mutant| hunk(text, mutant)).collect()
    }

    #[test]
    fn only_the_lines_that_differ_are_shown() {
        assert_eq!(hunks("x = (a\r\n  + b\r\n)  # é\r\n"), ["@@ -2,1 +2,1 @@\n-  + b\n+  - b\n"]);
        assert_eq!(hunks("def f():\n x = a\n y = b"), ["@@ -2,2 +2,1 @@\n- x = a\n- y = b\n+ pass\n"]);
        assert_eq!(hunks("def f():\n pass\n y = b"), ["@@ -3,1 +2,0 @@\n- y = b\n"]);
    }

    #[test]
    fn a_very_long_line_is_cut() {
        let (long, cut) = ("é".repeat(500), "é".repeat(99));
        let expected = format!("@@ -1,1 +1,1 @@\n-…{cut}[1]#{cut}…\n+…{cut}[2]#{cut}…\n");
        assert_eq!(hunks(&format!("{long}[1]#{long}")), [expected]);
    }
}
