//! Which files differ from a commit, whatever git has been told to overlook.

use anyhow::Result;

use super::{Git, paths_in};
use crate::workspace::paths;

const SUBMODULE_MODE: &str = "160000";
const LINK_MODE: &str = "120000";
/// Few enough for the command line of any system.
const PATHS_PER_COMMAND: usize = 100;

/// A line of `git ls-files -v --stage`.
struct Staged<'s> {
    /// `S` for skip-worktree, and lower case for assume-unchanged.
    tag: &'s str,
    mode: &'s str,
    object: &'s str,
    path: &'s str,
}

impl<'s> Staged<'s> {
    fn parse(line: &'s str) -> Option<Self> {
        let (fields, path) = line.split_once('\t')?;
        let mut fields = fields.split(' ');
        Some(Self { tag: fields.next()?, mode: fields.next()?, object: fields.next()?, path })
    }
}

impl Git {
    /// The sorted paths within the root that differ from `base`: committed, staged, unstaged or untracked. A submodule
    /// stands for the files that differ within it.
    pub fn changed(&self, base: &str) -> Result<Vec<String>> {
        let (reported, staged) =
            rayon::join(|| self.reported(base), || self.ask(&["ls-files", "-z", "-v", "--stage"], Vec::new()));
        let mut changed = reported?;
        let staged = staged?;
        let staged = String::from_utf8_lossy(&staged);
        let mut repositories = Vec::new();
        let mut overlooked = Vec::new();
        for entry in staged.split('\0').filter_map(Staged::parse) {
            if entry.mode == SUBMODULE_MODE {
                repositories.push(entry.path.to_owned());
            } else if matches!(entry.tag, "h" | "S" | "s") && entry.mode != LINK_MODE {
                overlooked.push(entry);
            }
        }
        changed.extend(self.edited_among(&overlooked)?);

        let untracked = self.ask(&["ls-files", "-z", "--others", "--exclude-standard"], Vec::new())?;
        for path in paths_in(&untracked) {
            // git lists an untracked repository as its folder. The walk enters it, unless it is in a dot-folder.
            if self.is_checkout(&path) && !paths::in_dot_folder(&paths::join(&path, ".git")) {
                repositories.push(path.clone());
            }
            changed.push(path);
        }
        repositories.dedup();
        for folder in repositories {
            self.expand(&folder, base, &mut changed)?;
        }
        changed.sort_unstable();
        changed.dedup();
        Ok(changed)
    }

    /// What `git diff` lists, for the working tree and for the index.
    fn reported(&self, base: &str) -> Result<Vec<String>> {
        let diff =
            ["diff", "--name-only", "-z", "--no-renames", "--no-ext-diff", "--relative", "--ignore-submodules=dirty"];
        let mut listed = Vec::new();
        for compared in [&[base, "--"][..], &["--cached", base, "--"]] {
            listed.extend(self.ask(&[&diff, compared].concat(), Vec::new())?);
        }
        Ok(paths_in(&listed).collect())
    }

    /// Those that differ from the index, among files at which git does not look.
    fn edited_among(&self, overlooked: &[Staged]) -> Result<Vec<String>> {
        let mut edited = Vec::new();
        let mut present = Vec::new();
        for entry in overlooked {
            if self.root.join(entry.path).is_file() {
                present.push(entry);
            } else if entry.tag == "h" {
                // A missing skip-worktree file is not deleted: that is how a sparse checkout leaves files out.
                edited.push(entry.path.to_owned());
            }
        }
        for batch in present.chunks(PATHS_PER_COMMAND) {
            let mut arguments = vec!["hash-object", "--"];
            arguments.extend(batch.iter().map(|entry| entry.path));
            for (entry, object) in batch.iter().zip(self.line(&arguments)?.lines()) {
                if entry.object != object {
                    edited.push(entry.path.to_owned());
                }
            }
        }
        Ok(edited)
    }

    /// Replaces a submodule in `changed` by its changed files. Where those cannot be told it stays, and so widens
    /// a selection.
    fn expand(&self, folder: &str, base: &str, changed: &mut Vec<String>) -> Result<()> {
        if !self.is_checkout(folder) {
            return Ok(());
        }
        let inner = Git::at(&self.root.join(folder));
        let pinned = self.pinned_commit(base, folder)?;
        let known = pinned.as_deref().and_then(|commit| inner.commit(commit).ok());
        let is_exact = known.is_some() || pinned.is_none();
        let files = inner.changed(&known.map_or_else(|| inner.empty_tree(), Ok)?)?;
        if is_exact && !files.is_empty() {
            changed.retain(|path| path != folder);
        }
        changed.extend(files.iter().map(|file| paths::join(folder, file)));
        Ok(())
    }

    pub(super) fn is_checkout(&self, folder: &str) -> bool {
        self.root.join(folder).join(".git").exists()
    }

    /// The commit at which `base` has the submodule in `folder`, if it has one there.
    pub(super) fn pinned_commit(&self, base: &str, folder: &str) -> Result<Option<String>> {
        let entry = self.line(&["ls-tree", base, "--", folder])?;
        match entry.split_whitespace().collect::<Vec<_>>()[..] {
            [SUBMODULE_MODE, _, commit, ..] => Ok(Some(commit.to_owned())),
            _ => Ok(None),
        }
    }
}
