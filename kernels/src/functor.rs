//! The trait that every elementwise operation implements, built in or not.

use crate::element::{DType, Element};
use crate::isa::LANES;
use crate::math::Math;

/// The most inputs that a functor can have.
pub const MAX_INPUTS: usize = 8;
/// The most outputs that a functor can have.
pub const MAX_OUTPUTS: usize = 4;

/// An elementwise computation from the elements `I`, which is one element or a tuple of up to 8.
///
/// A functor may hold parameters, and must be pure: it can be called any number of times for an
/// element, in any order and on any thread.
///
/// Mark `call`, and every function that it calls, `#[inline(always)]`, or let the `functor!` macro
/// do so. A call that is not inlined keeps the loop off the vector unit, at 5 to 50 times the cost.
///
/// ```
/// # use ufunctor_kernels::{element::Real, functor::Functor, math::Math};
/// struct Distance;
///
/// impl<T: Real> Functor<(T, T)> for Distance {
///     type Out = T;
///
///     #[inline(always)]
///     fn call(&self, m: &Math, (a, b): (T, T)) -> T {
///         m.abs(a - b)
///     }
/// }
///
/// assert_eq!(Distance.call(&Math::default(), (1.0, 3.5)), 2.5);
/// ```
pub trait Functor<I: Elements>: Send + Sync {
    /// One element, or a tuple of up to 4.
    type Out: Elements;

    /// Whether the loop may load a block of [`LANES`] elements, `call` each, and store the block.
    /// If neither flag is set, it goes an element at a time.
    const SUPPORTS_SG_LOADSTORE: bool = true;

    /// Whether the loop hands each block to [`call_vec`](Self::call_vec).
    const SUPPORTS_VEC: bool = false;

    /// Computes one element.
    fn call(&self, m: &Math, inputs: I) -> Self::Out;

    /// Computes a block, for work that is better done per block. It must give the same bits as
    /// [`call`](Self::call), which is still used on the baseline and for blocks with a rare lane.
    #[inline(always)]
    fn call_vec(&self, m: &Math, inputs: &I::Block) -> <Self::Out as Elements>::Block {
        map_lanes(self, m, inputs)
    }
}

/// Calls `functor` on each lane of a block.
#[inline(always)]
pub(crate) fn map_lanes<I: Elements, F: Functor<I> + ?Sized>(
    functor: &F,
    m: &Math,
    inputs: &I::Block,
) -> <F::Out as Elements>::Block {
    let mut outputs = F::Out::zeroed();
    for lane in 0..LANES {
        functor.call(m, I::get(inputs, lane)).set(&mut outputs, lane);
    }
    outputs
}

/// The inputs or outputs of a [`Functor`]: an [`Element`], or a tuple of 2 to 8 of them.
///
/// The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the inputs or outputs of a kernel",
    note = "use an element type such as `f32`, or a tuple of them, which for outputs has at most 4"
)]
pub trait Elements: Copy + 'static + crate::loops::Access {
    /// [`LANES`] values of each element: `[T; LANES]`, or a tuple of such arrays.
    type Block: Copy;

    #[doc(hidden)]
    const DTYPES: &'static [DType];
    #[doc(hidden)]
    fn zeroed() -> Self::Block;
    #[doc(hidden)]
    fn get(block: &Self::Block, lane: usize) -> Self;
    #[doc(hidden)]
    fn set(self, block: &mut Self::Block, lane: usize);
}

impl<T: Element> Elements for T {
    type Block = [T; LANES];
    const DTYPES: &'static [DType] = &[T::DTYPE];

    #[inline(always)]
    fn zeroed() -> Self::Block {
        [T::default(); LANES]
    }

    #[inline(always)]
    fn get(block: &Self::Block, lane: usize) -> Self {
        block[lane]
    }

    #[inline(always)]
    fn set(self, block: &mut Self::Block, lane: usize) {
        block[lane] = self;
    }
}

/// Expands `$item!` for each tuple of 2 to 8 members, with a type name and an index for each.
#[macro_export]
macro_rules! with_tuples {
    ($item:ident) => {
        $item!(A 0, B 1);
        $item!(A 0, B 1, C 2);
        $item!(A 0, B 1, C 2, D 3);
        $item!(A 0, B 1, C 2, D 3, E 4);
        $item!(A 0, B 1, C 2, D 3, E 4, F 5);
        $item!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
        $item!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
    };
}

macro_rules! tuple {
    ($($T:ident $index:tt),+) => {
        impl<$($T: Element),+> Elements for ($($T,)+) {
            type Block = ($([$T; LANES],)+);
            const DTYPES: &'static [DType] = &[$($T::DTYPE),+];

            #[inline(always)]
            fn zeroed() -> Self::Block {
                ($($T::zeroed(),)+)
            }

            #[inline(always)]
            fn get(block: &Self::Block, lane: usize) -> Self {
                ($(block.$index[lane],)+)
            }

            #[inline(always)]
            fn set(self, block: &mut Self::Block, lane: usize) {
                $(block.$index[lane] = self.$index;)+
            }
        }
    };
}
with_tuples!(tuple);
