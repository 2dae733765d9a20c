//! What a stencil sees, and stencils with their types erased.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::kernel::Outcome;
use super::line::{self, Position};
use super::{Cursor, Outputs, Target};
use crate::functor::{Elements, Functor, MAX_INPUTS, MAX_OUTPUTS};
use crate::math::Math;
use crate::stencil::StencilFunctor;

/// The most axes that a stencil reaches along.
pub const MAX_STENCIL_AXES: usize = 3;

/// Where one input's line is. Its elements are consecutive.
#[derive(Clone, Copy)]
pub struct Neighbourhood {
    /// The element at the first position.
    pub centre: *mut u8,
    /// The bytes to a neighbour along each of the stencil's axes.
    pub strides: [isize; MAX_STENCIL_AXES],
}

/// An element and its neighbours, as a [`StencilFunctor`] gets them.
pub struct Window<'a, I, const AXES: usize> {
    inputs: &'a Neighbourhoods,
    position: usize,
    reach: [usize; AXES],
    elements: PhantomData<I>,
}

impl<I: Elements, const AXES: usize> Window<'_, I, AXES> {
    /// The neighbour at this offset from the centre. With several arrays, it is a tuple of theirs.
    ///
    /// # Panics
    /// If the offset is beyond the stencil's [reach](StencilFunctor::REACH).
    #[inline(always)]
    #[track_caller]
    pub fn at(&self, offset: [isize; AXES]) -> I {
        for axis in 0..AXES {
            if offset[axis].unsigned_abs() > self.reach[axis] {
                beyond_reach(offset, self.reach);
            }
        }
        let cursors = I::cursors(
            #[inline(always)]
            |input| {
                let Neighbourhood { mut centre, strides } = self.inputs[input];
                for axis in 0..AXES {
                    centre = centre.wrapping_offset(offset[axis] * strides[axis]);
                }
                Cursor::contiguous(centre)
            },
        );
        // SAFETY: a window is made only where each neighbour within reach exists.
        unsafe { I::read(cursors, self.position) }
    }
}

#[cold]
#[track_caller]
fn beyond_reach<const AXES: usize>(offset: [isize; AXES], reach: [usize; AXES]) -> ! {
    panic!("a stencil read the offset {offset:?}, which is beyond its REACH of {reach:?}")
}

impl<I, const AXES: usize> Clone for Window<'_, I, AXES> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<I, const AXES: usize> Copy for Window<'_, I, AXES> {}

impl<I, const AXES: usize> fmt::Debug for Window<'_, I, AXES> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Window").field("reach", &self.reach).finish_non_exhaustive()
    }
}

/// A stencil on one list of types.
pub trait StencilKernel: Send + Sync {
    /// See [`StencilFunctor::REACH`].
    fn reach(&self) -> &[usize];

    /// Computes a line of `len` elements.
    ///
    /// # Safety
    /// - Each input has `len` valid elements of its type, and each of their neighbours within reach.
    /// - Each output has room for `len` results, and overlaps no input.
    unsafe fn run(
        &self,
        target: Target,
        inputs: &Neighbourhoods,
        outputs: &Outputs,
        len: usize,
    ) -> Outcome;
}

/// One for each input, and any others after those.
pub type Neighbourhoods = [Neighbourhood; MAX_INPUTS];

/// Compiles `stencil` for the inputs `I`.
pub fn stencil_kernel<I: Elements, const AXES: usize, S: StencilFunctor<I, AXES> + 'static>(
    stencil: Arc<S>,
) -> Arc<dyn StencilKernel> {
    const {
        assert!(1 <= AXES && AXES <= MAX_STENCIL_AXES, "a stencil has 1, 2 or 3 axes");
        assert!(S::Out::DTYPES.len() <= MAX_OUTPUTS, "a stencil has at most 4 outputs");
        let (mut len, mut axis) = (1, 0);
        while axis < AXES {
            (len, axis) = (len * (2 * S::REACH[axis] + 1), axis + 1);
        }
        assert!(len <= 1 << 16, "a stencil's window has at most 65,536 elements");
    }
    Arc::new(Typed::<I, S, AXES> { stencil, reach: S::REACH, elements: PhantomData })
}

struct Typed<I, S, const AXES: usize> {
    stencil: Arc<S>,
    reach: [usize; AXES],
    elements: PhantomData<fn(I)>,
}

impl<I: Elements, S: StencilFunctor<I, AXES>, const AXES: usize> StencilKernel
    for Typed<I, S, AXES>
{
    fn reach(&self) -> &[usize] {
        &self.reach
    }

    unsafe fn run(
        &self,
        target: Target,
        inputs: &Neighbourhoods,
        outputs: &Outputs,
        len: usize,
    ) -> Outcome {
        let line = Line::<I, S, AXES> { stencil: &*self.stencil, inputs, elements: PhantomData };
        // SAFETY: the contract above.
        unsafe { line::run::<_, true>(&line, target, outputs, len) }
    }
}

/// A stencil as a functor of the positions that exist in `inputs`.
struct Line<'a, I, S, const AXES: usize> {
    stencil: &'a S,
    inputs: &'a Neighbourhoods,
    elements: PhantomData<fn(I)>,
}

// SAFETY: its pointers are only read through.
unsafe impl<I, S: Sync, const AXES: usize> Send for Line<'_, I, S, AXES> {}
// SAFETY: as for `Send`.
unsafe impl<I, S: Sync, const AXES: usize> Sync for Line<'_, I, S, AXES> {}

impl<I: Elements, S: StencilFunctor<I, AXES>, const AXES: usize> Functor<Position>
    for Line<'_, I, S, AXES>
{
    type Out = S::Out;

    #[inline(always)]
    fn call(&self, m: &Math, Position(position): Position) -> S::Out {
        let window =
            Window { inputs: self.inputs, position, reach: S::REACH, elements: PhantomData };
        self.stencil.call(m, window)
    }
}
