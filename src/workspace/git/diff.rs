//! The paths in what a user pastes from `git diff`: a patch, `--name-only`, `--name-status` or `--raw`.

use anyhow::Result;

use crate::workspace::error::Usage;

pub fn paths_of_diff(text: &str) -> Result<Vec<String>> {
    let lines: Vec<_> = text.trim_start_matches('\u{feff}').lines().collect();
    if lines.iter().any(|line| line.starts_with("diff --git ") || combined_path(line).is_some()) {
        return of_git_patch(&lines);
    }
    if lines.iter().any(|line| line.starts_with("+++ ")) {
        return of_plain_patch(&lines);
    }
    if text.contains('\0') {
        let fields: Vec<_> = text.trim_end_matches('\n').split_terminator('\0').collect();
        return of_fields(&fields);
    }
    let mut paths = Vec::new();
    for line in lines.iter().filter(|line| !line.trim().is_empty()) {
        paths.extend(of_line(line)?);
    }
    Ok(paths)
}

fn unreadable(line: &str) -> anyhow::Error {
    let line: String = line.chars().take(80).collect();
    let cure = "give the output of `git diff --no-color`, whole or with --name-only or --name-status";
    Usage(format!("`git_diff` cannot be read at {line:?}; {cure}")).into()
}

fn combined_path(line: &str) -> Option<&str> {
    line.strip_prefix("diff --cc ").or(line.strip_prefix("diff --combined "))
}

fn of_git_patch(lines: &[&str]) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    // A header with two different names, until the lines after it say what moved where.
    let mut unexplained = None;
    for &line in lines {
        if let Some(names) = line.strip_prefix("diff --git ") {
            if unexplained.is_some() {
                break;
            }
            match name_given_twice(names) {
                Some(path) => paths.push(path),
                None => unexplained = Some(line),
            }
        } else if let Some(name) =
            ["rename from ", "rename to ", "copy to "].iter().find_map(|it| line.strip_prefix(it))
        {
            paths.push(unquoted(name));
            unexplained = None;
        } else if let Some(name) = combined_path(line) {
            paths.push(unquoted(name));
        }
    }
    unexplained.map_or(Ok(paths), |line| Err(unreadable(line)))
}

/// Names may hold spaces, so each space is tried as the border between the two.
fn name_given_twice(names: &str) -> Option<String> {
    let mut borders = names.match_indices(' ').take(100);
    borders.find_map(|(at, _)| same_file(&unquoted(&names[..at]), &unquoted(&names[at + 1..])))
}

/// The sides' prefixes are `a/` and `b/`, or others, or none, as git is set. If there are any, they differ.
fn same_file(old: &str, new: &str) -> Option<String> {
    if old == new {
        return Some(old.into());
    }
    let (old, new) = (old.split_once('/')?.1, new.split_once('/')?.1);
    (old == new).then(|| old.into())
}

fn of_plain_patch(lines: &[&str]) -> Result<Vec<String>> {
    let name = |header: &str| unquoted(header.split('\t').next().unwrap_or(header));
    let mut paths = Vec::new();
    for window in lines.windows(3).filter(|window| window[2].starts_with("@@")) {
        let (Some(old), Some(new)) = (window[0].strip_prefix("--- "), window[1].strip_prefix("+++ ")) else { continue };
        let (old, new) = (name(old), name(new));
        if let Some(path) = same_file(&old, &new) {
            paths.push(path);
            continue;
        }
        for (side, prefix) in [(old, "a/"), (new, "b/")] {
            if side != "/dev/null" {
                paths.push(side.strip_prefix(prefix).unwrap_or(&side).into());
            }
        }
    }
    if paths.is_empty() { Err(unreadable(lines[0])) } else { Ok(paths) }
}

/// How many names follow, if `field` is a status such as `M` or `R100`. With `--raw`, modes and hashes come first.
fn names_after(field: &str) -> Option<usize> {
    let status = if field.starts_with(':') { field.rsplit(' ').next()? } else { field };
    match status.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "R" | "C" => Some(2),
        "A" | "D" | "M" | "T" | "U" | "X" | "B" => Some(1),
        _ => None,
    }
}

