//! Listing archives, and writing them entry by entry and window by window.

use std::collections::BTreeMap;
use std::fs;

use safetensors::SafeTensors;
use tempfile::tempdir;
use ufunctor::io::{self, Entry, Reader, Writer};
use ufunctor::{Array, DType, Device, ErrorKind, Expr, Formula};

use crate::files::{assert_fails, fixture, names_in};

fn listed(reader: &mut Reader) -> Vec<String> {
    let line =
        |of: &Entry| format!("{} {} {:?} {}", of.name(), of.type_name(), of.shape(), of.byte_len());
    reader.entries().unwrap().iter().map(line).collect()
}

#[test]
fn entries_and_metadata_are_listed_whatever_the_types() {
    let mut tensors = Reader::open(fixture("all.safetensors")).unwrap();
    assert!(listed(&mut tensors).contains(&"bfloat16 bfloat16 [2, 3] 12".into()));
    assert_eq!(tensors.metadata(), Ok(BTreeMap::from([("format".into(), "pt".into())])));
    assert_eq!(
        listed(&mut Reader::open(fixture("version2.npy")).unwrap()),
        ["version2 float32 [2, 3] 24"]
    );

    let mut others = Reader::open(fixture("not_numbers.npz")).unwrap();
    let expected = [
        "strings <U1 [1] 4",
        "structured structured [1] 6",
        "dates <M8[s] [1] 8",
        "untyped <V2 [2, 3] 12",
    ];
    assert_eq!(listed(&mut others)[1..], expected);
    others.assume(DType::BFloat16);
    assert_eq!(others.get("untyped").unwrap().to_string(), "[[0. 1. 2.]\n [3. 4. 5.]]");
    others.assume(DType::Int4);
    assert_fails(others.get("untyped"), ErrorKind::Value, &["size of int4"]);
}

#[test]
fn entries_are_written_in_any_order_and_stay_aligned() {
    let (folder, metadata) =
        (tempdir().unwrap(), BTreeMap::from([("by".to_owned(), "a \"test\"".to_owned())]));
    let arrays = [
        ("odd", Array::from([1_u8, 2, 3])),
        ("wide é", Array::from([0.5_f64])),
        ("none", Array::from([0_i32; 0])),
    ];
    for name in ["m.safetensors", "m.npz", "m.safetensors.index.json"] {
        let (path, before) = (folder.path().join(name), names_in(&folder));
        let entries =
            arrays.iter().map(|(name, array)| Entry::new(*name, array.dtype(), array.shape()));
        let mut writer = Writer::create(&path, entries, &metadata).unwrap();
        arrays.iter().rev().for_each(|(name, array)| writer.write(name, array).unwrap());
        assert!(!cfg!(target_os = "linux") || names_in(&folder) == before);
        writer.finish().unwrap();
        let mut reader = Reader::open(&path).unwrap();
        assert!(arrays.iter().all(|(name, array)| reader.get(name).as_ref() == Ok(array)));
        assert_eq!(reader.metadata().as_ref(), Ok(&metadata));
    }
    let bytes = fs::read(folder.path().join("m-00001-of-00001.safetensors")).unwrap();
    let wide = SafeTensors::deserialize(&bytes).unwrap().tensor("wide é").unwrap().data();
    assert_eq!(
        (wide, (wide.as_ptr().addr() - bytes.as_ptr().addr()) % 8),
        (&0.5_f64.to_le_bytes()[..], 0)
    );
}

#[test]
fn a_writer_takes_only_what_was_declared_and_leaves_nothing_unfinished() {
    let folder = tempdir().unwrap();
    for name in ["m.safetensors", "m.npz", "m.safetensors.index.json"] {
        let create = |names: &[&str]| {
            let entries = names.iter().map(|&name| Entry::new(name, DType::Int32, &[2]));
            Writer::create(folder.path().join(name), entries, &BTreeMap::new())
        };
        assert_fails(create(&["a", "a"]), ErrorKind::Value, &["`a`", "repeated"]);
        let mut writer = create(&["a", "b"]).unwrap();
        assert_fails(writer.write("c", &[1, 2]), ErrorKind::Value, &["`c`", "not declared"]);
        assert_fails(
            writer.write("a", &[1.0, 2.0]),
            ErrorKind::Value,
            &["int32 of shape (2,), not float64"],
        );
        writer.write("a", &[1, 2]).unwrap();
        assert_fails(writer.write("a", &[1, 2]), ErrorKind::Value, &["already"]);
        assert_fails(writer.finish(), ErrorKind::Value, &["`b` has not been written"]);

        let mut writer = create(&["a"]).unwrap();
        assert_fails(
            writer.write("a", Expr::from(&[2, 2]).pow(&[1, -1])),
            ErrorKind::Value,
            &["negative"],
        );
        assert_fails(writer.finish(), ErrorKind::Value, &["failed midway"]);
        assert!(names_in(&folder).is_empty());
    }
}

#[test]
fn a_result_has_the_same_bits_in_a_file_as_in_memory() {
    let folder = tempdir().unwrap();
    let a = Formula::parse("sin(arange(1200 * 1003, dtype=float32)).reshape(1200, 1003)")
        .unwrap()
        .eval(&[])
        .unwrap();
    let formulas = [
        "exp(a) * 2",
        "a * a[0] + a[:, :1]",
        "a.T",
        "a[:1003].T + a[:1003]",
        "a[::-1, ::2]",
        "a.reshape(12, 100, 1003).transpose(2, 0, 1)",
        "softmax(a, -1)",
        "softmax(a, 0)",
        "softmax(a.reshape(-1))",
        "layer_norm(a.reshape(-1, 59))",
        "a - mean(a, 0)",
        "sum(a.reshape(-1, 3), 1)",
        "std(a.reshape(3, -1), 0)",
        "argmax(a.reshape(-1, 4, 100), 1)",
        "max(a.reshape(2, 2, -1), 1)",
        "cumsum(a.reshape(-1))",
        "cumsum(a, 0)",
        "cumsum(a, 1)",
        "cumsum(a.reshape(-1, 3), 0)",
        "cumsum(stack([a, a]), 1)",
        "cumsum(a.reshape(4, 300, -1), 1)",
        "concat([a[:7], exp(a), cumsum(a, 1)])",
        "concat([a, a[:, :1]], 1)",
        "pad(a, 3, mode='reflect')",
        "a[arange(1200) * 7 % 1200]",
        "a[a > -0.5]",
        "astype(a * 6, float4_e2m1fn)",
        "astype(a / amax(a, 1, keepdims=True), float6_e3m2fn)",
        "e = exp(tile(a, (4, 1))); e / sum(e)",
    ];
    let device = Device::builder().threads(3).build().unwrap();
    for text in formulas {
        let formula = Formula::parse(text).unwrap();
        let expected = formula.eval(&[("a", a.view())]).unwrap();
        let names = if expected.dtype().size() == 1 {
            &["r.safetensors"][..]
        } else {
            &["r.safetensors", "r.npy"]
        };
        for path in names.iter().map(|name| folder.path().join(name)) {
            let entry = Entry::new("r", expected.dtype(), expected.shape());
            let mut writer = Writer::create(&path, [entry], &BTreeMap::new()).unwrap();
            device.install(|| writer.write("r", formula.lazy(&[("a", (&a).into())]))).unwrap();
            writer.finish().unwrap();
            assert!(
                io::load(&path).unwrap().to_bytes() == expected.to_bytes(),
                "{text} in {path:?}"
            );
        }
    }
}
