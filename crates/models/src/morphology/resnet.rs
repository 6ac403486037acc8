//! ResNet-50 without its last layer.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use histotope_core::{Monitor, check};
use ndarray::parallel::prelude::*;
use ndarray::{Array2, ArrayView4, ArrayViewMut2, Axis};

use super::convolution::{Convolution, Finish, Maps};
use super::weights::{Cache, Weights};
use crate::neural::kernels::add_scaled;
use crate::{Error, Result};

/// The mean and the standard deviation of ImageNet's red, green and blue.
const COLOURS: [(f32, f32); 3] = [(0.485, 0.229), (0.456, 0.224), (0.406, 0.225)];
/// The blocks of each stage.
const STAGES: [usize; 4] = [3, 4, 6, 3];

pub(super) fn check_side(side: usize) -> Result<()> {
    Ok(check::parameter("resolution", side, (32..=1024).contains(&side), "from 32 to 1024 pixels")?)
}

/// Images that pass through together, so that the last layers have pixels enough for their weights.
pub(super) fn batch_size(side: usize) -> usize {
    (4 * 224 * 224 / (side * side)).max(1)
}

struct Block {
    narrow: Convolution,
    spatial: Convolution,
    widen: Convolution,
    shortcut: Option<Convolution>,
}

/// The feature extractor of ResNet-50 (He et al. 2016), on the CPU.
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
pub struct ResNet50 {
    stem: Convolution,
    blocks: Vec<Block>,
    /// Buffers that tasks have finished with, since touching fresh pages is slow.
    spare: Mutex<Vec<Workspace>>,
}

type Workspace = ([Maps; 4], Vec<f32>);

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
        let file = file.as_ref();
        let build = || Self::build(&mut Weights::read(file)?);
        build().map_err(|cause| Error::Weights { file: file.to_owned(), cause })
    }

    fn build(weights: &mut Weights) -> Result<Self, String> {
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
        Ok(Self { stem, blocks, spare: Mutex::default() })
    }

    /// One row for each image, from images × side × side × RGB levels from 0 to 1.
    ///
    /// # Errors
    /// Unless the images are square, 32 to 1,024 pixels wide, RGB and finite.
    pub fn features(&self, images: ArrayView4<f32>) -> Result<Array2<f32>> {
        let (count, side, width, colours) = images.dim();
        check_side(side)?;
        check::length("columns of pixels", width, side)?;
        check::length("colours", colours, 3)?;
        let (mut features, batch) = (Array2::zeros((count, Self::FEATURES)), batch_size(side));
        let spare = || self.spare.lock().unwrap_or_else(PoisonError::into_inner);
        let batches = features.axis_chunks_iter_mut(Axis(0), batch).into_par_iter();
        batches.zip(images.axis_chunks_iter(Axis(0), batch)).for_each(|(features, images)| {
            let mut workspace = spare().pop().unwrap_or_default();
            self.describe(images, features, &mut workspace);
            spare().push(workspace);
        });
        check::finite("the image features", features.view())?;
        Ok(features)
    }

    fn describe(
        &self,
        images: ArrayView4<f32>,
        mut features: ArrayViewMut2<f32>,
        workspace: &mut Workspace,
    ) {
        let ([trunk, other, narrowed, filtered], windows) = workspace;
        let input = narrowed.reshape(images.dim().0, images.dim().1, 3);
        for ((input, level), (mean, deviation)) in
            input.iter_mut().zip(images).zip(COLOURS.iter().cycle())
        {
            *input = (level - mean) / deviation;
        }
        self.stem.apply(narrowed, other, Finish::Rectify, windows);
        other.pool_into(trunk);
        for block in &self.blocks {
            block.narrow.apply(trunk, narrowed, Finish::Rectify, windows);
            block.spatial.apply(narrowed, filtered, Finish::Rectify, windows);
            if let Some(shortcut) = &block.shortcut {
                shortcut.apply(trunk, other, Finish::Keep, windows);
                std::mem::swap(trunk, other);
            }
            block.widen.apply(filtered, trunk, Finish::AddAndRectify, windows);
        }
        let pixels = trunk.side * trunk.side;
        for (row, image) in
            features.outer_iter_mut().zip(trunk.values().chunks(pixels * Self::FEATURES))
        {
            let row = row.into_slice().expect("rows are contiguous");
            image
                .chunks(Self::FEATURES)
                .for_each(|pixel| add_scaled(row, 1.0 / pixels as f32, pixel));
        }
    }
}

impl fmt::Debug for ResNet50 {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("ResNet50").finish_non_exhaustive()
    }
}
