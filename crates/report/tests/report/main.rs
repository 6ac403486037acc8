//! The plots and the report, as their readers meet them.

mod browser;
mod page;
mod plots;

use std::sync::Arc;

use histotope_analysis::{MarkerTest, Markers};
use histotope_core::{Histology, ImageSource, Labels, Region, SparseMatrix, Tissue};
use ndarray::{Array2, Array3};

/// A name that breaks out of every context that does not escape it.
const MARKUP: &str = "</script><img src=x id=\"bad\">'&";
const RED: [u8; 3] = [200, 0, 0];
const GREEN: [u8; 3] = [0, 200, 0];

/// A square image, red above and green below.
#[derive(Debug)]
struct Flag(usize);

impl ImageSource for Flag {
    fn size(&self) -> (usize, usize) {
        (self.0, self.0)
    }

    fn read(&self, region: Region) -> histotope_core::Result<Array3<u8>> {
        assert!(region.left + region.width <= self.0 && region.top + region.height <= self.0);
        let level = |(row, _, channel): (usize, usize, usize)| {
            (if region.top + row < self.0 / 2 { RED } else { GREEN })[channel]
        };
        Ok(Array3::from_shape_fn((region.height, region.width, 3), level))
    }
}

/// A square grid over a [`Flag`]. Its upper half is domain 0, which gene 0 marks, and its lower
/// half is domain 1. Every kind of name holds [`MARKUP`].
struct Grid {
    tissue: Tissue,
    domains: Labels,
    markers: Markers,
}

impl Grid {
    fn new(side: usize) -> Self {
        let spots = side * side;
        let half = |spot: usize| 2 * (spot / side) / side;
        let place = |(spot, axis): (usize, usize)| [spot % side, spot / side][axis] as f64 + 0.5;
        let rows = (0..spots).map(|spot| [(half(spot), 1.0 + (spot % 7) as f32 / 4.0)]);
        let expression = SparseMatrix::from_rows(2, rows).unwrap();
        let named = |count: usize| (0..count).map(|at| format!("{at}{MARKUP}")).collect::<Vec<_>>();
        let domains = Labels::new((0..spots).map(half).map(Some), named(2)).unwrap();
        let markers = MarkerTest::new().fit(&expression, &domains).unwrap();
        let image = Histology::new(Arc::new(Flag(400)), 400.0 / side as f64).unwrap();
        let positions = Array2::from_shape_fn((spots, 2), place);
        let tissue = Tissue::named(expression, positions, named(spots), named(2)).unwrap();
        let tissue = tissue.with_sections(Labels::uniform(spots, MARKUP)).unwrap();
        Self { tissue: tissue.with_image(MARKUP, image).with_note(MARKUP), domains, markers }
    }

    fn layout(&self) -> Array2<f32> {
        self.tissue.positions().mapv(|at| at as f32)
    }
}
