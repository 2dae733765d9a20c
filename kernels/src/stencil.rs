//! The trait of a kernel that reads its neighbours.

use crate::functor::Elements;
pub use crate::loops::window::Window;
use crate::math::Math;

/// A computation of one element from its neighbours along `AXES` axes, which is 1, 2 or 3. `I` is
/// the element, or a tuple of up to 8 for as many arrays.
///
/// It must be pure and inlined, as a [`Functor`](crate::functor::Functor) must. The `stencil!` macro
/// sees to the second.
pub trait StencilFunctor<I: Elements, const AXES: usize>: Send + Sync {
    /// One element, or a tuple of up to 4.
    type Out: Elements;

    /// The farthest that it reads along each axis, either way.
    const REACH: [usize; AXES];

    /// Computes the element at the centre of `window`.
    fn call(&self, m: &Math, window: Window<'_, I, AXES>) -> Self::Out;
}
