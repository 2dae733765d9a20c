//! `ls`, `map` and `diff`. The safetensors and zip crates judge the files.

use std::fs;

use safetensors::{Dtype, SafeTensors};
use serde_json::{Value, json};
use ufunctor::io::{self, Reader};
use ufunctor::{Array, Complex};

use super::Folder;
use crate::archives::{with_header, zip_of};
use crate::files::{fixture, npy};

const QUANTISE: &str = "s = amax(abs(x), 1, keepdims=True) / 127; astype(round(x / s), int8), s";

/// A folder with `m.safetensors`, whose header leaves its tensors misaligned.
fn with_model() -> Folder {
    let header = r#"{"__metadata__":{"format":"pt","note":"\u001b[2J"},
        "ids":{"dtype":"I8","shape":[3],"data_offsets":[0,3]},
        "l.10.w":{"dtype":"F32","shape":[2,2],"data_offsets":[3,19]},
        "l.2 é":{"dtype":"F32","shape":[],"data_offsets":[19,23]},
        "none":{"dtype":"F16","shape":[0,4],"data_offsets":[23,23]},
        "odd\u009b":{"dtype":"F8_E4M3FNUZ","shape":[2],"data_offsets":[23,25]}}"#;
    let floats = [127.0_f32, -63.4375, 0.5, 254.0, f32::NAN].map(f32::to_le_bytes);
    let folder = Folder::new();
    fs::write(
        folder.path("m.safetensors"),
        with_header(header, &[&[1, 2, 6], floats.as_flattened(), &[7, 9]].concat()),
    )
    .unwrap();
    folder
}

impl Folder {
    fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.prints(arguments)).unwrap()
    }

    /// The status of `diff --json` and its list.
    fn diff(&self, arguments: &[&str]) -> (Option<i32>, Value) {
        let output = self.command(&[&["diff", "--json"], arguments].concat()).output().unwrap();
        (output.status.code(), serde_json::from_slice(&output.stdout).unwrap())
    }
}

