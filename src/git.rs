//! Asks git itself what changed.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail};
use rustc_hash::FxHashMap;

/// How many commits count as recent.
pub const RECENT_COMMITS: usize = 200;

pub struct Git<'r> {
    root: &'r Path,
}

impl<'r> Git<'r> {
    pub fn open(root: &'r Path) -> Result<Self> {
        let git = Self { root };
        let asked = git.output(&["rev-parse", "--show-toplevel"], Vec::new())?;
        if !asked.status.success() {
            let said = String::from_utf8_lossy(&asked.stderr);
            bail!(
                "cannot tell what changed in {}, as git says: {}\nRun this in a git repository, or name the files.",
                root.display(),
                said.trim()
            );
        }
        Ok(git)
    }

    fn output(&self, arguments: &[&str], input: Vec<u8>) -> Result<Output> {
        let mut command = Command::new("git");
        command.args(["-c", "core.fsmonitor=false"]).args(arguments).current_dir(self.root);
        // A partial clone would otherwise fetch what it lacks, and nothing here may use the network.
        command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_OPTIONAL_LOCKS", "0");
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = started.context("cannot run git; install it, or name the changed files")?;
        let stdin = child.stdin.take();
        std::thread::scope(|scope| {
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(&input)));
            Ok(child.wait_with_output()?)
        })
    }

    fn ask(&self, arguments: &[&str], input: Vec<u8>) -> Result<Vec<u8>> {
        let output = self.output(arguments, input)?;
        if !output.status.success() {
            bail!("git {} failed: {}", arguments[0], String::from_utf8_lossy(&output.stderr).trim());
        }
        Ok(output.stdout)
    }

    fn line(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.ask(arguments, Vec::new())?).trim().to_owned())
    }

    pub fn commit(&self, name: &str) -> Result<String> {
        self.line(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]).or_else(
            |_| {
                bail!(
                    "git knows no commit `{name}`. Check the name, or fetch it: `git fetch origin BRANCH`; \
                 in GitHub Actions, set `fetch-depth: 0`"
                )
            },
        )
    }

    /// What a change is compared with: the merge base of `since` and HEAD, else HEAD, else the empty tree.
    pub fn base(&self, since: Option<&str>) -> Result<String> {
        let Some(since) = since else {
            return self.commit("HEAD").or_else(|_| self.line(&["hash-object", "-t", "tree", "--stdin"]));
        };
        self.line(&["merge-base", &self.commit(since)?, "HEAD"]).or_else(|_| {
            match self.line(&["rev-parse", "--is-shallow-repository"])?.as_str() {
                "true" => bail!(
                    "this shallow clone lacks the merge base of `{since}` and HEAD. Run `git fetch --unshallow`; \
                     in GitHub Actions, set `fetch-depth: 0`"
                ),
                _ => bail!("`{since}` and HEAD share no history; give a branch that this one started from"),
            }
        })
    }

    /// The sorted paths within the root that differ from `base`: committed, staged, unstaged or untracked.
    pub fn changed(&self, base: &str) -> Result<Vec<String>> {
        let diff = ["diff", "--name-only", "-z", "--no-renames", "--no-ext-diff", "--relative"];
        let mut listed = self.ask(&["ls-files", "-z", "--others", "--exclude-standard"], Vec::new())?;
        for compared in [&[base, "--"][..], &["--cached", base, "--"]] {
            listed.extend(self.ask(&[&diff, compared].concat(), Vec::new())?);
        }
        let mut paths: Vec<_> = paths_in(&listed).collect();
        paths.sort_unstable();
        paths.dedup();
        Ok(paths)
    }

    /// The text of each path at `commit`, or `None` where it had no such file.
    pub fn texts(&self, commit: &str, paths: &[&str]) -> Result<Vec<Option<String>>> {
        // A name with a line break cannot be asked for, and counts as new.
        let request = |path: &&str| format!("{commit}:./{}\n", path.replace(['\n', '\r'], "/"));
        let answer = self.ask(&["cat-file", "--batch"], paths.iter().map(request).collect::<String>().into_bytes())?;
        let texts = batch_texts(&answer).filter(|texts| texts.len() == paths.len());
        texts.context("git cat-file gave an answer that cannot be read")
    }

    /// For each path, how many of the recent commits changed it. Without git or history, nothing.
    pub fn churn(root: &Path) -> FxHashMap<String, u32> {
        let limit = format!("--max-count={RECENT_COMMITS}");
        // The commit that starts a history, or a shallow clone, adds every file and says nothing.
        let log = ["log", &limit, "--no-merges", "--min-parents=1", "--format=", "--name-only", "-z", "--no-renames"];
        let has_history = root.ancestors().any(|folder| folder.join(".git").exists());
        let ask = || Git { root }.ask(&[&log[..], &["--no-show-signature", "--relative"]].concat(), Vec::new()).ok();
        let mut counts = FxHashMap::default();
        let listed = has_history.then(ask).flatten().unwrap_or_default();
        paths_in(&listed).for_each(|path| *counts.entry(path).or_default() += 1);
        counts
    }
}

