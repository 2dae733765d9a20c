//! Moving memory in ways that LLVM does not choose by itself.

use super::Detected;

/// The bytes of a cache line.
pub const LINE: usize = 64;

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    let _ = address;
}

/// Whether [`copy_past_cache`] goes around the caches on this instruction set.
pub fn can_bypass_cache(cpu: Detected) -> bool {
    matches!(cpu.isa(), super::Isa::Avx2 | super::Isa::Avx512)
}

/// Copies `bytes`, writing whole cache lines without first reading them from memory.
///
/// # Safety
/// As for `copy_nonoverlapping`. The thread must call [`fence`] before anyone reads `to`.
#[inline]
pub unsafe fn copy_past_cache(cpu: Detected, from: *const u8, to: *mut u8, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    if can_bypass_cache(cpu) {
        // SAFETY: `cpu` proves AVX, and the rest is the caller's promise.
        return unsafe { copy_past_cache_avx(from, to, bytes) };
    }
    let _ = cpu;
    // SAFETY: the caller's promise.
    unsafe { from.copy_to_nonoverlapping(to, bytes) }
}

/// # Safety
/// As for [`copy_past_cache`], on a CPU with AVX.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx")]
unsafe fn copy_past_cache_avx(from: *const u8, to: *mut u8, bytes: usize) {
    use std::arch::x86_64::{_mm256_loadu_si256, _mm256_stream_si256};
    let head = (to.addr().wrapping_neg() % LINE).min(bytes);
    let end = bytes - (bytes - head) % LINE;
    // SAFETY: the three parts cover `bytes`, and the middle one is aligned.
    unsafe {
        if head > 0 {
            copy_part_of_line(from, to, head);
        }
        for at in (head..end).step_by(LINE) {
            _mm256_stream_si256(to.add(at).cast(), _mm256_loadu_si256(from.add(at).cast()));
            _mm256_stream_si256(
                to.add(at + 32).cast(),
                _mm256_loadu_si256(from.add(at + 32).cast()),
            );
        }
        if end < bytes {
            copy_part_of_line(from.add(end), to.add(end), bytes - end);
        }
    }
}

/// The next copy usually completes the line while it waits to be written. An ordinary store would
/// read it from memory, and hold up every store behind it.
///
/// # Safety
/// As for [`copy_past_cache`].
#[cfg(target_arch = "x86_64")]
#[inline(always)]
unsafe fn copy_part_of_line(from: *const u8, to: *mut u8, bytes: usize) {
    use std::arch::x86_64::{_mm_loadu_si128, _mm_stream_si32, _mm_stream_si128};
    // SAFETY: SSE2 is part of x86-64, and each loop covers `bytes` with aligned stores.
    unsafe {
        match (to.addr() | bytes).trailing_zeros() {
            4.. => (0..bytes).step_by(16).for_each(|at| {
                _mm_stream_si128(to.add(at).cast(), _mm_loadu_si128(from.add(at).cast()))
            }),
            2.. => (0..bytes).step_by(4).for_each(|at| {
                _mm_stream_si32(to.add(at).cast(), from.add(at).cast::<i32>().read_unaligned())
            }),
            _ => from.copy_to_nonoverlapping(to, bytes),
        }
    }
}

/// Orders this thread's [`copy_past_cache`] stores before its later ones.
#[inline]
pub fn fence() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}

/// The side of the square that [`transpose_square`] moves.
pub const SQUARE: usize = 8;

