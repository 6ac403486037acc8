//! Differential expression between domains.

mod ranks;
mod significance;
mod tally;

use histotope_core::{Column, Labels, Monitor, Table, check};
use histotope_preprocess::LogNormalised;
use rayon::prelude::*;

use self::ranks::rank_scores;
use self::significance::{benjamini_hochberg, normal_p_value, welch};
use self::tally::{Tallies, Tally};
use crate::Result;
use crate::error::{check_pairs, find_domain};

/// The statistic that compares a gene's values in two sets of spots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[non_exhaustive]
pub enum MarkerMethod {
    /// Wilcoxon's rank-sum test (1945), in its normal approximation, corrected for ties.
    #[default]
    Wilcoxon,
    /// Welch's t-test (1947), which does not assume equal variances.
    Welch,
}

/// Tests every gene of every domain for differential expression.
///
/// ```
/// use histotope_analysis::{MarkerMethod, MarkerTest};
/// use histotope_core::ndarray::array;
/// use histotope_core::{Labels, SparseMatrix};
///
/// let logged = array![[2.0, 0.0], [1.5, 0.0], [0.0, 1.0], [0.5, 3.0]];
/// let domains: Labels = ["L1", "L1", "WM", "WM"].into_iter().collect();
/// let test = MarkerTest::new().method(MarkerMethod::Welch).reference("L1");
/// let markers = test.fit(&SparseMatrix::from_dense(logged.view())?, &domains)?;
/// assert!(markers.of(0).is_empty());
/// assert_eq!(markers.of(1)[0].score, 2.0);
/// # Ok::<(), histotope_analysis::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct MarkerTest {
    /// The statistic.
    pub method: MarkerMethod,
    /// The name of the domain that the others are compared with; by default, each with all the rest.
    pub reference: Option<String>,
    /// Can cancel the work.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub monitor: Monitor,
}

impl MarkerTest {
    /// Wilcoxon's test of each domain against the rest.
    pub fn new() -> Self {
        Self::default()
    }

    histotope_core::setters!(method: MarkerMethod, monitor: Monitor);

    /// Compares each domain with the one of this name.
    #[must_use]
    pub fn reference(self, reference: impl Into<String>) -> Self {
        Self { reference: Some(reference.into()), ..self }
    }

    /// Ranks the genes of each domain. `expression` is a [`LogNormalised`] view of counts, or a
    /// `&SparseMatrix` of log-normalised values. Spots without a domain are left out.
    ///
    /// Welch's test is linear in the stored values. Wilcoxon's also sorts those of each gene, and
    /// copies a part of the genes at a time to do so.
    ///
    /// # Errors
    /// If there is not one label for each row, a value is not finite, the reference is unknown, or
    /// the monitor cancels.
    pub fn fit<'a>(
        &self,
        expression: impl Into<LogNormalised<'a>>,
        domains: &Labels,
    ) -> Result<Markers> {
        let values = &expression.into();
        let expression = values.stored();
        check::length("domain labels", domains.len(), expression.nrows())?;
        check_pairs(domains.group_count(), expression.ncols(), "genes")?;
        let reference = self.reference.as_deref().map(|name| find_domain(domains, name));
        let reference = reference.transpose()?;
        let tallies = Tallies::new(values, domains)?;
        self.monitor.check()?;
        let rank_scores = (self.method == MarkerMethod::Wilcoxon)
            .then(|| rank_scores(values, domains, &tallies, reference, &self.monitor))
            .transpose()?;

        let test = |domain: usize, gene: usize| {
            let (inside, outside) = tallies.contrast(gene, domain, reference);
            let (score, p_value) = match &rank_scores {
                Some(scores) => (scores[[gene, domain]], normal_p_value(scores[[gene, domain]])),
                None => welch(inside, outside),
            };
            Marker {
                gene,
                score,
                p_value,
                adjusted_p_value: p_value,
                log_fold_change: log_fold_change(inside, outside, tallies.is_signed()),
                mean: inside.mean(),
                fraction: inside.fraction(),
                reference_fraction: outside.fraction(),
            }
        };
        let rank = |domain: usize| {
            if !tallies.can_contrast(domain, reference) {
                return Vec::new();
            }
            let mut markers: Vec<_> =
                (0..expression.ncols()).map(|gene| test(domain, gene)).collect();
            benjamini_hochberg(&mut markers);
            markers.sort_by_cached_key(|marker| std::cmp::Reverse(sort_key(marker.score)));
            markers
        };
        let rankings = (0..domains.group_count()).into_par_iter().map(rank).collect();
        let (test, names) = (self.clone().monitor(Monitor::default()), domains.names().to_vec());
        Ok(Markers { test, names, gene_count: expression.ncols(), rankings })
    }
}

