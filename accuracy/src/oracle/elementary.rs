//! Roots, exponentials, logarithms, and the trigonometric and hyperbolic functions.

use rug::Float;
use rug::ops::Pow;

use super::exact::maximum;
use super::{Table, number, pi};

pub(super) const REAL: Table<Float> = oracles! { Float, _;
    // MPFR's own `recip_sqrt` gives +inf for -0.
    rsqrt: |x| x.sqrt().recip();
    cbrt: |x| x.cbrt();
    hypot: |x, y| x.hypot(&y);
    pow: |x, y| x.pow(y);
    float_power: |x, y| x.pow(y);
    exp: |x| x.exp();
    exp2: |x| x.exp2();
    exp10: |x| x.exp10();
    expm1: |x| x.exp_m1();
    log: |x| x.ln();
    log2: |x| x.log2();
    log10: |x| x.log10();
    log1p: |x| x.ln_1p();
    logaddexp: |a, b| log_of_sum(a, b, number(1));
    logaddexp2: |a, b| log_of_sum(a, b, number(2).ln());

    sin: |x| x.sin();
    cos: |x| x.cos();
    tan: |x| x.tan();
    asin: |x| x.asin();
    acos: |x| x.acos();
    atan: |x| x.atan();
    atan2: |y, x| y.atan2(&x);
    angle: |x| number(0).atan2(&x);
    sinh: |x| x.sinh();
    cosh: |x| x.cosh();
    tanh: |x| x.tanh();
    asinh: |x| x.asinh();
    acosh: |x| x.acosh();
    atanh: |x| x.atanh();
    deg2rad: |x| x * pi() / 180u8;
    rad2deg: |x| x * 180u8 / pi();
    sinc: |x| sinc(x);
};

/// `log(exp(a) + exp(b))` in the base whose natural logarithm is `ln_base`.
fn log_of_sum(a: Float, b: Float, ln_base: Float) -> Float {
    let gap = if a == b { number(0) } else { (a.clone() - &b).abs() };
    maximum(a, b) + (-gap * &ln_base).exp().ln_1p() / ln_base
}

fn sinc(x: Float) -> Float {
    if x.is_zero() {
        return number(1);
    }
    let whole = x.clone().round_even();
    let sine = ((x.clone() - &whole) * pi()).sin();
    (if (whole / 2u8).is_integer() { sine } else { -sine }) / (x * pi())
}
