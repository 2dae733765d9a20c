//! What operations allocate. This is a program of its own because it counts every allocation.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ndarray::{Array2, s};
use ufunctor::{DType, Device, ErrorKind, Expr, f16, update};

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);
static LARGEST_GRANTED: AtomicUsize = AtomicUsize::new(usize::MAX);

struct Counting;

// SAFETY: it hands every request to the system allocator, or refuses it.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > LARGEST_GRANTED.load(Relaxed) {
            return std::ptr::null_mut();
        }
        PEAK.fetch_max(LIVE.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const THREADS: usize = 2;

/// Checks that `work`, on new threads, holds its result and at most 1 MiB per thread besides.
#[track_caller]
fn assert_lean<R: Send>(result_bytes: usize, work: impl FnOnce() -> ufunctor::Result<R> + Send) {
    let device = Device::builder().threads(THREADS).build().unwrap();
    let before = LIVE.load(Relaxed);
    PEAK.store(before, Relaxed);
    std::thread::scope(|scope| scope.spawn(|| device.install(work)).join().unwrap().unwrap());
    let peak = PEAK.load(Relaxed) - before;
    assert!(peak <= result_bytes + (THREADS << 20), "{peak} bytes for a result of {result_bytes}");
}

// One test, since the counters are shared.
#[test]
fn operations_allocate_nothing_of_array_size_but_their_results() {
    const SIDE: usize = 2000;
    const LEN: usize = SIDE * SIDE;
    ufunctor::set_buffer_cache_limit(0);
    let (a, b) = (Array2::<i16>::ones((SIDE, SIDE)), Array2::from_elem((SIDE, 2 * SIDE), f16::ONE));
    let (a, b) = (Expr::from(&a), Expr::from(b.slice(s![..;-1, ..;2])));
    let mixed = (a.t() * &b + a.slice(s![.., ..1]).sqrt()).tanh();

    assert_lean(4 * LEN, || mixed.eval());
    assert_lean(2 * LEN, || (mixed.t().slice(s![..;2]) + 1).eval());
    assert_lean(LEN, || a.astype(DType::Float8E4M3).eval());
    assert_lean(0, || mixed.sum(..).eval());
    assert_lean(0, || mixed.std(0, 0.0).eval());
    assert_lean(LEN, || a.reshape(&[-1, 2]).max(1).eval());
    assert_lean(4 * LEN, || ((&mixed - mixed.mean(0)) / mixed.max(..)).eval());
    let line = a.reshape(&[-1]).slice(s![..LEN / 8]);
    let scans =
        (0..40).map(|k| (&line + k).cumulative_sum(0)).reduce(|sum, scan| sum + scan).unwrap();
    assert_lean(4 * LEN, || scans.eval());

    let (mut x, mut y) = (Array2::<f64>::zeros((SIDE, SIDE)), Array2::<f32>::zeros((SIDE, SIDE)));
    assert_lean(0, || mixed.eval_into(x.view_mut().reversed_axes()));
    assert_lean(0, || mixed.eval_into_where(&mut x, a.greater(0)));
    assert_lean(0, || update((&mut x, &mut y), |(x, y)| (&x * &y + &b, y - x.mean(1))));
    let mut n = Array2::<i32>::ones((SIDE, SIDE));
    assert_lean(0, || update(&mut n, |n| n.pow(5).pow(a.astype(DType::Uint8)).hardtanh(0.0, 9.0)));

    LARGEST_GRANTED.store(LEN, Relaxed);
    assert_eq!(mixed.eval().unwrap_err().kind(), ErrorKind::Size);
    LARGEST_GRANTED.store(usize::MAX, Relaxed);

    ufunctor::set_buffer_cache_limit(usize::MAX);
    drop(mixed.eval());
    assert_lean(0, || mixed.eval());
    let kept = LIVE.load(Relaxed);
    ufunctor::set_buffer_cache_limit(0);
    assert!(LIVE.load(Relaxed) < kept - 3 * LEN);
}
