//! Routes from any type to any other. Only the types that the CPU computes in have direct loops,
//! so the number of loops does not grow with the square of the number of types.

use smallvec::SmallVec;

use crate::bail;
use crate::element::{
    DType, F4E2M1, F6E2M3, F6E3M2, F8E4M3, F8E5M2, F8E5M3, F8E8M0, I4, U4, bf16, f16,
};
use crate::error::Result;
use crate::loops::Loop;
use crate::ops::cast::{CastFunctor, ToComplexFunctor, ToOddFunctor};

macro_rules! direct {
    ($($From:tt => [$($To:ty),+];)+) => { &[$($(direct!(@ $From $To)),+),+] };
    (@ [$($From:ty),+] $To:ty) => { &[$(Loop::builtin::<$From, CastFunctor<$To>>()),+] };
}

static DIRECT: &[&[Loop]] = direct! {
    [u16, u32, u64] => [u8];
    [i8, u8, u32, u64] => [u16];
    [i8, i16, u8, u16, u64] => [u32];
    [i8, i16, i32, u8, u16, u32] => [u64];
    [i8, i16, i32, i64, u8, u16, u32, u64] => [f32, f64];
    [u8, u16, u32, u64, f32, f64] => [bool];
    [f32, f64] => [i8, i16, i32, i64, u8, u16, u32, u64];
    [u8, f32, f64] => [I4, U4];
    [f32] => [f64, f16, bf16, F8E4M3, F8E5M2, F8E8M0, F6E2M3, F6E3M2, F4E2M1, F8E5M3];
    [f64, f16, bf16, F8E4M3, F8E5M2, F8E8M0, F6E2M3, F6E3M2, F4E2M1, F8E5M3] => [f32];
};
static TO_ODD: &[&[Loop]] = loops![ToOddFunctor: T for f64, i64, u64];
static TO_COMPLEX: &[&[Loop]] = loops![ToComplexFunctor: T for u64];

/// Every loop that casts use.
pub fn loops() -> impl Iterator<Item = &'static Loop> {
    [DIRECT, TO_ODD, TO_COMPLEX].into_iter().flatten().copied().flatten()
}

/// One loop of a cast.
#[derive(Clone, Copy)]
pub struct CastStep {
    /// The loop.
    pub of: &'static Loop,
    /// Whether it runs on the two parts of each complex element, so on twice as many values.
    pub on_parts: bool,
}

/// The loops that cast `from` to `to`, in order. There are none if the bits stay the same.
pub fn route(from: DType, to: DType) -> Result<SmallVec<[CastStep; 4]>> {
    if from.is_complex() && !to.is_complex() && to != DType::Bool {
        bail!(
            Type,
            "cannot cast {from} to {to}, which would drop the imaginary part; use `real` first"
        );
    }
    let mut route = Route { steps: SmallVec::new(), on_parts: from.is_complex() };
    route.real(from.component(), to.component());
    route.on_parts = false;
    match (from.is_complex(), to.is_complex()) {
        (true, false) => route.real(DType::Uint16, DType::Bool),
        // Extending the bits with zeros appends an imaginary part of zero.
        (false, true) if to.size() <= 8 => route.real(bits_of(to.component()), bits_of(to)),
        (false, true) => _ = route.push(TO_COMPLEX, DType::Uint64, None),
        _ => {}
    }
    Ok(route.steps)
}

/// The unsigned type of the same size.
fn bits_of(dtype: DType) -> DType {
    [DType::Uint8, DType::Uint16, DType::Uint32, DType::Uint64][dtype.size().ilog2() as usize]
}

fn is_narrow_float(dtype: DType) -> bool {
    dtype.is_float() && dtype.size() < 4
}

struct Route {
    steps: SmallVec<[CastStep; 4]>,
    on_parts: bool,
}

impl Route {
    /// Adds the loop from `from` in `table`, and gives the type that it makes.
    fn push(&mut self, table: &'static [&[Loop]], from: DType, to: Option<DType>) -> DType {
        let is_wanted =
            |of: &&Loop| of.inputs() == [from] && to.is_none_or(|to| of.outputs() == [to]);
        let of =
            table.iter().copied().flatten().find(is_wanted).expect("routes use existing loops");
        self.steps.push(CastStep { of, on_parts: self.on_parts });
        of.outputs()[0]
    }

    fn via(&mut self, from: DType, stop: DType, to: DType) {
        self.real(from, stop);
        self.real(stop, to);
    }

    fn real(&mut self, from: DType, to: DType) {
        use DType::*;
        let (from, to) = match (from, to) {
            _ if from == to => return,
            (Bool | Uint4, _) => return self.real(Uint8, to),
            (Int4, _) => return self.real(Int8, to),
            _ if is_narrow_float(from) && to != Float32 => return self.via(from, Float32, to),
            (Int32 | Uint32, _) if is_narrow_float(to) => return self.via(from, Float64, to),
            (Int64 | Uint64 | Float64, _) if is_narrow_float(to) => {
                let odd = self.push(TO_ODD, from, None);
                return self.real(odd, to);
            }
            _ if is_narrow_float(to) && from != Float32 => return self.via(from, Float32, to),
            _ if from.is_float() || to.is_float() => (from, to),
            (_, Bool) => (bits_of(from), Bool),
            (Int8 | Uint8, Int4 | Uint4) => (Uint8, to),
            (_, Int4 | Uint4) => return self.via(from, Uint8, to),
            _ if from.size() == to.size() => return,
            _ if from.size() > to.size() => (bits_of(from), bits_of(to)),
            _ => (from, bits_of(to)),
        };
        self.push(DIRECT, from, Some(to));
    }
}
