//! Means and variances near the ends of the range, against exact rational arithmetic.

use ndarray::{Array2, aview1};
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive};
use rand::prelude::*;
use ufunctor::{Complex, DType, Expr, bf16};

use crate::sample::{devices, rng};

fn exact(x: f64) -> BigRational {
    BigRational::from_float(x).unwrap()
}

fn two_to(exponent: i32) -> BigRational {
    exact(2.0).pow(exponent)
}

/// The mean, the mean magnitude, the variance and the standard deviation.
fn truth(values: &[f64]) -> [f64; 4] {
    // Whole multiples of the least subnormal add up without any search for common factors.
    let whole: Vec<_> = values.iter().map(|&x| (exact(x) * two_to(1074)).to_integer()).collect();
    let mean_of = |terms: &mut dyn Iterator<Item = num_bigint::BigInt>| {
        BigRational::new(terms.sum(), values.len().into())
    };
    let (mean, size) =
        (mean_of(&mut whole.iter().cloned()), mean_of(&mut whole.iter().map(Signed::abs)));
    let variance = mean_of(&mut whole.iter().map(|x| x * x)) - &mean * &mean;
    let root = BigRational::from((&variance * two_to(200)).to_integer().sqrt()) * two_to(-100);
    [(mean, 1), (size, 1), (variance, 2), (root, 1)]
        .map(|(value, power)| (value * two_to(-1074 * power)).to_f64().unwrap())
}

/// Every result of a reduction of `values`, laid out as one row, as columns, and as a computed operand.
fn in_every_direction(values: &[f64], dtype: DType, reduce: fn(Expr, isize) -> Expr) -> Vec<f64> {
    let row = ufunctor::astype(values, dtype).unwrap();
    let columns = Array2::from_shape_fn((values.len(), 35), |(row, _)| values[row]);
    let columns = ufunctor::astype(&columns, dtype).unwrap();
    let operands = [row.lazy(), columns.lazy(), columns.lazy() * 1];
    let results = operands.map(|x| reduce(x, 0).astype(DType::Float64).eval().unwrap());
    results.iter().flat_map(|result| result.to_vec::<f64>().unwrap()).collect()
}

#[test]
fn statistics_are_right_wherever_their_results_are_in_range() {
    for (seed, device) in (0..120).zip(devices().iter().cycle()) {
        let rng = &mut rng(seed);
        let dtype = if seed % 3 == 0 { DType::Float32 } else { DType::Float64 };
        let info = dtype.finfo().unwrap();
        let (root, least) = (info.max.sqrt(), info.smallest_subnormal);
        let sizes =
            [info.max, root * 1e3, root, 1e120_f64.min(root), 1.0, 1.0 / root, least * 1e9, 0.0];
        let [first, second] = [(); 2].map(|()| *sizes.choose(rng).unwrap());
        let len = *[1, 2, 5, 33, 100, 300, 2500].choose(rng).unwrap();
        let (change, low) =
            (rng.random_range(0..=len), *[-1.0, 0.5, 0.999_99].choose(rng).unwrap());
        let value = |i| rng.random_range(low..1.0) * if i < change { first } else { second };
        let values = ufunctor::astype(Vec::from_iter((0..len).map(value)), dtype).unwrap();
        let values = ufunctor::astype(values, DType::Float64).unwrap().to_vec().unwrap();

        let [mean, size, variance, deviation] = truth(&values);
        type Statistic = fn(Expr, isize) -> Expr;
        let cases: [(Statistic, f64, f64); 4] = [
            (|x, axis| x.mean(axis), mean, size),
            (|x, axis| x.nanmean(axis), mean, size),
            (|x, axis| x.var(axis, 0.0), variance, variance),
            (|x, axis| x.std(axis, 0.0), deviation, deviation),
        ];
        for (case, (reduce, expected, size)) in cases.into_iter().enumerate() {
            for found in device.install(|| in_every_direction(&values, dtype, reduce)) {
                let is_near = (found - expected).abs() <= (3.0 * info.eps * size).max(least);
                assert!(
                    if expected > info.max { found == f64::INFINITY } else { is_near },
                    "seed {seed}, case {case}: {found:e} is not {expected:e}"
                );
            }
        }
    }
}

