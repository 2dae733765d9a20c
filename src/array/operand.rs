//! What functions take as inputs and as outputs.

use std::any::Any;

use ufunctor_kernels::element::Scalar;
use ufunctor_kernels::element::promotion::OperandType;

use super::{Array, ArrayBase, ArrayView, ArrayViewMut, Raw, Real};
use crate::{
    Complex, Element, F4E2M1, F6E2M3, F6E3M2, F8E4M3, F8E5M2, F8E5M3, F8E8M0, I4, Result, U4, bf16,
    f16,
};

/// An input of a function. All of these convert to one, and none is copied:
///
/// - a reference to any array or view of this crate or of ndarray, or such a view itself;
/// - an [`Array`], an ndarray `Array` or `ArcArray`, or a `Vec`;
/// - a reference to a slice, a `Vec` or a fixed-size array;
/// - a scalar, which is weak as a Python number is: `multiply(&float32_array, 2.0)` is float32.
///   [`Array::scalar`] makes one that keeps its type.
///
/// An [`Expr`](crate::Expr) is not one: call its method of the same name.
///
/// ```
/// let a = ndarray::array![[1_u8, 2], [3, 4]];
/// let raised = ufunctor::maximum(a.t(), &[2_u8, 0])?;
/// assert_eq!(ufunctor::add(raised, 1)?.to_vec::<u8>()?, [3, 4, 3, 5]);
/// # Ok::<(), ufunctor::Error>(())
/// ```
#[derive(Clone)]
pub struct Operand<'a>(Kind<'a>);

#[derive(Clone)]
enum Kind<'a> {
    Borrowed(&'a Raw),
    Held(Held),
}

/// An operand without its lifetime, so that what holds it can be dropped after the borrow ends.
/// The holder must carry the lifetime, and use the operand only within it.
#[derive(Clone)]
pub(crate) enum Held {
    Array(Array),
    View(Raw),
    Scalar(Scalar),
}

/// An operand as the executor sees it.
#[derive(Clone, Copy)]
pub(crate) enum Plain<'a> {
    Array(&'a Raw),
    Scalar(&'a Scalar),
}

impl<'a> Plain<'a> {
    pub fn into_operand(self) -> Operand<'a> {
        Operand(match self {
            Plain::Array(raw) => Kind::Borrowed(raw),
            Plain::Scalar(scalar) => Kind::Held(Held::Scalar(*scalar)),
        })
    }

    #[inline]
    pub fn raw(&self) -> Option<&'a Raw> {
        if let Plain::Array(raw) = self { Some(raw) } else { None }
    }

    #[inline]
    pub fn operand_type(&self) -> OperandType {
        match self {
            Plain::Array(raw) => OperandType::Strong(raw.dtype),
            Plain::Scalar(scalar) => OperandType::Weak(**scalar),
        }
    }
}

impl Held {
    #[inline]
    pub fn plain(&self) -> Plain<'_> {
        match self {
            Held::Array(ArrayBase { raw, .. }) | Held::View(raw) => Plain::Array(raw),
            Held::Scalar(scalar) => Plain::Scalar(scalar),
        }
    }
}

impl Operand<'_> {
    #[inline]
    pub(crate) fn plain(&self) -> Plain<'_> {
        match &self.0 {
            Kind::Borrowed(raw) => Plain::Array(raw),
            Kind::Held(held) => held.plain(),
        }
    }

    pub(crate) fn into_held(self) -> Held {
        match self.0 {
            Kind::Borrowed(raw) => Held::View(raw.clone()),
            Kind::Held(held) => held,
        }
    }
}

impl std::fmt::Debug for Operand<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.plain() {
            Plain::Array(raw) => write!(f, "Operand({} {:?})", raw.dtype, raw.layout.shape),
            Plain::Scalar(scalar) => write!(f, "Operand({scalar})"),
        }
    }
}

impl<'a, S> From<&'a ArrayBase<S>> for Operand<'a> {
    #[inline]
    fn from(array: &'a ArrayBase<S>) -> Self {
        Self(Kind::Borrowed(&array.raw))
    }
}

impl From<Array> for Operand<'_> {
    #[inline]
    fn from(array: Array) -> Self {
        Self(Kind::Held(Held::Array(array)))
    }
}

