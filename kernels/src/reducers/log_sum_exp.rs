//! The logarithm of a running sum of exponentials.

use crate::loops::Unit;
use crate::math::Math;
use crate::reducer::Reducer;

/// `log(sum(exp(x)))`, in a form that needs no second look at an element, as a scan does.
pub struct LogSumExp;

impl Unit for LogSumExp {
    const VALUE: &Self = &Self;
}

impl Reducer<f64> for LogSumExp {
    /// The greatest element, and the others' terms over its own. Those stay accurate however small.
    type State = (f64, f64);
    type Out = f64;

    #[inline(always)]
    fn identity(&self) -> (f64, f64) {
        (f64::NEG_INFINITY, 0.0)
    }

    #[inline(always)]
    fn step(&self, m: &Math, state: (f64, f64), x: f64) -> (f64, f64) {
        self.combine(m, state, (x, 0.0))
    }

    #[inline(always)]
    fn combine(&self, m: &Math, a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
        let (high, low) = if a.0 >= b.0 { (a, b) } else { (b, a) };
        let gap = if low.0 == high.0 { 0.0 } else { low.0 - high.0 };
        (high.0, high.1 + (1.0 + low.1) * m.exp(gap))
    }

    #[inline(always)]
    fn finish(&self, m: &Math, (greatest, rest): (f64, f64)) -> f64 {
        greatest + m.log1p(rest)
    }
}
