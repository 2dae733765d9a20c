//! One thread's run of a block program.

use std::mem::MaybeUninit;
use std::ops::Range;

use smallvec::SmallVec;
use ufunctor_kernels::isa::memory::{LINE, prefetch};
use ufunctor_kernels::isa::{Detected, LANES};
use ufunctor_kernels::loops::{Cursor, copy};

use super::lookup::{self, TableBlock};
use super::region::Memory;
use crate::plan::tuning::{MOST_INSTRUCTIONS, PREFETCHED_BYTES};
use crate::plan::{Call, Chain, Home, Map, Pattern, Program, Step, Stream};
use crate::{Result, ir};

/// What a worker remembers of a load.
#[derive(Clone, Copy)]
struct Loaded {
    base: *mut u8,
    home: *mut u8,
    /// The element that `home` is a splat of, or `base` once it holds a period. Otherwise null.
    cached: *mut u8,
    /// Where the element at position 0 would be in a tile that has been transposed already.
    panel: Option<*mut u8>,
}

pub(super) struct Worker<'a> {
    pub map: &'a Map,
    cpu: Detected,
    cursors: SmallVec<[Cursor; 16]>,
    loaded: SmallVec<[Loaded; 6]>,
    scratch: *mut u8,
    /// Addresses that will soon be read, of which each block prefetches some.
    pub ahead: Range<usize>,
}

impl<'a> Worker<'a> {
    /// Its unsafe methods need the map's scratch at `scratch`: initialised, aligned to a cache line,
    /// and used by nothing else.
    #[inline(always)]
    pub fn new(map: &'a Map, memory: Memory, scratch: *mut u8) -> Self {
        let cursor = |home: &Home| match *home {
            Home::Scratch(offset) => Cursor::contiguous(scratch.wrapping_add(offset)),
            Home::Constant(offset) => {
                Cursor::repeated(memory.constants.wrapping_add(offset).cast_mut())
            }
        };
        let cursors: SmallVec<_> = map.program.homes.iter().map(cursor).collect();
        let null = std::ptr::null_mut();
        let load = |cursor: &Cursor| Loaded {
            base: null,
            home: cursor.pointer,
            cached: null,
            panel: None,
        };
        let loaded = cursors[..map.program.loads.len()].iter().map(load).collect();
        Self { map, cpu: memory.cpu, loaded, cursors, scratch, ahead: 0..0 }
    }

    /// Finds the loads in `memory`. It forgets its splats, since scratch may hold other values by now.
    /// A period is the same for every batch, so it stays.
    #[inline]
    pub fn bind(&mut self, memory: Memory) {
        for (load, loaded) in self.map.program.loads.iter().zip(&mut self.loaded) {
            loaded.base = memory.base(load);
            if !matches!(load.pattern, Pattern::Periodic(_)) || loaded.cached != loaded.base {
                loaded.cached = std::ptr::null_mut();
            }
        }
    }

    #[inline(always)]
    pub fn scratch(&self, offset: usize) -> *mut u8 {
        self.scratch.wrapping_add(offset)
    }

    /// Makes load `index` find the elements from a position on in a row of a panel, or no longer.
    #[inline]
    pub fn set_panel(&mut self, index: usize, row: Option<(*mut u8, usize)>) {
        let size = self.map.program.loads[index].size();
        self.loaded[index].panel = row.map(|(row, start)| row.wrapping_sub(start * size));
    }

    /// Sends the result in `slot` to `place`, or else to its scratch.
    #[inline(always)]
    pub fn send(&mut self, slot: usize, place: Option<*mut u8>) {
        let Home::Scratch(home) = self.map.program.homes[slot] else {
            unreachable!("results are computed")
        };
        self.point(slot, place.unwrap_or(self.scratch(home)));
    }

    /// Makes the load or result in `slot` consecutive elements at `place`.
    #[inline(always)]
    pub fn point(&mut self, slot: usize, place: *mut u8) {
        self.cursors[slot] = Cursor::contiguous(place);
    }

    /// [`point`](Self::point) for several slots, which finds the cursors only once.
    #[inline(always)]
    pub fn point_all(&mut self, places: impl Iterator<Item = (usize, *mut u8)>) {
        let cursors = &mut self.cursors[..];
        places.for_each(|(slot, place)| cursors[slot] = Cursor::contiguous(place));
    }

    /// Makes load `index` one element throughout.
    ///
    /// # Safety
    /// The element exists, and the scratch is as [`new`](Self::new) asks.
    #[inline(always)]
    pub unsafe fn set_splat(&mut self, index: usize, element: *mut u8) {
        let size = self.map.program.loads[index].size();
        // SAFETY: the contract above.
        self.cursors[index] = unsafe { self.loaded[index].splat(self.cpu, element, size) };
    }

    /// Where the value in `slot` is.
    #[inline(always)]
    pub fn pointer(&self, slot: usize) -> *mut u8 {
        self.cursors[slot].pointer
    }

