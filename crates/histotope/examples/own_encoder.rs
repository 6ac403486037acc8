//! Puts an encoder of your own in the pipeline, which still preprocesses, builds the graph and clusters.
//!
//! `cargo run --release -p histotope --example own_encoder`

use histotope::core::{Persist, State};
use histotope::metrics::adjusted_rand_index;
use histotope::models::{self, Encoder, Encoding, FittedEncoder, Spots};
use histotope::preprocess::{Pca, PcaFit};
use histotope::simulate::Simulation;
use histotope::{Monitor, Pipeline, Seed};

/// Principal components, averaged over each spot and its neighbours.
#[derive(Debug)]
struct LocalMean {
    pca: Pca,
}

#[derive(Debug)]
struct FittedLocalMean {
    pca: PcaFit,
}

impl Encoder for LocalMean {
    fn name(&self) -> &str {
        "local-mean"
    }

    fn check(&self, _spots: usize) -> models::Result<()> {
        Ok(self.pca.check()?)
    }

    fn fit(
        &self,
        spots: &Spots,
        seed: Seed,
        monitor: &Monitor,
    ) -> models::Result<(Box<dyn FittedEncoder>, Encoding)> {
        let pca = self.pca.clone().seed(seed.0).fit(spots.expression())?;
        let fitted = FittedLocalMean { pca };
        let encoding = fitted.transform(spots, monitor)?;
        Ok((Box::new(fitted), encoding))
    }
}

impl FittedEncoder for FittedLocalMean {
    fn transform(&self, spots: &Spots, _monitor: &Monitor) -> models::Result<Encoding> {
        let components = self.pca.transform(spots.expression())?;
        let mut means = components.clone();
        for (spot, mut mean) in means.outer_iter_mut().enumerate() {
            let neighbours = spots.graph().neighbours(spot);
            neighbours.iter().for_each(|(neighbour, _)| mean += &components.row(neighbour));
            mean /= (neighbours.len() + 1) as f32;
        }
        Ok(Encoding::new(means))
    }
}

// `FittedPipeline::save` stores this, and `load_with` opens it again.
impl Persist for FittedLocalMean {
    fn to_state(&self) -> State {
        self.pca.to_state()
    }

    fn from_state(state: &State) -> histotope::core::Result<Self> {
        Ok(Self { pca: PcaFit::from_state(state)? })
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let simulated = Simulation::new(2000).genes(300).domains(4).build()?;
    let built_in = Pipeline::new().domains(4);
    let own = built_in.clone().own_encoder(LocalMean { pca: Pca::new(10).scale(true) });

    for (name, pipeline) in [("built-in", built_in), ("own", own)] {
        let found = pipeline.run(&simulated.tissue)?;
        println!(
            "{name} encoder: ARI {:.3}",
            adjusted_rand_index(&simulated.truth, &found.labels)?
        );
    }
    Ok(())
}
