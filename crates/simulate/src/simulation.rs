//! The settings of a simulation, and what it gives.

use histotope_core::{Column, Labels, Seed, Table, Tissue, check, setters};
use ndarray::Array2;
use rayon::prelude::*;

use crate::anatomy::Anatomy;
use crate::biology::Biology;
use crate::counts::{Assay, Counts};
use crate::{Layout, Result};

const MOST_DOMAINS: usize = 200;
const MOST_GENES: usize = 200_000;
const GREATEST_DEPTH: f64 = 1e6;
const GREATEST_BATCH_EFFECT: f64 = 3.0;

/// The settings of a simulated tissue. Time and memory are linear in its molecules.
///
/// ```
/// use histotope_simulate::Simulation;
///
/// let replicates = Simulation::new(900).domains(4).sections(3).batch_effect(0.5).seed(1).build()?;
/// assert_eq!(replicates.tissue.sections().sizes(), [300, 300, 300]);
/// assert_eq!(replicates.markers.len(), 4);
/// # Ok::<(), histotope_simulate::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields, remote = "Self")
)]
#[non_exhaustive]
pub struct Simulation {
    /// Spots in all sections together.
    pub spots: usize,
    /// The number of genes; 1,000 by default.
    pub genes: usize,
    /// The number of domains, each of which is in every section; 7 by default.
    pub domains: usize,
    /// About the mean count of a spot; 1,000 by default.
    pub depth: f64,
    /// What the spots are and how they are arranged.
    pub layout: Layout,
    /// The number of sections; 1 by default. They differ in shape, and their coordinates overlap.
    pub sections: usize,
    /// The standard deviation of the logarithm of each gene's efficiency in each section; 0 by
    /// default. At 0.5, sections differ more than domains do.
    pub batch_effect: f64,
    /// Decides shapes, genes and counts.
    pub seed: Seed,
}

histotope_core::checked_serde!(Simulation);

/// A simulated tissue, with what was planted in it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Simulated {
    /// The counts and positions. Its spot table has `truth` and, for single cells, `cell_type`.
    pub tissue: Tissue,
    /// The domain of each spot, as in the column `truth`.
    pub truth: Labels,
    /// For each domain, the genes that were raised in it, in rising order.
    pub markers: Vec<Vec<usize>>,
}

impl Default for Simulation {
    fn default() -> Self {
        Self::new(4000)
    }
}

impl Simulation {
    /// One section of `spots` spots on a hexagonal lattice.
    pub fn new(spots: usize) -> Self {
        Self {
            spots,
            genes: 1000,
            domains: 7,
            depth: 1000.0,
            layout: Layout::default(),
            sections: 1,
            batch_effect: 0.0,
            seed: Seed(0),
        }
    }

    setters!(genes: usize, domains: usize, depth: f64, layout: Layout, sections: usize, batch_effect: f64, seed: u64);

    /// Checks the settings.
    ///
    /// # Errors
    /// If one is outside its range.
    pub fn check(&self) -> Result<()> {
        let Self { spots, genes, domains, depth, sections, batch_effect, .. } = *self;
        within("domains", domains, 1, MOST_DOMAINS)?;
        within("genes", genes, domains, MOST_GENES)?;
        within("depth", depth, 1.0, GREATEST_DEPTH)?;
        within("batch_effect", batch_effect, 0.0, GREATEST_BATCH_EFFECT)?;
        check::nonzero("sections", sections)?;
        let least = domains.saturating_mul(sections);
        let expected = format_args!("at least {least}, one for each domain in each section");
        check::parameter("spots", spots, spots >= least, expected)?;
        Ok(check::addressable("spots", spots)?)
    }

    /// Simulates the tissue.
    ///
    /// # Errors
    /// If a setting is outside its range, or the counts would not fit in memory.
    pub fn build(&self) -> Result<Simulated> {
        self.check()?;
        let mut counts = Counts::reserve(self)?;
        let anatomy = Anatomy::new(self.domains, self.seed.stream(0));
        let biology = Biology::new(self, &anatomy, self.seed.stream(1));
        let (mut positions, mut domains, mut sections) = (Vec::new(), Vec::new(), Vec::new());
        for section in 0..self.sections {
            let seed = self.seed.stream(2 + section);
            let size = (self.spots + section) / self.sections;
            let spots = self.layout.place(size, seed.stream(0));
            let drawn = anatomy.draw(&spots.points, seed.stream(1));
            counts.measure(&Assay::new(self, &biology, seed.stream(2)), &drawn, seed.stream(3));
            positions.extend(spots.positions);
            domains.extend(drawn);
            sections.resize(domains.len(), section);
        }

        let layers = anatomy.layer_count();
        let domain_names = [names("layer", layers), names("blob", self.domains - layers)].concat();
        let truth = labels(domains, domain_names)?;
        let mut table = Table::new(self.spots);
        table.insert("truth", Column::Category(truth.clone()))?;
        if self.layout == Layout::Cells {
            let types = std::mem::take(&mut counts.cell_types);
            let types = labels(types, names("type", biology.profiles.len()))?;
            table.insert("cell_type", Column::Category(types))?;
        }
        let (spot_names, gene_names) = (names("spot", self.spots), names("gene", self.genes));
        let expression = counts.into_matrix(self.genes)?;
        let tissue = Tissue::named(expression, Array2::from(positions), spot_names, gene_names)?
            .with_sections(labels(sections, names("section", self.sections))?)?
            .with_spot_table(table)?;
        Ok(Simulated { tissue, truth, markers: biology.markers })
    }
}

fn within<T>(name: &'static str, found: T, least: T, most: T) -> histotope_core::Result<()>
where
    T: Copy + PartialOrd + std::fmt::Display,
{
    let holds = (least..=most).contains(&found);
    check::parameter(name, found, holds, format_args!("a number from {least} to {most}"))
}

fn names(prefix: &str, count: usize) -> Vec<String> {
    (0..count).into_par_iter().map(|index| format!("{prefix}_{}", index + 1)).collect()
}

fn labels(groups: Vec<usize>, names: Vec<String>) -> histotope_core::Result<Labels> {
    Labels::new(groups.into_iter().map(Some), names)
}
