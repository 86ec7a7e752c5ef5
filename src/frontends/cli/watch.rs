//! `gapscan watch`: prints each event, and ends the process on a signal or when nobody reads on.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::args::{Format, WatchArgs};
use super::console::complain;
use super::shell::Shell;
use crate::answers::Origin;
use crate::answers::watch::{self, Event, Request, Stop};
use crate::frontends::report::text;
use crate::workspace::root;

impl Shell {
    pub fn watch(&self, WatchArgs { path, run, since, by }: WatchArgs) -> Result<()> {
        let root = self.root(path.as_deref())?;
        let within = match &path {
            Some(path) => root::existing(&root, Origin::WorkingFolder.locate(&root, path)?)?,
            None => String::new(),
        };
        self.console.set_root(&root);
        let stop = Arc::new(Stop::new(Arc::clone(&self.session.progress)));
        let on_signal = Arc::clone(&stop);
        ctrlc::set_handler(move || end(&on_signal)).context("cannot listen for Ctrl-C")?;
        #[cfg(target_os = "linux")]
        end_with_the_reader(Arc::clone(&stop));
        let warn: fn(&str) = if self.global.quiet { |_| {} } else { |why| complain("warning", why) };
        let session = self.session.clone().watching(warn);
        watch::answer(&session, &Request { root, within, since, by, run }, &stop, &|event| self.show(event))
    }

    fn show(&self, event: &Event) -> Result<()> {
        if self.global.format == Format::Json {
            return self.console.json_line(event);
        }
        match event {
            Event::Ignored { files } => self.console.warn(&text::watch::ignored(files)),
            Event::Error { message } => complain("error", message),
            Event::Idle => {}
            _ => self.console.answer(event, &[], |page| text::watch::event(page, event))?,
        }
        Ok(())
    }
}

/// Being stopped is how a watch ends, so the status is 0.
fn end(stop: &Stop) {
    stop.ask_and_wait();
    std::process::exit(0);
}

/// Otherwise `gapscan watch | head` would stay until it next has something to print.
#[cfg(target_os = "linux")]
fn end_with_the_reader(stop: Arc<Stop>) {
    use rustix::event::{PollFd, PollFlags, poll};
    std::thread::spawn(move || {
        let stdout = std::io::stdout();
        // With no flags, only an error or a hang-up ends the wait.
        if rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&stdout, PollFlags::empty())], None)).is_ok() {
            end(&stop);
        }
    });
}
