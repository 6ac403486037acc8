//! What MuST finds besides its embedding.

use histotope_core::memory::check_fits;
use histotope_core::{Labels, Seed, SparseMatrix, check};
use histotope_linalg::product;
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::FittedMust;
use crate::neural::ops::KnownLoss;
use crate::neural::tape::Tape;
use crate::{Device, Result};

/// The most spots of a domain that the model's sensitivity is averaged over.
const SPOTS_PER_DOMAIN: usize = 5000;

/// One kind of data, before and after its encoder. Each matrix has one row a spot.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ModalityEmbedding {
    /// `expression` or `image`.
    pub name: &'static str,
    /// The leading principal components of the encoder's input.
    pub input: Array2<f32>,
    /// The encoder's output.
    pub embedding: Array2<f32>,
}

/// The modalities of [`Must`](crate::Must), and their fusion.
#[derive(Clone, Debug)]
pub struct Fusion {
    /// The fused embedding, with one row a spot.
    pub fused: Array2<f32>,
    /// Expression, then the image if one was used.
    pub modalities: Vec<ModalityEmbedding>,
    /// Spots × 2, from the [`LayoutNetwork`](crate::LayoutNetwork).
    pub layout: Option<Array2<f32>>,
    pub(super) model: FittedMust,
}

impl Fusion {
    /// Whether an image is among the modalities.
    pub fn uses_image(&self) -> bool {
        self.model.uses_image()
    }

    /// Domains × genes: how far each gene moves the embedding towards each domain.
    ///
    /// It is `|x̄_d - x̄| · J · (z̄_d - z̄)`, where `J` is the embedding's sensitivity to the gene,
    /// averaged over the domain. So a gene ranks high where it is raised and the model relies on it,
    /// and low where it is lacking; its abundance plays no part. `expression` is what was encoded.
    /// The cost is linear in its stored values.
    ///
    /// # Errors
    /// Unless `expression` and `domains` are of the encoded spots and genes.
    pub fn gene_importance(
        &self,
        expression: &SparseMatrix,
        domains: &Labels,
    ) -> Result<Array2<f32>> {
        let model = &self.model;
        let (genes, spots) = (&model.modalities[0], self.modalities[0].embedding.nrows());
        check::length("spots", expression.nrows(), spots)?;
        check::length("genes", expression.ncols(), genes.encoder.nrows())?;
        check::length("domain labels", domains.len(), spots)?;
        let needed = 16.0 * domains.group_count() as f64 * expression.ncols() as f64;
        check_fits("gene importance", needed, "use fewer domains")?;

        let (sizes, members) = (domains.sizes(), domains.members());
        let stride = |members: &[usize]| members.len().div_ceil(SPOTS_PER_DOMAIN).max(1);
        let sample: Vec<_> =
            members.iter().flat_map(|all| all.iter().copied().step_by(stride(all))).collect();
        let members = domains.select(&sample)?.members();
        let parts: Vec<_> =
            self.modalities.iter().map(|it| it.embedding.select(Axis(0), &sample)).collect();

        let mut tape = Tape::new(Device::Cpu)?;
        let network = model.fusion.put_on(&mut tape)?;
        let input = tape.variable(model.blend(parts.iter()).view())?;
        let output = network.forward(&mut tape, input, 0.0, Seed(0))?;
        let centres = means(tape.read(output)?.view(), &members);
        let shares: Array1<_> = sizes.iter().map(|&size| size as f32).collect();
        let centre = shares.dot(&centres) / shares.sum().max(1.0);
        // Normalisation scales both the domain's direction and the sensitivity.
        let gains = (&model.scales * &model.factors).mapv(|gain| gain * gain);
        let directions = (centres - centre) * gains;
        let mut gradient = Array2::zeros(tape.dim(output));
        for (members, direction) in members.iter().zip(directions.outer_iter()) {
            members.iter().for_each(|&spot| gradient.row_mut(spot).assign(&direction));
        }
        let along = tape.apply(KnownLoss { value: 0.0, gradient }, [output])?;
        tape.backward(&[(along, genes.share)])?;
        let sensitivity =
            product(means(tape.gradient(input)?.view(), &members).view(), genes.encoder.t());

        let mut excess = Array2::<f64>::zeros(sensitivity.dim());
        for (row, domain) in expression.rows().zip(domains.iter()) {
            for (gene, value) in row.iter() {
                let Some(domain) = domain else { break };
                excess[[domain, gene]] += f64::from(value) / sizes[domain] as f64;
            }
        }
        let mut overall = vec![0.0; expression.ncols()];
        expression.entries().for_each(|(_, gene, value)| overall[gene] += f64::from(value));
        let excess = excess - Array1::from(overall) / spots as f64;
        Ok(excess.mapv(|gap| gap.abs() as f32) * sensitivity)
    }
}

/// The mean row of each group; zeros for an empty one.
fn means(rows: ArrayView2<f32>, groups: &[Vec<usize>]) -> Array2<f32> {
    let mut means = Array2::zeros((groups.len(), rows.ncols()));
    for (mut mean, members) in means.outer_iter_mut().zip(groups) {
        members
            .iter()
            .for_each(|&spot| mean.scaled_add(1.0 / members.len() as f32, &rows.row(spot)));
    }
    means
}
