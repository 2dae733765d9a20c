//! Choosing between values.

use crate::element::Complex;

/// The stand-in for every 16-byte element in a loop that only moves bits.
pub type Bits128 = Complex<u64>;

functor! {
    /// `a` where the condition holds, else `b`. It only moves bits, so one loop serves each size.
    WhereFunctor;
    [unsigned] |_, condition: bool, a: T, b: T| -> T { if condition { a } else { b } }
    [Bits128] |_, condition: bool, a: T, b: T| -> T {
        Complex::new(if condition { a.re } else { b.re }, if condition { a.im } else { b.im })
    }
}
