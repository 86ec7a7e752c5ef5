//! Which mutants a run is about.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::analysis::change::Edit;
use crate::ecosystems::Language;
use crate::evidence::diff::Change;
use crate::evidence::measured::{Key, Measured};
use crate::evidence::model::Model;
use crate::scan::facts::Function;
use crate::scan::index::{FileId, FunctionId, Index};
use crate::scan::lines::{self, Lines};
use crate::scan::syntax::mutants::{EMPTY_BODY, Mutant};
use crate::workspace::error::Diagnostic;
use crate::workspace::{paths, read};

pub struct Source {
    pub text: String,
    /// The length of its byte order mark, which `text` lacks.
    pub offset: u32,
    pub language: Language,
}

pub struct Planned {
    pub file: FileId,
    pub function: Option<FunctionId>,
    /// It is in a default argument, which is evaluated where the function is defined.
    pub is_in_signature: bool,
    pub mutant: Mutant,
    /// What the store knows it and its function by.
    pub key: u64,
    pub owner: Key,
    pub siblings: usize,
}

#[derive(Default)]
pub struct Plan {
    pub sources: BTreeMap<FileId, Source>,
    pub mutants: Vec<Planned>,
    pub notice: Option<String>,
    pub diagnostics: Vec<Diagnostic>,
    pub left_out: LeftOut,
}

/// The mutants that cannot change behaviour. A store may be from a release that still judged and counted them.
#[derive(Default)]
pub struct LeftOut {
    keys: FxHashSet<u64>,
    /// For the owner of each, how many other mutants it has.
    siblings: FxHashMap<Key, usize>,
}

impl LeftOut {
    pub fn is_counted_in(&self, measured: &Measured) -> bool {
        measured.mutants.iter().any(|(key, judged)| {
            self.keys.contains(key) || self.siblings.get(&judged.owner).is_some_and(|&count| count != judged.siblings)
        })
    }

    /// Without this, one would survive for good, and its function could never count as checked.
    pub fn remove_from(&self, measured: &mut Measured) {
        measured.mutants.retain(|key, _| !self.keys.contains(key));
        for judged in measured.mutants.values_mut() {
            judged.siblings = self.siblings.get(&judged.owner).copied().unwrap_or(judged.siblings);
        }
    }
}

/// What users call a mutant: the first 48 bits of its key.
pub fn mutant_id(key: u64) -> String {
    format!("{:012x}", key >> 16)
}

impl Plan {
    /// All of the named files and folders; with none, or with `since`, the changed lines.
    pub fn new(model: &Model, within: &[String], since: Option<&str>) -> Result<Self> {
        let (index, mut plan) = (&*model.index, Self::default());
        let holds = |folder: &String, file: FileId| paths::within(folder, &index.file(file).path).is_some();
        if let Some(empty) = within.iter().find(|folder| !index.sources().any(|(file, _)| holds(folder, file))) {
            bail!(
                "{empty} is no source that gapscan reads; tests are not mutated, and `gapscan functions` lists the sources"
            );
        }
        let is_named = |file: FileId| within.iter().any(|folder| holds(folder, file));
        let targets: Vec<(FileId, Option<Edit>)> = if within.is_empty() || since.is_some() {
            let change = Change::read(index, since)?;
            let edits = change.edits(index)?.into_iter().filter(|edit| within.is_empty() || is_named(edit.file));
            plan.notice = change.notice();
            edits.map(|edit| (edit.file, Some(edit))).collect()
        } else {
            index.sources().filter(|&(file, _)| is_named(file)).map(|(file, _)| (file, None)).collect()
        };
        for (file, edit) in targets {
            let path = &index.file(file).path;
            match plan.add(model, file, edit.as_ref()) {
                Err(error) if within.iter().any(|named| **path == *named) => bail!("{path} {error:#}"),
                Err(error) => plan.diagnostics.push(Diagnostic::new(&**path, format!("was not mutated: it {error:#}"))),
                Ok(()) => {}
            }
        }
        if plan.mutants.is_empty() {
            let found = plan.notice.take().unwrap_or("There is no code to mutate in that.".into());
            plan.notice =
                Some(format!("{found} Name files to mutate all of them, or compare with a branch by --since."));
        }
        Ok(plan)
    }

    /// Keeps the one mutant with this id. `within` is where it was looked for.
    pub fn keep_only(&mut self, id: &str, within: &[String]) -> Result<()> {
        self.mutants.retain(|planned| mutant_id(planned.key) == id);
        let Some(planned) = self.mutants.first() else {
            let places: Vec<_> = within.iter().map(|path| paths::shown(path)).collect();
            let place = if places.is_empty() { "the changed lines".into() } else { places.join(", ") };
            if self.left_out.keys.iter().any(|&key| mutant_id(key) == id) {
                bail!("the mutant {id} in {place} cannot change behaviour, so it needs no test");
            }
            bail!(
                "no mutant in {place} has the id {id}. An edit to a function gives its mutants new ids; \
                 `gapscan mutate FILE --list` shows them"
            );
        };
        self.sources.retain(|&file, _| file == planned.file);
        Ok(())
    }

