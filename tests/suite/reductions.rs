//! Reductions and scans against naive loops, and the accuracy and stability of their bits.

use ndarray::{Array1, Array2, ArrayD, Axis, array};
use rand::prelude::*;
use ufunctor::{Array, Axes, Complex, DType, Expr, bf16};

use crate::sample::{devices, narrowed, rng, shape, small_integers, strided};

fn as_f64(expr: Expr) -> ArrayD<f64> {
    expr.astype(DType::Float64).eval().unwrap().try_into().unwrap()
}

/// Applies `f` to the elements behind each result, in row-major order.
fn naive(array: &ArrayD<f64>, axes: &[usize], f: impl Fn(&[f64]) -> f64) -> ArrayD<f64> {
    let kept: Vec<usize> = (0..array.ndim()).filter(|axis| !axes.contains(axis)).collect();
    let elements: Vec<f64> =
        array.view().permuted_axes([&kept, axes].concat()).iter().copied().collect();
    let count: usize = axes.iter().map(|&axis| array.len_of(Axis(axis))).product();
    let shape: Vec<usize> = kept.iter().map(|&axis| array.len_of(Axis(axis))).collect();
    let mut starts = (0..).map(|result| result * count);
    ArrayD::from_shape_simple_fn(shape, || f(&elements[starts.next().unwrap()..][..count]))
}

#[test]
fn reductions_match_naive_loops_over_any_axes() {
    const TYPES: [DType; 5] =
        [DType::Uint8, DType::Int16, DType::Int64, DType::Float32, DType::Float64];
    for (seed, device) in (0..500).zip(devices().iter().cycle()) {
        let rng = &mut rng(seed);
        let shape = shape(rng, if seed % 16 == 3 { 150_000 } else { 10_000 });
        let narrow = narrowed(rng, &shape);
        let (a, b) = (small_integers(rng, &shape), small_integers(rng, &narrow));
        let axes: Vec<usize> = (0..shape.len()).filter(|_| rng.random()).collect();
        let named: Vec<isize> = axes.iter().map(|&axis| axis as isize).collect();
        let (x, values) = match rng.random() {
            true => (Expr::from(&a), a.clone()),
            false => ((Expr::from(&a) * &b).astype(*TYPES.choose(rng).unwrap()), &a * &b),
        };
        println!("seed {seed}, shape {shape:?}, axes {axes:?}, {device:?}");
        let check = |reduced: Expr, f: &dyn Fn(&[f64]) -> f64| {
            assert_eq!(device.install(|| as_f64(reduced)), naive(&values, &axes, f))
        };
        check(x.sum(&*named), &|run| run.iter().sum());
        check(x.count_nonzero(&*named), &|run| run.iter().filter(|&&x| x != 0.0).count() as f64);
        check(x.all(&*named), &|run| run.iter().all(|&x| x != 0.0).into());
        if axes.iter().all(|&axis| shape[axis] > 0) {
            let max = |run: &[f64]| run.iter().copied().fold(0.0, f64::max);
            check(x.max(&*named), &max);
            check(x.argmax(&*named), &|run| {
                let best = max(run);
                run.iter().position(|&x| x == best).unwrap() as f64
            });
        }
        if let Some(&axis) = axes.first() {
            let mut running = values.clone();
            running.accumulate_axis_inplace(Axis(axis), |before, x| *x += before);
            assert_eq!(device.install(|| as_f64(x.cumulative_sum(axis as isize))), running);
        }
    }
}

