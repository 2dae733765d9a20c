//! The one device of the process.

use std::sync::Arc;

use arc_swap::ArcSwapOption;
use pyo3::prelude::*;
use ufunctor::{Device, Precision};

use crate::errors::to_python;

/// It takes no lock, which a fork could leave held.
static CHOSEN: ArcSwapOption<Device> = ArcSwapOption::const_empty();

#[inline]
pub fn on_device<R>(work: impl FnOnce() -> R) -> R {
    match &*CHOSEN.load() {
        Some(device) => device.install(work),
        None => work(),
    }
}

pub fn is_strict() -> bool {
    CHOSEN.load().as_ref().is_none_or(|device| device.precision() == Precision::Strict)
}

/// The process's device in this tier. The last that had to be made is kept.
pub fn in_tier(precision: &str) -> PyResult<Device> {
    static OTHER: ArcSwapOption<Device> = ArcSwapOption::const_empty();
    let (own, precision) = (on_device(Device::current), precision.parse().map_err(to_python)?);
    let fits = |device: &&Device| {
        (device.precision(), device.compute_units()) == (precision, own.compute_units())
    };
    if let Some(device) = [Some(&own), OTHER.load().as_deref()].into_iter().flatten().find(fits) {
        return Ok(device.clone());
    }
    let device = Device::builder()
        .threads(own.compute_units())
        .precision(precision)
        .build()
        .map_err(to_python)?;
    OTHER.store(Some(Arc::new(device.clone())));
    Ok(device)
}

/// Changes the settings that are given, and returns the threads, the precision and the instruction set.
#[pyfunction]
pub fn configure(
    threads: Option<usize>,
    precision: Option<&str>,
    buffer_cache_limit: Option<usize>,
) -> PyResult<(usize, String, String)> {
    let mut device = on_device(Device::current);
    if threads.is_some() || precision.is_some() {
        let precision = precision.map_or(Ok(device.precision()), str::parse).map_err(to_python)?;
        let builder = Device::builder().threads(threads.unwrap_or(device.compute_units()));
        device = builder.precision(precision).build().map_err(to_python)?;
        CHOSEN.store(Some(Arc::new(device.clone())));
    }
    buffer_cache_limit.map(ufunctor::set_buffer_cache_limit);
    Ok((device.compute_units(), device.precision().to_string(), device.isa().to_string()))
}
