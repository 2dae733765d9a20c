//! Users' stencils, against loops over padded arrays.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ndarray::{Array2, ArrayD, Dimension, IxDyn, array, s};
use rand::prelude::*;
use ufunctor::*;

use crate::sample;

/// Gives each neighbour a weight of its own, so that any wrong one shows.
struct Weighted<const AXES: usize>;

const REACHES: [usize; 3] = [1, 2, 3];

/// The offset with this index, among all within the last `AXES` of the reaches.
#[inline(always)]
fn offset<const AXES: usize>(mut index: usize) -> [isize; AXES] {
    std::array::from_fn(|axis| {
        let reach = REACHES[3 - AXES + axis];
        let offset = (index % (2 * reach + 1)) as isize - reach as isize;
        index /= 2 * reach + 1;
        offset
    })
}

const fn neighbours(axes: usize) -> usize {
    [1, 7, 35, 105][axes]
}

impl<const AXES: usize> StencilFunctor<(f64, u8), AXES> for Weighted<AXES> {
    type Out = (f64, i32);
    const REACH: [usize; AXES] = *REACHES.last_chunk().unwrap();

    fn call(&self, _: &Math, window: Window<(f64, u8), AXES>) -> (f64, i32) {
        let (mut first, mut second) = (0.0, 0);
        for index in 0..neighbours(AXES) {
            let (x, y) = window.at(offset(index));
            (first, second) =
                (first + x * (index + 1) as f64, second + i32::from(y) * (index + 1) as i32);
        }
        (first, second)
    }
}

/// The index that an index past the ends stands for, found by walking there.
fn walk(to: isize, len: usize, boundary: Boundary) -> Option<usize> {
    let (last, mut index) = (len as isize - 1, to);
    while !(0..=last).contains(&index) {
        index = match boundary {
            Boundary::Edge => index - index.signum(),
            Boundary::Wrap => index - index.signum() * len as isize,
            Boundary::Reflect if len == 1 => 0,
            Boundary::Reflect if index < 0 => -index,
            Boundary::Reflect => 2 * last - index,
            _ => return None,
        };
    }
    Some(index as usize)
}

fn by_loops<const AXES: usize>(x: ndarray::ArrayViewD<f64>, boundary: Boundary) -> ArrayD<f64> {
    let first = x.ndim() - AXES;
    let cut = |axis: usize| {
        if boundary == Boundary::Valid && axis >= first { REACHES[3 + axis - x.ndim()] } else { 0 }
    };
    let shape =
        Vec::from_iter((0..x.ndim()).map(|axis| x.shape()[axis].saturating_sub(2 * cut(axis))));
    ArrayD::from_shape_fn(IxDyn(&shape), |centre| {
        let term = |index: usize| {
            let mut place = centre.clone();
            for (axis, offset) in (first..).zip(offset::<AXES>(index)) {
                let wanted = (centre[axis] + cut(axis)) as isize + offset;
                let Some(found) = walk(wanted, x.shape()[axis], boundary) else { return 9.0 };
                place[axis] = found;
            }
            x[place.slice()]
        };
        (0..neighbours(AXES)).map(|index| term(index) * (index + 1) as f64).sum()
    })
}

fn check_at_random<const AXES: usize>(rounds: usize, most: usize) -> Result<()> {
    use Boundary::*;
    let stencil = Stencil::builder("weighted", Weighted::<AXES>).on::<(f64, u8), AXES>().build()?;
    let (devices, mut rng) = (sample::devices(), sample::rng(AXES as u64));
    let shapes = Vec::from_iter(
        (0..).map(|_| sample::shape(&mut rng, most)).filter(|of| of.len() >= AXES).take(rounds),
    );
    for (shape, &boundary) in
        shapes.iter().zip([Constant(9.0), Edge, Reflect, Wrap, Valid].iter().cycle())
    {
        let (x, narrow) =
            (sample::small_integers(&mut rng, shape), sample::narrowed(&mut rng, shape));
        let y = sample::strided(&mut rng, &narrow, |rng| rng.random::<u8>());
        let fed = if rng.random() { x.lazy() } else { x.lazy().abs() };
        let device = devices.choose(&mut rng).unwrap();
        let [first, second] = device.install(|| stencil.call_many((fed, &y), boundary))?;
        assert!(
            first == Array::from(by_loops::<AXES>(x.view(), boundary)),
            "{shape:?} {boundary:?}"
        );
        let expected = by_loops::<AXES>(y.mapv(f64::from).broadcast(&shape[..]).unwrap(), boundary);
        assert!(second == Array::from(expected.mapv(|sum| sum as i32)), "{shape:?} {boundary:?}");
    }
    Ok(())
}

