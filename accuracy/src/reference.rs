//! Unary functions in float64, from the `libm` crate and from series, sharing nothing with the
//! library. For float32 arguments they are good to far less than a float32 ULP, and a hundred times
//! as fast as the oracle.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, FRAC_PI_2, PI, SQRT_2};
use std::sync::LazyLock;

use rug::Float;
use ufunctor::DType;
use ufunctor_kernels::isa::Detected;
use ufunctor_kernels::registry::Op;

use crate::format::Format;

/// Fills its second slice with one result of a function at each value of the first.
pub type Reference = fn(&[f64], &mut [f64], Format);

/// The reference for each result of `op`. A complex result counts as two.
pub fn find(op: &Op) -> Option<&'static [Reference]> {
    REFERENCES.iter().find(|(name, _)| *name == op.signature().name).map(|&(_, found)| found)
}

macro_rules! references {
    ($format:ident; $($name:ident: $(|$x:ident| $body:expr),+;)+) => {
        &[$((stringify!($name), &[$(|xs, values, $format| {
            Detected::widest().run(#[inline(always)] |_| {
                for (value, &$x) in values.iter_mut().zip(xs) {
                    *value = f64::from($body);
                }
            })
        }),+])),+]
    };
}

const REFERENCES: &[(&str, &[Reference])] = references! { _format;
    negative: |x| -x;
    positive: |x| x;
    abs: |x| x.abs();
    fabs: |x| x.abs();
    sign: |x| if x == 0.0 { 0.0 } else { x.signum() };
    square: |x| x * x;
    reciprocal: |x| 1.0 / x;
    sqrt: |x| x.sqrt();
    ceil: |x| x.ceil();
    floor: |x| x.floor();
    trunc: |x| x.trunc();
    rint: |x| x.round_ties_even();
    round: |x| x.round_ties_even();
    modf: |x| if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x), |x| x.trunc();
    frexp: |x| libm::frexp(x).0, |x| libm::frexp(x).1;
    isfinite: |x| x.is_finite();
    isinf: |x| x.is_infinite();
    isnan: |x| x.is_nan();
    signbit: |x| x.is_sign_negative();
    spacing: |x| spacing(x, _format);
    nan_to_num: |x| if x.is_nan() { 0.0 } else { x.min(_format.max).max(-_format.max) };
    logical_not: |x| x == 0.0;
    real: |x| x;
    imag: |_x| 0.0;
    conj: |x| x;
    proj: |x| if x.is_infinite() { f64::INFINITY } else { x }, |_x| 0.0;

    rsqrt: |x| 1.0 / x.sqrt();
    cbrt: |x| libm::cbrt(x);
    exp: |x| libm::exp(x);
    exp2: |x| libm::exp2(x);
    exp10: |x| libm::exp10(x);
    expm1: |x| libm::expm1(x);
    log: |x| libm::log(x);
    log2: |x| libm::log2(x);
    log10: |x| libm::log10(x);
    log1p: |x| libm::log1p(x);
    sin: |x| shifted_sine(x, 0);
    cos: |x| shifted_sine(x, 1);
    tan: |x| tangent(x);
    asin: |x| libm::asin(x);
    acos: |x| libm::acos(x);
    atan: |x| libm::atan(x);
    angle: |x| libm::atan2(0.0, x);
    sinh: |x| libm::sinh(x);
    cosh: |x| libm::cosh(x);
    tanh: |x| libm::tanh(x);
    asinh: |x| libm::asinh(x);
    // libm's gives a number for some negative arguments.
    acosh: |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) };
    atanh: |x| libm::atanh(x);
    deg2rad: |x| x.to_radians();
    rad2deg: |x| x.to_degrees();
    sinc: |x| if x == 0.0 { 1.0 } else { sin_pi(x) / (PI * x) + 0.0 };

    sinpi: |x| sin_pi(x);
    cospi: |x| cos_pi(x);
    tanpi: |x| sin_pi(x) / cos_pi(x);
    asinpi: |x| libm::asin(x) / PI;
    acospi: |x| libm::acos(x) / PI;
    atanpi: |x| libm::atan(x) / PI;
    sincos: |x| shifted_sine(x, 0), |x| shifted_sine(x, 1);
    logb: |x| if x.is_normal() { libm::ilogb(x).into() } else { libm::log(x.abs()) };
    ilogb: |x| if x.is_nan() { i32::MAX } else { libm::ilogb(x) };
    fract: |x| fraction(x, _format), |x| x.floor();
    round_half_away: |x| libm::round(x);

    erf: |x| libm::erf(x);
    erfc: |x| libm::erfc(x);
    erfcx: |x| erfcx(x);
    erfinv: |y| erfinv(y);
    erfcinv: |y| erfcinv(y);
    i0: |x| bessel(0.0, x);
    i1: |x| bessel(1.0, x);
    i0e: |x| scaled_bessel(0.0, x);
    i1e: |x| scaled_bessel(1.0, x);
    ndtr: |x| ndtr(x);
    ndtri: |p| 0.0 - SQRT_2 * erfcinv(2.0 * p);
    log_ndtr: |x| log_ndtr(x);
    gelu: |x| x.clamp(f64::MIN, f64::INFINITY) * ndtr(x);
    gamma: |x| libm::tgamma(x);
    lgamma: |x| libm::lgamma(x);
    digamma: |x| digamma(x);
};

