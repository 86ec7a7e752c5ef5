//! Gets the project's model once a burst of saves has come to rest.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::snapshot::Snapshot;
use super::{Event, Listener, Stop};
use crate::answers::session::Session;
use crate::evidence::model::Model;
use crate::workspace::rules::Rules;

/// Writes that follow each other within this time are one burst.
const QUIET: Duration = Duration::from_millis(80);
/// A file that is written all the time must not hold up the answer for ever.
const LONGEST_BURST: Duration = Duration::from_secs(2);

pub struct Look {
    pub model: Arc<Model>,
    pub snapshot: Snapshot,
    /// The project could not be read for a while, and that was told.
    pub had_error: bool,
}

pub struct Looker<'l> {
    pub session: &'l Session,
    pub root: &'l Path,
    pub stop: &'l Stop,
    pub tell: Listener<'l>,
}

impl Looker<'_> {
    pub fn model(&self) -> Result<Arc<Model>> {
        // The cache is written through a temporary file.
        let _busy = self.stop.hold_off()?;
        self.session.model(self.root, Rules::Native)
    }

    /// While the project cannot be read, as with a config in mid-edit, this says why and waits for the next save.
    pub fn look(&self) -> Result<Look> {
        let mut told = None;
        loop {
            let message = match self.model_at_rest()? {
                Ok(model) => {
                    return Ok(Look { snapshot: Snapshot::of(&model.index), model, had_error: told.is_some() });
                }
                Err(error) => format!("{error:#}"),
            };
            self.stop.check()?;
            if told.as_ref() != Some(&message) {
                (self.tell)(&Event::Error { message: &message })?;
                told = Some(message);
            }
            self.session.wait_for_change(self.root, None)?;
        }
    }

    /// The outer error says that the root is gone, and the inner that the project cannot be read as it is.
    fn model_at_rest(&self) -> Result<Result<Arc<Model>>> {
        let started = Instant::now();
        loop {
            let model = self.model();
            if started.elapsed() > LONGEST_BURST || !self.session.wait_for_change(self.root, Some(QUIET))? {
                return Ok(model);
            }
            std::thread::sleep(QUIET / 4);
        }
    }
}
