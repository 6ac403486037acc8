//! Reading and writing through the public API, on one simulated tissue in every format.

mod anndata;
mod damage;
mod images;
mod python;
mod several;
mod support;
mod tables;
mod vendors;
mod writing;
#[cfg(feature = "zarr")]
mod zarr;
