//! What is particular to STMSGAL.

use histotope_models::{Encoder, Error, LossWeights, Stmsgal, Support};

use crate::sample::{DOMAINS, Sample, brief_training, stmsgal};

#[test]
fn coefficients_keep_to_their_support_and_off_the_diagonal() {
    let sample = Sample::new(300);
    let few = Support::Neighbours { spatial: 4, expression: 3 };
    for (support, entries) in [(few, 7), (Support::AllPairs, 299)] {
        let found = sample.encode(&stmsgal(brief_training()).support(support));
        let subspaces = found.subspaces.unwrap();
        assert!(subspaces.coefficients.rows().all(|row| row.len() == entries));
        assert!(subspaces.coefficients.entries().all(|(to, from, _)| to != from));
        assert_eq!(subspaces.labels.group_count(), DOMAINS);
        let shares = subspaces.fusion_weights;
        assert!((shares.iter().sum::<f32>() - 1.0).abs() < 1e-6 && shares[0] != shares[2]);
        let expression = &found.losses["self_expression"];
        assert!(expression.len() == 30 && expression[0] == 0.0 && expression[29] > 0.0);
    }
}

#[test]
fn each_term_can_be_turned_off() {
    let (sample, all) = (Sample::new(200), LossWeights::default());
    let whole = sample.encode(&stmsgal(brief_training()).warm_up(0.0));
    for (name, weights) in [
        ("reconstruction", all.reconstruction(0.0)),
        ("self_expression", all.self_expression(0.0)),
        ("regularisation", all.regularisation(0.0)),
        ("self_supervision", all.self_supervision(0.0)),
    ] {
        let found = sample.encode(&stmsgal(brief_training()).warm_up(0.0).weights(weights));
        assert!(whole.losses.contains_key(name) && !found.losses.contains_key(name));
        assert_eq!(found.losses.len(), 4);
        assert_ne!(found.embedding, whole.embedding);
    }
}

#[test]
fn all_pairs_of_too_many_spots_are_refused_with_the_estimate() {
    let all_pairs = Stmsgal::default().support(Support::AllPairs);
    assert!(Encoder::check(&all_pairs.clone().sample(1000), 3_000_000).is_ok());
    let fault = Encoder::check(&all_pairs.sample(usize::MAX), 3_000_000).unwrap_err();
    assert!(
        matches!(fault, Error::Core(histotope_core::Error::Memory { needed, .. }) if needed / 3_000_000_u64.pow(2) == 48)
    );
    assert!(fault.to_string().contains("`neighbours`"), "{fault}");
    assert!(Encoder::check(&Stmsgal::default(), 100_000).is_ok());
}
