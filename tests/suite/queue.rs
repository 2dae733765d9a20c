//! Queues, events and `parallel_for!`.

use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::thread;

use rand::Rng;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use ufunctor::{
    Array, Device, ErrorKind, Event, Expr, Math, Operation, Queue, Result, functor, parallel_for,
};

fn device(threads: usize) -> Device {
    Device::builder().threads(threads).build().unwrap()
}

fn out_of_order(threads: usize) -> Queue {
    Queue::out_of_order(&device(threads)).unwrap()
}

fn device_on_pool(threads: usize) -> (Device, Arc<ThreadPool>) {
    let pool = Arc::new(ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    (Device::builder().pool(Arc::clone(&pool)).build().unwrap(), pool)
}

/// A submission that gives `value` once the sender is dropped.
fn gate(queue: &Queue, value: i64) -> (mpsc::Sender<()>, Event) {
    let (sender, receiver) = mpsc::channel();
    let event = queue.host_task(move || {
        _ = receiver.recv();
        Ok(Array::scalar(value))
    });
    (sender, event)
}

fn number(event: &Event) -> i64 {
    event.wait().unwrap().item().unwrap()
}

fn mismatched_shapes() -> Expr<'static> {
    Expr::from(&[1, 2]) + &[1, 2, 3]
}

/// A panic that prints nothing.
fn panic_quietly(message: &'static str) -> ! {
    std::panic::resume_unwind(Box::new(message))
}

#[test]
fn a_pending_operand_holds_back_its_reader_and_not_the_submitter() {
    let queue = out_of_order(2);
    let (hold, seven) = gate(&queue, 7);
    let [next, square] = queue.submit_all([seven.lazy() + 1, seven.lazy() * &seven]);
    assert_eq!(number(&queue.submit(Array::scalar(3_i64).into())), 3);
    assert!(next.try_wait().is_none() && next.started().is_none() && next.ended().is_none());

    drop(hold);
    assert_eq!((seven.lazy() - 2).eval().unwrap().item::<i64>(), Ok(5));
    assert_eq!((number(&next), number(&square)), (8, 49));
    assert_eq!(next.try_wait().unwrap().unwrap().item::<i64>(), Ok(8));
    let times = [Some(next.submitted()), seven.ended(), next.started(), next.ended()];
    assert!(times.map(Option::unwrap).is_sorted());
}

#[test]
fn an_operand_shared_at_every_level_is_searched_once() {
    let queue = out_of_order(1);
    let one = queue.submit(Array::scalar(1_i64).into());
    let doubled = (0..60).fold(one.lazy(), |sum, _| &sum + &sum);
    assert_eq!(number(&queue.submit(doubled)), 1 << 60);
}

#[test]
fn independent_submissions_overlap() {
    let (queue, barrier) = (out_of_order(3), Arc::new(Barrier::new(3)));
    let (hold, start) = gate(&queue, 0);
    let meet = |barrier: Arc<Barrier>| {
        queue.after([&start]).host_task(move || Ok(barrier.wait().is_leader()))
    };
    let events = [barrier.clone(), barrier.clone(), barrier].map(meet);
    drop(hold);
    assert_eq!(events.iter().filter(|event| event.wait().unwrap()).count(), 1);
}

#[test]
fn an_in_order_queue_keeps_its_order_and_outlives_failures() {
    let (queue, order) = (Queue::in_order(&device(4)).unwrap(), Arc::new(Mutex::new(Vec::new())));
    for index in 0..500 {
        let order = Arc::clone(&order);
        queue.host_task(move || {
            order.lock().unwrap().push(index);
            if index % 7 == 3 { panic_quietly("unlucky") } else { Ok(()) }
        });
    }
    assert_eq!(queue.wait().unwrap_err().to_string(), "a submission panicked: unlucky");
    assert_eq!(*order.lock().unwrap(), Vec::from_iter(0..500));
    assert_eq!(queue.wait(), Ok(()));
}

#[test]
fn a_failure_reaches_every_dependant_and_nothing_else() {
    let (queue, other) = (out_of_order(2), out_of_order(1));
    let failed = queue.submit(mismatched_shapes());
    let reader = queue.submit(failed.lazy() + 1);
    let follower = other.after([&reader]).host_task(|| -> Result<()> { unreachable!() });

    let cause = failed.wait().unwrap_err();
    assert_eq!(cause.kind(), ErrorKind::Shape);
    assert_eq!(failed.lazy().eval().unwrap_err(), cause);
    for error in [reader.wait().unwrap_err(), follower.wait().unwrap_err()] {
        assert_eq!(error.kind(), ErrorKind::Kernel);
        assert_eq!(error.to_string(), format!("a dependency failed: {cause}"));
    }
    assert_eq!(number(&queue.submit(Expr::from(2) + 3)), 5);
}

