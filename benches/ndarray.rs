//! Times the cases of `peers/cases.toml` written in plain ndarray, on one thread and with rayon.

#[path = "common/cases.rs"]
mod cases;
#[path = "common/timing.rs"]
mod timing;

use std::hint::black_box;

use clap::Parser;
use ndarray::parallel::prelude::*;
use ndarray::{Array1, Array2, ArrayView, Axis, Dimension, Zip, arr0, s};
use ufunctor::{Array, Complex, Element, Formula, bf16, f16};

use cases::{Case, Result, Selection};

const PEERS: [&str; 2] = ["ndarray", "ndarray+rayon"];

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    selection: Selection,
}

struct Inputs<'a> {
    formula: &'a str,
    arrays: Vec<(&'a str, Array)>,
}

impl Inputs<'_> {
    /// A copy in memory that ndarray allocated, as its users have.
    fn get<T: Element, D: Dimension>(&self, name: &str) -> Result<ndarray::Array<T, D>> {
        let named = self.arrays.iter().find(|(own, _)| *own == name);
        let (_, array) = named.ok_or(format!("no input is named {name}"))?;
        Ok(ArrayView::try_from(array.view())?.to_owned())
    }

    /// Times both forms, once they are seen to compute the formula. This is no accuracy test.
    fn time<R: Into<Array>>(&self, forms: [&dyn Fn() -> R; 2]) -> Result<[f64; 2]> {
        let inputs: Vec<_> = self.arrays.iter().map(|(name, of)| (*name, of.view())).collect();
        let expected = Formula::parse(self.formula)?.eval(&inputs)?;
        for form in forms {
            let result: Array = form().into();
            let agree = result.lazy().isclose(&expected, 2e-2, 1e-2, true).all(..);
            if result.shape() != expected.shape() || !agree.eval()?.item::<bool>()? {
                return Err("the result differs from the formula's".into());
            }
        }
        Ok(forms.map(|form| timing::median_ns(|| drop(black_box(black_box(form)())))))
    }
}

