//! Promotion, `can_cast`, `finfo` and `iinfo`: against NumPy for its types, and against the
//! definition for all 31.

use ufunctor::{Array, Casting, Complex, DType, ErrorKind, Operand, result_type};

use crate::encodings::Encoding;
use crate::evaluate::STORAGE_TYPES;

/// The words of each line of promotion.txt about `subject`.
fn recorded(subject: &str) -> Vec<Vec<&'static str>> {
    let lines = include_str!("promotion.txt").lines().filter_map(|line| line.strip_prefix(subject));
    let lines: Vec<_> = lines.map(|line| line.split_whitespace().collect()).collect();
    assert!(!lines.is_empty());
    lines
}

/// NumPy's types, each with its one-letter code.
fn numpy_types() -> Vec<(char, DType)> {
    let parse = |word: &&str| (word.chars().next().unwrap(), word[2..].parse().unwrap());
    recorded("types")[0].iter().map(parse).collect()
}

fn named(name: &str) -> DType {
    name.parse().unwrap()
}

#[test]
fn every_set_of_numpys_types_promotes_as_in_numpy() {
    let (types, codes) = (numpy_types(), recorded("common").concat().concat());
    assert_eq!(codes.len(), (1 << types.len()) - 1);
    for (members, code) in (1..).zip(codes.chars()) {
        let bits = (0..types.len()).filter(|bit| members >> bit & 1 == 1);
        let set: Vec<DType> = bits.map(|bit| types[bit].1).collect();
        assert!(types.contains(&(code, result_type(&set, &[]))), "{set:?} should give {code}");
    }
}

#[test]
fn can_cast_agrees_with_numpy() {
    let types = numpy_types();
    let rules = [Casting::No, Casting::Safe, Casting::SameKind];
    for (casting, line) in rules.into_iter().zip(recorded("can_cast")) {
        let pairs = types.iter().flat_map(|from| types.iter().map(|to| (from.1, to.1)));
        for ((from, to), digit) in pairs.zip(line[1].chars()) {
            assert_eq!(from.can_cast(to, casting), digit == '1', "{from} to {to}, {}", line[0]);
        }
    }
}

#[test]
fn limits_agree_with_numpy_and_ml_dtypes() {
    for line in recorded("finfo") {
        let f = named(line[0]).finfo().unwrap();
        let (bits, digits) = (f.bits.into(), f.mantissa_digits.into());
        let found = [bits, digits, f.eps, f.max, f.min, f.smallest_normal, f.smallest_subnormal];
        assert!(line[1..].iter().map(|word| word.parse::<f64>().unwrap()).eq(found), "{line:?}");
    }
    for line in recorded("iinfo") {
        let i = named(line[0]).iinfo().unwrap();
        let expected = line[1..].iter().map(|word| word.parse::<i128>().unwrap());
        assert!(expected.eq([i.bits.into(), i.min, i.max]), "{line:?}");
    }
    for dtype in DType::ALL {
        let part = dtype.component();
        assert_eq!((dtype.finfo(), dtype.iinfo()), (part.finfo(), part.iinfo()));
        assert_eq!(dtype.finfo().is_some(), part.is_float());
        assert_eq!(dtype.iinfo().is_some(), part.is_integer());
    }
}

/// The real types in the order of promotion and then the storage types, each with those whose every value survives a cast to it.
fn holders() -> Vec<(DType, Vec<DType>)> {
    let order = "bool int4 uint4 int8 uint8 int16 uint16 int32 uint32 int64 uint64 \
                 float8_e4m3fn float8_e5m2 float16 bfloat16 float32 float64 \
                 float8_e8m0fnu float6_e2m3fn float6_e3m2fn float4_e2m1fn float8_e5m3fnu";
    let mut holders: Vec<_> = order.split(' ').map(|name| (named(name), Vec::new())).collect();
    for narrow in order.split(' ').map(named) {
        let from = Encoding::of(narrow);
        let probes = from.probes();
        for (wide, held) in &mut holders {
            let to = Encoding::of(*wide);
            let survives = |&code: &u64| to.decode(from.cast(code, to)) == from.decode(code);
            if *wide == DType::Float64 || probes.iter().all(survives) {
                held.push(narrow);
            }
        }
    }
    holders
}

