//! ARI and MRRE of MuST, with and without the image, beside GATE's.

use std::path::{Path, PathBuf};

use clap::Args;
use histotope::metrics::{Mrre, adjusted_rand_index};
use histotope::models::{Gate, Morphology, Must};
use histotope::preprocess::Pca;
use histotope::{Model, Monitor, Pipeline, Settings, Tissue};
use histotope_benches::{Result, median};
use ndarray::{Array2, Axis};

#[derive(Args)]
pub(crate) struct Options {
    /// Sections, with their images beside them and true labels, if any, in `obs["truth"]`.
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// MuST's settings.
    #[arg(long)]
    config: Option<PathBuf>,
    /// A folder that keeps each section's image features between runs.
    #[arg(long)]
    cache: Option<PathBuf>,
    /// Only the rows whose names contain this.
    #[arg(long, default_value = "")]
    only: String,
    /// Take MuST's MRRE on the components that are clustered, not on the fused embedding.
    #[arg(long)]
    components: bool,
    #[arg(long, default_value_t = 5)]
    seeds: u64,
}

impl Options {
    pub(crate) fn report(&self) -> Result {
        let text = self.config.as_ref().map(std::fs::read_to_string).transpose()?;
        let settings = Settings::from_toml(&text.unwrap_or_default(), Some(Model::Must))?;
        println!("| Section | Model | ARI | MRRE, logged | MRRE, scaled | MRRE, image |");
        println!("|---|---|--:|--:|--:|--:|");
        self.files.iter().try_for_each(|file| self.section(file, &settings))
    }

    fn section(&self, file: &Path, settings: &Settings) -> Result {
        let (tissue, name) = (histotope::io::read(file)?, file.file_stem().unwrap_or_default());
        let truth = tissue.spot_table().column("truth").ok().map(|column| column.to_labels());
        let features = self.features(&tissue, Path::new(name))?;
        let (logged, scaled) = (
            Gate::preprocessing().fit_transform(&tissue)?.1,
            Must::preprocessing().fit_transform(&tissue)?.1,
        );
        let image = Pca::new(50).fit_transform(features.select(Axis(0), &logged.spots).view())?.1;
        let originals = [logged.expression.to_dense(), scaled.expression.to_dense(), image];

        let must = Pipeline::from(settings.clone());
        let pictured = must.clone().image_features(features);
        let rows = [
            ("GATE", Pipeline::new().model(Model::Gate)),
            ("MuST, no image", must),
            ("MuST, with image", pictured),
        ];
        for (model, pipeline) in rows.into_iter().filter(|(model, _)| model.contains(&self.only)) {
            let pipeline = pipeline.domains(truth.as_ref().map_or(5, |truth| truth.group_count()));
            let mut columns = [const { Vec::new() }; 4];
            for seed in 0..self.seeds {
                let found = pipeline.clone().seed(seed).run(&tissue)?;
                let fused =
                    found.encoding.fusion.as_ref().filter(|_| !self.components).map(|it| &it.fused);
                let embedding = fused.unwrap_or(&found.encoding.embedding);
                columns[0].extend(
                    truth.as_ref().map(|it| adjusted_rand_index(it, &found.labels)).transpose()?,
                );
                for (column, original) in columns[1..].iter_mut().zip(&originals) {
                    let errors =
                        Mrre::new(10).sample(300).score(original.view(), embedding.view())?;
                    column.push(errors.mean());
                }
            }
            println!(
                "| {} | {model} | {} |",
                name.display(),
                columns.map(|it| summary(&it)).join(" | ")
            );
        }
        Ok(())
    }

    fn features(&self, tissue: &Tissue, name: &Path) -> Result<Array2<f32>> {
        let cached =
            self.cache.as_ref().map(|folder| folder.join(name).with_added_extension("npy"));
        if let Some(path) = cached.as_ref().filter(|path| path.exists()) {
            return Ok(ndarray_npy::read_npy(path)?);
        }
        let spots = Vec::from_iter(0..tissue.spot_count());
        let features = Morphology::new().features(tissue, &spots, &Monitor::default())?;
        cached.map(|path| ndarray_npy::write_npy(path, &features)).transpose()?;
        Ok(features)
    }
}

/// The median and the range.
fn summary(values: &[f64]) -> String {
    let extreme = |pick: fn(f64, f64) -> f64| values.iter().copied().reduce(pick);
    let range = extreme(f64::min).zip(extreme(f64::max));
    range
        .map(|(low, high)| format!("{:.3} ({low:.3}–{high:.3})", median(values)))
        .unwrap_or_default()
}