    fn add(&mut self, model: &Model, id: FileId, edit: Option<&Edit>) -> Result<()> {
        let (index, file) = (&*model.index, model.index.file(id));
        let source = read(index, id)?;
        let found = super::mutants_of(&file.path, &source.text, file.language);
        let found = found.map_err(|failure| anyhow!("{}; fix that first", failure.describe(&source.text)))?;
        let lines = Lines::new(&source.text);
        let with_start = |id: FunctionId| (parameters_start(&source.text, &lines, index.function(id).1), id);
        let mut functions: Vec<_> = index.functions_of(id).map(with_start).collect();
        functions.sort_by_key(|&(start, _)| std::cmp::Reverse(start));
        let (mut planned, mut open) = (Vec::new(), Vec::<FunctionId>::new());
        let (mut counts, mut numbers) = (FxHashMap::<_, usize>::default(), FxHashMap::<_, usize>::default());
        for mutant in found {
            // Mutants come in the order of the text, so the functions around each are a stack.
            while let Some((_, next)) = functions.pop_if(|(start, _)| *start <= mutant.range.start) {
                open.push(next);
            }
            while open.pop_if(|id| index.function(*id).1.end <= mutant.range.start).is_some() {}
            let function = open.last().copied();
            let around = function.map(|id| index.function(id).1);
            if around.is_some_and(|function| function.excluded.is_some()) {
                continue;
            }
            let owner = function.map_or(file.facts.digest, |id| model.keys()[id.index()]);
            let is_in_signature = around.is_some_and(|function| mutant.range.start < function.body_start);
            *counts.entry(owner).or_default() += usize::from(!mutant.is_equivalent);
            // An equivalent mutant takes a number too, so that a new rule for them changes no other mutant's key.
            let number = numbers.entry((owner, is_in_signature)).or_default();
            *number += 1;
            let line = mutant.line - around.map_or(0, |function| function.line);
            let part = if is_in_signature { " in the signature" } else { "" };
            let name = format!("{} {number} {line} {}{part}", file.path, mutant.operator);
            let key = xxh3_64_with_seed(name.as_bytes(), owner);
            planned.push(Planned { file: id, function, is_in_signature, mutant, key, owner, siblings: 0 });
        }
        for planned in &mut planned {
            planned.siblings = counts[&planned.owner];
            if planned.mutant.is_equivalent {
                self.left_out.keys.insert(planned.key);
                self.left_out.siblings.insert(planned.owner, planned.siblings);
            }
        }
        planned.retain(|planned| !planned.mutant.is_equivalent && edit.is_none_or(|edit| is_in_diff(planned, edit)));
        self.sources.extend((!planned.is_empty()).then_some((id, source)));
        self.mutants.append(&mut planned);
        Ok(())
    }
}

/// Where a function's name ends. From there on, the text is its own.
fn parameters_start(text: &str, lines: &Lines, function: &Function) -> u32 {
    let line_start = lines.start_of(function.line).unwrap_or(function.body_start).min(function.body_start);
    let name = text[line_start as usize..function.body_start as usize].find(function.name());
    name.map_or(function.body_start, |at| line_start + (at + function.name().len()) as u32)
}

fn read(index: &Index, file: FileId) -> Result<Source> {
    let mut bytes = Vec::new();
    read::read_bytes(&index.root.join(&*index.file(file).path), &mut bytes).context("cannot be read")?;
    let whole = String::from_utf8(bytes).map_err(|_| anyhow!("is not UTF-8; save it as UTF-8 to mutate it"))?;
    let text = whole.strip_prefix('\u{feff}').unwrap_or(&whole);
    if lines::digest(text) != index.file(file).facts.digest {
        bail!("changed while gapscan was reading it; try again");
    }
    Ok(Source { text: text.into(), offset: (whole.len() - text.len()) as u32, language: index.file(file).language })
}

fn is_in_diff(Planned { mutant, function, .. }: &Planned, edit: &Edit) -> bool {
    let next = edit.lines.partition_point(|lines| lines.end <= mutant.changed_lines.start);
    let mut changed = edit.lines[next..].iter().take_while(|lines| lines.start < mutant.changed_lines.end);
    let begins_there = edit
        .lines
        .get(edit.lines.partition_point(|lines| lines.end <= mutant.line))
        .is_some_and(|it| it.contains(&mutant.line));
    match &*mutant.operator {
        EMPTY_BODY => begins_there && function.is_some_and(|function| edit.added.contains(&function)),
        _ => begins_there || changed.any(|lines| !lines.is_empty()),
    }
}
