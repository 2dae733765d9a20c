//! Devices: what they report, their three levels of double precision, and their threads.

use std::collections::HashSet;
use std::sync::{Arc, Barrier, Mutex};
use std::thread;

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use ufunctor::DType::*;
use ufunctor::{
    Array, Aspect, Complex, DType, Device, ErrorKind, Expr, Isa, Math, Operation, Precision, Queue,
    Real, Result, functor, map, parallel_for,
};

fn relaxed() -> Device {
    Device::builder().precision(Precision::Relaxed).build().unwrap()
}

fn without_fp64() -> Device {
    Device::builder().fp64(false).build().unwrap()
}

fn dtype(result: Result<Array>) -> DType {
    result.unwrap().dtype()
}

#[track_caller]
fn assert_needs_fp64<T: std::fmt::Debug>(result: Result<T>) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Device, "{error}");
    assert!(error.to_string().contains("fp64 aspect"), "{error}");
}

struct Tanh;

functor! {
    impl Tanh {
        fn own_tanh<T: Real in [f32, f64]>(&self, m: &Math, x: T) -> T {
            m.tanh(x)
        }
    }
}

struct Widen;

functor! {
    impl Widen {
        fn widen(&self, _: &Math, x: f32) -> f64 {
            x.into()
        }
    }
}

#[test]
fn each_level_reports_its_aspects_and_extensions() {
    let names = |device: &Device| Vec::from_iter(device.aspects().iter().map(Aspect::to_string));
    assert_eq!(names(&Device::default()), ["cpu", "fp16", "fp64", "queue_profiling"]);
    assert_eq!(names(&without_fp64()), ["cpu", "fp16", "queue_profiling"]);
    assert!(relaxed().has(Aspect::Fp64) && !without_fp64().has(Aspect::Fp64));

    assert_eq!(Device::default().extensions(), ["cl_khr_fp16", "cl_khr_fp64"]);
    assert_eq!(relaxed().extensions(), ["cl_khr_fp16", "cl_amd_fp64"]);
    let neither = Device::builder().precision(Precision::Relaxed).fp64(false).build().unwrap();
    assert_eq!(neither.extensions(), ["cl_khr_fp16"]);
}

#[test]
fn a_device_says_what_it_supports_and_how_accurately() {
    let strict = Device::default();
    assert_eq!(strict.error_bound("add", &[Int8, Uint8]), Ok(0.0));
    assert_eq!(strict.error_bound("less", &[Float32, Float32]), Ok(0.0));
    assert_eq!(strict.error_bound("add", &[Int8, Float32]), Ok(0.5));
    assert_eq!(strict.error_bound("exp", &[Int8]), Ok(0.5));
    let bound = |device: &Device| device.error_bound("tanh", &[Float32]).unwrap();
    assert!(0.5 < bound(&strict) && bound(&strict) <= 1.0);
    assert!(bound(&strict) < bound(&relaxed()) && bound(&relaxed()) <= 4.0);

    let refusal = |name, types: &[DType]| strict.error_bound(name, types).unwrap_err();
    assert_eq!(refusal("bitwise_and", &[Float32, Float32]).kind(), ErrorKind::Type);
    assert_eq!(refusal("exp", &[]).kind(), ErrorKind::Type);
    assert!(refusal("sqroot", &[Float32]).to_string().contains("`sqrt`"));
    assert_needs_fp64(without_fp64().error_bound("exp", &[Complex128]));
}

