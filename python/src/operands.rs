//! What NumPy hands to the inner loop of a ufunc: a pointer and a stride for each operand, which may overlap.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::exceptions::PySystemError;
use pyo3::prelude::*;
use smallvec::SmallVec;
use ufunctor::host::Argument;
use ufunctor::{Array, ArrayView, ArrayViewMut, DType, Result};

use crate::arrays::extent;
use crate::device::on_device;
use crate::errors::to_python;

/// Evenly spaced elements.
#[derive(Clone, Copy)]
pub struct Line {
    pub first: *mut u8,
    pub stride: isize,
    pub dtype: DType,
}

/// The inputs and outputs of one call.
///
/// Whoever makes one promises that each line has `len` aligned elements, that the outputs are writable, and
/// that nothing else uses them meanwhile. Any bits must be an element of each type.
#[derive(Clone)]
pub struct Operands {
    pub lines: SmallVec<[Line; 4]>,
    pub inputs: usize,
    pub len: usize,
}

impl Line {
    pub fn at(&self, index: usize) -> *mut u8 {
        self.first.wrapping_offset(index as isize * self.stride)
    }

    pub fn overlaps(&self, other: &Self, len: usize) -> bool {
        let [a, b] = [self, other]
            .map(|of| extent(of.first, of.dtype.size(), [(len, of.stride)].into_iter()));
        a.start < b.end && b.start < a.end
    }

    pub fn is(&self, other: &Self) -> bool {
        (self.first, self.stride, self.dtype) == (other.first, other.stride, other.dtype)
    }

    /// Whether an element of this input is written as an earlier element of that output.
    fn trails(&self, output: &Self, len: usize) -> bool {
        let gap = output.first.addr().wrapping_sub(self.first.addr()) as isize;
        let is_in_step = self.stride == output.stride && self.stride != 0 && gap % self.stride == 0;
        is_in_step && (1..len as isize).contains(&(gap / self.stride))
    }
}

impl Operands {
    /// # Safety
    /// The pointers are those that NumPy gives a loop whose operands have the sizes of these types.
    #[inline]
    pub unsafe fn new(
        firsts: *mut *mut std::ffi::c_char,
        len: *mut isize,
        strides: *mut isize,
        types: &[DType],
        inputs: usize,
    ) -> Self {
        let mut lines = SmallVec::new();
        // SAFETY: the contract above.
        unsafe {
            for (index, &dtype) in types.iter().enumerate() {
                lines.push(Line {
                    first: firsts.add(index).read().cast(),
                    stride: strides.add(index).read(),
                    dtype,
                });
            }
            Self { lines, inputs, len: len.read() as usize }
        }
    }

    /// An element of an operand, if that is of float32 or float64 and has the element.
    #[inline]
    pub fn float(&self, operand: usize, index: usize) -> Option<f64> {
        let line = self.lines.get(operand).filter(|_| index < self.len)?;
        // SAFETY: the promise of `Operands`.
        unsafe {
            match line.dtype {
                DType::Float32 => Some(line.at(index).cast::<f32>().read().into()),
                DType::Float64 => Some(line.at(index).cast::<f64>().read()),
                _ => None,
            }
        }
    }

    /// The elements from `start` on.
    pub fn part(&self, start: usize, len: usize) -> Self {
        assert!(start + len <= self.len);
        let moved = |line: &Line| Line { first: line.at(start), ..*line };
        Self { lines: self.lines.iter().map(moved).collect(), inputs: self.inputs, len }
    }

    /// Whether each element must be done before the next, as `reduce` and `accumulate` need.
    pub fn is_sequential(&self) -> bool {
        let (inputs, outputs) = self.lines.split_at(self.inputs);
        self.len > 1
            && outputs.iter().any(|output| {
                output.stride.unsigned_abs() < output.dtype.size()
                    || inputs.iter().any(|input| input.trails(output, self.len))
            })
    }

    /// Gives `work` all elements at once if that may be, or else one after another.
    #[inline]
    pub fn for_each_part(
        &self,
        mut work: impl FnMut(&[Argument], &mut [ArrayViewMut]) -> Result<()>,
    ) -> Result<()> {
        let outputs = &self.lines[self.inputs..];
        let is_alone = |(index, output): (usize, &Line)| {
            outputs[..index].iter().all(|other| !other.overlaps(output, self.len))
        };
        if self.len > 1
            && (self.is_sequential()
                || !self.has_whole_strides()
                || !outputs.iter().enumerate().all(is_alone))
        {
            return (0..self.len).try_for_each(|index| self.part(index, 1).with_views(&mut work));
        }
        self.with_views(&mut work)
    }

