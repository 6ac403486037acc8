//! Text and numbers as they are shown.

use std::fmt::{self, Display, Write};

/// Displays text so that HTML and XML read it as text.
pub(crate) struct Escaped<'a>(pub(crate) &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|letter| match letter {
            '&' => out.write_str("&amp;"),
            '<' => out.write_str("&lt;"),
            '>' => out.write_str("&gt;"),
            '"' => out.write_str("&quot;"),
            '\'' => out.write_str("&#39;"),
            '\t' | '\n' => out.write_char(letter),
            // XML cannot hold these, even as references.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => out.write_char(char::REPLACEMENT_CHARACTER),
            _ => out.write_char(letter),
        })
    }
}

/// A name cut to a length that a plot has room for.
pub(crate) fn shortened(name: &str) -> String {
    const LETTERS: usize = 32;
    if name.chars().count() <= LETTERS {
        return name.to_owned();
    }
    name.chars().take(LETTERS - 1).chain(['…']).collect()
}

/// A whole number with commas between its thousands.
pub(crate) fn thousands(count: usize) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", thousands(count / 1000), count % 1000),
    }
}

/// A number rounded to `digits` significant digits, or to a whole number if that keeps more.
pub(crate) fn significant(value: f64, digits: usize) -> String {
    let decimals = digits - 1;
    let rounded = format!("{value:.decimals$e}").parse().unwrap_or(value);
    match value.abs() {
        0.0 => "0".to_owned(),
        size if !(1e-4..1e7).contains(&size) => format!("{rounded:e}"),
        size if size >= 10_f64.powi(digits as i32) => format!("{value:.0}"),
        _ => rounded.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_short_and_readable() {
        let shown = [0.0, 0.1 + 0.2, -2.3456, 12345.6, 3.21e-7].map(|value| significant(value, 3));
        assert_eq!(shown, ["0", "0.3", "-2.35", "12346", "3.21e-7"]);
        assert_eq!(thousands(1_002_030), "1,002,030");
    }
}
