//! What a result puts in its report.

use histotope_report::{Report, TissueMap};

use super::Output;
use crate::Result;
use crate::analyse::Analysed;

impl Output<'_> {
    pub(super) fn page(&self, map: &TissueMap, analysed: &Analysed) -> Result<String> {
        let found = self.found;
        let mut report = Report::new(map, &found.labels).settings(found.settings.to_toml()?);
        if let Some(title) = &self.title {
            report = report.title(title);
        }
        if let Some(confidence) = &found.confidence {
            report = report.confidence(confidence);
        }
        report = analysed.add_to_report(report);
        if let Some(modalities) = &analysed.modalities {
            for (figure, caption) in modalities.figures(map)? {
                report = report.figure(figure, caption);
            }
        }
        if let Some(stability) = &found.stability {
            report = report.domain_count("Stability", stability.curve(), stability.best());
        }
        let losses: Vec<_> = found
            .encoding
            .losses
            .iter()
            .map(|(name, values)| (name.as_str(), values.as_slice()))
            .collect();
        if !losses.is_empty() {
            report = report.losses(&losses);
        }
        report =
            self.scores.iter().fold(report, |report, (name, value)| report.score(name, *value));
        Ok(found.notes.iter().fold(report, |report, note| report.warning(note)).to_html()?)
    }
}
