//! Users' reducers, against plain loops.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use approx::assert_relative_eq;
use ndarray::{Array2, ArrayD, Axis, Dimension, IxDyn, array};
use rand::prelude::*;
use ufunctor::*;

use crate::sample;

#[derive(Clone, Copy)]
struct Moments<T> {
    count: T,
    mean: T,
    squares: T,
}

struct Welford;

reducer! {
    impl<T: Real in [f32, f64]> Reducer<T> for Welford {
        type State = Moments<T>;
        type Out = (T, T);

        fn identity(&self) -> Moments<T> {
            Moments { count: T::ZERO, mean: T::ZERO, squares: T::ZERO }
        }

        fn step(&self, _: &Math, old: Moments<T>, x: T) -> Moments<T> {
            let count = old.count + T::ONE;
            let mean = old.mean + (x - old.mean) / count;
            Moments { count, mean, squares: old.squares + (x - old.mean) * (x - mean) }
        }

        fn combine(&self, m: &Math, a: Moments<T>, b: Moments<T>) -> Moments<T> {
            let (count, gap) = (a.count + b.count, b.mean - a.mean);
            let shift = gap * b.count / m.maximum(count, T::ONE);
            Moments { count, mean: a.mean + shift, squares: a.squares + b.squares + gap * shift * a.count }
        }

        fn finish(&self, _: &Math, state: Moments<T>) -> (T, T) {
            (state.mean, state.squares / state.count)
        }
    }
}

/// The sum of products, the count, and whether a weight is 7. Its state has padding, and its inputs
/// have different sizes.
struct Tally;

reducer! {
    impl Reducer<(f64, u8)> for Tally {
        type State = (f64, u32, bool);
        type Out = (f64, u32, bool);

        fn identity(&self) -> Self::State {
            (0.0, 0, false)
        }

        fn step(&self, m: &Math, state: Self::State, (x, weight): (f64, u8)) -> Self::State {
            self.combine(m, state, (x * f64::from(weight), 1, weight == 7))
        }

        fn combine(&self, _: &Math, a: Self::State, b: Self::State) -> Self::State {
            (a.0 + b.0, a.1 + b.1, a.2 | b.2)
        }

        fn finish(&self, _: &Math, state: Self::State) -> Self::Out {
            state
        }
    }
}

/// The sum of what a function makes of each element.
struct SumOf<F>(F);

impl<F: Fn(&Math, f32) -> f32 + Send + Sync> Reducer<f32> for SumOf<F> {
    type State = f64;
    type Out = f64;

    fn identity(&self) -> f64 {
        0.0
    }

    fn step(&self, m: &Math, sum: f64, x: f32) -> f64 {
        sum + f64::from(self.0(m, x))
    }

    fn combine(&self, _: &Math, a: f64, b: f64) -> f64 {
        a + b
    }

    fn finish(&self, _: &Math, sum: f64) -> f64 {
        sum
    }
}

fn sum_of(function: impl Fn(&Math, f32) -> f32 + Send + Sync + 'static) -> Reduction {
    Reduction::builder("sum_of", SumOf(function)).on::<f32>().build().unwrap()
}

fn some_axes(rng: &mut SmallRng, ndim: usize) -> Vec<isize> {
    (0..ndim as isize).filter(|_| rng.random()).collect()
}

