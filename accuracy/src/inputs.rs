//! Operands: special values, random bits, and the places where functions are hard to get right.

use std::f64::consts::{FRAC_PI_2, LN_2, LN_10};

use anyhow::Result;
use fastrand::Rng;
use ufunctor::{Array, Complex, DType};

use crate::format::Format;
use crate::subject::{Subject, cast};

/// The values of the real float type `dtype` that have these bits.
pub fn from_bits(dtype: DType, bits: impl Iterator<Item = u32>) -> Result<Array> {
    let unsigned: Vec<u32> = bits.collect();
    let unsigned = Array::from_shape_vec(&[unsigned.len()], unsigned)?;
    let same_size = match dtype.size() {
        1 => cast(&unsigned, DType::Uint8)?,
        2 => cast(&unsigned, DType::Uint16)?,
        _ => unsigned,
    };
    Ok(same_size.reinterpret(dtype)?)
}

/// Every combination of operands, for a subject whose operands have 16 bits between them.
pub fn all(subject: &Subject) -> Result<Vec<Array>> {
    let (count, width) = (1u32 << subject.input_bits(), subject.dtype.bits());
    let operand = |index| from_bits(subject.dtype, (0..count).map(|bits| bits >> (index * width)));
    (0..subject.op.inputs() as u32).map(operand).collect()
}

/// Combinations of special values, and then `count` seeded random ones.
pub fn sample(subject: &Subject, count: usize) -> Result<Vec<Array>> {
    let parts = subject.parts();
    let mut source = Source { rng: Rng::with_seed(0), format: Format::of(subject.dtype) };
    let mut rows = source.special_rows(parts);
    rows.extend((0..count).map(|_| source.row(parts)));

    let mut first_part = 0;
    let mut operand = |(index, &dtype): (usize, &DType)| {
        let (part, shape) = (first_part, [rows.len()]);
        first_part += 1 + usize::from(dtype.is_complex());
        let is_exponent = subject.name() == "pow" && index == 1;
        let mask = dtype.iinfo().filter(|_| is_exponent).map_or(-1, |range| range.max as i64);
        let mut integer = || source.integer(dtype) & mask;
        let rows = rows.iter();
        let wide = match (dtype.finfo().is_some(), dtype.is_complex()) {
            (true, false) => Array::from_shape_vec(&shape, rows.map(|row| row[part]).collect()),
            (true, true) => {
                let complex = |row: &Row| Complex::new(row[part], row[part + 1]);
                Array::from_shape_vec(&shape, rows.map(complex).collect())
            }
            (false, false) => Array::from_shape_vec(&shape, rows.map(|_| integer()).collect()),
            (false, true) => {
                let complex = |_| Complex::new(integer(), integer());
                Array::from_shape_vec(&shape, rows.map(complex).collect())
            }
        };
        cast(&wide?, dtype)
    };
    subject.operand_types.iter().enumerate().map(&mut operand).collect()
}

/// The real parts of all operands of one call, of which there are at most six.
type Row = [f64; 6];

struct Source {
    rng: Rng,
    format: Format,
}

impl Source {
    /// Special magnitudes, the most telling first.
    fn specials(&self) -> Vec<f64> {
        let (format, eps) = (self.format, self.format.eps);
        let ends = [0.0, f64::INFINITY, f64::NAN, 1.0, format.max, format.least, 2.0, 0.5, 3.0];
        let more = [format.least_normal, 1.0 + eps, 1.0 - eps / 2.0, 1.5, 2.5, 8.0, 10.0, 27.0];
        let whole =
            [0.5 - eps / 4.0, 1.0 / eps, 1.0 / eps + 1.0, 2.0 / eps, 0.5 / eps + 0.5, 100.0];
        [&ends[..], &more, &whole].concat()
    }

    /// All combinations of as many signed special values as keep the rows to a few thousand.
    fn special_rows(&self, parts: usize) -> Vec<Row> {
        let signed: Vec<f64> = self.specials().into_iter().flat_map(|x| [x, -x]).collect();
        let base = signed.len().min([46, 34, 14, 7, 4, 4][parts - 1]);
        let row =
            |index: usize| std::array::from_fn(|part| signed[index / base.pow(part as u32) % base]);
        (0..base.pow(parts as u32)).map(row).collect()
    }

