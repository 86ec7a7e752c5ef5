//! Plugins that import code by convention. The config that sets one up counts as importing all that it may.

use serde_json::Value;

use super::settings::{self, CALLS};
use crate::scan::facts::Facts;
use crate::workspace::paths;

const SCRIPTS: &str = "*.{js,jsx,mjs,ts,tsx,mts}";

/// The folders from which Nuxt imports or runs code, each also within `app`.
const NUXT_FOLDERS: &str = "{components,composables,layouts,middleware,pages,plugins,stores,utils,shared,server/utils}";

/// Globs as `import.meta.glob` takes them: one with a leading slash starts in the file's package.
pub fn globs(path: &str, text: &str, facts: &Facts) -> Vec<String> {
    let imports = |start: &str| facts.imports.iter().any(|import| import.specifier.starts_with(start));
    let mut globs = Vec::new();
    if imports("@nuxt/test-utils/config") {
        for home in ["", "/app"] {
            globs.push(format!("{home}/{NUXT_FOLDERS}/**/*"));
            globs.push(format!("{home}/{{app.vue,app.config.*,nuxt.config.*}}"));
        }
    }
    if imports("unplugin-") || imports("unimport/") || imports("vite-plugin-pages") {
        let module = settings::exported(path, text, &|_| None).unwrap_or_default();
        for call in module[CALLS].as_array().into_iter().flatten() {
            let scanned = scanned_by(call["module"].as_str().unwrap_or_default(), &call["options"]);
            globs.extend(scanned.iter().map(|glob| anchored(path, glob)));
        }
    }
    globs
}

/// The files that a plugin scans with these options.
fn scanned_by(module: &str, options: &Value) -> Vec<String> {
    let folders = |key: &str, default: &'static str| {
        let given = places(&options[key]);
        if given.is_empty() && !default.is_empty() { vec![default] } else { given }
    };
    let mut globs = Vec::new();
    match module.split('/').next().unwrap_or_default() {
        "unplugin-auto-import" | "unimport" => {
            for place in folders("dirs", "") {
                // It may be a folder, a glob of folders or a glob of files.
                globs.extend([place.into(), format!("{place}/{SCRIPTS}"), format!("{place}/*/index.*")]);
            }
        }
        "unplugin-vue-components" => {
            let mut extensions = places(&options["extensions"]);
            extensions.push("vue");
            let extensions = extensions.join(",");
            globs.extend(folders("dirs", "src/components").iter().map(|it| format!("{it}/**/*.{{{extensions}}}")));
            globs.extend(folders("globs", "").into_iter().map(String::from));
        }
        "unplugin-vue-router" => {
            globs.extend(folders("routesFolder", "src/pages").iter().map(|it| format!("{it}/**/*.vue")));
        }
        "vite-plugin-pages" => {
            globs.extend(folders("dirs", "src/pages").iter().map(|it| format!("{it}/**/*.{{vue,svelte,jsx,tsx}}")));
        }
        _ => {}
    }
    globs
}

/// The strings of an option, each of which may be wrapped in an object. Leaving out an exclusion only widens.
fn places(option: &Value) -> Vec<&str> {
    match option {
        Value::String(place) if !place.starts_with('!') => vec![place.trim_end_matches('/')],
        Value::Array(items) => items.iter().flat_map(places).collect(),
        Value::Object(_) => ["glob", "dir", "src"].iter().flat_map(|&key| places(&option[key])).collect(),
        _ => Vec::new(),
    }
}

/// A path that the config built from its own place starts at the project's root. Any other starts at Vite's.
fn anchored(config: &str, glob: &str) -> String {
    match paths::follow("", glob).filter(|_| glob.starts_with('/')) {
        Some(whole) => format!("./{}", paths::from_folder(paths::parent(config), &whole)),
        None if glob.starts_with("../") => glob.into(),
        None => format!("/{glob}"),
    }
}
