//! The executor against a naive evaluator that goes index by index, over random shapes, strides,
//! types, thread counts and instruction sets.

use ndarray::{
    Array3, ArrayD, ArrayViewD, Axis, IxDyn, ShapeBuilder, SliceInfoElem, Zip, array, s,
};
use rand::prelude::*;
use ufunctor::{Array, Complex, DType, ErrorKind, Expr, eval_all, f16, update};

use crate::sample::{devices, narrowed, rng, shape, small_integers, strided};

/// Small whole numbers in a random type and layout, and the same numbers as float64.
fn operand(rng: &mut SmallRng, shape: &[usize]) -> (Array, ArrayD<f64>) {
    macro_rules! typed {
        ($from:expr, $back:expr) => {{
            let array = strided(rng, shape, |rng| $from(rng.random_range(0..6_u8)));
            let naive = array.mapv($back);
            (array.into(), naive)
        }};
    }
    match rng.random_range(0..6) {
        0 => typed!(u8::from, f64::from),
        1 => typed!(i16::from, f64::from),
        2 => typed!(f16::from, f64::from),
        3 => typed!(f32::from, f64::from),
        4 => typed!(i64::from, |x| x as f64),
        _ => typed!(f64::from, f64::from),
    }
}

fn as_f64(array: &Array) -> ArrayD<f64> {
    ufunctor::astype(array, DType::Float64).unwrap().try_into().unwrap()
}

fn naive<const N: usize>(
    shape: &[usize],
    operands: [&ArrayD<f64>; N],
    f: impl Fn([f64; N]) -> f64,
) -> ArrayD<f64> {
    let mut elements = operands.map(|operand| operand.broadcast(shape).unwrap().into_iter());
    ArrayD::from_shape_simple_fn(shape, || f(elements.each_mut().map(|of| *of.next().unwrap())))
}

/// Runs `check` on seeded shapes, each on the next device.
fn for_shapes(cases: u64, most: usize, check: impl Fn(&mut SmallRng, &[usize])) {
    for (seed, device) in (0..cases).zip(devices().iter().cycle()) {
        let mut rng = rng(seed);
        let shape = shape(&mut rng, if seed % 16 == 3 { 10 * most } else { most });
        println!("seed {seed}, shape {shape:?}, {device:?}");
        device.install(|| check(&mut rng, &shape));
    }
}

#[test]
fn single_calls_and_fused_formulas_match_the_naive_evaluator() {
    for_shapes(600, 6000, |rng, shape| {
        let (a, naive_a) = operand(rng, shape);
        let [(b, naive_b), (c, naive_c)] = [(); 2].map(|()| {
            let shape = narrowed(rng, shape);
            operand(rng, &shape)
        });
        assert_eq!(as_f64(&(&a + &b)), naive(shape, [&naive_a, &naive_b], |[a, b]| a + b));

        let shared = a.lazy() * &b;
        let chosen = shared.greater(&c).r#where(&shared + 2, &c * shared.minimum(3));
        let [chosen, other] = eval_all([chosen, &shared + &c]).unwrap();
        let operands = [&naive_a, &naive_b, &naive_c];
        let expected =
            |[a, b, c]: [f64; 3]| if a * b > c { a * b + 2.0 } else { c * (a * b).min(3.0) };
        assert_eq!(as_f64(&chosen), naive(shape, operands, expected));
        assert_eq!(as_f64(&other), naive(shape, operands, |[a, b, c]| a * b + c));
    });
}

#[test]
fn outputs_of_any_layout_are_written_only_where_the_mask_is_true() {
    for_shapes(400, 6000, |rng, shape| {
        let (narrow, mask_shape) = (narrowed(rng, shape), narrowed(rng, shape));
        let ((a, naive_a), (b, naive_b)) = (operand(rng, shape), operand(rng, &narrow));
        let mask = strided(rng, &mask_shape, |rng| rng.random::<bool>());
        let mut output = small_integers(rng, shape);
        let operands = [&naive_a, &naive_b, &mask.mapv(f64::from), &output.clone()];
        (a.lazy() * &b).eval_into_where(&mut output, &mask).unwrap();
        assert_eq!(
            output,
            naive(shape, operands, |[a, b, mask, old]| if mask > 0.0 { a * b } else { old })
        );

        let mut output = strided(rng, shape, |_| Complex::new(-1.0_f32, -1.0));
        (a.lazy() + &b).eval_into(output.view_mut()).unwrap();
        assert_eq!(
            output,
            naive(shape, [&naive_a, &naive_b], |[a, b]| a + b).mapv(|x| Complex::from(x as f32))
        );
    });
}

