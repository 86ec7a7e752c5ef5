//! `gapscan watch`: after each burst of saves, a *round* tells what is untested and which tests are affected, and may
//! run those.

mod by_products;
mod edits;
mod event;
mod looking;
mod run;
mod snapshot;
mod stop;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::View;
use super::affected;
use super::changed::{By, ChangeSet};
use super::filter::Filter;
use super::session::Session;
use crate::analysis::select::Extent;
use crate::evidence::model::{Model, Stored};
use by_products::ByProducts;
use edits::Edits;
pub use event::{Event, Untested};
use looking::Looker;
use snapshot::Snapshot;
pub use stop::Stop;

pub struct Request {
    pub root: PathBuf,
    /// The folder or file to which the gaps are narrowed.
    pub within: String,
    pub since: Option<String>,
    pub by: Option<By>,
    pub run: bool,
}

/// Is told each event. Its error ends the watch.
type Listener<'l> = &'l dyn Fn(&Event) -> Result<()>;

struct Watch<'w> {
    request: &'w Request,
    stop: &'w Stop,
    tell: Listener<'w>,
    edits: Edits,
    by_products: ByProducts,
    /// The test files that did not pass when they were last run. They are part of each round until they do.
    failing: BTreeSet<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Round {
    Shown,
    Ran,
    Cancelled,
}

/// The session must be one that watches. Returns when it is stopped, or cannot go on. What is wrong at the start is an error; later it is an event.
pub fn answer(session: &Session, request: &Request, stop: &Stop, tell: Listener) -> Result<()> {
    let ended = watch(session, request, stop, tell);
    if stop.is_asked() { Ok(()) } else { ended }
}

fn watch(session: &Session, request: &Request, stop: &Stop, tell: Listener) -> Result<()> {
    let looker = Looker { session, root: &request.root, stop, tell };
    let model = looker.model()?;
    let edits = Edits::start(&model.index, Snapshot::of(&model.index), request.since.clone())?;
    tell(&Event::Ready { root: &request.root, in_git: edits.is_in_git() })?;
    let mut watch = Watch { request, stop, tell, edits, by_products: ByProducts::default(), failing: BTreeSet::new() };

    // A model is given up before the next is asked for, so that the session can bring it up to date in place.
    let mut last_round = Some(watch.round(model)?);
    loop {
        if last_round.is_none() {
            session.wait_for_change(&request.root, None)?;
        }
        let look = looker.look()?;
        let saved = watch.edits.note(&look.model.index, look.snapshot);
        let is_due = match last_round.filter(|_| !look.had_error) {
            Some(round) => watch.is_due_after(round, &saved)?,
            None => watch.by_products.while_idle(&saved) || look.had_error,
        };
        if last_round.is_some() && !is_due {
            tell(&Event::Idle)?;
        }
        last_round = if is_due { Some(watch.round(look.model)?) } else { None };
    }
}

impl Watch<'_> {
    /// Whether what changed during a round calls for another.
    fn is_due_after(&mut self, round: Round, saved: &[edits::Saved]) -> Result<bool> {
        let judged = self.by_products.after_round(saved, round != Round::Shown);
        if !judged.newly_ignored.is_empty() {
            (self.tell)(&Event::Ignored { files: &judged.newly_ignored })?;
        }
        Ok(judged.has_saves || round == Round::Cancelled)
    }

    fn round(&mut self, model: Arc<Model>) -> Result<Round> {
        let touched = match self.edits.touched_functions(&model.index) {
            Ok(touched) => touched,
            Err(error) => return self.complain(&error).map(|()| Round::Shown),
        };
        let untested = |model| Untested::among(&View { model, within: self.request.within.clone() }, &touched);
        let by = self.request.by.unwrap_or(model.index.config.by);
        let mut changed = self.edits.unanswered(&model, by);
        let files: Vec<_> = changed.keys().cloned().collect();
        self.failing.retain(|test| model.index.find(test).is_some());
        changed.extend(self.failing.iter().map(|test| (test.clone(), Extent::Whole)));
        let notice = model.index.layout.languages.notice_of_change(changed.keys());
        let mut affected = affected::select(&model, ChangeSet { changed, notice }, by, &Filter::default());
        affected.changed = files;
        let will_run = self.request.run && !affected.ids.is_empty();
        (self.tell)(&Event::Change {
            affected: &affected,
            failing: &self.failing,
            untested: untested(&model),
            will_run,
        })?;
        if !will_run {
            self.edits.mark_answered();
            return Ok(Round::Shown);
        }

        let cancels = |path: &str| self.by_products.may_cancel(path);
        match run::until_a_save(&model, &affected, self.edits.snapshot(), &cancels, self.stop) {
            Ok(run::Ending::Saved(file)) => {
                (self.tell)(&Event::Cancelled { file: &file })?;
                return Ok(Round::Cancelled);
            }
            Ok(run::Ending::Finished(run)) => {
                self.failing = run::failing_files(&model.index, &affected.ids, &run);
                self.edits.mark_answered();
                let afterwards = model.with(Stored::read(&model.index.root, model.index.rules));
                (self.tell)(&Event::Ran { run: &run, untested: untested(&afterwards) })?;
            }
            Err(error) => self.complain(&error)?,
        }
        Ok(Round::Ran)
    }

    fn complain(&self, error: &anyhow::Error) -> Result<()> {
        self.stop.check()?;
        (self.tell)(&Event::Error { message: &format!("{error:#}") })
    }
}
