//! The self-expression coefficients, which are trained a few rows at a time.

use histotope_core::{Graph, SparseMatrix, State};
use ndarray::{Array1, Array2, ArrayView1};

use super::partners::Partners;
use crate::Result;
use crate::neural::adam::{Adam, Moments};
use crate::neural::stored_matrix;

/// With all pairs, the affinity keeps the largest entries that make up this share of each row.
const KEPT_MASS: f32 = 0.05;

/// One layer's coefficients, a row for each spot, with Adam's state.
pub(super) struct Table {
    pub(super) values: Array2<f32>,
    moments: Moments<Array2<f32>>,
}

/// The coefficients of every layer. A step moves only the rows of its targets, so its cost does
/// not grow with the number of rows.
pub(super) struct Coefficients {
    pub(super) partners: Partners,
    pub(super) layers: Vec<Table>,
    /// How many updates each row has had.
    ages: Vec<usize>,
}

impl Coefficients {
    pub(super) fn new(partners: Partners, spots: usize, layers: usize) -> Self {
        let table = |_| {
            let values = partners.first_coefficients(spots);
            let zeros = || Array2::zeros(values.dim());
            Table { moments: Moments { mean: zeros(), variance: zeros() }, values }
        };
        Self { layers: (0..layers).map(table).collect(), ages: vec![0; spots], partners }
    }

    /// A step of Adam on the rows of `targets`, given each layer's gradient for those rows.
    /// The rate is in units of an equal share of 1.
    pub(super) fn update(&mut self, targets: &[usize], gradients: Vec<Array2<f32>>, adam: Adam) {
        for (Table { values, moments }, mut gradient) in self.layers.iter_mut().zip(gradients) {
            let rate = adam.rate / values.ncols() as f32;
            for (at, &spot) in targets.iter().enumerate() {
                let slopes = row_mut(&mut gradient, at);
                if matches!(self.partners, Partners::All) {
                    slopes[spot] = 0.0;
                }
                let [values, mean, variance] =
                    [&mut *values, &mut moments.mean, &mut moments.variance]
                        .map(|table| row_mut(table, spot));
                let adam = Adam { rate, age: self.ages[spot], ..adam };
                adam.apply(values, slopes, Moments { mean, variance });
            }
        }
        targets.iter().for_each(|&spot| self.ages[spot] += 1);
    }

    /// Each row of the layers' mean, weighted by `shares`.
    fn fused_rows(&self, shares: &[f32]) -> impl ExactSizeIterator<Item = Array1<f32>> {
        (0..self.ages.len()).map(move |spot| {
            let mut sum = Array1::zeros(self.layers[0].values.ncols());
            for (layer, &share) in self.layers.iter().zip(shares) {
                sum.scaled_add(share, &layer.values.row(spot));
            }
            sum
        })
    }

    pub(super) fn fused(&self, shares: &[f32]) -> Result<SparseMatrix> {
        self.partners.spread(self.fused_rows(shares).map(|row| row.into_iter().enumerate()))
    }

    /// `(|C| + |C|ᵀ) / 2` of the fused coefficients.
    pub(super) fn affinity(&self, shares: &[f32]) -> Result<Graph> {
        let rows = self.fused_rows(shares).map(|row| {
            let sizes = row.abs();
            let floor = match self.partners {
                Partners::All => smallest_kept(sizes.view()),
                Partners::Listed { .. } => 0.0,
            };
            sizes.into_iter().enumerate().filter(move |&(_, size)| size >= floor)
        });
        Ok(Graph::from_directed(&self.partners.spread(rows)?, |out, back| 0.5 * (out + back))?)
    }

    pub(super) fn to_state(&self) -> State {
        let state = State::new()
            .with("ages", self.ages.clone())
            .with_part("partners", self.partners.to_state());
        self.layers.iter().enumerate().fold(state, |state, (at, Table { values, moments })| {
            let table = State::new().with("values", values.clone());
            state.with_part(&at.to_string(), moments.clone().store_in(table))
        })
    }

    /// Takes the tables, which must have the shapes of these, from `state`.
    pub(super) fn restore(&mut self, state: &State) -> Result<()> {
        let ages: Vec<usize> = state.get("ages")?;
        State::ensure("ages", ages.len() == self.ages.len())?;
        self.ages = ages;
        for (at, layer) in self.layers.iter_mut().enumerate() {
            let (table, dim) = (state.part(&at.to_string()), layer.values.dim());
            let values = stored_matrix(&table, "values", dim)?;
            *layer = Table { values, moments: Moments::stored_in(&table, dim)? };
        }
        Ok(())
    }
}

fn row_mut(matrix: &mut Array2<f32>, row: usize) -> &mut [f32] {
    matrix.row_mut(row).into_slice().expect("rows are contiguous")
}

fn smallest_kept(sizes: ArrayView1<f32>) -> f32 {
    let mut sorted = sizes.to_vec();
    // The largest entries reach their share of the sum within that share of the entries.
    let last = (KEPT_MASS * sorted.len() as f32) as usize;
    sorted.select_nth_unstable_by(last, |a, b| b.total_cmp(a));
    sorted[..last].sort_unstable_by(|a, b| b.total_cmp(a));
    let mut wanted = KEPT_MASS * sizes.sum();
    let completes = |size: &&f32| {
        wanted -= **size;
        wanted <= 0.0
    };
    *sorted[..last].iter().find(completes).unwrap_or(&sorted[last])
}
