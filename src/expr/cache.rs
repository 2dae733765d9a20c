//! Recent plans. Planning takes longer than a pass over a hundred thousand elements, and programs
//! evaluate the same expressions in loops.

use std::sync::Arc;

use ufunctor_kernels::registry::Settings;

use crate::array::Raw;
use crate::ir::Number;
use crate::plan::Plan;
use crate::plan::tuning::MOST_PLANS;

/// All that a plan depends on, besides its graph.
#[derive(Clone, Copy)]
pub(crate) struct Arguments<'a> {
    pub inputs: &'a [&'a Raw],
    pub outputs: &'a [&'a Raw],
    pub scalars: &'a [Number],
    pub settings: Settings,
}

/// Plans, newest first, each with a key that stands for its graph. One graph may have several.
pub(crate) struct PlanCache<K>(Vec<(K, Arc<Plan>)>);

impl<K> PlanCache<K> {
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    /// A plan for these arguments, which is given their scalars if it held others.
    #[inline]
    pub fn find(&mut self, arguments: Arguments, is_key: impl Fn(&K) -> bool) -> Option<Arc<Plan>> {
        let Arguments { inputs, outputs, scalars, settings } = arguments;
        let suits = |(key, plan): &mut (K, Arc<Plan>)| {
            // A plan that is running, as when a functor evaluates an expression, must keep its scalars.
            plan.fits(inputs, outputs, settings)
                && is_key(key)
                && (plan.constants.holds(scalars)
                    || Arc::get_mut(plan).is_some_and(|plan| plan.constants.bind(scalars)))
        };
        let index = self.0.iter_mut().position(suits)?;
        if index > 0 {
            self.0[..=index].rotate_right(1);
        }
        Some(Arc::clone(&self.0[0].1))
    }

    /// Adds a plan. It gives the one that makes room, to be dropped once the cache is no longer held.
    #[must_use]
    pub fn insert(&mut self, key: K, plan: Arc<Plan>) -> Option<(K, Arc<Plan>)> {
        self.0.insert(0, (key, plan));
        (self.0.len() > MOST_PLANS).then(|| self.0.pop())?
    }
}
