//! The last results of the tools that run or store something, so that a later page does not do that again.

use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Map, Value};

const MAX_KEPT: usize = 8;

/// A tool, with those of its arguments that decide its result.
#[derive(PartialEq)]
pub struct Call {
    tool: &'static str,
    arguments: Map<String, Value>,
}

impl Call {
    pub fn new(tool: &'static str, arguments: &Map<String, Value>) -> Self {
        let mut arguments = arguments.clone();
        arguments.retain(|name, _| name != "offset" && name != "time_budget");
        Self { tool, arguments }
    }
}

struct Entry {
    call: Call,
    result: Value,
}

/// The latest comes last.
#[derive(Default)]
pub struct KeptResults(Mutex<Vec<Entry>>);

impl KeptResults {
    fn entries(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, call: &Call) -> Option<Value> {
        self.entries().iter().rfind(|entry| entry.call == *call).map(|entry| entry.result.clone())
    }

    pub fn forget(&self, call: &Call) {
        self.entries().retain(|entry| entry.call != *call);
    }

    pub fn keep(&self, call: Call, result: Value) {
        let mut entries = self.entries();
        if entries.len() == MAX_KEPT {
            entries.remove(0);
        }
        entries.push(Entry { call, result });
    }
}
