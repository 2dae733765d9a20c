//! The integration tests, as one binary so that the library is linked once.

mod approximate;
#[cfg(all(feature = "npz", feature = "safetensors"))]
mod archives;
mod bytes;
mod casts;
#[cfg(feature = "cli")]
mod cli;
mod corners;
mod device;
mod dtypes;
mod encodings;
mod evaluate;
#[cfg(feature = "safetensors")]
mod examples;
mod executor;
mod failures;
#[cfg(all(feature = "npz", feature = "safetensors"))]
mod files;
mod first_steps;
mod formula;
mod functors;
mod graphs;
mod host;
mod manual;
mod numbers;
mod pasted;
mod plans;
mod printing;
mod promotion;
mod queue;
#[cfg(feature = "random")]
mod random;
mod reducers;
mod reductions;
mod result_types;
mod rounding;
mod routines;
mod same_bits;
mod sample;
mod stages;
mod statistics;
mod stencils;
#[cfg(all(feature = "npz", feature = "safetensors"))]
mod storage_types;
mod strangers;
mod stress;
#[cfg(all(feature = "npz", feature = "safetensors"))]
mod writer;
