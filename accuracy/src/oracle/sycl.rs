//! SYCL's built-in functions, from their definitions in the standard and in OpenCL's.

use rug::Float;
use rug::ops::Pow;

use super::{Table, number};
use crate::format::Format;

pub(super) const EXACT: Table<Float> = oracles! { Float, _format;
    logb: |x| logb(x);
    ilogb: |x| if x.is_nan() { number(i32::MAX) } else { logb(x).clamp(&i32::MIN, &i32::MAX) };
    fract: |x| fraction(x, _format), |x| x.floor();
    round_half_away: |x| x.round();
    ieee_remainder: |a, b| a.remainder(&b);
    remquo: |a, b| a.remainder(&b), |a, b| low_bits_of_quotient(a, b);
    fdim: |a, b| a.positive_diff(&b);
    maxmag: |a, b| if *a.as_abs() > *b.as_abs() { a } else if *b.as_abs() > *a.as_abs() { b } else { a.max(&b) };
    minmag: |a, b| if *a.as_abs() < *b.as_abs() { a } else if *b.as_abs() < *a.as_abs() { b } else { a.min(&b) };
    step: |edge, x| number(u8::from(x.partial_cmp(&edge) != Some(std::cmp::Ordering::Less)));
};

pub(super) const REAL: Table<Float> = oracles! { Float, _;
    sinpi: |x| x.sin_pi();
    cospi: |x| x.cos_pi();
    tanpi: |x| x.tan_pi();
    asinpi: |x| x.asin_pi();
    acospi: |x| x.acos_pi();
    atanpi: |x| x.atan_pi();
    atan2pi: |y, x| y.atan2_pi(&x);
    sincos: |x| x.sin(), |x| x.cos();
    pown: |x, n| x.pow(n);
    powr: |x, y| if (x.clone().ln() * &y).is_nan() { number(f64::NAN) } else { x.abs().pow(y) };
    rootn: |x, n| root(x, n);
    lgamma_r: |x| x.ln_abs_gamma().0, |x| sign_of_gamma(x);
    smoothstep: |edge0, edge1, x| smoothstep((x - &edge0) / (edge1 - edge0));
};

pub(super) const INTEGER: Table<i128> = oracles! { i128, _format;
    abs_diff: |a, b| (a - b).abs();
    add_sat: |a, b| saturated(a + b, _format);
    sub_sat: |a, b| saturated(a - b, _format);
    mad_sat: |a, b, c| saturated(a.saturating_mul(b).saturating_add(c), _format);
    hadd: |a, b| (a + b) >> 1;
    rhadd: |a, b| (a + b + 1) >> 1;
    clz: |x| (0..width(_format)).rev().take_while(|bit| x >> bit & 1 == 0).count() as i128;
    ctz: |x| (0..width(_format)).take_while(|bit| x >> bit & 1 == 0).count() as i128;
    mul_hi: |a, b| a.wrapping_mul(b) >> width(_format);
    mad_hi: |a, b, c| (a.wrapping_mul(b) >> width(_format)) + c;
    rotate: |x, count| (0..width(_format)).map(|bit| (x >> bit & 1) << (bit + count).rem_euclid(width(_format))).sum::<i128>();
    upsample: |high, low| high * (1 << width(_format)) + low;
};

fn logb(x: Float) -> Float {
    x.get_exp().map_or_else(|| x.abs().log2(), |exponent| number(exponent - 1))
}

fn fraction(x: Float, format: Format) -> Float {
    if x.is_zero() || x.is_infinite() {
        return number(0).copysign(&x);
    }
    let (fraction, below_one) = (x.clone() - x.floor(), number(1.0 - format.eps / 2.0));
    if fraction > below_one { below_one } else { fraction.abs() }
}

fn low_bits_of_quotient(a: Float, b: Float) -> Float {
    let low = (a / b).round_even() % 128u8;
    if low.is_nan() { number(0) } else { low }
}

fn root(x: Float, n: Float) -> Float {
    let is_odd = !(n.clone() / 2u8).is_integer();
    if n.is_zero() || x < 0 && !is_odd {
        return number(f64::NAN);
    }
    let magnitude = x.clone().abs().pow(n.recip());
    if is_odd { magnitude.copysign(&x) } else { magnitude }
}

fn sign_of_gamma(x: Float) -> Float {
    let has_sign = x > 0 || x.is_finite() && !x.is_integer();
    number(if has_sign { x.ln_abs_gamma().1 as i8 } else { 0 })
}

fn smoothstep(t: Float) -> Float {
    let t = t.clamp(&0, &1);
    t.clone().square() * (3u8 - t * 2u8)
}

fn width(format: Format) -> i128 {
    format.dtype.bits().into()
}

fn saturated(value: i128, format: Format) -> i128 {
    let range = format.dtype.iinfo().expect("it is an integer type");
    value.clamp(range.min, range.max)
}
