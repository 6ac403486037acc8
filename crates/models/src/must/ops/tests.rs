//! Holds MuST's own operations on each device to their definitions.

use super::{BatchNorm, Blend, Mask};
use crate::neural::ops::tests::assert_forms_agree;
use crate::testing::random;

#[test]
fn masks_and_blends() {
    assert_forms_agree(|| Mask(random((70, 9), 7)), [(70, 9)]);
    assert_forms_agree(|| Blend(random((50, 1), 7).into_iter().collect()), [(70, 9), (60, 9)]);
}

#[test]
fn batch_normalisation() {
    assert_forms_agree(|| BatchNorm, [(90, 11), (70, 11), (1, 11)]);
}
