//! The tables of the page's data, and the room that they share.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

/// JSON that can stand in a script element: without `<`, no text can end the element.
pub fn embedded(value: &Value) -> String {
    value.to_string().replace('<', "\\u003c")
}

/// A JSON array that is written row by row.
#[derive(Default)]
pub struct Table {
    /// Each ends in a comma.
    rows: String,
    len: usize,
}

impl Table {
    pub fn len(&self) -> usize {
        self.len
    }

    fn push(&mut self, row: &str) {
        self.rows.push_str(row);
        self.rows.push(',');
        self.len += 1;
    }

    pub fn finish(self) -> String {
        format!("[{}]", self.rows.trim_end_matches(','))
    }
}

/// The texts that many rows repeat, such as the names of test cases. Each is stored once, and rows have its number.
#[derive(Default)]
pub struct Names {
    numbers: FxHashMap<String, usize>,
    table: Table,
    /// Those that only the row in the making has. They are stored if it is.
    pending: Vec<String>,
}

impl Names {
    pub fn number(&mut self, name: &str) -> usize {
        if let Some(&number) = self.numbers.get(name) {
            return number;
        }
        let number = self.numbers.len();
        self.numbers.insert(name.into(), number);
        self.pending.push(name.into());
        number
    }
}

/// The bytes that the page has left, and the names that they have paid for.
pub struct Room {
    bytes: usize,
    names: Names,
}

impl Room {
    pub fn new(bytes: usize) -> Self {
        Self { bytes, names: Names::default() }
    }

    pub fn left(&self) -> usize {
        self.bytes
    }

    /// Adds a row and its new names if they fit, and says whether they did.
    pub fn add(&mut self, table: &mut Table, make_row: impl FnOnce(&mut Names) -> Value) -> bool {
        let row = embedded(&make_row(&mut self.names));
        let pending = std::mem::take(&mut self.names.pending);
        let new_names: Vec<_> = pending.iter().map(|name| embedded(&json!(name))).collect();
        let cost: usize = new_names.iter().chain([&row]).map(|text| text.len() + ",".len()).sum();
        if cost > self.bytes {
            for name in &pending {
                self.names.numbers.remove(name);
            }
            return false;
        }
        self.bytes -= cost;
        table.push(&row);
        for name in &new_names {
            self.names.table.push(name);
        }
        true
    }

    /// Goes on with `items` where `table` ends, until it has used `share` bytes more or a row does not fit.
    pub fn extend<T>(&mut self, table: &mut Table, items: &[T], share: usize, row: impl Fn(&T, &mut Names) -> Value) {
        let reserved = self.bytes.saturating_sub(share);
        for item in &items[table.len()..] {
            if self.bytes <= reserved || !self.add(table, |names| row(item, names)) {
                break;
            }
        }
    }

    pub fn into_names(self) -> Table {
        self.names.table
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_paid_for_once_and_only_with_its_row() {
        let (mut room, mut table) = (Room::new(21), Table::default());
        assert!(room.add(&mut table, |names| json!([names.number("a")])));
        assert!(!room.add(&mut table, |names| json!([names.number("much too long")])));
        assert!(room.add(&mut table, |names| json!([names.number("b"), names.number("a")])));
        assert_eq!(room.left(), 3);
        assert_eq!([table.finish(), room.into_names().finish()], ["[[0],[1,0]]", r#"["a","b"]"#]);
    }
}
