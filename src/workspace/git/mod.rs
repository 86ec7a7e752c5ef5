//! Asks git itself what changed.

mod changes;
mod churn;
mod diff;
pub mod state;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail};

use super::paths;
pub use diff::paths_of_diff;

/// How many commits count as recent.
pub const RECENT_COMMITS: usize = 200;

/// What git sets for a hook. They hold only for the folder in which the hook started.
const LOCATING_VARIABLES: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];
/// Each overrides a setting with which git would trust what it remembers of a file.
const SETTINGS: [&str; 4] =
    ["core.fsmonitor=false", "core.trustctime=true", "core.checkStat=default", "diff.autoRefreshIndex=true"];

pub struct Git {
    root: PathBuf,
    /// A `.git` lies at or above the root, so git needs no variable to find the repository.
    is_in_checkout: bool,
}

impl Git {
    fn at(root: &Path) -> Self {
        Self { root: root.to_owned(), is_in_checkout: super::root::repository(root).is_some() }
    }

    pub fn open(root: &Path) -> Result<Self> {
        let git = Self::at(root);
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
        for setting in SETTINGS {
            command.args(["-c", setting]);
        }
        command.args(arguments).current_dir(&self.root).env("GIT_LITERAL_PATHSPECS", "1");
        if self.is_in_checkout {
            for variable in LOCATING_VARIABLES {
                command.env_remove(variable);
            }
        }
        // A partial clone would otherwise fetch what it lacks, and nothing here may use the network.
        command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_OPTIONAL_LOCKS", "0");
        tracing::debug!("running git {} in {}", arguments.join(" "), self.root.display());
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
            return self.commit("HEAD").or_else(|_| self.empty_tree());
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

    /// When a commit was made. `None` for the empty tree, which is the base before the first commit.
    pub fn time_of(&self, commit: &str) -> Option<jiff::Timestamp> {
        self.line(&["log", "-1", "--no-show-signature", "--format=%cI", commit, "--"]).ok()?.parse().ok()
    }

    fn empty_tree(&self) -> Result<String> {
        self.line(&["hash-object", "-t", "tree", "--stdin"])
    }

    /// The paths that git tracks within `root`, each followed by a zero byte. Without git, nothing.
    pub fn tracked(root: &Path) -> String {
        let git = Self::at(root);
        if !git.is_in_checkout {
            return String::new();
        }
        let listed = git.ask(&["ls-files", "-z", "--recurse-submodules"], Vec::new()).unwrap_or_default();
        String::from_utf8(listed).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }

    /// The text of each path at `commit`, or `None` where it had no such file.
    pub fn texts(&self, commit: &str, files: &[&str]) -> Result<Vec<Option<String>>> {
        let mut texts = self.own_texts(commit, files)?;
        // The repository has no text for a file of a submodule, so those are asked of the submodule.
        let mut by_submodule = BTreeMap::<_, Vec<_>>::new();
        for (at, file) in files.iter().enumerate().filter(|(at, _)| texts[*at].is_none()) {
            let folders = paths::ancestors(paths::parent(file));
            if let Some(outermost) = folders.filter(|folder| !folder.is_empty() && self.is_checkout(folder)).last() {
                by_submodule.entry(outermost).or_default().push(at);
            }
        }
        for (folder, positions) in by_submodule {
            let Some(pinned) = self.pinned_commit(commit, folder)? else { continue };
            let inner = Self::at(&self.root.join(folder));
            if inner.commit(&pinned).is_err() {
                bail!(
                    "the submodule {folder} lacks its earlier commit {pinned:.10}; run `git fetch` in it, \
                     with `--unshallow` if it is shallow"
                );
            }
            let within: Vec<_> = positions.iter().filter_map(|&at| paths::within(folder, files[at])).collect();
            for (at, text) in positions.into_iter().zip(inner.texts(&pinned, &within)?) {
                texts[at] = text;
            }
        }
        Ok(texts)
    }

    fn own_texts(&self, commit: &str, paths: &[&str]) -> Result<Vec<Option<String>>> {
        // A name with a line break cannot be asked for, and counts as new.
        let request = |path: &&str| format!("{commit}:./{}\n", path.replace(['\n', '\r'], "/"));
        let answer = self.ask(&["cat-file", "--batch"], paths.iter().map(request).collect::<String>().into_bytes())?;
        let texts = batch_texts(&answer).filter(|texts| texts.len() == paths.len());
        texts.context("git cat-file gave an answer that cannot be read")
    }
}

fn paths_in(listed: &[u8]) -> impl Iterator<Item = String> {
    let names = listed.split(|&byte| byte == 0).filter(|name| !name.is_empty());
    names.map(|name| String::from_utf8_lossy(name).trim_end_matches('/').to_owned())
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
