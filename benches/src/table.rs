//! Our times beside the peers'.

/// A Markdown table that is printed row by row.
pub struct Comparison(());

impl Comparison {
    /// Prints the header.
    pub fn start() -> Self {
        println!("| Task | histotope, s | Peer | Peer, s | Times faster |\n|---|--:|---|--:|--:|");
        Self(())
    }

    /// Prints one task.
    pub fn row(&self, task: &str, ours: f64, peer: &str, theirs: f64) {
        println!("| {task} | {ours:.4} | {peer} | {theirs:.4} | {:.1} |", theirs / ours);
    }
}
