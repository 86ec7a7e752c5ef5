//! The modules that a framework finds for its caller: Django's apps, entry points, and files in customary places.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Place, Search};
use crate::analysis::resolve::{Pattern, Resolved, Target};
use crate::ecosystems::Language;
use crate::scan::facts::{Import, ImportKind, Indirect, Sym};
use crate::scan::index::{FileId, Index};
use crate::scan::outline::UseKind;
use crate::workspace::layout::packages::PackageId;
use crate::workspace::paths;

/// The modules of an app that Django, or a common extension of it, imports when it starts.
#[rustfmt::skip]
const APP_MODULES: &[&str] = &[
    "__init__", "apps", "models", "admin", "migrations", "templatetags", "tasks", "translation", "rules",
    "search_indexes", "documents", "wagtail_hooks", "cms_plugins", "cms_apps",
];

/// One entry point of a manifest.
pub struct EntryPoint<'i> {
    pub package: PackageId,
    pub group: &'i str,
    /// As `module.function`.
    reference: &'i str,
}

impl<'i> EntryPoint<'i> {
    pub fn all(index: &'i Index) -> impl Iterator<Item = Self> {
        (0..index.layout.packages.all.len() as PackageId).flat_map(|package| Self::of(index, package))
    }

    pub fn of(index: &'i Index, package: PackageId) -> impl Iterator<Item = Self> {
        let declared = crate::ecosystems::python::layout::entry_points_of(index.layout.packages.get(package)).iter();
        declared.filter_map(|it| it.split_once(' ')).map(move |(group, reference)| Self { package, group, reference })
    }

    pub fn is_script(&self) -> bool {
        matches!(self.group, "console_scripts" | "gui_scripts")
    }

    /// Whether code that asks for `group`, where a `*` is a computed part, may get it.
    pub fn is_in(&self, group: &str) -> bool {
        let (Some((start, _)), Some((_, end))) = (group.split_once('*'), group.rsplit_once('*')) else {
            return self.group == group;
        };
        !self.is_script() && self.group != "pytest11" && self.group.starts_with(start) && self.group.ends_with(end)
    }

    /// What the stars of a computed `group` stand for in its own group.
    fn computed_part(&self, group: &str) -> Option<&str> {
        let (start, end) = (group.split_once('*')?.0, group.rsplit_once('*')?.1);
        self.group.strip_prefix(start)?.strip_suffix(end)
    }

    pub fn target(&self, index: &Index, modules: &super::Modules) -> Target {
        let manifest = paths::join(&index.layout.packages.get(self.package).dir, "setup.py");
        let import = Import { kind: ImportKind::Named, ..Import::plain(self.reference, 0) };
        modules.search_from(index, &manifest, self.package).resolve(&import).target
    }
}

impl Search<'_> {
    pub(super) fn resolve_indirect(&self, what: Indirect) -> Resolved {
        let project = &self.index.layout.packages.get(self.package).dir;
        let below = |folder, glob| Target::Pattern(Pattern::glob(&paths::join(folder, &format!("**/{glob}"))).into());
        match what {
            Indirect::App(_) | Indirect::InPackage(_) | Indirect::Anywhere(_) if self.modules.holds_django() => {
                Target::External.into()
            }
            Indirect::InPackage(glob) => below(project, glob).into(),
            Indirect::Anywhere(glob) => below("", glob).into(),
            Indirect::EntryPoints(group) => {
                let words = OnceCell::new();
                let is_likely = |entry: &EntryPoint| {
                    let Some(part) = entry.computed_part(group) else { return true };
                    let words = words.get_or_init(|| self.words_of_package());
                    entry.package == self.package
                        || words.contains(&Sym::of(entry.group))
                        || words.contains(&Sym::of(part))
                };
                let fitting = EntryPoint::all(self.index).filter(|entry| entry.is_in(group) && is_likely(entry));
                let targets: Box<[_]> = fitting.map(|entry| entry.target(self.index, self.modules)).collect();
                let also = targets.iter().flat_map(Target::files).copied().collect();
                Resolved { target: Target::Several(targets), also }
            }
            Indirect::App(name) => {
                let folders = if name == "*" { self.likely_apps(project) } else { self.app_folders(name) };
                let also = folders.into_iter().flat_map(|folder| self.app_modules(folder)).collect();
                Resolved { target: Target::External, also }
            }
        }
    }

    /// The names and short strings in the importer's package. A computed group is made of these, and without that
    /// bound every package of a workspace would depend on the plugins of all others.
    fn words_of_package(&self) -> FxHashSet<Sym> {
        let mut words = FxHashSet::default();
        for file in self.index.files.iter().filter(|file| file.package == self.package) {
            let members = file.facts.outline.uses.iter().filter(|used| used.kind == UseKind::Member);
            words.extend(members.map(|used| Sym(used.id)));
            words.extend(&file.facts.named_files);
        }
        words
    }

    /// An app is named by its package, or by a config class within that.
    fn app_folders(&self, name: &str) -> Vec<&str> {
        let names: SmallVec<[Sym; 6]> = name.split('.').map(Sym::of).collect();
        let found = self.search(name.split('.').next().unwrap_or(name), &names, &Import::plain(name, 0));
        self.is_ambiguous.set(false);
        let folder_of = |(place, _)| match place {
            Place::Folder(folder) => Some(&*self.modules.get(folder).path),
            Place::File(file) => self.index.files.get(file as usize).map(|file| paths::parent(&file.path)),
        };
        found.into_iter().filter_map(folder_of).collect()
    }

    /// For a list of apps that is computed: every folder of the project that looks like one.
    fn likely_apps(&self, project: &str) -> Vec<&str> {
        let marks = ["apps", "models", "migrations", "templatetags"].map(Sym::of);
        let mut apps = Vec::new();
        for (id, folder) in (0..).zip(&self.modules.folders) {
            let is_marked = marks.iter().any(|&mark| self.modules.children.contains_key(&(id, mark)));
            if is_marked && paths::within(project, &folder.path).is_some() {
                apps.push(&*folder.path);
            }
        }
        apps
    }

    fn app_modules(&self, app: &str) -> Vec<FileId> {
        let files = &self.index.files;
        let mut modules = Vec::new();
        for name in APP_MODULES {
            modules.extend(self.index.find(&paths::join(app, &format!("{name}.py"))));
            let folder = paths::join(app, &format!("{name}/"));
            let first = files.partition_point(|file| *file.path < *folder);
            for (id, file) in (first as FileId..).zip(&files[first..]).take_while(|it| it.1.path.starts_with(&folder)) {
                if file.language == Language::Python && !file.is_runnable() {
                    modules.push(id);
                }
            }
        }
        modules
    }
}