/// Transposes 8 by 8 elements. The pitches are the bytes from one row to the next.
///
/// # Safety
/// The square must be readable at `from` and writable at `to`, without overlap.
#[inline(always)]
pub unsafe fn transpose_square<T: Copy>(
    cpu: Detected,
    from: *const u8,
    from_pitch: isize,
    to: *mut u8,
    to_pitch: isize,
) {
    #[cfg(target_arch = "x86_64")]
    if can_bypass_cache(cpu) && matches!(size_of::<T>(), 4 | 8) {
        use std::arch::x86_64::*;
        // Each vector joins 16 bytes of two source rows, which leaves only in-lane shuffles.
        let per_half = 16 / size_of::<T>() as isize;
        for first_row in (0..SQUARE as isize).step_by(2 * per_half as usize) {
            for first_column in (0..SQUARE as isize).step_by(per_half as usize) {
                // SAFETY: `cpu` proves AVX2, and every access lies within the two squares.
                unsafe {
                    let from = from.offset(first_row * from_pitch + first_column * 16 / per_half);
                    let to = to.offset(first_column * to_pitch + first_row * 16 / per_half);
                    macro_rules! load {
                        ($row:expr) => {
                            _mm256_loadu2_m128i(
                                from.offset(($row + per_half) * from_pitch).cast(),
                                from.offset($row * from_pitch).cast(),
                            )
                        };
                    }
                    macro_rules! store {
                        ($row:expr, $a:expr, $b:expr) => {
                            let (even, odd) =
                                (to.offset($row * to_pitch), to.offset(($row + 1) * to_pitch));
                            _mm256_storeu_si256(even.cast(), _mm256_unpacklo_epi64($a, $b));
                            _mm256_storeu_si256(odd.cast(), _mm256_unpackhi_epi64($a, $b));
                        };
                    }
                    let (a, b) = (load!(0), load!(1));
                    if size_of::<T>() == 8 {
                        store!(0, a, b);
                    } else {
                        let (c, d) = (load!(2), load!(3));
                        store!(0, _mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d));
                        store!(2, _mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d));
                    }
                }
            }
        }
        return;
    }
    #[cfg(target_arch = "x86_64")]
    if size_of::<T>() <= 2 {
        // SAFETY: the caller's promise.
        return unsafe { transpose_narrow::<T>(from, from_pitch, to, to_pitch) };
    }
    let _ = cpu;
    // SAFETY: every access lies within the two squares.
    unsafe {
        for column in 0..SQUARE {
            let row = to.offset(column as isize * to_pitch).cast::<T>();
            for index in 0..SQUARE {
                let element = from.offset(index as isize * from_pitch).cast::<T>().add(column);
                row.add(index).write_unaligned(element.read_unaligned());
            }
        }
    }
}

/// [`transpose_square`] for elements of one or two bytes. Interleaving each row of the upper half
/// with one of the lower half, three times over, is a transposition.
///
/// # Safety
/// As for [`transpose_square`].
#[cfg(target_arch = "x86_64")]
#[inline(always)]
unsafe fn transpose_narrow<T>(from: *const u8, from_pitch: isize, to: *mut u8, to_pitch: isize) {
    use std::arch::x86_64::*;
    let row_bytes = SQUARE * size_of::<T>();
    // SAFETY: SSE2 is part of x86-64, and each copy is one row of a square.
    unsafe {
        let mut rows = [_mm_setzero_si128(); SQUARE];
        for (row, index) in rows.iter_mut().zip(0..) {
            from.offset(index * from_pitch)
                .copy_to_nonoverlapping((&raw mut *row).cast(), row_bytes);
        }
        if size_of::<T>() == 1 {
            // Each vector then holds two rows.
            let mut pairs = [rows[0]; SQUARE / 2];
            for (index, pair) in pairs.iter_mut().enumerate() {
                *pair = _mm_unpacklo_epi8(rows[index], rows[index + 4]);
            }
            for _ in 0..2 {
                let [a, b, c, d] = pairs;
                pairs = [
                    _mm_unpacklo_epi8(a, c),
                    _mm_unpackhi_epi8(a, c),
                    _mm_unpacklo_epi8(b, d),
                    _mm_unpackhi_epi8(b, d),
                ];
            }
            rows[..SQUARE / 2].copy_from_slice(&pairs);
        } else {
            for _ in 0..3 {
                let old = rows;
                for index in 0..SQUARE / 2 {
                    rows[2 * index] = _mm_unpacklo_epi16(old[index], old[index + 4]);
                    rows[2 * index + 1] = _mm_unpackhi_epi16(old[index], old[index + 4]);
                }
            }
        }
        for index in 0..SQUARE {
            let row = rows.as_ptr().cast::<u8>().add(index * row_bytes);
            row.copy_to_nonoverlapping(to.offset(index as isize * to_pitch), row_bytes);
        }
    }
}

/// Makes the bytes that `pointer` may write count as initialised, whatever their values are.
#[inline(always)]
#[allow(unused_variables, clippy::not_unsafe_ptr_arg_deref)]
pub fn freeze(pointer: *mut u8) {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    // SAFETY: the assembly is empty. The compiler must assume that it wrote those bytes.
    unsafe {
        std::arch::asm!("/* {0} */", in(reg) pointer, options(nostack, preserves_flags));
    }
}
