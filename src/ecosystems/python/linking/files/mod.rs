//! What a change to a template, a static file or a file of data concerns: the code that names it.
//!
//! Each answer is `None` where that code may not be all, and selection then widens as it does by file.

mod includes;
mod libraries;
mod namers;

use super::templates::is_template;
use crate::analysis::Analysis;
use crate::analysis::impact::{FileChange, ReadText};
use crate::analysis::select::Parts;
use crate::scan::facts::{Import, ImportKind, Sym};
use crate::scan::index::{File, FileId, Index};
use crate::scan::outline::{Binding, DefId, UseKind};
use crate::workspace::layout::kinds;
use crate::workspace::layout::unseen::unseen;
use crate::workspace::{paths, test_names};
use includes::Template;
use libraries::Libraries;
use namers::Strings;

/// What a browser gets as it is. Sources of style sheets are left out, as they are compiled and import each other.
#[rustfmt::skip]
const STATIC_EXTENSIONS: &[&str] = &[
    ".css", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".svg", ".ico", ".woff", ".woff2", ".ttf", ".otf", ".eot",
    ".map", ".mp3", ".mp4", ".webm",
];

/// Libraries that load a page's static files, as a browser does.
const PAGE_READERS: &[&str] = &["weasyprint", "django_weasyprint", "xhtml2pdf", "pdfkit", "premailer", "css_inline"];

pub fn is_static(path: &str) -> bool {
    paths::passes_through(path, &["static"]) && STATIC_EXTENSIONS.contains(&paths::split_extension(path).1)
}

/// A template concerns the code that names it, or any template that includes or extends it.
pub fn of_template(analysis: &Analysis, path: &str, read: ReadText) -> Option<Parts> {
    let templates = Template::all(&analysis.index, read);
    let owners = renderers(analysis, &templates, vec![path], read)?;
    Some(parts_of(&analysis.index, path, &owners))
}

/// A static file concerns browsers, the code that names it, and the templates that read it.
pub fn of_static_file(analysis: &Analysis, change: &FileChange, read: ReadText) -> Option<Parts> {
    let (index, path) = (&*analysis.index, &change.path);
    let templates = Template::all(index, read);
    // Storage by manifest fails on a link to a file that it does not have.
    let is_gone = !index.others.contains(path);
    // A link may be in a block that another template compresses.
    let is_compressed = path.ends_with(".css") && templates.iter().any(|it| it.compresses);
    let readers =
        templates.iter().filter(|it| it.spells_out(path) || (it.links_to(path) && (is_gone || is_compressed)));
    let mut owners = renderers(analysis, &templates, readers.map(|it| it.path).collect(), read)?;
    let strings = Strings::read(index, &[paths::split_extension(path).1, "static"], read)?;
    // A computed name is mostly that of an address, unless some code finds static files by their names.
    let takes_any_name = is_gone || index.files.iter().any(finds_static_files);
    owners.extend(strings.naming(path).into_iter().filter(|_| takes_any_name));
    owners.extend(strings.owners(|file, string| {
        string.shape == "collectstatic"
            || ((file.role.is_test() || string.shape.contains("static"))
                && namers::is_telling(string)
                && namers::may_name(&string.shape, path))
            || paths::file_name(&string.shape) == paths::file_name(path)
            || (file.role.is_test() && names_folder_of(&string.shape, path))
    }));
    let mut parts = parts_of(index, path, &owners);
    let reads_pages = |file: &File| {
        let mut libraries = file.facts.imports.iter().filter_map(|import| import.specifier.split('.').next());
        (file.role.is_test() && file.facts.starts_process) || libraries.any(|it| PAGE_READERS.contains(&it))
    };
    parts.modules.extend(index.files_with_ids().filter(|(_, file)| reads_pages(file)).map(|(id, _)| id));
    Some(parts)
}

fn finds_static_files(file: &File) -> bool {
    let is_finder = |import: &Import| {
        import.kind == ImportKind::Plain && import.specifier.starts_with("django.contrib.staticfiles")
    };
    let folders = ["STATIC_ROOT", "STATICFILES_DIRS", "static_folder"].map(Sym::of);
    let outline = &file.facts.outline;
    file.facts.imports.iter().any(is_finder)
        || outline.bindings.iter().any(|it| matches!(it, Binding::Attribute(_, name) if folders.contains(name)))
        || outline.uses.iter().any(|it| it.kind == UseKind::Member && folders.contains(&Sym(it.id)))
}

