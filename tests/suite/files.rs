//! Files that NumPy and the safetensors package wrote, files that we write, and damaged ones.

use std::fs;
use std::path::{Path, PathBuf};

use ndarray::s;
use tempfile::{TempDir, tempdir};
use ufunctor::io::{self, Reader};
use ufunctor::{Array, Complex, DType, ErrorKind, Result, bf16};

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/fixtures").join(name)
}

/// A reader that reads and one that maps.
#[allow(unsafe_code)]
fn readers(path: &Path) -> [Result<Reader>; 2] {
    // SAFETY: no test writes to a file while it has arrays from it.
    [Reader::open(path), unsafe { Reader::map(path) }]
}

/// What files.py stores for `dtype`.
fn sample(dtype: DType) -> Array {
    let values = ndarray::array![[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]];
    match dtype {
        DType::Bool => values.mapv(|x| x != 0.0).into(),
        _ if dtype.is_complex() => values.mapv(|x| Complex::new(x, -2.0 * x)).into(),
        _ => values.into(),
    }
}

pub fn names_in(folder: &TempDir) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[track_caller]
pub fn assert_fails<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

/// Loads `bytes` from a file called `name`, both ways.
fn load_bytes(name: &str, bytes: &[u8]) -> [Result<Array>; 2] {
    let folder = tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    readers(&path).map(|reader| reader?.only()?.to_array())
}

#[track_caller]
pub fn assert_refused(name: &str, bytes: &[u8], kind: ErrorKind, cause: &str) {
    for result in load_bytes(name, bytes) {
        assert_fails(result, kind, &[name, cause]);
    }
}

fn saved_bytes(name: &str, array: &Array) -> Vec<u8> {
    let folder = tempdir().unwrap();
    io::save(folder.path().join(name), array).unwrap();
    fs::read(folder.path().join(name)).unwrap()
}

pub fn npy(descriptor: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descriptor}, 'fortran_order': False, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

pub fn safetensors(dtype: &str, shape: &str, end: u64, data: &[u8]) -> Vec<u8> {
    let header =
        format!(r#"{{"a":{{"dtype":"{dtype}","shape":{shape},"data_offsets":[0,{end}]}}}}"#);
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat()
}

/// A deflated archive of `entry`, whose index declares it to be `declared` bytes long.
fn npz_declaring(entry: &[u8], declared: u32) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive.start_file("a.npy", zip::write::SimpleFileOptions::default()).unwrap();
    std::io::Write::write_all(&mut archive, entry).unwrap();
    let mut bytes = archive.finish().unwrap().into_inner();
    let index = bytes.windows(4).rposition(|tag| tag == b"PK\x01\x02").unwrap();
    for size in [22, index + 24] {
        bytes[size..size + 4].copy_from_slice(&declared.to_le_bytes());
    }
    bytes
}

#[test]
fn archives_from_python_are_read_in_every_type() {
    let files =
        [("stored.npz", 14), ("compressed_big_endian_fortran.npz", 14), ("all.safetensors", 16)];
    for (name, count) in files {
        for mut reader in readers(&fixture(name)).map(Result::unwrap) {
            assert_eq!(reader.keys().len(), count);
            for key in reader.keys() {
                let array = reader.get(&key).unwrap();
                assert_eq!(array.dtype().name(), key);
                assert_eq!(array, sample(array.dtype()), "{name}");
            }
        }
    }
}

#[test]
fn every_npy_version_order_and_endianness_is_read() {
    let a = sample(DType::Float32);
    for (name, expected) in [("version1.npy", &a), ("version2.npy", &a), ("version3.npy", &a.t())] {
        for reader in readers(&fixture(name)) {
            assert_eq!(&reader.unwrap().only().unwrap(), expected, "{name}");
        }
    }
}

#[test]
fn odd_but_valid_npy_files_are_read() {
    for misaligned in load_bytes("a.npy", &npy("'<i4'", "(1L,)", &[7, 0, 0, 0])) {
        assert_eq!(misaligned.unwrap().to_vec::<i32>().unwrap(), [7]);
    }
    let spellings = [("'<h'", "(1,)"), ("'int16'", "(1,)"), ("u'<i2'", "\r\n(1,\n)")];
    for (descriptor, shape) in spellings {
        for short in load_bytes("a.npy", &npy(descriptor, shape, &[7, 0])) {
            assert_eq!(short.unwrap().to_vec::<i16>().unwrap(), [7], "{descriptor}");
        }
    }
    for bools in load_bytes("a.npy", &npy("'|b1'", "(3,)", &[0, 2, 255])) {
        assert_eq!(*bools.unwrap().to_bytes().unwrap(), [0, 1, 1]);
    }
}

