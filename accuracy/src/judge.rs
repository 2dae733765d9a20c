//! The error of a result, given the true one.

use std::f64::consts::LN_2;

use rug::Float;
use ufunctor::{Complex, DType, Precision};
use ufunctor_kernels::element::Scalar;
use ufunctor_kernels::registry::Op;

use crate::format::Format;
use crate::measurement::Measurement;
use crate::oracle::to_float;
use crate::promises::{is_among, is_core};
use crate::subject::Subject;

/// The complex functions whose bound holds for each part, not only for the magnitude.
const BY_PART: &str = "sqrt exp tan tanh";
/// The inexact complex functions whose zeros, infinities and NaNs C's Annex G lays down.
const ANNEX_G: &str = "abs angle sqrt exp log sin cos tan asin acos atan sinh cosh tanh asinh \
    acosh atanh";

/// The operands and true results of one call, against which the result of any tier is judged.
pub(crate) struct Case<'a> {
    subject: &'a Subject,
    operands: &'a [[Scalar; 2]],
    truths: Vec<Float>,
}

impl<'a> Case<'a> {
    pub fn new(subject: &'a Subject, operands: &'a [[Scalar; 2]]) -> Self {
        Self { subject, operands, truths: subject.oracle.evaluate(operands) }
    }

    /// Notes the error of `results` in `worst`, if it is the largest yet. They are real numbers,
    /// one for each of the subject's result types.
    pub fn record(&self, results: &[Scalar], worst: &mut Measurement) {
        let error = self.error(results);
        if error > worst.error {
            let truths = self.truths[..results.len()].iter().map(|truth| format!("{truth:.20}"));
            let results = results.iter().map(Scalar::to_string);
            worst.error = error;
            worst.input = self.subject.describe(self.operands);
            worst.detail = format!("got {}, not {}", joined(results), joined(truths));
        }
    }

    fn error(&self, results: &[Scalar]) -> f64 {
        let rules = &self.subject.rules;
        let operands = || self.operands.iter().flatten().map(|part| part.to_f64());
        let is_special = |truth: &Float| !truth.is_finite();
        if rules.finite_only
            && (!operands().all(f64::is_finite) || self.truths.iter().any(is_special))
        {
            return 0.0;
        }
        // Annex G leaves the sign of a zero or infinity open beside a NaN or an infinite operand.
        let has_nan = self.truths.iter().any(Float::is_nan) || operands().any(f64::is_nan);
        let is_open = rules.is_inexact_complex && has_nan;
        let scale = self.scale();
        let magnification = self.magnification();
        if scale > rules.greatest_scale || magnification.is_infinite() {
            return 0.0;
        }
        let parts = results.iter().zip(&self.truths).zip(&self.subject.result_types);
        let error = |((&result, truth), &dtype): ((&Scalar, &Float), &DType)| {
            if !dtype.is_float() {
                return if integers_agree(result, truth, dtype) { 0.0 } else { f64::INFINITY };
            }
            let mut result = result.to_f64();
            let (format, is_opposite) =
                (Format::of(dtype), result.is_sign_negative() != truth.is_sign_negative());
            if !rules.signs_infinities && result.is_infinite() && is_opposite && truth.is_finite() {
                let distance = truth.clone().abs() + format.overflow();
                return (distance >> format.ulp_exponent(&scale)).to_f64();
            }
            let is_zero_free =
                result == 0.0 && (!rules.signs_zeros || truth.is_normal() && !scale.is_zero());
            if is_zero_free || (is_open && !truth.is_normal()) {
                result = result.copysign(if truth.is_sign_negative() { -1.0 } else { 1.0 });
            }
            ulps(result, truth, &scale, format)
        };
        parts.map(error).fold(0.0, f64::max) / magnification
    }

    /// How many times its bound a complex power may err. The bound of `z ** w` is at least
    /// `4 + |w| (1 + |ln z|)`, of which the second term is in ULP of float64. It is infinite once
    /// that leaves no digit.
    fn magnification(&self) -> f64 {
        let ([z, w], true) = (self.operands, self.subject.rules.is_complex_power) else {
            return 1.0;
        };
        let [z, w] = [z, w].map(|[re, im]| Complex::new(re.to_f64(), im.to_f64()));
        // The magnitude may overflow where the parts do not.
        let logarithm = if z.norm().is_finite() { z.ln() } else { (z / 2.0).ln() + LN_2 };
        let term = w.norm() * (1.0 + logarithm.norm());
        let format = Format::of(self.subject.dtype);
        let ulps = 4.0 + libm::ldexp(term, format.digits - 53);
        if ulps * format.eps > 1.0 {
            return f64::INFINITY;
        }
        (ulps / self.subject.bound(Precision::Strict)).max(1.0)
    }

