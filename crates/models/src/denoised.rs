//! Reconstructed expression, kept as factors.

use histotope_core::check;
use histotope_linalg::product_into;
use ndarray::parallel::prelude::*;
use ndarray::{Array2, Axis};

use crate::Result;

/// Spots in one task.
const BLOCK: usize = 256;

/// Expression as a model reconstructs it, computed for the genes asked.
///
/// It takes a few dozen numbers a spot, whatever the number of genes.
///
/// ```
/// use histotope_models::Denoised;
/// use ndarray::array;
///
/// let denoised = Denoised::new(array![[1.0], [2.0]], array![[3.0], [4.0], [5.0]])?;
/// assert_eq!(denoised.genes(&[2, 0])?, array![[5.0, 3.0], [10.0, 6.0]]);
/// # Ok::<(), histotope_models::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Denoised {
    factors: Array2<f32>,
    /// Hidden units × factors: the weights of an ELU layer between the factors and the loadings.
    hidden: Option<Array2<f32>>,
    loadings: Array2<f32>,
}

impl Denoised {
    /// The product of spots × factors with the transpose of genes × factors.
    ///
    /// # Errors
    /// If they differ in their numbers of factors.
    pub fn new(factors: Array2<f32>, loadings: Array2<f32>) -> Result<Self> {
        check::length("factors in the loadings", loadings.ncols(), factors.ncols())?;
        Ok(Self { factors, hidden: None, loadings })
    }

    /// `ELU(factors · hiddenᵀ) · loadingsᵀ`.
    #[cfg(feature = "neural")]
    pub(crate) fn with_hidden_layer(
        factors: Array2<f32>,
        hidden: Array2<f32>,
        loadings: Array2<f32>,
    ) -> Result<Self> {
        check::length("factors in the hidden layer", hidden.ncols(), factors.ncols())?;
        check::length("hidden units in the loadings", loadings.ncols(), hidden.nrows())?;
        Ok(Self { factors, hidden: Some(hidden), loadings })
    }

    /// The number of spots.
    pub fn spot_count(&self) -> usize {
        self.factors.nrows()
    }

    /// The number of genes.
    pub fn gene_count(&self) -> usize {
        self.loadings.nrows()
    }

    /// Spots × the given genes, which are numbered as in the encoder's input.
    ///
    /// # Errors
    /// If there is no such gene.
    pub fn genes(&self, genes: &[usize]) -> Result<Array2<f32>> {
        genes.iter().try_for_each(|&gene| check::index("gene", gene, self.gene_count()))?;
        let loadings = self.loadings.select(Axis(0), genes);
        let mut values = Array2::zeros((self.spot_count(), genes.len()));
        let blocks = values.axis_chunks_iter_mut(Axis(0), BLOCK).into_par_iter();
        blocks.zip(self.factors.axis_chunks_iter(Axis(0), BLOCK)).for_each(|(values, factors)| {
            let Some(weights) = &self.hidden else {
                return product_into(values, factors, loadings.t(), false);
            };
            let mut hidden = Array2::zeros((factors.nrows(), weights.nrows()));
            product_into(hidden.view_mut(), factors, weights.t(), false);
            hidden.mapv_inplace(|value: f32| if value > 0.0 { value } else { value.exp_m1() });
            product_into(values, hidden.view(), loadings.t(), false);
        });
        Ok(values)
    }
}
