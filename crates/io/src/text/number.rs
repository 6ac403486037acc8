//! Numbers with a decimal point or a decimal comma.

use crate::error::quoted;
use crate::{Error, Result};

/// Whether a field stands for a missing value.
pub(crate) fn is_missing(field: &str) -> bool {
    matches!(field, "" | "NA" | "N/A" | "n/a" | "#N/A" | "<NA>" | "NaN" | "nan" | "NULL" | "null")
}

/// Whether a field is meant as a number, even one that cannot be read.
pub(crate) fn is_numeric(field: &str) -> bool {
    field.bytes().any(|byte| byte.is_ascii_digit())
        && !field.starts_with(['e', 'E'])
        && field.chars().all(|it| it.is_ascii_digit() || ".,eE+-−%' \u{a0}\u{202f}".contains(it))
}

/// The evidence on one mark.
#[derive(Clone, Default)]
struct Mark {
    /// A number in which it can only be a decimal mark.
    sure: Option<String>,
    /// A number, such as 1,234, in which it could also separate thousands.
    unsure: Option<String>,
}

/// Parses numbers, and remembers enough to say afterwards whether that was a guess.
#[derive(Clone, Default)]
pub(crate) struct Decimals {
    point: Mark,
    comma: Mark,
}

impl Decimals {
    #[inline]
    pub(crate) fn parse(&mut self, field: &str) -> Option<f64> {
        let digits = |whole: u64, byte: u8| {
            byte.is_ascii_digit().then(|| 10 * whole + u64::from(byte - b'0'))
        };
        let whole = (1..16).contains(&field.len()).then(|| field.bytes().try_fold(0, digits));
        whole.flatten().map(|whole| whole as f64).or_else(|| self.parse_fraction(field))
    }

    /// A field of the column called `column`; NaN if it stands for a missing value.
    #[inline]
    pub(crate) fn value(&mut self, field: &str, column: &str) -> Result<f64> {
        self.parse(field).map_or_else(|| missing(field, column), Ok)
    }

    fn parse_fraction(&mut self, field: &str) -> Option<f64> {
        let (value, mark, character) = match field.parse() {
            Ok(value) => (value, &mut self.point, '.'),
            Err(_) => {
                (field.replace(',', ".").replace('−', "-").parse().ok()?, &mut self.comma, ',')
            }
        };
        if mark.sure.is_none()
            && let Some((before, after)) =
                field.trim_start_matches(['-', '+']).split_once(character)
        {
            let grouped = (1..=3).contains(&before.len())
                && !before.starts_with('0')
                && after.len() == 3
                && after.bytes().all(|byte| byte.is_ascii_digit());
            if grouped { &mut mark.unsure } else { &mut mark.sure }
                .get_or_insert_with(|| field.into());
        }
        Some(value)
    }

    pub(crate) fn merge(&mut self, other: Self) {
        for (own, other) in [(&mut self.point, other.point), (&mut self.comma, other.comma)] {
            own.sure = own.sure.take().or(other.sure);
            own.unsure = own.unsure.take().or(other.unsure);
        }
    }

    /// Refuses numbers that could be read in two ways, in a file with this `separator`.
    pub(crate) fn check(&self, separator: u8) -> Result<()> {
        let seen = |mark: &Mark| mark.sure.clone().or(mark.unsure.clone());
        let unsure = |mark: &Mark| mark.unsure.clone().filter(|_| mark.sure.is_none());
        let doubtful = match (seen(&self.point), seen(&self.comma)) {
            (Some(point), Some(comma)) => Some(format!("{point:?} beside {comma:?}")),
            (None, Some(_)) => unsure(&self.comma).map(|number| format!("{number:?}")),
            // Semicolons come from locales in which a point separates thousands.
            _ => unsure(&self.point)
                .filter(|_| separator == b';')
                .map(|number| format!("{number:?}")),
        };
        doubtful.map_or(Ok(()), |found| {
            let expected = "numbers that are not ambiguous; save the table with commas between \
                            fields, decimal points and no thousands separators";
            Err(Error::value(
                "a number with a decimal mark or a thousands separator",
                found,
                expected,
            ))
        })
    }
}

#[cold]
fn missing(field: &str, column: &str) -> Result<f64> {
    is_missing(field).then_some(f64::NAN).ok_or_else(|| {
        let place = format!("a value in the column {}", quoted(column));
        Error::value(place, quoted(field), "a number")
    })
}
