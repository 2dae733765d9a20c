//! The macros that turn users' scalar code into vector loops.

use std::marker::PhantomData;

use ndarray::{DimMax, Dimension};
use smallvec::SmallVec;

use crate::run::{Domain, map_borrowed};
use crate::{ArrayView, Element, Elements, Functor, Math, Result};

/// Defines a functor, and the [`Operation`](crate::Operation) that runs it.
///
/// The function has 1 to 8 inputs, and gives an element or a tuple of up to 4. Its name is the
/// operation's, and the fields of the type are its parameters. It takes one of three forms:
///
/// - `fn name<T: Real in [f32, f64]>`, generic with any one bound, and compiled for those types;
/// - `fn name<T in [i32, u8, f32]>`, where `T` is each type in turn, with its own methods;
/// - `fn name`, on concrete types.
///
/// The macro implements [`Functor`] with the attributes that vectorising needs, and
/// `From<YourType>` for `Operation`. Use the math of [`Math`], and mark any function of your own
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
    (impl $Type:ty {
        $(#[$doc:meta])*
        fn $name:ident $(<$T:ident $(: $Bound:ident)? in [$($Each:ty),+ $(,)?]>)?
        (&$this:ident, $m:tt: $Math:ty, $($input:tt: $Input:ty),+ $(,)?) -> $Out:ty $body:block
    }) => {
        $crate::__functor! {
            @implement [$($T $(: $Bound)? [$($Each),+])?]
            { $Type, ($($Input),+), $Out, fn call(&$this, $m: $Math, ($($input),+): ($($Input),+)) -> $Out $body }
        }
        $crate::__functor! { @operation $Type, $name, ($($Input),+), [$($T [$($Each),+])?] }
    };
    ($($other:tt)*) => {
        ::core::compile_error!(
            "expected `impl Type { fn name(&self, m: &Math, x: f32, ...) -> Out { ... } }`, with one \
             function and no `pub` or `mut`; a generic one lists its types, as in \
             `fn name<T: Real in [f32, f64]>`"
        );
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __functor {
    (@implement [$($T:ident: $Bound:ident [$($Each:ty),+])?] { $Type:ty, $Inputs:ty, $Out:ty, $call:item }) => {
        #[allow(unused_parens)]
        impl$(<$T: $Bound>)? $crate::Functor<$Inputs> for $Type {
            type Out = $Out;

            #[inline(always)]
            $call
        }
    };
    (@implement [$T:ident [$($Each:ty),+]] $definition:tt) => {$(
        const _: () = {
            type $T = $Each;
            $crate::__functor! { @implement [] $definition }
        };
    )+};
    (@operation $Type:ty, $name:ident, $Inputs:ty, []) => {
        $crate::__functor! { @operation $Type, $name, $Inputs, [__Unused [()]] }
    };
    (@operation $Type:ty, $name:ident, $Inputs:ty, [$T:ident [$($Each:ty),+]]) => {
        #[allow(unused_parens, dead_code)]
        impl ::core::convert::From<$Type> for $crate::Operation {
            fn from(functor: $Type) -> Self {
                let builder = $crate::Operation::builder(::core::stringify!($name), functor);
                $(let builder = {
                    type $T = $Each;
                    builder.on::<$Inputs>()
                };)+
                builder.build().expect("every type has the same signature")
            }
        }
    };
}

/// Runs a closure over ndarray arrays of known element types, vectorised and in parallel.
///
/// The first argument is a view or a reference to an array, or a tuple of up to 8, which are
/// broadcast. The closure has two arguments: a [`Math`], and the element or tuple of elements. The
/// result is an `ndarray::Array` with as many axes as the input that has most, inside a [`Result`].
///
/// ```
/// let (a, b) = (ndarray::array![[0.0_f32], [1.0]], ndarray::array![2.0_f32, 3.0]);
/// let y = ufunctor::map!((&a, &b), |m, (a, b)| m.exp(a) * b)?;
/// assert_eq!(y.row(0), b);
///
/// let z: ndarray::Array2<f32> = ufunctor::map!((y.row(0), &a), |_, (y, a)| y + a)?;
/// assert_eq!(z, ndarray::array![[2.0, 3.0], [3.0, 4.0]]);
/// # Ok::<(), ufunctor::Error>(())
/// ```
#[macro_export]
macro_rules! map {
    ($inputs:expr, $($closure:tt)+) => {
        $crate::__map_inlined(
            $inputs,
            #[inline(always)]
            $($closure)+
        )
    };
}

/// Borrowed ndarray arrays: one, or a tuple.
#[diagnostic::on_unimplemented(
    message = "`map!` cannot run over `{Self}`",
    note = "pass an ndarray view, a reference to an ndarray array, or a tuple of up to 8",
    note = "`ndarray::aview1` views a slice, and `.view().try_into()` a `ufunctor::Array`"
)]
pub trait TypedInputs<'a> {
    type Elements: Elements;
    type Dim: Dimension;

    fn views(self) -> Vec<ArrayView<'a>>;
}

