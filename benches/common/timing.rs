//! Timing by the method of `peers/peers.py`, and its line format.

use std::time::Instant;

/// The median, over 7 batches of about 15 ms, of the mean time of a call in nanoseconds.
pub fn median_ns(mut call: impl FnMut()) -> f64 {
    const BATCHES: usize = 7;
    const BATCH_NS: f64 = 15e6;
    let mut mean_ns = |repeats: usize| {
        let start = Instant::now();
        (0..repeats).for_each(|_| call());
        start.elapsed().as_secs_f64() * 1e9 / repeats as f64
    };
    let repeats = (BATCH_NS / mean_ns(1).min(mean_ns(1)).max(20.0)).max(1.0) as usize;
    let mut means = [0.0; BATCHES].map(|_| mean_ns(repeats));
    means.sort_by(f64::total_cmp);
    means[BATCHES / 2]
}

/// Prints one timing as a line of JSON.
pub fn report(case: &str, peer: &str, ns: f64) {
    println!(r#"{{"case": {case:?}, "peer": {peer:?}, "ns": {ns:.1}}}"#);
}
