//! The report: one HTML file that works offline.

mod data;
mod page;

use histotope_analysis::{Markers, Paga};
use histotope_core::{Labels, check};
use histotope_preprocess::LogNormalised;
use ndarray::ArrayView2;

use crate::colour::Scale;
use crate::{Figure, Result, TissueMap, plot};

/// An interactive page about the domains of a tissue. Every part but the map is optional.
///
/// The page stays under 30 MB: it holds the names of the spots and the maps of marker genes as far
/// as there is room, and above about 1.5 million spots it draws a sample and says so.
///
/// ```
/// use histotope_analysis::MarkerTest;
/// use histotope_core::ndarray::array;
/// use histotope_core::{Labels, SparseMatrix, Tissue};
/// use histotope_report::{Report, TissueMap};
///
/// let logged = SparseMatrix::from_dense(array![[1.4, 0.0], [0.0, 1.8]].view())?;
/// let tissue = Tissue::new(logged.clone(), array![[0.0, 0.0], [1.0, 0.0]])?;
/// let domains = Labels::numbered([0, 1], 2)?;
/// let markers = MarkerTest::new().fit(&logged, &domains)?;
///
/// let map = TissueMap::new(&tissue)?;
/// let report = Report::new(&map, &domains).markers(&markers, &logged).score("Silhouette", 0.41);
/// assert!(report.warning("Only two spots").settings("seed = 0").to_html()?.contains("0.41"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Report<'a> {
    map: &'a TissueMap<'a>,
    domains: &'a Labels,
    title: String,
    layers: Vec<Layer<'a>>,
    markers: Option<(&'a Markers, LogNormalised<'a>)>,
    layout: Option<ArrayView2<'a, f32>>,
    paga: Option<&'a Paga>,
    figures: Vec<(Figure, String)>,
    scores: Vec<(String, f64)>,
    warnings: Vec<String>,
    settings: String,
}

/// A number for each spot, by which the maps can be coloured.
#[derive(Clone, Debug)]
struct Layer<'a> {
    name: String,
    meaning: String,
    values: &'a [f32],
    scale: Scale,
}

impl<'a> Report<'a> {
    /// A report of `domains`, which has a label, or none, for each spot of the map's tissue.
    /// The tissue's notes are shown with the settings.
    pub fn new(map: &'a TissueMap<'a>, domains: &'a Labels) -> Self {
        Self {
            map,
            domains,
            title: "Spatial domains".to_owned(),
            layers: Vec::new(),
            markers: None,
            layout: None,
            paga: None,
            figures: Vec::new(),
            scores: Vec::new(),
            warnings: Vec::new(),
            settings: String::new(),
        }
    }

    /// Sets the heading.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Adds how sure each spot's domain is, from 0 to 1.
    pub fn confidence(mut self, values: &'a [f32]) -> Self {
        let meaning = "How sure the assignment is. Pale spots could belong to another domain.";
        let (name, meaning) = ("Confidence".to_owned(), meaning.to_owned());
        self.layers.push(Layer { name, meaning, values, scale: Scale::UNIT });
        self
    }

    /// Adds any other number for each spot, with a sentence on what it means.
    pub fn values(
        mut self,
        name: impl Into<String>,
        meaning: impl Into<String>,
        values: &'a [f32],
    ) -> Self {
        let (name, meaning) = (name.into(), meaning.into());
        let finite = || values.iter().copied().filter(|value| value.is_finite());
        let mut scale = Scale::fitting(finite());
        // Hovering shows the value, so none is clipped.
        scale.high = finite().fold(scale.high, f32::max);
        self.layers.push(Layer { name, meaning, values, scale });
        self
    }

    /// Adds the markers, and the log-normalised `expression` that they came from: a row for each
    /// spot of the tissue and a column for each of its genes.
    pub fn markers(self, markers: &'a Markers, expression: impl Into<LogNormalised<'a>>) -> Self {
        Self { markers: Some((markers, expression.into())), ..self }
    }

    /// Adds a spots × 2 layout, as a map beside those of the sections.
    pub fn layout(self, layout: ArrayView2<'a, f32>) -> Self {
        Self { layout: Some(layout), ..self }
    }

    /// Adds the graph of the domains.
    pub fn paga(self, paga: &'a Paga) -> Self {
        Self { paga: Some(paga), ..self }
    }

    /// Adds the curve by which the number of domains was chosen; see [`plot::domain_count`].
    pub fn domain_count(self, criterion: &str, scores: &[(usize, f64)], chosen: usize) -> Self {
        let caption = "The number of domains was not given, so several were tried. Where \
                       neighbouring numbers score about the same, each is a fair reading of the tissue.";
        self.figure(plot::domain_count(criterion, scores, chosen), caption)
    }

    /// Adds the history of each named loss, if there are any; see [`plot::losses`].
    pub fn losses(self, histories: &[(&str, &[f32])]) -> Self {
        let caption = "The model's error as it learned. A curve that has levelled off means that \
                       longer training would change little.";
        if histories.is_empty() { self } else { self.figure(plot::losses(histories), caption) }
    }

    /// Adds any plot, with a caption.
    pub fn figure(mut self, figure: Figure, caption: impl Into<String>) -> Self {
        self.figures.push((figure, caption.into()));
        self
    }

    /// Adds a score. The page explains those that it knows by name, such as "ARI" or "silhouette".
    pub fn score(mut self, name: impl Into<String>, value: f64) -> Self {
        self.scores.push((name.into(), value));
        self
    }

    /// Adds a warning, which is shown above the map.
    pub fn warning(mut self, warning: impl Into<String>) -> Self {
        self.warnings.push(warning.into());
        self
    }

    /// Sets the settings of the run, which are shown as they are given.
    pub fn settings(self, settings: impl Into<String>) -> Self {
        Self { settings: settings.into(), ..self }
    }

    /// The page. Its cost is linear in the spots.
    ///
    /// # Errors
    /// If a part differs from the tissue in its spots or genes, or from the labels in its domains,
    /// or if there are more than 65,535 domains.
    pub fn to_html(&self) -> Result<String> {
        self.check()?;
        page::render(self)
    }

    fn check(&self) -> Result<()> {
        let (map, count) = (self.map, self.domains.group_count());
        map.check("domain labels", self.domains.len())?;
        check::parameter("domains", count, u16::try_from(count).is_ok(), "at most 65,535")?;
        self.layers.iter().try_for_each(|layer| map.check("values", layer.values.len()))?;
        if let Some(layout) = self.layout {
            map.check("rows of the layout", layout.nrows())?;
            check::length("columns of the layout", layout.ncols(), 2)?;
        }
        if let Some((markers, expression)) = &self.markers {
            let expression = expression.stored();
            map.check("rows of expression", expression.nrows())?;
            check::length("columns of expression", expression.ncols(), map.tissue.gene_count())?;
            check::length("genes tested", markers.gene_count(), expression.ncols())?;
            check::length("domains tested", markers.domain_names().len(), count)?;
        }
        Ok(())
    }
}
