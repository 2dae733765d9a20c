//! Division with a remainder. Dividing an integer by zero gives zero, and `MIN // -1` wraps.

use std::sync::Arc;

use super::divisor::{Divisor, Multiplier};
use crate::element::{Constant, Element, Integer, Scalar, with_types};
use crate::functor::Functor;
use crate::loops::Loop;
use crate::math::Math;

/// The remainder with the divisor's sign.
#[inline(always)]
fn floor_remainder<T: Integer>(a: T, divisor: impl Divisor<T>) -> T {
    a.wrapping_sub(&divisor.floor_quotient(a).wrapping_mul(&divisor.value()))
}

/// The remainder with the dividend's sign.
#[inline(always)]
fn truncated_remainder<T: Integer>(a: T, divisor: impl Divisor<T>) -> T {
    let (rest, b) = (floor_remainder(a, divisor), divisor.value());
    if ((a ^ b) < T::zero()) & !rest.is_zero() { rest.wrapping_sub(&b) } else { rest }
}

functor! {
    /// `a // b`.
    FloorDivideFunctor;
    [integers] |_, a: T, b: T| -> T { if b == 0 { 0 } else { b.floor_quotient(a) } }
    [reals] |m, a: T, b: T| -> T { m.floor_divide(a, b) }
}

functor! {
    /// The remainder with the sign of `b`.
    RemainderFunctor;
    [integers] |_, a: T, b: T| -> T { if b == 0 { 0 } else { floor_remainder(a, b) } }
    [reals] |m, a: T, b: T| -> T { m.remainder(a, b) }
}

functor! {
    /// The remainder with the sign of `a`.
    FmodFunctor;
    [integers] |_, a: T, b: T| -> T { if b == 0 { 0 } else { truncated_remainder(a, b) } }
    [reals] |m, a: T, b: T| -> T { m.fmod(a, b) }
}

functor! {
    /// `a // b` and `a % b`.
    DivmodFunctor;
    [integers] |m, a: T, b: T| -> (T, T) {
        (FloorDivideFunctor {}.call(m, (a, b)), RemainderFunctor {}.call(m, (a, b)))
    }
    [reals] |m, a: T, b: T| -> (T, T) { m.divmod(a, b) }
}

/// Defines a functor that holds a literal integer divisor, and the short cut that makes its loop.
macro_rules! by_literal {
    ($(#[$doc:meta])* $short_cut:ident: $name:ident = |$a:ident, $divisor:ident| $body:expr) => {
        struct $name<T>(Multiplier<T>);

        impl<T: Integer> Functor<T> for $name<T>
        where
            Multiplier<T>: Divisor<T>,
        {
            type Out = T;

            #[inline(always)]
            fn call(&self, _: &Math, $a: T) -> T {
                let $divisor = self.0;
                $body
            }
        }

        $(#[$doc])*
        pub fn $short_cut(divisor: Constant) -> Option<Loop> {
            let Scalar::Int(value) = divisor.to_scalar() else { return None };
            with_types! { [integers] by_literal!(@each $name divisor value) }
            None
        }
    };
    (@each $name:ident $divisor:ident $value:ident; $($T:ty),+) => {$(
        if $divisor.dtype() == <$T>::DTYPE {
            let functor = $name(Multiplier::<$T>::new($value as $T)?);
            return Some(Loop::shared::<$T, _, false>(Arc::new(functor)));
        }
    )+};
}

by_literal! {
    /// `a // divisor` by multiplication.
    floor_divide_by_literal: FloorDivideBy = |a, divisor| divisor.floor_quotient(a)
}
by_literal! {
    /// `a % divisor` by multiplication.
    remainder_by_literal: RemainderBy = |a, divisor| floor_remainder(a, divisor)
}
by_literal! {
    /// `fmod(a, divisor)` by multiplication.
    fmod_by_literal: FmodBy = |a, divisor| truncated_remainder(a, divisor)
}
