//! Which functions and declarations differ between two versions of a file.

use std::hash::{Hash, Hasher};

use imara_diff::{Algorithm, Diff, InternedInput};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64_with_seed};

use super::module::{Module, Owner};
use crate::scan::facts::{Facts, Sym};
use crate::scan::syntax::top_level::{Declaration, ImportedPart, Loading, Mention};

#[derive(Default)]
pub struct Difference {
    /// The places of the functions whose own code is new.
    pub functions: Vec<usize>,
    /// Those of them that were added to a class or an object which is otherwise the same.
    pub new_members: Vec<usize>,
    pub same_code: Vec<SameFunction>,
    /// The places of the declarations that are new or edited.
    pub declarations: Vec<usize>,
    /// The variables and exports of the declarations that were edited or removed.
    pub old_names: Vec<Sym>,
    pub old_exports: Vec<Sym>,
    /// Those of `old_names` whose declarations are [`Loading::Outlined`].
    pub old_outlined_names: Vec<Sym>,
    /// Those of `old_exports` that the file no longer has.
    pub removed_exports: Vec<Sym>,
    /// Any export may be another, or be gone.
    pub concerns_all_exports: bool,
    /// A statement with an effect was edited or removed, a comment that a tool obeys, or a signature.
    pub has_lost_an_effect: bool,
    pub has_other_types: bool,
    /// Something that is evaluated on import is new, so that loading the file may raise an error.
    pub may_fail_to_load: bool,
}

pub struct SameFunction {
    pub old_place: usize,
    pub new_place: usize,
}

impl Difference {
    pub fn is_beyond_functions(&self) -> bool {
        let has_lost_names = !self.old_names.is_empty() || !self.old_exports.is_empty() || self.concerns_all_exports;
        has_lost_names || !self.declarations.is_empty() || self.has_lost_an_effect
    }

    pub fn is_in_code(&self) -> bool {
        self.is_beyond_functions() || !self.functions.is_empty()
    }

    fn add_old_names(&mut self, declaration: &Declaration) {
        self.old_names.extend(&declaration.names);
        self.old_exports.extend(&declaration.exports);
        if declaration.loading == Loading::Outlined {
            self.old_outlined_names.extend(&declaration.names);
        }
    }

    fn add_removed(&mut self, declaration: &Declaration) {
        self.add_old_names(declaration);
        let part = declaration.import.as_ref().map(|import| import.what);
        self.concerns_all_exports |= declaration.exports_anything || part == Some(ImportedPart::StarToExports);
        self.has_lost_an_effect |= declaration.loading == Loading::Effect || part == Some(ImportedPart::StarToScope);
    }
}

/// Hashes of one version's code, each without the functions within it.
struct Digests {
    functions: Vec<u64>,
    declarations: Vec<u64>,
    /// By declaration, whether it reads a variable when the file is loaded.
    reads_variables: Vec<bool>,
    /// Of the code that is in no declaration, such as a component's markup.
    rest: u64,
    types: u64,
    directives: u64,
}

fn chained(hash: u64, next: u64) -> u64 {
    xxh3_64_with_seed(&next.to_le_bytes(), hash)
}

impl Digests {
    fn of(module: &Module, text: &str, facts: &Facts) -> Self {
        let tokens = module.top_level.spelling.tokens(text);
        let mut digests = Self {
            functions: vec![0; facts.functions.len()],
            declarations: module.declarations().iter().map(identity).collect(),
            reads_variables: vec![false; module.declarations().len()],
            rest: 0,
            types: tokens.types.iter().fold(0, |hash, token| chained(hash, token.hash)),
            directives: 0,
        };
        for token in tokens.code {
            let digest = match module.owner_of(token.offset) {
                Some(Owner::Function(place)) => &mut digests.functions[place],
                Some(Owner::Declaration(place)) => &mut digests.declarations[place],
                None => &mut digests.rest,
            };
            *digest = chained(*digest, token.hash);
        }
        for mention in &module.top_level.mentions {
            if let Some(Owner::Declaration(place)) = module.owner_of(mention.offset) {
                digests.reads_variables[place] = true;
            }
        }
        for comment in &module.top_level.spelling.directives {
            let lines = text[comment.start as usize..comment.end as usize].lines();
            digests.directives = lines.fold(digests.directives, |hash, it| xxh3_64_with_seed(it.as_bytes(), hash));
        }
        digests
    }
}

