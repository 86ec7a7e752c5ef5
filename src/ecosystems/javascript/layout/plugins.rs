//! Settings and plugins that change which file an import means, or that load code without one.

use serde_json::Value;

use super::aliases::Resolution;
use super::{Config, is_computed, items, possible_strings};

/// Packages that make Vite load the project's code where no import says so.
const LOADING_PLUGINS: &[&str] = &[
    "@cloudflare/vitest-pool-workers",
    "@nuxt/test-utils",
    "@rollup/plugin-alias",
    "@rollup/plugin-inject",
    "@storybook/addon-vitest",
    "unimport",
    "unplugin-auto-import",
    "unplugin-vue-components",
    "unplugin-vue-router",
    "vite-plugin-pages",
    "vite-plugin-vue-layouts",
];

/// Jest resolvers that follow only TypeScript's rules, which gapscan follows too.
const PLAIN_RESOLVERS: &[&str] =
    &["@nx/jest/plugins/resolver", "@nrwl/jest/plugins/resolver", "ts-jest-resolver", "jest-ts-webcompat-resolver"];

pub const REACT_NATIVE_PLATFORMS: &[&str] = &["ios", "android", "native", "web"];

/// How a config loads code in a way that is not modelled. `own` is the runner's part of `settings`.
pub fn unmodelled(config: &Config, resolution: &Resolution, settings: &Value, own: &Value) -> Option<String> {
    let resolver = &own["resolver"];
    if !resolver.is_null() && !resolver.as_str().is_some_and(|name| PLAIN_RESOLVERS.contains(&name)) {
        return Some("uses a custom resolver".into());
    }
    if !own["haste"]["hasteImplModulePath"].is_null() {
        return Some("names modules by rules of its own".into());
    }
    if let Some(plugin) = config.packages.iter().find(|package| LOADING_PLUGINS.contains(&package.as_str())) {
        return Some(format!("uses {plugin}, which loads code without an import"));
    }
    if has_hook(&settings["plugins"], "resolveId") || has_hook(&settings["resolve"]["alias"], "customResolver") {
        return Some("has a plugin that resolves imports".into());
    }
    if resolution.hides_aliases {
        return Some("computes its aliases".into());
    }
    let is_opaque = is_computed(settings) && settings.as_object().is_some_and(|fields| fields.len() == 1);
    is_opaque.then(|| "cannot be read without running it".into())
}

fn has_hook(value: &Value, hook: &str) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| has_hook(item, hook)),
        Value::Object(fields) => fields.iter().any(|(key, field)| key == hook || has_hook(field, hook)),
        _ => false,
    }
}

/// The words that mark a variant of a module, as `ios` does in `button.ios.js`.
pub fn platforms(settings: &Value, own: &Value) -> Vec<String> {
    let mut platforms = possible_strings(&own["haste"]["platforms"]);
    platforms.extend(possible_strings(&own["haste"]["defaultPlatform"]));
    if !platforms.is_empty() {
        platforms.push("native");
    }
    if own["preset"].as_str().is_some_and(|preset| preset.contains("react-native") || preset.contains("expo")) {
        platforms.extend(REACT_NATIVE_PLATFORMS);
    }
    for extensions in [&own["moduleFileExtensions"], &settings["resolve"]["extensions"]] {
        for extension in items(extensions).iter().flat_map(possible_strings) {
            platforms.extend(extension.trim_start_matches('.').rsplit_once('.').map(|(platform, _)| platform));
        }
    }
    platforms.into_iter().map(String::from).collect()
}
