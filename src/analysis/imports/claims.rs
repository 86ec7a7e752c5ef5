//! The lines of gapscan.toml that replace what gapscan would assume: `only_loads` and `only_read_by`.

use crate::analysis::resolve::tree::Tree;
use crate::analysis::resolve::{Resolved, Target};
use crate::scan::index::Index;
use crate::workspace::config::{self, Claim, Depends};
use crate::workspace::error::Diagnostic;

/// The positions in `Config::depends` of those that are believed.
pub struct Claims(Vec<usize>);

impl Claims {
    /// A list with a pattern that matches nothing is mistyped or out of date, and would lose tests if it were believed.
    pub fn check(index: &Index, tree: &Tree, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let mut believed = Vec::new();
        for (position, declared) in index.config.depends.iter().enumerate() {
            let unmatched = match declared.claim {
                Claim::Nothing => continue,
                Claim::OnlyLoads => declared.on.unmatched(tree.nodes().map(|node| tree.path(node))),
                Claim::OnlyReadBy => declared.tests.unmatched(index.runnable().map(|(_, test)| &*test.path)),
            };
            let (key, wanted) =
                if declared.claim == Claim::OnlyLoads { ("only_loads", "file") } else { ("only_read_by", "test") };
            match unmatched {
                Some(pattern) => {
                    let message =
                        format!("lists `{pattern}` in {key}, which is no {wanted}, so its line narrows nothing");
                    diagnostics.push(Diagnostic::new(config::FILE, message));
                }
                None => believed.push(position),
            }
        }
        Self(believed)
    }

    fn of_kind<'c>(&'c self, index: &'c Index, claim: Claim) -> impl Iterator<Item = &'c Depends> {
        self.0.iter().map(|&position| &index.config.depends[position]).filter(move |it| it.claim == claim)
    }

    /// Whether all that a file's processes and unknown imports load is declared.
    pub fn has_loads_of(&self, index: &Index, path: &str) -> bool {
        self.of_kind(index, Claim::OnlyLoads).any(|declared| declared.tests.matches(path))
    }

    /// Whether all tests are declared that read a file without importing or naming it. Settings concern every test.
    pub fn has_readers_of(&self, index: &Index, path: &str) -> bool {
        self.of_kind(index, Claim::OnlyReadBy).any(|declared| declared.on.matches(path))
            && index.languages().settings_of(path).is_none()
            && path != config::FILE
    }

    /// An unknown import of such a file leads to nothing but what is declared. `resolved` is by file.
    pub fn settle_imports(&self, index: &Index, resolved: &mut [Box<[Resolved]>]) {
        for (file, imports) in index.files.iter().zip(resolved) {
            if !self.has_loads_of(index, &file.path) {
                continue;
            }
            for import in imports.iter_mut().filter(|it| matches!(it.target, Target::Anything | Target::Unresolved(_)))
            {
                import.target = Target::External;
            }
        }
    }
}
