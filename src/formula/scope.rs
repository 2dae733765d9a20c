//! The names that a formula's inputs and parts have.

use std::collections::HashMap;

use super::parser::MAX_NESTING;
use super::term::Value;
use crate::{Result, bail};

/// The most items that all uses of named lists may copy. `x = [x, x]` doubles them with each line.
const MOST_ITEMS: usize = 1 << 17;

#[derive(Default)]
pub(super) struct Scope<'a> {
    /// Each value with the number of items within it.
    values: HashMap<&'a str, (Value, usize)>,
    /// In the order that they were first given.
    pub names: Vec<&'a str>,
    copied_items: usize,
}

/// The items within a value, and how deep they are nested.
fn extent(value: &Value) -> (usize, usize) {
    let within = value.items().unwrap_or_default().iter().map(|item| extent(&item.value));
    within.fold((0, 0), |(items, depth), inner| (items + inner.0 + 1, depth.max(inner.1 + 1)))
}

impl<'a> Scope<'a> {
    pub fn peek(&self, name: &str) -> Option<&Value> {
        self.values.get(name).map(|(value, _)| value)
    }

    pub fn set(&mut self, name: &'a str, value: Value) -> Result<()> {
        let (items, depth) = extent(&value);
        if depth > MAX_NESTING {
            bail!(Formula, "a formula can be nested at most {MAX_NESTING} deep");
        } else if self.values.insert(name, (value, items)).is_none() {
            self.names.push(name);
        }
        Ok(())
    }

    pub fn get(&mut self, name: &str) -> Result<Option<Value>> {
        let Some((value, items)) = self.values.get(name) else { return Ok(None) };
        self.copied_items += items;
        if self.copied_items > MOST_ITEMS {
            bail!(
                Size,
                "the uses of named lists have more than {MOST_ITEMS} items in all; name an `array` of them"
            );
        }
        Ok(Some(value.clone()))
    }
}
