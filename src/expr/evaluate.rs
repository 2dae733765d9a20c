//! Running lazy expressions, into new arrays or existing ones.

use std::sync::atomic::{AtomicU64, Ordering};

use smallvec::SmallVec;
use ufunctor_kernels::registry::Settings;

use super::Expr;
use super::excuse::write_despite_failures;
use super::lazy::{Flattened, Term};
use super::outline::Outline;
use crate::array::Raw;
use crate::array::layout::Dims;
use crate::plan::Plan;
use crate::typing;
use crate::typing::{Probe, Write};
use crate::{Array, ArrayViewMut, DType, Device, ErrorKind, Output, Result};

impl<'a> Expr<'a> {
    /// Computes a new array. Its axes lie in memory in the order of the inputs', as in NumPy.
    ///
    /// # Errors
    /// If shapes, axes or types do not fit, a functor fails, or memory runs out.
    pub fn eval(&self) -> Result<Array> {
        with_plan(std::slice::from_ref(self), None, &mut [], |plan, inputs, _, device| {
            plan.run_one(inputs, device)
        })
    }

    /// The plan that [`eval`](Self::eval) would run, as text for people to read: each pass through
    /// memory with what it reads, its steps and what it stores. Nothing is computed, except what a shape
    /// depends on, such as a mask that is an index.
    ///
    /// ```
    /// let x = ufunctor::Expr::from(&[1.0_f32, 2.0, 3.0]);
    /// let plan = (&x - x.max(0)).exp().explain()?;
    /// assert!(plan.contains("max") && plan.contains("subtract, exp"));
    /// # Ok::<(), ufunctor::Error>(())
    /// ```
    ///
    /// # Errors
    /// If shapes, axes or types do not fit.
    pub fn explain(&self) -> Result<String> {
        with_plan(std::slice::from_ref(self), None, &mut [], |plan, _, _, _| Ok(plan.explain(&[])))
    }

    /// The shape of the result. Nothing is computed unless the shape depends on it, as on a mask that is
    /// an index. An [event](crate::Event) among the operands is waited for.
    ///
    /// ```
    /// let x = ufunctor::Expr::from(ndarray::Array2::<u8>::ones((2, 3)));
    /// assert_eq!(x.sum(0).shape()?, [3]);
    /// assert_eq!((x / 2).dtype()?, ufunctor::DType::Float64);
    /// # Ok::<(), ufunctor::Error>(())
    /// ```
    ///
    /// # Errors
    /// If shapes, axes or types do not fit.
    pub fn shape(&self) -> Result<Vec<usize>> {
        Ok(self.type_and_shape()?.1.into_vec())
    }

    /// The type of the result, on the terms of [`shape`](Self::shape).
    ///
    /// # Errors
    /// If shapes, axes or types do not fit.
    pub fn dtype(&self) -> Result<DType> {
        Ok(self.type_and_shape()?.0)
    }

    fn type_and_shape(&self) -> Result<(DType, Dims)> {
        let settings = Device::with_current(Device::settings);
        let Flattened { graph, roots, inputs, .. } =
            Flattened::new(std::slice::from_ref(self), None, &[], settings)?;
        Probe::new(&inputs, &[], settings).type_and_shape(&graph, &inputs, roots[0])
    }

