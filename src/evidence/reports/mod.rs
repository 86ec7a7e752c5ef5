//! Reads what test runners and coverage tools write. A report's kind is told by its content.

mod functions;
mod json;
mod lcov;
pub mod lines;
mod of_tools;
pub mod paths;
pub mod reruns;
mod xml;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::measured::{Contents, Outcome};
use super::store;
use crate::scan::index::Index;
use crate::workspace::tool_report::Block;
use functions::Listed;

/// A report's kind is told from this much of it.
const BUFFER_BYTES: usize = 1 << 16;

#[derive(Default)]
pub struct Report {
    /// The folders that it says its paths start from.
    pub source_roots: Vec<String>,
    /// By path as written.
    pub files: BTreeMap<String, Covered>,
    /// The names of further files, which are known not to be the project's.
    pub foreign_files: Vec<String>,
    pub cases: Vec<Case>,
    pub store: Option<Contents>,
}

#[derive(Default)]
pub struct Covered {
    lines: Vec<Line>,
    functions: Vec<Listed>,
    /// It takes the file's text to turn these into the two above.
    blocks: Vec<Block>,
}

/// A line's number and whether it ran, in four bytes, since a large report has tens of millions.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Line(u32);

impl Line {
    fn new(number: u32, ran: bool) -> Self {
        Self(number.min(u32::MAX >> 1) << 1 | u32::from(ran))
    }

    fn number(self) -> u32 {
        self.0 >> 1
    }

    fn ran(self) -> bool {
        self.0 & 1 == 1
    }

    /// Orders lines by number, and of two records of one line puts first the one in which it ran.
    fn sort_key(self) -> u32 {
        self.0 ^ 1
    }
}

pub struct Case {
    /// Whatever may be the path of its file, or its dotted module and class, likeliest first.
    pub hints: Vec<String>,
    /// Counts the `testsuite` elements of its report.
    pub suite: usize,
    pub group: String,
    pub name: String,
    pub outcome: Outcome,
    pub seconds: f64,
    /// It failed, and then passed when it was run again.
    pub is_flaky: bool,
}

impl Covered {
    fn add_line(&mut self, line: u32, ran: bool) {
        self.lines.push(Line::new(line, ran));
    }

    /// Adds another record of the same file. A line that ran in either has run.
    pub fn merge(&mut self, mut other: Self) {
        self.blocks.append(&mut other.blocks);
        self.lines.append(&mut other.lines);
        self.lines.sort_unstable_by_key(|line| line.sort_key());
        self.lines.dedup_by_key(|line| line.number());
        self.lines.shrink_to_fit();
        self.functions.append(&mut other.functions);
        self.functions.sort_unstable_by(|a, b| (a.line, a.rank, &a.name, b.ran).cmp(&(b.line, b.rank, &b.name, a.ran)));
        self.functions.dedup_by(|a, b| (a.line, a.rank, &a.name) == (b.line, b.rank, &b.name));
        self.functions.shrink_to_fit();
    }
}

impl Report {
    pub fn read(index: &Index, path: &Path) -> Result<Self> {
        let _stage = tracing::info_span!("read report", ?path).entered();
        Self::parse(index, path).with_context(|| format!("cannot ingest {}", path.display()))
    }

    fn parse(index: &Index, path: &Path) -> Result<Self> {
        let mut start = Vec::new();
        File::open(path)?.take(store::MAGIC.len() as u64).read_to_end(&mut start)?;
        if start == store::MAGIC {
            return Ok(Self { store: Some(store::read(path)?), ..Self::default() });
        }
        let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
        let mut rest = decoder.encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(File::open(path)?);
        start.clear();
        rest.by_ref().take(BUFFER_BYTES as u64).read_to_end(&mut start)?;
        let mut text = BufReader::with_capacity(BUFFER_BYTES, start.chain(rest));
        let start = String::from_utf8_lossy(&start);
        match of_tools::kinds().find(|kind| (kind.is_its_start)(&start)) {
            Some(kind) => Ok(of_tools::take_over(index, kind, (kind.read)(&mut text)?)),
            None => Self::parse_text(text),
        }
    }

    fn parse_text(mut text: impl BufRead) -> Result<Self> {
        while text.fill_buf()?.first().is_some_and(u8::is_ascii_whitespace) {
            text.consume(1);
        }
        match text.fill_buf()?.first() {
            None => bail!("it is empty; run the tests again to write it"),
            Some(b'<') => xml::read(text),
            Some(b'{') => json::read(text),
            Some(b'T' | b'S' | b'#') => lcov::read(text),
            Some(_) => Err(unknown_kind()),
        }
    }

    fn add(&mut self, path: String, mut covered: Covered) {
        functions::rank(&mut covered.functions);
        self.files.entry(path).or_default().merge(covered);
    }
}

fn unknown_kind() -> anyhow::Error {
    let further = Vec::from_iter(of_tools::kinds().map(|kind| kind.title)).join(", ");
    anyhow::anyhow!(
        "it is not JUnit XML, lcov, Cobertura, coverage.py JSON, Istanbul JSON, {further} or a gapscan store"
    )
}

fn cut_short() -> anyhow::Error {
    anyhow::anyhow!("it is cut short; run the tests again to write it whole")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const WHOLE: [&str; 4] = [
        "TN:\nSF:a.py\nFN:1,2,f\nFNDA:1,f\nDA:2,1\nend_of_record",
        r#"<coverage><class filename="a.py"><line number="2" hits="1"/></class></coverage>"#,
        r#"{"meta": {}, "files": {"a.py": {"executed_lines": [2], "missing_lines": []}}}"#,
        r#"{"a.py": {"statementMap": {"0": {"start": {"line": 2}}}, "s": {"0": 1}, "fnMap": {}, "f": {}}}"#,
    ];

    #[test]
    fn a_report_is_read_whole_or_not_at_all() {
        for text in WHOLE {
            assert_eq!(Report::parse_text(text.as_bytes()).unwrap().files["a.py"].lines, [Line::new(2, true)]);
            for end in 0..text.len() {
                assert!(Report::parse_text(&text.as_bytes()[..end]).is_err(), "{}", &text[..end]);
            }
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn a_damaged_report_gives_an_error_or_sorted_lines(kind in 0..4usize, at in 0..100usize, junk in "[-0-9,:\n<>\"é]{0,12}") {
            let mut text = WHOLE[kind].to_owned();
            text.insert_str(at % text.len(), &junk);
            for covered in Report::parse_text(text.as_bytes()).iter().flat_map(|report| report.files.values()) {
                prop_assert!(covered.lines.is_sorted_by(|a, b| a.number() < b.number()));
            }
        }
    }
}
