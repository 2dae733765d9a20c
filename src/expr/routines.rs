//! The functions that are made of other steps. Each takes expressions too, and is a method of [`Expr`].

use std::ops::RangeInclusive;

use super::{Axes, Expr, Operands, eval_all};
use crate::array::extended::Ends;
use crate::array::reindex::Reindex;
use crate::typing::untyped::{Action, Number};
use crate::typing::{Bins, OutOfBounds, Routine, Side, Stacking};
use crate::{Array, Boundary, DType, Result};

impl<'a> Expr<'a> {
    fn routine(&self, routine: Routine, others: impl IntoIterator<Item = Expr<'a>>) -> Self {
        Self::action(Action::Routine(routine), std::iter::once(self.clone()).chain(others))
    }

    /// A weight or bias that is 1 or 0 is left out of the plan.
    fn or_literal(self, neutral: f64) -> Self {
        let is_neutral = self.as_scalar().is_some_and(|scalar| scalar.to_f64() == neutral);
        if is_neutral { Self::literal(neutral) } else { self }
    }
}

/// Defines a function, and the method whose `self` is its first argument.
macro_rules! routines {
    ($($(#[$doc:meta])* $name:ident($first:ident $(, $argument:ident: $Argument:ty)*) $body:block)+) => {$(
        $(#[$doc])*
        pub fn $name<'a>($first: impl Into<Expr<'a>> $(, $argument: $Argument)*) -> Result<Array> {
            $first.into().$name($($argument),*).eval()
        }

        impl<'a> Expr<'a> {
            #[doc = concat!("[`", stringify!($name), "`](fn@crate::", stringify!($name), "), where `self` is `", stringify!($first), "`.")]
            pub fn $name(&self $(, $argument: $Argument)*) -> Self {
                let $first = self;
                $body
            }
        }
    )+};
}

routines! {
    /// `exp(x)` over its sum along `axes`, which does not overflow. It is computed in at least float32.
    ///
    /// ```
    /// let shares = ufunctor::softmax(&[1000.0_f32, f32::NEG_INFINITY, 1000.0], -1)?;
    /// assert_eq!(shares.to_vec::<f32>()?, [0.5, 0.0, 0.5]);
    /// # Ok::<(), ufunctor::Error>(())
    /// ```
    softmax(x, axes: impl Into<Axes>) {
        x.routine(Routine::Softmax { axes: axes.into().axes, takes_log: false }, [])
    }

    /// The logarithm of [`softmax`], which does not underflow.
    log_softmax(x, axes: impl Into<Axes>) {
        x.routine(Routine::Softmax { axes: axes.into().axes, takes_log: true }, [])
    }

    /// `(x - mean) / sqrt(var + eps) * weight + bias` along the last axis, in the type of `x`. Give 1 and 0
    /// for no weight and no bias. `eps` is 1e-5 if `None`.
    ///
    /// ```
    /// let y = ufunctor::layer_norm(&[1.0_f32, 5.0], &[2.0_f32, 3.0], 0, 0.0)?;
    /// assert_eq!(y.to_vec::<f32>()?, [-2.0, 3.0]);
    /// # Ok::<(), ufunctor::Error>(())
    /// ```
    layer_norm(x, weight: impl Into<Expr<'a>>, bias: impl Into<Expr<'a>>, eps: impl Into<Option<f64>>) {
        let eps = Number(eps.into().unwrap_or(Routine::LAYER_NORM_EPS).into());
        x.routine(Routine::LayerNorm { axes: 1, eps }, [weight.into().or_literal(1.0), bias.into().or_literal(0.0)])
    }

    /// `x / sqrt(mean(x * x) + eps) * weight` along the last axis, in the type of `x`. Give 1 for no
    /// weight. If `eps` is `None`, it is the machine epsilon of float64 for that type, and else of float32.
    rms_norm(x, weight: impl Into<Expr<'a>>, eps: impl Into<Option<f64>>) {
        let eps = eps.into().map(|eps| Number(eps.into()));
        x.routine(Routine::RmsNorm { axes: 1, eps }, [weight.into().or_literal(1.0)])
    }

    /// `sum(conj(a) * b)` along `axis` of each, in their common type. The other axes broadcast.
    vecdot(a, b: impl Into<Expr<'a>>, axis: isize) {
        a.routine(Routine::Vecdot { axis }, [b.into()])
    }

    /// NumPy's `dot`, where at least one operand is a vector. Products of matrices are left out.
    dot(a, b: impl Into<Expr<'a>>) {
        a.routine(Routine::Dot, [b.into()])
    }

    /// The matrix of each element of `a` times each of `b`.
    outer(a, b: impl Into<Expr<'a>>) {
        a.routine(Routine::Outer, [b.into()])
    }

    /// The weighted mean. The weights have the shape of `x`, or that of `axes`. Weights that sum to zero are
    /// an error.
    average(x, axes: impl Into<Axes>, weights: impl Into<Expr<'a>>) {
        let Axes { axes, keepdims } = axes.into();
        x.routine(Routine::Average { axes, keepdims }, [weights.into()])
    }

    /// The integral along `axis` by the trapezoidal rule. `spacing` is one number, or the coordinates.
    trapezoid(y, spacing: impl Into<Expr<'a>>, axis: isize) {
        y.routine(Routine::Trapezoid { axis }, [spacing.into()])
    }

    /// One bool: whether the shapes and all elements are equal.
    array_equal(a, b: impl Into<Expr<'a>>) {
        a.routine(Routine::ArrayEqual { equal_nan: false }, [b.into()])
    }

    /// The elements at `indices` along `axis`, whose place the indices' axes take. A negative index counts
    /// from the end, and one out of bounds is an error.
    ///
    /// ```
    /// let table = ndarray::array![[0, 1], [10, 11], [20, 21]];
    /// assert_eq!(ufunctor::take(&table, &[-1, 0], 0)?.to_vec::<i32>()?, [20, 21, 0, 1]);
    /// # Ok::<(), ufunctor::Error>(())
    /// ```
    #[doc(alias = "index_select")]
    take(x, indices: impl Into<Expr<'a>>, axis: isize) {
        x.routine(Routine::Take { axis: Some(axis), outside: OutOfBounds::Raise }, [indices.into()])
    }

    /// For each line along `axis`, the elements at that line of `indices`. The other axes broadcast.
    #[doc(alias = "gather")]
    take_along_axis(x, indices: impl Into<Expr<'a>>, axis: isize) {
        x.routine(Routine::TakeAlongAxis { axis: Some(axis) }, [indices.into()])
    }

    /// NumPy's `x[mask]`, `x[i]` or `x[i, j]`: a mask or an array of integers for the first axes, or a tuple
    /// of them.
    ///
    /// ```
    /// let x = ufunctor::Expr::from(ndarray::array![[5, -1], [-2, 7]]);
    /// assert_eq!(ufunctor::index(&x, x.greater(0))?.to_vec::<i32>()?, [5, 7]);
    /// assert_eq!(x.index((&[0, 1], &[1, 0])).sum(..).eval()?.item::<i64>()?, -3);
    /// # Ok::<(), ufunctor::Error>(())
    /// ```
    #[doc(alias = "masked_select")]
    index(x, indices: impl Operands<'a>) {
        let indices = indices.into_exprs();
        x.routine(Routine::Index(vec![None; indices.len()]), indices)
    }

    /// The parts of `x` along `axis` where the vector `condition` is true.
    compress(condition, x: impl Into<Expr<'a>>, axis: isize) {
        condition.routine(Routine::Compress { axis: Some(axis) }, [x.into()])
    }

    /// Whether each element of `x` equals some element of `set`.
    isin(x, set: impl Into<Expr<'a>>) {
        x.routine(Routine::Isin, [set.into()])
    }

    /// The index of the bin that each element is in. The edges in `bins` only rise or only fall, and a bin
    /// holds its upper one if `right`, or else its lower.
    digitize(x, bins: impl Into<Expr<'a>>, right: bool) {
        x.routine(Routine::Digitize { right }, [bins.into()])
    }

    /// The polynomial with these coefficients, highest power first, at each `x`.
    polyval(coefficients, x: impl Into<Expr<'a>>) {
        coefficients.routine(Routine::Polyval, [x.into()])
    }

    /// The index at which each key would go into a sorted vector. NaN comes after every number.
    ///
    /// ```
    /// use ufunctor::{Side, searchsorted};
    ///
    /// assert_eq!(searchsorted(&[1, 2, 2, 5], &[2, 9], Side::Right)?.to_vec::<i64>()?, [3, 4]);
    /// # Ok::<(), ufunctor::Error>(())
    /// ```
    searchsorted(sorted, keys: impl Into<Expr<'a>>, side: Side) {
        sorted.routine(Routine::Searchsorted(side), [keys.into()])
    }

    /// The broken line through the points `(xp, fp)` at each `x`, in float64. `xp` rises, and past its ends
    /// the line is flat.
    interp(x, xp: impl Into<Expr<'a>>, fp: impl Into<Expr<'a>>) {
        x.routine(Routine::Interp { has_ends: [false; 2] }, [xp.into(), fp.into()])
    }

    /// How often each integer from 0 on is in the vector `x`, or the float64 sum of the weights where it is.
    /// There are at least `minlength` results.
    ///
    /// ```
    /// let (labels, areas) = ([2_u8, 0, 2], ufunctor::Expr::from(&[0.5, 1.0, 2.0]));
    /// assert_eq!(ufunctor::bincount(&labels, None, 4)?.to_vec::<i64>()?, [1, 0, 2, 0]);
    /// assert_eq!(ufunctor::bincount(&labels, areas, 0)?.to_vec::<f64>()?, [1.0, 0.0, 2.5]);
    /// # Ok::<(), ufunctor::Error>(())
    /// ```
    bincount(x, weights: impl Into<Option<Expr<'a>>>, minlength: usize) {
        x.routine(Routine::Bincount, std::iter::once(Expr::literal(minlength)).chain(weights.into()))
    }

    /// The elements moved `shift` places along `axis`. Those that leave at one end come in at the other.
    roll(x, shift: isize, axis: isize) {
        x.routine(Routine::Roll(vec![(shift, Some(axis))]), [])
    }

    /// `x` with more elements before and after each axis. One pair of widths serves all axes.
    ///
    /// ```
    /// let padded = ufunctor::pad(&[1, 2, 3], &[(2, 1)], ufunctor::Boundary::Reflect)?;
    /// assert_eq!(padded.to_vec::<i32>()?, [3, 2, 1, 2, 3, 2]);
    /// # Ok::<(), ufunctor::Error>(())
    /// ```
    pad(x, widths: &[(usize, usize)], boundary: Boundary) {
        let (ends, fill) = match boundary {
            Boundary::Constant(fill) => (Ends::Zero, Some(Expr::literal(fill))),
            Boundary::Edge => (Ends::Edge, None),
            Boundary::Reflect => (Ends::Reflect, None),
            Boundary::Wrap => (Ends::Wrap, None),
            Boundary::Valid => return x.routine(Routine::NeedsEnds, []),
        };
        x.routine(Routine::Pad { widths: widths.to_vec(), ends }, fill)
    }

    /// Each element less the one before it along `axis`, `order` times over.
    diff(x, order: usize, axis: isize) {
        x.routine(Routine::Diff { order, axis, has_ends: [false; 2] }, [])
    }

    /// The slope along `axis`, by central differences within and one-sided ones at the ends. `spacing` is
    /// one number, or the coordinates.
    gradient(f, spacing: impl Into<Expr<'a>>, axis: isize) {
        f.routine(Routine::Gradient { axis, has_second_order_ends: false }, [spacing.into()])
    }

    /// The matrices in the last two axes, with zeros above a diagonal. The main one is 0, and those above it
    /// are positive.
    tril(x, diagonal: isize) {
        x.routine(Routine::Triangle { diagonal, is_upper: false }, [])
    }

    /// As [`tril`], with zeros below the diagonal.
    triu(x, diagonal: isize) {
        x.routine(Routine::Triangle { diagonal, is_upper: true }, [])
    }

    /// Each element along `axis`, as many times as its count says. One count serves all.
    #[doc(alias = "repeat_interleave")]
    repeat(x, counts: impl Into<Expr<'a>>, axis: isize) {
        x.routine(Routine::Repeat { axis: Some(axis) }, [counts.into()])
    }

    /// All of `x`, again and again along each of the last axes.
    tile(x, counts: &[usize]) {
        x.routine(Routine::Tile(counts.to_vec()), [])
    }

    /// The first two axes turned anticlockwise by quarter turns.
    rot90(x, turns: isize) {
        x.routine(Routine::Rot90 { turns, axes: [0, 1] }, [])
    }

    /// The rows in reverse order.
    flipud(x) {
        x.then(Action::View(Reindex::Flip(Some(vec![0]))))
    }

    /// The columns in reverse order.
    fliplr(x) {
        x.then(Action::View(Reindex::Flip(Some(vec![1]))))
    }

    /// As [`astype`](crate::astype), but a value past the finite range of `dtype` becomes the nearest end.
    ///
    /// ```
    /// let bytes = ufunctor::astype_saturating(&[-7, 9, 300], ufunctor::DType::Uint8)?;
    /// assert_eq!(bytes.to_vec::<u8>()?, [0, 9, 255]);
    /// # Ok::<(), ufunctor::Error>(())
    /// ```
    astype_saturating(x, dtype: DType) {
        x.routine(Routine::Saturate(dtype), [])
    }
}

macro_rules! stackings {
    ($($(#[$doc:meta])* $name:ident = $stacking:ident;)+) => {$(
        $(#[$doc])*
        pub fn $name<'a>(parts: impl IntoIterator<Item: Into<Expr<'a>>>) -> Result<Array> {
            Expr::$name(parts).eval()
        }

        impl<'a> Expr<'a> {
            $(#[$doc])*
            pub fn $name(parts: impl IntoIterator<Item: Into<Expr<'a>>>) -> Self {
                Self::action(Action::Routine(Routine::Stack(Stacking::$stacking)), parts.into_iter().map(Into::into))
            }
        }
    )+};
}

stackings! {
    /// Arrays joined along their first axis. A vector is a row.
    vstack = Vertical;
    /// Arrays joined along their second axis, or vectors end to end.
    hstack = Horizontal;
    /// Arrays joined along their third axis. A matrix is one layer.
    dstack = Depth;
    /// Arrays joined along their second axis. A vector is a column.
    column_stack = Columns;
}

/// The int64 indices of the elements that are not zero, with an array for each of the `N` axes.
///
/// ```
/// let [rows, columns] = ufunctor::nonzero(ndarray::array![[0, 3], [4, 0]])?;
/// assert_eq!((rows.to_vec::<i64>()?, columns.to_vec::<i64>()?), (vec![0, 1], vec![1, 0]));
/// # Ok::<(), ufunctor::Error>(())
/// ```
pub fn nonzero<'a, const N: usize>(x: impl Into<Expr<'a>>) -> Result<[Array; N]> {
    eval_all(x.into().nonzero())
}

/// The int64 counts in `bins` equal bins, and the bins' edges. Without a range, they span the elements.
/// The last bin holds both its edges, and elements outside the range are not counted.
///
/// ```
/// let [counts, edges] = ufunctor::histogram(&[0.5, 3.0, 4.0, 9.0], 2, 0.0..=4.0)?;
/// assert_eq!((counts.to_vec::<i64>()?, edges.to_vec::<f64>()?), (vec![1, 2], vec![0.0, 2.0, 4.0]));
/// # Ok::<(), ufunctor::Error>(())
/// ```
pub fn histogram<'a>(
    x: impl Into<Expr<'a>>,
    bins: usize,
    range: impl Into<Option<RangeInclusive<f64>>>,
) -> Result<[Array; 2]> {
    eval_all(x.into().histogram(bins, range))
}

/// For each element, the value of the first case whose condition is true, or else `default`.
pub fn select<'a>(
    cases: impl IntoIterator<Item = (impl Into<Expr<'a>>, impl Into<Expr<'a>>)>,
    default: impl Into<Expr<'a>>,
) -> Result<Array> {
    Expr::select(cases, default).eval()
}

