//! Which templates include, extend or otherwise name which files.

use rayon::prelude::*;

use super::namers::may_name;
use crate::analysis::impact::ReadText;
use crate::ecosystems::python::linking::templates::is_template;
use crate::scan::index::Index;

/// The tags that load another template.
const LOADING_TAGS: &[&str] = &["include", "extends", "import", "from"];

pub struct Template<'i> {
    pub path: &'i str,
    /// The names of the files that it may read, with `*` for what is computed.
    reads: Vec<String>,
    /// The static files of which it only writes the address.
    links: Vec<String>,
    /// It has django-compressor put style sheets together, which reads them.
    pub compresses: bool,
}

impl<'i> Template<'i> {
    pub fn all(index: &'i Index, read: ReadText) -> Vec<Self> {
        let code = index.files.iter().map(|file| &*file.path).filter(|path| !path.ends_with(".py"));
        let paths: Vec<_> = index.others.iter().chain(code).filter(|path| is_template(path)).collect();
        paths.into_par_iter().map(|path| Self::parse(path, &read(path).unwrap_or_default())).collect()
    }

    fn parse(path: &'i str, text: &str) -> Self {
        let mut template = Self { path, reads: Vec::new(), links: Vec::new(), compresses: false };
        for (open, close) in [("{%", "%}"), ("{{", "}}")] {
            for tag in text.split(open).skip(1) {
                let tag = tag.split(close).next().unwrap_or(tag);
                template.add_tag(tag.trim_matches(['-', '+']).trim(), open == "{%");
            }
        }
        template
    }

    fn add_tag(&mut self, tag: &str, is_statement: bool) {
        let name = tag.split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap_or_default();
        let arguments = tag[name.len()..].trim_start();
        self.compresses |= name == "compress";
        if is_statement && LOADING_TAGS.contains(&name) {
            self.reads.push(shape_of(arguments));
        }
        let names = if matches!(name, "static" | "url_for") { &mut self.links } else { &mut self.reads };
        if name == "static" {
            names.push(shape_of(arguments));
        }
        for quote in ['"', '\''] {
            let strings = arguments.split(quote).skip(1).step_by(2);
            names.extend(strings.filter(|it| it.contains(['.', '/']) && !it.contains('*')).map(String::from));
        }
    }

    pub fn reads(&self, path: &str) -> bool {
        self.reads.iter().any(|name| may_name(name, path))
    }

    pub fn links_to(&self, path: &str) -> bool {
        self.links.iter().any(|name| may_name(name, path))
    }

    /// Whether it has the file's name itself, and not only one that may be any.
    pub fn spells_out(&self, path: &str) -> bool {
        self.reads.iter().any(|name| name != "*" && may_name(name, path))
    }
}

/// The first argument of a tag. If that is computed, only its literal start is kept.
fn shape_of(arguments: &str) -> String {
    let Some(quote) = arguments.chars().next().filter(|it| matches!(it, '"' | '\'')) else { return "*".into() };
    let (text, rest) = arguments[1..].split_once(quote).unwrap_or_default();
    let rest = rest.trim_start();
    if rest.starts_with("if ") || rest.starts_with("or ") {
        "*".into()
    } else if rest.starts_with(['|', '~', '+', '%', '.']) {
        format!("{}*", text.split(['%', '{']).next().unwrap_or_default())
    } else {
        text.into()
    }
}

/// These templates, and all that include or extend one of them, however indirectly.
pub fn with_includers<'t>(templates: &[Template<'t>], mut found: Vec<&'t str>) -> Vec<&'t str> {
    let mut next = 0;
    while let Some(&path) = found.get(next) {
        for template in templates {
            if template.reads(path) && !found.contains(&template.path) {
                found.push(template.path);
            }
        }
        next += 1;
    }
    found
}
