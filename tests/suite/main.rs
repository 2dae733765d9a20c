//! The integration tests, as one binary so that the library is linked once.

mod approximate;
mod bytes;
#[cfg(all(feature = "npz", feature = "safetensors"))]
mod files;
mod printing;
