//! Running a plan window by window. See Note [Windows] in `plan/windows`.

use std::ops::Range;

use super::execute::Live;
use super::region::{Memory, Region};
use super::watch::{NEVER, Stop, watched};
use super::{fold, walk};
use crate::array::{Buffer, Raw};
use crate::plan::tuning::LONGEST_UNWATCHED_STRETCH;
use crate::plan::{Operand, Pass, Plan, Stretch, Windows, Work};
use crate::{Array, DType, Device, Result};

/// What is told of a plan's work as it goes. An error stops the work.
pub(crate) trait Onlooker {
    /// The next bytes of the result in this buffer, as they would lie in an array.
    fn take(&mut self, buffer: usize, bytes: &[u8]) -> Result<()>;

    /// The share of all the work that is done.
    fn progress(&mut self, share: f64) -> Result<()>;
}

impl Plan {
    /// Gives the onlooker the results that are flagged, and returns the others.
    ///
    /// # Panics
    /// If the plan was made for other inputs, or [cannot pass on](Self::can_pass_on) such a result.
    pub fn run_in_windows(
        &self,
        inputs: &[&Raw],
        device: &Device,
        is_passed: &[bool],
        onlooker: &mut dyn Onlooker,
    ) -> Result<Vec<Option<Array>>> {
        assert!(self.fits(inputs, &[], device.settings()));
        let passed = (0..self.results.len()).filter(|&result| is_passed[result]);
        assert!(passed.clone().all(|result| self.can_pass_on(result)));
        let passed: Vec<usize> = passed.map(|result| self.results[result].buffer).collect();
        let weight = |pass: &Pass| pass.effort().max(1) as f64;
        let (mut live, mut done) = (self.nothing_live(), 0.0);
        let all: f64 = self.passes.iter().map(weight).sum();
        for pass in &self.passes {
            for &index in pass.allocates.iter().filter(|index| !passed.contains(index)) {
                live[index] = Some(self.allocate(index)?);
            }
            let windows = Windows::new(pass, &passed, device.threads().count());
            let shares = done / all..(done + weight(pass)) / all;
            // SAFETY: the inputs were checked, earlier passes have run, and the rest is allocated.
            unsafe {
                self.run_windows(pass, &windows, (inputs, &live), device, (onlooker, shares))?
            };
            pass.frees.iter().for_each(|&index| live[index] = None);
            done += weight(pass);
        }
        let kept = |(result, &is_passed): (_, &bool)| {
            // SAFETY: every pass has run.
            (!is_passed).then(|| unsafe { self.take_result(result, &mut live) }).transpose()
        };
        self.results.iter().zip(is_passed).map(kept).collect()
    }

    /// # Safety
    /// The inputs and `live` have each buffer of the pass that the windows do not pass on, and those
    /// keep the promise of [`Memory`].
    unsafe fn run_windows(
        &self,
        pass: &Pass,
        windows: &Windows,
        (inputs, live): (&[&Raw], &Live),
        device: &Device,
        (onlooker, shares): (&mut dyn Onlooker, Range<f64>),
    ) -> Result<()> {
        let pointer = |buffer| self.pointer(buffer, [inputs, &[]], live);
        let room =
            |bytes: usize| Buffer::uninitialised(DType::Uint64, bytes.div_ceil(size_of::<u64>()));
        let rooms = windows.passing.iter().map(|of| room(windows.room_for(of)));
        let rooms: Vec<Buffer> = rooms.collect::<Result<_>>()?;
        let (run, states) = match &pass.work {
            Work::Fold(of) => {
                let is_resumed = windows.stretch == Stretch::ScannedRow;
                let states = is_resumed
                    .then(|| room(of.shape.width * of.phases[0].sinks[0].reducer.state_size()));
                (Some(fold::Run::new(of, &pass.operands)), states.transpose()?)
            }
            _ => (None, None),
        };
        let share = |done: usize| {
            shares.start + done as f64 / windows.count as f64 * (shares.end - shares.start)
        };
        for window in windows.all() {
            let region = |operand: &Operand| {
                let Operand::Buffer(buffer) = *operand else { return Region::NONE };
                let Some(index) = windows.passing.iter().position(|of| of.buffer == buffer) else {
                    return Region::new(pointer(buffer), || self.buffers[buffer].extent().0);
                };
                // The window's first element lands at the start of the room.
                let (of, bytes) =
                    (&windows.passing[index], windows.bytes(&windows.passing[index], &window));
                assert!(bytes.len() <= windows.room_for(of));
                let first = of.stream.offset + bytes.start as isize;
                Region::new(rooms[index].pointer().wrapping_offset(-first), || {
                    first..first + bytes.len() as isize
                })
            };
            let regions: Vec<Region> = pass.operands.iter().map(region).collect();
            let (constants, cpu) = (self.constants.pointer(), self.settings.target.cpu);
            let (memory, threads) =
                (Memory { regions: &regions, constants, cpu }, device.threads());
            // SAFETY: the contract above. Of what is passed on, a window uses only what it stores, which
            // fits its room. The windows come in order.
            unsafe {
                match (windows.stretch, &pass.work, &run, &states) {
                    (Stretch::Positions(len), Work::Map(map), ..) => {
                        walk::run_stretches(map, (window.clone(), len), memory, threads)?
                    }
                    (Stretch::Units(len), _, Some(run), _) => {
                        let units = window.start * len..window.end * len;
                        let work = |stop: &Stop| run.units(units.clone(), memory, threads, stop);
                        if pass.effort() / windows.count > LONGEST_UNWATCHED_STRETCH {
                            watched(&work, &mut || onlooker.progress(share(window.start)))?
                        } else {
                            work(&NEVER)?
                        }
                    }
                    (Stretch::ScannedRow, _, Some(run), Some(states)) => {
                        run.scanned_rows(window.clone(), states, memory, threads)?
                    }
                    _ => self.run_pass(pass, pointer, device)?,
                }
            }
            for (of, room) in windows.passing.iter().zip(&rooms) {
                let len = windows.bytes(of, &window).len();
                // SAFETY: the window has stored these bytes, and elements have no padding.
                let bytes = unsafe { std::slice::from_raw_parts(room.pointer(), len) };
                onlooker.take(of.buffer, bytes)?;
            }
            onlooker.progress(share(window.end))?;
        }
        Ok(())
    }
}