    /// Writes the result to `output`, broadcast to its shape and cast to its type under NumPy's
    /// same-kind rule.
    ///
    /// # Errors
    /// As for [`eval`](Self::eval), or if the result does not fit the output. Nothing has been
    /// written then, unless a functor failed.
    pub fn eval_into<'o>(&self, output: impl Output<'o>) -> Result<()> {
        evaluate_into(std::slice::from_ref(self), &mut [output.into_view_mut()?], None)
    }

    /// Like [`eval_into`](Self::eval_into), but leaves the output as it is where `mask` is false.
    /// A functor's failure, such as a negative integer power, is no error unless the mask, or an
    /// element that it selects, depends on it. That of a reducer or a stencil always is.
    ///
    /// # Errors
    /// As for [`eval_into`](Self::eval_into), or if the mask is not bool.
    pub fn eval_into_where<'o>(
        &self,
        output: impl Output<'o>,
        mask: impl Into<Expr<'a>>,
    ) -> Result<()> {
        let (exprs, outputs) = (&[self.clone(), mask.into()], &mut [output.into_view_mut()?]);
        let attempt = with_plan(exprs, None, outputs, |plan, inputs, outputs, device| {
            Ok(plan.run_into(inputs, outputs, device))
        })?;
        match attempt {
            Err(error) if error.kind() == ErrorKind::Value => {
                Device::with_current(|device| write_despite_failures(exprs, outputs, device))
            }
            other => other.map(drop),
        }
    }
}

