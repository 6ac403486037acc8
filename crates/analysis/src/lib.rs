//! What follows from spatial domains.
//!
//! [`MarkerTest`] finds the genes that set each domain apart. On the neighbour graph of an
//! embedding, [`Paga`] shows how domains connect, [`Pseudotime`] orders spots from a root, and
//! [`Umap`] lays them out in two dimensions. [`Deconvolution`] reads each spot as a mixture of domains,
//! and [`ModalityShapley`] tells which kind of data decides its domain.
//!
//! ```
//! use histotope_analysis::MarkerTest;
//! use histotope_core::ndarray::array;
//! use histotope_core::{Labels, SparseMatrix};
//!
//! let logged = array![[2.0, 0.0], [1.5, 0.0], [0.0, 1.0], [0.5, 3.0]];
//! let domains: Labels = ["cortex", "cortex", "white", "white"].into_iter().collect();
//! let markers = MarkerTest::new().fit(&SparseMatrix::from_dense(logged.view())?, &domains)?;
//! assert_eq!(markers.of(1)[0].gene, 1);
//! # Ok::<(), histotope_analysis::Error>(())
//! ```

mod contributions;
mod deconvolution;
mod error;
mod markers;
mod moments;
mod paga;
mod pseudotime;
mod umap;

pub use contributions::{Contributions, ModalityShapley};
pub use deconvolution::{Deconvolution, Proportions};
pub use error::{Error, Result};
pub use markers::{Marker, MarkerMethod, MarkerTest, Markers};
pub use paga::Paga;
pub use pseudotime::{Pseudotime, Trajectory};
pub use umap::Umap;
