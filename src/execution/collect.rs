//! Asks an installed runner which files it collects. No test is run.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::Deserialize;

use super::events::{self, Event};
use super::job::{Job, Purpose};
use super::process::{self, Ending, Group};
use super::work::Work;
use crate::workspace::paths;
use crate::workspace::progress::Progress;

const TIME_LIMIT: Duration = Duration::from_secs(120);
/// Where a runner that has a list of its own is told to write it. Others report through their shims.
pub const LIST: &str = "collected.json";

/// An entry of such a list.
#[derive(Deserialize)]
#[serde(untagged)]
enum Listed {
    Path(String),
    File { file: String },
}

impl Job<'_> {
    /// The paths of the files in which the runner finds tests.
    pub fn list_tests(&self, progress: &Progress) -> Result<BTreeSet<String>> {
        let (work, mut files, mut has_finished) = (Work::new()?, BTreeSet::new(), false);
        for mut command in self.commands(self.named_tests(), Purpose::List, &work)? {
            process::redirect(&mut command, Some(&work))?;
            if Group::spawn(&mut command)?.wait(Some(TIME_LIMIT), progress)? == Ending::TimedOut {
                bail!("it took over {} seconds", TIME_LIMIT.as_secs());
            }
            events::take(&work, &self.index.root, |event| match event {
                Event::Planned { file, cases: 1.. } | Event::LeftAlone { file } => {
                    files.insert(file);
                }
                Event::Case(case) => {
                    files.insert(case.file);
                }
                Event::Finished {} => has_finished = true,
                _ => {}
            });
        }
        if let Ok(list) = std::fs::read(work.path(LIST)) {
            for Listed::Path(file) | Listed::File { file } in serde_json::from_slice::<Vec<Listed>>(&list)? {
                files.extend(paths::relative_to(&self.index.root, file.as_ref()));
            }
        } else if !has_finished {
            self.check_installed()?;
            bail!(
                "it said: {}",
                work.log_tail().lines().rfind(|line| line.contains("rror")).unwrap_or("nothing").trim()
            );
        }
        files.remove("");
        Ok(files)
    }
}
