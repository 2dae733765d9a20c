//! Ranges, decimal rounding and literals, where plain float arithmetic goes wrong.

use ufunctor::{Array, DType, Element, ErrorKind};

use crate::evaluate::{Cast, devices, eval, try_eval, vector};

fn values<T: Element>(formula: &str) -> Vec<T> {
    eval(formula, &[]).to_vec().unwrap()
}

#[test]
fn an_integer_linspace_is_the_floor_of_the_exact_value() {
    let (min, max) = (i128::from(i64::MIN), i128::from(i64::MAX));
    for (start, stop) in [(0, 30), (30, -7), (min, max), (max, min), (max - 9, max), (5, 5)] {
        for count in [1, 2, 23, 50, 1 << 40, 1 << 55] {
            for (endpoint, intervals) in [("True", (count - 1).max(1)), ("False", count)] {
                let step = count / 60 + 1;
                let formula = format!(
                    "linspace({start}, {stop}, {count}, {endpoint}, dtype=int64)[::-{step}]"
                );
                let floor = |i: i128| (start + (i * (stop - start)).div_euclid(intervals)) as i64;
                let expected = (0..count).rev().step_by(step as usize).map(floor);
                assert_eq!(values::<i64>(&formula), Vec::from_iter(expected), "{formula}");
            }
        }
    }
    assert_eq!(values::<u8>("linspace(0, 256, 4, False, dtype=uint8)"), [0, 64, 128, 192]);
    assert_eq!(values::<u64>("linspace(1, 2**64 - 1, 3, dtype=uint64)"), [1, 1 << 63, u64::MAX]);
    let from_rust = Array::linspace(0.0, 30.0, 23, DType::Int32).unwrap();
    assert_eq!(from_rust.to_vec::<i32>().unwrap()[11], 15);
}

#[test]
fn linspace_covers_extreme_spans() {
    let eighths = |of: f64, counts: [f64; 6]| counts.map(|count| count * of);
    assert_eq!(
        values::<f64>("linspace(-2.0**1023, 1.5 * 2.0**1023, 6)"),
        eighths(2_f64.powi(1022), [-2.0, -1.0, 0.0, 1.0, 2.0, 3.0])
    );
    assert_eq!(values::<f64>("linspace(-1e308, 1e308, 1)"), [-1e308]);
    assert_eq!(values::<f64>("linspace(-1e308j, 1e308j, 3).imag"), [-1e308, 0.0, 1e308]);
    let least = f64::from_bits(1);
    assert_eq!(
        values::<f64>("linspace(0, 1e-323, 6)"),
        eighths(least, [0.0, 0.0, 1.0, 1.0, 2.0, 2.0])
    );
}

#[test]
fn arange_has_its_length_at_any_size() {
    assert_eq!(values::<f64>("arange(0.0, 1e-200, 1e200)"), [0.0]);
    assert_eq!(values::<f64>("arange(3, 2, -inf)"), [3.0]);
    assert_eq!(values::<f64>("arange(0.0, 1e-200, -1e200)"), [0.0; 0]);
    assert_eq!(values::<f64>("arange(-1e308, 1.5e308, 1e308)"), [-1e308, 0.0, 1e308]);
    let top = 2_f64.powi(63);
    assert_eq!(values::<f64>("arange(2**63 - 2, 2**63)"), [top; 2]);
    assert_eq!(values::<f64>("arange(2**63, 2**63 + 3, 1.0)"), [top; 3]);
    assert_eq!(values::<f64>("arange(2**63, 2**63 + 2001, 1000)"), [top, top, top + 2048.0]);
    assert_eq!(values::<f64>("arange(2**70, 2**70 + 3, dtype=float64)"), [128.0 * top; 3]);
    assert_eq!(values::<i64>("arange(2**63 - 2, 2**63, dtype=int64)"), [i64::MAX - 1, i64::MAX]);
    assert_eq!(values::<i64>("arange(5, 6, 2**100, dtype=int64)"), [5]);
    assert!(try_eval("arange(2**200, 2**200 + 3, dtype=float64)", &[]).is_err());
}

#[test]
fn round_leaves_a_value_that_has_no_more_places() {
    for device in devices() {
        for places in -3..=9_i32 {
            // Decimals of every length, each read as the nearest float.
            let digits = (0..3000).map(|i| (1.013_f64.powi(i) as u64) + i as u64);
            let decimals: Vec<_> = digits.map(|digits| format!("{digits}e{}", -places)).collect();
            let singles = vector(decimals.iter().map(|text| text.parse::<f32>().unwrap()));
            let doubles = vector(decimals.iter().map(|text| text.parse::<f64>().unwrap()));
            let wholes =
                vector((0..100_000).map(|n| (n * 1000 + 1000 * (places >= 0) as i32) as f32));
            for x in [singles, doubles, wholes] {
                let rounded = device.install(|| ufunctor::round(&x, places).unwrap());
                assert!(rounded == x, "{} to {places} places", x.dtype());
            }
        }
    }
    let rounded = ufunctor::round(&[1079.0_f32, 90001.5, 0.123_456_7], 6).unwrap();
    assert_eq!(rounded.to_vec::<f32>().unwrap(), [1079.0, 90001.5, 0.123_457]);
}

#[test]
fn a_literal_that_float8_would_lose_is_refused_but_compares_exactly() {
    let q = [vector([0.0, 2.0, -448.0]).cast(DType::Float8E4M3)];
    let lost = ["a * 0.0006", "a / 1000", "where(a > 0, a, -inf)", "clip(a, 1e-6, 1)"];
    for formula in lost.into_iter().chain(["full_like(a, 1e-6)", "astype(a, float8_e5m2) + 1e-9"]) {
        let error = try_eval(formula, &q).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Value && error.to_string().contains("astype"),
            "{error}"
        );
    }
    assert!(ufunctor::multiply(&q[0], 0.0006).is_err());
    assert!(ufunctor::Expr::from(1e-6).eval_into(&mut q[0].clone()).is_err());
    let gives = |formula: &str| eval(formula, &q).cast(DType::Float32).to_vec::<f32>().unwrap();
    assert_eq!(gives("a * 0.0"), [0.0; 3]);
    assert_eq!(gives("a * 0.001"), [0.0, 2.0 / 512.0, -448.0 / 512.0]);
    assert_eq!(gives("clip(a, -1000, 1000)"), [0.0, 2.0, -448.0]);
    assert_eq!(gives("a < 1e-60"), [1.0, 0.0, 1.0]);
    assert_eq!(gives("(a == 0.0006) | (a > 1000)"), [0.0; 3]);
    assert_eq!(gives("astype(0.0006, float8_e4m3fn)"), [0.0]);
}
