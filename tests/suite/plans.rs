//! What a user can see of the planner: how often a functor is called, and which plans are reused.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ndarray::{Array1, Array2};
use ufunctor::{Array, DType, Expr, Formula, Math, Operation, functor, update};

use crate::evaluate::words;
use crate::sample::devices;

struct Counted(Arc<AtomicUsize>);

functor! {
    impl Counted {
        fn f(&self, _: &Math, x: f32) -> f32 {
            self.0.fetch_add(1, Relaxed);
            x * 0.5
        }
    }
}

#[test]
fn a_functor_is_called_once_per_element_under_row_functions_and_summaries() {
    const FORMULAS: [&str; 6] = [
        "exp(f(a) - amax(f(a), -1, keepdims=True)) / sum(exp(f(a) - amax(f(a), -1, keepdims=True)), -1, keepdims=True)",
        "(f(a) - mean(f(a), -1, keepdims=True)) / sqrt(var(f(a), -1, keepdims=True) + 1e-5) * a[0] + 1",
        "min(f(a)), max(f(a)), mean(f(a)), std(f(a))",
        "min(f(a), 0), max(f(a), 0), mean(f(a), 0), std(f(a), 0)",
        "f(a)[1:] - f(a)[:-1]",
        "sum(f(a), 0), sum(f(a), 1)",
    ];
    let shapes = [[1, 64], [64, 512], [96, 1000], [2048, 3], [1, 320_000], [32, 20_000]];
    for (shape, device) in shapes.into_iter().zip(devices().iter().cycle()) {
        let a = Array2::from_shape_fn(shape, |(row, column)| (row + column % 17) as f32);
        for text in FORMULAS.into_iter().filter(|text| shape[0] > 1 || !text.contains("[1:]")) {
            let calls = Arc::new(AtomicUsize::new(0));
            let formula = Formula::parse_with(text, &[Counted(calls.clone()).into()]).unwrap();
            device.install(|| formula.eval_all(&[("a", (&a).into())])).unwrap();
            // A piece that is not whole lanes is padded with elements that are computed again.
            let padding = match () {
                _ if text.contains(", 0)") && shape[1] % 32 != 0 => a.len() / 16,
                _ if text.contains("[1:]") => 2 * 32,
                _ => 0,
            };
            let calls = calls.load(Relaxed);
            assert!(
                (a.len()..=a.len() + padding).contains(&calls),
                "{calls} calls for {text} on {shape:?}"
            );
        }
    }
}

#[test]
fn a_plan_that_is_reused_with_other_scalars_gives_what_a_new_one_would() {
    let (floats, bytes) = (Array1::linspace(-3.0_f32, 3.0, 70), Array1::from_iter(0..70_u8));
    let (eighths, longs) =
        (ufunctor::astype(&floats, DType::Float8E4M3).unwrap(), bytes.mapv(i64::from));
    let inputs = [
        ("f", (&floats).into()),
        ("u", (&bytes).into()),
        ("q", eighths.view()),
        ("n", (&longs).into()),
    ];
    let [f, u, q, n] = inputs.clone().map(|(_, view)| Expr::from(view));
    let check = |expr: Expr, text: String| {
        let outcome = |result: ufunctor::Result<Array>| {
            result.map(|array| (array.dtype(), words(&array))).map_err(|error| error.kind())
        };
        // A formula's literals are no parameters, and each formula plans afresh.
        assert_eq!(
            outcome(expr.eval()),
            outcome(Formula::parse(&text).unwrap().eval(&inputs)),
            "{text}"
        );
    };
    for k in [0.3, 0.7, 2.0, 0.3, 0.5, 3.0, 1e-9, -0.0, 0.0, 1.0, 1e300, f64::NAN, 4.0, 0.1_f64] {
        let text = format!("({k:?})").replace("NaN", "nan");
        check((&f * k + 0.5) / k, format!("(f * {text} + 0.5) / {text}"));
        check(f.abs().pow(k), format!("abs(f) ** {text}"));
        check(&q * k, format!("q * {text}"));
        check(q.less(k), format!("q < {text}"));
        check(f.clip(-1.0, k).sum(0) * k, format!("sum(clip(f, -1.0, {text})) * {text}"));
    }
    for k in [3, 5, 7, 255, 256, -1, 2, 0, 1 << 40, 9_i64] {
        check(&u + k, format!("u + ({k})"));
        check(u.less(k), format!("u < ({k})"));
        check(u.clip(1, k), format!("clip(u, 1, {k})"));
        check(n.floor_divide(k) * k, format!("n // ({k}) * ({k})"));
        check(n.pow(k), format!("n ** ({k})"));
        check(f.ldexp(k), format!("ldexp(f, {k})"));
        check(Expr::from(k).less(6) & u.greater(2), format!("less({k}, 6) & (u > 2)"));
    }
    for k in [1, 2, u64::MAX, 3] {
        check(Expr::from(k).abs(), format!("np.abs({k})"));
    }
}

#[test]
fn expressions_that_differ_only_in_what_they_share_have_their_own_plans() {
    let x = Expr::from(&[3.0]);
    let (square, negative) = (x.square(), -&x);
    let last =
        |again: &Expr| ((&square + &negative) * again).eval().unwrap().item::<f64>().unwrap();
    assert_eq!([last(&square), last(&negative), last(&square)], [54.0, -18.0, 54.0]);
}

#[test]
fn an_update_takes_a_new_rate_at_each_step() {
    let (mut w, g) = (Array1::<f64>::zeros(40), Array1::<f64>::ones(40));
    let mut expected = 0.0;
    for step in 1..50 {
        let rate = 1.0 / f64::from(step);
        update(&mut w, |w| w - rate * Expr::from(&g)).unwrap();
        expected -= rate;
    }
    assert_eq!(w, Array1::from_elem(40, expected));
}

/// A functor that evaluates the expression that calls it, with another scalar.
#[derive(Clone, Copy)]
struct Nested;

thread_local! {
    static NESTED: Operation = Nested.into();
}

fn shifted(x: f32, shift: f32) -> f32 {
    (NESTED.with(|nested| nested.lazy(vec![x])) + shift).eval().unwrap().item().unwrap()
}

functor! {
    impl Nested {
        fn nested(&self, _: &Math, x: f32) -> f32 {
            if x > 0.0 { shifted(0.0, 100.0) } else { x }
        }
    }
}

#[test]
fn a_running_plan_keeps_its_scalars() {
    assert_eq!([shifted(0.0, 5.0), shifted(1.0, 7.0)], [5.0, 107.0]);
}
