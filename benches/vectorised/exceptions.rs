//! The loops that are known to be scalar. The list has been confirmed on x86-64 only.

use ufunctor::Isa::{self, Avx2, Avx512, Neon};

/// Loops that must all be scalar, so that an entry cannot outlive its reason.
pub struct Exception {
    pub functions: &'static [&'static str],
    /// The first input's type, or `input -> output` for a cast.
    pub types: &'static [&'static str],
    pub isas: &'static [Isa],
    pub reason: &'static str,
}

const ALL: &[Isa] = &[Avx2, Avx512, Neon];
const X86: &[Isa] = &[Avx2, Avx512];
const INTEGERS: &[&str] =
    &["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"];

pub const EXCEPTIONS: &[Exception] = &[
    Exception {
        functions: &["gcd", "lcm"],
        types: INTEGERS,
        isas: ALL,
        reason: "the number of steps depends on the values",
    },
    Exception {
        functions: &["table"],
        types: &["uint8", "uint16"],
        isas: ALL,
        reason: "nothing gathers 8 or 16 bits",
    },
    Exception {
        functions: &["round"],
        types: INTEGERS,
        isas: ALL,
        reason: "negative decimals need a 64-bit division",
    },
    Exception {
        functions: &["floor_divide", "remainder", "fmod", "divmod"],
        types: &["int64", "uint64"],
        isas: ALL,
        reason: "nothing divides vectors of 64-bit integers",
    },
    Exception {
        functions: &["floor_divide by 7", "remainder by 7", "fmod by 7"],
        types: &["int64"],
        isas: ALL,
        reason: "nothing gives the high halves of 64-bit products",
    },
    Exception {
        functions: &["astype"],
        types: &["float32 -> uint64", "float64 -> uint64", "int64 -> float32", "uint64 -> float32"],
        isas: &[Avx2],
        reason: "AVX2 cannot convert between floats and 64-bit integers",
    },
    Exception {
        functions: &["floor_divide by 7"],
        types: &["uint64"],
        isas: &[Avx512],
        reason: "nothing gives the high halves of 64-bit products",
    },
    Exception {
        functions: &["mul_hi", "mad_hi", "mad_sat"],
        types: &["int64", "uint64"],
        isas: ALL,
        reason: "nothing gives the high halves of 64-bit products",
    },
    Exception {
        functions: &["clz"],
        types: &["int64", "uint64"],
        isas: &[Avx2],
        reason: "AVX2 cannot count a vector's leading zeros",
    },
    // The rest could be vectorised.
    Exception {
        functions: &["astype"],
        types: &["uint64 -> complex_uint64"],
        isas: X86,
        reason: "LLVM interleaves the zeros by scalar stores",
    },
    Exception {
        functions: &["proj"],
        types: &["float32"],
        isas: X86,
        reason: "LLVM interleaves the zeros by scalar stores",
    },
    Exception {
        functions: &["real", "imag"],
        types: &["complex128", "complex_int64", "complex_uint64"],
        isas: &[Avx2],
        reason: "LLVM moves the parts one by one",
    },
    Exception {
        functions: &["equal", "not_equal"],
        types: &["complex64", "complex128", "complex_int32", "complex_int64", "complex_uint64"],
        isas: &[Avx2],
        reason: "LLVM compares vectors, but pairs up the answers lane by lane",
    },
    Exception {
        functions: &["round"],
        types: &["complex64"],
        isas: X86,
        reason: "the vector loop has a narrow twin behind a test for overlap, which never runs",
    },
];
