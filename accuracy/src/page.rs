//! The page `docs/accuracy.md`.

use ufunctor_kernels::registry;

use crate::Measurement;

const INTRODUCTION: &str = include_str!("introduction.md");

/// The page for these measurements.
pub fn render(measurements: &[Measurement]) -> String {
    let mut page = String::from(INTRODUCTION);
    let narrow = ["float16", "bfloat16", "float8_e4m3fn", "float8_e5m2"];
    let complex = ["complex64", "complex128", "complex32", "bcomplex32"];
    for (title, types, relaxed) in [
        ("float32 and float64", &["float32", "float64"][..], false),
        (
            "The relaxed tier, where it has code of its own",
            &["float32", "float64", "complex64", "complex128"],
            true,
        ),
        ("16-bit and 8-bit floats", &narrow, false),
        ("Complex floats", &complex, false),
    ] {
        let of_tier: Vec<_> = measurements.iter().filter(|one| one.relaxed == relaxed).collect();
        page += &format!("\n## {title}\n\n{}", table(&of_tier, types));
    }
    page
}

/// A row for each function with some error on one of `types`, and a list of the others.
fn table(measurements: &[&Measurement], types: &[&str]) -> String {
    let is_measured = |dtype: &&str| measurements.iter().any(|one| one.dtype == *dtype);
    let types: Vec<&str> = types.iter().copied().filter(is_measured).collect();
    let mut text =
        format!("| Function | {} |\n|---|{}\n", types.join(" | "), "---|".repeat(types.len()));
    let mut errorless = Vec::new();
    for name in registry::all().map(|op| op.signature().name) {
        let find = |dtype: &&str| {
            measurements.iter().find(|one| one.function == name && one.dtype == *dtype)
        };
        let row: Vec<_> = types.iter().map(find).collect();
        if row.iter().flatten().any(|one| one.error > 0.0) {
            let cells: Vec<_> =
                row.iter().map(|one| one.map_or_else(String::new, |one| cell(one))).collect();
            text += &format!("| `{name}` | {} |\n", cells.join(" | "));
        } else if row.iter().any(Option::is_some) {
            errorless.push(format!("`{name}`"));
        }
    }
    if !errorless.is_empty() {
        text += &format!("\nNo error at any input tried: {}.\n", errorless.join(", "));
    }
    text
}

fn cell(measurement: &Measurement) -> String {
    let Measurement { error, bound, input, inputs, .. } = measurement;
    let place = if *error > 0.0 { format!(" at `{input}`") } else { String::new() };
    let tried = if measurement.exhaustive { "all".into() } else { format!("{}k", inputs / 1000) };
    let verdict = if measurement.holds() { "" } else { " **past its bound**" };
    // Cutting the digits off keeps 0.9996 from reading as 1.
    format!("{:.3} / {bound}{place} ({tried}){verdict}", (error * 1000.0).floor() / 1000.0)
}
