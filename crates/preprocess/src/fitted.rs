//! Fitted preprocessing, and what it gives.

use std::collections::HashMap;

use histotope_core::{Persist, SparseMatrix, State, Tissue, ValueKind};

use crate::normalise::{Rescaling, factors, totals};
use crate::subset::{Subset, check_amounts};
use crate::{Error, Result, ScalingFit, SpotFilter};

/// The expression that encoders see, and where in the tissue it came from.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Preprocessed {
    /// The tissue's spot for each row, in rising order.
    pub spots: Vec<usize>,
    /// The tissue's gene for each column; `None` for a fitted gene that it lacks, whose column is zero.
    pub genes: Vec<Option<usize>>,
    /// Kept spots × selected genes.
    pub expression: SparseMatrix,
    /// The names of the selected genes that the tissue lacks.
    pub missing_genes: Vec<String>,
    /// What was assumed or left out, for the user to see.
    pub notes: Vec<String>,
}

/// A fitted [`Preprocessing`](crate::Preprocessing), which treats other tissues as it did the first.
#[derive(Clone, Debug, PartialEq)]
pub struct PreprocessingFit {
    pub(crate) spot_filter: SpotFilter,
    /// Every gene of the fitted tissue, since a repeated name is known by its occurrence.
    pub(crate) gene_names: Vec<String>,
    /// The genes that make up a spot's total, and the sum of each over some fitted spots.
    pub(crate) counted: Vec<usize>,
    pub(crate) abundances: Vec<f64>,
    pub(crate) selected: Vec<usize>,
    pub(crate) value_kind: ValueKind,
    pub(crate) target: Option<f64>,
    pub(crate) log: bool,
    pub(crate) scaler: Option<ScalingFit>,
}

impl PreprocessingFit {
    /// The name of each column of the result.
    pub fn gene_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.selected.iter().map(|&gene| self.gene_names[gene].as_str())
    }

    /// For each column of the result, its gene in the fitted tissue, in rising order.
    pub fn genes(&self) -> &[usize] {
        &self.selected
    }

    /// Preprocesses another tissue. Genes are matched by name, and repeated names in their order.
    /// Time is linear in the stored values. [`Preprocessing`](crate::Preprocessing) has an example.
    ///
    /// # Errors
    /// If no spot is left, more than half of the selected genes are missing, or the values are on
    /// another scale than the fitted ones: logged where those were counts, for example.
    pub fn transform(&self, tissue: &Tissue) -> Result<Preprocessed> {
        let (found, fitted) = (tissue.value_kind(), self.value_kind);
        if found != fitted && !(found.is_linear() && fitted.is_linear()) {
            return Err(Error::ValueKind { found, fitted });
        }
        let sources = match_names(&self.gene_names, tissue.gene_names());
        let genes: Vec<_> = self.selected.iter().map(|&gene| sources[gene]).collect();
        let absent = self.gene_names().zip(&genes).filter(|(_, source)| source.is_none());
        let missing_genes: Vec<_> = absent.map(|(name, _)| name.to_owned()).collect();
        let (missing, fitted) = (missing_genes.len(), genes.len());
        if 2 * missing > fitted {
            return Err(Error::MissingGenes { missing, fitted, example: missing_genes[0].clone() });
        }

        let spots = kept_spots(tissue, self.spot_filter)?;
        let counted: Vec<_> = self.counted.iter().filter_map(|&gene| sources[gene]).collect();
        let totals = totals(Subset::new(tissue.expression(), &spots), &counted);
        let target = self.target.map(|target| target * self.share_present(&sources));
        let mut expression = tissue.expression().gather(&spots, &genes)?;
        Rescaling { factors: factors(target, &totals), log: self.log }.apply(&mut expression);
        self.scaler.iter().try_for_each(|scaler| scaler.transform(&mut expression))?;
        expression.check_finite("preprocessed expression")?;

        let mut notes = notes_on_input(tissue, &totals);
        notes.extend(missing_genes.first().map(|example| {
            format!("Missing genes count as zero: {missing} of the {fitted} fitted, such as {example:?}.")
        }));
        Ok(Preprocessed { spots, genes, expression, missing_genes, notes })
    }

    /// The share of the fitted counts in the genes at hand. Totals over fewer genes get a target
    /// that much lower, or each of those genes would be inflated.
    fn share_present(&self, sources: &[Option<usize>]) -> f64 {
        let counted = self.counted.iter().zip(&self.abundances);
        let present: f64 = counted.filter_map(|(&gene, sum)| sources[gene].map(|_| sum)).sum();
        if present > 0.0 { present / self.abundances.iter().sum::<f64>() } else { 1.0 }
    }
}

