//! Which rows of one matrix are combined into each row of another.

use std::ops::Range;
use std::sync::OnceLock;

use candle_core::{Device, Result, Tensor};

#[cfg(feature = "cuda")]
use super::cuda;

/// Directed edges from sources to targets, listed by target. Both are numbered within a batch.
#[derive(Debug)]
pub(crate) struct Edges {
    offsets: Vec<usize>,
    sources: Vec<u32>,
    source_count: usize,
    reversed: OnceLock<Reversed>,
    #[cfg(feature = "cuda")]
    resident: cuda::Resident<cuda::Lists>,
}

/// The same edges listed by source, each source's in rising order of target.
#[derive(Debug)]
pub(crate) struct Reversed {
    pub(crate) offsets: Vec<usize>,
    pub(crate) targets: Vec<u32>,
    /// Where each edge stands in the list by target.
    pub(crate) edges: Vec<usize>,
}

impl Edges {
    /// Target `i` has the sources from `offsets[i]` to `offsets[i + 1]`.
    pub(crate) fn new(offsets: Vec<usize>, sources: Vec<u32>, source_count: usize) -> Self {
        Self {
            offsets,
            sources,
            source_count,
            reversed: OnceLock::new(),
            #[cfg(feature = "cuda")]
            resident: Default::default(),
        }
    }

    pub(crate) fn target_count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The edges into `target`.
    #[inline]
    pub(crate) fn span(&self, target: usize) -> Range<usize> {
        self.offsets[target]..self.offsets[target + 1]
    }

    /// The number of edges into the first `targets` targets.
    #[inline]
    pub(crate) fn count(&self, targets: usize) -> usize {
        self.offsets[targets]
    }

    /// The source of each edge.
    #[inline]
    pub(crate) fn sources(&self) -> &[u32] {
        &self.sources
    }

    /// The target of each edge.
    fn targets(&self) -> impl Iterator<Item = u32> {
        (0..self.target_count()).flat_map(|target| self.span(target).map(move |_| target as u32))
    }

    pub(crate) fn reversed(&self) -> &Reversed {
        self.reversed.get_or_init(|| {
            let mut offsets = vec![0; self.source_count + 1];
            self.sources.iter().for_each(|&source| offsets[source as usize + 1] += 1);
            (0..self.source_count).for_each(|source| offsets[source + 1] += offsets[source]);
            let count = self.sources.len();
            let (mut next, mut targets, mut edges) =
                (offsets.clone(), vec![0; count], vec![0; count]);
            for (edge, (target, &source)) in self.targets().zip(&self.sources).enumerate() {
                let slot = &mut next[source as usize];
                (targets[*slot], edges[*slot]) = (target, edge);
                *slot += 1;
            }
            Reversed { offsets, targets, edges }
        })
    }

    /// The source and the target of each edge into the first `targets` targets.
    pub(crate) fn upload(&self, targets: usize, device: &Device) -> Result<(Tensor, Tensor)> {
        let count = self.count(targets);
        let sources = Tensor::from_slice(&self.sources[..count], count, device)?;
        Ok((sources, Tensor::from_iter(self.targets().take(count), device)?))
    }
}

#[cfg(feature = "cuda")]
impl Edges {
    pub(crate) fn on_card(&self) -> cuda::Result<&cuda::Lists> {
        self.resident.straight(|| cuda::Lists::new(&self.offsets, &self.sources, None))
    }

    pub(crate) fn reversed_on_card(&self) -> cuda::Result<&cuda::Lists> {
        self.resident.transposed(|| {
            let Reversed { offsets, targets, edges } = self.reversed();
            cuda::Lists::new(offsets, targets, Some(edges))
        })
    }
}
