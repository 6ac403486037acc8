//! Runs the `histotope` program and measures it from outside.

use std::path::{Path, PathBuf};
use std::process::Command;

use histotope::Model;

use crate::{Result, Timings, run_peer};

/// The program of this checkout, or the one that `HISTOTOPE_PROGRAM` names.
pub struct Program(PathBuf);

impl Program {
    /// Builds the program, unless one is named.
    pub fn build() -> Result<Self> {
        if let Some(named) = std::env::var_os("HISTOTOPE_PROGRAM") {
            return Ok(Self(named.into()));
        }
        if !Command::new(env!("CARGO")).args(["build", "--release"]).status()?.success() {
            return Err("the program did not build".into());
        }
        Ok(Self(std::env::current_exe()?.with_file_name("../histotope")))
    }

    /// The `seconds`, peak `mebibytes` and `ari` of one run on a file with `obs["truth"]`.
    pub fn run(&self, file: &Path, model: Model, domains: usize) -> Result<Timings> {
        let (out, domains) = (tempfile::tempdir()?, domains.to_string());
        let [file, out] = [file, out.path()].map(Path::to_string_lossy);
        let options = ["--out", &out, "--model", model.name(), "--domains", &domains];
        self.measure(&[&["run", &file, "--truth", "truth"], &options[..]].concat())
    }

    /// The `seconds` and peak `mebibytes` of one command, and its `ari` if it prints one as `run` does.
    pub fn measure(&self, arguments: &[&str]) -> Result<Timings> {
        run_peer("domains.py", ["command", &self.0.to_string_lossy()].iter().chain(arguments))
    }
}
