//! Further analyses of a result that was written earlier.

use std::path::{Path, PathBuf};

use histotope_cluster::Stability;
use histotope_core::ndarray::Axis;
use histotope_core::{Column, Labels, Monitor, Tissue, check};
use histotope_io::{Additions, Element, Stored, update_h5ad};
use histotope_models::{Encoding, Error as ModelError};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Analysed, Analysis, Modalities};
use crate::error::unless_cancelled;
use crate::output::{EMBEDDING, FORMAT_VERSION, Output, RESULT};
use crate::{Domains, Error, FittedPipeline, Result, Settings};

/// The folder of an earlier result, to which analyses can be added without finding the domains again.
///
/// ```
/// use histotope::output::{Output, RESULT};
/// use histotope::{Pipeline, StoredResult, simulate::Simulation};
///
/// # let folder = tempfile::tempdir()?;
/// # let folder = folder.path();
/// # let tissue = Simulation::new(400).genes(100).build()?.tissue;
/// # Output::new(&tissue, &Pipeline::new().domains(4).run(&tissue)?).write(folder)?;
/// let tissue = histotope::io::read(folder.join(RESULT))?;
/// let mut result = StoredResult::open(&tissue, folder)?;
/// result.analysis_mut().paga = true;
/// result.update()?;
/// assert!(histotope::io::Stored::open(folder.join(RESULT))?.contains("uns/paga"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct StoredResult<'a> {
    tissue: &'a Tissue,
    folder: PathBuf,
    found: Domains,
    modalities: Option<Modalities>,
    /// `uns["histotope"]`.
    record: Element,
    monitor: Monitor,
}

impl<'a> StoredResult<'a> {
    /// Opens the result in `folder`. `tissue` is what was read from its `result.h5ad`.
    ///
    /// # Errors
    /// If that file is no result of this program, is of a later format, or has other spots than `tissue`.
    pub fn open(tissue: &'a Tissue, folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref().to_owned();
        let stored = Stored::open(folder.join(RESULT))?;
        let record = stored.element("uns/histotope")?;
        if let Some(found) = field(&record, "format_version").filter(|&it| it > FORMAT_VERSION) {
            return Err(Error::LaterResult {
                file: folder.join(RESULT),
                found,
                known: FORMAT_VERSION,
            });
        }
        let found = restore(tissue, &stored, &record)?;
        let modalities = Modalities::stored(tissue, &stored, &found);
        Ok(Self { tissue, folder, found, modalities, record, monitor: Monitor::default() })
    }

    /// Reports progress to `monitor`. An update that it cancels changes no file.
    #[must_use]
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// The steps that the result has, to which more can be added.
    pub fn analysis_mut(&mut self) -> &mut Analysis {
        &mut self.found.settings.analysis
    }

    /// Runs every step, stores the results in `result.h5ad`, and writes the tables, the report and
    /// the plots afresh. The domains stay as they are.
    ///
    /// # Errors
    /// As [`Analysis::check_against`], or if a file cannot be written or the monitor is cancelled.
    pub fn update(mut self) -> Result<()> {
        let analysis = &self.found.settings.analysis;
        analysis.check_against(self.tissue, Some(self.found.labels.group_count()))?;
        if let Element::Group(entries) = &mut self.record {
            entries.insert("analysis".into(), json!(analysis).into());
        }
        if !analysis.genes.is_empty() {
            self.restore_denoising()?;
        }
        let mut output = Output::new(self.tissue, &self.found).monitor(self.monitor.clone());
        output.title = field(&self.record, "title");
        let scores: Option<std::collections::BTreeMap<_, _>> = field(&self.record, "scores");
        output.scores = scores.into_iter().flatten().collect();
        output.modalities = self.modalities.clone();
        let mut spots = output.spot_table()?;
        // A lone section is named after its file, which is now the result's.
        if let Some(name) = field::<String>(&self.record, "section") {
            spots.insert("section", Column::Category(Labels::uniform(spots.row_count(), name)))?;
        }
        if let Ok(subspaces) = self.tissue.spot_table().column("subspace") {
            spots.insert("subspace", subspaces.clone())?;
        }
        // The h5ad is replaced where it lies, so it has to wait until the other files are whole.
        let nothing_more = |_: &Analysed, _: &Path| Ok(());
        output.write_with(&self.folder, spots, nothing_more, |analysed, staging| {
            let record = Additions::new().result(true).uns("histotope", self.record.clone());
            let updated = update_h5ad(self.tissue, &analysed.add_to(record)?, &self.monitor);
            unless_cancelled(&self.monitor, updated.map_err(Error::from))?;
            staging.commit(self.tissue, || Ok(()))
        })
    }

