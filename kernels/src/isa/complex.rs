//! Complex products on interleaved parts. LLVM would separate the parts first, which on x86-64
//! takes longer than the arithmetic.

use super::{Detected, LANES};
use crate::element::Complex;

macro_rules! products {
    ($($name:ident: $float:ty, $vector:ty, |$a:ident, $b:ident| $parts:expr,
        [$mul:ident, $fmaddsub:ident, $andnot:ident, $max:ident];)+) => {$(
        /// The products `a.re * b + a.im * i b`, with the first step fused, and whether any part of
        /// a second term is infinite. It is `None` where the instruction set needs no help.
        #[inline(always)]
        #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
        pub fn $name(
            cpu: Detected,
            a: &[Complex<$float>; LANES],
            b: &[Complex<$float>; LANES],
        ) -> Option<([Complex<$float>; LANES], bool)> {
            match cpu.isa() {
                #[cfg(target_arch = "x86_64")]
                super::Isa::Avx2 | super::Isa::Avx512 => {
                    use std::arch::x86_64::*;

                    use bytemuck::cast;

                    const WIDTH: usize = size_of::<$vector>() / size_of::<$float>();
                    type Vectors = [$vector; 2 * LANES / WIDTH];
                    let (mut products, b): (Vectors, Vectors) = (cast(*a), cast(*b));
                    let signs: $vector = cast([-0.0 as $float; WIDTH]);
                    let mut largest = signs;
                    for (product, $b) in products.iter_mut().zip(b) {
                        let $a = *product;
                        // SAFETY: `cpu` proves AVX and FMA.
                        unsafe {
                            let (a_re, a_im, b_swapped) = $parts;
                            let second = $mul(a_im, b_swapped);
                            *product = $fmaddsub(a_re, $b, second);
                            // The maximum ignores a NaN in its first operand.
                            largest = $max($andnot(signs, second), largest);
                        }
                    }
                    let mut is_infinite = false;
                    for magnitude in cast::<_, [$float; WIDTH]>(largest) {
                        is_infinite |= magnitude == <$float>::INFINITY;
                    }
                    Some((cast(products), is_infinite))
                }
                _ => None,
            }
        }
    )+};
}

products! {
    multiply_single: f32, __m256,
        |a, b| (_mm256_moveldup_ps(a), _mm256_movehdup_ps(a), _mm256_permute_ps::<0b10_11_00_01>(b)),
        [_mm256_mul_ps, _mm256_fmaddsub_ps, _mm256_andnot_ps, _mm256_max_ps];
    multiply_double: f64, __m256d,
        |a, b| (_mm256_movedup_pd(a), _mm256_permute_pd::<0b1111>(a), _mm256_permute_pd::<0b0101>(b)),
        [_mm256_mul_pd, _mm256_fmaddsub_pd, _mm256_andnot_pd, _mm256_max_pd];
}
