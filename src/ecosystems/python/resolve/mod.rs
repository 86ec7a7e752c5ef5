//! Python's imports: from the text of one to the files that it loads.

mod entry_points;
mod group_words;
mod indirect;
mod modules;
mod search;
mod standard;

use smallvec::SmallVec;

use super::syntax::{Indirect, is_django_settings};
use crate::analysis::resolve::{Pattern, Resolved, Target};
use crate::ecosystems::Language;
use crate::scan::facts::{Import, ImportKind, Sym};
use crate::scan::index::{File, Index};
use crate::workspace::layout::packages::PackageId;
use crate::workspace::paths;
pub use entry_points::EntryPoint;
pub use modules::Modules;
use modules::{FolderId, Match, Module};
use search::{Found, Query};
pub use standard::is_python_module;

/// Resolves the imports that are made in one folder.
pub struct Resolver<'r> {
    index: &'r Index,
    modules: &'r Modules,
    folder: &'r str,
    package: PackageId,
    /// The folders that are likely on `sys.path`, in its order.
    path: SmallVec<[FolderId; 8]>,
}

/// The parts of a specifier such as `..plugins.csv_*`.
struct Specifier<'s> {
    /// The leading dots. An absolute import has none.
    dots: usize,
    /// The modules that are named in full: `plugins`.
    module: &'s str,
    /// If the name goes on with a computed part, the literal start of that segment: `csv_`.
    computed_start: Option<&'s str>,
}

impl<'s> Specifier<'s> {
    fn parse(text: &'s str) -> Self {
        let name = text.trim_start_matches('.');
        let dots = text.len() - name.len();
        let Some((literal, _)) = name.split_once('*') else { return Self { dots, module: name, computed_start: None } };
        let (module, start) = literal.rsplit_once('.').unwrap_or(("", literal));
        Self { dots, module, computed_start: Some(start) }
    }

    fn is_relative(&self) -> bool {
        self.dots > 0
    }
}

impl<'r> Resolver<'r> {
    pub fn new(index: &'r Index, modules: &'r Modules, folder: &'r str, package: PackageId) -> Self {
        let mut plain_folders = modules.upward(folder).filter(|(_, folder)| folder.init.is_none()).map(|(id, _)| id);
        // A script's folder, or the one above a test's package, comes first on the path.
        let mut path: SmallVec<_> = plain_folders.next().into_iter().collect();
        for (_, suite) in index.layout.suites_above(folder, Language::Python) {
            path.extend(suite.import_roots.iter().filter_map(|root| modules.folder_at(root)));
        }
        path.extend(index.config.python_roots.iter().filter_map(|root| modules.folder_at(&paths::follow("", root)?)));
        let project = &index.layout.packages.get(package).dir;
        path.extend(modules.folder_at(project));
        path.extend(modules.folder_at(&paths::join(project, "src")));
        path.extend(plain_folders);
        Self { index, modules, folder, package, path }
    }

    fn project_folder(&self) -> &'r str {
        &self.index.layout.packages.get(self.package).dir
    }

    /// Resolves one of a file's own imports.
    pub fn resolve_in(&self, file: &File, import: &Import) -> Resolved {
        let resolved = self.resolve(import);
        // Settings customarily end with those of one machine, which are kept out of the repository.
        let is_local_settings = matches!(resolved.target, Target::Unresolved(_))
            && *import.names == [Sym::of("*")]
            && (is_django_settings(&file.facts) || file.path.contains("settings"));
        if is_local_settings { Target::External.into() } else { resolved }
    }

    pub fn resolve(&self, import: &Import) -> Resolved {
        if let Some(indirect) = Indirect::of(import) {
            return self.resolve_indirect(indirect);
        }
        let mut resolved = self.resolve_by_name(import);
        // It is no fault if a string names no module.
        if import.kind == ImportKind::Named && matches!(resolved.target, Target::Unresolved(_) | Target::Anything) {
            resolved.target = Target::External;
        }
        resolved
    }

    fn resolve_by_name(&self, import: &Import) -> Resolved {
        let specifier = Specifier::parse(&import.specifier);
        if !specifier.is_relative() && specifier.module.is_empty() {
            return Target::Anything.into();
        }
        let names: SmallVec<[Sym; 6]> = specifier.module.split_terminator('.').map(Sym::of).collect();
        let found = if specifier.is_relative() {
            self.follow_relative(specifier.dots, &names)
        } else {
            let is_string = import.kind == ImportKind::Named;
            self.search(Query { text: specifier.module, names: &names, imported: &import.names, is_string })
        };
        if found.has_too_many_namesakes {
            return Target::Unresolved(None).into();
        }
        // Without a match, an absolute import is of a library. A relative one cannot be.
        let mut resolved =
            Resolved::from(if specifier.is_relative() { Target::Unresolved(None) } else { Target::External });
        for &found in &found.matches {
            self.add_match(import, &specifier, found, &mut resolved);
        }
        resolved
    }

    fn follow_relative<'n>(&self, dots: usize, names: &'n [Sym]) -> Found<'n> {
        let mut found = Found::default();
        if let Some(start) = paths::ancestors(self.folder).nth(dots - 1).and_then(|path| self.modules.folder_at(path)) {
            found.matches.push(self.modules.descend(Module::Folder(start), names));
        }
        found
    }

    /// Adds what an import loads if it leads to `found`.
    fn add_match(&self, import: &Import, specifier: &Specifier, found: Match, resolved: &mut Resolved) {
        let own = self.modules.target(found.module);
        let target = match (found.module, found.rest) {
            // A string such as "shop.cart.Cart" goes on with a member.
            (_, [member, ..]) if import.kind == ImportKind::Named => match own.files() {
                [file, ..] => Target::Member(*file, *member),
                [] => Target::External,
            },
            (Module::File(_), _) => own,
            // The package is there and is loaded, but the module within it is missing.
            (Module::Folder(_), [_, ..]) => {
                resolved.also.extend(own.files().iter().copied());
                Target::Unresolved(None)
            }
            (Module::Folder(folder), []) => {
                let has_all_imported = self.add_imported_submodules(folder, import, resolved);
                let path = &self.modules.folder(folder).path;
                if let Some(start) = specifier.computed_start {
                    let pattern = Pattern::computed(&paths::join(path, &format!("{start}*.py")), Language::Python);
                    Target::Pattern(pattern.into())
                } else if let Target::Namespace(_) = own {
                    // No file of a namespace leads on to the package around it, which is loaded all the same.
                    resolved.also.extend(self.modules.upward(path).find_map(|(_, outer)| outer.init));
                    if specifier.is_relative() && !has_all_imported {
                        return;
                    }
                    own
                } else {
                    own
                }
            }
        };
        add_target(resolved, target);
    }

    /// In `from shop import cart`, any name may be a submodule. Returns whether all of them are.
    fn add_imported_submodules(&self, folder: FolderId, import: &Import, resolved: &mut Resolved) -> bool {
        let mut has_all = true;
        for &name in &import.names {
            match self.modules.submodule(folder, name) {
                Some(submodule) => resolved.also.extend(submodule.files().iter().copied()),
                None => has_all = false,
            }
        }
        has_all
    }
}

/// Files add up. Any other target replaces the earlier one, whose files still count as loaded.
fn add_target(resolved: &mut Resolved, target: Target) {
    if let (Target::Files(earlier), Target::Files(more)) = (&mut resolved.target, &target) {
        earlier.extend(more.iter().copied());
        return;
    }
    resolved.also.extend(resolved.target.files().iter().copied());
    resolved.target = target;
}
