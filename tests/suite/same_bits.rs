//! A strict result depends only on its operands' values.
//!
//! `digests.txt` has a hash of each function's results on all its types, and `reduction_digests.txt`
//! of each reduction's on many shapes, so that any machine can check that it agrees.
//! After changing a function on purpose, run this with
//! `UFUNCTOR_WRITE_DIGESTS=1`. The digests only detect change; `accuracy/` judges the values.

use ufunctor::{Array, Complex, DType, Device, Isa, LANES, Precision};
use ufunctor_kernels::registry::{self, Op};

use crate::evaluate::{Cast, devices, eval, try_eval, vector, words};

const LEN: usize = 8 * LANES + 7;

/// SplitMix64, written out because the digests depend on every bit of it.
fn random(index: u64) -> u64 {
    let mut bits = index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// A special value, a short fraction, a moderate value, or one from anywhere in the type's range.
fn float(bits: u64, dtype: DType) -> f64 {
    const FRACTION: u64 = (1 << 52) - 1;
    let info = dtype.finfo().unwrap();
    let (low, high) = (info.smallest_subnormal.to_bits() >> 52, info.max.to_bits() >> 52);
    let choice = random(bits);
    let (exponent, fraction) = match choice % 16 {
        0 => [(0, 0), (0x7ff, 0), (0x7ff, 1 << 51), (1023, 0)][(choice >> 8) as usize % 4],
        1 | 2 => (1022 + (choice >> 8) % 5, bits & (7 << 49)),
        3..7 => (low + (choice >> 8) % (high - low + 1), bits & FRACTION),
        _ => (1018 + (choice >> 8) % 12, bits & FRACTION),
    };
    f64::from_bits((bits & (1 << 63)) | (exponent << 52) | fraction)
}

fn operand(dtype: DType, seed: u64) -> Array {
    let bits = |index: usize, part: u64| random(seed << 32 | part << 16 | index as u64);
    let integer = |bits: u64| bits as i64 >> (random(bits) % 64);
    let indices = 0..LEN;
    let wide = match (dtype.finfo().is_some(), dtype.is_complex()) {
        _ if dtype == DType::Bool => vector(indices.map(|i| bits(i, 0) & 1)),
        (true, false) => vector(indices.map(|i| float(bits(i, 0), dtype))),
        (true, true) => vector(
            indices.map(|i| Complex::new(float(bits(i, 0), dtype), float(bits(i, 1), dtype))),
        ),
        (false, false) => vector(indices.map(|i| integer(bits(i, 0)))),
        (false, true) => {
            vector(indices.map(|i| Complex::new(integer(bits(i, 0)), integer(bits(i, 1)))))
        }
    };
    wide.cast(dtype)
}

/// A function on one type, and operands for it.
struct Case {
    name: &'static str,
    dtype: DType,
    operands: Vec<Array>,
}

impl Case {
    fn new(op: &Op, dtype: DType) -> Self {
        let name = op.signature().name;
        let operand = |index: u64| match (name, index) {
            ("where", 0) => operand(DType::Bool, index),
            ("pown" | "rootn", 1) => eval("a % 40 - 20", &[operand(DType::Int32, index)]),
            ("upsample", 1) => operand(DType::Uint8, index),
            ("ldexp", 1) => eval("a % 600 - 300", &[operand(DType::Int32, index)]),
            ("pow", 1) if dtype.is_integer() => eval("a & 7", &[operand(dtype, index)]),
            _ => operand(dtype, index),
        };
        Self { name, dtype, operands: (0..op.inputs() as u64).map(operand).collect() }
    }

    /// Each function on each of its types that `is_wanted` picks.
    fn all(is_wanted: fn(DType) -> bool) -> impl Iterator<Item = Self> {
        let cases = move |op: &'static Op| {
            op.types().filter(move |&t| is_wanted(t)).map(|t| Self::new(op, t))
        };
        registry::all().flat_map(cases)
    }

    /// The call, with `first` in place of the first operand.
    fn call_on(&self, first: &str) -> String {
        format!("{}({})", self.name, [first, "b", "c"][..self.operands.len()].join(", "))
    }

    fn results(&self, operands: &[Array]) -> Vec<Array> {
        try_eval(&self.call_on("a"), operands).unwrap()
    }

    /// Checks that arranging the operands by a formula in `a` arranges the results likewise.
    fn assert_commutes_with(&self, arrangement: &str, plain: &[Array]) {
        let arrange = |array: &Array| eval(arrangement, std::slice::from_ref(array));
        let names = ["a", "b", "c"].map(|name| arrangement.replace("(a", &format!("({name}")));
        let formula = format!("{}({})", self.name, names[..self.operands.len()].join(", "));
        let results = try_eval(&formula, &self.operands).unwrap();
        self.assert_same(&results, &plain.iter().map(arrange).collect::<Vec<_>>(), arrangement);
    }

    fn assert_same(&self, results: &[Array], expected: &[Array], variation: &str) {
        for (result, expected) in results.iter().zip(expected) {
            let is_same = result.dtype() == expected.dtype() && words(result) == words(expected);
            assert!(is_same, "{} on {} differs with {variation}", self.name, self.dtype);
        }
    }
}

