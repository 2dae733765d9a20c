//! The CPU's conversions between float16 and float32.

use half::f16;

use super::{Detected, Isa, LANES};

/// Widens a block, or gives `None` where the instruction set has no conversion.
#[inline(always)]
pub fn widen(cpu: Detected, narrow: &[f16; LANES]) -> Option<[f32; LANES]> {
    let mut wide = [0.0; LANES];
    match cpu.isa() {
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2 | Isa::Avx512 => {
            use std::arch::x86_64::{_mm_loadu_si128, _mm256_cvtph_ps, _mm256_storeu_ps};
            for i in (0..LANES).step_by(8) {
                // SAFETY: `cpu` proves F16C, and both arrays have 8 elements from `i` on.
                unsafe {
                    let halves = _mm_loadu_si128(narrow.as_ptr().add(i).cast());
                    _mm256_storeu_ps(wide.as_mut_ptr().add(i), _mm256_cvtph_ps(halves));
                }
            }
        }
        #[cfg(target_arch = "aarch64")]
        Isa::Neon => {
            use std::arch::aarch64::{float32x4_t, vld1_u16, vst1q_f32};
            for i in (0..LANES).step_by(4) {
                // SAFETY: `cpu` proves NEON, and both arrays have 4 elements from `i` on.
                unsafe {
                    let singles: float32x4_t;
                    std::arch::asm!(
                        "fcvtl {0:v}.4s, {1:v}.4h",
                        lateout(vreg) singles,
                        in(vreg) vld1_u16(narrow.as_ptr().add(i).cast()),
                        options(pure, nomem, nostack),
                    );
                    vst1q_f32(wide.as_mut_ptr().add(i), singles);
                }
            }
        }
        _ => return None,
    }
    Some(wide)
}

/// Rounds a block to nearest even, or gives `None` where the instruction set has no conversion.
#[inline(always)]
pub fn round(cpu: Detected, wide: &[f32; LANES]) -> Option<[f16; LANES]> {
    let mut narrow = [f16::ZERO; LANES];
    match cpu.isa() {
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2 | Isa::Avx512 => {
            use std::arch::x86_64::{
                _MM_FROUND_TO_NEAREST_INT, _mm_storeu_si128, _mm256_cvtps_ph, _mm256_loadu_ps,
            };
            for i in (0..LANES).step_by(8) {
                // SAFETY: `cpu` proves F16C, and both arrays have 8 elements from `i` on.
                unsafe {
                    let singles = _mm256_loadu_ps(wide.as_ptr().add(i));
                    let halves = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(singles);
                    _mm_storeu_si128(narrow.as_mut_ptr().add(i).cast(), halves);
                }
            }
        }
        #[cfg(target_arch = "aarch64")]
        Isa::Neon => {
            use std::arch::aarch64::{uint16x4_t, vld1q_f32, vst1_u16};
            for i in (0..LANES).step_by(4) {
                // SAFETY: `cpu` proves NEON, and both arrays have 4 elements from `i` on.
                unsafe {
                    let halves: uint16x4_t;
                    std::arch::asm!(
                        "fcvtn {0:v}.4h, {1:v}.4s",
                        lateout(vreg) halves,
                        in(vreg) vld1q_f32(wide.as_ptr().add(i)),
                        options(pure, nomem, nostack),
                    );
                    vst1_u16(narrow.as_mut_ptr().add(i).cast(), halves);
                }
            }
        }
        _ => return None,
    }
    Some(narrow)
}
