//! cuRAND's random streams.
//!
//! A [`Stream`] holds a generator's settings and its place. The pseudorandom algorithms deal their
//! output to `lanes`, each with a state of its own, while `sobol` computes any point directly. Both
//! give 32-bit words, which a `Sampler` turns into values of a distribution.

mod algorithm;
mod distribution;
mod ordering;

mod box_muller;
mod sampler;

mod gf2;
mod mrg32k3a;
mod philox;
mod strip;
mod xorwow;

mod joe_kuo;
mod lanes;
mod sobol;
mod workers;

mod stream;

pub use algorithm::Algorithm;
pub use distribution::Distribution;
pub use ordering::Ordering;
pub use sampler::Sample;
pub use stream::{Draw, Request, Stream};
pub use workers::Workers;
