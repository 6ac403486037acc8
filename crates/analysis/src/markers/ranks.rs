//! Wilcoxon's rank-sum statistic on a sparse matrix.
//!
//! Only the stored values of a gene are sorted. Its zeros are one run of ties, whose place and
//! length follow from counts.

use std::ops::Range;

use histotope_core::{Labels, Monitor, Row, SparseMatrix};
use histotope_preprocess::LogNormalised;
use ndarray::Array2;
use rayon::prelude::*;

use super::tally::Tallies;
use crate::Result;

/// A value and the domain of its spot in one integer, which sorts by value.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Entry(u64);

impl Entry {
    fn new(value: f32, domain: usize) -> Self {
        let bits = value.to_bits();
        let ordered = bits ^ ((bits as i32 >> 31) as u32 | 1 << 31);
        Self(u64::from(ordered) << 32 | domain as u64)
    }

    fn ties_with(&self, other: &Self) -> bool {
        self.0 >> 32 == other.0 >> 32
    }

    fn is_negative(&self) -> bool {
        self.0 >> 63 == 0
    }

    fn domain(self) -> usize {
        self.0 as u32 as usize
    }
}

/// The z-score of each gene (row) and domain (column).
pub(super) fn rank_scores(
    values: &LogNormalised,
    domains: &Labels,
    tallies: &Tallies,
    reference: Option<usize>,
    monitor: &Monitor,
) -> Result<Array2<f64>> {
    let expression = values.stored();
    let (genes, count) = (expression.ncols(), domains.group_count());
    let mut scores = vec![0.0; genes * count];
    // Each task walks every row, so it takes enough genes to repay that. Scores do not depend on the cut.
    // Two tasks for each thread keep the copies that are alive to half of the values.
    let in_row = expression.nnz() / expression.nrows().max(1);
    let tasks = (in_row / 96).max(2 * rayon::current_num_threads());
    let width = genes.div_ceil(tasks).max(1);
    let cuts = cuts(expression, width);
    let blocks = scores.par_chunks_mut(width * count.max(1)).enumerate();
    blocks.try_for_each_init(Vec::new, |entries, (block, scores)| -> Result<()> {
        monitor.check()?;
        let genes = block * width..genes.min((block + 1) * width);
        let parts = expression.rows().zip(cuts.outer_iter()).map(|(row, cuts)| {
            let span = cuts[block] as usize..cuts[block + 1] as usize;
            Row { columns: &row.columns[span.clone()], values: &row.values[span] }
        });
        let spans = gather(entries, parts.zip(domains.iter()), values, tallies, &genes);
        let mut ranking = Ranking::new(count);
        for ((gene, span), scores) in genes.zip(spans).zip(scores.chunks_exact_mut(count)) {
            monitor.check()?;
            entries[span.clone()].sort_unstable();
            let contrast = |domain| tallies.contrast(gene, domain, reference);
            let zeros = |domain| contrast(domain).0.spots - contrast(domain).0.nonzero;
            ranking.walk(&entries[span], zeros, reference);
            for (domain, score) in scores.iter_mut().enumerate() {
                let (inside, outside) = contrast(domain);
                *score = ranking.score(domain, inside.spots, outside.spots, reference);
            }
        }
        Ok(())
    })?;
    Ok(Array2::from_shape_vec((genes, count), scores).expect("the buffer has this shape"))
}

/// For each row, where each block of `width` genes starts in it, and where the last ends.
fn cuts(expression: &SparseMatrix, width: usize) -> Array2<u32> {
    let mut cuts = Array2::zeros((expression.nrows(), expression.ncols().div_ceil(width) + 1));
    cuts.outer_iter_mut().into_par_iter().enumerate().for_each(|(row, mut cuts)| {
        let (columns, mut at) = (expression.row(row).columns, 0);
        for (block, cut) in cuts.iter_mut().enumerate() {
            // A scan streams the row from memory, where bisection would wait for each line.
            at += columns[at..].iter().take_while(|&&gene| (gene as usize) < block * width).count();
            *cut = at as u32;
        }
    });
    cuts
}

