//! The page `docs/accuracy.md`.

use ufunctor::{DType, Precision};

use crate::Measurement;

const TEMPLATE: &str = include_str!("template.md");

/// Each family, and its functions.
const FAMILIES: [(&str, &str); 11] = [
    (
        "Arithmetic, `sqrt`, `fma`, rounding",
        "add subtract multiply divide sqrt fma ldexp fmod rint",
    ),
    ("Exponentials", "exp exp2 exp10 expm1"),
    ("Logarithms", "log log2 log10 log1p"),
    ("Powers and roots", "pow powr pown rootn cbrt rsqrt hypot"),
    ("Trigonometric, and inverses", "sin cos tan sincos asin acos atan atan2"),
    ("In multiples of π", "sinpi cospi tanpi asinpi acospi atanpi atan2pi"),
    ("Hyperbolic, and inverses", "sinh cosh tanh asinh acosh atanh"),
    ("Error functions", "erf erfc erfcx erfinv erfcinv ndtr ndtri log_ndtr"),
    ("Gamma, Bessel and `sinc`", "sinc gamma lgamma lgamma_r digamma i0 i0e i1 i1e"),
    ("Logistic and entropy", "logaddexp logaddexp2 sigmoid logit log_sigmoid xlogy xlog1py entr"),
    (
        "Activations",
        "relu relu6 leaky_relu elu selu gelu gelu_tanh silu mish softplus softsign hardsigmoid \
         hardswish hardtanh tanhshrink",
    ),
];

/// Each column, with its types and its tier.
const COLUMNS: [(&str, &[DType], Precision); 5] = {
    use DType::*;
    [
        ("float32", &[Float32], Precision::Strict),
        ("float64", &[Float64], Precision::Strict),
        ("Relaxed", &[Float32, Float64], Precision::Relaxed),
        ("16 and 8 bits", &[Float16, BFloat16, Float8E4M3, Float8E5M2], Precision::Strict),
        ("Complex", &[Complex64, Complex128], Precision::Strict),
    ]
};

/// The page for these measurements.
pub fn render(measurements: &[Measurement]) -> String {
    let titles = COLUMNS.map(|(title, ..)| title).join(" | ");
    let mut table = format!("| Family | {titles} |\n|---|{}", "--:|".repeat(COLUMNS.len()));
    for (family, functions) in FAMILIES {
        let of_family =
            |one: &&Measurement| functions.split_whitespace().any(|name| name == one.function);
        let cells = COLUMNS.map(|(_, types, tier)| {
            // A function without relaxed code has its strict error there.
            let is_of_tier = |one: &&Measurement| {
                [Precision::Strict, tier].iter().any(|of| of.to_string() == one.precision)
            };
            let is_of_types =
                |one: &&Measurement| types.iter().any(|dtype| dtype.name() == one.dtype);
            let is_complex_power =
                |one: &Measurement| one.function == "pow" && types[0].is_complex();
            cell(
                measurements
                    .iter()
                    .filter(of_family)
                    .filter(is_of_tier)
                    .filter(is_of_types)
                    .filter(|one| !is_complex_power(one)),
            )
        });
        table += &format!("\n| {family} | {} |", cells.join(" | "));
    }
    TEMPLATE.replace("$table", &table)
}

fn cell<'a>(measurements: impl Iterator<Item = &'a Measurement>) -> String {
    // Cutting the digits off keeps 0.9996 from reading as 1.
    let worst = measurements.map(|one| one.error).reduce(f64::max);
    worst.map_or_else(String::new, |error| format!("{:.2}", (error * 100.0).floor() / 100.0))
}
