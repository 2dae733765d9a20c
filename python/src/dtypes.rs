//! NumPy's types and ml_dtypes', as ours.

use numpy::{PyArrayDescr, PyArrayDescrMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use ufunctor::DType;

struct Table {
    /// Each of our types that Python has, with its own.
    descriptors: Vec<(DType, Py<PyArrayDescr>)>,
    /// By NumPy's number of the type.
    by_number: Vec<Option<DType>>,
}

fn table(py: Python<'_>) -> PyResult<&Table> {
    static TABLE: PyOnceLock<Table> = PyOnceLock::new();
    TABLE.get_or_try_init(py, || {
        // Importing it gives NumPy its names.
        py.import("ml_dtypes")?;
        let of_name = |name: &str| PyArrayDescr::new(py, name).ok();
        let descriptors: Vec<_> =
            DType::ALL.iter().filter_map(|&dtype| Some((dtype, of_name(dtype.name())?))).collect();
        // C has two names for one of the sizes of integer.
        let twins = "iIlLqQ".split_inclusive(|_| true).filter_map(of_name).filter_map(|twin| {
            Some((descriptors.iter().find(|(_, own)| own.is_equiv_to(&twin))?.0, twin))
        });
        let mut by_number = Vec::new();
        for (dtype, descriptor) in descriptors.iter().cloned().chain(twins) {
            let number = descriptor.num() as usize;
            by_number.resize(by_number.len().max(number + 1), None);
            by_number[number] = (descriptor.itemsize() == dtype.size()).then_some(dtype);
        }
        let descriptors =
            descriptors.into_iter().map(|(dtype, own)| (dtype, own.unbind())).collect();
        Ok(Table { descriptors, by_number })
    })
}

/// It ignores the order of bytes.
#[inline]
pub fn from_numpy(descriptor: &Bound<'_, PyArrayDescr>) -> PyResult<DType> {
    let found = table(descriptor.py())?.by_number.get(descriptor.num() as usize).copied().flatten();
    found.ok_or_else(|| PyTypeError::new_err(format!("ufunctor has no type for {descriptor}")))
}

#[inline]
pub fn to_numpy(py: Python<'_>, dtype: DType) -> PyResult<Bound<'_, PyArrayDescr>> {
    let found = table(py)?.descriptors.iter().find(|known| known.0 == dtype);
    let lacking = || PyTypeError::new_err(format!("neither NumPy nor ml_dtypes has {dtype}"));
    Ok(found.ok_or_else(lacking)?.1.bind(py).clone())
}
