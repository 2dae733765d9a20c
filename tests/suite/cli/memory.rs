//! Large files, under a limit on memory.

use std::fs;

use ufunctor::io::{self, Reader};
use ufunctor::{Array, DType};

use super::Folder;
use crate::archives::{with_header, zip_of};

#[test]
fn kept_entries_do_not_pass_through_memory() {
    let folder = Folder::new();
    let large = Array::zeros(&[96 << 20], DType::Uint8).unwrap();
    for name in ["m.npz", "m.safetensors"] {
        io::save(folder.path(name), &large).unwrap();
        let script = format!("ulimit -d 32768; ufunctor eval 1 --threads 1 -o {name}:x");
        assert_eq!(folder.shell(&script), (Some(0), String::new()));
        assert_eq!(Reader::open(folder.path(name)).unwrap().keys(), ["result", "x"]);
    }
}

#[test]
fn a_huge_header_is_refused_in_little_memory_and_few_words() {
    const LEN: usize = 6 << 20;
    let folder = Folder::new();
    let tensor = |shape: &str| format!(r#"{{"dtype":"U8","shape":{shape},"data_offsets":[0,0]}}"#);
    let many = |item: &str| item.repeat(LEN / item.len());
    let headers = [
        (format!(r#"{{"w":{{"junk":[{}[]]}}}}"#, many("[],")), "no `dtype`"),
        (format!(r#"{{"w":{{"junk":{}"#, many("[")), "recursion"),
        (format!(r#"{{"w":{}}}"#, tensor(&format!("[{}0]", many("0,")))), "at most 64"),
        (format!(r#"{{"w":"{}"}}"#, many("\u{7f}")), "an object"),
        (format!(r#"{{"{}":{}}}"#, many("k"), tensor("[0]")), "no key `w`"),
        (format!(r#"{{"{}":{}}}"#, many("\\n"), tensor("[0]")), "the limit"),
        (format!(r#"{{"__metadata__":{{{}"":""}}}}"#, many(r#""":"","#)), "no key `w`"),
        (" ".repeat(8 * LEN), "too little memory"),
    ];
    let safetensors =
        headers.map(|(header, cause)| ("safetensors", with_header(&header, &[]), cause));
    let names: Vec<_> = (0..200_000).map(|i| i.to_string()).collect();
    let entries: Vec<_> = names.iter().map(|name| (&**name, &[][..])).collect();
    let npz = ("npz", zip_of(&entries), "too little memory");
    for (extension, bytes, cause) in safetensors.into_iter().chain([npz]) {
        fs::write(folder.path("m").with_extension(extension), bytes).unwrap();
        let script = format!("ulimit -d 32768; ufunctor eval w w=m.{extension}:w --threads 1");
        let (status, message) = folder.shell(&script);
        assert!(
            status == Some(1) && message.contains(cause) && message.len() < 2000,
            "{message:.2000}"
        );
    }
}

#[test]
fn a_selection_or_a_shift_that_is_reduced_takes_no_array() {
    let folder = Folder::new();
    io::save(folder.path("a.npy"), &Array::ones(&[24 << 20], DType::Float32).unwrap()).unwrap();
    for formula in ["sum(a[a > 0])", "sum(roll(a, 5) * pad(diff(a), (1, 0)))", "histogram(a)[0]"] {
        let script = format!("ulimit -d 20000; ufunctor eval '{formula}' a=a.npy --threads 1");
        assert_eq!(folder.shell(&script), (Some(0), String::new()), "{formula}");
    }
}

#[test]
fn results_and_checkpoints_need_not_fit_in_memory() {
    let folder = Folder::new();
    folder.prints(&[
        "eval",
        "arange(12 << 20, dtype=float32).reshape(-1, 1024) % 7",
        "-o",
        "a.npy",
    ]);
    for command in [
        "eval 'softmax(a, -1) - softmax(a, 0)' a=a.npy -o b.npy",
        "eval 'cumsum(a, 0), a / sum(exp(a))' a=a.npy -o m.npz:scan -o m.npz:share",
        "map 'x * 2, x * 3' m.npz -o m.safetensors --as {}.2 --as {}.3 --only scan",
        "map 'astype(x, float4_e2m1fn)' m.safetensors -o q.safetensors --only share",
        "diff m.safetensors q.safetensors --atol 0.001",
        "eval 'array_equal(b[-1], sum(a, 0) * 3)' a=a.npy b=q.safetensors:scan.3 >&2",
    ] {
        let (status, message) = folder
            .shell(&format!("ulimit -d 32768; export RAYON_NUM_THREADS=2; ufunctor {command}"));
        assert_eq!(
            (status, &*message),
            (Some(0), if command.ends_with("&2") { "True\n" } else { "" }),
            "{command}"
        );
    }
    let (status, message) = folder
        .shell("ulimit -d 32768; ufunctor eval 'cumsum(a, 0)[::-1]' a=a.npy -o b.npy --threads 2");
    assert!(status == Some(1) && message.contains("needs at once"), "{message}");
    assert!(
        folder
            .fails(1, &["eval", "ones(10**17)", "-o", "b.npy"])
            .contains("its disk has space for")
    );
}
