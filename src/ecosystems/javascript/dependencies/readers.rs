//! The code that reads a `package.json`.

use std::collections::BTreeSet;

use crate::analysis::dependencies::{Concern, files_in, fits_any};
use crate::analysis::imports::Why;
use crate::analysis::trail::Trail;
use crate::ecosystems::Language;
use crate::scan::facts::Sym;
use crate::workspace::paths;

/// Libraries that find and read a manifest for their caller.
const READING_LIBRARIES: &str = "\
    read-pkg read-pkg-up read-package-up pkg-up package-up pkg-types pkginfo read-package-json* @npmcli/package-json \
    find-package-json @manypkg/get-packages meow";

/// What configs take from manifests, to set up aliases and to tell what is external.
const KEYS_OF_CONFIGS: [&str; 7] =
    ["exports", "imports", "name", "main", "workspaces", "dependencies", "peerDependencies"];

/// Adds the code that imports the manifest, or that may open it and be concerned by the changed `keys`.
pub fn add(keys: &BTreeSet<&str>, concern: &mut Concern) {
    let (index, graph) = (&*concern.analysis.index, concern.analysis.imports());
    let clause = match keys.first() {
        Some(key) => format!("changes in `{key}`"),
        None => "changes in its layout".into(),
    };
    let importers = graph.tree.find(concern.path).map(|node| graph.importers(node)).unwrap_or_default();
    let importers: Vec<_> = importers.iter().filter_map(|node| node.as_code(index)).collect();
    concern.add_users(&clause, "imports", &importers);

    let configs = index.layout.suites.iter().filter_map(|suite| index.find(suite.config.as_deref()?));
    let of_configs = Trail::forward(graph, configs, |why| why == Why::Import);
    let (name, folder) = (Sym::of("package.json"), paths::parent(concern.path));
    let mut readers = Vec::new();
    for (id, file) in index.files_with_ids().filter(|(_, file)| file.facts.named_files.contains(&name)) {
        let text = (concern.read)(&file.path).unwrap_or_default();
        // A file whose only such strings are imports is known to read just those manifests.
        let imported = file.facts.imports.iter().filter(|it| it.specifier.ends_with("/package.json"));
        let is_only_importer =
            imported.filter(|it| !it.specifier.contains('*')).count() >= text.matches("package.json").count();
        let is_unconcerned_config = of_configs.has(id.into()) && takes_only_other_keys(&text, keys);
        if !is_only_importer && !is_unconcerned_config {
            readers.push(id);
        }
    }
    for (id, file) in files_in(index, folder, Language::JavaScript) {
        if file.facts.imports.iter().any(|import| fits_any(READING_LIBRARIES, &import.specifier)) {
            readers.push(id);
        }
    }
    concern.add_users(&clause, "may read", &readers);
}

/// Whether a config is seen to take certain keys from a manifest, and has none of the changed ones as a word.
fn takes_only_other_keys(text: &str, changed: &BTreeSet<&str>) -> bool {
    let text = text.replace("module.exports", "");
    let words: BTreeSet<_> = text.split(|c: char| !c.is_alphanumeric() && !"_-$".contains(c)).collect();
    KEYS_OF_CONFIGS.iter().any(|key| text.contains(&format!(".{key}"))) && words.is_disjoint(changed)
}