/// All that tells a declaration from another, apart from its text.
fn identity(declaration: &Declaration) -> u64 {
    let mut hasher = Xxh3Default::new();
    (&declaration.names, &declaration.exports, &declaration.import, declaration.context).hash(&mut hasher);
    (declaration.loading == Loading::Effect).hash(&mut hasher);
    hasher.finish()
}

pub fn compare(old: &Module, old_text: &str, old_facts: &Facts, new: &Module, text: &str, facts: &Facts) -> Difference {
    let before = Version { module: old, facts: old_facts, digests: Digests::of(old, old_text, old_facts) };
    let after = Version { module: new, facts, digests: Digests::of(new, text, facts) };
    let mut difference = Difference {
        has_other_types: before.digests.types != after.digests.types,
        has_lost_an_effect: before.digests.directives != after.digests.directives,
        concerns_all_exports: new.top_level.has_markup && before.digests.rest != after.digests.rest,
        ..Difference::default()
    };
    compare_declarations(&before, &after, &mut difference);
    compare_functions(&before, &after, &mut difference);

    let signatures: FxHashSet<_> = new.top_level.signatures.iter().collect();
    difference.has_lost_an_effect |= !old.top_level.signatures.iter().all(|it| signatures.contains(it));

    let exports: FxHashSet<_> = new.declarations().iter().flat_map(|declaration| &declaration.exports).collect();
    difference.removed_exports =
        difference.old_exports.iter().filter(|name| !exports.contains(name)).copied().collect();
    // Some languages evaluate the heads of functions on import.
    let (heads_before, heads_now) = (before.names_in_heads(), after.names_in_heads());
    let is_rebound = difference.old_names.iter().any(|name| heads_now.contains(name));
    difference.may_fail_to_load |= is_rebound || !heads_now.is_subset(&heads_before);
    difference.may_fail_to_load |= new.is_compiled && difference.is_in_code();
    difference
}

struct Version<'v> {
    module: &'v Module,
    facts: &'v Facts,
    digests: Digests,
}

impl Version<'_> {
    fn names_in_heads(&self) -> FxHashSet<Sym> {
        let is_in_head = |mention: &&Mention| match self.module.owner_of(mention.offset) {
            Some(Owner::Function(place)) => mention.offset < self.facts.functions[place].body_start,
            _ => false,
        };
        self.module.top_level.mentions.iter().filter(is_in_head).map(|mention| mention.name).collect()
    }

    /// The places of those of `declarations` whose meaning does not depend on where they stand, by their digests.
    fn movable(&self, declarations: &[usize]) -> FxHashMap<u64, usize> {
        let mut times_bound = FxHashMap::<_, usize>::default();
        for &name in self.module.declarations().iter().flat_map(|declaration| &declaration.names) {
            *times_bound.entry(name).or_default() += 1;
        }
        let is_movable = |&&place: &&usize| {
            let declaration = &self.module.declarations()[place];
            let is_star = declaration.import.as_ref().is_some_and(|it| it.what == ImportedPart::StarToScope);
            declaration.loading == Loading::Inert
                && !is_star
                && (declaration.is_alias || !self.digests.reads_variables[place])
                && declaration.names.iter().all(|name| times_bound[name] == 1)
        };
        declarations.iter().filter(is_movable).map(|&place| (self.digests.declarations[place], place)).collect()
    }
}

