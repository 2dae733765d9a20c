//! Each elementwise function as a `numpy.ufunc`.

use std::ffi::{CString, c_char, c_int, c_void};

use numpy::PyArrayDescrMethods;
use numpy::npyffi::{PY_UFUNC_API, PyUFuncGenericFunction};
use pyo3::prelude::*;
use ufunctor::host::{Function, aliases, description, signatures};
use ufunctor::{DType, Operation, Result};

use crate::operands::{Line, Operands, guarded};
use crate::{dtypes, flags};

/// NumPy's first number for a type of another package.
const FIRST_USER_TYPE: c_int = 256;
/// The types of ml_dtypes that have loops of their own. NumPy casts the others.
const NARROW_FLOATS: [DType; 3] = [DType::BFloat16, DType::Float8E4M3, DType::Float8E5M2];

const NAMES: [&str; 4] = ["a", "b", "c", "d"];

/// One signature of one function.
struct Loop {
    name: &'static str,
    inputs: usize,
    /// Those of the inputs and then of the outputs.
    types: Vec<DType>,
    /// The same with bools as bytes, since NumPy's may have any bits.
    stored: Vec<DType>,
    /// For each [`Form`], once it has been needed. It takes no lock, which a fork could leave held.
    functions: [once_cell::race::OnceBox<Function>; 3],
}

#[derive(Clone, Copy)]
enum Form {
    Elementwise,
    /// The first operand is one element, and the result takes its place.
    Reduce,
    /// The first operand is the one element before the results.
    Accumulate,
}

impl Loop {
    fn function(&self, form: Form) -> Result<&Function> {
        self.functions[form as usize].get_or_try_init(|| {
            let is_bool = |index: usize| self.types[index] == DType::Bool;
            let operand = |index: usize| {
                format!("{}{}", NAMES[index], if is_bool(index) { " != 0" } else { "" })
            };
            let (name, operands) =
                (self.name, Vec::from_iter((0..self.inputs).map(operand)).join(", "));
            let narrowed = |call: String| format!("astype({call}, {})", self.types[self.inputs]);
            let call = match form {
                Form::Elementwise => format!("np.{name}({operands})"),
                Form::Reduce => {
                    narrowed(format!("np.{name}({}, np.{name}.reduce({}))", operand(0), operand(1)))
                }
                Form::Accumulate => {
                    narrowed(format!("np.{name}.accumulate(concat([{operands}]))[1:]"))
                }
            };
            let text = if is_bool(self.inputs) { format!("view({call}, uint8)") } else { call };
            Function::new(&text, &NAMES[..self.inputs]).map(Box::new)
        })
    }

    /// The form of a `reduce` or an `accumulate`, if the engine has that for this function.
    fn form(&self, operands: &Operands) -> Form {
        const SHORTEST: usize = 8;
        let [before, next, output] = operands.lines[..] else { return Form::Elementwise };
        let is_apart = operands.has_whole_strides() && !next.overlaps(&output, operands.len);
        let has_methods = matches!(
            self.name,
            "add"
                | "multiply"
                | "minimum"
                | "maximum"
                | "logical_and"
                | "logical_or"
                | "bitwise_and"
                | "bitwise_or"
                | "bitwise_xor"
                | "logaddexp"
        );
        let follows = Line { first: before.at(1), ..before };
        match () {
            _ if !(has_methods && is_apart && operands.len >= SHORTEST && output.is(&follows)) => {
                Form::Elementwise
            }
            _ if output.stride == 0 => Form::Reduce,
            _ => Form::Accumulate,
        }
    }

    fn run(&self, operands: &Operands) -> Result<()> {
        let form = self.form(operands);
        let function = self.function(form)?;
        match form {
            Form::Elementwise => {
                operands.for_each_part(|arguments, outputs| function.eval_into(arguments, outputs))
            }
            _ => operands.fold(|arguments, outputs| function.eval_into(arguments, outputs)),
        }
    }
}

/// # Safety
/// NumPy calls it, with the [`Loop`] that was registered for these operands.
unsafe extern "C" fn inner_loop(
    firsts: *mut *mut c_char,
    len: *mut isize,
    strides: *mut isize,
    data: *mut c_void,
) {
    // SAFETY: the contract above, and a loop is never freed.
    let (own, before) = (unsafe { &*data.cast::<Loop>() }, flags::raised());
    // SAFETY: the contract above.
    let operands = unsafe { Operands::new(firsts, len, strides, &own.stored, own.inputs) };
    guarded(|| own.run(&operands));
    // Our loops raise flags on their way to a right result, which NumPy would take for trouble.
    flags::set(before);
}

