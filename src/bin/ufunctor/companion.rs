//! `map --with`: a further input of the formula, which has an array for each entry.

use std::collections::HashMap;

use ufunctor::io::__command::format_of;
use ufunctor::io::{Entry, Reader};
use ufunctor::{Array, DType};

use crate::failure::Failure;
use crate::map::NAME;
use crate::source::{self, Input};

pub struct Companion {
    pub name: String,
    reader: Reader,
    /// The key of the array, with `{}` for the entry's name.
    template: String,
    entries: HashMap<String, Entry>,
}

impl Companion {
    pub fn open(input: &Input) -> Result<Self, Failure> {
        let mut reader = source::open(&input.path)?;
        if !format_of(&reader).is_archive() {
            return Err(Failure::Usage(format!(
                "`--with {}=…` takes an archive or an index",
                input.name
            )));
        }
        let entries =
            reader.entries()?.into_iter().map(|entry| (entry.name().into(), entry)).collect();
        let template = input.detail.clone().unwrap_or_else(|| NAME.into());
        Ok(Self { name: input.name.clone(), reader, template, entries })
    }

    /// The type and shape of the array that goes with `entry`, from the header alone if it can be read.
    pub fn type_and_shape(&mut self, entry: &Entry) -> Result<(DType, Vec<usize>), Failure> {
        let own = self.entries.get(&self.template.replace(NAME, entry.name()));
        match own.and_then(|own| Some((own.dtype()?, own.shape().to_vec()))) {
            Some(known) => Ok(known),
            None => self.get(entry).map(|array| (array.dtype(), array.shape().to_vec())),
        }
    }

    pub fn get(&mut self, entry: &Entry) -> Result<Array, Failure> {
        let array = self.reader.get(&self.template.replace(NAME, entry.name()));
        array.map_err(|error| Failure::from(error).in_entry(entry))
    }
}
