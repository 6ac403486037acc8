//! The options that set up a pipeline.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use histotope::models::{Device, MustPreset, StmsgalPreset};
use histotope::{Method, Model, Pipeline, Seed, Settings};

use crate::Result;
use crate::analyse::AnalysisOptions;
use crate::image::ImageOptions;
use crate::input::InputOptions;

/// A parser that offers the given names in help and completions.
pub(crate) fn one_of<T: Copy + Send + Sync + 'static>(
    choices: impl IntoIterator<Item = (&'static str, T)>,
) -> impl TypedValueParser<Value = T> {
    let choices: Vec<_> = choices.into_iter().collect();
    PossibleValuesParser::new(choices.iter().map(|&(name, _)| name)).try_map(move |given| {
        choices
            .iter()
            .find(|(name, _)| *name == given)
            .map(|&(_, choice)| choice)
            .ok_or("unknown name")
    })
}

/// The memory that a command may use.
#[derive(Args)]
pub(crate) struct MemoryOption {
    /// Refuse work that is estimated to need more memory [default: what is free]
    #[arg(long = "memory", value_name = "GIB", value_parser = gibibytes)]
    pub(crate) bytes: Option<u64>,
}

fn gibibytes(given: &str) -> std::result::Result<u64, &'static str> {
    let number = given.parse().ok().filter(|&number: &f64| number > 0.0);
    Ok((number.ok_or("expected a number above 0")? * f64::from(1 << 30)) as u64)
}

const DEVICES: [(&str, Device); 3] =
    [("cpu", Device::Cpu), ("cuda", Device::Cuda), ("metal", Device::Metal)];

const STMSGAL_PRESETS: [(&str, StmsgalPreset); 6] = [
    ("dlpfc", StmsgalPreset::Dlpfc),
    ("breast-cancer", StmsgalPreset::BreastCancer),
    ("mouse-brain", StmsgalPreset::MouseBrain),
    ("dcis", StmsgalPreset::Dcis),
    ("visual-cortex", StmsgalPreset::VisualCortex),
    ("embryo", StmsgalPreset::Embryo),
];

const MUST_PRESETS: [(&str, MustPreset); 8] = [
    ("early-embryo", MustPreset::EarlyEmbryo),
    ("late-embryo", MustPreset::LateEmbryo),
    ("stereo-seq-bulb", MustPreset::StereoSeqBulb),
    ("dlpfc", MustPreset::Dlpfc),
    ("coronal-brain", MustPreset::CoronalBrain),
    ("sagittal-brain", MustPreset::SagittalBrain),
    ("hippocampus", MustPreset::Hippocampus),
    ("slide-seq-bulb", MustPreset::SlideSeqBulb),
];

/// How an embedding is divided.
#[derive(Args)]
pub(crate) struct ClusterOptions {
    /// The number of domains [default: chosen by stability]
    #[arg(long, value_name = "K")]
    domains: Option<usize>,

    /// How the embedding is divided [default: consensus]
    #[arg(long, value_parser = one_of(Method::ALL.iter().map(|&it| (it.name(), it))))]
    clusterer: Option<Method>,

    /// The source of every random choice [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Further settings; options take the place of what it says
    #[arg(long, value_name = "FILE.toml")]
    config: Option<PathBuf>,

    #[command(flatten)]
    analysis: AnalysisOptions,
}

impl ClusterOptions {
    pub(crate) fn settings(&self, model: Option<Model>) -> Result<Settings> {
        let mut settings = match &self.config {
            None => Settings::from_toml("", model)?,
            Some(path) => {
                let read = || -> Result<_> {
                    Ok(Settings::from_toml(&std::fs::read_to_string(path)?, model)?)
                };
                read().map_err(|cause| format!("{}: {cause}", path.display()))?
            }
        };
        settings.domains = self.domains.or(settings.domains);
        settings.clusterer = self.clusterer.unwrap_or(settings.clusterer);
        settings.seed = self.seed.map_or(settings.seed, Seed);
        self.analysis.extend(&mut settings.analysis);
        Ok(settings)
    }
}

/// The whole pipeline.
#[derive(Args)]
pub(crate) struct PipelineOptions {
    /// How spots are embedded [default: diffusion]
    #[arg(long, value_parser = one_of(Model::ALL.iter().map(|&it| (it.name(), it))))]
    model: Option<Model>,

    #[command(flatten)]
    cluster: ClusterOptions,

    /// Where a neural model is trained [default: cpu]
    #[arg(long, value_parser = one_of(DEVICES))]
    device: Option<Device>,

    #[command(flatten)]
    memory: MemoryOption,

    /// The paper's radius, λ and α of the model stmsgal for one of its data sets
    #[arg(long, value_name = "NAME", value_parser = one_of(STMSGAL_PRESETS))]
    stmsgal_preset: Option<StmsgalPreset>,

    /// The paper's settings of the model must for one of its data sets
    #[arg(long, value_name = "NAME", value_parser = one_of(MUST_PRESETS))]
    must_preset: Option<MustPreset>,

    #[command(flatten)]
    image: ImageOptions,
}

impl PipelineOptions {
    pub(crate) fn build(&self, input: &InputOptions) -> Result<Pipeline> {
        let mut settings = self.cluster.settings(self.model)?;
        self.image.apply(&input.images, &mut settings)?;
        if let Some(preset) = self.stmsgal_preset {
            if settings.model != Model::Stmsgal {
                return Err("--stmsgal-preset has no effect without --model stmsgal".into());
            }
            settings.stmsgal = settings.stmsgal.preset(preset);
            settings.graph = Some(preset.neighbourhood());
        }
        if let Some(preset) = self.must_preset {
            if settings.model != Model::Must {
                return Err("--must-preset has no effect without --model must".into());
            }
            settings.must = settings.must.preset(preset);
        }
        if let Some(device) = self.device {
            device.check()?;
            if device != Device::Cpu && settings.model == Model::Diffusion {
                return Err(
                    "--device has no effect on the model diffusion, which runs on the CPU".into()
                );
            }
            settings.set_device(device);
        }
        Ok(self.memory.bytes.into_iter().fold(settings.into(), Pipeline::memory_limit))
    }
}
