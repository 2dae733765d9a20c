//! What a header says of one tensor: `{"dtype":"F32","shape":[2,3],"data_offsets":[0,24]}`.

use std::borrow::Cow;
use std::ops::Range;

use super::json::{self, malformed};
use crate::array::layout::{MAX_AXES, Tuple};
use crate::io::message::clipped;
use crate::{DType, Result, bail};

#[rustfmt::skip]
const TAGS: [(&str, DType); 16] = {
    use DType::*;
    [
        ("BOOL", Bool), ("I8", Int8), ("U8", Uint8), ("I16", Int16), ("U16", Uint16), ("I32", Int32),
        ("U32", Uint32), ("I64", Int64), ("U64", Uint64), ("F8_E4M3", Float8E4M3),
        ("F8_E5M2", Float8E5M2), ("F16", Float16), ("BF16", BFloat16), ("F32", Float32),
        ("F64", Float64), ("C64", Complex64),
    ]
};

pub(super) fn tag_of(dtype: DType) -> &'static str {
    TAGS.iter().find(|(_, known)| *known == dtype).expect("the format has the type").0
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

        let shape = json::numbers(shape, MAX_AXES).ok_or_else(|| {
            fault(&format!("has a shape that is not a list of at most {MAX_AXES} lengths"))
        })?;
        let data = match json::numbers(data_text, 2).as_deref() {
            Some(&[start, end]) if start <= end => start..end,
            _ => return Err(fault("has `data_offsets` that are not a start and an end")),
        };
        let tensor = Self { tag, shape, data, data_text };
        if let Some(dtype) = tensor.known_dtype()
            && tensor.len().and_then(|len| len.checked_mul(dtype.size() as u64))
                != Some(tensor.byte_len())
        {
            let (len, shape) = (tensor.byte_len(), Tuple(&tensor.shape));
            return Err(fault(&format!(
                "has {len} bytes, which is wrong for {dtype} of shape {shape}"
            )));
        }
        Ok(tensor)
    }

    pub fn dtype(&self) -> Result<DType> {
        match self.known_dtype() {
            Some(dtype) => Ok(dtype),
            None => bail!(Type, "it holds {} elements, which ufunctor lacks", clipped(&self.tag)),
        }
    }

    /// The multiple of bytes at which it should start. This needs no knowledge of its type.
    pub fn alignment(&self) -> u64 {
        const WIDEST: u64 = 8;
        let element_size = self.len().and_then(|len| self.byte_len().checked_div(len));
        element_size.filter(|size| size.is_power_of_two()).unwrap_or(1).min(WIDEST)
    }

    fn known_dtype(&self) -> Option<DType> {
        TAGS.iter().find(|(tag, _)| *tag == self.tag).map(|&(_, dtype)| dtype)
    }

    fn len(&self) -> Option<u64> {
        self.shape.iter().try_fold(1_u64, |len, &axis| len.checked_mul(axis))
    }

    fn byte_len(&self) -> u64 {
        self.data.end - self.data.start
    }
}
