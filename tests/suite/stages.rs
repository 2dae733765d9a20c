//! A user's calls of `Math` go in stages, and must keep the built-in functions' bits.

use rand::prelude::*;
use ufunctor::*;
use ufunctor_kernels::math::TIERS;

use crate::sample;

/// Long ordinary stretches, and special values after them.
fn inputs(dtype: DType) -> Result<[Array; 2]> {
    const SPECIAL: [f64; 9] =
        [0.0, -0.0, -3.5, 1e-42, 1e-310, 200.0, -1e4, f64::INFINITY, f64::NAN];
    let mut rng = sample::rng(4);
    let mut x: Vec<f64> = (0..2000).map(|_| rng.random_range(0.2..0.8)).collect();
    (0..).zip(SPECIAL).for_each(|(index, special)| x[1000 + 97 * index] = special);
    Ok([
        astype(&x, dtype)?,
        astype(Vec::from_iter((0..2000).map(|_| rng.random_range(1.1..1.9))), dtype)?,
    ])
}

fn assert_same(
    operation: Operation,
    builtin: for<'a> fn(Expr<'a>, Expr<'a>) -> Expr<'a>,
) -> Result<()> {
    for (isa, precision) in Isa::available().flat_map(|isa| TIERS.map(|of| (isa, of))) {
        let device = Device::builder().isa(isa).precision(precision).build()?;
        for dtype in [DType::Float32, DType::Float64] {
            let [x, y] = inputs(dtype)?;
            let bits = |expr: Expr| {
                device
                    .install(|| expr.nan_to_num(7.0, None, None).eval()?.to_bytes().map(Vec::from))
            };
            let (own, expected) =
                (bits(operation.lazy((&x, &y)))?, bits(builtin(x.lazy(), y.lazy()))?);
            assert!(own == expected, "{} of {dtype} on {isa}, {precision}", operation.name());
        }
    }
    Ok(())
}

macro_rules! check {
    ($name:ident, |$m:ident, $x:ident, $y:tt| $own:expr, $builtin:expr) => {{
        struct Own;
        functor! {
            impl Own {
                fn $name<T: Real in [f32, f64]>(&self, $m: &Math, $x: T, $y: T) -> T { $own }
            }
        }
        assert_same(Own.into(), |$x, $y| $builtin)?;
    }};
}

#[test]
fn each_staged_function_has_the_bits_of_the_built_in_one() -> Result<()> {
    macro_rules! unary {
        ($($name:ident)+) => { $(check!($name, |m, x, _| m.$name(x), x.$name());)+ };
    }
    unary!(exp exp2 exp10 log log2 log10 log1p tanh asinh atanh erfinv erfcinv ndtri gamma lgamma digamma);
    check!(pow, |m, x, y| m.pow(x, y), x.pow(y));
    check!(logaddexp, |m, x, y| m.logaddexp(x, y), x.logaddexp(y));
    check!(logaddexp2, |m, x, y| m.logaddexp2(x, y), x.logaddexp2(y));
    Ok(())
}

#[test]
fn nested_calls_and_calls_in_branches_keep_their_bits() -> Result<()> {
    check!(nested, |m, x, y| m.exp(m.log(x) * y) + x, (x.log() * y).exp() + x);
    check!(after_sine, |m, x, y| m.exp(m.sin(x)) * y, x.sin().exp() * y);
    check!(
        branches,
        |m, x, y| m.tanh(if y < T::lit(1.25) {
            m.log(x)
        } else if y < T::lit(1.5) {
            m.exp(x)
        } else {
            x
        }),
        y.less(1.25).r#where(x.log(), y.less(1.5).r#where(x.exp(), &x)).tanh()
    );
    check!(
        some_lanes,
        |m, x, y| if y < T::lit(1.125) { m.exp(x) } else { y },
        y.less(1.125).r#where(x.exp(), &y)
    );
    Ok(())
}

#[test]
fn a_functor_never_sees_a_wrong_value() -> Result<()> {
    let x = ndarray::Array1::<f32>::try_from(inputs(DType::Float32)?[0].clone())?;
    let checked = map!(&x, |m, x| {
        let y = m.log(x);
        assert!(y.is_nan() == x.ln().is_nan() && y.is_finite() == x.ln().is_finite());
        y
    })?;
    assert_eq!(checked[1000], f32::NEG_INFINITY);
    Ok(())
}
