//! The macros that define users' kernels: functors, reducers and stencils.

/// Defines a functor, and the [`Operation`](crate::Operation) that runs it.
///
/// The function has 1 to 8 inputs, and gives an element or a tuple of up to 4. Its name is the
/// operation's, and the fields of the type are its parameters. It takes one of these forms:
///
/// - `fn name<T: Real in [f32, f64]>`, generic with any one bound, and compiled for those types;
/// - `fn name<T in [i32, u8, f32]>`, where `T` is each type in turn, with its own methods;
/// - `fn name`, on concrete types, or on those of a generic `impl<T: Real> Shift<T>`.
///
/// The macro implements [`Functor`](crate::Functor) with the attributes that vectorising needs, and
/// `From<YourType>` for `Operation`. Use the math of [`Math`](crate::Math), and mark any function of your own
/// that it calls `#[inline(always)]`.
///
/// ```
/// use ufunctor::{Math, Operation, Real, functor};
///
/// struct Damped { rate: f64 }
///
/// functor! {
///     impl Damped {
///         fn damped<T: Real in [f32, f64]>(&self, m: &Math, t: T, omega: T) -> T {
///             m.exp(-T::lit(self.rate) * t) * m.cos(omega * t)
///         }
///     }
/// }
///
/// let damped = Operation::from(Damped { rate: 0.5 });
/// let y = (damped.lazy((&[0.0_f32, 1.0], 3.0)) * 2.0).eval()?;
/// assert_eq!(y.to_vec::<f32>()?[0], 2.0);
/// # Ok::<(), ufunctor::Error>(())
/// ```
#[macro_export]
macro_rules! functor {
    (@with $generics:tt $Type:ty {
        $(#[$doc:meta])*
        fn $name:ident $(<$T:ident $(: $Bound:ident)? in [$($Each:ty),+ $(,)?]>)?
        (&$this:ident, $m:tt: $Math:ty, $($input:tt: $Input:ty),+ $(,)?) -> $Out:ty $body:block
    }) => {
        $crate::__kernel! {
            $generics [$($T $(: $Bound)? [$($Each),+])?]
            $Type => Operation(::core::stringify!($name)), Functor[($($Input),+)] {
                type Out = $Out;

                #[inline(always)]
                fn call(&$this, $m: $Math, ($($input),+): ($($Input),+)) -> $Out $body
            }
        }
    };
    (impl $($rest:tt)+) => { $crate::__kernel! { @generics functor $($rest)+ } };
    ($($other:tt)*) => {
        ::core::compile_error!(
            "expected `impl Type { fn name(&self, m: &Math, x: f32, ...) -> Out { ... } }`, with no \
             `pub`, `mut` or `where`, and any helper in another `impl`; a generic function lists its \
             types, as in `fn name<T: Real in [f32, f64]>`"
        );
    };
}

/// Defines a stencil's functor, and the [`Stencil`](crate::Stencil) that runs it.
///
/// It is written as for [`functor!`], with the reach along each axis first. The function's one input is
/// a [`Window`](crate::Window) of 1, 2 or 3 axes, on an element or on a tuple of up to 8.
///
/// ```
/// use ufunctor::{Boundary, Math, Real, Stencil, Window, stencil};
///
/// struct Slope { spacing: f64 }
///
/// stencil! {
///     impl Slope {
///         const REACH: [usize; 1] = [1];
///
///         fn slope<T: Real in [f32, f64]>(&self, _: &Math, y: Window<T, 1>) -> T {
///             (y.at([1]) - y.at([-1])) / T::lit(2.0 * self.spacing)
///         }
///     }
/// }
///
/// let (slope, y) = (Stencil::from(Slope { spacing: 0.5 }), [0.0, 1.0, 4.0, 9.0]);
/// assert_eq!(slope.call(&y, Boundary::Valid)?.to_vec::<f64>()?, [4.0, 8.0]);
/// assert_eq!(slope.call(&y, Boundary::Edge)?.to_vec::<f64>()?, [1.0, 4.0, 8.0, 5.0]);
/// # Ok::<(), ufunctor::Error>(())
/// ```
#[macro_export]
macro_rules! stencil {
    (@with $generics:tt $Type:ty {
        $(#[$reach_doc:meta])*
        const REACH: $Reach:ty = $reach:expr;

        $(#[$doc:meta])*
        fn $name:ident $(<$T:ident $(: $Bound:ident)? in [$($Each:ty),+ $(,)?]>)?
        (&$this:ident, $m:tt: $Math:ty, $window:tt: $($Window:ident)::+<$Input:ty, $axes:literal> $(,)?)
        -> $Out:ty $body:block
    }) => {
        $crate::__kernel! {
            $generics [$($T $(: $Bound)? [$($Each),+])?]
            $Type => Stencil(::core::stringify!($name)), StencilFunctor[$Input, $axes] {
                type Out = $Out;
                const REACH: $Reach = $reach;

                #[inline(always)]
                fn call(&$this, $m: $Math, $window: $($Window)::+<'_, $Input, $axes>) -> $Out $body
            }
        }
    };
    (impl $($rest:tt)+) => { $crate::__kernel! { @generics stencil $($rest)+ } };
    ($($other:tt)*) => {
        ::core::compile_error!(
            "expected `impl Type { const REACH: [usize; 2] = [1, 1]; fn name(&self, m: &Math, u: \
             Window<f32, 2>) -> Out { ... } }`, with no `pub` or `where`, and any helper in another \
             `impl`; the one window has no `&`, and for several arrays it is `Window<(f32, f32), 2>`"
        );
    };
}

/// Implements [`Reducer`](crate::Reducer), and defines the [`Reduction`](crate::Reduction) that runs it.
///
/// It takes the `impl` as Rust would, with `State` and `Out` first, and adds the attributes that
/// vectorising needs. To compile it for several types, start with `impl<T: Real in [f32, f64]>` or
/// `impl<T in [u8, i32]>`, which mean what they do in [`functor!`].
///
/// ```
/// use ufunctor::{Math, Real, Reducer, Reduction, reducer};
///
/// struct TwoLargest;
///
/// reducer! {
///     impl<T: Real in [f32, f64]> Reducer<T> for TwoLargest {
///         type State = (T, T);
///         type Out = (T, T);
///
///         fn identity(&self) -> (T, T) {
///             (-T::INFINITY, -T::INFINITY)
///         }
///
///         fn step(&self, m: &Math, (first, second): (T, T), x: T) -> (T, T) {
///             (m.fmax(first, x), m.fmax(second, m.minimum(first, x)))
///         }
///
///         fn combine(&self, m: &Math, a: (T, T), b: (T, T)) -> (T, T) {
///             self.step(m, self.step(m, a, b.0), b.1)
///         }
///
///         fn finish(&self, _: &Math, state: (T, T)) -> (T, T) {
///             state
///         }
///     }
/// }
///
/// let scores = ndarray::array![[3.0_f32, 9.0, 4.0], [8.0, 1.0, 7.0]];
/// let [first, second] = Reduction::from(TwoLargest).lazy_many(&scores, 1);
/// assert_eq!((first - second).eval()?.to_vec::<f32>()?, [5.0, 1.0]);
/// # Ok::<(), ufunctor::Error>(())
/// ```
#[macro_export]
macro_rules! reducer {
    (@with $generics:tt $([$($types:tt)+])? $($Trait:ident)::+<$Input:ty> for $Type:ty {
        $(#[$state_doc:meta])* type State = $State:ty;
        $(#[$out_doc:meta])* type Out = $Out:ty;
        $($method:item)+
    }) => {
        #[allow(unused_imports)]
        use $($Trait)::+ as _;
        $crate::__kernel! {
            $generics [$($($types)+)?]
            $Type => Reduction(::core::stringify!($Type)), Reducer[$Input] {
                type State = $State;
                type Out = $Out;
                $(#[inline(always)] $method)+
            }
        }
    };
    (impl<$T:ident $(: $Bound:ident)? in [$($Each:ty),+ $(,)?]> $($rest:tt)+) => {
        $crate::reducer! { @with [] [$T $(: $Bound)? [$($Each),+]] $($rest)+ }
    };
    (impl $($rest:tt)+) => { $crate::__kernel! { @generics reducer $($rest)+ } };
    ($($other:tt)*) => {
        ::core::compile_error!(
            "expected `impl Reducer<f32> for Type { type State = ...; type Out = ...; ... }`, with \
             those two types first and no `where`; a generic one lists its types, as in \
             `impl<T: Real in [f32, f64]> Reducer<T> for Type`"
        );
    };
}

/// Implements a kernel's trait for a type, and makes a value of it for a list of element types.
#[doc(hidden)]
#[macro_export]
macro_rules! __kernel {
    // Hands the generics of an `impl` back to a macro, in brackets.
    (@generics $macro:ident <$($($G:ident)+ $(: $($A:ident)::+ $(+ $($B:ident)::+)*)?),+> $($rest:tt)+) => {
        $crate::$macro! { @with [$($($G)+ $(: $($A)::+ $(+ $($B)::+)*)?,)+] $($rest)+ }
    };
    (@generics $macro:ident $($rest:tt)+) => { $crate::$macro! { @with [] $($rest)+ } };

    (@implement [$($generics:tt)*] [$($T:ident: $Bound:ident $each:tt)?] { $Type:ty, $Trait:ident[$($arguments:tt)+] { $($items:tt)+ } }) => {
        #[allow(unused_parens)]
        impl<$($generics)* $($T: $Bound)?> $crate::$Trait<$($arguments)+> for $Type {
            $($items)+
        }
    };
    (@implement $generics:tt [$T:ident [$($Each:ty),+]] $definition:tt) => {$(
        const _: () = {
            type $T = $Each;
            $crate::__kernel! { @implement $generics [] $definition }
        };
    )+};

    (@on $builder:ident [$($arguments:tt)+]) => { $builder.on::<$($arguments)+>() };
    (@value $generics:tt [] $($rest:tt)+) => {
        $crate::__kernel! { @value $generics [__Unused [()]] $($rest)+ }
    };
    (@value [$($generics:tt)*] [$T:ident $(: $Bound:ident)? [$($Each:ty),+]] $Type:ty, $Value:ident, $name:expr, $arguments:tt) => {
        #[allow(unused_parens, dead_code)]
        impl<$($generics)*> ::core::convert::From<$Type> for $crate::$Value {
            fn from(kernel: $Type) -> Self {
                let builder = $crate::$Value::builder($name, kernel);
                $(let builder = {
                    type $T = $Each;
                    $crate::__kernel!(@on builder $arguments)
                };)+
                builder.build().expect("every type has the same signature")
            }
        }
    };

    ($generics:tt $types:tt $Type:ty => $Value:ident($name:expr), $Trait:ident $arguments:tt $items:tt) => {
        $crate::__kernel! { @implement $generics $types { $Type, $Trait $arguments $items } }
        $crate::__kernel! { @value $generics $types $Type, $Value, $name, $arguments }
    };
}
