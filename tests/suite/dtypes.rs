//! Each of the 36 types by its names, as an ndarray element, and in the function library.

use ufunctor::{
    Array, Complex, DType, Element, ErrorKind, F8E4M3, F8E5M2, I4, Operation, Result, U4, astype,
    bf16, f16,
};

use crate::evaluate::STORAGE_TYPES;

/// CUDA's `cudaDataType`s, in the order of their numbers.
const CUDA_TYPES: &str = "\
    R_32F=float32 R_64F=float64 R_16F=float16 R_8I=int8 C_32F=complex64 C_64F=complex128 \
    C_16F=complex32 C_8I=complex_int8 R_8U=uint8 C_8U=complex_uint8 R_32I=int32 \
    C_32I=complex_int32 R_32U=uint32 C_32U=complex_uint32 R_16BF=bfloat16 C_16BF=bcomplex32 \
    R_4I=int4 C_4I=complex_int4 R_4U=uint4 C_4U=complex_uint4 R_16I=int16 C_16I=complex_int16 \
    R_16U=uint16 C_16U=complex_uint16 R_64I=int64 C_64I=complex_int64 R_64U=uint64 \
    C_64U=complex_uint64 R_8F_E4M3=float8_e4m3fn R_8F_E5M2=float8_e5m2 \
    R_8F_UE8M0=float8_e8m0fnu R_6F_E2M3=float6_e2m3fn R_6F_E3M2=float6_e3m2fn \
    R_4F_E2M1=float4_e2m1fn R_8F_UE5M3=float8_e5m3fnu";

#[test]
fn numbers_and_names_convert_both_ways() {
    assert_eq!((CUDA_TYPES.split(' ').count(), DType::ALL.len()), (35, 36));
    for (tag, entry) in (0..).zip(CUDA_TYPES.split(' ')) {
        let (suffix, name) = entry.split_once('=').unwrap();
        let (dtype, cuda_name) = (DType::from_cuda(tag).unwrap(), format!("CUDA_{suffix}"));
        assert_eq!((dtype.cuda_tag(), dtype.cuda_name()), (Some(tag), Some(&*cuda_name)));
        assert_eq!((dtype.to_string(), dtype.is_complex()), (name.into(), suffix.starts_with('C')));
        assert_eq!([name.parse(), cuda_name.parse()], [Ok(dtype), Ok(dtype)]);
    }
    assert_eq!("CUDA_R_8F_UE4M3".parse(), DType::from_cuda(28));
    assert_eq!((DType::Bool.cuda_tag(), DType::Bool.cuda_name()), (None, None));
}

#[test]
fn an_unknown_number_or_name_is_refused() {
    for tag in [-1, 35, 99] {
        let error = DType::from_cuda(tag).unwrap_err();
        assert_eq!(error.to_string(), format!("INVALID cudaDataType: {tag}"));
    }
    assert!("bfloat61".parse::<DType>().unwrap_err().to_string().contains("`bfloat16`"));
}

fn check_element<T: Element>(rust_name: &str) -> DType {
    let dtype = T::DTYPE;
    assert_eq!((dtype.rust_name(), dtype.size()), (rust_name, size_of::<T>()));
    assert_eq!(rust_name.parse(), Ok(dtype));
    let (zero, one) = (T::default(), astype(true, dtype).unwrap().item::<T>().unwrap());
    let a = ndarray::array![[one, one], [zero, one]];
    let product: ndarray::Array2<T> = ufunctor::multiply(&a, a.t()).unwrap().try_into().unwrap();
    assert!(zero != one && product == ndarray::array![[one, zero], [zero, one]], "{dtype}");
    dtype
}

#[test]
fn every_type_is_an_ndarray_element() {
    macro_rules! check {
        ($($Real:ident)+; $($Part:ident)+) => {[
            $(check_element::<$Real>(stringify!($Real)),)+
            $(check_element::<Complex<$Part>>(concat!("Complex<", stringify!($Part), ">")),)+
        ]};
    }
    let checked = check!(
        bool I4 U4 i8 u8 i16 u16 i32 u32 i64 u64 F8E4M3 F8E5M2 f16 bf16 f32 f64;
        I4 U4 i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64
    );
    assert_eq!([&checked[..], &STORAGE_TYPES].concat(), DType::ALL);
}

/// The first result of `operation` on as many operands as it takes.
fn call(operation: &Operation, a: &Array) -> Result<Array> {
    let b = &a.flip(0)?;
    let first_of_two =
        || operation.call_many(a).or_else(|_| operation.call_many((a, b))).map(|[first, _]| first);
    first_of_two()
        .or_else(|_| operation.call(a))
        .or_else(|_| operation.call((a, b)))
        .or_else(|_| operation.call((a, b, a)))
}

