//! Sharing a pass between the caller and the device's threads, when that pays.

use std::any::Any;
use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use ufunctor_kernels::loops::Failure;

use crate::Device;
use crate::device::{Crew, LINGER, Task, Threads};

// Effort is counted in elements of the cheapest step, of which a core does some 15,000 per
// microsecond. It is a lower bound; where that leaves the choice open, the first units are timed.
const EFFORT_WORTH_TIMING: usize = 16_000;
const EFFORT_WORTH_POSTING: usize = 48_000;
const EFFORT_WORTH_WAKING: usize = 1_500_000;
const EFFORT_PER_CLAIM: Range<usize> = 4_000..500_000;

/// Handing work to a thread that is awake costs about a microsecond.
const TIME_WORTH_POSTING: Duration = Duration::from_micros(3);
/// Waking a thread costs the caller up to a tenth of this.
const TIME_WORTH_WAKING: Duration = Duration::from_micros(90);

/// What each thread does: take ranges from the claims and compute them, until none is left.
pub(super) type Work<'a> = dyn Fn(&mut Claims) -> Failure + Sync + 'a;

/// Runs `work` so that each of `units` is claimed once, and returns when all are done or one has
/// failed. A panic on any thread resumes on the caller's.
#[inline]
pub(super) fn share(device: &Device, units: usize, effort: usize, work: &Work) -> Failure {
    if is_too_small_to_share(effort) || units < 2 {
        return work(&mut Claims(State::Alone(0..units)));
    }
    share_large(device, units, effort, work)
}

#[inline]
pub(super) fn is_too_small_to_share(effort: usize) -> bool {
    effort < EFFORT_WORTH_TIMING
}

fn share_large(device: &Device, units: usize, effort: usize, work: &Work) -> Failure {
    let helpers = match device.threads() {
        Threads::Automatic(_) if rayon::current_thread_index().is_some() => Helpers::CurrentPool,
        Threads::Automatic(crew) | Threads::Own(crew) => Helpers::Crew(crew),
        Threads::Pool(pool) => Helpers::Pool(pool),
    };
    let offer = Offer { helpers, units, effort, work };
    let is_clear =
        effort >= EFFORT_WORTH_WAKING || (effort >= EFFORT_WORTH_POSTING && helpers.are_awake());
    let mut claims = Claims(match () {
        _ if helpers.threads() == 1 => State::Alone(0..units),
        _ if is_clear => offer.open(0),
        _ => State::Untimed(offer),
    });
    let failure = work(&mut claims);
    let State::Leading(lead, _) = claims.0 else { return failure };
    let job = Arc::clone(&lead.0);
    drop(lead);
    match job.mishap.lock().unwrap_or_else(PoisonError::into_inner).take() {
        Some(Mishap::Panic(payload)) => resume_unwind(payload),
        Some(Mishap::Failure(message)) => Some(message),
        None => failure,
    }
}

/// The ranges of units that one thread computes.
pub(super) struct Claims<'a>(State<'a>);