#[test]
fn an_update_computes_from_the_old_values_alone() {
    for_shapes(400, 6000, |rng, shape| {
        let [mut x, mut y, mut z] = [(); 3].map(|()| small_integers(rng, shape));
        let old = [x.clone(), y.clone(), z.clone()];
        update((&mut x, &mut y, &mut z), |(x, y, z)| (&y + 1, &x * &y - &z, x)).unwrap();
        assert_eq!(x, naive(shape, old.each_ref(), |[_, y, _]| y + 1.0));
        assert_eq!(y, naive(shape, old.each_ref(), |[x, y, z]| x * y - z));
        assert_eq!(z, old[0]);

        if !shape.is_empty() {
            let mut flipped = z.clone();
            flipped.invert_axis(Axis(0));
            let expected = &z + &flipped * 2.0 - z.sum();
            update(&mut z, |z| &z + z.flip(0) * 2 - z.sum(..)).unwrap();
            assert_eq!(z, expected);
        }
    });
}

#[test]
fn an_update_of_arrays_with_different_shapes_sees_old_values_too() {
    let (mut row, mut matrix) = (array![1, 2], array![[10, 20], [30, 40]]);
    update((&mut row, &mut matrix), |(row, matrix)| (&row + 5, matrix.t() + row)).unwrap();
    assert_eq!((row, matrix), (array![6, 7], array![[11, 32], [21, 42]]));
}

#[test]
fn views_in_the_middle_of_an_expression_match_views_of_its_result() {
    for_shapes(400, 3000, |rng, shape| {
        let narrow = narrowed(rng, shape);
        let ((a, naive_a), (b, naive_b)) = (operand(rng, shape), operand(rng, &narrow));
        let entry = |&len: &usize| match rng.random_range(0..=len as i64) as isize {
            index if index < len as isize && rng.random_ratio(1, 5) => {
                SliceInfoElem::Index(index - len as isize)
            }
            start => SliceInfoElem::Slice {
                start: start / 2,
                end: None,
                step: *[1, -1, 2, -3].choose(rng).unwrap(),
            },
        };
        let entries: Vec<SliceInfoElem> = shape.iter().map(entry).collect();
        let whole = naive(shape, [&naive_a, &naive_b], |[a, b]| a * b);
        let expected = whole.slice(&entries[..]).reversed_axes();

        let viewed = (a.lazy() * &b).slice(&entries).t();
        assert_eq!(as_f64(&(&viewed + 1).eval().unwrap()), &expected + 1.0);
        assert!(
            as_f64(&viewed.reshape(&[expected.len() as isize]).eval().unwrap())
                .iter()
                .eq(&expected)
        );
        let stored = Array::from(whole.clone()).slice(&entries).unwrap().t();
        assert_eq!(ArrayViewD::<f64>::try_from(stored.view()).unwrap(), expected);
        assert_eq!(ArrayD::<f64>::try_from(stored).unwrap(), expected);
    });
}

#[test]
fn arrays_too_large_for_the_caches_match_the_naive_evaluator() {
    let (rows, columns) = (1203, 1501);
    let a = ndarray::Array2::from_shape_fn((rows, columns), |(i, j)| (i * 3 + j) as f64);
    let b = ndarray::Array2::from_shape_fn((columns, rows), |(i, j)| (i + j * 7) as f32);
    let check = |result: Array, expected: &dyn Fn(usize, usize) -> usize| {
        let result: ndarray::Array2<f64> = result.try_into().unwrap();
        assert!(Zip::indexed(&result).all(|(i, j), &x| x == expected(i, j) as f64));
    };
    check(ufunctor::add(&a, 1).unwrap(), &|i, j| i * 3 + j + 1);
    check(ufunctor::add(&a, b.t()).unwrap(), &|i, j| i * 10 + j * 2);
    check(ufunctor::add(&a, a.column(0).insert_axis(Axis(1))).unwrap(), &|i, j| i * 6 + j);
}

