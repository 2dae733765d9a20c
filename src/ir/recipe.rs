//! Moving a gather or an extension from a computed value to what that value is computed from.

use rustc_hash::FxHashMap;

use super::build::{Values, dense};
use super::order::memory_order;
use super::{Cost, Graph, Kind, Value, through};
use crate::Result;

/// The most steps that are made again. Anything longer is stored.
const MOST_STEPS: usize = 16;

/// How a value is computed elementwise from others of its shape.
pub(super) struct Recipe {
    /// Each value with its operands, after them. The last is the value itself.
    steps: Vec<(Value, Values)>,
    pub sources: Vec<Value>,
    pub has_slow_step: bool,
}

impl Graph {
    /// The recipe of a value that is not empty, if it is computed by a few steps that cannot fail.
    pub(super) fn recipe(&self, value: &Value) -> Option<Recipe> {
        let mut recipe = Recipe { steps: Vec::new(), sources: Vec::new(), has_slow_step: false };
        self.add_to_recipe(value, &mut recipe, &mut { MOST_STEPS })?;
        (!recipe.steps.is_empty()).then_some(recipe)
    }

    fn add_to_recipe(&self, value: &Value, recipe: &mut Recipe, room: &mut usize) -> Option<()> {
        if recipe.sources.contains(value) || recipe.steps.iter().any(|step| step.0 == *value) {
            return Some(());
        }
        let node = &self.nodes[value.node];
        let step = if let Kind::Step(step) = node.kind { Some(&self.steps[step]) } else { None };
        let is_counted = |of: &Value| self.nodes[of.node].kind == Kind::Counter;
        let is_open = node.is_elementwise()
            && !node.ends_reduction
            && !node.operands.iter().any(is_counted)
            && step.is_none_or(|step| !step.can_fail && step.lookup.is_none());
        let operands = node.operands.iter().map(|operand| through(node, operand, value));
        let Some(operands) = is_open.then(|| operands.collect::<Option<Values>>()).flatten() else {
            recipe.sources.push(value.clone());
            return Some(());
        };
        *room = room.checked_sub(1)?;
        operands.iter().try_for_each(|operand| self.add_to_recipe(operand, recipe, room))?;
        recipe.has_slow_step |= step.is_some_and(|step| step.cost != Cost::Cheap);
        recipe.steps.push((value.clone(), operands));
        Some(())
    }

    /// Runs the recipe's steps on what `replace` gives for its sources, which is all of one shape.
    pub(super) fn remake(
        &mut self,
        recipe: &Recipe,
        mut replace: impl FnMut(&mut Self, &Value) -> Result<Value>,
    ) -> Result<Value> {
        let mut new = FxHashMap::default();
        for source in &recipe.sources {
            new.insert(source, replace(self, source)?);
        }
        for (old, operands) in &recipe.steps {
            let operands: Values = operands.iter().map(|operand| new[operand].clone()).collect();
            let (node, first) = (&self.nodes[old.node], operands[0].clone());
            let made = if node.kind == Kind::Copy {
                first
            } else {
                let order = memory_order(operands.iter().map(|operand| &operand.layout));
                let node = dense(node.kind.clone(), operands, &node.types, first.shape(), order);
                let id = self.intern(node);
                self.whole(id, old.output)
            };
            new.insert(old, Value { dtype: old.dtype, ..made });
        }
        Ok(new[&recipe.steps[recipe.steps.len() - 1].0].clone())
    }
}
