//! The functions that are made of other steps, on arrays large enough for every walk and for threads,
//! against plain loops. `pasted.rs` compares their arguments, types and corners with NumPy's.

use approx::assert_relative_eq;
use ndarray::{Array1, Array2, ArrayD, Axis, Dimension, IxDyn, array};
use rand::prelude::*;
use ufunctor::{
    Array, Boundary, DType, Device, Element, ErrorKind, Expr, Formula, Lazy, Result, Side, astype,
    f16,
};

use crate::evaluate::words;
use crate::sample::{devices, rng, shape, strided};

fn dense<T: Element>(result: Result<Array>) -> ArrayD<T> {
    result.unwrap().try_into().unwrap()
}

fn eval(text: &str, inputs: &[&Array]) -> Result<Array> {
    let named = Vec::from_iter(["a", "b", "c"].into_iter().zip(inputs.iter().map(|of| of.view())));
    Formula::parse(text)?.eval(&named)
}

/// Runs `check` on seeded arrays of any layout that have an axis and an element, each on some device.
fn for_arrays(count: u64, check: impl Fn(&mut SmallRng, ArrayD<f32>, usize)) {
    for (seed, device) in (0..count).zip(devices().iter().cycle()) {
        println!("seed {seed}");
        let rng = &mut rng(seed);
        let mut lengths = shape(rng, if seed % 5 == 1 { 200_000 } else { 3000 });
        lengths.resize(lengths.len().max(1), 40);
        lengths.iter_mut().for_each(|len| *len = 1.max(*len));
        let x = strided(rng, &lengths, |rng| rng.random_range(-4.0..4.0));
        let axis = rng.random_range(0..x.ndim());
        device.install(|| check(rng, x, axis));
    }
}

#[test]
fn indices_pick_the_elements_that_they_name() {
    for_arrays(120, |rng, x, axis| {
        let len = x.len_of(Axis(axis)) as i64;
        let count = rng.random_range(0..2 * len as usize + 3);
        let indices = Vec::from_iter((0..count).map(|_| rng.random_range(-len..len)));
        let plain = Vec::from_iter(indices.iter().map(|index| index.rem_euclid(len) as usize));
        let expected = x.select(Axis(axis), &plain);
        assert_eq!(dense::<f32>(ufunctor::take(&x, &indices, axis as isize)), expected);
        assert_eq!(
            dense::<f32>((x.lazy() * 2.0).take(&indices, axis as isize).eval()),
            &expected * 2.0
        );
        let bytes = x.lazy().astype(DType::Int8).eval().unwrap();
        assert_eq!(
            dense::<i8>(ufunctor::take(&bytes, &indices, axis as isize)),
            expected.mapv(|x| x as i8)
        );

        let along = strided(rng, expected.shape(), |rng| rng.random_range(0..len as u32));
        let expected = ArrayD::from_shape_fn(along.shape(), |mut at| {
            at[axis] = along[&at] as usize;
            x[at]
        });
        assert_eq!(dense::<f32>(ufunctor::take_along_axis(&x, &along, axis as isize)), expected);
    });
}

#[test]
fn a_mask_picks_its_true_elements_in_row_major_order() {
    for_arrays(120, |rng, x, axis| {
        let least = *[-5.0, -3.9, 0.0, 0.0, 3.9, 5.0].choose(rng).unwrap();
        let (mask, expected) =
            (x.lazy().greater(least), Vec::from_iter(x.iter().copied().filter(|&x| x > least)));
        assert_eq!(ufunctor::index(&x, &mask).unwrap().to_vec::<f32>().unwrap(), expected);
        let fused = x.lazy().index(&mask).sum(..).eval().unwrap();
        assert!(words(&fused) == words(&ufunctor::sum(&expected, ..).unwrap()));

        let found = eval("argwhere(a)", &[&mask.eval().unwrap()]).unwrap().to_vec::<i64>().unwrap();
        let places = x.indexed_iter().filter(|(_, x)| **x > least);
        assert!(
            places.flat_map(|(at, _)| at.slice().to_vec()).eq(found.iter().map(|&at| at as usize))
        );

        let flags = Vec::from_iter((0..x.len_of(Axis(axis))).map(|_| rng.random::<bool>()));
        let kept = Vec::from_iter((0..flags.len()).filter(|&at| flags[at]));
        assert_eq!(
            dense::<f32>(ufunctor::compress(&flags, &x, axis as isize)),
            x.select(Axis(axis), &kept)
        );
    });
}

