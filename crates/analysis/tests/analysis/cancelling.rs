use histotope_analysis::{Deconvolution, MarkerTest, ModalityShapley, Pseudotime};
use histotope_core::{Labels, Monitor, SparseMatrix};
use ndarray::Array2;

use crate::{connectivities, fixture};

#[test]
fn every_long_analysis_stops_when_it_is_cancelled() {
    let points: Array2<f32> = fixture("embedding");
    let domains: Labels = (0..points.nrows()).map(|spot| spot % 3).collect();
    let (matrix, monitor) = (SparseMatrix::from_dense(points.view()).unwrap(), Monitor::default());
    monitor.cancel();
    for fault in [
        MarkerTest::new().monitor(monitor.clone()).fit(&matrix, &domains).err(),
        Pseudotime::new().monitor(monitor.clone()).fit(&connectivities(&points), 0).err(),
        Deconvolution::new().monitor(monitor.clone()).fit(points.view(), &domains).err(),
        ModalityShapley::new().monitor(monitor.clone()).fit(&[points.view()], &domains).err(),
    ] {
        assert_eq!(fault.unwrap().to_string(), "cancelled");
    }
}
