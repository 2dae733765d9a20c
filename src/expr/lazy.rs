//! Lazy expressions, and how they become a graph.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use ufunctor_kernels::element::Scalar;
use ufunctor_kernels::registry::Settings;

use super::Pending;
use crate::Operation;
use crate::array::reindex::Reindex;
use crate::array::{Held, Lengths, Plain, Raw, with_views};
use crate::typing::untyped::{Action, NodeId, Number, UntypedGraph};
use crate::typing::{Probe, Routine, expand};
use crate::{ArrayBase, DType, Element, Operand, Result, bail};

/// A computation that has not run yet. [`eval`](Self::eval) runs it in as few passes as pay,
/// which [`explain`](Self::explain) shows, and that is also when errors are reported.
///
/// Start from [`lazy`](ArrayBase::lazy), or from any [`Operand`] with `Expr::from`. Clones are
/// cheap, and a part that is used twice is computed once, unless repeating it costs less than storing it.
///
/// Operators have NumPy's meaning, and are lazy with an expression on either side. A scalar on the
/// left must be `f64` or `i64`, which a bare literal becomes. On the right it may have any type, so
/// write `x * dt` for a `dt` that is `f32` or generic.
///
/// ```
/// use ufunctor::{Axes, Expr};
///
/// let a = ndarray::array![[1.0_f32, 3.0], [2.0, 6.0]];
/// let x = Expr::from(&a);
/// let shares: ndarray::Array2<f32> = (&x / x.sum(Axes::keep(1))).eval()?.try_into()?;
/// assert_eq!(shares, ndarray::array![[0.25, 0.75], [0.25, 0.75]]);
/// assert_eq!((&a - (1.0 - x)).max(..).eval()?.item::<f32>()?, 11.0);
/// # Ok::<(), ufunctor::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "an expression does nothing until it is evaluated"]
pub struct Expr<'a> {
    pub(super) link: Arc<Link>,
    borrows: PhantomData<&'a ()>,
}

pub(super) struct Link {
    pub term: Term,
    pub operands: SmallVec<[Arc<Link>; 2]>,
}

pub(super) enum Term {
    Operand(Held),
    Pending(Box<dyn Pending>),
    /// The old values of an output of the update with this number.
    Old {
        update: u64,
        output: usize,
    },
    Action(Action),
}

impl Drop for Link {
    /// Unlinks a chain in a loop, since recursion would overflow the stack on a long one.
    fn drop(&mut self) {
        let mut pending = std::mem::take(&mut self.operands);
        while let Some(link) = pending.pop() {
            if let Some(mut last) = Arc::into_inner(link) {
                pending.append(&mut last.operands);
            }
        }
    }
}

impl<'a> Expr<'a> {
    pub(super) fn new(term: Term, operands: impl IntoIterator<Item = Expr<'a>>) -> Self {
        let operands = operands.into_iter().map(|operand| operand.link).collect();
        Self { link: Arc::new(Link { term, operands }), borrows: PhantomData }
    }

    pub(crate) fn action(action: Action, operands: impl IntoIterator<Item = Expr<'a>>) -> Self {
        Self::new(Term::Action(action), operands)
    }

    pub(super) fn then(&self, action: Action) -> Self {
        Self::action(action, [self.clone()])
    }

    pub(super) fn call(
        operation: Operation,
        operands: impl IntoIterator<Item = Expr<'a>>,
        parameters: &[f64],
    ) -> Self {
        let parameters = parameters.iter().map(|&value| Number(Scalar::Float(value))).collect();
        Self::action(Action::Call { operation, parameters, dtype: None }, operands)
    }

    /// The scalar that it is, if it is nothing more.
    pub(crate) fn as_scalar(&self) -> Option<Scalar> {
        if let Term::Operand(Held::Scalar(scalar)) = self.link.term { Some(scalar) } else { None }
    }

    /// The results of a call, which must have `N`.
    pub(crate) fn results<const N: usize>(&self) -> [Self; N] {
        std::array::from_fn(|index| self.then(Action::Result { index, of: N }))
    }

    /// The values converted to `dtype`. See [`astype`](crate::astype).
    pub fn astype(&self, dtype: DType) -> Self {
        self.then(Action::Cast(Some(dtype)))
    }

    /// Makes the last function or reduction compute in `dtype`, as NumPy's `dtype=` does. A
    /// function's operands must cast to it under the same-kind rule. After anything else, this is
    /// [`astype`](Self::astype).
    pub fn with_dtype(&self, dtype: DType) -> Self {
        let Term::Action(action) = &self.link.term else { return self.astype(dtype) };
        let mut action = action.clone();
        let (Action::Call { dtype: chosen, .. }
        | Action::Reduce { dtype: chosen, .. }
        | Action::Scan { dtype: chosen, .. }) = &mut action
        else {
            return self.astype(dtype);
        };
        *chosen = Some(dtype);
        Self::action(action, self.operands())
    }

