//! What the usual column headers mean. All are compared without case and punctuation.

use crate::axes::simplified;

const SPOT: [&str; 21] = [
    "barcode",
    "barcodes",
    "cellid",
    "entityid",
    "cell",
    "cells",
    "spot",
    "spots",
    "spotid",
    "bead",
    "beadid",
    "beadbarcode",
    "cellbarcode",
    "spotbarcode",
    "cellname",
    "spotname",
    "obsnames",
    "id",
    "name",
    "index",
    "indexlevel0",
];

const GENE: [&str; 12] = [
    "geneid",
    "gene",
    "genes",
    "genename",
    "genesymbol",
    "symbol",
    "feature",
    "featureid",
    "featurename",
    "features",
    "target",
    "variable",
];

const COUNT: [&str; 12] = [
    "midcount",
    "midcounts",
    "umicount",
    "umicounts",
    "count",
    "counts",
    "umi",
    "umis",
    "value",
    "expression",
    "n",
    "freq",
];

/// Numbers that describe a spot and would otherwise pass for a gene in a table of counts.
const ANNOTATION: [&str; 28] = [
    "unnamed0",
    "fov",
    "sample",
    "sampleid",
    "section",
    "slice",
    "slide",
    "slideid",
    "batch",
    "cluster",
    "label",
    "truth",
    "domain",
    "layer",
    "area",
    "cellarea",
    "volume",
    "intissue",
    "arrayrow",
    "arraycol",
    "total",
    "sum",
    "grandtotal",
    "totalcounts",
    "ncounts",
    "ngenes",
    "ncountrna",
    "nfeaturerna",
];

/// The columns whose headers are among `known`, in the order of `known`.
fn among(known: &[&str], names: &[String]) -> Vec<usize> {
    let rank = |name: &String| {
        let simple = simplified(name);
        known.iter().position(|known| *known == simple)
    };
    let mut found: Vec<_> =
        (0..).zip(names).filter_map(|(at, name)| Some((rank(name)?, at))).collect();
    found.sort_unstable();
    found.into_iter().map(|(_, at)| at).collect()
}

pub(crate) fn spots(names: &[String]) -> Vec<usize> {
    among(&SPOT, names)
}

pub(crate) fn genes(names: &[String]) -> Vec<usize> {
    among(&GENE, names)
}

pub(crate) fn counts(names: &[String]) -> Vec<usize> {
    among(&COUNT, names)
}

pub(crate) fn annotations(names: &[String]) -> Vec<usize> {
    among(&ANNOTATION, names)
}

/// Whether a row starts as a header does, with a word for spots or genes.
pub(crate) fn names_spots(fields: &[String]) -> bool {
    let start = &fields[..fields.len().min(2)];
    let named = |start: &[String]| !(spots(start).is_empty() && genes(start).is_empty());
    named(&start[..start.len().min(1)])
        || (start.first().is_some_and(String::is_empty) && named(start))
}

/// Whether a column is the one without a name that pandas and R write first.
pub(crate) fn is_unnamed(name: &str) -> bool {
    matches!(simplified(name).as_str(), "" | "unnamed0" | "indexlevel0")
}