#[test]
fn rows_of_any_length_are_stored_once_and_in_their_places() {
    let lengths = [64, 65, 96, 127, 192, 193, 223, 1024, 1100, 2079, 8192, 8193];
    for (len, device) in lengths.into_iter().zip(devices().iter().cycle()) {
        let rng = &mut rng(len as u64);
        let mut random =
            |shape: [usize; 3]| Array3::from_shape_simple_fn(shape, || rng.random_range(0..99_i32));
        let (padded, mut canvas) = (random([3, 12, len + 2]), random([3, 11, len + 5]));
        let (column, row) = (random([3, 10, 1]), random([3, 1, len]));
        let (up, down) = (padded.slice(s![.., ..10, 2..]), padded.slice(s![..;-1, 2.., ..len]));
        let window = s![.., 1.., 3..len + 3];
        let mut expected = canvas.clone();
        device.install(|| {
            let sum = (Expr::from(up) - &column) * &row + down;
            sum.eval_into(canvas.slice_mut(window)).unwrap();
            update(canvas.slice_mut(window), |old| old * 2 + up + &column).unwrap();
        });
        expected.slice_mut(window).assign(&(((&up - &column) * &row + down) * 2 + up + &column));
        assert_eq!(canvas, expected, "rows of {len}");
    }
}

#[test]
fn transposes_of_every_element_size_move_each_element() {
    let (rows, columns) = (83, 141);
    let a = ndarray::Array2::from_shape_fn((rows, columns), |(i, j)| ((i * 31 + j) % 251) as f64);
    for dtype in [DType::Uint8, DType::Int16, DType::Float32, DType::Int64, DType::Complex128] {
        let zeros = Array::zeros(&[columns, rows], dtype).unwrap();
        let turned = ufunctor::astype(&a, dtype).unwrap().t();
        for device in devices() {
            assert_eq!(as_f64(&device.install(|| &zeros + &turned).real()), a.t().into_dyn());
        }
    }
}

#[test]
fn overlapping_and_zero_strides_are_read_where_they_lie() {
    let signal: Vec<i32> = (0..200).collect();
    let windows = ndarray::ArrayView::from_shape((101, 100).strides((1, 1)), &signal).unwrap();
    let repeated = ndarray::ArrayView::from_shape((101, 100).strides((0, 2)), &signal).unwrap();
    let sum: ndarray::Array2<i32> = ufunctor::add(windows, repeated).unwrap().try_into().unwrap();
    assert_eq!(sum, &windows + &repeated);
}

#[test]
fn a_result_follows_the_memory_order_of_its_inputs() {
    let c = ArrayD::<f32>::zeros(IxDyn(&[2, 3, 4]));
    let permuted = c.view().permuted_axes(IxDyn(&[2, 0, 1]));
    assert_eq!(ufunctor::add(&permuted, 1).unwrap().strides(), [1, 12, 4]);
    assert_eq!(ufunctor::add(c.t(), &[1.0_f32, 2.0]).unwrap().strides(), [1, 4, 12]);
    assert_eq!(ufunctor::add(c.t(), &c.t().as_standard_layout()).unwrap().strides(), [6, 2, 1]);
}

#[test]
fn a_result_reaches_ndarray_without_a_copy() {
    let result = ufunctor::add(array![[1.0_f32, 2.0], [3.0, 4.0]].t(), 1).unwrap();
    let address = ArrayViewD::<f32>::try_from(result.view()).unwrap().as_ptr();
    assert_eq!(ndarray::Array2::<f32>::try_from(result).unwrap().as_ptr(), address);
}

