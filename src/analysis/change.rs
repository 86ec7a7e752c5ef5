//! Compares two versions of a source: which lines differ, and which functions.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::scan::facts::{Facts, Function};
use crate::scan::index::{FileId, FunctionId, Index};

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
        Self { file, lines: changed_lines(&old.text, text), touched, added }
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