#[inline(always)]
fn spacing(x: f64, format: Format) -> f64 {
    let is_down = x < 0.0;
    let steps_inwards = is_down && format.dtype == DType::Float16;
    let binade = x.to_bits().wrapping_sub(steps_inwards.into()) & f64::INFINITY.to_bits();
    let step = f64::from_bits(binade).max(format.least_normal) * format.eps;
    let step = if x.abs() == format.max && !steps_inwards { f64::INFINITY } else { step };
    if !x.is_finite() {
        f64::NAN
    } else if is_down && !steps_inwards {
        -step
    } else {
        step
    }
}

/// The float32 value `x` as a number of quarter turns, modulo 4, and a small angle. libm's own
/// reduction of large arguments would take most of the sweep's time.
fn reduce(x: f64) -> (u8, f64) {
    /// For each exponent of float32, the fraction of a turn that its last place makes, in 128 bits.
    static TURNS: LazyLock<Vec<u128>> = LazyLock::new(|| {
        let turn = Float::with_val(512, rug::float::Constant::Pi) * 2u8;
        let fraction = |exponent: i32| {
            let mut rest = (turn.clone().recip() << (exponent - 150)).fract();
            (0..4).fold(0, |bits, _| {
                rest <<= 32;
                let word = rest.clone().floor().to_f64();
                rest.fract_mut();
                bits << 32 | word as u128
            })
        };
        (0..255).map(fraction).collect()
    });
    if !(1.0..f64::INFINITY).contains(&x.abs()) {
        return (0, x);
    }
    let bits = (x.abs() as f32).to_bits();
    let turns = TURNS[(bits >> 23) as usize].wrapping_mul((bits & 0x7f_ffff | 0x80_0000).into());
    let turns = if x < 0.0 { turns.wrapping_neg() } else { turns };
    let (quarters, rest) = (turns.wrapping_add(1 << 125) >> 126, turns << 2);
    let rest = (rest >> 64) as i64 as f64 + f64::from((rest >> 32) as u32) / 2f64.powi(32);
    (quarters as u8, rest * (FRAC_PI_2 / 2f64.powi(64)))
}

/// The sine of `x` plus a number of quarter turns.
fn shifted_sine(x: f64, shift: u8) -> f64 {
    let (quarters, angle) = reduce(x);
    let value = if (quarters + shift) & 1 == 0 { libm::sin(angle) } else { libm::cos(angle) };
    if (quarters + shift) & 2 == 0 { value } else { -value }
}

fn tangent(x: f64) -> f64 {
    let (quarters, angle) = reduce(x);
    if quarters & 1 == 0 { libm::tan(angle) } else { -1.0 / libm::tan(angle) }
}

