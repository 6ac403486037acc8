//! The options that several commands share.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use histotope::core::ValueKind;
use histotope::io::{Format, Reader, Stored};
use histotope::models::{Device, MustPreset, StmsgalPreset};
use histotope::output::RESULT;
use histotope::{Method, Model, Seed, Settings, Tissue};

use crate::Result;
use crate::analyse::AnalysisOptions;
use crate::image::{ImageFiles, ImageOptions};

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

const VALUE_KINDS: [(&str, ValueKind); 4] = [
    ("counts", ValueKind::Counts),
    ("abundances", ValueKind::Abundances),
    ("logged", ValueKind::Logged),
    ("scaled", ValueKind::Scaled),
];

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

/// What to read, and how.
#[derive(Args)]
pub(crate) struct InputOptions {
    /// Files or vendor folders; each is a section
    #[arg(required = true, value_name = "INPUT")]
    pub(crate) inputs: Vec<PathBuf>,

    /// The column that divides an input into sections
    #[arg(long, value_name = "COLUMN", help_heading = "Reading")]
    pub(crate) sample_key: Option<String>,

    /// The format [default: recognised]
    #[arg(long, help_heading = "Reading", value_parser = one_of(Format::ALL.iter().map(|&it| (it.name(), it))))]
    format: Option<Format>,

    /// Where the positions are: a key of obsm, or columns as in "x,y"
    #[arg(long, value_name = "KEY", help_heading = "Reading")]
    coordinates: Option<String>,

    /// The matrix of an AnnData: X, raw or a layer [default: the one with counts]
    #[arg(long, value_name = "NAME", help_heading = "Reading")]
    layer: Option<String>,

    /// What the values are [default: told from the values]
    #[arg(long, help_heading = "Reading", value_parser = one_of(VALUE_KINDS))]
    values: Option<ValueKind>,

    /// The side of a bin: µm for Visium HD, DNA nanoballs for Stereo-seq
    #[arg(long, value_name = "N", help_heading = "Reading")]
    bin_size: Option<u32>,

    /// The table of a SpatialData store that has several
    #[arg(long, value_name = "NAME", help_heading = "Reading")]
    table: Option<String>,

    /// A table of positions, joined by barcode
    #[arg(long, value_name = "FILE", help_heading = "Reading")]
    positions: Option<PathBuf>,

    /// A table of annotations, such as true labels or sample names, joined by barcode
    #[arg(long, value_name = "FILE", help_heading = "Reading")]
    side_table: Vec<PathBuf>,

    #[command(flatten)]
    pub(crate) images: ImageFiles,
}

impl InputOptions {
    pub(crate) fn read(&self) -> Result<Tissue> {
        let mut reader = Reader::new();
        reader.format = self.format;
        reader.sample_key.clone_from(&self.sample_key);
        reader.coordinates.clone_from(&self.coordinates);
        reader.layer.clone_from(&self.layer);
        reader.values = self.values;
        reader.bin_size = self.bin_size;
        reader.table.clone_from(&self.table);
        reader.positions.clone_from(&self.positions);
        reader.side_tables.clone_from(&self.side_table);
        self.images.attach_to(reader.read_all(&self.inputs)?)
    }

    /// Takes the folder of an earlier run to mean its h5ad.
    pub(crate) fn enter_results(&mut self) {
        for input in self.inputs.iter_mut().filter(|input| input.join(RESULT).is_file()) {
            input.push(RESULT);
        }
    }

    /// The one input as a stored AnnData, for what a tissue does not hold.
    pub(crate) fn stored(&self) -> Result<Stored> {
        match &self.inputs[..] {
            [only] => Ok(Stored::open(only)?),
            inputs => {
                Err(format!("an embedding is read from one file, not {}", inputs.len()).into())
            }
        }
    }

    /// The inputs' names, as a heading.
    pub(crate) fn title(&self) -> String {
        let names = self
            .inputs
            .iter()
            .filter_map(|path| path.file_name())
            .map(|name| name.to_string_lossy());
        match &names.collect::<Vec<_>>()[..] {
            [] => "Spatial domains".into(),
            [first, rest @ ..] if rest.len() > 2 => format!("{first} and {} more", rest.len()),
            names => names.join(", "),
        }
    }
}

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
    pub(crate) fn settings(&self, input: &InputOptions) -> Result<Settings> {
        let mut settings = self.cluster.settings(self.model)?;
        self.image.apply(&input.images, &mut settings)?;
        if let Some(preset) = self.stmsgal_preset {
            if settings.model != Model::Stmsgal {
                return Err("--stmsgal-preset has no effect without --model stmsgal".into());
            }
            let paper = preset.model();
            settings.stmsgal.weights.self_expression = paper.weights.self_expression;
            settings.stmsgal.gate.alpha = paper.gate.alpha;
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
            settings.set_device(device);
        }
        Ok(settings)
    }
}
