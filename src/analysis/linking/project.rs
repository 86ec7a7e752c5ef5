//! What a language knows of one project once it has resolved its imports.

use crate::analysis::Analysis;
use crate::analysis::calls::{Builder, CallNode};
use crate::analysis::impact::{FileChange, ReadText};
use crate::analysis::imports::{ImportGraph, Why};
use crate::analysis::resolve::tree::{ImportNode, Tree};
use crate::analysis::resolve::{Namespace, Resolved, Target};
use crate::analysis::select::Parts;
use crate::ecosystems::Language;
use crate::scan::facts::{Facts, Import, Sym};
use crate::scan::index::{File, FileId, Index};
use crate::scan::outline::DefId;
use crate::workspace::layout::packages::PackageId;
use crate::workspace::layout::suites::Suite;

/// All that happens in a project though no import or call spells it out. A language is only asked about its own files
/// and suites. Every default says that nothing of the kind happens.
pub trait ProjectLinks: Send + Sync {
    // The import graph asks this.

    /// The files of each [`Target::Joint`], by the number of its namespace.
    fn joint_modules(&self) -> &[Vec<ImportNode>] {
        &[]
    }

    /// Tells `add` of the files that are loaded before `file` though it does not import them. `imports` are what its
    /// own imports resolved to.
    fn loaded_before(
        &self,
        _index: &Index,
        _file: FileId,
        _imports: &[Resolved],
        _add: &mut dyn FnMut(ImportNode, Why),
    ) {
    }

    /// Whether all that [`link`](super::Linking::link) found still holds after an edit that left a file's imports as
    /// they were. A language must answer this if linking reads more than `analysis::edit::keeps_imports` compares.
    fn holds_after_edit(&self, _file: &File, _before: &Facts) -> bool {
        true
    }

    // The lookup of names asks this.

    /// Tells `add` of all that a name means in a joint module.
    fn joint_definitions(&self, _module: Namespace, _name: Sym, _add: &mut dyn FnMut(FileId, DefId)) {}

    // It asks these under `ModuleRules::has_submodules`.

    /// The namespace that holds the submodules of the module in `file`.
    fn namespace_of(&self, _file: FileId) -> Option<Namespace> {
        None
    }

    fn submodule(&self, _namespace: Namespace, _name: Sym) -> Option<Target> {
        None
    }

    // The call graph asks these.

    /// The files that the package's manifest offers as programs. They run when a test starts a process.
    fn programs(&self, _index: &Index, _tree: &Tree, _package: PackageId) -> Vec<ImportNode> {
        Vec::new()
    }

    /// Whether a framework loads this file, which nothing imports, by a call that gapscan follows. An import by a
    /// computed name may then load it, but does not count as calling anything in it.
    fn has_known_loader(&self, _index: &Index, _graph: &ImportGraph, _file: FileId) -> bool {
        false
    }

    /// Adds the calls that frameworks make because of a file. Of other files it may look at the definitions, imports
    /// and exports, but not at what their code uses: it is not asked again when only that changes.
    fn add_file_calls(&self, _graph: &mut Builder, _file: FileId) {}

    /// Adds the calls that frameworks make when the code `from` names a module in a string. The same limit applies.
    fn add_named_import_calls(&self, _graph: &mut Builder, _from: CallNode, _import: &Import, _resolved: &Resolved) {}

    /// Adds the calls that belong to no one file. It comes last, and `used` are those of the nodes from
    /// [`CallNode::of_language`] to which the edges of some file lead.
    fn add_project_calls(&self, _graph: &mut Builder, _used: &[CallNode]) {}

    // The selection of tests asks these.

    /// All that a change to a file which is not code can make behave otherwise, if this language understands the file.
    /// `all` are the files that changed with it. Selection by file does not ask, and widens as for `None`.
    fn impact_of(
        &self,
        _analysis: &Analysis,
        _change: &FileChange,
        _all: &[FileChange],
        _read: ReadText,
    ) -> Option<Parts> {
        None
    }

    /// The files that a framework runs as commands, and only when code that gapscan follows asks for them.
    fn commands(&self, _index: &Index, _graph: &ImportGraph) -> Vec<FileId> {
        Vec::new()
    }

    /// The config files that name one of the `changed` files as code to load.
    fn configs_naming(&self, _index: &Index, _tree: &Tree, _changed: &[ImportNode]) -> Vec<Mention> {
        Vec::new()
    }

    /// The libraries that are built for code in other languages to load.
    fn foreign_libraries(&self, _index: &Index) -> Vec<ForeignLibrary> {
        Vec::new()
    }

    /// Why any test of this language in the package may depend on a file that no import leads to, if it may. The
    /// answer continues a sentence that starts with the path: "is a template". It is asked of every changed file.
    fn why_any_test_may_read(&self, _index: &Index, _graph: &ImportGraph, _path: &str) -> Option<&'static str> {
        None
    }

    /// How a suite loads code in a way that gapscan does not follow to its end, if it does. The answer continues a
    /// sentence that starts with the suite's config: "starts a framework, which loads code by convention".
    fn suite_blind_spot(&self, _suite: &Suite) -> Option<&'static str> {
        None
    }

    /// The same for a package's manifest, as a whole clause.
    fn package_blind_spot(&self, _index: &Index, _package: PackageId) -> Option<String> {
        None
    }

    /// The same for a file, as a whole clause that starts with its path.
    fn file_blind_spot(&self, _file: &File) -> Option<String> {
        None
    }

    // The readers of reports ask this.

    /// The test file of a case that a report names by a group and a path of modules, and its name within that file.
    fn place_of_case(&self, _index: &Index, _group: &str, _name: &str) -> Option<(FileId, String)> {
        None
    }
}

/// A config file names a source.
pub struct Mention {
    pub config: ImportNode,
    pub source: ImportNode,
}

pub struct ForeignLibrary {
    /// The file whose imports lead to all of its code.
    pub root: FileId,
    /// The language that it is for, if that is known.
    pub user: Option<Language>,
}
