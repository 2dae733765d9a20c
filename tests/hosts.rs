//! Living in someone else's process: forks, and floating-point modes. This is a program of its own,
//! so that no other test holds a lock of the standard library at a fork.

#![allow(unsafe_code)]
#![cfg(unix)]

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use rayon::ThreadPoolBuilder;
use ufunctor::{Array, DType, Device, ErrorKind, Expr, Formula, Queue, bf16, parallel_for};

/// Long enough that only a hang runs out of it.
const PATIENCE: Duration = Duration::from_secs(20);

/// Starting a thread takes a lock of the standard library, so the tests take turns.
static TURN: Mutex<()> = Mutex::new(());

fn take_turn() -> impl Drop {
    TURN.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

#[track_caller]
fn assert_passes_in_a_child(check: impl FnOnce()) {
    // SAFETY: the child never returns to the test harness.
    unsafe {
        let (child, mut status) = (libc::fork(), 0);
        if child == 0 {
            libc::alarm(2 * PATIENCE.as_secs() as u32);
            libc::_exit(catch_unwind(AssertUnwindSafe(check)).is_err().into());
        }
        assert_eq!(libc::waitpid(child, &raw mut status, 0), child);
        assert_eq!(status, 0, "the child failed or hung");
    }
}

/// Runs a kernel on the current device that does not go on until two threads are inside it.
fn assert_runs_in_parallel() {
    let (threads, since) = (Mutex::new(HashSet::new()), Instant::now());
    let meet = || {
        threads.lock().unwrap().insert(thread::current().id());
        while threads.lock().unwrap().len() < 2 && since.elapsed() < PATIENCE {
            thread::yield_now();
        }
        true
    };
    parallel_for!([400_000], |_, [i]| i % 1000 == 0 && meet()).unwrap();
    assert!(threads.into_inner().unwrap().len() >= 2);
}

fn triangle(n: i64) -> Expr<'static> {
    Expr::from(Array::arange(1, n + 1, 1).unwrap()).sum(0)
}

#[test]
fn a_child_has_threads_and_queues_on_every_kind_of_device() {
    let _turn = take_turn();
    let pool = Arc::new(ThreadPoolBuilder::new().num_threads(2).build().unwrap());
    let builders = [Device::builder(), Device::builder().threads(3), Device::builder().pool(pool)];
    for device in builders.map(|builder| builder.build().unwrap()) {
        let queue = Queue::in_order(&device).unwrap();
        let check = || {
            if device.compute_units() > 1 {
                device.install(assert_runs_in_parallel);
            }
            for queue in [queue.clone(), Queue::out_of_order(&device).unwrap()] {
                assert_eq!(queue.submit(triangle(1000)).wait().unwrap().item(), Ok(500_500_i64));
                queue.wait().unwrap();
            }
        };
        check();
        assert_passes_in_a_child(|| {
            check();
            assert_passes_in_a_child(check);
        });
        check();
    }
}

#[test]
fn a_child_of_a_rayon_worker_does_not_count_on_that_pool() {
    let _turn = take_turn();
    if Device::default().compute_units() > 1 {
        let pool = ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        pool.broadcast(|_| ());
        pool.install(|| assert_passes_in_a_child(assert_runs_in_parallel));
    }
}

#[test]
fn a_submission_that_a_fork_leaves_behind_fails_in_the_child_alone() {
    let _turn = take_turn();
    let queue = Queue::in_order(&Device::builder().threads(1).build().unwrap()).unwrap();
    let done = queue.submit(triangle(4));
    done.wait().unwrap();
    let (hold, held) = mpsc::channel::<()>();
    let running = queue.host_task(move || Ok(Array::scalar(held.recv().is_err())));
    let waiting = queue.submit(triangle(3));
    assert_passes_in_a_child(|| {
        for event in [&running, &waiting, &queue.submit(waiting.lazy() + 1)] {
            let error = event.wait().unwrap_err();
            assert!(error.kind() == ErrorKind::Kernel && error.to_string().contains("fork"));
        }
        assert_eq!(queue.submit(done.lazy() + 1).wait().unwrap().item(), Ok(11_i64));
    });
    drop(hold);
    assert_eq!(waiting.wait().unwrap().item(), Ok(6_i64));
}

