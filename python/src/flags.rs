//! The thread's flags of floating-point exceptions, from which NumPy makes its warnings.

use std::ffi::c_int;

/// The bits of invalid, division by zero, overflow and underflow, in C's `fenv.h`.
const BITS: [c_int; 4] = if cfg!(target_env = "msvc") {
    [0x10, 0x08, 0x04, 0x02]
} else if cfg!(any(target_arch = "x86_64", target_arch = "x86")) {
    [0x01, 0x04, 0x08, 0x10]
} else {
    [0x01, 0x02, 0x04, 0x08]
};

pub const INVALID: c_int = BITS[0];
pub const DIVISION: c_int = BITS[1];
pub const OVERFLOW: c_int = BITS[2];
pub const UNDERFLOW: c_int = BITS[3];
const ALL: c_int = INVALID | DIVISION | OVERFLOW | UNDERFLOW;

unsafe extern "C" {
    safe fn fetestexcept(flags: c_int) -> c_int;
    safe fn feclearexcept(flags: c_int) -> c_int;
}

pub fn raised() -> c_int {
    fetestexcept(ALL)
}

/// Leaves just these flags raised.
#[inline]
pub fn set(flags: c_int) {
    if raised() == flags {
        return;
    }
    feclearexcept(ALL);
    // Not every C library exports a function that raises one.
    let divisions =
        [(0.0, 0.0), (1.0, 0.0), (f64::MAX, f64::MIN_POSITIVE), (f64::MIN_POSITIVE, f64::MAX)];
    for (_, (a, b)) in BITS.iter().zip(divisions).filter(|(bit, _)| flags & **bit != 0) {
        std::hint::black_box(std::hint::black_box(a) / std::hint::black_box(b));
    }
}
