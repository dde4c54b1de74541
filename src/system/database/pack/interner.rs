//! Numbers distinct values in the order in which they first come.

use std::collections::HashMap;
use std::hash::Hash;

pub struct Interner<T> {
    pub values: Vec<T>,
    numbers: HashMap<T, u16>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Interner { values: Vec::new(), numbers: HashMap::new() }
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    pub fn number(&mut self, value: T) -> u16 {
        *self.numbers.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            u16::try_from(self.values.len()).expect("a table outgrew its 16-bit index") - 1
        })
    }
}
