//! Every function against its oracle, its promised bound, and the `libm` crate.

use anyhow::Result;
use approx::{relative_eq, ulps_eq};
use rayon::prelude::*;
use rug::Float;
use ufunctor::{Array, DType, Formula, astype};
use ufunctor_accuracy::format::Format;
use ufunctor_accuracy::interpolate::{self, RUN};
use ufunctor_accuracy::judge::ulps;
use ufunctor_accuracy::oracle::Oracle;
use ufunctor_accuracy::subject::{Subject, device};
use ufunctor_accuracy::{Effort, inputs, measure, promises, reference, types};
use ufunctor_kernels::element::Scalar;
use ufunctor_kernels::math::TIERS;
use ufunctor_kernels::registry;

const QUICK: Effort = Effort { every_float32: false, core_float64: 8000, real: 3000, other: 400 };

/// Fails with every measurement that is past its bound, on the types that `is_wanted` picks.
fn assert_within_bounds(is_wanted: fn(DType) -> bool) {
    let subjects =
        registry::all().flat_map(|op| types(op).into_iter().map(move |dtype| (op, dtype)));
    let subjects: Vec<_> = subjects.filter(|&(_, dtype)| is_wanted(dtype)).collect();
    let failures =
        subjects.into_par_iter().flat_map_iter(|(op, dtype)| match measure(op, dtype, QUICK) {
            Ok(all) => all.iter().filter(|one| !one.holds()).map(ToString::to_string).collect(),
            Err(error) => vec![format!("{} on {dtype}: {error}", op.signature().name)],
        });
    let failures: Vec<String> = failures.collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn float32_and_float64_stay_within_their_bounds() {
    assert_within_bounds(|dtype| dtype.is_float() && dtype.bits() >= 32);
}

#[test]
fn narrow_floats_stay_within_their_bounds_at_every_input() {
    assert_within_bounds(|dtype| dtype.is_float() && dtype.bits() < 32);
}

#[test]
fn complex_floats_stay_within_their_bounds() {
    assert_within_bounds(|dtype| dtype.is_complex() && dtype.finfo().is_some());
}

#[test]
fn integers_and_bools_are_exact() {
    assert_within_bounds(|dtype| dtype.finfo().is_none());
}

#[test]
fn no_stated_bound_is_wider_than_promised() {
    for op in registry::all() {
        for dtype in op.types().filter(|dtype| dtype.finfo().is_some()) {
            for tier in TIERS {
                let (name, stated) = (op.signature().name, op.error_bound(dtype, tier));
                assert!(
                    stated <= promises::widest_bound(op, dtype, tier),
                    "{name} on {dtype}, {tier}"
                );
            }
        }
    }
}

#[test]
fn exact_cases_are_exact_in_every_tier() -> Result<()> {
    let whole = |count: i32| (0..count).map(f64::from);
    let mut cases: Vec<(String, Vec<(f64, f64)>)> = vec![
        ("log2(a)".into(), whole(276).map(|n| ((n - 149.0).exp2(), n - 149.0)).collect()),
        ("exp2(a)".into(), whole(276).map(|n| (n - 149.0, (n - 149.0).exp2())).collect()),
        ("log10(a)".into(), whole(11).map(|n| (10f64.powi(n as i32), n)).collect()),
        ("exp10(a)".into(), whole(11).map(|n| (n, 10f64.powi(n as i32))).collect()),
        ("10.0 ** a".into(), whole(11).map(|n| (n, 10f64.powi(n as i32))).collect()),
        ("cbrt(a)".into(), whole(256).map(|n| (n * n * n, n)).collect()),
        ("hypot(3 * a, 4 * a)".into(), whole(1000).map(|n| (n, 5.0 * n)).collect()),
        ("sinc(a)".into(), whole(1000).map(|n| (n + 1.0, 0.0)).collect()),
    ];
    for (names, point) in [
        ("exp cos cosh sinc erfc erfcx i0 i0e", (0.0, 1.0)),
        ("log acos acosh erfcinv lgamma entr", (1.0, 0.0)),
        ("sigmoid ndtr hardsigmoid", (0.0, 0.5)),
        ("ndtri logit", (0.5, 0.0)),
    ] {
        cases.extend(names.split(' ').map(|name| (format!("{name}(a)"), vec![point])));
    }
    for (text, points) in cases {
        let (xs, expected): (Vec<_>, Vec<_>) = points.into_iter().unzip();
        let xs = Array::from_shape_vec(&[xs.len()], xs)?;
        for (dtype, tier) in
            [DType::Float32, DType::Float64].into_iter().flat_map(|t| TIERS.map(|p| (t, p)))
        {
            let (formula, xs) = (Formula::parse(&text)?, astype(&xs, dtype)?);
            let results = device(tier)?.install(|| formula.eval(&[("a", xs.view())]))?;
            assert_eq!(
                astype(&results, DType::Float64)?.to_vec::<f64>()?,
                expected,
                "{text} on {dtype}, {tier}"
            );
        }
    }
    Ok(())
}

/// Checks `name` against `libm`, whose own error is up to `libm_ulps`.
macro_rules! compare_with_libm {
    ($T:ty, $name:ident, $theirs:expr, $libm_ulps:literal) => {{
        let op = registry::find(stringify!($name)).expect("a function");
        let dtype = <$T as ufunctor::Element>::DTYPE;
        let subject = Subject::new(op, dtype)?;
        let operands = inputs::sample(&subject, 20_000)?;
        let columns = operands.iter().map(Array::to_vec::<$T>).collect::<Result<Vec<_>, _>>()?;
        for tier in TIERS {
            let max_ulps = op.error_bound(dtype, tier) as u32 + $libm_ulps;
            let results = subject.call(&device(tier)?, &operands)?[0].to_vec::<$T>()?;
            for (index, ours) in results.into_iter().enumerate() {
                let (a, b) = (columns[0][index], columns[columns.len() - 1][index]);
                let theirs: $T = $theirs(a, b);
                assert!(
                    ours.is_nan() && theirs.is_nan()
                        || ulps_eq!(ours, theirs, epsilon = 0.0, max_ulps = max_ulps),
                    "{}({a:e}, {b:e}) on {dtype}, {tier}: {ours:e}, but libm gives {theirs:e}",
                    stringify!($name),
                );
            }
        }
    }};
}

#[test]
fn results_agree_with_libm() -> Result<()> {
    macro_rules! unary {
        ($($name:ident: $single:ident, $double:ident, $libm_ulps:literal;)+) => {$(
            compare_with_libm!(f32, $name, |x, _| libm::$single(x), $libm_ulps);
            compare_with_libm!(f64, $name, |x, _| libm::$double(x), $libm_ulps);
        )+};
    }
    macro_rules! binary {
        ($($name:ident: $single:ident, $libm_ulps:literal;)+) => {$(
            compare_with_libm!(f32, $name, libm::$single, $libm_ulps);
            compare_with_libm!(f64, $name, libm::$name, $libm_ulps);
        )+};
    }
    unary! {
        sqrt: sqrtf, sqrt, 0; cbrt: cbrtf, cbrt, 1;
        ceil: ceilf, ceil, 0; floor: floorf, floor, 0; trunc: truncf, trunc, 0; rint: rintf, rint, 0;
        exp: expf, exp, 1; exp2: exp2f, exp2, 1; exp10: exp10f, exp10, 6; expm1: expm1f, expm1, 1;
        log: logf, log, 1; log2: log2f, log2, 1; log10: log10f, log10, 1; log1p: log1pf, log1p, 1;
        sin: sinf, sin, 1; cos: cosf, cos, 1; tan: tanf, tan, 1;
        asin: asinf, asin, 1; acos: acosf, acos, 1; atan: atanf, atan, 1;
        sinh: sinhf, sinh, 2; cosh: coshf, cosh, 2; tanh: tanhf, tanh, 2;
        asinh: asinhf, asinh, 2; atanh: atanhf, atanh, 2;
        erf: erff, erf, 1; erfc: erfcf, erfc, 4; gamma: tgammaf, tgamma, 20;
    }
    binary! {
        fmod: fmodf, 0; copysign: copysignf, 0; nextafter: nextafterf, 0;
        hypot: hypotf, 1; atan2: atan2f, 2; pow: powf, 1;
    }
    // libm's acosh gives a number for some negative arguments.
    compare_with_libm!(f32, acosh, |x, _| if x < 1.0 { f32::NAN } else { libm::acoshf(x) }, 2);
    compare_with_libm!(f64, acosh, |x, _| if x < 1.0 { f64::NAN } else { libm::acosh(x) }, 2);
    Ok(())
}

#[test]
fn each_swept_function_has_a_reference_that_matches_its_oracle() -> Result<()> {
    let (format, zero) = (Format::of(DType::Float32), Float::new(64));
    for op in registry::all().filter(|op| promises::is_swept(op)) {
        let defaults: Vec<_> = op.signature().parameters.iter().map(|one| one.default).collect();
        let (name, oracle) = (op.signature().name, Oracle::new(op, DType::Float32, &defaults)?);
        let xs = &inputs::sample(&Subject::new(op, DType::Float32)?, 1000)?[0];
        for x in xs.to_vec::<f32>()?.into_iter().map(f64::from) {
            let truths = oracle.evaluate(&[[Scalar::Float(x), Scalar::Int(0)]]);
            for (reference, truth) in reference::find(op).expect(name).iter().zip(truths) {
                let mut value = [0.0];
                reference(&[x], &mut value, format);
                let agrees = if truth.is_zero() || *truth.as_abs() > format.max {
                    value[0] as f32 == truth.to_f32()
                } else {
                    ulps(value[0], &truth, &zero, format) < 1e-5
                };
                assert!(agrees, "{name}({x:e}) is {truth:.20}, not {:e}", value[0]);
            }
        }
    }
    Ok(())
}

#[test]
fn the_judge_sees_each_kind_of_error() {
    let (half, e4m3) = (Format::of(DType::Float16), Format::of(DType::Float8E4M3));
    let error = |result, truth: f64, format| {
        ulps(result, &Float::with_val(64, truth), &Float::new(64), format)
    };
    assert_eq!(error(1025.0, 1025.25, half), 0.25);
    assert_eq!(error(1023.5, 1024.0, half), 1.0);
    assert_eq!(error(0.0, 2f64.powi(-26), half), 0.25);
    assert_eq!(error(1026.0, 1025.5, half), 0.5);
    assert!(error(1025.0, 1025.5, half) > 0.5);
    assert_eq!(error(f64::INFINITY, 65520.0, half), 0.5);
    assert!(error(65504.0, 65520.0, half) > 0.5);
    assert_eq!(error(f64::NAN, 1e3, e4m3), 0.0);
    assert_eq!(error(f64::NAN, 448.0, e4m3), 1.0);
    for (result, truth) in [(0.0, -0.0), (f64::NAN, 1.0), (1.0, f64::NAN), (65504.0, f64::INFINITY)]
    {
        assert_eq!(error(result, truth, half), f64::INFINITY, "{result} for {truth}");
    }
}

#[test]
fn interpolating_a_reference_keeps_its_accuracy() {
    let format = Format::of(DType::Float32);
    for name in ["exp", "log", "tan", "acos", "erfc", "erfinv", "sinc"] {
        let reference = reference::find(registry::find(name).expect(name)).expect(name)[0];
        let around_one = [0x3f80_0000 - RUN as u32, 0x3f80_0000];
        for first in (0..u32::MAX).step_by(4099 * RUN).chain(around_one) {
            let xs: Vec<f64> = (0..RUN as u32).map(|i| f32::from_bits(first + i).into()).collect();
            let (mut direct, mut filled) = (vec![0.0; RUN], vec![0.0; RUN]);
            reference(&xs, &mut direct, format);
            interpolate::fill(reference, &xs, &mut filled, format);
            for ((x, direct), filled) in xs.into_iter().zip(direct).zip(filled) {
                let is_near = relative_eq!(direct, filled, epsilon = 0.0, max_relative = 1e-11);
                assert!(is_near || direct.is_nan() && filled.is_nan(), "{name}({x:e})");
            }
        }
    }
}
