//! The scripts and plugins that a manifest declares.

use std::sync::LazyLock;

use regex_automata::meta::Regex;
use serde_json::{Map, Value, json};

use crate::scan::syntax::patterns::regex;

/// The section of `setup.cfg` that holds them.
const SECTION: &str = "options.entry_points";

/// Each as its group, a space, and `module.function`.
pub fn declared_in(file: &Value) -> Vec<String> {
    let (project, poetry) = (&file["project"], &file["tool"]["poetry"]);
    let mut groups = vec![
        ("console_scripts", &project["scripts"]),
        ("console_scripts", &poetry["scripts"]),
        ("gui_scripts", &project["gui-scripts"]),
    ];
    for table in [&project["entry-points"], &poetry["plugins"], &file[SECTION]] {
        groups.extend(table.as_object().into_iter().flatten().map(|(group, entries)| (group.as_str(), entries)));
    }
    let mut declared = Vec::new();
    for (group, entries) in groups {
        for reference in references(entries) {
            // Extras may follow in brackets.
            let reference = reference.split('[').next().unwrap_or_default();
            declared.push(format!("{group} {}", reference.replace(' ', "").replace(':', ".")));
        }
    }
    declared
}

/// The right sides of a table, or of lines of `name = module:function`.
fn references(entries: &Value) -> Vec<&str> {
    match entries {
        Value::String(lines) => lines.lines().filter_map(|line| Some(line.split_once('=')?.1)).collect(),
        Value::Object(table) => {
            let values = table.values();
            values.filter_map(|it| it.as_str().or(it["reference"].as_str()).or(it["callable"].as_str())).collect()
        }
        _ => Vec::new(),
    }
}

/// The entry points that a `setup.py` writes literally, in the form of a parsed `setup.cfg`.
pub fn of_setup_script(text: &str) -> Value {
    // A group is a key of a dictionary, a keyword of `dict`, or the heading of a section in one long string.
    static GROUP_OR_ENTRY: LazyLock<Regex> = LazyLock::new(|| {
        regex(concat!(
            r#"(?m-u)["']([\w.-]+)["']\s*:\s*[\[("']|^\s*\[([\w.-]+)\]\s*$|(\w+)\s*=\s*\["#,
            r#"|([\w.-]+ *= *[A-Za-z_][\w.]*(?: *: *[\w.]+)?)(?: *\[[\w, -]*\])? *(?:["']|$)"#,
        ))
    });
    let Some(start) = text.to_ascii_lowercase().find("entry_points") else { return Value::Null };
    let text = &text[start..];
    let mut groups = Map::new();
    let mut group = None;
    for found in GROUP_OR_ENTRY.captures_iter(text) {
        let part = |index| found.get_group(index).map(|span| &text[span.range()]);
        group = part(1).or(part(2)).or(part(3)).or(group);
        if let (Some(group), Some(entry)) = (group, part(4))
            && let Value::String(lines) = groups.entry(group).or_insert(json!(""))
        {
            lines.extend([entry, "\n"]);
        }
    }
    json!({ SECTION: groups })
}
