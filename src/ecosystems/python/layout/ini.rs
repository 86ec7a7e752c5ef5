//! The INI dialect of `setup.cfg`, `tox.ini` and `pytest.ini`.

use configparser::ini::{Ini, IniDefault};
use serde_json::Value;

/// Stands for a bracket at the start of an indented line. Python takes such a line for part of the value above it,
/// whereas the crate would start a section there.
const INDENTED_BRACKET: &str = "\0";

/// The sections as objects, whose values are all strings. An indented line goes on with the value above it.
pub fn parse(text: &str) -> Result<Value, String> {
    let mut dialect = IniDefault::default();
    dialect.case_sensitive = true;
    dialect.multiline = true;
    dialect.enable_inline_comments = false;
    let sections = Ini::new_from_defaults(dialect).read(hide_indented_brackets(text))?;

    let mut parsed = serde_json::json!({});
    for (section, settings) in sections {
        let settings =
            settings.into_iter().filter_map(|(key, value)| Some((key, value?.replace(INDENTED_BRACKET, "["))));
        parsed[section] = settings.collect();
    }
    Ok(parsed)
}

fn hide_indented_brackets(text: &str) -> String {
    let mut hidden = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if line.starts_with([' ', '\t']) && line.trim_start().starts_with('[') {
            hidden.push_str(&line.replacen('[', INDENTED_BRACKET, 1));
        } else {
            hidden.push_str(line);
        }
    }
    hidden
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn indented_lines_go_on_with_the_value_above() {
        let text =
            "[tool:pytest]\naddopts = -k 'a;b' \n  # no\n  -p x:y\nlog_format =\n  [%(name)s]\nDS: a.b\n[empty]\n";
        let settings = json!({"addopts": "-k 'a;b'\n-p x:y", "log_format": "\n[%(name)s]", "DS": "a.b"});
        assert_eq!(
            parse(text).unwrap().to_string().replace("\\r", ""),
            json!({"tool:pytest": settings, "empty": {}}).to_string()
        );
    }

    #[test]
    fn a_heading_that_is_not_closed_is_an_error() {
        assert!(parse("[pytest\naddopts = -x\n").unwrap_err().contains("line 1"));
    }
}