    /// The least magnitude whose ULP the error is measured in.
    fn scale(&self) -> Float {
        let size = |&[re, im]: &[Scalar; 2]| to_float(re, 64).hypot(&to_float(im, 64));
        let rules = &self.subject.rules;
        let magnitude = rules.by_magnitude.then(|| self.truths[0].hypot_ref(&self.truths[1]));
        let sizes = self.operands[..rules.cancelling_operands].iter().map(size);
        let sizes = sizes.chain(magnitude.map(|magnitude| Float::with_val(64, magnitude)));
        let least = u8::from(self.operands[0][0].to_f64() < rules.has_roots_below);
        sizes.filter(Float::is_finite).fold(Float::with_val(64, least), |a, b| a.max(&b))
    }
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

/// How the results of one function on one type are judged.
pub(crate) struct Rules {
    is_inexact_complex: bool,
    is_complex_power: bool,
    /// Past this magnitude, a term of a complex product may overflow though no part of it does.
    greatest_scale: f64,
    /// Whether a part's error is in ULP of the complex result's magnitude.
    pub by_magnitude: bool,
    /// How many leading operands the result may cancel against. The error is in ULP of the largest.
    cancelling_operands: usize,
    /// Below this operand the function has many roots, and the error is in ULP of 1 or more.
    has_roots_below: f64,
    /// Whether a zero must have the right sign.
    pub signs_zeros: bool,
    /// Whether an overflow of the wrong sign is an infinite error. If not, it errs by the distance
    /// from the true value to that end of the range.
    pub signs_infinities: bool,
    /// Whether infinities and NaNs follow from a formula, for want of a standard.
    finite_only: bool,
}

impl Rules {
    pub fn new(op: &Op, dtype: DType, bound: f64) -> Self {
        let is_inexact_complex = dtype.is_complex() && bound > 0.5;
        let is_free = is_inexact_complex && !is_among(op, ANNEX_G);
        let cancelling_operands = match op.signature().name {
            "logaddexp" | "logaddexp2" => 2,
            "addcdiv" => 1,
            "addcmul" if dtype.is_complex() => 1,
            "lerp" if dtype.is_complex() => 2,
            _ => 0,
        };
        let is_complex_product = dtype.is_complex() && is_among(op, "multiply square");
        let greatest_scale = if is_complex_product { Format::of(dtype).max } else { f64::INFINITY };
        Self {
            is_inexact_complex,
            greatest_scale,
            is_complex_power: dtype.is_complex() && is_among(op, "pow float_power"),
            by_magnitude: is_inexact_complex && !is_among(op, BY_PART),
            cancelling_operands,
            has_roots_below: match op.signature().name {
                "lgamma" | "lgamma_r" if bound > 0.5 => -2.0,
                "digamma" if bound > 0.5 => 0.0,
                _ => f64::NEG_INFINITY,
            },
            signs_zeros: is_core(op) && !is_free && !is_among(op, "sinc logaddexp logaddexp2"),
            signs_infinities: true,
            finite_only: is_free || is_among(op, "lerp addcdiv"),
        }
    }
}

fn integers_agree(result: Scalar, truth: &Float, dtype: DType) -> bool {
    if dtype == DType::Bool {
        return (result.to_f64() == 0.0) == truth.is_zero();
    }
    ((to_float(result, 256) - truth) >> dtype.bits()).is_integer()
}

/// The distance from `result` to `truth`, in ULP of the larger of `truth` and `scale`.
///
/// It is infinite for a wrong NaN, infinity or sign of zero. It is at most 0.5 only for the
/// correctly rounded result, and below 1 only for a neighbour of `truth`.
pub fn ulps(result: f64, truth: &Float, scale: &Float, format: Format) -> f64 {
    let is_negative = truth.is_sign_negative();
    let overflowed = result.is_infinite() || (result.is_nan() && format.overflows_to_nan());
    if truth.is_nan() || (result.is_nan() && !overflowed) {
        return if truth.is_nan() && result.is_nan() { 0.0 } else { f64::INFINITY };
    }
    if (result == 0.0 || result.is_infinite()) && result.is_sign_negative() != is_negative {
        return f64::INFINITY;
    }
    let mut distance = Float::with_val(truth.prec().max(64), result);
    if overflowed {
        if *truth.as_abs() >= format.overflow() {
            return 0.0;
        }
        distance = Float::with_val(distance.prec(), format.overflow().copysign(truth));
    }
    let size = if *truth.as_abs() > format.max { &Float::with_val(64, format.max) } else { truth };
    let ulp = format.ulp_exponent(size).max(format.ulp_exponent(scale));
    let is_odd = !(distance.clone() >> (ulp + 1)).is_integer();
    let error = ((distance - truth) >> ulp).abs();
    match error.to_f64_round(rug::float::Round::Zero) {
        0.5 if error > 0.5 || is_odd => 0.5f64.next_up(),
        rounded => rounded,
    }
}
