//! Plain loops, compiled for the processor at hand.

/// Runs `work` compiled for the widest vectors of this processor. Mark it `#[inline(always)]`.
///
/// Only what is inlined into `work` is compiled so; a call that is not stays on baseline instructions.
///
/// ```
/// let mut values = [1.0_f32; 64];
/// histotope_linalg::simd(#[inline(always)] || values.iter_mut().for_each(|value| *value *= 2.0));
/// assert_eq!(values, [2.0; 64]);
/// ```
#[inline(always)]
pub fn simd<R>(work: impl FnOnce() -> R) -> R {
    // A closure that could be called twice would be reached through a shim, which can fail to inline.
    pulp::Arch::new().dispatch(work)
}