#[test]
fn any_three_types_promote_to_the_first_that_holds_every_value() {
    let holders = holders();
    let pairs = DType::ALL.iter().flat_map(|&a| DType::ALL.iter().map(move |&b| (a, b)));
    for set in pairs.flat_map(|(a, b)| DType::ALL.iter().map(move |&c| [a, b, c])) {
        let counted = set.map(|dtype| {
            if STORAGE_TYPES.contains(&dtype) { DType::Float32 } else { dtype.component() }
        });
        let holds_all = |held: &[DType]| counted.iter().all(|dtype| held.contains(dtype));
        let first = holders.iter().find(|(_, held)| holds_all(held)).unwrap().0;
        let is_complex = set.iter().any(|dtype| dtype.is_complex());
        let rises = is_complex && first.name().starts_with("float8");
        let found = result_type(&set, &[]);
        let expected = (if rises { DType::Float16 } else { first }, is_complex);
        assert_eq!((found.component(), found.is_complex()), expected, "{set:?}");
    }
}

#[test]
fn a_safe_cast_keeps_every_value_and_an_unsafe_one_exists() {
    let holders = holders();
    for &to in DType::ALL {
        let held = &holders.iter().find(|(wide, _)| *wide == to.component()).unwrap().1;
        for &from in DType::ALL {
            let is_safe =
                held.contains(&from.component()) && (to.is_complex() || !from.is_complex());
            assert_eq!(from.can_cast(to, Casting::Safe), is_safe, "{from} to {to}");
            assert!(!is_safe || from.can_cast(to, Casting::SameKind), "{from} to {to}");
            let exists = ufunctor::astype(Array::zeros(&[1], from).unwrap(), to).is_ok();
            assert_eq!(from.can_cast(to, Casting::Unsafe), exists, "{from} to {to}");
        }
    }
}

#[test]
fn a_sum_of_two_arrays_has_their_result_type() {
    let ones = |&dtype| ufunctor::astype(&[true; 3], dtype).unwrap();
    let arrays: Vec<Array> = DType::ALL.iter().map(ones).collect();
    for (a, b) in arrays.iter().flat_map(|a| arrays.iter().map(move |b| (a, b))) {
        let sum = ufunctor::add(a, b).unwrap();
        assert_eq!(sum.dtype(), result_type(&[a.dtype(), b.dtype()], &[]));
        assert_eq!(sum, Array::from([if sum.dtype() == DType::Bool { 1 } else { 2 }; 3]));
    }
}

#[test]
fn weak_scalars_raise_the_kind_but_not_the_width() {
    // An array's type, then the results with an integer, a float and a complex number.
    for row in [
        "bool int64 float64 complex128",
        "int4 int4 float64 complex128",
        "uint64 uint64 float64 complex128",
        "float8_e5m2 float8_e5m2 float8_e5m2 complex64",
        "float16 float16 float16 complex64",
        "bfloat16 bfloat16 bfloat16 complex64",
        "float64 float64 float64 complex128",
        "complex_uint4 complex_uint4 complex128 complex128",
        "bcomplex32 bcomplex32 bcomplex32 bcomplex32",
        "complex64 complex64 complex64 complex64",
    ] {
        let types: Vec<DType> = row.split(' ').map(named).collect();
        let array = Array::zeros(&[2], types[0]).unwrap();
        let scalars = || -> [Operand; 4] {
            [true.into(), 1_i64.into(), 1.0_f64.into(), Complex::new(0.0_f64, 1.0).into()]
        };
        assert_eq!(scalars().map(|scalar| result_type(&types[..1], &[scalar])), types[..]);
        assert_eq!(
            scalars().map(|scalar| ufunctor::add(&array, scalar).unwrap().dtype()),
            types[..]
        );
    }
    assert_eq!(result_type(&[DType::Float16], &[Array::scalar(1.0).into()]), DType::Float64);
}

#[test]
fn an_integer_that_does_not_fit_is_an_error_except_in_comparison_and_division() {
    for name in ["int4", "uint4", "uint8", "complex_int8"] {
        let ones = ufunctor::astype(&[1], named(name)).unwrap();
        let error = ufunctor::add(&ones, 257).unwrap_err();
        assert!(error.kind() == ErrorKind::Value && error.to_string().contains("257"), "{error}");
        assert_eq!(ufunctor::equal(&ones, 257).unwrap(), Array::from([false]), "{name}");
        assert_eq!(ufunctor::divide(&ones, 256).unwrap(), Array::from([1.0 / 256.0]), "{name}");
    }
}
