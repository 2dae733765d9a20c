//! What a file says of one of its arrays.

use super::format::Format;
use crate::DType;

/// An array's name, type and shape, without its elements. [`Reader::entries`](super::Reader::entries)
/// lists them, and [`Writer::create`](super::Writer::create) takes them.
#[derive(Clone, Debug)]
pub struct Entry {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) shape: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Known(DType),
    /// A type that ufunctor lacks, by its name in the format of the file. It can only be copied.
    #[cfg_attr(not(any(feature = "npy", feature = "safetensors")), expect(dead_code))]
    Foreign {
        name: String,
        format: Format,
        bytes: u64,
    },
}

impl Entry {
    /// An entry that is yet to be written.
    pub fn new(name: impl Into<String>, dtype: DType, shape: &[usize]) -> Self {
        Self { name: name.into(), kind: Kind::Known(dtype), shape: shape.into() }
    }

    /// Its key in the archive.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type of its elements, unless that is one that ufunctor lacks.
    pub fn dtype(&self) -> Option<DType> {
        if let Kind::Known(dtype) = self.kind { Some(dtype) } else { None }
    }

    /// The name of its type. For one that ufunctor lacks, it is the file's own.
    pub fn type_name(&self) -> &str {
        match &self.kind {
            Kind::Known(dtype) => dtype.name(),
            Kind::Foreign { name, .. } => name,
        }
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The bytes of its elements, where those of 4 and 6 bits are packed.
    pub fn byte_len(&self) -> u64 {
        match self.kind {
            Kind::Known(dtype) => u64::try_from(self.bits(dtype).div_ceil(8)).unwrap_or(u64::MAX),
            Kind::Foreign { bytes, .. } => bytes,
        }
    }

    pub(super) fn bits(&self, dtype: DType) -> u128 {
        let each = Format::Safetensors.bits_per_byte(dtype) as u128 * dtype.size() as u128;
        self.shape.iter().fold(each, |bits, &len| bits.saturating_mul(len as u128))
    }
}