#[test]
fn a_plan_that_depends_on_values_is_not_reused_for_others() -> Result<()> {
    let texts = [
        "a[a > 1]",
        "bincount(a)",
        "ones(len(a[a > 1]), int)",
        "arange(a.max().item())",
        "repeat(a, a)",
    ];
    let expected: [[&[i64]; 2]; 5] = [
        [&[2], &[3, 3]],
        [&[0, 1, 1], &[0, 0, 0, 2]],
        [&[1], &[1, 1]],
        [&[0, 1], &[0, 1, 2]],
        [&[1, 2, 2], &[3; 6]],
    ];
    for (text, expected) in texts.into_iter().zip(expected) {
        let formula = Formula::parse(text)?;
        for (a, expected) in [[1_i64, 2], [3, 3]].iter().zip(expected) {
            assert_eq!(formula.eval(&[("a", a.into())])?.to_vec::<i64>()?, expected, "{text}");
            assert_eq!(
                formula.lazy(&[("a", a.into())]).eval()?.to_vec::<i64>()?,
                expected,
                "{text}"
            );
        }
    }
    for (count, least) in [(2, 5), (3, 7)] {
        let ramp = Expr::from(Array::arange(0, 9, 1)?);
        assert_eq!(ramp.repeat(count, 0).shape()?, [9 * count]);
        assert_eq!(ramp.repeat(count, 0).eval()?.len(), 9 * count);
        assert_eq!(ramp.index(ramp.greater(least)).eval()?.len(), 8 - least);
        assert_eq!(ramp.isin(least).argmax(0).eval()?.item::<i64>()?, least as i64);
    }
    Ok(())
}

#[test]
fn padding_and_rolling_read_what_each_boundary_says() {
    for_arrays(160, |rng, x, axis| {
        let most = if x.len() < 300 && x.ndim() < 3 { 40 } else { 3 };
        let widths = Vec::from_iter(
            x.shape().iter().map(|_| (rng.random_range(0..most), rng.random_range(0..most))),
        );
        let boundaries = [
            Boundary::Constant(0.0),
            Boundary::Constant(1.5),
            Boundary::Edge,
            Boundary::Reflect,
            Boundary::Wrap,
        ];
        let boundary = *boundaries.choose(rng).unwrap();
        let lengths =
            Vec::from_iter(x.shape().iter().zip(&widths).map(|(len, (a, b))| len + a + b));
        let padded = |x: &ArrayD<f32>| {
            ArrayD::from_shape_fn(IxDyn(&lengths), |mut at| {
                for axis in 0..x.ndim() {
                    let (mut index, last) =
                        (at[axis] as isize - widths[axis].0 as isize, x.shape()[axis] as isize - 1);
                    while !(0..=last).contains(&index) {
                        index = match boundary {
                            Boundary::Constant(fill) => return fill as f32,
                            Boundary::Wrap => index - index.signum() * (last + 1),
                            Boundary::Reflect if last > 0 => {
                                if index < 0 {
                                    -index
                                } else {
                                    2 * last - index
                                }
                            }
                            _ => index.clamp(0, last),
                        };
                    }
                    at[axis] = index as usize;
                }
                x[at]
            })
        };
        assert_eq!(dense::<f32>(ufunctor::pad(&x, &widths, boundary)), padded(&x));
        let fused = (x.lazy() + 1.0).pad(&widths, boundary).flip(0).t();
        let mut expected = padded(&(&x + 1.0));
        expected.invert_axis(Axis(0));
        assert_eq!(dense::<f32>(fused.eval()), expected.t());

        let (len, shift) = (x.len_of(Axis(axis)) as i64, rng.random_range(-70..70_i64));
        let rolled = x.select(
            Axis(axis),
            &Vec::from_iter((0..len).map(|at| (at - shift).rem_euclid(len) as usize)),
        );
        assert_eq!(
            dense::<f32>((x.lazy().roll(shift as isize, axis as isize) - &x).eval()),
            rolled - &x
        );
    });
}

