//! Sharing a pass between the caller and the device's threads, when that pays.

use std::cell::{Cell, OnceCell};
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::gate::{Gate, Ticket};
use super::job::{Job, join};
use super::{Helpers, Threads};
use crate::Result;
use crate::plan::tuning::*;

/// What each thread does: take ranges from the claims and compute them, until none is left.
pub(crate) type Claimant<'a> = dyn Fn(&mut Claims) -> Result<()> + Sync + 'a;

/// Runs `work` so that each of `units` is claimed once, and returns when all are done or one has
/// failed. A panic on any thread resumes on the caller's.
#[inline]
pub(crate) fn share(threads: &Threads, units: usize, effort: usize, work: &Claimant) -> Result<()> {
    if is_too_small_to_share(effort) || units < 2 {
        return work(&mut Claims(State::Alone(0..units)));
    }
    share_large(threads.helpers(), units, effort, work)
}

#[inline]
pub(crate) fn is_too_small_to_share(effort: usize) -> bool {
    effort < EFFORT_WORTH_TIMING
}

fn share_large(helpers: Helpers, units: usize, effort: usize, work: &Claimant) -> Result<()> {
    let job = OnceCell::new();
    let offer = Offer { helpers, units, effort, work, job: &job };
    let is_clear =
        effort >= EFFORT_WORTH_WAKING || (effort >= EFFORT_WORTH_POSTING && helpers.are_awake());
    let mut claims = Claims(match () {
        _ if helpers.threads() == 1 => State::Alone(0..units),
        _ if is_clear => offer.open(0),
        _ if units < FEWEST_UNITS_TIMED => {
            offer.decide(0, Duration::from_micros((effort / EFFORT_PER_MICROSECOND) as u64))
        }
        _ => State::Untimed(offer),
    });
    let outcome = work(&mut claims);
    drop(claims);
    job.into_inner().map_or(Ok(()), Job::helpers_outcome).and(outcome)
}

/// The ranges of units that one thread computes.
pub(crate) struct Claims<'j, 'w>(State<'j, 'w>);

enum State<'j, 'w> {
    Alone(Range<usize>),
    Untimed(Offer<'j, 'w>),
    Timing(Offer<'j, 'w>, Instant),
    Leading(Lead<'j, 'w>),
    Helping(&'j Job<'w>, Range<usize>),
}

impl<'j, 'w> Claims<'j, 'w> {
    /// The claims of a helper that goes through the segments on `route`.
    pub(super) fn helping(job: &'j Job<'w>, route: Range<usize>) -> Self {
        Self(State::Helping(job, route))
    }
}

impl Iterator for Claims<'_, '_> {
    type Item = Range<usize>;

    #[inline]
    fn next(&mut self) -> Option<Range<usize>> {
        match &mut self.0 {
            State::Alone(rest) => Some(std::mem::take(rest)).filter(|rest| !rest.is_empty()),
            State::Leading(Lead { job, route, .. }) | State::Helping(job, route) => {
                job.claim(route)
            }
            &mut State::Untimed(offer) => {
                self.0 = State::Timing(offer, Instant::now());
                Some(0..offer.sample())
            }
            &mut State::Timing(offer, since) => {
                let done = offer.sample();
                self.0 = offer.decide(
                    done,
                    since.elapsed().mul_f32((offer.units - done) as f32 / done as f32),
                );
                self.next()
            }
        }
    }
}

/// The caller's part in a job. Dropping it, in a panic too, waits for the helpers to leave.
struct Lead<'j, 'w> {
    job: &'j Job<'w>,
    route: Range<usize>,
    gate: Entrance<'w>,
    ticket: Ticket,
}

enum Entrance<'a> {
    Crew(&'a Gate),
    /// A gate that outlives the call, since a pool may start its helpers at any later time.
    Own(Arc<Gate>),
}

impl Drop for Lead<'_, '_> {
    fn drop(&mut self) {
        if !self.route.is_empty() {
            self.job.cancel();
        }
        match &self.gate {
            Entrance::Crew(gate) => gate.close(self.ticket),
            Entrance::Own(gate) => gate.close(self.ticket),
        }
    }
}

