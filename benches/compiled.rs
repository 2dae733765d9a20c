//! Times the suites' cases with each run of cheap steps written as one functor, and so compiled into
//! one loop. That is the most that a JIT could gain.

#[path = "common/cases.rs"]
mod cases;
#[path = "common/timing.rs"]
mod timing;

use std::hint::black_box;

use clap::Parser;
use ufunctor::{Formula, Math, Operation, functor};

use cases::{Case, Result, Selection};

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    selection: Selection,
}

macro_rules! loops {
    ($m:ident; $($Type:ident $name:ident($($x:ident: $T:ty),+) -> $Out:ty $body:block)+) => {
        $(
            struct $Type;

            functor! {
                impl $Type {
                    fn $name(&self, $m: &Math, $($x: $T),+) -> $Out {
                        let _ = $m;
                        $body
                    }
                }
            }
        )+

        fn loops() -> Vec<Operation> {
            vec![$($Type.into()),+]
        }
    };
}

loops! { m;
    Axpby axpby(a: f32, b: f32, c: f32) -> f32 { 2.0 * a + 3.0 * b * c }
    GeluIn gelu_in(a: f32) -> f32 { 0.797_884_6 * (a + 0.044715 * a * a * a) }
    GeluOut gelu_out(a: f32, t: f32) -> f32 { 0.5 * a * (1.0 + t) }
    Adam adam(w: f32, mean: f32, v: f32, g: f32) -> f32 {
        w - 0.001 * (0.9 * mean + 0.1 * g) / (m.sqrt(0.999 * v + 0.001 * g * g) + 1e-8)
    }
    HalfGap half_gap(a: f64, b: f64) -> f64 { (a - b) / 2.0 }
    Chord chord(s: f64, a: f64, c: f64, t: f64) -> f64 { m.sqrt(s * s + a * c * (t * t)) }
    Ndvi ndvi(a: i16, b: i16) -> f32 {
        let (x, y) = (f32::from(a), f32::from(b));
        if a.wrapping_add(b) > 0 { (x - y) / (x + y) } else { 0.0 }
    }
    SquaredGap squared_gap(a: f32, b: f32) -> f32 { (a - b) * (a - b) }
    Affine affine(a: f32, mean: f32, spread: f32, g: f32, b: f32) -> f32 { (a - mean) / spread * g + b }
    Quantise quantise(a: f32, scale: f32) -> f32 { (a / scale).round_ties_even() + 1000.0 }
    Standardise standardise(a: f64, mean: f64, spread: f64) -> f64 { (a - mean) / spread }
    Between between(a: f32) -> bool { (a > 0.25) & (a < 0.75) }
    Pull pull(mass: f64, x: f64, u: f64, y: f64, v: f64) -> f64 {
        mass / m.sqrt((x - u) * (x - u) + (y - v) * (y - v) + 0.01)
    }
    Heat heat(a: f64, down: f64, up: f64, right: f64, left: f64) -> f64 {
        a + 0.2 * (down + up + right + left - 4.0 * a)
    }
    Rotate rotate(a: f32, c: f32, b: f32, s: f32) -> f32 { a * c + b * s }
    Grey grey(r: u8, g: u8, b: u8) -> f32 {
        0.299 * f32::from(r) + 0.587 * f32::from(g) + 0.114 * f32::from(b)
    }
    Gate gate(a: f32, e: f32, b: f32) -> f32 { a / (1.0 + e) * b }
    Polynomial polynomial(a: f64) -> f64 {
        ((((((0.1 * a + 0.2) * a - 0.3) * a + 0.4) * a - 0.5) * a + 0.6) * a - 0.7) * a + 0.8
    }
    Huber huber(a: f32, b: f32) -> f32 {
        let gap = a - b;
        if m.abs(gap) < 1.0 { 0.5 * gap * gap } else { m.abs(gap) - 0.5 }
    }
    Mix mix(a: i32, b: i32) -> i32 { ((a ^ (a >> 7)).wrapping_mul(31).wrapping_add(b << 3) ^ (b >> 2)) & 65535 }
    Below below(a: f32) -> f32 { -m.abs(a) }
    Loss loss(a: f32, t: f32, soft: f32) -> f32 { m.maximum(a, 0.0 * a) - a * t + soft }
}

fn in_loops(case: &Case) -> Option<&'static str> {
    Some(match case.label.split('/').nth(1)? {
        "axpby" => "axpby(a, b, c)",
        "gelu" => "gelu_out(a, tanh(gelu_in(a)))",
        "adam" => "adam(w, m, v, g)",
        "haversine" => {
            "12742 * asin(chord(sin(half_gap(c, a)), cos(a), cos(c), sin(half_gap(d, b))))"
        }
        "ndvi" => "ndvi(a, b)",
        "squared_err" => "sum(squared_gap(a, b))",
        "layer_norm" => {
            "affine(a, mean(a, -1, keepdims=True), sqrt(var(a, -1, keepdims=True) + 1e-5), g, b)"
        }
        "quantise_groups" => "astype(quantise(a, amax(abs(a), -1, keepdims=True) / 7), int16)",
        "standardise" => "standardise(a, mean(a, 0), std(a, 0))",
        "count" => "count_nonzero(between(a))",
        "distances" => "sqrt(sum(squared_gap(a[:, None], b), -1))",
        "potential" => "sum(pull(m, x[:, None], x, y[:, None], y), 1)",
        "heat" => "heat(a[1:-1, 1:-1], a[2:, 1:-1], a[:-2, 1:-1], a[1:-1, 2:], a[1:-1, :-2])",
        "rotary" => "rotate(a, c, concat([-a[..., 32:], a[..., :32]], -1), s)",
        "grey" => "grey(a[:, 0], a[:, 1], a[:, 2])",
        "swiglu" => "gate(a, exp(-a), b)",
        "polynomial" => "polynomial(a)",
        "piecewise" => "huber(a, b)",
        "bits" => "mix(a, b)",
        "cross_entropy" => "mean(loss(a, t, log1p(exp(below(a)))))",
        _ => return None,
    })
}

fn main() -> Result<()> {
    for case in Arguments::parse().selection.cases()? {
        let Some(text) = in_loops(&case) else { continue };
        let arrays = case.inputs()?;
        let inputs: Vec<_> = arrays.iter().map(|(name, array)| (*name, array.view())).collect();
        let both = [Formula::parse(&case.formula)?, Formula::parse_with(text, &loops())?];
        if both[0].eval(&inputs)? != both[1].eval(&inputs)? {
            return Err(format!("{}: the loops compute something else", case.label).into());
        }
        let label = format!("compiled/{}", case.label.split_once('/').unwrap_or_default().1);
        for _ in 0..2 {
            for (formula, name) in both.iter().zip(["ufunctor", "one loop"]).rev() {
                let ns = timing::median_ns(|| drop(black_box(formula.eval(black_box(&inputs)))));
                timing::report(&label, name, ns);
            }
        }
    }
    Ok(())
}
