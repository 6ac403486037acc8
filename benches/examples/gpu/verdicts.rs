//! Figures beside their targets.

use std::fmt::Display;

/// A Markdown table that is printed row by row.
pub(crate) struct Verdicts {
    pub(crate) misses: usize,
}

impl Verdicts {
    pub(crate) fn start() -> Self {
        println!("| Check | Found | Target | Verdict |\n|---|---|---|---|");
        Self { misses: 0 }
    }

    /// A figure without a target.
    pub(crate) fn note(&self, check: impl Display, found: impl Display) {
        println!("| {check} | {found} | | |");
    }

    pub(crate) fn judge(
        &mut self,
        check: impl Display,
        found: impl Display,
        target: &str,
        met: bool,
    ) {
        self.misses += usize::from(!met);
        println!("| {check} | {found} | {target} | {} |", if met { "met" } else { "**missed**" });
    }
}
