//! Divides the spots into sections, and gives each its images.

use histotope_core::{Labels, Table};

use super::names;
use crate::error::{in_file, listed};
use crate::origin::Input;
use crate::picture::Slide;
use crate::sample::Sample;
use crate::{Reader, Result};

/// The section of each spot, and the slide of each section that has one.
pub(super) fn find(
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
