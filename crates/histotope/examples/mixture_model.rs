//! Fits a Gaussian mixture to an array of your own, choosing its size and shape by BIC as mclust does.
//!
//! `cargo run --release -p histotope --example mixture_model`

use histotope::cluster::{Covariance, MixtureSelection};
use histotope::ndarray::{Array2, array};

/// Stands in for your data: three round clouds, with one row for each point.
fn points() -> Array2<f32> {
    const EACH: usize = 200;
    const GOLDEN_ANGLE: f32 = 2.399_963;
    let centres = [[0.0, 0.0], [8.0, 1.0], [3.0, 9.0]];
    Array2::from_shape_fn((centres.len() * EACH, 2), |(row, axis)| {
        let index = (row % EACH) as f32;
        let radius = (-2.0 * ((index + 0.5) / EACH as f32).ln()).sqrt();
        let (sine, cosine) = (index * GOLDEN_ANGLE).sin_cos();
        centres[row / EACH][axis] + radius * [cosine, sine][axis]
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let points = points();

    // If you know both, `GaussianMixture::new(3).covariance(Covariance::Eee)` fits just that.
    let selection = MixtureSelection::new(1..=6)
        .covariances([Covariance::Eii, Covariance::Eee, Covariance::Vvv])
        .fit(points.view())?;
    let fit = selection.best();
    println!("BIC {:.1}, cluster sizes {:?}", fit.bic(), fit.labels().sizes());
    println!("means:\n{:.2}", fit.model().means());

    let further = array![[0.5, -0.5], [4.0, 0.5]];
    println!("posteriors of two new points:\n{:.2}", fit.model().posteriors(further.view())?);
    Ok(())
}
