//! Loads every tsconfig of the project, with the configs that it extends.

use std::sync::Arc;

use oxc_resolver::{ResolveError, ResolveOptions, ResolverGeneric, TsConfig};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::workspace::{Mount, Workspace, mounted};
use crate::analysis::resolve::tree::Tree;
use crate::ecosystems::javascript::layout::is_tsconfig;
use crate::scan::index::Index;
use crate::workspace::error::Diagnostic;
use crate::workspace::paths;

/// Those of one folder.
#[derive(Default)]
pub struct TsConfigs {
    /// `tsconfig.json` comes first.
    pub loaded: Vec<Arc<TsConfig>>,
    pub is_broken: bool,
    /// What stands before the star in the keys of their `paths`, where that is anything.
    path_starts: Vec<String>,
}

impl TsConfigs {
    /// Whether a key of their `paths` other than `*` fits an import.
    pub fn have_path_for(&self, specifier: &str) -> bool {
        let mut all_paths = self.loaded.iter().filter_map(|config| config.compiler_options.paths.as_ref());
        self.path_starts.iter().any(|start| specifier.starts_with(start))
            || (!specifier.contains('*') && all_paths.any(|paths| paths.contains_key(specifier)))
    }
}

pub fn paths_in<'t>(index: &Index, tree: &'t Tree) -> Vec<&'t str> {
    let json_files = tree.between("", ".json").map(|node| tree.path(node));
    json_files.filter(|path| is_tsconfig(paths::file_name(path)) && index.others.contains(path)).collect()
}

/// Returns them by folder, and tells the workspace where they put their output.
pub fn load(
    index: &Index,
    workspace: &Arc<Workspace>,
    diagnostics: &mut Vec<Diagnostic>,
) -> FxHashMap<String, TsConfigs> {
    let mut files = paths_in(index, &workspace.tree);
    files.sort_by_key(|path| path.len());
    let options = ResolveOptions {
        condition_names: ["node", "import"].map(String::from).into(),
        extensions: [".js", ".json"].map(String::from).into(),
        symlinks: false,
        node_path: false,
        ..ResolveOptions::default()
    };
    let loader = ResolverGeneric::new_with_file_system(Mount(Arc::clone(workspace)), options);
    let results: Vec<_> = files.par_iter().map(|path| loader.resolve_tsconfig(mounted(path))).collect();

    let mut by_folder = FxHashMap::<String, TsConfigs>::default();
    let mut outputs = FxHashMap::default();
    for (path, loaded) in files.into_iter().zip(results) {
        let folder = paths::parent(path);
        let configs = by_folder.entry(folder.into()).or_default();
        if let Some(error) = harmful_error(workspace, &loaded) {
            let why = error.to_string().replace(&*mounted("").to_string_lossy(), "");
            let message = format!("cannot be read whole ({why}), so more tests are selected than may be needed");
            diagnostics.push(Diagnostic::new(path, message));
            configs.is_broken = true;
        }
        let Ok(config) = loaded else { continue };
        let output = config.compiler_options.out_dir.as_ref().map(|dir| config.directory().join(dir));
        if let Some(output) = output.and_then(|dir| workspace.unmounted(&dir)).filter(|dir| dir != folder) {
            outputs.entry(output).or_insert(folder.to_owned());
        }
        for key in config.compiler_options.paths.iter().flat_map(|paths| paths.keys()) {
            let start = key.split_once('*').map(|(start, _)| start).filter(|start| !start.is_empty());
            configs.path_starts.extend(start.map(String::from));
        }
        configs.loaded.push(config);
    }
    workspace.outputs.get_or_init(|| outputs);
    by_folder
}

/// A base that is only not installed, such as `@tsconfig/node20`, does no harm: it has no paths into this project.
fn harmful_error<'e>(
    workspace: &Workspace,
    loaded: &'e Result<Arc<TsConfig>, ResolveError>,
) -> Option<&'e ResolveError> {
    let config = match loaded {
        Ok(config) => config,
        Err(error) => return Some(error),
    };
    config.diagnostics().iter().map(|problem| &problem.error).find(|error| match error {
        ResolveError::TsconfigNotFound(base) => {
            workspace.unmounted(base).is_some_and(|base| !base.contains("node_modules"))
        }
        _ => true,
    })
}
