//! Times what the planner decides, each as a ratio to another way of doing the same in the same run.

#[path = "common/timing.rs"]
#[expect(dead_code, reason = "this prints no JSON")]
mod timing;

use std::hint::black_box;

use ndarray::Array1;
use rand::prelude::*;
use ufunctor::{Array, Axes, DType, Device, Expr, Formula, map, update};

/// Times both in turn, several times, and prints the ratio of their best medians.
fn compare(case: &str, mut first: impl FnMut(), mut second: impl FnMut()) -> f64 {
    let (mut a, mut b) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..2 {
        (a, b) = (a.min(timing::median_ns(&mut first)), b.min(timing::median_ns(&mut second)));
    }
    println!("{case:52}{:12.2} µs{:12.2} µs{:8.2}", a / 1e3, b / 1e3, a / b);
    a / b
}

fn uniform(shape: &[usize], dtype: DType) -> Array {
    let mut rng = SmallRng::seed_from_u64(shape.iter().sum::<usize>() as u64);
    let values = (0..shape.iter().product()).map(|_| rng.random_range(0.5_f32..1.5)).collect();
    ufunctor::astype(Array::from_shape_vec(shape, values).unwrap(), dtype).unwrap()
}

fn run(expr: Expr) {
    black_box(expr.eval().unwrap());
}

