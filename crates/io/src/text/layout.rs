//! Finds the separator and the header of a text table from its first lines.

use std::collections::BTreeMap;

use super::{Block, is_missing, is_numeric, split};
use crate::table::headers;
use crate::{Error, Result, limits};

/// In order of preference: a comma may also be a decimal mark, and a space part of a name.
const SEPARATORS: [u8; 5] = *b"\t;,| ";

/// About how many fields, and at most how many rows, are examined.
const EXAMINED_FIELDS: usize = 20_000;
const EXAMINED_ROWS: std::ops::RangeInclusive<usize> = 6..=100;

pub(super) struct Layout {
    pub(super) separator: u8,
    pub(super) names: Vec<String>,
    pub(super) preamble: Vec<String>,
    pub(super) examples: Vec<Vec<String>>,
    /// The offsets at which the header and the rows below it start.
    pub(super) header: usize,
    pub(super) body: usize,
}

struct Line {
    offset: usize,
    fields: Vec<String>,
}

impl Line {
    /// The number of fields, less the empty ones at the end.
    fn filled(&self) -> usize {
        self.fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1)
    }

    fn is_comment(&self) -> bool {
        self.fields[0].starts_with('#')
    }

    fn has_numbers(&self) -> bool {
        self.fields[..self.filled()].iter().skip(1).any(|it| is_numeric(it) || is_missing(it))
    }
}

impl Layout {
    pub(super) fn of(head: &Block) -> Result<Self> {
        let (separator, mut lines, len) = separated(head)?;
        let usual = || lines.iter().filter(|line| line.fields.len() == len && !line.is_comment());
        let width = usual().map(Line::filled).max().unwrap_or(len);
        limits::check("the number of columns", width as u64, limits::FEATURES)?;
        let full = |line: &Line| line.filled() == width;
        let mut at = lines
            .iter()
            .position(full)
            .ok_or_else(|| Error::missing("table", "the file is empty"))?;
        let ends_in_numbers = lines.last().is_some_and(Line::has_numbers);
        // A title may have as many fields as the header below it.
        while lines.get(at + 1).is_some_and(|next| full(next) && !next.has_numbers())
            && (ends_in_numbers
                || lines[at].is_comment()
                || headers::names_spots(&lines[at + 1].fields))
            && !headers::names_spots(&lines[at].fields)
        {
            at += 1;
        }
        // R leaves the column of row names without a header.
        if let Some(above) = at.checked_sub(1).map(|above| &lines[above])
            && above.filled() + 1 == width
            && above.fields.len() + 1 == lines[at].fields.len()
            && !above.is_comment()
            && !headers::names_spots(&lines[at].fields)
            && (lines[at].has_numbers() || !(ends_in_numbers || above.fields[0].contains(' ')))
        {
            at -= 1;
            lines[at].fields.insert(0, String::new());
        }
        lines.iter_mut().skip(at).for_each(|line| line.fields.resize(width, String::new()));
        let below = lines.split_off(at + 1);
        let Line { offset: header, fields: names } = lines.remove(at);
        Ok(Self {
            separator,
            names,
            preamble: lines.into_iter().map(|line| line.fields.concat()).collect(),
            header,
            body: below.first().map_or(head.bytes.len(), |line| line.offset),
            examples: below.into_iter().map(|line| line.fields).collect(),
        })
    }
}

/// The separator that cuts the most lines into one number of fields, those lines, and that number.
fn separated(head: &Block) -> Result<(u8, Vec<Line>, usize)> {
    let mut best = (0, b'\t', None, 1);
    for separator in SEPARATORS.into_iter().filter(|&it| memchr::memchr(it, &head.bytes).is_some())
    {
        let lines = first_lines(head, separator)?;
        let mut votes = BTreeMap::new();
        for line in lines.iter().filter(|line| line.fields.len() > 1 && !line.is_comment()) {
            *votes.entry(line.fields.len()).or_insert(0_usize) += 1;
        }
        let Some((len, votes)) = votes.into_iter().max_by_key(|&(_, votes)| votes) else {
            continue;
        };
        // As a share, since fewer lines are examined when they are long.
        let share = 1000 * votes / lines.len();
        if share > if separator == b' ' { (2 * best.0).max(500) } else { best.0 } {
            best = (share, separator, Some(lines), len);
        }
    }
    let (_, separator, lines, len) = best;
    Ok((separator, lines.map_or_else(|| first_lines(head, separator), Ok)?, len))
}

fn first_lines(head: &Block, separator: u8) -> Result<Vec<Line>> {
    let (mut lines, mut long_lines, mut fields) = (Vec::new(), 0, 0);
    let outcome = split(head, separator, |row, offset| {
        limits::check("the number of columns", row.len() as u64, limits::FEATURES)?;
        lines.push(Line { offset, fields: row.fields().map(str::to_owned).collect() });
        fields += row.len();
        long_lines += usize::from(!row.field(row.len() / 2).is_empty() && row.len() > 2);
        let enough = fields > EXAMINED_FIELDS && long_lines >= *EXAMINED_ROWS.start();
        Ok(!enough && lines.len() < *EXAMINED_ROWS.end())
    });
    outcome.map(|()| lines)
}
