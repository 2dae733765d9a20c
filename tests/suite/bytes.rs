//! Raw bytes in and out, reinterpreting, and the conversions that must not copy.

use std::borrow::Cow;

use ndarray::{Array2, ArrayView2, s};
use ufunctor::{Array, ArrayView, Complex, DType, ErrorKind, I4, U4, bf16};

fn address(array: &Array) -> *const u8 {
    let Cow::Borrowed(bytes) = array.to_bytes().unwrap() else { panic!("they were copied") };
    bytes.as_ptr()
}

#[test]
fn every_type_gives_back_its_bytes() {
    for &dtype in DType::ALL {
        let mask = if dtype == DType::Bool { 1 } else { 0xff };
        let bytes: Vec<u8> = (0..3 * dtype.bits()).map(|i| (i * 101) as u8 & mask).collect();
        let array = Array::from_bytes(bytes.clone(), dtype, &[4, 6]).unwrap();
        assert_eq!(*array.to_bytes().unwrap(), bytes, "{dtype}");
        let column_major = array.t().to_array().unwrap().t();
        assert_eq!(*column_major.to_bytes().unwrap(), bytes, "{dtype}");
    }
}

#[test]
fn aligned_bytes_are_borrowed_and_others_copied() {
    static WORDS: [u32; 2] = [0x0403_0201, 0x0807_0605];
    let bytes: &[u8] = bytemuck::cast_slice(&WORDS);
    assert_eq!(address(&Array::from_bytes(bytes, DType::Uint32, &[2]).unwrap()), bytes.as_ptr());
    let view = ArrayView::from_bytes(bytes, DType::Uint32, &[2]).unwrap();
    assert!(std::ptr::eq(view.as_slice::<u32>().unwrap(), &WORDS[..]));

    let copied = Array::from_bytes(&bytes[1..5], DType::Uint32, &[]).unwrap();
    assert_eq!(copied.item(), Ok(0x0504_0302_u32));
    let refusal = ArrayView::from_bytes(&bytes[1..5], DType::Uint32, &[]).unwrap_err();
    assert!(refusal.to_string().contains("not aligned"));
}

#[test]
fn writing_to_an_array_over_bytes_leaves_the_bytes_alone() {
    let bytes: std::sync::Arc<[u8]> = [1, 2].into();
    let mut array = Array::from_bytes(bytes.clone(), DType::Uint8, &[2]).unwrap();
    array.view_mut().unwrap().as_slice_mut::<u8>().unwrap()[0] = 9;
    assert_eq!((array.to_vec::<u8>().unwrap(), &*bytes), (vec![9, 2], &[1, 2][..]));
}

#[test]
fn four_bit_values_are_packed_low_half_first() {
    let signed = Array::from_bytes([0x8f, 0xa7], DType::Int4, &[3]).unwrap();
    assert_eq!(signed.to_vec::<I4>().unwrap(), [-1, -8, 7].map(I4::wrapping_new));
    assert_eq!(*signed.to_bytes().unwrap(), [0x8f, 0x07]);
    let complex = Array::from_bytes([0x8f], DType::ComplexUint4, &[]).unwrap();
    assert_eq!(complex.item(), Ok(Complex::new(U4::MAX, U4::wrapping_new(8))));
    assert!(ArrayView::from_bytes(&[0x8f], DType::Int4, &[2]).is_err());
}

#[test]
fn a_long_strided_array_packs_without_seams() {
    let nibble = |i: usize| (i % 13) as u8;
    let array: Array = (0..40_001).rev().map(|i| U4::wrapping_new(nibble(i))).collect();
    let mut expected: Vec<u8> =
        (0..20_000).map(|i| nibble(2 * i) | nibble(2 * i + 1) << 4).collect();
    expected.push(nibble(40_000));
    assert_eq!(*array.flip(0).unwrap().to_bytes().unwrap(), expected);
}

#[test]
fn any_byte_but_zero_is_true() {
    let bools = Array::from_bytes([0, 1, 2, 255], DType::Bool, &[4]).unwrap();
    assert_eq!(*bools.to_bytes().unwrap(), [0, 1, 1, 1]);
    assert!(ArrayView::from_bytes(&[2], DType::Bool, &[1]).is_err());
}

#[test]
fn a_length_that_does_not_fit_the_shape_is_refused() {
    let error = Array::from_bytes([0; 10], DType::BFloat16, &[2, 3]).unwrap_err();
    assert_eq!(error.to_string(), "bfloat16 of shape (2, 3) takes 12 bytes, not 10");
    let error = Array::from_bytes([], DType::Float32, &[usize::MAX / 2 + 1, 2]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Size);
}

#[test]
fn reinterpreting_shares_the_bits() {
    let floats = Array::from([bf16::ONE, bf16::NEG_ONE]);
    let bits = floats.reinterpret(DType::Uint16).unwrap();
    assert_eq!((address(&bits), bits.to_vec()), (address(&floats), Ok(vec![0x3f80_u16, 0xbf80])));
    for &from in DType::ALL {
        for &to in DType::ALL {
            let has_invalid_bytes =
                matches!(to.component(), DType::Bool | DType::Int4 | DType::Uint4);
            let is_allowed = from == to || from.size() == to.size() && !has_invalid_bytes;
            let view = Array::zeros(&[4], from).unwrap().reinterpret(to);
            assert_eq!(
                view.map(|view| view.dtype()).ok(),
                is_allowed.then_some(to),
                "{from} as {to}"
            );
        }
    }
}

#[test]
fn ndarray_arrays_go_in_and_out_without_a_copy() {
    let original = Array2::from_shape_fn((3, 4), |(i, j)| Complex::new(i as i16, j as i16));
    let layouts = [s![.., ..], s![..;-1, ..], s![.., ..;2], s![..;-1, ..;-1], s![..1, ..]];
    for layout in layouts {
        let owned = original.clone().slice_move(layout).reversed_axes();
        let (first, expected) = (owned.as_ptr(), owned.clone());
        let view = ArrayView2::<Complex<i16>>::try_from(ArrayView::from(&owned)).unwrap();
        assert_eq!((view.as_ptr(), view), (first, expected.view()));
        let back = Array2::<Complex<i16>>::try_from(Array::from(owned)).unwrap();
        assert_eq!((back.as_ptr(), back), (first, expected));
    }
}

#[test]
fn shared_partial_and_empty_arrays_convert_to_ndarray_too() {
    let original = Array2::from_shape_fn((3, 4), |(i, j)| (i * 4 + j) as u8);
    for part in [s![1.., 1..], s![..0, ..], s![.., 2..2]] {
        let array = Array::from(original.clone()).slice(part).unwrap();
        assert_eq!(ArrayView2::try_from(array.view()), Ok(original.slice(part)));
        assert_eq!(Array2::try_from(array.clone()), Ok(original.slice(part).to_owned()));
        assert_eq!(Array2::try_from(array), Ok(original.slice(part).to_owned()));
    }
    let wrong_type = Array2::<i8>::try_from(Array::from(original)).unwrap_err();
    assert!(wrong_type.to_string().contains("uint8, not int8"));
}
