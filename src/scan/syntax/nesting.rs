//! Keeps the parsers, which recurse, from overflowing the stack.

/// The stack of every thread that parses. Only the pages that get used cost memory.
pub const STACK_BYTES: usize = 256 << 20;

/// One level of nesting takes at least one byte of text, and at most this much stack.
const STACK_PER_LEVEL: usize = if cfg!(debug_assertions) { 16 << 10 } else { 2 << 10 };
const MAX_DEPTH: usize = STACK_BYTES / STACK_PER_LEVEL;

/// Estimates the depth of the syntax tree from above: open brackets, plus the operators and keywords of every
/// expression that is still open.
pub fn is_too_deep(text: &str) -> bool {
    if text.len() <= MAX_DEPTH {
        return false;
    }
    let bytes = text.as_bytes();
    let mut depth = 0;
    // The depth at which the innermost bracket's items start.
    let mut floor = 0;
    // For each open bracket, the floor and the depth to go on with once it closes.
    let mut floors = Vec::new();
    let mut at = 0;
    let mut after_letter = false;
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        // Most bytes are handled without a branch, which would be mispredicted.
        let class = CLASSES[usize::from(byte)];
        depth += usize::from((class == Class::Operator) | ((byte == b' ') & after_letter));
        depth = std::hint::select_unpredictable(byte == b',', floor, depth);
        after_letter = byte.is_ascii_lowercase();
        if depth > MAX_DEPTH / 2 {
            return true;
        }
        if class != Class::Structure {
            continue;
        }
        match byte {
            b'(' | b'[' | b'{' => {
                floors.push((floor, depth + 1));
                depth += 1;
                floor = depth;
            }
            b')' | b']' | b'}' => (floor, depth) = floors.pop().unwrap_or_default(),
            b'"' | b'\'' => at += string_length(&bytes[at..], byte),
            _ if starts_statement(&bytes[..at - 1], &bytes[at..], byte) => depth = floor,
            _ => {}
        }
    }
    false
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Other,
    Operator,
    Structure,
}

const CLASSES: [Class; 256] = {
    let mut classes = [Class::Other; 256];
    let mut byte = 0;
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'(' | b'[' | b'{' | b')' | b']' | b'}' | b'"' | b'\'' | b';' | b'\n' => Class::Structure,
            b'!' | b'%'..=b'/' | b':' | b'<'..=b'?' | b'^' | b'`' | b'|' | b'~' => Class::Operator,
            _ => Class::Other,
        };
        byte += 1;
    }
    classes
};

fn starts_statement(before: &[u8], after: &[u8], separator: u8) -> bool {
    let ends_value =
        |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b')' | b']' | b'}' | b'"' | b'\'' | b'`');
    if separator == b'\n' && !before.strip_suffix(b"\r").unwrap_or(before).last().is_some_and(ends_value) {
        return false;
    }
    let next = after.trim_ascii_start();
    let starts_word =
        next.first().is_some_and(|byte| byte.is_ascii_alphabetic() || matches!(byte, b'_' | b'$' | b'#' | b'@'));
    (separator == b';' || starts_word) && !next.starts_with(b"else")
}

/// The length of the rest of a string, or 0 if it does not end on its line and so is probably none.
fn string_length(rest: &[u8], quote: u8) -> usize {
    let mut at = 0;
    while let Some(found) = rest.get(at..).and_then(|tail| memchr::memchr3(quote, b'\\', b'\n', tail)) {
        at += found;
        match rest[at] {
            b'\\' => at += 2,
            b'\n' => return 0,
            _ => return at + 1,
        }
    }
    0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deep_shapes_are_refused_and_long_flat_ones_are_not() {
        for unit in ["[", "!", "1 + ", "a.", "f()", "x => ", "<a>", "if (a) b; else ", "not ", "[']', "] {
            assert!(is_too_deep(&unit.repeat(MAX_DEPTH + 1)), "{unit}");
        }
        for unit in ["1, ", "a = b + c\n", "f(x);", "'(((', ", "def f(x):\n    return x\n\n", "{a: [1]},"] {
            assert!(!is_too_deep(&unit.repeat(MAX_DEPTH + 1)), "{unit}");
        }
    }
}