    /// Makes the last reduction take only the elements where `mask` is true, as NumPy's `where=` does.
    /// The mask is broadcast to the operand's shape. `min` and `max` then need
    /// [`with_initial`](Self::with_initial) too.
    ///
    /// ```
    /// let x = ufunctor::Expr::from(&[4, -1, 2]);
    /// assert_eq!(x.mean(..).with_mask(x.greater(0)).eval()?.item::<f64>()?, 3.0);
    /// assert_eq!(x.max(..).with_mask(x.less(-5)).with_initial(-9).eval()?.item::<i32>()?, -9);
    /// # Ok::<(), ufunctor::Error>(())
    /// ```
    ///
    /// After anything but a built-in reduction, evaluating it is an error.
    pub fn with_mask(&self, mask: impl Into<Expr<'a>>) -> Self {
        self.with_reduction_operand(1, mask.into(), "with_mask")
    }

    /// Gives the last sum, product, `min` or `max` one more element in each result, as NumPy's
    /// `initial=` does. After anything else, evaluating it is an error.
    pub fn with_initial(&self, initial: impl Into<Expr<'a>>) -> Self {
        self.with_reduction_operand(2, initial.into(), "with_initial")
    }

    fn with_reduction_operand(&self, position: usize, operand: Self, method: &'static str) -> Self {
        let Term::Action(action @ Action::Reduce { .. }) = &self.link.term else {
            return self.then(Action::Routine(Routine::NeedsReduction(method)));
        };
        let mut operands: Vec<_> = self.operands().collect();
        operands.resize(operands.len().max(position + 1), Self::literal(true));
        operands[position] = operand;
        Self::action(action.clone(), operands)
    }

    fn operands(&self) -> impl Iterator<Item = Self> {
        self.link.operands.iter().map(|link| Self { link: Arc::clone(link), ..*self })
    }

    /// A weak scalar that is a part of the plan, so that typing may look at its value.
    pub(super) fn literal(value: impl Into<Scalar>) -> Self {
        Self::action(Action::Scalar(Number(value.into())), [])
    }

    /// Expressions joined along an existing axis, in their common type.
    #[doc(alias = "concatenate")]
    pub fn concat(parts: impl IntoIterator<Item: Into<Expr<'a>>>, axis: isize) -> Self {
        Self::action(Action::Concat { axis: Some(axis) }, parts.into_iter().map(Into::into))
    }

    /// Expressions of one shape joined along a new axis, in their common type.
    pub fn stack(parts: impl IntoIterator<Item: Into<Expr<'a>>>, axis: isize) -> Self {
        Self::action(Action::Stack { axis }, parts.into_iter().map(Into::into))
    }

    /// The axes in reverse order.
    pub fn t(&self) -> Self {
        self.then(Action::View(Reindex::Permute(None)))
    }

    /// The elements repeated to fill `shape`.
    pub fn broadcast_to(&self, shape: &[usize]) -> Self {
        self.then(Action::View(Reindex::Broadcast(shape.to_vec())))
    }

    /// The same bits as another type of the same size.
    pub fn reinterpret(&self, dtype: DType) -> Self {
        self.then(Action::Reinterpret(dtype))
    }
}

macro_rules! lazy_views {
    ($($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),+) = $reindex:expr;)+) => {
        /// Views, which fuse like the rest.
        impl Expr<'_> {$(
            $(#[$doc])*
            pub fn $name(&self, $($argument: $type),+) -> Self {
                self.then(Action::View($reindex))
            }
        )+}
    };
}
with_views!(lazy_views);

impl<S> ArrayBase<S> {
    /// Starts a lazy expression that borrows this array.
    pub fn lazy(&self) -> Expr<'_> {
        self.into()
    }
}

/// Gives ndarray's arrays the method that [`Array`](crate::Array) has.
///
/// ```
/// use ufunctor::Lazy;
///
/// let y = ndarray::array![3.0, 4.0];
/// assert_eq!(y.lazy().square().sum(..).sqrt().eval()?.item::<f64>()?, 5.0);
/// # Ok::<(), ufunctor::Error>(())
/// ```
pub trait Lazy: sealed::NdArray {
    /// Starts a lazy expression that borrows this array.
    fn lazy(&self) -> Expr<'_>;
}

impl<T: Element, D: ndarray::Dimension> sealed::NdArray for ndarray::ArrayRef<T, D> {}
impl<T: Element, D: ndarray::Dimension> Lazy for ndarray::ArrayRef<T, D> {
    fn lazy(&self) -> Expr<'_> {
        self.into()
    }
}

