//! Makes one tissue of the samples that were read.

mod features;
mod names;
mod stack;

use std::path::Path;

use histotope_core::{Column, Labels, Table, Tissue, ValueKind};
use ndarray::Axis;

use self::features::Features;
use crate::columns::free_name;
use crate::error::{in_file, listed};
use crate::origin::{Input, Origin};
use crate::picture::Slide;
use crate::sample::Sample;
use crate::{Error, Format, Reader, Result};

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
            files: files.chain([paths[at]]).map(std::path::absolute).collect::<Result<_, _>>()?,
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
    let (sections, slides) = sections(&samples, &inputs, reader, &mut notes)?;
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
        if reader.values.is_none() {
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
    match reader.values {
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
    let origin = Origin { inputs, features, feature_table, genes, others, sample_key, slides };
    Ok(notes.into_iter().fold(tissue, Tissue::with_note).with_origin(origin))
}

fn assumption(kind: ValueKind) -> Option<String> {
    let treatment = if kind.is_linear() { "on a linear scale" } else { "not to be logged again" };
    (kind != ValueKind::Counts).then(|| {
        format!("the values are taken as {kind}, {treatment}; the `values` setting overrides this")
    })
}

/// The section of each spot, and the slide of each section that has one.
fn sections(
    samples: &[Sample],
    inputs: &[Input],
    reader: &Reader,
    notes: &mut Vec<String>,
) -> Result<(Labels, Vec<(String, Slide)>)> {
    let mut parts = Vec::new();
    for (sample, input) in samples.iter().zip(inputs) {
        let key = reader.sample_key.as_ref().or(sample.sample_key.as_ref());
        parts.push(match key {
            Some(key) => in_file(&input.path, || by_key(&sample.spot_table, key, reader, notes))?,
            None => Labels::uniform(input.spots, &input.name),
        });
    }
    let mut names = names::of_sections(&parts, inputs).into_iter();
    let (mut groups, mut all_names, mut slides) = (Vec::new(), Vec::new(), Vec::new());
    for (part, sample) in parts.iter().zip(samples) {
        let first = all_names.len();
        groups.extend(part.iter().map(|group| Some(first + group?)));
        for (own, name) in part.names().iter().zip(&mut names) {
            let slide = slide_of(own, part.group_count(), &sample.slides);
            slides.extend(slide.map(|slide| (name.clone(), slide.clone())));
            all_names.push(name);
        }
    }
    Ok((Labels::new(groups, all_names)?, slides))
}

fn by_key(table: &Table, key: &str, reader: &Reader, notes: &mut Vec<String>) -> Result<Labels> {
    let labels = table.column(key)?.to_labels();
    if reader.sample_key.is_none() && labels.group_count() > 1 {
        notes.push(format!("the column {key:?} gives the sections {}", listed(labels.names())));
    }
    Ok(labels)
}

/// The sharpest slide that shows `section`, one of `count` in its input.
fn slide_of<'a>(section: &str, count: usize, slides: &'a [Slide]) -> Option<&'a Slide> {
    let libraries = slides.iter().filter(|slide| slide.library.is_some()).count();
    let shows = |slide: &&Slide| match &slide.library {
        Some(library) => library == section || (count == 1 && libraries == 1),
        None => count == 1,
    };
    let sharpness = |slide: &Slide| slide.sharpest().map_or(0.0, |image| image.pixels_per_unit);
    let filled = slides.iter().filter(|slide| slide.images.len() + slide.scale_factors.len() > 0);
    filled.filter(shows).max_by(|a, b| sharpness(a).total_cmp(&sharpness(b)))
}