/// The spots that lie in the tissue and pass the filter; at least one.
pub(crate) fn kept_spots(tissue: &Tissue, filter: SpotFilter) -> Result<Vec<usize>> {
    if tissue.value_kind().is_linear() {
        check_amounts("preprocessing of counts", tissue.expression())?;
    }
    let mut spots = filter.passing(tissue.expression())?;
    spots.retain(|&spot| tissue.in_tissue()[spot]);
    if spots.is_empty() {
        let in_tissue = tissue.in_tissue().iter().filter(|&&inside| inside).count();
        return Err(Error::NoSpots { spots: tissue.spot_count(), in_tissue });
    }
    Ok(spots)
}

/// What a user should know about a tissue whose kept spots have these totals.
pub(crate) fn notes_on_input(tissue: &Tissue, totals: &[f64]) -> Vec<String> {
    let (kind, spots) = (tissue.value_kind(), tissue.spot_count());
    let mut notes = match kind {
        ValueKind::Counts => vec![],
        _ if kind.is_linear() => {
            vec![format!("The input holds {kind}, which were treated as counts.")]
        }
        _ => vec![format!("The input holds {kind}, so it was neither normalised nor logged.")],
    };
    let outside = tissue.in_tissue().iter().filter(|&&inside| !inside).count();
    let tallies = [
        ("Spots left out for lying outside the tissue", outside),
        ("Spots left out by the spot filter", spots - outside - totals.len()),
        ("Spots kept though they have no counts", totals.iter().filter(|&&x| x == 0.0).count()),
    ];
    let found = tallies.into_iter().filter(|&(_, count)| count > 0);
    notes.extend(found.map(|(what, count)| format!("{what}: {count} of {spots}.")));
    notes
}

/// For each wanted name its place in `given`: the n-th of a name matches the n-th.
fn match_names(wanted: &[String], given: &[String]) -> Vec<Option<usize>> {
    let mut places: HashMap<&str, Vec<usize>> = HashMap::new();
    for (place, name) in given.iter().enumerate().rev() {
        places.entry(name).or_default().push(place);
    }
    wanted.iter().map(|name| places.get_mut(name.as_str())?.pop()).collect()
}

impl Persist for PreprocessingFit {
    fn to_state(&self) -> State {
        // A kind is stored as its place among all, so new ones must come last there.
        State::new()
            .with("min_counts", self.spot_filter.min_counts)
            .with("min_genes", self.spot_filter.min_genes)
            .with("gene_names", self.gene_names.clone())
            .with("counted", self.counted.clone())
            .with("abundances", self.abundances.clone())
            .with("selected", self.selected.clone())
            .with(
                "value_kind",
                ValueKind::ALL.iter().take_while(|&&x| x != self.value_kind).count(),
            )
            .with("target", self.target.unwrap_or(0.0))
            .with("log", self.log)
            .with_part("scaler", self.scaler.as_ref().map(ScalingFit::to_state).unwrap_or_default())
    }

    fn from_state(state: &State) -> histotope_core::Result<Self> {
        let (kind, scaler) = (state.get::<usize>("value_kind")?, state.part("scaler"));
        State::ensure("value_kind", kind < ValueKind::ALL.len())?;
        let fitted = Self {
            spot_filter: SpotFilter::new()
                .min_counts(state.get("min_counts")?)
                .min_genes(state.get("min_genes")?),
            gene_names: state.get("gene_names")?,
            counted: state.get("counted")?,
            abundances: state.get("abundances")?,
            selected: state.get("selected")?,
            value_kind: ValueKind::ALL[kind],
            target: Some(state.get("target")?).filter(|&target| target > 0.0),
            log: state.get("log")?,
            scaler: (!scaler.is_empty()).then(|| ScalingFit::from_state(&scaler)).transpose()?,
        };
        for (name, genes) in [("counted", &fitted.counted), ("selected", &fitted.selected)] {
            let in_range = genes.last().is_some_and(|&last| last < fitted.gene_names.len());
            State::ensure(name, in_range && genes.is_sorted_by(|a, b| a < b))?;
        }
        State::ensure("abundances", fitted.abundances.len() == fitted.counted.len())?;
        let scales_each = |scaler: &ScalingFit| scaler.factors().len() == fitted.selected.len();
        State::ensure("scaler", fitted.scaler.iter().all(scales_each))?;
        Ok(fitted)
    }
}