#[test]
fn equal_values_have_a_variance_of_zero_and_the_largest_has_itself_as_mean() {
    for len in [1, 3, 7, 49, 1001, 9001] {
        for value in [0.1, 52.3, 810_000_000_000.3, 3.3e200, 1.1e-170, f64::MAX, 5e-324, 0.0] {
            let found = in_every_direction(&vec![value; len], DType::Float64, |x, a| x.var(a, 0.0));
            assert!(found.iter().all(|&variance| variance == 0.0), "{len} of {value}");
        }
        let found = in_every_direction(&vec![0.1; len], DType::Float32, |x, a| x.std(a, 0.0));
        assert!(found.iter().all(|&deviation| deviation == 0.0));
        for dtype in [DType::Float64, DType::Float32, DType::BFloat16] {
            let info = dtype.finfo().unwrap();
            for mean in in_every_direction(&vec![info.max; len], dtype, |x, axis| x.mean(axis)) {
                assert!(mean <= info.max && mean >= info.max * (1.0 - 3.0 * info.eps), "{dtype}");
            }
        }
    }
}

#[test]
fn a_large_mean_does_not_spoil_the_merging_of_leaves() {
    let values = Vec::from_iter((0..20_000).map(|i| 1e15 + f64::from(i * i % 7 + i / 3000)));
    let expected = truth(&values)[2];
    for found in in_every_direction(&values, DType::Float64, |x, axis| x.var(axis, 0.0)) {
        assert!((found - expected).abs() <= 3.0 * f64::EPSILON * expected, "{found}");
    }
}

#[test]
fn infinities_and_nan_go_through_statistics_as_in_numpy() {
    for (dtype, len) in [(DType::Float32, 70), (DType::Float64, 70), (DType::Float64, 1)] {
        let with = |odd| Vec::from_iter((0..len).map(|i| if i == len / 2 { odd } else { 1.0 }));
        let means = in_every_direction(&with(-f64::INFINITY), dtype, |x, axis| x.mean(axis));
        assert!(means.iter().all(|&mean| mean == -f64::INFINITY));
        for odd in [f64::INFINITY, f64::NAN] {
            let variances = in_every_direction(&with(odd), dtype, |x, axis| x.var(axis, 0.0));
            assert!(variances.iter().all(|variance| variance.is_nan()));
        }
    }
}

#[test]
fn a_chosen_type_widens_the_operand_before_any_addition() {
    let singles = Vec::from_iter((0..256).map(|i| if i < 32 { 16_777_216.0_f32 } else { 1.0 }));
    let mean = Expr::from(&singles).mean(0).with_dtype(DType::Float64).eval().unwrap();
    assert_eq!(mean.item(), Ok(2_097_152.875));
    let spread = Expr::from(&[0.0_f32, 3e38, 0.0, 3e38]).var(0, 0.0).with_dtype(DType::Float64);
    assert_eq!(spread.eval().unwrap().item(), Ok((f64::from(3e38_f32) / 2.0).powi(2)));
    let cancelling = Vec::from_iter((0..200).map(|i| if i < 100 { bf16::MAX } else { bf16::MIN }));
    assert_eq!(ufunctor::sum(&cancelling, 0).unwrap().item(), Ok(0.0));
}

#[test]
fn complex_statistics_keep_their_range() {
    let large = 2_f64.powi(1020);
    let z = Complex::new(3.0 * large, 4.0 * large);
    assert_eq!(ufunctor::mean(&[z; 64], 0).unwrap().item(), Ok(z));
    assert_eq!(ufunctor::std(aview1(&[z, -z]), 0, 0.0).unwrap().item(), Ok(5.0 * large));
    assert_eq!(ufunctor::var(&[z; 7], 0, 0.0).unwrap().item(), Ok(0.0));
    let z = Complex::new(2_f32.powi(127), -1.0);
    let columns = Array2::from_elem((64, 40), z);
    assert_eq!(ufunctor::mean(&columns, ..).unwrap().item(), Ok(z));
    assert_eq!(ufunctor::mean(&columns, 0).unwrap().to_vec(), Ok(vec![z; 40]));
}
