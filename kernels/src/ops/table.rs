//! Unary functions of 8- and 16-bit floats as look-ups, which are correctly rounded and fast.

use crate::element::{DType, F8E4M3, F8E5M2, NarrowFloat, bf16, f16, round_to_odd};
use crate::functor::Functor;
use crate::isa::LANES;
use crate::loops::{Kernel, Loop};
use crate::math::Math;

/// The result for each bit pattern of the input.
struct Table<Bits, const LEN: usize>(Box<[Bits; LEN]>);

macro_rules! look_up {
    ($($Bits:ty: $len:literal),+) => {$(
        impl Functor<$Bits> for Table<$Bits, $len> {
            type Out = $Bits;
            const SUPPORTS_VEC: bool = true;

            #[inline(always)]
            fn call(&self, _: &Math, bits: $Bits) -> $Bits {
                self.0[usize::from(bits)]
            }

            /// Joining the results into words keeps a block of them in registers.
            #[inline(always)]
            fn call_vec(&self, _: &Math, lanes: &[$Bits; LANES]) -> [$Bits; LANES] {
                const PER_WORD: usize = size_of::<u64>() / size_of::<$Bits>();
                let mut words = [0_u64; LANES / PER_WORD];
                for (index, word) in words.iter_mut().enumerate() {
                    for place in 0..PER_WORD {
                        let result = self.0[usize::from(lanes[index * PER_WORD + place])];
                        *word |= u64::from(result) << (place * <$Bits>::BITS as usize);
                    }
                }
                bytemuck::cast(words)
            }
        }
    )+};
}
look_up!(u8: 256, u16: 65536);

/// The types that get tables.
pub const TABULATED: [DType; 4] =
    [DType::Float8E4M3, DType::Float8E5M2, DType::Float16, DType::BFloat16];

/// Tabulates `function`, a kernel from `f64` to `f64`, over one of the [`TABULATED`] types. The
/// loop takes and gives unsigned integers of that size.
pub fn tabulate(function: &Kernel, dtype: DType) -> Loop {
    macro_rules! table {
        ($Float:ty, $Bits:ty) => {{
            let widen = |bits| f64::from(<$Float>::from_bits(bits).widen());
            let exact: Vec<f64> = function.map(&(0..=<$Bits>::MAX).map(widen).collect::<Vec<_>>());
            let rounded = exact.into_iter().map(|y| <$Float>::nearest(round_to_odd(y)).to_bits());
            let entries = rounded.collect::<Box<[_]>>().try_into().expect("one for each input");
            Loop::shared::<$Bits, Table<$Bits, { 1 << <$Bits>::BITS }>>(Table(entries))
        }};
    }
    match dtype {
        DType::Float8E4M3 => table!(F8E4M3, u8),
        DType::Float8E5M2 => table!(F8E5M2, u8),
        DType::Float16 => table!(f16, u16),
        _ => table!(bf16, u16),
    }
}
