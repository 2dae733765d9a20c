//! What the bits of each real type mean, in integer arithmetic alone: the oracle for casts.

use ufunctor::DType;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Nan,
    Infinite {
        is_negative: bool,
    },
    /// `odd * 2^exponent`, or zero with both fields zero.
    Finite {
        is_negative: bool,
        odd: u64,
        exponent: i32,
    },
}

impl Value {
    fn finite(is_negative: bool, significand: u64, exponent: i32) -> Self {
        if significand == 0 {
            return Value::Finite { is_negative, odd: 0, exponent: 0 };
        }
        let zeros = significand.trailing_zeros();
        Value::Finite { is_negative, odd: significand >> zeros, exponent: exponent + zeros as i32 }
    }

    /// Rounded towards zero, and held within a range that is wider than any type's.
    fn truncated(self) -> i128 {
        let (is_negative, magnitude) = match self {
            Value::Nan => (false, 0),
            Value::Infinite { is_negative } => (is_negative, i128::MAX),
            Value::Finite { is_negative, exponent: 64.., .. } => (is_negative, i128::MAX),
            Value::Finite { is_negative, odd, exponent } => {
                (is_negative, (odd as i128) << exponent.max(0) >> (-exponent).clamp(0, 64))
            }
        };
        if is_negative { -magnitude } else { magnitude }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Bool,
    Integer { bits: u32, is_signed: bool },
    Float { exponent_bits: u32, fraction_bits: u32 },
}

/// A float without infinities, whose only NaN code is all ones.
const E4M3: Encoding = Encoding::Float { exponent_bits: 4, fraction_bits: 3 };

/// The floats without a sign. Their only NaN code is all ones too.
const E5M3: Encoding = Encoding::Float { exponent_bits: 5, fraction_bits: 3 };
const E8M0: Encoding = Encoding::Float { exponent_bits: 8, fraction_bits: 0 };

fn ones(bits: u32) -> u64 {
    ((1_u128 << bits) - 1) as u64
}

impl Encoding {
    /// The encoding of a real type, or of a complex type's parts.
    pub fn of(dtype: DType) -> Self {
        let float = |exponent_bits, fraction_bits| Self::Float { exponent_bits, fraction_bits };
        match dtype.component().name() {
            "bool" => Self::Bool,
            "float8_e4m3fn" => E4M3,
            "float8_e5m2" => float(5, 2),
            "float8_e5m3fnu" => E5M3,
            "float8_e8m0fnu" => E8M0,
            "float6_e2m3fn" => float(2, 3),
            "float6_e3m2fn" => float(3, 2),
            "float4_e2m1fn" => float(2, 1),
            "float16" => float(5, 10),
            "bfloat16" => float(8, 7),
            "float32" => float(8, 23),
            "float64" => float(11, 52),
            name => {
                let (sign, bits) = name.split_once("int").unwrap();
                Self::Integer { bits: bits.parse().unwrap(), is_signed: sign.is_empty() }
            }
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Integer { bits, .. } => bits,
            E5M3 | E8M0 => 8,
            Self::Float { exponent_bits, fraction_bits } => 1 + exponent_bits + fraction_bits,
        }
    }

    /// The exponent of a float's least subnormal, and its first magnitude code that is not finite.
    fn ends(self, exponent_bits: u32, fraction_bits: u32) -> (i32, u64) {
        let least = 2 - (1 << (exponent_bits - 1)) - fraction_bits as i32;
        let overflow = match self {
            E4M3 => 0x7f,
            E5M3 => 0xff,
            _ if self.bits() < 8 => 1 << (self.bits() - 1),
            _ => ones(exponent_bits) << fraction_bits,
        };
        (least, overflow)
    }

    pub fn decode(self, code: u64) -> Value {
        let has_top_bit = self != E5M3 && code >> (self.bits() - 1) == 1;
        match self {
            Self::Integer { bits, is_signed: true } if has_top_bit => {
                Value::finite(true, code.wrapping_neg() & ones(bits), 0)
            }
            Self::Bool | Self::Integer { .. } => Value::finite(false, code, 0),
            E5M3 | E8M0 if code == 0xff => Value::Nan,
            E8M0 => Value::finite(false, 1, code as i32 - 127),
            Self::Float { exponent_bits, fraction_bits } => {
                let (least, overflow) = self.ends(exponent_bits, fraction_bits);
                let magnitude = code & ones(exponent_bits + fraction_bits);
                let steps = (magnitude >> fraction_bits).saturating_sub(1);
                if magnitude < overflow {
                    let significand = magnitude - (steps << fraction_bits);
                    Value::finite(has_top_bit, significand, least + steps as i32)
                } else if magnitude == overflow && self != E4M3 {
                    Value::Infinite { is_negative: has_top_bit }
                } else {
                    Value::Nan
                }
            }
        }
    }

