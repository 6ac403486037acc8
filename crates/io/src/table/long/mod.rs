//! Count tables with a row for each gene in each spot, or at each position as in Stereo-seq.

mod numbering;
mod part;
mod tally;

use std::fmt::Write;

use histotope_core::{Column, Table};
use ndarray::Array2;
use rayon::prelude::*;

use self::part::Part;
use self::tally::Tally;
use super::Stream;
use crate::sample::Counts;
use crate::{Error, Result, limits};

/// Which columns hold what. Without a column of spots, the position makes the spot.
pub(crate) struct Long {
    pub(crate) spot: Option<usize>,
    pub(crate) gene: usize,
    /// The symbols, if `gene` holds identifiers.
    pub(crate) symbol: Option<usize>,
    pub(crate) count: usize,
    pub(crate) axes: Vec<usize>,
    /// The side of the squares in which positions are pooled.
    pub(crate) bin: Option<f64>,
    /// Whether rows for the same spot and gene add up, or are a fault.
    pub(crate) sums: bool,
}

impl Long {
    /// The counts, and the positions if the table has them.
    pub(crate) fn read(&self, stream: Stream) -> Result<(Counts, Option<Array2<f64>>)> {
        let (mut tally, names) = (Tally::default(), stream.names().to_vec());
        let merge = |part| {
            tally.add(part, self);
            limits::check_shape(tally.positions.len(), tally.symbols.len())
        };
        let separator = match stream {
            Stream::Text(text) => {
                let separator = text.separator();
                text.fold(|rows| Part::of_text(&rows, &names, self), merge)?;
                separator
            }
            Stream::Arrow { .. } => {
                let all: Vec<_> = (0..names.len()).collect();
                stream.fold(&all, |sheet| Part::of_sheet(&sheet, self), merge)?;
                b','
            }
        };
        tally.decimals.check(separator)?;
        if self.sums {
            // Nanoballs lie at whole numbers, so a point in 1.020 can only separate thousands.
            tally.decimals.check(b';')?;
        }
        self.finish(tally)
    }

    fn finish(&self, tally: Tally) -> Result<(Counts, Option<Array2<f64>>)> {
        let Tally { spots, genes, symbols, mut positions, mut entries, .. } = tally;
        let (mut spots, width) = (spots.names, self.axes.len());
        if self.spot.is_none() {
            // In order of position, the result does not depend on the order of the rows.
            let mut order: Vec<_> = (0..positions.len()).collect();
            order
                .par_sort_by(|&a, &b| positions[a].partial_cmp(&positions[b]).unwrap_or(a.cmp(&b)));
            entries.reorder_rows(&order);
            let corner = |spot: usize| positions[spot].0.map(|at| at * self.bin.unwrap_or(1.0));
            positions = order.iter().map(|&spot| (corner(spot), 1.0)).collect();
            spots = positions.par_iter().map(|(place, _)| name(&place[..width])).collect();
        }
        let rows = entries.len();
        let matrix = entries.finish((spots.len(), symbols.len()))?;
        if !self.sums && matrix.nnz() < rows {
            let found = format!("repeated in {} rows", rows - matrix.nnz());
            let expected = "each once; give repeated symbols or barcodes names of their own";
            return Err(Error::value("a pair of spot and gene", found, expected));
        }
        let mut feature_table = Table::new(symbols.len());
        if self.symbol.is_some() {
            feature_table.insert("gene_ids", Column::Text(genes.names))?;
        }
        let shape = (spots.len(), width);
        let positions = Array2::from_shape_fn(shape, |(spot, axis)| positions[spot].0[axis]);
        Ok((
            Counts { matrix, spots, features: symbols, feature_table },
            (width > 0).then_some(positions),
        ))
    }
}

/// The coordinates, joined by underscores.
fn name(place: &[f64]) -> String {
    let mut name = String::with_capacity(16);
    for &at in place {
        let joint = if name.is_empty() { "" } else { "_" };
        // Whole numbers are spelled alike either way, but much sooner as integers.
        let _infallible = match at as i32 {
            whole if f64::from(whole) == at => write!(name, "{joint}{whole}"),
            _ => write!(name, "{joint}{at}"),
        };
    }
    name
}
