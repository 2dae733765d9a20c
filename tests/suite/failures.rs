//! What a functor's failure does to existing arrays, and when a mask excuses it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ndarray::{Array1, array, s};
use ufunctor::{Array, Axes, Expr, Math, Operation, functor, update};

use crate::sample::devices;

struct Picky;

functor! {
    impl Picky {
        fn picky(&self, m: &Math, x: i64) -> i64 {
            m.fail_if(x == -1, "minus one");
            m.fail_if(x == -2, "minus two");
            if x == -3 { std::panic::resume_unwind(Box::new(())) } else { 2 * x }
        }
    }
}

fn picky(x: Expr) -> Expr {
    Operation::from(Picky).lazy(x)
}

#[test]
fn a_failed_update_leaves_every_array_as_it_was() {
    for (device, len) in devices().iter().zip([40, 300_001].into_iter().cycle()) {
        let ending_in = |last| Array1::from_shape_fn(len, |i| if i + 1 < len { 3 } else { last });
        let (mut a, mut b) = (ending_in(-1), array![[5_i64]]);
        device.install(|| {
            assert!(update(&mut a, picky).is_err());
            assert!(update(&mut a, |a| a.pow(&a)).is_err());
            assert!(update(&mut a, |a| a.hardtanh(2.0, 1.0)).is_err());
            assert!(update((&mut a, &mut b), |(a, b)| (picky(a), b + 1)).is_err());
            assert!(update((&mut a, &mut b), |(a, b)| (a + 1, b.pow(-1))).is_err());
            assert!(update((&mut b, &mut a), |(b, a)| (b + 1, Expr::from(2).pow(a))).is_err());
            let (other, mut doomed) = (ending_in(-2), ending_in(-3));
            Expr::from(&other).pow(&a).eval_into(&mut doomed.clone()).unwrap_err();
            assert!(update(&mut a, |_| Expr::from(&other).pow(&other)).is_err());
            catch_unwind(AssertUnwindSafe(|| update(&mut doomed, picky))).unwrap_err();
            assert!(a == ending_in(-1) && b == array![[5]] && doomed == ending_in(-3));

            update((&mut a, &mut b), |(a, b)| (picky(a.abs()), b.pow(&b))).unwrap();
            assert!(a == ending_in(1) * 2 && b == array![[3125]]);
        });
    }
}

/// Writes over nines where `mask` holds.
fn masked<const N: usize>(expr: &Expr, mask: [u8; N]) -> Result<[i64; N], String> {
    let (mut output, mask) = ([9; N], mask.map(|flag| flag != 0));
    let outcome = expr.eval_into_where(&mut output, &mask).map_err(|error| error.to_string());
    assert!(output.iter().zip(mask).all(|(&x, is_selected)| is_selected || x == 9));
    outcome.map(|()| output)
}

#[test]
fn a_mask_excuses_a_failure_in_an_earlier_pass_unless_a_selected_element_depends_on_it() {
    let table = array![[1_i64, 2], [3, -1], [-2, 4]];
    let doubled = picky(Expr::from(&table));
    let (one, two) = (Err("minus one".into()), Err("minus two".into()));

    assert_eq!(masked(&doubled.sum(1), [1, 0, 0]), Ok([6, 9, 9]));
    assert_eq!(masked(&doubled.sum(1), [1, 1, 0]), one);
    assert_eq!(masked(&doubled.sum(1), [1, 0, 1]), two);
    assert_eq!(masked(&doubled.sum(0), [0, 0]), Ok([9, 9]));

    let centred = (&doubled - doubled.min(Axes::keep(1))).slice(s![.., 1]);
    assert_eq!(masked(&centred, [1, 0, 0]), Ok([2, 9, 9]));
    assert_eq!(masked(&centred, [0, 0, 1]), two);

    let running = doubled.cumulative_sum(0).slice(s![.., 1]);
    assert_eq!(masked(&running, [1, 0, 0]), Ok([4, 9, 9]));
    assert_eq!(masked(&running, [0, 0, 1]), one);

    let reshaped = doubled.t().reshape(&[6]);
    assert_eq!(masked(&reshaped, [1, 1, 0, 1, 0, 1]), Ok([2, 6, 9, 4, 9, 8]));
    assert!(masked(&reshaped, [0, 0, 1, 0, 0, 0]).is_err());

    let long = (0..300).fold(doubled.clone(), |x, _| x + 0).slice(s![.., 0]);
    assert_eq!(masked(&long, [1, 1, 0]), Ok([2, 6, 9]));

    let powers = Expr::from(2).pow(&table).sum(1);
    assert_eq!(masked(&powers, [1, 0, 0]), Ok([6, 9, 9]));
    assert!(masked(&powers, [0, 1, 0]).unwrap_err().contains("negative integer powers"));
}

#[test]
fn nothing_excuses_a_failure_in_the_mask() {
    let mut output = Array::from([9_i64, 9]);
    let mask = picky(Expr::from(&[1_i64, -1])).greater(100);
    let error = Expr::from(0).eval_into_where(&mut output, mask).unwrap_err();
    assert_eq!(error.to_string(), "minus one");
}
