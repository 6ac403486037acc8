//! The public API against scikit-learn, s-dbw, scanpy and the formulas written out.

mod degenerate;
mod formulas;
mod invariance;
mod references;
mod support;
