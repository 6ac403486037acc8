//! Long steps stop when their monitor says so.

use histotope_core::{Labels, Monitor};
use histotope_preprocess::{Harmony, Pca, Preprocessing, Solver};

use crate::{counts, sparse, tissue_of};

#[test]
fn every_long_step_stops_but_an_earlier_fit_stays_usable() {
    let (values, monitor) = (counts(300), Monitor::default());
    let sections: Labels = (0..values.nrows()).map(|spot| spot % 2).collect();
    let harmony = Harmony::new().monitor(monitor.clone());
    let (earlier, _) = harmony.fit_transform(values.view(), &sections).unwrap();
    monitor.cancel();
    let pca = |solver| Pca::new(3).solver(solver).monitor(monitor.clone()).fit(&sparse(&values));
    for fault in [
        Preprocessing::new().monitor(monitor.clone()).fit_transform(&tissue_of(&values)).err(),
        pca(Solver::Gram).err(),
        pca(Solver::Operator).err(),
        harmony.fit_transform(values.view(), &sections).err(),
    ] {
        assert_eq!(fault.unwrap().to_string(), "cancelled");
    }
    assert!(earlier.transform(values.view(), &sections).is_ok());
}
