//! Scores labels that another tool made, against true labels and for their continuity in space.
//!
//! `cargo run --release -p histotope --example score_labels -- section.h5ad their_labels true_labels`

use histotope::metrics::{adjusted_rand_index, chaos, normalised_mutual_information, pas};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [input, theirs, truth] = &arguments[..] else {
        return Err("give an input, its column of labels, and its column of true labels".into());
    };

    // Labels in a file of their own are joined by barcode with `Reader::side_table`.
    let tissue = histotope::io::read(input)?;
    let theirs = tissue.spot_table().column(theirs)?.to_labels();
    let truth = tissue.spot_table().column(truth)?.to_labels();

    // Spots that lack either label are left out.
    println!("ARI   {:.3}", adjusted_rand_index(&truth, &theirs)?);
    println!("NMI   {:.3}", normalised_mutual_information(&truth, &theirs)?);

    // These need no truth, and lower is smoother.
    let (positions, sections) = (tissue.positions(), Some(tissue.sections()));
    println!("PAS   {:.3}", pas(positions, &theirs, sections)?);
    println!("CHAOS {:.3}", chaos(positions, &theirs, sections)?);
    Ok(())
}