fn compare_declarations(before: &Version, after: &Version, difference: &mut Difference) {
    let mut input = InternedInput::default();
    input.update_before(before.digests.declarations.iter().copied());
    input.update_after(after.digests.declarations.iter().copied());
    let diff = Diff::compute(Algorithm::Histogram, &input);
    let removed: Vec<_> = (0..input.before.len()).filter(|&place| diff.is_removed(place as u32)).collect();
    let added: Vec<_> = (0..input.after.len()).filter(|&place| diff.is_added(place as u32)).collect();
    let (moved_from, moved_to) = (before.movable(&removed), after.movable(&added));
    let has_moved = |digest: &u64| moved_from.contains_key(digest) && moved_to.contains_key(digest);

    let bound_now: FxHashSet<_> = after.module.declarations().iter().flat_map(|it| &it.names).collect();
    for place in removed.into_iter().filter(|&place| !has_moved(&before.digests.declarations[place])) {
        let declaration = &before.module.declarations()[place];
        difference.add_removed(declaration);
        // The bases of a class that is gone are no longer known, and nor are the users of a definition.
        let is_gone = !declaration.names.iter().all(|name| bound_now.contains(name));
        difference.has_lost_an_effect |=
            matches!(declaration.loading, Loading::AsItsBases | Loading::Outlined) && is_gone;
        // Its types went with it, though they may have been inferred.
        difference.has_other_types |= is_gone && !declaration.exports.is_empty();
    }
    for place in added.into_iter().filter(|&place| !has_moved(&after.digests.declarations[place])) {
        let declaration = &after.module.declarations()[place];
        difference.declarations.push(place);
        difference.may_fail_to_load |= declaration.import.is_some() || after.digests.reads_variables[place];
    }
}

/// Functions are paired by their names, and namesakes by their order.
fn compare_functions(before: &Version, after: &Version, difference: &mut Difference) {
    let mut old_places = FxHashMap::<_, Vec<_>>::default();
    for (place, function) in before.facts.functions.iter().enumerate().rev() {
        old_places.entry(&function.qualified_name).or_default().push(place);
    }
    let (mut added, mut new_places) = (Vec::new(), vec![None; before.facts.functions.len()]);
    for (new_place, function) in after.facts.functions.iter().enumerate() {
        let Some(old_place) = old_places.get_mut(&function.qualified_name).and_then(Vec::pop) else {
            added.push(new_place);
            continue;
        };
        new_places[old_place] = Some(new_place);
        if before.digests.functions[old_place] != after.digests.functions[new_place] {
            difference.functions.push(new_place);
        } else if before.facts.functions[old_place].digest != function.digest {
            difference.same_code.push(SameFunction { old_place, new_place });
        }
    }

    // What holds a function that is gone has changed, even if the function's text was all its own, as a method's is.
    for old_place in (0..new_places.len()).filter(|&place| new_places[place].is_none()) {
        match before.module.owner_around(old_place) {
            Some(Owner::Function(outer)) => difference.functions.extend(new_places[outer]),
            Some(Owner::Declaration(place)) => {
                let declaration = &before.module.declarations()[place];
                difference.add_old_names(declaration);
                difference.concerns_all_exports |= declaration.exports_anything;
                difference.has_lost_an_effect |= declaration.loading == Loading::Effect;
            }
            None => difference.concerns_all_exports = true,
        }
    }
    // Only new code can lead to a new function. A method is the exception, as it may override another.
    let mut new_code: Vec<_> = difference.declarations.iter().map(|&place| Owner::Declaration(place)).collect();
    new_code.extend(difference.functions.iter().chain(&added).map(|&place| Owner::Function(place)));
    let new_code: FxHashSet<_> = new_code.into_iter().collect();
    added.retain(|&place| !after.module.owner_around(place).is_some_and(|owner| new_code.contains(&owner)));
    difference.functions.extend(&added);
    difference.new_members = added;
    let edited: FxHashSet<_> = difference.functions.iter().copied().collect();
    difference.same_code.retain(|same| !edited.contains(&same.new_place));
}
