//! Asks the system for one folder's entries.

use std::fs::FileType;

use super::Walk;
use super::folder::{Folder, Kind};
use crate::workspace::error::Diagnostic;
use crate::workspace::{folders, paths};

impl Walk<'_> {
    /// One folder's own entries. It has none if it turns out to be an environment or another checkout.
    pub(super) fn read(&self, path: String) -> Folder {
        let mut folder = Folder::at(path);
        let only = self.guide.and_then(|guide| guide.names_in(&folder.path));
        let entries = match std::fs::read_dir(self.root.join(&folder.path)) {
            Ok(entries) => entries,
            Err(error) => {
                let message = format!("cannot be listed and was skipped: {error}");
                folder.diagnostics.push(Diagnostic::new(&*folder.path, message));
                return folder;
            }
        };
        let mut is_whole = only.is_none();
        for entry in entries {
            let Ok((name, Ok(file_type))) = entry.map(|entry| (entry.file_name(), entry.file_type())) else {
                is_whole = false;
                continue;
            };
            let Some(name) = name.to_str() else {
                self.report_bad_name(&mut folder, &name.to_string_lossy(), file_type);
                continue;
            };
            if self.policy.skips_ignored {
                if !folder.path.is_empty() && folders::marks_as_foreign(&folder.path, name) {
                    tracing::debug!("skipped {}: it holds {name}, so it is not the project's own", folder.path);
                    return Folder::at(folder.path);
                }
                folder.entries.has_ignore_file |= name == ".gitignore";
            }
            if only.as_ref().is_some_and(|only| !only.contains(name)) {
                continue;
            }
            if let Some(kind) = self.kind(name, file_type) {
                folder.entries.add(name, kind);
            }
        }
        folder.entries.is_whole = is_whole && folder.diagnostics.is_empty();
        folder
    }

    fn report_bad_name(&self, folder: &mut Folder, name: &str, file_type: FileType) {
        if let Some(Kind::Folder | Kind::Code(..)) = self.kind(name, file_type) {
            let path = paths::join(&folder.path, name);
            folder.diagnostics.push(Diagnostic::new(path, "was skipped: its name is not UTF-8; rename it"));
        }
    }

    /// `None` for an entry that is not listed.
    fn kind(&self, name: &str, file_type: FileType) -> Option<Kind> {
        if file_type.is_dir() {
            return Some(if (self.policy.skips_folder)(name) { Kind::ToolFolder } else { Kind::Folder });
        }
        if !file_type.is_file() {
            return (self.policy.lists_other_files && file_type.is_symlink()).then_some(Kind::Link);
        }
        match (self.policy.language_of)(name) {
            Some(language) => Some(Kind::Code(language, None)),
            None => self.policy.lists_other_files.then_some(Kind::Other),
        }
    }
}
