//! Division with a remainder. Dividing an integer by zero gives zero, and `MIN // -1` wraps.

use super::divisor::{DivideBlock, FloorQuotient, Multiplier};
use crate::element::{Constant, Element, Integer, Scalar, with_types};
use crate::functor::Functor;
use crate::isa::LANES;
use crate::loops::Loop;
use crate::math::Math;

/// The dividend, or zero for a zero divisor, so that every remainder is then zero too.
#[inline(always)]
fn unless_by_zero<T: Integer>(a: T, b: T) -> T {
    if b.is_zero() { b } else { a }
}

/// The remainder with the divisor's sign, given the floor of the quotient.
#[inline(always)]
fn floor_remainder<T: Integer>(a: T, b: T, quotient: T) -> T {
    a.wrapping_sub(&quotient.wrapping_mul(&b))
}

/// The remainder with the dividend's sign, given the floor of the quotient.
#[inline(always)]
fn truncated_remainder<T: Integer>(a: T, b: T, quotient: T) -> T {
    let rest = floor_remainder(a, b, quotient);
    if ((a ^ b) < T::zero()) & !rest.is_zero() { rest.wrapping_sub(&b) } else { rest }
}

functor! {
    /// `a // b`.
    FloorDivideFunctor;
    [integers] |_, a: T, b: T| -> T { a.floor_quotient(b) }
    [reals] |m, a: T, b: T| -> T { m.floor_divide(a, b) }
}

functor! {
    /// The remainder with the sign of `b`.
    RemainderFunctor;
    [integers] |_, a: T, b: T| -> T { floor_remainder(unless_by_zero(a, b), b, a.floor_quotient(b)) }
    [reals] |m, a: T, b: T| -> T { m.remainder(a, b) }
}

functor! {
    /// The remainder with the sign of `a`.
    FmodFunctor;
    [integers] |_, a: T, b: T| -> T { truncated_remainder(unless_by_zero(a, b), b, a.floor_quotient(b)) }
    [reals] |m, a: T, b: T| -> T { m.fmod(a, b) }
}

functor! {
    /// `a // b` and `a % b`.
    DivmodFunctor;
    [integers] |_, a: T, b: T| -> (T, T) {
        let quotient = a.floor_quotient(b);
        (quotient, floor_remainder(unless_by_zero(a, b), b, quotient))
    }
    [reals] |m, a: T, b: T| -> (T, T) { m.divmod(a, b) }
}

/// Defines a functor that holds a literal integer divisor, and the short cut that makes its loop.
macro_rules! by_literal {
    ($(#[$doc:meta])* $short_cut:ident: $name:ident = $from_quotient:ident) => {
        struct $name<T>(Multiplier<T>);

        impl<T: Integer + FloorQuotient> Functor<T> for $name<T>
        where
            Multiplier<T>: DivideBlock<T>,
        {
            type Out = T;
            const SUPPORTS_VEC: bool = true;

            #[inline(always)]
            fn call(&self, _: &Math, a: T) -> T {
                $from_quotient(a, self.0.divisor, a.floor_quotient(self.0.divisor))
            }

            #[inline(always)]
            fn call_vec(&self, _: &Math, a: &[T; LANES]) -> [T; LANES] {
                let mut results = self.0.floor_quotients(a);
                for lane in 0..LANES {
                    results[lane] = $from_quotient(a[lane], self.0.divisor, results[lane]);
                }
                results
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
            return Some(Loop::shared::<$T, _>(functor));
        }
    )+};
}

#[inline(always)]
fn quotient_itself<T>(_: T, _: T, quotient: T) -> T {
    quotient
}

by_literal! {
    /// `a // divisor` by multiplication.
    floor_divide_by_literal: FloorDivideBy = quotient_itself
}
by_literal! {
    /// `a % divisor` by multiplication.
    remainder_by_literal: RemainderBy = floor_remainder
}
by_literal! {
    /// `fmod(a, divisor)` by multiplication.
    fmod_by_literal: FmodBy = truncated_remainder
}
