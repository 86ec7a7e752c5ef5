//! What the aliases of gapscan.toml, of the runners and of tsconfig make of an import.

use super::{Resolver, distinct};
use crate::analysis::resolve::Nodes;
use crate::ecosystems::Language;
use crate::ecosystems::javascript::layout::aliases::{Alias, Resolution};
use crate::workspace::layout::Layout;
use crate::workspace::layout::packages::PackageId;
use crate::workspace::paths;

/// The candidates for a specifier, nearest config first.
#[derive(Default)]
pub struct Aliased {
    pub by_runner: Vec<String>,
    pub by_tsconfig: Vec<String>,
    /// Targets that name a package instead of a path.
    pub packages: Vec<String>,
    /// One of the aliases surely meant a file of the project.
    pub is_meant: bool,
}

pub fn has_regex(layout: &Layout) -> bool {
    layout
        .suites
        .iter()
        .flat_map(|suite| &Resolution::of(suite).aliases)
        .any(|alias| !matches!(alias, Alias::Prefix(..)))
}

fn replace_prefix(specifier: &str, prefix: &str, target: &str) -> Option<String> {
    let rest = specifier.strip_prefix(prefix)?;
    if rest.is_empty() || rest.starts_with('/') {
        return Some(format!("{target}{rest}"));
    }
    prefix.ends_with('/').then(|| format!("{target}/{rest}"))
}

fn apply(alias: &Alias, specifier: &str) -> Option<String> {
    let (regex, target) = match alias {
        Alias::Prefix(prefix, target) => return replace_prefix(specifier, prefix, target),
        Alias::Part(regex, target) | Alias::Whole(regex, target) => (regex, target),
    };
    let range = regex.find(specifier)?.range();
    let groups = regex.captures_iter(specifier).next()?;
    // Without braces, the letters after `$1` would count as part of the group's name.
    let target =
        (0..10).fold(target.clone(), |text, group| text.replace(&format!("${group}"), &format!("${{{group}}}")));
    let replacement = groups.interpolate_string(specifier, &target);
    match alias {
        Alias::Part(..) if !replacement.starts_with('/') => {
            Some([&specifier[..range.start], &replacement, &specifier[range.end..]].concat())
        }
        Alias::Part(..) => Some(replacement + &specifier[range.end..]),
        _ => Some(replacement),
    }
}

impl Resolver<'_> {
    fn aliased_by_runners(&self, folder: &str, specifier: &str) -> Aliased {
        let mut aliased = Aliased::default();
        for (_, suite) in self.index.layout.suites_above(folder, Language::JavaScript) {
            for target in Resolution::of(suite).aliases.iter().filter_map(|alias| apply(alias, specifier)) {
                if !target.starts_with(['.', '/']) {
                    aliased.packages.push(target);
                } else if target.starts_with('/') {
                    aliased.by_runner.extend(paths::follow("", &target));
                    // Vite reads a leading slash as its own root.
                    aliased.by_runner.extend(paths::follow(&suite.dir, &format!(".{target}")));
                } else if specifier.starts_with('.') {
                    aliased.by_runner.extend(paths::follow(folder, &target));
                } else {
                    aliased.by_runner.extend(paths::follow(&suite.dir, &target));
                }
            }
        }
        aliased
    }

    /// The files that runners load in place of a relative import, such as a stub for an image.
    pub(super) fn replaced(&self, folder: &str, importer: PackageId, specifier: &str) -> Nodes {
        let aliased = self.aliased_by_runners(folder, specifier);
        let by_package = aliased.packages.iter().flat_map(|name| self.in_named_package(importer, name));
        distinct(aliased.by_runner.iter().filter_map(|path| self.at(path)).chain(by_package))
    }

    pub(super) fn aliased(&self, folder: &str, specifier: &str) -> Aliased {
        let mut aliased = self.aliased_by_runners(folder, specifier);
        let own = self.index.config.aliases.iter().rev();
        let own = own.filter_map(|(prefix, target)| paths::follow("", &replace_prefix(specifier, prefix, target)?));
        aliased.by_runner.splice(0..0, own);
        aliased.is_meant = !aliased.by_runner.is_empty();
        aliased.is_meant |= self.tsconfigs_above(folder).any(|configs| configs.have_path_for(specifier));
        for config in self.tsconfigs_above(folder).flat_map(|it| &it.loaded) {
            let candidates = config.resolve_path_alias_or_base_url(specifier);
            aliased.by_tsconfig.extend(candidates.iter().filter_map(|path| self.workspace.unmounted(path)));
        }
        let is_installed = aliased.by_runner.iter().chain(&aliased.by_tsconfig).any(|it| it.contains("node_modules"));
        aliased.is_meant &= !is_installed;
        aliased
    }
}
