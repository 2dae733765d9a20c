//! Times users' reducers, stencils and `parallel_for` beside the other ways to do their work.

#[path = "common/timing.rs"]
mod timing;

use std::hint::black_box;

use ndarray::{Array2, Zip, s};
use rayon::prelude::*;
use timing::{median_ns, report};
use ufunctor::{
    Array, Axes, Boundary, DType, Expr, Lazy, Math, Real, Reducer, Reduction, Result, Stencil,
    Window, allclose, parallel_for, reducer, stencil,
};

struct Sum;

reducer! {
    impl<T: Real in [f32, f64]> Reducer<T> for Sum {
        type State = T;
        type Out = T;

        fn identity(&self) -> T { T::ZERO }
        fn step(&self, _: &Math, sum: T, x: T) -> T { sum + x }
        fn combine(&self, _: &Math, a: T, b: T) -> T { a + b }
        fn finish(&self, _: &Math, sum: T) -> T { sum }
    }
}

struct Welford;

reducer! {
    impl<T: Real in [f32, f64]> Reducer<T> for Welford {
        /// The count, the mean, and the sum of squared deviations.
        type State = (T, T, T);
        type Out = T;

        fn identity(&self) -> Self::State {
            (T::ZERO, T::ZERO, T::ZERO)
        }

        fn step(&self, _: &Math, (count, old, squares): Self::State, x: T) -> Self::State {
            let mean = old + (x - old) / (count + T::ONE);
            (count + T::ONE, mean, squares + (x - old) * (x - mean))
        }

        fn combine(&self, m: &Math, a: Self::State, b: Self::State) -> Self::State {
            let (count, gap) = (a.0 + b.0, b.1 - a.1);
            let shift = gap * b.0 / m.maximum(count, T::ONE);
            (count, a.1 + shift, a.2 + b.2 + gap * shift * a.0)
        }

        fn finish(&self, _: &Math, (count, _, squares): Self::State) -> T {
            squares / count
        }
    }
}

struct Heat;

stencil! {
    impl Heat {
        const REACH: [usize; 2] = [1, 1];

        fn heat(&self, _: &Math, u: Window<f32, 2>) -> f32 {
            heat(|i, j| u.at([i, j]))
        }
    }
}

struct Blur;

stencil! {
    impl Blur {
        const REACH: [usize; 2] = [1, 1];

        fn blur(&self, _: &Math, u: Window<f32, 2>) -> f32 {
            blur(|i, j| u.at([i, j]))
        }
    }
}

/// What a number and an expression both have.
trait Linear: Sized + std::ops::Add<Output = Self> + std::ops::Mul<f32, Output = Self> {}
impl Linear for f32 {}
impl Linear for Expr<'_> {}

#[inline(always)]
fn heat<T: Linear>(u: impl Fn(isize, isize) -> T) -> T {
    u(0, 0) * 0.2 + (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1)) * 0.2
}

#[inline(always)]
fn blur<T: Linear>(u: impl Fn(isize, isize) -> T) -> T {
    let corners = u(-1, -1) + u(-1, 1) + u(1, -1) + u(1, 1);
    u(0, 0) * 0.25 + (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1)) * 0.125 + corners * 0.0625
}

type Way<'a> = (&'a str, &'a dyn Fn() -> Result<Array>);

/// Checks that both ways give one answer, and times them by turns.
fn compare(case: &str, user: &dyn Fn() -> Result<Array>, (peer, other): Way) -> Result<()> {
    assert!(allclose(user()?, other()?, 1e-4, 1e-6, false)?, "{case}: the answers differ");
    let time = |way: &dyn Fn() -> Result<Array>| median_ns(|| drop(black_box(way())));
    let [a, b, c, d] = [user, other, user, other].map(time);
    report(case, "user", a.min(c));
    report(case, peer, b.min(d));
    Ok(())
}

fn grid(side: usize) -> Array2<f32> {
    Array2::from_shape_fn((side, side), |(i, j)| ((i * 7919 + j * 104_729) % 1009) as f32 / 1009.0)
}

fn reducers(side: usize) -> Result<()> {
    let (sum, welford) = (Reduction::from(Sum), Reduction::from(Welford));
    for dtype in [DType::Float32, DType::Float64] {
        let x = ufunctor::astype(grid(side), dtype)?;
        for (along, axes) in [("all", Axes::from(..)), ("rows", 1.into()), ("columns", 0.into())] {
            let case = |name| format!("user_{name}/{along}_{dtype}/{}", x.len());
            let sums: Way = ("builtin", &|| x.sum(axes.clone()));
            compare(&case("sum"), &|| sum.call(&x, axes.clone()), sums)?;
            let variances: Way = ("builtin", &|| x.var(axes.clone(), 0.0));
            compare(&case("welford"), &|| welford.call(&x, axes.clone()), variances)?;
        }
    }
    Ok(())
}