/// NumPy's code for what a reduction of nothing gives, and whether its order matters.
fn identity(name: &str) -> c_int {
    match name {
        "add" | "logical_or" | "logical_xor" | "bitwise_or" | "bitwise_xor" | "hypot" | "gcd" => 0,
        "multiply" | "logical_and" => 1,
        "bitwise_and" => 2,
        "minimum" | "maximum" | "fmin" | "fmax" | "logaddexp" | "logaddexp2" => -2,
        _ => -1,
    }
}

fn ufunc<'py>(py: Python<'py>, operation: &Operation, doc: &str) -> PyResult<Bound<'py, PyAny>> {
    let (name, mut loops) = (operation.name(), Vec::new());
    let mut signatures = signatures(operation);
    let (inputs, outputs) = (signatures[0].0.len(), signatures[0].1.len());
    // These refuse bools. Without a loop that says so, NumPy would cast them to integers.
    if matches!(name, "subtract" | "negative" | "positive" | "sign" | "gcd" | "lcm") {
        signatures.insert(0, (vec![DType::Bool; inputs], vec![DType::Bool; outputs]));
    }
    for types in signatures.into_iter().map(|(inputs, outputs)| [inputs, outputs].concat()) {
        let number = |&dtype: &DType| {
            let number = dtypes::to_numpy(py, dtype).ok()?.num();
            (number < FIRST_USER_TYPE || NARROW_FLOATS.contains(&dtype)).then_some(number)
        };
        let Some(numbers) = types.iter().map(number).collect::<Option<Vec<c_int>>>() else {
            continue;
        };
        let stored = types
            .iter()
            .map(|&dtype| if dtype == DType::Bool { DType::Uint8 } else { dtype })
            .collect();
        let own: *mut Loop = Box::leak(Box::new(Loop {
            name,
            inputs,
            types,
            stored,
            functions: Default::default(),
        }));
        loops.push((numbers, own.cast::<c_void>()));
    }
    let (narrow, plain): (Vec<_>, Vec<_>) =
        loops.into_iter().partition(|(numbers, _)| numbers.iter().any(|&of| of >= FIRST_USER_TYPE));
    let function: PyUFuncGenericFunction = Some(inner_loop);
    let data = Vec::from_iter(plain.iter().map(|of| of.1)).leak().as_mut_ptr();
    let types = Vec::from_iter(plain.iter().flat_map(|of| &of.0).map(|&number| number as c_char))
        .leak()
        .as_mut_ptr();
    let (functions, [c_name, doc]) = (
        vec![function; plain.len()].leak().as_mut_ptr(),
        [CString::new(name)?, CString::new(doc)?].map(CString::into_raw),
    );
    let [count, inputs, outputs] = [plain.len(), inputs, outputs].map(|count| count as c_int);
    // SAFETY: the tables have an entry for each signature, and are never freed, since NumPy keeps them.
    unsafe {
        let new = PY_UFUNC_API.PyUFunc_FromFuncAndData(
            py,
            functions,
            data,
            types,
            count,
            inputs,
            outputs,
            identity(name),
            c_name,
            doc,
            0,
        );
        let new = Bound::from_owned_ptr_or_err(py, new)?;
        for (mut numbers, own) in narrow {
            let user_type = numbers.iter().copied().fold(0, c_int::max);
            if PY_UFUNC_API.PyUFunc_RegisterLoopForType(
                py,
                new.as_ptr().cast(),
                user_type,
                function,
                numbers.as_mut_ptr(),
                own,
            ) < 0
            {
                return Err(PyErr::fetch(py));
            }
        }
        Ok(new)
    }
}

/// Makes every ufunc, and gives each with its other names.
#[pyfunction]
pub fn ufuncs(py: Python<'_>) -> PyResult<Vec<(Bound<'_, PyAny>, Vec<&'static str>)>> {
    let make = |operation: Operation| {
        Ok((ufunc(py, &operation, &description(&operation))?, aliases(&operation).to_vec()))
    };
    Operation::builtins().map(make).collect()
}
