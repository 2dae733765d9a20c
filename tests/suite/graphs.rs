//! Random graphs of maps, views, broadcasts, joins, reductions, scans, routines and users' kernels: fused
//! against step by step, bit for bit. `UFUNCTOR_GRAPHS=n` tries `n` seeds in place of the usual few hundred.

use ndarray::{ArrayD, SliceInfoElem};
use rand::prelude::*;
use ufunctor::{
    Array, Axes, Boundary, DType, Expr, Formula, Math, Real, Reducer, Reduction, Side, Stencil,
    Window, eval_all, reducer, stencil,
};

use crate::evaluate::words;
use crate::sample::{devices, narrowed, rng, shape, strided};

/// One value, as part of the whole expression and as a stored array or a view of one.
#[derive(Clone)]
struct Both {
    fused: Expr<'static>,
    stepwise: Array,
}

/// Applies a step to both.
fn step<const N: usize>(
    of: [&Both; N],
    step: impl Fn([Expr<'static>; N]) -> Expr<'static>,
) -> Option<Both> {
    let stepwise = step(of.map(|both| both.stepwise.clone().into())).eval().ok()?;
    Some(Both { fused: step(of.map(|both| both.fused.clone())), stepwise })
}

macro_rules! view {
    ($x:expr, $method:ident($argument:expr)) => {
        Some(Both {
            stepwise: $x.stepwise.$method($argument).ok()?,
            fused: $x.fused.$method($argument),
        })
    };
}

fn input(rng: &mut SmallRng, shape: &[usize], dtype: DType) -> Both {
    let stepwise = match dtype {
        DType::Float64 => Array::from(strided(rng, shape, |rng| rng.random_range(-2.0..2.0_f64))),
        DType::Float32 => Array::from(strided(rng, shape, |rng| rng.random_range(-2.0..2.0_f32))),
        _ => Array::from(strided(rng, shape, |rng| rng.random_range(-99..99_i32))),
    };
    Both { fused: stepwise.clone().into(), stepwise }
}

fn map(rng: &mut SmallRng, x: &Both, y: &Both) -> Option<Both> {
    let choice = rng.random_range(0..26);
    step([x, y], |[x, y]| match choice {
        0 | 1 => x + y,
        2 => y - x,
        3 | 4 => x * y,
        5 => y / (x.abs() + 1),
        6 => x.maximum(y),
        7 => x.tanh(),
        8 => x.sin() - y,
        9 => x * 0.75 + 3,
        10 => -(x - y).square(),
        11 => x.abs().sqrt() / 4,
        12 => x.greater(&y).r#where(&x, y * 2),
        13 => x.astype(DType::Float16).astype(DType::Float32),
        14 => (x * 9).astype(DType::Int32) << 1 ^ 5,
        15 => x.pow(2) - &y * &y,
        16 => x.modf()[0].clone() + &x.modf()[1] * y,
        17 => (x.astype(DType::Complex128) * ufunctor::Complex::new(1.0, 2.0) + y).imag(),
        18 => 2.0 - &x * (&x + y),
        19 => x.less_equal(&y).r#where(&x * 2, &y - 1) + &x,
        20 => (&x * &y).not_equal(0).r#where(&x / &y, 0.5),
        21 => x.sqrt().isnan().r#where(&y, &x),
        22 => Expr::from(1).less(&x - &y).r#where(x.greater_equal(&y).r#where(&x, 3), &y),
        23 => (&x - &y) * (&x + 2) / (&y + 3),
        24 => (&x * 2) * (&y - &x) - x.equal(&y).astype(DType::Float32),
        _ => x.minimum(0.5) * y,
    })
}

fn reduce(rng: &mut SmallRng, x: &Both) -> Option<Both> {
    let ndim = x.stepwise.ndim() as isize;
    let axes: Vec<isize> = match rng.random_ratio(1, 2) && ndim > 0 {
        true => vec![ndim - 1],
        false => (0..ndim).filter(|_| rng.random()).collect(),
    };
    let (choice, axis) = (rng.random_range(0..11), *axes.first().unwrap_or(&0));
    let axes = if rng.random_ratio(3, 4) { Axes::keep(&*axes) } else { Axes::from(&*axes) };
    step([x], |[x]| match choice {
        0..3 => x.sum(axes.clone()),
        3 => x.mean(axes.clone()),
        4 => x.max(axes.clone()),
        5 => x.std(axes.clone(), 0.0),
        6 => x.argmin(axes.clone()),
        7 => x.nanmean(axes.clone()),
        8 => x.prod(axes.clone()),
        _ => x.cumulative_sum(axis),
    })
}

fn routine(rng: &mut SmallRng, x: &Both, y: &Both) -> Option<Both> {
    let shape = x.stepwise.shape();
    let axis = rng.random_range(0..shape.len().max(1));
    let (len, axis) = (*shape.get(axis).unwrap_or(&1) as i64, axis as isize);
    let count = rng.random_range(0..len.min(50) + 3);
    let indices =
        Array::from(Vec::from_iter((0..count).map(|_| rng.random_range(-len..len.max(1)))));
    let widths =
        Vec::from_iter(shape.iter().map(|_| (rng.random_range(0..3), rng.random_range(0..3))));
    let boundaries = [
        Boundary::Constant(0.0),
        Boundary::Constant(2.0),
        Boundary::Edge,
        Boundary::Reflect,
        Boundary::Wrap,
    ];
    let (boundary, shift) =
        (*boundaries.choose(rng).unwrap(), rng.random_range(-3..4_i32) as isize);
    let choice = rng.random_range(0..32);
    step([x, y], |[x, y]| match choice {
        0..3 => x.roll(shift, axis),
        3..6 => x.pad(&widths, boundary),
        6..8 => x.take(indices.clone(), axis),
        8 => x.take_along_axis(x.argmax(Axes::keep(axis)), axis),
        9 => x.index(x.greater(0)),
        10 => x.greater(0).reshape(&[-1]).nonzero::<1>()[0].clone(),
        11 => x.softmax(axis),
        12 => x.log_softmax(axis),
        13 => x.logsumexp(Axes::keep(axis)),
        14 => x.layer_norm(1.5, 0, None),
        15 => x.rms_norm(y, None),
        16 => x.vector_norm(Axes::keep(axis), 2.0),
        17 => x.sqrt().nanstd(Axes::keep(axis), 0.0),
        18 => x.mean(Axes::keep(axis)).with_mask(y.greater(0)),
        19 => x.cumulative_max(axis),
        20 => x.diff(1, axis),
        21 => x.gradient(0.5, axis),
        22 => x.tril(shift),
        23 => x.repeat(2, axis),
        24 => x.tile(&[2]),
        25 => x.digitize(vec![-1.0, 0.0, 0.5], false),
        26 => x.interp(vec![-1.0, 0.0, 3.0], vec![2.0, 1.0, 5.0]),
        27 => x.astype(DType::Int32).isin(indices.clone()),
        28 => x.histogram(7, -1.0..=2.0)[0].clone(),
        29 => x.abs().astype(DType::Uint8).reshape(&[-1]).bincount(x.reshape(&[-1]), 0),
        30 => y.reshape(&[-1]).searchsorted(x, Side::Right),
        _ => x.vecdot(y, -1),
    })
}

/// Kernels of two inputs and two outputs, whose bits show any change of order.
struct Mixer;

reducer! {
    impl<T: Real in [f32, f64]> Reducer<(T, T)> for Mixer {
        type State = (T, T);
        type Out = (T, T);

        fn identity(&self) -> (T, T) {
            (T::ZERO, T::ZERO)
        }

        fn step(&self, m: &Math, state: (T, T), (x, y): (T, T)) -> (T, T) {
            self.combine(m, state, (x * y, x - y))
        }

        fn combine(&self, _: &Math, a: (T, T), b: (T, T)) -> (T, T) {
            (a.0 + b.0, a.1 + b.1)
        }

        fn finish(&self, _: &Math, state: (T, T)) -> (T, T) {
            state
        }
    }
}

stencil! {
    impl Mixer {
        const REACH: [usize; 1] = [2];

        fn mix<T: Real in [f32, f64]>(&self, _: &Math, pairs: Window<(T, T), 1>) -> (T, T) {
            (pairs.at([-2]).0 - pairs.at([1]).1, pairs.at([2]).1 * pairs.at([0]).0)
        }
    }
}

fn custom(rng: &mut SmallRng, x: &Both, y: &Both) -> Option<Both> {
    let (reduction, stencil) = (Reduction::from(Mixer), Stencil::from(Mixer));
    let axes =
        Vec::from_iter((0..x.stepwise.ndim() as isize).rev().filter(|_| rng.random_ratio(2, 3)));
    let boundary =
        *[Boundary::Reflect, Boundary::Constant(1.0), Boundary::Valid].choose(rng).unwrap();
    let [choice, pick] = [5, 3].map(|count| rng.random_range(0..count));
    let [x, y] = [x, y].map(|both| step([both], |[x]| x.astype(DType::Float32)));
    let mask = step([y.as_ref()?], |[y]| y.greater(0))?;
    step([&x?, &y?, &mask], |[x, y, mask]| {
        let [a, b] = match choice {
            0 => reduction.lazy_many((x, y), Axes::keep(&*axes)),
            1 => reduction.masked().lazy_many((x, y, mask), Axes::keep(&*axes)),
            2 => stencil.lazy_many((x, y), boundary),
            3 => stencil.lazy_many((&x, &x), boundary),
            _ => return Expr::concat([x, y], *axes.first().unwrap_or(&0)),
        };
        [a.clone(), b.clone(), a - b][pick].clone()
    })
}

fn view(rng: &mut SmallRng, x: &Both) -> Option<Both> {
    let shape = x.stepwise.shape();
    let axis = rng.random_range(0..shape.len().max(1));
    match rng.random_range(0..7) {
        0 => {
            let mut order = Vec::from_iter(0..shape.len() as isize);
            order.shuffle(rng);
            view!(x, permute_dims(&order))
        }
        1 => view!(x, flip(axis as isize)),
        2 => view!(x, expand_dims(axis as isize)),
        3 => {
            let wider = [&[rng.random_range(1..4)], shape].concat();
            view!(x, broadcast_to(&wider))
        }
        4 => {
            let mut lengths = Vec::from_iter(shape.iter().map(|&len| len as isize));
            match lengths.get(axis..axis + 2) {
                Some(&[a, b]) if rng.random() => drop(lengths.splice(axis..axis + 2, [a * b])),
                _ => drop(lengths.splice(
                    axis..(axis + 1).min(shape.len()),
                    [rng.random_range(2..5_i32) as isize, -1],
                )),
            }
            // NumPy copies where the strides forbid a view.
            let copied = || x.stepwise.to_array()?.reshape(&lengths);
            let stepwise = x.stepwise.reshape(&lengths).or_else(|_| copied()).ok()?;
            Some(Both { fused: x.fused.reshape(&lengths), stepwise })
        }
        _ => {
            let (start, end) = *[(1, None), (0, Some(-1)), (0, None)].choose(rng).unwrap();
            let entry = |own| match own == axis {
                true if rng.random_ratio(1, 6) => SliceInfoElem::Index(0),
                true => SliceInfoElem::Slice { start, end, step: *[1, 1, 2].choose(rng).unwrap() },
                false => (..).into(),
            };
            let entries = Vec::from_iter((0..shape.len()).map(entry));
            view!(x, slice(&entries[..]))
        }
    }
}

/// Joins that the next pass reads, some of which share it.
fn check_join(rng: &mut SmallRng, x: &Array, y: &Array) {
    let axis = rng.random_range(0..x.ndim().max(1));
    let join = *["concat", "stack"].choose(rng).unwrap();
    let eval = |text: &str, inputs: &[&Array]| {
        let named =
            Vec::from_iter(["a", "b", "c"].into_iter().zip(inputs.iter().map(|of| of.view())));
        Formula::parse(text).unwrap().eval_all(&named)
    };
    let parts = *[
        ["tanh(a * 1.0)", "cumsum(a * b, axis=-1)"],
        ["a[..., ::-1] * 2", "-(a + b)"],
        ["a", "a[..., 1:]"],
    ]
    .choose(rng)
    .unwrap();
    let reader = *[
        "J - sum(J, axis=-1, keepdims=True)",
        "J * 3 + J",
        "sum(J * J, axis=-1)",
        "cumsum(J, axis=-1), J",
    ]
    .choose(rng)
    .unwrap();
    let stepwise = || {
        let (first, second) = (eval(parts[0], &[x, y])?, eval(parts[1], &[x, y])?);
        let joined = eval(&format!("{join}([a, b, a], axis={axis})"), &[&first[0], &second[0]])?;
        eval(&reader.replace('J', "a"), &[&joined[0]])
    };
    if let Ok(expected) = stepwise() {
        let joined = format!("{join}([{0}, {1}, {0}], axis={axis})", parts[0], parts[1]);
        let text = reader.replace('J', &joined);
        for (fused, expected) in eval(&text, &[x, y]).unwrap().iter().zip(&expected) {
            assert_same(fused, expected, || text.clone());
        }
    }
}

fn grow(rng: &mut SmallRng, most: usize) -> Vec<Both> {
    let shape = shape(rng, most);
    let dtype =
        *[DType::Float32, DType::Float32, DType::Float64, DType::Int32].choose(rng).unwrap();
    let narrow = narrowed(rng, &shape);
    let mut values =
        vec![input(rng, &narrow, dtype), input(rng, &shape, dtype), input(rng, &shape, dtype)];
    for _ in 0..rng.random_range(2..24) {
        let x = &values[values.len() - 1 - rng.random_range(0..3)];
        let y = values.choose(rng).unwrap();
        let new = match rng.random_range(0..15) {
            12.. => routine(rng, x, y),
            10 | 11 => custom(rng, x, y),
            0..5 => map(rng, x, y),
            5 => reduce(rng, x),
            6 | 7 => reduce(rng, x).and_then(|reduced| map(rng, &reduced, x)),
            _ => view(rng, x),
        };
        values.extend(new.filter(|new| new.stepwise.len() <= 3 * most));
    }
    values
}

fn assert_same(found: &Array, expected: &Array, explain: impl Fn() -> String) {
    assert_eq!(
        (found.dtype(), found.shape()),
        (expected.dtype(), expected.shape()),
        "{}",
        explain()
    );
    assert!(words(found) == words(expected), "other bits from\n{}", explain());
}

#[test]
fn a_fused_graph_has_the_bits_and_the_layout_of_its_steps() {
    let count = std::env::var("UFUNCTOR_GRAPHS").map_or(400, |count| count.parse().unwrap());
    for (seed, device) in (0..count).zip(devices().iter().cycle()) {
        println!("seed {seed}");
        let rng = &mut rng(seed);
        let values = grow(rng, if seed % 9 == 2 { 70_000 } else { 5000 });
        let last = values.last().unwrap();
        let others = [(); 2].map(|()| values.choose(rng).unwrap());
        device.install(|| {
            let explain = || last.fused.explain().unwrap();
            let (alone, plain) = (last.fused.eval().unwrap(), last.stepwise.lazy().eval().unwrap());
            assert_same(&alone, &plain, explain);
            let long = |array: &Array| {
                Vec::from_iter(
                    array
                        .strides()
                        .into_iter()
                        .zip(array.shape())
                        .filter(|of| *of.1 > 1)
                        .map(|of| of.0),
                )
            };
            assert!(alone.is_empty() || long(&alone) == long(&plain), "{}", explain());

            let together =
                eval_all([last, others[0], others[1]].map(|both| both.fused.clone())).unwrap();
            for (found, both) in together.iter().zip([last, others[0], others[1]]) {
                assert_same(found, &both.stepwise, || "three results together".into());
            }
            let mut output: ArrayD<f64> = strided(rng, alone.shape(), |_| 7.0);
            last.fused.eval_into(&mut output).unwrap();
            assert!(
                words(&output.into()) == words(&ufunctor::astype(&plain, DType::Float64).unwrap())
            );
            check_join(rng, &values[2].stepwise, &values[0].stepwise);
        });
    }
}

#[test]
fn an_update_by_any_row_function_has_the_bits_of_a_new_array() {
    let functions: [fn(Expr) -> Expr; 5] = [
        |x| (&x - x.max(Axes::keep(-1))).exp() / x.abs().sum(Axes::keep(-1)),
        |x| (&x - x.mean(Axes::keep(0))) * &x,
        |x| x.cumulative_sum(-1) - &x,
        |x| x.flip(-1) - x.tanh().sum(Axes::keep(-1)) + x.tanh(),
        |x| &x - x.flip(0).sum(Axes::keep(-1)),
    ];
    for (seed, device) in (0..150).zip(devices().iter().cycle()) {
        let rng = &mut rng(seed);
        let (shape, function) = (shape(rng, 40_000), functions[seed as usize % functions.len()]);
        let mut x = strided(rng, &shape, |rng| rng.random_range(-2.0..2.0_f32));
        let Ok(expected) = function(Expr::from(&x)).eval() else { continue };
        if expected.shape() == x.shape() {
            device.install(|| ufunctor::update(&mut x, function)).unwrap();
            assert_same(&x.into(), &expected, || format!("seed {seed}"));
        }
    }
}

#[test]
fn a_fused_sum_has_the_bits_of_the_sum_of_its_stored_operand_in_any_order() {
    let rng = &mut rng(0);
    let [column, row, f] = [[300, 1], [1, 200], [200, 300]].map(|shape| {
        ndarray::Array::from_shape_simple_fn(shape, || rng.random_range(-1.0..1.0_f64))
    });
    let stored = ufunctor::multiply(ufunctor::add(&column, &row).unwrap(), f.t()).unwrap();
    for axis in [0, 1] {
        let fused = ((Expr::from(&column) + &row) * f.t()).sum(axis).eval().unwrap();
        assert!(words(&fused) == words(&ufunctor::sum(&stored, axis).unwrap()));
    }
}