#[test]
fn without_fp64_promotion_and_defaults_stop_at_single_precision() {
    let (long, single) = (&[1_i64, 4], &[1.0_f32, 4.0]);
    let x = Expr::from(long);
    let real = [
        &x + single,
        &x + &[1_u64, 4],
        &x / &x,
        &x * 0.5,
        x.sqrt(),
        x.mean(0),
        x.var(0, 0.0),
        x.std(0, 0.0),
        x.nanmean(0),
        Expr::from(0.5),
        Expr::from(2).exp(),
        Operation::from(Tanh).lazy(long),
    ];
    let unit = [Complex::new(0.0_f32, 1.0)];
    let complex = [&x * Complex::new(0.0, 1.0), &x + &unit];
    let groups = [(&real[..], Float64, Float32), (&complex[..], Complex128, Complex64)];
    for (exprs, with, without) in groups {
        for (index, expr) in exprs.iter().enumerate() {
            assert_eq!(dtype(expr.eval()), with, "{with} case {index}");
            assert_eq!(dtype(without_fp64().install(|| expr.eval())), without, "case {index}");
        }
    }
    without_fp64().install(|| {
        assert_eq!(ufunctor::sqrt(long).unwrap().to_vec::<f32>().unwrap(), [1.0, 2.0]);
        assert_eq!(ufunctor::mean(long, 0).unwrap().item::<f32>(), Ok(2.5));
        assert_eq!(dtype(ufunctor::sum(long, 0)), Int64);
        assert_eq!(dtype(ufunctor::concat([Expr::from(long), single.into()], 0)), Float32);
        assert_eq!(ufunctor::result_type(&[Int32, Float32], &[]), Float32);
    });
}

#[test]
fn without_fp64_a_double_is_an_error_that_names_the_aspect() {
    let (double, single) = (ndarray::array![1.0_f64], ndarray::array![1.0_f32]);
    without_fp64().install(|| {
        assert_needs_fp64(ufunctor::add(&double, &double));
        assert_needs_fp64(ufunctor::abs(&[Complex::new(3.0_f64, 4.0)]));
        assert_needs_fp64(ufunctor::sum(&double, 0));
        assert_needs_fp64(ufunctor::argmax(&double, 0));
        assert_needs_fp64(ufunctor::cumulative_sum(&double, 0));
        assert_needs_fp64(ufunctor::astype(&single, Float64));
        assert_needs_fp64(ufunctor::astype(&double, Float32));
        assert_needs_fp64(Expr::from(&single).sum(0).with_dtype(Float64).eval());
        assert_needs_fp64(Expr::from(&single).exp().eval_into(&mut double.clone()));
        assert_needs_fp64(Array::ones(&[2], Float64));
        assert_needs_fp64(Array::arange(0.0_f64, 1.0, 0.5));
        assert_needs_fp64(Array::linspace(0.0, 1.0, 3, Float64));
        assert_needs_fp64(Operation::from(Tanh).call(&double));
        assert_needs_fp64(Operation::from(Widen).call(&single));
        assert_needs_fp64(map!(&double, |_, x| x as f32));
        assert_needs_fp64(parallel_for!([2], |_, [i]| f64::from(i)));
    });
    let queue = Queue::in_order(&without_fp64()).unwrap();
    assert_needs_fp64(queue.submit(Expr::from(&[1.0_f64]).exp()).wait());
}

#[test]
fn without_fp64_ranges_keep_their_values() {
    let values = |array: Result<Array>| array.unwrap().to_vec::<f32>().unwrap();
    without_fp64().install(|| {
        assert_eq!(values(Array::arange(0.0_f32, 1.0, 0.25)), [0.0, 0.25, 0.5, 0.75]);
        assert_eq!(values(Array::linspace(1.0, 2.0, 3, Float32)), [1.0, 1.5, 2.0]);
    });
}

#[test]
fn users_kernels_get_the_devices_tier() {
    let x = ndarray::Array::from_iter((0..4096).map(|i| i as f32 / 1024.0));
    let on = |device: Device| {
        device.install(|| {
            let builtin = ufunctor::tanh(&x).unwrap().to_vec::<f32>().unwrap();
            assert_eq!(Operation::from(Tanh).call(&x).unwrap().to_vec::<f32>().unwrap(), builtin);
            assert_eq!(map!(&x, |m, x| m.tanh(x)).unwrap().to_vec(), builtin);
            let indexed = parallel_for!([x.len()], |m, [i]| m.tanh(i as f32 / 1024.0));
            assert_eq!(indexed.unwrap().to_vec(), builtin);
            builtin
        })
    };
    let fast = on(relaxed());
    assert_ne!(on(Device::default()), fast);
    for (&x, y) in x.iter().zip(fast) {
        let exact = f64::from(x).tanh();
        let ulp = f64::from((exact as f32).next_up() - exact as f32);
        assert!((f64::from(y) - exact).abs() <= 4.0 * ulp, "tanh({x}) = {y}");
    }
}