#[test]
fn one_axis_has_the_right_neighbours_in_any_layout_and_at_any_boundary() -> Result<()> {
    check_at_random::<1>(150, 20_000)
}

#[test]
fn two_axes_have_the_right_neighbours_in_any_layout_and_at_any_boundary() -> Result<()> {
    check_at_random::<2>(100, 10_000)
}

#[test]
fn three_axes_have_the_right_neighbours_in_any_layout_and_at_any_boundary() -> Result<()> {
    check_at_random::<3>(40, 6000)
}

/// The element above, plus ten times the one to the right.
struct Shifted;

stencil! {
    impl Shifted {
        const REACH: [usize; 2] = [1, 1];

        fn shifted<T in [i32, f32]>(&self, _: &Math, u: Window<T, 2>) -> T {
            u.at([-1, 0]) + 10 as T * u.at([0, 1])
        }
    }
}

fn shifted(u: &Array2<i32>) -> Array2<i32> {
    let (rows, columns) = u.dim();
    Array2::from_shape_fn(u.dim(), |(i, j)| {
        u[[(i + rows - 1) % rows, j]] + 10 * u[[i, (j + 1) % columns]]
    })
}

fn grid(rows: usize, columns: usize) -> Array2<i32> {
    Array2::from_shape_fn((rows, columns), |(i, j)| ((i * 31 + j * 17) % 101) as i32)
}

#[test]
fn it_writes_an_existing_array_of_any_layout_without_a_temporary() -> Result<()> {
    let stencil = Stencil::from(Shifted);
    // The last is large enough for the stores to go around the caches.
    for (rows, columns) in [(1, 1), (5, 700), (300, 41), (1900, 1999)] {
        let (u, mut plain) = (grid(rows, columns), Array2::<i32>::zeros((rows, columns)));
        stencil.lazy(&u, Boundary::Wrap).eval_into(&mut plain)?;
        assert!(plain == shifted(&u));
        let mut spaced = Array2::from_elem((2 * columns, rows), -1);
        stencil
            .lazy(&u, Boundary::Wrap)
            .eval_into(spaced.slice_mut(s![..;-2, ..]).reversed_axes())?;
        assert!(
            spaced.slice(s![..;-2, ..]).t() == plain
                && spaced.slice(s![..;2, ..]).iter().all(|&x| x == -1)
        );
    }
    let plan = stencil.lazy(grid(9, 9), Boundary::Edge).explain()?;
    assert_eq!(
        plan,
        "pass 1: 81 elements\n  reads   input 1\n  stencil shifted with Edge\n  stores  result 1 (81 int32)\n"
    );
    Ok(())
}

#[test]
fn an_update_in_place_reads_only_old_values() -> Result<()> {
    let (stencil, mut u) = (Stencil::from(Shifted), grid(130, 150));
    let expected = shifted(&shifted(&u)) - &u;
    update(&mut u, |old| stencil.lazy(stencil.lazy(&old, Boundary::Wrap), Boundary::Wrap) - old)?;
    assert_eq!(u, expected);
    update(&mut u, |old| stencil.lazy(old, Boundary::Wrap))?;
    assert_eq!(u, shifted(&expected));
    Ok(())
}

#[test]
fn its_result_can_be_viewed_reduced_masked_and_queued() -> Result<()> {
    let (stencil, u) = (Stencil::from(Shifted), grid(40, 50));
    let (next, expected) = (stencil.lazy(&u, Boundary::Wrap), shifted(&u));
    assert_eq!(
        next.t().slice(s![3..]).eval()?,
        Array::from(expected.t().slice(s![3.., ..]).to_owned())
    );
    assert_eq!(
        (&next - next.max(..)).min(..).eval()?.item::<i32>()?,
        expected.iter().min().unwrap() - expected.iter().max().unwrap()
    );
    let mut some = u.clone();
    next.eval_into_where(&mut some, u.lazy().greater(50))?;
    assert_eq!(
        some,
        ndarray::Zip::from(&u).and(&expected).map_collect(|&old, &new| if old > 50 {
            new
        } else {
            old
        })
    );

    let queue = Queue::out_of_order(&Device::default())?;
    let mut state = queue.submit(Expr::from(u.clone()));
    for _ in 0..3 {
        state = queue.submit(stencil.lazy(&state, Boundary::Wrap));
    }
    assert_eq!(state.wait()?, Array::from(shifted(&shifted(&expected))));
    Ok(())
}

