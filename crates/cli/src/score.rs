//! `histotope score`.

use clap::Args;
use histotope::Scores;
use histotope::output::EMBEDDING;

use crate::Result;
use crate::options::InputOptions;
use crate::terminal::say;

#[derive(Args)]
pub(crate) struct Score {
    /// The column of labels to score
    #[arg(long, value_name = "COLUMN", default_value = "domain")]
    labels: String,

    /// A column of true labels, for ARI, NMI, AMI, homogeneity and completeness
    #[arg(long, value_name = "COLUMN")]
    truth: Option<String>,

    /// A key of obsm, for Davies-Bouldin, Calinski-Harabasz, S_Dbw, silhouette and MRRE
    /// [default: X_histotope, if there is one]
    #[arg(long, value_name = "KEY")]
    embedding: Option<String>,

    #[command(flatten)]
    input: InputOptions,
}

impl Score {
    pub(crate) fn execute(self) -> Result {
        let tissue = self.input.read()?;
        let column = |name: &str| tissue.spot_table().column(name).map(|column| column.to_labels());
        let labels = column(&self.labels)?;
        let mut scores = Scores::new();
        if let Some(truth) = &self.truth {
            scores = scores.agreement(&column(truth)?, &labels)?;
        }
        scores = scores.continuity(&tissue, &labels)?;
        let has_ours =
            self.input.stored().is_ok_and(|stored| stored.contains(&format!("obsm/{EMBEDDING}")));
        if let Some(key) = self.embedding.as_deref().or(has_ours.then_some(EMBEDDING)) {
            let embedding = self.input.stored()?.obsm(key)?;
            scores = scores
                .separation(embedding.view(), &labels)?
                .faithfulness(&tissue, embedding.view())?;
        }
        scores.iter().try_for_each(|(name, value)| say(format_args!("{name}\t{value}")))
    }
}
