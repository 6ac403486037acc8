//! MuST: its image features beside PyTorch's, the time of a run, and its quality on real sections.
//!
//! `cargo run --release -p histotope-benches --example must -- [features | run | quality FILE...]`

mod quality;

use clap::Parser;
use histotope::models::ResNet50;
use histotope::simulate::Simulation;
use histotope::{Model, Monitor, Pipeline};
use histotope_benches::{Contest, Result, best_seconds, write_array};
use ndarray::Array4;

#[derive(Parser)]
enum Task {
    /// Times ResNet-50 beside torchvision's, which is the default.
    Features,
    /// Times the pipeline on a simulated tissue.
    Run {
        #[arg(default_value_t = 100_000)]
        spots: usize,
    },
    /// Scores sections by ARI and MRRE.
    Quality(quality::Options),
}

fn main() -> Result {
    match if std::env::args_os().len() > 1 { Task::parse() } else { Task::Features } {
        Task::Features => features(),
        Task::Run { spots } => {
            let tissue = Simulation::new(spots).genes(3000).build()?;
            let pipeline = Pipeline::new().model(Model::Must).domains(tissue.truth.group_count());
            let (seconds, found) = best_seconds(|| pipeline.run(&tissue.tissue));
            let ari = histotope::metrics::adjusted_rand_index(&tissue.truth, &found?.labels)?;
            println!("{spots} spots: {seconds:.1} s, ARI {ari:.3}");
            Ok(())
        }
        Task::Quality(options) => options.report(),
    }
}

fn features() -> Result {
    let weights = ResNet50::pretrained_file(&Monitor::default())?;
    let (network, mut contest) = (ResNet50::open(&weights)?, Contest::new()?);
    let threads = rayon::current_num_threads();
    for (count, side) in [(8 * threads, 224), (98 * threads, 64)] {
        let level = |(image, y, x, colour)| ((image + x * y + 80 * colour) % 256) as f32 / 255.0;
        let (images, folder) =
            (Array4::from_shape_fn((count, side, side, 3), level), contest.size(count)?);
        write_array(folder, "images", images.view())?;
        std::fs::write(folder.join("weights.txt"), weights.as_os_str().as_encoded_bytes())?;
        network.features(images.view())?;
        contest.time(&format!("ResNet-50 at {side} pixels"), || network.features(images.view()))?;
    }
    contest.against("must.py")
}
