//! JSON that is safe on a terminal: it also escapes the control characters that JSON itself allows.

use std::io::{Result, Write};

use serde_json::ser::Formatter;

use crate::frontends::report::text::page::is_unprintable;

/// The formatter in it decides on lines and indents.
pub struct Printable<F>(pub F);

macro_rules! as_inner {
    ($($name:ident($($first:ident)?)),*) => {
        $(fn $name<W: ?Sized + Write>(&mut self, out: &mut W $(, $first: bool)?) -> Result<()> {
            self.0.$name(out $(, $first)?)
        })*
    };
}

impl<F: Formatter> Formatter for Printable<F> {
    as_inner!(begin_array(), end_array(), begin_array_value(first), end_array_value());
    as_inner!(begin_object(), end_object(), begin_object_key(first), begin_object_value(), end_object_value());

    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, fragment: &str) -> Result<()> {
        if fragment.bytes().all(|byte| byte < 0x7f) {
            return out.write_all(fragment.as_bytes());
        }
        for c in fragment.chars() {
            if is_unprintable(c) {
                write!(out, "\\u{:04x}", u32::from(c))?;
            } else {
                write!(out, "{c}")?;
            }
        }
        Ok(())
    }
}
