//! Random arrays with the values of NVIDIA's cuRAND, made on the CPU.
//!
//! A [`Generator`] gives the same stream as cuRAND's host library does for the same [`Algorithm`],
//! [`Ordering`], seed and offset. Bits and uniforms are equal to cuRAND's, and normals differ only
//! by rounding. No value depends on the machine, the threads or the precision tier.
//!
//! ```
//! use ufunctor::DType;
//! use ufunctor::random::{Algorithm, Distribution, Generator};
//!
//! let mut generator = Generator::new(Algorithm::Philox);
//! generator.set_seed(42)?;
//! let noise = generator.sample(Distribution::STANDARD_NORMAL, &[3, 100], DType::Float32)?;
//! assert_eq!(noise.shape(), [3, 100]);
//!
//! // The next call continues the stream.
//! let mut weights = ndarray::Array2::<f64>::zeros((4, 4));
//! generator.fill(Distribution::Uniform, weights.column_mut(0))?;
//! assert!(weights.column(0).iter().all(|&u| 0.0 < u && u <= 1.0));
//! # Ok::<(), ufunctor::Error>(())
//! ```
//!
//! Uniforms lie in (0, 1], not in NumPy's [0, 1). **None of this is fit for cryptography.**

mod generator;

pub use generator::Generator;
pub use ufunctor_kernels::generators::{Algorithm, Distribution, Ordering};
