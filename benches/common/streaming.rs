//! Plain loops on all cores, which show how fast this machine's memory is.

use rayon::prelude::*;

/// Long enough for the prefetchers, and short enough to share out evenly.
const CHUNK: usize = 1 << 17;

/// `out[i] = f(inputs[0][i], inputs[1][i], …)` with ordinary stores.
pub fn ordinary<const N: usize>(
    out: &mut [f32],
    inputs: [&[f32]; N],
    f: impl Fn([f32; N]) -> f32 + Sync,
) {
    in_chunks(out, inputs, |out, inputs| fill(out, inputs, &f));
}

/// The same with stores that bypass the caches. Without AVX, they are ordinary ones.
pub fn non_temporal<const N: usize>(
    out: &mut [f32],
    inputs: [&[f32]; N],
    f: impl Fn([f32; N]) -> f32 + Sync,
) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx") {
        // SAFETY: the CPU has AVX.
        return in_chunks(out, inputs, |out, inputs| unsafe { stream(out, inputs, &f) });
    }
    ordinary(out, inputs, f);
}

fn in_chunks<const N: usize>(
    out: &mut [f32],
    inputs: [&[f32]; N],
    work: impl Fn(&mut [f32], [&[f32]; N]) + Sync,
) {
    let chunks = out.par_chunks_mut(CHUNK).enumerate();
    chunks.for_each(|(index, out)| work(out, skip(inputs, index * CHUNK)));
}

#[inline(always)]
fn skip<const N: usize>(mut inputs: [&[f32]; N], count: usize) -> [&[f32]; N] {
    for input in &mut inputs {
        *input = &input[count..];
    }
    inputs
}

#[inline(always)]
fn fill<const N: usize>(out: &mut [f32], mut inputs: [&[f32]; N], f: &impl Fn([f32; N]) -> f32) {
    // Equal lengths let the compiler drop the bounds checks.
    for input in &mut inputs {
        *input = &input[..out.len()];
    }
    for index in 0..out.len() {
        out[index] = f(std::array::from_fn(|input| inputs[input][index]));
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx")]
fn stream<const N: usize>(out: &mut [f32], inputs: [&[f32]; N], f: &impl Fn([f32; N]) -> f32) {
    use std::arch::x86_64::{_mm_sfence, _mm256_loadu_ps, _mm256_stream_ps};
    const LINE: usize = 16;

    let (head, rest) = out.split_at_mut(out.as_ptr().align_offset(64).min(out.len()));
    let (lines, tail) = rest.as_chunks_mut::<LINE>();
    fill(head, inputs, f);
    fill(tail, skip(inputs, head.len() + lines.len() * LINE), f);
    for (index, line) in lines.iter_mut().enumerate() {
        let mut values = [0.0; LINE];
        fill(&mut values, skip(inputs, head.len() + index * LINE), f);
        for half in [0, 8] {
            let (to, from) = (line[half..].as_mut_ptr(), values[half..].as_ptr());
            // SAFETY: both have 8 elements, `to` is aligned, and a fence precedes the next access.
            unsafe { _mm256_stream_ps(to, _mm256_loadu_ps(from)) };
        }
    }
    _mm_sfence();
}