    /// Runs the program on `len` elements from `start` on, padded to a multiple of [`LANES`].
    ///
    /// # Safety
    /// - The worker is [bound](Self::bind), and the scratch is as [`new`](Self::new) asks.
    /// - The elements exist, and are at most a block.
    /// - Each result has been sent to a place with room for the padded length.
    #[inline(always)]
    pub unsafe fn compute(&mut self, start: usize, len: usize) -> Result<()> {
        let program = &self.map.program;
        let loads = program.loads.iter().zip(&mut self.loaded[..]);
        for ((load, loaded), cursor) in loads.zip(&mut self.cursors[..]) {
            // SAFETY: the contract above.
            *cursor = unsafe { loaded.fetch(load, self.cpu, start, len, program.block) };
        }
        // SAFETY: the contract above, and the loads have been fetched.
        unsafe { self.run_steps(len) }
    }

    /// Runs the steps on `len` elements, padded to a multiple of [`LANES`].
    ///
    /// # Safety
    /// As for [`compute`](Self::compute), and each load's cursor covers the padded length.
    #[inline(always)]
    pub unsafe fn run_steps(&mut self, len: usize) -> Result<()> {
        let until = self.ahead.end.min(self.ahead.start + PREFETCHED_BYTES);
        while self.ahead.start < until {
            prefetch(std::ptr::without_provenance(self.ahead.start));
            self.ahead.start += LINE;
        }
        // SAFETY: the contract above, and the other slots are constants or registers.
        unsafe {
            run_calls(&self.map.program, self.cpu, &self.cursors, len.next_multiple_of(LANES))
        }
    }
}

/// Runs a program's steps on `len` elements, a multiple of [`LANES`].
///
/// # Safety
/// - `cursors` has one for each slot, and those that the calls use cover `len` elements or are splats.
/// - Slots overlap only as the program's registers do, or as a direct store does with its load.
#[inline(always)]
pub(super) unsafe fn run_calls(
    program: &Program,
    cpu: Detected,
    cursors: &[Cursor],
    len: usize,
) -> Result<()> {
    for call in &program.calls {
        // SAFETY: inputs were fetched or computed before this call, and registers that are live
        // together are apart, except for the in-place case that kernels allow.
        unsafe {
            match call {
                Call::Chain(chain) if chain.may_meet_splats => {
                    run_with_splats(chain, cpu, cursors, len)
                }
                Call::Chain(Chain { accumulator, instructions, .. }) => {
                    let is_splat = |slot: usize| cursors[slot].is_repeated();
                    debug_assert!(instructions.iter().all(|one| one.with_splats(is_splat) == *one));
                    accumulator.run(cpu, instructions, cursors.as_ptr(), len)
                }
                &Call::Kernel(step) => match &program.steps[step] {
                    step @ Step { of: ir::Step { lookup: Some(lookup), .. }, .. } => {
                        lookup::run(program, (step, lookup), cpu, cursors, len)?
                    }
                    step if step.of.on_parts => run_on_parts(step, cursors, len)?,
                    step => step.of.kernel.run(cursors.as_ptr(), step.slots.as_ptr(), len)?,
                },
            }
        }
    }
    Ok(())
}

/// Runs a chain after telling its instructions which operands are splats in this block.
///
/// # Safety
/// As for [`run_calls`].
unsafe fn run_with_splats(chain: &Chain, cpu: Detected, cursors: &[Cursor], len: usize) {
    let mut room = [const { MaybeUninit::uninit() }; MOST_INSTRUCTIONS];
    let instructions = &mut room[..chain.instructions.len()];
    for (place, instruction) in instructions.iter_mut().zip(&chain.instructions) {
        place.write(instruction.with_splats(|slot| cursors[slot].is_repeated()));
    }
    // SAFETY: the contract above, and every instruction has just been set.
    unsafe { chain.accumulator.run(cpu, instructions.assume_init_ref(), cursors.as_ptr(), len) }
}

/// Runs a step of one input and one output on both parts of `len` complex elements.
///
/// # Safety
/// As for [`run_calls`].
unsafe fn run_on_parts(step: &Step, cursors: &[Cursor], len: usize) -> Result<()> {
    let [input, output] = [0, 1].map(|operand| cursors[step.slots[operand] as usize]);
    // A splat's parts alternate, but a kernel takes a repeated input to be all equal.
    let piece = if input.is_repeated() { LANES } else { len };
    (0..len).step_by(piece).try_for_each(|done| {
        let output = output.skip(done * step.of.output_size(0));
        // SAFETY: the input has `piece` elements, and the output has room for `len`.
        unsafe {
            step.of.kernel.run_padded(&[Cursor::contiguous(input.pointer), output], 2 * piece)
        }
    })
}

