//! Special functions and activations.

use rug::Float;

use super::exact::maximum;
use super::{Table, WORKING_BITS, number, pi};
use crate::reference;

pub(super) const REAL: Table<Float> = oracles! { Float, _;
    erf: |x| x.erf();
    erfc: |x| x.erfc();
    erfcx: |x| erfcx(x);
    erfinv: |y| erfinv(y);
    erfcinv: |y| erfcinv(y);
    ndtr: |x| ndtr(x);
    ndtri: |p| -erfcinv(p * 2u8) * number(2).sqrt() + 0u8;
    log_ndtr: |x| log_ndtr(x);

    gamma: |x| x.gamma();
    lgamma: |x| x.ln_abs_gamma().0;
    digamma: |x| x.digamma();

    i0: |x| bessel(0, x);
    i1: |x| bessel(1, x);
    i0e: |x| scaled_bessel(0, x);
    i1e: |x| scaled_bessel(1, x);

    sigmoid: |x| sigmoid(x);
    logit: |p, eps| clipped_logit(p, eps);
    log_sigmoid: |x| -softplus(-x);
    xlogy: |x, y| if x.is_zero() && !y.is_nan() { number(0) } else { x * y.ln() };
    xlog1py: |x, y| if x.is_zero() && !y.is_nan() { number(0) } else { x * y.ln_1p() };
    entr: |x| entr(x);

    relu: |x| maximum(x, number(0));
    relu6: |x| clip(x, 0, 6);
    leaky_relu: |x, slope| if x > 0 { x } else { x * slope };
    elu: |x, alpha| if x > 0 { x } else { x.exp_m1() * alpha };
    selu: |x| selu(x);
    gelu: |x| gated(x, ndtr);
    gelu_tanh: |x| gated(x, tanh_gate);
    silu: |x| gated(x, sigmoid);
    mish: |x| gated(x, |x| softplus(x).tanh());
    softplus: |x, beta| softplus(x * &beta) / beta;
    softsign: |x| (x.clone().abs().recip() + 1u8).recip().copysign(&x);
    hardsigmoid: |x| hardsigmoid(x);
    hardswish: |x| gated(x, hardsigmoid);
    hardtanh: |x, min, max| -maximum(-maximum(x, min), -max);
    tanhshrink: |x| tanhshrink(x);
};

fn decimal(digits: &str) -> Float {
    number(Float::parse(digits).expect("a decimal number"))
}

/// Sums a series from 1, given each term as a function of the last and of its index.
fn series(next: impl Fn(Float, u32) -> Float) -> Float {
    let (mut term, mut sum) = (number(1), number(1));
    for index in 1.. {
        term = next(term, index);
        sum += &term;
        if term.get_exp() < sum.get_exp().map(|exponent| exponent - 100) || sum.is_nan() {
            break;
        }
    }
    sum
}

fn erfcx(x: Float) -> Float {
    if x < 10 {
        return x.clone().square().exp() * x.erfc();
    }
    let ratio = x.clone().square().recip() / -2i8;
    series(|term, k| term * &ratio * (2 * k - 1)) / (x * pi().sqrt())
}

/// Newton's method from a float64 estimate. A step below 2⁻⁴⁴ leaves an error near 2⁻⁸⁸.
fn refine(estimate: f64, step: impl Fn(Float) -> Float) -> Float {
    let mut x = number(estimate);
    while x.is_normal() {
        let step = step(x.clone());
        x -= &step;
        if (step / &x).abs() < 2f64.powi(-44) {
            break;
        }
    }
    x
}

fn erfinv(y: Float) -> Float {
    if *y.as_abs() > 0.5 {
        return erfcinv(1u8 - y.clone().abs()).copysign(&y);
    }
    let slope = |x: Float| (-x.square()).exp() * 2u8 / pi().sqrt();
    refine(reference::erfinv(y.to_f64()), |x| (x.clone().erf() - &y) / slope(x))
}

