//! Holds the loss on each device to its definition.

use super::{PairLoss, Pairs, Source};
use crate::Topology;
use crate::neural::ops::tests::assert_forms_agree;
use crate::testing::random;

#[test]
fn the_forms_agree_over_several_bands_and_sources() {
    let source = |width, share, seed| {
        let clean = random((150, width), seed);
        let mixed = &clean + random((150, width), seed + 1) * 0.3;
        Source { pairs: Pairs::new(clean, mixed), share, spread: 2.0 }
    };
    let loss = || PairLoss {
        settings: Topology::default().freedom(0.7).sharpness(1.5),
        sources: vec![source(5, 0.8, 10), source(2, 0.2, 20)],
        population: 40,
        gradients: None,
    };
    assert_forms_agree(loss, [(150, 6), (150, 6)]);
}