    /// Takes the reconstruction from the pipeline saved beside the result, if it is the result's model.
    fn restore_denoising(&mut self) -> Result<()> {
        if !FittedPipeline::is_in(&self.folder) {
            return Ok(());
        }
        let fitted = FittedPipeline::load(&self.folder)?.monitor(self.monitor.clone());
        let applied = match fitted.apply(self.tissue) {
            // The result does not hold the image that the model needs.
            Err(Error::Models(ModelError::NoImage { .. } | ModelError::NoImageFeatures)) => {
                return Ok(());
            }
            applied => applied?,
        };
        if applied.settings.model == self.found.settings.model && applied.spots == self.found.spots
        {
            (self.found.encoding.denoised, self.found.genes) =
                (applied.encoding.denoised, applied.genes);
        }
        Ok(())
    }
}

fn field<T: DeserializeOwned>(record: &Element, path: &str) -> Option<T> {
    serde_json::from_value(record.get(path)?.to_json()).ok()
}

fn restore(tissue: &Tissue, stored: &Stored, record: &Element) -> Result<Domains> {
    let (table, embedding) = (tissue.spot_table(), stored.obsm(EMBEDDING)?);
    check::length("rows in the embedding", embedding.nrows(), tissue.spot_count())?;
    let labels = with_empty_domains(table.column("domain")?.to_labels(), record);
    let spots: Vec<_> = (0..labels.len()).filter(|&spot| labels.get(spot).is_some()).collect();

    let mut encoding = Encoding::new(embedding.select(Axis(0), &spots));
    encoding.losses = field(record, "losses").unwrap_or_default();
    if let Ok(Element::Sparse(attention)) = stored.element("obsp/histotope_attention") {
        encoding.attention = Some(attention.select_rows(&spots)?.select_columns(&spots)?);
    }
    let confidence = match table.column("domain_confidence") {
        Ok(Column::Float(values)) => Some(values.iter().map(|&value| value as f32).collect()),
        _ => None,
    };
    let counts: Vec<usize> = field(record, "stability/domains").unwrap_or_default();
    let scores: Vec<f64> = field(record, "stability/scores").unwrap_or_default();
    Ok(Domains {
        labels,
        confidence,
        stability: Stability::from_curve(counts.into_iter().zip(scores).collect()),
        encoding,
        spots,
        genes: Vec::new(),
        gene_importance: None,
        missing_genes: Vec::new(),
        notes: field(record, "notes").unwrap_or_default(),
        settings: settings(record)?,
    })
}

/// Puts back the domains without spots, so that the others keep their places and colours.
fn with_empty_domains(labels: Labels, record: &Element) -> Labels {
    let all = field(record, "domain_names").and_then(|names: Vec<String>| {
        let place = |name| names.iter().position(|known| known == name);
        let places: Vec<_> = labels.names().iter().map(place).collect::<Option<_>>()?;
        Labels::new(labels.iter().map(|group| Some(places[group?])), names).ok()
    });
    all.unwrap_or(labels)
}

/// The settings among the entries of the record.
fn settings(record: &Element) -> Result<Settings> {
    let defaults = json!(Settings::default());
    let names = defaults.as_object().into_iter().flat_map(|defaults| defaults.keys());
    let given: Value = names.filter_map(|name| Some((name, record.get(name)?.to_json()))).collect();
    serde_json::from_value(given).map_err(|cause| Error::Settings(format!("in {RESULT}, {cause}")))
}
