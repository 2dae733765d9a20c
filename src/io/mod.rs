//! Arrays in files: `.npy`, `.npz`, `.safetensors`, sharded checkpoints and raw bytes.
//!
//! A path's extension names the format, and any other extension means raw bytes. Each of the
//! three formats is a cargo feature of the same name, on by default. Every error names the file.
//!
//! ```
//! # #[cfg(feature = "safetensors")] {
//! use ufunctor::{Array, io};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! let path = folder.path().join("layer.safetensors");
//! let (weight, bias) = (Array::from([0.5_f32, 2.0]), Array::from([1.0_f32]));
//! io::save_named(&path, [("weight", &weight), ("bias", &bias)])?;
//!
//! let mut file = io::Reader::open(&path)?;
//! assert_eq!(file.keys(), ["bias", "weight"]);
//! assert_eq!(file.get("weight")?.to_vec::<f32>()?, [0.5, 2.0]);
//! # }
//! # Ok::<(), ufunctor::Error>(())
//! ```

#[cfg(feature = "cli")]
mod batch;
mod computation;
mod contents;
mod entry;
mod format;
mod hub_cache;
mod keys;
mod message;
mod notes;
#[cfg(feature = "npy")]
mod npy;
#[cfg(feature = "npz")]
mod npz;
mod output;
mod reader;
#[cfg(feature = "safetensors")]
mod safetensors;
mod save;
#[cfg(feature = "safetensors")]
mod sharded;
mod signature;
mod source;
mod target;
mod writer;

pub use self::entry::Entry;
pub use self::output::Staged;
pub use self::reader::{Reader, load};
pub use self::save::{save, save_into, save_named, stage};
pub use self::writer::Writer;
use crate::{Error, error};

/// What the `ufunctor` command needs besides the public interface. It may change in any release.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod __command {
    pub use super::batch::{Batch, Ready};
    pub use super::computation::{Computation, Progress};
    pub use super::contents::Contents;
    pub use super::format::Format;
    pub use super::message::printable;
    pub use super::output::Identity;
    pub use super::reader::command::*;
    pub use super::target::STANDARD_STREAM;
    pub use super::writer::command::*;
}

/// An error of the operating system, or of a decoder that reads through it.
fn io_error(cause: std::io::Error) -> Error {
    use std::io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
    match cause.kind() {
        UnexpectedEof => error!(Format, "it is truncated"),
        InvalidData | InvalidInput if cause.raw_os_error().is_none() => {
            error!(Format, "it is damaged: {cause}")
        }
        _ => cause.into(),
    }
}
