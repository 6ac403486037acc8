//! `histotope score`.

use clap::Args;
use histotope::Scores;
use histotope::io::Error;
use histotope::output::EMBEDDING;

use crate::Result;
use crate::input::InputOptions;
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
    pub(crate) fn execute(mut self) -> Result {
        self.input.enter_results();
        let (spots, tissue) = match self.input.read() {
            Ok(tissue) => (tissue.spot_table().clone(), Some(tissue)),
            Err(fault) if fault.downcast_ref().is_some_and(lacks_coordinates) => {
                (self.input.stored().map_err(|_| fault)?.obs()?, None)
            }
            Err(fault) => return Err(fault),
        };
        let column = |name: &str| spots.column(name).map(|column| column.to_labels());
        let labels = column(&self.labels)?;
        let mut scores = Scores::new();
        if let Some(truth) = &self.truth {
            scores = scores.agreement(&column(truth)?, &labels)?;
        }
        if let Some(tissue) = &tissue {
            scores = scores.continuity(tissue, &labels)?;
        }
        let has_ours =
            self.input.stored().is_ok_and(|stored| stored.contains(&format!("obsm/{EMBEDDING}")));
        if let Some(key) = self.embedding.as_deref().or(has_ours.then_some(EMBEDDING)) {
            let embedding = self.input.stored()?.obsm(key)?;
            scores = scores.separation(embedding.view(), &labels)?;
            if let Some(tissue) = &tissue {
                scores = scores.faithfulness(tissue, embedding.view())?;
            }
        }
        if scores.iter().next().is_none() {
            return Err(
                "the file has no coordinates; give --truth or --embedding to score by".into()
            );
        }
        scores.iter().try_for_each(|(name, value)| say(format_args!("{name}\t{value}")))
    }
}

fn lacks_coordinates(error: &Error) -> bool {
    match error {
        Error::File { fault, .. } => lacks_coordinates(fault),
        Error::Missing { what, .. } => *what == "coordinates",
        _ => false,
    }
}
