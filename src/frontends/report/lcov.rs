//! Coverage as an lcov tracefile. A count is 1 or 0, as gapscan does not know how often a line ran.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::text::page::printable;
use crate::answers::coverage::{Called, Coverage};

pub fn tracefile(coverage: &Coverage) -> String {
    let mut text = String::new();
    for file in &coverage.files {
        _ = writeln!(text, "TN:\nSF:{}", printable(file.file));
        let names = distinct_names(&file.functions);
        for (function, name) in file.functions.iter().zip(&names) {
            _ = writeln!(text, "FN:{},{name}", function.line);
        }
        for (function, name) in file.functions.iter().zip(&names) {
            _ = writeln!(text, "FNDA:{},{name}", u8::from(function.ran));
        }
        let called = file.functions.iter().filter(|function| function.ran).count();
        _ = writeln!(text, "FNF:{}\nFNH:{called}", file.functions.len());
        for line in &file.lines {
            _ = writeln!(text, "DA:{},{}", line.number, u8::from(line.ran));
        }
        _ = writeln!(text, "LF:{}\nLH:{}\nend_of_record", file.total, file.ran);
    }
    text
}

/// lcov knows a function by its name, so a later namesake, such as a setter, gets a number.
fn distinct_names(functions: &[Called]) -> Vec<String> {
    let (mut names, mut times_seen) = (Vec::new(), FxHashMap::<_, usize>::default());
    for function in functions {
        let name = printable(function.name).replace(',', " ");
        let number = *times_seen.entry(function.name).and_modify(|times| *times += 1).or_insert(1);
        names.push(if number == 1 { name } else { format!("{name}#{number}") });
    }
    names
}
