//! What a copy of a source reports. Each report is an [`Event`](crate::execution::events::Event) of no test in
//! particular, so that it needs no translation when the user's own command runs the tests.

/// The variable that names the file to which copies append their reports.
pub const EVENTS_VARIABLE: &str = "GAPSCAN_GO_EVENTS";
/// The variable with the number of the switch that is on.
pub const SWITCH_VARIABLE: &str = "GAPSCAN_GO_SWITCH";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Line,
    Call,
    Probe,
    Canary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hit {
    pub kind: Kind,
    pub number: u64,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Line, Self::Call, Self::Probe, Self::Canary];

    /// The text of its event before and after the number.
    pub fn form(self) -> (&'static str, &'static str) {
        match self {
            Self::Line => (r#"{"ran":{"test":"","case":"","shared":false,"calls":[],"lines":["#, "]}}"),
            Self::Call => (r#"{"ran":{"test":"","case":"","shared":false,"lines":[],"calls":["#, "]}}"),
            Self::Probe => (r#"{"probe":{"test":"","shared":false,"probe":"#, "}}"),
            Self::Canary => (r#"{"loaded":{"canary":"#, "}}"),
        }
    }
}

impl Hit {
    pub fn of_event(line: &str) -> Option<Self> {
        Kind::ALL.into_iter().find_map(|kind| {
            let (before, after) = kind.form();
            Some(Self { kind, number: line.strip_prefix(before)?.strip_suffix(after)?.parse().ok()? })
        })
    }

    /// All that a copy is able to report, read from the calls that [`super::Copy::hit`] wrote.
    pub fn all_in(copy: &str) -> impl Iterator<Item = Self> {
        copy.split("_gapscanHit").skip(1).filter_map(|call| {
            let mut arguments = call.split_once(')')?.0.split(", ").skip(1);
            let kind = *Kind::ALL.get(arguments.next()?.parse::<usize>().ok()?)?;
            Some(Self { kind, number: arguments.next()?.trim_matches('"').parse().ok()? })
        })
    }
}
