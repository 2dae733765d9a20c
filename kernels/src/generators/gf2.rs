//! Jumps of a generator whose step is a linear map `M` on 160 bits.
//!
//! `M` is a root of its characteristic polynomial `p`, so `Mⁿ` equals `xⁿ mod p` evaluated at `M`:
//! any jump is the exclusive or of some of the next 160 states. A jump is then 20 bytes, where a
//! matrix would be 3,200.

/// The bits of state.
pub(super) const DEGREE: usize = 160;

/// A polynomial over GF(2) of degree below 192. Bit `k` is the coefficient of `xᵏ`.
#[derive(Clone, Copy)]
pub(super) struct Polynomial {
    low: u128,
    high: u64,
}

impl Polynomial {
    const ZERO: Self = Self { low: 0, high: 0 };
    pub(super) const ONE: Self = Self { low: 1, high: 0 };
    pub(super) const X: Self = Self { low: 2, high: 0 };

    /// The characteristic polynomial of a generator of full period, from one bit of each of its
    /// states in turn, by the Berlekamp–Massey algorithm.
    pub(super) const fn characteristic(bits: &[bool; 2 * DEGREE]) -> Self {
        let (mut taps, mut correction, mut recent) = (Self::ONE, Self::ONE, Self::ZERO);
        let (mut length, mut n) = (0, 0);
        while n < bits.len() {
            (recent, correction) = (recent.push(bits[n]), correction.push(false));
            let ones =
                (taps.low & recent.low).count_ones() + (taps.high & recent.high).count_ones();
            if ones % 2 == 1 {
                let corrected = taps.plus(correction);
                if 2 * length <= n {
                    (length, correction) = (n + 1 - length, taps);
                }
                taps = corrected;
            }
            n += 1;
        }
        assert!(length == DEGREE);
        // The taps are the coefficients in reverse.
        let (mut reversed, mut power) = (Self::ZERO, 0);
        while power <= DEGREE {
            reversed = reversed.push(taps.has(power));
            power += 1;
        }
        reversed
    }

    /// Whether `x` to this power is a term.
    #[inline(always)]
    pub(super) const fn has(self, power: usize) -> bool {
        (if power < 128 { (self.low >> power) as u64 } else { self.high >> (power - 128) }) & 1 == 1
    }

    /// The product, modulo a polynomial of degree [`DEGREE`].
    pub(super) const fn times(self, other: Self, modulus: Self) -> Self {
        let (mut product, mut power) = (Self::ZERO, DEGREE);
        while power > 0 {
            power -= 1;
            product = product.push(false);
            if product.has(DEGREE) {
                product = product.plus(modulus);
            }
            if other.has(power) {
                product = product.plus(self);
            }
        }
        product
    }

    const fn plus(self, other: Self) -> Self {
        Self { low: self.low ^ other.low, high: self.high ^ other.high }
    }

    /// `self * x + constant`.
    const fn push(self, constant: bool) -> Self {
        Self {
            low: self.low << 1 | constant as u128,
            high: self.high << 1 | (self.low >> 127) as u64,
        }
    }
}
