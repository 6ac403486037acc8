//! The features of all inputs, and which of them are the tissue's genes.

use std::collections::HashMap;

use histotope_core::{Column, SparseMatrix, Table};

use super::stack;
use crate::error::listed;
use crate::rows::SparseRows;
use crate::sample::{Counts, Sample};
use crate::{Error, Result, columns, controls};

pub(super) struct Features {
    /// Every feature, in order of first appearance.
    pub(super) names: Vec<String>,
    pub(super) table: Table,
    /// For each input, the index in `names` of each of its features.
    pub(super) of_input: Vec<Vec<usize>>,
    /// The features that are genes in every input.
    pub(super) genes: Vec<usize>,
    /// The features that are genes in none.
    controls: Vec<usize>,
}

impl Features {
    pub(super) fn of(samples: &[Sample]) -> Result<Self> {
        let counts: Vec<_> = samples.iter().map(|sample| &sample.counts).collect();
        let (names, of_input, mut table) = match counts[..] {
            [Counts { features, feature_table, .. }] => {
                (features.clone(), vec![(0..features.len()).collect()], feature_table.clone())
            }
            _ => union(&counts)?,
        };
        let mut votes = vec![0; names.len()];
        for (counts, places) in counts.iter().zip(&of_input) {
            let genes = controls::genes(&counts.features, &counts.feature_table);
            genes.into_iter().for_each(|gene| votes[places[gene]] += 1);
        }
        // A gene that an input lacks is written as zeros, which must not be read back as measured.
        if samples.len() > 1 {
            let shared = votes.iter().map(|&votes| votes == samples.len()).collect();
            table.insert(controls::SHARED, Column::Boolean(shared))?;
        }
        let with = |count: usize| (0..names.len()).filter(|&at| votes[at] == count).collect();
        Ok(Self { genes: with(samples.len()), controls: with(0), names, table, of_input })
    }

    /// What was set apart.
    pub(super) fn notes(&self) -> Result<Vec<String>> {
        let named = |features: &[usize]| {
            listed(&features.iter().map(|&feature| &self.names[feature]).collect::<Vec<_>>())
        };
        let (controls, genes) = (self.controls.len(), self.genes.len());
        let unshared = self.names.len() - controls - genes;
        if genes == 0 && unshared > 0 {
            let starts: Vec<_> =
                self.of_input.iter().map(|it| named(&it[..it.len().min(3)])).collect();
            let remedy = format_args!("name them alike, not as {}", starts.join(" against "));
            return Err(Error::missing("genes that all inputs share", remedy));
        } else if genes == 0 {
            let remedy =
                format_args!("the controls and other features are {}", named(&self.controls));
            return Err(Error::missing("genes", remedy));
        }
        let mut notes = Vec::new();
        if controls > 0 {
            let examples = named(&self.controls[..controls.min(3)]);
            notes
                .push(format!("{controls} features, such as {examples}, are not counted as genes"));
        }
        if unshared > 0 {
            notes
                .push(format!("the inputs share {genes} genes; the other {unshared} are not used"));
        }
        Ok(notes)
    }

    /// The inputs' matrices one below the other: the genes and, if wanted, the other features.
    pub(super) fn split(
        &self,
        mut matrices: Vec<SparseMatrix>,
        keep_others: bool,
    ) -> Result<(SparseMatrix, Option<SparseMatrix>)> {
        let all_genes = self.genes.len() == self.names.len();
        if all_genes && matrices.len() == 1 {
            return Ok((matrices.swap_remove(0), None));
        }
        let mut gene_of = vec![None; self.names.len()];
        self.genes.iter().enumerate().for_each(|(gene, &feature)| gene_of[feature] = Some(gene));
        let (mut parts, mut others) = (Vec::new(), SparseRows::default());
        for (matrix, places) in matrices.into_iter().zip(&self.of_input) {
            let targets: Vec<_> = places.iter().map(|&feature| gene_of[feature]).collect();
            parts.push(matrix.move_columns(&targets, self.genes.len(), |entries| {
                entries.iter().for_each(|&(column, value)| others.push(places[column], value));
                others.end_row();
            })?);
        }
        let others = (keep_others && !all_genes).then(|| others.finish(self.names.len()));
        let genes = match parts.len() {
            1 => parts.swap_remove(0),
            _ => SparseMatrix::stack(&parts.iter().collect::<Vec<_>>())?,
        };
        Ok((genes, others.transpose()?))
    }
}

/// Matches features by identifier if every input has them, and otherwise by name; repeats match in order.
fn union(inputs: &[&Counts]) -> Result<(Vec<String>, Vec<Vec<usize>>, Table)> {
    let identifiers = |counts: &&Counts| {
        let ids = columns::texts(Column::clone(counts.feature_table.column("gene_ids").ok()?));
        (!ids.iter().any(String::is_empty)).then_some(ids)
    };
    let keys: Option<Vec<_>> = inputs.iter().map(identifiers).collect();
    let keys = keys.unwrap_or_else(|| inputs.iter().map(|it| it.features.clone()).collect());
    let (mut known, mut names) = (HashMap::new(), Vec::new());
    let (mut of_input, mut new_rows) = (Vec::new(), Vec::new());
    for (counts, keys) in inputs.iter().zip(&keys) {
        let (mut repeats, mut new) = (HashMap::new(), Vec::new());
        let mut place = |(feature, key): (usize, _)| {
            let repeat = *repeats.entry(key).and_modify(|count| *count += 1).or_insert(0);
            *known.entry((key, repeat)).or_insert_with(|| {
                new.push(feature);
                names.push(counts.features[feature].clone());
                names.len() - 1
            })
        };
        of_input.push(keys.iter().enumerate().map(&mut place).collect());
        new_rows.push(counts.feature_table.select(&new)?);
    }
    Ok((names, of_input, stack::tables(new_rows)?))
}
