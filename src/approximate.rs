//! Whether two whole arrays are equal, or nearly so.
//!
//! The traits compare by shape and value, whatever their types and layouts, and without broadcasting.

use approx::{AbsDiffEq, RelativeEq, UlpsEq};
use ufunctor_kernels::element::{Constant, Scalar};
use ufunctor_kernels::isa::DefaultFloatMode;

use crate::{ArrayBase, ArrayView, DType, Expr, Operand, Result};

/// Whether [`isclose`](crate::isclose) is true everywhere, with the same broadcasting and defaults.
///
/// ```
/// assert!(ufunctor::allclose(&[1.0_f32, 1.000001], 1, None, None, None)?);
/// assert!(!ufunctor::allclose(&[1.0_f32, 1.000001], 1, 1e-7, 0.0, None)?);
/// # Ok::<(), ufunctor::Error>(())
/// ```
///
/// # Errors
/// If the shapes do not broadcast.
pub fn allclose<'a>(
    a: impl Into<Operand<'a>>,
    b: impl Into<Operand<'a>>,
    rtol: impl Into<Option<f64>>,
    atol: impl Into<Option<f64>>,
    equal_nan: impl Into<Option<bool>>,
) -> Result<bool> {
    Expr::from(a).isclose(b, rtol, atol, equal_nan).all(..).eval()?.item()
}

/// NumPy's `array_equal`: the shapes and values are the same, though the types may differ. The
/// comparison is exact, and NaN equals nothing.
impl<S, R> PartialEq<ArrayBase<R>> for ArrayBase<S> {
    fn eq(&self, other: &ArrayBase<R>) -> bool {
        all_parts(self.view(), other.view(), |_, _| false)
    }
}

/// Real and imaginary parts are compared separately. The default tolerance is `f64::EPSILON`
/// for every type, so give one for narrower floats.
///
/// ```
/// use ufunctor::Array;
///
/// approx::assert_abs_diff_eq!(Array::from([0.1_f32]), Array::from([0.1_f64]), epsilon = 1e-8);
/// ```
impl<S, R> AbsDiffEq<ArrayBase<R>> for ArrayBase<S> {
    type Epsilon = f64;

    fn default_epsilon() -> f64 {
        f64::default_epsilon()
    }

    fn abs_diff_eq(&self, other: &ArrayBase<R>, epsilon: f64) -> bool {
        all_parts(self.view(), other.view(), |a, b| distance(a, b) <= epsilon)
    }
}

/// As for [`AbsDiffEq`], with a tolerance relative to the larger magnitude.
impl<S, R> RelativeEq<ArrayBase<R>> for ArrayBase<S> {
    fn default_max_relative() -> f64 {
        f64::default_max_relative()
    }

    fn relative_eq(&self, other: &ArrayBase<R>, epsilon: f64, max_relative: f64) -> bool {
        all_parts(self.view(), other.view(), |a, b| {
            let larger = a.to_f64().abs().max(b.to_f64().abs());
            larger.is_finite() && distance(a, b) <= epsilon.max(larger * max_relative)
        })
    }
}

/// As for [`AbsDiffEq`], with a tolerance in units in the last place of the less precise of the
/// two float types. Between arrays of integers, only `epsilon` counts.
impl<S, R> UlpsEq<ArrayBase<R>> for ArrayBase<S> {
    fn default_max_ulps() -> u32 {
        f64::default_max_ulps()
    }

    fn ulps_eq(&self, other: &ArrayBase<R>, epsilon: f64, max_ulps: u32) -> bool {
        let digits = |dtype: DType| Some((dtype.finfo()?.mantissa_digits, dtype.component()));
        let floats = [self.dtype(), other.dtype()].into_iter().filter_map(digits);
        let coarser = floats.min_by_key(|&(digits, _)| digits).map(|(_, dtype)| dtype);
        all_parts(self.view(), other.view(), |a, b| {
            let ulps = || ulps_apart(a, b, coarser?);
            distance(a, b) <= epsilon || ulps().is_some_and(|ulps| ulps <= max_ulps.into())
        })
    }
}

/// Whether the shapes agree, and every pair of real or imaginary parts is equal or `is_near`.
fn all_parts(a: ArrayView, b: ArrayView, is_near: impl Fn(Scalar, Scalar) -> bool) -> bool {
    let _mode = DefaultFloatMode::enter();
    let agree = |a, b| distance(a, b) == 0.0 || is_near(a, b);
    a.shape() == b.shape()
        && a.constants().zip(b.constants()).all(|(a, b)| {
            let (a, b) = (a.parts(), b.parts());
            agree(a.0, b.0) && agree(a.1, b.1)
        })
}

/// `|a - b|`, which is zero only for equal values, even among integers that `f64` would round.
fn distance(a: Scalar, b: Scalar) -> f64 {
    let whole = |value| match value {
        Scalar::Int(value) => Some(value),
        Scalar::Float(x) if x.fract() == 0.0 && x.abs() <= u64::MAX as f64 => Some(x as i128),
        _ => None,
    };
    if let (Scalar::Int(_), _) | (_, Scalar::Int(_)) = (a, b)
        && let (Some(a), Some(b)) = (whole(a), whole(b))
    {
        return a.abs_diff(b) as f64;
    }
    let (a, b) = (a.to_f64(), b.to_f64());
    if a == b { 0.0 } else { (a - b).abs() }
}

/// The steps between two values of one sign, once both are rounded to the float type `dtype`.
fn ulps_apart(a: Scalar, b: Scalar, dtype: DType) -> Option<u64> {
    let code = |value| {
        let rounded = Constant::new(value, dtype).ok()?;
        let bits = rounded.bytes().iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        (!rounded.to_scalar().to_f64().is_nan()).then_some(bits)
    };
    let same_sign = a.to_f64().is_sign_negative() == b.to_f64().is_sign_negative();
    same_sign.then_some(code(a)?.abs_diff(code(b)?))
}
