//! The progress bar, which a terminal shows once the work has taken a second.

use std::cell::Cell;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use ufunctor::io::__command::{Computation, printable};
use ufunctor::{Array, ArrayView, Formula, Result};

use crate::interrupt;

const PATIENCE: Duration = Duration::from_secs(1);
/// The steps in the whole bar.
const LEN: u64 = 10_000;
/// Opening an entry takes about as long as this many of its bytes.
const WEIGHT_OF_ENTRY: f64 = 50_000.0;

/// Work that is made of jobs, each with a size in bytes.
pub struct Meter {
    bar: ProgressBar,
    /// When the bar is to appear, if it has not yet.
    due: Cell<Option<Instant>>,
    total: f64,
    /// The weight of the jobs that are done, and that of the current one.
    weights: Cell<(f64, f64)>,
}

impl Meter {
    /// `may_show` is false where a second command could be drawing on the same terminal.
    pub fn new(jobs: impl IntoIterator<Item = u64>, may_show: bool) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {percent:>3}%  {eta} left  {wide_msg}");
        let bar = ProgressBar::with_draw_target(Some(LEN), ProgressDrawTarget::hidden())
            .with_style(style.expect("the template is well formed"))
            .with_finish(ProgressFinish::AndClear);
        let total = jobs.into_iter().map(|bytes| bytes as f64 + WEIGHT_OF_ENTRY).sum();
        Self {
            bar,
            due: may_show.then(|| Instant::now() + PATIENCE).into(),
            total,
            weights: Cell::default(),
        }
    }

    /// Starts the next job.
    pub fn begin(&self, name: &str, bytes: u64) -> Result<()> {
        let (done, last) = self.weights.get();
        self.weights.set((done + last, bytes as f64 + WEIGHT_OF_ENTRY));
        self.bar.set_message(printable(name));
        self.tell(0.0)
    }

    /// Takes the share of the current job that is done. It fails after Ctrl-C.
    pub fn tell(&self, share: f64) -> Result<()> {
        if self.due.get().is_some_and(|due| Instant::now() > due) {
            self.due.set(None);
            // This draws nothing unless it is a terminal.
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        let (done, current) = self.weights.get();
        let position = ((done + share * current) / self.total * LEN as f64) as u64;
        self.bar.set_position(position.max(self.bar.position()));
        interrupt::check()
    }

    /// Computes a formula's results in memory, as the current job.
    pub fn eval(&self, formula: &Formula, inputs: &[(&str, ArrayView)]) -> Result<Vec<Array>> {
        // The formula keeps its plans for small inputs, which take no time worth showing.
        const LEN_WORTH_SHOWING: usize = 1 << 20;
        match inputs.iter().all(|(_, array)| array.len() < LEN_WORTH_SHOWING) {
            true => formula.eval_all(inputs),
            false => {
                Computation::of_formula(formula, inputs, &|_| true, &|share| self.tell(share))?
                    .into_arrays()
            }
        }
    }
}
