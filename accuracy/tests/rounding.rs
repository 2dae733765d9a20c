//! The correctly rounded tier, where rounding is hardest.

use anyhow::Result;
use rug::Float;
use rug::ops::Pow;
use ufunctor::{DType, Device, Formula, Isa, LANES, Precision};
use ufunctor_accuracy::format::Format;
use ufunctor_accuracy::hard::{self, HardCase, Operands};
use ufunctor_accuracy::subject::{Subject, cast};
use ufunctor_accuracy::{promises, types};
use ufunctor_kernels::registry;

fn devices() -> impl Iterator<Item = Device> {
    let builder = || Device::builder().threads(1).precision(Precision::CorrectlyRounded);
    Isa::available().map(move |isa| builder().isa(isa).build().expect("an available device"))
}

fn subject(name: &str, dtype: DType) -> Result<Subject> {
    Subject::new(registry::find(name).expect(name), dtype)
}

/// The nearest float to each true result of a call.
fn nearest(subject: &Subject, call: Operands) -> Vec<f64> {
    hard::truths(subject, call)
        .iter()
        .map(|truth| Format::of(subject.dtype).nearest(truth))
        .collect()
}

/// Checks the bits of these calls on every instruction set. One doubt sends a whole block to other code, so each
/// call has two blocks to itself. A NaN ends the second, which then takes the code for special values.
fn assert_nearest(subject: &Subject, calls: &[Operands]) -> Result<()> {
    let name = subject.op.signature().name;
    assert!(!calls.is_empty(), "{name} has no cases on {}", subject.dtype);
    let blocks = |&call| std::iter::repeat_n(call, 2 * LANES - 1).chain([[f64::NAN; 2]]);
    let operands = hard::arrays(subject, &Vec::from_iter(calls.iter().flat_map(blocks)))?;
    let expected: Vec<_> = calls.iter().map(|&call| nearest(subject, call)).collect();
    for device in devices() {
        for (index, results) in subject.call(&device, &operands)?.iter().enumerate() {
            let results = cast(results, DType::Float64)?.to_vec::<f64>()?;
            for ((blocks, expected), call) in results.chunks(2 * LANES).zip(&expected).zip(calls) {
                for result in [blocks[0], blocks[LANES]] {
                    assert!(
                        result.to_bits() == expected[index].to_bits()
                            || result.is_nan() && expected[index].is_nan(),
                        "{name}{call:?} on {}, {}: {result:e}, not {:e}",
                        subject.dtype,
                        device.isa(),
                        expected[index],
                    );
                }
            }
        }
    }
    Ok(())
}

fn calls<'a>(cases: impl IntoIterator<Item = &'a HardCase>) -> Vec<Operands> {
    cases.into_iter().map(|case| [case.a, case.b]).collect()
}

fn power_of_two(exponent: i32) -> f64 {
    libm::ldexp(1.0, exponent)
}

#[test]
fn error_bound_says_which_functions_are_covered() {
    for op in registry::all() {
        for dtype in types(op) {
            let strict = op.error_bound(dtype, Precision::Strict);
            let expected = if promises::is_covered(op, dtype) { 0.5 } else { strict };
            let stated = op.error_bound(dtype, Precision::CorrectlyRounded);
            assert_eq!(stated, expected, "{} on {dtype}", op.signature().name);
        }
    }
}

#[test]
fn the_hardest_cases_of_the_full_search_are_right() -> Result<()> {
    let saved: Vec<HardCase> =
        csv::Reader::from_path(hard::path())?.deserialize().collect::<Result<_, _>>()?;
    for subject in hard::subjects()? {
        assert_nearest(&subject, &calls(saved.iter().filter(|case| case.is_of(&subject))))?;
    }
    Ok(())
}

/// These are about as near to a midpoint as an estimate's error, so they show a trial that is too narrow.
fn assert_found_cases_are_right(runs: u64) -> Result<()> {
    for subject in hard::subjects()? {
        assert_nearest(&subject, &calls(&hard::search(&subject, runs, 12)?))?;
    }
    Ok(())
}

#[test]
fn the_cases_of_a_short_search_are_right() -> Result<()> {
    assert_found_cases_are_right(256)
}

#[test]
#[ignore = "takes minutes"]
fn the_cases_of_a_long_search_are_right() -> Result<()> {
    assert_found_cases_are_right(1 << 13)
}

#[test]
fn exact_ties_go_to_even() -> Result<()> {
    let whole = |range: std::ops::Range<i32>| range.map(f64::from);
    let mut powers: Vec<Operands> = Vec::new();
    powers.extend(whole(4000..6000).map(|x| [x, 2.0]));
    powers.extend(
        whole(1..400).flat_map(|x| [[-x, 3.0], [x * x, 1.5], [x * power_of_two(-50), 3.0]]),
    );
    for (root, degree) in whole(2..80).flat_map(|root| [1, 2, 4, 8].map(|degree| (root, degree))) {
        let base = Some(root.powi(degree)).filter(|&base| base < power_of_two(24));
        powers.extend(whole(-16..17).filter_map(|count| Some([base?, count / f64::from(degree)])));
    }
    // Half of the least subnormal.
    powers.extend(whole(-149..128).map(|n| [n.exp2(), f64::from((-150.0 / n) as f32)]));
    assert_nearest(&subject("pow", DType::Float32)?, &powers)?;

    let sides = |(p, q): (f64, f64)| [p * p - q * q, 2.0 * p * q];
    let triples = whole(3600..3640).flat_map(|p| whole(2000..2020).map(move |q| (p, q))).map(sides);
    let triples: Vec<_> = triples
        .flat_map(|[a, b]| [[a, b], [b * power_of_two(-140), -a * power_of_two(-140)]])
        .collect();
    assert_nearest(&subject("hypot", DType::Float32)?, &triples)?;
    // The midpoint past the largest float, and just below it.
    let legs = [[1413631.0, 33524640.0], [1413630.875, 33524640.0], [12091519.0, 31300080.0]];
    assert_nearest(
        &subject("hypot", DType::Float32)?,
        &legs.map(|legs| legs.map(|leg| leg * power_of_two(103))),
    )?;

    for dtype in [DType::Float32, DType::Float64] {
        let exponents = Vec::from_iter(whole(-1080..1030).map(|n| [n, 0.0]));
        assert_nearest(&subject("exp2", dtype)?, &exponents)?;
        assert_nearest(&subject("exp10", dtype)?, &exponents)?;
    }
    Ok(())
}

