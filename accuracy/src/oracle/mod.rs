//! The true value of each function, from its definition.

/// A table of oracles on `$T`: a name, and a closure for each result, which takes the operands and
/// then the parameters. `$format` names the type of the operands, for the few functions that depend
/// on it.
macro_rules! oracles {
    ($T:ty, $format:tt; $($name:ident: $(|$($x:ident),+| $body:expr),+;)+) => {
        &[$((stringify!($name), &[$(|operands: Vec<$T>, $format| {
            let [$($x),+] = operands.try_into().expect("the function has these operands");
            $crate::oracle::Answer::<$T>::answer($body)
        }),+])),+]
    };
}

mod complex;
mod elementary;
mod exact;
mod integer;
mod special;
mod sycl;

use anyhow::{Context, Result};
use rug::{Complex, Float};
use ufunctor::DType;
use ufunctor_kernels::element::Scalar;
use ufunctor_kernels::registry::Op;
use ufunctor_kernels::registry::exact::logical_not;

use crate::format::Format;
use crate::promises::is_among;

/// Enough bits to add any two float64 values, or take the floor of their quotient, exactly.
const EXACT_BITS: u32 = 2304;
/// Enough bits to square a float64 exactly, and to leave no doubt about an error in ULP.
const WORKING_BITS: u32 = 120;

type Forms<T> = &'static [fn(Vec<T>, Format) -> T];
type Table<T> = &'static [(&'static str, Forms<T>)];

fn look_up<T>(table: Table<T>, op: &Op) -> Option<Forms<T>> {
    let is_named = |name: &str| name.trim_start_matches("r#") == op.signature().name;
    table.iter().find(|(name, _)| is_named(name)).map(|&(_, forms)| forms)
}

/// Whether `op` is arithmetic or the like, whose true value has finitely many digits or is a
/// quotient or square root.
pub fn is_exact(op: &Op) -> bool {
    [exact::REAL, sycl::EXACT].into_iter().any(|table| look_up(table, op).is_some())
}

/// The oracle of one function on one kind of type.
pub struct Oracle {
    domain: Domain,
    bits: u32,
    format: Format,
    parameters: Vec<[Scalar; 2]>,
}

enum Domain {
    Integer(Forms<i128>),
    Real(Forms<Float>),
    Complex(Forms<Complex>),
}

impl Oracle {
    /// Fails if `op` has no oracle for `dtype`, so no function goes unmeasured.
    pub fn new(op: &Op, dtype: DType, parameters: &[f64]) -> Result<Self> {
        let real = [exact::REAL, elementary::REAL, special::REAL, sycl::EXACT, sycl::REAL];
        let op =
            if dtype == DType::Bool && is_among(op, "bitwise_invert") { &logical_not } else { op };
        let domain = if dtype.is_complex() {
            look_up(complex::COMPLEX, op).map(Domain::Complex)
        } else {
            let integer = look_up(integer::INTEGER, op)
                .or(look_up(sycl::INTEGER, op))
                .filter(|_| !dtype.is_float());
            let real = || real.into_iter().find_map(|table| look_up(table, op)).map(Domain::Real);
            integer.map(Domain::Integer).or_else(real)
        };
        let name = op.signature().name;
        Ok(Self {
            domain: domain.with_context(|| format!("{name} has no oracle for {dtype}"))?,
            bits: if is_exact(op) { EXACT_BITS } else { WORKING_BITS },
            format: Format::of(dtype),
            parameters: parameters.iter().map(|&x| [Scalar::Float(x), Scalar::Int(0)]).collect(),
        })
    }

    /// The true results for `operands`, each given as its real and imaginary part. A complex
    /// result takes two places. An integer result is true up to wrapping.
    pub fn evaluate(&self, operands: &[[Scalar; 2]]) -> Vec<Float> {
        let truths = self.evaluate_to(operands, self.bits);
        // It may only have been rounded to the midpoint.
        let is_tie = matches!(self.domain, Domain::Real(_))
            && truths.iter().any(|truth| self.format.is_midpoint(truth));
        if is_tie && self.bits < EXACT_BITS {
            self.evaluate_to(operands, EXACT_BITS)
        } else {
            truths
        }
    }

    fn evaluate_to(&self, operands: &[[Scalar; 2]], bits: u32) -> Vec<Float> {
        fn apply<T>(
            forms: Forms<T>,
            operands: impl Iterator<Item = T> + Clone,
            format: Format,
        ) -> Vec<T> {
            forms.iter().map(|form| form(operands.clone().collect(), format)).collect()
        }
        let operands = operands.iter().chain(&self.parameters);
        let real = |part| to_float(part, bits);
        match self.domain {
            Domain::Integer(forms) => {
                let whole =
                    |x: &[Scalar; 2]| if let Scalar::Int(n) = x[0] { n } else { unreachable!() };
                let results = apply(forms, operands.map(whole), self.format);
                results.into_iter().map(|n| Float::with_val(128, n)).collect()
            }
            Domain::Real(forms) => apply(forms, operands.map(|x| real(x[0])), self.format),
            Domain::Complex(forms) => {
                let complex = |z: &[Scalar; 2]| Complex::from((real(z[0]), real(z[1])));
                let results = apply(forms, operands.map(complex), self.format);
                results.into_iter().flat_map(|z| <[Float; 2]>::from(z.into_real_imag())).collect()
            }
        }
    }
}

/// The real number `x` with this many bits.
pub fn to_float(x: Scalar, bits: u32) -> Float {
    match x {
        Scalar::Int(n) => Float::with_val(bits, n),
        // `signbit` and `copysign` read the sign of a NaN too.
        other => {
            Float::with_val(bits, other.to_f64()).copysign(&number(1f64.copysign(other.to_f64())))
        }
    }
}

/// A constant at the working precision.
fn number<T>(value: T) -> Float
where
    Float: rug::Assign<T>,
{
    Float::with_val(WORKING_BITS, value)
}

fn pi() -> Float {
    number(rug::float::Constant::Pi)
}

/// What the body of an oracle on `T` may give.
trait Answer<T> {
    fn answer(self) -> T;
}

impl<T> Answer<T> for T {
    fn answer(self) -> T {
        self
    }
}

impl Answer<Float> for bool {
    fn answer(self) -> Float {
        number(u8::from(self))
    }
}

impl Answer<Complex> for bool {
    fn answer(self) -> Complex {
        number(u8::from(self)).into()
    }
}

impl Answer<Complex> for Float {
    fn answer(self) -> Complex {
        self.into()
    }
}
