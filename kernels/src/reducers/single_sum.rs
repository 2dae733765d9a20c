//! Sums of float32 and complex64.
//!
//! Four elements are added before they are widened. That costs two roundings, fewer than a pairwise
//! sum makes, and saves most of the conversions. Where the four overflow, they are widened first.

use std::hint::black_box;

use super::arithmetic::{Sum, WidenedSum, accumulating};
use crate::element::Complex;
use crate::leaf::{LeafReducer, WAYS, fold_columns_by_fours, fold_in_ways};

macro_rules! single_sum {
    ($($T:ty => $Wide:ty = $zero:expr, |$x:ident| $is_finite:expr;)+) => {$(
        impl LeafReducer<$T> for Sum {
            const STARTS_FROM_ZERO: bool = true;
            accumulating!($T => $Wide = $zero, |x| WidenedSum::lift(x, 0), |a, b| a + b);

            #[inline(always)]
            fn lift_four([a, b, c, d]: [$T; 4], _: [usize; 4]) -> $Wide {
                Self::lift((a + b) + (c + d), 0)
            }

            #[inline(always)]
            fn lift_fours([a, b, c, d]: [&[$T; WAYS]; 4]) -> [$Wide; WAYS] {
                let (mut fours, mut lifted) = ([<$T>::default(); WAYS], [$zero; WAYS]);
                for way in 0..WAYS {
                    fours[way] = (a[way] + b[way]) + (c[way] + d[way]);
                }
                // LLVM would otherwise add in half vectors, which is what it widens.
                let fours = black_box(fours);
                for way in 0..WAYS {
                    lifted[way] = Self::lift(fours[way], 0);
                }
                lifted
            }

            #[inline(always)]
            fn fold(run: &[$T], _: usize) -> $Wide {
                let $x = fold_in_ways::<$T, Self>(run);
                if $is_finite { $x } else { WidenedSum::fold(run, 0) }
            }

            #[inline(always)]
            fn fold_columns(states: &mut [$Wide], rows: &[&[$T]], _: usize, is_first: bool) {
                let ((fours, singles), len) = (rows.as_chunks::<4>(), states.len());
                if is_first {
                    // Fresh states can be made again, so one test at the end is enough.
                    fold_columns_by_fours::<$T, Self>(states, rows, 0, true);
                    if fours.is_empty() || states.iter().fold(true, |all, &$x| all & $is_finite) {
                        return;
                    }
                    states.fill($zero);
                }
                for [a, b, c, d] in fours {
                    let (a, b, c, d) = (&a[..len], &b[..len], &c[..len], &d[..len]);
                    let mut are_all_finite = true;
                    for i in 0..len {
                        let $x = (a[i] + b[i]) + (c[i] + d[i]);
                        are_all_finite &= $is_finite;
                        states[i] += Self::lift(if $is_finite { $x } else { -<$T>::default() }, 0);
                    }
                    if !are_all_finite {
                        for i in 0..len {
                            let $x = (a[i] + b[i]) + (c[i] + d[i]);
                            let wide = WidenedSum::lift_four([a[i], b[i], c[i], d[i]], [0; 4]);
                            states[i] += if $is_finite { $zero } else { wide };
                        }
                    }
                }
                fold_columns_by_fours::<$T, WidenedSum>(states, singles, 0, false);
            }
        }
    )+};
}

single_sum! {
    f32 => f64 = -0.0, |x| x.is_finite();
    Complex<f32> => Complex<f64> = Complex::new(-0.0, -0.0), |z| z.re.is_finite() & z.im.is_finite();
}