/// Data that the functions of sources name concerns the tests that run those, and not all that load their files.
pub fn of_data(analysis: &Analysis, path: &str, read: ReadText) -> Option<Parts> {
    let (index, name) = (&*analysis.index, Sym::of(paths::file_name(path)));
    let is_special =
        unseen(index.languages(), path).is_some() || kinds::is_prose(path) || index.layout.is_doctest(path);
    let is_test_data = test_names::in_test_folder(path) || kinds::in_data_folder(path);
    let namers: Vec<_> = index.files_with_ids().filter(|(_, file)| file.facts.named_files.contains(&name)).collect();
    let package = index.layout.packages.holding(path);
    if is_special || is_test_data || !namers.iter().any(|(_, file)| file.package == package) {
        return None;
    }
    let strings = Strings::read(index, &[paths::file_name(path), paths::split_extension(path).1], read)?;
    let spelled_out = strings.owners(|_, string| paths::file_name(&string.shape) == paths::file_name(path));
    let is_tested = |&(file, def): &(FileId, DefId)| {
        index.function_defined_by(file, def).is_some_and(|it| analysis.calls().is_reached(index, analysis.reach(), it))
    };
    let are_all_found = namers.iter().all(|(id, _)| spelled_out.iter().any(|(file, _)| file == id));
    (are_all_found && spelled_out.iter().any(is_tested))
        .then(|| parts_of(index, path, &[spelled_out, strings.naming(path)].concat()))
}

/// The code that may render one of `changed`. It is `None` if a library may, or if nothing is seen to use one.
fn renderers<'t>(
    analysis: &Analysis,
    templates: &[Template<'t>],
    changed: Vec<&'t str>,
    read: ReadText,
) -> Option<Vec<(FileId, DefId)>> {
    if changed.is_empty() {
        return Some(Vec::new());
    }
    let concerned = includes::with_includers(templates, changed);
    let libraries = Libraries::of(analysis);
    if let Some(path) = concerned.iter().find(|path| libraries.may_name(path)) {
        tracing::debug!("a library may render {path}");
        return None;
    }
    let mut words = vec!["render", "emplate"];
    for path in &concerned {
        words.extend([paths::split_extension(path).1, paths::file_name(paths::parent(path))]);
    }
    words.sort_unstable();
    words.dedup();
    let (strings, mut owners) = (Strings::read(&analysis.index, &words, read)?, Vec::new());
    for path in concerned {
        // A name of which only the extension is known says nothing of whether this file is in use.
        let is_named = |shape: &str| !shape.starts_with("*.") && shape != "*/*" && namers::may_name(shape, path);
        let found = strings.naming(path);
        let is_used =
            !found.is_empty() && !strings.owners(|_, it| is_named(&it.shape) && it.shape.len() > 4).is_empty();
        if !is_used && !templates.iter().any(|it| it.path != path && it.spells_out(path)) {
            tracing::debug!("nothing is seen to name {path}");
            return None;
        }
        owners.extend(found);
        // A test may go through all templates of a folder.
        owners.extend(strings.owners(|file, string| file.role.is_test() && names_folder_of(&string.shape, path)));
    }
    Some(owners)
}

/// Whether a string names a folder of templates or static files, or one within that, which holds the file.
fn names_folder_of(text: &str, path: &str) -> bool {
    let is_of_site = |folder: &&str| is_template(&format!("{folder}/a")) || is_static(&format!("{folder}/a.css"));
    let is_a_path = text.split('/').any(|part| matches!(part, "templates" | "jinja2" | "static"));
    let mut folders = paths::ancestors(paths::parent(path)).filter(is_of_site);
    is_a_path && !text.contains('*') && folders.any(|folder| namers::may_name(text.trim_end_matches('/'), folder))
}

fn parts_of(index: &Index, path: &str, owners: &[(FileId, DefId)]) -> Parts {
    let mut parts = Parts { includes_namers: true, ..Parts::default() };
    namers::add_owners(index, owners, &mut parts);
    if let Some(&file) = parts.modules.iter().find(|&&file| !index.file(file).is_runnable()) {
        let namer = &index.file(file).path;
        parts.reasons.push(format!("{namer} may read {path} on import, so all tests that load it are selected."));
    }
    parts.modules.extend(namers::in_other_languages(index, path));
    parts
}
