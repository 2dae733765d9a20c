//! Complex arithmetic on interleaved parts. LLVM would separate the parts first, which on x86-64
//! takes longer than the arithmetic.

use num_complex::Complex;

use super::{Detected, LANES};

macro_rules! interleaved {
    ($($name:ident: $float:ty, $vector:ty, |$($z:ident),+| $result:expr;)+) => {$(
        /// The bits that the scalar function gives, or `None` where LLVM needs no help.
        #[inline(always)]
        #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
        pub fn $name(
            cpu: Detected,
            $($z: &[Complex<$float>; LANES],)+
        ) -> Option<[Complex<$float>; LANES]> {
            match cpu.isa() {
                #[cfg(target_arch = "x86_64")]
                super::Isa::Avx2 | super::Isa::Avx512 => {
                    use std::arch::x86_64::*;

                    let mut results = [Complex::default(); LANES];
                    for i in (0..LANES).step_by(size_of::<$vector>() / size_of::<Complex<$float>>()) {
                        // SAFETY: `cpu` proves AVX and FMA, and each array has a vector from `i` on.
                        unsafe {
                            $(let $z = $z.as_ptr().add(i).cast::<$vector>().read_unaligned();)+
                            results.as_mut_ptr().add(i).cast::<$vector>().write_unaligned($result);
                        }
                    }
                    Some(results)
                }
                _ => None,
            }
        }
    )+};
}

interleaved! {
    multiply_single: f32, __m256, |a, b| _mm256_fmaddsub_ps(
        _mm256_moveldup_ps(a),
        b,
        _mm256_mul_ps(_mm256_movehdup_ps(a), _mm256_permute_ps::<0b10_11_00_01>(b)),
    );
    multiply_double: f64, __m256d, |a, b| _mm256_fmaddsub_pd(
        _mm256_movedup_pd(a),
        b,
        _mm256_mul_pd(_mm256_permute_pd::<0b1111>(a), _mm256_permute_pd::<0b0101>(b)),
    );
    conjugate_single: f32, __m256, |z| _mm256_xor_ps(z, _mm256_setr_ps(0.0, -0.0, 0.0, -0.0, 0.0, -0.0, 0.0, -0.0));
    conjugate_double: f64, __m256d, |z| _mm256_xor_pd(z, _mm256_setr_pd(0.0, -0.0, 0.0, -0.0));
}
