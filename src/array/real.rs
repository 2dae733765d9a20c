//! The trait that generic code on floats is written against. It is defined here, and not with the
//! kernels, because only a trait of this crate can make every `T` that has it an operand.

use ufunctor_kernels::element::{Float, Real as InKernels};

/// `f32` or `f64`. Narrower floats reach a functor as `f32`, and its result is rounded back.
///
/// It has the operators and little else, because the standard library's `sin` and its kin would
/// turn a vector loop scalar. Use those of [`Math`](crate::Math). A `T: Real` also has `to_f64`, and is
/// an [`Operand`](crate::Operand), as any scalar is. The trait is sealed.
///
/// ```
/// use ufunctor::{Array, Expr, Math, Real, Result};
///
/// #[inline(always)]
/// fn gaussian<T: Real>(m: &Math, x: T) -> T {
///     m.exp(T::lit(-0.5) * x * x)
/// }
///
/// fn scaled<T: Real>(x: &[T], k: T) -> Result<Array> {
///     (Expr::from(x) * k).eval()
/// }
///
/// assert_eq!(gaussian(&Math::default(), 0.0_f32), 1.0);
/// assert_eq!(scaled(&[1.5_f32], 2.0)?.item::<f32>()?, 3.0);
/// # Ok::<(), ufunctor::Error>(())
/// ```
pub trait Real: Float {
    /// Zero.
    const ZERO: Self = <Self as InKernels>::ZERO;
    /// One.
    const ONE: Self = <Self as InKernels>::ONE;
    /// Positive infinity.
    const INFINITY: Self = <Self as InKernels>::INFINITY;
    /// Not a number.
    const NAN: Self = <Self as InKernels>::NAN;
    /// The largest finite value.
    const MAX: Self = <Self as InKernels>::MAX;
    /// The smallest positive normal value.
    const MIN_POSITIVE: Self = <Self as InKernels>::MIN_POSITIVE;
    /// The distance from one to the next larger value.
    const EPSILON: Self = <Self as InKernels>::EPSILON;
    /// The significant bits: 24 or 53.
    const MANTISSA_DIGITS: u32 = <Self as InKernels>::MANTISSA_DIGITS;

    /// The value nearest to `value`: how a generic functor writes a literal.
    #[inline(always)]
    fn lit(value: f64) -> Self {
        <Self as InKernels>::lit(value)
    }
}

impl Real for f32 {}
impl Real for f64 {}
