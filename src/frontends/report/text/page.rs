//! A page of terminal text. All that comes from the repository passes through here, so no control character does.

use std::borrow::Cow;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};

use crate::workspace::paths;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
const PLACE: Style = AnsiColor::Cyan.on_default();

pub struct Page {
    text: String,
    color: bool,
    root: PathBuf,
    /// The working folder, if it is within the project.
    here: String,
}

impl Page {
    pub fn new(root: &Path, color: bool) -> Self {
        let here = dunce::canonicalize(".").ok().and_then(|here| paths::relative_to(root, &here));
        Self { text: String::new(), color, root: root.to_owned(), here: here.unwrap_or_default() }
    }

    /// With paths from the root, and no colours.
    pub fn plain() -> Self {
        Self { text: String::new(), color: false, root: PathBuf::new(), here: String::new() }
    }

    pub fn add(&mut self, style: Style, text: impl AsRef<str>) -> &mut Self {
        let style = if self.color { style } else { PLAIN };
        _ = write!(self.text, "{style}{}{style:#}", printable(text.as_ref()));
        self
    }

    pub fn end(&mut self) -> &mut Self {
        self.text.push('\n');
        self
    }

    pub fn line(&mut self, style: Style, text: impl AsRef<str>) -> &mut Self {
        self.add(style, text).end()
    }

    /// `file:line` as seen from the working folder, which terminals can open. Line 0 is the whole file.
    pub fn spot(&self, file: &str, line: u32) -> String {
        let shown = paths::from_folder(&self.here, file);
        if line == 0 { shown } else { format!("{shown}:{line}") }
    }

    /// A [`Self::spot`] that is also an explicit link.
    pub fn place(&mut self, file: &str, line: u32) -> &mut Self {
        let shown = self.spot(file, line);
        if self.color {
            _ = write!(self.text, "\x1b]8;;file://{}\x1b\\", paths::as_uri(&self.root.join(file).to_string_lossy()));
        }
        self.add(PLACE, shown);
        if self.color {
            self.text.push_str("\x1b]8;;\x1b\\");
        }
        self
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// Control characters, and those that reorder the text around them.
pub fn is_unprintable(c: char) -> bool {
    (c.is_control() && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells out what is unprintable.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    text.chars().map(|c| if is_unprintable(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// `1,234 functions`, `1 function`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = match noun.chars().next_back() {
        _ if number == 1 => "",
        Some('h' | 's') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", indicatif::HumanCount(number as u64))
}
