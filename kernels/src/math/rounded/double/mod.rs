//! The float64 functions. Each estimates in double words, with a table, and settles a doubt by an exponential.
//!
//! Of 2⁶⁴ arguments, chance puts the hardest result about 2⁻¹¹⁷ of its size from a midpoint. Near 0 and 1 the
//! first terms of a series can cancel, which brings that to 2⁻¹⁶⁰. The comparisons here resolve 2⁻²³⁰ of an exponential,
//! and 2⁻¹⁷⁵ of the least logarithm.

mod exponential;
mod logarithm;

use crate::element::Real;
use crate::isa::LANES;
use crate::math::Math;
use crate::math::coefficients::rounded_double::{EXP_ROWS, LOG_ROWS};
use crate::math::generic::is_single;

/// A row of a table, and the float whose low byte picked it.
#[derive(Clone, Copy)]
struct Row {
    key: f64,
    words: [f64; 2],
}

impl Row {
    #[inline(always)]
    fn of(table: &[[f64; 2]; 256], key: f64) -> Self {
        Self { key, words: table[usize::from(key.to_bits() as u8)] }
    }
}

/// Defines each function from three of its file's: the key of its row, the trial of the same name, and what
/// chooses between the ends.
macro_rules! from_rows {
    ($($file:ident, $table:ident: $($name:ident($key:ident, $choose:ident)),+;)+) => {
        $($(
            #[inline(always)]
            pub(crate) fn $name(m: &Math, x: f64) -> f64 {
                let row = Row::of(&$table, $file::$key(m, x));
                $file::$name(m, x, row).or_choose(m, |ends| $file::$choose(x, ends))
            }
        )+)+

        /// The same functions on a screened block of either type. Finding all the slow keys first keeps
        /// independent work in the CPU's reach.
        pub(crate) mod blocks {
            use super::*;

            $($(
                #[inline(always)]
                pub(crate) fn $name<T: Real>(m: &Math, xs: &[T; LANES]) -> [T; LANES] {
                    let (mut keys, mut results, mut differences) = ([0.0; LANES], [T::ZERO; LANES], 0);
                    if const { is_single::<T>() } {
                        for lane in 0..LANES {
                            results[lane] = m.$name(xs[lane]);
                        }
                        return results;
                    }
                    for lane in 0..LANES {
                        keys[lane] = $file::$key(m, xs[lane].to_f64());
                    }
                    for lane in 0..LANES {
                        let x = xs[lane].to_f64();
                        let key = if $file::KEY_IS_SLOW { keys[lane] } else { $file::$key(m, x) };
                        let [low, high] = $file::$name(m, x, Row::of(&$table, key)).ends();
                        results[lane] = T::lit(low);
                        differences |= low.to_bits() ^ high.to_bits();
                    }
                    m.rare(differences != 0);
                    results
                }
            )+)+
        }
    };
}

from_rows! {
    exponential, EXP_ROWS: exp(exp_key, choose_exp), exp2(exp2_key, choose_exp2), exp10(exp10_key, choose_exp10);
    logarithm, LOG_ROWS: log(key, choose_log), log2(key, choose_log2), log10(key, choose_log10), log1p(log1p_key, choose_log1p);
}