struct Fragile;

functor! {
    impl Fragile {
        fn fragile(&self, _: &Math, x: i32) -> i32 {
            if x == 199_999 { panic_quietly("too large") } else { x }
        }
    }
}

#[test]
fn a_panicking_functor_fails_its_event() {
    let (queue, fragile) = (out_of_order(2), Operation::from(Fragile));
    let submit = |len| queue.submit(fragile.lazy(Array::arange(0, len, 1).unwrap()).sum(0));
    let error = submit(200_000).wait().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Kernel);
    assert!(error.to_string().contains("too large"), "{error}");
    assert_eq!(number(&submit(1000)), 999 * 500);
}

#[test]
fn a_panic_in_a_destructor_is_contained() {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            // The queue leaks this second payload, so it is one that takes no memory.
            std::panic::resume_unwind(Box::new(()))
        }
    }
    let (queue, bomb) = (out_of_order(1), Bomb);
    let thrown = queue.host_task(|| -> Result<()> { std::panic::resume_unwind(Box::new(Bomb)) });
    let skipped = queue.after([&thrown]).host_task(move || {
        std::mem::forget(bomb);
        Ok(())
    });
    assert_eq!(skipped.wait().unwrap_err().kind(), ErrorKind::Kernel);
    assert_eq!(queue.host_task(|| Ok(1)).wait(), Ok(1));
}

#[test]
fn an_event_wakes_the_task_that_awaits_it() {
    struct Signal(mpsc::Sender<()>);
    impl Wake for Signal {
        fn wake(self: Arc<Self>) {
            self.0.send(()).unwrap();
        }
    }
    let (hold, event) = gate(&out_of_order(1), 4);
    let (sender, woken) = mpsc::channel();
    let waker = Waker::from(Arc::new(Signal(sender)));
    let mut context = Context::from_waker(&waker);
    let mut future = pin!(async { event.await?.item::<i64>() });
    assert!(future.as_mut().poll(&mut context).is_pending());
    assert!(future.as_mut().poll(&mut context).is_pending());
    drop(hold);
    woken.recv().unwrap();
    assert_eq!(future.poll(&mut context), Poll::Ready(Ok(4)));
}

#[test]
fn work_outlives_its_queue_device_inputs_and_events() {
    let (queue, (sender, receiver)) = (Queue::in_order(&device(1)).unwrap(), mpsc::channel());
    let (hold, start) = gate(&queue, 10);
    let sum = queue.submit((start.lazy() + Array::arange(0, 4, 1).unwrap()).sum(0));
    drop(queue.host_task(move || Ok(sender.send(number(&sum)))));
    drop((queue, start));
    drop(hold);
    assert_eq!(receiver.recv(), Ok(46));
}

#[test]
fn an_ended_submission_releases_its_inputs() {
    let (queue, token) = (Queue::in_order(&device(2)).unwrap(), Arc::new(()));
    let (captured, returned) = (Arc::clone(&token), Arc::clone(&token));
    let first = queue.host_task(move || Ok(returned));
    let second = queue.after([&first]).host_task(move || Ok(Arc::strong_count(&captured)));
    drop(first);
    second.wait().unwrap();
    assert_eq!(Arc::strong_count(&token), 1);

    // Writing to an array moves it only if it is still shared.
    let mut input = Array::arange(0, 100, 1).unwrap();
    let address = input.as_slice::<i32>().unwrap().as_ptr();
    let event = queue.submit(Expr::from(input.clone()) + 1);
    event.wait().unwrap();
    input += 1;
    assert_eq!(input.as_slice::<i32>().unwrap().as_ptr(), address);
}

#[test]
fn waiting_inside_a_one_thread_pool_does_not_deadlock() {
    let (device, pool) = device_on_pool(1);
    let (queue, other) = (Queue::in_order(&device).unwrap(), out_of_order(1));
    pool.install(|| {
        let sum = queue.submit(Expr::from(Array::arange(0, 200_000, 1).unwrap()).sum(0));
        let elsewhere = other.submit(sum.lazy() + 100_000);
        assert_eq!(number(&queue.submit(elsewhere.lazy() * 2)), 40_000_000_000);
        let last = queue.host_task(|| Ok(()));
        queue.wait().unwrap();
        assert_eq!(last.try_wait(), Some(Ok(())));
    });
}

#[test]
fn a_submission_can_wait_for_another_on_one_thread() {
    let queue = out_of_order(1);
    let inner = queue.clone();
    let outer = queue.host_task(move || (inner.submit(Expr::from(20) + 1).lazy() * 2).eval());
    assert_eq!(number(&outer), 42);
}

