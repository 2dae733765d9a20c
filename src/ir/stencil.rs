//! Stencils as nodes, and what they find past the ends of an array.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smallvec::SmallVec;
use ufunctor_kernels::element::Constant;
use ufunctor_kernels::loops::window::StencilKernel;

use crate::array::layout::Dims;

/// What a [`Stencil`](crate::Stencil) finds past the ends of an axis. The names are those of NumPy's
/// `pad`, and the examples are for `a b c d`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Boundary {
    /// `k k | a b c d | k k`
    Constant(f64),
    /// `a a | a b c d | d d`
    Edge,
    /// `c b | a b c d | c b`
    Reflect,
    /// `c d | a b c d | a b`
    Wrap,
    /// Nothing. The result has only the elements whose neighbours all exist, so each axis is shorter
    /// by twice the reach.
    Valid,
}

impl Boundary {
    /// The index that stands for `index` on an axis of `len` elements, unless a constant does.
    #[inline]
    pub(crate) fn source(self, index: isize, len: usize) -> Option<usize> {
        let last = len as isize - 1;
        Some(match self {
            _ if (0..=last).contains(&index) => index,
            Boundary::Constant(_) | Boundary::Valid => return None,
            Boundary::Edge => index.clamp(0, last),
            Boundary::Reflect => last - (index.rem_euclid((2 * last).max(1)) - last).abs(),
            Boundary::Wrap => index.rem_euclid(last + 1),
        } as usize)
    }

    /// A value that is equal for equal boundaries, NaN or not.
    pub(crate) fn key(self) -> impl Eq + Hash {
        let bits = if let Boundary::Constant(value) = self { value.to_bits() } else { 0 };
        (std::mem::discriminant(&self), bits)
    }
}

#[derive(Clone)]
pub(crate) struct StencilStep {
    pub name: &'static str,
    pub kernel: Arc<dyn StencilKernel>,
    pub boundary: Boundary,
    /// The constant of the boundary, if it has one, in the type of each input.
    pub fills: SmallVec<[Constant; 1]>,
}

impl StencilStep {
    /// The reach along each of `ndim` axes, of which the last are the stencil's own.
    pub fn reach(&self, ndim: usize) -> Dims {
        let own = self.kernel.reach();
        std::iter::repeat_n(0, ndim - own.len()).chain(own.iter().copied()).collect()
    }
}

impl PartialEq for StencilStep {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.kernel, &other.kernel) && self.boundary.key() == other.boundary.key()
    }
}

impl Eq for StencilStep {}

impl Hash for StencilStep {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (Arc::as_ptr(&self.kernel).addr(), self.boundary.key()).hash(state);
    }
}

impl fmt::Debug for StencilStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} with {:?}", self.name, self.boundary)
    }
}
