//! A test's process appends both its output and the reports of its probes to one file. So their order is known, and
//! that tells the doctests of one rustdoc apart.

use std::ops::Range;
use std::path::Path;

/// Sixteen hexadecimal digits follow it.
const REPORT: &[u8] = b"\0gs:";
const DIGITS: usize = 16;

#[derive(Default)]
pub struct Transcript {
    pub output: String,
    /// Each number that a probe reported, behind the length that the output had by then.
    reports: Vec<(usize, u64)>,
}

impl Transcript {
    pub fn read(path: &Path) -> Self {
        let (bytes, mut transcript, mut taken) = (std::fs::read(path).unwrap_or_default(), Self::default(), 0);
        for start in memchr::memmem::find_iter(&bytes, REPORT) {
            let end = start + REPORT.len() + DIGITS;
            let digits = bytes.get(end - DIGITS..end).and_then(|digits| str::from_utf8(digits).ok());
            let Some(number) = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok()) else { continue };
            transcript.output += &String::from_utf8_lossy(&bytes[taken..start]);
            transcript.reports.push((transcript.output.len(), number));
            taken = end;
        }
        transcript.output += &String::from_utf8_lossy(&bytes[taken..]);
        transcript
    }

    pub fn numbers(&self) -> impl Iterator<Item = u64> {
        self.reports.iter().map(|&(_, number)| number)
    }

    /// What was reported while this part of the output was printed.
    pub fn numbers_within(&self, part: Range<usize>) -> impl Iterator<Item = u64> {
        let first = self.reports.partition_point(|&(at, _)| at < part.start);
        self.reports[first..].iter().take_while(move |&&(at, _)| at < part.end).map(|&(_, number)| number)
    }

    /// A count in libtest's last line, such as `passed`. `None` if libtest did not get that far.
    pub fn count(&self, outcome: &str) -> Option<usize> {
        let summary = self.output.rsplit_once("test result: ")?.1.lines().next()?;
        summary.split(['.', ';']).find_map(|part| part.strip_suffix(outcome)?.trim().parse().ok())
    }
}
