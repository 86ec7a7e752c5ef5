//! Keeps values of any types, one of each, so that the core can hold what a language has worked out.

use std::any::{Any, TypeId};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Remembered(Mutex<FxHashMap<TypeId, Arc<dyn Any + Send + Sync>>>);

impl Remembered {
    /// No lock is held while `make` runs, so it may use other threads.
    pub fn get_or_make<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> Arc<T> {
        let values = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = values().get(&TypeId::of::<T>()).cloned();
        if let Some(known) = known.and_then(|known| known.downcast().ok()) {
            return known;
        }
        let made = Arc::new(make());
        values().insert(TypeId::of::<T>(), Arc::<T>::clone(&made));
        made
    }
}
