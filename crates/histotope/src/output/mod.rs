//! The files of a result.

mod anndata;
mod files;
mod page;
mod plots;
mod staging;

use std::path::Path;

use histotope_core::{Column, Monitor, Table, Tissue};
pub use histotope_io::REPLACING;
use histotope_io::{check_output, write_atomically, write_csv, write_h5ad, write_parquet};
use histotope_preprocess::LogNormalised;
use histotope_report::TissueMap;

pub(crate) use self::anndata::FORMAT_VERSION;
use self::files::check_writable;
pub(crate) use self::files::{create_folder, file_error, remove_file};
use self::staging::Staging;
use crate::analyse::{Analysed, Modalities};
use crate::error::unless_cancelled;
use crate::{Domains, FittedPipeline, Result, Scores};

/// The key of the embedding in `obsm`.
pub const EMBEDDING: &str = "X_histotope";

/// The annotated input.
pub const RESULT: &str = "result.h5ad";
/// The results for each spot, as a table.
pub const SPOTS: &str = "spots.parquet";
/// The marker genes of each domain.
pub const MARKERS: &str = "markers.parquet";
/// The same, for a spreadsheet.
pub const MARKERS_CSV: &str = "markers.csv";
/// The interactive report.
pub const REPORT: &str = "report.html";
/// A picture of the domains.
pub const PICTURE: &str = "domains.png";
/// The folder for the plots that an [`Analysis`](crate::Analysis) asks for.
pub const PLOTS: &str = "plots";

/// Writes a folder with every file of a result. They are written aside, and take the place of
/// an earlier result only when all are whole.
///
/// ```
/// use histotope::output::Output;
/// use histotope::{Pipeline, simulate::Simulation};
///
/// let tissue = Simulation::new(400).genes(100).build()?.tissue;
/// let found = Pipeline::new().domains(4).run(&tissue)?;
/// # let folder = tempfile::tempdir()?;
/// # let folder = folder.path();
/// Output::new(&tissue, &found).title("Simulated cortex").write(folder)?;
/// assert!(folder.join("report.html").exists());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Output<'a> {
    tissue: &'a Tissue,
    found: &'a Domains,
    pub(crate) title: Option<String>,
    pub(crate) scores: Vec<(String, f64)>,
    /// Those of a stored result, whose model is not at hand.
    pub(crate) modalities: Option<Modalities>,
    monitor: Monitor,
}

impl<'a> Output<'a> {
    /// The output for the domains `found` in `tissue`.
    pub fn new(tissue: &'a Tissue, found: &'a Domains) -> Self {
        let (scores, monitor) = (Vec::new(), Monitor::default());
        Self { tissue, found, title: None, scores, modalities: None, monitor }
    }

