//! Detecting instruction sets, and the few intrinsics that LLVM does not find by itself.

pub mod complex;
mod float_mode;
pub mod half;
pub mod memory;

use std::fmt;
use std::str::FromStr;

pub use self::float_mode::DefaultFloatMode;
use crate::error::{Error, Result, listed};
use crate::{bail, error};

/// The number of elements that a loop loads, computes and stores at a time: SYCL's sub-group size.
pub const LANES: usize = 32;

/// An instruction set that loops are compiled for. All of them give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Isa {
    /// Portable code, an element at a time. It runs anywhere and is the reference.
    Baseline,
    /// x86-64 with AVX2, FMA, F16C and BMI2.
    Avx2,
    /// x86-64 with AVX-512 F, BW, CD, DQ and VL.
    Avx512,
    /// 64-bit Arm.
    Neon,
}

impl Isa {
    const ALL: [Isa; 4] = [Isa::Baseline, Isa::Avx2, Isa::Avx512, Isa::Neon];

    /// The instruction sets that this machine can run, widest last.
    pub fn available() -> impl Iterator<Item = Isa> {
        Self::ALL.into_iter().filter(|isa| isa.is_detected())
    }

    /// The name, as the command line spells it.
    pub fn name(self) -> &'static str {
        match self {
            Isa::Baseline => "baseline",
            Isa::Avx2 => "avx2",
            Isa::Avx512 => "avx512",
            Isa::Neon => "neon",
        }
    }

    fn is_detected(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        macro_rules! has {
            ($($feature:tt)+) => { $(std::arch::is_x86_feature_detected!($feature))&&+ };
        }
        match self {
            Isa::Baseline => true,
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => has!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "popcnt"),
            #[cfg(all(target_arch = "x86_64", not(ufunctor_no_avx512)))]
            Isa::Avx512 => {
                Isa::Avx2.is_detected()
                    && has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl")
            }
            #[cfg(target_arch = "aarch64")]
            Isa::Neon => std::arch::is_aarch64_feature_detected!("neon"),
            _ => false,
        }
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Isa {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|isa| isa.name() == name).ok_or_else(|| {
            error!(Device, "unknown instruction set `{name}`; the names are {}", listed(Self::ALL))
        })
    }
}

/// Proof that this machine can run an instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Detected(Isa);

impl Detected {
    /// The portable instruction set.
    pub const BASELINE: Self = Self(Isa::Baseline);

    /// Checks that this machine can run `isa`.
    pub fn new(isa: Isa) -> Result<Self> {
        if !isa.is_detected() {
            bail!(Device, "this CPU cannot run {isa}; it has {}", listed(Isa::available()));
        }
        Ok(Self(isa))
    }

    /// The widest instruction set of this machine.
    pub fn widest() -> Self {
        Isa::available().last().map_or(Self::BASELINE, Self)
    }

    /// A proof that is a constant, so that tests of it fold away.
    ///
    /// # Safety
    /// This machine must be able to run `isa`.
    #[inline(always)]
    pub(crate) const unsafe fn assume(isa: Isa) -> Self {
        Self(isa)
    }

    /// The instruction set.
    #[inline(always)]
    pub const fn isa(self) -> Isa {
        self.0
    }

    /// Runs `work`, an `#[inline(always)]` closure, compiled for this instruction set.
    #[inline(always)]
    pub fn run<R>(self, work: impl FnOnce(Detected) -> R) -> R {
        macro_rules! dispatch {
            ($isa:ident, $name:ident, $features:literal) => {
                if self.0 == Isa::$isa {
                    #[target_feature(enable = $features)]
                    fn $name<R>(work: impl FnOnce(Detected) -> R) -> R {
                        work(Detected(Isa::$isa))
                    }
                    // SAFETY: `self` proves that the CPU has the features.
                    return unsafe { $name(work) };
                }
            };
        }
        with_vector_isas!(dispatch);
        work(Self::BASELINE)
    }
}

/// Expands `$item!` once per vector instruction set of this architecture, with the variant of
/// [`Isa`], a function name and the target features.
macro_rules! with_vector_isas {
    ($item:ident) => {
        #[cfg(target_arch = "x86_64")]
        $item!(Avx2, avx2, "avx2,fma,f16c,bmi1,bmi2,lzcnt,popcnt");
        #[cfg(all(target_arch = "x86_64", not(ufunctor_no_avx512)))]
        $item!(
            Avx512,
            avx512,
            "avx2,fma,f16c,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512cd,avx512dq,avx512vl"
        );
        #[cfg(target_arch = "aarch64")]
        $item!(Neon, neon, "neon");
    };
}
pub(crate) use with_vector_isas;

/// Stops LLVM from vectorising across the iterations of the enclosing loop, which it would do with
/// slow gathers, so that it vectorises within each block instead.
#[inline(always)]
pub fn block_boundary() {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    // SAFETY: the assembly is empty.
    unsafe {
        std::arch::asm!("", options(nomem, nostack, preserves_flags));
    }
}

/// A float that truncates to the integer `I` without the scalar code that `as` compiles to.
pub trait Truncate<I> {
    /// `self as I`: rounds towards zero, saturates, and gives 0 for NaN.
    fn truncate(self) -> I;
}

macro_rules! truncate {
    ($($float:ty => $($int:ty),+;)+) => {$($(
        impl Truncate<$int> for $float {
            #[inline(always)]
            fn truncate(self) -> $int {
                const LOW: $float = <$int>::MIN as $float;
                const PAST_HIGH: $float = (<$int>::MAX / 2 + 1) as $float * 2.0;
                let number = if self.is_nan() { 0.0 } else { self };
                let raised = if number > LOW { number } else { LOW };
                let inside = if raised < PAST_HIGH { raised } else { 0.0 };
                // SAFETY: `inside` is a number in [MIN, MAX + 1).
                let value: $int = unsafe { inside.to_int_unchecked() };
                if raised < PAST_HIGH { value } else { <$int>::MAX }
            }
        }
    )+)+};
}
truncate! {
    f32 => i8, i16, i32, i64, u8, u16, u32, u64;
    f64 => i8, i16, i32, i64, u8, u16, u32, u64;
}
