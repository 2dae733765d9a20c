//! Kernels that get an index and produce that element.

use ndarray::{Dim, Dimension};

use crate::array::layout::Tuple;
use crate::run::map_indices;
use crate::{Element, Math, Result, bail};

/// Computes each element of a new row-major array from its index, vectorised and in parallel.
///
/// The range is `[usize; N]` with `N` from 1 to 3. The closure gets a [`Math`] and an index of type
/// `[i32; N]`, which unlike a 64-bit one converts to a float on the vector unit. It may borrow, and
/// must be pure, as a [`Functor`](crate::Functor) must. The result is an `ndarray::Array` inside a [`Result`], which
/// is an error if an index would not fit.
///
/// ```
/// let table = ufunctor::parallel_for!([2, 3], |m, [row, column]| m.ldexp(column as f32, row))?;
/// assert_eq!(table, ndarray::array![[0.0, 1.0, 2.0], [0.0, 2.0, 4.0]]);
/// # Ok::<(), ufunctor::Error>(())
/// ```
///
/// With a [`Queue`](crate::Queue) as the first argument, it submits the kernel and gives an
/// [`Event`](crate::Event). The closure then owns what it captures.
///
/// ```
/// # let queue = ufunctor::Queue::in_order(&ufunctor::Device::default())?;
/// let step = 3;
/// let event = ufunctor::parallel_for!(queue, [4], move |_, [i]| i * step);
/// assert_eq!(event.wait()?.to_vec::<i32>()?, [0, 3, 6, 9]);
/// # Ok::<(), ufunctor::Error>(())
/// ```
#[macro_export]
macro_rules! parallel_for {
    ($range:expr, $(move)? |$m:pat_param, $index:pat_param| $body:expr $(,)?) => {
        $crate::__parallel_for_inlined(
            $range,
            #[inline(always)]
            |$m, $index| $body,
        )
    };
    ($queue:expr, $range:expr, $(move)? |$m:pat_param, $index:pat_param| $body:expr $(,)?) => {
        $crate::Queue::host_task(&$queue, {
            let range = $range;
            move || $crate::parallel_for!(range, |$m, $index| $body).map($crate::Array::from)
        })
    };
}

/// An index that [`parallel_for!`] has.
#[diagnostic::on_unimplemented(message = "`parallel_for!` takes a range of 1, 2 or 3 dimensions")]
pub trait Index {}

impl Index for [i32; 1] {}
impl Index for [i32; 2] {}
impl Index for [i32; 3] {}

/// The body of [`parallel_for!`], which adds the attribute that the closure needs.
pub fn parallel_for_inlined<const N: usize, Out: Element>(
    range: [usize; N],
    kernel: impl Fn(&Math, [i32; N]) -> Out + Send + Sync,
) -> Result<ndarray::Array<Out, Dim<[usize; N]>>>
where
    [i32; N]: Index,
    Dim<[usize; N]>: Dimension,
{
    const LONGEST: usize = i32::MAX as usize + 1;
    if range.iter().any(|&len| len > LONGEST) {
        bail!(
            Size,
            "the range {} has an axis past {LONGEST}, the limit of int32 indices",
            Tuple(&range)
        );
    }
    map_indices(range, &kernel)?.try_into()
}
