//! Two or three arithmetic functors as one. Each still rounds, so the bits are those of the parts.

use crate::element::Real;
use crate::functor::Functor;
use crate::loops::FromParameters;
use crate::math::Math;

macro_rules! merged {
    ($($(#[$doc:meta])* $Name:ident<$($Part:ident),+> |$this:ident, $m:ident, $inputs:tt: $Inputs:ty| $body:expr;)+) => {$(
        $(#[$doc])*
        pub struct $Name<$($Part),+>($($Part),+);

        impl<$($Part: FromParameters),+> FromParameters for $Name<$($Part),+> {
            fn from_parameters(values: &[f64]) -> Self {
                Self($($Part::from_parameters(values)),+)
            }
        }

        impl<T: Real, $($Part: Functor<(T, T), Out = T>),+> Functor<$Inputs> for $Name<$($Part),+> {
            type Out = T;

            #[inline(always)]
            fn call(&self, $m: &Math, $inputs: $Inputs) -> T {
                let $this = self;
                $body
            }
        }
    )+};
}

merged! {
    /// `outer(inner(a, b), c)`.
    OnLeft<Outer, Inner> |f, m, (a, b, c): (T, T, T)| f.0.call(m, (f.1.call(m, (a, b)), c));
    /// `outer(a, inner(b, c))`.
    OnRight<Outer, Inner> |f, m, (a, b, c): (T, T, T)| f.0.call(m, (a, f.1.call(m, (b, c))));
    /// `outer(a * b, c * d)`.
    OfProducts<Outer> |f, m, (a, b, c, d): (T, T, T, T)| f.0.call(m, (a * b, c * d));
    /// `inner(a, b) ** 2`.
    Squared<Inner> |f, m, (a, b): (T, T)| { let x = f.0.call(m, (a, b)); x * x };
}
