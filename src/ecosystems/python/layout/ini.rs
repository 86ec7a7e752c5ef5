//! The INI dialect of `setup.cfg`, `tox.ini` and `pytest.ini`.

use serde_json::{Map, Value};

/// Sections of `key = value`, where an indented line goes on with the value above.
pub fn parse(text: &str) -> Value {
    let (mut sections, mut section, mut key) = (Value::Object(Map::new()), "", "");
    for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
        if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            (section, key) = (name.trim(), "");
            sections[section] = Value::Object(Map::new());
        } else if line.starts_with([' ', '\t']) {
            if let Value::String(value) = &mut sections[section][key] {
                value.extend(["\n", line.trim()]);
            }
        } else if let Some((name, value)) = line.split_once(['=', ':']) {
            key = name.trim();
            sections[section][key] = value.trim().into();
        }
    }
    sections
}