#[test]
fn a_wait_that_could_never_end_is_an_error() {
    let queue = Queue::in_order(&device(2)).unwrap();
    let (first, second) = (queue.clone(), queue.clone());
    let on_itself = queue.host_task(move || first.wait());
    let on_a_later_one = queue.host_task(move || second.host_task(|| Ok(())).wait());
    for event in [on_itself, on_a_later_one] {
        assert!(event.wait().unwrap_err().to_string().contains("cannot wait for itself"));
    }
}

#[test]
fn submissions_run_on_the_queues_device_and_get_help_from_the_users_pool() {
    let (device, pool) = device_on_pool(3);
    let observe = move || {
        let runner = thread::current().id();
        let is_allowed =
            || thread::current().id() == runner || pool.current_thread_index().is_some();
        let allowed = parallel_for!([400_000], |_, [i]| i % 1000 != 0 || is_allowed())?;
        Ok((Device::current().compute_units(), allowed.iter().all(|&is_allowed| is_allowed)))
    };
    assert_eq!(Queue::in_order(&device).unwrap().host_task(observe).wait(), Ok((3, true)));
}

#[test]
fn rayon_jobs_can_submit_and_wait() {
    let (device, pool) = device_on_pool(3);
    let queue = Queue::in_order(&device).unwrap();
    let square = |n: i64| number(&queue.submit(Expr::from(n).square()));
    assert_eq!(pool.install(|| (1..=200).into_par_iter().map(square).sum::<i64>()), 2_686_700);
}

#[test]
fn long_chains_run_fail_and_drop_without_recursion() {
    const LINKS: usize = 100_000;
    let (queue, runs) = (out_of_order(1), Arc::new(AtomicUsize::new(0)));
    let (linking, counted) = (queue.clone(), Arc::clone(&runs));
    let chain = move |first: Event<usize>| {
        (0..LINKS).fold(first, |previous, _| {
            let runs = Arc::clone(&counted);
            linking.after([&previous]).host_task(move || {
                runs.fetch_add(1, SeqCst);
                Ok(previous.wait()? + 1)
            })
        })
    };
    // The only runner is busy building the chain, so its wait meets every link unfinished.
    let (inner, build) = (queue.clone(), chain.clone());
    assert_eq!(queue.host_task(move || build(inner.host_task(|| Ok(0))).wait()).wait(), Ok(LINKS));

    let inner = queue.clone();
    let doomed =
        queue.host_task(move || Ok(chain(inner.host_task(|| panic_quietly("first link")))));
    let doomed = doomed.wait().unwrap();
    let message = doomed.wait().unwrap_err().to_string();
    assert_eq!(message, "a dependency failed: a submission panicked: first link");
    assert_eq!((runs.load(SeqCst), Arc::strong_count(&runs)), (LINKS, 1));
}

/// An event, and its value by plain arithmetic, or `None` if it must fail.
type Predicted = (Event, Option<i64>);

/// Submits nodes whose operands and dependencies are recent nodes of any thread.
fn grow_graph(seed: u64, queues: &[Queue], nodes: &Mutex<Vec<Predicted>>) {
    let mut rng = crate::sample::rng(seed);
    let mut below = |bound: usize| rng.random_range(0..bound);
    for _ in 0..250 {
        let [(a, x), (b, y), (before, z)] = [(); 3].map(|()| {
            let nodes = nodes.lock().unwrap();
            nodes[nodes.len() - 1 - below(nodes.len().min(12))].clone()
        });
        let queue = &queues[below(queues.len())];
        let sum = x.zip(y).map(|(x, y)| x.wrapping_add(y));
        let (event, value) = match below(40) {
            0 => (queue.submit(mismatched_shapes()), None),
            1 => (queue.host_task(|| panic_quietly("planned")), None),
            leaf @ 2..14 => (queue.submit(Array::scalar(leaf as i64).into()), Some(leaf as i64)),
            14..20 => (queue.host_task(move || (a.lazy() + &b).eval()), sum),
            20..28 => {
                let event = queue.after([&before]).submit(a.lazy() + &b);
                let check = queue.after([&event]);
                let later = event.clone();
                let ordered = check.host_task(move || {
                    assert!(before.ended().unwrap() <= later.started().unwrap());
                    later.wait()
                });
                (ordered, z.and(sum))
            }
            _ => (queue.submit(a.lazy() + &b), sum),
        };
        if below(16) == 0 {
            assert_eq!(event.wait().is_ok(), value.is_some(), "seed {seed}");
        }
        nodes.lock().unwrap().push((event, value));
    }
}

