//! The cost of submitting, and how the time of a dependent chain grows with its length.

#[path = "common/timing.rs"]
#[expect(dead_code, reason = "a submission cannot be timed in batches")]
mod timing;

use std::time::{Duration, Instant};

use ufunctor::{Array, Device, Expr, Queue, Result};

/// The median time of one `submit` to a queue with nothing to do, after `pause`.
fn submit_when_idle(queue: &Queue, pause: Duration) -> Result<Duration> {
    let expr = Expr::from(Array::scalar(1_i64)) + 1;
    let mut times = Vec::new();
    for _ in 0..1000 {
        std::thread::sleep(pause);
        let start = Instant::now();
        let event = queue.submit(expr.clone());
        times.push(start.elapsed());
        assert_eq!(event.wait()?.item::<i64>()?, 2);
    }
    times.sort();
    Ok(times[times.len() / 2])
}

/// The times per link to submit a chain and to finish it.
fn chain(queue: &Queue, links: u32) -> Result<(Duration, Duration)> {
    let start = Instant::now();
    let mut last = queue.submit(Array::scalar(0_i64).into());
    for _ in 0..links {
        last = queue.submit(last.lazy() + 1);
    }
    let submitting = start.elapsed();
    assert_eq!(last.wait()?.item::<i64>()?, i64::from(links));
    Ok((submitting / links, start.elapsed() / links))
}

fn report(case: &str, time: Duration) {
    timing::report(&format!("queue/{case}"), "ufunctor", time.as_secs_f64() * 1e9);
}

fn main() -> Result<()> {
    let queue = Queue::out_of_order(&Device::default())?;
    for (workers, pause) in [("awake", Duration::ZERO), ("asleep", Duration::from_micros(500))] {
        report(&format!("submit_{workers}/1"), submit_when_idle(&queue, pause)?);
    }
    for links in [10_000, 100_000] {
        let runs = (0..3).map(|_| chain(&queue, links)).collect::<Result<Vec<_>>>()?;
        let (submitting, total) = runs.into_iter().min_by_key(|run| run.1).unwrap_or_default();
        report(&format!("submit_link/{links}"), submitting);
        report(&format!("finish_link/{links}"), total);
    }
    Ok(())
}
