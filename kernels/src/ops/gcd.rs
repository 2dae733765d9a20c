//! Greatest common divisors. The number of steps depends on the values, so these functors set
//! neither flag and run an element at a time.

use crate::element::with_types;
use crate::functor::Functor;
use crate::loops::FromParameters;
use crate::math::Math;

/// Stein's algorithm.
#[inline(always)]
fn gcd(a: u64, b: u64) -> u64 {
    if a == 0 || b == 0 {
        return a | b;
    }
    let (mut x, mut y) = (a >> a.trailing_zeros(), b >> b.trailing_zeros());
    while x != y {
        (x, y) = (x.min(y), x.abs_diff(y) >> x.wrapping_sub(y).trailing_zeros());
    }
    x << (a | b).trailing_zeros()
}

#[inline(always)]
fn lcm(a: u64, b: u64) -> u64 {
    a.checked_div(gcd(a, b)).unwrap_or(0).wrapping_mul(b)
}

macro_rules! of_magnitudes {
    ($(#[$doc:meta])* $name:ident = $function:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl FromParameters for $name {
            fn from_parameters(_: &[f64]) -> Self {
                Self
            }
        }

        with_types! { [integers] of_magnitudes!(@each $name $function) }
    };
    (@each $name:ident $function:ident; $($T:ty),+) => {$(
        impl Functor<($T, $T)> for $name {
            type Out = $T;
            const SUPPORTS_SG_LOADSTORE: bool = false;

            #[inline(always)]
            fn call(&self, _: &Math, (a, b): ($T, $T)) -> $T {
                $function(a.abs_diff(0) as u64, b.abs_diff(0) as u64) as $T
            }
        }
    )+};
}

of_magnitudes! {
    /// The greatest common divisor of the absolute values.
    GcdFunctor = gcd
}
of_magnitudes! {
    /// The least common multiple of the absolute values, wrapping.
    LcmFunctor = lcm
}
