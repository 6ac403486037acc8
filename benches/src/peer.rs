//! Runs the Python scripts in `benches/peers`.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

use ndarray::{ArrayView, Dimension};
use ndarray_npy::{WritableElement, write_npy};

use crate::Result;

/// The figures that a peer's script reports, by name.
pub type Timings = BTreeMap<String, f64>;

/// Runs `benches/peers/{script}` under `HISTOTOPE_PYTHON`. Its last line of output is a JSON object of numbers.
pub fn run_peer<A: AsRef<OsStr>>(
    script: &str,
    arguments: impl IntoIterator<Item = A>,
) -> Result<Timings> {
    let output =
        Command::new(std::env::var_os("HISTOTOPE_PYTHON").unwrap_or_else(|| "python3".into()))
            .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("peers").join(script))
            .args(arguments)
            // These pin OpenBLAS to an older, slower kernel, which would flatter us.
            .env_remove("OPENBLAS_CORETYPE")
            .env_remove("OPENBLAS_L2_SIZE")
            .stderr(Stdio::inherit())
            .output()?;
    if !output.status.success() {
        return Err(format!("{script} failed: {}", output.status).into());
    }
    Ok(serde_json::from_str(String::from_utf8(output.stdout)?.lines().last().unwrap_or_default())?)
}

/// Writes `folder/{name}.npy` for a peer to load.
pub fn write_array<T: WritableElement, D: Dimension>(
    folder: &Path,
    name: &str,
    array: ArrayView<T, D>,
) -> Result {
    Ok(write_npy(folder.join(format!("{name}.npy")), &array)?)
}
