//! Casts between all pairs of types, on every instruction set, against exact arithmetic.

use ufunctor::{Array, Complex, DType, Device, ErrorKind, Isa, astype, bf16, f16};

use crate::encodings::{Encoding, Value};

/// A real type, and the complex type of its parts if there is one.
fn with_complex(real: DType) -> impl Iterator<Item = DType> {
    DType::ALL.iter().copied().filter(move |dtype| dtype.component() == real)
}

/// The raw bytes of an even number of codes of the real type `dtype`.
fn pack(codes: &[u64], dtype: DType) -> Vec<u8> {
    if dtype.bits() == 4 {
        return codes.chunks(2).map(|pair| (pair[0] | pair[1] << 4) as u8).collect();
    }
    let (size, mut bytes) = (dtype.size(), Vec::new());
    for code in codes {
        bytes.extend_from_slice(&code.to_le_bytes()[..size]);
    }
    bytes
}

/// The place of the first real or imaginary part that differs. All NaNs count as the same.
fn first_difference(found: &[u8], expected: &[u8], dtype: DType) -> Option<usize> {
    const CHUNK: usize = 256;
    assert_eq!(found.len(), expected.len());
    let (real, encoding) = (dtype.component(), Encoding::of(dtype));
    let is_nan = |bytes: &[u8]| {
        let code = bytes.iter().rfold(0, |code, &byte| code << 8 | u64::from(byte));
        real.is_float() && encoding.decode(code) == Value::Nan
    };
    let chunks = found.chunks(CHUNK).zip(expected.chunks(CHUNK)).enumerate();
    chunks.filter(|(_, (a, b))| a != b).find_map(|(chunk, (a, b))| {
        let mut parts = a.chunks(real.size()).zip(b.chunks(real.size()));
        let place = parts.position(|(a, b)| a != b && !(is_nan(a) && is_nan(b)))?;
        Some((chunk * CHUNK + place * real.size()) * 8 / real.bits() as usize)
    })
}

/// Casts the probes of `real`, as real numbers and as the parts of complex ones, to every type.
fn check_casts_from(real: DType) {
    let encoding = Encoding::of(real);
    // As complex numbers, the first six are zero and the two with only one part.
    let mut codes = [vec![0, 0, 0, 1, 1, 0], encoding.probes()].concat();
    // Small types too must reach the vector loops, and leave a tail.
    codes = codes.iter().cycle().take(codes.len().max(602).next_multiple_of(4)).copied().collect();
    let source = |from: DType| {
        let len = codes.len() / if from.is_complex() { 2 } else { 1 };
        Array::from_bytes(pack(&codes, real), from, &[len]).unwrap()
    };
    let sources: Vec<Array> = with_complex(real).map(source).collect();
    let devices =
        Isa::available().map(|isa| Device::builder().isa(isa).threads(1).build().unwrap());
    let devices: Vec<Device> = devices.collect();

    for real_target in DType::ALL.iter().copied().filter(|dtype| !dtype.is_complex()) {
        let target = Encoding::of(real_target);
        let parts: Vec<u64> = codes.iter().map(|&code| encoding.cast(code, target)).collect();
        for (source, to) in
            sources.iter().flat_map(|a| with_complex(real_target).map(move |to| (a, to)))
        {
            let from = source.dtype();
            let expected: Vec<u64> = match (from.is_complex(), to.is_complex()) {
                (false, true) => parts.iter().flat_map(|&part| [part, 0]).collect(),
                (true, false) if to == DType::Bool => {
                    parts.chunks(2).map(|z| z[0] | z[1]).collect()
                }
                (true, false) => {
                    let error = astype(source, to).unwrap_err();
                    assert!(
                        error.kind() == ErrorKind::Type && error.to_string().contains("`real`")
                    );
                    continue;
                }
                _ => parts.clone(),
            };
            let bytes = pack(&expected, real_target);
            for device in &devices {
                let found = device.install(|| astype(source, to)).unwrap();
                assert_eq!((found.dtype(), found.shape()), (to, source.shape()));
                if let Some(place) = first_difference(&found.to_bytes().unwrap(), &bytes, to) {
                    let index = ndarray::s![place / if to.is_complex() { 2 } else { 1 }];
                    let [x, y] = [source, &found].map(|array| array.slice(index).unwrap());
                    panic!(
                        "{:?}: {from} {x} became {to} {y}, not {:#x}",
                        device.isa(),
                        expected[place]
                    );
                }
            }
        }
    }
}

macro_rules! sources {
    ($($test:ident: $($real:ident),+;)+) => {$(
        #[test]
        fn $test() {
            $(check_casts_from(DType::$real);)+
        }
    )+};
}

sources! {
    every_value_of_8_bits_or_fewer_casts_exactly: Bool, Int4, Uint4, Int8, Uint8, Float8E4M3, Float8E5M2;
    every_value_of_a_storage_type_casts_exactly: Float8E8M0, Float6E2M3, Float6E3M2, Float4E2M1, Float8E5M3;
    every_16_bit_integer_casts_exactly: Int16, Uint16;
    every_16_bit_float_casts_exactly: Float16, BFloat16;
    wide_integers_wrap_and_round_once: Int32, Uint32, Int64, Uint64;
    float32_saturates_and_rounds_once: Float32;
    float64_saturates_and_rounds_once: Float64;
}

#[test]
fn the_oracle_agrees_with_the_languages_own_casts() {
    let [double, single, long, byte] =
        ["f64", "f32", "i64", "u8"].map(|name| Encoding::of(name.parse().unwrap()));
    for code in double.probes() {
        let x = f64::from_bits(code);
        assert!(
            x.is_nan() || double.cast(code, single) == u64::from((x as f32).to_bits()),
            "{x:e}"
        );
        assert_eq!(
            [double.cast(code, long), double.cast(code, byte)],
            [x as i64 as u64, x as u8 as u64]
        );
    }
    for code in long.probes() {
        assert_eq!(long.cast(code, single), u64::from((code as i64 as f32).to_bits()));
        assert_eq!(long.cast(code, double), (code as i64 as f64).to_bits());
    }
}

#[test]
fn a_cast_to_four_bits_leaves_a_valid_byte() {
    for source in [Array::from([-1_i32, 24]), Array::from([-1.0, -100.0])] {
        let nibbles = astype(&source, DType::Int4).unwrap();
        assert_eq!(nibbles.reinterpret(DType::Int8).unwrap().to_vec(), Ok(vec![-1_i8, -8]));
    }
}

#[test]
fn a_cast_follows_strides() {
    let a = Array::from(ndarray::array![[1.0, 2.0], [3.0, 4.0]].mapv(f16::from_f32));
    let cast = astype(a.t().flip(1).unwrap(), DType::BComplex32).unwrap();
    let expected = [3.0, 1.0, 4.0, 2.0].map(|x| Complex::new(bf16::from_f32(x), bf16::ZERO));
    assert_eq!(cast.to_vec(), Ok(expected.to_vec()));
}