#[test]
fn an_angle_is_below_its_tangent_where_that_is_a_tie() -> Result<()> {
    let odd = (1..200).step_by(2).map(f64::from);
    let points = odd.flat_map(|y| {
        [[y * power_of_two(-149), 2.0], [-3.0 * y * power_of_two(-30), 3.0 * power_of_two(120)]]
    });
    let points: Vec<_> = points.collect();
    assert_nearest(&subject("atan2", DType::Float32)?, &points)?;
    assert_nearest(&subject("atan2pi", DType::Float32)?, &points)
}

#[test]
fn a_scalar_exponent_is_rounded_as_an_array_is() -> Result<()> {
    let pow = subject("pow", DType::Float32)?;
    let bases = (-400..400).flat_map(|n| [n as f32, n as f32 * 0.37, n as f32 * 2e-10]);
    let bases = Vec::from_iter(bases.chain([-0.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN]));
    for y in (-16..=16).map(f64::from).chain([0.5, 1.5]) {
        let formula = Formula::parse(&format!("a ** {y:?}"))?;
        let expected =
            Vec::from_iter(bases.iter().map(|&x| nearest(&pow, [x.into(), y])[0] as f32));
        for device in devices() {
            let results = device.install(|| formula.eval(&[("a", (&bases[..]).into())]))?;
            for ((result, expected), x) in
                results.to_vec::<f32>()?.iter().zip(&expected).zip(&bases)
            {
                let is_same =
                    result.to_bits() == expected.to_bits() || result.is_nan() && expected.is_nan();
                assert!(is_same, "{x:e} ** {y} on {}: {result:e}, not {expected:e}", device.isa());
            }
        }
    }
    Ok(())
}

/// Floats are so dense near zero that the logarithm of any midpoint near 1 is a very hard case.
#[test]
fn float64_exponentials_of_tiny_arguments_are_right() -> Result<()> {
    let counts = (0..44)
        .flat_map(|octave| (0..12).map(move |step| (2_i64 << octave) * 5 / 4 * 2 + 2 * step - 3));
    let offsets = Vec::from_iter(
        counts.flat_map(|odd| [odd as f64 * power_of_two(-53), -odd as f64 * power_of_two(-54)]),
    );
    for (name, base) in [
        ("exp", Float::with_val(200, 1).exp()),
        ("exp2", Float::with_val(200, 2)),
        ("exp10", Float::with_val(200, 10)),
    ] {
        let logarithm =
            |offset: f64| (Float::with_val(200, offset).ln_1p() / base.clone().ln()).to_f64();
        let around = |x: f64| [x.next_down(), x, x.next_up()];
        let xs = offsets
            .iter()
            .flat_map(|&offset| around(logarithm(offset)).into_iter().chain([offset]));
        assert_nearest(&subject(name, DType::Float64)?, &Vec::from_iter(xs.map(|x| [x, 0.0])))?;
    }
    Ok(())
}

/// There `z - z² / 2` is often a midpoint.
#[test]
fn float64_logarithms_near_one_are_right() -> Result<()> {
    let offsets = (-40..40)
        .flat_map(|count| (0..44).map(move |octave| f64::from(count) * power_of_two(octave - 53)));
    let offsets = Vec::from_iter(offsets);
    for (name, centre) in [("log", 1.0), ("log2", 1.0), ("log10", 1.0), ("log1p", 0.0)] {
        let calls = Vec::from_iter(offsets.iter().map(|offset| [centre + offset, 0.0]));
        assert_nearest(&subject(name, DType::Float64)?, &calls)?;
    }
    Ok(())
}

/// The subnormal midpoints are so far apart that the logarithm of each is a hard case.
#[test]
fn subnormal_results_are_rounded_once() -> Result<()> {
    let midpoints = (0..53).flat_map(|octave| {
        (0..8).map(move |step| (Float::with_val(200, 2).pow(octave) + step - 0.5_f64) >> 1074_i32)
    });
    let midpoints = Vec::<Float>::from_iter(midpoints);
    for (name, logarithm) in
        [("exp", Float::ln as fn(Float) -> Float), ("exp2", Float::log2), ("exp10", Float::log10)]
    {
        let xs = midpoints.iter().map(|midpoint| logarithm(midpoint.clone()).to_f64());
        let calls = xs.flat_map(|x| [x.next_down(), x, x.next_up()]).map(|x| [x, 0.0]);
        assert_nearest(&subject(name, DType::Float64)?, &Vec::from_iter(calls))?;
    }
    Ok(())
}
