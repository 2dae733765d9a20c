//! The float64 functions. Each estimates in double words, with a table, and settles a doubt by an exponential.
//!
//! Of 2⁶⁴ arguments, chance puts the hardest result about 2⁻¹¹⁷ of its size from a midpoint. Near 0 and 1 the
//! first terms of a series can cancel, which brings that to 2⁻¹⁶⁰. The comparisons here resolve 2⁻²³⁰ of an exponential,
//! and 2⁻¹⁷⁵ of the least logarithm.

mod exponential;
mod logarithm;

pub(crate) use exponential::{exp, exp2, exp10};
pub(crate) use logarithm::{log, log1p, log2, log10};