/// Reads the output of `-z`.
fn of_fields(mut fields: &[&str]) -> Result<Vec<String>> {
    if fields.first().is_none_or(|first| names_after(first).is_none()) {
        return match fields.iter().find(|field| is_no_path(field)) {
            Some(field) => Err(unreadable(field)),
            None => Ok(fields.iter().map(|&field| field.into()).collect()),
        };
    }
    let mut paths = Vec::new();
    while let [status, rest @ ..] = fields {
        let split = names_after(status).and_then(|count| rest.split_at_checked(count));
        let (names, rest) = split.ok_or_else(|| unreadable(status))?;
        paths.extend(names.iter().map(|&name| String::from(name)));
        fields = rest;
    }
    Ok(paths)
}

fn of_line(line: &str) -> Result<Vec<String>> {
    match line.trim().split('\t').collect::<Vec<_>>()[..] {
        [name] if !is_no_path(name) => Ok(vec![unquoted(name)]),
        [status, ref names @ ..] if names_after(status) == Some(names.len()) => {
            Ok(names.iter().map(|name| unquoted(name)).collect())
        }
        _ => Err(unreadable(line)),
    }
}

/// Recognises colours, a hunk without its header, git's complaints, `--stat` and `git status --short`.
fn is_no_path(text: &str) -> bool {
    let is_status = |(word, _): (&str, &str)| word.len() <= 2 && word.chars().all(|c| "MADRCU?".contains(c));
    text.contains(char::is_control)
        || text.contains(" | ")
        || ["@@ ", "--- ", "fatal: ", "error: ", "usage: "].iter().any(|start| text.starts_with(start))
        || text.split_once(' ').is_some_and(is_status)
}

/// git puts an unusual name in quotes, with C's escapes.
fn unquoted(name: &str) -> String {
    let Some(inner) = name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else { return name.into() };
    let (mut bytes, mut rest) = (Vec::new(), inner.as_bytes());
    loop {
        let (byte, tail) = match rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', tail @ ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, tail)
            }
            [b'\\', b't', tail @ ..] => (b'\t', tail),
            [b'\\', b'n', tail @ ..] => (b'\n', tail),
            [b'\\', byte, tail @ ..] | [byte, tail @ ..] => (*byte, tail),
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
        };
        bytes.push(byte);
        rest = tail;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_gives_its_paths() {
        for (text, paths) in [
            ("diff --git i/a/x y.js w/a/x y.js\n--- i/a/x y.js\t\n+++ w/a/x y.js\t\n@@ -1 +1 @@\n", &["a/x y.js"][..]),
            ("diff --git a/x.js a/x.js\n--- a/x.js\n+++ a/x.js\n@@ -1 +1 @@\n", &["a/x.js"]),
            ("diff --git before/x.js new/x.js\r\n", &["x.js"]),
            ("diff --git c/x.js i/y.js\nrename from x.js\nrename to y.js\n", &["x.js", "y.js"]),
            ("diff --git \"a/\\303\\251.js\" \"b/\\303\\251.js\"\n", &["é.js"]),
            ("diff --cc x.js\n", &["x.js"]),
            ("--- /dev/null\n+++ b/x.js\n@@ -0,0 +1 @@\n", &["x.js"]),
            ("M\tx.js\nR087\told.js\tnew one.js\n", &["x.js", "old.js", "new one.js"]),
            ("M\0x.js\0R100\0A\0B\0", &["x.js", "A", "B"]),
            (":100644 100644 bcd1234 0123456 M\tx.js\n", &["x.js"]),
            ("x.js\0y z.js\0", &["x.js", "y z.js"]),
            ("x.js\r\n\r\ny z.js\r\n", &["x.js", "y z.js"]),
            ("", &[]),
        ] {
            assert_eq!(paths_of_diff(text).unwrap(), paths, "{text}");
        }
    }

    #[test]
    fn what_is_no_list_of_paths_is_an_error() {
        for text in [
            " x.js | 2 +-\n 1 file changed\n",
            "1\t1\tx.js\n",
            " M x.js\n",
            "@@ -1 +1 @@\n-a\n+b\n",
            "\x1b[1mdiff --git a/x.js b/x.js\x1b[m\n",
            "R100\0x.js\0",
            "diff --git a/x.js b/y.js\n",
            "+++ b/x.js\n",
        ] {
            assert!(paths_of_diff(text).is_err(), "{text}");
        }
    }
}
