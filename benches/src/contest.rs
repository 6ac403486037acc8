//! Tasks that are timed at several sizes, then set beside the fastest peer of each.

use std::error::Error;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::{Comparison, Result, best_seconds, run_peer};

/// Our times so far, and the folders of arrays for the peers.
pub struct Contest {
    root: TempDir,
    folders: Vec<PathBuf>,
    spots: usize,
    times: Vec<(usize, String, f64)>,
}

impl Contest {
    /// A contest without tasks.
    pub fn new() -> Result<Self> {
        Ok(Self { root: TempDir::new()?, folders: Vec::new(), spots: 0, times: Vec::new() })
    }

    /// Starts the tasks of one size, and returns the folder for their arrays.
    pub fn size(&mut self, spots: usize) -> Result<&Path> {
        let folder = self.root.path().join(spots.to_string());
        std::fs::create_dir_all(&folder)?;
        self.spots = spots;
        Ok(self.folders.push_mut(folder))
    }

    /// Times one task.
    pub fn time<T, E: Error + 'static>(
        &mut self,
        task: &str,
        work: impl FnMut() -> std::result::Result<T, E>,
    ) -> Result<T> {
        let (seconds, result) = best_seconds(work);
        self.times.push((self.spots, task.to_owned(), seconds));
        Ok(result?)
    }

    /// Prints the table. The script gets the folders, and names each time `spots|task|peer`.
    pub fn against(self, script: &str) -> Result {
        let theirs = run_peer(script, &self.folders)?;
        let table = Comparison::start();
        for (spots, task, ours) in &self.times {
            let prefix = format!("{spots}|{task}|");
            let peers =
                theirs.iter().filter_map(|(name, &time)| Some((name.strip_prefix(&prefix)?, time)));
            let (peer, time) =
                peers.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or(("none", f64::NAN));
            table.row(&format!("{task}, {spots} spots"), *ours, peer, time);
        }
        Ok(())
    }
}
