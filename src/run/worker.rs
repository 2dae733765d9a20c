//! One thread's run of a block program.

use smallvec::SmallVec;
use ufunctor_kernels::isa::{Detected, LANES};
use ufunctor_kernels::loops::{Cursor, Failure, Outputs, copy};

use super::dataflow::Source;
use super::program::{Home, Program, Step};
use super::scratch::Scratch;
use super::stream::{Pattern, Stream};

/// The first element of each of a plan's buffers, for one run.
///
/// Whoever makes one promises that each buffer is what the plan was built for, and is readable, or
/// writable if the plan writes it, throughout the run.
#[derive(Clone, Copy)]
pub(super) struct Memory<'a> {
    pub buffers: &'a [*mut u8],
    pub cpu: Detected,
}

// SAFETY: threads read anywhere, but write only the elements of the units that they claimed, and
// no thread reads an element that another writes.
unsafe impl Sync for Memory<'_> {}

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
    pub program: &'a Program,
    pub memory: Memory<'a>,
    cursors: SmallVec<[Cursor; 24]>,
    loaded: SmallVec<[Loaded; 6]>,
    scratch: Scratch,
}

impl<'a> Worker<'a> {
    #[inline]
    pub fn new(program: &'a Program, memory: Memory<'a>) -> Self {
        let scratch = Scratch::new(program.scratch_bytes);
        let cursor = |home: &Home| match *home {
            Home::Scratch(offset) => Cursor::contiguous(scratch.at(offset)),
            Home::Constant(offset) => program.constant(offset),
        };
        let cursors: SmallVec<_> = program.homes.iter().map(cursor).collect();
        let loaded =
            program.loads.iter().zip(&cursors).map(|(load, cursor): (_, &Cursor)| Loaded {
                base: load.base(memory.buffers),
                home: cursor.pointer,
                cached: std::ptr::null_mut(),
                panel: None,
            });
        Self { program, memory, loaded: loaded.collect(), cursors, scratch }
    }

    /// Makes the loads of a reducer's outputs find those of the positions from `start` on at `totals`.
    pub fn set_totals(&mut self, totals: &Outputs, start: usize) {
        for (load, loaded) in self.program.loads.iter().zip(&mut self.loaded) {
            if let Source::Totals(output) = load.source {
                loaded.base = totals[output].wrapping_sub(start.wrapping_mul(load.size()));
            }
        }
    }

    /// Makes load `index` find the elements from `start` on at `row`.
    #[inline]
    pub fn set_panel(&mut self, index: usize, row: *mut u8, start: usize) {
        self.loaded[index].panel = Some(row.wrapping_sub(start * self.program.loads[index].size()));
    }

    /// The first element of load `index`.
    #[inline]
    pub fn base(&self, index: usize) -> *mut u8 {
        self.loaded[index].base
    }

    /// Sends the result in `slot` to `place`, or else to its scratch.
    #[inline(always)]
    pub fn direct(&mut self, slot: usize, place: Option<*mut u8>) {
        let Home::Scratch(home) = self.program.homes[slot] else {
            unreachable!("results are computed")
        };
        self.point(slot, place.unwrap_or(self.scratch.at(home)));
    }

    /// Makes the load or result in `slot` consecutive elements at `place`.
    #[inline(always)]
    pub fn point(&mut self, slot: usize, place: *mut u8) {
        self.cursors[slot].pointer = place;
    }

    /// Makes load `index` one element throughout.
    ///
    /// # Safety
    /// The element must exist.
    #[inline(always)]
    pub unsafe fn set_splat(&mut self, index: usize, element: *mut u8) {
        let size = self.program.loads[index].size();
        // SAFETY: the caller's promise.
        self.cursors[index] = unsafe { self.loaded[index].splat(self.memory.cpu, element, size) };
    }

    /// Where the value in `slot` is.
    #[inline(always)]
    pub fn pointer(&self, slot: usize) -> *mut u8 {
        self.cursors[slot].pointer
    }