/// How one gene differs between a domain and its reference.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Marker {
    /// The gene's column in the expression matrix.
    pub gene: usize,
    /// The z or t statistic; positive if the gene is higher in the domain.
    pub score: f64,
    /// The two-sided p-value.
    pub p_value: f64,
    /// The p-value adjusted over the domain's genes, after Benjamini and Hochberg (1995).
    pub adjusted_p_value: f64,
    /// log₂ of the ratio of the two means, each taken back from the log scale.
    pub log_fold_change: f64,
    /// The mean in the domain.
    pub mean: f64,
    /// The share of the domain's spots in which the gene is not zero.
    pub fraction: f64,
    /// The same share in the reference.
    pub reference_fraction: f64,
}

/// Every gene of every domain, ranked.
#[derive(Clone, Debug, PartialEq)]
pub struct Markers {
    test: MarkerTest,
    names: Vec<String>,
    gene_count: usize,
    rankings: Vec<Vec<Marker>>,
}

impl Markers {
    /// The test that was run.
    pub fn test(&self) -> &MarkerTest {
        &self.test
    }

    /// The name of each domain.
    pub fn domain_names(&self) -> &[String] {
        &self.names
    }

    /// The number of genes tested.
    pub fn gene_count(&self) -> usize {
        self.gene_count
    }

    /// Every gene of `domain`, highest score first. Empty for the reference, for a domain without
    /// spots, and for one that has all the spots.
    pub fn of(&self, domain: usize) -> &[Marker] {
        self.rankings.get(domain).map_or(&[], Vec::as_slice)
    }

    /// The first `count` genes of `domain`, as far as they are higher there than in the reference.
    pub fn top(&self, domain: usize, count: usize) -> &[Marker] {
        let ranking = self.of(domain);
        &ranking[..count.min(ranking.partition_point(|marker| marker.score > 0.0))]
    }

    /// One row for each domain and gene, in the order of [`of`](Self::of).
    ///
    /// # Errors
    /// Unless there is one name for each gene.
    pub fn to_table(&self, gene_names: &[String]) -> Result<Table> {
        check::length("gene names", gene_names.len(), self.gene_count)?;
        let rows = || self.rankings.iter().flatten();
        let numbers = |field: fn(&Marker) -> f64| Column::Float(rows().map(field).collect());
        let domains = (self.rankings.iter().enumerate())
            .flat_map(|(domain, ranking)| std::iter::repeat_n(Some(domain), ranking.len()));
        let ranks = self.rankings.iter().flat_map(|ranking| 1..=ranking.len() as i64);
        // Symbols can repeat, and the categories of a column cannot.
        let symbols: Labels = gene_names.iter().collect();
        let genes: Vec<_> = rows().map(|marker| marker.gene).collect();

        let mut table = Table::new(genes.len());
        table.insert("domain", Column::Category(Labels::new(domains, self.names.clone())?))?;
        table.insert("rank", Column::Integer(ranks.collect()))?;
        table.insert("gene", Column::Category(symbols.select(&genes)?))?;
        table.insert("score", numbers(|marker| marker.score))?;
        table.insert("log_fold_change", numbers(|marker| marker.log_fold_change))?;
        table.insert("p_value", numbers(|marker| marker.p_value))?;
        table.insert("adjusted_p_value", numbers(|marker| marker.adjusted_p_value))?;
        table.insert("mean", numbers(|marker| marker.mean))?;
        table.insert("fraction", numbers(|marker| marker.fraction))?;
        table.insert("reference_fraction", numbers(|marker| marker.reference_fraction))?;
        Ok(table)
    }
}

fn log_fold_change(inside: Tally, outside: Tally, signed: bool) -> f64 {
    // Scaled values cannot be taken back to counts, and the logarithm of a huge mean is the mean.
    let unlogged =
        |mean: f64| if signed || mean > 40.0 { mean } else { libm::log(libm::expm1(mean) + 1e-9) };
    (unlogged(inside.mean()) - unlogged(outside.mean())) / std::f64::consts::LN_2
}

/// An integer that sorts as `value` does.
fn sort_key(value: f64) -> i64 {
    let bits = value.to_bits() as i64;
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}
