//! Log-normalised values that are computed as they are read.

use std::sync::Arc;

use histotope_core::{SparseMatrix, Tissue};

use crate::normalise::{Rescaling, logged};
use crate::{Normalisation, Result};

/// Every gene as marker tests and plots expect it, without a copy of the matrix.
///
/// It borrows the counts and holds one factor for each spot. The values are those that the default
/// [`Normalisation`] and then [`log1p`](crate::log1p) would give. A `&SparseMatrix` converts into
/// it and is taken as log-normalised already. Clones share the factors.
///
/// ```
/// use histotope_core::ndarray::array;
/// use histotope_core::{SparseMatrix, Tissue};
/// use histotope_preprocess::LogNormalised;
///
/// let counts = SparseMatrix::from_dense(array![[1.0, 3.0], [0.0, 5.0]].view())?;
/// let tissue = Tissue::new(counts, array![[0.0, 0.0], [1.0, 0.0]])?;
/// assert!((LogNormalised::of(&tissue)?.get(0, 0) - 2501_f32.ln()).abs() < 1e-5);
/// # Ok::<(), histotope_preprocess::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LogNormalised<'a> {
    stored: &'a SparseMatrix,
    /// `None` if the stored values are used as they are.
    factors: Option<Arc<[f64]>>,
}

impl<'a> LogNormalised<'a> {
    /// The tissue's expression, in one pass over it. Logged or scaled values are left as they are.
    ///
    /// # Errors
    /// If values that are stated to be counts are negative.
    pub fn of(tissue: &'a Tissue) -> Result<Self> {
        let (stored, is_linear) = (tissue.expression(), tissue.value_kind().is_linear());
        let factors = is_linear.then(|| Normalisation::default().factors(stored)).transpose()?;
        Ok(Self { stored, factors: factors.map(Arc::from) })
    }

    /// The borrowed matrix, which has its zeros and its signs in the same places.
    pub fn stored(&self) -> &'a SparseMatrix {
        self.stored
    }

    /// What turns a stored value of `spot` into its log-normalised one.
    ///
    /// # Panics
    /// As slice indexing does, if there is no such spot.
    #[inline]
    pub fn conversion(&self, spot: usize) -> impl Fn(f32) -> f32 + use<> {
        let factor = self.factors.as_ref().map(|factors| factors[spot]);
        #[inline(always)]
        move |stored| factor.map_or(stored, |factor| logged(stored, factor))
    }

    /// One value, found by bisection.
    ///
    /// # Panics
    /// As slice indexing does, if there is no such spot.
    pub fn get(&self, spot: usize, gene: usize) -> f32 {
        self.conversion(spot)(self.stored.get(spot, gene))
    }

    /// The values of some spots and genes, in those orders.
    ///
    /// # Errors
    /// If there is no such spot or gene, or a gene is given twice.
    pub fn select(&self, spots: &[usize], genes: &[usize]) -> Result<SparseMatrix> {
        let genes: Vec<_> = genes.iter().copied().map(Some).collect();
        let mut values = self.stored.gather(spots, &genes)?;
        if let Some(factors) = &self.factors {
            let factors = spots.iter().map(|&spot| factors[spot]).collect();
            Rescaling { factors, log: true }.apply(&mut values);
        }
        Ok(values)
    }
}

impl<'a> From<&'a SparseMatrix> for LogNormalised<'a> {
    fn from(logged: &'a SparseMatrix) -> Self {
        Self { stored: logged, factors: None }
    }
}

impl From<&Self> for LogNormalised<'_> {
    fn from(values: &Self) -> Self {
        values.clone()
    }
}
