//! lcov tracefiles, one line at a time.

use std::io::{BufRead, Read};

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::{Covered, Listed, Report, cut_short, unknown_kind};

/// No record of lcov's comes near it.
const MAX_LINE_BYTES: u64 = 1 << 20;

#[derive(Default)]
struct Record {
    path: String,
    covered: Covered,
    /// Where each function is in `covered`, by its name or, in lcov 2.2, its number. Names may repeat, in order.
    waiting: FxHashMap<String, std::collections::VecDeque<usize>>,
}

pub fn read(mut text: impl BufRead) -> Result<Report> {
    let mut report = Report::default();
    let mut open: Option<Record> = None;
    let mut line = String::new();
    for number in 1u64.. {
        line.clear();
        if text.by_ref().take(MAX_LINE_BYTES).read_line(&mut line)? == 0 {
            break;
        }
        match (line.trim().split_once(':').unwrap_or((line.trim(), "")), &mut open) {
            (("SF", _), Some(_)) => return Err(cut_short()),
            (("SF", path), None) => open = Some(Record { path: path.into(), ..Record::default() }),
            (("end_of_record", _), _) => {
                if let Some(record) = open.take() {
                    report.add(record.path, record.covered);
                }
            }
            ((tag, fields), Some(record)) => {
                record
                    .add(tag, fields)
                    .with_context(|| format!("its line {number} is not valid lcov; write it again"))?;
            }
            (("TN" | "", _), None) => {}
            (_, None) if line.starts_with('#') => {}
            (_, None) => return Err(if report.files.is_empty() { unknown_kind() } else { cut_short() }),
        }
    }
    match (open, report.files.is_empty()) {
        (Some(_), _) => Err(cut_short()),
        (None, true) => Err(unknown_kind()),
        (None, false) => Ok(report),
    }
}

/// Counts may be negative or fractional where a tool overflowed.
fn has_run(count: &str) -> Option<bool> {
    Some(count != "0" && count.parse::<f64>().ok()? != 0.0)
}

impl Record {
    fn add(&mut self, tag: &str, fields: &str) -> Option<()> {
        let (first, rest) = fields.split_once(',').unwrap_or((fields, ""));
        let (second, third) = rest.split_once(',').unwrap_or((rest, ""));
        let functions = &mut self.covered.functions;
        match tag {
            "DA" => self.covered.add_line(first.parse().ok()?, has_run(second)?),
            "FN" => {
                let name = if !third.is_empty() && second.parse::<u32>().is_ok() { third } else { rest };
                self.waiting.entry(name.into()).or_default().push_back(functions.len());
                functions.push(Listed::new(first.parse().ok()?, name, false));
            }
            "FNL" => {
                self.waiting.insert(first.into(), [functions.len()].into());
                functions.push(Listed::new(second.parse().ok()?, "", false));
            }
            "FNDA" => {
                if let Some(at) = self.waiting.get_mut(rest).and_then(|waiting| waiting.pop_front()) {
                    functions[at].ran = has_run(first)?;
                }
            }
            "FNA" => {
                let function = &mut functions[*self.waiting.get(first)?.front()?];
                function.name = third.into();
                function.ran |= has_run(second)?;
            }
            _ => {}
        }
        Some(())
    }
}
