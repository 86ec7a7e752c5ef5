//! pip's lists of requirements. They have no tree, unless the tool that compiled one left `# via` comments.

use std::collections::{BTreeMap, BTreeSet};

use super::Context;
use super::locks::{Distribution, link};
use super::users::{self, Changes};
use crate::analysis::dependencies::Concern;
use crate::ecosystems::Language;
use crate::ecosystems::python::layout::project_name;
use crate::workspace::paths;

/// Whether it is a list for pip, or one that is compiled into such a list.
pub fn is_list(path: &str) -> bool {
    let (stem, extension) = paths::split_extension(paths::file_name(path));
    let is_named = stem.split(['-', '_', '.']).any(|word| matches!(word, "requirements" | "constraints"));
    matches!(extension, ".txt" | ".in") && (is_named || paths::file_name(paths::parent(path)) == "requirements")
}

pub fn compare(context: Context, old: &str, new: &str, concern: &mut Concern) -> Option<()> {
    let (mut old, mut new) = (List::parse(old)?, List::parse(new)?);
    let names: BTreeSet<_> = old.pins.keys().chain(new.pins.keys()).cloned().collect();
    // Both get the comments of both, so that a comment alone changes nothing.
    let via: Vec<_> = old.via.iter().chain(&new.via).cloned().collect();
    let mut indirect = BTreeSet::new();
    let mut direct = BTreeSet::new();
    for Via { pin, dependent } in via {
        let is_kept = |name: &str| old.pins.contains_key(name) && new.pins.contains_key(name);
        if !names.contains(&dependent) {
            direct.insert(pin);
            continue;
        }
        if is_kept(&dependent) {
            for list in [&mut old, &mut new] {
                list.pins.get_mut(&dependent)?.needs.insert(pin.clone());
            }
        }
        indirect.insert(pin);
    }
    direct.extend(names.difference(&indirect).cloned());

    let changed = link(&old.pins, old.options).differences(&link(&new.pins, new.options), |_, _| true)?.anywhere;
    let packages = &context.analysis.index.layout.packages;
    let home = packages.get(packages.holding_code(paths::parent(concern.path), Some(Language::Python))).dir.clone();
    users::add(context, Changes { home, changed, direct, present: names, has_trees: false }, concern);
    Some(())
}

#[derive(Default)]
struct List {
    pins: BTreeMap<String, Distribution>,
    via: Vec<Via>,
    /// The lines that name no distribution: other lists, indexes, folders.
    options: String,
}

#[derive(Clone)]
struct Via {
    pin: String,
    /// A distribution, or else the list or project that asked for the pin.
    dependent: String,
}

impl List {
    fn parse(text: &str) -> Option<Self> {
        let mut list = Self::default();
        let mut last_pin = None;
        let mut is_in_via = false;
        let mut joined = String::new();
        for line in text.trim_start_matches('\u{feff}').lines().chain([""]) {
            if let Some(start) = line.strip_suffix('\\').filter(|_| !line.trim_start().starts_with('#')) {
                joined += start;
                continue;
            }
            let line = std::mem::take(&mut joined) + line;
            let (code, comment) = split_comment(&line);
            if !code.is_empty() {
                last_pin = list.add(code)?;
            }
            // `# via a, b`, or `# via` with one name on each of the lines that follow.
            let after_via = comment.trim().strip_prefix("via").filter(|rest| rest.is_empty() || rest.starts_with(' '));
            is_in_via = after_via.is_some() || (is_in_via && code.is_empty() && comment.starts_with("  "));
            if let Some(pin) = last_pin.as_ref().filter(|_| is_in_via) {
                let dependents = after_via.unwrap_or(comment).split(',').map(str::trim);
                // A constraint asks for nothing.
                for dependent in dependents.filter(|it| !it.is_empty() && !it.starts_with("-c ")) {
                    list.via.push(Via { pin: pin.clone(), dependent: project_name(dependent) });
                }
            }
        }
        Some(list)
    }

    /// Returns the name that a line pins, if it pins one. The outer `None` is for a line that pip would refuse.
    fn add(&mut self, line: &str) -> Option<Option<String>> {
        let name = project_name(line);
        let rest = line.get(name.len()..)?.trim_start();
        let is_archive =
            [".whl", ".tar.gz", ".zip"].iter().any(|end| line.ends_with(end)) && !rest.starts_with(['@', '[']);
        if line.starts_with(['-', '.', '/', '$']) || rest.starts_with([':', '/', '+', '\\']) || is_archive {
            self.options += &(line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n");
            return Some(None);
        }
        if name.is_empty() || !(rest.is_empty() || rest.starts_with(['=', '<', '>', '!', '~', '[', '(', ';', '@', '-']))
        {
            return None;
        }
        let mut words = rest.split_whitespace();
        let mut requirement = String::new();
        while let Some(word) = words.next() {
            // The hashes of a release only vouch for it. Those of an address tell what is there.
            match word {
                _ if rest.contains('@') => requirement += word,
                "--hash" => _ = words.next(),
                _ if word.starts_with("--hash=") => {}
                _ => requirement += word,
            }
        }
        let pin = self.pins.entry(name.clone()).or_default();
        pin.versions.extend(requirement.split(';').next()?.split_once("==").map(|(_, version)| version.to_owned()));
        pin.details.insert(requirement.replace('"', "'"));
        Some(Some(name))
    }
}

/// A comment starts at a `#` that comes first or after white space.
fn split_comment(line: &str) -> (&str, &str) {
    let mut marks = line.match_indices('#').map(|(at, _)| at);
    match marks.find(|&at| at == 0 || line[..at].ends_with(char::is_whitespace)) {
        Some(at) => (line[..at].trim(), &line[at + 1..]),
        None => (line.trim(), ""),
    }
}
