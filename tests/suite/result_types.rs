//! Result types: NumPy's on its own types, from `result_types.py`, and ours on the others.

use ufunctor::{Array, Complex, DType, Device, Precision};
use ufunctor_kernels::element::Scalar;
use ufunctor_kernels::element::promotion::{Fp64, OperandType};
use ufunctor_kernels::isa::Detected;
use ufunctor_kernels::loops::Target;
use ufunctor_kernels::registry::{self, Op, Request, Settings};

use crate::evaluate::try_eval;

/// NumPy's codes for its types, and then a letter for each kind of literal.
const CODES: &str = "?bBhHiIlLefdFDTNRC";
const NUMPY_TYPES: [DType; 14] = {
    use DType::*;
    [
        Bool, Int8, Uint8, Int16, Uint16, Int32, Uint32, Int64, Uint64, Float16, Float32, Float64,
        Complex64, Complex128,
    ]
};

fn operand(code: char) -> OperandType {
    match code {
        'T' => OperandType::Weak(Scalar::Bool(true)),
        'N' => OperandType::Weak(Scalar::Int(1)),
        'R' => OperandType::Weak(Scalar::Float(1.0)),
        'C' => OperandType::Weak(Scalar::Complex(Complex::I)),
        _ => OperandType::Strong(NUMPY_TYPES[CODES.find(code).unwrap()]),
    }
}

/// The code of one result type, or `-` for an error.
fn result_code(op: &Op, codes: &str, output: usize, fp64: bool) -> char {
    let operands: Vec<_> = codes.chars().map(operand).collect();
    let parameters: Vec<_> = op.signature().parameters.iter().map(|one| one.default).collect();
    let target = Target { cpu: Detected::BASELINE, precision: Precision::Strict };
    let request = Request { operands: &operands, parameters: &parameters, dtype: None };
    op.resolve(request, Settings { target, fp64: Fp64(fp64), has_few_threads: false }).map_or(
        '-',
        |resolution| {
            let index = NUMPY_TYPES.iter().position(|&dtype| dtype == resolution.outputs[output].1);
            CODES.as_bytes()[index.expect("a type of NumPy's")].into()
        },
    )
}

/// Where we differ from NumPy on purpose.
fn is_exception(name: &str, codes: &str) -> bool {
    let literal_first = codes.starts_with(['T', 'N', 'R', 'C']);
    match name {
        // We take uint64 exponents too, and an integer literal is float64 here as everywhere.
        "ldexp" => codes.ends_with('L') || codes.starts_with('N'),
        // NumPy makes an array of this literal before it promotes.
        "clip" => literal_first,
        // NumPy's is float64, by accident of being `arctan2(0, x)`.
        "angle" => codes == "?" || codes == "T",
        // Python's `True.real` is an int.
        "real" | "imag" => codes == "T",
        _ => false,
    }
}

/// Calls `check` with each function, result, list of operand codes, and NumPy's answer.
fn assert_each(check: impl Fn(&Op, usize, &str, char) -> Option<char>) {
    let mut wrong = Vec::new();
    for table in include_str!("result_types.txt").split("\n=").skip(1) {
        let (names, answers) = table.split_once('\n').unwrap();
        for entry in names.split_whitespace() {
            let (name, output) = entry.strip_suffix(":1").map_or((entry, 0), |name| (name, 1));
            let op = registry::find(name).unwrap_or_else(|| panic!("{name} is missing"));
            for (index, answer) in answers.split_whitespace().flat_map(str::chars).enumerate() {
                let digit = |place| index / CODES.len().pow(place) % CODES.len();
                let places = (0..op.inputs() as u32).rev();
                let codes: String =
                    places.map(|place| char::from(CODES.as_bytes()[digit(place)])).collect();
                if !is_exception(name, &codes)
                    && let Some(ours) = check(op, output, &codes, answer)
                {
                    wrong.push(format!("{entry}({codes}) is {ours} for NumPy's {answer}"));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{} differ: {:#?}", wrong.len(), &wrong[..wrong.len().min(50)]);
}

#[test]
fn result_types_are_numpys() {
    assert_each(|op, output, codes, answer| {
        Some(result_code(op, codes, output, true)).filter(|&ours| ours != answer)
    });
}

#[test]
fn without_fp64_double_results_are_single_and_double_operands_are_refused() {
    assert_each(|op, output, codes, answer| {
        let expected = match answer {
            _ if codes.contains(['d', 'D']) => '-',
            'd' => 'f',
            'D' => 'F',
            other => other,
        };
        Some(result_code(op, codes, output, false)).filter(|&ours| ours != expected)
    });
}

fn result_type(formula: &str, operands: &str) -> String {
    let zeros = |name: &str| Array::zeros(&[2], name.parse().unwrap()).unwrap();
    match try_eval(formula, &operands.split(' ').map(zeros).collect::<Vec<_>>()) {
        Ok(results) => results[0].dtype().to_string(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn types_that_numpy_lacks_follow_the_same_rules() {
    for (formula, operands, expected) in [
        ("a + b", "int4 uint4", "int8"),
        ("a // 3", "uint4", "uint4"),
        ("a / b", "int4 int4", "float64"),
        ("sqrt(a)", "int4", "float16"),
        ("bitwise_count(a)", "uint4", "uint8"),
        ("a * b", "int4 float8_e4m3fn", "float8_e4m3fn"),
        ("a + b", "float8_e4m3fn float8_e5m2", "float16"),
        ("a + b", "float16 bfloat16", "float32"),
        ("hypot(a, b)", "uint8 bfloat16", "bfloat16"),
        ("fma(a, 2, 0.5)", "float8_e5m2", "float8_e5m2"),
        ("ldexp(a, b)", "bfloat16 uint4", "bfloat16"),
        ("float_power(a, a)", "bfloat16", "float64"),
        ("a * 1j", "bfloat16", "complex64"),
        ("proj(a)", "float16", "complex64"),
        ("a + b", "float8_e4m3fn complex_int4", "complex32"),
        ("abs(a)", "bcomplex32", "bfloat16"),
        ("exp(a)", "complex32", "complex32"),
        ("a * a - 1", "complex_int8", "complex_int8"),
        ("a + b", "complex_uint8 int8", "complex_int16"),
        ("imag(a)", "complex_uint32", "uint32"),
        ("a * 0.5", "complex_int8", "complex128"),
        ("a / a", "complex_int16", "complex64"),
        ("abs(a)", "complex_int4", "float32"),
        ("sqrt(a)", "complex_int32", "complex128"),
        ("where(a, b, 1)", "complex64 complex_uint4", "complex_uint4"),
    ] {
        assert_eq!(result_type(formula, operands), expected, "{formula} on {operands}");
    }
    let without_fp64 = Device::builder().fp64(false).build().unwrap();
    assert_eq!(without_fp64.install(|| result_type("sqrt(a)", "complex_int32")), "complex64");
}

#[test]
fn a_missing_type_is_an_error_that_lists_the_types() {
    let message = result_type("a << b", "float32 int8");
    assert!(
        message.contains("(float32, int8)") && message.contains("int4, uint4, int8"),
        "{message}"
    );
}
