//! Files that are not what their names say, or are made to do harm.

use std::fs;

use ufunctor::io::{self, Reader};
use ufunctor::{DType, ErrorKind};

use super::Folder;
use crate::archives::{with_header, zip_of};
use crate::files::{assert_fails, assert_refused, fixture, npy, safetensors};

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 12\n";

#[test]
fn a_foreign_file_is_called_what_it_is_whatever_its_name() {
    let folder = Folder::new();
    for (bytes, what) in [
        (&b"\x89HDF\r\n\x1a\n\0\0\0\0"[..], "HDF5"),
        (b"GGUF\x03\0\0\0\x01\0\0\0", "GGUF"),
        (b"\x80\x04\x95\x05\0\0\0\0\0\0\0K\x01.", "pickle"),
        (b"\x80\x02K\x01.", "pickle"),
        (&zip_of(&[("archive/data.pkl", b"\x80\x02")]), "PyTorch"),
        (LFS_POINTER, "Git LFS pointer"),
    ] {
        for name in ["a.npy", "a.npz", "a.safetensors", "a.bin"] {
            assert_refused(name, bytes, ErrorKind::Format, what);
        }
        fs::write(folder.path("model"), bytes).unwrap();
        for source in ["w=model", "w=model:weight"] {
            let message = folder.fails(1, &["eval", "w", source]);
            assert!(message.contains(what), "{message}");
        }
    }
    for (name, wrong, what) in [
        ("version1.npy", "a.npz", "is a .npy file"),
        ("stored.npz", "a.safetensors", "extension .npz"),
        ("all.safetensors", "a.npy", "is a .safetensors file"),
    ] {
        assert_refused(wrong, &fs::read(fixture(name)).unwrap(), ErrorKind::Format, what);
    }
}

#[test]
fn a_git_lfs_pointer_is_not_read_as_numbers() {
    let folder = Folder::new();
    fs::write(folder.path("w.bin"), LFS_POINTER).unwrap();
    let mut reader = Reader::open(folder.path("w.bin")).unwrap();
    assert_fails(reader.raw(DType::Float32), ErrorKind::Format, &["git lfs pull"]);
    assert_eq!(reader.raw(DType::Uint8).unwrap().to_vec::<u8>().unwrap(), LFS_POINTER);
}

#[test]
fn a_header_whose_length_looks_like_a_pickle_opens() {
    let folder = Folder::new();
    let header = r#"{"a":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}"#;
    let bytes = with_header(&format!("{header:0$}", 0x0280), &[7]);
    fs::write(folder.path("a.safetensors"), bytes).unwrap();
    assert_eq!(io::load(folder.path("a.safetensors")).unwrap().to_vec(), Ok(vec![7_u8]));
}

/// Clears the screen in two ways, starts a line, and reverses what follows.
const CODES: &str = "\x1b[2J\u{9b}2J\r\n\u{202e}\u{2066}";
const CODES_IN_JSON: &str = r"\u001b[2J\u009b2J\r\n\u202e\u2066";

#[track_caller]
fn assert_is_text(message: &str) {
    let is_text = message.chars().all(|c| c == '…' || (' '..='~').contains(&c));
    assert!(is_text && message.contains(r"\u{1b}[2J\u{9b}"), "{message:?}");
}

#[test]
fn control_codes_in_a_file_stay_text() {
    let folder = Folder::new();
    let named = |fields: &str| with_header(&format!(r#"{{"{CODES_IN_JSON}":{{{fields}}}}}"#), &[0]);
    for (name, bytes) in [
        ("descr.npy", npy(&format!("'{CODES}'"), "()", &[])),
        ("shape.npy", npy("'<f4'", CODES, &[])),
        ("keys.npz", zip_of(&[(CODES, b""), ("b", b"")])),
        ("entry.npz", zip_of(&[(CODES, b"")])),
        ("dtype.safetensors", safetensors(CODES_IN_JSON, "[]", 0, &[])),
        ("fields.safetensors", named("")),
        ("gap.safetensors", named(r#""dtype":"U8","shape":[],"data_offsets":[1,2]"#)),
    ] {
        fs::write(folder.path(name), bytes).unwrap();
        assert_is_text(&io::load(folder.path(name)).unwrap_err().to_string());
        assert_is_text(folder.fails(1, &["eval", "x", &format!("x={name}")]).trim_end());
    }
    let mut reader = Reader::open(folder.path("keys.npz")).unwrap();
    assert_is_text(&reader.get(&CODES[1..]).unwrap_err().to_string());
}

#[test]
#[cfg(unix)]
fn control_codes_in_arguments_stay_text() {
    let folder = Folder::new();
    assert_is_text(&io::load(folder.path(CODES)).unwrap_err().to_string());
    assert_is_text(&io::save_named(folder.path(CODES), [("a", &[1])]).unwrap_err().to_string());
    fs::write(folder.path(CODES), [0]).unwrap();
    fs::write(folder.path("raw"), [0]).unwrap();
    for (status, rest) in [
        (1, "x=@"),
        (1, "x=@.npy"),
        (1, "x=a.npy:@"),
        (1, "x=raw:@"),
        (1, "-o @/a.npy"),
        (1, "-o @.csv"),
        (2, "-o @.npy -o @.npy"),
        (2, "-o m.npz:@ -o m.npz:@"),
    ] {
        let rest: Vec<_> = rest.split(' ').map(|word| word.replace('@', CODES)).collect();
        let arguments = Vec::from_iter(["eval", "1"].into_iter().chain(rest.iter().map(|w| &**w)));
        assert_is_text(folder.fails(status, &arguments).trim_end());
    }
    for (status, arguments) in [(2, &["eval", "1", CODES][..]), (1, &["eval", "1 + \u{202e}"])] {
        let message = folder.fails(status, arguments);
        assert!(message.contains(r"\u{202e}") && message.is_ascii(), "{message:?}");
    }
}

#[test]
fn accents_quotes_and_other_scripts_are_shown_as_they_are() {
    let name = "l'e\u{301}té \"重み\" हिंदी\\.npy";
    assert!(io::load(name).unwrap_err().to_string().contains(name));
}
