//! Users' functors: the three loops, rare lanes, failures, panics and run-time dispatch.

use std::panic::catch_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ndarray::{Array1, array};
use ufunctor::{
    Array, DType, Device, ErrorKind, Expr, Functor, Isa, LANES, LdexpFunctor, Math, Operation,
    Real, f16, functor, map, update,
};

use crate::sample::devices;

/// Doubles, except that a negative number takes a slow path that negates it. It counts its blocks.
#[derive(Default)]
struct Flagged<const LOADSTORE: bool, const VEC: bool>(Arc<AtomicUsize>);

impl<const LOADSTORE: bool, const VEC: bool> Functor<i32> for Flagged<LOADSTORE, VEC> {
    type Out = i32;
    const SUPPORTS_SG_LOADSTORE: bool = LOADSTORE;
    const SUPPORTS_VEC: bool = VEC;

    fn call(&self, m: &Math, x: i32) -> i32 {
        m.fail_if(x == i32::MIN, "the least integer has no magnitude");
        if m.rare(x < 0) { x.wrapping_neg() } else { x.wrapping_mul(2) }
    }

    fn call_vec(&self, m: &Math, block: &[i32; LANES]) -> [i32; LANES] {
        self.0.fetch_add(1, Relaxed);
        block.map(|x| self.call(m, x))
    }
}

#[test]
fn each_flag_picks_a_loop_that_handles_tails_rare_lanes_and_failures_in_place() {
    fn check<const LOADSTORE: bool, const VEC: bool>(device: &Device) {
        let blocks = Arc::default();
        let functor = Flagged::<LOADSTORE, VEC>(Arc::clone(&blocks));
        let operation = Operation::builder("flagged", functor).on::<i32>().build().unwrap();
        for len in 0..=3 * LANES {
            let mut x =
                Array1::from_shape_fn(len, |i| if i % 41 == 5 { -(i as i32) } else { i as i32 });
            let expected = x.mapv(|x| if x < 0 { -x } else { 2 * x });
            device.install(|| update(&mut x, |x| operation.lazy(x))).unwrap();
            assert_eq!(x, expected);
        }
        assert_eq!(blocks.load(Relaxed) > 0, VEC && device.isa() != Isa::Baseline);
        let error = device.install(|| operation.call(&[1, i32::MIN])).unwrap_err();
        assert_eq!(error.to_string(), "the least integer has no magnitude");
    }
    for device in &devices() {
        check::<false, false>(device);
        check::<true, false>(device);
        check::<true, true>(device);
    }
}

#[test]
fn only_the_block_loop_defers_rare_lanes() {
    /// Counts the calls in which a rare lane was put off.
    struct Deferrals<const LOADSTORE: bool>(Arc<AtomicUsize>);
    impl<const LOADSTORE: bool> Functor<u8> for Deferrals<LOADSTORE> {
        type Out = u8;
        const SUPPORTS_SG_LOADSTORE: bool = LOADSTORE;

        fn call(&self, m: &Math, x: u8) -> u8 {
            self.0.fetch_add(usize::from(!m.rare(true)), Relaxed);
            x
        }
    }
    fn defers<const LOADSTORE: bool>() -> bool {
        let count = Arc::default();
        let builder = Operation::builder("deferrals", Deferrals::<LOADSTORE>(Arc::clone(&count)));
        builder.on::<u8>().build().unwrap().call(&[0_u8; LANES]).unwrap();
        count.load(Relaxed) > 0
    }
    assert!(!defers::<false>());
    assert_eq!(defers::<true>(), Device::current().isa() != Isa::Baseline);
}

struct Affine {
    scale: f64,
}

functor! {
    impl Affine {
        fn affine<T: Real in [f32, f64]>(&self, m: &Math, x: T, shift: T) -> (T, bool) {
            let y = x * T::lit(self.scale) + shift;
            (y, m.signbit(y))
        }
    }
}

#[test]
fn a_functor_broadcasts_promotes_and_fuses() {
    let affine = Operation::from(Affine { scale: 2.0 });
    let column = array![[1_i16], [-3]];
    let [y, is_negative] = affine.lazy_many((&column, &[0.5_f32, 7.0]));
    let y: ndarray::Array2<f32> = is_negative.r#where(0, y).eval().unwrap().try_into().unwrap();
    assert_eq!(y, array![[2.5, 9.0], [0.0, 1.0]]);

    let dtype =
        |x: DType| affine.call_many((Array::zeros(&[1], x).unwrap(), 1)).map(|[y, _]| y.dtype());
    assert_eq!(dtype(DType::BFloat16), Ok(DType::BFloat16));
    assert_eq!(dtype(DType::Int64), Ok(DType::Float64));
    assert!(dtype(DType::Complex64).unwrap_err().to_string().contains("float32, float64"));
    assert_eq!(affine.call(&column).unwrap_err().kind(), ErrorKind::Type);
    assert!(affine.call_many::<3>((1.0, 2.0)).is_err());
    let dropped = affine.call((1.0, 2.0)).unwrap_err();
    assert_eq!(
        dropped.to_string(),
        "the operation has 2 results, not 1; use the method whose name ends in `_many`"
    );
}