fn is_common(dtype: DType) -> bool {
    use DType::*;
    matches!(dtype, Bool | Uint8 | Int32 | Float16 | Float32 | Float64 | Complex64)
}

#[test]
fn every_instruction_set_gives_the_committed_digests() {
    let digests = || -> String {
        let line = |op: &Op| {
            let results = op
                .types()
                .map(|dtype| Case::new(op, dtype))
                .flat_map(|case| case.results(&case.operands));
            let digest =
                results.flat_map(|result| words(&result)).fold(0, |hash, word| random(hash ^ word));
            format!("{} {digest:016x}\n", op.signature().name)
        };
        let mut lines: Vec<_> = registry::all().map(line).collect();
        lines.sort();
        lines.concat()
    };
    assert_digests("digests.txt", devices(), digests);
}

#[test]
fn the_correctly_rounded_tier_agrees_everywhere_and_leaves_other_functions_strict() {
    let device =
        |isa| Device::builder().isa(isa).precision(Precision::CorrectlyRounded).build().unwrap();
    let devices = Vec::from_iter(Isa::available().map(device));
    for case in Case::all(|dtype| dtype.finfo().is_some()) {
        let types = Vec::from_iter(case.operands.iter().map(Array::dtype));
        let bound = |device: &Device| device.error_bound(case.name, &types).unwrap();
        let on = |device: &Device| device.install(|| case.results(&case.operands));
        let is_covered = bound(&devices[0]) < bound(&Device::default());
        let expected = if is_covered { on(&devices[0]) } else { case.results(&case.operands) };
        for device in &devices {
            case.assert_same(&on(device), &expected, &format!("{device:?}"));
        }
    }
}

/// Checks the lines that `digests` gives on each device against those of a file.
fn assert_digests(
    file: &str,
    devices: impl IntoIterator<Item = Device>,
    digests: impl Fn() -> String,
) {
    let path = format!("{}/tests/suite/{file}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UFUNCTOR_WRITE_DIGESTS").is_some() {
        std::fs::write(&path, digests()).unwrap();
    }
    let committed = std::fs::read_to_string(path).unwrap();
    for device in devices {
        let found = device.install(&digests);
        let changed: Vec<_> =
            found.lines().filter(|line| !committed.lines().any(|old| old == *line)).collect();
        assert!(changed.is_empty(), "new digests on {device:?}: {changed:?}");
        assert_eq!(found.lines().count(), committed.lines().count());
    }
}

#[test]
fn reductions_give_the_committed_digests_on_every_instruction_set_and_thread_count() {
    const LONG: usize = (1 << 21) + 77;
    /// A name for each way through the elements, a view of the samples, and the axes.
    const WALKS: [(&str, &str, &str); 10] = [
        ("long", "a", "0"),
        ("all", "a[:70001]", "0"),
        ("rows", "a[:60000].reshape(100, 600)", "1"),
        ("long_rows", "a[:60003].reshape(3, 20001)", "1"),
        ("short_rows", "a[:35000].reshape(5000, 7)", "1"),
        ("columns", "a[:150150].reshape(70, 2145)", "0"),
        ("narrow_columns", "a[:135027].reshape(5001, 27)", "0"),
        ("middle", "a[:75000].reshape(5, 50, 300)", "1"),
        ("transposed", "a[:75000].reshape(250, 300).T[::-1]", "1"),
        ("outer_and_inner", "a[:75000].reshape(5, 50, 300)", "(0, 2)"),
    ];
    let near_one = |i| 1.0 + (random(i as u64) >> 11) as f64 / (1_u64 << 60) as f64 - 1.0 / 256.0;
    let doubles = vector((0..LONG).map(near_one));
    let pairs = eval("a[:160000] + 1j * (a[::-1][:160000] - 1)", std::slice::from_ref(&doubles));
    let samples = [DType::Float32, DType::Float16].map(|dtype| doubles.cast(dtype));
    let samples = [&samples[..], &[doubles, pairs.cast(DType::Complex64)]].concat();
    let digests = || {
        let mut lines = String::new();
        for name in [
            "sum",
            "mean",
            "nanmean",
            "var",
            "prod",
            "argmax",
            "cumsum",
            "cumprod",
            "nanvar",
            "vector_norm",
            "logsumexp",
        ] {
            for (walk, view, axes) in WALKS {
                let is_scan = name.starts_with("cum");
                let takes_one_axis = is_scan || name == "argmax";
                if is_scan && walk == "long" || takes_one_axis && axes.starts_with('(') {
                    continue;
                }
                let formula = format!("{name}({view}, axis={axes})");
                let formula = if is_scan { format!("{formula}.ravel()[::-97]") } else { formula };
                let reals = if name == "logsumexp" { &samples[..3] } else { &samples };
                let samples = if walk == "long" { &samples[..1] } else { reals };
                let results = samples.chunks(1).flat_map(|sample| words(&eval(&formula, sample)));
                let digest = results.fold(0, |hash, word| random(hash ^ word));
                lines += &format!("{name} {walk} {digest:016x}\n");
            }
        }
        lines
    };
    assert_digests("reduction_digests.txt", crate::sample::devices(), digests);
}

