use histotope::cluster::Clusterer;
use histotope::core::{Persist, State};
use histotope::models::{self, Encoder, Encoding, FittedEncoder, Spots};
use histotope::ndarray::ArrayView2;
use histotope::{FittedPipeline, Labels, Monitor, Seed};

use crate::support::{pipeline, simulated};

/// Embeds each spot at its position.
#[derive(Debug)]
struct Positions;

impl Encoder for Positions {
    fn name(&self) -> &str {
        "positions"
    }

    fn check(&self, _: usize) -> models::Result<()> {
        Ok(())
    }

    fn fit(
        &self,
        spots: &Spots,
        _: Seed,
        monitor: &Monitor,
    ) -> models::Result<(Box<dyn FittedEncoder>, Encoding)> {
        Ok((Box::new(Self), self.transform(spots, monitor)?))
    }
}

impl FittedEncoder for Positions {
    fn transform(&self, spots: &Spots, _: &Monitor) -> models::Result<Encoding> {
        Ok(Encoding::new(spots.positions().mapv(|value| value as f32)))
    }
}

impl Persist for Positions {
    fn to_state(&self) -> State {
        State::new()
    }

    fn from_state(_: &State) -> histotope::core::Result<Self> {
        Ok(Self)
    }
}

/// Puts the first spots in one cluster, the next in another, and leaves out the last `missing`.
#[derive(Debug)]
struct InOrder {
    missing: usize,
}

impl Clusterer for InOrder {
    fn cluster(
        &self,
        embedding: ArrayView2<f32>,
        clusters: usize,
        _: Seed,
    ) -> histotope::cluster::Result<Labels> {
        let spots = embedding.nrows();
        Ok(Labels::numbered(
            (0..spots - self.missing).map(|spot| spot * clusters / spots),
            clusters,
        )?)
    }
}

#[test]
fn an_own_encoder_runs_and_is_saved() {
    let (tissue, folder) = (simulated().tissue, tempfile::tempdir().unwrap());
    let (fitted, found) = pipeline().own_encoder(Positions).fit(&tissue).unwrap();
    assert_eq!(found.embedding(), tissue.positions().mapv(|value| value as f32));

    fitted.save(&folder).unwrap();
    assert!(FittedPipeline::load(&folder).unwrap_err().to_string().contains("\"positions\""));
    let loaded = FittedPipeline::load_with::<Positions>(&folder).unwrap();
    assert_eq!(loaded.apply(&tissue).unwrap().labels, fitted.apply(&tissue).unwrap().labels);
}

#[test]
fn an_own_clusterer_runs_and_is_held_to_its_contract() {
    let tissue = simulated().tissue;
    let labels = pipeline().own_clusterer(InOrder { missing: 0 }).run(&tissue).unwrap().labels;
    assert_eq!((labels.get(0), labels.get(899)), (Some(0), Some(3)));
    assert!(pipeline().own_clusterer(InOrder { missing: 1 }).run(&tissue).is_err());
}