#[test]
fn what_is_saved_is_loaded_in_every_type_layout_and_format() {
    let folder = tempdir().unwrap();
    for (extension, types) in [("npy", 14), ("NPZ", 14), ("safetensors", 20), ("bin", 36)] {
        let path = folder.path().join("a").with_extension(extension);
        let mut saved_types = 0;
        for &dtype in DType::ALL {
            let bits = dtype.finfo().map_or(8, |limits| limits.bits);
            let used = if bits == 6 { 0x3f } else { 0xff };
            let bytes: Vec<u8> = (0..3 * dtype.bits()).map(|i| (i * 37 + 1) as u8 & used).collect();
            let a = Array::from_bytes(bytes, dtype, &[2, 3, 4]).unwrap();
            if io::save(&path, &a).is_err() {
                continue;
            }
            saved_types += 1;
            let parts = [a.slice(s![..;-1, 1.., ..;2]), a.slice(s![0, 0, 0]), a.slice(s![.., ..0])];
            for view in parts.map(Result::unwrap).into_iter().chain([a.t(), a]) {
                if extension == "safetensors" && bits < 8 && view.len() == 1 {
                    assert_fails(io::save(&path, &view), ErrorKind::Shape, &["whole bytes"]);
                    continue;
                }
                io::save(&path, &view).unwrap();
                for mut reader in readers(&path).map(Result::unwrap) {
                    let is_raw = extension == "bin";
                    let loaded = if is_raw { reader.raw(dtype) } else { reader.only() }.unwrap();
                    assert!(loaded.dtype() == dtype && (is_raw || loaded.shape() == view.shape()));
                    assert_eq!(loaded.to_bytes(), view.to_bytes(), "{dtype} in .{extension}");
                }
            }
        }
        assert_eq!(saved_types, types, "{extension}");
    }
}

#[test]
fn a_saved_npy_has_numpys_header_and_elements() {
    let theirs = fs::read(fixture("version1.npy")).unwrap();
    let array = io::load(fixture("version1.npy")).unwrap();
    let ours = saved_bytes("a.npy", &array);
    assert_eq!(ours, theirs);

    let transposed = saved_bytes("a.npy", &array.t());
    assert!(String::from_utf8_lossy(&transposed).contains("'fortran_order': True"));
    assert_eq!(transposed[128..], theirs[128..]);
}

#[test]
fn npy_headers_are_padded_as_numpy_pads_them() {
    let mut theirs = zip::ZipArchive::new(fs::File::open(fixture("axes.npz")).unwrap()).unwrap();
    assert_eq!(theirs.len(), 65);
    for axes in 0..theirs.len() {
        let mut bytes = Vec::new();
        std::io::copy(&mut theirs.by_name(&format!("{axes}.npy")).unwrap(), &mut bytes).unwrap();
        let array = Array::zeros(&vec![1; axes], DType::Complex128).unwrap();
        assert_eq!(saved_bytes("a.npy", &array), bytes, "{axes} axes");
        assert!(load_bytes("a.npy", &bytes).iter().all(|loaded| loaded.as_ref() == Ok(&array)));
    }
}

#[test]
fn a_npy_header_is_a_python_dictionary_of_three_keys() {
    let file = |header: &str| {
        let len = (header.len() as u16).to_le_bytes();
        [b"\x93NUMPY\x01\x00", &len[..], header.as_bytes(), &[1, 2]].concat()
    };
    for header in [
        "{'descr': '|u1', 'fortran_order': False, 'shape': (1, 2)}   \n",
        r#"{"shape":(1,2,),"fortran_order":True,"descr":"u1"}"#,
        " { 'descr' : '|u1' ,\t'fortran_order' : False , 'shape' : ( 1 , 2 ) , } ",
    ] {
        for loaded in load_bytes("a.npy", &file(header)) {
            assert_eq!(loaded.unwrap(), Array::from(ndarray::array![[1_u8, 2]]), "{header}");
        }
    }
    for (header, cause) in [
        ("{'descr': '|u1', 'shape': (2,)}", "no 'fortran_order'"),
        ("{'descr': '|u1', 'fortran_order': 0, 'shape': (2,)}", "True or False at `0,"),
        ("{'descr': '|u1', 'fortran_order': False, 'shape': (2)}", "expected `,`"),
        ("{'descr': '|u1', 'fortran_order': False, 'shape': (2.0,)}", "at `.0"),
        ("{'descr': '|u1', 'fortran_order': False, 'shape': (2,), 'a': 1}", "at `'a'"),
        ("{'descr': '|u1', 'fortran_order': False, 'shape': (2,)} x", "padding at `x`"),
        ("{'descr': '|u1', 'fortran_order': False, 'shape': (2,)", "at its end"),
        ("{'descr': '|u1", "a string"),
    ] {
        assert_refused("a.npy", &file(header), ErrorKind::Format, cause);
    }
}