#[test]
fn searches_and_counts_agree_with_plain_loops() {
    for_arrays(90, |rng, x, _| {
        let entries = *[1, 5, 64, 65, 1000].choose(rng).unwrap();
        let mut table = Vec::from_iter(
            (0..entries).map(|_| (rng.random_range(-3.0..3.0_f32) * 8.0).round() / 8.0),
        );
        table.sort_by(f32::total_cmp);
        let keys = x.mapv(|x| (x * 16.0).round() / 16.0);
        let place = |is_right: bool| {
            keys.mapv(|key| {
                table.partition_point(|&entry| entry < key || is_right && entry == key) as i64
            })
        };
        assert_eq!(dense::<i64>(ufunctor::searchsorted(&table, &keys, Side::Left)), place(false));
        assert_eq!(dense::<i64>(ufunctor::digitize(&keys, &table, false)), place(true));
        assert_eq!(
            dense::<bool>(ufunctor::isin(&keys, &table)),
            keys.mapv(|key| table.contains(&key))
        );
        let [whole_keys, whole_table] =
            [keys.lazy(), Expr::from(&table)].map(|of| (of * 16.0).astype(DType::Int16));
        assert_eq!(
            dense::<bool>(ufunctor::isin(whole_keys, whole_table)),
            keys.mapv(|key| table.contains(&key))
        );

        let [counts, edges] = ufunctor::histogram(&keys, entries, -3.0..=2.5).unwrap();
        let (edges, mut expected) = (edges.to_vec::<f32>().unwrap(), vec![0; entries]);
        for &key in keys.iter().filter(|key| (-3.0..=2.5).contains(*key)) {
            expected[edges[1..entries].partition_point(|&edge| edge <= key)] += 1;
        }
        assert_eq!(counts.to_vec::<i64>().unwrap(), expected);

        let labels = Array1::from_iter(x.iter().map(|_| rng.random_range(0..entries as u16)));
        let mut sums = vec![0.0; entries];
        labels.iter().zip(&keys).for_each(|(&label, &key)| sums[label as usize] += f64::from(key));
        let found = ufunctor::bincount(&labels, keys.lazy().reshape(&[-1]), entries).unwrap();
        assert_eq!(found.to_vec::<f64>().unwrap(), sums);
    });
}

#[test]
fn row_functions_are_near_their_definitions_in_float64() {
    for_arrays(60, |_, x, axis| {
        let (wide, last) = (x.mapv(f64::from), Axis(x.ndim() - 1));
        let total = |x: ArrayD<f64>, axis| x.sum_axis(axis).insert_axis(axis);
        let near = |found: Result<Array>, expected: ArrayD<f64>, least: f64| {
            let found = dense::<f32>(found);
            assert_eq!(found.len(), expected.len());
            for (&found, &expected) in found.iter().zip(&expected) {
                assert_relative_eq!(
                    f64::from(found),
                    expected,
                    max_relative = 8e-7,
                    epsilon = least
                );
            }
        };
        let (sums, count) = (total(wide.exp(), Axis(axis)), x.len_of(last) as f64);
        near(ufunctor::softmax(&x, axis), wide.exp() / &sums, 0.0);
        near(ufunctor::log_softmax(&x, axis), &wide - sums.ln(), 2e-7);
        near(ufunctor::logsumexp(&x, axis), sums.ln(), 2e-7);
        near(ufunctor::vector_norm(&x, axis, 2.0), total(wide.pow2(), Axis(axis)).sqrt(), 0.0);
        near(
            ufunctor::rms_norm(&x, 3.0, 0.1),
            &wide * 3.0 / (total(wide.pow2(), last) / count + 0.1).sqrt(),
            0.0,
        );

        // The mean is far larger than the spread.
        let (x, wide) = (&x + 1e5, (&x + 1e5).mapv(f64::from) - 1e5);
        let centred = &wide - total(wide.clone(), last) / count;
        let expected = &centred / (total(centred.pow2(), last) / count + 1e-5).sqrt();
        near(ufunctor::layer_norm(&x, 1, 0, None), expected, 1e-7);
    });
}

