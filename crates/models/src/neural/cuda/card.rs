//! Opens the card, and queues work on it.

#![allow(unsafe_code, reason = "calls into the CUDA driver")]

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cudarc::cublas::CudaBlas;
use cudarc::driver::{
    CudaContext, CudaModule, CudaSlice, CudaStream, DevicePtr, DeviceRepr, LaunchConfig,
    PushKernelArg, result, sys,
};

use super::Result;
use crate::neural::get_or_make;

const SOURCE: &str = concat!(
    include_str!("kernels/common.cu"),
    include_str!("kernels/dense.cu"),
    include_str!("kernels/image.cu"),
    include_str!("kernels/normalisation.cu"),
    include_str!("kernels/pairs.cu"),
    include_str!("kernels/sparse.cu"),
);
const WARP: usize = 32;
/// Threads in a block: a whole number of warps.
const BLOCK: u32 = 256;

/// The first card. All work goes in order through one stream, so memory can be dropped as soon as
/// its last use is queued.
pub(crate) struct Card {
    pub(super) stream: Arc<CudaStream>,
    /// Locked, since a product can be several kernels that share the handle's workspace.
    pub(super) blas: Mutex<CudaBlas>,
    kernels: Arc<CudaModule>,
}

impl Card {
    /// The card, ready for calls from this thread. Opening is slow, so it stays open.
    pub(crate) fn get() -> Result<&'static Self> {
        static CARD: OnceLock<Card> = OnceLock::new();
        static OPENING: Mutex<()> = Mutex::new(());
        // Threads that ask at once would each load the libraries and compile the kernels.
        let _turn =
            CARD.get().is_none().then(|| OPENING.lock().unwrap_or_else(PoisonError::into_inner));
        let card = get_or_make(&CARD, Self::open)?;
        card.stream.context().bind_to_thread()?;
        Ok(card)
    }

    fn open() -> Result<Self> {
        let libraries: [(_, unsafe fn() -> bool); 3] = [
            ("libcuda, NVIDIA's driver,", sys::is_culib_present),
            ("libcublas", cudarc::cublas::sys::is_culib_present),
            ("libnvrtc", cudarc::nvrtc::sys::is_culib_present),
        ];
        for (name, is_present) in libraries {
            // SAFETY: it only loads one of NVIDIA's libraries. cudarc would panic at a missing one.
            if !unsafe { is_present() } {
                return Err(format!("{name} is not on the library path").into());
            }
        }
        let context = CudaContext::new(0)?;
        // SAFETY: the events order work between streams, and there is only one.
        unsafe { context.disable_event_tracking() };
        if context.has_async_alloc() {
            keep_freed_memory(&context)?;
        }
        let stream = context.new_stream()?;
        let kernels = context.load_module(cudarc::nvrtc::compile_ptx(SOURCE)?)?;
        Ok(Self { blas: Mutex::new(CudaBlas::new(Arc::clone(&stream))?), stream, kernels })
    }
}

/// By default the driver gives memory back whenever the host waits, and maps it afresh at each step.
fn keep_freed_memory(context: &CudaContext) -> Result<()> {
    let mut threshold = u64::MAX;
    // SAFETY: the device is the context's own, and this attribute is a 64-bit number.
    unsafe {
        let pool = result::device::get_default_mem_pool(context.cu_device())?;
        let attribute = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
        Ok(result::mem_pool::set_attribute(pool, attribute, (&raw mut threshold).cast())?)
    }
}

/// Room for at least `count` values, which are arbitrary. The driver refuses an empty one.
pub(super) fn allocate<T: DeviceRepr>(count: usize) -> Result<CudaSlice<T>> {
    // SAFETY: the host reads only floats back, and any bits are a float.
    Ok(unsafe { Card::get()?.stream.alloc(count.max(1)) }?)
}

/// A copy on the card. The driver has read `values` when it returns, since they are not page-locked.
pub(crate) fn upload<T: DeviceRepr>(values: &[T]) -> Result<CudaSlice<T>> {
    let mut copy = allocate(values.len())?;
    if !values.is_empty() {
        Card::get()?.stream.memcpy_htod(values, &mut copy)?;
    }
    Ok(copy)
}

/// How many items a kernel works on, and with what each.
#[derive(Clone, Copy)]
pub(crate) enum Work {
    Threads(usize),
    Warps(usize),
}

/// Queues the kernel `name` of [`SOURCE`].
pub(crate) fn launch(name: &str, work: Work, arguments: &[&dyn Argument]) -> Result<()> {
    let threads = match work {
        Work::Threads(count) => count,
        Work::Warps(count) => count * WARP,
    };
    let blocks = u32::try_from(threads.div_ceil(BLOCK as usize).max(1))?;
    let config =
        LaunchConfig { grid_dim: (blocks, 1, 1), block_dim: (BLOCK, 1, 1), shared_mem_bytes: 0 };
    let card = Card::get()?;
    let kernel = card.kernels.load_function(name)?;
    let words: Vec<_> = arguments.iter().map(|argument| argument.word()).collect();
    let mut builder = card.stream.launch_builder(&kernel);
    for word in &words {
        builder.arg(word);
    }
    // SAFETY: each caller passes its kernel's arguments, with counts taken from the shapes of the
    // matrices, which the tests check for every kernel. No kernel is given memory of the host.
    unsafe { builder.launch(config) }?;
    Ok(())
}

/// A pointer, a `Count` or a `float`.
pub(crate) trait Argument {
    /// Its bits. A float is the low half, which comes first on every host that CUDA runs on.
    fn word(&self) -> u64;
}

impl Argument for usize {
    fn word(&self) -> u64 {
        *self as u64
    }
}

impl Argument for bool {
    fn word(&self) -> u64 {
        u64::from(*self)
    }
}

impl Argument for f32 {
    fn word(&self) -> u64 {
        self.to_bits().into()
    }
}

impl<T> Argument for CudaSlice<T> {
    fn word(&self) -> u64 {
        self.device_ptr(self.stream()).0
    }
}

/// `None` is a null pointer.
impl<T: Argument> Argument for Option<&T> {
    fn word(&self) -> u64 {
        self.map_or(0, T::word)
    }
}
