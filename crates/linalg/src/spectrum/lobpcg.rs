//! The locally optimal block preconditioned conjugate gradient method (Knyazev 2001).
//!
//! It works on the Laplacian `I − matrix`, whose small eigenvalues single precision can tell apart.

use histotope_core::{Monitor, Result};
use ndarray::parallel::prelude::*;
use ndarray::{Array1, Array2, Axis, s};

use super::block::{Block, ROWS};
use super::multigrid::{LEAK, Multigrid};
use super::{Goal, NormalisedGraph};
use crate::{Eigen, product, product_into, reduce_ranges, symmetric_eigen};

/// It takes about ten steps where it suits the graph.
const MAX_STEPS: usize = 40;
/// Directions whose squared length is below this share of the longest's are lost in rounding.
const DEPENDENT: f64 = 1e-5;

/// Rounding the matrix moves its eigenvalues by more than this.
const LEAST_ERROR: f64 = 1e-8;
/// Some steps past this, rounding builds up in the images and the vectors get worse again.
const LEAST_ANGLE: f64 = 1e-4;

/// What a step chooses from: the vectors, their preconditioned residuals, and their last moves.
struct Basis {
    parts: [Block; 3],
    /// The products of the Laplacian with each part.
    images: [Block; 3],
}

/// Improves `vectors`. Returns them with whether they meet the goal, and the products that it took.
pub(super) fn refine(
    graph: &NormalisedGraph,
    vectors: Block,
    goal: Goal,
    monitor: &Monitor,
) -> Result<(Block, bool, usize)> {
    let (matrix, multigrid, dim) = (&graph.matrix, Multigrid::new(graph)?, vectors.dim());
    let laplacian = |_, image, own| own - image;
    let mut basis = Basis {
        parts: [vectors, Block::zeros(dim), Block::zeros(dim)],
        images: [(); 3].map(|()| Block::zeros(dim)),
    };
    basis.images[0].update(matrix, &basis.parts[0], &basis.parts[0], laplacian);
    let (mut residuals, mut converged, mut steps) = (Block::zeros(dim), false, 0);
    while steps < MAX_STEPS
        && let Some((values, mixing)) = basis.best_mixing()
    {
        monitor.check()?;
        steps += 1;
        basis.mix(&mixing, &values, &mut residuals);
        let ([vectors, searched, _], [_, image, _]) = (&mut basis.parts, &mut basis.images);
        multigrid.solve(matrix, &residuals, searched, image);
        project_out(searched, vectors);
        // An error along an eigenvector of value μ has about the squared residual over μ as its energy.
        // This is thus the residual if all error lay just beyond the block, where it matters most.
        let energies = overlaps(&[&residuals], &[searched]);
        let beyond = values[dim.1 - 1].max(LEAK);
        let errors = energies.diag().mapv(|energy| (energy.abs() * beyond).sqrt());
        converged = goal.is_met(&errors, &(1.0 - &values), LEAST_ERROR.max(LEAST_ANGLE * beyond));
        if converged {
            break;
        }
        image.update(matrix, searched, searched, laplacian);
    }
    let [vectors, ..] = basis.parts;
    // A step has two products in multigrid, and one for the image.
    Ok((vectors, converged, 3 * steps))
}

impl Basis {
    /// The lowest eigenvalues within the span, and the weights of the parts in their vectors.
    fn best_mixing(&self) -> Option<(Array1<f64>, Array2<f32>)> {
        let width = self.parts[0].dim().1;
        let (parts, images) = (self.parts.each_ref(), self.images.each_ref());
        let (gram, projected) = (overlaps(&parts, &parts), overlaps(&parts, &images));
        let scales =
            gram.diag().mapv(|square| if square > 0.0 { square.sqrt().recip() } else { 0.0 });
        let scales = scales.insert_axis(Axis(1));
        let Eigen { values, vectors } = symmetric_eigen((&gram * &scales * scales.t()).view())?;
        let kept = values.iter().take_while(|&&value| value > DEPENDENT * values[0]).count();
        let whitening = &vectors.slice(s![.., ..kept]) * &scales / values.slice(s![..kept]).sqrt();
        let negated = whitening.t().dot(&(-0.5 * (&projected + &projected.t()))).dot(&whitening);
        let lowest = symmetric_eigen(negated.view()).filter(|_| kept >= width)?.top(width);
        Some((-lowest.values, whitening.dot(&lowest.vectors).mapv(|weight| weight as f32)))
    }

    /// Moves the vectors to their `mixing`, and overwrites `residuals` with theirs.
    fn mix(&mut self, mixing: &Array2<f32>, values: &Array1<f64>, residuals: &mut Block) {
        let width = values.len();
        let [of_vectors, of_searched, of_moves] =
            [0, 1, 2].map(|part| mixing.slice(s![part * width..(part + 1) * width, ..]));
        for [vectors, searched, moves] in [&mut self.parts, &mut self.images] {
            let (mut vectors, searched, mut moves) =
                (vectors.view_mut(), searched.view(), moves.view_mut());
            let tasks = (
                vectors.axis_chunks_iter_mut(Axis(0), ROWS),
                searched.axis_chunks_iter(Axis(0), ROWS),
                moves.axis_chunks_iter_mut(Axis(0), ROWS),
            );
            tasks.into_par_iter().for_each(|(mut vectors, searched, mut moves)| {
                let mut moved = product(searched, of_searched);
                product_into(moved.view_mut(), moves.view(), of_moves, true);
                moves.assign(&moved);
                product_into(moved.view_mut(), vectors.view(), of_vectors, true);
                vectors.assign(&moved);
            });
        }
        let values = values.mapv(|value| value as f32);
        ndarray::Zip::from(residuals.view_mut())
            .and(self.images[0].view())
            .and(self.parts[0].view())
            .and_broadcast(&values)
            .par_for_each(|residual, image, entry, value| *residual = image - value * entry);
    }
}

/// Removes from `block` its part along the orthonormal `vectors`, in whose rounding the rest would drown.
fn project_out(block: &mut Block, vectors: &Block) {
    let negated = overlaps(&[vectors], &[block]).mapv(|overlap| -overlap as f32);
    let (mut block, vectors) = (block.view_mut(), vectors.view());
    let tasks =
        (block.axis_chunks_iter_mut(Axis(0), ROWS), vectors.axis_chunks_iter(Axis(0), ROWS));
    tasks
        .into_par_iter()
        .for_each(|(block, vectors)| product_into(block, vectors, negated.view(), true));
}

/// `leftᵀ · right` for blocks side by side. Runs of rows are summed in double precision.
fn overlaps(left: &[&Block], right: &[&Block]) -> Array2<f64> {
    let (size, width) = left[0].dim();
    let part = |rows: std::ops::Range<usize>| {
        let mut sums = Array2::zeros((left.len() * width, right.len() * width));
        let pairs = left.iter().flat_map(|left| right.iter().map(move |right| [left, right]));
        for (sums, pair) in sums.exact_chunks_mut((width, width)).into_iter().zip(pairs) {
            let [left, right] = pair.map(|it| it.view().slice_move(s![rows.clone(), ..]));
            product_into(sums, left.t(), right, false);
        }
        sums.mapv(f64::from)
    };
    reduce_ranges(size, ROWS, part, |upper, lower| upper + lower)
}
