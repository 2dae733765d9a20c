//! Running a closure over ndarray's arrays.

use std::marker::PhantomData;

use ndarray::{DimMax, Dimension};
use smallvec::SmallVec;

use crate::run::map_borrowed;
use crate::{ArrayView, Element, Elements, Functor, Math, Result};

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
    map_borrowed::<Inputs::Elements, _>(&functor, &inputs)?.try_into()
}