#[test]
fn ls_lists_every_entry_as_text() {
    let folder = with_model();
    let expected = "\
name       dtype        shape   size     min  max   mean    std  nan  inf
ids        int8         (3,)     3 B       1    6      3   2.16    0    0
l.2 é      float32      ()       4 B       -    -      -      -    1    0
l.10.w     float32      (2, 2)  16 B  -63.44  254  79.52  121.8    0    0
none       float16      (0, 4)   0 B       -    -      -      -    0    0
odd\\u{9b}  F8_E4M3FNUZ  (2,)     2 B       -    -      -      -    -    -
5 entries, 10 elements, 25 B
format: pt
note: \\u{1b}[2J
";
    assert_eq!(folder.prints(&["ls", "m.safetensors", "--stats"]), expected);
    assert!(folder.prints(&["ls", "m.safetensors", "--json"]).contains(r#""odd\u009b""#));
    assert_eq!(
        folder.json(&["ls", "a.npy", "--json"]),
        json!([{"name": "a", "dtype": "float32", "shape": [3]}])
    );
}

#[test]
fn statistics_are_of_the_finite_values() {
    let folder = Folder::new();
    let arrays = [
        ("holes", Array::from([1.0_f32, f32::NAN, 5.0, f32::NEG_INFINITY, f32::INFINITY])),
        ("long", Array::from([u64::MAX; 2])),
        ("mask", Array::from([true, false])),
        ("z", Array::from([Complex::new(f32::NAN, 0.0)])),
    ];
    io::save_named(folder.path("m.npz"), arrays.iter().map(|(name, array)| (name, array))).unwrap();
    let row = |entry: &Value| {
        Value::from_iter(["min", "max", "mean", "std", "nan", "inf"].map(|key| entry[key].clone()))
    };
    let found = Value::from_iter(
        folder.json(&["ls", "m.npz", "--stats", "--json"]).as_array().unwrap().iter().map(row),
    );
    let long = json!([u64::MAX, u64::MAX, u64::MAX as f64, 0.0, 0, 0]);
    assert_eq!(
        found,
        json!([
            [1.0, 5.0, 3.0, 2.0, 1, 2],
            long,
            [0, 1, 0.5, 0.5, 0, 0],
            [null, null, null, null, 1, 0]
        ])
    );
}

#[test]
fn map_takes_the_floats_and_copies_all_else() {
    let folder = with_model();
    folder.prints(&["map", "astype(x, bfloat16)", "m.safetensors", "-o", "h.safetensors"]);
    folder.prints(&[
        "map",
        QUANTISE,
        "m.safetensors",
        "-o",
        "m.safetensors",
        "--only",
        "w$",
        "--as",
        "{}",
        "--as",
        "{}_scale",
    ]);
    let [half, quantised] = ["h.safetensors", "m.safetensors"].map(|name| folder.read(name));
    for bytes in [&half, &quantised] {
        let (tensors, header) = (
            SafeTensors::deserialize(bytes).unwrap(),
            SafeTensors::read_metadata(bytes).unwrap().1,
        );
        assert_eq!(
            ["ids", "odd\u{9b}"].map(|name| tensors.tensor(name).unwrap().data()),
            [&[1, 2, 6][..], &[7, 9]]
        );
        assert_eq!(header.metadata().as_ref().unwrap()["note"], "\u{1b}[2J");
    }
    let [half, quantised] =
        [&half, &quantised].map(|bytes| SafeTensors::deserialize(bytes).unwrap());
    assert!(
        ["l.10.w", "l.2 é", "none"]
            .iter()
            .all(|name| half.tensor(name).unwrap().dtype() == Dtype::BF16)
    );
    assert_eq!(
        half.tensor("l.10.w").unwrap().data(),
        [0xfe, 0x42, 0x7e, 0xc2, 0x00, 0x3f, 0x7e, 0x43]
    );
    assert_eq!(quantised.tensor("l.10.w").unwrap().data(), [127, -63_i8 as u8, 0, 127]);
    assert_eq!(
        quantised.tensor("l.10.w_scale").unwrap().data(),
        [1.0, 2.0].map(f32::to_le_bytes).as_flattened()
    );
}

#[test]
fn a_misaligned_tensor_gives_what_an_aligned_one_does() {
    let folder = Folder::new();
    let data = Vec::from_iter((0..60_000).flat_map(|index| f64::from(index % 977).to_le_bytes()));
    let header = r#"{"w":{"dtype":"F64","shape":[200,300],"data_offsets":[0,480000]}}"#;
    for (name, len) in [("even.safetensors", 72), ("odd.safetensors", 73)] {
        fs::write(folder.path(name), with_header(&format!("{header:len$}"), &data)).unwrap();
    }
    for formula in [
        "x",
        "x.T * 2",
        "std(x, 0)",
        "softmax(x)",
        "cumsum(x)",
        "x[x > 3]",
        "pad(x, 1)",
        "x[[5, 2]]",
        "searchsorted(x[0], x)",
    ] {
        for name in ["even", "odd"] {
            folder.prints(&[
                "map",
                formula,
                &format!("{name}.safetensors"),
                "-o",
                &format!("{name}.npz"),
            ]);
        }
        assert_eq!(folder.prints(&["diff", "even.npz", "odd.npz"]), "", "{formula}");
    }
}

#[test]
fn map_converts_between_formats_and_keeps_the_metadata() {
    let folder = Folder::new();
    fs::copy(fixture("stored.npz"), folder.path("m.npz")).unwrap();
    assert!(
        folder.fails(1, &["map", "x", "m.npz", "-o", "m.safetensors"]).contains("`complex128`")
    );
    let members = [
        ("w.npy", &npy("'>f2'", "(1,)", &[0x3c, 0])[..]),
        ("i.npy", &npy("'|u1'", "()", &[9])),
        ("read me", b"text"),
    ];
    fs::write(folder.path("m.npz"), zip_of(&members)).unwrap();
    folder.prints(&["map", "-x", "m.npz", "-o", "n.npz"]);
    let mut zip = zip::ZipArchive::new(fs::File::open(folder.path("n.npz")).unwrap()).unwrap();
    assert_eq!((zip.comment(), zip.len()), (&b"a comment"[..], 3));
    assert_eq!(std::io::read_to_string(zip.by_name("read me").unwrap()).unwrap(), "text");
    assert!(folder.fails(1, &["map", "x", "n.npz", "-o", "n.safetensors"]).contains("`read me`"));

    fs::write(folder.path("m.npz"), zip_of(&members[..2])).unwrap();
    folder.prints(&["map", "x[x > 0] * 2", "m.npz", "-o", "n.safetensors"]);
    folder.prints(&["map", "x", "n.safetensors", "-o", "n.npz"]);
    let mut again = Reader::open(folder.path("n.npz")).unwrap();
    assert_eq!(["w", "i"].map(|key| again.get(key).unwrap().to_string()), ["[2.]", "9"]);
    assert_eq!(again.metadata().unwrap()["comment"], "a comment");
}

#[test]
fn a_map_that_cannot_succeed_says_why_and_changes_nothing() {
    let folder = with_model();
    let old = folder.read("m.safetensors");
    for (status, arguments, cause) in [
        (1, &["amax(x, 1)"][..], "in `l.2 é`, float32 of shape (): "),
        (1, &["2 ** -x", "--only", "ids"], "in `ids`"),
        (1, &["x", "--only", "bias"], "`bias` matches no entry"),
        (1, &["x", "--only", "odd"], "F8_E4M3FNUZ"),
        (1, &["x", "--as", "w"], "named `w`, from `l.10.w` and from `l.2 é`"),
        (1, &["x", "--only", "w$", "--as", "ids"], "named `ids`"),
        (1, &["x, x", "--as", "{}", "--as", "{}"], "both from `l.10.w`"),
        (1, &["astype(x, int4)"], "`l.10.w`: .safetensors has no int4"),
        (1, &["astype(x, float4_e2m1fn)"], "`l.2 é`: .safetensors needs whole bytes"),
        (2, &["x, x"], "2 `--as`"),
        (2, &["x", "--only", "("], "unclosed"),
    ] {
        let arguments =
            [&["map", arguments[0], "m.safetensors", "-o", "m.safetensors"], &arguments[1..]]
                .concat();
        let message = folder.fails(status, &arguments);
        assert!(message.contains(cause), "{message}");
        assert!(folder.read("m.safetensors") == old && folder.files() == 2);
    }
    assert!(
        folder.fails(1, &["map", "x", "m.safetensors", "-o", "m.npy"]).contains("one array, not 5")
    );
    assert!(folder.fails(2, &["map", "x", "a.npy", "-o", "m.bin"]).contains("whole"));
}

#[test]
fn diff_compares_values_and_exits_as_diff_does() {
    let folder = with_model();
    assert_eq!(folder.prints(&["diff", "m.safetensors", "m.safetensors"]), "");
    folder.prints(&["map", "astype(x, bfloat16)", "m.safetensors", "-o", "h.safetensors"]);
    let rounding = json!([{"name": "l.10.w", "max_abs": 0.0625}]);
    assert_eq!(folder.diff(&["m.safetensors", "h.safetensors"]), (Some(1), rounding));
    for [flag, tolerance, status] in [
        ["--rtol", "0.00099", "0"],
        ["--rtol", "0.00098", "1"],
        ["--atol", "0.0625", "0"],
        ["--atol", "0.06", "1"],
    ] {
        assert_eq!(
            folder.diff(&["m.safetensors", "h.safetensors", flag, tolerance]).0,
            status.parse().ok()
        );
    }

    let (long, inf) = (1_i64 << 62, f64::INFINITY);
    let pairs = [
        ("infinite", Array::from([inf, -inf]), Array::from([f32::INFINITY, f32::NEG_INFINITY])),
        ("long", Array::from([long + 1]), Array::from([long as f64])),
        ("nan", Array::from([f64::NAN, 1.0]), Array::from([1_u8, 1])),
        ("shape", Array::from([1]), Array::scalar(1)),
        ("sign", Array::from([-1_i64]), Array::from([u64::MAX])),
        ("zero", Array::from([-0.0, 2.0]), Array::from([0.0, 2.0].map(Complex::<f32>::from))),
    ];
    io::save_named(folder.path("1.npz"), pairs.iter().map(|pair| (pair.0, &pair.1))).unwrap();
    io::save_named(
        folder.path("2.safetensors"),
        pairs.iter().map(|pair| (pair.0, &pair.2)).chain([("extra", &pairs[0].1)]),
    )
    .unwrap();
    let expected = [
        ("extra", None),
        ("long", Some(1.0)),
        ("nan", Some(f64::MAX)),
        ("shape", None),
        ("sign", Some(u64::MAX as f64)),
    ];
    let expected = expected.map(|(name, max_abs)| json!({"name": name, "max_abs": max_abs}));
    assert_eq!(folder.diff(&["1.npz", "2.safetensors"]), (Some(1), Value::from_iter(expected)));

    io::save(folder.path("b.npz"), &[1_u8, 2, 3]).unwrap();
    assert_eq!(folder.diff(&["a.npy", "b.npz"]), (Some(0), json!([])));
    assert!(folder.fails(2, &["diff", "a.npy", "missing.npy"]).contains("missing.npy"));
    folder.fails(2, &["diff", "a.npy", "a.npy", "--rtol", "-1"]);

    let mut bytes = folder.read("m.safetensors");
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(folder.path("h.safetensors"), bytes).unwrap();
    assert_eq!(
        folder.diff(&["m.safetensors", "h.safetensors"]),
        (Some(1), json!([{"name": "odd\u{9b}", "max_abs": null}]))
    );
}

#[test]
fn an_untyped_npy_is_read_with_a_type_and_asks_for_one() {
    let folder = Folder::new();
    fs::write(folder.path("b.npy"), npy("'<V2'", "(3,)", &[0x80, 0x3f, 0, 0x40, 0x40, 0x40]))
        .unwrap();
    fs::write(folder.path("q.npy"), npy("'<V1'", "(3,)", &[0x0f, 7, 8])).unwrap();
    assert_eq!(
        folder.prints(&["eval", "b, q", "b=b.npy:bfloat16", "q=q.npy:int4"]),
        "[1. 2. 3.]\n[-1  7 -8]\n"
    );
    assert_eq!(folder.prints(&["diff", "b.npy:bfloat16", "a.npy"]), "");
    for (status, arguments) in [
        (1, &["eval", "b", "b=b.npy"][..]),
        (1, &["map", "x", "b.npy", "-o", "c.npy"]),
        (2, &["diff", "a.npy", "b.npy"]),
    ] {
        assert!(folder.fails(status, arguments).contains("add the type after a colon"));
    }
    assert!(folder.fails(1, &["eval", "a", "a=a.npy:int32"]).contains("holds float32"));
    fs::copy(fixture("not_numbers.npz"), folder.path("m.npz")).unwrap();
    assert_eq!(folder.prints(&["eval", "sum(u)", "u=m.npz:untyped:bfloat16"]), "15.0\n");
}

#[cfg(unix)]
#[test]
fn commands_pipe_through_a_minus() {
    let folder = with_model();
    let script = "cat a.npy | ufunctor eval 'a * b' a=- b=a.npy -o - | ufunctor map 'x + 1' - -o - > b.npy \
        && ufunctor eval '[2, 5, 10]' -o - | ufunctor diff b.npy - && ufunctor diff - m.safetensors < m.safetensors \
        && ufunctor eval 'ones(10**7)' -o - | head -c 1 > /dev/null && test ! -e ./-";
    assert_eq!(folder.shell(script), (Some(0), String::new()));
    assert!(folder.shell("ufunctor ls - < /dev/null").1.contains("standard input: it is empty"));
}

#[test]
fn completions_know_the_commands() {
    assert!(Folder::new().prints(&["completions", "bash"]).contains("--only"));
}

#[test]
fn map_takes_further_inputs_and_spares_or_drops_entries() {
    let folder = Folder::new();
    let saves = [
        ("int8([2, -4])", "q.npz:w"),
        ("float32(0.5)", "q.npz:w_scale"),
        ("float32([3, 5])", "q.npz:b"),
    ];
    for (formula, output) in saves.into_iter().chain([("float32([3, 6])", "other.safetensors:w")]) {
        folder.prints(&["eval", formula, "-o", output]);
    }
    let dequantise = ["map", "x * s", "q.npz", "--only", "^w$", "--with", "s=q.npz:{}_scale"];
    folder.prints(&[&dequantise[..], &["--drop", "_scale$", "-o", "m.safetensors"]].concat());
    let average = [
        "map",
        "(x + y) / 2",
        "m.safetensors",
        "--with",
        "y=other.safetensors",
        "-o",
        "m.safetensors",
    ];
    let message = folder.fails(1, &average);
    assert!(message.contains("`b`") && message.contains("other.safetensors"), "{message}");
    folder.prints(&[&average[..], &["--except", "b"]].concat());

    let bytes = folder.read("m.safetensors");
    let saved = SafeTensors::deserialize(&bytes).unwrap();
    assert_eq!(saved.len(), 2);
    for (name, values) in [("w", [2.0_f32, 2.0]), ("b", [3.0, 5.0])] {
        assert_eq!(saved.tensor(name).unwrap().data(), values.map(f32::to_le_bytes).as_flattened());
    }
    for (flag, pattern, cause) in
        [("--drop", ".", "every entry"), ("--drop", "z", "no entry"), ("--except", "z", "no entry")]
    {
        assert!(
            folder.fails(1, &["map", "x", "q.npz", flag, pattern, "-o", "q.npz"]).contains(cause)
        );
    }
}

#[test]
fn short_names_of_types_and_keys_get_suggestions() {
    let folder = with_model();
    assert!(folder.fails(1, &["eval", "astype(1, bf16)"]).contains("`bfloat16`"));
    assert!(
        folder.fails(1, &["eval", "w", "w=m.safetensors:l.w"]).contains("did you mean `l.10.w`")
    );
}