/// Copies the values of `genes` that are not zero into `entries`, and returns the span of each gene.
fn gather<'a>(
    entries: &mut Vec<Entry>,
    rows: impl Iterator<Item = (Row<'a>, Option<usize>)>,
    values: &LogNormalised,
    tallies: &Tallies,
    genes: &Range<usize>,
) -> Vec<Range<usize>> {
    let mut end = 0;
    let reserve = |gene| {
        let start = end;
        end += tallies.total(gene).nonzero as usize;
        start..start
    };
    let mut spans: Vec<_> = genes.clone().map(reserve).collect();
    entries.resize(end.max(entries.len()), Entry::default());
    for (spot, (row, domain)) in rows.enumerate() {
        let Some(domain) = domain else { continue };
        let convert = values.conversion(spot);
        let converted = row.iter().map(|(gene, stored)| (gene, convert(stored)));
        for (gene, value) in converted.filter(|&(_, value)| value != 0.0) {
            let span = &mut spans[gene - genes.start];
            entries[span.end] = Entry::new(value, domain);
            span.end += 1;
        }
    }
    spans
}

/// Mann and Whitney's counts for one gene, gathered from its lowest value up.
struct Ranking {
    /// For each domain: the pairs in which its spot beats a rival, a tie counting a half.
    /// The rivals are the reference's spots, or without a reference all spots.
    wins: Vec<f64>,
    /// For each domain: the sum of t³ − t over the runs of t ties, beyond `rival_ties`.
    ties: Vec<f64>,
    rival_ties: f64,
    rivals_below: f64,
    in_run: Vec<f64>,
}

impl Ranking {
    fn new(domains: usize) -> Self {
        let zeros = || vec![0.0; domains];
        Self { wins: zeros(), ties: zeros(), rival_ties: 0.0, rivals_below: 0.0, in_run: zeros() }
    }

    fn walk(&mut self, sorted: &[Entry], zeros: impl Fn(usize) -> f64, reference: Option<usize>) {
        self.wins.fill(0.0);
        self.ties.fill(0.0);
        (self.rival_ties, self.rivals_below) = (0.0, 0.0);
        let (negative, positive) = sorted.split_at(sorted.partition_point(Entry::is_negative));
        self.add_values(negative, reference);
        let domains = 0..self.wins.len();
        domains.clone().for_each(|domain| self.in_run[domain] = zeros(domain));
        let rivals = reference.map_or_else(|| self.in_run.iter().sum(), &zeros);
        self.close_run(domains, rivals);
        self.add_values(positive, reference);
    }

    fn add_values(&mut self, sorted: &[Entry], reference: Option<usize>) {
        for run in sorted.chunk_by(Entry::ties_with) {
            if let [entry] = run {
                let rival = f64::from(reference.is_none_or(|rival| rival == entry.domain()));
                self.wins[entry.domain()] += self.rivals_below + rival / 2.0;
                self.rivals_below += rival;
                continue;
            }
            run.iter().for_each(|entry| self.in_run[entry.domain()] += 1.0);
            let rivals = reference.map_or(run.len() as f64, |reference| self.in_run[reference]);
            self.close_run(run.iter().map(|entry| entry.domain()), rivals);
        }
    }

    /// Counts the run of ties in `in_run`, and empties it. `domains` may repeat.
    fn close_run(&mut self, domains: impl Iterator<Item = usize>, rivals: f64) {
        let excess = |ties: f64| (ties * ties - 1.0) * ties;
        for domain in domains {
            let count = std::mem::take(&mut self.in_run[domain]);
            self.wins[domain] += count * (self.rivals_below + rivals / 2.0);
            self.ties[domain] += excess(count + rivals) - excess(rivals);
        }
        self.rival_ties += excess(rivals);
        self.rivals_below += rivals;
    }

    fn score(&self, domain: usize, inside: f64, outside: f64, reference: Option<usize>) -> f64 {
        let (wins, ties) = match reference {
            Some(_) => (self.wins[domain], self.rival_ties + self.ties[domain]),
            // Among all spots a domain also meets itself, and wins half of those pairs.
            None => (self.wins[domain] - inside * inside / 2.0, self.rival_ties),
        };
        let spots = inside + outside;
        let variance = inside * outside / 12.0 * (spots + 1.0 - ties / (spots * (spots - 1.0)));
        if variance > 0.0 { (wins - inside * outside / 2.0) / variance.sqrt() } else { 0.0 }
    }
}
