//! Remembers what a model gave, by a hash of what it was given.

use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;

/// It starts afresh at this many entries.
const CAPACITY: usize = 50_000;

pub(crate) struct Memo<T>(Mutex<HashMap<u128, T>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Memo<T> {
    pub fn get(&self, key: u128) -> Option<T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(&key).cloned()
    }

    pub fn put(&self, key: u128, value: T) {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if entries.len() >= CAPACITY {
            entries.clear();
        }
        entries.insert(key, value);
    }
}