fn time(case: &Case) -> Result<[f64; 2]> {
    let inputs = Inputs { formula: &case.formula, arrays: case.inputs()? };

    /// A `Zip` of the views, collected into a new array.
    macro_rules! zip {
        ($x:ident in $first:expr $(, $y:ident in $rest:expr)* => $body:expr) => {{
            let zip = || Zip::from($first)$(.and($rest))*;
            inputs.time([
                &|| zip().map_collect(|&$x $(, &$y)*| $body),
                &|| zip().par_map_collect(|&$x $(, &$y)*| $body),
            ])
        }};
    }
    /// The same over the one-dimensional inputs with these names.
    macro_rules! map {
        ($($x:ident: $T:ty),+ => $body:expr) => {{
            $(let $x: Array1<$T> = inputs.get(stringify!($x))?;)+
            zip!($($x in &$x),+ => $body)
        }};
    }
    let vector = |name| -> Result<Array1<f32>> { inputs.get(name) };
    let matrix = |name| -> Result<Array2<f32>> { inputs.get(name) };

    match case.label.split('/').nth(1).unwrap_or_default() {
        "exp_f32" => map!(a: f32 => a.exp()),
        "log_f32" => map!(a: f32 => a.ln()),
        "sin_f32" => map!(a: f32 => a.sin()),
        "tanh_f32" => map!(a: f32 => a.tanh()),
        "erf_f32" => map!(a: f32 => libm::erff(a)),
        "asinh_f32" => map!(a: f32 => a.asinh()),
        "pow_f32" => map!(a: f32, b: f32 => a.powf(b)),
        "atan2_f32" => map!(a: f32, b: f32 => a.atan2(b)),
        "exp_f64" | "exp_tiny" => map!(a: f64 => a.exp()),
        "log_f64" => map!(a: f64 => a.ln()),
        "sin_f64" => map!(a: f64 => a.sin()),
        "tanh_f64" => map!(a: f64 => a.tanh()),
        "pow_f64" => map!(a: f64, b: f64 => a.powf(b)),
        "exp_c64" => map!(a: Complex<f32> => a.exp()),

        "ldexp_f32" => map!(a: f32, b: i32 => libm::ldexpf(a, b)),
        "ldexp_f64" => map!(a: f64, b: i64 => libm::ldexp(a, b as i32)),
        "add_f32" | "add_tiny" => map!(a: f32, b: f32 => a + b),
        "less_f32" => map!(a: f32, b: f32 => a < b),
        "where_f32" => map!(m: bool, a: f32, b: f32 => if m { a } else { b }),
        "floordiv_i32" => map!(a: i32 => a.div_euclid(7)),
        "mod_f32" => map!(a: f32, b: f32 => a.rem_euclid(b)),
        "mul_c64" => map!(a: Complex<f32>, b: Complex<f32> => a * b),
        "mixed_add" => map!(a: i16, b: f32 => f32::from(a) + b),

        "add_f16" => map!(a: f16, b: f16 => a + b),
        "add_bf16" => map!(a: bf16, b: bf16 => a + b),
        "exp_f16" => map!(a: f16 => f16::from_f32(a.to_f32().exp())),
        "tanh_bf16" => map!(a: bf16 => bf16::from_f32(a.to_f32().tanh())),
        "f32_to_f16" => map!(a: f32 => f16::from_f32(a)),
        "f32_to_bf16" => map!(a: f32 => bf16::from_f32(a)),
        "u8_to_f32" => map!(a: u8 => f32::from(a)),

        "transposed" => {
            let (a, b) = (matrix("a")?, matrix("b")?);
            zip!(a in &a, b in b.t() => a + b)
        }
        "row" => {
            let (a, b) = (matrix("a")?, vector("b")?);
            let b = b.broadcast(a.dim()).ok_or("b does not broadcast")?;
            zip!(a in &a, b in b => a + b)
        }
        "column" => {
            let (a, b) = (matrix("a")?, matrix("b")?);
            let b = b.broadcast(a.dim()).ok_or("b does not broadcast")?;
            zip!(a in &a, b in b => a * b)
        }
        "stepped" => {
            let a = vector("a")?;
            zip!(a in a.slice(s![..;2]) => a.exp())
        }
        "channels" => {
            let (a, b): (Array2<u8>, _) = (inputs.get("a")?, vector("b")?);
            let b = b.broadcast(a.dim()).ok_or("b does not broadcast")?;
            zip!(a in &a, b in b => f32::from(a) - b)
        }

        "axpby" => map!(a: f32, b: f32, c: f32 => 2.0 * a + 3.0 * b * c),
        "gelu" => {
            map!(a: f32 => 0.5 * a * (1.0 + (0.797_884_6 * (a + 0.044715 * a * a * a)).tanh()))
        }
        "adam" => map!(w: f32, m: f32, v: f32, g: f32 => {
            w - 0.001 * (0.9 * m + 0.1 * g) / ((0.999 * v + 0.001 * g * g).sqrt() + 1e-8)
        }),
        "haversine" => map!(a: f64, b: f64, c: f64, d: f64 => {
            let (north, east) = (((c - a) / 2.0).sin(), ((d - b) / 2.0).sin());
            12742.0 * (north.powi(2) + a.cos() * c.cos() * east.powi(2)).sqrt().asin()
        }),
        "ndvi" => map!(a: i16, b: i16 => {
            let (a, b) = (f32::from(a), f32::from(b));
            if a + b > 0.0 { (a - b) / (a + b) } else { 0.0 }
        }),

        "sum_f32" => {
            let a = vector("a")?;
            inputs.time([&|| arr0(a.sum()), &|| arr0(parts(&a).map(|part| part.sum()).sum())])
        }
        "max_f32" => {
            let a = vector("a")?;
            let max = |a: ArrayView<f32, _>| a.fold(f32::MIN, |most, &a| most.max(a));
            let parallel = || arr0(parts(&a).map(max).reduce(|| f32::MIN, f32::max));
            inputs.time([&|| arr0(max(a.view())), &parallel])
        }
        "sum_axis0" => {
            let a = matrix("a")?;
            let sums = || parts(&a).map(|rows| rows.sum_axis(Axis(0)));
            let parallel = || sums().reduce_with(|a, b| a + b).unwrap_or_default();
            inputs.time([&|| a.sum_axis(Axis(0)), &parallel])
        }
        "squared_err" => {
            let (a, b) = (vector("a")?, vector("b")?);
            // A running float32 sum of millions of terms would lose most of its digits.
            let add = |sum: f64, a: &f32, b: &f32| sum + f64::from((a - b).powi(2));
            let zip = || Zip::from(&a).and(&b);
            let parallel = || arr0(zip().par_fold(|| 0.0, add, |a, b| a + b));
            inputs.time([&|| arr0(zip().fold(0.0, add)), &parallel])
        }
        _ => Err("benches/ndarray.rs has no code for this case".into()),
    }
}

/// A few parts for each thread, split along the first axis.
fn parts<D: ndarray::RemoveAxis>(
    array: &ndarray::Array<f32, D>,
) -> impl ParallelIterator<Item = ArrayView<'_, f32, D>> {
    let len = array.len_of(Axis(0)).div_ceil(4 * rayon::current_num_threads());
    array.axis_chunks_iter(Axis(0), len.max(1)).into_par_iter()
}

fn main() -> Result<()> {
    for case in Arguments::parse().selection.cases()? {
        let times = time(&case);
        for (index, peer) in PEERS.into_iter().enumerate() {
            match &times {
                Ok(ns) => timing::report(&case.label, peer, ns[index]),
                Err(why) => println!(
                    "{}",
                    serde_json::json!({ "case": case.label, "peer": peer, "skipped": why.to_string() })
                ),
            }
        }
    }
    Ok(())
}
