//! Finds the files whose only tests are those that a macro of another file defines. Macros are matched by name alone.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{File, Index};
use crate::scan::facts::Sym;
use crate::scan::syntax::Role;
use crate::workspace::layout::collected::Collected;

impl Index {
    /// Returns whether any file has become a test, or ceased to be one. `has_cases` is true of those that stay tests
    /// since a run found some in them.
    pub(super) fn settle_tests_of_macros(&mut self, has_cases: impl Fn(&str) -> bool) -> bool {
        if !self.languages().iter().any(|language| language.ecosystem().is_compiled()) {
            return false;
        }
        let with_tests = macros_with_tests(&self.files);
        let mut has_changed = false;
        for file in &mut self.files {
            let Some(macros) = &file.facts.macros else { continue };
            if file.facts.has_inline_tests || file.role == Role::Runnable || has_cases(&file.path) {
                continue;
            }
            let has_tests = file.role != Role::ImportOnly && macros.invoked.iter().any(|it| with_tests.contains(it));
            let suite = has_tests.then(|| self.layout.runs_inline_tests(&file.path, file.language)).flatten();
            let collected = suite.map_or(Collected::No, Collected::By);
            has_changed |= std::mem::replace(&mut file.collected, collected) != collected;
        }
        has_changed
    }
}

/// Also those that only invoke one.
fn macros_with_tests(files: &[File]) -> FxHashSet<Sym> {
    let (mut waiting, mut invokers) = (Vec::<Sym>::new(), FxHashMap::<Sym, Vec<Sym>>::default());
    for macros in files.iter().filter_map(|file| file.facts.macros.as_deref()) {
        waiting.extend(&macros.with_tests);
        for &(outer, inner) in &macros.nested {
            invokers.entry(inner).or_default().push(outer);
        }
    }
    let mut found = FxHashSet::default();
    while let Some(name) = waiting.pop() {
        found.insert(name);
        waiting.extend(invokers.remove(&name).unwrap_or_default());
    }
    found
}