/// What a program does after each step: nothing, or store it.
type After<'a> = &'a dyn Fn(Expr<'static>) -> Expr<'static>;

fn fused_and_stored(case: &str, program: impl Fn(After) -> Expr<'static>) -> f64 {
    let stored = |step: Expr<'static>| step.eval().unwrap().into();
    compare(case, || run(program(&|step| step)), || run(program(&stored)))
}

fn rows(x: &Expr<'static>, from: isize, to: isize) -> Expr<'static> {
    x.slice(ndarray::s![from..to])
}

#[expect(clippy::reversed_empty_ranges, reason = "a negative index counts from the end")]
fn stencils(side: usize) {
    let line = Expr::from(uniform(&[side * side], DType::Float32));
    fused_and_stored(&format!("8 stencils along a line over gamma, {side}²"), |after| {
        (0..8).fold(after(line.gamma()), |x, round| {
            let len = (side * side - 2 * round) as isize;
            let ends = after(rows(&x, 0, len - 2) + rows(&x, 2, len));
            after(after(ends + rows(&x, 1, len - 1)) * 0.3)
        })
    });
    let plane = Expr::from(uniform(&[side, side], DType::Float64));
    fused_and_stored(&format!("6 stencils over a plane, each of tanh, {side}²"), |after| {
        (0..6).fold(plane.clone(), |x, _| {
            let x = after(x.tanh());
            let down = after(x.slice(ndarray::s![2.., 1..-1]) + x.slice(ndarray::s![..-2, 1..-1]));
            let left = after(down + x.slice(ndarray::s![1..-1, ..-2]));
            after(left + x.slice(ndarray::s![1..-1, 2..]))
        })
    });
    fused_and_stored(&format!("24 rounds of row and column maxima, {side}²"), |after| {
        (0..48).fold(plane.clone(), |x, round| after(&x / after(x.max(Axes::keep(round % 2)))))
    });
    fused_and_stored(&format!("sum of a product with a transpose, {side}²"), |after| {
        after(&plane * plane.t()).sum(..)
    });
}

fn broadcasts() {
    for (len, across) in [(1000, 64), (65_536, 64), (65_537, 64), (1_000_000, 8)] {
        let [long, short] = [len, across].map(|len| Expr::from(uniform(&[len], DType::Float32)));
        fused_and_stored(&format!("gamma of a column of {len}, times {across}"), |after| {
            after(long.expand_dims(1).gamma()) * &short
        });
        fused_and_stored(&format!("gamma of a row of {len}, times {across}"), |after| {
            after(long.gamma()) * short.expand_dims(1)
        });
    }
}

/// Graphs of 16 steps on square arrays, in which any earlier value may be used again.
fn random_graphs(side: usize) {
    let inputs = [0, 1].map(|extra| uniform(&[side + extra, side], DType::Float32));
    let inputs = inputs.map(|input| Expr::from(input.slice(ndarray::s![..side, ..]).unwrap()));
    let ratio = |seed: u64| {
        fused_and_stored(&format!("random graph {seed}, {side}²"), |after| {
            let (rng, mut values) = (&mut SmallRng::seed_from_u64(seed), inputs.to_vec());
            for _ in 0..16 {
                let (x, y) = (values.last().unwrap(), values.choose(rng).unwrap());
                let axis = rng.random_range(0..2_i32) as isize;
                let step = match rng.random_range(0..10) {
                    0 => x.tanh(),
                    1 => after(y.erf()) * x,
                    2 => x + y.flip(axis),
                    3 => x * y.t(),
                    4 => x - after(y.mean(Axes::keep(axis))),
                    5 => x / after(after(x.abs()).max(Axes::keep(axis))),
                    6 => after(x.cumulative_sum(axis)) * 0.001,
                    7 => x.maximum(y),
                    _ => x + y,
                };
                values.push(after(step));
            }
            values.pop().unwrap()
        })
    };
    let ratios: Vec<f64> = (0..8).map(ratio).collect();
    println!("worst {:.2}", ratios.iter().copied().fold(0.0, f64::max));
}

fn reuse() {
    let (mut w, mut other) = (Array1::<f32>::ones(64), Array1::<f32>::ones(64));
    let (g, mut rate) = (Array1::<f32>::ones(64), 1e-3);
    let step = |w: &mut Array1<f32>, rate: f64| update(w, |w| w - rate * Expr::from(&g)).unwrap();
    let changing = || {
        rate *= 1.000_000_1;
        step(&mut w, rate);
    };
    compare("an update of 64, new scalar : constant", changing, || step(&mut other, 1e-3));
    let (a, formula) = (uniform(&[8, 8], DType::Float32), Formula::parse("a * 2 + 1").unwrap());
    let call = |a: &Array| drop(black_box(formula.eval(&[("a", a.view())])));
    let turned = a.t();
    compare(
        "a formula on two layouts in turn : on one",
        || [&a, &turned].into_iter().for_each(call),
        || [&a, &a].into_iter().for_each(call),
    );
}

macro_rules! chains {
    ($len:expr, $($formula:literal => |$a:ident, $b:ident, $c:ident| $scalar:expr;)+) => {$({
        let inputs = [0, 1, 2].map(|extra| Array1::from_elem($len, 0.5 + extra as f32));
        let named = [("a", (&inputs[0]).into()), ("b", (&inputs[1]).into()), ("c", (&inputs[2]).into())];
        let formula = Formula::parse($formula).unwrap();
        compare(
            &format!("{} of {}", $formula, $len),
            || drop(black_box(formula.eval(&named))),
            // As an array of ours, its buffer is reused too.
            || drop(black_box(map!((&inputs[0], &inputs[1], &inputs[2]), |_, ($a, $b, $c)| $scalar).map(Array::from))),
        );
    })+};
}

fn chains(len: usize) {
    chains! { len,
        "a * b + c" => |a, b, c| a * b + c;
        "a * a + b * b + c" => |a, b, c| a * a + b * b + c;
        "c + (a**2 + b**2)" => |a, b, c| c + (a * a + b * b);
        "a * b * c" => |a, b, c| a * b * c;
        "a * (b * c)" => |a, b, c| a * (b * c);
        "(((a*.1 + b)*a + .3)*a + c)*a + .5" => |a, b, c| (((a * 0.1 + b) * a + 0.3) * a + c) * a + 0.5;
        "-((abs((a + b)*c - a) + 2)*b - c)" => |a, b, c| -((((a + b) * c - a).abs() + 2.0) * b - c);
        "(a - b)*(a + c) + (b - c)*(b + 1) - a" => |a, b, c| (a - b) * (a + c) + (b - c) * (b + 1.0) - a;
        "sqrt(a*a + b*b) / (c + 1) * a - b" => |a, b, c| (a * a + b * b).sqrt() / (c + 1.0) * a - b;
    }
}

fn narrow_columns(len: usize) {
    for dtype in [DType::Float32, DType::Float64] {
        let wide = uniform(&[len / 32, 32], dtype);
        for width in [3, 10, 27, 45] {
            let narrow = uniform(&[len / width, width], dtype);
            let case = |name| format!("{name} of {len} {dtype}, {width} columns : 32");
            compare(&case("sum"), || run(narrow.lazy().sum(0)), || run(wide.lazy().sum(0)));
            let scan = |x: &Array| run(x.lazy().cumulative_sum(0));
            compare(&case("scan"), || scan(&narrow), || scan(&wide));
        }
    }
}

/// Plans a recurrence of four times as many rounds as another.
fn planning() {
    let x = uniform(&[300, 300], DType::Float32);
    for (name, round) in [
        ("steps", "exp(X) * a + 2"),
        ("reductions", "X - mean(a * K, axis=1, keepdims=True) * a.T"),
    ] {
        let plan = |rounds: usize| {
            let terms = (0..rounds)
                .map(|k| round.replace('K', &k.to_string()).replace('X', &format!("(a + {k})")));
            let (text, x) = (Vec::from_iter(terms).join(" + "), &x);
            move || {
                black_box(Formula::parse(&text).unwrap().check(&[("a", x.view())]).unwrap());
            }
        };
        compare(&format!("planning 1000 rounds of {name} : 250"), plan(1000), plan(250));
    }
}

fn main() {
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let one_thread = Device::builder().threads(1).build().unwrap();
    let sections: [(&str, &dyn Fn()); 7] = [
        ("stencils: fused against stored after each step", &|| {
            [256, 2048].into_iter().for_each(stencils)
        }),
        ("broadcasts: fused against stored after each step", &broadcasts),
        ("graphs: fused against stored after each step", &|| {
            [256, 2000].into_iter().for_each(random_graphs)
        }),
        ("reuse of plans", &reuse),
        ("chains: a formula against `map!`, on one thread", &|| {
            one_thread.install(|| [12_288, 12_000_000].into_iter().for_each(chains))
        }),
        ("narrow arrays, on one thread", &|| {
            one_thread.install(|| [86_400, 8_640_000].into_iter().for_each(narrow_columns))
        }),
        ("planning time", &planning),
    ];
    for (title, section) in sections {
        if wanted.as_ref().is_none_or(|wanted| title.starts_with(wanted)) {
            println!("\n{title}");
            section();
        }
    }
}