enum State<'a> {
    Alone(Range<usize>),
    Untimed(Offer<'a>),
    Timing(Offer<'a>, Instant),
    /// The second field is the segment to claim from next.
    Leading(Lead, usize),
    Helping(&'a Job, usize),
}

impl Iterator for Claims<'_> {
    type Item = Range<usize>;

    #[inline]
    fn next(&mut self) -> Option<Range<usize>> {
        match &mut self.0 {
            State::Alone(rest) => Some(std::mem::take(rest)).filter(|rest| !rest.is_empty()),
            State::Leading(lead, segment) => lead.0.claim(segment),
            State::Helping(job, segment) => job.claim(segment),
            &mut State::Untimed(offer) => {
                self.0 = State::Timing(offer, Instant::now());
                Some(0..offer.sample())
            }
            &mut State::Timing(offer, since) => {
                self.0 = offer.decide(since);
                self.next()
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Helpers<'a> {
    Crew(&'a Crew),
    Pool(&'a rayon::ThreadPool),
    CurrentPool,
}

impl Helpers<'_> {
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

    fn call(self, job: &Arc<Job>, count: usize) {
        let help = || {
            let job = Arc::clone(job);
            move || job.help()
        };
        match self {
            Helpers::Crew(crew) => crew.post(job.clone(), count),
            Helpers::Pool(pool) => (0..count).for_each(|_| pool.spawn(help())),
            Helpers::CurrentPool => (0..count).for_each(|_| rayon::spawn(help())),
        }
    }
}

/// A pass that may yet be shared.
#[derive(Clone, Copy)]
struct Offer<'a> {
    helpers: Helpers<'a>,
    units: usize,
    effort: usize,
    work: &'a Work<'a>,
}

thread_local! {
    /// When this thread's last unshared pass was due to end, and how long such passes have been
    /// following one another closely.
    static STREAK: Cell<Option<(Instant, Duration)>> = const { Cell::new(None) };
}

impl<'a> Offer<'a> {
    fn sample(&self) -> usize {
        self.units.div_ceil(16)
    }

    fn decide(self, since: Instant) -> State<'a> {
        let (now, done) = (Instant::now(), self.sample());
        let left = (now - since) * ((self.units - done) / done) as u32;
        let mut is_worth_sharing = left >= TIME_WORTH_WAKING;
        if left >= TIME_WORTH_POSTING && matches!(self.helpers, Helpers::Crew(_)) {
            // A loop of short passes repays one wake-up, since the crew then stays awake for it.
            let recent = STREAK.get().filter(|&(end, _)| now < end + LINGER);
            let streak = recent.map_or(left, |(_, streak)| streak + left);
            is_worth_sharing = streak >= TIME_WORTH_WAKING || self.helpers.are_awake();
            STREAK.set((!is_worth_sharing).then_some((now + left, streak)));
        }
        if is_worth_sharing { self.open(done) } else { State::Alone(done..self.units) }
    }

    /// Offers the units from `first` on to the helpers.
    fn open(self, first: usize) -> State<'a> {
        let (units, effort_per_unit) = (self.units - first, (self.effort / self.units).max(1));
        let useful = (2 * self.effort / EFFORT_WORTH_POSTING).max(2);
        let threads = self.helpers.threads().min(units).min(useful);
        let effort =
            (self.effort / (8 * threads)).clamp(EFFORT_PER_CLAIM.start, EFFORT_PER_CLAIM.end);
        // The same thread gets the same segment in each call, and finds it in its own cache.
        let bound =
            |thread: usize| first + (units as u128 * thread as u128 / threads as u128) as usize;
        let segment = |thread| Segment { next: bound(thread).into(), end: bound(thread + 1) };
        let job = Arc::new(Job {
            // SAFETY: only the lifetime changes. `Lead` keeps the caller in `share` for as long as
            // any helper is inside `work`, and lets none in afterwards.
            work: unsafe {
                std::mem::transmute::<*const Work<'a>, *const Work<'static>>(self.work)
            },
            segments: (0..threads).map(segment).collect(),
            claim: (effort / effort_per_unit).max(1),
            inside: AtomicUsize::new(0),
            mishap: Mutex::new(None),
            caller: thread::current(),
        });
        let lead = Lead(job);
        self.helpers.call(&lead.0, threads - 1);
        State::Leading(lead, 0)
    }
}

#[repr(align(128))]
struct Segment {
    next: AtomicUsize,
    end: usize,
}

enum Mishap {
    Failure(&'static str),
    Panic(Box<dyn Any + Send>),
}

struct Job {
    work: *const Work<'static>,
    segments: Vec<Segment>,
    /// The units in a claim.
    claim: usize,
    /// The helpers inside `work`, plus [`CLOSED`] once no more may enter.
    inside: AtomicUsize,
    mishap: Mutex<Option<Mishap>>,
    caller: Thread,
}

const CLOSED: usize = 1 << (usize::BITS - 1);

// SAFETY: `work` is `Sync`, and is only called while the caller keeps it alive.
unsafe impl Send for Job {}
// SAFETY: as for `Send`.
unsafe impl Sync for Job {}

impl Job {
    /// Claims from `segment`, or when that is used up, from the next that is not.
    fn claim(&self, segment: &mut usize) -> Option<Range<usize>> {
        for _ in 0..self.segments.len() {
            let Segment { next, end } = &self.segments[*segment];
            if next.load(Relaxed) < *end {
                let start = next.fetch_add(self.claim, Relaxed);
                if start < *end {
                    return Some(start..(start + self.claim).min(*end));
                }
            }
            *segment = (*segment + 1) % self.segments.len();
        }
        None
    }

    fn cancel(&self) {
        self.segments.iter().for_each(|segment| _ = segment.next.fetch_max(segment.end, Relaxed));
    }
}

impl Task for Job {
    fn help(&self) {
        let enter = |inside| (inside & CLOSED == 0).then_some(inside + 1);
        let Ok(before) = self.inside.fetch_update(Acquire, Relaxed, enter) else { return };
        let home = (1 + rayon::current_thread_index().unwrap_or(before)) % self.segments.len();
        let mut claims = Claims(State::Helping(self, home));
        // SAFETY: the caller waits for this helper before `work` goes out of scope.
        let outcome = catch_unwind(AssertUnwindSafe(|| unsafe { (*self.work)(&mut claims) }));
        let mishap =
            outcome.map_or_else(|payload| Some(Mishap::Panic(payload)), |f| f.map(Mishap::Failure));
        // Dropping a second panic's payload can panic again, so that waits until the caller is free.
        let mut surplus = None;
        if mishap.is_some() {
            self.cancel();
            surplus = std::mem::replace(
                &mut *self.mishap.lock().unwrap_or_else(PoisonError::into_inner),
                mishap,
            );
        }
        if self.inside.fetch_sub(1, Release) == CLOSED + 1 {
            self.caller.unpark();
        }
        drop(surplus);
    }
}

/// The caller's hold on a job. Dropping it, also in a panic, waits for the helpers to leave.
struct Lead(Arc<Job>);

impl Drop for Lead {
    fn drop(&mut self) {
        const SPINS: usize = 4000;
        let job = &self.0;
        if job.segments.iter().any(|segment| segment.next.load(Relaxed) < segment.end) {
            job.cancel();
        }
        job.inside.fetch_or(CLOSED, AcqRel);
        let mut spins = 0..SPINS;
        while job.inside.load(Acquire) != CLOSED {
            if spins.next().is_some() { std::hint::spin_loop() } else { thread::park() }
        }
    }
}
