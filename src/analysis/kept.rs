//! What an analysis hands on to that of the same project after an edit. Each part lives as long as it can:
//!
//! | part | is made anew when |
//! | --- | --- |
//! | the tree | files are added or removed: see [`Reusable`] |
//! | the import graph | the tree, the layout, the text of a file that is not code, or a file's imports change |
//! | the call graph | the import graph or a file's definitions change; new uses within a body are patched in |
//! | the mentions | the import graph, a file's definitions or a test file change |
//!
//! Whatever is kept equals what would be made anew, down to the order of its edges.

use std::sync::{Arc, OnceLock};

use super::calls::CallGraph;
use super::imports::ImportGraph;
use super::mentions::Mentions;
use super::resolve::tree::Reusable;
use super::{Analysis, edit};
use crate::scan::index::Index;
use crate::scan::index::update::{Edited, Update};

#[derive(Default)]
pub struct Kept {
    tree: Reusable,
    imports: Option<ImportGraph>,
    calls: Option<CallGraph>,
    mentions: Option<Mentions>,
}

impl Analysis {
    /// Lets go of the index, so that it can be updated.
    pub fn into_kept(self) -> Kept {
        let tree = self.tree.get().map_or(self.reusable, |tree| tree.reusable());
        Kept {
            tree,
            imports: self.imports.into_inner(),
            calls: self.calls.into_inner(),
            mentions: self.mentions.into_inner(),
        }
    }

    /// The analysis of an index that has had `update` since `kept` was taken.
    pub fn resume(index: Arc<Index>, kept: Kept, update: &Update) -> Self {
        let _stage = tracing::info_span!("resume").entered();
        let mut analysis = Self { reusable: kept.tree.after(update), ..Self::new(Arc::clone(&index)) };
        let Some(imports) = kept.imports.filter(|imports| still_holds(imports, &index, update)) else {
            return analysis;
        };
        tracing::debug!("the import graph is kept");
        let edited_files = || update.edited.iter().map(|edited| edited.file);
        if update.edited.iter().all(|edited| edit::keeps_definitions(&edited.before, &index.file(edited.file).facts)) {
            if let Some(calls) = kept.calls.and_then(|calls| calls.patched(&index, &imports, edited_files())) {
                tracing::debug!("the call graph is kept");
                analysis.calls = OnceLock::from(calls);
            }
            let has_links = |it: &Edited| index.file(it.file).has_test_code() || !it.before.test_code.is_empty();
            if let Some(mentions) = kept.mentions
                && !update.edited.iter().any(has_links)
            {
                analysis.mentions = OnceLock::from(mentions);
            }
        }
        analysis.tree = OnceLock::from(Arc::clone(&imports.tree));
        analysis.imports = OnceLock::from(imports);
        analysis
    }
}

fn still_holds(imports: &ImportGraph, index: &Index, update: &Update) -> bool {
    let Update { edited, added, removed, others_changed, edited_others, layout_changed } = update;
    let keeps_imports = |Edited { file, before }: &Edited| {
        let file = index.file(*file);
        edit::keeps_imports(before, &file.facts) && imports.links(file.language).holds_after_edit(file, before)
    };
    let has_same_files = added.is_empty() && removed.is_empty() && !others_changed;
    has_same_files && edited_others.is_empty() && !layout_changed && edited.iter().all(keeps_imports)
}
