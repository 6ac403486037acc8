//! Plain loops, compiled for the processor at hand.

/// Runs `work` compiled for the widest vectors of this processor. Mark it `#[inline(always)]`.
///
/// Prefer this to handing a closure to `pulp` directly. There, a closure that could be called twice
/// is reached through a shim, which can fail to inline and leave the loop on baseline instructions.
#[inline(always)]
pub fn simd<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}
