//! The function library. Each function is also a method of [`Expr`].

use ufunctor_kernels::element::Scalar;
use ufunctor_kernels::element::promotion::{OperandType, promote};
use ufunctor_kernels::registry::{self, Op};

use super::{Axes, Expr, eval_all};
use crate::Operation;
use crate::array::Plain;
use crate::run::call_directly;
use crate::typing::untyped::{Action, Number, Statistic};
use crate::{Array, ArrayBase, DType, Device, Operand, Result};

#[inline(always)]
fn call<const N: usize>(
    op: &'static Op,
    operands: [&Operand; N],
    parameters: &[f64],
) -> Result<Array> {
    call_directly(op, &operands.map(Operand::plain), parameters, call_with_plan)
}

fn call_with_plan(op: &'static Op, operands: &[Plain], parameters: &[f64]) -> Result<Array> {
    let operands = operands.iter().map(|&operand| Expr::from(operand.into_operand()));
    Expr::call(Operation::from_static(op), operands, parameters).eval()
}

/// Defines the function and the method of one registry line.
macro_rules! function {
    ($family:ident [$($attribute:tt)*] $name:ident($first:ident $(, $operand:ident)*; $($parameter:ident: $Parameter:ident = $default:expr),*) $($pair:literal)?) => {
        $($attribute)*
        $(#[doc = concat!("\n`", stringify!($parameter), "` is `", stringify!($default), "` if `None`.")])*
        #[inline]
        pub fn $name<'a>(
            $first: impl Into<Operand<'a>>,
            $($operand: impl Into<Operand<'a>>,)*
            $($parameter: impl Into<Option<$Parameter>>,)*
        ) -> Result<function!(@type Array $(, $pair)?)> {
            let operands = [$first.into() $(, $operand.into())*];
            let parameters: &[f64] = &[$(Scalar::from($parameter.into().unwrap_or($default)).to_f64()),*];
            function!(@eager &registry::$family::$name, operands, parameters $(, $pair)?)
        }

        impl<'a> Expr<'a> {
            $($attribute)*
            #[doc = concat!("\n`self` is `", stringify!($first), "`.")]
            $(#[doc = concat!("`", stringify!($parameter), "` is `", stringify!($default), "` if `None`.")])*
            pub fn $name(
                &self,
                $($operand: impl Into<Expr<'a>>,)*
                $($parameter: impl Into<Option<$Parameter>>,)*
            ) -> function!(@type Expr<'a> $(, $pair)?) {
                let operation = Operation::from_static(&registry::$family::$name);
                let parameters: &[f64] = &[$(Scalar::from($parameter.into().unwrap_or($default)).to_f64()),*];
                function!(@lazy Expr::call(operation, [self.clone() $(, $operand.into())*], parameters) $(, $pair)?)
            }
        }
    };
    (@type $One:ty) => { $One };
    (@type $One:ty, $pair:literal) => { [$One; $pair] };
    (@lazy $call:expr) => { $call };
    (@lazy $call:expr, $pair:literal) => { $call.results() };
    (@eager $op:expr, $operands:ident, $parameters:ident) => { call($op, $operands.each_ref(), $parameters) };
    (@eager $op:expr, $operands:ident, $parameters:ident, $pair:literal) => {
        eval_all(Expr::call(Operation::from_static($op), $operands.map(Expr::from), $parameters).results())
    };
}

/// Expands the lines of each family. `$d` is a dollar sign, which a nested macro needs.
macro_rules! families {
    ($d:tt $($family:ident $lines:ident),+) => {$(
        macro_rules! $family {
            ($d(
                $d(#[$d doc:meta])*
                $d name:ident($d($d operand:ident),+ $d(; $d($d parameter:ident: $d Parameter:ident = $d default:expr),+)?)
                $d(-> $d pair:literal)? $d(aka $d($d alias:literal),+)? = $d op:expr;
            )*) => {$d(
                function! {
                    $family [$d(#[$d doc])* $d(#[doc(alias($d($d alias),+))])?]
                    $d name($d($d operand),+; $d($d($d parameter: $d Parameter = $d default),+)?) $d($d pair)?
                }
            )*};
        }
        ufunctor_kernels::$lines!($family);
    )+};
}
families!($ exact exact_ops, elementary elementary_ops, trigonometric trigonometric_ops, special special_ops, sycl sycl_ops);

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident($($setting:ident)?) = $statistic:ident;)+) => {$(
        $(#[$doc])*
        pub fn $name<'a>(x: impl Into<Operand<'a>>, axes: impl Into<Axes> $(, $setting: f64)?) -> Result<Array> {
            Expr::from(x).$name(axes $(, $setting)?).eval()
        }

        impl<S> ArrayBase<S> {
            $(#[$doc])*
            pub fn $name(&self, axes: impl Into<Axes> $(, $setting: f64)?) -> Result<Array> {
                $name(self, axes $(, $setting)?)
            }
        }

        impl Expr<'_> {
            $(#[$doc])*
            pub fn $name(&self, axes: impl Into<Axes> $(, $setting: f64)?) -> Self {
                let statistic = Statistic::$statistic $({ $setting: Number($setting.into()) })?;
                let Axes { axes, keepdims } = axes.into();
                self.then(Action::Reduce { statistic, axes, keepdims, dtype: None })
            }
        }
    )+};
}

reductions! {
    /// The sum. Integers add up in 64 bits, and floats at least as accurately as pairwise.
    sum() = Sum;
    /// The product. Integers multiply in 64 bits.
    prod() = Prod;
    /// The least element, or NaN if there is one. No elements is an error.
    min() = Min;
    /// The greatest element, or NaN if there is one. No elements is an error.
    max() = Max;
    /// The mean, which is float64 for integers.
    mean() = Mean;
    /// The variance. The sum of squared deviations is divided by the count less `ddof`.
    var(ddof) = Var;
    /// The standard deviation: the square root of the variance with this `ddof`.
    std(ddof) = Std;
    /// Whether some element is not zero.
    any() = Any;
    /// Whether no element is zero.
    all() = All;
    /// The number of elements that are not zero.
    count_nonzero() = CountNonzero;
    /// The index of the first least element or NaN. Over several axes, it counts in row-major order.
    argmin() = Argmin;
    /// The index of the first greatest element or NaN. Over several axes, it counts in row-major order.
    argmax() = Argmax;
    /// The sum of the elements that are not NaN.
    nansum() = Nansum;
    /// The mean of the elements that are not NaN.
    nanmean() = Nanmean;
    /// The least element that is not NaN.
    nanmin() = Nanmin;
    /// The greatest element that is not NaN.
    nanmax() = Nanmax;
    /// The product of the elements that are not NaN.
    nanprod() = Nanprod;
    /// The variance of the elements that are not NaN. It is NaN if there are no more than `ddof`.
    nanvar(ddof) = Nanvar;
    /// The standard deviation of the elements that are not NaN.
    nanstd(ddof) = Nanstd;
    /// The index of the first least element that is not NaN. Only NaNs is an error.
    nanargmin() = Nanargmin;
    /// The index of the first greatest element that is not NaN. Only NaNs is an error.
    nanargmax() = Nanargmax;
    /// The greatest element less the least, in their type.
    ptp() = Ptp;
    /// `log(sum(exp(x)))`, which does not overflow and keeps terms that are far below the greatest.
    logsumexp() = Logsumexp;
    /// `sum(abs(x) ** ord) ** (1 / ord)`, with nothing leaving the range midway. An `ord` of 2 gives the
    /// length, an infinite one the greatest or least magnitude, and 0 the count of nonzero elements.
    vector_norm(ord) = VectorNorm;
}

macro_rules! scans {
    ($($(#[$doc:meta])* $name:ident = $statistic:ident;)+) => {$(
        $(#[$doc])*
        pub fn $name<'a>(x: impl Into<Operand<'a>>, axis: isize) -> Result<Array> {
            Expr::from(x).$name(axis).eval()
        }

        impl<S> ArrayBase<S> {
            $(#[$doc])*
            pub fn $name(&self, axis: isize) -> Result<Array> {
                $name(self, axis)
            }
        }

        impl Expr<'_> {
            $(#[$doc])*
            pub fn $name(&self, axis: isize) -> Self {
                self.then(Action::Scan { statistic: Statistic::$statistic, axis: Some(axis), dtype: None })
            }
        }
    )+};
}

scans! {
    /// The running sum along `axis`.
    #[doc(alias = "cumsum")]
    cumulative_sum = Sum;
    /// The running product along `axis`.
    #[doc(alias = "cumprod")]
    cumulative_prod = Prod;
    /// The greatest element so far along `axis`, or NaN from the first NaN on.
    #[doc(alias = "cummax")]
    cumulative_max = Max;
    /// The least element so far along `axis`, or NaN from the first NaN on.
    #[doc(alias = "cummin")]
    cumulative_min = Min;
    /// The running sum along `axis`, in which a NaN counts as zero.
    nancumsum = Nansum;
    /// The logarithm of the running sum of exponentials along `axis`, which does not overflow.
    logcumsumexp = Logsumexp;
}

/// The values converted to `dtype`.
///
/// Integers wrap. A float becomes an integer by truncating and saturating, with 0 for NaN. A cast to
/// a float rounds once, to nearest even. A cast from complex to real is an error; use [`real`].
pub fn astype<'a>(x: impl Into<Operand<'a>>, dtype: DType) -> Result<Array> {
    Expr::from(x).astype(dtype).eval()
}

/// Arrays joined along an existing axis, in their common type. It computes at once, so it waits for
/// an event among them; [`Expr::concat`] does not.
#[doc(alias = "concatenate")]
pub fn concat<'a>(parts: impl IntoIterator<Item: Into<Expr<'a>>>, axis: isize) -> Result<Array> {
    Expr::concat(parts, axis).eval()
}

/// Arrays of one shape joined along a new axis, in their common type.
pub fn stack<'a>(parts: impl IntoIterator<Item: Into<Expr<'a>>>, axis: isize) -> Result<Array> {
    Expr::stack(parts, axis).eval()
}

/// The common type of arrays of `types` and of `operands`, which may be weak scalars, on the
/// current device.
///
/// ```
/// use ufunctor::{DType, result_type};
///
/// assert_eq!(result_type(&[DType::Int8, DType::Uint8], &[]), DType::Int16);
/// assert_eq!(result_type(&[DType::Float16], &[2.0.into()]), DType::Float16);
/// ```
pub fn result_type(types: &[DType], operands: &[Operand<'_>]) -> DType {
    let types = types.iter().map(|&dtype| OperandType::Strong(dtype));
    let all: Vec<_> =
        types.chain(operands.iter().map(|operand| operand.plain().operand_type())).collect();
    promote(&all, Device::with_current(Device::settings).fp64)
}
