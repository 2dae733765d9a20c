//! A formula that Python calls with NumPy's arrays and Python's numbers.

use std::cell::Cell;
use std::time::{Duration, Instant};

use numpy::{PyArrayDescr, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyComplex, PyFloat, PyInt, PyTuple};
use smallvec::SmallVec;
use ufunctor::host::{Argument, Function};
use ufunctor::{Array, Complex, Error, ErrorKind, Formula};

use crate::arrays::{self, Lender, NumpyArray};
use crate::device::{self, on_device};
use crate::dtypes;
use crate::errors::to_python;

/// How often a long call looks for Ctrl-C. Each look may have to wait for another thread.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

type Arguments<'a> = SmallVec<[Argument<'a>; 4]>;

#[pyclass(frozen, module = "ufunctor._engine")]
pub struct Kernel(Function);

#[inline]
fn argument<'a, 'py>(value: &Bound<'py, PyAny>, lender: &'a Lender<'py>) -> PyResult<Argument<'a>> {
    Ok(if let Ok(real) = value.cast_exact::<PyFloat>() {
        Argument::Float(real.value())
    } else if let Ok(array) = value.cast::<PyUntypedArray>() {
        Argument::Array(lender.view(array)?)
    } else if let Ok(truth) = value.cast_exact::<PyBool>() {
        Argument::Bool(truth.is_true())
    } else if value.is_exact_instance_of::<PyInt>() {
        Argument::Int(value.extract::<i64>().map(i128::from).or_else(|_| value.extract())?)
    } else if let Ok(complex) = value.cast_exact::<PyComplex>() {
        Argument::Complex(Complex::new(complex.real(), complex.imag()))
    } else {
        let array = value.py().import("numpy")?.call_method1("asarray", (value,))?;
        Argument::Array(lender.view(array.cast()?)?)
    })
}

#[inline]
fn arguments<'a, 'py>(
    values: &Bound<'py, PyTuple>,
    lender: &'a Lender<'py>,
) -> PyResult<Arguments<'a>> {
    let mut all = Arguments::new();
    for value in values.iter_borrowed() {
        all.push(argument(&value, lender)?);
    }
    Ok(all)
}

/// Only the main thread handles signals. Another may outlive the interpreter, and must then not ask for the GIL.
fn is_main_thread(py: Python<'_>) -> PyResult<bool> {
    thread_local!(static MAIN_IN: Cell<Option<(u32, bool)>> = const { Cell::new(None) });
    // The thread that forks becomes its child's main one. So a "no" holds only for one process.
    match MAIN_IN.get() {
        Some((process, is_main)) if is_main || process == std::process::id() => return Ok(is_main),
        _ => {}
    }
    let threading = py.import("threading")?;
    let main = threading.call_method0("main_thread")?.getattr("ident")?;
    let is_main = main.eq(threading.call_method0("get_ident")?)?;
    MAIN_IN.set(Some((std::process::id(), is_main)));
    Ok(is_main)
}

impl Kernel {
    #[inline]
    fn compute(&self, py: Python<'_>, arguments: &[Argument]) -> PyResult<Vec<Array>> {
        let found = self.0.find(arguments);
        if let Some(call) = found.as_ref().filter(|call| call.is_brief()) {
            return call.eval(&mut || Ok(())).map_err(to_python);
        }
        let (mut signal, mut polled, is_main) = (None, None, is_main_thread(py)?);
        let mut poll = || {
            if is_main && polled.get_or_insert_with(Instant::now).elapsed() > SIGNAL_INTERVAL {
                (signal, polled) = (Python::attach(|py| py.check_signals()).err(), None);
            }
            signal
                .as_ref()
                .map_or(Ok(()), |_| Err(Error::new(ErrorKind::Value, "it was interrupted")))
        };
        let results =
            py.detach(|| found.map_or_else(|| self.0.plan(arguments), Ok)?.eval(&mut poll));
        results.map_err(|error| signal.unwrap_or_else(|| to_python(error)))
    }

    /// A new array for each result, on the device that is installed.
    #[inline]
    fn results<'py>(&self, values: &Bound<'py, PyTuple>) -> PyResult<Bound<'py, PyTuple>> {
        let (py, lender) = (values.py(), Lender::default());
        let mut results = SmallVec::<[_; 4]>::new();
        for result in self.compute(py, &arguments(values, &lender)?)? {
            results.push(arrays::to_numpy(py, result)?);
        }
        PyTuple::new(py, results)
    }
}

#[pymethods]
impl Kernel {
    #[new]
    fn new(text: &str, names: Vec<String>) -> PyResult<Self> {
        Function::new(text, &names).map(Self).map_err(to_python)
    }

    fn free_names(&self) -> Vec<&str> {
        self.0.free_names()
    }