#[test]
fn every_element_is_stepped_once_on_any_axes_layouts_and_masks() -> Result<()> {
    let (tally, devices, mut rng) = (Reduction::from(Tally), sample::devices(), sample::rng(1));
    for _ in 0..400 {
        let shape = sample::shape(&mut rng, 60_000);
        let x = sample::small_integers(&mut rng, &shape);
        let [weight_shape, mask_shape] = [(); 2].map(|()| sample::narrowed(&mut rng, &shape));
        let weights = sample::strided(&mut rng, &weight_shape, |rng| rng.random_range(0..40_u8));
        let (has_mask, axes) = (rng.random::<bool>(), some_axes(&mut rng, shape.len()));
        let mask =
            sample::strided(&mut rng, &mask_shape, |rng| !has_mask || rng.random_ratio(2, 3));

        let kept = |index: &[usize], gone: usize| {
            let keep = |(&own, axis)| if axes.contains(&axis) { gone } else { own };
            IxDyn(&Vec::from_iter(index.iter().zip(0..).map(keep)))
        };
        let mut expected = ArrayD::from_elem(kept(&shape, 1), (0.0, 0, false));
        let (all_weights, all_flags) =
            (weights.broadcast(&*shape).unwrap(), mask.broadcast(&*shape).unwrap());
        for (index, x) in x.indexed_iter().filter(|(index, _)| all_flags[index]) {
            let ((sum, count, has), weight) =
                (&mut expected[kept(index.slice(), 0)], all_weights[&index]);
            (*sum, *count, *has) = (*sum + x * f64::from(weight), *count + 1, *has || weight == 7);
        }

        let (axes, fed) =
            (Axes::keep(&axes[..]), if rng.random() { x.lazy() } else { x.lazy().abs() });
        let results = match has_mask {
            true => tally.masked().lazy_many((fed, &weights, &mask), axes),
            false => tally.lazy_many((fed, &weights), axes),
        };
        let [sums, counts, has] =
            devices.choose(&mut rng).unwrap().install(|| eval_all(results))?;
        assert_eq!(sums, Array::from(expected.mapv(|state| state.0)), "{shape:?}");
        assert_eq!(counts, Array::from(expected.mapv(|state| state.1 as u32)), "{shape:?}");
        assert_eq!(has, Array::from(expected.mapv(|state| state.2)), "{shape:?}");
    }
    Ok(())
}

#[test]
fn the_bits_are_the_same_on_every_instruction_set_and_thread_count_fused_or_not() -> Result<()> {
    let (welford, mut rng) = (Reduction::from(Welford), sample::rng(2));
    let fixed = [vec![700_001], vec![3000, 70], vec![40, 5000], vec![50_000, 3]];
    for shape in
        fixed.into_iter().chain(Vec::from_iter((0..60).map(|_| sample::shape(&mut rng, 100_000))))
    {
        let x = sample::strided(&mut rng, &shape, |rng| rng.random_range(100.0..101.0_f32));
        let axes = some_axes(&mut rng, shape.len());
        let stored = ufunctor::sqrt(&x)?;
        let bits = |operand: Expr| {
            let results: [Array; 2] = welford.call_many(operand, &axes[..])?;
            results
                .iter()
                .map(|result| nan_to_num(result, -1.0, None, None)?.to_bytes().map(Vec::from))
                .collect::<Result<Vec<_>>>()
        };
        let expected = bits(stored.lazy())?;
        for device in sample::devices() {
            assert!(device.install(|| bits(x.lazy().sqrt()))? == expected, "{shape:?} {axes:?}");
        }
    }
    Ok(())
}

#[test]
fn welford_agrees_with_two_passes_in_float64() -> Result<()> {
    let mut rng = sample::rng(3);
    let x = Array2::from_shape_simple_fn((900, 1100), || rng.random_range(10.0..11.0_f32));
    for axis in 0..2 {
        let [mean, variance] = Reduction::from(Welford).call_many(&x, axis)?;
        let wide = x.mapv(f64::from);
        let exact = [wide.mean_axis(Axis(axis)).unwrap(), wide.var_axis(Axis(axis), 0.0)];
        for (found, exact) in [mean, variance].iter().zip(exact) {
            for (found, exact) in found.to_vec::<f32>()?.into_iter().zip(exact) {
                assert_relative_eq!(f64::from(found), exact, max_relative = 1e-5);
            }
        }
    }
    Ok(())
}

#[test]
fn operands_pick_a_listed_type_and_only_narrow_floats_are_rounded_back() -> Result<()> {
    use DType::*;
    let welford = Reduction::from(Welford);
    for (given, wanted) in
        [(Float16, Float16), (Uint8, Float32), (Int32, Float64), (Float32, Float32)]
    {
        let [mean, _] = welford.call_many(astype(&[1, 2, 6], given)?, ..)?;
        assert_eq!((mean.dtype(), mean.item::<f64>()?), (wanted, 3.0));
    }
    let [mean, _] =
        Device::builder().fp64(false).build()?.install(|| welford.call_many(&[1_u8], 0))?;
    assert_eq!(mean.dtype(), Float32);
    let refusal = |result: Result<[Array; 2]>| result.unwrap_err().to_string();
    assert!(
        refusal(welford.call_many(&[Complex::new(1.0, 1.0)], 0))
            .contains("Welford is not defined for (complex128)")
    );
    assert!(refusal(welford.call_many(&[1.0], 1)).starts_with("Welford: axis 1 is out of bounds"));
    assert!(refusal(welford.masked().call_many(&[1.0], 0)).contains("1 operand and a mask, not 1"));
    assert!(refusal(welford.masked().call_many((&[1.0], &[1]), 0)).contains("a mask must be bool"));
    assert!(welford.call(&[1.0], 0).unwrap_err().to_string().contains("2 results, not 1"));
    Ok(())
}

