//! One kernel along vectors of any strides, whose blocks of results are shown to the caller.

use std::mem::MaybeUninit;
use std::slice::from_raw_parts;

use smallvec::SmallVec;
use ufunctor_kernels::element::promotion::OperandType;
use ufunctor_kernels::element::{Constant, Scalar};
use ufunctor_kernels::isa::LANES;
use ufunctor_kernels::loops::Cursor;
use ufunctor_kernels::loops::copy::{self, Grid};
use ufunctor_kernels::registry::{Feed, Op, Request};

use super::units::Units;
use crate::array::Raw;
use crate::ir::Cost;
use crate::plan::tuning::least_cost;
use crate::pool::share;
use crate::{ArrayViewMut, Device, Element, Result, bail};

const MOST_OPERANDS: usize = 3;
const BLOCK_BYTES: usize = 4096;

#[repr(C, align(64))]
struct Block([u8; BLOCK_BYTES]);

/// An operand.
#[derive(Clone, Copy)]
pub(crate) enum Line<'a> {
    Array(&'a Raw),
    /// The old values of the output.
    Output,
    Number(Scalar),
}

/// Takes a block of each operand, and that of the results.
type Inspect<'a, T> = dyn Fn(&[&[T]], &[T]) + Sync + 'a;

pub(crate) fn map_line<T: Element>(
    op: &Op,
    operands: &[Line],
    output: &mut ArrayViewMut,
    device: &Device,
    inspect: &Inspect<T>,
) -> Result<()> {
    let (output, len, size) = (output.raw(), output.len(), size_of::<T>());
    let array_of = |operand: &'_ Line<'_>| -> Option<(usize, isize)> {
        let raw = match *operand {
            Line::Array(raw) => raw,
            Line::Output => output,
            Line::Number(_) => return None,
        };
        Some((raw.pointer().expose_provenance(), raw.layout().strides[0]))
    };
    let fits = |raw: &Raw| raw.dtype() == T::DTYPE && *raw.layout().shape == [len];
    let types: SmallVec<[OperandType; MOST_OPERANDS]> = operands
        .iter()
        .map(|operand| {
            if let Line::Number(number) = operand {
                OperandType::Weak(*number)
            } else {
                OperandType::Strong(T::DTYPE)
            }
        })
        .collect();
    let parameters: SmallVec<[f64; 3]> =
        op.signature().parameters.iter().map(|of| of.default).collect();
    let resolution = op.resolve(
        Request { operands: &types, parameters: &parameters, dtype: None },
        device.settings(),
    )?;
    let (kernel, cpu) = (&resolution.kernel, device.settings().target.cpu);
    let is_plain = fits(output)
        && operands.len() <= MOST_OPERANDS
        && operands.iter().all(|operand| !matches!(operand, Line::Array(raw) if !fits(raw)))
        && kernel.inputs().iter().all(|&input| input == T::DTYPE)
        && *resolution.outputs == [(T::DTYPE, T::DTYPE)];
    if !is_plain {
        bail!(
            Type,
            "{} needs vectors of {} and of one length, and must give one more",
            op.signature().name,
            T::DTYPE
        );
    }
    let constant = |operand: &Line| {
        if let Line::Number(number) = operand {
            Constant::new(*number, T::DTYPE).map(Some)
        } else {
            Ok(None)
        }
    };
    let constants: SmallVec<[_; MOST_OPERANDS]> =
        operands.iter().map(constant).collect::<Result<_>>()?;
    let (places, units) = (
        SmallVec::<[_; MOST_OPERANDS]>::from_iter(operands.iter().map(array_of)),
        Units::new(len, None),
    );
    let (to, block) = (array_of(&Line::Output).expect("it is an array"), BLOCK_BYTES / size);
    let is_direct =
        to.1 == size as isize && !operands.iter().any(|operand| matches!(operand, Line::Output));
    let effort = len * least_cost(Cost::of(op, T::DTYPE, None)) * size.div_ceil(4);

    share(device.threads(), units.count(), effort, &|claims| {
        let mut rooms = MaybeUninit::<[Block; MOST_OPERANDS + 1]>::uninit();
        let mut splats = MaybeUninit::<[[u128; LANES]; MOST_OPERANDS]>::uninit();
        let (rooms, splats) =
            (rooms.as_mut_ptr().cast::<Block>(), splats.as_mut_ptr().cast::<[u128; LANES]>());
        let room = |index: usize| rooms.wrapping_add(index).cast::<u8>();
        let mut cursors = [Cursor::NULL; MOST_OPERANDS + 1];
        // SAFETY: a room holds a block of any element, and a splat its lanes. The positions exist in every
        // array, and those of the output are this thread's. A block's old values are shown before it is stored.
        unsafe {
            for (index, constant) in
                constants.iter().enumerate().filter_map(|(index, of)| Some((index, of.as_ref()?)))
            {
                let element = constant.bytes().as_ptr().cast::<T>().read_unaligned();
                (0..block.min(len)).for_each(|at| room(index).cast::<T>().add(at).write(element));
            }
            for (index, feed) in resolution.feeds.iter().enumerate() {
                if let Feed::Constant(constant, _) = feed {
                    copy::splat(cpu, constant.bytes().as_ptr(), splats.add(index).cast(), size);
                    cursors[index] = Cursor::repeated(splats.add(index).cast());
                }
            }
            for positions in claims.flat_map(|claim| units.positions(claim)) {
                for start in positions.clone().step_by(block) {
                    let count = block.min(positions.end - start);
                    let grid = |(first, stride): (usize, isize)| {
                        let pointer = std::ptr::with_exposed_provenance_mut::<u8>(first)
                            .offset(start as isize * stride);
                        Grid { pointer, rows: 1, columns: count, row_stride: 0, stride }
                    };
                    let mut blocks: [&[T]; MOST_OPERANDS] = [&[]; _];
                    for (index, place) in places.iter().enumerate() {
                        let first = match place.map(grid) {
                            Some(from) if from.stride == size as isize => from.pointer,
                            Some(from) => {
                                copy::gather(cpu, &from, room(index), size);
                                room(index)
                            }
                            None => room(index),
                        };
                        blocks[index] = from_raw_parts(first.cast(), count);
                    }
                    for (cursor, feed) in cursors.iter_mut().zip(&resolution.feeds) {
                        if let Feed::Operand(index, _) = *feed {
                            *cursor = Cursor::contiguous(blocks[index].as_ptr().cast_mut().cast());
                        }
                    }
                    let results = if is_direct { grid(to).pointer } else { room(MOST_OPERANDS) };
                    cursors[resolution.feeds.len()] = Cursor::contiguous(results);
                    kernel.run_padded(&cursors[..=resolution.feeds.len()], count)?;
                    inspect(&blocks[..operands.len()], from_raw_parts(results.cast(), count));
                    if !is_direct {
                        copy::scatter(cpu, results, &grid(to), size);
                    }
                }
            }
        }
        Ok(())
    })
}