#[test]
fn norms_and_log_sums_stay_in_range_and_keep_small_terms() -> Result<()> {
    let scalar = |text: &str| eval(text, &[])?.item::<f64>();
    for (text, expected) in [
        ("vector_norm([3e300, 4e300])", 5e300),
        ("vector_norm([3e-300, 0, 4e-300])", 5e-300),
        ("vector_norm([3e200, 4e200j])", 5e200),
        ("vector_norm([3e200, 4e200, 5e200], ord=3)", 6e200),
        ("float64(vector_norm(float32([3, 4]) * 2.0**120))", 5.0 * 2f64.powi(120)),
        ("layer_norm([1e300, 3e300])[1]", 1.0),
        ("rms_norm([3e-200, 3e-200], eps=0)[1]", 1.0),
        ("logsumexp([0, -45])", (-45f64).exp()),
        ("logsumexp([1e3, 1e3])", 1e3 + std::f64::consts::LN_2),
        ("logcumsumexp([0, -45, 900])[1]", (-45f64).exp()),
        ("nanvar([1e9 + 1, nan, 1e9 + 3])", 1.0),
        ("std([1e300, 7, -1e300], where=[True, False, True])", 1e300),
    ] {
        assert_relative_eq!(scalar(text)?, expected, max_relative = 4e-16, epsilon = 0.0);
    }
    // Rounding each step to float16 would overflow the squares, and lose the small terms.
    let halves = Array::from([300.0, -300.0].map(f16::from_f32));
    assert_eq!(ufunctor::rms_norm(&halves, 1, None)?.to_vec::<f16>()?, [f16::ONE, -f16::ONE]);
    Ok(())
}

#[test]
fn a_saturating_cast_gives_the_nearest_end_of_the_range() -> Result<()> {
    for (text, expected) in [
        ("[-200, -5, 200], int8", [-128.0, -5.0, 127.0]),
        ("[-1, 9, 2**40], uint4", [0.0, 9.0, 15.0]),
        ("uint64([0, 5, 2**64 - 1]), int32", [0.0, 5.0, 2147483647.0]),
        ("[-1e9, 2.9, inf], int16", [-32768.0, 2.0, 32767.0]),
        ("[-inf, 0.3, 470], float8_e4m3fn", [-448.0, 0.3125, 448.0]),
        ("float16([-inf, 1, 65504]), float8_e5m2", [-57344.0, 1.0, 57344.0]),
        ("[-1000, 17, 1000], float8_e4m3fn", [-448.0, 16.0, 448.0]),
        ("[-70000, 1, 70000], float16", [-65504.0, 1.0, 65504.0]),
    ] {
        let found = eval(&format!("astype({text}, saturate=True)"), &[])?;
        assert_eq!(astype(&found, DType::Float64)?.to_vec::<f64>()?, expected, "{text}");
    }
    assert!(eval("isnan(astype(nan, float8_e4m3fn, saturate=True))", &[])?.item::<bool>()?);
    Ok(())
}

#[test]
fn every_result_has_the_same_bits_on_every_device() {
    let rng = &mut rng(3);
    let a =
        Array::from(Array2::from_shape_simple_fn((300, 1001), || rng.random_range(-9.0..9.0_f32)));
    for text in [
        "softmax(a)",
        "log_softmax(a, 0)",
        "logsumexp(a, 1)",
        "layer_norm(a, a[0], a[1])",
        "rms_norm(float64(a))",
        "vector_norm(a, axis=0)",
        "nanstd(sqrt(a), axis=1)",
        "nanvar(sqrt(a), axis=0)",
        "logcumsumexp(a, 1)",
        "bincount(uint8(a * a).ravel(), exp(a).ravel())",
        "histogram(a, 300, weights=float64(a) / 3)[0]",
        "sum(a[a > 0])",
        "interp(a, cumsum(abs(a[0])) / 100 - 9, a[1])",
        "searchsorted(a[0], a)",
    ] {
        let results = Vec::from_iter(
            devices()
                .iter()
                .map(|device: &Device| words(&device.install(|| eval(text, &[&a])).unwrap())),
        );
        assert!(results.iter().all(|bits| *bits == results[0]), "{text}");
    }
}

