//! Tables that have a row for each spot, and their join to the spots by barcode.

use std::path::Path;

use arrow_array::LargeStringArray;
use foldhash::{HashMap, HashMapExt};

use super::{Sheet, Stream, headers};
use crate::error::quoted;
use crate::text::is_numeric;
use crate::{Error, Result, axes};

/// Reads a table that may lack a header, in which case `default_names` names that many columns.
pub(crate) fn open(
    path: &Path,
    spots: &[String],
    default_names: impl FnOnce(usize) -> Vec<String>,
) -> Result<Sheet> {
    let mut stream = Stream::open(path)?;
    let mut names = None;
    if let Stream::Text(text) = &mut stream {
        let (first, next) = (text.names(), text.examples().first());
        let numeric = |row: &[String]| row.iter().map(|it| is_numeric(it)).collect::<Vec<_>>();
        let like_the_next = next.is_some_and(|next| numeric(next) == numeric(first));
        let is_data =
            spots.contains(&first[0]) || (like_the_next && numeric(first).contains(&true));
        if is_data && !first[0].is_empty() && !headers::names_spots(first) {
            names = Some(default_names(first.len()));
            text.without_header();
        }
    }
    let mut sheet = stream.sheet()?;
    sheet.names = names.unwrap_or(sheet.names);
    Ok(sheet)
}

/// The row of a table that each spot has.
pub(crate) struct Join {
    pub(crate) rows: Vec<Option<usize>>,
    /// The column that held the barcodes, unless they were put together from several.
    pub(crate) key: Option<usize>,
    examples: Vec<String>,
}

impl Join {
    /// Joins on the column that holds the barcodes. `header` is what the counts call theirs.
    pub(crate) fn find(sheet: &Sheet, spots: &[String], header: &str) -> Result<Self> {
        let on = |column| Ok(Self { key: Some(column), ..Self::on(&sheet.keys(column)?, spots)? });
        let is_named = !headers::is_unnamed(header);
        let mut likely = Vec::from_iter(axes::position(&sheet.names, header).filter(|_| is_named));
        likely.extend(headers::spots(&sheet.names).into_iter().chain([0]));
        let mut best: Result<Self> = on(likely[0]);
        for &column in likely.iter().filter(|&&column| column != likely[0]) {
            let first = best.as_ref().ok().filter(|first| first.is_any());
            if first.is_some() && is_named {
                break;
            }
            match (first, on(column)) {
                // Without a header to go by, a running number and an identifier can both seem to match.
                (Some(first), Ok(second)) if first.contradicts(&second) => {
                    let columns = first.key.into_iter().chain(second.key);
                    return Err(Error::Ambiguous {
                        what: "columns of barcodes",
                        candidates: columns.map(|column| sheet.names[column].clone()).collect(),
                        remedy: "remove the one that does not hold them",
                    });
                }
                (None, Ok(second)) if second.is_any() => best = Ok(second),
                _ => {}
            }
        }
        // Any column of numbers might match numbered spots by chance.
        if !best.as_ref().is_ok_and(|it| !it.is_any()) || spots.iter().all(|it| is_numeric(it)) {
            return best;
        }
        (0..sheet.names.len()).flat_map(on).find(Self::is_any).map_or(best, Ok)
    }

    /// Joins on the given keys.
    pub(crate) fn on(keys: &LargeStringArray, spots: &[String]) -> Result<Self> {
        let keys = || keys.iter().map(Option::unwrap_or_default);
        let examples = keys().take(3).map(str::to_owned).collect();
        // Lists that are equal need no look-up, and leave no doubt even where barcodes repeat.
        if keys().eq(spots) {
            return Ok(Self { rows: (0..spots.len()).map(Some).collect(), key: None, examples });
        }
        let mut spot_of = HashMap::with_capacity(spots.len());
        for (spot, name) in spots.iter().enumerate() {
            spot_of.entry(name.as_str()).and_modify(|it| *it = None).or_insert(Some(spot));
        }
        let mut rows = vec![None; spots.len()];
        for (row, key) in keys().enumerate() {
            if let Some(spot) = spot_of.get(key)
                && spot.is_none_or(|spot| rows[spot].replace(row).is_some())
            {
                let expected = "it once in the counts and once here, or both in the same order";
                return Err(Error::value(
                    format!("the barcode {}", quoted(key)),
                    "repeated",
                    expected,
                ));
            }
        }
        Ok(Self { rows, key: None, examples })
    }

    /// Joins on keys that are two columns with `between` between them.
    pub(crate) fn on_pair(
        sheet: &Sheet,
        pair: [usize; 2],
        between: &str,
        spots: &[String],
    ) -> Result<Self> {
        Self::on(&LargeStringArray::from_iter_values(paired(sheet, pair, between)?), spots)
    }

    pub(crate) fn is_any(&self) -> bool {
        self.rows.iter().any(Option::is_some)
    }

    pub(crate) fn unmatched_count(&self) -> usize {
        self.rows.iter().filter(|row| row.is_none()).count()
    }

    /// The error that names the spots without a row.
    pub(crate) fn unmatched(&self, spots: &[String]) -> Error {
        let unmatched = spots.iter().zip(&self.rows).filter(|(_, row)| row.is_none());
        Error::Unmatched {
            spots: unmatched.map(|(spot, _)| spot.clone()).collect(),
            total: spots.len(),
            examples: self.examples.clone(),
        }
    }

    fn contradicts(&self, other: &Self) -> bool {
        self.rows.iter().zip(&other.rows).any(|(a, b)| a.is_some() && b.is_some() && a != b)
    }
}

/// The values of two columns with `between` between them.
pub(crate) fn paired(
    sheet: &Sheet,
    [first, second]: [usize; 2],
    between: &str,
) -> Result<Vec<String>> {
    let (first, second) = (sheet.keys(first)?, sheet.keys(second)?);
    let pairs = first.iter().zip(&second);
    Ok(pairs
        .map(|(a, b)| [a.unwrap_or_default(), between, b.unwrap_or_default()].concat())
        .collect())
}
