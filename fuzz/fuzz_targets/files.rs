//! Any file is an error or arrays that survive being saved and read again. Adding an entry to an
//! archive keeps its others, or else fails and changes nothing. A copy entry by entry has the same arrays.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use tempfile::TempDir;
use ufunctor::DType;
use ufunctor::io::{self, Reader, Writer};

/// It starts with a shard that an index can name.
static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    io::save_named(
        folder.path().join("s").with_extension("safetensors"),
        [("w", &[1]), ("b", &[2])],
    )
    .unwrap();
    folder
});

fuzz_target!(|bytes: &[u8]| {
    for extension in ["npy", "npz", "safetensors"] {
        let path = FOLDER.path().join("input").with_extension(extension);
        std::fs::write(&path, bytes).unwrap();
        // SAFETY: the file is rewritten only once these readers and their arrays are gone.
        for mut reader in [Reader::open(&path), unsafe { Reader::map(&path) }].into_iter().flatten()
        {
            let mut arrays = vec![reader.only()];
            arrays.extend(reader.keys().iter().map(|key| reader.get(key)));
            for array in arrays.into_iter().flatten() {
                let copy = path.with_file_name("copy").with_extension(extension);
                io::save(&copy, &array).unwrap();
                let again = io::load(&copy).unwrap();
                assert_eq!((again.dtype(), again.shape()), (array.dtype(), array.shape()));
                assert_eq!(again.to_bytes().unwrap(), array.to_bytes().unwrap());
            }
        }
        check_copying(&path, extension);
        check_adding(&path, bytes);
    }
    let index = FOLDER.path().join("input.safetensors.index.json");
    std::fs::write(&index, bytes).unwrap();
    check_copying(&index, "safetensors");
});

fn contents(reader: &mut Reader, key: &str) -> Option<(DType, Vec<usize>, Vec<u8>)> {
    let array = reader.get(key).ok()?;
    Some((array.dtype(), array.shape().to_vec(), array.to_bytes().unwrap().into_owned()))
}

fn check_copying(path: &Path, extension: &str) -> Option<()> {
    let (mut old, copy) =
        (Reader::open(path).ok()?, path.with_file_name("copy").with_extension(extension));
    let entries = old.entries().ok()?;
    let mut writer = Writer::create(&copy, entries.clone(), &old.metadata().ok()?).ok()?;
    entries.iter().try_for_each(|entry| writer.copy(entry.name(), &mut old)).ok()?;
    writer.finish().ok()?;
    let mut new = Reader::open(&copy).unwrap();
    for (old_key, new_key) in old.keys().iter().zip(new.keys()) {
        if let Some(kept) = contents(&mut old, old_key) {
            assert_eq!(contents(&mut new, &new_key), Some(kept));
        }
    }
    Some(())
}

fn check_adding(path: &Path, bytes: &[u8]) {
    let old = Reader::open(path);
    if io::save_into(path, [("added", &[7_u64])]).is_err() {
        assert_eq!(std::fs::read(path).unwrap(), bytes);
        return;
    }
    let mut new = Reader::open(path).unwrap();
    assert_eq!(new.get("added").unwrap().to_vec::<u64>().unwrap(), [7]);
    let Ok(mut old) = old else { return assert!(bytes.is_empty()) };
    for key in old.keys().iter().filter(|key| !key.starts_with("added")) {
        if let Some(kept) = contents(&mut old, key) {
            assert_eq!(contents(&mut new, key), Some(kept));
        }
    }
}
