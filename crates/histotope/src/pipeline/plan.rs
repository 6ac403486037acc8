//! What a run would do, in words.

use histotope_core::Tissue;

use super::{Layout, Pipeline};
use crate::Result;

impl Pipeline {
    /// The steps that [`run`](Self::run) would take on `tissue`, one on each line.
    /// It preprocesses and builds the graph, but neither embeds nor clusters.
    ///
    /// # Errors
    /// As [`check`](Self::check), or if one of those two stages fails.
    pub fn plan(&self, tissue: &Tissue) -> Result<String> {
        let settings = self.check(tissue)?;
        let (_, data) = settings.recipe().fit_transform(tissue)?;
        let layout = Layout::new(tissue, data.spots, &settings)?;
        let (spots, sections) = (layout.spots.len(), layout.sections.group_count());
        let degree = 2.0 * layout.graph.edge_count() as f64 / spots as f64;
        let count =
            settings.domains.map_or("the most stable number of".into(), |count| count.to_string());
        let method =
            if self.own_clusterer.is_some() { "your clusterer" } else { settings.clusterer.name() };

        let mut steps = vec![format!(
            "keep {spots} of {} spots and {} of {} genes",
            tissue.spot_count(),
            data.genes.len(),
            tissue.gene_count()
        )];
        steps.push(match tissue.value_kind() {
            kind if kind.is_linear() => format!("normalise the {kind}"),
            kind => format!("take the {kind} as they are"),
        });
        steps.push(format!("join each spot to {degree:.1} neighbours on average"));
        steps.push(format!("embed the spots by {}", self.encoder(&settings).name()));
        steps.extend(
            (sections > 1).then(|| format!("remove batch effects between the {sections} sections")),
        );
        steps.push(format!("find {count} domains by {method}"));
        steps.extend(
            (settings.refine == Some(true))
                .then(|| "smooth the labels by a vote among neighbours".into()),
        );
        let gibibytes = self.memory(tissue)? as f64 / f64::from(1 << 30);
        steps.push(format!("take about {gibibytes:.1} GiB of memory"));
        Ok(steps.iter().map(|step| format!("  {step}")).collect::<Vec<_>>().join("\n"))
    }
}
