//! One of a writer's files, in its format.

use std::io::{Seek, SeekFrom, Write};

use crate::Result;
use crate::io::computation::Progress;
use crate::io::contents::Contents;
use crate::io::entry::Entry;
use crate::io::format::Format;
use crate::io::io_error;
use crate::io::notes::Notes;
use crate::io::output::{Draft, Output, Staged};
use crate::io::reader::Bytes;
use crate::io::target::{Target, total_bytes};

pub(super) struct Part {
    target: Target,
    encoder: Encoder,
    draft: Draft,
}

enum Encoder {
    /// A `.npy` or raw file.
    Single(Output),
    /// A `.safetensors` file: where each entry lies in it, and where the output stands, if that is known.
    #[cfg_attr(not(feature = "safetensors"), expect(dead_code))]
    Placed { output: Output, places: Vec<(u64, u64)>, position: Option<u64> },
    #[cfg(feature = "npz")]
    Zipped(Box<crate::io::npz::Builder>),
}

impl Part {
    #[cfg_attr(not(any(feature = "npz", feature = "safetensors")), expect(unused_variables))]
    pub fn begin(target: Target, entries: &[Entry], notes: &Notes) -> Result<Self> {
        let begin = || {
            let draft =
                Draft::new(&target.destination, total_bytes(entries), target.format.is_archive())?;
            let encoder = match target.format {
                #[cfg(feature = "npz")]
                Format::Npz => {
                    Encoder::Zipped(crate::io::npz::Builder::new(draft.output(), notes)?.into())
                }
                #[cfg(feature = "safetensors")]
                Format::Safetensors => {
                    let mut output = draft.output();
                    let starts = crate::io::safetensors::begin(&mut output, entries, notes)?;
                    let places =
                        starts.into_iter().zip(entries.iter().map(Entry::byte_len)).collect();
                    Encoder::Placed { output, places, position: None }
                }
                #[cfg(feature = "npy")]
                Format::Npy => Encoder::Single(draft.output()),
                Format::Raw => Encoder::Single(draft.output()),
                other => return Err(other.left_out()),
            };
            Ok((encoder, draft))
        };
        let (encoder, draft) = begin().map_err(|cause| target.failed(cause))?;
        Ok(Self { target, encoder, draft })
    }

    /// Writes the entry with this index and name.
    #[cfg_attr(not(feature = "npz"), expect(unused_variables))]
    pub fn write(&mut self, index: usize, name: &str, contents: &Contents) -> Result<()> {
        match (&mut self.encoder, self.target.format) {
            #[cfg(feature = "npz")]
            (Encoder::Zipped(zip), _) => zip.write(name, contents),
            #[cfg(feature = "npy")]
            (encoder, Format::Npy) => {
                crate::io::npy::write(&mut encoder.at(index)?.bytes, contents)
            }
            (encoder, format) => contents.write(&mut encoder.at(index)?.bytes, format),
        }
    }

    /// Copies the entry with this index from a file of the same format.
    pub fn copy(&mut self, index: usize, bytes: Bytes, progress: Progress) -> Result<()> {
        match (&mut self.encoder, bytes) {
            (encoder, Bytes::Plain(source, range)) => {
                encoder.at(index)?.copy(source, range, progress)
            }
            #[cfg(feature = "npz")]
            (Encoder::Zipped(zip), Bytes::Zipped(archive, index)) => zip.copy(archive, index),
            #[cfg(feature = "npz")]
            _ => unreachable!("the formats are the same"),
        }
    }

    pub fn finish(self) -> Result<(Target, Staged)> {
        let flushed = match self.encoder {
            Encoder::Single(mut output) | Encoder::Placed { mut output, .. } => {
                output.bytes.flush().map_err(io_error)
            }
            #[cfg(feature = "npz")]
            Encoder::Zipped(zip) => zip.finish(),
        };
        let staged = flushed
            .and_then(|()| self.draft.finish())
            .map_err(|cause| self.target.failed(cause))?;
        Ok((self.target, staged))
    }
}

impl Encoder {
    /// The output, where the entry with this index starts. All of the entry must then be written.
    fn at(&mut self, index: usize) -> Result<&mut Output> {
        match self {
            Self::Single(output) => Ok(output),
            Self::Placed { output, places, position } => {
                let (start, len) = places[index];
                if position.replace(start + len) != Some(start) {
                    output.bytes.seek(SeekFrom::Start(start)).map_err(io_error)?;
                }
                Ok(output)
            }
            #[cfg(feature = "npz")]
            Self::Zipped(_) => unreachable!("a zip archive places its own entries"),
        }
    }
}
