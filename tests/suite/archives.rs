//! Adding to an archive keeps all else in it. The zip and safetensors crates judge the results.

use std::fs;
use std::io::{Cursor, Read, Write};
use std::path::{Path, PathBuf};

use safetensors::{Dtype, SafeTensors};
use tempfile::{TempDir, tempdir};
use ufunctor::io::{self, Reader};
use ufunctor::{Array, ErrorKind};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::files::{assert_fails, assert_refused, fixture, names_in, npy};

fn file_of(name: &str, bytes: &[u8]) -> (TempDir, PathBuf) {
    let folder = tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    (folder, path)
}

pub fn with_header(header: &str, data: &[u8]) -> Vec<u8> {
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat()
}

pub fn zip_of(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.set_comment("a comment").unwrap();
    for (name, bytes) in entries {
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        zip.start_file(*name, options).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Each entry's name, compression, checksum and bytes as they are stored, in order.
fn stored_entries(path: &Path) -> Vec<(String, CompressionMethod, u32, Vec<u8>)> {
    let mut zip = ZipArchive::new(fs::File::open(path).unwrap()).unwrap();
    let count = zip.len();
    let entry = |index| {
        let (mut entry, mut bytes) = (zip.by_index_raw(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        (entry.name().unwrap().into_owned(), entry.compression(), entry.crc32(), bytes)
    };
    (0..count).map(entry).collect()
}

#[test]
fn other_tensors_and_the_metadata_are_kept_and_all_stay_aligned() {
    let old = fs::read(fixture("all.safetensors")).unwrap();
    let (_folder, path) = file_of("a.safetensors", &old);
    let (odd, wide) = (Array::from([1_u8, 2, 3]), Array::from([0.5]));
    io::save_into(&path, [("float64", &odd), ("new", &wide)]).unwrap();

    let new = fs::read(&path).unwrap();
    let [before, after] = [&old, &new].map(|bytes| SafeTensors::deserialize(bytes).unwrap());
    assert_eq!(after.len(), before.len() + 1);
    for (name, tensor) in before.iter().filter(|(name, _)| *name != "float64") {
        assert_eq!(after.tensor(name).unwrap(), tensor);
    }
    let [replaced, added] = ["float64", "new"].map(|name| after.tensor(name).unwrap());
    assert_eq!((replaced.dtype(), replaced.data()), (Dtype::U8, &[1, 2, 3][..]));
    assert_eq!((added.dtype(), added.data()), (Dtype::F64, &0.5_f64.to_le_bytes()[..]));
    for (name, tensor) in after.iter() {
        let start = tensor.data().as_ptr().addr() - new.as_ptr().addr();
        assert_eq!(start % (tensor.dtype().bitsize() / 8), 0, "{name}");
    }
    let (_, header) = SafeTensors::read_metadata(&new).unwrap();
    assert_eq!(header.metadata(), &Some([("format".into(), "pt".into())].into()));
}

#[test]
fn replacing_a_tensor_by_itself_changes_no_byte() {
    let old = fs::read(fixture("all.safetensors")).unwrap();
    let (_folder, path) = file_of("a.safetensors", &old);
    let tensor = Reader::open(&path).unwrap().get("int16").unwrap();
    io::save_into(&path, [("int16", &tensor)]).unwrap();
    assert_eq!(fs::read(&path).unwrap(), old);
}

#[test]
fn unknown_types_and_fields_and_the_order_of_a_header_are_kept() {
    let header = |[z, m, a]: [&str; 3], m_len: u8| {
        format!(
            r#"{{"__metadata__":{{"z":"\u00e9\n", "a":""}},"z\"":{{"dtype":"Q3_FUTURE","shape":[8],"data_offsets":{z},"note":[{{}}]}},"m":{{"dtype":"U8","shape":[{m_len}],"data_offsets":{m}}},"a":{{"data_offsets":{a}, "shape":[2],"dtype":"F4"}}}}"#
        )
    };
    let old = with_header(&header(["[2,5]", "[1,2]", "[0,1]"], 1), b"amzzz");
    let (_folder, path) = file_of("a.safetensors", &old);
    assert_eq!(Reader::open(&path).unwrap().keys(), ["a", "m", "z\""]);
    io::save_into(&path, [("m", b"MM")]).unwrap();

    let expected = header(["[3,6]", "[1,3]", "[0,1]"], 2);
    let padded = format!("{expected:0$}", expected.len().next_multiple_of(8));
    assert_eq!(fs::read(&path).unwrap(), with_header(&padded, b"aMMzzz"));
}

#[test]
fn npz_entries_are_kept_as_they_are_stored_and_in_order() {
    for name in ["stored.npz", "compressed_big_endian_fortran.npz", "not_numbers.npz"] {
        let (_folder, path) = file_of(name, &fs::read(fixture(name)).unwrap());
        let before = stored_entries(&path);
        let replaced = before[1].0.strip_suffix(".npy").unwrap();
        io::save_into(&path, [("new", &[1_u8]), (replaced, &[2_u8])]).unwrap();

        let after = stored_entries(&path);
        assert_eq!((&after[0], &after[2..before.len()]), (&before[0], &before[2..]));
        assert_eq!((&after[1].0, after[1].1), (&before[1].0, before[1].1));
        assert_eq!((after.len(), &*after[before.len()].0), (before.len() + 1, "new.npy"));
        let mut reader = Reader::open(&path).unwrap();
        let values = ["new", replaced].map(|key| reader.get(key).unwrap().to_vec::<u8>().unwrap());
        assert_eq!(values, [[1], [2]]);
    }
}

#[test]
fn a_key_replaces_the_npz_entry_that_it_reads() {
    let zero = npy("'|u1'", "(1,)", &[0]);
    let old = zip_of(&[("bare", &zero), ("notes.txt", b"hello"), ("x.npy", &zero)]);
    let (_folder, path) = file_of("a.npz", &old);
    io::save_into(&path, [("bare", &[1_u8]), ("x.npy", &[2_u8])]).unwrap();
    let after = stored_entries(&path);
    let last_bytes = after.iter().map(|(name, .., bytes)| (&**name, bytes[bytes.len() - 1]));
    assert_eq!(Vec::from_iter(last_bytes), [("bare", 1), ("notes.txt", b'o'), ("x.npy", 2)]);
    assert_eq!(ZipArchive::new(fs::File::open(&path).unwrap()).unwrap().comment(), b"a comment");

    let twice = io::save_into(&path, [("x", &[1_u8]), ("x.npy", &[2_u8])]);
    assert_fails(twice, ErrorKind::Value, &["one entry"]);
    assert_eq!(stored_entries(&path), after);
}

#[test]
fn a_missing_or_empty_archive_is_made_and_any_other_that_cannot_be_kept_is_left() {
    for (name, model) in [("a.npz", "stored.npz"), ("a.safetensors", "all.safetensors")] {
        let (folder, path) = file_of(name, &[]);
        for _empty_then_missing in 0..2 {
            io::save_into(&path, [("x", &[1_u8])]).unwrap();
            assert_eq!(Reader::open(&path).unwrap().keys(), ["x"]);
            fs::remove_file(&path).unwrap();
        }
        let whole = fs::read(fixture(model)).unwrap();
        let other = fs::read(fixture("version1.npy")).unwrap();
        for bytes in [&whole[..whole.len() - 1], &whole.repeat(2), &other, b"notes"] {
            fs::write(&path, bytes).unwrap();
            let refused = io::save_into(&path, [("x", &[1_u8])]);
            assert_fails(refused, ErrorKind::Format, &[name, "cannot be kept"]);
            assert_eq!((&*fs::read(&path).unwrap(), names_in(&folder).len()), (bytes, 1));
        }
    }
}

#[test]
fn a_zip_archive_that_a_copy_would_change_is_left() {
    let honest = zip_of(&[("a", b"1"), ("b", b"2")]);
    let last = honest.windows(4).rposition(|tag| tag == b"PK\x01\x02").unwrap();
    // An entry of the index has its offset at 42, and its name at 46.
    for (place, byte, cause) in [(46, b'a', "one name"), (42, 0, "overlap")] {
        let mut bytes = honest.clone();
        bytes[last + place] = byte;
        let (_folder, path) = file_of("a.npz", &bytes);
        assert_fails(io::save_into(&path, [("x", &[1_u8])]), ErrorKind::Format, &[cause]);
        assert_eq!(fs::read(&path).unwrap(), bytes);
    }
}

#[test]
fn tensors_must_be_well_described_and_fill_their_file() {
    let byte = |name: &str, start: u8| {
        format!(r#""{name}":{{"dtype":"U8","shape":[],"data_offsets":[{start},{}]}}"#, start + 1)
    };
    for (members, cause) in [
        ([byte("a", 0), byte("b", 0)].join(","), "starts at 0, not 1"),
        (byte("a", 1), "`a` starts at 1, not 0"),
        ([byte("a", 0), byte("\\u0061", 1)].join(","), "`a` twice"),
        (byte("a", 0).replace("[0,1]", "[1,0]"), "data_offsets"),
        (byte("a", 0).replace("[]", "[-1]"), "shape"),
        (byte("a", 0).replace("\"U8\"", "8"), "a string"),
        (byte("a", 0).replace("\"shape\"", "\"dtype\""), "`dtype` twice"),
        (r#""a":[]"#.into(), "an object"),
        (r#""__metadata__":{"n":1}"#.into(), "`n` in `__metadata__`"),
        (byte("a", 0) + "}{", "trailing"),
    ] {
        let bytes = with_header(&format!("{{{members}}}"), &[0, 0]);
        assert_refused("a.safetensors", &bytes, ErrorKind::Format, cause);
    }
}

#[test]
#[cfg(unix)]
fn writers_of_one_archive_take_turns() {
    let folder = tempdir().unwrap();
    for name in ["a.npz", "a.safetensors"] {
        let (path, keys) =
            (&folder.path().join(name), Vec::from_iter(('a'..='l').map(String::from)));
        let start = &std::sync::Barrier::new(keys.len());
        std::thread::scope(|scope| {
            for key in &keys {
                scope.spawn(move || {
                    start.wait();
                    io::save_into(path, [(key, &[0_u8; 4096])]).unwrap();
                });
            }
        });
        assert_eq!(Reader::open(path).unwrap().keys(), keys);
    }
}
