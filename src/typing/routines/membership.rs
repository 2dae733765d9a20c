//! Choosing among values, and testing them against others.

use ufunctor_kernels::element::promotion::promote;
use ufunctor_kernels::element::{Kind, kind_of};
use ufunctor_kernels::registry::exact;
use ufunctor_kernels::search::Search;

use super::searching::key_type;
use crate::array::reindex::Subscript;
use crate::ir::Value;
use crate::typing::{Lowered, Lowering};
use crate::{Array, DType, Element, Result, bail, error};

/// Up to this size, comparing with each member of a set is fastest.
const MOST_COMPARED: usize = 8;
/// Complex numbers have no order to search in, so each member is a step.
const MOST_COMPLEX_MEMBERS: usize = 4096;
/// A table with a flag for each integer in a set's range may have this many for each element.
const FLAGS_PER_ELEMENT: usize = 4;

/// The members where `is_kept`, sorted, and each once.
fn sorted<T: Element + PartialOrd>(members: Array, is_kept: &[bool]) -> Result<Vec<T>> {
    let (mut members, mut flags) = (Vec::<T>::try_from(members)?, is_kept.iter());
    members.retain(|_| flags.next() == Some(&true));
    members
        .sort_unstable_by(|a, b| a.partial_cmp(b).expect("NaN equals nothing, so it is not kept"));
    members.dedup_by(|a, b| a == b);
    Ok(members)
}

impl Lowering<'_> {
    pub(super) fn select(&mut self, operands: &[Lowered]) -> Result<Value> {
        let (conditions, choices) = operands.split_at(operands.len() / 2);
        let types: Vec<_> = choices.iter().map(Lowered::operand_type).collect();
        let dtype = promote(&types, self.settings.fp64);
        let mut chosen = self.adapt(&choices[conditions.len()], dtype)?;
        for (condition, choice) in conditions.iter().zip(choices).rev() {
            chosen = call!(
                self,
                exact::r#where,
                self.mask(condition)?,
                self.adapt(choice, dtype)?,
                chosen
            );
        }
        Ok(chosen)
    }

    pub(super) fn array_equal(&mut self, a: &Value, b: &Lowered, equal_nan: bool) -> Result<Value> {
        let b = self.strong(b)?;
        if a.shape() != b.shape() {
            return self.strong(&false.into());
        }
        let mut same = call!(self, exact::equal, a, &b);
        if equal_nan {
            let both = call!(
                self,
                exact::logical_and,
                call!(self, exact::not_equal, a, a),
                call!(self, exact::not_equal, &b, &b)
            );
            same = call!(self, exact::logical_or, same, both);
        }
        self.all(&same)
    }

    pub(super) fn isin(&mut self, x: &Value, set: &Lowered) -> Result<Value> {
        let set = self.strong(set)?;
        let set = self.flat(&set)?;
        if x.dtype().is_complex() || set.dtype().is_complex() {
            if set.len() > MOST_COMPLEX_MEMBERS {
                bail!(
                    Size,
                    "a complex set has at most {MOST_COMPLEX_MEMBERS} members, not {}",
                    set.len()
                );
            }
            return self.equals_any(x, &set);
        }
        // Only members that the elements' own type holds can match, so the elements need no conversion.
        let (key, own) = (key_type(x.dtype())?, self.graph.cast(&set, x.dtype())?);
        let wanted = [self.graph.cast(&own, key)?, call!(self, exact::equal, own, set)];
        let [members, is_kept] = self.evaluate(wanted)?;
        let is_kept = &Vec::try_from(is_kept)?;
        let (members, integers) = match key {
            DType::Float32 => (Array::from(sorted::<f32>(members, is_kept)?), Vec::new()),
            DType::Float64 => (sorted::<f64>(members, is_kept)?.into(), Vec::new()),
            DType::Int32 => with_bits(sorted::<i32>(members, is_kept)?, i64::from),
            DType::Int64 => with_bits(sorted::<i64>(members, is_kept)?, i64::from),
            _ => with_bits(sorted::<u64>(members, is_kept)?, u64::cast_signed),
        };
        let members = self.graph.literal(members)?;
        if members.len() <= MOST_COMPARED {
            let members = self.graph.cast(&members, x.dtype())?;
            return self.equals_any(x, &members);
        }
        let most_flags = (x.len() + members.len()).saturating_mul(FLAGS_PER_ELEMENT) as u64;
        if kind_of(key) != Kind::Float && span(&integers) < most_flags {
            return self.flag_of(x, &integers);
        }
        let (x, earlier) = (self.graph.cast(x, key)?, self.sliced(&members, 0, [0, -1])?);
        let place = self.search(&earlier, &x, Search::Left)?;
        Ok(call!(self, exact::equal, self.look_up(&members, &place, 0)?, x))
    }

    fn equals_any(&mut self, x: &Value, members: &Value) -> Result<Value> {
        let mut found = None;
        for index in 0..members.len() as isize {
            let is_this =
                call!(self, exact::equal, x, self.along(members, 0, Subscript::At(index))?);
            found = Some(match found {
                Some(found) => call!(self, exact::bitwise_or, Lowered::Strong(found), is_this),
                None => is_this,
            });
        }
        found.map_or_else(|| self.full(&false.into(), x.shape(), None), Ok)
    }

    /// Looks integers up in a table of flags for the members' range, whose last stands for all others.
    fn flag_of(&mut self, x: &Value, members: &[i64]) -> Result<Value> {
        let (least, outside) = (members[0], span(members) as usize + 1);
        let mut flags = Vec::new();
        flags
            .try_reserve_exact(outside + 1)
            .map_err(|_| error!(Size, "there is no memory for a table of {outside} flags"))?;
        flags.resize(outside + 1, false);
        members.iter().for_each(|member| flags[member.wrapping_sub(least) as usize] = true);
        let flags = self.graph.literal(flags.into())?;
        let offset = call!(
            self,
            exact::subtract,
            self.graph.cast(x, DType::Int64)?,
            Lowered::Weak(least.into())
        );
        let index =
            call!(self, exact::minimum, self.graph.reinterpret(&offset, DType::Uint64)?, outside);
        let index = self.graph.reinterpret(&index, DType::Int64)?;
        self.look_up(&flags, &index, 0)
    }
}

/// Integers as an array, and as the int64 values of the same low bits.
fn with_bits<T: Element>(members: Vec<T>, bits: fn(T) -> i64) -> (Array, Vec<i64>) {
    let integers = members.iter().copied().map(bits).collect();
    (members.into(), integers)
}

/// The distance from the first of some sorted integers to the last.
fn span(integers: &[i64]) -> u64 {
    integers[integers.len() - 1].wrapping_sub(integers[0]) as u64
}