macro_rules! single {
    ($([$($generics:tt)*] $type:ty;)+) => {$(
        impl<'a, T: Element, D: Dimension, $($generics)*> TypedInputs<'a> for $type {
            type Elements = T;
            type Dim = D;

            fn views(self) -> Vec<ArrayView<'a>> {
                vec![self.into()]
            }
        }
    )+};
}

single! {
    [S: ndarray::Data<Elem = T>] &'a ndarray::ArrayBase<S, D, T>;
    [] &'a ndarray::ArrayRef<T, D>;
    [] ndarray::ArrayView<'a, T, D>;
}

/// A list of dimension types, as `(A, (B, (C,)))`.
pub trait Dimensions {
    /// The one that they broadcast to.
    type Max: Dimension;
}

impl<D: Dimension> Dimensions for (D,) {
    type Max = D;
}

impl<D: DimMax<Rest::Max>, Rest: Dimensions> Dimensions for (D, Rest) {
    type Max = D::Output;
}

macro_rules! tuple {
    ($($T:ident $index:tt),+) => {
        impl<'a, $($T: TypedInputs<'a, Elements: Element>),+> TypedInputs<'a> for ($($T,)+)
        where
            tuple!(@dimensions $($T)+): Dimensions,
        {
            type Elements = ($($T::Elements,)+);
            type Dim = <tuple!(@dimensions $($T)+) as Dimensions>::Max;

            fn views(self) -> Vec<ArrayView<'a>> {
                [$(self.$index.views()),+].concat()
            }
        }
    };
    (@dimensions $T:ident) => { ($T::Dim,) };
    (@dimensions $T:ident $($Rest:ident)+) => { ($T::Dim, tuple!(@dimensions $($Rest)+)) };
}
ufunctor_kernels::with_tuples!(tuple);

struct Closure<F, Out>(F, PhantomData<Out>);

impl<I: Elements, Out: Element, F: Fn(&Math, I) -> Out + Send + Sync> Functor<I>
    for Closure<F, Out>
{
    type Out = Out;

    #[inline(always)]
    fn call(&self, m: &Math, inputs: I) -> Out {
        self.0(m, inputs)
    }
}

/// The body of [`map!`], which adds the attribute that the closure needs.
pub fn map_inlined<'a, Inputs: TypedInputs<'a>, Out: Element>(
    inputs: Inputs,
    closure: impl Fn(&Math, Inputs::Elements) -> Out + Send + Sync,
) -> Result<ndarray::Array<Out, Inputs::Dim>> {
    let (views, functor) = (inputs.views(), Closure(closure, PhantomData));
    let inputs: SmallVec<[_; 8]> = views.iter().map(ArrayView::raw).collect();
    map_borrowed::<Inputs::Elements, _>(&functor, Domain::Arrays(&inputs))?.try_into()
}
