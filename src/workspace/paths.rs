//! Paths as gapscan keeps them: text relative to the root, with `/`. The root itself is the empty string.

use std::path::{Component, Path};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};

/// Several times as fast as `str::rfind`, and these functions run millions of times.
fn last(byte: u8, text: &str) -> Option<usize> {
    memchr::memrchr(byte, text.as_bytes())
}

pub fn parent(path: &str) -> &str {
    &path[..last(b'/', path).unwrap_or(0)]
}

pub fn file_name(path: &str) -> &str {
    &path[last(b'/', path).map_or(0, |slash| slash + 1)..]
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() || name.is_empty() { [folder, name].concat() } else { [folder, "/", name].concat() }
}

/// `path` relative to `folder`, if it is that folder or lies in it.
pub fn within<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    let rest = path.strip_prefix(folder)?;
    if folder.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// `path` relative to `root`, with `.` and `..` worked out, unless it lies outside.
pub fn relative_to(root: &Path, path: &Path) -> Option<String> {
    let mut whole = std::path::PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => {
                whole.pop();
            }
            other => whole.push(other),
        }
    }
    let segments: Vec<_> = whole.strip_prefix(root).ok()?.iter().map(|segment| segment.to_string_lossy()).collect();
    Some(segments.join("/"))
}

/// The way from `folder` to `path`, with `..` as needed.
pub fn from_folder(folder: &str, path: &str) -> String {
    for (climbs, shared) in ancestors(folder).enumerate() {
        if let Some(rest) = within(shared, path) {
            return "../".repeat(climbs) + rest;
        }
    }
    String::new()
}

/// `folder` and each one above it, ending with the root.
pub fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| parent(folder)))
}

/// Percent-encodes a path.
pub fn as_uri(path: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
    percent_encoding::utf8_percent_encode(path, RESERVED).to_string()
}

/// Follows `path` from `folder`, or from the root if it starts with a slash. `None` if it climbs out of the project.
pub fn follow(folder: &str, path: &str) -> Option<String> {
    let mut whole = String::with_capacity(folder.len() + path.len() + 12);
    whole.push_str(if path.starts_with('/') { "" } else { folder });
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." if whole.is_empty() => return None,
            ".." => whole.truncate(parent(&whole).len()),
            _ => whole.extend([if whole.is_empty() { "" } else { "/" }, segment]),
        }
    }
    Some(whole)
}

/// A path without its last extension, and that extension with its dot.
pub fn split_extension(path: &str) -> (&str, &str) {
    let name = file_name(path);
    path.split_at(last(b'.', name).filter(|&dot| dot > 0).map_or(path.len(), |dot| path.len() - name.len() + dot))
}

/// The root has no name of its own.
pub fn shown(folder: &str) -> &str {
    if folder.is_empty() { "." } else { folder }
}

/// Whether a folder on the way to `path` has one of these names.
pub fn passes_through(path: &str, names: &[&str]) -> bool {
    // Splitting bytes is several times as fast as splitting text.
    parent(path).as_bytes().split(|&byte| byte == b'/').any(|folder| names.iter().any(|name| name.as_bytes() == folder))
}

/// Whether a path ends with one of these extensions, in any case.
#[inline]
pub fn has_extension(path: &str, extensions: &[&str]) -> bool {
    // It runs several times for each file of a project, and most fail at the dot without any search.
    let path = path.as_bytes();
    extensions.iter().any(|extension| {
        let Some(dot) = path.len().checked_sub(extension.len() + 1) else { return false };
        path[dot] == b'.' && path[dot + 1..].eq_ignore_ascii_case(extension.as_bytes())
    })
}

/// Whether a folder on the way to `path` starts with a dot.
pub fn in_dot_folder(path: &str) -> bool {
    let folder = parent(path).as_bytes();
    memchr::memchr_iter(b'.', folder).any(|at| at == 0 || folder[at - 1] == b'/')
}