fn erfcinv(y: Float) -> Float {
    if y >= 0.5 {
        return if y <= 1.5 { erfinv(1u8 - y) } else { -erfcinv(2u8 - y) };
    }
    refine(reference::erfcinv(y.to_f64()), |x| {
        let scaled = erfcx(x.clone());
        (x.square() - (scaled.clone() / &y).ln()) * scaled * pi().sqrt() / 2u8
    })
}

fn ndtr(x: Float) -> Float {
    (-x / number(2).sqrt()).erfc() / 2u8
}

fn log_ndtr(x: Float) -> Float {
    if x > 0 {
        return (-ndtr(-x)).ln_1p();
    }
    (erfcx(-x.clone() / number(2).sqrt()) / 2u8).ln() - x.square() / 2u8
}

/// Where the asymptotic series of the Bessel functions reaches the working precision.
const BESSEL_FAR: u8 = 45;

fn bessel(order: u32, x: Float) -> Float {
    if x.is_infinite() {
        return if order == 0 { x.abs() } else { x };
    }
    if *x.as_abs() > BESSEL_FAR {
        return scaled_bessel(order, x.clone()) * x.abs().exp();
    }
    let quarter_square = x.clone().square() / 4u8;
    let sum = series(|term, k| term * &quarter_square / (k * (k + order)));
    if order == 0 { sum } else { sum * x / 2u8 }
}

fn scaled_bessel(order: u32, x: Float) -> Float {
    let size = x.clone().abs();
    if size <= BESSEL_FAR {
        return bessel(order, x) / size.exp();
    }
    let factor = |k: u32| i64::from(2 * k - 1).pow(2) - i64::from(4 * order * order);
    let value = series(|term, k| term * factor(k) / (8 * k) / &size) / (size * pi() * 2u8).sqrt();
    if order == 0 { value } else { value.copysign(&x) }
}

fn sigmoid(x: Float) -> Float {
    ((-x).exp() + 1u8).recip()
}

fn logit(p: Float) -> Float {
    if p < 0.25 { (p.clone() / (1u8 - p)).ln() } else { (p * 2u8 - 1u8).atanh() * 2u8 }
}

/// The upper limit goes by symmetry, since `1 - eps` may need more than the working precision.
fn clipped_logit(p: Float, eps: Float) -> Float {
    match () {
        () if eps >= 0 && p < eps => logit(eps),
        () if eps >= 0 && 1u8 - p.clone() < eps => -logit(eps),
        () => logit(p),
    }
}

fn softplus(x: Float) -> Float {
    (-x.clone().abs()).exp().ln_1p() + maximum(x, number(0))
}

fn entr(x: Float) -> Float {
    match () {
        () if x < 0 => number(f64::NEG_INFINITY),
        () if x.is_zero() => number(0),
        () => -x.clone() * x.ln(),
    }
}

fn clip(x: Float, min: i8, max: i8) -> Float {
    -maximum(-maximum(x, number(min)), number(-max))
}

fn selu(x: Float) -> Float {
    let alpha = decimal("1.6732632423543772848170429916717");
    (if x > 0 { x } else { x.exp_m1() * alpha }) * decimal("1.0507009873554804934193349852946")
}

/// `x * gate(x)`, which tends to zero at negative infinity.
fn gated(x: Float, gate: fn(Float) -> Float) -> Float {
    if x == f64::NEG_INFINITY { number(-0.0) } else { gate(x.clone()) * x }
}

/// `(1 + tanh(u)) / 2`, written so that it does not cancel.
fn tanh_gate(x: Float) -> Float {
    let cubic = (x.clone().square() * decimal("0.044715") + 1u8) * x;
    sigmoid(cubic * (8u8 / pi()).sqrt())
}

fn hardsigmoid(x: Float) -> Float {
    clip(x + 3u8, 0, 6) / 6u8
}

fn tanhshrink(mut x: Float) -> Float {
    let cancelled = 2 * x.get_exp().unwrap_or(0).min(0).unsigned_abs();
    x.set_prec(WORKING_BITS + cancelled);
    x.clone() - x.tanh()
}
