//! A user's functor with ten math calls.

use ufunctor::{Math, Real, functor};

#[inline(always)]
pub fn ten_calls<T: Real>(m: &Math, x: T, y: T) -> T {
    let wave = m.sin(x) * m.cos(y) + m.tanh(x * y);
    let decay = m.exp(-x) * m.log(y) + m.erf(x - y);
    m.atan(wave) + m.sigmoid(decay) * m.log1p(m.sqrt(y))
}

pub struct TenCalls;

functor! {
    impl TenCalls {
        fn ten_calls<T: Real in [f32, f64]>(&self, m: &Math, x: T, y: T) -> T {
            ten_calls(m, x, y)
        }
    }
}