#[test]
fn a_fork_during_other_threads_calls_leaves_no_lock_held() {
    let _turn = take_turn();
    let device = Device::builder().threads(2).build().unwrap();
    let (queue, stop) = (Queue::out_of_order(&device).unwrap(), AtomicBool::new(false));
    let (formula, ones) = (Formula::parse("sum(a + 1)").unwrap(), vec![1_i32; 40_000]);
    let calls: [&(dyn Fn() + Sync); 3] = [
        &|| drop(Array::zeros(&[1 << 17], DType::Uint8)),
        &|| assert_eq!(formula.eval(&[("a", (&[1]).into())]).unwrap().item(), Ok(2_i64)),
        &|| assert_eq!(queue.submit(triangle(3)).wait().unwrap().item(), Ok(6_i64)),
    ];
    let call_all = || {
        calls.iter().for_each(|call| call());
        let sum = device.install(|| ufunctor::sum(ufunctor::exp2(&ones)?, 0));
        assert_eq!(sum.unwrap().item(), Ok(80_000.0));
    };
    call_all();
    thread::scope(|scope| {
        let (started, all_started) = mpsc::channel::<()>();
        for call in calls.into_iter().chain([&call_all as &(dyn Fn() + Sync)]) {
            let (stop, started) = (&stop, started.clone());
            scope.spawn(move || {
                drop(started);
                while !stop.load(Relaxed) {
                    call();
                }
            });
        }
        drop(started);
        _ = all_started.recv();
        let forks = || (0..100).for_each(|_| assert_passes_in_a_child(call_all));
        let outcome = catch_unwind(AssertUnwindSafe(forks));
        stop.store(true, Relaxed);
        outcome.unwrap();
    });
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod float_modes {
    use std::arch::asm;
    use std::hint::black_box;

    use super::*;

    /// The bits that flush subnormal operands and results, and the bits that round towards zero.
    const MODES: [u64; 2] =
        if cfg!(target_arch = "x86_64") { [0x8040, 0x6000] } else { [1 << 24, 3 << 22] };

    /// Flips these bits of the control register, and gives what it held, without exception flags.
    fn flip(bits: u64) -> u64 {
        let mut old = 0_u64;
        // SAFETY: the tests do no arithmetic of their own until they flip the bits back.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            {
                asm!("stmxcsr [{}]", in(reg) &raw mut old);
                asm!("ldmxcsr [{}]", in(reg) &(old ^ bits));
                old &= !0x3f;
            }
            #[cfg(target_arch = "aarch64")]
            {
                asm!("mrs {}, fpcr", inout(reg) old);
                asm!("msr fpcr, {}", in(reg) old ^ bits);
            }
        }
        old
    }

    /// Runs `work` in a mode, and checks that it leaves the thread in that mode.
    fn in_mode<R>(bits: u64, work: impl FnOnce() -> R) -> R {
        let before = flip(bits);
        let result = black_box(black_box(work)());
        assert_eq!(flip(bits), before ^ bits);
        result
    }

    fn bits(array: Array) -> Vec<u32> {
        array.to_vec::<f32>().unwrap().into_iter().map(f32::to_bits).collect()
    }

    #[test]
    fn neither_the_callers_mode_nor_the_workers_changes_a_result() {
        let _turn = take_turn();
        // Three quarters of 4n + 1 least subnormals is 3n + 1 of them, rounded to nearest.
        let x: Vec<f32> = (0..1_000_000).map(|n| f32::from_bits(4 * n + 1)).collect();
        let expected: Vec<u32> = (0..1_000_000).map(|n| 3 * n + 1).collect();
        for mode in MODES {
            // Threads inherit the mode of the one that starts them.
            let pool = in_mode(mode, || ThreadPoolBuilder::new().num_threads(2).build().unwrap());
            for builder in [Device::builder().threads(3), Device::builder().pool(Arc::new(pool))] {
                let device = builder.build().unwrap();
                let queue = in_mode(mode, || Queue::in_order(&device).unwrap());
                let results = || {
                    device.install(|| {
                        [
                            ufunctor::multiply(&x, 0.75),
                            (Expr::from(&x) * 0.75).eval(),
                            ufunctor::map!(ndarray::aview1(&x), |_, x| x * 0.75).map(Array::from),
                            queue.submit(Expr::from(x.clone()) * 0.75).wait(),
                        ]
                    })
                };
                for result in in_mode(mode, results).into_iter().chain(results()) {
                    assert!(bits(result.unwrap()) == expected);
                }
            }
        }
    }

    #[test]
    fn scalars_tables_formulas_and_text_keep_their_subnormals() {
        let _turn = take_turn();
        let (least, flush) = (f32::from_bits(1), MODES[0]);
        let tiny = Array::from([least]);
        let scaled = in_mode(flush, || ufunctor::multiply(&[3.0_f32], black_box(least)));
        assert_eq!(bits(scaled.unwrap()), [3]);
        let looked_up = in_mode(flush, || ufunctor::sin(&[bf16::from_bits(5)]));
        assert_eq!(looked_up.unwrap().item::<bf16>().unwrap().to_bits(), 5);
        let folded = in_mode(flush, || Formula::parse("5e-324 * 3")?.eval(&[])?.item::<f64>());
        assert_eq!(folded.unwrap().to_bits(), 3);
        assert_eq!(in_mode(flush, || tiny.item::<f64>()), Ok(1.401298464324817e-45));
        assert_eq!(in_mode(flush, || tiny.to_string()), "[1.e-45]");
        let subnormal = Array::from([5e-324]);
        assert!(in_mode(flush, || subnormal != Array::from([0.0])));
        let info = in_mode(flush, || black_box(DType::Float64).finfo().unwrap());
        assert_eq!(info.smallest_subnormal.to_bits(), 1);
    }
}
