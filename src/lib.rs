//! SYCL-style elementwise kernels and a NumPy-like function library over ndarray.

mod device;

#[allow(unsafe_code)]
mod array;

#[allow(unsafe_code)]
mod exec;

mod expr;

mod queue;

#[cfg(feature = "random")]
pub mod random;

mod approximate;

#[allow(unsafe_code)]
pub mod io;

pub use approximate::allclose;
pub use array::{
    Array, ArrayBase, ArrayView, ArrayViewMut, Operand, Output, set_buffer_cache_limit,
};
pub use device::{Aspect, Device, DeviceBuilder};
pub use expr::functions::*;
#[doc(hidden)]
pub use expr::map_inlined as __map_inlined;
pub use expr::{
    Axes, Expr, Formula, Operands, Operation, OperationBuilder, Outputs, eval_all, update,
};
#[doc(hidden)]
pub use queue::parallel_for_inlined as __parallel_for_inlined;
pub use queue::{Event, Queue};
pub use ufunctor_kernels::element::limits::{FloatInfo, IntInfo};
pub use ufunctor_kernels::element::promotion::Casting;
pub use ufunctor_kernels::element::{
    Complex, DType, Element, F8E4M3, F8E5M2, I4, Integer, Real, U4, bf16, f16,
};
pub use ufunctor_kernels::error::{Error, ErrorKind, Result};
pub use ufunctor_kernels::functor::{Elements, Functor};
pub use ufunctor_kernels::isa::{Isa, LANES};
pub use ufunctor_kernels::math::{Math, Precision};
pub use ufunctor_kernels::ops::floating::LdexpFunctor;
use ufunctor_kernels::{bail, error};
