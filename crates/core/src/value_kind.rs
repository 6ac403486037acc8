//! What the numbers in an expression matrix are.

use std::f64::consts::{LN_2, LN_10};
use std::fmt;

use rayon::prelude::*;

use crate::SparseMatrix;

/// The most rows that are examined to tell logarithms from small abundances.
const SAMPLED_ROWS: usize = 128;

/// What the numbers in an expression matrix are, which decides how they may be preprocessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[non_exhaustive]
pub enum ValueKind {
    /// Whole numbers of molecules.
    Counts,
    /// Amounts on a linear scale that are not whole: normalised counts or intensities.
    Abundances,
    /// Logarithms of normalised counts.
    Logged,
    /// Centred or otherwise signed values.
    Scaled,
}

impl ValueKind {
    /// Every kind.
    pub const ALL: &[Self] = &[Self::Counts, Self::Abundances, Self::Logged, Self::Scaled];

    /// No logarithm of a count reaches this: it is log₂ of a million, plus a margin.
    pub const LARGEST_LOGARITHM: f32 = 21.0;

    /// Tells the kind from the values themselves, in one pass over them.
    ///
    /// Small fractions are logarithms or abundances according to the scale on which the spots
    /// show traces of normalised counts: whole multiples of one step, or equal totals. Without such
    /// traces they are logarithms, unless their tail is too long for that.
    ///
    /// ```
    /// use histotope_core::ndarray::array;
    /// use histotope_core::{SparseMatrix, ValueKind};
    ///
    /// let normalised = array![[0.7, 1.4, 3.5], [0.4, 0.8, 1.2]];
    /// assert_eq!(ValueKind::of(&SparseMatrix::from_dense(normalised.view())?), ValueKind::Abundances);
    /// let logged = normalised.mapv(f32::ln_1p);
    /// assert_eq!(ValueKind::of(&SparseMatrix::from_dense(logged.view())?), ValueKind::Logged);
    /// # Ok::<(), histotope_core::Error>(())
    /// ```
    pub fn of(matrix: &SparseMatrix) -> Self {
        let [negative, fractional, large] = matrix
            .values()
            .par_chunks(1 << 16)
            .map(traits)
            .reduce(|| [false; 3], |a, b| [a[0] | b[0], a[1] | b[1], a[2] | b[2]]);
        if negative {
            return Self::Scaled;
        } else if !fractional {
            return Self::Counts;
        } else if large {
            return Self::Abundances;
        }
        let rows = sampled_rows(matrix);
        by_steps(&rows).or_else(|| by_totals(&rows)).unwrap_or_else(|| by_tail(&rows))
    }

    /// The name in settings, in files and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Counts => "counts",
            Self::Abundances => "abundances",
            Self::Logged => "logged",
            Self::Scaled => "scaled",
        }
    }

    /// Whether the values are on a linear scale, so that they may be normalised and logged.
    pub fn is_linear(self) -> bool {
        matches!(self, Self::Counts | Self::Abundances)
    }
}

/// Whether any value is negative, any is fractional, and any is too large for a logarithm.
fn traits(values: &[f32]) -> [bool; 3] {
    // Adding this rounds to a whole number, and unlike `round` it vectorises on every processor.
    const ROUNDER: f32 = (1 << 23) as f32;
    let (mut negative, mut fractional, mut large) = (false, false, false);
    for &value in values {
        negative |= value < 0.0;
        fractional |= (value < ROUNDER) & (value + ROUNDER - ROUNDER != value);
        large |= value >= ValueKind::LARGEST_LOGARITHM;
    }
    [negative, fractional, large]
}

/// The positive values of evenly spaced rows, each sorted.
fn sampled_rows(matrix: &SparseMatrix) -> Vec<Vec<f64>> {
    let sorted = |row| {
        let positive = matrix.row(row).values.iter().filter(|&&value| value > 0.0);
        let mut values: Vec<_> = positive.copied().map(f64::from).collect();
        values.sort_unstable_by(f64::total_cmp);
        values
    };
    let step = matrix.nrows().div_ceil(SAMPLED_ROWS).max(1);
    (0..matrix.nrows()).step_by(step).map(sorted).filter(|values| !values.is_empty()).collect()
}

/// The kind whose scale has by far the smallest `misfit`, if that is below `tolerance`.
fn best_scale(tolerance: f64, misfit: impl Fn(&dyn Fn(f64) -> f64) -> f64) -> Option<ValueKind> {
    let linear = misfit(&|value| value);
    let bases = [1.0, LN_2, LN_10].map(|base| misfit(&|value| (value * base).exp_m1()));
    let logged = bases.into_iter().fold(f64::INFINITY, f64::min);
    if linear < tolerance && 2.0 * linear < logged {
        Some(ValueKind::Abundances)
    } else {
        (logged < tolerance && 2.0 * logged < linear).then_some(ValueKind::Logged)
    }
}

