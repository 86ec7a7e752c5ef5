//! Finds the switches that compile. One that does not would keep all the others from being built.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;

use super::overlay::Overlay;
use super::toolchain::Toolchain;
use crate::ecosystems::go::copies::switches;
use crate::scan::lines::Lines;

/// The compiler finds some faults only once those of an earlier stage are gone.
const MAX_ROUNDS: usize = 6;

/// The switched copies without the switches that do not compile, by the paths of their originals. A file is left out
/// if its fault lies in no switch.
pub fn that_compile(go: &Toolchain, root: &Path, work: &Path) -> Result<BTreeMap<PathBuf, String>> {
    let mut by_folder = BTreeMap::<PathBuf, BTreeMap<_, _>>::new();
    for (original, text) in Overlay::of_folder(root, &work.join("switched")).texts()? {
        by_folder.entry(original.parent().unwrap_or(root).into()).or_default().insert(original, text);
    }
    let mut all = BTreeMap::new();
    for (folder, texts) in by_folder {
        all.append(&mut mend_package(go, &folder, texts, work)?);
    }
    Ok(all)
}

fn mend_package(
    go: &Toolchain,
    folder: &Path,
    mut texts: BTreeMap<PathBuf, String>,
    work: &Path,
) -> Result<BTreeMap<PathBuf, String>> {
    let own = TempDir::new_in(work)?;
    for _ in 0..MAX_ROUNDS {
        let spread = texts.iter().map(|(original, text)| (original.clone(), switches::with_true_lines(text))).collect();
        let overlay = Overlay::of_texts(&spread, own.path())?;
        let file = overlay.write(&own.path().join("overlay.json"))?;
        // This compiles the package and links nothing. With `-e` the compiler goes on after its tenth error.
        let Err(complaint) = go.ask(folder, Some(&file), &["list", "-export", "-gcflags=-e", "."])? else {
            return Ok(texts);
        };
        let mut faulty_lines = BTreeMap::<_, BTreeSet<_>>::new();
        for fault in overlay.faults(&complaint, folder) {
            faulty_lines.entry(fault.original).or_default().insert(fault.line);
        }
        if faulty_lines.is_empty() {
            break;
        }
        for (original, lines) in faulty_lines {
            let dropped = switches_on(&spread[&original], &lines);
            if let Some(text) = texts.remove(&original).filter(|_| !dropped.is_empty()) {
                texts.insert(original, switches::without(&text, |number| dropped.contains(&number)));
            }
        }
    }
    Ok(BTreeMap::new())
}

fn switches_on(copy: &str, faulty_lines: &BTreeSet<u32>) -> BTreeSet<u32> {
    let (lines, mut numbers) = (Lines::new(copy), BTreeSet::new());
    for (number, part) in switches::parts(copy) {
        if faulty_lines.range(lines.line_of(part.start as u32)..=lines.line_of(part.end as u32)).next().is_some() {
            numbers.insert(number);
        }
    }
    numbers
}