impl Loaded {
    /// A cursor for `len` elements from `start` on, padded to a multiple of [`LANES`].
    ///
    /// # Safety
    /// The elements exist from `base`, `len` is at most `block`, and `home` has the room that the
    /// program gave this load.
    #[inline(always)]
    unsafe fn fetch(
        &mut self,
        load: &Stream,
        cpu: Detected,
        start: usize,
        len: usize,
        block: usize,
    ) -> Cursor {
        if load.pattern == Pattern::Contiguous && len.is_multiple_of(LANES) {
            return Cursor::contiguous(self.base.wrapping_add(start * load.size()));
        }
        // SAFETY: the contract above.
        unsafe { self.fetch_other(load, cpu, start, len, block) }
    }

    /// # Safety
    /// As for [`fetch`](Self::fetch).
    unsafe fn fetch_other(
        &mut self,
        load: &Stream,
        cpu: Detected,
        start: usize,
        len: usize,
        block: usize,
    ) -> Cursor {
        let (size, elements) = (load.size(), &load.elements);
        // SAFETY: the elements exist, and `home` has room for a block, and for a period besides.
        unsafe {
            let found = match (load.pattern, self.panel) {
                (_, Some(panel)) => panel.wrapping_add(start * size),
                (Pattern::Contiguous, _) => self.base.wrapping_add(start * size),
                (Pattern::Uniform, _) => return self.splat(cpu, self.base, size),
                (Pattern::Periodic(period), _) => {
                    if self.cached.is_null() {
                        self.lay_out_period(load, cpu, period, block);
                    }
                    self.home.add(start % period * size)
                }
                (Pattern::Counted, _) => self.count(load, start, len),
                (Pattern::Table, _) => {
                    self.home.cast::<TableBlock>().write(TableBlock {
                        base: self.base,
                        start,
                        len,
                    });
                    return Cursor::repeated(self.home);
                }
                (Pattern::Extended, _) => {
                    let extended = load.extended.as_ref().expect("it has this pattern");
                    extended.fetch(cpu, self.base, elements, (start, len), self.home)
                }
                (Pattern::Rows, _) => match (elements.locate(start), elements.axes[0].1) {
                    ((offset, in_row), 0) if in_row >= len => {
                        return self.splat(cpu, self.base.wrapping_offset(offset), size);
                    }
                    ((offset, in_row), stride) if in_row >= len && stride == size as isize => {
                        self.base.wrapping_offset(offset)
                    }
                    _ => {
                        self.cached = std::ptr::null_mut();
                        elements.gather(cpu, self.base, start, len, self.home);
                        self.home
                    }
                },
            };
            if len.is_multiple_of(LANES) {
                return Cursor::contiguous(found);
            }
            // Every load pads with the same position, so the padding fails only if that does.
            let (whole, mut last) = (len - len % LANES, [0_u128; LANES]);
            let (last, rest) = (last.as_mut_ptr().cast(), found.add(whole * size));
            self.cached = std::ptr::null_mut();
            copy::splat(cpu, rest, last, size);
            last.copy_from_nonoverlapping(rest, (len - whole) * size);
            self.home.copy_from(found, whole * size);
            self.home.add(whole * size).copy_from_nonoverlapping(last, LANES * size);
            Cursor::contiguous(self.home)
        }
    }

    /// # Safety
    /// The element exists, and `home` has room for a block.
    #[inline(always)]
    unsafe fn splat(&mut self, cpu: Detected, element: *mut u8, size: usize) -> Cursor {
        if std::mem::replace(&mut self.cached, element) != element {
            // SAFETY: the element exists, and `home` has room for a block.
            unsafe { copy::splat(cpu, element, self.home, size) };
        }
        Cursor::repeated(self.home)
    }

    /// Repeats the period until a block can start anywhere in the first.
    ///
    /// # Safety
    /// As for [`fetch`](Self::fetch), and the load has this period.
    unsafe fn lay_out_period(&mut self, load: &Stream, cpu: Detected, period: usize, block: usize) {
        let (mut filled, room) = (period * load.size(), (block + period) * load.size());
        // SAFETY: a period of elements exists, and `home` has `room` bytes.
        unsafe {
            load.elements.gather(cpu, self.base, 0, period, self.home);
            while filled < room {
                self.home
                    .add(filled)
                    .copy_from_nonoverlapping(self.home, filled.min(room - filled));
                filled *= 2;
            }
        }
        self.cached = self.base;
    }

    /// Writes each element's offset to `home`.
    ///
    /// # Safety
    /// As for [`fetch`](Self::fetch), and the load is a counter.
    unsafe fn count(&mut self, load: &Stream, start: usize, len: usize) -> *mut u8 {
        // SAFETY: `home` is aligned, initialised, and has room for a block of int64.
        let offsets = unsafe { std::slice::from_raw_parts_mut(self.home.cast::<i64>(), len) };
        load.elements.for_each_grid(self.base, start, len, |grid, done| {
            for (row, offsets) in
                offsets[done..].chunks_exact_mut(grid.columns).take(grid.rows).enumerate()
            {
                let first = grid.pointer.addr() as i64 + row as i64 * grid.row_stride as i64;
                offsets
                    .iter_mut()
                    .zip(0..)
                    .for_each(|(offset, column)| *offset = first + column * grid.stride as i64);
            }
        });
        self.home
    }
}
