//! Sobol's direction numbers, from Joe and Kuo's table `new-joe-kuo-6.21201`.
//!
//! `scripts/pack_joe_kuo.py` makes `table.bin` and describes its form. `LICENSE` has its terms.

static TABLE: &[u8] = include_bytes!("table.bin");

/// The dimensions that the table covers, as many as cuRAND has.
pub(super) const MAX_DIMENSIONS: usize = 20_000;

/// For one dimension, what each bit of a point's Gray code adds to its word.
pub(super) type Directions = [u32; 32];

/// The direction numbers of each dimension in turn.
pub(super) fn directions() -> impl Iterator<Item = Directions> {
    let first = std::array::from_fn(|k| 1 << (31 - k));
    let mut reader = Reader { bit: 0 };
    std::iter::once(first).chain((1..MAX_DIMENSIONS).map(move |_| reader.dimension()))
}

struct Reader {
    bit: usize,
}

impl Reader {
    /// The next number of `width` bits, up to 24.
    fn number(&mut self, width: usize) -> u32 {
        let bytes = TABLE[self.bit / 8..].first_chunk().expect("the table is padded");
        let window = u32::from_le_bytes(*bytes) >> (self.bit % 8);
        self.bit += width;
        window & ((1 << width) - 1)
    }

    fn dimension(&mut self) -> Directions {
        let degree = self.number(5) as usize;
        let inner_coefficients = self.number(degree - 1);
        let mut v = [0; 32];
        for (k, v) in v.iter_mut().enumerate().take(degree) {
            *v = (2 * self.number(k) + 1) << (31 - k);
        }
        for k in degree..32 {
            let earlier = &v[k - degree..k];
            let term = |(j, v): (usize, &u32)| v * (inner_coefficients >> j & 1);
            let terms = earlier[1..].iter().enumerate().map(term);
            v[k] = terms.fold(earlier[0] ^ (earlier[0] >> degree), |sum, term| sum ^ term);
        }
        v
    }
}
