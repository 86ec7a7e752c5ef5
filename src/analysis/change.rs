//! A change: the files that differ from a base, and within them the lines and functions.

use std::ops::Range;

use anyhow::Result;
use imara_diff::{Algorithm, Diff, InternedInput};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::scan::facts::{Facts, Function};
use crate::scan::index::{FileId, FunctionId, Index};
use crate::scan::lines;
use crate::scan::syntax::{self, Role};
use crate::workspace::git::Git;
use crate::workspace::{paths, walk};

/// gapscan's own files are no part of a change.
const OWN_FOLDERS: [&str; 2] = [".gapscan", ".gapproof"];

pub struct Change {
    commit: String,
    /// The base in words.
    base: String,
    /// Sorted.
    pub paths: Vec<String>,
}

/// How one source differs from the base.
pub struct Edit {
    pub file: FileId,
    /// The new and changed lines, counted from 1.
    pub lines: Vec<Range<u32>>,
    /// Functions whose text is new. One that only moved is not.
    pub touched: Vec<FunctionId>,
    /// Those of them that the file did not have under that name.
    pub added: Vec<FunctionId>,
    /// If nothing differs outside the bodies of functions, those functions.
    pub only_in: Option<Vec<FunctionId>>,
}

impl Change {
    /// Without `since`, the uncommitted change.
    pub fn read(index: &Index, since: Option<&str>) -> Result<Self> {
        let git = Git::open(&index.root)?;
        let commit = git.base(since)?;
        let mut paths = git.changed(&commit)?;
        paths.retain(|path| OWN_FOLDERS.iter().all(|own| paths::within(own, path).is_none()));
        let base = since.map_or("HEAD".into(), |since| format!("{commit:.10}, the merge base of {since} and HEAD"));
        Ok(Self { commit, base, paths })
    }

    /// What to tell the user if nothing differs.
    pub fn notice(&self) -> Option<String> {
        self.paths.is_empty().then(|| format!("Nothing differs from {}.", self.base))
    }

    pub fn edits(&self, index: &Index) -> Result<Vec<Edit>> {
        let is_source = |path: &&str| match index.find(path) {
            Some(file) => index.file(file).role == Role::Source,
            None => crate::ecosystems::Language::of(path).is_some() && !index.root.join(path).exists(),
        };
        let paths: Vec<_> = self.paths.iter().map(String::as_str).filter(is_source).collect();
        let read = |(path, text): (&&str, Option<String>)| {
            let text = text.unwrap_or_default();
            let facts = crate::ecosystems::Language::of(path)
                .map(|language| syntax::extract(path, &text, language, Role::Source));
            (text, facts.unwrap_or_default())
        };
        let old: Vec<_> =
            paths.par_iter().zip(Git::open(&index.root)?.texts(&self.commit, &paths)?).map(read).collect();
        let mut gone = FxHashMap::<u64, usize>::default();
        for (path, (_, facts)) in paths.iter().zip(&old) {
            let kept = digests(index.find(path).map_or(&[], |file| &index.file(file).facts.functions));
            facts
                .functions
                .iter()
                .filter(|it| !kept.contains(&it.digest))
                .for_each(|it| *gone.entry(it.digest).or_default() += 1);
        }
        let present = paths.iter().zip(&old).filter_map(|(path, old)| Some((index.find(path)?, old)));
        Ok(present.map(|(file, (text, facts))| Edit::new(index, file, text, facts, &mut gone)).collect())
    }
}

fn digests(functions: &[Function]) -> FxHashSet<u64> {
    functions.iter().map(|function| function.digest).collect()
}

impl Edit {
    /// `gone` counts the functions that left their files, by their text.
    fn new(index: &Index, file: FileId, old_text: &str, old: &Facts, gone: &mut FxHashMap<u64, usize>) -> Self {
        let new = &index.file(file).facts;
        let text = walk::read_text(&index.root.join(&*index.file(file).path)).unwrap_or_default();
        let (kept, names) =
            (digests(&old.functions), FxHashSet::from_iter(old.functions.iter().map(|it| &it.qualified_name)));
        let mut has_moved = |digest| gone.get_mut(&digest).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
        let is_touched = |&id: &FunctionId| {
            let digest = index.function(id).1.digest;
            !kept.contains(&digest) && !has_moved(digest)
        };
        let touched: Vec<_> = index.functions_of(file).filter(is_touched).collect();
        let added =
            touched.iter().copied().filter(|&id| !names.contains(&index.function(id).1.qualified_name)).collect();
        let is_known = old.problem.is_none() && new.problem.is_none() && new.digest == lines::digest(&text);
        let only_in = is_known.then(|| changed_bodies((old_text, &old.functions), (&text, &new.functions))).flatten();
        let first = index.functions_of(file).start;
        Self {
            file,
            lines: hunks(old_text, &text).into_iter().map(|(_, new)| new).collect(),
            touched,
            added,
            only_in: only_in.map(|positions| positions.into_iter().map(|at| first + at).collect()),
        }
    }
}

/// The ranges of lines that were replaced, old and new, counted from 1. Line endings make no difference.
pub fn hunks(old: &str, new: &str) -> Vec<(Range<u32>, Range<u32>)> {
    let mut input = InternedInput::default();
    input.update_before(old.lines());
    input.update_after(new.lines());
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);
    let from_one = |lines: Range<u32>| lines.start + 1..lines.end + 1;
    diff.hunks().map(|hunk| (from_one(hunk.before), from_one(hunk.after))).collect()
}

/// The positions of the outermost functions whose bodies differ, if all the text around those bodies is the same.
fn changed_bodies(old: (&str, &[Function]), new: (&str, &[Function])) -> Option<Vec<u32>> {
    /// Each body's position, the hash of the text before it, and its own hash. The last entry is the file's tail.
    fn pieces((text, functions): (&str, &[Function])) -> Vec<(u32, u64, u64)> {
        let mut bodies: Vec<_> =
            (0..).zip(functions).map(|(at, it)| (it.body_start as usize, it.end as usize, at)).collect();
        bodies.sort_unstable();
        let (mut pieces, mut done) = (Vec::new(), 0);
        for (start, end, at) in bodies.into_iter().chain([(text.len(), text.len(), 0)]) {
            if start >= done {
                pieces.push((at, lines::digest(&text[done..start]), lines::digest(&text[start..end])));
                done = end;
            }
        }
        pieces
    }
    let (old, new) = (pieces(old), pieces(new));
    let is_same_around = old.iter().map(|piece| piece.1).eq(new.iter().map(|piece| piece.1));
    is_same_around.then(|| old.iter().zip(&new).filter(|(old, new)| old.2 != new.2).map(|(_, new)| new.0).collect())
}
