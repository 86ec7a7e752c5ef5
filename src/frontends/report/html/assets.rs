//! The page's style and script, from web/.

pub const STYLE: &str = concat!(
    include_str!("../../../../web/style/base.css"),
    include_str!("../../../../web/style/overview.css"),
    include_str!("../../../../web/style/code.css"),
);

/// Each comes after those that it imports.
const MODULES: &[&str] = &[
    include_str!("../../../../web/script/dom.js"),
    include_str!("../../../../web/script/words.js"),
    include_str!("../../../../web/script/data.js"),
    include_str!("../../../../web/script/address.js"),
    include_str!("../../../../web/script/levels.js"),
    include_str!("../../../../web/script/summary.js"),
    include_str!("../../../../web/script/squarify.js"),
    include_str!("../../../../web/script/treemap.js"),
    include_str!("../../../../web/script/search.js"),
    include_str!("../../../../web/script/paging.js"),
    include_str!("../../../../web/script/function_lists.js"),
    include_str!("../../../../web/script/mutants.js"),
    include_str!("../../../../web/script/requirements.js"),
    include_str!("../../../../web/script/omissions.js"),
    include_str!("../../../../web/script/source.js"),
    include_str!("../../../../web/script/trace.js"),
    include_str!("../../../../web/script/code_page.js"),
    include_str!("../../../../web/script/navigation.js"),
    include_str!("../../../../web/script/main.js"),
];

/// A page that is one file cannot import, so the modules are joined into one. For that, each import is one line and
/// renames nothing, and no two modules have the same name at their top level.
pub fn script() -> String {
    let lines = MODULES.iter().flat_map(|module| module.lines());
    lines.filter(|line| !line.starts_with("import ")).collect::<Vec<_>>().join("\n")
}
