//! The orientation that the components of EVE and VVE share.
//!
//! With the variances held, the best turn of one pair of axes has a closed form, so sweeps over
//! all pairs, in the manner of Flury and Gautschi (1986), never lower the likelihood.

use ndarray::Array2;

use super::cholesky::sandwich;

/// Orthogonal axes, and the scatters as seen along them.
pub(super) struct CommonAxes {
    /// One axis in each row.
    axes: Vec<f64>,
    /// Indexed by row, column, then component, so that a turn runs over adjacent values.
    scatters: Vec<f64>,
    size: usize,
    count: usize,
}

impl CommonAxes {
    /// Starts from the columns of `axes`.
    pub(super) fn new(axes: Array2<f64>, scatters: &[Array2<f64>]) -> Self {
        let (size, count) = (axes.nrows(), scatters.len());
        let mut turned = vec![0.0; size * size * count];
        for (component, scatter) in scatters.iter().enumerate() {
            let cells = turned.iter_mut().skip(component).step_by(count);
            cells.zip(sandwich(axes.t(), scatter.view())).for_each(|(cell, value)| *cell = value);
        }
        Self { axes: axes.t().iter().copied().collect(), scatters: turned, size, count }
    }

    /// Each component's scatter along each axis.
    pub(super) fn spreads(&self) -> Array2<f64> {
        Array2::from_shape_fn((self.count, self.size), |(own, axis)| self.cell(axis, axis)[own])
    }

    /// One axis in each column.
    pub(super) fn into_axes(self) -> Array2<f64> {
        Array2::from_shape_fn((self.size, self.size), |(row, axis)| {
            self.axes[axis * self.size + row]
        })
    }

    /// Turns each pair of axes to the angle with the least sum of spreads over `variances`.
    pub(super) fn sweep(&mut self, variances: &Array2<f64>) {
        let precisions = variances.recip();
        for (p, q) in (0..self.size).flat_map(|q| (0..q).map(move |p| (p, q))) {
            // At angle t, that sum is a constant plus along·cos 2t + across·sin 2t.
            let (mut along, mut across) = (0.0, 0.0);
            for own in 0..self.count {
                let contrast = precisions[(own, p)] - precisions[(own, q)];
                along += contrast * 0.5 * (self.cell(p, p)[own] - self.cell(q, q)[own]);
                across += contrast * self.cell(p, q)[own];
            }
            if across == 0.0 {
                continue;
            }
            let turn = (0.5 * f64::atan2(-across, -along)).sin_cos();
            rotate(&mut self.axes, self.size, (p, q), turn);
            rotate(&mut self.scatters, self.size * self.count, (p, q), turn);
            for row in self.scatters.chunks_exact_mut(self.size * self.count) {
                rotate(row, self.count, (p, q), turn);
            }
        }
    }

    fn cell(&self, row: usize, column: usize) -> &[f64] {
        &self.scatters[(row * self.size + column) * self.count..][..self.count]
    }
}

/// Turns runs `p` and `q`, with `p < q`, of `width` values each.
#[inline]
fn rotate(values: &mut [f64], width: usize, (p, q): (usize, usize), (sin, cos): (f64, f64)) {
    let (before, after) = values.split_at_mut(q * width);
    for (first, second) in before[p * width..][..width].iter_mut().zip(after) {
        (*first, *second) = (cos * *first + sin * *second, cos * *second - sin * *first);
    }
}
