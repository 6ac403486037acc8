//! What was found in an input, for people to read.

use std::fmt;
use std::path::PathBuf;

use histotope_core::{Tissue, ValueKind, median};

use crate::Format;
use crate::error::listed;
use crate::origin::Origin;

/// What a tissue holds and where it came from. It displays as one fact a line.
///
/// ```
/// use histotope_core::ndarray::array;
/// use histotope_core::{SparseMatrix, Tissue};
///
/// let counts = SparseMatrix::from_dense(array![[3.0, 0.0], [0.0, 5.0]].view())?;
/// let summary = histotope_io::Summary::of(&Tissue::new(counts, array![[0.0, 0.0], [1.0, 0.0]])?);
/// assert_eq!((summary.spot_count, summary.gene_count), (2, 2));
/// assert!(summary.to_string().contains("counts"));
/// # Ok::<(), histotope_io::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Summary {
    /// The files or folders that were read; none for a tissue built in memory.
    pub inputs: Vec<InputSummary>,
    /// The number of spots.
    pub spot_count: usize,
    /// How many of them are marked as off the tissue.
    pub off_tissue_count: usize,
    /// The number of genes.
    pub gene_count: usize,
    /// The number of controls, other features, and genes that not all inputs share.
    pub other_feature_count: usize,
    /// What the values are.
    pub value_kind: ValueKind,
    /// The number of values that are stored.
    pub stored_value_count: usize,
    /// The median of the spots' totals.
    pub median_total: f64,
    /// The lowest and highest position on each axis.
    pub extent: Vec<(f64, f64)>,
    /// The sections.
    pub sections: Vec<SectionSummary>,
    /// The names of the spots' annotations.
    pub annotations: Vec<String>,
    /// What the reader chose or assumed.
    pub notes: Vec<String>,
}

/// One file or folder of a [`Summary`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct InputSummary {
    /// Its path, as it was given.
    pub path: PathBuf,
    /// Its format.
    pub format: Format,
    /// Where in it the expression was found.
    pub expression: String,
    /// Where in it the positions were found.
    pub coordinates: String,
}

/// One section of a [`Summary`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct SectionSummary {
    /// Its name.
    pub name: String,
    /// Its number of spots.
    pub spot_count: usize,
    /// The width and height of its image, if it has one.
    pub image: Option<(usize, usize)>,
}

impl Summary {
    /// Sums up `tissue`, in one pass over its values.
    pub fn of(tissue: &Tissue) -> Self {
        let origin = tissue.origin::<Origin>();
        let inputs = origin.into_iter().flat_map(|origin| &origin.inputs).map(|it| InputSummary {
            path: it.path.clone(),
            format: it.format,
            expression: it.values.clone(),
            coordinates: it.coordinates.clone(),
        });
        let sections = tissue.sections().names().iter().zip(tissue.sections().sizes());
        let sections = sections.map(|(name, spots)| SectionSummary {
            name: name.clone(),
            spot_count: spots,
            image: tissue.image(name).map(|histology| histology.image.size()),
        });
        let mut totals: Vec<_> = tissue.expression().rows().map(|row| row.sum()).collect();
        let positions = tissue.positions();
        let extent = positions.columns().into_iter().map(|axis| {
            axis.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &at| {
                (low.min(at), high.max(at))
            })
        });
        Self {
            inputs: inputs.collect(),
            spot_count: tissue.spot_count(),
            off_tissue_count: tissue.in_tissue().iter().filter(|&&inside| !inside).count(),
            gene_count: tissue.gene_count(),
            other_feature_count: origin
                .map_or(0, |origin| origin.features.len() - origin.genes.len()),
            value_kind: tissue.value_kind(),
            stored_value_count: tissue.expression().nnz(),
            median_total: median(&mut totals).unwrap_or_default(),
            extent: extent.collect(),
            sections: sections.collect(),
            annotations: tissue.spot_table().iter().map(|(name, _)| name.to_owned()).collect(),
            notes: tissue.notes().to_vec(),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut line =
            |name: &str, value: &dyn fmt::Display| writeln!(formatter, "{name:<13}{value}");
        let besides = |count: usize, what: &str| match count {
            0 => String::new(),
            _ => format!(", {count} {what}"),
        };
        for input in &self.inputs {
            line("input", &input.path.display())?;
            line("format", &input.format)?;
            line("expression", &input.expression)?;
            line("coordinates", &input.coordinates)?;
        }
        let off = besides(self.off_tissue_count, "of them off the tissue");
        line("spots", &format_args!("{}{off}", self.spot_count))?;
        line(
            "genes",
            &format_args!(
                "{}{}",
                self.gene_count,
                besides(self.other_feature_count, "other features")
            ),
        )?;
        let (kind, stored, total) = (self.value_kind, self.stored_value_count, self.median_total);
        line(
            "values",
            &format_args!("{kind}: {stored} stored, a median total of {total:.0} a spot"),
        )?;
        let spans: Vec<_> =
            self.extent.iter().map(|(low, high)| format!("{low:.2} to {high:.2}")).collect();
        line("extent", &spans.join(" × "))?;
        for SectionSummary { name, spot_count: spots, image } in &self.sections {
            let image =
                image.map(|(width, height)| format!("an image of {width} × {height} pixels"));
            let image = image.as_deref().unwrap_or("no image");
            line("section", &format_args!("{name:?}: {spots} spots, {image}"))?;
        }
        line("annotations", &listed(&self.annotations))?;
        self.notes.iter().try_for_each(|note| line("note", note))
    }
}
