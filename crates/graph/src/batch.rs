//! Lists of neighbours in the order in which searches find them, and their way into the order of the points.

use std::ops::Range;

use histotope_core::{Graph, SparseMatrix};
use rayon::prelude::*;

use crate::Result;

/// Lists in one task.
const BLOCK: usize = 1024;

/// The lists that one task found, in the order that suited it.
#[derive(Default)]
pub(crate) struct Batch {
    points: Vec<u32>,
    ends: Vec<usize>,
    pub(crate) indices: Vec<u32>,
    /// One for each index, or none where only a graph is wanted.
    pub(crate) distances: Vec<f32>,
}

impl Batch {
    /// Makes the indices that were added since the last list the list of `point`.
    #[inline]
    pub(crate) fn close(&mut self, point: u32) {
        self.points.push(point);
        self.ends.push(self.indices.len());
    }

    /// Each point, with the place of its list.
    pub(crate) fn lists(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        let starts = std::iter::once(&0).chain(&self.ends);
        let spans = starts.zip(&self.ends).map(|(&start, &end)| start..end);
        self.points.iter().map(|&point| point as usize).zip(spans)
    }
}

/// One `part` of each point's list. A point that is in no batch has an empty one.
pub(crate) fn in_order<'a, T>(
    points: usize,
    batches: &'a [Batch],
    part: impl Fn(&'a Batch) -> &'a [T],
) -> Vec<&'a [T]> {
    let mut lists = vec![&[][..]; points];
    for batch in batches {
        batch.lists().for_each(|(point, span)| lists[point] = &part(batch)[span]);
    }
    lists
}

/// Cuts the `entries` of lists that start at `offsets` into blocks of `size` lists, to be written in parallel.
pub(crate) fn in_blocks<'a, T>(
    offsets: &[usize],
    mut entries: &'a mut [T],
    size: usize,
) -> Vec<&'a mut [T]> {
    let lists = offsets.len() - 1;
    let room = |first: usize| offsets[lists.min(first + size)] - offsets[first];
    (0..lists).step_by(size).flat_map(|first| entries.split_off_mut(..room(first))).collect()
}

/// The offsets and entries of `lists`, each followed by the `additions` to it, which are sorted by list.
pub(crate) fn concatenate<T: Copy + Default + Send + Sync>(
    lists: &[&[T]],
    additions: &[(u32, T)],
) -> (Vec<usize>, Vec<T>) {
    let mut offsets = vec![0; lists.len() + 1];
    additions.iter().for_each(|&(list, _)| offsets[list as usize + 1] += 1);
    lists.iter().enumerate().for_each(|(at, list)| offsets[at + 1] += offsets[at] + list.len());
    let mut entries = vec![T::default(); offsets[lists.len()]];
    let blocks = in_blocks(&offsets, &mut entries, BLOCK);
    blocks.into_par_iter().zip(lists.par_chunks(BLOCK)).enumerate().for_each(
        |(at, (out, lists))| {
            // The lists lie all over memory. Read in one tight loop, their cache misses overlap.
            for list in lists {
                std::hint::black_box(list.first().copied());
            }
            let first = at * BLOCK;
            let mut added = &additions[additions.partition_point(|of| (of.0 as usize) < first)..];
            for (list, row) in lists.iter().zip(offsets[first..].windows(2)) {
                let row = &mut out[row[0] - offsets[first]..row[1] - offsets[first]];
                let (own, more) = row.split_at_mut(list.len());
                own.copy_from_slice(list);
                more.iter_mut().zip(added).for_each(|(entry, addition)| *entry = addition.1);
                added = &added[more.len()..];
            }
        },
    );
    (offsets, entries)
}

/// The graph with an edge of weight 1 wherever either end lists the other. If the lists are known
/// to be `mutual`, no end is looked up.
pub(crate) fn to_graph(points: usize, batches: Vec<Batch>, mutual: bool) -> Result<Graph> {
    let lists = in_order(points, &batches, |batch| &batch.indices);
    // A batch holds near points, so the lists that it looks up stay in the cache.
    let unanswered = |batch: &Batch| {
        let (mut found, mut len) = (vec![(0, 0); batch.indices.len()], 0);
        for (point, span) in batch.lists() {
            for &other in &batch.indices[span] {
                let answers = lists[other as usize].iter();
                found[len] = (other, point as u32);
                len += usize::from(answers.fold(true, |none, &to| none & (to != point as u32)));
            }
        }
        found[..len].to_vec()
    };
    let searched = if mutual { &[] } else { &batches[..] };
    let mut additions = searched.par_iter().map(unanswered).collect::<Vec<_>>().concat();
    additions.par_sort_unstable_by_key(|addition| addition.0);
    let (offsets, columns) = concatenate(&lists, &additions);
    drop((lists, additions));
    drop(batches);
    let weights = rayon::iter::repeat_n(1.0, columns.len()).with_min_len(1 << 16).collect();
    Ok(Graph::from_symmetric(SparseMatrix::from_csr((points, points), offsets, columns, weights)?)?)
}
