//! What a watch tells. Each event serialises to one line of its JSON.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;

use crate::answers::View;
use crate::answers::affected::Affected;
use crate::answers::functions::FunctionRow;
use crate::answers::gaps::{self, Gap};
use crate::execution::measure::run::TestRun;
use crate::scan::index::FunctionId;

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event<'e> {
    Ready {
        root: &'e Path,
        in_git: bool,
    },
    /// A round begins.
    Change {
        #[serde(flatten)]
        affected: &'e Affected<'e>,
        /// They are among the tests because they did not pass before.
        failing: &'e BTreeSet<String>,
        #[serde(flatten)]
        untested: Untested<'e>,
        will_run: bool,
    },
    Ran {
        #[serde(flatten)]
        run: &'e TestRun,
        /// By the evidence of this run.
        #[serde(flatten)]
        untested: Untested<'e>,
    },
    /// The run was ended by a save of this file.
    Cancelled {
        file: &'e str,
    },
    /// These files change in every round, and no longer start one.
    Ignored {
        files: &'e [String],
    },
    Error {
        message: &'e str,
    },
    /// Each save so far has had its answer.
    Idle,
}

/// What is untested among the functions that differ from the base.
#[derive(Serialize)]
pub struct Untested<'m> {
    pub edited_functions: usize,
    pub gaps: Vec<Gap<'m>>,
    pub ran_in_part: Vec<FunctionRow<'m>>,
}

impl<'m> Untested<'m> {
    pub(super) fn among(view: &View<'m>, touched: &[FunctionId]) -> Self {
        let is_shown = |&function: &FunctionId| view.shows(&view.model.index.function(function).0.path);
        let functions: Vec<_> = touched.iter().copied().filter(is_shown).collect();
        if functions.is_empty() {
            return Self { edited_functions: 0, gaps: Vec::new(), ran_in_part: Vec::new() };
        }
        // Git's history is left out of the risk: it takes long to read, and all of these are being edited now.
        let gaps = gaps::ranked(view, functions.iter().copied(), &Default::default(), None).gaps;
        Self { edited_functions: functions.len(), gaps, ran_in_part: gaps::ran_in_part(view.model, &functions) }
    }
}
