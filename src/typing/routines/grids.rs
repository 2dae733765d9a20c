//! Arrays whose elements follow from their indices.

use ufunctor_kernels::element::promotion::{OperandType, promote};
use ufunctor_kernels::registry::{Op, exact};

use crate::array::layout::{Dims, checked_len};
use crate::ir::Value;
use crate::typing::{Lowered, Lowering};
use crate::{DType, Result, bail};

impl Lowering<'_> {
    /// Compares each column's index with its row's plus `diagonal`.
    fn against_diagonal(
        &mut self,
        compare: &'static Op,
        [rows, columns]: [usize; 2],
        diagonal: isize,
    ) -> Result<Value> {
        checked_len(&[rows, columns], 1)?;
        let dtype = if rows.saturating_add(columns) < i32::MAX as usize {
            DType::Int32
        } else {
            DType::Int64
        };
        let (row, column) =
            (self.graph.indices(&[rows, 1], 0)?, self.graph.indices(&[columns], 0)?);
        let crossing =
            call!(self, exact::add, row, diagonal.clamp(-(rows as isize), columns as isize));
        Ok(call!(
            self,
            compare,
            self.graph.cast(&column, dtype)?,
            self.graph.cast(&crossing, dtype)?
        ))
    }

    pub(super) fn triangle(&mut self, x: &Value, diagonal: isize, is_upper: bool) -> Result<Value> {
        let shape = match *x.shape() {
            [] => bail!(Shape, "an array without axes has no triangle"),
            [len] => [len; 2],
            [.., rows, columns] => [rows, columns],
        };
        let compare = if is_upper { &exact::greater_equal } else { &exact::less_equal };
        Ok(call!(self, exact::r#where, self.against_diagonal(compare, shape, diagonal)?, x, false))
    }

    pub(super) fn eye(
        &mut self,
        shape: [usize; 2],
        diagonal: isize,
        dtype: Option<DType>,
    ) -> Result<Value> {
        let is_one = self.against_diagonal(&exact::equal, shape, diagonal)?;
        self.graph.cast(&is_one, dtype.unwrap_or(self.settings.fp64.widest_float()))
    }

    /// The ends of a range, in the float type that NumPy spaces values between them in.
    pub(super) fn float_ends(&mut self, ends: [&Lowered; 2]) -> Result<[Value; 2]> {
        let types = [ends[0].operand_type(), ends[1].operand_type(), OperandType::Weak(0.0.into())];
        let dtype = Some(promote(&types, self.settings.fp64));
        Ok([self.cast(ends[0], dtype)?, self.cast(ends[1], dtype)?])
    }

    /// `linspace` between arrays, along a new first axis.
    pub(super) fn between(
        &mut self,
        ends: [&Lowered; 2],
        count: usize,
        endpoint: bool,
    ) -> Result<Value> {
        let ([start, stop], intervals) =
            (self.float_ends(ends)?, count.saturating_sub(endpoint.into()).max(1));
        let span = call!(self, exact::subtract, &stop, &start);
        let index = self.graph.indices(&[count], 0)?;
        let index = self.laid_along(&index, 0, span.shape().len() + 1)?;
        let step = call!(self, exact::divide, span, intervals as f64);
        let distance = call!(self, exact::multiply, self.graph.cast(&index, start.dtype())?, step);
        let values = call!(self, exact::add, distance, start);
        if !endpoint || count < 2 {
            return Ok(values);
        }
        Ok(call!(self, exact::r#where, call!(self, exact::equal, index, intervals), stop, values))
    }

    pub(super) fn meshgrid(
        &mut self,
        vectors: &[Lowered],
        is_cartesian: bool,
        is_sparse: bool,
    ) -> Result<Vec<Value>> {
        let ndim = vectors.len();
        let mut shape = Dims::from_elem(1, ndim);
        checked_len(&shape, 1)?;
        let mut grids = Vec::new();
        for (index, vector) in vectors.iter().enumerate() {
            let axis = if is_cartesian && ndim > 1 && index < 2 { 1 - index } else { index };
            let vector = self.strong(vector)?;
            shape[axis] = vector.len();
            grids.push(self.laid_along(&vector, axis, ndim)?);
        }
        if is_sparse {
            Ok(grids)
        } else {
            grids.iter().map(|grid| self.filled(grid, &shape)).collect()
        }
    }
}