    /// Runs the program on `len` elements from `start` on, padded to a multiple of [`LANES`].
    ///
    /// # Safety
    /// The elements must exist. There must be at most a block of them, unless no slot uses scratch.
    /// Each result must have been sent to a place with room for the padded length.
    #[inline(always)]
    pub unsafe fn compute(&mut self, start: usize, len: usize) -> Failure {
        let program = self.program;
        let loads = program.loads.iter().zip(&mut self.loaded[..]);
        for ((load, loaded), cursor) in loads.zip(&mut self.cursors[..]) {
            // SAFETY: the caller's promise.
            *cursor = unsafe { loaded.fetch(load, self.memory.cpu, start, len, program.block) };
        }
        // SAFETY: the caller's promise, and the loads have been fetched.
        unsafe { self.run_steps(len) }
    }

    /// Runs the steps on `len` elements, padded to a multiple of [`LANES`].
    ///
    /// # Safety
    /// As for [`compute`](Self::compute), and each load's cursor must cover the padded length.
    #[inline(always)]
    pub unsafe fn run_steps(&self, len: usize) -> Failure {
        let program = self.program;
        let (cursors, padded) = (self.cursors.as_ptr(), len.next_multiple_of(LANES));
        for step in &program.steps {
            // SAFETY: inputs were fetched or computed before this step, and registers that are
            // live together are apart, except for the in-place case that kernels allow.
            let failure = unsafe {
                if step.on_parts {
                    self.run_on_parts(step, padded)
                } else {
                    step.kernel.run(cursors, step.slots.as_ptr(), padded)
                }
            };
            if failure.is_some() {
                return failure;
            }
        }
        None
    }

    /// Runs a step of one input and one output on both parts of `len` complex elements.
    unsafe fn run_on_parts(&self, step: &Step, len: usize) -> Failure {
        let [input, output] = [0, 1].map(|operand| self.cursors[step.slots[operand] as usize]);
        // A splat's parts alternate, but a kernel takes a repeated input to be all equal.
        let piece = if input.is_repeated() { LANES } else { len };
        (0..len).step_by(piece).find_map(|done| {
            let output = output.skip(2 * done * step.kernel.outputs()[0].size());
            // SAFETY: the input has `piece` elements, and the output has room for `len`.
            unsafe {
                step.kernel.run_padded(&[Cursor::contiguous(input.pointer), output], 2 * piece)
            }
        })
    }

    /// The address of the only result for `len` elements from `start` on, of `total` in the walk.
    /// That is where they lie already, or `buffer`.
    ///
    /// # Safety
    /// The elements must exist, nothing may write the loads during the pass, and `buffer` must have
    /// room for `len` rounded up to a multiple of [`LANES`].
    #[inline]
    pub unsafe fn values(
        &mut self,
        start: usize,
        len: usize,
        total: usize,
        buffer: *mut u8,
        size: usize,
    ) -> Result<*const u8, &'static str> {
        let program = self.program;
        if program.steps.is_empty() {
            let (load, base) = (&program.loads[0], self.loaded[0].base);
            return Ok(load.run(base, start, len).unwrap_or_else(|| {
                // SAFETY: the caller's promise.
                unsafe { load.elements.gather(self.memory.cpu, base, start, len, buffer) };
                buffer
            }));
        }
        // Computing a few elements too many is cheaper than padding.
        let len = len.next_multiple_of(LANES).min(total - start);
        for done in (0..len).step_by(program.block) {
            self.direct(program.results[0], Some(buffer.wrapping_add(done * size)));
            // SAFETY: the caller's promise, and this is at most a block.
            let failure = unsafe { self.compute(start + done, program.block.min(len - done)) };
            failure.map_or(Ok(()), Err)?;
        }
        Ok(buffer)
    }
}

impl Program {
    /// The cursor of the constant at `offset`.
    #[inline(always)]
    pub fn constant(&self, offset: usize) -> Cursor {
        Cursor::repeated(self.constants.as_ptr().cast::<u8>().cast_mut().wrapping_add(offset))
    }
}

impl Loaded {
    /// A cursor for `len` elements from `start` on, padded to a multiple of [`LANES`].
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
        // SAFETY: the caller's promise.
        unsafe { self.fetch_other(load, cpu, start, len, block) }
    }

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

    #[inline(always)]
    unsafe fn splat(&mut self, cpu: Detected, element: *mut u8, size: usize) -> Cursor {
        if std::mem::replace(&mut self.cached, element) != element {
            // SAFETY: the element exists, and `home` has room for a block.
            unsafe { copy::splat(cpu, element, self.home, size) };
        }
        Cursor::repeated(self.home)
    }

    /// Repeats the period until a block can start anywhere in the first.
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
