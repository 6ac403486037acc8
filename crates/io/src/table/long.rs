//! Count tables with a row for each gene in each spot, or at each position as in Stereo-seq.

use arrow_array::{Array, LargeStringArray};
use histotope_core::{Column, Table};
use ndarray::Array2;
use rayon::prelude::*;

use super::numbering::{Names, Places};
use super::{Sheet, Stream};
use crate::error::quoted;
use crate::rows::Triplets;
use crate::sample::Counts;
use crate::text::Decimals;
use crate::{Error, Result, controls, limits};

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

/// The columns of some rows.
struct Part {
    sheet: Sheet,
    texts: [Option<LargeStringArray>; 3],
    counts: Vec<f64>,
    axes: Vec<Vec<f64>>,
    decimals: Decimals,
}

#[derive(Default)]
struct Tally {
    spots: Names,
    places: Places,
    genes: Names,
    symbols: Vec<String>,
    /// Each spot's mean position, and its number of rows.
    positions: Vec<([f64; 3], f64)>,
    /// Each spot's last gene, and the entry that it went to.
    latest: Vec<(u32, usize)>,
    entries: Triplets,
    decimals: Decimals,
}

impl Long {
    /// The counts, and the positions if the table has them.
    pub(crate) fn read(&self, stream: Stream) -> Result<(Counts, Option<Array2<f64>>)> {
        let texts = [Some(self.gene), self.symbol, self.spot];
        let numbers = [self.count].into_iter().chain(self.axes.iter().copied());
        let columns: Vec<_> = numbers.chain(texts.into_iter().flatten()).collect();
        let parse = |sheet: Sheet| {
            let (mut decimals, mut next) = (Decimals::default(), 1 + self.axes.len()..);
            let counts = sheet.numbers(0, &mut decimals)?;
            let mut axes: Vec<Vec<f64>> = (1..next.start)
                .map(|it| sheet.numbers(it, &mut decimals))
                .collect::<Result<_>>()?;
            if let Some(side) = self.bin {
                axes.iter_mut().flatten().for_each(|at| *at = (*at / side).floor());
            }
            let [gene, symbol, spot] =
                texts.map(|it| it.and_then(|_| next.next()).map(|it| sheet.keys(it)));
            let texts = [gene.transpose()?, symbol.transpose()?, spot.transpose()?];
            Ok(Part { sheet, texts, counts, axes, decimals })
        };
        let (mut tally, mut last) = (Tally::default(), None);
        stream.fold(&columns, parse, |part| {
            self.add(&part, &mut tally)?;
            tally.decimals.merge(part.decimals);
            last = Some(part.sheet);
            limits::check_shape(tally.positions.len(), tally.symbols.len())
        })?;
        last.map_or(Ok(()), |sheet| sheet.check(&tally.decimals))?;
        if self.sums {
            // Nanoballs lie at whole numbers, so a point in 1.020 can only separate thousands.
            tally.decimals.check(b';')?;
        }
        self.finish(tally)
    }

    fn add(&self, part: &Part, tally: &mut Tally) -> Result<()> {
        let text = |column: usize, row| {
            part.texts[column].as_ref().map(|it| if it.is_null(row) { "" } else { it.value(row) })
        };
        for (row, &count) in part.counts.iter().enumerate() {
            let (name, mut place) = (text(0, row).unwrap_or_default(), [0.0; 3]);
            if controls::is_total(name) || text(2, row).is_some_and(controls::is_total) {
                continue;
            }
            for (at, axis) in place.iter_mut().zip(&part.axes) {
                *at = axis[row] + 0.0;
            }
            if name.is_empty()
                || text(2, row) == Some("")
                || !(count + place.iter().sum::<f64>()).is_finite()
            {
                let place = format!("a row of {}", quoted(text(2, row).unwrap_or(name)));
                return Err(Error::value(
                    place,
                    "incomplete",
                    "a name or a finite number in each column",
                ));
            }
            let gene = tally.genes.number(name);
            if gene as usize == tally.symbols.len() {
                tally
                    .symbols
                    .push(text(1, row).filter(|it| !it.is_empty()).unwrap_or(name).to_owned());
            }
            let next = tally.positions.len() as u32;
            let spot = match text(2, row) {
                Some(name) => tally.spots.number(name),
                None => tally.places.number(place, next),
            };
            if spot == next {
                tally.positions.push((place, 1.0));
                tally.latest.push((u32::MAX, 0));
            } else if self.spot.is_some() {
                let (mean, rows) = &mut tally.positions[spot as usize];
                *rows += 1.0;
                mean.iter_mut().zip(place).for_each(|(mean, at)| *mean += (at - *mean) / *rows);
            }
            match &mut tally.latest[spot as usize] {
                _ if count == 0.0 => {}
                // Sorted by gene, as a GEM is, a bin's rows for one gene all land in one entry.
                (latest, entry) if *latest == gene && self.sums => {
                    tally.entries.add(*entry, count as f32)
                }
                latest => {
                    *latest = (gene, tally.entries.len());
                    tally.entries.push(spot, gene, count as f32);
                }
            }
        }
        Ok(())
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
            let name =
                |place: &[f64]| place.iter().map(f64::to_string).collect::<Vec<_>>().join("_");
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
