//! Makes one tissue of the samples that were read.

mod features;
mod names;
mod sections;
mod stack;

use std::path::Path;

use histotope_core::{Column, Tissue, ValueKind};
use ndarray::Axis;

use self::features::Features;
use crate::columns::free_name;
use crate::error::in_file;
use crate::origin::{Input, Origin};
use crate::sample::Sample;
use crate::{Error, Format, Reader, Result, side_table};

/// The column in which a result names the section of each spot.
pub(crate) const SECTION: &str = "section";

pub(crate) fn tissue(
    paths: &[&Path],
    samples: Vec<(Format, Sample)>,
    reader: &Reader,
) -> Result<Tissue> {
    let (formats, mut samples): (Vec<_>, Vec<_>) = samples.into_iter().unzip();
    let names = names::of_inputs(paths)?;
    for (path, sample) in paths.iter().zip(&samples) {
        in_file(path, || check(sample, &samples[0]))?;
    }
    let features = Features::of(&samples)?;
    let mut inputs = Vec::new();
    for (at, sample) in samples.iter_mut().enumerate() {
        let files = sample.files.iter().chain(&reader.side_tables).map(AsRef::as_ref);
        inputs.push(Input {
            name: names[at].clone(),
            path: paths[at].to_owned(),
            format: formats[at],
            values: sample.values.clone(),
            coordinates: sample.coordinates.clone(),
            spots: sample.counts.spots.len(),
            features: features.of_input[at].clone(),
            files: files.flat_map(std::path::absolute::<&Path>).collect(),
            source: sample.source.take(),
        });
    }
    let join = || join(samples, inputs, features, reader);
    match paths {
        [only] => in_file(only, join),
        _ => join(),
    }
}

fn check(sample: &Sample, first: &Sample) -> Result<()> {
    if sample.counts.spots.is_empty() {
        return Err(Error::missing("spots", "the input is empty"));
    }
    let (found, expected) = (sample.positions.ncols(), first.positions.ncols());
    if found != expected {
        let expected = format_args!("{expected}, as in the first input");
        return Err(Error::value("the number of coordinates", found, expected));
    }
    Ok(())
}

fn join(
    mut samples: Vec<Sample>,
    inputs: Vec<Input>,
    features: Features,
    reader: &Reader,
) -> Result<Tissue> {
    let several = samples.len() > 1;
    let used = settings_used(&samples, reader);
    let mut notes = Vec::new();
    for (sample, input) in samples.iter().zip(&inputs) {
        let own = sample.notes.iter();
        notes.extend(
            own.map(|note| if several { format!("{}: {note}", input.name) } else { note.clone() }),
        );
    }
    notes.extend(features.notes()?);
    let barcodes = samples.iter_mut().map(|sample| std::mem::take(&mut sample.counts.spots));
    let spots = names::of_spots(barcodes.collect(), &inputs, &mut notes);
    annotate(&mut samples, &spots, &inputs, reader, &mut notes)?;
    let (sections, slides) = sections::find(&samples, &inputs, reader, &mut notes)?;
    let mut sample_key = reader.sample_key.clone().or(samples[0].sample_key.clone());

    let views: Vec<_> = samples.iter().map(|sample| sample.positions.view()).collect();
    let positions =
        ndarray::concatenate(Axis(0), &views).map_err(|it| Error::damaged("positions", it))?;
    let flags = samples.iter().flat_map(|sample| {
        sample.in_tissue.clone().unwrap_or_else(|| vec![true; sample.positions.nrows()])
    });
    let in_tissue: Vec<_> = flags.collect();
    let (matrices, tables): (Vec<_>, Vec<_>) =
        samples.into_iter().map(|sample| (sample.counts.matrix, sample.spot_table)).unzip();
    let mut spot_table = stack::tables(tables)?;
    if several {
        let key = free_name(SECTION, |name| spot_table.column(name).is_ok());
        spot_table.insert(&key, Column::Category(sections.clone()))?;
        sample_key = Some(key);
        if used.values.is_none() {
            stack::check_kinds(&matrices, &inputs)?;
        }
    }
    // One stored input is copied whole when it is written, so its other features need no keeping.
    let (expression, others) = features.split(matrices, several || inputs[0].source.is_none())?;
    let genes = features.genes.iter().map(|&gene| features.names[gene].clone()).collect();
    let mut tissue = Tissue::named(expression, positions, spots, genes)?
        .with_sections(sections)?
        .with_in_tissue(in_tissue)?
        .with_spot_table(spot_table)?
        .with_gene_table(features.table.select(&features.genes)?)?;
    match used.values {
        Some(kind) => tissue = tissue.with_value_kind(kind),
        None => notes.extend(assumption(tissue.value_kind())),
    }
    let off = tissue.in_tissue().iter().filter(|&&inside| !inside).count();
    notes.extend((off > 0).then(|| format!("{off} spots are marked as off the tissue")));
    for (section, slide) in &slides {
        if let Some(image) = slide.sharpest() {
            tissue = tissue.with_image(section, image);
        }
    }
    let Features { names: features, table: feature_table, genes, .. } = features;
    let origin =
        Origin { inputs, features, feature_table, genes, others, sample_key, reader: used, slides };
    Ok(notes.into_iter().fold(tissue, Tissue::with_note).with_origin(origin))
}

/// The settings of the first sample, with a kind of values only if all agree on it.
fn settings_used(samples: &[Sample], reader: &Reader) -> Reader {
    let mut all = samples.iter().map(|sample| sample.reader.as_ref().unwrap_or(reader));
    let mut used = all.next().unwrap_or(reader).clone();
    if all.any(|other| other.values != used.values) {
        used.values = None;
    }
    used
}

/// Joins the side tables. Their columns take the place of any of the same name.
fn annotate(
    samples: &mut [Sample],
    spots: &[String],
    inputs: &[Input],
    reader: &Reader,
    notes: &mut Vec<String>,
) -> Result<()> {
    let names: Vec<_> = inputs.iter().map(|input| input.name.clone()).collect();
    for path in &reader.side_tables {
        let (table, note) = side_table::read(path, spots, &names)?;
        notes.extend(note);
        let mut rows = 0..spots.len();
        for (sample, input) in samples.iter_mut().zip(inputs) {
            let own = table.select(&rows.by_ref().take(input.spots).collect::<Vec<_>>())?;
            for (name, column) in own.iter() {
                // A single stored input keeps its own column when it is written.
                if let Ok(earlier) = sample.spot_table.column(name).cloned()
                    && (inputs.len() > 1 || input.source.is_none())
                {
                    let taken = |name: &str| sample.spot_table.column(name).is_ok();
                    sample
                        .spot_table
                        .insert(free_name(&format!("{name}_input"), taken), earlier)?;
                }
                sample.spot_table.insert(name, column.clone())?;
            }
        }
    }
    Ok(())
}

fn assumption(kind: ValueKind) -> Option<String> {
    let treatment = if kind.is_linear() { "on a linear scale" } else { "not to be logged again" };
    (kind != ValueKind::Counts).then(|| {
        format!("the values are taken as {kind}, {treatment}; the `values` setting overrides this")
    })
}