#[test]
fn a_missing_key_gets_the_near_ones_and_never_a_long_list() {
    let folder = tempdir().unwrap();
    let keys =
        (0..500).flat_map(|i| ["weight", "bias"].map(|end| format!("model.layer.{i}.{end}")));
    for name in ["a.npz", "a.safetensors"] {
        let path = folder.path().join(name);
        io::save_named(&path, keys.clone().map(|key| (key, &[0_u8]))).unwrap();
        let mut reader = Reader::open(&path).unwrap();
        for (key, advice) in [
            ("model.layer.317.wieght", "did you mean `model.layer.317.weight`"),
            ("MODEL.layer.317.bias", "did you mean `model.layer.317.bias`"),
            ("layer.317.bias", "did you mean `model.layer.317.bias`"),
            ("base.model.layer.9.bias", "did you mean `model.layer.9.bias`"),
            ("model.layer.317", "`model.layer.317.bias` or `model.layer.317.weight`"),
            ("zzz", "its 1000 keys begin with model.layer.0.bias, "),
        ] {
            let message = reader.get(key).unwrap_err().to_string();
            let (_, cause) = message.split_once(name).unwrap();
            assert!(cause.contains(advice) && cause.len() < 300, "{message}");
        }
        assert!(reader.only().unwrap_err().to_string().len() < 400);
    }
}

#[test]
fn archives_hold_arrays_by_name() {
    let folder = tempdir().unwrap();
    let (odd, wide) = (Array::from([1_u8, 2, 3]), Array::from([0.5]));
    for name in ["a.npz", "a.safetensors"] {
        let path = folder.path().join(name);
        io::save(&path, &odd).unwrap();
        assert_eq!(Reader::open(&path).unwrap().keys(), ["result"]);

        io::save_named(&path, [("x/é", &odd), ("b", &wide)]).unwrap();
        let mut reader = Reader::open(&path).unwrap();
        assert_eq!(
            [reader.get("x/é").unwrap(), reader.get("b").unwrap()],
            [odd.view(), wide.view()]
        );
        assert_fails(reader.get("c"), ErrorKind::Value, &[name, "`c`", "b, x/é"]);
        assert_fails(reader.only(), ErrorKind::Value, &[name, "b, x/é"]);
        let repeated = io::save_named(&path, [("b", &odd), ("b", &wide)]);
        assert_fails(repeated, ErrorKind::Value, &[name, "`b`"]);
    }
    assert_eq!(Reader::open(folder.path().join("a.npz")).unwrap().get("b.npy").unwrap(), wide);
    for (name, key) in [("a.npy", "b"), ("a.safetensors", "__metadata__")] {
        let refused = io::save_named(folder.path().join(name), [(key, &odd)]);
        assert_fails(refused, ErrorKind::Value, &[name]);
    }
}

#[test]
fn a_type_that_a_format_lacks_names_a_format_that_has_it() {
    let folder = tempdir().unwrap();
    for (name, dtype, advice) in [
        ("a.npy", DType::BFloat16, "use .safetensors"),
        ("a.npz", DType::Float8E5M2, "use .safetensors"),
        ("a.safetensors", DType::Complex128, "use .npy"),
        ("a.npy", DType::Int4, "raw"),
    ] {
        let refused = io::save(folder.path().join(name), &Array::zeros(&[2], dtype).unwrap());
        assert_fails(refused, ErrorKind::Type, &[name, dtype.name(), advice]);
    }
    assert!(names_in(&folder).is_empty());
}

#[test]
fn arrays_that_are_not_numbers_are_refused_by_name() {
    let mut reader = Reader::open(fixture("not_numbers.npz")).unwrap();
    assert_eq!(reader.keys().len(), 5);
    for key in reader.keys() {
        let error = reader.get(&key).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Type);
        assert!(
            error.to_string().split_once("not_numbers.npz").unwrap().1.contains(&key),
            "{error}"
        );
    }
    let unknown = safetensors("F8_E4M3FNUZ", "[1]", 1, &[0]);
    assert_refused("a.safetensors", &unknown, ErrorKind::Type, "F8_E4M3FNUZ");
}