fn sin_pi(x: f64) -> f64 {
    let whole = libm::rint(x);
    let sine = libm::sin(PI * (x - whole));
    let sine = if libm::rint(whole / 2.0) * 2.0 == whole { sine } else { -sine };
    if sine == 0.0 { sine.copysign(x) } else { sine }
}

fn cos_pi(x: f64) -> f64 {
    sin_pi(0.5 - (x - 2.0 * libm::rint(x / 2.0)).abs()) + 0.0
}

fn fraction(x: f64, format: Format) -> f64 {
    let fraction = (x - x.floor()).clamp(0.0, 1.0 - format.eps / 2.0);
    if x == 0.0 || x.is_infinite() { 0f64.copysign(x) } else { fraction }
}

/// Sums a series from 1, given the ratio of each term to the last.
fn series(ratio: impl Fn(f64) -> f64) -> f64 {
    let (mut term, mut sum, mut index) = (1.0f64, 1.0f64, 0.0);
    while term.abs() > sum.abs() * 1e-17 {
        index += 1.0;
        term *= ratio(index);
        sum += term;
    }
    sum
}

fn erfcx(x: f64) -> f64 {
    if x < 10.0 {
        return libm::exp(x * x) * libm::erfc(x);
    }
    series(|k| (0.5 - k) / (x * x)) * FRAC_2_SQRT_PI / (2.0 * x)
}

/// Newton's method, which converges from any start on the concave functions that it gets here.
fn solve(mut x: f64, step: impl Fn(f64) -> f64) -> f64 {
    while x.is_normal() {
        let step = step(x);
        x -= step;
        if (step / x).abs() < 1e-9 {
            break;
        }
    }
    x
}

pub(crate) fn erfinv(y: f64) -> f64 {
    if y.abs() > 0.5 {
        return erfcinv(1.0 - y.abs()).copysign(y);
    }
    solve(y / FRAC_2_SQRT_PI, |x| (libm::erf(x) - y) * libm::exp(x * x) / FRAC_2_SQRT_PI)
}

pub(crate) fn erfcinv(y: f64) -> f64 {
    if y >= 0.5 {
        return if y <= 1.5 { erfinv(1.0 - y) } else { -erfcinv(2.0 - y) };
    }
    let ln_y = libm::log(y);
    solve((-ln_y).sqrt(), |x| {
        let scaled = erfcx(x);
        (x * x + ln_y - libm::log(scaled)) * scaled / FRAC_2_SQRT_PI
    })
}

fn ndtr(x: f64) -> f64 {
    libm::erfc(-x * FRAC_1_SQRT_2) / 2.0
}

fn log_ndtr(x: f64) -> f64 {
    if x > 0.0 {
        return libm::log1p(-ndtr(-x));
    }
    libm::log(erfcx(-x * FRAC_1_SQRT_2) / 2.0) - x * x / 2.0
}

fn bessel(order: f64, x: f64) -> f64 {
    scaled_bessel(order, x.clamp(-1e3, 1e3)) * libm::exp(x.abs())
}

fn scaled_bessel(order: f64, x: f64) -> f64 {
    let size = x.abs();
    let value = if size < 25.0 {
        let first = if order == 0.0 { 1.0 } else { size / 2.0 };
        first * series(|k| x * x / (4.0 * k * (k + order))) * libm::exp(-size)
    } else {
        series(|k| ((k - 0.5).powi(2) - order) / (2.0 * k * size)) / (2.0 * PI * size).sqrt()
    };
    if order == 0.0 { value } else { value.copysign(x) }
}

fn digamma(x: f64) -> f64 {
    if x < 0.0 {
        let rest = x - libm::rint(x);
        return if rest == 0.0 { f64::NAN } else { digamma(1.0 - x) - PI / libm::tan(PI * rest) };
    }
    if x < 40.0 {
        return digamma(x + 1.0) - 1.0 / x;
    }
    let t = 1.0 / (x * x);
    libm::log(x) - 0.5 / x - t * (1.0 / 12.0 - t * (1.0 / 120.0 - t * (1.0 / 252.0 - t / 240.0)))
}
