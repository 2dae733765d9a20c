//! Times maps that are defined outside the library beside built-in ones, in two ways.
//!
//! Built-in functions are restated as users' functors. And since no built-in function makes ten
//! math calls, a functor that does is set beside the fused expression of its built-in parts.

#[path = "common/ten_calls.rs"]
mod ten_calls;
#[path = "common/timing.rs"]
mod timing;

use std::hint::black_box;

use ten_calls::TenCalls;
use timing::{median_ns, report};
use ufunctor::{Array, DType, Device, Expr, Math, Operation, Real, Result, functor};

/// Few enough to stay in the cache, so that the loops are all that is timed.
const LEN: usize = 32768;

/// Checks that both expressions give the same bits, and times them.
fn compare(name: &str, user: &Expr, builtin: &Expr) -> Result<()> {
    let expected = builtin.eval()?;
    let case = format!("user_functor/{name}_{}/{LEN}", expected.dtype());
    assert!(user.eval()?.to_bytes()? == expected.to_bytes()?, "{case}: the answers differ");
    for (peer, expr) in [("user", user), ("builtin", builtin)] {
        report(&case, peer, median_ns(|| drop(black_box(expr.eval()))));
    }
    Ok(())
}

/// Compares each of these functions with a functor that calls the same method of `Math`.
macro_rules! restate {
    ($operands:tt: $($name:ident),+) => { $(restate!(@one $name $operands);)+ };
    (@one $name:ident ($x:ident $(, $y:ident)?)) => {{
        struct Restated;
        functor! {
            impl Restated {
                fn $name<T: Real in [f32, f64]>(&self, m: &Math, $x: T $(, $y: T)?) -> T {
                    m.$name($x $(, $y)?)
                }
            }
        }
        let user = Operation::from(Restated).lazy((&$x $(, &$y)?));
        compare(stringify!($name), &user, &$x.$name($(&$y)?))?;
    }};
}

#[allow(unused_parens, clippy::double_parens)]
fn compare_all(dtype: DType) -> Result<()> {
    let (x, y) = (Array::linspace(0.1, 5.0, LEN, dtype)?, Array::linspace(2.9, 0.6, LEN, dtype)?);
    let unit = Array::linspace(0.05, 0.95, LEN, dtype)?;
    let (x, y, unit) = (x.lazy(), y.lazy(), unit.lazy());
    // These see a whole block when they are built in. Any other is the same code either way.
    restate!((x): exp, exp2, exp10, log, log2, log10, log1p, tanh, asinh, gamma, lgamma, digamma);
    restate!((unit): atanh, erfinv, erfcinv, ndtri);
    restate!((x, y): pow, logaddexp, logaddexp2);
    restate!((x): sin, log_ndtr, mish);

    let wave = x.sin() * y.cos() + (&x * &y).tanh();
    let decay = (-&x).exp() * y.log() + (&x - &y).erf();
    let parts = wave.atan() + decay.sigmoid() * y.sqrt().log1p();
    compare("ten_calls", &Operation::from(TenCalls).lazy((x, y)), &parts)
}

fn main() -> Result<()> {
    let one_thread = Device::builder().threads(1).build()?;
    one_thread.install(|| [DType::Float32, DType::Float64].into_iter().try_for_each(compare_all))
}
