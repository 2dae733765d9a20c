//! A plan's constants, and giving its parameters new values.

use smallvec::SmallVec;
use ufunctor_kernels::element::Constant;
use ufunctor_kernels::isa::LANES;

use crate::ir::{Number, Parameter};

/// The room for one constant: a block of the largest elements.
pub const SPLAT_BYTES: usize = LANES * size_of::<u128>();

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Splat([u8; SPLAT_BYTES]);

/// A block of equal elements for each constant, as kernels take them.
pub struct Constants {
    splats: Vec<Splat>,
    parameters: Vec<Parameter>,
}

impl Splat {
    fn fill(&mut self, constant: Constant) {
        fn fill<const N: usize>(block: &mut [u8], element: &[u8]) {
            let element = *element.first_chunk().expect("it has this size");
            block.as_chunks_mut::<N>().0[..LANES].fill(element);
        }
        let fill = [fill::<1>, fill::<2>, fill::<4>, fill::<8>, fill::<16>];
        fill[constant.bytes().len().ilog2() as usize](&mut self.0, constant.bytes());
    }
}

impl Constants {
    pub(super) fn new(constants: &[Constant], parameters: Vec<Parameter>) -> Self {
        let mut splats = vec![Splat([0; SPLAT_BYTES]); constants.len()];
        splats.iter_mut().zip(constants).for_each(|(splat, &constant)| splat.fill(constant));
        Self { splats, parameters }
    }

    pub(super) fn len(&self) -> usize {
        self.splats.len()
    }

    /// The first constant's block. The others follow, [`SPLAT_BYTES`] apart.
    #[inline]
    pub fn pointer(&self) -> *const u8 {
        self.splats.as_ptr().cast()
    }

    /// Whether these are the values of the caller's scalars that it holds.
    #[inline]
    pub fn holds(&self, scalars: &[Number]) -> bool {
        self.parameters.iter().all(|parameter| parameter.value == scalars[parameter.scalar])
    }

    /// Takes new values of the caller's scalars, each of the same kind as before. It changes nothing
    /// and gives false if one of them needs another plan.
    pub fn bind(&mut self, scalars: &[Number]) -> bool {
        let mut changes = SmallVec::<[(usize, Constant); 4]>::new();
        for parameter in self.parameters.iter().filter(|of| of.value != scalars[of.scalar]) {
            let Some((index, conversion)) = parameter.makes else { return false };
            let Some(constant) = conversion.of_ordinary(scalars[parameter.scalar].0) else {
                return false;
            };
            changes.push((index, constant));
        }
        changes.iter().for_each(|&(index, constant)| self.splats[index].fill(constant));
        self.parameters
            .iter_mut()
            .for_each(|parameter| parameter.value = scalars[parameter.scalar]);
        true
    }
}
