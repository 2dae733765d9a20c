//! Our loops under NumPy's own ufuncs, with NumPy's warnings.
//!
//! Our loops do not raise the flags that NumPy's do. So results that are not normal numbers are computed once
//! more by NumPy's loop, into scratch, on the thread that made them. The flags that it raises are the call's.

use std::ffi::{c_char, c_int, c_void};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::Relaxed};

use arc_swap::ArcSwapOption;
use numpy::PyArrayDescrMethods;
use numpy::npyffi::{PY_UFUNC_API, PyUFuncGenericFunction};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use ufunctor::host::map_inspected;
use ufunctor::{DType, Element, Operation};

use crate::operands::{Operands, guarded};
use crate::scalars::Scalar;
use crate::{device, dtypes, flags};

/// The most elements that are quicker one at a time.
const MOST_SCALARS: usize = 16;

type InnerLoop = unsafe extern "C" fn(*mut *mut c_char, *mut isize, *mut isize, *mut c_void);

/// A loop of NumPy's that has been replaced.
struct Replaced {
    ufunc: Py<PyAny>,
    operation: Operation,
    scalar: Option<Scalar>,
    /// Whether ours is still in its place.
    is_patched: AtomicBool,
    /// Those of the inputs and then of the output, which are all the same.
    types: Vec<DType>,
    old: InnerLoop,
}

/// NumPy keeps its own data for a loop, so each of ours needs a function that knows its slot.
macro_rules! slots {
    ($($row:literal)+) => { [$(slots!(@ $row 0 1 2 3 4 5 6 7)),+] };
    (@ $row:literal $($column:literal)+) => { [$(inner_loop::<{ 8 * $row + $column }> as InnerLoop),+] };
}

const LOOPS: &[InnerLoop] = slots!(0 1 2 3 4 5 6 7).as_flattened();

/// A slot keeps its loop after that is put back, since another thread may still be in it.
static SLOTS: [ArcSwapOption<Replaced>; LOOPS.len()] = [const { ArcSwapOption::const_empty() }; _];

/// # Safety
/// NumPy calls it in place of the loop in this slot.
unsafe extern "C" fn inner_loop<const SLOT: usize>(
    firsts: *mut *mut c_char,
    len: *mut isize,
    strides: *mut isize,
    data: *mut c_void,
) {
    // SAFETY: the contract above.
    unsafe { run_slot(SLOT, firsts, len, strides, data) }
}

/// # Safety
/// As for [`inner_loop`].
#[inline(never)]
unsafe fn run_slot(
    slot: usize,
    firsts: *mut *mut c_char,
    len: *mut isize,
    strides: *mut isize,
    data: *mut c_void,
) {
    let Some(replaced) = &*SLOTS[slot].load() else { return };
    // SAFETY: the contract above.
    let operands =
        unsafe { Operands::new(firsts, len, strides, &replaced.types, replaced.types.len() - 1) };
    if replaced.operation.name() == "pow" && has_root_exponent(&operands) {
        // SAFETY: these are the arguments that NumPy had for that loop.
        return unsafe { (replaced.old)(firsts, len, strides, data) };
    }
    let watch =
        Watch { old: replaced.old, data: data.expose_provenance(), found: flags::raised().into() };
    let is_short =
        (operands.len <= MOST_SCALARS || operands.is_sequential()) && device::is_strict();
    match replaced.scalar.filter(|_| is_short) {
        Some(scalar) => (0..operands.len)
            .filter(|&index| !scalar.try_element(&operands, index))
            .for_each(|index| replaced.run(&operands.part(index, 1), &watch)),
        None => replaced.run(&operands, &watch),
    }
    flags::set(watch.found.into_inner());
}

/// NumPy takes a square root for one exponent of 0.5, which differs from `pow` at -0 and -∞.
fn has_root_exponent(operands: &Operands) -> bool {
    operands.lines[1].stride == 0 && operands.float(1, 0) == Some(0.5)
}

impl Replaced {
    fn run(&self, operands: &Operands, watch: &Watch) {
        guarded(|| {
            operands.for_each_part(|arguments, outputs| match self.types[0] {
                DType::Float32 => {
                    map_inspected::<f32>(&self.operation, arguments, &mut outputs[0], |a, b| {
                        watch.inspect(a, b)
                    })
                }
                _ => map_inspected::<f64>(&self.operation, arguments, &mut outputs[0], |a, b| {
                    watch.inspect(a, b)
                }),
            })
        });
    }
}

trait Float: Element + Into<f64> {
    /// Whether any is zero, subnormal, infinite or NaN.
    fn has_odd(block: &[Self]) -> bool;
    fn is_odd(self) -> bool;
    /// Whether it is a NaN that raises nothing.
    fn is_quiet_nan(self) -> bool;
}

macro_rules! floats {
    ($($Float:ty: $Bits:ty),+) => {$(
        impl Float for $Float {
            #[inline(always)]
            fn has_odd(block: &[Self]) -> bool {
                // One more than the exponent is under 2, modulo its range, just for these.
                let (unit, mask) = (Self::MIN_POSITIVE.to_bits(), Self::INFINITY.to_bits());
                let below = |x: &Self| (x.to_bits().wrapping_add(unit) & mask).wrapping_sub(2 * unit);
                block.iter().fold(0, |any, x| any | below(x)) >> (<$Bits>::BITS - 1) == 1
            }

            fn is_odd(self) -> bool {
                !self.is_normal()
            }

            fn is_quiet_nan(self) -> bool {
                self.to_bits() & Self::NAN.to_bits() == Self::NAN.to_bits()
            }
        }
    )+};
}
floats!(f32: u32, f64: u64);

