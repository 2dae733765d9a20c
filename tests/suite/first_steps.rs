//! What a new user writes first, and the errors that it meets.

use ndarray::{ArcArray2, Array2, array};
use ufunctor::*;

#[test]
fn a_generic_scalar_is_an_operand() -> Result<()> {
    fn scaled<T: Real>(x: &Array2<T>, k: T) -> Result<Array> {
        (Expr::from(x) * k).eval()
    }
    fn capped<T: Real>(x: &Array2<T>, k: T) -> Result<Array> {
        minimum(x, k + T::ONE)
    }
    fn converted<T: Real>(x: T) -> (Option<T>, f64, Expr<'static>)
    where
        f64: From<T>,
    {
        (x.into(), x.into(), x.into())
    }
    let (some, wide, lazy) = converted(0.5_f32);
    assert_eq!((some, wide, lazy.eval()?.item()?), (Some(0.5), 0.5, 0.5));
    assert_eq!(scaled(&array![[1.5_f32]], 2.0)?, Array::from(array![[3.0_f32]]));
    assert_eq!(capped(&array![[9.0]], 2.0)?, Array::from(array![[3.0]]));
    Ok(())
}

#[test]
fn a_kernel_of_each_kind_may_have_a_generic_type() -> Result<()> {
    struct Shift<T>(T);
    functor! {
        impl<T: Real> Shift<T> {
            fn shift(&self, _: &Math, x: T) -> T { x + self.0 }
        }
    }
    stencil! {
        impl<T: ufunctor::Real + Copy> Shift<T> {
            const REACH: [usize; 1] = [1];
            fn next(&self, _: &Math, x: ufunctor::Window<T, 1>) -> T { x.at([1]) + self.0 }
        }
    }
    reducer! {
        impl<T: Real> Reducer<T> for Shift<T> {
            type State = T;
            type Out = T;
            fn identity(&self) -> T { T::ZERO }
            fn step(&self, _: &Math, sum: T, x: T) -> T { sum + x }
            fn combine(&self, _: &Math, a: T, b: T) -> T { a + b }
            fn finish(&self, _: &Math, sum: T) -> T { sum + self.0 }
        }
    }
    let x = [1.0_f32, 2.0];
    assert_eq!(Operation::from(Shift(0.5_f32)).call(&x)?.to_vec::<f32>()?, [1.5, 2.5]);
    assert_eq!(Operation::from(Shift(0.5_f64)).call(&x)?.to_vec::<f64>()?, [1.5, 2.5]);
    assert_eq!(
        Stencil::from(Shift(0.5_f32)).call(&x, Boundary::Wrap)?.to_vec::<f32>()?,
        [2.5, 1.5]
    );
    assert_eq!(Reduction::from(Shift(0.5_f32)).call(&x, 0)?.item::<f32>()?, 3.5);
    assert_eq!(Reduction::from(Shift(0.5_f32)).call(&x[..0], 0)?.item::<f32>()?, 0.5);
    Ok(())
}

#[test]
fn an_array_has_the_reductions_as_methods() -> Result<()> {
    let y = Array::from(array![[1.0, 3.0], [5.0, 11.0]]);
    assert_eq!(y.sum(..)?.item::<f64>()?, 20.0);
    assert_eq!(y.view().var(1, 0.0)?.to_vec::<f64>()?, [1.0, 9.0]);
    assert_eq!(y.cumulative_sum(0)?.argmax(..)?.item::<i64>()?, 3);
    Ok(())
}

#[test]
fn a_shape_may_be_signed_or_not_and_literals_still_infer() -> Result<()> {
    let (x, y) = (Array::from([1, 2, 3, 4, 5, 6]), Array2::<u8>::zeros((3, 2)));
    assert_eq!(x.reshape(y.shape())?.shape(), [3, 2]);
    assert_eq!(x.lazy().reshape(y.lazy().t().shape()?).shape()?, [2, 3]);
    assert_eq!(x.reshape([y.ncols(), 3])?.shape(), [2, 3]);
    assert_eq!(
        x.reshape(&[y.nrows() as _, -1])?.reshape(&vec![6, 1])?.reshape(&[1, 6][..])?.shape(),
        [1, 6]
    );
    assert_eq!(Array::from([1]).reshape(&[])?.ndim(), 0);
    assert!(x.reshape(&[1 << 40]).is_err() && x.reshape([usize::MAX]).is_err());
    Ok(())
}

#[test]
fn the_shape_and_the_type_of_an_expression_need_no_computing() -> Result<()> {
    struct Never;
    functor! {
        impl Never {
            fn never(&self, _: &Math, x: f32) -> (f32, bool) { panic!("computed {x}") }
        }
    }
    let [_, flags] =
        Operation::from(Never).lazy_many(Expr::from(&[1_u8]).broadcast_to(&[1 << 40, 5]));
    assert_eq!((flags.sum(1).shape()?, flags.sum(1).dtype()?), (vec![1 << 40], DType::Int64));
    assert_eq!(flags.sum(2).shape().unwrap_err().kind(), ErrorKind::Shape);
    Ok(())
}

#[test]
fn an_arc_array_is_shared_and_never_written() -> Result<()> {
    let original: ArcArray2<i32> = array![[1, 2], [3, 4]].into_shared();
    assert_eq!(add(original.clone().reversed_axes(), 1)?.to_vec::<i32>()?, [2, 4, 3, 5]);
    let mut shared = Array::from(original.clone());
    assert_eq!(ndarray::ArrayView2::<i32>::try_from(&shared)?.as_ptr(), original.as_ptr());
    shared += 10;
    assert_eq!((shared.to_vec::<i32>()?, original[[0, 0]]), (vec![11, 12, 13, 14], 1));
    let owning: Expr<'static> = Expr::from(original);
    assert_eq!(owning.sum(..).eval()?.item::<i64>()?, 10);
    Ok(())
}

#[test]
fn real_leaves_to_f64_of_concrete_floats_to_num_traits() {
    use num_traits::ToPrimitive;
    fn widened<T: Real>(x: T) -> f64 {
        x.to_f64()
    }
    assert_eq!((f32::lit(1.5).to_f64(), widened(1.5_f32)), (Some(1.5), 1.5));
}

#[test]
fn an_error_names_the_operation_the_shapes_and_the_operand_at_fault() {
    struct Mixed;
    functor! {
        impl Mixed {
            fn mixed(&self, _: &Math, a: u16, b: u16, c: u8) -> u16 { a + b + u16::from(c) }
        }
    }
    let refusal = |result: Result<Array>| result.unwrap_err().to_string();
    let (tall, two, three) = (Array2::<f32>::ones((4, 1)), [1.0_f32; 2], [1.0_f32; 3]);
    assert_eq!(
        refusal(((Expr::from(&two) + 1) * &three).eval()),
        "multiply: cannot broadcast (2,) with (3,)"
    );
    assert_eq!(refusal(clip(&tall, &two, &three)), "clip: cannot broadcast (2,) with (3,)");
    assert_eq!(refusal(sum(&tall, 2)), "sum: axis 2 is out of bounds for an array of dimension 2");
    let bits = refusal(bitwise_and(&[1_u8], &tall));
    assert!(bits.starts_with("bitwise_and is not defined for (uint8, float32)"), "{bits}");
    assert!(
        bits.ends_with("operand 2 casts safely to none; the operands' shapes are (1,), (4, 1)"),
        "{bits}"
    );
    let mixed = Operation::from(Mixed);
    assert!(
        refusal(mixed.call((&[1_i16], &[1_u16], &[1_u8])))
            .contains("; operand 1 must cast safely to one of uint16;")
    );
    assert!(refusal(mixed.call((&[1_u16], &[1_i16], &[1_u8]))).contains("; operand 2 must"));
    assert!(
        refusal(mixed.call((&[1_u16], &[1_u16], &[1_u16])))
            .contains("; operand 3 must cast safely to one of uint8;")
    );
}

#[test]
fn a_time_stepping_loop_is_submitted_whole_while_its_start_is_held_back() -> Result<()> {
    let queue = Queue::out_of_order(&Device::builder().threads(2).build()?)?;
    let (release, gate) = std::sync::mpsc::channel::<()>();
    let start = queue
        .host_task(move || Ok(gate.recv().map(|()| Array::from([1.0_f32, 2.0, 3.0])).unwrap()));
    let (note, step) =
        (queue.host_task(|| Ok("ready")), Formula::parse("x + dt * x.shape[0], max(x)")?);
    let (mut x, mut largest) = (start.clone(), start);
    for dt in [1.0_f32, 2.0] {
        let rolled =
            Expr::concat([x.lazy().slice(ndarray::s![1..]), x.lazy().slice(ndarray::s![..1])], 0);
        let change = queue.after([&note.done(), &x.done()]).submit(&x - rolled);
        [x, largest] =
            queue.submit_all(step.lazy_many(&[("x", 2.0 * &change + -&x / 1), ("dt", dt.into())]));
    }
    assert!(x.try_wait().is_none());
    release.send(()).unwrap();
    // After one step x is [0, -1, 4]. Its changes are [1, -5, 4].
    assert_eq!(
        (x.wait()?.to_vec::<f32>()?, largest.wait()?.item::<f32>()?),
        (vec![8.0, -3.0, 10.0], 4.0)
    );
    Ok(())
}

#[test]
fn a_formula_as_an_expression_fuses_updates_and_reports_its_errors() -> Result<()> {
    let (decay, mut a) = (Formula::parse("x * exp(-k)")?, array![2.0_f32, 4.0]);
    update(&mut a, |old| {
        decay.lazy(&[("x", old + 1), ("k", 0.into())]).astype(DType::Float32) * 2
    })?;
    assert_eq!(a, array![6.0, 10.0]);
    let twice =
        decay.lazy(&[("x", decay.lazy(&[("x", a.lazy()), ("k", a.lazy())])), ("k", a.lazy())]);
    assert!(!twice.explain()?.contains("pass 2"));
    let unbound = decay.lazy(&[("x", a.lazy())]).eval().unwrap_err();
    assert_eq!(
        (unbound.span(), unbound.to_string().contains("unknown name `k`")),
        (Some(9..10), true)
    );
    let pair = Formula::parse("a, a")?.lazy(&[("a", a.lazy())]);
    let advice = "the formula has 2 results, not 1; use the method whose name ends in `_many`";
    assert!(pair.eval().unwrap_err().to_string().starts_with(advice));
    Ok(())
}

#[test]
fn parallel_for_gives_each_index_its_element_in_any_shape() -> Result<()> {
    for device in crate::sample::devices() {
        for shape in [
            [1, 1, 1],
            [3, 0, 2],
            [2, 3, 70],
            [5, 1100, 3],
            [9000, 2, 1],
            [20, 21, 22],
            [2, 3, 9001],
        ] {
            let found = device.install(|| {
                parallel_for!(shape, |_, [i, j, k]| (i * 10_000 + j) as i64 * 10_000 + k as i64)
            })?;
            assert_eq!(
                found,
                ndarray::Array3::from_shape_fn(shape, |(i, j, k)| ((i * 10_000 + j) * 10_000 + k)
                    as i64)
            );
        }
    }
    Ok(())
}

#[test]
fn two_fields_advance_as_the_manual_shows() {
    struct Swap;
    ufunctor::stencil! {
        impl Swap {
            const REACH: [usize; 1] = [1];
            fn swap(&self, _: &Math, w: ufunctor::Window<(f32, f32), 1>) -> (f32, f32) { (w.at([1]).1, w.at([-1]).0) }
        }
    }
    let (swap, wrap) = (ufunctor::Stencil::from(Swap), ufunctor::Boundary::Wrap);
    let (mut u, mut v) = (ndarray::array![1.0_f32, 2.0, 3.0], ndarray::array![4.0_f32, 5.0, 6.0]);
    ufunctor::update((&mut u, &mut v), |old| swap.lazy_many(old, wrap).into()).unwrap();
    assert_eq!((u.to_vec(), v.to_vec()), (vec![5.0, 6.0, 4.0], vec![3.0, 1.0, 2.0]));

    let misfit = Expr::from(&[1.0_f32; 2]).eval_into(&mut u).unwrap_err().to_string();
    assert_eq!(misfit, "writing to an output: cannot broadcast (2,) to (3,)");
}
