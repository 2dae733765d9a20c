//! What a header says of one tensor: `{"dtype":"F32","shape":[2,3],"data_offsets":[0,24]}`.

use std::borrow::Cow;
use std::ops::Range;

use super::json::{self, malformed};
use crate::array::layout::{MAX_AXES, Tuple};
use crate::io::entry::{Entry, Kind};
use crate::io::format::Format;
use crate::io::message::clipped;
use crate::{DType, Result};

#[rustfmt::skip]
const TAGS: [(&str, DType); 20] = {
    use DType::*;
    [
        ("BOOL", Bool), ("I8", Int8), ("U8", Uint8), ("I16", Int16), ("U16", Uint16), ("I32", Int32),
        ("U32", Uint32), ("I64", Int64), ("U64", Uint64), ("F8_E4M3", Float8E4M3),
        ("F8_E5M2", Float8E5M2), ("F16", Float16), ("BF16", BFloat16), ("F32", Float32),
        ("F64", Float64), ("C64", Complex64), ("F8_E8M0", Float8E8M0), ("F6_E2M3", Float6E2M3),
        ("F6_E3M2", Float6E3M2), ("F4", Float4E2M1),
    ]
};

pub(super) fn tag_of(entry: &Entry) -> &str {
    TAGS.iter()
        .find(|(_, known)| Some(*known) == entry.dtype())
        .map_or(entry.type_name(), |of| of.0)
}

/// The multiple of bytes at which an entry should start. This needs no knowledge of its type.
pub(super) fn alignment(entry: &Entry) -> u64 {
    const WIDEST: u64 = 8;
    let len = entry.shape().iter().try_fold(1_u64, |len, &axis| len.checked_mul(axis as u64));
    let size = entry
        .dtype()
        .map(|dtype| dtype.size() as u64)
        .or_else(|| entry.byte_len().checked_div(len?));
    size.filter(|size| size.is_power_of_two()).unwrap_or(1).min(WIDEST)
}

pub(super) struct Tensor<'a> {
    /// The name of its type, which may be one that ufunctor lacks.
    pub tag: Cow<'a, str>,
    pub shape: Vec<u64>,
    /// Where its bytes are, counted from the end of the header.
    pub data: Range<u64>,
    /// The part of the description that gives `data`.
    pub data_text: &'a str,
}

impl<'a> Tensor<'a> {
    pub fn parse(name: &str, description: &'a str) -> Result<Self> {
        const LONGEST_TAG: usize = 1000;
        const FIELDS: [&str; 3] = ["dtype", "shape", "data_offsets"];
        let fault = |what: &str| malformed(format_args!("`{}` {what}", clipped(name)));
        let mut values = [None; FIELDS.len()];
        json::for_each_member(description, |field, value| {
            match FIELDS.iter().position(|known| *known == field) {
                Some(index) if values[index].replace(value).is_some() => {
                    Err(fault(&format!("has `{field}` twice")))
                }
                _ => Ok(()),
            }
        })?;
        let [tag, shape, data_text] = std::array::from_fn(|index| {
            values[index].ok_or_else(|| fault(&format!("has no `{}`", FIELDS[index])))
        });
        let (tag, shape, data_text) = (json::string(tag?)?, shape?, data_text?);

        if tag.len() > LONGEST_TAG {
            return Err(fault(&format!("has a `dtype` of more than {LONGEST_TAG} bytes")));
        }
        let shape = json::numbers(shape, MAX_AXES).ok_or_else(|| {
            fault(&format!("has a shape that is not a list of at most {MAX_AXES} lengths"))
        })?;
        let data = match json::numbers(data_text, 2).as_deref() {
            Some(&[start, end]) if start <= end => start..end,
            _ => return Err(fault("has `data_offsets` that are not a start and an end")),
        };
        let tensor = Self { tag, shape, data, data_text };
        let entry = tensor.entry("");
        if let Some(dtype) = entry.dtype()
            && entry.bits(dtype) != 8 * u128::from(tensor.byte_len())
        {
            let (len, shape) = (tensor.byte_len(), Tuple(&tensor.shape));
            return Err(fault(&format!(
                "has {len} bytes, which is wrong for {dtype} of shape {shape}"
            )));
        }
        Ok(tensor)
    }

    pub fn entry(&self, name: &str) -> Entry {
        let foreign = || Kind::Foreign {
            name: self.tag.to_string(),
            format: Format::Safetensors,
            bytes: self.byte_len(),
        };
        let kind = TAGS
            .iter()
            .find(|(tag, _)| *tag == self.tag)
            .map_or_else(foreign, |of| Kind::Known(of.1));
        // A length past `usize` is later refused as too large.
        let shape = self.shape.iter().map(|&len| len.try_into().unwrap_or(usize::MAX)).collect();
        Entry { name: name.into(), kind, shape }
    }

    fn byte_len(&self) -> u64 {
        self.data.end - self.data.start
    }
}
