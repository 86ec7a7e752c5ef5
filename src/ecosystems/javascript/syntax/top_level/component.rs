//! A Vue or Svelte component as declarations: those of its scripts, and its markup as all the rest.

use crate::ecosystems::javascript::syntax::{Script, scripts_of};
use crate::scan::syntax::ParseFailure;
use crate::scan::syntax::top_level::{Loading, TopLevel};

pub fn read(path: &str, text: &str) -> Result<TopLevel, ParseFailure> {
    let scripts: Vec<_> = scripts_of(text).filter(|script| !script.code.is_empty()).collect();
    // The scripts keep their offsets, and all around them becomes blank.
    let mut code: Vec<_> = text.bytes().map(|byte| if byte == b'\n' { byte } else { b' ' }).collect();
    for Script { code: range, .. } in &scripts {
        code[range.clone()].copy_from_slice(text[range.clone()].as_bytes());
        code[range.end] = b';';
    }
    let name = if scripts.iter().any(Script::has_jsx) { "component.tsx" } else { "component.ts" };
    let mut top_level = super::read(name, &String::from_utf8_lossy(&code))?;
    top_level.has_markup = true;
    // Macros make code of types.
    top_level.spelling.types.clear();

    let mut done = 0;
    for range in scripts.iter().map(|script| script.code.clone()).chain(std::iter::once(text.len()..text.len())) {
        let markup = text[done..range.start].replace("\r\n", "\n");
        top_level.spelling.add_literal(done as u32..range.start as u32, markup.as_bytes());
        // The semicolon that was put after the script belongs to its last statement.
        done = text.len().min(range.end + 1);
    }
    for script in scripts.iter().filter(|script| runs_for_each_instance(path, script)) {
        for declaration in top_level.declarations.iter_mut().filter(|it| it.import.is_none()) {
            if script.code.contains(&(declaration.range.start as usize)) {
                declaration.loading = Loading::Inert;
            }
        }
    }
    Ok(top_level)
}

/// Otherwise it runs once, on import.
fn runs_for_each_instance(path: &str, script: &Script) -> bool {
    let has = |word: &str| script.attributes.split([' ', '\n', '\r', '\t', '=', '"', '\'']).any(|it| it == word);
    if path.ends_with(".svelte") { !script.attributes.contains("context") && !has("module") } else { has("setup") }
}
