//! The trait that a user's reduction implements.

use crate::functor::Elements;
use crate::math::Math;

/// The most arrays that a reducer takes, besides a mask.
pub const MAX_REDUCED_INPUTS: usize = 4;

/// A reduction of the elements `I`, which is one element or a tuple of up to 4 for as many arrays.
///
/// The elements are dealt out to many states, which are then combined. So the result must not depend on
/// the order of the elements, apart from rounding. That order follows from the operands' types, shapes
/// and layouts alone, which gives the same bits on any CPU and any number of threads.
///
/// The methods must be pure and inlined, as a [`Functor`](crate::functor::Functor)'s must. The
/// `reducer!` macro sees to the second.
pub trait Reducer<I: Elements>: Send + Sync {
    /// What is known of some elements: a number, or a tuple, array or struct of up to 256 bytes.
    type State: Copy + Send + Sync + 'static;

    /// The result: one element, or a tuple of up to 4.
    type Out: Elements;

    /// The state of no elements. [`combine`](Self::combine) may get it on either side, or on both.
    fn identity(&self) -> Self::State;

    /// The state after one more element.
    fn step(&self, m: &Math, state: Self::State, x: I) -> Self::State;

    /// The state of the elements of two states together.
    fn combine(&self, m: &Math, a: Self::State, b: Self::State) -> Self::State;

    /// The result of a state.
    fn finish(&self, m: &Math, state: Self::State) -> Self::Out;
}
