//! What follows from the domains of a result: markers always, and the slower steps that were asked for.

mod anndata;
mod modalities;
mod pictures;
mod settings;
mod stored;

use histotope_analysis::{Markers, Paga, Proportions, Trajectory};
use histotope_core::ndarray::{Array2, ArrayView2, Axis, aview1};
use histotope_core::{Graph, Labels, Monitor, SparseMatrix, Tissue};
use histotope_graph::NearestNeighbours;
use histotope_preprocess::LogNormalised;
pub use settings::Analysis;
pub use stored::StoredResult;

pub(crate) use self::modalities::Modalities;
use self::settings::{find_gene, find_spot};
use crate::{Domains, Result};

/// The results of an [`Analysis`]. Whatever has a row for each spot has one for every spot of the tissue.
pub(crate) struct Analysed<'a> {
    tissue: &'a Tissue,
    found: &'a Domains,
    expression: &'a LogNormalised<'a>,
    monitor: &'a Monitor,
    pub(crate) markers: Markers,
    neighbourhood: Option<Neighbourhood>,
    layout: Option<Array2<f32>>,
    paga: Option<Paga>,
    trajectory: Option<Trajectory>,
    mixtures: Option<Proportions>,
    genes: Vec<GeneMap>,
    pub(crate) modalities: Option<Modalities>,
}

/// The nearest neighbours in the embedding, among the spots that were kept.
struct Neighbourhood {
    distances: SparseMatrix,
    connectivities: Graph,
}

struct GeneMap {
    name: String,
    measured: Vec<f32>,
    denoised: Vec<f32>,
    /// Whether the model reconstructed it.
    from_model: bool,
}

impl<'a> Analysed<'a> {
    /// Runs what the settings of `found` ask for. `expression` is the tissue's, log-normalised.
    pub(crate) fn new(
        tissue: &'a Tissue,
        found: &'a Domains,
        expression: &'a LogNormalised<'a>,
        monitor: &'a Monitor,
    ) -> Result<Self> {
        let (steps, embedding) = (&found.settings.analysis, found.encoding.embedding.view());
        let markers =
            steps.markers.clone().monitor(monitor.clone()).fit(expression, &found.labels)?;
        let mut analysed = Self {
            tissue,
            found,
            expression,
            monitor,
            markers,
            neighbourhood: None,
            layout: None,
            paga: None,
            trajectory: None,
            mixtures: None,
            genes: Vec::new(),
            modalities: Modalities::of(tissue, found, monitor)?,
        };
        let labels = found.labels.select(&found.spots)?;
        if steps.deconvolve {
            let mut mixtures =
                steps.deconvolution.clone().monitor(monitor.clone()).fit(embedding, &labels)?;
            mixtures.proportions = found.for_all_spots(mixtures.proportions.view());
            mixtures.purity = analysed.for_all_spots(&mixtures.purity);
            analysed.mixtures = Some(mixtures);
        }
        if steps.umap || steps.paga || steps.has_root() || !steps.genes.is_empty() {
            let search = NearestNeighbours::new(steps.neighbours).seed(found.settings.seed.0);
            let search = search.monitor(monitor.clone());
            analysed.explore(Neighbourhood::new(search, embedding)?, &labels)?;
        }
        Ok(analysed)
    }

    /// The markers, unless there is a single domain, which has nothing to be compared with.
    fn ranked(&self) -> Option<&Markers> {
        let comparable =
            (0..self.found.labels.group_count()).any(|at| !self.markers.of(at).is_empty());
        comparable.then_some(&self.markers)
    }

    /// Runs the steps that need the neighbour graph. `labels` are those of the kept spots.
    fn explore(&mut self, neighbourhood: Neighbourhood, labels: &Labels) -> Result<()> {
        let Domains { settings, encoding, .. } = self.found;
        let (steps, graph) = (&settings.analysis, &neighbourhood.connectivities);
        self.trajectory = self.trajectory(graph, labels)?;
        if steps.umap {
            let layout = steps
                .layout
                .clone()
                .seed(settings.seed.0)
                .monitor(self.monitor.clone())
                .fit(encoding.embedding.view(), graph)?;
            self.layout = Some(self.found.for_all_spots(layout.view()));
        }
        if steps.paga {
            self.paga = Some(Paga::new(&neighbourhood.distances, labels)?);
        }
        self.genes =
            steps.genes.iter().map(|name| self.gene(name, graph)).collect::<Result<_>>()?;
        self.neighbourhood = Some(neighbourhood);
        Ok(())
    }

    fn trajectory(&self, graph: &Graph, labels: &Labels) -> Result<Option<Trajectory>> {
        let (steps, spots) = (&self.found.settings.analysis, &self.found.spots);
        let pseudotime = steps.pseudotime.clone().monitor(self.monitor.clone());
        let mut trajectory = match (&steps.root, &steps.root_spot) {
            (Some(domain), _) => pseudotime.fit_domain(graph, labels, domain)?,
            (_, Some(name)) => {
                let root = find_spot(self.tissue, spots.iter().copied(), name)?;
                pseudotime.fit(graph, root)?
            }
            (None, None) => return Ok(None),
        };
        trajectory.root = spots[trajectory.root];
        trajectory.pseudotime = self.for_all_spots(&trajectory.pseudotime);
        Ok(Some(trajectory))
    }

    /// A gene that the model does not reconstruct is averaged over its neighbours in the embedding.
    fn gene(&self, name: &str, graph: &Graph) -> Result<GeneMap> {
        let (gene, found) = (find_gene(self.tissue, name)?, self.found);
        let measured: Vec<_> =
            found.spots.iter().map(|&at| self.expression.get(at, gene)).collect();
        let fitted = found.genes.iter().position(|&fitted| fitted == Some(gene));
        let model = found.encoding.denoised.as_ref().zip(fitted);
        let denoised = match model {
            Some((model, fitted)) => model.genes(&[fitted])?.into_iter().collect(),
            None => average(graph, &average(graph, &measured)),
        };
        Ok(GeneMap {
            name: name.to_owned(),
            measured: self.for_all_spots(&measured),
            denoised: self.for_all_spots(&denoised),
            from_model: model.is_some(),
        })
    }

    fn for_all_spots(&self, kept: &[f32]) -> Vec<f32> {
        self.found.for_all_spots(aview1(kept).insert_axis(Axis(1))).into_iter().collect()
    }
}

impl Neighbourhood {
    fn new(search: NearestNeighbours, embedding: ArrayView2<f32>) -> Result<Self> {
        let near = search.find(embedding)?;
        let list = |spot| {
            let others = near.indices(spot).iter().map(|&other| other as usize);
            others.zip(near.distances(spot).iter().copied())
        };
        let distances = SparseMatrix::from_rows(near.len(), (0..near.len()).map(list))?;
        Ok(Self { distances, connectivities: near.connectivities()? })
    }
}

/// The weighted mean of each spot and its neighbours.
fn average(graph: &Graph, values: &[f32]) -> Vec<f32> {
    let mean = |(spot, own): (usize, &f32)| {
        let row = graph.neighbours(spot);
        let others: f32 = row.iter().map(|(other, weight)| weight * values[other]).sum();
        (own + others) / (1.0 + row.sum() as f32)
    };
    values.iter().enumerate().map(mean).collect()
}
