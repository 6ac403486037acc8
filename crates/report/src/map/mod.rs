//! Plots on the tissue.

mod attention;
mod backdrop;
mod cloud;

use histotope_core::{Labels, Tissue, check};
use ndarray::{ArrayView1, ArrayView2};
use rayon::prelude::*;

pub(crate) use self::backdrop::Backdrop;
pub(crate) use self::cloud::{Cloud, Placed};
use crate::colour::Scale;
use crate::figure::{Area, Dots, Figure, Shape, Style};
use crate::plot::legend;
use crate::text::{shortened, thousands};
use crate::{Colour, Result, palette};

/// One section, ready to draw.
#[derive(Clone, Debug)]
pub(crate) struct Section<'a> {
    pub(crate) name: &'a str,
    pub(crate) cloud: Cloud,
    pub(crate) backdrop: Option<Backdrop>,
}

/// Draws values on a tissue: one panel for each section, over its image where it has one.
///
/// As in an image, x runs right and y runs down. A 3-D section is seen from above, and spots
/// outside the tissue are not drawn. Each plot is linear in the spots.
///
/// ```
/// use histotope_core::ndarray::array;
/// use histotope_core::{SparseMatrix, Tissue};
/// use histotope_report::TissueMap;
///
/// let counts = SparseMatrix::from_dense(array![[3.0], [0.0]].view())?;
/// let tissue = Tissue::new(counts, array![[0.0, 0.0], [1.0, 0.0]])?;
/// let figure = TissueMap::new(&tissue)?.gene("MBP", &[1.4, 0.0], Some(&[1.1, 0.2]))?;
/// assert!(figure.to_svg()?.contains("Denoised"));
/// # Ok::<(), histotope_report::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct TissueMap<'a> {
    pub(crate) tissue: &'a Tissue,
    pub(crate) sections: Vec<Section<'a>>,
}

impl<'a> TissueMap<'a> {
    /// Frames each section and reads the part of its image that it covers, once for all plots.
    ///
    /// # Errors
    /// If an image cannot be read.
    pub fn new(tissue: &'a Tissue) -> Result<Self> {
        let mut members = tissue.sections().members();
        members.iter_mut().for_each(|spots| spots.retain(|&spot| tissue.in_tissue()[spot]));
        let side = (1600.0 / (members.len() as f64).powf(0.4)) as usize + 1;
        let section = |(name, spots): (&'a String, Vec<usize>)| {
            let cloud = Cloud::new(tissue.positions(), spots);
            let backdrop = tissue.image(name).map(|image| Backdrop::new(image, &cloud, side));
            Ok(Section { name, backdrop: backdrop.transpose()?.flatten(), cloud })
        };
        let named = tissue.sections().names().par_iter().zip(members);
        let sections = named.filter(|(_, spots)| !spots.is_empty()).map(section);
        Ok(Self { tissue, sections: sections.collect::<Result<_>>()? })
    }

    /// The domains, in the colours of [`palette`].
    ///
    /// # Errors
    /// Unless there is one label for each spot.
    pub fn domains(&self, domains: &Labels) -> Result<Figure> {
        self.check("domain labels", domains.len())?;
        let colours = palette(domains.group_count());
        let mut figure = self.panels(&[""], true, |figure, _, placed| {
            let colour = |spot| domains.get(spot).map_or(Colour::MISSING, |domain| colours[domain]);
            figure.add(Shape::Dots(placed.dots(colour)));
        });
        let unassigned = self.spots().any(|spot| domains.get(spot).is_none());
        legend::domains(&mut figure, domains.names(), unassigned);
        let assigned = thousands(domains.len() - domains.missing_count());
        Ok(figure.titled("Spatial domains", &format!("{assigned} spots")))
    }

    /// How sure each spot's domain is, from 0 to 1.
    ///
    /// # Errors
    /// Unless there is one value for each spot.
    pub fn confidence(&self, confidence: &[f32]) -> Result<Figure> {
        let figure = self.amounts(&[("", confidence.into())], Scale::UNIT, "Confidence")?;
        Ok(figure.titled("Confidence", "Pale spots could belong to another domain"))
    }

    /// Any number for each spot, such as pseudotime or purity.
    ///
    /// # Errors
    /// Unless there is one value for each spot.
    pub fn values(&self, name: &str, values: &[f32]) -> Result<Figure> {
        let scale = Scale::fitting(values.iter().copied());
        Ok(self.amounts(&[("", values.into())], scale, name)?.titled(&shortened(name), ""))
    }

    /// A gene's log-normalised expression, beside its denoised expression if that is given.
    /// Denoising narrows the range, so each has its own scale.
    ///
    /// # Errors
    /// Unless there is one value for each spot.
    pub fn gene(&self, name: &str, raw: &[f32], denoised: Option<&[f32]>) -> Result<Figure> {
        let layers = [("Measured", Some(raw)), ("Denoised", denoised)];
        let layers: Vec<_> = (layers.into_iter())
            .filter_map(|(name, values)| values.map(|values| (name, values)))
            .map(|(name, values)| (name, values.into(), Scale::fitting(values.iter().copied())))
            .collect();
        let mut figure = self.layers(&layers)?;
        let bars: Vec<_> = layers.iter().map(|&(name, _, scale)| (name, scale)).collect();
        legend::scales(&mut figure, &bars);
        Ok(figure.titled(&shortened(name), "Log-normalised expression"))
    }

