//! What an edit to one file leaves as it was, and so which parts of the analysis outlive it.

use crate::scan::facts::{Facts, Function, Import};
use crate::scan::outline::{Binding, Def, DefId, DefKind, Outline, Ref, Referent, Use, UseKind};

/// Whether the file stands in the import graph as it did.
pub fn keeps_imports(before: &Facts, now: &Facts) -> bool {
    // Every field is named, so that a new one cannot be overlooked.
    let Facts {
        imports,
        outline,
        has_test_functions,
        starts_process,
        is_framework_settings,
        has_inline_tests,
        // The import graph reads none of these.
        functions: _,
        cases: _,
        test_code: _,
        macros: _,
        requirements: _,
        site: _,
        named_files: _,
        excluded: _,
        digest: _,
        outer_digest: _,
        problem: _,
    } = before;
    let is_same = |a: &Import, b: &Import| a.specifier == b.specifier && a.kind == b.kind && a.names == b.names;
    all_pairs(imports, &now.imports, is_same)
        && outline.stars == now.outline.stars
        && *has_test_functions == now.has_test_functions
        && *starts_process == now.starts_process
        && *is_framework_settings == now.is_framework_settings
        && *has_inline_tests == now.has_inline_tests
}

/// Whether a file that keeps its imports also looks the same to all other files: only what its code uses differs.
pub fn keeps_definitions(before: &Facts, now: &Facts) -> bool {
    let Outline { defs, exports, affixes, uses: _, bindings: _, stars: _ } = &before.outline;
    let outlines = Versions { before: &before.outline, now: &now.outline };
    all_pairs(defs, &now.outline.defs, |a, b| Def { uses_end: b.uses_end, ..*a } == *b)
        && all_pairs(&before.functions, &now.functions, |a: &Function, b| a.name() == b.name())
        && all_pairs(exports, &now.outline.exports, |a, b| a.0 == b.0 && outlines.mean_the_same(a.1, b.1))
        && *affixes == now.outline.affixes
        && DefId::enumerate(defs).all(|(id, def)| def.kind != DefKind::Class || outlines.extend_the_same(id))
}

fn all_pairs<T>(before: &[T], now: &[T], is_same: impl Fn(&T, &T) -> bool) -> bool {
    before.len() == now.len() && before.iter().zip(now).all(|(a, b)| is_same(a, b))
}

/// Two outlines with the same definitions and imports. A body that takes one more name from an import may shift the
/// numbers of the bindings.
struct Versions<'v> {
    before: &'v Outline,
    now: &'v Outline,
}

impl Versions<'_> {
    fn mean_the_same(&self, before: Ref, now: Ref) -> bool {
        match (before.referent(), now.referent()) {
            (Referent::Binding(before), Referent::Binding(now)) => self.bind_the_same(before, now),
            _ => before == now,
        }
    }

    fn bind_the_same(&self, mut before: u32, mut now: u32) -> bool {
        loop {
            match (self.before.bindings[before as usize], self.now.bindings[now as usize]) {
                (Binding::Attribute(old_owner, old_name), Binding::Attribute(owner, name)) => {
                    if old_name != name {
                        return false;
                    }
                    (before, now) = (old_owner, owner);
                }
                (old_start, start) => return old_start == start,
            }
        }
    }

    /// Whether a class has the same bases and metaclass.
    fn extend_the_same(&self, class: DefId) -> bool {
        let header = |outline: &Outline| -> Vec<Use> {
            let is_in_header = |it: &Use| matches!(it.kind, UseKind::Base | UseKind::Metaclass | UseKind::LibraryBase);
            outline.uses_of(class).iter().copied().filter(is_in_header).collect()
        };
        let is_same = |a: &Use, b: &Use| {
            a.kind == b.kind && (a.kind == UseKind::LibraryBase || self.mean_the_same(Ref(a.id), Ref(b.id)))
        };
        all_pairs(&header(self.before), &header(self.now), is_same)
    }
}
