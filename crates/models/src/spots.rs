//! What an encoder is given.

use histotope_core::{Graph, Labels, SparseMatrix, check};
use ndarray::ArrayView2;

use crate::Result;

/// Preprocessed expression, positions, sections and a spatial graph of the same spots.
///
/// ```
/// use histotope_core::{Graph, Labels, SparseMatrix};
/// use histotope_models::Spots;
/// use ndarray::array;
///
/// let expression = SparseMatrix::from_dense(array![[1.0, 0.0], [0.0, 2.0]].view())?;
/// let positions = array![[0.0, 0.0], [1.0, 0.0]];
/// let (sections, graph) = (Labels::uniform(2, "a"), Graph::from_edges(2, [(0, 1, 1.0)])?);
/// let spots = Spots::new(&expression, positions.view(), &sections, &graph)?;
/// assert_eq!((spots.spot_count(), spots.gene_count()), (2, 2));
/// # Ok::<(), histotope_models::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Spots<'a> {
    expression: &'a SparseMatrix,
    positions: ArrayView2<'a, f64>,
    sections: &'a Labels,
    graph: &'a Graph,
    cell_types: Option<&'a Labels>,
    image_features: Option<ArrayView2<'a, f32>>,
}

impl<'a> Spots<'a> {
    /// Checks that the parts agree.
    ///
    /// # Errors
    /// If there is no spot or no gene, the parts differ in their numbers of spots, a value is not
    /// finite, or a spot has no section.
    pub fn new(
        expression: &'a SparseMatrix,
        positions: ArrayView2<'a, f64>,
        sections: &'a Labels,
        graph: &'a Graph,
    ) -> Result<Self> {
        let (spots, genes) = expression.dim();
        check::nonzero("spots", spots)?;
        check::nonzero("genes", genes)?;
        check::length("positions", positions.nrows(), spots)?;
        check::length("section labels", sections.len(), spots)?;
        check::length("spots without a section", sections.missing_count(), 0)?;
        check::length("nodes in the graph", graph.node_count(), spots)?;
        check::positions(positions)?;
        expression.check_finite("expression")?;
        Ok(Self { expression, positions, sections, graph, cell_types: None, image_features: None })
    }

    /// Gives the cell type-aware graph these labels in place of its own pre-clusters.
    ///
    /// # Errors
    /// Unless there is one label, which may be missing, for each spot.
    pub fn with_cell_types(self, cell_types: &'a Labels) -> Result<Self> {
        check::length("cell type labels", cell_types.len(), self.spot_count())?;
        Ok(Self { cell_types: Some(cell_types), ..self })
    }

    /// Describes the image around each spot by one row of features, from any model.
    ///
    /// # Errors
    /// Unless there is one row for each spot, with at least one feature, and all are finite.
    pub fn with_image_features(self, features: ArrayView2<'a, f32>) -> Result<Self> {
        check::length("rows of image features", features.nrows(), self.spot_count())?;
        check::nonzero("image features", features.ncols())?;
        check::finite("the image features", features)?;
        Ok(Self { image_features: Some(features), ..self })
    }

    /// The number of spots.
    pub fn spot_count(&self) -> usize {
        self.expression.nrows()
    }

    /// The number of genes.
    pub fn gene_count(&self) -> usize {
        self.expression.ncols()
    }

    /// Spots × genes.
    pub fn expression(&self) -> &'a SparseMatrix {
        self.expression
    }

    /// Spots × 2 or 3, comparable only within a section.
    pub fn positions(&self) -> ArrayView2<'a, f64> {
        self.positions
    }

    /// The section of each spot.
    pub fn sections(&self) -> &'a Labels {
        self.sections
    }

    /// Which spots are neighbours in space.
    pub fn graph(&self) -> &'a Graph {
        self.graph
    }

    /// What [`with_cell_types`](Self::with_cell_types) gave.
    pub fn cell_types(&self) -> Option<&'a Labels> {
        self.cell_types
    }

    /// What [`with_image_features`](Self::with_image_features) gave.
    pub fn image_features(&self) -> Option<ArrayView2<'a, f32>> {
        self.image_features
    }
}
