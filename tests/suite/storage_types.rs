//! The five types that are only for storage, against ml_dtypes and the safetensors crate.

use safetensors::{Dtype, SafeTensors};
use ufunctor::io::{self, Reader};
use ufunctor::{Array, DType, F4E2M1, F6E2M3, F8E8M0, Formula, astype};

use crate::evaluate::STORAGE_TYPES;
use crate::files::fixture;

fn bits(array: &Array) -> Vec<u32> {
    let values = astype(array, DType::Float32).unwrap().to_vec::<f32>().unwrap();
    values
        .into_iter()
        .map(|value| if value.is_nan() { u32::MAX } else { value.to_bits() })
        .collect()
}

fn codes(array: &Array) -> Vec<u8> {
    array.reinterpret(DType::Uint8).unwrap().to_vec().unwrap()
}

#[test]
fn values_and_rounding_are_those_of_ml_dtypes() {
    let mut theirs = Reader::open(fixture("storage.npz")).unwrap();
    for dtype in STORAGE_TYPES {
        theirs.assume(dtype);
        let [values, numbers, rounded] = ["values", "numbers", "rounded"]
            .map(|part| theirs.get(&format!("{dtype} {part}")).unwrap());
        let all = Array::from(Vec::from_iter((0..values.len()).map(|code| code as u8)));
        assert_eq!(bits(&all.reinterpret(dtype).unwrap()), bits(&values), "{dtype}");
        assert_eq!(codes(&astype(&numbers, dtype).unwrap()), codes(&rounded), "{dtype}");

        let finite = Vec::from_iter(
            values.to_vec::<f32>().unwrap().into_iter().map(f64::from).filter(|x| x.is_finite()),
        );
        let (limits, least) =
            (dtype.finfo().unwrap(), |all: Vec<f64>| all.into_iter().fold(f64::MAX, f64::min));
        assert_eq!(1 << limits.bits, values.len());
        assert_eq!(limits.max, finite.iter().copied().fold(0.0, f64::max));
        assert_eq!(
            limits.smallest_subnormal,
            least(finite.iter().copied().filter(|&x| x > 0.0).collect())
        );
        assert_eq!(limits.eps + 1.0, least(finite.iter().copied().filter(|&x| x > 1.0).collect()));
        assert_eq!(limits.min, least(finite));
    }
}

#[test]
fn every_function_takes_one_as_float32_or_only_moves_it() {
    let mut faults = Vec::new();
    for dtype in [DType::Float8E8M0, DType::Float4E2M1] {
        let wide = Array::from(ndarray::array![[0.5_f32, 1.0, 4.0], [2.0, 4.0, 1.0]]);
        let narrow = astype(&wide, dtype).unwrap();
        // These tell of the type itself, or put a value of their own in it.
        let is_of_the_type = |name: &str| {
            name.ends_with("_like")
                || name.contains("info")
                || ["view", "element_size", "can_cast"].contains(&name)
        };
        for name in Formula::functions().filter(|name| !is_of_the_type(name)) {
            for arguments in ["a", "a, a", "a, 1", "a[0], a[1]", "a, a, a", "[a, a]"] {
                let Ok(formula) = Formula::parse(&format!("{name}({arguments})")) else { continue };
                let [found, expected] =
                    [&narrow, &wide].map(|a| formula.eval_all(&[("a", a.view())]));
                let is_same = |(found, expected): (&Array, &Array)| {
                    [expected.dtype(), dtype].contains(&found.dtype())
                        && found.to_string() == expected.to_string()
                };
                match (&found, &expected) {
                    (Ok(found), Ok(expected)) if found.iter().zip(expected).all(is_same) => {}
                    (Err(_), Err(_)) => {}
                    _ => {
                        faults.push(format!("{formula} of {dtype} is {found:?}, not {expected:?}"))
                    }
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    let scales = Array::from([F8E8M0::from_f32(2.0)]);
    assert_eq!(ufunctor::multiply(&scales, 3.0).unwrap().to_vec(), Ok(vec![6.0_f32]));
}

#[test]
fn a_saturating_cast_stays_within_the_range() {
    for (formula, expected) in [
        (
            "[0, -1, inf], float8_e8m0fnu",
            [f32::MIN_POSITIVE / 2.0, f32::MIN_POSITIVE / 2.0, (1_u128 << 127) as f32],
        ),
        ("[-1, 3, 1000000], float8_e5m3fnu", [0.0, 3.0, 114688.0]),
        ("[-100, 3, 100], float6_e2m3fn", [-7.5, 3.0, 7.5]),
    ] {
        let found = Formula::parse(&format!("astype({formula}, saturate=True)"))
            .unwrap()
            .eval(&[])
            .unwrap();
        assert_eq!(bits(&found), expected.map(f32::to_bits), "{formula}");
    }
}

#[test]
fn values_of_4_and_6_bits_are_packed_from_the_lowest_bit() {
    let fours = Array::from([0x1, 0xa, 0xf7, 0x0].map(F4E2M1::from_bits));
    let sixes = Array::from([0x01, 0x3f, 0x20, 0x15].map(F6E2M3::from_bits));
    assert_eq!(
        (&*fours.to_bytes().unwrap(), sixes.to_bytes().unwrap().len()),
        (&[0xa1, 0x07][..], 4)
    );

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.safetensors");
    io::save_named(&path, [("fours", &fours), ("sixes", &sixes)]).unwrap();
    let bytes = std::fs::read(&path).unwrap();
    let theirs = SafeTensors::deserialize(&bytes).unwrap();
    let stream = (0x01_u32 | 0x3f << 6 | 0x20 << 12 | 0x15 << 18).to_le_bytes();
    for (name, dtype, data) in
        [("fours", Dtype::F4, &[0xa1, 0x07][..]), ("sixes", Dtype::F6_E2M3, &stream[..3])]
    {
        let tensor = theirs.tensor(name).unwrap();
        assert_eq!((tensor.dtype(), tensor.shape(), tensor.data()), (dtype, &[4][..], data));
    }
}
