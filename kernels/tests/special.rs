//! Values of the special functions and activations that follow from their definitions.

use ufunctor_kernels::element::DType;
use ufunctor_kernels::isa::Detected;
use ufunctor_kernels::loops::Target;
use ufunctor_kernels::math::{Math, Precision};
use ufunctor_kernels::registry;

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

/// Checks the bits in both precisions and tiers. Every value must be a float32.
#[track_caller]
fn check(name: &str, parameters: &[f64], cases: &[(f64, f64)]) {
    let op = registry::find(name).unwrap();
    for precision in [Precision::Strict, Precision::Relaxed] {
        let target = Target { cpu: Detected::widest(), precision };
        let kernel = |dtype| op.exact_loop(&[dtype]).unwrap().kernel(target, parameters);
        for &(x, expected) in cases {
            let single: f32 = kernel(DType::Float32).map(&[x as f32])[0];
            let double: f64 = kernel(DType::Float64).map(&[x])[0];
            for y in [single.into(), double] {
                let is_same = y.to_bits() == expected.to_bits() || y.is_nan() && expected.is_nan();
                assert!(is_same, "{precision} {name}({x:?}) is {y:?}, not {expected:?}");
            }
        }
    }
}

#[test]
fn gamma_of_an_integer_is_the_exact_factorial() {
    let (m, mut factorial) = (Math::default(), 1.0);
    for n in 1..=23_u8 {
        assert_eq!(m.gamma(f64::from(n)), factorial, "gamma({n})");
        if n <= 14 {
            assert_eq!(m.gamma(f32::from(n)), factorial as f32, "gamma({n})");
        }
        factorial *= f64::from(n);
    }
}

#[test]
fn poles_have_the_values_of_c_and_pytorch() {
    check("gamma", &[], &[(0.0, INF), (-0.0, -INF), (-3.0, NAN), (-INF, NAN), (INF, INF)]);
    check("lgamma", &[], &[(-0.0, INF), (-3.0, INF), (-INF, INF), (1.0, 0.0), (2.0, 0.0)]);
    check("digamma", &[], &[(0.0, -INF), (-0.0, INF), (-3.0, NAN), (-INF, NAN), (INF, INF)]);
}

#[test]
fn inverses_are_infinite_at_the_ends_and_nan_beyond() {
    check("erfinv", &[], &[(-1.0, -INF), (-0.0, -0.0), (1.0, INF), (1.5, NAN)]);
    check("erfcinv", &[], &[(-0.5, NAN), (0.0, INF), (1.0, 0.0), (2.0, -INF), (2.5, NAN)]);
    check("ndtri", &[], &[(-0.5, NAN), (0.0, -INF), (0.5, 0.0), (1.0, INF), (1.5, NAN)]);
    check("logit", &[-1.0], &[(-0.5, NAN), (-0.0, -INF), (0.5, 0.0), (1.0, INF), (1.5, NAN)]);
}

#[test]
fn infinities_give_the_limits() {
    for name in ["gelu", "gelu_tanh", "silu", "mish", "hardswish"] {
        check(name, &[], &[(-INF, -0.0), (-4000.0, -0.0), (-0.0, -0.0), (INF, INF), (NAN, NAN)]);
    }
    for name in ["ndtr", "sigmoid", "hardsigmoid"] {
        check(name, &[], &[(-INF, 0.0), (0.0, 0.5), (INF, 1.0), (NAN, NAN)]);
    }
    for name in ["erf", "softsign"] {
        check(name, &[], &[(-INF, -1.0), (-0.0, -0.0), (INF, 1.0), (NAN, NAN)]);
    }
    check("i0", &[], &[(-INF, INF), (0.0, 1.0)]);
    check("i1e", &[], &[(-INF, -0.0), (INF, 0.0)]);
    check("entr", &[], &[(-INF, -INF), (-1.0, -INF), (0.0, 0.0), (INF, -INF), (NAN, NAN)]);
}

#[test]
fn parameters_reach_the_result() {
    check("leaky_relu", &[0.25], &[(-2.0, -0.5), (2.0, 2.0)]);
    check("elu", &[1.5], &[(-INF, -1.5), (2.0, 2.0)]);
    check("hardtanh", &[-2.0, 3.0], &[(-5.0, -2.0), (2.5, 2.5), (5.0, 3.0), (NAN, NAN)]);
    check("softplus", &[-2.0], &[(-1000.0, -1000.0), (-INF, -INF)]);
    check("logit", &[0.5], &[(-1.0, 0.0), (0.75, 0.0), (NAN, NAN)]);
    check("logit", &[0.0], &[(-1.0, -INF), (2.0, INF)]);
}

#[test]
fn a_zero_factor_hides_every_logarithm_but_that_of_nan() {
    let m = Math::default();
    for y in [-INF, -2.0, -1.0, 0.0, INF] {
        assert_eq!((m.xlogy(0.0, y), m.xlog1py(0.0, y)), (0.0, 0.0), "y = {y}");
    }
    assert!(m.xlogy(0.0, NAN).is_nan() && m.xlog1py(0.0, NAN).is_nan());
}
