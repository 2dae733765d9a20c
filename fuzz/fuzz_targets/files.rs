//! Any file is an error or arrays that survive being saved and read again.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use tempfile::TempDir;
use ufunctor::io::{self, Reader};

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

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
    }
});