#[test]
fn a_failure_counts_only_where_the_mask_is_true() {
    let exponents = ndarray::Array1::from_shape_fn(1000, |i| if i % 7 == 0 { -1 } else { 2 });
    let powers = Expr::from(3).pow(&exponents);
    assert_eq!(powers.eval().unwrap_err().kind(), ErrorKind::Value);

    let mut output = ndarray::Array1::<i32>::zeros(1000);
    powers.eval_into_where(&mut output, Expr::from(&exponents).greater(0)).unwrap();
    assert_eq!(output, exponents.mapv(|n| if n > 0 { 9 } else { 0 }));
    assert!(powers.eval_into_where(&mut output, true).is_err());
}

#[test]
fn a_wrong_output_is_refused_before_anything_is_written() {
    let (mut first, mut second) = (array![1, 2, 3], array![4, 5]);
    let errors = [
        update((&mut first, &mut second), |(a, b)| (a + 1, b * 0.5)),
        update((&mut first, &mut second), |(a, _)| (&a + 1, a)),
        update(&mut first, |a| a.sum(1)),
        update(&mut first, |a| a.slice(s![..0]).max(..)),
        Expr::from(1).eval_into_where(&mut first, &[1, 0, 1]),
        Expr::from(1).eval_into(&mut Array::scalar(1).broadcast_to(&[3]).unwrap()),
    ];
    let expected = [
        "float64 to int32",
        "(3,) to (2,)",
        "axis 1",
        "max of no elements",
        "must be bool",
        "broadcast view",
    ];
    for (error, expected) in errors.into_iter().zip(expected) {
        assert!(error.as_ref().unwrap_err().to_string().contains(expected), "{error:?}");
    }
    assert_eq!((first, second), (array![1, 2, 3], array![4, 5]));
}

#[test]
fn old_values_cannot_leave_their_update() {
    let mut escaped = None;
    update(&mut vec![1], |old| escaped.insert(old).clone()).unwrap();
    let escaped = escaped.unwrap();
    assert!(escaped.eval().is_err());
    assert!(update(&mut vec![1], |_| escaped).is_err());
}

#[test]
fn writing_to_a_shared_array_leaves_its_clones_alone() {
    let original = Array::from([1, 2, 3]);
    let mut changed = original.clone();
    changed *= 2;
    let mut tail = changed.view_mut().unwrap().slice(s![1..]).unwrap();
    tail += &[10, 20];
    assert_eq!(
        (original.to_vec::<i32>().unwrap(), changed.to_vec::<i32>().unwrap()),
        (vec![1, 2, 3], vec![2, 14, 26])
    );
}

#[test]
fn operators_take_scalars_on_either_side() {
    let a = Array::from([-7_i16, 7]);
    assert_eq!((10 - &a).to_vec::<i16>().unwrap(), [17, 3]);
    assert_eq!((&a % 3).to_vec::<i16>().unwrap(), [2, 1]);
    assert_eq!((7.0 / &a).to_vec::<f64>().unwrap(), [-1.0, 1.0]);
    assert_eq!((!(2 * a.lazy()) >> 1).eval().unwrap().to_vec::<i16>().unwrap(), [6, -8]);
}

#[test]
fn a_chosen_type_follows_the_same_kind_rule() {
    let bytes = Expr::from(&[200_u8]);
    assert_eq!(
        (&bytes + &bytes).with_dtype(DType::Int32).eval().unwrap().item::<i32>().unwrap(),
        400
    );
    assert_eq!((&bytes * 0.5).with_dtype(DType::Int32).eval().unwrap_err().kind(), ErrorKind::Type);
}