impl<T: Element> From<Vec<T>> for Operand<'_> {
    fn from(vec: Vec<T>) -> Self {
        Array::from(vec).into()
    }
}

impl<T: Element, D: ndarray::Dimension> From<ndarray::Array<T, D>> for Operand<'_> {
    fn from(array: ndarray::Array<T, D>) -> Self {
        Array::from(array).into()
    }
}

impl<T: Element, D: ndarray::Dimension + 'static> From<ndarray::ArcArray<T, D>> for Operand<'_> {
    fn from(array: ndarray::ArcArray<T, D>) -> Self {
        Array::from(array).into()
    }
}

macro_rules! views {
    ($([$($generics:tt)*] $type:ty;)+) => {$(
        impl<'a, $($generics)*> From<$type> for Operand<'a> {
            #[inline]
            fn from(array: $type) -> Self {
                Self(Kind::Held(Held::View(ArrayView::<'a>::from(array).raw)))
            }
        }
    )+};
}

views! {
    [] ArrayView<'a>;
    [T: Element] &'a [T];
    [T: Element] &'a Vec<T>;
    [T: Element, const N: usize] &'a [T; N];
    [T: Element, D: ndarray::Dimension] ndarray::ArrayView<'a, T, D>;
    [T: Element, D: ndarray::Dimension] &'a ndarray::ArrayRef<T, D>;
    [T: Element, S: ndarray::Data<Elem = T>, D: ndarray::Dimension] &'a ndarray::ArrayBase<S, D>;
}

macro_rules! scalars {
    ($($type:ty),+) => {$(
        impl From<$type> for Operand<'_> {
            #[inline]
            fn from(value: $type) -> Self {
                Self(Kind::Held(Held::Scalar(value.into())))
            }
        }
    )+};
}
scalars!(bool, I4, U4, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);
scalars!(F8E4M3, F8E5M2, f16, bf16, Complex<f32>, Complex<f64>);
scalars!(F8E8M0, F6E2M3, F6E3M2, F4E2M1, F8E5M3);

#[diagnostic::do_not_recommend]
impl<T: Real> From<T> for Operand<'_> {
    #[inline]
    fn from(value: T) -> Self {
        // A plain conversion of an `f32` would follow the caller's flush-to-zero mode.
        let single = (&value as &dyn Any).downcast_ref::<f32>();
        Self(Kind::Held(Held::Scalar(single.map_or_else(|| value.to_f64().into(), |&x| x.into()))))
    }
}

/// Existing memory that a result can be written to: a mutable reference to an [`Array`], an ndarray
/// array, a slice, a `Vec` or a fixed-size array, or a mutable view of this crate or of ndarray, in
/// any layout.
///
/// The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "a result cannot be written to `{Self}`",
    note = "pass `&mut array` or a mutable view"
)]
pub trait Output<'a>: sealed::Sealed {
    #[doc(hidden)]
    fn into_view_mut(self) -> Result<ArrayViewMut<'a>>;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! outputs {
    ($([$($generics:tt)*] $type:ty => |$this:ident| $view:expr;)+) => {$(
        impl<'a, $($generics)*> sealed::Sealed for $type {}
        impl<'a, $($generics)*> Output<'a> for $type {
            fn into_view_mut(self) -> Result<ArrayViewMut<'a>> {
                let $this = self;
                $view
            }
        }
    )+};
}

outputs! {
    [] &'a mut Array => |array| array.view_mut();
    [] ArrayViewMut<'a> => |view| Ok(view);
    [] &'a mut ArrayViewMut<'_> => |view| Ok(view.view_mut());
    [T: Element] &'a mut [T] => |slice| Ok(slice.into());
    [T: Element, const N: usize] &'a mut [T; N] => |array| Ok(array.as_mut_slice().into());
    [T: Element] &'a mut Vec<T> => |vec| Ok(vec.as_mut_slice().into());
    [T: Element, D: ndarray::Dimension] ndarray::ArrayViewMut<'a, T, D> => |view| Ok(view.into());
    [T: Element, D: ndarray::Dimension] &'a mut ndarray::ArrayRef<T, D> => |array| Ok(array.view_mut().into());
    [T: Element, S: ndarray::DataMut<Elem = T>, D: ndarray::Dimension] &'a mut ndarray::ArrayBase<S, D> =>
        |array| Ok(array.view_mut().into());
}
