//! The modules that a framework finds for its caller: Django's apps, entry points, and files in customary places.

use smallvec::SmallVec;

use super::modules::{Match, Module};
use super::search::Query;
use super::{EntryPoint, Resolver};
use crate::analysis::resolve::tree::ImportNode;
use crate::analysis::resolve::{Pattern, Resolved, Target};
use crate::ecosystems::Language;
use crate::ecosystems::python::syntax::Indirect;
use crate::scan::facts::Sym;
use crate::scan::index::FileId;
use crate::workspace::paths;

/// The modules of an app that Django, or a common extension of it, imports when it starts.
#[rustfmt::skip]
const APP_MODULES: &[&str] = &[
    "__init__", "apps", "models", "admin", "migrations", "templatetags", "tasks", "translation", "rules",
    "search_indexes", "documents", "wagtail_hooks", "cms_plugins", "cms_apps",
];

impl Resolver<'_> {
    pub(super) fn resolve_indirect(&self, indirect: Indirect) -> Resolved {
        let below = |folder, glob| Target::Pattern(Pattern::glob(&paths::join(folder, &format!("**/{glob}"))).into());
        match indirect {
            Indirect::EntryPoints(group) => self.resolve_entry_points(group),
            _ if self.modules.holds_django() => Target::External.into(),
            Indirect::InPackage(glob) => below(self.project_folder(), glob).into(),
            Indirect::Anywhere(glob) => below("", glob).into(),
            Indirect::App(name) => {
                let folders = if name == "*" { self.likely_apps() } else { self.app_folders(name) };
                let also =
                    folders.into_iter().flat_map(|folder| self.app_modules(folder)).map(ImportNode::from).collect();
                Resolved { target: Target::External, also }
            }
        }
    }

    fn resolve_entry_points(&self, group: &str) -> Resolved {
        let has_word = |word: &str| self.modules.group_words.is_in(self.package, word);
        let is_likely = |entry: &EntryPoint| {
            let Some(part) = entry.computed_part(group) else { return true };
            entry.package == self.package || has_word(entry.group) || has_word(part)
        };
        let fitting = EntryPoint::all(self.index).filter(|entry| entry.is_in(group) && is_likely(entry));
        let targets: Box<[_]> = fitting.map(|entry| entry.target(self.index, self.modules)).collect();
        let also = targets.iter().flat_map(Target::files).copied().collect();
        Resolved { target: Target::Several(targets), also }
    }

    /// An app is named by its package, or by a config class within that.
    fn app_folders(&self, name: &str) -> Vec<&str> {
        let names: SmallVec<[Sym; 6]> = name.split('.').map(Sym::of).collect();
        let found = self.search(Query { text: name, names: &names, imported: &[], is_string: false });
        let folder_of = |found: Match| match found.module {
            Module::Folder(folder) => Some(&*self.modules.folder(folder).path),
            Module::File(node) => node.as_code(self.index).map(|file| paths::parent(&self.index.file(file).path)),
        };
        found.matches.into_iter().filter_map(folder_of).collect()
    }

    /// For a list of apps that is computed: every folder of the project that looks like one.
    fn likely_apps(&self) -> Vec<&str> {
        let marks = ["apps", "models", "migrations", "templatetags"].map(Sym::of);
        let mut apps = Vec::new();
        for (id, folder) in self.modules.folders() {
            let is_marked = marks.iter().any(|&mark| self.modules.child(id, mark).is_some());
            if is_marked && paths::within(self.project_folder(), &folder.path).is_some() {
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
            for (id, file) in
                (first..).map(FileId::new).zip(&files[first..]).take_while(|it| it.1.path.starts_with(&folder))
            {
                if file.language == Language::Python && !file.is_runnable() {
                    modules.push(id);
                }
            }
        }
        modules
    }
}
