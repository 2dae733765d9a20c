//! How far the values of two arrays of one shape are apart, whatever their types.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use ufunctor::{Array, DType, Formula, Result};

use crate::meter::Meter;

pub struct Distance {
    /// It is infinite if a NaN or an infinity meets anything else.
    pub max_abs: f64,
    /// The elements that are not within the tolerances.
    pub count: i64,
}

pub struct Ruler {
    rtol: f64,
    atol: f64,
    formulas: HashMap<[DType; 2], Formula>,
}

impl Ruler {
    pub fn new(rtol: f64, atol: f64) -> Self {
        Self { rtol, atol, formulas: HashMap::new() }
    }

    /// The relative tolerance is of `b`, as in NumPy's `isclose`.
    pub fn measure(&mut self, a: &Array, b: &Array, meter: &Meter) -> Result<Distance> {
        let formula = match self.formulas.entry([a.dtype(), b.dtype()]) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                place.insert(formula([a.dtype(), b.dtype()], self.rtol, self.atol).parse()?)
            }
        };
        let results = meter.eval(formula, &[("a", a.view()), ("b", b.view())])?;
        Ok(Distance { max_abs: results[0].item()?, count: results[1].item()? })
    }
}

fn formula(types: [DType; 2], rtol: f64, atol: f64) -> String {
    // Float64 cannot hold a 64-bit integer, so the low bits of one go apart.
    let is_long = |dtype: DType| matches!(dtype, DType::Int64 | DType::Uint64);
    let [a, b] = [("a", types[0]), ("b", types[1])].map(|(name, dtype)| match dtype {
        _ if is_long(dtype) => format!(
            "low = {name} & 2047; low_{name} = astype(low, float64); high_{name} = astype({name} - low, float64)"
        ),
        _ if dtype.is_complex() => format!("low_{name} = 0; high_{name} = astype({name}, complex128)"),
        _ => format!("low_{name} = 0; high_{name} = astype({name}, float64)"),
    });
    let lows = if types.into_iter().any(is_long) { " + (low_a - low_b)" } else { "" };
    format!(
        "{a}; {b}
        d = abs(high_a - high_b{lows})
        is_same = (high_a == high_b) | isnan(high_a) & isnan(high_b)
        d = where(isnan(d), where(is_same, 0.0, inf), d)
        max(d), count_nonzero((d > {atol:?} + {rtol:?} * abs(high_b + low_b)) | isinf(d))"
    )
}
