//! The reading settings of a run, which its result records so that it is read in the same way.

use histotope_core::ValueKind;
use serde_json::{Value, json};

use crate::Reader;
use crate::store::Node;

/// The attribute of a result's root that holds them, as JSON.
pub(crate) const READING: &str = "histotope-reading";

/// The attribute's text for these settings.
pub(crate) fn record(reader: &Reader) -> String {
    let values = reader.values.map(ValueKind::name);
    json!({ "layer": reader.layer, "coordinates": reader.coordinates, "values": values })
        .to_string()
}

/// `reader`, with what `root` records in place of the settings that it leaves open.
pub(super) fn restore(root: &Node, reader: &Reader) -> Reader {
    let recorded: Value =
        root.text(READING).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
    let text = |name: &str| recorded[name].as_str().map(str::to_owned);
    let mut reader = reader.clone();
    // The kind of values describes one matrix, and no other.
    if reader.layer.as_ref().is_none_or(|own| *own == text("layer").unwrap_or("X".into())) {
        let values = ValueKind::ALL.iter().find(|kind| recorded["values"] == kind.name());
        reader.values = reader.values.or(values.copied());
    }
    reader.layer = reader.layer.or(text("layer"));
    if reader.positions.is_none() {
        reader.coordinates = reader.coordinates.or(text("coordinates"));
    }
    reader
}
