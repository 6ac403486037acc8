//! Refuses a job that the machine cannot hold.

use sysinfo::{MemoryRefreshKind, System};

use crate::{Error, Result};

/// Below this it is not worth asking the system.
const TRIVIAL: u64 = 100_000_000;

/// The bytes that this process can still take: what the machine has free, within the limit of
/// its container.
pub fn available() -> u64 {
    if !sysinfo::IS_SUPPORTED_SYSTEM {
        return u64::MAX;
    }
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let container = system.cgroup_limits().map(|it| it.total_memory.saturating_sub(it.rss));
    system.available_memory().min(container.unwrap_or(u64::MAX))
}

/// Checks that about `needed` bytes are [`available`].
///
/// ```
/// use histotope_core::memory::check_fits;
///
/// let refusal = check_fits("a dense matrix", 1e18, "keep it sparse").unwrap_err();
/// assert!(refusal.to_string().ends_with("keep it sparse"));
/// ```
///
/// # Errors
/// [`Error::Memory`], which says that `what` does not fit and gives the `remedy`.
pub fn check_fits(what: &'static str, needed: f64, remedy: &'static str) -> Result<()> {
    let needed = needed as u64;
    let available = if needed < TRIVIAL { needed } else { available() };
    if needed <= available {
        Ok(())
    } else {
        Err(Error::Memory { what, needed, available, remedy })
    }
}
