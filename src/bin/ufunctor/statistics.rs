//! What `ls --stats` says of an array.

use serde_json::Value;
use ufunctor::{Array, DType, Formula, Result};

use crate::meter::Meter;

pub const NAMES: [&str; 6] = ["min", "max", "mean", "std", "nan", "inf"];

/// One for each of the names, or null where there is none.
pub type Statistics = [Value; NAMES.len()];

pub struct Formulas {
    plain: Formula,
    finite: Formula,
    counts: Formula,
}

impl Formulas {
    pub fn new() -> Result<Self> {
        let counts = "count_nonzero(isnan(x)), count_nonzero(isinf(x) & ~isnan(x))";
        let finite = "v = where(isfinite(x), astype(x, float64), nan); nanmin(v), nanmax(v), nanmean(v), nanstd(v)";
        Ok(Self {
            plain: "v = astype(x, float64); min(x), max(x), mean(v), std(v)".parse()?,
            finite: format!("{finite}, {counts}").parse()?,
            counts: counts.parse()?,
        })
    }

    /// Complex numbers have no order, so they get only the counts.
    pub fn of(&self, array: &Array, meter: &Meter) -> Result<Statistics> {
        let array =
            if array.dtype() == DType::Bool { &array.reinterpret(DType::Uint8)? } else { array };
        let run = |formula| {
            meter
                .eval(formula, &[("x", array.view())])?
                .iter()
                .map(json_of)
                .collect::<Result<Vec<_>>>()
        };
        let (nothing, zeros) = (vec![Value::Null; 4], vec![Value::from(0); 2]);
        let all = match () {
            _ if array.is_empty() => [nothing, zeros].concat(),
            _ if array.dtype().is_complex() => [nothing, run(&self.counts)?].concat(),
            // A NaN or an infinity shows in the extremes, and most arrays have none.
            _ => match run(&self.plain)? {
                plain if plain[..2].contains(&Value::Null) => run(&self.finite)?,
                plain => [plain, zeros].concat(),
            },
        };
        Ok(all.try_into().expect("there is one for each name"))
    }
}

/// It is null unless the number is finite.
fn json_of(number: &Array) -> Result<Value> {
    Ok(match number.dtype() {
        DType::Uint64 => number.item::<u64>()?.into(),
        dtype if dtype.is_integer() => number.item::<i64>()?.into(),
        _ => number.item::<f64>()?.into(),
    })
}
