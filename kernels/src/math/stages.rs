//! Note [Stages]: how a user's functor gets the speed of a built-in function.
//!
//! A built-in `exp` sees a whole block. It tests the block for special values, skips their handling if
//! there are none, and goes in two stages, which keeps more independent work in the CPU's reach. A
//! user's `m.exp` sees one value. So the loop runs the functor twice on the block:
//!
//! | Run | The functor's first costly call | What is left once LLVM has removed dead code |
//! |---|---|---|
//! | First | Notes its test and its first stage, and gives the right value | What comes before the call |
//! | Second | Finishes from the note | What comes after it |
//!
//! The functor never sees a wrong value. A block that fails the test is computed the plain way, and a
//! functor that makes no such call is done after the first run.

use super::Math;
use super::generic::is_single;
use super::screen::Screen;
use crate::element::{Float, Real};

/// What the next costly call does.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Stage {
    Whole,
    First,
    Second,
}

/// What a first stage gave, in the field of its type.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Halfway {
    pub single: (f32, f32),
    pub double: (f64, f64),
}

impl Math {
    /// Starts a lane's first run.
    #[inline(always)]
    pub(crate) fn begin_first_stage(&self) {
        self.stage.set(Stage::First);
        self.screen.set(None);
        self.halfway.set(Halfway::default());
    }

    /// The test of the call that this run staged, if it made one, and its first stage.
    #[inline(always)]
    pub(crate) fn first_stage(&self) -> (Option<Screen>, Halfway) {
        (self.screen.get(), self.halfway.get())
    }

    /// Starts a lane's second run.
    #[inline(always)]
    pub(crate) fn begin_second_stage(&self, halfway: Halfway) {
        self.stage.set(Stage::Second);
        self.halfway.set(halfway);
    }

    /// The stage of the calling function. Later calls are whole.
    #[inline(always)]
    pub(super) fn take_stage(&self) -> Stage {
        self.stage.replace(Stage::Whole)
    }

    /// Makes later calls whole, since both runs might need the result of the calling function.
    #[inline(always)]
    pub(super) fn end_stages(&self) {
        self.stage.set(Stage::Whole);
    }

    #[inline(always)]
    pub(super) fn note<T: Real>(&self, screen: Screen, (a, b): (T, T)) {
        let (a, b, blank) = (a.to_f64(), b.to_f64(), Halfway::default());
        self.screen.set(Some(screen));
        self.halfway.set(if const { is_single::<T>() } {
            Halfway { single: (a as f32, b as f32), ..blank }
        } else {
            Halfway { double: (a, b), ..blank }
        });
    }

    #[inline(always)]
    pub(super) fn noted<T: Real>(&self) -> (T, T) {
        let Halfway { single, double } = self.halfway.get();
        let (a, b) = if const { is_single::<T>() } {
            (single.0.to_f64(), single.1.to_f64())
        } else {
            double
        };
        (T::lit(a), T::lit(b))
    }
}
