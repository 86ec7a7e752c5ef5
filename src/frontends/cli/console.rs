//! Where a command's words go: results to stdout; progress and warnings to stderr.

use std::io::{BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde::Serialize;
use serde_json::ser::{CompactFormatter, Formatter, PrettyFormatter};

use super::args::{Format, Global};
use super::json::Printable;
use crate::frontends::report::findings::Findings;
use crate::frontends::report::text::page::{Page, printable};
use crate::frontends::report::{github, markdown, sarif};
use crate::workspace::error::Diagnostic;
use crate::workspace::progress::Progress;

/// Quicker work shows no bar.
const PATIENCE: Duration = Duration::from_millis(500);
const WARNINGS_SHOWN: usize = 3;

/// A process has one stderr, and so one bar. It stays hidden unless a console shows it.
static BAR: LazyLock<ProgressBar> = LazyLock::new(ProgressBar::hidden);

pub struct Console {
    format: Format,
    quiet: bool,
    color: bool,
    root: OnceLock<PathBuf>,
}

impl Console {
    pub fn new(global: &Global, progress: Arc<Progress>) -> Self {
        let color = match global.color {
            clap::ColorChoice::Auto => anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never,
            choice => choice == clap::ColorChoice::Always,
        };
        if !global.quiet && std::io::stderr().is_terminal() {
            std::thread::spawn(move || show(&progress, &BAR));
        }
        Self { format: global.format, quiet: global.quiet, color, root: OnceLock::new() }
    }

    pub fn set_root(&self, root: &Path) {
        self.root.get_or_init(|| root.to_owned());
    }

    /// Prints an answer as JSON, or as the text that `write` makes of it.
    pub fn answer(
        &self,
        answer: &impl Serialize,
        diagnostics: &[Diagnostic],
        write: impl FnOnce(&mut Page),
    ) -> Result<()> {
        if self.format == Format::Json {
            return self.json(answer);
        }
        let mut page = Page::new(self.root.get().map_or(Path::new("."), PathBuf::as_path), self.color);
        write(&mut page);
        self.warn_of(diagnostics);
        self.print(&page.finish())
    }

    /// For a format that has no place for diagnostics.
    pub fn warn_of(&self, diagnostics: &[Diagnostic]) {
        BAR.finish_and_clear();
        for Diagnostic { file, message } in diagnostics.iter().take(WARNINGS_SHOWN) {
            self.warn(&printable(&format!("{file} {message}")));
        }
        if diagnostics.len() > WARNINGS_SHOWN {
            self.warn(&format!("and {} more; --format json lists them", diagnostics.len() - WARNINGS_SHOWN));
        }
    }

    /// As [`Self::answer`], for an answer that also has the formats of findings.
    pub fn findings<'f>(
        &self,
        answer: &impl Serialize,
        diagnostics: &[Diagnostic],
        findings: impl FnOnce() -> Findings<'f>,
        write: impl FnOnce(&mut Page),
    ) -> Result<()> {
        match self.format {
            Format::Sarif => {
                let findings = findings();
                if let Some(omission) = sarif::omission(&findings) {
                    self.warn(&omission);
                }
                self.json(&sarif::log(&findings, &self.root_in_repository()))
            }
            Format::Github => self.print(&github::annotations(&findings(), &self.root_in_repository())),
            Format::Markdown => self.print(&markdown::comment(&findings())),
            _ => self.answer(answer, diagnostics, write),
        }
    }

    /// GitHub takes paths from the top of the repository. This is the way from there to the project's root.
    fn root_in_repository(&self) -> String {
        let Some(root) = self.root.get() else { return String::new() };
        crate::workspace::root::repository(root)
            .and_then(|top| crate::workspace::paths::relative_to(top, root))
            .unwrap_or_default()
    }

    /// Prints text in which all that comes from the repository is already escaped.
    pub fn print(&self, text: &str) -> Result<()> {
        BAR.finish_and_clear();
        let mut out = anstream::AutoStream::always(std::io::stdout());
        out.write_all(text.as_bytes())?;
        Ok(out.flush()?)
    }

    pub fn json(&self, value: &impl Serialize) -> Result<()> {
        self.json_laid_out(value, PrettyFormatter::default())
    }

    pub fn json_line(&self, value: &impl Serialize) -> Result<()> {
        self.json_laid_out(value, CompactFormatter)
    }

    fn json_laid_out(&self, value: &impl Serialize, layout: impl Formatter) -> Result<()> {
        BAR.finish_and_clear();
        let mut out = BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
        value
            .serialize(&mut serde_json::Serializer::with_formatter(&mut out, Printable(layout)))
            .map_err(std::io::Error::from)?;
        writeln!(out)?;
        Ok(out.flush()?)
    }

    pub fn note(&self, message: &str) {
        if !self.quiet {
            complain("note", message);
        }
    }

    pub fn warn(&self, message: &str) {
        if !self.quiet {
            complain("warning", message);
        }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        BAR.finish_and_clear();
    }
}

pub fn complain(label: &str, message: &str) {
    let lines: Vec<_> = message.lines().map(printable).collect();
    print_to_stderr(&format!("{label}: {}", lines.join("\n")));
}

/// Writes a line above the progress bar. Nothing can be done if stderr is closed.
pub fn print_to_stderr(line: &str) {
    _ = BAR.suspend(|| std::io::stderr().write_all(format!("{line}\n").as_bytes()));
}

/// Keeps the bar up to date until it is finished.
fn show(progress: &Progress, bar: &ProgressBar) {
    std::thread::sleep(PATIENCE);
    let mut shown = ("", 0);
    while !bar.is_finished() {
        let (phase, done, total) = progress.state();
        if (phase, total) != shown {
            shown = (phase, total);
            let template = match (phase, total) {
                ("", _) => "",
                (_, 0) => "{spinner} {msg}",
                _ => "{msg} {bar:30} {human_pos}/{human_len}, {eta} left",
            };
            bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
            bar.set_message(phase);
            bar.set_length(total);
            bar.reset_eta();
            bar.tick();
            bar.set_draw_target(if phase.is_empty() {
                ProgressDrawTarget::hidden()
            } else {
                ProgressDrawTarget::stderr()
            });
        }
        bar.set_position(done);
        bar.tick();
        std::thread::sleep(Duration::from_millis(80));
    }
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use super::*;

    #[test]
    fn the_bar_follows_the_phases_until_it_is_finished() {
        let (progress, bar) = (Progress::default(), ProgressBar::hidden());
        let comes_to_show = |wanted: (&str, u64, Option<u64>)| {
            let started = Instant::now();
            while (bar.message().as_str(), bar.position(), bar.length()) != wanted {
                if started.elapsed() > Duration::from_secs(60) {
                    return false;
                }
                std::thread::sleep(Duration::from_millis(10));
            }
            true
        };
        let shown = std::thread::scope(|scope| {
            scope.spawn(|| show(&progress, &bar));
            progress.begin("reading", 3);
            progress.advance();
            let first = comes_to_show(("reading", 1, Some(3)));
            progress.begin("linking", 0);
            let second = comes_to_show(("linking", 0, Some(0)));
            bar.finish_and_clear();
            [first, second]
        });
        assert_eq!(shown, [true, true]);
    }
}