    /// Values of which the later are often related to the earlier, so that they cancel or divide.
    fn row(&mut self, parts: usize) -> Row {
        let mut row = Row::default();
        for part in 0..parts {
            row[part] =
                if part > 0 && self.rng.bool() { self.related(&row[..part]) } else { self.real() };
        }
        if self.rng.bool() {
            row[..parts].reverse();
        }
        row
    }

    fn related(&mut self, earlier: &[f64]) -> f64 {
        let (first, last) = (earlier[0], earlier[earlier.len() - 1]);
        let centre = match self.rng.u8(..8) {
            0 | 1 => earlier[self.rng.usize(..earlier.len())],
            2 => last * self.uniform(4.0),
            3 => last * (self.rng.u64(..) >> self.rng.u8(..64)) as f64,
            4 => first * last,
            // On the unit circle, a power that spans the range, and a sum of exponentials near one.
            5 => (1.0 - last * last).sqrt(),
            6 => self.uniform(1.1 * self.format.max.ln()) / libm::log(last.abs()),
            _ => libm::log(-libm::expm1(-last.abs())),
        };
        self.near(centre)
    }

    fn real(&mut self) -> f64 {
        let format = self.format;
        match self.rng.u8(..16) {
            0..4 => self.with_exponent(format.least_exponent, libm::ilogb(format.max)),
            4..6 => self.with_exponent(-format.digits - 2, format.digits + 2),
            6..11 => {
                let limit = [1.0, 2.0, 6.0, 30.0, 1.1 * format.max.ln()][self.rng.usize(..5)];
                self.uniform(limit)
            }
            _ => {
                let centre = self.hard_place();
                self.near(centre)
            }
        }
    }

    fn hard_place(&mut self) -> f64 {
        let format = self.format;
        let end = [format.max, format.least_normal, format.least][self.rng.usize(..3)];
        let ln_end = libm::log(end).abs();
        let edges =
            [end, end.sqrt(), ln_end, ln_end + LN_2, ln_end / LN_2, ln_end / LN_10, ln_end.sqrt()];
        match self.rng.u8(..8) {
            0 | 1 => 1.0,
            2 => f64::from(self.rng.u8(..) >> self.rng.u8(..8)) / 2.0,
            3 | 4 => (self.rng.u64(..) >> self.rng.u8(16..64)) as f64 * FRAC_PI_2,
            // The float64 nearest to a multiple of π/2, and the root of digamma.
            5 => [libm::ldexp(6381956970095103.0, 797), 1.4616321449683623, 0.0, 2.0]
                [self.rng.usize(..4)],
            _ => edges[self.rng.usize(..edges.len())],
        }
    }

    /// Either sign of `centre`, exactly or off by anything from a rounding error to a quarter.
    fn near(&mut self, centre: f64) -> f64 {
        let offset = self.with_exponent(-self.format.digits - 8, -3);
        let moved = centre + centre * offset;
        if self.rng.bool() { moved } else { -moved }
    }

    /// Random bits, with an exponent in this range.
    fn with_exponent(&mut self, low: i32, high: i32) -> f64 {
        let signed_fraction = f64::from_bits(self.rng.u64(..) & !(0x7ff << 52) | 1f64.to_bits());
        libm::ldexp(signed_fraction, self.rng.i32(low..=high))
    }

    fn uniform(&mut self, limit: f64) -> f64 {
        (2.0 * self.rng.f64() - 1.0) * limit
    }

    /// An integer that wraps to one of `dtype`: of any length, or near zero or an end of the range.
    fn integer(&mut self, dtype: DType) -> i64 {
        let Some(range) = dtype.iinfo() else { return self.rng.bool().into() };
        match self.rng.u8(..8) {
            0 | 1 => self.rng.i64(-2..=2),
            2 => (range.max as i64).wrapping_add(self.rng.i64(-1..=2)),
            3 => self.rng.i64(-2200..=2200) >> self.rng.u8(..6),
            4 => self.rng.i64(..),
            _ => self.rng.i64(..) >> self.rng.u32(64 - range.bits..64),
        }
    }
}