#[test]
fn shifts_selections_and_row_functions_store_no_array() -> Result<()> {
    let a = Array::zeros(&[2048, 512], DType::Float32)?;
    let is_large = |word: &str| word.parse().is_ok_and(|len: usize| len > 100_000);
    let stores_array = |text: &str| -> Result<bool> {
        let plan = Formula::parse(text)?.explain(&[("a", a.view())])?;
        let mut temporaries = plan.lines().filter(|line| line.contains("temporary"));
        Ok(temporaries.any(|line| line.split(['(', ' ']).any(is_large)))
    };
    for text in [
        "roll(a, 1, 0) + roll(a, -1, 1) - a",
        "sum(roll(a * 2, (1, 1), (0, 1)))",
        "p = pad(a, 1, 'edge'); p[2:, 1:-1] + p[:-2, 1:-1] - p[1:-1, 2:]",
        "exp(pad(a, 3, constant_values=1))",
        "sum(abs(diff(a, axis=0))) + sum(abs(diff(a, 2)))",
        "hypot(gradient(a)[0], gradient(a)[1])",
        "sum(a[a < 1])",
        "exp(a)[:, [3, 1]]",
        "softmax(a * 2) + 1",
        "layer_norm(a + 1, a[0])",
    ] {
        assert!(!stores_array(text)?, "{text}");
    }
    assert!(stores_array("roll(cumsum(a, 0), 1, 0)")?);
    Ok(())
}

#[test]
fn bad_input_names_its_cause() {
    use ErrorKind::*;
    let a = Array::from(array![[1.0, 2.0, f64::NAN], [4.0, 5.0, f64::NAN]]);
    for (text, kind, cause) in [
        ("a[[0, 2]]", Shape, "index 2 is out of bounds for axis 0 with size 2"),
        ("exp(a)[:, [-4]]", Shape, "index -4 is out of bounds for axis 1 with size 3"),
        ("take(a, uint64([2**64 - 1]))", Shape, "index 18446744073709551615 is out of bounds"),
        (
            "take_along_axis(a, [[0], [3]], 1)",
            Shape,
            "index 3 is out of bounds for axis 1 with size 3",
        ),
        ("a[:0][[0]]", Shape, "size 0"),
        ("a[[0.5]]", Type, "must be integers"),
        ("a[[True, False, True]]", Shape, "a mask of shape (3,) does not match the lengths (2,)"),
        ("a[a > 0, 0]", Shape, "too many indices"),
        ("digitize(a, arange(10**17))", Size, "no memory for 100000000000000000 bins"),
        ("repeat(ones(10**17), arange(10**17) % 2)", Size, "no memory for"),
        ("a[[0, 1], [0, 1, 2]]", Shape, "cannot broadcast"),
        ("nanargmin(a, 0)", Value, "all NaN"),
        ("repeat(a, -1)", Value, "cannot be negative, as -1 is"),
        ("repeat(a, [1, -2], 0)", Value, "cannot be negative, as -2 is"),
        ("repeat(a, [2**62, 2**62], 0)", Size, "too large"),
        ("bincount([3, -1])", Value, "negative value, such as -1"),
        ("bincount([2**50])", Size, "cannot allocate"),
        ("bincount([2**62])", Size, "memory"),
        ("tile(a, 2**50)", Size, "cannot allocate"),
        ("pad(a, 2**40)", Size, "too large"),
        ("pad([1], 1, constant_values=nan)", Value, "cannot pad an array of int64"),
        ("histogram(a)[0]", Value, "must be finite"),
        ("histogram(a, [1, 0])[0]", Value, "must not fall"),
        ("digitize(a, [0, 2, 1])", Value, "only rise or only fall"),
        ("average(a, 0, [1, -1])", Value, "sum to zero"),
        ("max(a, where=a > 0)", Value, "needs an initial value"),
        ("a @ a.T", Shape, "products of matrices are left out"),
        ("linalg.norm(a, 2)", Formula, "norm of a matrix"),
        ("np.median(a)", Formula, "`median` is left out"),
        ("np.linalg.inv(a)", Formula, "`inv` is left out"),
        ("sqrt(a, where=a > 0)", Formula, "needs `out`"),
        ("b = sqrt(a, out=a); a + b", Formula, "changes no array"),
    ] {
        let error = eval(text, &[&a]).unwrap_err();
        assert!(
            error.kind() == kind && error.to_string().contains(cause),
            "{text}: {:?} {error}",
            error.kind()
        );
    }
}

