//! How well each method's clusters are separated in its own embedding.

use histotope_benches::Result;
use histotope_cluster::{Clusterer, Louvain};
use histotope_core::Seed;
use histotope_metrics::{SDbw, calinski_harabasz, davies_bouldin};
use histotope_models::{Gate, Stmsgal};
use histotope_preprocess::Pca;

use crate::Options;
use crate::section::Section;

const CLUSTERS: usize = 8;

pub(crate) fn print(options: &Options) -> Result {
    println!("| Section | Model | DB | CH | S_Dbw |\n|---|---|--:|--:|--:|");
    for (name, path) in options.sections("unlabelled")? {
        let section = Section::read(&path)?;
        for model in ["pca", "gate", "stmsgal"].into_iter().filter(|model| options.includes(model))
        {
            options.row(&format!("{name} | {model}"), |seed| {
                let embedding = match model {
                    "pca" => Pca::new(30).seed(seed).fit_transform(&section.expression)?.1,
                    "gate" => section.encode(&Gate::default(), seed)?.embedding,
                    _ => section.encode(&Stmsgal::new(CLUSTERS), seed)?.embedding,
                };
                let points = embedding.view();
                let labels = Louvain::new().cluster(points, CLUSTERS, Seed(seed))?;
                Ok(vec![
                    davies_bouldin(points, &labels)?,
                    calinski_harabasz(points, &labels)?,
                    SDbw::default().score(points, &labels)?,
                ])
            })?;
        }
    }
    Ok(())
}
