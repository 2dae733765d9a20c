//! The integration tests, as one binary so that the library is linked once.

mod approximate;
mod bytes;
#[cfg(feature = "cli")]
mod cli;
#[cfg(all(feature = "npz", feature = "safetensors"))]
mod files;
mod formula;
mod printing;
