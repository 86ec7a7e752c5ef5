//! Tells from git's own files whether its answers may have changed, which is far quicker than to start it.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use crate::workspace::probes::Version;
use crate::workspace::root;

/// git follows no more symbolic refs than this. It also bounds the nesting of submodules.
const MAX_DEPTH: usize = 5;

/// The folder with a checkout's `HEAD` and index. In a worktree or a submodule, `.git` is a file that names it.
fn own_folder(checkout: &Path) -> PathBuf {
    let entry = checkout.join(".git");
    let text = read_to_string(&entry).unwrap_or_default();
    text.strip_prefix("gitdir:").map_or(entry, |folder| checkout.join(folder.trim()))
}

/// It changes whenever the history up to `HEAD` does.
pub fn history_version(root: &Path) -> Version {
    let Some(checkout) = root::repository(root) else { return Version::of("no checkout") };
    let own = own_folder(checkout);
    let common = own.join(read_to_string(own.join("commondir")).unwrap_or_default().trim());
    let read = |name: &str| read_to_string(own.join(name)).or_else(|_| read_to_string(common.join(name))).ok();
    let mut head = read("HEAD");
    let mut version = Version::of((&own, &head));
    for _ in 0..MAX_DEPTH {
        let Some(name) = head.as_deref().and_then(|text| text.strip_prefix("ref:")) else { break };
        head = read(name.trim());
        version = version.and(Version::of(&head));
    }
    // A branch that has no file of its own is in one of the first three.
    let lists = [common.join("packed-refs"), common.join("reftable/tables.list"), own.join("reftable/tables.list")];
    let files = lists.into_iter().filter(|_| head.is_none()).chain([common.join("shallow")]);
    files.fold(version, |version, file| version.and(Version::of_content(&file)))
}

/// It changes whenever the list of tracked files does.
pub fn tracking_version(root: &Path) -> Version {
    root::repository(root).map_or(Version::of("no checkout"), |checkout| version_of_indexes(checkout, 0))
}

fn version_of_indexes(checkout: &Path, depth: usize) -> Version {
    let mut version = Version::of_content(&own_folder(checkout).join("index"));
    let submodules = read_to_string(checkout.join(".gitmodules")).unwrap_or_default();
    for (key, value) in submodules.lines().filter_map(|line| line.split_once('=')) {
        let inner = checkout.join(value.trim().trim_matches('"'));
        if key.trim() == "path" && depth < MAX_DEPTH && inner != checkout {
            version = version.and(version_of_indexes(&inner, depth + 1));
        }
    }
    version
}
