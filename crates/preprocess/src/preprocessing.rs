//! The steps from a tissue to the matrix that encoders see.

use histotope_core::{Monitor, Seed, Tissue, setters};

use crate::fitted::{kept_spots, notes_on_input};
use crate::normalise::{Rescaling, factors, totals};
use crate::selection::Candidates;
use crate::subset::Subset;
use crate::{
    Error, GeneFilter, GeneSelection, Normalisation, Preprocessed, PreprocessingFit, Result,
    Scaling, SpotFilter,
};

/// Enough to estimate the share of the counts that a set of genes holds.
const SPOTS_FOR_ABUNDANCES: usize = 500;

/// Filters spots and genes, selects genes, normalises, takes logarithms and, on request, scales.
///
/// The default keeps every spot in the tissue, selects 3,000 genes by `seurat_v3`, scales each spot
/// to 10,000 over all genes and applies log1p. Values that are already logged or scaled are
/// neither normalised nor logged. Time is linear in the stored values, and only those of the
/// selected genes are copied.
///
/// ```
/// use histotope_preprocess::{GeneSelection, Preprocessing};
/// use histotope_simulate::Simulation;
///
/// let (first, second) = (Simulation::new(400).build()?, Simulation::new(300).build()?);
/// let settings = Preprocessing::new().selection(GeneSelection::MoransI(100));
/// let (fitted, data) = settings.fit_transform(&first.tissue)?;
/// assert_eq!(data.expression.dim(), (400, 100));
/// assert_eq!(fitted.transform(&second.tissue)?.expression.dim(), (300, 100));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields, remote = "Self")
)]
#[non_exhaustive]
pub struct Preprocessing {
    /// Which of the spots in the tissue are kept.
    pub spot_filter: SpotFilter,
    /// Which genes count towards a spot's total and may be selected.
    pub gene_filter: GeneFilter,
    /// Which of those genes are kept.
    pub selection: GeneSelection,
    /// The total that each spot is scaled to.
    pub normalisation: Normalisation,
    /// Whether each value x becomes ln(1 + x); it does by default.
    pub log: bool,
    /// How genes are given equal variance; by default they are not.
    pub scaling: Option<Scaling>,
    /// Can cancel the work.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub monitor: Monitor,
}

histotope_core::checked_serde!(Preprocessing);

impl Default for Preprocessing {
    fn default() -> Self {
        Self {
            spot_filter: SpotFilter::default(),
            gene_filter: GeneFilter::default(),
            selection: GeneSelection::default(),
            normalisation: Normalisation::default(),
            log: true,
            scaling: None,
            monitor: Monitor::default(),
        }
    }
}

impl Preprocessing {
    /// The default recipe.
    pub fn new() -> Self {
        Self::default()
    }

    setters!(spot_filter: SpotFilter, gene_filter: GeneFilter, selection: GeneSelection, normalisation: Normalisation, log: bool, scaling: Scaling, monitor: Monitor);

    /// Checks the settings.
    ///
    /// # Errors
    /// If those of a step are outside their range.
    pub fn check(&self) -> Result<()> {
        self.spot_filter.check()?;
        self.gene_filter.check()?;
        self.selection.check()?;
        self.normalisation.check()?;
        self.scaling.as_ref().map_or(Ok(()), Scaling::check)
    }

    /// Preprocesses `tissue`, and returns what repeats the same steps on another.
    ///
    /// # Errors
    /// As [`check`](Self::check), or if no spot or gene is left, no gene varies, or the monitor cancels.
    pub fn fit_transform(&self, tissue: &Tissue) -> Result<(PreprocessingFit, Preprocessed)> {
        self.check()?;
        let spots = kept_spots(tissue, self.spot_filter)?;
        let rows = Subset::new(tissue.expression(), &spots);
        let counted = self.gene_filter.passing_in(rows);
        if counted.is_empty() {
            return Err(Error::NoGenes { genes: tissue.gene_count() });
        }
        if spots.len() > 1 && (1..spots.len()).all(|spot| rows.row(spot) == rows.row(0)) {
            return Err(Error::NoVariation { spots: spots.len(), genes: tissue.gene_count() });
        }

        let linear = tissue.value_kind().is_linear();
        let totals = totals(rows, &counted);
        let target = self.normalisation.target(&totals).filter(|_| linear);
        let rescaling = Rescaling { factors: factors(target, &totals), log: self.log && linear };
        let mut notes = notes_on_input(tissue, &totals);
        let candidates = Candidates {
            tissue,
            spots: &spots,
            genes: &counted,
            rescaling: &rescaling,
            monitor: &self.monitor,
        };
        let selected = self.selection.pick(&candidates, &mut notes)?;
        self.monitor.check()?;

        let genes: Vec<_> = selected.iter().copied().map(Some).collect();
        let mut expression = tissue.expression().gather(&spots, &genes)?;
        rescaling.apply(&mut expression);
        let scaler = self.scaling.map(|scaling| scaling.fit(&expression)).transpose()?;
        scaler.iter().try_for_each(|scaler| scaler.transform(&mut expression))?;
        expression.check_finite("preprocessed expression")?;

        let sample = Seed(0).sample(spots.len(), SPOTS_FOR_ABUNDANCES);
        let sample: Vec<_> = sample.into_iter().map(|row| spots[row]).collect();
        let sums = Subset::new(tissue.expression(), &sample).column_sums(|_, value| [value]);
        let fitted = PreprocessingFit {
            spot_filter: self.spot_filter,
            gene_names: tissue.gene_names().to_vec(),
            abundances: counted.iter().map(|&gene| sums[gene][0]).collect(),
            counted,
            selected,
            value_kind: tissue.value_kind(),
            target,
            log: rescaling.log,
            scaler,
        };
        Ok((fitted, Preprocessed { spots, genes, expression, missing_genes: Vec::new(), notes }))
    }
}
