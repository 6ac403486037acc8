//! ResNet-50 without its last layer.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use histotope_core::{Monitor, check};
use ndarray::{Array2, ArrayView4};

use super::engine::Engine;
use super::layers::{Block, Convolution, Layers};
use super::weights::{Cache, Weights};
use crate::{Device, Error, Result};

/// The blocks of each stage.
const STAGES: [usize; 4] = [3, 4, 6, 3];

pub(super) fn check_side(side: usize) -> Result<()> {
    Ok(check::parameter("resolution", side, (32..=1024).contains(&side), "from 32 to 1024 pixels")?)
}

/// The feature extractor of ResNet-50 (He et al. 2016).
///
/// Batch normalisation is folded into the convolutions, which run as matrix products.
///
/// ```no_run
/// use histotope_core::Monitor;
/// use histotope_models::ResNet50;
/// use ndarray::Array4;
///
/// let network = ResNet50::pretrained(&Monitor::default())?;
/// let grey = Array4::from_elem((1, 224, 224, 3), 0.5);
/// assert_eq!(network.features(grey.view())?.dim(), (1, ResNet50::FEATURES));
/// # Ok::<(), histotope_models::Error>(())
/// ```
#[derive(Clone)]
pub struct ResNet50 {
    pub(super) engine: Arc<Engine>,
}

impl ResNet50 {
    /// The number of features of an image.
    pub const FEATURES: usize = 2048;

    /// The ImageNet weights `timm/resnet50.a1_in1k`, from Hugging Face's cache on this machine.
    ///
    /// If they are not there, the feature `download` fetches their 100 MB and checks their SHA-256.
    /// `HF_HOME`, `HF_HUB_CACHE`, `HF_ENDPOINT` and `HF_HUB_OFFLINE` have their usual meanings.
    ///
    /// # Errors
    /// [`Error::NoWeights`] if they cannot be had, or if `monitor` is cancelled.
    pub fn pretrained(monitor: &Monitor) -> Result<Self> {
        Self::open(Self::pretrained_file(monitor)?)
    }

    /// Where the [`pretrained`](Self::pretrained) weights lie, once they have been fetched.
    ///
    /// # Errors
    /// As [`pretrained`](Self::pretrained).
    pub fn pretrained_file(monitor: &Monitor) -> Result<PathBuf> {
        Cache::from_environment()?.file(monitor).map(Path::to_owned)
    }

    /// The weights in a safetensors file, named as torchvision and timm name them.
    ///
    /// # Errors
    /// [`Error::Weights`] if it cannot be read, or is of another network.
    pub fn open(file: impl AsRef<Path>) -> Result<Self> {
        Self::open_on(file, Device::Cpu)
    }

    /// [`open`](Self::open), with the weights on `device`.
    ///
    /// An NVIDIA GPU multiplies in TF32, so its features differ from the CPU's in the third digit.
    ///
    /// # Errors
    /// As [`open`](Self::open) and [`Device::check`], or if the device is out of memory.
    pub fn open_on(file: impl AsRef<Path>, device: Device) -> Result<Self> {
        let (file, backend) = (file.as_ref(), device.open()?);
        let build = || Self::build(&mut Weights::read(file)?);
        let layers = build().map_err(|cause| Error::Weights { file: file.to_owned(), cause })?;
        Ok(Self { engine: Arc::new(Engine::new(&layers, backend)?) })
    }

    fn build(weights: &mut Weights) -> Result<Layers<Convolution>, String> {
        let stem = weights.convolution("conv1", "bn1", [64, 3, 7], 2)?;
        let (mut blocks, mut channels) = (Vec::new(), 64);
        for (stage, count) in STAGES.into_iter().enumerate() {
            let (inner, outer) = (64 << stage, 256 << stage);
            for block in 0..count {
                let stride = if stage > 0 && block == 0 { 2 } else { 1 };
                let mut layer = |name: &str, norm: &str, shape, stride| {
                    let [name, norm] =
                        [name, norm].map(|it| format!("layer{}.{block}.{it}", stage + 1));
                    weights.convolution(&name, &norm, shape, stride)
                };
                blocks.push(Block {
                    narrow: layer("conv1", "bn1", [inner, channels, 1], 1)?,
                    spatial: layer("conv2", "bn2", [inner, inner, 3], stride)?,
                    widen: layer("conv3", "bn3", [outer, inner, 1], 1)?,
                    shortcut: (block == 0)
                        .then(|| {
                            layer("downsample.0", "downsample.1", [outer, channels, 1], stride)
                        })
                        .transpose()?,
                });
                channels = outer;
            }
        }
        weights.check_used()?;
        Ok(Layers { stem, blocks })
    }

    /// One row for each image, from images × side × side × RGB levels from 0 to 1.
    ///
    /// # Errors
    /// Unless the images are square, 32 to 1,024 pixels wide, RGB and finite, or if a GPU fails.
    pub fn features(&self, images: ArrayView4<f32>) -> Result<Array2<f32>> {
        let (count, side, width, colours) = images.dim();
        check_side(side)?;
        check::length("columns of pixels", width, side)?;
        check::length("colours", colours, 3)?;
        // The first pooling would drop a NaN.
        let levels = images.to_shape((count, side * side * 3)).expect("the shape was checked");
        check::finite("the images", levels.view())?;
        let features = self.engine.features(images)?;
        check::finite("the image features", features.view())?;
        Ok(features)
    }
}

impl fmt::Debug for ResNet50 {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("ResNet50").finish_non_exhaustive()
    }
}
