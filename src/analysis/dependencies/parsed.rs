//! Keeps parsed lock files, as each changed manifest of a workspace asks for the same one.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use crate::scan::lines;

/// By path, what the latest text was parsed to.
pub struct Parsed<T>(Mutex<FxHashMap<String, Entry<T>>>);

struct Entry<T> {
    digest: u64,
    value: Option<Arc<T>>,
}

impl<T> Default for Parsed<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Parsed<T> {
    pub fn get(&self, path: &str, text: &str, parse: impl FnOnce() -> Option<T>) -> Option<Arc<T>> {
        let (mut known, digest) = (self.0.lock().ok()?, lines::digest(text));
        if known.get(path).is_none_or(|entry| entry.digest != digest) {
            known.insert(path.into(), Entry { digest, value: parse().map(Arc::new) });
        }
        known[path].value.clone()
    }
}
