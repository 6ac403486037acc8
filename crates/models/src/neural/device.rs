//! Where a network runs.

use crate::{Error, Result};

/// The processor that trains a model, or describes images.
///
/// ```
/// use histotope_models::{Device, Gate, Training};
///
/// let device = if Device::Cuda.check().is_ok() { Device::Cuda } else { Device::Cpu };
/// let gate = Gate::default().training(Training::default().device(device));
/// assert!(gate.check().is_ok());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[non_exhaustive]
pub enum Device {
    /// The threads of the caller's rayon pool.
    #[default]
    Cpu,
    /// The first NVIDIA GPU. Needs the feature `cuda`, and at run time the driver, cuBLAS and NVRTC.
    Cuda,
    /// The first Apple GPU. Needs the feature `metal`.
    Metal,
}

/// Which form of each operation runs.
pub(crate) enum Backend {
    Fused,
    Plain(candle_core::Device),
    #[cfg(feature = "cuda")]
    Cuda,
}

impl Device {
    /// Checks that the device can be used. An NVIDIA GPU then stays open until the process ends.
    ///
    /// # Errors
    /// [`Error::DeviceNotBuilt`] or [`Error::DeviceAbsent`].
    pub fn check(self) -> Result<()> {
        self.open().map(drop)
    }

    pub(crate) fn open(self) -> Result<Backend> {
        match self {
            Self::Cpu => Ok(Backend::Fused),
            #[cfg(feature = "cuda")]
            Self::Cuda => (super::cuda::Card::get().map(|_| Backend::Cuda))
                .map_err(|cause| Error::DeviceAbsent { device: "cuda", cause }),
            #[cfg(not(feature = "cuda"))]
            Self::Cuda => Err(Error::DeviceNotBuilt { device: "cuda" }),
            Self::Metal if !cfg!(feature = "metal") => {
                Err(Error::DeviceNotBuilt { device: "metal" })
            }
            Self::Metal => (candle_core::Device::new_metal(0).map(Backend::Plain))
                .map_err(|cause| Error::DeviceAbsent { device: "metal", cause: cause.into() }),
        }
    }
}

/// The error of an accelerator that fails at work.
pub(crate) fn failure(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::Device(cause.into())
}