/// Finds the flags that NumPy's loop would have raised.
struct Watch {
    old: InnerLoop,
    /// The address of the old loop's data.
    data: usize,
    found: AtomicI32,
}

impl Watch {
    #[inline]
    fn inspect<T: Float>(&self, operands: &[&[T]], results: &[T]) {
        if has_odd(results) {
            self.try_odd_results(operands, results);
        }
    }

    #[cold]
    fn try_odd_results<T: Float>(&self, operands: &[&[T]], results: &[T]) {
        const BATCH: usize = 64;
        let (mut columns, mut count) = ([[T::default(); BATCH]; 3], 0);
        let mut found = self.found.load(Relaxed);
        for (index, &result) in results.iter().enumerate().filter(|(_, result)| result.is_odd()) {
            let (first, result): (f64, f64) = (operands[0][index].into(), result.into());
            let possible = match result {
                _ if result.is_nan() && operands.iter().any(|of| of[index].is_quiet_nan()) => 0,
                _ if result.is_nan() => flags::INVALID,
                _ if result.is_infinite() && first == 0.0 => flags::DIVISION,
                _ if result.is_infinite() => flags::DIVISION | flags::OVERFLOW,
                0.0 if first == 0.0 || first.is_infinite() => 0,
                _ => flags::UNDERFLOW,
            };
            if possible & !found != 0 {
                columns.iter_mut().zip(operands).for_each(|(column, of)| column[count] = of[index]);
                count += 1;
            }
            if count == BATCH {
                found |= self.flags_of(&mut columns[..=operands.len()], std::mem::take(&mut count));
            }
        }
        if count > 0 {
            found |= self.flags_of(&mut columns[..=operands.len()], count);
        }
        self.found.fetch_or(found, Relaxed);
    }

    /// Runs the old loop on the first elements of some columns, of which the last is the output.
    fn flags_of<T: Float, const N: usize>(&self, columns: &mut [[T; N]], count: usize) -> c_int {
        let (mut firsts, mut strides) = ([std::ptr::null_mut(); 3], [size_of::<T>() as isize; 3]);
        firsts
            .iter_mut()
            .zip(columns)
            .for_each(|(first, column)| *first = column.as_mut_ptr().cast());
        flags::set(0);
        // SAFETY: the loop takes these many operands of this type, and each has the elements. It needs no Python.
        unsafe {
            (self.old)(
                firsts.as_mut_ptr(),
                &mut (count.min(N) as isize),
                strides.as_mut_ptr(),
                std::ptr::with_exposed_provenance_mut(self.data),
            )
        };
        flags::raised()
    }
}

/// Every result is scanned, so the scan should be as wide as the loop that made them.
fn has_odd<T: Float>(block: &[T]) -> bool {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn wide<T: Float>(block: &[T]) -> bool {
            T::has_odd(block)
        }
        // SAFETY: the CPU has the feature.
        return unsafe { wide(block) };
    }
    T::has_odd(block)
}

/// Puts `new` in place of the ufunc's loop for these types, and gives the old one.
fn replace(ufunc: &Bound<'_, PyAny>, types: &[DType], new: InnerLoop) -> PyResult<InnerLoop> {
    let py = ufunc.py();
    let is_plain = ufunc.is_instance(&py.import("numpy")?.getattr("ufunc")?)?
        && ufunc.getattr("nargs")?.eq(types.len())?;
    let (mut numbers, mut old): (_, PyUFuncGenericFunction) =
        (vec![dtypes::to_numpy(py, types[0])?.num(); types.len()], None);
    // SAFETY: it is a ufunc with this many operands, and the new loop takes these types.
    let is_done = is_plain
        && unsafe {
            PY_UFUNC_API.PyUFunc_ReplaceLoopBySignature(
                py,
                ufunc.as_ptr().cast(),
                Some(new),
                numbers.as_mut_ptr(),
                &mut old,
            )
        } == 0;
    old.filter(|_| is_done).ok_or_else(|| {
        PyErr::take(py).unwrap_or_else(|| {
            PyValueError::new_err(format!("{ufunc} has no loop for {}", types[0]))
        })
    })
}

/// Puts our function under a ufunc's loop for float32 or float64, unless it is there already. Each loop
/// must get the same slot each time.
#[pyfunction]
pub fn patch(slot: usize, ufunc: &Bound<'_, PyAny>, name: &str, is_double: bool) -> PyResult<()> {
    let operation = Operation::builtins().find(|operation| operation.name() == name);
    let operands: usize = ufunc.getattr("nargs")?.extract()?;
    let (Some(operation), Some(&new), 2..=3) = (operation, LOOPS.get(slot), operands) else {
        return Err(PyValueError::new_err(format!("{name} cannot go under {ufunc}")));
    };
    if SLOTS[slot].load().as_ref().is_some_and(|replaced| replaced.is_patched.load(Relaxed)) {
        return Ok(());
    }
    let types = vec![if is_double { DType::Float64 } else { DType::Float32 }; operands];
    let (scalar, is_patched) = (Scalar::find(name, types[0]), true.into());
    // NumPy looks a loop up under the GIL, so no thread reaches this one before its slot is filled.
    let old = replace(ufunc, &types, new)?;
    let ufunc = ufunc.clone().unbind();
    SLOTS[slot].store(Some(Replaced { ufunc, operation, scalar, is_patched, types, old }.into()));
    Ok(())
}

/// Puts back every loop that was replaced.
#[pyfunction]
pub fn unpatch(py: Python<'_>) -> PyResult<()> {
    for replaced in SLOTS.iter().filter_map(ArcSwapOption::load_full) {
        if replaced.is_patched.load(Relaxed) {
            replace(replaced.ufunc.bind(py), &replaced.types, replaced.old)?;
            replaced.is_patched.store(false, Relaxed);
        }
    }
    Ok(())
}
