//! Turns a generator's words into values of a distribution, by cuRAND's formulas.
//!
//! cuRAND rounds each product before it adds, so nothing here is fused.

use std::f64::consts::TAU;

use super::box_muller::BoxMuller;
use super::{Algorithm, Distribution};
use crate::element::{DType, Element, F8E4M3, F8E5M2, NarrowFloat, bf16, f16};
use crate::isa::{Detected, Truncate};
use crate::loops::{Kernel, Loop, Target};
use crate::math::{Math, Precision};
use crate::ops::exponential::ExpFunctor;
use crate::ops::special::NdtriFunctor;

const TWO_TO_32: f64 = (1u64 << 32) as f64;
const TWO_TO_53: f64 = (1u64 << 53) as f64;
/// What cuRAND multiplies an MRG32k3a word by to get a uniform value, and to get 32 bits.
const MRG_TO_UNIFORM: f64 = 2.328306549837829e-10;
const MRG_TO_BITS: f64 = 1.000000048662;

/// The length of the buffers between two passes. Short loops overlap better than one long one.
const PASS: usize = 256;

/// The way from one algorithm's words to one distribution and type.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    pub(super) cpu: Detected,
    pub(super) algorithm: Algorithm,
    pub(super) distribution: Distribution,
    pub(super) dtype: DType,
}

/// A type that random values come in.
#[doc(hidden)]
pub trait Sample: Element {
    /// Makes each of `values` from the next one or two `words`.
    fn convert(sampler: &Sampler, words: &[u32], values: &mut [Self]);
}

impl Sampler {
    /// The types that implement [`Sample`].
    pub(super) fn dtypes(distribution: Distribution) -> &'static [DType] {
        use DType::{BFloat16, Float8E4M3, Float8E5M2, Float16, Float32, Float64, Uint32};
        match distribution {
            Distribution::Bits => &[Uint32],
            _ => &[Float64, Float32, Float16, BFloat16, Float8E4M3, Float8E5M2],
        }
    }

    pub(super) fn words_per_value(&self) -> usize {
        let is_joined = matches!(self.algorithm, Algorithm::Xorwow | Algorithm::Philox);
        if is_joined && self.dtype == DType::Float64 { 2 } else { 1 }
    }

    /// The number of adjacent values that come from one lane.
    pub(super) fn values_per_item(&self) -> usize {
        match self.algorithm {
            Algorithm::Philox => 4,
            Algorithm::Xorwow | Algorithm::Mrg32k3a if self.distribution.moments().is_some() => 2,
            _ => 1,
        }
    }

    /// Sets each output to `compute` of its input, on the vector unit.
    #[inline(always)]
    fn map<I: Copy, O>(&self, inputs: &[I], outputs: &mut [O], compute: impl Fn(I) -> O) {
        self.cpu.run(
            #[inline(always)]
            |_| {
                for (output, &input) in outputs.iter_mut().zip(inputs) {
                    *output = compute(input);
                }
            },
        );
    }

    /// Draws floats from words taken `N` at a time. `angle` is uniform on a whole turn.
    #[inline(always)]
    fn pseudorandom<T: Computed, const N: usize>(
        &self,
        words: &[u32],
        values: &mut [T],
        uniform: impl Fn([u32; N]) -> T,
        angle: impl Fn([u32; N]) -> T,
    ) {
        let (words, _) = words.as_chunks::<N>();
        let Some((mean, std_dev)) = self.distribution.moments() else {
            return self.map(words, values, uniform);
        };
        let (mut radii, mut angles) = ([T::ZERO; PASS], [T::ZERO; PASS]);
        let (words, pairs) = (words.as_chunks::<2>().0, values.as_chunks_mut::<2>().0);
        for (words, pairs) in words.chunks(PASS).zip(pairs.chunks_mut(PASS)) {
            self.cpu.run(
                #[inline(always)]
                |_| {
                    for ((u, theta), words) in radii.iter_mut().zip(&mut angles).zip(words) {
                        (*u, *theta) = (uniform(words[0]), angle(words[1]));
                    }
                },
            );
            self.box_muller(&mut radii[..pairs.len()], &angles, pairs, mean, std_dev);
        }
        self.exponentiate(values);
    }

    /// Makes normal pairs. `radii` starts with uniform values.
    #[inline(never)]
    fn box_muller<T: BoxMuller>(
        &self,
        radii: &mut [T],
        angles: &[T],
        pairs: &mut [[T; 2]],
        mean: f64,
        std_dev: f64,
    ) {
        self.cpu.run(
            #[inline(always)]
            move |_| {
                let (mean, std_dev) = (T::lit(mean), T::lit(std_dev));
                for radius in &mut *radii {
                    *radius = radius.squared_radius();
                }
                let m = Math::default();
                for ((pair, &squared), angle) in pairs.iter_mut().zip(&*radii).zip(angles) {
                    let (radius, [sin, cos]) = (m.sqrt(squared), angle.direction());
                    *pair = [mean + std_dev * (radius * sin), mean + std_dev * (radius * cos)];
                }
            },
        );
    }

    /// Draws floats from Sobol words. Normals invert the distribution function at `quantile`, and
    /// mirror the upper half, where a float has too few values near 1.
    #[inline(always)]
    fn quasirandom<T: Computed>(
        &self,
        words: &[u32],
        values: &mut [T],
        uniform: impl Fn(u32) -> T,
        quantile: impl Fn(u32) -> T,
    ) {
        let Some((mean, std_dev)) = self.distribution.moments() else {
            return self.map(words, values, uniform);
        };
        self.map(words, values, |word| quantile(word.min(!word)));
        self.kernel(T::NDTRI).map_in_place(values);
        self.cpu.run(
            #[inline(always)]
            |_| {
                let (mean, std_dev) = (T::lit(mean), T::lit(std_dev));
                for (value, &word) in values.iter_mut().zip(words) {
                    *value = mean + std_dev * if word >> 31 == 1 { -*value } else { *value };
                }
            },
        );
        self.exponentiate(values);
    }

    /// Makes normals log-normal, if that is the distribution.
    fn exponentiate<T: Computed>(&self, values: &mut [T]) {
        if matches!(self.distribution, Distribution::LogNormal { .. }) {
            self.kernel(T::EXP).map_in_place(values);
        }
    }

    /// The strict tier, whatever the device's, so that a seed means the same values everywhere.
    fn kernel(&self, function: &Loop) -> Kernel {
        function.kernel(Target { cpu: self.cpu, precision: Precision::Strict }, &[])
    }
}

