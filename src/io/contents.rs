//! The elements that go into a file: those of an array, or of a result that is computed as it is written.

use std::io::Write;

use super::computation::Computation;
use super::entry::Entry;
use super::format::Format;
use super::io_error;
use crate::array::layout::Layout;
use crate::array::packing::Packer;
use crate::{ArrayView, DType, Result};

/// Where the elements of an entry come from.
#[derive(Clone)]
pub enum Contents<'a> {
    /// Memory.
    Array(ArrayView<'a>),
    /// The result with this index.
    Result(&'a Computation<'a>, usize),
}

impl Contents<'_> {
    fn type_and_layout(&self) -> (DType, &Layout) {
        match self {
            Self::Array(array) => (array.dtype(), array.raw().layout()),
            Self::Result(of, index) => of.type_and_layout(*index),
        }
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.type_and_layout().0
    }

    /// An entry of this type and shape.
    pub fn entry(&self, name: &str) -> Entry {
        let (dtype, layout) = self.type_and_layout();
        Entry::new(name, dtype, &layout.shape)
    }

    /// Whether the format gets the elements in column-major order.
    pub(super) fn is_in_columns(&self, format: Format) -> bool {
        let (dtype, layout) = self.type_and_layout();
        format.allows_columns()
            && !layout.is_c_order(dtype.size())
            && layout.is_f_order(dtype.size())
    }

    /// Writes the elements as the format has them.
    pub(super) fn write(&self, output: &mut dyn Write, format: Format) -> Result<()> {
        let (mut packer, is_in_columns) =
            (Packer::new(format.bits_per_byte(self.dtype())), self.is_in_columns(format));
        let mut put =
            |piece: &[u8]| packer.push(piece, |bytes| output.write_all(bytes)).map_err(io_error);
        match self {
            Self::Array(array) if is_in_columns => array.t().try_for_each_piece(put)?,
            Self::Array(array) => array.try_for_each_piece(put)?,
            Self::Result(of, index) => of.for_each_piece(*index, is_in_columns, &mut put)?,
        }
        output.write_all(packer.finish()).map_err(io_error)
    }
}