    /// Gives `work` the first element of the first input, all of the second, and the output, which is one
    /// element if its stride is 0.
    ///
    /// # Panics
    /// Unless there are just these three, and the second is apart from the output.
    pub fn fold(
        &self,
        work: impl FnOnce(&[Argument], &mut [ArrayViewMut]) -> Result<()>,
    ) -> Result<()> {
        let [before, next, output] = self.lines[..] else {
            panic!("a fold has two inputs and an output")
        };
        assert!(self.len > 0 && !next.overlaps(&output, self.len));
        let len = if output.stride == 0 { 1 } else { self.len };
        // SAFETY: the promise of `Operands`. The first element is copied before the output has a view.
        unsafe {
            let first =
                ArrayView::from_raw_parts(before.first, before.dtype, &[1], &[0])?.to_array()?;
            let next =
                ArrayView::from_raw_parts(next.first, next.dtype, &[self.len], &[next.stride])?;
            let output =
                ArrayViewMut::from_raw_parts(output.first, output.dtype, &[len], &[output.stride])?;
            work(&[Argument::Array(first.view()), Argument::Array(next)], &mut [output])
        }
    }

    /// Whether every stride is a whole number of elements.
    pub fn has_whole_strides(&self) -> bool {
        self.lines.iter().all(|line| line.stride & (line.dtype.size() as isize - 1) == 0)
    }

    #[inline]
    fn with_views(
        &self,
        work: &mut impl FnMut(&[Argument], &mut [ArrayViewMut]) -> Result<()>,
    ) -> Result<()> {
        let ((inputs, outputs), shape) = (self.lines.split_at(self.inputs), [self.len]);
        // SAFETY: the promise of `Operands`. The view is gone before an output that overlaps it has one.
        let view = |line: &Line| unsafe {
            ArrayView::from_raw_parts(line.first, line.dtype, &shape, &[line.stride])
        };
        let output_of = |input: &Line| outputs.iter().position(|output| input.is(output));
        let mut copies = SmallVec::<[Option<Array>; 3]>::new();
        for input in inputs {
            let is_at_risk = output_of(input).is_none()
                && outputs.iter().any(|output| input.overlaps(output, self.len));
            copies.push(if is_at_risk { Some(view(input)?.to_array()?) } else { None });
        }
        let mut arguments = SmallVec::<[Argument; 3]>::new();
        for (index, (input, copy)) in inputs.iter().zip(&copies).enumerate() {
            // A repeated second operand may have a loop of its own, as a power of 2 has.
            let is_repeated = index == 1 && input.stride == 0 && self.len > 1;
            let number =
                (is_repeated && input.dtype == inputs[0].dtype).then(|| self.float(index, 0));
            arguments.push(match (output_of(input), copy, number.flatten()) {
                (Some(output), ..) => Argument::Output(output),
                (_, Some(copy), _) => Argument::Array(copy.view()),
                (.., Some(number)) => Argument::Float(number),
                _ => Argument::Array(view(input)?),
            });
        }
        let (mut views, mut spare) = (SmallVec::<[ArrayViewMut; 2]>::new(), [0_u128]);
        for (index, output) in outputs.iter().enumerate() {
            // Where two outputs are one element, the later counts.
            let is_overwritten =
                outputs[index + 1..].iter().any(|later| later.overlaps(output, self.len));
            let first = if is_overwritten { spare.as_mut_ptr().cast() } else { output.first };
            assert!(!is_overwritten || self.len == 1 && outputs.len() == 2);
            // SAFETY: the promise of `Operands`, and no other view has these elements.
            views.push(unsafe {
                ArrayViewMut::from_raw_parts(first, output.dtype, &shape, &[output.stride])?
            });
        }
        work(&arguments, &mut views)
    }
}

/// Runs the body of an inner loop, which can only fail by leaving an exception for NumPy to find.
#[inline]
pub fn guarded(body: impl FnOnce() -> Result<()>) {
    let error = match catch_unwind(AssertUnwindSafe(|| on_device(body))) {
        Ok(Ok(())) => return,
        Ok(Err(error)) => to_python(error),
        Err(_) => PySystemError::new_err("a loop of ufunctor panicked"),
    };
    // SAFETY: NumPy called this loop, so Python runs. NumPy may have let the GIL go while PyO3 believes that this
    // thread has it, as in a signal handler that a kernel ran.
    unsafe {
        let state = pyo3::ffi::PyGILState_Ensure();
        Python::attach(|py| error.restore(py));
        pyo3::ffi::PyGILState_Release(state);
    }
}