#[test]
fn created_and_joined_arrays_have_numpys_values() {
    assert_eq!(Array::arange(5, -2, -3).unwrap().to_vec::<i32>().unwrap(), [5, 2, -1]);
    assert_eq!(
        Array::arange(0.0, 1.0, 0.25).unwrap().to_vec::<f64>().unwrap(),
        [0.0, 0.25, 0.5, 0.75]
    );
    assert!(Array::arange(0, 1, 0).is_err());
    assert_eq!(
        Array::linspace(0.0, 0.3, 4, DType::Float64).unwrap().to_vec::<f64>().unwrap()[3],
        0.3
    );
    let ones = Array::ones(&[2, 1], DType::Int8).unwrap();
    assert_eq!(Array::full_like(&ones, 7).unwrap().to_vec::<i8>().unwrap(), [7, 7]);

    let block = Array::from(array![[2_u8, 3], [4, 5]]);
    let joined: ndarray::Array2<i16> =
        ufunctor::concat([&ones, &block], -1).unwrap().try_into().unwrap();
    assert_eq!(joined, array![[1, 2, 3], [1, 4, 5]]);
    let stacked = ufunctor::stack([block.lazy(), block.lazy().t()], 2).unwrap();
    assert_eq!(stacked.to_vec::<u8>().unwrap(), [2, 2, 3, 4, 4, 3, 5, 5]);
    assert!(
        ufunctor::concat([&ones, &block], 0)
            .unwrap_err()
            .to_string()
            .contains("(2, 1) with (2, 2)")
    );
}

#[test]
fn impossible_sizes_are_errors() {
    let column = Array::scalar(1.0).broadcast_to(&[1 << 29, 1]).unwrap();
    assert_eq!(ufunctor::add(&column, column.t()).unwrap_err().kind(), ErrorKind::Size);
    assert_eq!(Array::zeros(&[usize::MAX, 2], DType::Bool).unwrap_err().kind(), ErrorKind::Size);
    assert_eq!(Array::zeros(&[1; 65], DType::Bool).unwrap_err().kind(), ErrorKind::Size);
    let empty = ndarray::Array2::<f64>::zeros((0, 1 << 62));
    assert_eq!(ufunctor::sqrt(&empty).unwrap_err().kind(), ErrorKind::Size);
    let mut shape = [1; 64];
    (shape[3], shape[40]) = (2, 3);
    assert_eq!(
        (Array::ones(&shape, DType::Int8).unwrap().t().lazy() + 1)
            .sum(..)
            .eval()
            .unwrap()
            .item::<i64>()
            .unwrap(),
        12
    );
}

#[test]
fn a_very_long_expression_needs_no_deep_recursion() {
    let ones = [1_i64; 40];
    let chain = (0..50_000).fold(Expr::from(&ones), |sum, _| sum + &ones);
    assert_eq!(chain.flip(0).eval().unwrap().to_vec::<i64>().unwrap(), [50_001; 40]);

    let shifted = (0..300).fold(Expr::from(&ones), |x, _| x.flip(0) - x.min(..) + x.max(..));
    assert_eq!(shifted.eval().unwrap().to_vec::<i64>().unwrap(), ones);
}

#[test]
fn long_recurrences_are_not_computed_again_for_each_pass() {
    let (start, steps) = ([3_i64, 5, 4], 3000);
    let raised =
        (0..steps).fold(Expr::from(&start), |x, _| &x + (&x * 2).max(..) - (&x * 2).min(..));
    assert_eq!(raised.eval().unwrap().to_vec::<i64>().unwrap(), start.map(|x| x + 4 * steps));

    let ones = vec![1_i8; 1 << 14];
    let (mut total, mut term) = (Expr::from(&ones), Expr::from(Array::scalar(0_i8)));
    for _ in 0..steps {
        term = term + 1;
        total = total + &term;
    }
    let expected = (1 + steps * (steps + 1) / 2) as i8;
    assert_eq!(total.eval().unwrap().to_vec::<i8>().unwrap(), [expected; 1 << 14]);
}

#[test]
fn broadcast_complex_numbers_keep_both_parts_through_a_cast() {
    let column = array![[Complex::new(1.0_f32, 2.0)], [Complex::new(3.0, -4.0)]];
    let zeros = ndarray::Array2::<Complex<f64>>::zeros((2, 200));
    let cases = [column.view(), column.slice(s![..1, ..])];
    for (device, narrow) in devices().iter().flat_map(|device| cases.map(|case| (device, case))) {
        let sum = device.install(|| ufunctor::add(&zeros, narrow)).unwrap();
        let sum: ndarray::Array2<Complex<f64>> = sum.try_into().unwrap();
        let wide = narrow.mapv(|z| Complex::new(f64::from(z.re), f64::from(z.im)));
        assert_eq!(sum, wide.broadcast((2, 200)).unwrap(), "{device:?}");
    }
}