#[test]
fn random_graphs_from_many_threads_match_plain_arithmetic() {
    for round in 0..4 {
        let (shared, pool) = device_on_pool(1 + round % 2);
        let queues = [
            out_of_order(1 + round),
            Queue::in_order(&device(2)).unwrap(),
            Queue::out_of_order(&shared).unwrap(),
            Queue::in_order(&shared).unwrap(),
        ];
        let nodes = Mutex::new(vec![(queues[0].submit(Array::scalar(1_i64).into()), Some(1))]);
        let grow = |thread: u64| grow_graph(round as u64 * 100 + thread, &queues, &nodes);
        thread::scope(|scope| {
            (1..6).for_each(|thread| drop(scope.spawn(move || grow(thread))));
            pool.install(|| grow(0));
        });
        queues.iter().for_each(|queue| _ = queue.wait());
        let nodes = nodes.into_inner().unwrap();
        for (event, expected) in &nodes {
            let value = event.try_wait().unwrap().and_then(|array| array.item::<i64>());
            assert_eq!(value.ok(), *expected, "round {round}");
        }
        let successes = nodes.iter().filter(|(_, value)| value.is_some()).count();
        assert!(0 < successes && successes < nodes.len());
    }
}

#[test]
fn parallel_for_gives_each_element_its_index() {
    for isa in ufunctor::Isa::available() {
        Device::builder().isa(isa).threads(3).build().unwrap().install(|| {
            for len in [0, 1, 31, 32, 33, 100_003] {
                let line = parallel_for!([len], |_, [i]| i).unwrap();
                assert_eq!(line.to_vec(), Vec::from_iter(0..len as i32));
            }
            for shape in [[0, 5], [5, 0], [1, 70], [70, 1], [3, 33], [9001, 3], [130, 517]] {
                let plane = parallel_for!(shape, |_, [i, j]| i * 1000 + j).unwrap();
                let expected = ndarray::Array::from_shape_fn(shape, |(i, j)| (i * 1000 + j) as i32);
                assert!(plane == expected && plane.is_standard_layout(), "{shape:?}");
            }
            for shape in [[2, 3, 5], [4, 1, 9], [41, 29, 37]] {
                let volume = parallel_for!(shape, |_, [i, j, k]| (i * 10_000 + j * 100 + k) as f32);
                let element = |(i, j, k)| (i * 10_000 + j * 100 + k) as f32;
                let (volume, expected) =
                    (volume.unwrap(), ndarray::Array::from_shape_fn(shape, element));
                assert!(volume == expected && volume.is_standard_layout(), "{shape:?}");
            }
        });
    }
}

#[test]
fn parallel_for_borrows_and_sees_no_index_outside_its_range() {
    for (rows, columns) in [(1, 1), (7, 5), (33, 67), (301, 203)] {
        let source = ndarray::Array::from_shape_fn((rows, columns), |(i, j)| (i * 1000 + j) as u32);
        let turned = parallel_for!([columns, rows], |_, [i, j]| source[[j as usize, i as usize]]);
        assert_eq!(turned.unwrap(), source.t());
    }
}

#[test]
fn parallel_for_refuses_ranges_that_it_cannot_index_or_store() {
    let too_long = parallel_for!([1, (1 << 31) + 1], |_, [_, j]| j).unwrap_err();
    assert_eq!(too_long.kind(), ErrorKind::Size);
    assert!(too_long.to_string().contains("(1, 2147483649)"), "{too_long}");
    let too_large = parallel_for!([1 << 30; 3], |_, [i, _, _]| i).unwrap_err();
    assert_eq!(too_large.kind(), ErrorKind::Size);
}

#[test]
fn a_queued_parallel_for_feeds_later_submissions_and_reports_failure() {
    let (queue, weights) = (out_of_order(2), vec![1_i64, 10, 100]);
    let table = parallel_for!(queue, [4, 3], move |_, [i, j]| i64::from(i) * weights[j as usize]);
    assert_eq!(number(&queue.submit(table.lazy().sum(..))), 666);

    let failed = parallel_for!(queue.after([&table]), [100], move |m, [i]| {
        m.fail_if(i == 77, "not this one");
        i
    });
    assert_eq!(failed.wait().unwrap_err().to_string(), "not this one");
}

#[test]
fn a_host_task_can_fail_with_its_own_error_or_the_systems() {
    let (queue, folder) = (Queue::in_order(&device(1)).unwrap(), tempfile::tempdir().unwrap());
    let own = ufunctor::Error::new(ErrorKind::Value, "no convergence");
    let expected = own.clone();
    assert_eq!(queue.host_task(|| Err::<(), _>(own)).wait(), Err(expected));
    let read = queue.host_task(move || Ok(std::fs::read(folder.path().join("missing"))?));
    assert_eq!(read.wait().unwrap_err().io_kind(), Some(std::io::ErrorKind::NotFound));
}
