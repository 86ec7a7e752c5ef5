//! A change to a file that no test sees by convention, such as a workflow or a licence, concerns only its readers.
//!
//! Such files have the same few names everywhere. So a string with the name counts only if it can mean this file.

use rayon::prelude::*;

use super::ReadText;
use crate::analysis::Analysis;
use crate::analysis::imports::Why;
use crate::analysis::select::{Changed, Extent, Parts};
use crate::analysis::trail::Trail;
use crate::ecosystems::Language;
use crate::scan::facts::{ImportKind, Sym};
use crate::scan::index::{File, FileId, Index};
use crate::scan::outline::UseKind;
use crate::workspace::layout::unseen::{self, Unseen};
use crate::workspace::paths;

/// Narrows the files of this kind that still count as changed as a whole.
pub fn narrow(analysis: &Analysis, read: ReadText, changed: &mut Changed) {
    let whole = changed.par_iter_mut().filter(|(_, extent)| extent.parts().is_none());
    whole.for_each(|(path, extent)| {
        if let Some(parts) = parts_of(analysis, path, read) {
            *extent = Extent::Parts(parts);
        }
    });
}

fn parts_of(analysis: &Analysis, path: &str, read: ReadText) -> Option<Parts> {
    let (index, graph) = (&*analysis.index, analysis.imports());
    let unseen = unseen::unseen(index.languages(), path)?;
    if Language::ALL.into_iter().any(|it| graph.links(it).why_any_test_may_read(index, graph, path).is_some()) {
        return None;
    }
    // Settings that are written as code are code like any other, once a test loads them.
    if index.find(path).is_some_and(|file| is_loaded_by_test(analysis, file)) {
        return None;
    }
    let wanted = Wanted::new(index, path, unseen);
    let mut parts = Parts { is_unseen: true, ..Parts::default() };
    for (id, file) in index.files_with_ids() {
        let is_reader = if wanted.is_read_through_tool(file, read) {
            parts.modules.push(id);
            true
        } else {
            add_readers(analysis, id, &wanted.lines_naming_it(file, read), &mut parts)
        };
        if is_reader && parts.reasons.is_empty() && leads_to_test(analysis, id, |_| true) {
            parts.reasons.push(format!("{} may read {path}, so the tests that use it are selected.", file.path));
        }
    }
    if unseen::is_page(path) {
        let package = index.layout.packages.holding(path);
        let may_open_it = |test: &File| test.package == package && index.runner_of(test).starts_browser();
        parts.tests.extend(index.runnable().filter(|(_, test)| may_open_it(test)).map(|(id, _)| id));
    }
    Some(parts)
}

fn is_loaded_by_test(analysis: &Analysis, file: FileId) -> bool {
    leads_to_test(analysis, file, Why::is_certain)
}

fn leads_to_test(analysis: &Analysis, file: FileId, follows: fn(Why) -> bool) -> bool {
    let loaders = Trail::backward(analysis.imports(), [file].into_iter(), follows);
    loaders.found.iter().any(|node| node.as_test(&analysis.index).is_some())
}

/// Adds the functions on some lines of a file, or else the file. Says whether there are any lines.
fn add_readers(analysis: &Analysis, file: FileId, lines: &[u32], parts: &mut Parts) -> bool {
    if lines.is_empty() {
        return false;
    }
    let functions: Option<Vec<_>> = lines.iter().map(|&line| analysis.index.function_at(file, line)).collect();
    match functions {
        Some(functions) if is_loaded_by_test(analysis, file) => parts.functions.extend(functions),
        _ => parts.modules.push(file),
    }
    true
}

/// The changed file, and the words by which code may speak of it.
struct Wanted<'w> {
    index: &'w Index,
    path: &'w str,
    unseen: Unseen<'w>,
    words: Vec<Word>,
}

/// The last segment of a string that may lead to the file.
struct Word {
    text: String,
    sym: Sym,
    /// The folder in which the word must be looked up to lead there.
    folder: String,
    kind: WordKind,
}

#[derive(Clone, Copy, PartialEq)]
enum WordKind {
    Name,
    /// As `*.md`. Folders may lie between the one that is written and the file.
    Glob,
    /// The tool's own folder, or one within it, which code may list.
    Folder,
}

impl<'w> Wanted<'w> {
    fn new(index: &'w Index, path: &'w str, unseen: Unseen<'w>) -> Self {
        let word = |text: &str, of: &str, kind| Word {
            text: text.into(),
            sym: Sym::of(text),
            folder: paths::parent(of).into(),
            kind,
        };
        let mut words = vec![word(paths::file_name(path), path, WordKind::Name)];
        words.push(word(&format!("*{}", paths::split_extension(path).1), path, WordKind::Glob));
        let is_tools = |folder: &&str| folder.split('/').any(|name| Some(name) == unseen.folder);
        for folder in paths::ancestors(paths::parent(path)).filter(is_tools) {
            words.push(word(paths::file_name(folder), folder, WordKind::Folder));
        }
        Self { index, path, unseen, words }
    }