#[test]
fn headers_that_lie_are_refused_before_anything_is_allocated() {
    use ErrorKind::{Format, Size};
    let nested = format!("{}1{}", "(".repeat(2000), ")".repeat(2000));
    for (bytes, kind, cause) in [
        (npy("'<f4'", "(1000000000000,)", &[0; 4]), Format, "4000000000000 bytes"),
        (npy("'<f4'", "(1,)", &[0; 8]), Format, "8 follow"),
        (npy("'<f4'", "(4294967296, 4294967296)", &[]), Size, "too large"),
        (npy("'<f4'", &format!("({})", "1,".repeat(65)), &[0; 4]), Size, "65"),
        (npy("'<f4'", "(-1,)", &[]), Format, "shape"),
        (npy("'<f4'", &nested, &[]), Format, "nested"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), Format, "4294967295"),
        (b"\x93NUMPY\x04\x00".to_vec(), Format, "4.0"),
    ] {
        assert_refused("a.npy", &bytes, kind, cause);
    }
    for (bytes, kind, cause) in [
        (safetensors("U8", "[1000000000000]", 1_000_000_000_000, &[0]), Format, "1000000000000"),
        (safetensors("F32", "[2]", 4, &[0; 4]), Format, "shape"),
        (safetensors("U8", "[0,4294967296,4294967296]", 0, &[]), Size, "too large"),
        (safetensors("U8", &"[".repeat(100_000), 0, &[]), Format, "recursion"),
        (u64::MAX.to_le_bytes().to_vec(), Format, "18446744073709551615"),
    ] {
        assert_refused("a.safetensors", &bytes, kind, cause);
    }
}

#[test]
fn an_archive_entry_must_have_its_declared_size() {
    let honest = npy("'|u1'", "(4,)", &[0; 4]);
    let len = honest.len() as u32;
    assert!(load_bytes("a.npz", &npz_declaring(&honest, len)).iter().all(Result::is_ok));

    let longer = [honest, vec![0; 100_000]].concat();
    assert_refused("a.npz", &npz_declaring(&longer, len), ErrorKind::Format, "declared");

    let hollow = npy("'|u1'", "(4000000000,)", &[]);
    let bytes = npz_declaring(&hollow, 4_000_000_000 + hollow.len() as u32);
    assert_refused("a.npz", &bytes, ErrorKind::Format, "cannot hold");
}

#[test]
fn truncated_foreign_and_damaged_files_are_errors_that_name_the_file() {
    let array = Array::from([1.0_f32, 2.0]);
    for name in ["a.npy", "a.npz", "a.safetensors"] {
        assert_refused(name, b"name,value\nx,1.5\n", ErrorKind::Format, "not a");
        let whole = saved_bytes(name, &array);
        for place in 0..whole.len() {
            assert_refused(name, &whole[..place], ErrorKind::Format, "");
            let mut damaged = whole.clone();
            damaged[place] ^= 1 << (place % 8);
            for result in load_bytes(name, &damaged) {
                match result {
                    // Only this format has a checksum.
                    Ok(loaded) => assert!(name != "a.npz" || loaded == array),
                    Err(error) => assert!(error.to_string().contains(name)),
                }
            }
        }
    }
}

#[test]
fn raw_files_hold_whole_elements() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("a.bin");
    fs::write(&path, [0x80, 0x3f]).unwrap();
    for mut reader in readers(&path).map(Result::unwrap) {
        assert_eq!(reader.raw(DType::BFloat16).unwrap().to_vec(), Ok(vec![bf16::ONE]));
        assert_eq!(reader.raw(DType::Int4).unwrap().to_string(), "[ 0 -8 -1  3]");
        assert_fails(
            reader.raw(DType::Float32),
            ErrorKind::Format,
            &["a.bin", "2 bytes", "float32"],
        );
    }
}

#[test]
fn paths_that_are_not_files_are_named() {
    let folder = tempdir().unwrap();
    let missing = folder.path().join("missing/a.npy");
    for path in [&missing, folder.path()] {
        let name = path.to_str().unwrap();
        assert_fails(io::load(path), ErrorKind::Io, &[name]);
        assert_fails(io::save(path, &[1]), ErrorKind::Io, &[name]);
    }
    assert_eq!(io::load(missing).unwrap_err().io_kind(), Some(std::io::ErrorKind::NotFound));
}