fn paths_in(listed: &[u8]) -> impl Iterator<Item = String> {
    let names = listed.split(|&byte| byte == 0).filter(|name| !name.is_empty());
    names.map(|name| String::from_utf8_lossy(name).trim_end_matches('/').to_owned())
}

/// The paths in the output of `git diff --name-only`, or in a whole patch.
pub fn paths_of_diff(text: &str) -> Vec<String> {
    if !text.lines().any(|line| line.starts_with("diff --git ") || line.starts_with("+++ ")) {
        return text.split(['\n', '\0']).map(str::trim).filter(|line| !line.is_empty()).map(unquoted).collect();
    }
    let (mut paths, lines) = (Vec::new(), text.lines().collect::<Vec<_>>());
    let without_side = |name: &str| {
        let name = unquoted(name.split('\t').next().unwrap_or(name));
        name.strip_prefix("a/").or(name.strip_prefix("b/")).map_or(name.clone(), String::from)
    };
    for (at, line) in lines.iter().enumerate() {
        if let Some(name) = ["rename from ", "rename to ", "copy to "].iter().find_map(|it| line.strip_prefix(it)) {
            paths.push(unquoted(name));
        } else if let Some(names) = line.strip_prefix("diff --git ") {
            // Unless the file moved, its name stands twice, so even one with spaces ends in the middle.
            let halves =
                names.split_at_checked(names.len() / 2).map(|(old, new)| [old, new.trim_start()].map(without_side));
            paths.extend(halves.filter(|[old, new]| old == new).map(|[old, _]| old));
        } else if let (Some(old), [new, hunk, ..]) = (line.strip_prefix("--- "), &lines[at + 1..])
            && let Some(new) = new.strip_prefix("+++ ").filter(|_| hunk.starts_with("@@"))
        {
            paths.extend([old, new].map(without_side).into_iter().filter(|path| path != "/dev/null"));
        }
    }
    paths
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

/// Each object is `ID TYPE SIZE`, a line break, its bytes and a line break; or one line that ends in a word.
fn batch_texts(mut answer: &[u8]) -> Option<Vec<Option<String>>> {
    let mut texts = Vec::new();
    while !answer.is_empty() {
        let (header, rest) = answer.split_at(memchr::memchr(b'\n', answer)? + 1);
        let header = String::from_utf8_lossy(header);
        let mut words = header.split_whitespace().rev();
        answer = rest;
        texts.push(match words.next()?.parse::<usize>() {
            Ok(size) => {
                let bytes = rest.get(..size)?;
                answer = rest.get(size + 1..)?;
                (words.next() == Some("blob")).then(|| encoding_rs::UTF_8.decode(bytes).0.into_owned())
            }
            Err(_) => None,
        });
    }
    Some(texts)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn a_batch_gives_back_each_text_and_a_cut_one_never_more(
            texts in prop::collection::vec(prop::option::of("[a 1\n]{0,9}"), 0..4),
            cut in 0..40usize,
        ) {
            let object = |text: &Option<String>| match text {
                Some(text) => format!("id blob {}\n{text}\n", text.len()),
                None => "HEAD:./a 1 missing\n".into(),
            };
            let answer: String = texts.iter().map(object).collect();
            prop_assert_eq!(batch_texts(answer.as_bytes()), Some(texts.clone()));
            let part = batch_texts(&answer.as_bytes()[..cut.min(answer.len())]);
            prop_assert!(part.is_none_or(|part| texts.starts_with(&part)));
        }
    }
}
