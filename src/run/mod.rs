//! Executes a [`Plan`](crate::plan::Plan) on a device's threads.
//!
//! `execute` goes through the passes, and `windows` does so a part at a time, with a `watch` on long parts.
//! A pass that only stores is a `walk`; one that reduces is a `fold`, which feeds a `sink`; one that fills
//! bins is a `count`. In each, a `worker` runs a program on a few hundred elements at a time, and leaves
//! to `lookup` the steps that read tables.
//! A `stencil`, or a closure of `indices`, finds its own inputs, and goes along `lines`.
//!
//! The unsafe code here trusts what `plan/verify` checks, and that each [`Memory`](region::Memory)
//! keeps its promise.

mod borrowed;
mod count;
mod direct;
mod execute;
#[cfg(feature = "random")]
mod fill;
mod fold;
mod indices;
mod inspected;
mod lines;
mod lookup;
mod region;
mod scratch;
mod sink;
mod stencil;
mod units;
mod walk;
mod watch;
mod windows;
mod worker;

pub(crate) use borrowed::map_borrowed;
pub(crate) use direct::call_directly;
#[cfg(feature = "random")]
pub(crate) use fill::{filled, for_each_task};
pub(crate) use indices::map_indices;
pub(crate) use inspected::{Line, map_line};
pub(crate) use windows::Onlooker;
