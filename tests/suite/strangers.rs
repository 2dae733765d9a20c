//! What a rayon worker picks up while it waits, inside a submission or inside `Device::install`.

use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};
use ufunctor::{DType, Device, Precision, Queue};

/// Long enough that only a hang runs out of it.
const PATIENCE: Duration = Duration::from_secs(30);

fn pool(threads: usize) -> Arc<ThreadPool> {
    Arc::new(ThreadPoolBuilder::new().num_threads(threads).build().unwrap())
}

fn relaxed() -> Device {
    Device::builder().precision(Precision::Relaxed).fp64(false).build().unwrap()
}

fn is_on_the_default_tier() -> bool {
    let root = ufunctor::sqrt(&[4_i64]).unwrap();
    Device::current().precision() == Precision::Strict && root.dtype() == DType::Float64
}

/// Runs `work` on another worker, while this one waits for it in rayon.
fn on_a_thief<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    let (stolen, is_stolen) = mpsc::channel();
    let announced = move || {
        stolen.send(()).unwrap();
        work()
    };
    rayon::join(move || is_stolen.recv_timeout(PATIENCE).unwrap(), announced).1
}

#[test]
fn a_worker_that_waits_inside_a_host_task_takes_up_no_submission() {
    for builder in [Device::builder().threads(2), Device::builder().pool(pool(2))] {
        let queue = Queue::out_of_order(&builder.build().unwrap()).unwrap();
        let ((waiting, is_waiting), (go_on, may_go_on)) = (mpsc::channel(), mpsc::channel::<()>());
        let (answer, answered) = mpsc::channel();
        let first = queue.host_task(move || {
            on_a_thief(move || {
                waiting.send(()).unwrap();
                // This gives a wrong pool the time to start the others.
                _ = may_go_on.recv_timeout(Duration::from_millis(200));
            });
            Ok(answer.send(7).is_ok())
        });
        is_waiting.recv().unwrap();
        let by_channel = queue.host_task(move || {
            drop(go_on);
            Ok(answered.recv_timeout(PATIENCE))
        });
        let by_event = queue.host_task(move || first.wait());
        assert_eq!((by_channel.wait(), by_event.wait()), (Ok(Ok(7)), Ok(true)));
    }
}

#[test]
fn host_tasks_can_use_rayon_while_rayon_jobs_wait_for_them() {
    use rayon::prelude::*;
    let pool = pool(2);
    let queue = Queue::in_order(&Device::builder().pool(pool.clone()).build().unwrap()).unwrap();
    let triangle = |n: u64| {
        let task = move || {
            Ok((1..=n).into_par_iter().sum::<u64>() * rayon::broadcast(|_| ()).len() as u64)
        };
        queue.host_task(task).wait().unwrap()
    };
    assert_eq!(pool.install(|| (1..=100).into_par_iter().map(triangle).sum::<u64>()), 2 * 171_700);
}

#[test]
fn a_job_from_outside_does_not_get_the_device_of_the_worker_that_steals_it() {
    let (pool, (answer, answered)) = (pool(2), mpsc::channel());
    let (outsider, answered) = (pool.clone(), Mutex::new(answered));
    let (of_stranger, own) = pool.install(|| {
        relaxed().install(|| {
            // The thief is busy, so only the waiting worker can run the new job.
            let of_stranger = on_a_thief(|| {
                let job = move || answer.send(is_on_the_default_tier()).unwrap();
                std::thread::spawn(move || outsider.spawn(job)).join().unwrap();
                answered.lock().unwrap().recv_timeout(PATIENCE)
            });
            (of_stranger, Device::current().precision())
        })
    });
    assert_eq!((of_stranger, own), (Ok(true), Precision::Relaxed));
}

#[test]
fn a_job_from_before_install_does_not_get_its_device_and_one_from_inside_does() {
    let precision = || Device::current().precision();
    let inside = || {
        relaxed().install(|| {
            let both = rayon::join(|| relaxed().install(precision), precision);
            (0..5).for_each(|_| _ = rayon::yield_now());
            (both, precision())
        })
    };
    let (own, of_stranger) = pool(1).install(|| rayon::join(inside, is_on_the_default_tier));
    assert_eq!(own, ((Precision::Relaxed, Precision::Relaxed), Precision::Relaxed));
    assert!(of_stranger);
}

#[test]
fn a_host_tasks_tier_does_not_reach_the_jobs_of_another() {
    let pool = pool(3);
    let on = |precision| {
        let device = Device::builder().pool(pool.clone()).precision(precision).build().unwrap();
        Queue::out_of_order(&device).unwrap()
    };
    let ((waiting, is_waiting), (hold, held)) = (mpsc::channel(), mpsc::channel::<()>());
    let fast = on(Precision::Relaxed).host_task(move || {
        on_a_thief(move || {
            waiting.send(()).unwrap();
            _ = held.recv_timeout(PATIENCE);
        });
        Ok(Device::current().precision())
    });
    is_waiting.recv().unwrap();
    let strict = on(Precision::Strict).host_task(|| Ok(on_a_thief(is_on_the_default_tier)));
    assert_eq!(strict.wait(), Ok(true));
    drop(hold);
    assert_eq!(fast.wait(), Ok(Precision::Relaxed));
}
