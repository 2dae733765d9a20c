//! Arrays print as NumPy prints them.

use ndarray::s;
use ufunctor::{Array, Complex, DType, I4, bf16};

#[test]
fn random_arrays_print_as_numpy_printed_them() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/printing.txt");
    let cases = std::fs::read_to_string(path).unwrap();
    assert!(cases.lines().count() >= 300);
    let mut faults = Vec::new();
    for case in cases.lines() {
        let fields: Vec<&str> = case.split('\t').collect();
        let [dtype, shape, precision, hex, expected] = fields[..] else { panic!("{case}") };
        let dtype: DType = dtype.parse().unwrap();
        let shape: Vec<usize> = shape.split_terminator(',').map(|n| n.parse().unwrap()).collect();
        let byte = |i| u8::from_str_radix(&hex[i..i + 2], 16).unwrap();
        let len = shape.iter().product::<usize>() * dtype.size();
        let bytes: Vec<u8> = (0..hex.len()).step_by(2).map(byte).cycle().take(len).collect();
        let array = Array::from_bytes(bytes, dtype, &shape).unwrap();
        let text = match precision.parse::<usize>() {
            Ok(precision) => format!("{array:.precision$}"),
            Err(_) => array.to_string(),
        };
        if text.replace('\n', "|") != expected {
            faults.push(format!("{case}\nprinted as\n{text}"));
        }
    }
    assert!(faults.is_empty(), "{} differ, the first being\n{}", faults.len(), faults[0]);
}

#[test]
fn elision_starts_past_a_thousand_elements() {
    let a: Array = (0..1001_i32).collect();
    assert_eq!(a.to_string(), "[   0    1    2 ...  998  999 1000]");
    assert_eq!(a.slice(s![..1000]).unwrap().to_string().split_whitespace().count(), 1001);
}

#[test]
fn elided_elements_do_not_affect_the_columns() {
    let mut values = vec![1.0; 2000];
    values[1000] = 1e300;
    assert_eq!(Array::from(values).to_string(), "[1. 1. 1. ... 1. 1. 1.]");
}

#[test]
fn a_huge_view_prints_without_being_walked() {
    let huge = Array::scalar(7_u8).broadcast_to(&[1 << 30]).unwrap();
    assert_eq!(huge.to_string(), "[7 7 7 ... 7 7 7]");
}

#[test]
fn views_print_in_index_order() {
    let a = Array::from(ndarray::array![[1, 2, 3], [4, 5, 6]]);
    assert_eq!(a.t().flip(0).unwrap().to_string(), "[[3 6]\n [2 5]\n [1 4]]");
}

#[test]
fn types_that_numpy_lacks_print_like_their_kin() {
    assert_eq!(Array::from([I4::MIN, I4::MAX]).to_string(), "[-8  7]");
    let integers = [Complex::new(1_i64, -20), Complex::new(i64::MAX, 3)];
    let expected = "[                  1-20j 9223372036854775807 +3j]";
    assert_eq!(Array::from(integers).to_string(), expected);
    assert_eq!(Array::scalar(integers[0]).to_string(), "(1-20j)");
    let z = Complex::new(bf16::from_f32(0.1), bf16::ONE);
    assert_eq!(Array::from([z]).to_string(), "[0.10009766+1.j]");
}

#[test]
fn a_precision_applies_to_an_array_without_axes() {
    assert_eq!(format!("{:.3}", Array::scalar(1.23456)), "1.235");
    assert_eq!(format!("{:.3}", Array::scalar(2.0)), "2.0");
    assert_eq!(format!("{0:7.2}|{0:<7.2}|", Array::scalar(-1.234)), "  -1.23|-1.23  |");
}

#[test]
fn debug_adds_the_shape_and_type() {
    assert_eq!(format!("{:?}", Array::from([1.5_f32])), "[1.5], shape=(1,), dtype=float32");
}
