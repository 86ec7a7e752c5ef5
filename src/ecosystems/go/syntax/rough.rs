//! Reads a file that does not parse by its lines, as `gofmt` lays them out.

use super::names::{self, TestFunction};
use crate::scan::facts::{Facts, Function};
use crate::scan::lines::digest;
use crate::scan::syntax::Role;
use crate::scan::syntax::builder::is_name_byte;

pub fn facts(text: &str, role: Role) -> Facts {
    let mut facts = Facts::default();
    let (mut offset, mut is_open) = (0, false);
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        let (start, end) = (offset, offset + line.len() as u32);
        offset = end;
        if let Some((receiver, name)) = line.strip_prefix("func ").and_then(head) {
            is_open = true;
            facts.functions.push(Function {
                qualified_name: if receiver.is_empty() { name.into() } else { format!("{receiver}.{name}").into() },
                name_at: if receiver.is_empty() { 0 } else { receiver.len() as u32 + 1 },
                line: number,
                body_line: number,
                body_start: start,
                exported: names::is_exported(name),
                ..Function::default()
            });
        }
        if let Some(function) = facts.functions.last_mut().filter(|_| is_open) {
            (function.end_line, function.end) = (number, end);
            is_open = !(line.starts_with('}') || (number == function.line && line.trim_end().ends_with('}')));
        }
    }
    for function in &mut facts.functions {
        function.digest = digest(&text[function.body_start as usize..function.end as usize]);
    }
    if role != Role::Source {
        let names = std::mem::take(&mut facts.functions).into_iter().map(|function| function.qualified_name);
        facts.cases = names.filter(|name| TestFunction::named(name) == Some(TestFunction::Test)).collect();
    }
    facts
}

/// The receiver's type, which may be empty, and the name.
fn head(rest: &str) -> Option<(&str, &str)> {
    let (receiver, rest) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')).unwrap_or(("", rest));
    let receiver = receiver.split('[').next()?.rsplit([' ', '*']).next()?;
    let rest = rest.trim_start();
    let length = rest.bytes().take_while(|&byte| is_name_byte(byte)).count();
    (length > 0).then(|| (receiver, &rest[..length]))
}
