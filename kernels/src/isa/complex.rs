//! Complex products on interleaved parts. LLVM would separate the parts first, which on x86-64
//! takes three times as long as the arithmetic.

use super::{Detected, LANES};
use crate::element::Complex;

macro_rules! products {
    ($($name:ident, $float:ty, $vector:ty: |$a:ident, $b:ident| $product:expr, $add:ident;)+) => {$(
        /// The schoolbook products, each part with one fused step, if this CPU has a fast way and
        /// they are all clear of overflow.
        #[inline(always)]
        #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
        pub fn $name(
            cpu: Detected,
            a: &[Complex<$float>; LANES],
            b: &[Complex<$float>; LANES],
        ) -> Option<[Complex<$float>; LANES]> {
            #[cfg(target_arch = "x86_64")]
            if cpu != Detected::BASELINE {
                use std::arch::x86_64::*;
                type Vectors = [$vector; size_of::<[Complex<$float>; LANES]>() / 32];
                let (mut products, b): (Vectors, Vectors) = (bytemuck::cast(*a), bytemuck::cast(*b));
                let mut sum: $vector = bytemuck::Zeroable::zeroed();
                for (product, $b) in products.iter_mut().zip(b) {
                    let $a = *product;
                    // SAFETY: every vector instruction set of x86-64 includes AVX and FMA.
                    unsafe {
                        *product = $product;
                        sum = $add(sum, *product);
                    }
                }
                let sums: [$float; 32 / size_of::<$float>()] = bytemuck::cast(sum);
                let mut are_finite = true;
                for sum in sums {
                    are_finite &= sum.is_finite();
                }
                return are_finite.then_some(bytemuck::cast(products));
            }
            None
        }
    )+};
}

products! {
    multiply_single, f32, __m256: |a, b| _mm256_fmaddsub_ps(
        _mm256_moveldup_ps(a),
        b,
        _mm256_mul_ps(_mm256_movehdup_ps(a), _mm256_permute_ps::<0b10_11_00_01>(b)),
    ), _mm256_add_ps;
    multiply_double, f64, __m256d: |a, b| _mm256_fmaddsub_pd(
        _mm256_movedup_pd(a),
        b,
        _mm256_mul_pd(_mm256_permute_pd::<0b1111>(a), _mm256_permute_pd::<0b0101>(b)),
    ), _mm256_add_pd;
}