impl<'w> Helpers<'w> {
    fn threads(self) -> usize {
        match self {
            Helpers::Crew(crew) => crew.threads(),
            Helpers::Pool(pool) => pool.current_num_threads(),
            Helpers::CurrentPool => rayon::current_num_threads(),
        }
    }

    fn are_awake(self) -> bool {
        matches!(self, Helpers::Crew(crew) if crew.awake() > 0)
    }

    /// Opens a gate to `job`, and calls `count` helpers to it.
    fn call<'j>(self, job: &'j Job<'w>, count: usize) -> Lead<'j, 'w> {
        let address = std::ptr::from_ref(job).cast();
        if let Helpers::Crew(crew) = self
            && let Some(ticket) = crew.gate().try_open(address)
        {
            let lead = Lead { job, route: job.route(), gate: Entrance::Crew(crew.gate()), ticket };
            crew.wake(count, join);
            return lead;
        }
        let gate = Arc::new(Gate::default());
        let ticket = gate.try_open(address).expect("a new gate is free");
        let lead = Lead { job, route: job.route(), gate: Entrance::Own(Arc::clone(&gate)), ticket };
        for gate in std::iter::repeat_n(gate, count) {
            let help = move || _ = join(&gate, Ticket::NONE);
            match self {
                Helpers::Crew(crew) => _ = crew.pool().map(|pool| pool.spawn(help)),
                Helpers::Pool(pool) => pool.spawn(help),
                Helpers::CurrentPool => rayon::spawn(help),
            }
        }
        lead
    }
}

/// A pass that may yet be shared.
#[derive(Clone, Copy)]
struct Offer<'j, 'w> {
    helpers: Helpers<'w>,
    units: usize,
    effort: usize,
    work: &'w Claimant<'w>,
    job: &'j OnceCell<Job<'w>>,
}

thread_local! {
    /// When this thread's last unshared pass was due to end, and how long such passes have been
    /// following one another closely.
    static STREAK: Cell<Option<(Instant, Duration)>> = const { Cell::new(None) };
}

impl<'j, 'w> Offer<'j, 'w> {
    fn sample(&self) -> usize {
        (self.units * SHORTEST_SAMPLE / self.effort).max(self.units.div_ceil(16))
    }

    /// Goes on after `done` units, with `left` expected for the rest on one thread.
    fn decide(self, done: usize, left: Duration) -> State<'j, 'w> {
        let mut is_worth_sharing = left >= TIME_WORTH_WAKING;
        if left >= TIME_WORTH_POSTING && matches!(self.helpers, Helpers::Crew(_)) {
            // A loop of short passes repays one wake-up, since the crew then stays awake for it.
            let now = Instant::now();
            let recent = STREAK.get().filter(|&(end, _)| now < end + LINGER);
            let streak = recent.map_or(left, |(_, streak)| streak + left);
            is_worth_sharing = streak >= TIME_WORTH_WAKING || self.helpers.are_awake();
            STREAK.set((!is_worth_sharing).then_some((now + left, streak)));
        }
        if is_worth_sharing { self.open(done) } else { State::Alone(done..self.units) }
    }

    /// Offers the units from `first` on to the helpers.
    fn open(self, first: usize) -> State<'j, 'w> {
        let (units, effort_per_unit) = (self.units - first, (self.effort / self.units).max(1));
        let useful = (self.effort / (EFFORT_WORTH_POSTING / 2))
            .min((self.effort / EFFORT_TO_JOIN).isqrt())
            .max(2);
        let threads = self.helpers.threads().min(units).min(useful);
        if threads < 2 {
            return State::Alone(first..self.units);
        }
        let lead = (HEAD_START / effort_per_unit).min(units / threads / 4);
        let each = (units - lead) / threads;
        let bound = |thread: usize| match thread {
            0 => first,
            _ => self.units - (threads - thread) * each,
        };
        let segments = (0..threads).map(|thread| bound(thread)..bound(thread + 1));
        let effort =
            (self.effort / (8 * threads)).clamp(EFFORT_PER_CLAIM.start, EFFORT_PER_CLAIM.end);
        let job = self
            .job
            .get_or_init(|| Job::new(self.work, segments, effort.div_ceil(effort_per_unit)));
        State::Leading(self.helpers.call(job, threads - 1))
    }
}
