//! Where an import leads: to a package of the project, to embedded files, or to the data of tests.

use super::folders::{Folders, Part};
use crate::analysis::resolve::tree::Tree;
use crate::analysis::resolve::{Pattern, Target};
use crate::ecosystems::Language;
use crate::ecosystems::go::layout;
use crate::ecosystems::go::syntax::imports::{ANY_TEST_DATA, OWN_PACKAGE, OWN_TEST_DATA};
use crate::scan::facts::{Import, ImportKind};
use crate::scan::index::{File, Index};
use crate::workspace::paths;

pub struct Resolver<'r> {
    pub index: &'r Index,
    pub tree: &'r Tree,
    pub folders: &'r Folders,
}

impl Resolver<'_> {
    pub fn resolve(&self, file: &File, import: &Import) -> Target {
        let here = paths::parent(&file.path);
        let glob = |pattern: &str| Target::Pattern(Box::new(Pattern::glob(pattern)));
        match (import.kind, import.specifier.as_str()) {
            (ImportKind::Computed, _) => Target::Anything,
            (_, OWN_PACKAGE) => self.folders.namespace(here, Part::of(file)).map_or(Target::External, Target::Joint),
            (_, OWN_TEST_DATA) => self.all_within(&paths::join(here, "testdata")),
            (_, ANY_TEST_DATA) => {
                glob(&paths::join(&self.index.layout.packages.get(file.package).dir, "**/testdata/**"))
            }
            (ImportKind::Glob, pattern) if pattern.trim_end_matches("/**").contains(['*', '?', '[']) => {
                glob(&paths::join(here, pattern))
            }
            (ImportKind::Glob, name) => match name.strip_suffix("/**") {
                Some(folder) => self.all_within(&paths::join(here, folder)),
                None => self.tree.find(&paths::join(here, name)).map_or(Target::External, Target::file),
            },
            (_, path) => self.package(file, path, import.kind),
        }
    }

    fn all_within(&self, folder: &str) -> Target {
        let pattern = || Target::Pattern(Box::new(Pattern::computed(&format!("{folder}/*"), Language::Go)));
        if self.tree.is_folder(folder) { pattern() } else { Target::External }
    }

    fn package(&self, file: &File, path: &str, kind: ImportKind) -> Target {
        let (packages, here) = (&self.index.layout.packages, paths::parent(&file.path));
        let joint = |folder: &str| {
            // External tests get their package with all that its own tests add to it.
            let is_under_test = folder == here && Part::of(file) == Part::ExternalTests;
            self.folders.namespace(folder, if is_under_test { Part::Tests } else { Part::Library }).map(Target::Joint)
        };
        let is_relative = path.starts_with('.');
        let in_project =
            if is_relative { paths::follow(here, path) } else { layout::folder_of(packages, file.package, path) };
        if let Some(folder) = in_project {
            // Its files may be generated, or lie where none is read.
            let module = packages.holding_code(&folder, Some(Language::Go));
            let missing = if kind == ImportKind::Named { Target::External } else { Target::Unresolved(Some(module)) };
            return joint(&folder).unwrap_or(missing);
        }
        if packages.get(file.package).manifest(Language::Go).is_some() {
            return layout::standard_folder_of(packages, path).and_then(|it| joint(&it)).unwrap_or(Target::External);
        }
        // Without a `go.mod`, the root's own import path is not known. It may be any start of this one.
        let root_name = self.index.root.file_name().unwrap_or_default();
        let mut ends = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
        let is_root = root_name == paths::file_name(path);
        joint(path)
            .or_else(|| ends.find_map(joint))
            .or_else(|| joint("").filter(|_| is_root))
            .unwrap_or(Target::External)
    }
}