/// A float that distributions are computed in, and the built-in loops that they need.
trait Computed: BoxMuller {
    const EXP: &'static Loop;
    const NDTRI: &'static Loop;
}

macro_rules! computed {
    ($($float:ty),+) => {$(
        impl Computed for $float {
            const EXP: &'static Loop = &Loop::builtin::<Self, ExpFunctor>();
            const NDTRI: &'static Loop = &Loop::builtin::<Self, NdtriFunctor>();
        }
    )+};
}
computed!(f32, f64);

impl Sample for u32 {
    fn convert(sampler: &Sampler, words: &[u32], values: &mut [u32]) {
        if sampler.algorithm != Algorithm::Mrg32k3a {
            return values.copy_from_slice(words);
        }
        sampler.map(words, values, |word| {
            let scaled = f64::from(word) * MRG_TO_BITS;
            if scaled < TWO_TO_32 { scaled.truncate() } else { 0 }
        });
    }
}

impl Sample for f32 {
    fn convert(sampler: &Sampler, words: &[u32], values: &mut [f32]) {
        let spread = |word: u32, width: f64| {
            let step = (width / TWO_TO_32) as f32;
            word as f32 * step + step / 2.0
        };
        let uniform = |word| spread(word, 1.0);
        match sampler.algorithm {
            Algorithm::Xorwow | Algorithm::Philox => {
                sampler.pseudorandom(words, values, |[x]| uniform(x), |[x]| spread(x, TAU));
            }
            Algorithm::Mrg32k3a => {
                let uniform = |[z]: [u32; 1]| (f64::from(z) * MRG_TO_UNIFORM) as f32;
                sampler.pseudorandom(words, values, uniform, |z| uniform(z) * TAU as f32);
            }
            Algorithm::Sobol32 => sampler.quasirandom(words, values, uniform, uniform),
        }
    }
}

/// `bits / 2⁵³`, for up to 53 bits. AVX2 cannot convert 64-bit integers, so each half goes into the
/// last places of a constant, which is then subtracted. Every step is exact.
#[inline(always)]
fn fraction(bits: u64) -> f64 {
    const HIGH: f64 = TWO_TO_32 / 2.0;
    const LOW: f64 = 0.5;
    let high = f64::from_bits(HIGH.to_bits() | bits >> 32);
    let low = f64::from_bits(LOW.to_bits() | bits & 0xffff_ffff);
    (high - (HIGH + LOW)) + low
}

impl Sample for f64 {
    fn convert(sampler: &Sampler, words: &[u32], values: &mut [f64]) {
        match sampler.algorithm {
            Algorithm::Xorwow | Algorithm::Philox => {
                let uniform = |[x, y]: [u32; 2]| {
                    fraction(u64::from(x) ^ (u64::from(y) << 21)) + 0.5 / TWO_TO_53
                };
                sampler.pseudorandom(words, values, uniform, |words| uniform(words) * TAU);
            }
            Algorithm::Mrg32k3a => {
                let uniform = |[z]: [u32; 1]| f64::from(z) * MRG_TO_UNIFORM;
                sampler.pseudorandom(words, values, uniform, |z| uniform(z) * TAU);
            }
            Algorithm::Sobol32 => {
                let past = |by: f64| move |word: u32| (f64::from(word) + by) / TWO_TO_32;
                sampler.quasirandom(words, values, past(1.0), past(0.5));
            }
        }
    }
}

macro_rules! narrow {
    ($($float:ty),+) => {$(
        impl Sample for $float {
            fn convert(sampler: &Sampler, words: &[u32], values: &mut [Self]) {
                let mut singles = [0.0; 2 * PASS];
                for (words, values) in words.chunks(2 * PASS).zip(values.chunks_mut(2 * PASS)) {
                    f32::convert(sampler, words, &mut singles[..values.len()]);
                    sampler.map(&singles, values, Self::nearest);
                }
            }
        }
    )+};
}
narrow!(f16, bf16, F8E4M3, F8E5M2);