#[test]
fn an_instruction_set_that_the_cpu_lacks_is_an_error() {
    let all = [Isa::Baseline, Isa::Avx2, Isa::Avx512, Isa::Neon];
    let (present, absent): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|&isa| Isa::available().any(|available| available == isa));
    assert!(!absent.is_empty());
    for isa in absent {
        let error = Device::builder().isa(isa).build().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Device);
        assert!(error.to_string().contains(isa.name()), "{error}");
    }
    for isa in present {
        let device = Device::builder().isa(isa).build().unwrap();
        assert!(device.isa() == isa && device.name().contains(isa.name()));
    }
}

#[test]
fn a_thread_count_out_of_range_is_an_error() {
    for threads in [0, 1025, usize::MAX] {
        let error = Device::builder().threads(threads).build().unwrap_err();
        assert!(error.to_string().contains(&threads.to_string()), "{error}");
    }
}

#[test]
fn two_devices_work_at_once() {
    let (x, barrier) = (vec![9_i32; 200_000], Barrier::new(2));
    let root_on = |has_fp64| {
        Device::builder().threads(2).fp64(has_fp64).build().unwrap().install(|| {
            barrier.wait();
            let roots = ufunctor::sqrt(&x);
            barrier.wait();
            roots.unwrap()
        })
    };
    let (double, single) = thread::scope(|scope| {
        let other = scope.spawn(|| root_on(false));
        (root_on(true), other.join().unwrap())
    });
    assert_eq!(double.to_vec::<f64>().unwrap(), vec![3.0; x.len()]);
    assert_eq!(single.to_vec::<f32>().unwrap(), vec![3.0; x.len()]);
}

#[test]
fn install_nests_and_is_undone_by_a_panic() {
    relaxed().install(|| {
        let inner = || without_fp64().install(|| std::panic::resume_unwind(Box::new(())));
        std::panic::catch_unwind(inner).unwrap_err();
        assert_eq!(Device::current().extensions(), ["cl_khr_fp16", "cl_amd_fp64"]);
    });
    assert_eq!(Device::current().precision(), Precision::Strict);
}

#[test]
fn work_stays_on_the_caller_and_the_users_pool() {
    let pool = Arc::new(ThreadPoolBuilder::new().num_threads(3).build().unwrap());
    let mut allowed: HashSet<_> = pool.broadcast(|_| thread::current().id()).into_iter().collect();
    allowed.insert(thread::current().id());
    let threads_used = || {
        let used = Mutex::new(HashSet::new());
        let note = |i| i % 1000 == 0 && used.lock().unwrap().insert(thread::current().id());
        parallel_for!([400_000], |_, [i]| note(i)).unwrap();
        used.into_inner().unwrap()
    };
    let device = Device::builder().pool(Arc::clone(&pool)).build().unwrap();
    assert_eq!(device.compute_units(), 3);
    assert!(device.install(threads_used).is_subset(&allowed));
    assert!(pool.install(threads_used).is_subset(&allowed));

    let alone = Device::builder().threads(1).build().unwrap().install(threads_used);
    assert_eq!(alone, HashSet::from([thread::current().id()]));
}

#[test]
fn calls_nest_inside_rayon() {
    let x = Vec::from_iter(0..200_000_i64);
    for threads in [1, 3] {
        let pool = Arc::new(ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
        let builders =
            [Device::builder(), Device::builder().threads(2), Device::builder().pool(pool.clone())];
        for device in builders.map(|builder| builder.build().unwrap()) {
            let check = |factor: i64| {
                let sum = device.install(|| (Expr::from(&x) * factor).sum(0).eval());
                assert_eq!(sum.unwrap().item::<i64>(), Ok(factor * 199_999 * 100_000));
            };
            pool.install(|| (0..8).into_par_iter().for_each(check));
        }
    }
}