    /// The type and shape of each result, and whether the shapes depend on values.
    #[pyo3(signature = (*values))]
    #[expect(clippy::type_complexity)]
    fn describe<'py>(
        &self,
        values: &Bound<'py, PyTuple>,
    ) -> PyResult<(Vec<(Bound<'py, PyArrayDescr>, Bound<'py, PyTuple>)>, bool)> {
        let (py, lender) = (values.py(), Lender::default());
        let arguments = arguments(values, &lender)?;
        let (results, depends_on_values) =
            on_device(|| self.0.describe(&arguments)).map_err(to_python)?;
        let result = |(dtype, shape)| Ok((dtypes::to_numpy(py, dtype)?, PyTuple::new(py, shape)?));
        Ok((results.into_iter().map(result).collect::<PyResult<_>>()?, depends_on_values))
    }

    /// The plan, where `names` are those of the arrays.
    #[pyo3(signature = (names, *values))]
    fn explain(&self, names: Vec<String>, values: &Bound<'_, PyTuple>) -> PyResult<String> {
        let lender = Lender::default();
        let (arguments, names) =
            (arguments(values, &lender)?, Vec::from_iter(names.iter().map(String::as_str)));
        on_device(|| self.0.plan(&arguments).map(|call| call.explain(&names))).map_err(to_python)
    }

    /// A new array for each result.
    #[pyo3(signature = (*values))]
    fn __call__<'py>(&self, values: &Bound<'py, PyTuple>) -> PyResult<Bound<'py, PyTuple>> {
        on_device(|| self.results(values))
    }

    /// The same in a given tier, whatever the process has.
    #[pyo3(signature = (precision, *values))]
    fn in_tier<'py>(
        &self,
        precision: &str,
        values: &Bound<'py, PyTuple>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        device::in_tier(precision)?.install(|| self.results(values))
    }

    /// Writes each result to its output, which may overlap anything.
    #[pyo3(signature = (outputs, *values))]
    fn write<'py>(
        &self,
        outputs: Vec<NumpyArray<'py>>,
        values: &Bound<'py, PyTuple>,
    ) -> PyResult<()> {
        let (py, lender) = (values.py(), Lender::default());
        if !outputs.iter().all(arrays::is_writable) {
            return Err(PyValueError::new_err("output array is read-only"));
        }
        // Any other sort of value could turn out to lie in an output.
        let is_number = |value: &Bound<PyAny>| value.hasattr("__len__").map(|has| !has);
        let (mut read, mut written) = (Vec::new(), Vec::new());
        for value in values {
            let array = value.cast::<PyUntypedArray>().ok();
            if array.is_none() && !value.is_instance_of::<PyFloat>() && !is_number(&value)? {
                return Err(PyTypeError::new_err("an argument must be an array or a number"));
            }
            written.push(array.and_then(|array| {
                outputs.iter().position(|output| arrays::are_same(array, output))
            }));
            read.extend(array.filter(|_| written.last() == Some(&None)).cloned());
        }
        let Some(mut views) = lender.views_mut(&outputs, &Vec::from_iter(&read))? else {
            return self.write_copies(&outputs, values);
        };
        let argument = |(value, output): (_, Option<usize>)| {
            output.map_or_else(|| argument(&value, &lender), |index| Ok(Argument::Output(index)))
        };
        let arguments: Arguments =
            values.iter().zip(written).map(argument).collect::<PyResult<_>>()?;
        on_device(|| py.detach(|| self.0.eval_into(&arguments, &mut views))).map_err(to_python)
    }
}

impl Kernel {
    /// Computes into new arrays like the outputs, and then copies those.
    #[cold]
    fn write_copies<'py>(
        &self,
        outputs: &[NumpyArray<'py>],
        values: &Bound<'py, PyTuple>,
    ) -> PyResult<()> {
        let (py, lender) = (values.py(), Lender::default());
        let like = |output: &NumpyArray| {
            Array::zeros(output.shape(), dtypes::from_numpy(&output.dtype())?).map_err(to_python)
        };
        let mut copies: Vec<Array> = outputs.iter().map(like).collect::<PyResult<_>>()?;
        let mut views: Vec<_> =
            copies.iter_mut().map(Array::view_mut).collect::<Result<_, _>>().map_err(to_python)?;
        let arguments = arguments(values, &lender)?;
        on_device(|| py.detach(|| self.0.eval_into(&arguments, &mut views))).map_err(to_python)?;
        drop((views, arguments));
        for (output, copy) in outputs.iter().zip(copies) {
            py.import("numpy")?.call_method1("copyto", (output, arrays::to_numpy(py, copy)?))?;
        }
        Ok(())
    }
}

/// Whether an array can be written, and shares no memory with any of the others.
#[pyfunction]
#[pyo3(signature = (array, *others))]
pub fn can_update(array: &NumpyArray<'_>, others: &Bound<'_, PyTuple>) -> bool {
    let overlaps =
        |other: Bound<PyAny>| other.cast().is_ok_and(|other| arrays::may_overlap(array, other));
    arrays::is_writable(array) && !others.iter().any(overlaps)
}

#[pyfunction]
pub fn is_supported(dtype: &Bound<'_, PyArrayDescr>) -> bool {
    dtypes::from_numpy(dtype).is_ok()
}

/// The names that formulas can call.
#[pyfunction]
pub fn functions() -> Vec<&'static str> {
    Formula::functions().collect()
}
