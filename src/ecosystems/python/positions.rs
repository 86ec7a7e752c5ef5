//! The number by which the shims name a function that ran. `function_position` in `gapscan_record.py` makes it.
//!
//! Running code knows only its name and its first line, which is that of its first decorator. The number is that line,
//! followed by a checksum of the name. That tells a function from other code just above it, such as a `type` alias.

use crate::scan::facts::Function;

const NAME_BITS: u32 = 5;
/// In the place of a checksum, for a lambda or a generator expression.
const NAMELESS: u32 = 0;

pub fn function_at(functions: &[Function], position: u32) -> Option<usize> {
    let (line, name) = (position >> NAME_BITS, position % (1 << NAME_BITS));
    if name == NAMELESS {
        // It is part of the innermost function around it.
        return functions.iter().rposition(|function| (function.body_line..=function.end_line).contains(&line));
    }
    let next = functions.partition_point(|function| function.line < line);
    (checksum(functions.get(next)?.name()) == name).then_some(next)
}

fn checksum(name: &str) -> u32 {
    1 + name.bytes().map(u32::from).sum::<u32>() % ((1 << NAME_BITS) - 1)
}
