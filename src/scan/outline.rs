//! A file's definitions and what each one uses, in terms that every language shares.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::symbol::Sym;
use crate::workspace::ids::id_type;

id_type! {
    /// An index into [`Outline::defs`].
    #[derive(Serialize, Deserialize)]
    #[serde(transparent)]
    pub struct DefId;
}

/// The definition that stands for the code which runs on import.
pub const MODULE: DefId = DefId::new(0);

/// The definition that holds a file's tests, if [`Outline::has_tests_apart`].
pub const TESTS: DefId = DefId::new(1);

/// The export that stands for the module itself, as `module.exports = …` sets it.
pub const WHOLE_MODULE: Sym = Sym(0);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// Empty if the file was not parsed. A parent always precedes its children.
    pub defs: Vec<Def>,
    /// Grouped by definition; see [`Def::uses_end`].
    pub uses: Vec<Use>,
    pub bindings: Vec<Binding>,
    /// What other files can import, sorted by name. A name may repeat.
    pub exports: Vec<(Sym, Ref)>,
    /// The imports whose every name is passed on.
    pub stars: Vec<u32>,
    /// The literal start and end of computed names, as in `"visit_" + kind`.
    pub affixes: Vec<(CompactString, CompactString)>,
}

impl Outline {
    /// Whether running the file's tests calls only what [`TESTS`] uses. Otherwise it may call anything in the file.
    pub fn has_tests_apart(&self) -> bool {
        self.defs.get(TESTS.index()).is_some_and(|def| def.trigger == Trigger::Tests)
    }

    pub fn defs_with_ids(&self) -> impl Iterator<Item = (DefId, &Def)> {
        DefId::enumerate(&self.defs)
    }

    pub fn uses_of(&self, def: DefId) -> &[Use] {
        let start = def.index().checked_sub(1).map_or(0, |previous| self.defs[previous].uses_end);
        &self.uses[start as usize..self.defs[def.index()].uses_end as usize]
    }

    pub fn exported(&self, name: Sym) -> impl Iterator<Item = Ref> {
        let first = self.exports.partition_point(|export| export.0 < name);
        self.exports[first..].iter().take_while(move |export| export.0 == name).map(|export| export.1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Def {
    pub name: Sym,
    pub parent: DefId,
    pub kind: DefKind,
    pub trigger: Trigger,
    pub uses_end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DefKind {
    Module,
    Function,
    Class,
    /// A variable, object or namespace.
    Value,
}

/// What makes a definition run, apart from a direct reference to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Trigger {
    Reference,
    /// Its parent is reached and its name is used as a member.
    Member,
    /// Probably as `Member`, but a library that is handed the object could call it too.
    LikelyMember,
    /// Its parent is reached: the language, a decorator or a library calls it.
    Parent,
    /// A subclass of its parent is defined.
    Subclassing,
    /// Its parent is reached and a test makes a request, to whatever address: middleware, for instance.
    Request,
    /// It is a web framework's view, and its language tells which requests lead to it.
    View,
    /// The file's tests are run. Only [`TESTS`] can have it.
    Tests,
}

/// Where a name from another module comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Binding {
    /// The module of the import at this index.
    Module(u32),
    /// An attribute of the earlier binding at this index.
    Attribute(u32, Sym),
    /// A free name that one of the file's star imports may supply.
    Starred(Sym),
}

/// A definition or a binding of the same file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Ref(pub u32);

pub enum Referent {
    Def(DefId),
    Binding(u32),
}

impl Ref {
    pub fn def(def: DefId) -> Self {
        Self(def.0 << 1)
    }

    pub fn binding(index: u32) -> Self {
        Self(index << 1 | 1)
    }

    pub fn referent(self) -> Referent {
        if self.0 & 1 == 0 { Referent::Def(DefId(self.0 >> 1)) } else { Referent::Binding(self.0 >> 1) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Use {
    pub kind: UseKind,
    /// What it means is given by `kind`.
    #[serde(with = "postcard::fixint::le")]
    pub id: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum UseKind {
    /// A [`Ref`] that is called or handed on, so that an object's or a module's every member may run.
    Whole,
    /// A [`Ref`] of which only named members are taken.
    Part,
    /// A [`Ref`] that this class extends.
    Base,
    /// A [`Ref`] that is this class's metaclass.
    Metaclass,
    /// A [`Ref`] whose subclasses are looked up.
    Subclasses,
    /// This class extends something unknown, which may call any of its methods.
    LibraryBase,
    /// A [`Sym`] taken from any object, or written as a string.
    Member,
    /// A [`Sym`] taken from `self` or `this`.
    OwnMember,
    /// A computed name taken from `self` or `this`.
    AnyOwnMember,
    /// A computed name taken from any object.
    AnyMember,
    /// An index into [`Outline::affixes`].
    Affix,
    /// The index of an import that is loaded here.
    Load,
    /// A request may be sent to any address of the project's own site.
    Request,
}