impl<'a, T: Into<Operand<'a>>> From<T> for Expr<'a> {
    fn from(operand: T) -> Self {
        Self::new(Term::Operand(operand.into().into_held()), [])
    }
}

impl<'a, 'b: 'a> From<&Expr<'b>> for Expr<'a> {
    fn from(expr: &Expr<'b>) -> Self {
        expr.clone()
    }
}

impl fmt::Debug for Expr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.link.term {
            Term::Action(action) => write!(f, "Expr({action:?}, ..)"),
            _ => f.write_str("Expr(operand)"),
        }
    }
}

/// The inputs of an [`Operation`]: anything that converts to an [`Expr`], or a tuple of up to 8 such.
///
/// The trait is sealed.
pub trait Operands<'a>: sealed::Sealed<'a> {
    #[doc(hidden)]
    fn into_exprs(self) -> Vec<Expr<'a>>;
}

mod sealed {
    pub trait Sealed<'a> {}
    pub trait NdArray {}
}

impl<'a, T: Into<Expr<'a>>> sealed::Sealed<'a> for T {}
impl<'a, T: Into<Expr<'a>>> Operands<'a> for T {
    fn into_exprs(self) -> Vec<Expr<'a>> {
        vec![self.into()]
    }
}

macro_rules! tuple {
    ($($T:ident $index:tt),+) => {
        impl<'a, $($T: Into<Expr<'a>>),+> sealed::Sealed<'a> for ($($T,)+) {}
        impl<'a, $($T: Into<Expr<'a>>),+> Operands<'a> for ($($T,)+) {
            fn into_exprs(self) -> Vec<Expr<'a>> {
                vec![$(self.$index.into()),+]
            }
        }
    };
}
ufunctor_kernels::with_tuples!(tuple);

/// Expressions as a graph, with the arrays that its inputs stand for.
pub(crate) struct Flattened<'a> {
    pub graph: UntypedGraph,
    pub roots: Vec<NodeId>,
    pub inputs: Vec<&'a Raw>,
    /// Whether the graph suits only the values that the inputs have now.
    pub depends_on_values: bool,
}

impl<'a> Flattened<'a> {
    /// Old values may be those of the update with the number `update` only.
    pub fn new(
        exprs: &'a [Expr],
        update: Option<u64>,
        outputs: &[&Raw],
        settings: Settings,
    ) -> Result<Self> {
        let (mut graph, mut inputs) = (UntypedGraph::default(), Vec::new());
        let mut scalar_ids = FxHashMap::default();
        let (mut ids, mut input_ids) = (FxHashMap::default(), FxHashMap::default());
        let mut pending: Vec<&Link> = exprs.iter().rev().map(|expr| &*expr.link).collect();
        while let Some(&link) = pending.last() {
            let known = pending.len();
            pending.extend(
                link.operands
                    .iter()
                    .rev()
                    .filter(|operand| !ids.contains_key(&Arc::as_ptr(operand)))
                    .map(|operand| &**operand),
            );
            if pending.len() > known {
                continue;
            }
            let mut input = |raw| {
                Action::Input(*input_ids.entry(raw).or_insert_with(|| {
                    inputs.push(raw);
                    inputs.len() - 1
                }))
            };
            let action = match &link.term {
                Term::Pending(operand) => input(operand.array()?.raw()),
                Term::Action(action) => action.clone(),
                Term::Old { update: own, output } if update == Some(*own) => Action::Old(*output),
                Term::Old { .. } => {
                    bail!(Value, "an expression of old values can only be used in its own update")
                }
                Term::Operand(held) => match held.plain() {
                    Plain::Scalar(&scalar) => {
                        let next = scalar_ids.len();
                        Action::Parameter(
                            *scalar_ids.entry(Number(scalar)).or_insert(next),
                            Number(scalar),
                        )
                    }
                    Plain::Array(raw) => input(raw),
                },
            };
            let operands: SmallVec<[NodeId; 3]> =
                link.operands.iter().map(|operand| ids[&Arc::as_ptr(operand)]).collect();
            ids.insert(std::ptr::from_ref(link), graph.add(action, &operands, None));
            pending.pop();
        }
        let mut roots: Vec<_> = exprs.iter().map(|expr| ids[&Arc::as_ptr(&expr.link)]).collect();
        let mut depends_on_values = false;
        if graph.nodes().iter().any(|(node, _)| matches!(node.action, Action::Template(_))) {
            let mut probe = Probe::new(&inputs, outputs, settings);
            graph = expand(&graph, &mut roots, &mut probe, &[&inputs, outputs].concat())?;
            depends_on_values = probe.has_read_values();
        }
        Ok(Self { graph, roots, inputs, depends_on_values })
    }
}
