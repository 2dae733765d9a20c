//! The arithmetic behind [ufunctor](https://docs.rs/ufunctor): element types, math, functors and
//! their compiled loops. There are no arrays and no threads here.
//!
//! Only what `ufunctor` re-exports is stable; the rest may change in any release.

pub mod error;

#[allow(unsafe_code)]
pub mod isa;

pub mod element;

pub mod math;

pub mod functor;

pub mod leaf;

pub mod positions;

pub mod reducer;

pub mod search;

pub mod stencil;

pub mod unroll;

#[allow(unsafe_code)]
pub mod loops;

// Hidden, or the reference of `ufunctor` would list every built-in under `Functor`.
#[doc(hidden)]
pub mod ops;
pub use ops::floating::LdexpFunctor;

pub mod reducers;

#[cfg(feature = "random")]
pub mod generators;

pub mod registry;
