//! The templates that a library asks for, though the project's code may not name them.

use crate::analysis::Analysis;
use crate::ecosystems::python::syntax::Indirect;
use crate::scan::facts::Sym;
use crate::workspace::paths;

#[rustfmt::skip]
const NAMES: &[&str] = &[
    "400.html", "403.html", "403_csrf.html", "404.html", "500.html", "base.html", "site_base.html", "sitemap.xml",
    "sitemap_index.xml",
];
const FOLDERS: &[&str] = &["admin", "registration", "django"];

/// Generic views put these after the name of their model.
const ENDINGS: &[&str] =
    &["_list", "_detail", "_form", "_confirm_delete", "_archive", "_year", "_month", "_week", "_day"];

pub struct Libraries<'a> {
    /// The words in the names of the installed apps that are not the project's own.
    apps: Vec<&'a str>,
    has_generic_views: bool,
}

impl<'a> Libraries<'a> {
    pub fn of(analysis: &'a Analysis) -> Self {
        let mut libraries = Self { apps: FOLDERS.to_vec(), has_generic_views: false };
        for id in analysis.index.file_ids() {
            for (import, resolved) in analysis.imports().imports_of(&analysis.index, id) {
                libraries.has_generic_views |= import.specifier.starts_with("django.views.generic")
                    || (import.specifier == "django.views" && import.names.contains(&Sym::of("generic")));
                if let Some(Indirect::App(name)) = Indirect::of(import)
                    && resolved.also.is_empty()
                {
                    libraries.apps.extend(name.split('.'));
                }
            }
        }
        libraries
    }

    pub fn may_name(&self, path: &str) -> bool {
        let name = path.rsplit_once("templates/").map_or(path, |(_, name)| name);
        let stem = paths::split_extension(name).0;
        NAMES.contains(&name)
            || name.split_once('/').is_some_and(|(folder, _)| self.apps.contains(&folder))
            || (self.has_generic_views && name.contains('/') && ENDINGS.iter().any(|ending| stem.ends_with(ending)))
    }
}
