//! Which names may get raw bytes. Under a name that promises a format, no reader would open them.

use std::path::Path;

use ufunctor::DType;

use crate::failure::is_visible;

/// Our extensions, each with the number of slips that still leave it recognisable.
const OURS: [(&str, usize); 3] = [("npy", 1), ("npz", 1), ("safetensors", 3)];

const NICKNAMES: [(&str, &str); 4] =
    [("numpy", "npy"), ("st", "safetensors"), ("sft", "safetensors"), ("safe", "safetensors")];

#[rustfmt::skip]
const FOREIGN: &[&str] = &[
    // Text and tables
    "csv", "tsv", "txt", "json", "jsonl", "ndjson", "xml", "yaml", "yml", "toml", "html", "md", "xls",
    "xlsx", "ods", "parquet", "pq", "arrow", "feather", "orc", "avro", "sqlite", "pdf",
    // Models
    "pt", "pth", "ckpt", "pkl", "pickle", "joblib", "gguf", "ggml", "onnx", "pb", "tflite", "keras",
    "msgpack", "tfrecord", "mlmodel",
    // Scientific data
    "h5", "hdf", "hdf5", "he5", "nc", "nc4", "netcdf", "mat", "zarr", "fits", "nii", "nrrd", "mtx",
    "rds", "rdata", "jld2", "dcm", "vtk", "grib",
    // Images and sound
    "png", "jpg", "jpeg", "gif", "bmp", "tif", "tiff", "webp", "exr", "pgm", "ppm", "svg", "wav", "flac",
    "mp3", "ogg", "mp4",
    // Containers
    "zip", "gz", "bz2", "xz", "zst", "lz4", "7z", "tar", "tgz",
];

const HOW_TO_GET_RAW_BYTES: &str = "for raw bytes, end the name with .bin";

/// Gives the reason why `path`, which has none of our extensions, should not get raw bytes.
pub fn check(path: &Path) -> Result<(), String> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    match fault(&name) {
        Some(fault) => Err(format!("{fault}; {HOW_TO_GET_RAW_BYTES}")),
        None => Ok(()),
    }
}

fn fault(name: &str) -> Option<String> {
    let last = name.chars().next_back()?;
    if last.is_whitespace() || !is_visible(last) {
        let what =
            if last == ' ' { "a space".to_owned() } else { format!("`{}`", last.escape_debug()) };
        return Some(format!("its name ends with {what}"));
    }
    if says_raw(name) {
        return None;
    }
    if let Some((file, dtype)) = name.rsplit_once(':')
        && dtype.parse::<DType>().is_ok()
    {
        return Some(format!(
            "an output takes no type, so write `-o {file}` and cast in the formula"
        ));
    }
    if name.split(':').rev().skip(1).any(|file| file.ends_with(".npy") || says_raw(file)) {
        return Some("only .npz and .safetensors files have keys".to_owned());
    }
    // What follows a colon may have been meant as a key.
    name.split(':').find_map(extension_fault)
}

fn says_raw(name: &str) -> bool {
    let Some((_, extension)) = name.rsplit_once('.') else { return false };
    let is_short_type =
        extension.strip_prefix(['f', 'i', 'u', 'c']).is_some_and(|bits| bits.parse::<u8>().is_ok());
    ["bin", "raw", "dat"].contains(&extension)
        || is_short_type
        || extension.parse::<DType>().is_ok()
}

fn extension_fault(name: &str) -> Option<String> {
    // Stray quotes, commas and spaces do not hide an extension.
    let trimmed = |part: &str| part.trim_matches(|c: char| !c.is_alphanumeric()).to_owned();
    let extensions: Vec<_> =
        name.split('.').skip(1).map(trimmed).filter(|e| !e.is_empty()).collect();
    let last = extensions.last()?;
    if FOREIGN.contains(&&**last) {
        return Some(format!("ufunctor writes .npy, .npz and .safetensors files, not .{last}"));
    }
    let nickname = NICKNAMES.iter().find(|(nickname, _)| nickname == last).map(|&(_, ours)| ours);
    let near = OURS.iter().map(|&(ours, slips)| (strsim::osa_distance(last, ours), slips, ours));
    let nearest =
        near.filter(|(distance, slips, _)| distance <= slips).min().map(|(.., ours)| ours);
    // As in `out.npy.tmp`.
    let buried =
        OURS.iter().map(|&(ours, _)| ours).find(|ours| extensions.iter().any(|e| e == ours));
    let meant = nickname.or(nearest).or(buried)?;
    Some(format!("to get a .{meant} file, give it a name followed by exactly .{meant}"))
}
