//! The options that say what to read.

use std::path::PathBuf;

use clap::Args;
use histotope::Tissue;
use histotope::core::ValueKind;
use histotope::io::{Format, Reader, Stored};
use histotope::output::RESULT;

use crate::Result;
use crate::image::ImageFiles;
use crate::options::one_of;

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
    #[arg(long, help_heading = "Reading", value_parser = one_of(ValueKind::ALL.iter().map(|&it| (it.name(), it))))]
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