/// A spot's normalised counts are whole multiples of the value that a count of 1 has.
fn by_steps(rows: &[Vec<f64>]) -> Option<ValueKind> {
    let levels = rows.iter().map(|row| {
        row.chunk_by(|a, b| b - a < 1e-5 * b).map(|equal| equal[0]).take(5).collect::<Vec<_>>()
    });
    let levels: Vec<_> = levels.filter(|levels| levels.len() > 1).collect();
    best_scale(0.03, |unlog| {
        median(levels.iter().map(|levels| {
            let multiples = levels[1..].iter().map(|&level| unlog(level) / unlog(levels[0]));
            multiples.map(|it| (it - it.round().max(2.0)).abs()).fold(0.0, f64::max)
        }))
    })
}

/// Normalisation gives every spot the same total.
fn by_totals(rows: &[Vec<f64>]) -> Option<ValueKind> {
    best_scale(0.002, |unlog| {
        let totals: Vec<f64> =
            rows.iter().map(|row| row.iter().map(|&it| unlog(it)).sum()).collect();
        let usual = median(totals.iter().copied());
        median(totals.iter().map(|total| (total / usual - 1.0).abs()))
    })
}

/// Logarithms crowd together at the top; abundances reach far above their usual size.
fn by_tail(rows: &[Vec<f64>]) -> ValueKind {
    let usual = median(rows.iter().flatten().copied());
    let highest = median(rows.iter().filter_map(|row| row.last().copied()));
    let overall = rows.iter().filter_map(|row| row.last().copied()).fold(0.0, f64::max);
    // Smoothed logarithms have a tiny usual size too, but stay below ln(10,000).
    let long = highest > 8.0 * usual || overall > 16.0 * usual;
    if long && overall > 10.0 { ValueKind::Abundances } else { ValueKind::Logged }
}

/// Infinite if there are no values, so that a lack of evidence fits no scale.
fn median(values: impl Iterator<Item = f64>) -> f64 {
    crate::median(&mut values.collect::<Vec<_>>()).unwrap_or(f64::INFINITY)
}

impl fmt::Display for ValueKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Counts => "counts",
            Self::Abundances => "non-integer counts or intensities",
            Self::Logged => "log-normalised values",
            Self::Scaled => "scaled values",
        })
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, Axis, s};
    use rand::RngExt;

    use super::*;
    use crate::Seed;

    fn kind(values: &Array2<f32>) -> ValueKind {
        ValueKind::of(&SparseMatrix::from_dense(values.view()).unwrap())
    }

    /// Long-tailed amounts, at a depth that varies between spots.
    fn amounts() -> Array2<f32> {
        let mut random = Seed(1).rng();
        Array2::from_shape_fn((200, 60), |(spot, _)| {
            let exponential = -(1.0 - random.random::<f32>()).ln();
            exponential.powf(1.5) * (1.0 + (spot % 7) as f32 / 4.0)
        })
    }

    fn normalised(values: &Array2<f32>, total: f32) -> Array2<f32> {
        values / &values.sum_axis(Axis(1)).insert_axis(Axis(1)) * total
    }

    #[test]
    fn whole_and_signed_values_are_told() {
        assert_eq!(kind(&amounts().floor()), ValueKind::Counts);
        assert_eq!(kind(&(amounts().floor() * 1e7)), ValueKind::Counts);
        assert_eq!(kind(&(amounts() - 1.0)), ValueKind::Scaled);
    }

    #[test]
    fn normalised_counts_are_told_from_their_logarithms_at_any_total() {
        for total in [1.0, 20.0, 1e4, 1e6] {
            // A subset of the genes, so that the totals no longer agree.
            let linear = normalised(&amounts().floor(), total).slice_move(s![.., ..30]);
            assert_eq!(kind(&linear), ValueKind::Abundances, "{total}");
            for base in [std::f32::consts::E, 2.0, 10.0] {
                let logged = linear.mapv(|value| value.ln_1p() / base.ln());
                assert_eq!(kind(&logged), ValueKind::Logged, "{total} {base}");
            }
        }
    }

    #[test]
    fn rounding_to_three_decimals_keeps_the_kind() {
        let linear = normalised(&amounts().floor(), 30.0);
        let rounded = |values: Array2<f32>| (values * 1e3).round() / 1e3;
        assert_eq!(kind(&rounded(linear.mapv(f32::ln_1p))), ValueKind::Logged);
        assert_eq!(kind(&rounded(linear)), ValueKind::Abundances);
    }

    #[test]
    fn intensities_are_told_from_their_logarithms() {
        let linear = normalised(&amounts(), 10.0);
        assert_eq!(kind(&linear), ValueKind::Abundances);
        assert_eq!(kind(&linear.mapv(f32::ln_1p)), ValueKind::Logged);
        assert_eq!(kind(&(amounts() * 100.0).mapv(f32::ln_1p)), ValueKind::Logged);
        let highest = amounts().fold(0.0, |highest, &value| value.max(highest));
        assert_eq!(kind(&(amounts() * (18.0 / highest))), ValueKind::Abundances);
    }
}