fn stencils(side: usize) -> Result<()> {
    let (u, last) = (grid(side + 2), side as isize + 1);
    let shifted = |i: isize, j: isize| u.lazy().slice(s![1 + i..last + i, 1 + j..last + j]);
    macro_rules! compare {
        ($($Stencil:ident $formula:ident),+) => {$(
            let (stencil, slices) = (Stencil::from($Stencil), $formula(shifted));
            let case = |name| format!("{name}/{}/{}", stringify!($formula), side * side);
            let valid = || stencil.call(&u, Boundary::Valid);
            compare(&case("stencil_slices"), &valid, ("slices", &|| slices.eval()))?;
            let windows = || {
                let at_centre = |u: ndarray::ArrayView2<f32>| $formula(|i, j| u[[(1 + i) as usize, (1 + j) as usize]]);
                Ok(Zip::from(u.windows((3, 3))).par_map_collect(at_centre).into())
            };
            compare(&case("stencil_windows"), &valid, ("ndarray", &windows))?;
            let inside = || stencil.call(&u, Boundary::Wrap)?.slice(s![1..last, 1..last]);
            compare(&case("stencil_wrapped"), &inside, ("slices", &|| slices.eval()))?;
        )+};
    }
    compare!(Heat heat, Blur blur);
    Ok(())
}

/// Times a plain rayon loop that has its memory already, so that it meets no page faults.
fn beside_rayon(
    case: &str,
    ours: impl Fn() -> Result<Array>,
    row: usize,
    kernel: impl Fn(i32, i32) -> f32 + Sync,
) -> Result<()> {
    let expected = ours()?.to_vec::<f32>()?;
    let mut plain = vec![0.0; expected.len()];
    let mut fill = || {
        let rows = plain.par_chunks_mut(row).enumerate().with_min_len(1024 / row);
        rows.for_each(|(i, row)| (0..).zip(row).for_each(|(j, x)| *x = kernel(i as i32, j)));
    };
    let [(a, b), (c, d)] =
        [(); 2].map(|()| (median_ns(|| drop(black_box(ours()))), median_ns(&mut fill)));
    assert!(plain == expected, "{case}: the answers differ");
    report(case, "user", a.min(c));
    report(case, "rayon", b.min(d));
    Ok(())
}

fn indices(side: usize) -> Result<()> {
    let (len, table) = (side * side, grid(side));
    let case = |name| format!("parallel_for/{name}/{len}");
    let ramp = |i: i32| i as f32 * 0.5 + 1.0;
    let ours = || Ok(parallel_for!([len], |_, [i]| ramp(i))?.into());
    beside_rayon(&case("ramp"), ours, 4096, |i, j| ramp(i * 4096 + j))?;
    macro_rules! compare {
        ($($name:literal $shape:expr, |$i:ident, $j:ident| $kernel:expr;)+) => {$(
            let ours = || Ok(parallel_for!($shape, |_, [$i, $j]| $kernel)?.into());
            beside_rayon(&case($name), ours, $shape[1], |$i, $j| $kernel)?;
        )+};
    }
    let (flat, step) = (table.as_slice().expect("it is row-major"), 8.0 / side as f32);
    compare! {
        "product" [side, side], |i, j| (i * j) as f32;
        "narrow" [len / 4, 4], |i, j| (i + j) as f32;
        "look_up" [side, side], |i, j| table[[i as usize, j as usize]] * 2.0;
        "slice" [side, side], |i, j| flat[i as usize * side + j as usize] * 2.0;
        "escape" [side / 4, side / 4], |i, j| escape(i as f32 * step, j as f32 * step);
    }
    Ok(())
}

/// The steps until a point leaves the Mandelbrot set's disc, which is a loop that stays scalar.
#[inline(always)]
fn escape(row: f32, column: f32) -> f32 {
    let (mut re, mut im, mut steps) = (0.0, 0.0, 0.0);
    while re * re + im * im < 4.0 && steps < 50.0 {
        (re, im, steps) =
            (re * re - im * im + column - 1.5, 2.0 * re * im + row - 1.0, steps + 1.0);
    }
    steps
}

fn main() -> Result<()> {
    [256, 4096]
        .into_iter()
        .try_for_each(|side| [reducers, stencils, indices].iter().try_for_each(|part| part(side)))
}
