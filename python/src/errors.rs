//! The exception that NumPy would raise, with our message.

use pyo3::PyErr;
use pyo3::exceptions::{PyIndexError, PyMemoryError, PyOverflowError, PyTypeError, PyValueError};
use ufunctor::{Error, ErrorKind};

pyo3::create_exception!(
    ufunctor,
    FormulaError,
    PyValueError,
    "A formula is malformed, or names what is not there."
);
pyo3::import_exception!(numpy.exceptions, AxisError);

/// NumPy has several exceptions for one of our kinds, so the words of the message decide.
#[cold]
pub fn to_python(error: Error) -> PyErr {
    let message = error.to_string();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    match error.kind() {
        ErrorKind::Formula => FormulaError::new_err(message),
        _ if says(&[
            "out of bounds for axis",
            "too many indices",
            "a mask of shape",
            "subscript: indices must",
        ]) =>
        {
            PyIndexError::new_err(message)
        }
        ErrorKind::Type => PyTypeError::new_err(message),
        ErrorKind::Shape if says(&["is out of bounds"]) => AxisError::new_err(message),
        ErrorKind::Value if says(&["is out of bounds"]) => PyOverflowError::new_err(message),
        ErrorKind::Size if says(&["allocate", "memory"]) => PyMemoryError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}
