//! Whole arrays compare by shape and value.

use approx::{abs_diff_eq, relative_eq, ulps_eq};
use ufunctor::{Array, Complex, F8E4M3, allclose, f16};

#[test]
fn equality_ignores_type_and_layout_but_not_shape() {
    let a = Array::from(ndarray::Array::from_shape_fn((40, 30), |(i, j)| (i * 30 + j) as i32));
    let b = Array::from(ndarray::Array::from_shape_fn((30, 40), |(j, i)| (i * 30 + j) as f32));
    assert_eq!(a, b.t().view());
    assert_ne!(a, a.reshape(&[-1]).unwrap());
    let last_differs: Array = (0..1199).chain([0]).collect();
    assert_ne!(a, last_differs.reshape(&[40, 30]).unwrap());
}

#[test]
fn equality_is_exact() {
    assert_eq!(Array::from([0.0, f64::INFINITY]), Array::from([-0.0, f32::INFINITY]));
    assert_eq!(Array::from([true]), Array::from([Complex::new(1_u8, 0)]));
    assert_ne!(Array::from([1.0]), Array::from([Complex::new(1.0, 1e-300)]));
    assert_ne!(Array::from([f64::NAN]), Array::from([f64::NAN]));
    assert_ne!(Array::from([u64::MAX]), Array::from([u64::MAX - 1]));
    assert_ne!(Array::from([u64::MAX]), Array::from([u64::MAX as f64]));
}

#[test]
fn tolerances_mean_what_they_do_for_scalars() {
    let values = [0.0, 1e-20, -1e-20, 1.0, 1.0 + 1e-15, 1.001, -1.0, 1e300, f64::NAN];
    for x in values {
        for y in values {
            let (a, b) = (Array::from([x]), Array::from([y]));
            assert_eq!(abs_diff_eq!(a, b, epsilon = 0.01), abs_diff_eq!(x, y, epsilon = 0.01));
            assert_eq!(relative_eq!(a, b), relative_eq!(x, y));
            assert_eq!(
                relative_eq!(a, b, max_relative = 0.01),
                relative_eq!(x, y, max_relative = 0.01)
            );
            assert_eq!(ulps_eq!(a, b, max_ulps = 5), ulps_eq!(x, y, max_ulps = 5));
        }
    }
    assert!(!relative_eq!(Array::from([f64::INFINITY]), Array::from([1.0]), max_relative = 0.5));
}

#[test]
fn ulps_are_those_of_the_less_precise_type() {
    let (half, double) = (Array::from([f16::ONE]), Array::from([1.0 + 3.0 / 1024.0]));
    assert!(ulps_eq!(half, double, max_ulps = 3) && !ulps_eq!(double, half, max_ulps = 2));
    assert!(!ulps_eq!(Array::from([F8E4M3::from_f32(448.0)]), Array::from([1e9])));
    assert!(!ulps_eq!(Array::from([1]), Array::from([2])));
}

#[test]
fn allclose_broadcasts_and_takes_numpys_tolerances() {
    let column = ndarray::array![[100.0], [100.0009]];
    assert_eq!(allclose(&column, &[100, 100, 100], None, None, None), Ok(true));
    assert_eq!(allclose(&column, 100, 1e-6, None, None), Ok(false));
    assert_eq!(allclose(&column, 100, 0.0, 1e-3, None), Ok(true));
    assert_eq!(allclose(&[f32::NAN], f64::NAN, None, None, None), Ok(false));
    assert_eq!(allclose(&[f32::NAN], f64::NAN, None, None, true), Ok(true));
    assert!(allclose(&[1, 2], &[1, 2, 3], None, None, None).is_err());
}
