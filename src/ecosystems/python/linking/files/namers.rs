//! The code that names a file in a string, whole or with computed parts.

use rayon::prelude::*;

use crate::analysis::impact::ReadText;
use crate::analysis::select::Parts;
use crate::ecosystems::Language;
use crate::ecosystems::python::syntax::strings::{self, Written};
use crate::scan::facts::Sym;
use crate::scan::index::{File, FileId, Index};
use crate::scan::outline::{DefId, DefKind, MODULE};
use crate::workspace::paths;

/// Whether a name, in which a `*` is any text, may stand for the file at `path`. It is not known from which folder
/// the name starts.
pub fn may_name(shape: &str, path: &str) -> bool {
    let shape = shape.trim_start_matches("./").trim_start_matches("../");
    let (path, mut parts) = (format!("/{path}"), shape.trim_start_matches('/').split('*'));
    let first = parts.next().unwrap_or_default();
    let Some(last) = parts.next_back() else { return path.ends_with(&format!("/{first}")) };
    let Some((_, mut rest)) = path.split_once(&format!("/{first}")) else { return false };
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}

/// The strings of all Python code that may name one of some files.
pub struct Strings<'i> {
    index: &'i Index,
    all: Vec<(FileId, Written)>,
}

impl<'i> Strings<'i> {
    /// `None` if some code that may name one cannot be read. Only files that have one of `words` are parsed.
    pub fn read(index: &'i Index, words: &[&str], read: ReadText) -> Option<Self> {
        let in_file = |(id, file): (usize, &File)| {
            if file.language != Language::Python {
                return Some(Vec::new());
            }
            let text = read(&file.path)?;
            if !words.iter().any(|word| text.contains(word)) {
                return Some(Vec::new());
            }
            let strings = strings::find(&text, file.role).filter(|_| file.facts.problem.is_none())?;
            let is_defined = |string: &Written| string.owner.index() < file.facts.outline.defs.len();
            strings.into_iter().map(|it| is_defined(&it).then_some((FileId::new(id), it))).collect()
        };
        let by_file: Option<Vec<_>> = index.files.par_iter().enumerate().map(in_file).collect();
        Some(Self { index, all: by_file?.into_iter().flatten().collect() })
    }

    /// The definitions with a string that may stand for the file.
    pub fn naming(&self, path: &str) -> Vec<(FileId, DefId)> {
        self.owners(|_, string| is_telling(string) && may_name(&string.shape, path))
    }

    pub fn owners(&self, is_wanted: impl Fn(&File, &Written) -> bool) -> Vec<(FileId, DefId)> {
        let wanted = self.all.iter().filter(|(file, string)| is_wanted(self.index.file(*file), string));
        wanted.map(|(file, string)| (*file, string.owner)).collect()
    }
}

/// `*/*` and `*s` fit many paths, but are seldom meant as one.
pub fn is_telling(string: &Written) -> bool {
    let letters = string.shape.chars().filter(|character| character.is_alphanumeric()).count();
    string.is_rendered || !string.shape.contains('*') || (letters >= 2 && string.shape.contains(['/', '.']))
}

/// Adds definitions as code that may behave otherwise.
pub fn add_owners(index: &Index, owners: &[(FileId, DefId)], parts: &mut Parts) {
    for &(id, def) in owners {
        let file = index.file(id);
        let is_function = file.facts.outline.defs[def.index()].kind == DefKind::Function;
        match index.function_defined_by(id, def).filter(|_| is_function) {
            Some(function) => parts.functions.push(function),
            None if def == MODULE => parts.modules.push(id),
            None => parts.definitions.push((id, def)),
        }
    }
}

/// The code in other languages that has the file's name in a string.
pub fn in_other_languages(index: &Index, path: &str) -> Vec<FileId> {
    let name = Sym::of(paths::file_name(path));
    let has_name = |file: &File| file.language != Language::Python && file.facts.named_files.contains(&name);
    index.files_with_ids().filter(|(_, file)| has_name(file)).map(|(id, _)| id).collect()
}