#[test]
fn a_type_that_numpy_lacks_has_the_functions_and_values_of_its_kin() {
    let values = |dtype: DType| match dtype.is_complex() {
        true => astype(&[(1, 0), (2, 1), (0, 1)].map(|(re, im)| Complex::new(re, im)), dtype),
        false => astype(&[1, 2, 3], dtype),
    };
    let mut faults = Vec::new();
    for &dtype in DType::ALL {
        let kin = match dtype {
            DType::Int4 => DType::Int8,
            DType::Uint4 => DType::Uint8,
            DType::Complex128 => continue,
            _ if STORAGE_TYPES.contains(&dtype) => continue,
            _ if dtype.is_complex() => DType::Complex128,
            _ if dtype.is_float() && dtype.size() < 4 => DType::Float64,
            _ => continue,
        };
        let (ours, theirs) = (values(dtype).unwrap(), values(kin).unwrap());
        // These two depend on the width of the type.
        for operation in
            Operation::builtins().filter(|f| !["nextafter", "spacing"].contains(&f.name()))
        {
            let (found, expected) = (call(&operation, &ours), call(&operation, &theirs));
            let agrees = match (&found, &expected) {
                (Ok(found), Ok(expected)) => is_near(found, expected),
                (found, expected) => found.is_err() && expected.is_err(),
            };
            if !agrees {
                faults
                    .push(format!("{}({dtype}) is {found:?}, not {expected:?}", operation.name()));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Whether `found` is `expected`, wrapped or rounded to its type, to within a few last places.
fn is_near(found: &Array, expected: &Array) -> bool {
    let dtype = found.dtype();
    let Some(limits) = dtype.finfo() else {
        let whole = if expected.dtype().is_complex() { DType::ComplexInt64 } else { DType::Int64 };
        return *found == astype(astype(expected, whole).unwrap(), dtype).unwrap();
    };
    let widened = |a| astype(astype(a, dtype).unwrap(), DType::Complex128).unwrap();
    let [found, expected] = [found, expected].map(|a| widened(a).to_vec::<Complex<f64>>().unwrap());
    let ulps = if dtype.is_complex() { 4.0 } else { 1.0 };
    found.iter().zip(expected).all(|(a, b)| {
        *a == b || a.is_nan() && b.is_nan() || (a - b).norm() <= ulps * limits.eps * b.norm()
    })
}

#[test]
fn complex_integer_arithmetic_is_exact_and_wraps() {
    // Every part is odd and large, so that a detour through floats would show.
    let parts = [0x7fed_cba9_8765_4327_i64, -0x1234_5678_9abc_def3, i64::MAX, i64::MIN + 5];
    let [a, b, c, d] = parts.map(std::num::Wrapping);
    let complex =
        |re: std::num::Wrapping<i64>, im: std::num::Wrapping<i64>| [Complex::new(re.0, im.0)];
    for &dtype in DType::ALL.iter().filter(|t| t.is_complex() && t.component().is_integer()) {
        let wrapped = |re, im| astype(&complex(re, im), dtype).unwrap();
        let (z, w) = (&wrapped(a, b), &wrapped(c, d));
        for (found, expected) in [
            (ufunctor::add(z, w), wrapped(a + c, b + d)),
            (ufunctor::subtract(z, w), wrapped(a - c, b - d)),
            (ufunctor::multiply(z, w), wrapped(a * c - b * d, a * d + b * c)),
            (ufunctor::negative(z), wrapped(-a, -b)),
            (ufunctor::conj(z), wrapped(a, -b)),
        ] {
            let found = found.unwrap();
            assert_eq!((found.dtype(), found), (dtype, expected));
        }
        let neighbour = wrapped(a, b ^ std::num::Wrapping(1));
        assert_eq!(ufunctor::equal(z, z).unwrap().item(), Ok(true));
        assert_eq!(ufunctor::equal(z, neighbour).unwrap().item(), Ok(false));
    }
}

#[test]
fn other_functions_make_complex_integers_the_smallest_complex_float_that_holds_them() {
    for &dtype in DType::ALL.iter().filter(|t| t.is_complex() && t.component().is_integer()) {
        let z = astype(&[Complex::new(3, 4)], dtype).unwrap();
        let float =
            if dtype.component().bits() <= 16 { DType::Complex64 } else { DType::Complex128 };
        assert_eq!(ufunctor::exp(&z).unwrap().dtype(), float, "{dtype}");
        assert_eq!(ufunctor::divide(&z, &z).unwrap().dtype(), float, "{dtype}");
        let length = ufunctor::abs(&z).unwrap();
        assert_eq!((length.dtype(), length), (float.component(), Array::from([5])));
        assert_eq!(ufunctor::bitwise_and(&z, &z).unwrap_err().kind(), ErrorKind::Type);
    }
}

#[test]
fn four_bit_arithmetic_wraps_at_four_bits() {
    let sum = ufunctor::add(&[I4::MAX, I4::MIN], &[I4::MAX, I4::wrapping_new(-1)]).unwrap();
    assert_eq!(sum.to_vec(), Ok(vec![I4::wrapping_new(-2), I4::MAX]));
    assert_eq!(ufunctor::abs(&[I4::MIN]).unwrap().item(), Ok(I4::MIN));
    assert_eq!(ufunctor::bitwise_invert(&[U4::MIN]).unwrap().item(), Ok(U4::MAX));
    assert_eq!(ufunctor::bitwise_left_shift(&[U4::MAX], 4).unwrap().item(), Ok(U4::MIN));
    // A fused formula wraps after each step too.
    let halved = ((Array::from([U4::MAX]).lazy() + 1).floor_divide(2)).eval().unwrap();
    assert_eq!(halved.item(), Ok(U4::MIN));
}

#[test]
fn every_type_sums_without_wrapping_or_stalling() {
    // Adding ones in the type itself would stop at 8 in float8_e5m2, and at 256 in bfloat16.
    for &dtype in DType::ALL {
        let ones = astype(&[true; 384], dtype).unwrap();
        assert_eq!(ufunctor::sum(&ones, ..).unwrap(), Array::scalar(384), "{dtype}");
        assert_eq!(ufunctor::mean(&ones, ..).unwrap(), Array::scalar(1), "{dtype}");
    }
}