#[test]
fn every_tail_length_and_offset_gives_the_same_bits() {
    for case in Case::all(is_common) {
        let plain = case.results(&case.operands);
        // Tails are padded by size alone, so one type takes every length and the others a few.
        let step = if case.dtype == DType::Float32 { 1 } else { 11 };
        for len in (1..=LANES + 2).step_by(step) {
            case.assert_commutes_with(&format!("(a)[{len}:{}]", 2 * len), &plain);
        }
    }
}

#[test]
fn every_layout_gives_the_same_bits() {
    for case in Case::all(is_common) {
        let plain = case.results(&case.operands);
        for layout in ["(a)[::-1]", "(a)[1::3]", "(a)[5]", "reshape(a[:260], (20, 13)).T"] {
            case.assert_commutes_with(layout, &plain);
        }
    }
}

#[test]
fn a_broadcast_operand_gives_the_same_bits() {
    for case in Case::all(is_common).filter(|case| case.operands.len() > 1) {
        for index in 0..case.operands.len() {
            let (mut single, mut filled) = (case.operands.clone(), case.operands.clone());
            single[index] = eval("a[3]", &case.operands[index..]);
            filled[index] = single[index].broadcast_to(&[LEN]).unwrap().to_array().unwrap();
            case.assert_same(&case.results(&single), &case.results(&filled), "broadcasting");
        }
    }
}

#[test]
fn a_literal_operand_gives_the_same_bits() {
    let is_binary = |case: &Case| {
        case.operands.len() == 2 && !["ldexp", "pown", "rootn", "upsample"].contains(&case.name)
    };
    for case in Case::all(|dtype| is_common(dtype) && dtype != DType::Bool).filter(is_binary) {
        let fractions: &[f64] = if case.dtype.is_integer() {
            &[]
        } else {
            &[0.5, -0.5, -1.0, -2.0, -7.0, 15.0, 16.0, 0.1]
        };
        for value in [0.0, 1.0, 2.0, 3.0, 4.0, 7.0].iter().chain(fractions) {
            let filled = vector([*value; LEN]).cast(case.dtype);
            let literal =
                try_eval(&format!("{}(a, {value})", case.name), &case.operands[..1]).unwrap();
            let expected = case.results(&[case.operands[0].clone(), filled]);
            case.assert_same(&literal, &expected, &format!("the literal {value}"));
        }
    }
}

#[test]
fn fusing_gives_the_same_bits() {
    let is_rounded = |dtype| {
        is_common(dtype) || matches!(dtype, DType::BFloat16 | DType::Int4 | DType::Complex32)
    };
    for case in Case::all(is_rounded) {
        let mut operands = case.operands.clone();
        operands[0] = eval("a * a", &case.operands);
        let stepwise = case.results(&operands);
        let call = case.call_on("a * a");
        case.assert_same(&try_eval(&call, &case.operands).unwrap(), &stepwise, "a fused operand");
        if let [result] = &stepwise[..] {
            let product = eval("a * b", &[result.clone(), case.operands[0].clone()]);
            case.assert_same(
                &[eval(&format!("{call} * a"), &case.operands)],
                &[product],
                "a fused result",
            );
        }
    }
}

#[test]
fn every_thread_count_gives_the_same_bits() {
    const COPIES: usize = 1500;
    let devices = [1, 2, 5].map(|threads| Device::builder().threads(threads).build().unwrap());
    let on_one_type = |op: &'static Op| {
        let dtype = [DType::Float32, DType::Int32, DType::Bool]
            .into_iter()
            .find(|&t| op.types().any(|own| own == t));
        Case::new(op, dtype.unwrap_or(DType::Float64))
    };
    for case in registry::all().map(on_one_type) {
        let tile = |array: &Array| array.broadcast_to(&[COPIES, LEN]).unwrap().to_array().unwrap();
        let operands: Vec<_> = case.operands.iter().map(tile).collect();
        let [serial, parallel @ ..] =
            devices.each_ref().map(|device| device.install(|| case.results(&operands)));
        for (result, expected) in parallel.iter().flat_map(|results| results.iter().zip(&serial)) {
            // A NaN's sign may vary with its lane, and so with the result's address.
            let is_identical = result.to_bytes().unwrap() == expected.to_bytes().unwrap();
            assert!(is_identical || words(result) == words(expected), "{}", case.name);
        }
    }
}
