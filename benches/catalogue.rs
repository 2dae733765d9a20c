//! Prints a suite file with a case for every built-in function and each of its main types.

use clap::Parser;
use ufunctor::DType::{self, *};
use ufunctor::{Device, Precision};
use ufunctor_kernels::registry::{self, Op};

const INPUTS: [&str; 3] = ["a", "b", "c"];

#[derive(Parser)]
struct Arguments {
    /// Print the names of the functions that have a relaxed form instead
    #[arg(long)]
    relaxed: bool,
    /// Print only what the correctly rounded tier covers, at a size that stays in the cache
    #[arg(long)]
    rounded: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// The type and range of an operand, chosen so that results are finite and varied.
fn operand(function: &str, position: usize, dtype: DType) -> (DType, &'static str) {
    let range = match (function, position) {
        ("where", 0) => return (Bool, "0 2"),
        ("ldexp", 1) => return (Int32, "-30 30"),
        ("pown" | "rootn", 1) => return (Int64, "3 9"),
        ("upsample", 1) => return (Uint32, "0 10000"),
        ("bitwise_left_shift" | "bitwise_right_shift", 1) => "0 31",
        _ if dtype.finfo().is_none() => "-10000 10000",
        _ if dtype.is_complex() => "-2 2",
        ("log" | "log2" | "log10" | "log1p" | "sqrt" | "rsqrt" | "entr", _) => "0.001 1000",
        ("xlogy" | "xlog1py", 1) => "0.001 1000",
        ("pow" | "float_power" | "powr" | "rootn", 0) | ("gamma" | "lgamma" | "digamma", _) => {
            "0.1 20"
        }
        ("floor_divide" | "remainder" | "fmod" | "divmod", 1) => "0.5 10",
        ("asin" | "acos" | "asinpi" | "acospi" | "atanh" | "erfinv", _) => "-0.999 0.999",
        ("logit" | "ndtri", _) | ("lerp", 2) => "0.001 0.999",
        ("erfcinv", _) => "0.001 1.999",
        ("acosh", _) => "1 100",
        ("clip", 1) => "-4 0",
        ("clip", 2) => "0 4",
        _ => "-5 5",
    };
    (dtype, range)
}

/// The function's line of the suite, if it is defined on the type.
fn case(op: &Op, dtype: DType) -> Option<String> {
    let (name, inputs) = (op.signature().name, &INPUTS[..op.inputs()]);
    let (types, ranges): (Vec<_>, Vec<_>) =
        (0..inputs.len()).map(|position| operand(name, position, dtype)).unzip();
    Device::current().error_bound(name, &types).ok()?;
    let mut fields = vec![format!("formula = \"{name}({})\"", inputs.join(", "))];
    for ((input, dtype), range) in inputs.iter().zip(types).zip(ranges) {
        fields.push(format!("{input} = \"{dtype} {range}\""));
    }
    Some(format!("{name}_{dtype} = {{ {} }}", fields.join(", ")))
}

fn has_relaxed_form(op: &Op) -> bool {
    [Float32, Float64].into_iter().any(|dtype| {
        op.error_bound(dtype, Precision::Relaxed) > op.error_bound(dtype, Precision::Strict)
    })
}

fn main() {
    let Arguments { relaxed, rounded, .. } = Arguments::parse();
    if relaxed {
        for op in registry::all().filter(|op| has_relaxed_form(op)) {
            println!("{}", op.signature().name);
        }
        return;
    }
    let (size, group) = if rounded { (16384, "rounding_torch") } else { (65536, "catalogue") };
    println!("sizes = [{size}]\n\n[{group}]");
    for op in registry::all() {
        let takes_floats = case(op, Float32).is_some();
        let types: &[_] =
            if takes_floats { &[Float32, Float64, Complex64] } else { &[Int32, Int64] };
        let is_wanted = |&&dtype: &&DType| !rounded || op.rounds_correctly(dtype);
        for line in types.iter().filter(is_wanted).filter_map(|&dtype| case(op, dtype)) {
            println!("{line}");
        }
    }
}