/// Computes several expressions together. Those of one shape come from one pass, and share what
/// they have in common.
///
/// ```
/// let x = ufunctor::Expr::from(&[1, 2, 3]).square();
/// let [above, below] = ufunctor::eval_all([&x + 1, &x - 1])?;
/// assert_eq!((above.to_vec::<i32>()?, below.to_vec::<i32>()?), (vec![2, 5, 10], vec![0, 3, 8]));
/// # Ok::<(), ufunctor::Error>(())
/// ```
///
/// # Errors
/// As for [`Expr::eval`].
pub fn eval_all<const N: usize>(exprs: [Expr<'_>; N]) -> Result<[Array; N]> {
    let mut results = evaluate(&exprs)?.into_iter();
    Ok(std::array::from_fn(|_| results.next().expect("each root has a result")))
}

/// Changes arrays in place, all in one pass. `new_values` gets an expression for the old values of
/// each, and gives one for the new.
///
/// Every expression sees the old values, even through a view or a reduction. A view that moves
/// them, such as a transpose, costs a temporary array.
///
/// ```
/// let (mut w, mut v) = (ndarray::array![1.0_f32, 2.0], ndarray::array![4.0_f32, 8.0]);
/// let g = ndarray::array![1.0_f32, 1.0];
/// ufunctor::update((&mut w, &mut v), |(w, v)| (w - &v * 0.25, v * 0.5 + &g))?;
/// assert_eq!((w.to_vec(), v.to_vec()), (vec![0.0, 0.0], vec![3.0, 5.0]));
/// # Ok::<(), ufunctor::Error>(())
/// ```
///
/// # Errors
/// As for [`Expr::eval_into`], but every array is then as it was, and after a panic too. For that, new
/// values that could fail go through a temporary array: those from a functor of your own, or from
/// integers raised to signed powers.
pub fn update<'o, 'e, O: Outputs<'o>>(
    outputs: O,
    new_values: impl FnOnce(O::Exprs<'e>) -> O::Exprs<'e>,
) -> Result<()> {
    static UPDATES: AtomicU64 = AtomicU64::new(0);
    let update = UPDATES.fetch_add(1, Ordering::Relaxed);
    let old = O::exprs(|output| Expr::new(Term::Old { update, output }, []));
    evaluate_into(&O::flatten(new_values(old)), &mut outputs.into_views()?, Some(update))
}

pub(crate) fn evaluate(exprs: &[Expr]) -> Result<SmallVec<[Array; 1]>> {
    with_plan(exprs, None, &mut [], |plan, inputs, _, device| plan.run(inputs, device))
}

fn evaluate_into(exprs: &[Expr], outputs: &mut [ArrayViewMut], update: Option<u64>) -> Result<()> {
    with_plan(exprs, update, outputs, |plan, inputs, outputs, device| {
        plan.run_into(inputs, outputs, device).map(drop)
    })
}

/// Gives `run` a plan that writes `outputs`, or that makes new arrays if there are none. An
/// expression beyond those for the outputs is the mask.
#[inline]
fn with_plan<'o, R>(
    exprs: &[Expr],
    update: Option<u64>,
    outputs: &mut [ArrayViewMut<'o>],
    run: impl FnOnce(&Plan, &[&Raw], &mut [ArrayViewMut<'o>], &Device) -> Result<R>,
) -> Result<R> {
    Device::with_current(|device| {
        let settings = device.settings();
        let targets: SmallVec<[&Raw; 4]> = outputs.iter().map(ArrayViewMut::raw).collect();
        let mut outline = Outline::new();
        if outline.trace(exprs, update).is_some() {
            let plan = outline.plan(&targets, settings, || {
                compile(
                    &Flattened::new(exprs, update, &targets, settings)?,
                    update.is_some(),
                    &targets,
                    settings,
                )
            })?;
            drop(targets);
            return run(&plan, &outline.inputs, outputs, device);
        }
        let flattened = Flattened::new(exprs, update, &targets, settings)?;
        let plan = compile(&flattened, update.is_some(), &targets, settings)?;
        drop(targets);
        run(&plan, &flattened.inputs, outputs, device)
    })
}

fn compile(
    Flattened { graph, roots, inputs, depends_on_values }: &Flattened,
    is_update: bool,
    outputs: &[&Raw],
    settings: Settings,
) -> Result<Plan> {
    let mut plan = if outputs.is_empty() {
        typing::compile(graph, roots, inputs, settings)?
    } else {
        let (roots, mask) = roots.split_at(outputs.len());
        let write = match *mask {
            [mask] => Write::Where(mask),
            _ if is_update => Write::AllOrNothing,
            _ => Write::Plain,
        };
        typing::compile_into(graph, roots, write, inputs, outputs, settings)?
    };
    plan.depends_on_values |= depends_on_values;
    Ok(plan)
}

/// What [`update`] changes: an [`Output`], or a tuple of up to 8.
///
/// The trait is sealed.
pub trait Outputs<'o>: sealed::Sealed<'o> {
    /// An [`Expr`] for each output.
    type Exprs<'e>;

    #[doc(hidden)]
    fn into_views(self) -> Result<Vec<ArrayViewMut<'o>>>;
    #[doc(hidden)]
    fn exprs<'e>(of_output: impl Fn(usize) -> Expr<'e>) -> Self::Exprs<'e>;
    #[doc(hidden)]
    fn flatten(exprs: Self::Exprs<'_>) -> Vec<Expr<'_>>;
}

mod sealed {
    pub trait Sealed<'o> {}
}

impl<'o, T: Output<'o>> sealed::Sealed<'o> for T {}
impl<'o, T: Output<'o>> Outputs<'o> for T {
    type Exprs<'e> = Expr<'e>;

    fn into_views(self) -> Result<Vec<ArrayViewMut<'o>>> {
        Ok(vec![self.into_view_mut()?])
    }

    fn exprs<'e>(of_output: impl Fn(usize) -> Expr<'e>) -> Expr<'e> {
        of_output(0)
    }

    fn flatten(expr: Self::Exprs<'_>) -> Vec<Expr<'_>> {
        vec![expr]
    }
}

macro_rules! tuple {
    ($($T:ident $index:tt),+) => {
        impl<'o, $($T: Output<'o>),+> sealed::Sealed<'o> for ($($T,)+) {}
        impl<'o, $($T: Output<'o>),+> Outputs<'o> for ($($T,)+) {
            type Exprs<'e> = ($(tuple!(@expr $T 'e),)+);

            fn into_views(self) -> Result<Vec<ArrayViewMut<'o>>> {
                Ok(vec![$(self.$index.into_view_mut()?),+])
            }

            fn exprs<'e>(of_output: impl Fn(usize) -> Expr<'e>) -> Self::Exprs<'e> {
                ($(of_output($index),)+)
            }

            fn flatten(exprs: Self::Exprs<'_>) -> Vec<Expr<'_>> {
                vec![$(exprs.$index),+]
            }
        }
    };
    (@expr $T:ident $lifetime:lifetime) => { Expr<$lifetime> };
}
ufunctor_kernels::with_tuples!(tuple);