#[test]
fn operands_that_do_not_suit_are_refused() {
    let (stencil, u) = (Stencil::from(Shifted), array![[1, 2]]);
    let refusal = |result: Result<Array>| result.unwrap_err().to_string();
    assert_eq!(
        refusal(stencil.call(&[1], Boundary::Edge)),
        "shifted: an array of shape (1,) has fewer axes than the stencil's 2"
    );
    assert!(
        refusal(stencil.call(&u, Boundary::Constant(0.5))).contains("0.5 is no value of int32")
    );
    assert!(
        refusal(stencil.call(array![[1.0_f64]], Boundary::Edge))
            .contains("not defined for (float64)")
    );
    assert!(refusal(stencil.call((&u, &u), Boundary::Edge)).contains("takes 1 operand, not 2"));
}

/// Reads as far as its element says.
struct Curious;

stencil! {
    impl Curious {
        const REACH: [usize; 1] = [1];

        fn curious(&self, _: &Math, u: Window<i32, 1>) -> i32 {
            u.at([u.at([0]) as isize])
        }
    }
}

#[test]
fn an_offset_beyond_the_reach_is_a_panic_that_spares_the_pool() -> Result<()> {
    let (stencil, mut u) = (Stencil::from(Curious), vec![0; 300_000]);
    for device in sample::devices() {
        u[250_000] = 2;
        let run = |u: &[i32]| device.install(|| stencil.call(u, Boundary::Edge));
        let payload = catch_unwind(AssertUnwindSafe(|| run(&u))).unwrap_err();
        let message = payload.downcast_ref::<String>().unwrap();
        assert_eq!(message, "a stencil read the offset [2], which is beyond its REACH of [1]");
        u[250_000] = 1;
        assert_eq!(run(&u)?.count_nonzero(..)?.item::<i64>()?, 0);
        assert_eq!(run(&[0, -1, 0, -1])?.to_vec::<i32>()?, [0; 4]);
    }
    Ok(())
}

#[test]
fn a_failure_is_an_error_and_needs_a_window_that_exists() {
    struct Falling;
    stencil! {
        impl Falling {
            const REACH: [usize; 1] = [1];

            fn falling(&self, m: &Math, u: Window<i32, 1>) -> bool {
                m.fail_if(u.at([1]) > u.at([0]), "a rise");
                true
            }
        }
    }
    let (stencil, rows) =
        (Stencil::from(Falling), Array2::from_shape_fn((100, 45), |(_, j)| -(j as i32)));
    assert!(stencil.call(&rows, Boundary::Edge).is_ok());
    assert_eq!(stencil.call(&rows, Boundary::Wrap).unwrap_err().to_string(), "a rise");
}

#[test]
fn a_wide_filter_may_be_generic_over_its_length_and_unrolled() -> Result<()> {
    struct Filter<const N: usize>([i32; N]);
    stencil! {
        impl<const N: usize> Filter<N> {
            const REACH: [usize; 1] = [N / 2];

            fn filter(&self, _: &Math, x: Window<i32, 1>) -> i32 {
                let mut sum = 0;
                unroll::<N>(|k| sum += self.0[k] * x.at([k as isize - N as isize / 2]));
                sum
            }
        }
    }
    let (weights, x) =
        (std::array::from_fn::<_, 37, _>(|k| k as i32 - 9), Vec::from_iter(grid(1, 300)));
    let expected = x
        .windows(37)
        .map(|window| window.iter().zip(weights).map(|(x, weight)| x * weight).sum::<i32>());
    assert_eq!(
        Stencil::from(Filter(weights)).call(&x, Boundary::Valid)?,
        expected.collect::<Array>()
    );
    Ok(())
}
