//! Cuts a tool's result to the size that MCP clients accept, and keeps it valid JSON of the same shape.
//!
//! A result's lists are paged side by side: a page holds the same range of rows of each.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

/// A result is sent twice, as escaped text and as structured content, and must stay under 40,000 characters in all.
pub const PAGE_CHARACTERS: usize = 16_000;

/// The argument of every tool whose result has lists. Most tools only declare it, since their caller cuts the page.
#[derive(Deserialize, JsonSchema)]
pub struct Paged {
    /// Skip this many rows; an incomplete result names the next
    #[serde(default)]
    pub offset: usize,
}

pub struct Page {
    pub value: Value,
    /// Says what is missing, and how to get it.
    pub notice: Option<String>,
}

fn lists(value: &mut Value) -> Vec<&mut Vec<Value>> {
    match value {
        Value::Array(rows) => vec![rows],
        Value::Object(fields) => fields.values_mut().filter_map(Value::as_array_mut).collect(),
        _ => Vec::new(),
    }
}

fn size(value: &Value) -> usize {
    value.to_string().len() + 1
}

/// A selection lists its tests twice, the second time by package. That list keeps to the tests of the page.
fn trim_packages(value: &mut Value, packages: Option<Value>) {
    let Some(Value::Array(mut packages)) = packages else { return };
    let shown: HashSet<&Value> = value["tests"].as_array().into_iter().flatten().collect();
    packages.retain_mut(|package| {
        package["tests"].as_array_mut().is_some_and(|tests| {
            tests.retain(|test| shown.contains(test));
            !tests.is_empty()
        })
    });
    value["packages"] = packages.into();
}

fn take_packages(value: &mut Value) -> Option<Value> {
    value.get("tests").is_some_and(Value::is_array).then(|| value.get_mut("packages").map(Value::take)).flatten()
}

pub fn skip(value: &mut Value, offset: usize) {
    let packages = take_packages(value);
    drop_rows(value, offset);
    trim_packages(value, packages);
}

fn drop_rows(value: &mut Value, offset: usize) {
    for rows in lists(value) {
        rows.drain(..offset.min(rows.len()));
    }
}

pub fn page(mut value: Value, offset: usize) -> Page {
    let packages = take_packages(&mut value);
    let room = if packages.is_some() { PAGE_CHARACTERS / 4 } else { PAGE_CHARACTERS };
    drop_rows(&mut value, offset);
    let all: Vec<Vec<Value>> = lists(&mut value).into_iter().map(std::mem::take).collect();
    let total = all.iter().map(Vec::len).max().unwrap_or(0);
    let taken = rows_that_fit(&all, room.saturating_sub(size(&value))).max(1).min(total);
    for (list, mut rows) in lists(&mut value).into_iter().zip(all) {
        rows.truncate(taken);
        *list = rows;
    }
    trim_packages(&mut value, packages);
    let mut notices = Vec::new();
    if taken < total {
        let (left, next) = (total - taken, offset + taken);
        notices
            .push(format!("This result is incomplete: {left} more rows are left. Call again with \"offset\": {next}."));
    }
    let mut longest = 4096;
    while size(&value) > PAGE_CHARACTERS && longest > 1 {
        longest /= 2;
        shorten(&mut value, longest);
    }
    if longest < 4096 {
        notices.push(format!(
            "A row was too large and is incomplete: its inner lists were cut to {longest} items. \
             `gapscan TOOL 'JSON'` in a shell prints it whole."
        ));
    }
    Page { value, notice: (!notices.is_empty()).then(|| notices.join(" ")) }
}

/// How many rows of each of `lists`, side by side, take no more than `room` characters.
fn rows_that_fit(lists: &[Vec<Value>], room: usize) -> usize {
    let total = lists.iter().map(Vec::len).max().unwrap_or(0);
    let mut used = 0;
    for row in 0..total {
        used += lists.iter().filter_map(|rows| rows.get(row)).map(size).sum::<usize>();
        if used > room {
            return row;
        }
    }
    total
}

fn shorten(value: &mut Value, longest: usize) {
    match value {
        Value::Array(items) => {
            items.truncate(longest);
            for item in items {
                shorten(item, longest);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                shorten(field, longest);
            }
        }
        Value::String(text) => text.truncate(text.floor_char_boundary(longest.max(64) * 16)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn following_the_offsets_yields_every_row_once() {
        let whole = json!({"total": 1, "long": (0..9000).collect::<Vec<_>>(), "short": ["a", "b"]});
        let (mut long, mut short) = (Vec::new(), Vec::new());
        loop {
            let Page { value, notice } = page(whole.clone(), long.len());
            assert!(size(&value) <= PAGE_CHARACTERS);
            long.extend(value["long"].as_array().unwrap().clone());
            short.extend(value["short"].as_array().unwrap().clone());
            let Some(notice) = notice else { break };
            assert!(
                notice.contains(&format!("{} more rows", 9000 - long.len()))
                    && notice.contains(&long.len().to_string())
            );
        }
        assert_eq!(json!({"total": 1, "long": long, "short": short}), whole);
    }

    #[test]
    fn one_huge_row_is_cut_and_says_so() {
        let Page { value, notice } = page(json!([{"functions": vec!["name"; 50_000]}]), 0);
        assert!(size(&value) <= PAGE_CHARACTERS && notice.unwrap().contains("too large"));
    }
}
