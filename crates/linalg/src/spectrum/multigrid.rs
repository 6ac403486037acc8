//! A rough inverse of a graph's Laplacian, by aggregation multigrid.
//!
//! Relaxation removes the errors that differ between neighbours. The smooth ones that it leaves
//! are those of a coarser graph, whose nodes are small groups of this one's.

use histotope_core::{Result, Row, SparseMatrix};

use super::NormalisedGraph;
use super::block::Block;

/// The share of its strength that each node loses, which makes the Laplacian invertible.
pub(super) const LEAK: f64 = 1e-6;
/// An edge that is weaker than this share of a node's strongest does not put its ends in one group.
const STRONG: f32 = 0.5;
/// Of a step of relaxation.
const DAMPING: f32 = 0.8;
/// A group moves as one, which makes the coarse graph too stiff. Below 2, this cannot diverge.
const BOOST: f32 = 1.6;

/// The way from one graph to the next coarser, and on from there.
pub(super) struct Multigrid {
    gather: SparseMatrix,
    spread: SparseMatrix,
    coarse: NormalisedGraph,
    /// `None` if the coarse graph has no edges, and so is its own inverse.
    next: Option<Box<Self>>,
}

impl Multigrid {
    pub(super) fn new(graph: &NormalisedGraph) -> Result<Self> {
        Self::with_leaks(graph, graph.roots.iter().map(|root| LEAK * root * root).collect())
    }

    fn with_leaks(graph: &NormalisedGraph, leaks: Vec<f64>) -> Result<Self> {
        let (groups, count) = group(&graph.matrix);
        let memberships = groups.iter().map(|group| group.map(|group| (group, 1.0)));
        let mut spread = SparseMatrix::from_rows(count, memberships)?;
        let members = spread.transpose();
        let leaks: Vec<f64> =
            members.rows().map(|of| of.iter().map(|(node, _)| leaks[node]).sum()).collect();
        let coarse = NormalisedGraph::leaking(contract(graph, &groups, &members)?, &leaks);
        spread.update_rows(|node, group, share| {
            for (share, &group) in share.iter_mut().zip(group) {
                *share = (graph.roots[node] / coarse.roots[group as usize]) as f32;
            }
        });
        let has_edges = coarse.matrix.nnz() > 0;
        let next = has_edges.then(|| Self::with_leaks(&coarse, leaks)).transpose()?.map(Box::new);
        Ok(Self { gather: spread.transpose(), spread, coarse, next })
    }

    /// Overwrites `solution` with about `(I − matrix)⁻¹ · load`. `matrix` is the graph's, and
    /// `scratch` is lost.
    pub(super) fn solve(
        &self,
        matrix: &SparseMatrix,
        load: &Block,
        solution: &mut Block,
        scratch: &mut Block,
    ) {
        // What a first step of relaxation, from zero, leaves unmet.
        scratch.update(matrix, load, load, |_, image, load| load - DAMPING * (load - image));
        let mut coarse = Block::zeros((self.gather.nrows(), load.dim().1));
        coarse.multiply(&self.gather, scratch);
        let coarse = self.solve_coarse(coarse);
        // The last step of relaxation reads one copy of the corrected solution while it changes the other.
        let corrected = |_, correction, load| DAMPING * load + BOOST * correction;
        scratch.update(&self.spread, &coarse, load, corrected);
        solution.update(&self.spread, &coarse, load, corrected);
        solution
            .update(matrix, scratch, load, |own, image, load| own + DAMPING * (load - own + image));
    }

    /// Two visits keep the quality from falling with the number of levels.
    fn solve_coarse(&self, mut load: Block) -> Block {
        let Some(next) = &self.next else { return load };
        let [mut first, mut second, mut scratch] = [(); 3].map(|()| Block::zeros(load.dim()));
        let matrix = &self.coarse.matrix;
        next.solve(matrix, &load, &mut first, &mut scratch);
        load.update(matrix, &first, &first, |load, image, first| load - first + image);
        next.solve(matrix, &load, &mut second, &mut scratch);
        first.view_mut().scaled_add(1.0, &second.view());
        first
    }
}

/// The group of each node that has an edge, and their number. A node whose strong neighbours are
/// all free founds one with them, and the rest join that of their strongest neighbour.
fn group(matrix: &SparseMatrix) -> (Vec<Option<usize>>, usize) {
    fn strong(row: Row<'_>) -> impl Iterator<Item = usize> {
        let least = STRONG * row.values.iter().copied().fold(0.0, f32::max);
        row.iter().filter(move |&(_, weight)| weight >= least).map(|(other, _)| other)
    }
    let (mut founded, mut count) = (vec![None; matrix.nrows()], 0);
    for (node, row) in matrix.rows().enumerate().filter(|(_, row)| !row.is_empty()) {
        if founded[node].is_none() && strong(row).all(|other| founded[other].is_none()) {
            strong(row).chain([node]).for_each(|member| founded[member] = Some(count));
            count += 1;
        }
    }
    let join = |row: Row| {
        let taken = row.iter().filter_map(|(other, weight)| Some((founded[other]?, weight)));
        taken.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(group, _)| group)
    };
    (founded.iter().zip(matrix.rows()).map(|(own, row)| own.or_else(|| join(row))).collect(), count)
}

/// The summed weights of the edges between groups.
fn contract(
    graph: &NormalisedGraph,
    groups: &[Option<usize>],
    members: &SparseMatrix,
) -> Result<SparseMatrix> {
    let mut sums = vec![None; members.nrows()];
    let edges_of = |(own, members): (usize, Row)| {
        let mut met = Vec::new();
        for (node, _) in members.iter() {
            for (other, weight) in graph.matrix.row(node).iter() {
                let Some(group) = groups[other].filter(|&group| group != own) else { continue };
                let sum = sums[group].get_or_insert_with(|| {
                    met.push(group);
                    0.0
                });
                *sum += f64::from(weight) * graph.roots[node] * graph.roots[other];
            }
        }
        let total = |group: usize| Some((group, sums[group].take()? as f32));
        met.into_iter().filter_map(total).collect::<Vec<_>>()
    };
    SparseMatrix::from_rows(members.nrows(), members.rows().enumerate().map(edges_of))
}
