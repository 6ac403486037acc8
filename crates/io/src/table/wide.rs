//! Count tables with a column for each gene, or for each spot. They are never held dense.

use std::collections::HashSet;

use arrow_array::RecordBatch;
use histotope_core::SparseMatrix;
use rayon::prelude::*;

use super::{Sheet, Stream, TextColumns, headers};
use crate::error::quoted;
use crate::rows::SparseRows;
use crate::text::{Decimals, Rows, is_numeric};
use crate::{Error, Result, controls, limits};

pub(crate) struct Wide {
    pub(crate) matrix: SparseMatrix,
    /// The header of each column of the matrix.
    pub(crate) headers: Vec<String>,
    /// The other columns, which name and describe the rows.
    pub(crate) labels: Sheet,
}

/// Reads the table. Columns of words, those with the headers of annotations, and `labels` are not counts.
pub(crate) fn read(stream: Stream, labels: &[usize]) -> Result<Wide> {
    let names = stream.names().to_vec();
    let mut is_label: Vec<_> = (0..names.len()).map(|column| stream.is_text(column)).collect();
    let known = [headers::spots, headers::genes, headers::annotations].map(|find| find(&names));
    known.iter().flatten().chain(labels).for_each(|&column| is_label[column] = true);
    (0..names.len()).filter(|&it| names[it].is_empty()).for_each(|it| is_label[it] = true);
    let (labels, values): (Vec<_>, Vec<_>) = (0..names.len()).partition(|&column| is_label[column]);
    let pick = |columns: &[usize]| columns.iter().map(|&it| names[it].clone()).collect::<Vec<_>>();
    let (headers, label_names) = (pick(&values), pick(&labels));
    check_headers(&headers)?;

    let (mut all, mut sheets, mut decimals) =
        (SparseRows::default(), Vec::new(), Decimals::default());
    let mut merge = |(rows, sheet, seen): (SparseRows, Sheet, Decimals)| {
        decimals.merge(seen);
        sheets.push(sheet);
        all.append(&rows).and_then(|()| limits::check_shape(all.len(), 0))
    };
    match stream {
        Stream::Text(text) => {
            let parse = |rows: Rows| {
                let mut texts = TextColumns::new(&labels);
                let (counts, seen) = parse_text(&rows, &names, &is_label, &mut texts)?;
                Ok((counts, texts.finish(label_names.clone(), rows.separator), seen))
            };
            text.fold(parse, merge)?;
        }
        Stream::Arrow { batches, .. } => {
            for batch in batches {
                let batch = batch?;
                merge((
                    parse_batch(&batch, &values)?,
                    Sheet::of(&batch, &labels),
                    Decimals::default(),
                ))?;
            }
        }
    }
    let labels = Sheet::stack(&sheets)?;
    labels.check(&decimals)?;
    Ok(Wide { matrix: all.finish(headers.len())?, headers, labels })
}

fn check_headers(headers: &[String]) -> Result<()> {
    let mut seen = HashSet::new();
    if headers.is_empty() {
        Err(Error::missing("counts", "no column of this table holds them"))
    } else if headers.iter().all(|it| is_numeric(it)) && !headers.iter().all(|it| seen.insert(it)) {
        Err(Error::missing("header", "the first row must name the genes or the spots"))
    } else {
        Ok(())
    }
}

fn parse_text(
    rows: &Rows,
    names: &[String],
    is_label: &[bool],
    labels: &mut TextColumns,
) -> Result<(SparseRows, Decimals)> {
    let (mut counts, mut decimals) = (SparseRows::default(), Decimals::default());
    rows.for_each(|row| {
        if controls::is_total(row.field(0)) {
            return Ok(());
        } else if row.len() < names.len() {
            return Err(rows.uneven(row));
        }
        let fields = row.fields().zip(is_label).zip(names).filter(|((_, is_label), _)| !**is_label);
        for (column, ((field, _), name)) in fields.enumerate() {
            if field != "0" {
                let value = decimals.parse(field).ok_or_else(|| {
                    let (line, spot, name) = (row.line, quoted(row.field(0)), quoted(name));
                    let place = format_args!("the value in line {line} ({spot}), column {name}");
                    Error::value(place, quoted(field), "a number")
                })?;
                counts.push(column, value as f32);
            }
        }
        counts.end_row();
        labels.push(row);
        Ok(())
    })?;
    Ok((counts, decimals))
}

fn parse_batch(batch: &RecordBatch, columns: &[usize]) -> Result<SparseRows> {
    let sheet = Sheet::of(batch, columns);
    let nonzero = |column: usize| {
        let values = sheet.numbers(column, &mut Decimals::default())?.into_iter().enumerate();
        Ok(values.filter(|it| it.1 != 0.0).map(|(row, it)| (row, it as f32)).collect::<Vec<_>>())
    };
    let by_column = (0..columns.len()).into_par_iter().map(nonzero).collect::<Result<Vec<_>>>()?;
    let mut rows = SparseRows::default();
    for row in SparseMatrix::from_rows(batch.num_rows(), by_column)?.transpose().rows() {
        row.iter().for_each(|(column, value)| rows.push(column, value));
        rows.end_row();
    }
    Ok(rows)
}
