//! The first layer, attention, and sums over neighbours.

use crate::neural::cuda::{
    Factors, Launch, Launched, Matrix, Result, Sparse, Work, bands, launch, upload,
};
use crate::neural::ops::{Aggregate, Attention, SparseInput, SparseProduct};

/// Tensor cores multiply so much faster than rows can be gathered that, from this share of stored
/// entries, it pays to spread a band of rows out with its zeros. It is from the ratio of an H100's
/// rates, not from a timing.
const SPREAD_FROM: f64 = 0.03;

impl SparseInput {
    fn on_card(&self) -> Result<&Sparse> {
        self.resident.straight(|| Sparse::new(&self.matrix))
    }

    fn is_worth_spreading(&self) -> bool {
        let (rows, columns) = self.matrix.dim();
        self.matrix.values().len() as f64 >= SPREAD_FROM * rows as f64 * columns as f64
    }
}

impl Launch<1> for SparseProduct {
    fn launch(self, [weights]: [Matrix; 1]) -> Result<Launched<1>> {
        let Self(input) = self;
        let output = Matrix::scratch((input.matrix.nrows(), weights.ncols()))?;
        if !input.is_worth_spreading() {
            input.on_card()?.multiply(&output, false, &weights)?;
            return Ok(Launched::unary(output, move |slope, gradient| {
                let transposed = input.resident.transposed(|| Sparse::new(input.transposed()))?;
                transposed.multiply(gradient, true, slope)
            }));
        }
        for rows in bands(input.matrix.dim()) {
            let band = input.on_card()?.band(rows.clone())?;
            Factors::straight(&band, &weights).put(&output.rows(rows), false)?;
        }
        Ok(Launched::unary(output, move |slope, gradient| {
            bands(input.matrix.dim()).try_for_each(|rows| {
                let band = input.on_card()?.band(rows.clone())?;
                Factors::left_transposed(&band, &slope.rows(rows)).add_to(gradient)
            })
        }))
    }
}

impl Launch<2> for Aggregate {
    fn launch(self, [weights, rows]: [Matrix; 2]) -> Result<Launched<2>> {
        let (Self { edges, targets }, width) = (self, rows.ncols());
        let output = Matrix::scratch((targets, width))?;
        edges.on_card()?.combine(&output, false, &weights, &rows)?;
        Ok(Launched::new(output, move |slope, [to_weights, to_rows]| {
            if let Some(out) = to_weights {
                let lists = edges.on_card()?;
                launch(
                    "add_edge_dots",
                    Work::Warps(targets),
                    &[&out, &lists.offsets, &lists.members, slope, &rows, &targets, &width],
                )?;
            }
            if let Some(out) = to_rows {
                edges.reversed_on_card()?.combine(&out, true, &weights, slope)?;
            }
            Ok(())
        }))
    }
}

impl Launch<1> for Attention {
    fn launch(self, [scores]: [Matrix; 1]) -> Result<Launched<1>> {
        let (lists, dim) = (self.edges.on_card()?, (self.edges.sources().len(), 1));
        let (offsets, members) = (&lists.offsets, &lists.members);
        let (targets, (sources, width)) = (self.edges.target_count(), scores.dim());
        let (mixed, mut saved) = (Matrix::scratch(dim)?, Vec::new());
        for (graph, (share, kept)) in self.graphs().enumerate() {
            let (sigmoids, softmax) = (Matrix::scratch(dim)?, Matrix::scratch(dim)?);
            let kept = kept.map(upload).transpose()?;
            let kept = kept.as_ref();
            launch(
                "attend",
                Work::Threads(targets),
                &[
                    &mixed, &sigmoids, &softmax, &scores, offsets, members, &kept, &share, &graph,
                    &targets, &width,
                ],
            )?;
            saved.push((share, sigmoids, softmax));
        }
        Ok(Launched::unary(mixed, move |slope, out| {
            let (offsets, changes) = (&self.edges.on_card()?.offsets, Matrix::scratch(dim)?);
            let reversed = self.edges.reversed_on_card()?;
            let places = reversed.places.as_ref();
            for (graph, (share, sigmoids, softmax)) in saved.iter().enumerate() {
                launch(
                    "attend_back_to_targets",
                    Work::Threads(targets),
                    &[
                        out, &changes, slope, sigmoids, softmax, offsets, share, &graph, &targets,
                        &width,
                    ],
                )?;
                launch(
                    "attend_back_to_sources",
                    Work::Threads(sources),
                    &[out, &changes, &reversed.offsets, &places, &graph, &sources, &width],
                )?;
            }
            Ok(())
        }))
    }
}
