//! Corners of the trigonometric and complex functions that sampling is unlikely to reach.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use ufunctor_kernels::element::Complex;
use ufunctor_kernels::math::Math;

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

fn same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

#[test]
fn angles_nearest_to_a_quarter_turn_keep_their_accuracy() {
    // The sine, cosine and tangent are from mpmath at 1500 bits.
    let cases: [(f64, [f64; 3]); 6] = [
        (5.319372648326541e255, [1.0, -4.687165924254628e-19, -2.133485385753704e18]),
        (45.553093477052, [1.0, -6.189806365883577e-19, -1.6155594228467482e18]),
        (1e22, [-0.8522008497671888, 0.523214785395139, -1.6287782256068988]),
        (1698673.2849629424, [1.0, -5.038136613397025e-17, -1.984860826006339e16]),
        (563416747700.2246, [1.0, 1.5011223641895818e-17, 6.661682111037462e16]),
        (563416747700.2246, [1.0, 1.5011223641895818e-17, 6.661682111037462e16]),
    ];
    let m = Math::default();
    for (x, expected) in cases {
        for (found, expected) in [m.sin(x), m.cos(x), m.tan(x)].into_iter().zip(expected) {
            assert!(found.to_bits().abs_diff(expected.to_bits()) <= 1, "{x}: {found}, {expected}");
        }
    }
}

#[test]
fn exact_cases_are_exact() {
    let m = Math::default();
    for n in (1..250).map(f64::from) {
        assert_eq!(m.cbrt(-n * n * n), -n);
        assert_eq!(m.cbrt((n * n * n) as f32), n as f32);
        assert_eq!(m.hypot(3.0 * n, 4.0 * n), 5.0 * n);
        assert_eq!(m.rsqrt(4f64.powf(n)), 0.5f64.powf(n));
        assert!(same(m.sinc(n), 0.0));
    }
    let z = Complex::new;
    assert_eq!(m.cpow(z(1.0, 1.0), z(20.0, 0.0)), z(-1024.0, 0.0));
    assert_eq!(m.cpow(z(0.0, 2.0), z(-3.0, 0.0)), z(0.0, 0.125));
    assert_eq!(m.cpow(z(4.0, 0.0), z(0.5, 0.0)), z(2.0, 0.0));
    assert_eq!(m.cdiv(z(1e308, 1e-300), z(4.0, 0.0)), z(1e308 / 4.0, 1e-300 / 4.0));
}

#[test]
fn special_values_and_cuts_follow_annex_g() {
    type Function = fn(&Math, Complex<f64>) -> Complex<f64>;
    let cases: [(Function, [f64; 2], [f64; 2]); 16] = [
        (Math::csqrt, [-9.0, 0.0], [0.0, 3.0]),
        (Math::csqrt, [-0.0, 0.0], [0.0, 0.0]),
        (Math::csqrt, [NAN, INF], [INF, INF]),
        (Math::cexp, [INF, 0.0], [INF, 0.0]),
        (Math::cexp, [NAN, 0.0], [NAN, 0.0]),
        (Math::cexp, [-INF, 2.0], [-0.0, 0.0]),
        (Math::clog, [-0.0, 0.0], [-INF, PI]),
        (Math::clog, [INF, NAN], [INF, NAN]),
        (Math::csinh, [-INF, 0.0], [-INF, 0.0]),
        (Math::ccosh, [-0.0, 0.0], [1.0, -0.0]),
        (Math::ctanh, [INF, 2.0], [1.0, -0.0]),
        (Math::cacos, [0.0, 0.0], [FRAC_PI_2, -0.0]),
        (Math::cacosh, [-1.0, 0.0], [0.0, PI]),
        (Math::casinh, [INF, INF], [INF, FRAC_PI_4]),
        (Math::catanh, [1.0, 0.0], [INF, 0.0]),
        (Math::catanh, [NAN, INF], [0.0, FRAC_PI_2]),
    ];
    for (case, (function, [x, y], [re, im])) in cases.into_iter().enumerate() {
        // Each function commutes with conjugation, which puts a zero on the other side of a cut.
        for sign in [1.0, -1.0] {
            let found = function(&Math::default(), Complex::new(x, sign * y));
            assert!(same(found.re, re) && same(found.im, sign * im), "case {case}: {found}");
        }
    }
}
