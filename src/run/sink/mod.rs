//! Where computed elements go: to memory, into a reduction, or into a scan.

mod reduce;
mod scan;
pub(super) mod store;
