//! What the project promises of each function, which no bound in the registry may exceed.

use ufunctor::{DType, Precision};
use ufunctor_kernels::registry::Op;

use crate::oracle;

/// Functions from PyTorch and SYCL that NumPy and the array API lack, and that promise less.
const EXTRAS: &str = "ndtr ndtri log_ndtr gamma lgamma digamma i0e i1 i1e sigmoid logit \
    log_sigmoid xlogy xlog1py entr relu relu6 leaky_relu elu selu gelu gelu_tanh silu mish \
    softplus softsign hardsigmoid hardswish hardtanh tanhshrink lerp addcmul addcdiv frac exp10 \
    isposinf isneginf lgamma_r smoothstep";

/// The functions that the correctly rounded tier covers in both types, and in float32 alone.
const ROUNDED: &str = "exp exp2 exp10 log log2 log10 log1p";
const ROUNDED_FLOAT32: &str = "expm1 sinh cosh tanh asinh acosh atanh sin cos tan sincos asin acos \
    atan atan2 sinpi cospi tanpi asinpi acospi atanpi atan2pi sinc cbrt rsqrt erf erfc hypot pow";

/// Whether the correctly rounded tier covers `op` on `dtype`.
pub fn is_covered(op: &Op, dtype: DType) -> bool {
    matches!(dtype, DType::Float32 | DType::Float64) && is_among(op, ROUNDED)
        || dtype == DType::Float32 && is_among(op, ROUNDED_FLOAT32)
}

/// Whether `op` is one of the space-separated `names`.
pub fn is_among(op: &Op, names: &str) -> bool {
    names.split_whitespace().any(|name| name == op.signature().name)
}

/// Whether `op` is a core function rather than an extra.
pub fn is_core(op: &Op) -> bool {
    !is_among(op, EXTRAS)
}

/// Whether the full sweep gives `op` every float32.
pub fn is_swept(op: &Op) -> bool {
    (is_core(op) || is_covered(op, DType::Float32))
        && op.inputs() == 1
        && !is_among(op, "bitwise_invert bitwise_count clz ctz")
}

/// The widest bound that `op` may state on the float type `dtype`.
pub fn widest_bound(op: &Op, dtype: DType, tier: Precision) -> f64 {
    let is_relaxed = tier == Precision::Relaxed;
    match dtype {
        _ if tier == Precision::CorrectlyRounded && is_covered(op, dtype) => 0.5,
        _ if dtype.is_complex() && is_among(op, "pow float_power") => f64::INFINITY,
        _ if dtype.is_complex() => 4.0,
        _ if is_core(op) && oracle::is_exact(op) => 0.5,
        _ if dtype.bits() <= 16 && is_core(op) && op.inputs() + op.outputs() == 2 => 0.5,
        _ if dtype.bits() <= 16 => 1.0,
        _ if is_relaxed || !is_core(op) => 4.0,
        _ if is_among(op, "logaddexp logaddexp2") => 2.0,
        DType::Float64 if is_among(op, "sinc i0 erfc erfcx erfinv erfcinv") => 4.0,
        _ => 1.0,
    }
}