#[test]
fn the_bits_of_a_sum_depend_on_neither_device_nor_fusion() {
    for seed in 0..40 {
        let rng = &mut rng(seed);
        let shape = shape(rng, 200_000);
        let a = strided(rng, &shape, |rng| rng.random_range(-1.0..1.0));
        let axes: Vec<isize> =
            (0..shape.len() as isize).filter(|_| rng.random_ratio(2, 3)).collect();
        let expected = as_f64(Expr::from(&a).sum(&*axes));
        for device in devices() {
            assert_eq!(
                device.install(|| as_f64(Expr::from(&a).sum(&*axes))),
                expected,
                "seed {seed}"
            );
            assert_eq!(
                device.install(|| as_f64((Expr::from(&a) * 1).sum(&*axes))),
                expected,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn float_sums_are_as_accurate_as_pairwise_ones_along_any_axis() {
    let rows = 100_003;
    for columns in [3, 40] {
        let tenths = Array2::from_elem((rows, columns), 0.1_f64);
        let singles = tenths.mapv(|x| x as f32);
        let transposed = tenths.t().as_standard_layout().into_owned();
        // Pairwise summation's bound is one rounding per level; a running sum is 10,000 times worse.
        let bound = |exact: f64, eps: f64| exact * eps / 2.0 * (rows as f64).log2();
        for sums in [Expr::from(&tenths).sum(0), Expr::from(&transposed).sum(1)] {
            let exact = 0.1 * rows as f64;
            assert!(
                as_f64(sums).iter().all(|sum| (sum - exact).abs() <= bound(exact, f64::EPSILON))
            );
        }
        let exact = f64::from(0.1_f32) * rows as f64;
        assert!(as_f64(Expr::from(&singles).sum(0)).iter().all(|&sum| sum as f32 == exact as f32));
    }
}

#[test]
fn narrow_types_accumulate_in_wide_ones() {
    assert_eq!(
        ufunctor::sum(&[bf16::ONE; 1024], ..).unwrap().item::<bf16>().unwrap(),
        bf16::from_f32(1024.0)
    );
    let many = vec![u16::MAX; 100_000];
    assert_eq!(ufunctor::sum(&many, ..).unwrap().item::<u64>().unwrap(), 6_553_500_000);
    assert_eq!(ufunctor::sum(&[u64::MAX, 2], ..).unwrap().item::<u64>().unwrap(), 1);
    assert_eq!(
        ufunctor::prod(&[100_i8, -100, 100], ..).unwrap().item::<i64>().unwrap(),
        -1_000_000
    );
    assert_eq!(ufunctor::mean(&[i64::MAX; 4], ..).unwrap().item::<f64>().unwrap(), i64::MAX as f64);
    let samples = [Complex::new(i16::MAX, -2); 3];
    assert_eq!(
        ufunctor::sum(&samples, ..).unwrap().item::<Complex<i64>>().unwrap(),
        Complex::new(98301, -6)
    );
    assert_eq!(
        ufunctor::cumulative_prod(&[2_u8, 200, 3], 0).unwrap().to_vec::<u64>().unwrap(),
        [2, 400, 1200]
    );
}

#[test]
fn variance_does_not_cancel_when_the_mean_is_large() {
    let singles = Array1::from_shape_fn(3000, |i| 1e7 + (i % 2) as f32);
    assert_eq!(ufunctor::var(&singles, .., 0.0).unwrap().item::<f32>().unwrap(), 0.25);
    assert_eq!(
        ufunctor::std(&[1e15 + 1.0, 1e15 + 3.0, 1e15 + 5.0], .., 1.0)
            .unwrap()
            .item::<f64>()
            .unwrap(),
        2.0
    );
    let around_zero = [Complex::new(3.0_f32, 4.0), Complex::new(-3.0, -4.0)];
    assert_eq!(ufunctor::std(&around_zero, .., 0.0).unwrap().item::<f32>().unwrap(), 5.0);
}

#[test]
fn nan_and_the_sign_of_zero_count_wherever_they_are() {
    let item = |result: ufunctor::Result<Array>| result.unwrap().item::<f32>().unwrap();
    for len in [2, 17, 100, 5000] {
        for place in [0, len / 2, len - 1] {
            let with = |others: f32, odd: f32| {
                Array1::from_shape_fn(len, |i| if i == place { odd } else { others })
            };
            let holed = with(2.0, f32::NAN);
            assert!(
                item(ufunctor::min(&holed, ..)).is_nan()
                    && item(ufunctor::max(&holed, ..)).is_nan()
            );
            assert_eq!(ufunctor::argmin(&holed, ..).unwrap().item::<i64>().unwrap(), place as i64);
            for skipping in [ufunctor::nanmin, ufunctor::nanmax, ufunctor::nanmean] {
                assert_eq!(item(skipping(&holed, ..)), 2.0);
            }
            assert_eq!(item(ufunctor::nansum(&holed, ..)), 2.0 * (len - 1) as f32);
            assert!(item(ufunctor::min(with(0.0, -0.0), ..)).is_sign_negative());
            assert!(item(ufunctor::max(with(-0.0, 0.0), ..)).is_sign_positive());
        }
    }
    assert!(item(ufunctor::nanmax(&[f32::NAN; 3], ..)).is_nan());
}

#[test]
fn the_first_of_two_extremes_is_found_wherever_it_is() {
    for (len, device) in
        [31, 32, 33, 1023, 1025, 1060, 20_000].into_iter().zip(devices().iter().cycle())
    {
        for place in [0, 1, len / 2, len - 31, len - 2, len - 1] {
            let peaks = Array1::from_shape_fn(
                len,
                |i| if i == place || i == len - 1 { 9 } else { i % 7 } as u8,
            );
            for dtype in [DType::Uint8, DType::Int32, DType::Float32, DType::Complex128] {
                let found = device.install(|| as_f64(Expr::from(&peaks).astype(dtype).argmax(..)));
                assert_eq!(found[[]], place as f64, "{len} of {dtype}");
            }
        }
    }
}

#[test]
fn a_product_neither_overflows_nor_underflows_midway() {
    for (len, device) in [40, 400, 5000, 70_000].into_iter().zip(devices().iter().cycle()) {
        let swinging =
            Array1::from_shape_fn(len, |i| 2f64.powi(if i % 2 == 0 { 120 } else { -120 }));
        let counting = Array1::from_shape_fn(len, |i| i as f64);
        for dtype in [DType::Float32, DType::Float64, DType::Complex128] {
            for (factors, expected) in [(&swinging, 1.0), (&counting, 0.0)] {
                let x = Expr::from(factors).astype(dtype);
                let columns = x.expand_dims(1) * &[1_u8; 40];
                for product in [x.prod(..), columns.prod(0)] {
                    let product = device.install(|| as_f64(product.real()));
                    assert!(product.iter().all(|&x| x == expected), "{len} of {dtype}: {product}");
                }
            }
        }
    }
    let product = |factors: &[f64]| ufunctor::prod(factors, ..).unwrap().item::<f64>().unwrap();
    assert_eq!(product(&[-1e300; 101]), f64::NEG_INFINITY);
    assert_eq!(product(&[-1e-300; 101]).to_bits(), (-0.0_f64).to_bits());
    assert_eq!(product(&[5e-324, 0.25, 2f64.powi(1000), 2f64.powi(76), 3.0]), 3.0);
    assert!(product(&[0.0, 1.0, f64::INFINITY]).is_nan());
}

#[test]
fn empty_reductions_follow_numpy() {
    let empty = Array2::<f32>::zeros((0, 2));
    assert_eq!(ufunctor::prod(&empty, 0).unwrap().to_vec::<f32>().unwrap(), [1.0, 1.0]);
    assert!(ufunctor::mean(&empty, ..).unwrap().item::<f32>().unwrap().is_nan());
    assert_eq!(ufunctor::max(&empty, 1).unwrap().shape(), [0]);
    assert!(ufunctor::max(&empty, 0).is_err() && ufunctor::argmin(&empty, ..).is_err());
    assert!(ufunctor::sum(&empty, [0, -2]).unwrap_err().to_string().contains("repeated"));
}

#[test]
fn a_reduction_can_stand_in_the_middle_of_an_expression() {
    let a = array![[1.0, 10.0], [3.0, 30.0]];
    let x = Expr::from(&a);
    assert_eq!(
        as_f64((&x - x.mean(0)) / x.std(0, 0.0)),
        array![[-1.0, -1.0], [1.0, 1.0]].into_dyn()
    );
    assert_eq!(as_f64(x.max(Axes::keep(-1)) - &x), array![[9.0, 0.0], [27.0, 0.0]].into_dyn());
}