#[test]
fn an_index_out_of_bounds_touches_no_output() {
    let mut indices = Array1::<i32>::zeros(300_000);
    indices[299_999] = 7;
    for device in devices() {
        let mut output = Array1::<f32>::ones(indices.len());
        let picked = Expr::from(&[5.0_f32]).take(&indices, 0) * 2.0;
        assert!(device.install(|| picked.eval_into(&mut output)).is_err());
        assert!(output.iter().all(|&x| x == 1.0));
    }
}

#[test]
fn an_update_may_read_its_old_values_anywhere() -> Result<()> {
    let len = 100_003;
    let mut x = Array1::from_iter(0..len);
    ufunctor::update(&mut x, |x| x.roll(1, 0))?;
    assert!(x.iter().copied().eq((0..len).map(|at| (at + len - 1) % len)));
    ufunctor::update(&mut x, |x| x.take(&x, 0))?;
    assert!(x.iter().copied().eq((0..len).map(|at| (at + len - 2) % len)));
    ufunctor::update(&mut x, |x| &x - x.index(x.less(3)).sum(..).astype(DType::Int32))?;
    assert_eq!(x[2], -3);
    Ok(())
}

#[test]
fn named_parts_follow_python() -> Result<()> {
    let a = Array::from([1_i64, 4]);
    for (text, expected) in [
        ("m = amax(a); d = a - m; d * d", [9, 0]),
        ("\nx = a + 1  # one\n\n-x\n", [-2, -5]),
        ("x = a\n(x\n + 1)\n * 2", [4, 10]),
        ("x = (a +\n 1) \\\n * 2\r\n[x[1], x[0]]", [10, 4]),
        ("a = a * 2; a = a + 1;", [3, 9]),
        ("q, r = divmod(a, 3)\nq, r = r, q\nq * 10 + r", [10, 11]),
        ("low, high = a; e = 2; [high, low * e]", [4, 2]),
        ("n, = a.shape; sum = a * n; np.sum([sum, sum], 0)", [4, 16]),
    ] {
        assert_eq!(eval(text, &[&a])?.to_vec::<i64>()?, expected, "{text}");
    }
    let (doubling, nesting) = ("x = [x, x]\n".repeat(99), "x = [x]\n".repeat(300));
    for (text, cause) in [
        ("a; a", "name this one"),
        ("d = a\n    - a.mean()", "ends with its line"),
        ("x =", "expected a value"),
        ("x =\n1", "expected a value"),
        ("x = 1 2", "expected an operator"),
        ("x, y, z = a", "cannot give an array of shape (2,) to 3 names"),
        ("x = a; x += 1", "`x = x + 1`"),
        ("x = a; x[x > 1] = 0", "where(mask, 0, x)"),
        ("exp = 1; exp(a)", "hides the function"),
        (&format!("x = 1\n{doubling}"), "named lists"),
        (&format!("x = 1\n{nesting}"), "nested at most 200"),
    ] {
        let error = eval(text, &[&a]).unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
    Ok(())
}
