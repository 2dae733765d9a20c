//! Casts that clamp where others wrap or overflow.

use ufunctor_kernels::element::promotion::compute_type;
use ufunctor_kernels::element::{Kind, Scalar, is_storage_only, kind_of};
use ufunctor_kernels::registry::exact;

use crate::ir::Value;
use crate::typing::Lowering;
use crate::{DType, Result, bail};

impl Lowering<'_> {
    pub(super) fn saturate(&mut self, x: &Value, dtype: DType) -> Result<Value> {
        let own = x.dtype();
        if own.is_complex() || dtype.is_complex() {
            bail!(
                Type,
                "only a cast between real types can saturate, not one from {own} to {dtype}"
            );
        }
        let within = match (kind_of(own), dtype.iinfo(), dtype.finfo()) {
            (kind, _, Some(range)) if kind == Kind::Float || is_storage_only(dtype) => {
                let both = [own, dtype].map(compute_type);
                let wide = self.graph.cast(x, self.common_type(&both))?;
                call!(self, exact::clip, wide, range.min, range.max)
            }
            (Kind::Signed | Kind::Unsigned, _, Some(range)) => {
                call!(
                    self,
                    exact::clip,
                    x,
                    Scalar::Int(range.min as i128),
                    Scalar::Int(range.max as i128)
                )
            }
            (Kind::Signed | Kind::Unsigned, Some(range), _) => {
                call!(self, exact::clip, x, Scalar::Int(range.min), Scalar::Int(range.max))
            }
            // A float saturates on its way to an integer anyway.
            _ => x.clone(),
        };
        let result = self.graph.cast(&within, dtype)?;
        Ok(self.graph.as_new(&result))
    }
}
