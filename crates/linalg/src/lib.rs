//! Linear algebra for histotope's stages, on `ndarray` views.
//!
//! Work is cut into pieces whose size depends on the input alone and is summed in a fixed order,
//! so results are the same at any thread count. SIMD is chosen at run time.
//!
//! This crate serves the other histotope crates, which check their input first. Its functions
//! panic on mismatched shapes, as `ndarray`'s do.
//!
//! ```
//! use ndarray::array;
//!
//! let points = array![[1.0, 2.0], [3.0, 4.0]];
//! let gram = histotope_linalg::inner_product(points.view(), points.view());
//! assert_eq!(gram, array![[10.0, 14.0], [14.0, 20.0]]);
//! ```

mod aligned;
mod bridge;
mod decompose;
mod elementary;
mod krylov;
mod masks;
mod panels;
mod points;
mod product;
mod reduce;
mod simd;
mod sparse;
mod spectrum;

pub use aligned::Aligned;
pub use decompose::{Eigen, solve_positive_definite, symmetric_eigen};
pub use elementary::{exp, ln_1p};
pub use krylov::{PartialEigen, TopEigen};
pub use masks::{lanes_of, lanes_within};
pub use panels::{Lane, PANEL, Panels};
pub use points::Points;
pub use product::{Real, inner_product, lower_gram_into, product, product_into};
pub use reduce::reduce_ranges;
pub use simd::simd;
pub use sparse::{combine_rows, sparse_product, sparse_product_into};
pub use spectrum::NormalisedGraph;
