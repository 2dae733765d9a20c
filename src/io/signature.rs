//! Telling what a file is from its first bytes, so that an error can say so.

use std::io::Read;

use super::format::Format;
use super::io_error;
use super::source::Source;
use crate::{Result, bail};

const LFS_POINTER: &str =
    "a Git LFS pointer to a file that was not downloaded; fetch that with `git lfs pull`";
const PICKLE: &str = "a Python pickle; load it in Python, and save it as .safetensors or .npz";
const PYTORCH: &str = "a PyTorch checkpoint, which is a zipped pickle; load it in Python, and save it as .safetensors";
const WEB_PAGE: &str = "a web page, as a failed download can leave";

#[rustfmt::skip]
const FOREIGN: [(&[u8], &str); 17] = [
    (b"version https://git-lfs.github.com/spec/", LFS_POINTER),
    (b"/annex/objects/", "a git-annex pointer; fetch the file with `git annex get`"),
    (b"\x89HDF\r\n\x1a\n", "an HDF5 file; read it with h5py, and save it as .safetensors or .npz"),
    (b"GGUF", "a GGUF file; read it with the gguf package, and save it as .safetensors or .npz"),
    (b"\x80\x02", PICKLE), (b"\x80\x03", PICKLE), (b"\x80\x04", PICKLE), (b"\x80\x05", PICKLE),
    (b"MATLAB ", "a MATLAB file"),
    (b"PAR1", "a Parquet file"),
    (b"ARROW1", "an Arrow file"),
    (b"\x1f\x8b\x08", "compressed with gzip; decompress it first"),
    (b"\x28\xb5\x2f\xfd", "compressed with Zstandard; decompress it first"),
    (b"\xfd7zXZ\0", "compressed with xz; decompress it first"),
    (b"<!DOCTYPE html", WEB_PAGE), (b"<!doctype html", WEB_PAGE), (b"<html", WEB_PAGE),
];

/// Refuses a file that is plainly something other than `expected`.
#[cfg_attr(not(any(feature = "npy", feature = "safetensors")), expect(dead_code))]
pub(super) fn check_is(source: &Source, expected: Format) -> Result<()> {
    let start = first_bytes(source)?;
    match (format_of(&start), foreign(&start)) {
        (Some(Format::Npz), _) if is_pytorch(&start) => bail!(Format, "it is {PYTORCH}"),
        (Some(format), _) if format == expected => Ok(()),
        (Some(Format::Npz), _) => {
            bail!(Format, "it is a zip archive; if NumPy saved it, give it the extension .npz")
        }
        (Some(format), _) => bail!(Format, "it is a .{format} file; give it that extension"),
        (None, Some(what)) => bail!(Format, "it is {what}"),
        (None, None) => Ok(()),
    }
}

/// The format that a file's first bytes show.
#[cfg(feature = "cli")]
pub(super) fn format(source: &Source) -> Option<Format> {
    format_of(&first_bytes(source).ok()?)
}

/// Refuses the text that Git leaves in place of a large file.
pub(super) fn check_is_downloaded(source: &Source) -> Result<()> {
    if foreign(&first_bytes(source)?) == Some(LFS_POINTER) {
        bail!(Format, "it is {LFS_POINTER}");
    }
    Ok(())
}

fn first_bytes(source: &Source) -> Result<Vec<u8>> {
    // Enough for the name of a zip archive's first entry.
    const LEN: u64 = 512;
    let mut start = Vec::new();
    source.at(0)?.take(LEN).read_to_end(&mut start).map_err(io_error)?;
    Ok(start)
}

fn format_of(start: &[u8]) -> Option<Format> {
    match start {
        // The header's length alone can look like any short signature, such as a pickle's.
        [_, _, _, 0..=5, 0, 0, 0, 0, b'{' | b' ' | b'\n', ..] => Some(Format::Safetensors),
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Some(Format::Npy),
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Format::Npz),
        _ => None,
    }
}

fn foreign(start: &[u8]) -> Option<&'static str> {
    FOREIGN.iter().find(|(signature, _)| start.starts_with(signature)).map(|&(_, what)| what)
}

/// Whether a zip archive starts with the pickle that `torch.save` writes.
fn is_pytorch(start: &[u8]) -> bool {
    const NAME_LEN_AT: usize = 26;
    const NAME_AT: usize = 30;
    let Some(&[low, high]) = start.get(NAME_LEN_AT..NAME_LEN_AT + 2) else { return false };
    let name_end = NAME_AT + usize::from(u16::from_le_bytes([low, high]));
    start.get(NAME_AT..name_end).is_some_and(|name| name.ends_with(b"/data.pkl"))
}
