use histotope_cluster::{KMeans, KMeansModel};
use histotope_core::Persist;
use ndarray::Axis;

use crate::support::{blobs, same_partition};

#[test]
fn a_fit_is_a_fixed_point_of_lloyds_iteration() {
    let (points, _) = blobs((3000, 7), 9, 1.0, 1);
    let fit = KMeans::new(13).tolerance(0.0).starts(2).fit(points.view()).unwrap();
    let (centres, mut inertia) = (fit.model().centres(), 0.0);
    assert!(fit.converged());
    for (group, members) in fit.labels().members().iter().enumerate() {
        let mean = points.select(Axis(0), members).mean_axis(Axis(0)).unwrap();
        assert!((mean - centres.row(group)).iter().all(|error| error.abs() < 1e-4));
        for &member in members {
            let distances = (&centres - &points.row(member)).pow2().sum_axis(Axis(1));
            assert!(distances.iter().all(|&distance| distance > distances[group] - 1e-4));
            inertia += f64::from(distances[group]);
        }
    }
    assert!((fit.inertia() / inertia - 1.0).abs() < 1e-6);
}

#[test]
fn centres_from_a_sample_survive_storage_and_label_all() {
    let (points, truth) = blobs((4000, 8), 6, 5.0, 2);
    let fit = KMeans::new(6).sample(200).fit(points.view()).unwrap();
    let restored = KMeansModel::from_state(&fit.model().to_state()).unwrap();
    assert!(same_partition(&restored.predict(points.view()).unwrap(), &truth));
    assert!(restored.predict(points.t()).is_err());
}
