//! Compares two versions of a source: which lines differ, and which functions.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::scan::facts::{Facts, Function};
use crate::scan::index::{FileId, FunctionId, Index};
use crate::scan::lines;

/// A source as it was before a change. A new file has an empty text.
pub struct OldSource {
    /// The file that it is now, unless it was deleted.
    pub file: Option<FileId>,
    pub text: String,
    pub facts: Facts,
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

/// The functions that left their files. One that turns up in another file with the same text has only moved.
pub struct RemovedFunctions {
    count_by_digest: FxHashMap<u64, usize>,
}

impl RemovedFunctions {
    pub fn new(index: &Index, old_sources: &[OldSource]) -> Self {
        let mut count_by_digest = FxHashMap::default();
        for old in old_sources {
            let kept = digests(old.file.map_or(&[], |file| &index.file(file).facts.functions));
            for function in old.facts.functions.iter().filter(|function| !kept.contains(&function.digest)) {
                *count_by_digest.entry(function.digest).or_default() += 1;
            }
        }
        Self { count_by_digest }
    }

    /// Whether a function with this text was removed. Each removal explains one arrival, and no more.
    fn take(&mut self, digest: u64) -> bool {
        match self.count_by_digest.get_mut(&digest) {
            Some(count) if *count > 0 => {
                *count -= 1;
                true
            }
            _ => false,
        }
    }
}

fn digests(functions: &[Function]) -> FxHashSet<u64> {
    functions.iter().map(|function| function.digest).collect()
}

impl Edit {
    /// Compares `old` with `text`, which is what `file` holds now.
    pub fn new(index: &Index, file: FileId, text: &str, old: &OldSource, removed: &mut RemovedFunctions) -> Self {
        let old_digests = digests(&old.facts.functions);
        let old_names: FxHashSet<_> = old.facts.functions.iter().map(|function| &function.qualified_name).collect();
        let mut touched = Vec::new();
        let mut added = Vec::new();
        for id in index.functions_of(file) {
            let function = index.function(id).1;
            if old_digests.contains(&function.digest) || removed.take(function.digest) {
                continue;
            }
            touched.push(id);
            if !old_names.contains(&function.qualified_name) {
                added.push(id);
            }
        }
        let only_in = changed_bodies(index, file, text, old);
        Self { file, lines: changed_lines(&old.text, text), touched, added, only_in }
    }
}

/// The ranges of `new` that replace lines of `old`, counted from 1. Line endings make no difference.
fn changed_lines(old: &str, new: &str) -> Vec<Range<u32>> {
    let mut input = InternedInput::default();
    input.update_before(old.lines());
    input.update_after(new.lines());
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);
    diff.hunks().map(|hunk| hunk.after.start + 1..hunk.after.end + 1).collect()
}

/// The outermost functions whose bodies differ, if all the text around those bodies is the same.
fn changed_bodies(index: &Index, file: FileId, text: &str, old: &OldSource) -> Option<Vec<FunctionId>> {
    let facts = &index.file(file).facts;
    let is_as_scanned = facts.digest == lines::digest(text);
    if old.facts.problem.is_some() || facts.problem.is_some() || !is_as_scanned {
        return None;
    }
    let before = Pieces::of(&old.text, &old.facts.functions);
    let after = Pieces::of(text, &facts.functions);
    if before.between_bodies != after.between_bodies {
        return None;
    }
    let first_function = index.functions_of(file).start();
    let changed = before.bodies.iter().zip(&after.bodies).filter(|(old, new)| old.digest != new.digest);
    Some(changed.map(|(_, new)| first_function.plus(new.position)).collect())
}

/// A text, cut into the bodies of its outermost functions and what stands between them.
#[derive(Default)]
struct Pieces {
    bodies: Vec<Body>,
    /// The digests of the text before each body, and of the text after the last.
    between_bodies: Vec<u64>,
}

struct Body {
    /// Its function's position among those of the file.
    position: usize,
    digest: u64,
}

impl Pieces {
    fn of(text: &str, functions: &[Function]) -> Self {
        let mut in_order: Vec<_> = functions.iter().enumerate().collect();
        in_order.sort_by_key(|(_, function)| (function.body_start, function.end));
        let mut pieces = Self::default();
        let mut done = 0;
        for (position, function) in in_order {
            let body = function.body_start as usize..function.end as usize;
            let is_nested = body.start < done;
            if !is_nested {
                pieces.between_bodies.push(lines::digest(&text[done..body.start]));
                done = body.end;
                pieces.bodies.push(Body { position, digest: lines::digest(&text[body]) });
            }
        }
        pieces.between_bodies.push(lines::digest(&text[done..]));
        pieces
    }
}