#[test]
fn a_path_that_ends_as_a_folder_does_is_not_made_a_file() {
    let folder = tempdir().unwrap();
    for name in ["new/", "new/.", "new.npy/", "new/.."] {
        let refused = io::save(folder.path().join(name), &[1]).unwrap_err();
        assert_eq!(refused.io_kind(), Some(std::io::ErrorKind::IsADirectory), "{refused}");
    }
    assert!(names_in(&folder).is_empty());
}

#[test]
fn a_commit_that_fails_leaves_no_temporary_file() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("a.bin");
    let staged = io::stage(&path, &[3_u8]).unwrap();
    fs::create_dir(&path).unwrap();
    fs::write(folder.path().join(".a.bin.theirs"), [1, 2]).unwrap();
    assert_fails(staged.commit(), ErrorKind::Io, &["a.bin"]);
    let mut names = names_in(&folder);
    names.sort();
    assert_eq!(names, [".a.bin.theirs", "a.bin"]);
}

#[test]
fn a_staged_file_appears_only_when_committed() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("a.bin");
    fs::write(&path, [1]).unwrap();
    drop(io::stage(&path, &[2_u8]).unwrap());
    let staged = io::stage(&path, &[3_u8]).unwrap();
    assert_eq!(fs::read(&path).unwrap(), [1]);
    staged.commit().unwrap();
    assert_eq!((fs::read(&path).unwrap(), names_in(&folder)), (vec![3], vec!["a.bin".into()]));
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_mapped_array_is_not_copied_and_can_replace_its_file() {
        let folder = tempdir().unwrap();
        let path = folder.path().join("a.safetensors");
        io::save_named(&path, [("a", Array::from([1_u8]).view()), ("b", (&[1, 2, 3]).into())])
            .unwrap();
        let [_, mut reader] = readers(&path).map(Result::unwrap);
        let (first, second) = (reader.get("b").unwrap(), reader.get("b").unwrap());
        assert!(std::ptr::eq(first.as_slice::<i32>().unwrap(), second.as_slice().unwrap()));
        drop(reader);

        io::save(&path, &first.flip(0).unwrap()).unwrap();
        assert_eq!(io::load(&path).unwrap().to_vec(), Ok(vec![3, 2, 1]));
        assert_eq!(first.to_vec(), Ok(vec![1, 2, 3]));
    }

    #[test]
    fn permissions_are_those_of_a_plain_file_or_of_the_file_replaced() {
        let folder = tempdir().unwrap();
        let (plain, ours) = (folder.path().join("plain"), folder.path().join("ours"));
        let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        fs::write(&plain, []).unwrap();
        io::save(&ours, &[1]).unwrap();
        assert_eq!(mode(&ours), mode(&plain));

        fs::set_permissions(&ours, fs::Permissions::from_mode(0o660)).unwrap();
        io::save(&ours, &[2]).unwrap();
        assert_eq!(mode(&ours), 0o660);
    }

    #[test]
    fn links_are_followed_whether_or_not_their_target_exists() {
        let folder = tempdir().unwrap();
        let link = folder.path().join("link");
        fs::create_dir(folder.path().join("inner")).unwrap();
        symlink("inner/target", &link).unwrap();
        for value in [1_u8, 2] {
            io::save(&link, &[value]).unwrap();
            assert!(link.is_symlink());
            assert_eq!(fs::read(folder.path().join("inner/target")).unwrap(), [value]);
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_file_without_a_name_is_written_in_place() {
        let file = tempfile::tempfile().unwrap();
        let path = format!("/dev/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&file));
        io::save(&path, b"longer").unwrap();
        io::save(&path, b"ab").unwrap();
        assert_eq!(std::io::read_to_string(file).unwrap(), "ab");
    }

    #[test]
    fn a_pipe_is_written_to_and_read_from_but_not_replaced() {
        let folder = tempdir().unwrap();
        for name in ["pipe.npy", "pipe.npz", "pipe.safetensors"] {
            let pipe = folder.path().join(name);
            assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
            std::thread::scope(|scope| {
                scope.spawn(|| io::save(&pipe, &[1, 2]).unwrap());
                assert_eq!(io::load(&pipe).unwrap().to_vec(), Ok(vec![1, 2]));
            });
            assert!(fs::metadata(&pipe).unwrap().file_type().is_fifo());
        }
    }
}
