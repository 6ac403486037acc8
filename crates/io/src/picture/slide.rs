//! A section's images at several resolutions, as Space Ranger describes them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use histotope_core::{Histology, ImageSource};

use super::open_image;
use crate::{Result, bytes};

/// The longest side that is enough for a plot, which is that of Space Ranger's "hires" image.
const PLOT_SIDE: usize = 2000;

#[derive(Clone, Default)]
pub(crate) struct Slide {
    /// The section that it shows, where the input says so.
    pub(crate) library: Option<String>,
    /// Each image under its resolution, such as "hires".
    pub(crate) images: Vec<(String, Arc<dyn ImageSource>)>,
    pub(crate) scale_factors: BTreeMap<String, f64>,
}

impl Slide {
    /// The given image files, with the scale factors in a JSON file.
    pub(crate) fn open(scale_factors: Option<&Path>, images: &[(&str, PathBuf)]) -> Result<Self> {
        let json = scale_factors.map(bytes::json).transpose()?.unwrap_or_default();
        let numbers = json.as_object().into_iter().flatten();
        let open = |(name, path): &(&str, PathBuf)| Ok(((*name).to_owned(), open_image(path)?));
        Ok(Self {
            library: None,
            images: images.iter().map(open).collect::<Result<_>>()?,
            scale_factors: numbers
                .filter_map(|(name, value)| Some((name.clone(), value.as_f64()?)))
                .collect(),
        })
    }

    /// The images named after `file`, such as `X.hires.png` and `X.scalefactors.json` for `X.h5ad`.
    pub(crate) fn beside(file: &Path) -> Result<Self> {
        let existing = |ending: String| Some(file.with_extension(ending)).filter(|it| it.is_file());
        let image = |name| {
            let mut kinds = ["png", "jpg", "jpeg", "tif", "tiff", "btf"].iter();
            Some((name, kinds.find_map(|kind| existing(format!("{name}.{kind}")))?))
        };
        let images: Vec<_> = ["fullres", "hires", "lowres"].into_iter().filter_map(image).collect();
        Self::open(existing("scalefactors.json".into()).as_deref(), &images)
    }

    /// The image with the most pixels for each unit of position, of those whose scale is known.
    pub(crate) fn sharpest(&self) -> Option<Histology> {
        let scaled = self
            .images
            .iter()
            .filter_map(|(name, image)| Histology::new(image.clone(), self.scale(name)?).ok());
        scaled.max_by(|a, b| a.pixels_per_unit.total_cmp(&b.pixels_per_unit))
    }

    /// This slide with one image: the smallest that is enough for a plot, or else the largest.
    pub(crate) fn for_drawing(self) -> Option<Self> {
        let scaled = self.images.iter().filter(|(name, _)| self.scale(name).is_some());
        let chosen = scaled.min_by_key(|(_, image)| {
            let side = image.size().0.max(image.size().1);
            (PLOT_SIDE.saturating_sub(side), side)
        })?;
        Some(Self { images: vec![chosen.clone()], ..self })
    }

    fn scale(&self, image: &str) -> Option<f64> {
        let stated = self.scale_factors.get(&format!("tissue_{image}_scalef")).copied();
        stated.or((image == "fullres").then_some(1.0))
    }
}
