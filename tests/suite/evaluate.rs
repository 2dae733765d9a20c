//! Running formulas on each instruction set, and reading results as bits.

use ufunctor::{Array, Complex, DType, Device, Element, Formula, Isa, Result};

/// The results of `formula`, whose operands are named `a`, `b` and `c`.
pub fn try_eval(formula: &str, operands: &[Array]) -> Result<Vec<Array>> {
    let inputs: Vec<_> =
        ["a", "b", "c"].into_iter().zip(operands.iter().map(Array::view)).collect();
    Formula::parse(formula)?.eval_all(&inputs)
}

/// The first result of a formula that must succeed.
pub fn eval(formula: &str, operands: &[Array]) -> Array {
    try_eval(formula, operands).unwrap_or_else(|error| panic!("{formula}: {error}")).remove(0)
}

/// `astype` as a method that cannot fail.
pub trait Cast {
    fn cast(&self, dtype: DType) -> Array;
}

impl Cast for Array {
    fn cast(&self, dtype: DType) -> Array {
        ufunctor::astype(self, dtype).unwrap()
    }
}

pub fn vector<T: Element>(values: impl IntoIterator<Item = T>) -> Array {
    let values: Vec<T> = values.into_iter().collect();
    Array::from_shape_vec(&[values.len()], values).unwrap()
}

/// A device of one thread for each instruction set of this machine, the baseline first.
pub fn devices() -> impl Iterator<Item = Device> {
    Isa::available().map(|isa| Device::builder().threads(1).isa(isa).build().unwrap())
}

/// The bits of each value or part in C order, widened to 64, with all NaNs made the same.
pub fn words(array: &Array) -> Vec<u64> {
    fn read<T: Element>(array: &Array) -> Vec<T> {
        array.cast(T::DTYPE).to_vec().unwrap()
    }
    let bits = |x: f64| if x.is_nan() { u64::MAX } else { x.to_bits() };
    match (array.dtype().finfo().is_some(), array.dtype().is_complex()) {
        (true, false) => read(array).into_iter().map(bits).collect(),
        (true, true) => {
            read(array).into_iter().flat_map(|z: Complex<f64>| [bits(z.re), bits(z.im)]).collect()
        }
        (false, false) => read(array),
        (false, true) => read(array).into_iter().flat_map(|z: Complex<u64>| [z.re, z.im]).collect(),
    }
}

/// The types for which `is_wanted` holds.
pub fn types(is_wanted: fn(DType) -> bool) -> impl Iterator<Item = DType> + Clone {
    DType::ALL
        .iter()
        .copied()
        .filter(move |dtype| !STORAGE_TYPES.contains(dtype) && is_wanted(*dtype))
}

#[test]
fn an_item_can_be_read_as_any_type_that_holds_it() {
    let tenth = ufunctor::sum(vec![0.1_f32], ..).unwrap();
    assert_eq!(tenth.item::<f64>().unwrap(), f64::from(0.1_f32));
    assert_eq!(tenth.item::<i64>().unwrap_err().kind(), ufunctor::ErrorKind::Type);
    assert_eq!(ufunctor::Array::from([200_u8]).item::<i16>().unwrap(), 200);
    let pair = ufunctor::Array::from([ufunctor::Complex::new(i32::MAX, -3)]);
    assert_eq!(pair.item(), Ok(ufunctor::Complex::new(i64::from(i32::MAX), -3)));
}

/// The types that only cast, and otherwise count as float32.
pub const STORAGE_TYPES: [DType; 5] =
    [DType::Float8E8M0, DType::Float6E2M3, DType::Float6E3M2, DType::Float4E2M1, DType::Float8E5M3];