#[test]
fn it_fuses_with_its_feed_and_shares_a_pass_with_other_sinks() -> Result<()> {
    let calls = Arc::new(AtomicUsize::new(0));
    struct Counted(Arc<AtomicUsize>);
    functor! {
        impl Counted {
            fn counted(&self, _: &Math, x: f32) -> f32 {
                self.0.fetch_add(1, Relaxed);
                x
            }
        }
    }
    let a = Array2::from_shape_fn((64, 1024), |(row, column)| (row + column % 2) as f32);
    let x = Operation::from(Counted(Arc::clone(&calls))).lazy(&a);
    let [mean, variance] = Reduction::from(Welford).lazy_many(&x, Axes::keep(1));
    let scores = (&x - mean) / variance.sqrt() + x.min(Axes::keep(1));
    let plan = scores.explain()?;
    assert!(!plan.contains("pass 2") && !plan.contains("temporary"), "{plan}");
    let expected = &a + Array2::from_shape_fn((1, 1024), |(_, column)| (column % 2) as f32 - 1.0);
    assert_relative_eq!(scores.eval()?, Array::from(expected), epsilon = 1e-3);
    assert_eq!(calls.load(Relaxed), a.len());
    Ok(())
}

#[test]
fn reducers_with_one_name_and_other_parameters_stay_apart() -> Result<()> {
    let [twice, thrice] = [2.0, 3.0].map(|factor| sum_of(move |_, x| factor * x));
    let x = [1.0_f32, 2.0];
    assert_eq!((twice.lazy(&x, 0) * 100 + thrice.lazy(&x, 0)).eval()?.item::<f64>()?, 609.0);
    Ok(())
}

#[test]
fn slow_paths_are_taken_and_a_failure_counts_unless_it_is_masked_out() -> Result<()> {
    let careful = sum_of(|m, x| {
        m.fail_if(x < 0.0, "a negative element");
        if m.rare(x > 5.0) { 1000.0 } else { x }
    });
    for device in sample::devices() {
        for axis in 0..2 {
            let mut x = Array2::<f32>::ones((70, 600));
            x[[69, 7]] = 6.0;
            let total = |sums: Expr| device.install(|| sums.sum(..).eval()?.item::<f64>());
            assert_eq!(total(careful.lazy(&x, axis))?, 42_999.0);
            x[[3, 500]] = -1.0;
            assert_eq!(
                total(careful.lazy(&x, axis)).unwrap_err().to_string(),
                "a negative element"
            );
            assert_eq!(total(careful.masked().lazy((&x, x.lazy().greater(0)), axis))?, 42_998.0);
        }
    }
    Ok(())
}

#[test]
fn a_panic_reaches_the_caller_and_spares_the_pool_and_an_update() -> Result<()> {
    let touchy = sum_of(|_, x| if x == 5.0 { panic!("five") } else { x });
    let mut x = Array2::<f32>::ones((2000, 256));
    x[[1900, 3]] = 5.0;
    for device in sample::devices() {
        let mut copy = x.clone();
        let scale = || update(&mut copy, |old| &old / touchy.lazy(&old, Axes::keep(1)));
        let payload = catch_unwind(AssertUnwindSafe(|| device.install(scale))).unwrap_err();
        assert_eq!((payload.downcast_ref(), &copy), (Some(&"five"), &x));
        assert_eq!(device.install(|| sum(&x, ..))?.item::<f32>()?, 512_004.0);
    }
    Ok(())
}

#[test]
fn it_goes_through_a_queue() -> Result<()> {
    let queue = Queue::out_of_order(&Device::default())?;
    let x = queue.submit(Expr::from(array![[1.0, 3.0], [2.0, 8.0]]) + 1);
    let [mean, variance] = queue.submit_all(Reduction::from(Welford).lazy_many(&x, 1));
    assert_eq!(
        (mean.wait()?.to_vec::<f64>()?, variance.wait()?.to_vec::<f64>()?),
        (vec![3.0, 6.0], vec![1.0, 9.0])
    );
    Ok(())
}