#[test]
fn a_functor_has_up_to_eight_inputs_and_four_outputs() {
    struct Pairs;
    functor! {
        impl Pairs {
            fn pairs<T in [i32, f32]>(&self, _: &Math, a: T, b: T, c: T, d: T, e: T, f: T, g: T, h: T) -> (T, T, T, T) {
                (a + b, c + d, e + f, g + h)
            }
        }
    }
    let x = Array::arange(0, 50, 1).unwrap();
    let sums: [Array; 4] = Operation::from(Pairs).call_many((&x, 1, &x, 2, &x, 3, &x, &x)).unwrap();
    assert_eq!(sums.map(|sum| sum.to_vec::<i32>().unwrap()[49]), [50, 51, 52, 98]);
}

#[test]
fn a_closure_may_borrow_and_mix_types() {
    let table = [10.0_f32, 20.0, 30.0, 40.0];
    let (codes, gains) = (array![[0_u8, 3], [2, 1]], array![1.0_f32, 0.25]);
    let y = map!((&codes, &gains), |m, (code, gain)| table[usize::from(code) & 3] * m.sqrt(gain))
        .unwrap();
    assert_eq!(y, array![[10.0, 20.0], [30.0, 10.0]]);
}

#[test]
fn a_panic_in_a_functor_reaches_the_caller_and_leaves_the_library_usable() {
    let x = Array1::from_iter(0..200_000_u32);
    for device in devices() {
        for fatal in [0, 150_000] {
            let work = || map!(&x, |_, x| if x == fatal { panic!("no good") } else { x });
            let payload =
                catch_unwind(std::panic::AssertUnwindSafe(|| device.install(work))).unwrap_err();
            assert_eq!(payload.downcast_ref(), Some(&"no good"));
        }
        assert_eq!(device.install(|| map!(&x, |_, x| x + 1)).unwrap(), &x + 1);
    }
}

#[test]
fn many_threads_can_call_at_once() {
    let x = Array1::from_iter(0..300_000_i64);
    std::thread::scope(|scope| {
        for offset in 0..8 {
            let x = &x;
            scope.spawn(move || {
                for _ in 0..20 {
                    let total = (Expr::from(x) + offset).sum(..).eval().unwrap();
                    assert_eq!(total.item::<i64>().unwrap(), 300_000 * (299_999 + 2 * offset) / 2);
                }
            });
        }
    });
}

#[test]
fn ldexp_takes_every_float_with_every_integer() {
    for float in crate::evaluate::types(DType::is_float) {
        for &integer in DType::ALL.iter().filter(|dtype| dtype.is_integer()) {
            let (x, n) =
                (Array::full(&[1], 1.5, float).unwrap(), Array::full(&[1], 3, integer).unwrap());
            assert_eq!(ufunctor::ldexp(&x, &n).unwrap(), Array::full(&[1], 12.0, float).unwrap());
        }
    }
    assert_eq!(
        ufunctor::ldexp(&[f16::ONE], u64::MAX).unwrap().item::<f16>().unwrap(),
        f16::INFINITY
    );
    assert_eq!(LdexpFunctor.call(&Math::default(), (5e-324, 2097_u16)), 2.0_f64.powi(1023));
}

#[test]
fn kept_plans_neither_confuse_functors_nor_keep_what_they_own() {
    struct Scaled(i32);
    struct Counted(Arc<()>);
    functor! { impl Scaled { fn scaled(&self, _m: &Math, x: i32) -> i32 { x * self.0 } } }
    functor! {
        impl Counted {
            fn counted(&self, _m: &Math, x: i32) -> i32 { x + Arc::strong_count(&self.0) as i32 }
        }
    }
    for factor in 0..40 {
        let product = Operation::from(Scaled(factor)).call(&[3]).unwrap();
        assert_eq!(product.item::<i32>().unwrap(), 3 * factor);
    }
    let token = Arc::new(());
    Operation::from(Counted(Arc::clone(&token))).call(&[3]).unwrap();
    assert_eq!(Arc::strong_count(&token), 1);
}