    /// Whether the file imports or starts a tool whose settings changed.
    fn is_read_through_tool(&self, file: &File, read: ReadText) -> bool {
        let tools = self.unseen.tools;
        if tools.is_empty() {
            return false;
        }
        let is_tool = |specifier: &str| specifier.split(['/', '.']).next().is_some_and(|it| tools.contains(&it));
        let mut imports = file.facts.imports.iter().filter(|import| import.kind == ImportKind::Plain);
        let starts_tool = || {
            let is_named = |text: String| text.split(|c: char| !c.is_alphanumeric() && c != '-').any(is_tool);
            file.role.is_test() && file.facts.starts_process && read(&file.path).is_none_or(is_named)
        };
        (imports.any(|import| is_tool(&import.specifier)) || starts_tool())
            && unseen::unseen(self.index.languages(), &file.path).is_none()
    }

    /// The lines on which a string may lead to the changed file. Line 0 stands for one that cannot be found.
    fn lines_naming_it(&self, file: &File, read: ReadText) -> Vec<u32> {
        let mut lines = Vec::new();
        for word in self.words.iter().filter(|word| word.is_in_string_of(file)) {
            if unseen::unseen(self.index.languages(), &file.path).is_some()
                || file.language.ecosystem().is_declaration_file(&file.path)
            {
                break;
            }
            let Some(text) = read(&file.path).filter(|text| text.contains(&word.text)) else { return vec![0] };
            for (number, line) in (1..).zip(text.lines()) {
                let mut strings = line.match_indices(&word.text).filter_map(|(at, _)| word.written_folder(line, at));
                if strings.any(|written| self.may_lead_to_it(file, &text, word, &written)) {
                    lines.push(number);
                }
            }
        }
        lines
    }

    /// `written` are the folders that the string has before the word.
    fn may_lead_to_it(&self, file: &File, text: &str, word: &Word, written: &[&str]) -> bool {
        let folders: Vec<_> = word.folder.split('/').collect();
        if !written.is_empty() {
            return match word.kind {
                WordKind::Glob => folders.windows(written.len()).any(|some| some == written),
                // The string may start above the project's root.
                _ => folders.ends_with(written) || word.folder.is_empty() && self.is_roots_name(written),
            };
        }
        // The folder is computed, or is written in another string.
        if let Some(own_folder) = self.unseen.folder {
            return text.contains(own_folder);
        }
        // A source that lists files by their kind lists its own data, and not what lies at the top of the project.
        if word.kind == WordKind::Glob && word.folder.is_empty() && !file.role.is_test() {
            return !file.path.contains('/');
        }
        let is_above = paths::within(&word.folder, &file.path).is_some();
        let is_in_package = paths::within(&self.index.layout.packages.get(file.package).dir, self.path).is_some();
        let mut segments = text.split(['"', '\'', '`', '/']);
        is_in_package || is_above || segments.any(|segment| folders.contains(&segment))
    }

    fn is_roots_name(&self, written: &[&str]) -> bool {
        self.index.root.ends_with(written.join("/"))
    }
}

impl Word {
    fn is_in_string_of(&self, file: &File) -> bool {
        if file.facts.named_files.binary_search(&self.sym).is_ok() {
            return true;
        }
        // The outline keeps a string of one word, such as `LICENSE`, as the name of a member.
        let mut uses = file.facts.outline.uses.iter();
        !self.text.contains(['.', '*']) && uses.any(|used| used.kind == UseKind::Member && used.id == self.sym.0)
    }

    /// If the word at this place ends a string, the literal folders that lead up to it in that string.
    fn written_folder<'l>(&self, line: &'l str, at: usize) -> Option<Vec<&'l str>> {
        const QUOTES: [char; 3] = ['"', '\'', '`'];
        let (before, after) = (&line[..at], &line[at + self.text.len()..]);
        if !after.starts_with(QUOTES) || !before.ends_with(|c| QUOTES.contains(&c) || c == '/' || c == '\\') {
            return None;
        }
        let mut segments: Vec<_> = before.rsplit(QUOTES).next()?.split(['/', '\\']).collect();
        segments.retain(|segment| !matches!(*segment, "" | "."));
        if self.kind == WordKind::Glob {
            segments.pop_if(|segment| *segment == "**");
        }
        let is_literal = |it: &&str| *it != ".." && it.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
        let literal = segments.iter().copied().rev().take_while(is_literal).count();
        Some(segments.split_off(segments.len() - literal))
    }
}
