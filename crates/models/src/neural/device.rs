//! Where a model is trained.

use crate::{Error, Result};

/// The processor that trains a model.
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
    /// The first NVIDIA GPU. Needs the feature `cuda`.
    Cuda,
    /// The first Apple GPU. Needs the feature `metal`.
    Metal,
}

impl Device {
    /// Checks that the device can be used.
    ///
    /// # Errors
    /// [`Error::DeviceNotBuilt`] or [`Error::DeviceAbsent`].
    pub fn check(self) -> Result<()> {
        self.accelerator().map(drop)
    }

    /// Opens the device, unless it is the CPU.
    pub(crate) fn accelerator(self) -> Result<Option<candle_core::Device>> {
        let (device, built, opened) = match self {
            Self::Cpu => return Ok(None),
            Self::Cuda => ("cuda", cfg!(feature = "cuda"), candle_core::Device::new_cuda(0)),
            Self::Metal => ("metal", cfg!(feature = "metal"), candle_core::Device::new_metal(0)),
        };
        match opened {
            Ok(opened) => Ok(Some(opened)),
            Err(cause) if built => Err(Error::DeviceAbsent { device, cause: cause.into() }),
            Err(_) => Err(Error::DeviceNotBuilt { device }),
        }
    }
}