    /// Sets the heading of the report.
    #[must_use]
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: Some(title.into()), ..self }
    }

    /// Sets the scores that are stored and shown.
    #[must_use]
    pub fn scores(self, scores: Scores) -> Self {
        Self { scores: scores.iter().map(|(name, value)| (name.into(), value)).collect(), ..self }
    }

    /// Reports progress to `monitor`. If that is cancelled before [`REPLACING`], no file changes.
    #[must_use]
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Checks that `folder` can be written, and that this would replace none of the tissue's inputs.
    /// Call it before a long run, to fail early.
    ///
    /// # Errors
    /// If either does not hold.
    pub fn check(tissue: &Tissue, folder: impl AsRef<Path>) -> Result<()> {
        let folder = folder.as_ref();
        check_writable(folder)?;
        let files = [RESULT, SPOTS, MARKERS, MARKERS_CSV, REPORT, PICTURE];
        Ok(files.into_iter().try_for_each(|name| check_output(tissue, folder.join(name)))?)
    }

    /// Writes the files into `folder`, in place of those of an earlier result, whose plots are
    /// removed. A saved pipeline is left alone.
    ///
    /// # Errors
    /// As [`check`](Self::check), or if the domains are not this tissue's or a file cannot be written.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<()> {
        self.write_new(folder.as_ref(), None, |_| Ok(()))
    }

    /// Like [`write`](Self::write), but also puts `fitted`, or nothing, in the place of a pipeline
    /// that was saved into `folder`. A result thus never lies beside another's pipeline.
    ///
    /// # Errors
    /// As [`write`](Self::write).
    pub fn replace(&self, folder: impl AsRef<Path>, fitted: Option<&FittedPipeline>) -> Result<()> {
        self.write_new(folder.as_ref(), fitted, FittedPipeline::remove_from)
    }

    fn write_new(
        &self,
        folder: &Path,
        fitted: Option<&FittedPipeline>,
        remove_more: fn(&Path) -> Result<()>,
    ) -> Result<()> {
        let tissue = self.tissue;
        Self::check(tissue, folder)?;
        let clear = || plots::remove(tissue, folder).and_then(|()| remove_more(folder));
        let store = |analysed: &Analysed, aside: &Path| {
            write_h5ad(tissue, &analysed.add_to(self.additions()?)?, aside.join(RESULT))?;
            fitted.map_or(Ok(()), |fitted| fitted.save(aside))
        };
        self.write_with(folder, self.spot_table()?, store, |_, staging| {
            self.monitor.report(REPLACING, 0, 1)?;
            staging.commit(tissue, clear)
        })
    }

    /// Analyses the domains and writes every file aside, but for the h5ad. `store` can add files
    /// there meanwhile, and `conclude` is given them all when they are whole.
    pub(crate) fn write_with(
        &self,
        folder: &Path,
        spots: Table,
        store: impl FnOnce(&Analysed, &Path) -> Result<()> + Send,
        conclude: impl FnOnce(&Analysed, Staging) -> Result<()>,
    ) -> Result<()> {
        let tissue = self.tissue;
        self.monitor.report("analysing", 0, 1)?;
        let expression = LogNormalised::of(tissue)?;
        let analysed = Analysed::new(tissue, self.found, &expression, &self.monitor);
        let mut analysed = unless_cancelled(&self.monitor, analysed)?;
        analysed.modalities = analysed.modalities.or_else(|| self.modalities.clone());
        self.monitor.report("writing the results", 0, 1)?;
        let staging = Staging::inside(folder)?;
        let folder = staging.path();
        let data = || {
            store(&analysed, folder)?;
            write_parquet(&analysed.add_to_table(spots)?, folder.join(SPOTS))?;
            let table = analysed.markers.to_table(tissue.gene_names())?;
            write_parquet(&table, folder.join(MARKERS))?;
            Ok(write_csv(&table, folder.join(MARKERS_CSV))?)
        };
        let pictures = || {
            let map = TissueMap::new(tissue)?;
            let picture = map.domains(&self.found.labels)?.to_png()?;
            write_atomically(folder.join(PICTURE), |file| file.write_all(&picture))?;
            analysed.write_plots(&map, folder)?;
            let page = self.page(&map, &analysed)?;
            Ok(write_atomically(folder.join(REPORT), |file| file.write_all(page.as_bytes()))?)
        };
        let (data, pictures): (Result<()>, Result<()>) = rayon::join(data, pictures);
        data.and(pictures)?;
        conclude(&analysed, staging)
    }

    /// The columns that the result adds for each spot.
    fn spot_columns(&self) -> Result<Table> {
        let mut table = Table::new(self.tissue.spot_count());
        table.insert("domain", Column::Category(self.found.labels.clone()))?;
        if let Some(confidence) = &self.found.confidence {
            table.insert(
                "domain_confidence",
                Column::Float(confidence.iter().map(|&value| value.into()).collect()),
            )?;
        }
        if let Some(subspaces) = &self.found.encoding.subspaces {
            table.insert(
                "subspace",
                Column::Category(subspaces.labels.scatter(&self.found.spots, table.row_count())?),
            )?;
        }
        Ok(table)
    }

    pub(crate) fn spot_table(&self) -> Result<Table> {
        let mut table = Table::new(self.tissue.spot_count());
        table.insert("spot", Column::Text(self.tissue.spot_names().to_vec()))?;
        table.insert("section", Column::Category(self.tissue.sections().clone()))?;
        for (axis, values) in ["x", "y", "z"].into_iter().zip(self.tissue.positions().columns()) {
            table.insert(axis, Column::Float(values.to_vec()))?;
        }
        self.spot_columns()?
            .iter()
            .try_for_each(|(name, column)| table.insert(name, column.clone()))?;
        for (index, values) in self.found.embedding().columns().into_iter().enumerate() {
            table.insert(
                format!("embedding_{index}"),
                Column::Float(values.iter().map(|&value| value.into()).collect()),
            )?;
        }
        Ok(table)
    }
}
