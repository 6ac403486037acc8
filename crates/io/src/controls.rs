//! Which features are not genes.

use histotope_core::{Column, Table};

use crate::axes::simplified;

/// 10x's name for the features that are genes, without case and spaces.
const GENE_TYPE: &str = "geneexpression";

/// The column in which a result of several inputs marks the genes that all of them measured.
pub(crate) const SHARED: &str = "in_all_inputs";

/// Words in 10x's names for the other types.
const OTHER_TYPES: [&str; 6] =
    ["Capture", "Codeword", "Control", "Protein Expression", "Peaks", "negative_control"];

/// Vendors' names for controls, in lower case. Anything may follow these.
const PREFIXES: [&str; 7] = [
    "negcontrolprobe",
    "negcontrolcodeword",
    "unassignedcodeword",
    "deprecatedcodeword",
    "intergenic_region",
    "antisense_",
    "negprobe",
];

/// A number must follow these, since genes such as the fly's `blanks` begin alike.
const NUMBERED: [&str; 6] =
    ["blank", "negprb", "negative", "systemcontrol", "falsecode", "notarget"];

/// The indices of the features that are genes, by their type where `table` gives it and by their name.
pub(crate) fn genes(features: &[String], table: &Table) -> Vec<usize> {
    let types = ["feature_types", "feature_type"].iter().find_map(|name| table.column(name).ok());
    let types = types.map(|column| column.to_labels()).unwrap_or_default();
    let by_tenx = types.names().iter().any(|name| simplified(name) == GENE_TYPE);
    let is_other = |name: &String| {
        if by_tenx {
            !["", GENE_TYPE].contains(&&*simplified(name))
        } else {
            OTHER_TYPES.iter().any(|word| name.contains(word))
        }
    };
    let other: Vec<_> = types.names().iter().map(is_other).collect();
    let is_shared = |feature: usize, shared: &Column| match shared {
        Column::Boolean(shared) => shared[feature],
        _ => true,
    };
    let shared = table.column(SHARED).ok();
    let is_gene = |&feature: &usize| {
        !types.get(feature).is_some_and(|kind| other[kind])
            && !is_control(&features[feature])
            && shared.is_none_or(|shared| is_shared(feature, shared))
    };
    (0..features.len()).filter(is_gene).collect()
}

/// Whether a row of this name is a spreadsheet's sum of the others.
#[inline]
pub(crate) fn is_total(name: &str) -> bool {
    ["total", "sum", "grand total"].iter().any(|total| name.eq_ignore_ascii_case(total))
}

fn is_control(name: &str) -> bool {
    let after = |prefix: &str| {
        let (start, rest) = name.split_at_checked(prefix.len())?;
        start.eq_ignore_ascii_case(prefix).then_some(rest)
    };
    let is_number = |rest: &str| {
        rest.trim_start_matches(['-', '_', '.', ' '])
            .starts_with(|digit: char| digit.is_ascii_digit())
    };
    is_total(name)
        || PREFIXES.iter().any(|prefix| after(prefix).is_some())
        || NUMBERED.iter().any(|prefix| after(prefix).is_some_and(is_number))
}
