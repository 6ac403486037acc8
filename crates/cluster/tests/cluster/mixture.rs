use histotope_cluster::{
    Covariance, Criterion, GaussianMixture, MixtureModel, MixtureSelection, Start,
};
use histotope_core::{Persist, State};
use ndarray::{Array2, Axis, concatenate, s};

use crate::support::{blobs, on_threads, same_partition};

#[test]
fn every_family_finds_separate_groups_and_survives_storage() {
    let (points, truth) = blobs((900, 6), 4, 8.0, 1);
    for family in Covariance::ALL {
        let fit = GaussianMixture::new(4).covariance(family).starts(3).fit(points.view()).unwrap();
        assert!(same_partition(fit.labels(), &truth), "{family}");
        assert!(fit.converged() && !fit.is_singular(), "{family}");
        let restored = MixtureModel::from_state(&fit.model().to_state()).unwrap();
        assert_eq!(&restored.predict(points.view()).unwrap(), fit.labels());
        assert_eq!(restored.posteriors(points.view()).unwrap(), fit.posteriors());
    }
}

#[test]
fn a_damaged_model_is_refused() {
    let model =
        GaussianMixture::new(2).fit(blobs((50, 3), 2, 5.0, 1).0.view()).unwrap().model().clone();
    let damages: [fn(State) -> State; 4] = [
        |state| state.with("family", String::from("VVV")),
        |state| state.with("width", 2_usize),
        |state| state.with("weights", vec![1.0_f64, 0.0]),
        |state| state.with("means", Array2::<f64>::zeros((2, 4))),
    ];
    for damage in damages {
        assert!(MixtureModel::from_state(&damage(model.to_state())).is_err());
    }
}

#[test]
fn em_never_lowers_the_likelihood() {
    for (seed, family) in (0..).zip(Covariance::ALL.iter().cycle().take(28)) {
        let (points, _) = blobs((400, 5), 4, 1.0, seed);
        let settings = GaussianMixture::new(3).covariance(*family).starts(1).seed(seed);
        let after = |steps| {
            let fit = settings.clone().tolerance(0.0).max_iterations(steps).fit(points.view());
            fit.unwrap().log_likelihood()
        };
        let heights: Vec<_> = (1..12).map(after).collect();
        assert!(heights.is_sorted_by(|a, b| b - a > -1e-7 * a.abs()), "{family}: {heights:?}");
        assert!(heights[10] > heights[0]);
    }
}

#[test]
fn collinear_and_constant_columns_change_nothing() {
    let (points, _) = blobs((600, 4), 3, 3.0, 2);
    let mixed = &points.slice(s![.., ..1]) * 3.0 + 100.0;
    let constant = Array2::from_elem((600, 1), 0.1);
    let wide = concatenate![Axis(1), constant, points, mixed, points];
    for family in Covariance::ALL {
        let settings = GaussianMixture::new(3).covariance(family).starts(2);
        let (plain, padded) = (settings.fit(points.view()).unwrap(), settings.fit(wide.view()));
        let padded = padded.unwrap();
        assert_eq!(padded.model().columns(), [1, 2, 3, 4]);
        assert!((padded.bic() / plain.bic() - 1.0).abs() < 1e-5, "{family}");
    }
}

#[test]
fn a_fit_that_ran_out_of_iterations_says_so() {
    let (points, _) = blobs((500, 3), 3, 0.5, 3);
    let fit = GaussianMixture::new(3).max_iterations(2).fit(points.view()).unwrap();
    assert_eq!((fit.converged(), fit.iterations()), (false, 2));
}

#[test]
fn a_fit_on_a_sample_labels_every_point() {
    let (points, truth) = blobs((5000, 8), 5, 6.0, 4);
    let fit = GaussianMixture::new(5).sample(300).fit(points.view()).unwrap();
    assert!(same_partition(fit.labels(), &truth));
    assert!(fit.posteriors().sum_axis(Axis(1)).iter().all(|sum| (sum - 1.0).abs() < 1e-5));
}

#[test]
fn the_thread_count_changes_no_bit() {
    let (points, _) = blobs((7000, 5), 4, 1.5, 5);
    for family in [Covariance::Eee, Covariance::Vvi, Covariance::Vev] {
        let settings = GaussianMixture::new(4).covariance(family).starts(3);
        let fit =
            |threads| on_threads(threads, || settings.fit(points.view()).unwrap().model().clone());
        assert_eq!(fit(1), fit(3));
    }
}

#[test]
fn one_start_by_merging_finds_the_groups() {
    use Start::{Agglomeration, Merged};
    for (count, start) in [(300, Agglomeration), (2300, Agglomeration), (300, Merged)] {
        let (points, truth) = blobs((count, 10), 4, 3.0, 6);
        let settings = GaussianMixture::new(4).start(start).starts(1);
        assert!(same_partition(settings.fit(points.view()).unwrap().labels(), &truth));
    }
}

#[test]
fn both_criteria_choose_the_model_that_made_the_points() {
    let (points, _) = blobs((450, 3), 3, 6.0, 7);
    for criterion in [Criterion::Bic, Criterion::Icl] {
        let settings = MixtureSelection::new(1..=4).mixture(GaussianMixture::default().starts(2));
        let selection = settings.criterion(criterion).fit(points.view()).unwrap();
        let model = selection.best().model();
        assert_eq!((model.weights().len(), model.family()), (3, Covariance::Eii));
        assert_eq!(selection.scores()[2 * 14].bic, Some(selection.best().bic()));
    }
}

#[test]
fn a_collapsed_component_is_reported_and_not_chosen() {
    let (mut points, _) = blobs((200, 3), 1, 0.0, 8);
    points.slice_mut(s![..20, ..]).fill(30.0);
    let settings = MixtureSelection::new([2]).covariances([Covariance::Vvv, Covariance::Eee]);
    let selection = settings.fit(points.view()).unwrap();
    assert_eq!(selection.scores()[0].bic, None);
    assert_eq!(selection.best().model().family(), Covariance::Eee);
}

#[test]
fn an_emptied_component_is_replaced() {
    let (points, truth) = blobs((600, 6), 3, 8.0, 9);
    // The third component starts between two groups, where no point is.
    let start = (0..600).map(|point| if point < 2 { 2 } else { point % 3 % 2 }).collect();
    let fit = GaussianMixture::new(3).fit_from(points.view(), &start).unwrap();
    assert!(same_partition(fit.labels(), &truth));
}

#[test]
fn a_distant_group_costs_no_precision() {
    let (points, truth) = blobs((900, 3), 3, 2.0, 10);
    let likelihood = |distance: f32| {
        let mut moved = points.clone();
        moved.slice_mut(s![..;3, ..]).mapv_inplace(|value| value + distance);
        let fit = GaussianMixture::new(3).tolerance(1e-8).fit_from(moved.view(), &truth).unwrap();
        assert!(!fit.is_singular());
        fit.log_likelihood()
    };
    assert!((likelihood(200.0) / likelihood(10.0) - 1.0).abs() < 1e-5);
}
