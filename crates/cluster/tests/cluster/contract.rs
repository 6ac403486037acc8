//! What every [`Clusterer`] promises.

use histotope_cluster::{
    Clusterer, Consensus, Covariance, DomainCount, Error, GaussianMixture, KMeans, Leiden, Louvain,
    Spectral, SpectralAssignment, Start, Views,
};
use histotope_core::{Graph, Monitor, Seed};
use ndarray::{Array2, s};

use crate::support::{blobs, on_threads, same_partition};

fn clusterers() -> Vec<Box<dyn Clusterer>> {
    vec![
        Box::new(GaussianMixture::default()),
        Box::new(KMeans::default()),
        Box::new(Leiden::new()),
        Box::new(Louvain::new()),
        Box::new(Spectral::default()),
        Box::new(Spectral::default().assignment(SpectralAssignment::Discretise)),
    ]
}

fn with_every_family() -> Vec<Box<dyn Clusterer>> {
    let starts = [Start::KMeans, Start::Merged, Start::Agglomeration];
    let mixture = |family| {
        starts.map(|start| {
            Box::new(GaussianMixture::default().covariance(family).start(start).starts(2)) as _
        })
    };
    clusterers().into_iter().chain(Covariance::ALL.into_iter().flat_map(mixture)).collect()
}

#[test]
fn clear_groups_are_found_in_any_unit_and_layout() {
    let (points, truth) = blobs((600, 8), 5, 4.0, 1);
    let by_columns = points.t().as_standard_layout().into_owned().reversed_axes();
    for clusterer in clusterers() {
        for points in [&points * 1e-15, &points * 1e15, &points + 1e4, by_columns.clone()] {
            let labels = clusterer.cluster(points.slice(s![.., ..;-1]), 5, Seed(1)).unwrap();
            assert!(same_partition(&labels, &truth), "{clusterer:?}");
        }
    }
}

#[test]
fn there_are_exactly_as_many_clusters_as_asked() {
    for (shape, counts) in [((1, 1), 1..=1), ((7, 20), 1..=7), ((9, 1), 1..=9), ((200, 3), 11..=12)]
    {
        let (points, _) = blobs(shape, 2, 5.0, 2);
        for clusterer in with_every_family() {
            for clusters in counts.clone() {
                let labels = clusterer.cluster(points.view(), clusters, Seed(0));
                let labels = labels.unwrap_or_else(|error| panic!("{clusterer:?}: {error}"));
                assert_eq!((labels.len(), labels.missing_count()), (shape.0, 0));
                assert_eq!(labels.group_count(), clusters, "{clusterer:?} on {shape:?}");
                assert!(!labels.sizes().contains(&0), "{clusterer:?} on {shape:?}");
            }
        }
    }
}

#[test]
fn repeated_points_give_their_own_groups_or_an_error() {
    let points = Array2::from_shape_fn((120, 4), |(point, column)| (point % 3 * column) as f32);
    let truth = (0..120).map(|point| point % 3).collect();
    for clusterer in with_every_family() {
        let labels = clusterer.cluster(points.view(), 3, Seed(0)).unwrap();
        assert!(same_partition(&labels, &truth), "{clusterer:?}");
        let error = clusterer.cluster(points.view(), 4, Seed(0)).unwrap_err();
        assert!(matches!(error, Error::TooFewDistinct { clusters: 4, distinct: 3 }), "{error}");
        let constant = clusterer.cluster(points.slice(s![.., ..1]), 1, Seed(0)).unwrap();
        assert_eq!(constant.sizes(), [120]);
    }
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let (good, _) = blobs((20, 3), 2, 5.0, 3);
    let mut holed = good.clone();
    holed[(7, 1)] = f32::NAN;
    for clusterer in clusterers() {
        for (points, clusters, cause) in [
            (good.view(), 0, "is 0, expected"),
            (good.view(), 21, "there are 20"),
            (good.slice(s![..0, ..]), 1, "there are 0"),
            (good.slice(s![.., ..0]), 2, "`columns` is 0"),
            (holed.view(), 2, "row 7, column 1 is NaN"),
        ] {
            let message = clusterer.cluster(points, clusters, Seed(0)).unwrap_err().to_string();
            assert!(message.contains(cause), "{clusterer:?}: {message}");
        }
    }
}

#[test]
fn the_thread_count_changes_no_label() {
    let (points, _) = blobs((5000, 6), 6, 1.0, 4);
    for clusterer in clusterers() {
        let run = |threads| on_threads(threads, || clusterer.cluster(points.view(), 6, Seed(5)));
        assert_eq!(run(1).unwrap(), run(3).unwrap(), "{clusterer:?}");
    }
}

#[test]
fn a_sample_labels_all_points() {
    let (points, truth) = blobs((3000, 8), 5, 4.0, 1);
    let sampling: [Box<dyn Clusterer>; 5] = [
        Box::new(GaussianMixture::default().sample(400)),
        Box::new(KMeans::default().sample(400)),
        Box::new(Leiden::new().sample(400)),
        Box::new(Louvain::new().sample(400)),
        Box::new(Spectral::default().sample(400)),
    ];
    for clusterer in sampling {
        let labels = clusterer.cluster(points.view(), 5, Seed(1)).unwrap();
        assert!(same_partition(&labels, &truth), "{clusterer:?}");
        let message = clusterer.cluster(points.view(), 401, Seed(1)).unwrap_err().to_string();
        assert!(message.contains("`sample` is 400"), "{clusterer:?}: {message}");
    }
}

#[test]
fn a_cancelled_monitor_stops_every_method() {
    let ((points, _), monitor) = (blobs((300, 4), 3, 1.0, 1), Monitor::default());
    let chain = Graph::from_edges(300, (1..300).map(|node| (node - 1, node, 1.0))).unwrap();
    let (points, stop) = (points.view(), || monitor.clone());
    let views = Views::new([points], &chain).unwrap();
    monitor.cancel();
    let errors = [
        GaussianMixture::new(3).monitor(stop()).fit(points).err(),
        KMeans::new(3).monitor(stop()).fit(points).err(),
        Leiden::new().monitor(stop()).fit(&chain).err(),
        Leiden::new().monitor(stop()).cluster(points, 3, Seed(0)).err(),
        Louvain::new().monitor(stop()).fit(&chain).err(),
        Spectral::new(3).monitor(stop()).fit(&chain).err(),
        Consensus::new(3).monitor(stop()).fit(&views).err(),
        DomainCount::new().monitor(stop()).fit(&views).err(),
    ];
    for (at, error) in errors.iter().enumerate() {
        assert!(matches!(error, Some(Error::Core(histotope_core::Error::Cancelled))), "{at}");
    }
}

#[cfg(feature = "serde")]
#[test]
fn settings_are_checked_on_reading() {
    use serde_json::from_str;
    assert_eq!(from_str::<Leiden>(r#"{"starts":5}"#).unwrap(), Leiden::new().starts(5));
    let message = from_str::<Leiden>(r#"{"iterations":0}"#).unwrap_err().to_string();
    assert!(message.contains("`iterations` is 0"), "{message}");
    assert!(from_str::<Louvain>(r#"{"iterations":1}"#).is_err());
    assert!(from_str::<Consensus>(r#"{"members":0}"#).is_err());
    assert!(from_str::<GaussianMixture>(r#"{"tolerance":-1}"#).is_err());
}
