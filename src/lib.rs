//! SYCL-style elementwise kernels and a NumPy-like function library over ndarray.
//!
//! Functions take arrays of any layout and element type, broadcast and promote them as NumPy does,
//! and run on every core and the widest vector unit, with the same bits on every CPU.
//!
//! ```
//! use ndarray::{Array2, array};
//! use ufunctor::{Expr, Formula};
//!
//! let (a, b) = (array![[1.0_f32, 2.0], [3.0, 4.0]], array![1_i16, -1]);
//! let y: Array2<f32> = ufunctor::ldexp(&a, &b)?.try_into()?;
//! assert_eq!(y, array![[2.0, 1.0], [6.0, 2.0]]);
//!
//! let fused = (Expr::from(&a) - &b).square().sum(..).eval()?;
//! let inputs = [("a", (&a).into()), ("b", (&b).into())];
//! assert_eq!(fused, Formula::parse("sum((a - b) ** 2)")?.eval(&inputs)?);
//! # Ok::<(), ufunctor::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | Pass arrays in and take results out | [`Operand`], [`Array`], [`DType`] |
//! | Fuse, or write into existing arrays | [`Expr`], [`Formula`], [`update`] |
//! | Run your own scalar code | [`map!`], [`functor!`], [`reducer!`], [`stencil!`], [`Math`] |
//! | Choose threads, instruction set and precision | [`Device`] |
//! | Work asynchronously | [`Queue`], [`parallel_for!`] |
//! | Read and write files | [`io`] |
//!
//! A function fails with an [`Error`] if its operands do not broadcast, if it lacks their types, or
//! if memory runs out. Operators on arrays panic instead.

#[allow(unsafe_code)]
mod pool;

mod device;

#[allow(unsafe_code)]
mod array;

mod ir;

mod plan;

#[allow(unsafe_code)]
mod run;

mod typing;

mod expr;

mod formula;

mod queue;

pub mod host;

#[cfg(feature = "random")]
pub mod random;

mod approximate;

#[allow(unsafe_code)]
pub mod io;

pub use approximate::allclose;
pub use array::{
    Array, ArrayBase, ArrayView, ArrayViewMut, Operand, Output, Real, set_buffer_cache_limit,
};
pub use device::{Aspect, Device, DeviceBuilder};
pub use expr::functions::*;
#[doc(hidden)]
pub use expr::map_inlined as __map_inlined;
pub use expr::routines::*;
pub use expr::{Axes, Expr, Lazy, Operands, Outputs, eval_all, update};
pub use formula::Formula;
#[doc(no_inline)]
pub use half::{bf16, f16};
pub use ir::Boundary;
#[doc(no_inline)]
pub use ndarray;
#[doc(no_inline)]
pub use num_complex::Complex;
#[doc(hidden)]
pub use queue::parallel_for_inlined as __parallel_for_inlined;
pub use queue::{Event, Queue};
pub use typing::{
    Operation, OperationBuilder, Reduction, ReductionBuilder, Side, Stencil, StencilBuilder,
};
pub use ufunctor_kernels::LdexpFunctor;
pub use ufunctor_kernels::element::limits::{FloatInfo, IntInfo};
pub use ufunctor_kernels::element::promotion::Casting;
pub use ufunctor_kernels::element::{
    DType, Element, F4E2M1, F6E2M3, F6E3M2, F8E4M3, F8E5M2, F8E5M3, F8E8M0, I4, Integer, U4,
};
pub use ufunctor_kernels::error::{Error, ErrorKind, Result};
pub use ufunctor_kernels::functor::{Elements, Functor};
pub use ufunctor_kernels::isa::{Isa, LANES};
pub use ufunctor_kernels::math::{Math, Precision};
pub use ufunctor_kernels::reducer::Reducer;
pub use ufunctor_kernels::stencil::{StencilFunctor, Window};
pub use ufunctor_kernels::unroll::unroll;
use ufunctor_kernels::{bail, error};

/// Runs the snippets of the manual as doctests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/data-types.md")]
    struct DataTypes;
    #[cfg(all(feature = "npy", feature = "safetensors"))]
    #[doc = include_str!("../docs/files.md")]
    struct Files;
    #[doc = include_str!("../docs/functions.md")]
    struct Functions;
    #[doc = include_str!("../docs/numpy.md")]
    struct Numpy;
    #[cfg(feature = "random")]
    #[doc = include_str!("../docs/random.md")]
    struct Random;
    #[doc = include_str!("../docs/sycl.md")]
    struct Sycl;
    #[doc = include_str!("../docs/writing-a-functor.md")]
    struct WritingAFunctor;
}
