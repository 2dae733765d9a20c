//! The built-in functors, by family.

/// Defines a built-in functor and its arithmetic for groups of types (see `with_types!`), where
/// `T` is each type in turn. Names in braces are `f64` fields, one for each parameter of the
/// registry line, and the bodies see them as variables.
macro_rules! functor {
    ($(#[$doc:meta])* $name:ident; $($bodies:tt)*) => {
        functor! { $(#[$doc])* $name {}; $($bodies)* }
    };
    ($(#[$doc:meta])* $name:ident { $($field:ident),* }; $($bodies:tt)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name {
            $($field: f64,)*
        }

        impl $crate::loops::FromParameters for $name {
            fn from_parameters(values: &[f64]) -> Self {
                $(let ($field, values) = (values[0], &values[1..]);)*
                let _ = values;
                Self { $($field),* }
            }
        }

        implement! { $name { $($field),* }; $($bodies)* }
    };
}

/// Gives a functor arithmetic for further groups of types, in the form that `functor!` takes.
macro_rules! implement {
    ($name:ident; $($bodies:tt)+) => {
        implement! { $name {}; $($bodies)+ }
    };
    ($name:ident $fields:tt; $($groups:tt |$m:tt, $($x:tt: $X:ty),+| -> $Out:ty $body:block)*) => {$(
        $crate::element::with_types! {
            $groups implement!(@each $name $fields $m ($($x),+) ($($X),+), $Out, $body)
        }
    )*};
    (@each $name:ident $fields:tt $m:tt $inputs:tt $Inputs:ty, $Out:ty, $body:block; $($T:ty),*) => {$(
        #[allow(unused_parens)]
        const _: () = {
            #[allow(dead_code)]
            type T = $T;
            impl $crate::functor::Functor<$Inputs> for $name {
                type Out = $Out;

                #[inline(always)]
                fn call(&self, $m: &$crate::math::Math, $inputs: $Inputs) -> $Out {
                    let Self $fields = *self;
                    $body
                }
            }
        };
    )*};
}

/// Defines functors that each call one function of `Math`.
macro_rules! from_math {
    ($($name:ident: $groups:tt $function:ident($($x:ident: $X:ty),+) -> $Out:ty;)+) => {$(
        functor! {
            #[doc = concat!("`Math::", stringify!($function), "`.")]
            $name;
            $groups |m, $($x: $X),+| -> $Out { m.$function($($x),+) }
        }
    )+};
}

mod accumulate;
pub mod activation;
pub mod arithmetic;
pub mod bitwise;
pub mod cast;
pub mod comparison;
mod complex;
pub mod division;
mod divisor;
pub mod exponential;
pub mod floating;
pub mod gcd;
pub mod nan_to_num;
pub mod narrow;
mod ordinary;
pub mod parts;
pub mod power;
pub mod rounding;
pub mod selection;
pub mod special;
pub mod sycl;
pub mod table;
pub mod ternary;
pub mod trigonometric;
