//! Finding values in sorted tables.

use ufunctor_kernels::loops::lookup::KEY_TYPES;
use ufunctor_kernels::registry::exact;
use ufunctor_kernels::search::Search;

use super::check_vector;
use crate::array::extended::{Ends, Span};
use crate::array::reindex::{Reindex, Subscript};
use crate::ir::Value;
use crate::typing::untyped::Statistic;
use crate::typing::{Lowered, Lowering};
use crate::{Casting, DType, Result, bail};

/// Where [`searchsorted`](crate::searchsorted) places a key among the entries that equal it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// Before them.
    Left,
    /// After them.
    Right,
}

/// The first type that can be searched and that holds `dtype`.
pub(super) fn key_type(dtype: DType) -> Result<DType> {
    match KEY_TYPES.into_iter().find(|&key| dtype.can_cast(key, Casting::Safe)) {
        Some(key) => Ok(key),
        None => bail!(Type, "only real values can be searched for, not {dtype}"),
    }
}

impl Lowering<'_> {
    /// The int64 place of each key in a sorted vector. They are compared in their common type.
    pub(super) fn search(&mut self, sorted: &Value, keys: &Value, how: Search) -> Result<Value> {
        let dtype = key_type(self.common_type(&[sorted.dtype(), keys.dtype()]))?;
        if sorted.len() == 0 {
            let zero = self.strong(&0.into())?;
            return self.filled(&zero, keys.shape());
        }
        let (sorted, keys) = (self.graph.cast(sorted, dtype)?, self.graph.cast(keys, dtype)?);
        self.graph.search(&sorted, &keys, how)
    }

    pub(super) fn searchsorted(
        &mut self,
        sorted: &Value,
        keys: &Lowered,
        side: Side,
    ) -> Result<Value> {
        check_vector(sorted, "the sorted array")?;
        let keys = self.strong(keys)?;
        self.search(sorted, &keys, if side == Side::Left { Search::Left } else { Search::Right })
    }

    /// Whether some element of a vector is below the one before it.
    pub(super) fn falls(&mut self, vector: &Value) -> Result<Value> {
        let steps_down = call!(
            self,
            exact::less,
            self.sliced(vector, 0, [1, 0])?,
            self.sliced(vector, 0, [0, -1])?
        );
        self.overall(&steps_down, Statistic::Any)
    }

    pub(super) fn digitize(&mut self, x: &Value, bins: &Lowered, right: bool) -> Result<Value> {
        let bins = self.strong(bins)?;
        check_vector(&bins, "the bins")?;
        self.check_can_store(&bins, "bins")?;
        let reversed = self.graph.view(&bins, &Reindex::Flip(None))?;
        let trends = [self.falls(&bins)?, self.falls(&reversed)?];
        let how = if right { Search::Left } else { Search::Right };
        match self.scalars(trends)?.map(|flag| flag.to_f64() != 0.0) {
            [false, _] => self.search(&bins, x, how),
            [true, false] => {
                Ok(call!(self, exact::subtract, bins.len(), self.search(&reversed, x, how)?))
            }
            [true, true] => bail!(Value, "the bins of digitize must only rise or only fall"),
        }
    }

    pub(super) fn interp(
        &mut self,
        x: &Value,
        [xp, fp]: [&Lowered; 2],
        ends: [Option<&Lowered>; 2],
    ) -> Result<Value> {
        let (real, fp) = (self.settings.fp64.widest_float(), self.strong(fp)?);
        let (x, xp) = (self.graph.cast(x, real)?, self.cast(xp, Some(real))?);
        let dtype = self.common_type(&[fp.dtype(), real]);
        let fp = self.graph.cast(&fp, dtype)?;
        check_vector(&xp, "xp")?;
        check_vector(&fp, "fp")?;
        if xp.len() != fp.len() || xp.len() == 0 {
            bail!(
                Shape,
                "xp and fp need the same length, of 1 or more, not {} and {}",
                xp.len(),
                fp.len()
            );
        }
        let mut result = match xp.len() {
            1 => self.along(&fp, 0, Subscript::At(0))?,
            _ => self.on_segments(&x, &xp, &fp)?,
        };
        for ((end, given), is_past) in
            [0, -1].into_iter().zip(ends).zip([&exact::less, &exact::greater])
        {
            let value = match given {
                Some(given) => self.cast(given, Some(dtype))?,
                None => self.along(&fp, 0, Subscript::At(end))?,
            };
            let limit = self.along(&xp, 0, Subscript::At(end))?;
            result = call!(self, exact::r#where, call!(self, is_past, &x, limit), value, result);
        }
        Ok(result)
    }

    /// The line through the two points around each `x`.
    fn on_segments(&mut self, x: &Value, xp: &Value, fp: &Value) -> Result<Value> {
        let shifted = [Span { first: 1, len: xp.len() }];
        let (next_x, next_f) = (
            self.graph.extend(xp, &shifted, Ends::Edge)?.0,
            self.graph.extend(fp, &shifted, Ends::Edge)?.0,
        );
        let slopes = call!(
            self,
            exact::divide,
            call!(self, exact::subtract, &next_f, fp),
            call!(self, exact::subtract, next_x, xp)
        );
        // Where an infinity spoils the line, NumPy draws it from the other end, and then tries a flat one.
        let from_next = call!(self, exact::subtract, &next_f, &slopes);
        let rescues =
            call!(self, exact::r#where, call!(self, exact::equal, fp, next_f), fp, from_next);

        let later = self.sliced(xp, 0, [1, 0])?;
        let segment = self.search(&later, x, Search::Right)?;
        let [start, value, slope, rescue] =
            [xp, fp, &slopes, &rescues].map(|table| self.look_up(table, &segment, 0));
        let (start, value) = (start?, value?);
        let rise = call!(self, exact::multiply, slope?, call!(self, exact::subtract, x, &start));
        let line = call!(self, exact::add, rise, &value);
        let line = call!(self, exact::r#where, call!(self, exact::isnan, &line), rescue?, line);
        let line = call!(self, exact::r#where, call!(self, exact::equal, x, start), value, line);
        Ok(call!(self, exact::r#where, call!(self, exact::isnan, x), x, line))
    }
}
