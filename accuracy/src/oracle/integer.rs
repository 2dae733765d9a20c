//! The functions whose rule on integers is not the one on real numbers. Results are wrapped later.

use super::Table;

pub(super) const INTEGER: Table<i128> = oracles! { i128, _;
    floor_divide: |a, b| floor_divide(a, b);
    remainder: |a, b| remainder(a, b);
    fmod: |a, b| a.checked_rem(b).unwrap_or(0);
    divmod: |a, b| floor_divide(a, b), |a, b| remainder(a, b);
    reciprocal: |x| 1i128.checked_div(x).unwrap_or(0);
    pow: |base, exponent| power(base, exponent);
    gcd: |a, b| gcd(a, b);
    lcm: |a, b| a.abs().checked_div(gcd(a, b)).unwrap_or(0).wrapping_mul(b.abs());
    bitwise_and: |a, b| a & b;
    bitwise_or: |a, b| a | b;
    bitwise_xor: |a, b| a ^ b;
    bitwise_invert: |x| !x;
    bitwise_left_shift: |x, count| x << shift(count);
    bitwise_right_shift: |x, count| x >> shift(count);
    bitwise_count: |x| i128::from(x.abs().count_ones());
};

fn floor_divide(a: i128, b: i128) -> i128 {
    (a * b.signum()).checked_div_euclid(b.abs()).unwrap_or(0)
}

fn remainder(a: i128, b: i128) -> i128 {
    if b == 0 { 0 } else { a - b * floor_divide(a, b) }
}

fn power(base: i128, exponent: i128) -> i128 {
    let high =
        base.wrapping_pow((exponent >> 32) as u32).wrapping_pow(1 << 16).wrapping_pow(1 << 16);
    high.wrapping_mul(base.wrapping_pow(exponent as u32))
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

/// A negative count shifts everything out, as a large one does.
fn shift(count: i128) -> i128 {
    if count < 0 { 64 } else { count.min(64) }
}