    /// The code that `code` is cast to: integers wrap, floats saturate or round to nearest even.
    pub fn cast(self, code: u64, to: Self) -> u64 {
        let value = self.decode(code);
        match to {
            Self::Bool => (!matches!(value, Value::Finite { odd: 0, .. })).into(),
            Self::Integer { bits, is_signed } => {
                let min = if is_signed { -1 << (bits - 1) } else { 0 };
                let saturates = matches!(self, Self::Float { .. });
                let whole = value.truncated();
                let kept =
                    if saturates { whole.clamp(min, min + ones(bits) as i128) } else { whole };
                kept as u64 & ones(bits)
            }
            E8M0 => match value {
                Value::Finite { is_negative: false, odd: odd @ 1.., exponent } => {
                    let carry = nearest_even(odd, -(odd.ilog2() as i32)) as i32 - 1;
                    (exponent + odd.ilog2() as i32 + carry + 127).clamp(0, 0xff) as u64
                }
                _ => 0xff,
            },
            Self::Float { exponent_bits, fraction_bits } => {
                let (least, overflow) = to.ends(exponent_bits, fraction_bits);
                let (is_negative, magnitude) = match value {
                    Value::Nan => (false, overflow | 1 << (fraction_bits - 1)),
                    Value::Infinite { is_negative } => (is_negative, overflow),
                    Value::Finite { is_negative, odd: 0, .. } => (is_negative, 0),
                    Value::Finite { is_negative, odd, exponent } => {
                        let unit = least.max(exponent + odd.ilog2() as i32 - fraction_bits as i32);
                        let units = nearest_even(odd, exponent - unit);
                        (
                            is_negative,
                            overflow.min((((unit - least) as u64) << fraction_bits) + units),
                        )
                    }
                };
                let sign = u64::from(is_negative) << (to.bits() - 1);
                match to {
                    E5M3 if is_negative && !matches!(value, Value::Finite { odd: 0, .. }) => 0xff,
                    E5M3 => magnitude,
                    _ if to.bits() < 8 && value == Value::Nan => overflow,
                    _ if to.bits() < 8 => sign | magnitude.min(overflow - 1),
                    _ => sign | magnitude,
                }
            }
        }
    }

    /// Every code of a type of 16 bits or fewer. For a wider type, the codes at and beside every
    /// kind of tie, power of two and limit of the other types.
    pub fn probes(self) -> Vec<u64> {
        let bits = self.bits();
        match self {
            _ if bits <= 16 => (0..1 << bits).collect(),
            Self::Float { exponent_bits, fraction_bits } => {
                let (top, bias) = (ones(exponent_bits), ones(exponent_bits - 1));
                let fractions = near_ties(fraction_bits);
                // Only float64 has exponents far outside the range of every other type.
                (0..=top)
                    .filter(|field| field.abs_diff(bias) <= 152 || field.abs_diff(bias) >= bias - 1)
                    .flat_map(|field| fractions.iter().map(move |low| field << fraction_bits | low))
                    .flat_map(|code| [code, code | 1 << (bits - 1)])
                    .collect()
            }
            _ => (0..bits)
                .flat_map(|top| near_ties(top).into_iter().map(move |low| 1 << top | low))
                .flat_map(|code| [code, code.wrapping_neg() & ones(bits)])
                .chain([0])
                .collect(),
        }
    }
}

/// `significand * 2^exponent`, rounded to an integer.
fn nearest_even(significand: u64, exponent: i32) -> u64 {
    if exponent >= 0 {
        return significand << exponent;
    }
    let unit = 1_u128 << (-exponent).min(66);
    let (whole, rest) = (significand as u128 / unit, significand as u128 % unit);
    whole as u64 + u64::from(2 * rest > unit || 2 * rest == unit && whole % 2 == 1)
}

/// Numbers of `bits` bits that are a tie or one off it, when rounded to float64 or to any width up
/// to float32's. Before the tie come an even digit, an odd digit, or a carry that runs to the top.
fn near_ties(bits: u32) -> Vec<u64> {
    let halves =
        (1..=25).chain([53]).filter(|&place| place <= bits).map(|place| 1 << (bits - place));
    let ties = halves.flat_map(|half: u64| [half, 3 * half, half.wrapping_neg()]).chain([0]);
    let near = ties.flat_map(|tie| [tie.wrapping_sub(1), tie, tie.wrapping_add(1)]);
    near.map(|number| number & ones(bits)).collect()
}
