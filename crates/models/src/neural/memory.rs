//! Refuses a job that the machine cannot hold.

use sysinfo::{MemoryRefreshKind, System};

use crate::{Error, Result};

/// Below this it is not worth asking the system.
const TRIVIAL: f64 = 1e8;

/// Checks that about `needed` bytes are free, as far as the system tells.
pub(crate) fn check_fits(what: &'static str, needed: f64, remedy: &'static str) -> Result<()> {
    if needed < TRIVIAL || !sysinfo::IS_SUPPORTED_SYSTEM {
        return Ok(());
    }
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let allowed = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
    let available = system.available_memory().min(allowed);
    if needed <= available as f64 {
        return Ok(());
    }
    Err(Error::Memory { what, needed: needed as u64, available, remedy })
}