    /// One map for each domain, of its share in each spot. `proportions` is spots × domains.
    ///
    /// # Errors
    /// Unless there is one row for each spot and one name for each column.
    pub fn proportions(&self, names: &[String], proportions: ArrayView2<f32>) -> Result<Figure> {
        let figure = self.amounts(&columns(names, proportions)?, Scale::UNIT, "Proportion")?;
        Ok(figure.titled("Domain proportions", "Each spot as a mixture of the domains"))
    }

    /// One map for each modality, of how much it decides each spot's domain. `contributions` is
    /// spots × modalities.
    ///
    /// # Errors
    /// Unless there is one row for each spot and one name for each column.
    pub fn modalities(&self, names: &[String], contributions: ArrayView2<f32>) -> Result<Figure> {
        let scale = Scale::fitting(contributions.iter().copied().chain([0.0]));
        let figure = self.amounts(&columns(names, contributions)?, scale, "Contribution")?;
        Ok(figure.titled("Modality contributions", "How much each kind of data decides the domain"))
    }

    /// The spots that are drawn, section by section.
    pub(crate) fn spots(&self) -> impl Iterator<Item = usize> {
        self.sections.iter().flat_map(|section| &section.cloud.spots).copied()
    }

    pub(crate) fn check(&self, what: &'static str, found: usize) -> Result<()> {
        Ok(check::length(what, found, self.tissue.spot_count())?)
    }

    /// Layers that share a scale.
    fn amounts(
        &self,
        layers: &[(&str, ArrayView1<f32>)],
        scale: Scale,
        unit: &str,
    ) -> Result<Figure> {
        let scaled: Vec<_> = layers.iter().map(|&(name, values)| (name, values, scale)).collect();
        let mut figure = self.layers(&scaled)?;
        legend::scales(&mut figure, &[(unit, scale)]);
        Ok(figure)
    }

    fn layers(&self, layers: &[(&str, ArrayView1<f32>, Scale)]) -> Result<Figure> {
        layers.iter().try_for_each(|(_, values, _)| self.check("values", values.len()))?;
        let names: Vec<_> = layers.iter().map(|&(name, ..)| name).collect();
        Ok(self.panels(&names, true, |figure, layer, placed| {
            let (_, values, scale) = layers[layer];
            let dots = placed.dots(|spot| scale.colour(values[spot]));
            // A stain that shows between the dots would read as a value.
            figure.add(Shape::Dots(Dots { radius: 1.2 * dots.radius, ..dots }));
        }))
    }

    /// A grid with a panel for each layer and section, in which `draw` is given the layer's number.
    fn panels(
        &self,
        layers: &[&str],
        over_images: bool,
        mut draw: impl FnMut(&mut Figure, usize, Placed),
    ) -> Figure {
        let count = layers.len() * self.sections.len();
        let across =
            if count <= 3 { count.max(1) } else { (count as f32 * 1.5).sqrt().round() as usize };
        let side = 640.0 / (across as f32).powf(0.55);
        let largest = |axis: usize| {
            self.sections.iter().map(|section| section.cloud.size[axis] * side).fold(0.0, f32::max)
        };
        let (cell, mut figure) = ([largest(0), largest(1)], Figure::new());
        let pitch = [cell[0].max(side / 2.0) + 12.0, cell[1] + 32.0];
        for panel in 0..count {
            let (layer, section) = (panel / self.sections.len(), panel % self.sections.len());
            let Section { name, cloud, backdrop } = &self.sections[section];
            let corner = [(panel % across) as f32 * pitch[0], (panel / across) as f32 * pitch[1]];
            let placed = cloud.placed(Area::new(corner, cell));
            if let (true, Some(Backdrop { picture, area })) = (over_images, backdrop) {
                let size = [area.width, area.height].map(|side| side * placed.scale);
                let area = Area::new(placed.point([area.left, area.top]), size);
                figure.add(Shape::Picture(area, picture.clone()));
            }
            draw(&mut figure, layer, placed);
            let parts = [(layers[layer], layers.len()), (name, self.sections.len())];
            let parts: Vec<_> = parts.iter().filter(|part| part.1 > 1).map(|part| part.0).collect();
            if !parts.is_empty() {
                let at = [corner[0] + cell[0] / 2.0, corner[1] - 10.0];
                figure.text(at, shortened(&parts.join(" · ")), Style::LABEL.centred());
            }
        }
        figure
    }
}

fn columns<'a>(
    names: &'a [String],
    values: ArrayView2<'a, f32>,
) -> Result<Vec<(&'a str, ArrayView1<'a, f32>)>> {
    check::length("column names", names.len(), values.ncols())?;
    let column = |index| values.index_axis_move(ndarray::Axis(1), index);
    Ok(names.iter().enumerate().map(|(index, name)| (name.as_str(), column(index))).collect())
}
