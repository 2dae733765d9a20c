//! Values of 4 or 6 bits, which take a byte each in an array, as a stream of bits. The first value is in
//! the lowest bits of the first byte.

/// Four values are whole bytes at either width.
const GROUP: usize = 4;

/// Fills `values` from `packed`, where each has `bits`.
pub(crate) fn unpack(packed: &[u8], bits: u32, values: &mut [u8]) {
    let mask = u8::MAX >> (8 - bits);
    if bits == 4 {
        let (pairs, last) = values.as_chunks_mut::<2>();
        pairs.iter_mut().zip(packed).for_each(|(pair, &byte)| *pair = [byte & mask, byte >> 4]);
        last.iter_mut().zip(packed.last()).for_each(|(value, &byte)| *value = byte & mask);
        return;
    }
    for (group, bytes) in values.chunks_mut(GROUP).zip(packed.chunks(GROUP * bits as usize / 8)) {
        let word = bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
        group
            .iter_mut()
            .zip(0..)
            .for_each(|(value, at)| *value = (word >> (at * bits)) as u8 & mask);
    }
}

/// Packs values that come in pieces of any length. Those of 8 bits go through unchanged.
pub(crate) struct Packer {
    bits: u32,
    /// The values that are not a whole group yet.
    waiting: Vec<u8>,
    packed: Vec<u8>,
}

impl Packer {
    pub fn new(bits: u32) -> Self {
        Self { bits, waiting: Vec::new(), packed: Vec::new() }
    }

    pub fn push<E>(
        &mut self,
        values: &[u8],
        mut take: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        const PIECE: usize = 1 << 18;
        if self.bits == 8 {
            return take(values);
        }
        values.chunks(PIECE).try_for_each(|piece| {
            self.waiting.extend_from_slice(piece);
            take(self.pack_groups())
        })
    }

    /// The last bytes, whose spare bits are zero.
    pub fn finish(&mut self) -> &[u8] {
        let len = (self.waiting.len() * self.bits as usize).div_ceil(8);
        self.waiting.resize(GROUP, 0);
        &self.pack_groups()[..len]
    }

    fn pack_groups(&mut self) -> &[u8] {
        let whole = self.waiting.len() - self.waiting.len() % GROUP;
        let values = &self.waiting[..whole];
        self.packed.clear();
        if self.bits == 4 {
            let pair = |&pair: &[u8; 2]| {
                let both = u16::from_le_bytes(pair) & 0x0f0f;
                (both | both >> 4) as u8
            };
            self.packed.extend(values.as_chunks().0.iter().map(pair));
        } else {
            let group = |group: &[u8; GROUP]| {
                let [a, b, c, d] = group.map(|value| value & 0x3f);
                [a | b << 6, b >> 2 | c << 4, c >> 4 | d << 2]
            };
            self.packed.extend(values.as_chunks().0.iter().flat_map(group));
        }
        self.waiting.drain(..whole);
        &self.packed
    }
}
