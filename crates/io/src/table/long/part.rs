//! Some rows of a long table, parsed apart from the others.

use arrow_array::{Array, LargeStringArray};

use super::Long;
use crate::error::quoted;
use crate::table::Sheet;
use crate::text::{Decimals, Rows};
use crate::{Error, Result, controls};

#[derive(Default)]
pub(super) struct Part {
    pub(super) entries: Vec<Entry>,
    /// A gene has its symbol at the same index.
    pub(super) genes: Texts,
    pub(super) symbols: Texts,
    pub(super) spots: Texts,
    pub(super) decimals: Decimals,
}

/// One row. Its names are indices into those of its part, which neighbouring rows share.
pub(super) struct Entry {
    /// In units of a bin.
    pub(super) place: [f64; 3],
    pub(super) gene: u32,
    pub(super) spot: u32,
    pub(super) count: f32,
}

impl Part {
    pub(super) fn of_text(rows: &Rows, names: &[String], long: &Long) -> Result<Self> {
        let mut part = Self { entries: Vec::with_capacity(rows.line_count()), ..Self::default() };
        rows.for_each(|row| {
            let mut number = |column: usize| part.decimals.value(row.field(column), &names[column]);
            let (count, mut place) = (number(long.count)?, [0.0; 3]);
            for (at, &column) in place.iter_mut().zip(&long.axes) {
                *at = number(column)?;
            }
            part.push(long, count, place, |column| row.field(column))
        })?;
        Ok(part)
    }

    pub(super) fn of_sheet(sheet: &Sheet, long: &Long) -> Result<Self> {
        let mut part = Self::default();
        let mut numbers = |&column: &usize| sheet.numbers(column, &mut part.decimals);
        let counts = numbers(&long.count)?;
        let axes = long.axes.iter().map(numbers).collect::<Result<Vec<_>>>()?;
        let mut texts: Vec<Option<LargeStringArray>> = vec![None; sheet.names.len()];
        for column in [Some(long.gene), long.symbol, long.spot].into_iter().flatten() {
            texts[column] = Some(sheet.keys(column)?);
        }
        for (row, count) in counts.into_iter().enumerate() {
            let place = std::array::from_fn(|axis| axes.get(axis).map_or(0.0, |axis| axis[row]));
            let present = |column: usize| texts[column].as_ref().filter(|it| it.is_valid(row));
            part.push(long, count, place, |column| present(column).map_or("", |it| it.value(row)))?;
        }
        Ok(part)
    }

    #[inline(always)]
    fn push<'a>(
        &mut self,
        long: &Long,
        count: f64,
        mut place: [f64; 3],
        text: impl Fn(usize) -> &'a str,
    ) -> Result<()> {
        let (gene, spot) = (text(long.gene), long.spot.map(&text));
        if controls::is_total(gene) || spot.is_some_and(controls::is_total) {
            return Ok(());
        }
        if gene.is_empty() || spot == Some("") || !(count + place.iter().sum::<f64>()).is_finite() {
            let place = format!("a row of {}", quoted(spot.unwrap_or(gene)));
            return Err(Error::value(
                place,
                "incomplete",
                "a name or a finite number in each column",
            ));
        }
        for at in place.iter_mut().take(long.axes.len()) {
            // Adding zero turns −0 into 0.
            *at = long.bin.map_or(*at, |side| floor(*at / side)) + 0.0;
        }
        if self.genes.last() != Some(gene) {
            self.genes.push(gene);
            self.symbols.push(long.symbol.map(&text).filter(|it| !it.is_empty()).unwrap_or(gene));
        }
        if let Some(spot) = spot.filter(|&spot| self.spots.last() != Some(spot)) {
            self.spots.push(spot);
        }
        let [gene, spot] =
            [&self.genes, &self.spots].map(|it| it.starts.len().saturating_sub(1) as u32);
        self.entries.push(Entry { place, gene, spot, count: count as f32 });
        Ok(())
    }
}

/// Without a processor of its own to build for, `f64::floor` is a call into the C library.
#[inline(always)]
fn floor(value: f64) -> f64 {
    if (0.0..4e9).contains(&value) { f64::from(value as u32) } else { value.floor() }
}

/// Texts in one buffer.
#[derive(Default)]
pub(super) struct Texts {
    buffer: String,
    starts: Vec<usize>,
}

impl Texts {
    pub(super) fn get(&self, index: u32) -> &str {
        let end = self.starts.get(index as usize + 1).copied().unwrap_or(self.buffer.len());
        &self.buffer[self.starts[index as usize]..end]
    }

    #[inline]
    fn last(&self) -> Option<&str> {
        self.starts.last().map(|&start| &self.buffer[start..])
    }

    fn push(&mut self, text: &str) {
        self.starts.push(self.buffer.len());
        self.buffer.push_str(text);
    }
}
