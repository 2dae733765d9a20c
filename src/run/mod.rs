//! Plans walks over arrays, and runs block programs along them on the device's threads.
//!
//! A [`Builder`] collects typed values and turns them into a [`Plan`]: a list of passes, each of
//! which runs one program over a few hundred elements at a time.

mod borrowed;
mod builder;
mod dataflow;
mod direct;
mod elementwise;
#[cfg(feature = "random")]
mod fill;
mod merge;
mod order;
mod plan;
mod program;
mod reduction;
mod rows;
mod schedule;
mod scratch;
mod stream;
mod tiles;
mod units;
mod worker;

pub(crate) use borrowed::{Domain, map_borrowed};
pub(crate) use builder::Builder;
pub(crate) use dataflow::{Cost, Value};
pub(crate) use direct::call_directly;
#[cfg(feature = "random")]
pub(crate) use fill::{filled, for_each_task};
pub(crate) use plan::Plan;
pub(crate) use schedule::Yield;
