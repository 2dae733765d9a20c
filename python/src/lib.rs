//! The module `ufunctor._engine`, on which the Python package stands.
//!
//! `unsafe` is allowed where NumPy's C interface or the allocator is met.

#[allow(unsafe_code)]
mod alignment;
#[allow(unsafe_code)]
mod arrays;
mod device;
mod dtypes;
mod errors;
#[allow(unsafe_code)]
mod flags;
mod kernel;
#[allow(unsafe_code)]
mod operands;
#[allow(unsafe_code)]
mod patch;
#[allow(unsafe_code)]
mod scalars;
#[allow(unsafe_code)]
mod ufuncs;

// Patching relies on the GIL.
#[pyo3::pymodule(gil_used = true)]
mod _engine {
    #[pymodule_export]
    use super::{
        device::configure,
        errors::FormulaError,
        kernel::{Kernel, can_update, functions, is_supported},
        patch::{patch, unpatch},
        ufuncs::ufuncs,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
