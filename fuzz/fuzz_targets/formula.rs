//! Any text is an error or a result, never a panic or a bad access.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use ufunctor::{Array, DType, Formula};

#[rustfmt::skip]
const MAKES_ARRAYS: &[&str] = &[
    "range", "linspace", "zeros", "ones", "full", "broadcast", "expand", "eye", "identity", "indices",
    "grid", "tile", "repeat", "pad", "bincount", "histogram",
];

static ARRAYS: LazyLock<Vec<(&str, Array)>> = LazyLock::new(|| {
    let array = |shape: &[isize], dtype| {
        let values = Array::linspace(-9.0, 9.0, shape.iter().product::<isize>() as usize, dtype);
        values.and_then(|values| values.reshape(shape)).unwrap()
    };
    vec![
        ("a", array(&[3, 35], DType::Float32)),
        ("b", array(&[35], DType::Int64)),
        ("c", array(&[35, 3], DType::Complex32).t()),
        ("d", array(&[2, 1, 1], DType::Uint4)),
        ("m", array(&[3, 1], DType::Bool)),
        ("z", array(&[0, 35], DType::Float64)),
    ]
});

fuzz_target!(|text: &str| {
    let inputs: Vec<_> = ARRAYS.iter().map(|(name, array)| (*name, array.view())).collect();
    let outcome = Formula::parse(text).and_then(|formula| {
        formula.check(&inputs)?;
        // A short formula can ask for days of honest work, so those that name sizes are only compiled.
        let has_large_number =
            text.as_bytes().windows(3).any(|run| run.iter().all(u8::is_ascii_digit))
                || ["**", "<<", "0x", "e1", "e2", "e3", "*"].iter().any(|way| text.contains(way));
        if has_large_number && MAKES_ARRAYS.iter().any(|name| text.contains(name)) {
            return Ok(Vec::new());
        }
        formula.eval_all(&inputs)
    });
    match outcome {
        Ok(results) => results.iter().for_each(|result| drop(result.to_string())),
        Err(error) => assert!(error.span().is_none_or(|span| text.get(span).is_some())),
    }
});
