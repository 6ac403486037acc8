//! Features of the histology around each spot.

#[cfg(feature = "download")]
mod download;
mod engine;
mod layers;
mod patch;
mod resnet;
#[cfg(test)]
mod tests;
mod weights;

use std::path::PathBuf;

use histotope_core::memory::check_fits;
use histotope_core::{Monitor, Tissue, check, setters};
use ndarray::parallel::prelude::*;
use ndarray::{Array2, Array4, Axis};

use self::patch::Cutter;
pub use self::patch::PatchSize;
pub use self::resnet::ResNet50;
use crate::{Device, Result};

/// The side that ResNet-50 was trained on.
const FULL_SIDE: usize = 224;

/// Describes the image around each spot by an ImageNet ResNet-50 (He et al. 2016).
///
/// Time is linear in the spots and in the square of [`resolution`](field@Self::resolution). Images
/// are read a patch at a time.
///
/// ```no_run
/// use histotope_core::Monitor;
/// use histotope_models::{Morphology, PatchSize};
///
/// # fn describe(tissue: &histotope_core::Tissue) -> histotope_models::Result<()> {
/// let spots = Vec::from_iter(0..tissue.spot_count());
/// let morphology = Morphology::new().patch(PatchSize::Pixels(224.0));
/// let features = morphology.features(tissue, &spots, &Monitor::default())?;
/// assert_eq!(features.ncols(), 2048);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields, remote = "Self")
)]
#[non_exhaustive]
pub struct Morphology {
    /// The side of the square around a spot; one spot spacing by default.
    pub patch: PatchSize,
    /// The side in pixels that a patch is resampled to. If unset, it is the patch's own side,
    /// rounded up to a multiple of 32 and kept from 64 to 224, since enlarging adds no detail.
    pub resolution: Option<usize>,
    /// A safetensors file of ResNet-50, with torchvision's names; if unset,
    /// [`timm/resnet50.a1_in1k`](ResNet50::pretrained).
    pub weights: Option<PathBuf>,
    /// Where the network runs. Patches are always cut on the CPU.
    pub device: Device,
}

histotope_core::checked_serde!(Morphology);

impl Morphology {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    setters!(patch: PatchSize, resolution: usize, weights: PathBuf, device: Device);

    /// Checks the settings.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        self.patch.check()?;
        resnet::check_side(self.resolution.unwrap_or(FULL_SIDE))
    }

    /// These settings with the resolution that they have on these `spots`. Features are comparable
    /// between tissues only at one resolution. No pixel is read.
    ///
    /// # Errors
    /// As [`check`](Self::check), or if a spot's section has no image, a spot lies outside its
    /// image, or a patch is under a pixel or thousands of pixels wide.
    pub fn resolved(&self, tissue: &Tissue, spots: &[usize]) -> Result<Self> {
        Ok(self.clone().resolution(self.prepare(tissue, spots)?.1))
    }

    /// One row of 2,048 features for each of `spots`.
    ///
    /// # Errors
    /// As [`resolved`](Self::resolved) and [`ResNet50::pretrained`], if an image cannot be decoded,
    /// if the device cannot be used, or if `monitor` is cancelled.
    pub fn features(
        &self,
        tissue: &Tissue,
        spots: &[usize],
        monitor: &Monitor,
    ) -> Result<Array2<f32>> {
        let (cutter, side) = self.prepare(tissue, spots)?;
        self.device.check()?;
        let needed = 4.0 * ResNet50::FEATURES as f64 * spots.len() as f64;
        check_fits(
            "the table of image features",
            needed,
            "use fewer spots, or leave the image out",
        )?;
        let file = match &self.weights {
            Some(file) => file.clone(),
            None => ResNet50::pretrained_file(monitor)?,
        };
        let network = ResNet50::open_on(file, self.device)?;
        let (total, mut done) = (spots.len(), 0);
        let mut features = Array2::zeros((total, ResNet50::FEATURES));
        let round = network.engine.round(side);
        for (mut rows, spots) in
            features.axis_chunks_iter_mut(Axis(0), round).zip(spots.chunks(round))
        {
            monitor.report("describing the image", done, total)?;
            let mut patches = Array4::zeros((spots.len(), side, side, 3));
            let slots = patches.outer_iter_mut().into_par_iter().zip(spots);
            slots.try_for_each(|(patch, &spot)| cutter.cut(spot, patch))?;
            rows.assign(&network.features(patches.view())?);
            done += spots.len();
        }
        Ok(features)
    }

    fn prepare<'a>(&self, tissue: &'a Tissue, spots: &[usize]) -> Result<(Cutter<'a>, usize)> {
        self.check()?;
        spots.iter().try_for_each(|&spot| check::index("spot", spot, tissue.spot_count()))?;
        let cutter = Cutter::new(tissue, spots, self.patch)?;
        let own = (cutter.widest().round() as usize).next_multiple_of(32).clamp(64, FULL_SIDE);
        Ok((cutter, self.resolution.unwrap_or(own)))
    }
}