/// Each vector spread over the grid that all of them span. As in NumPy, the first runs along the second
/// axis, and the second along the first.
pub fn meshgrid<'a, const N: usize>(vectors: [impl Into<Expr<'a>>; N]) -> Result<[Array; N]> {
    eval_all(Expr::meshgrid(vectors))
}

impl<'a> Expr<'a> {
    /// [`nonzero`], where `self` is `x`.
    pub fn nonzero<const N: usize>(&self) -> [Self; N] {
        self.routine(Routine::Nonzero, []).results()
    }

    /// [`histogram`], where `self` is `x`.
    pub fn histogram(
        &self,
        bins: usize,
        range: impl Into<Option<RangeInclusive<f64>>>,
    ) -> [Self; 2] {
        let ends = range.into().map(|range| [*range.start(), *range.end()].map(Expr::from));
        let bins = if ends.is_some() { Bins::Between(bins) } else { Bins::Spanning(bins) };
        self.routine(Routine::Histogram { bins, density: false }, ends.into_iter().flatten())
            .results()
    }

    /// [`select`], as an expression.
    pub fn select(
        cases: impl IntoIterator<Item = (impl Into<Expr<'a>>, impl Into<Expr<'a>>)>,
        default: impl Into<Expr<'a>>,
    ) -> Self {
        let (conditions, choices): (Vec<_>, Vec<_>) =
            cases.into_iter().map(|(condition, choice)| (condition.into(), choice.into())).unzip();
        Self::action(
            Action::Routine(Routine::Select),
            conditions.into_iter().chain(choices).chain([default.into()]),
        )
    }

    /// [`meshgrid`], as expressions.
    pub fn meshgrid<const N: usize>(vectors: [impl Into<Expr<'a>>; N]) -> [Self; N] {
        let routine = Routine::Meshgrid { is_cartesian: true, is_sparse: false };
        Self::action(Action::Routine(routine), vectors.map(Into::into)).results()
    }
}
