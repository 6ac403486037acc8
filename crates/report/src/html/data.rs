//! What the page's script draws from, packed to stay small.
//!
//! Spots are numbered section by section. An array with a value for each is base64, little-endian:
//! two bytes for a domain or a coordinate, and one for an amount.

use base64::prelude::{BASE64_STANDARD, Engine};
use histotope_analysis::{Marker, Markers};
use histotope_core::Seed;
use histotope_preprocess::LogNormalised;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::Report;
use crate::colour::{Scale, ramp};
use crate::figure::Point;
use crate::map::{Backdrop, Cloud};
use crate::{Colour, Result, palette};

/// Bytes for all that grows with the spots. Base64 adds a third, and images take the rest of 30 MB.
const BUDGET: usize = 18_000_000;
/// The most of it that names or gene maps take, each.
const EXTRAS: usize = 8_000_000;
const MARKERS_LISTED: usize = 12;
/// The highest level of an amount; the next stands for a missing one.
const TOP_LEVEL: u8 = 254;

/// The data as JSON that is safe inside a `<script>` element, and the number of spots in it.
pub(super) fn pack(report: &Report) -> Result<(String, usize)> {
    let Report { map, domains, layers, layout, .. } = report;
    let bytes_a_spot = 6 + layers.len() + 4 * usize::from(layout.is_some());
    let share = (BUDGET / bytes_a_spot) as f64 / map.spots().count().max(1) as f64;

    let (mut spots, mut maps) = (Vec::new(), Vec::new());
    for section in &map.sections {
        let Cloud { spots: members, points, size, radius, .. } = &section.cloud;
        let kept = Seed(0).sample(members.len(), (members.len() as f64 * share).ceil() as usize);
        let image = section.backdrop.as_ref().map(image).transpose()?;
        maps.push(json!({
            "name": section.name, "first": spots.len(), "size": size, "image": image,
            "radius": radius / share.min(1.0).sqrt() as f32,
            "points": coordinates(kept.iter().map(|&at| Some(points[at]))),
        }));
        spots.extend(kept.iter().map(|&at| members[at]));
    }
    if let Some(layout) = layout {
        let cloud = Cloud::of_layout(*layout, spots.iter().copied());
        let mut points = vec![None; layout.nrows()];
        cloud.spots.iter().zip(&cloud.points).for_each(|(&spot, &at)| points[spot] = Some(at));
        maps.push(json!({
            "layout": true, "first": 0, "size": cloud.size, "radius": cloud.radius,
            "points": coordinates(spots.iter().map(|&spot| points[spot])),
        }));
    }

    let mut spare = BUDGET.saturating_sub(spots.len() * bytes_a_spot);
    let gene_room = spare.min(EXTRAS) / spots.len().max(1);
    let genes = report.markers.as_ref().map_or(Ok(Vec::new()), |(markers, expression)| {
        gene_maps(markers, expression, &spots, gene_room)
    })?;
    spare -= genes.len() * spots.len();
    let names = || spots.iter().map(|&spot| map.tissue.spot_names()[spot].as_str());
    // Escaping can make a name six times as long, so its size is measured after that.
    let names = (names().map(str::len).sum::<usize>() <= spare.min(EXTRAS))
        .then(|| names().collect::<Value>())
        .filter(|names| script_safe(names).len() <= spare.min(EXTRAS));

    let code = |&spot: &usize| domains.get(spot).unwrap_or(domains.group_count()) as u16;
    let layer = |layer: &super::Layer| {
        let mut packed = amounts(spots.iter().map(|&spot| layer.values[spot]), layer.scale);
        packed["name"] = json!(layer.name);
        packed["meaning"] = json!(layer.meaning);
        packed
    };
    let shades = (0..=TOP_LEVEL).map(|level| ramp(f32::from(level) / f32::from(TOP_LEVEL)));
    let mut data = json!({
        "ramp": shades.map(|colour| colour.to_string()).collect::<Value>(),
        "missing": Colour::MISSING.to_string(),
        "reference": report.markers.as_ref().and_then(|(markers, _)| markers.test().reference.as_ref()),
    });
    // Moved in, since `json!` would copy them.
    data["maps"] = maps.into();
    data["domains"] = domain_list(report);
    data["spotDomains"] = encode(spots.iter().map(code).flat_map(u16::to_le_bytes));
    data["spotNames"] = names.into();
    data["layers"] = layers.iter().map(layer).collect();
    data["genes"] = genes.into_iter().collect();
    Ok((script_safe(&data), spots.len()))
}

fn script_safe(value: &Value) -> String {
    value.to_string().replace('<', "\\u003c")
}

fn image(Backdrop { picture, area }: &Backdrop) -> Result<Value> {
    let area = [area.left, area.top, area.width, area.height];
    Ok(json!({ "address": picture.address()?, "area": area }))
}

fn domain_list(report: &Report) -> Value {
    let (names, sizes) = (report.domains.names(), report.domains.sizes());
    let marker = |marker: &Marker| {
        json!({
            "gene": marker.gene,
            "name": report.map.tissue.gene_names()[marker.gene],
            "logFold": marker.log_fold_change,
            "inside": marker.fraction,
            "outside": marker.reference_fraction,
            "adjustedP": marker.adjusted_p_value,
        })
    };
    let listed = MARKERS_LISTED.min(10_000 / names.len().max(1));
    let domain = |(domain, colour): (usize, Colour)| {
        let top = report.markers.as_ref().map(|(markers, _)| markers.top(domain, listed));
        let markers = top.map(|top| top.iter().map(marker).collect::<Value>());
        json!({
            "name": names[domain], "colour": colour.to_string(), "size": sizes[domain],
            "markers": markers,
        })
    };
    palette(names.len()).into_iter().enumerate().map(domain).collect()
}

/// The expression of up to `room` listed genes, by their numbers: every domain's best come first.
fn gene_maps(
    markers: &Markers,
    expression: &LogNormalised,
    spots: &[usize],
    room: usize,
) -> Result<Vec<(String, Value)>> {
    let mut genes = Vec::new();
    for rank in 0..MARKERS_LISTED {
        for domain in 0..markers.domain_names().len() {
            let gene = markers.top(domain, MARKERS_LISTED).get(rank).map(|marker| marker.gene);
            genes.extend(gene.filter(|gene| genes.len() < room.min(1000) && !genes.contains(gene)));
        }
    }
    let listed = expression.select(spots, &genes)?.to_dense();
    let gene_map = |(column, gene): (usize, usize)| {
        let values = listed.column(column).to_vec();
        let mut packed = amounts(values.iter().copied(), Scale::fitting(values.iter().copied()));
        packed["clipped"] = json!(true);
        (gene.to_string(), packed)
    };
    Ok(genes.into_par_iter().enumerate().map(gene_map).collect())
}

fn amounts(values: impl Iterator<Item = f32>, scale: Scale) -> Value {
    let level = |share: f32| (share * f32::from(TOP_LEVEL) + 0.5) as u8;
    let mut packed = json!({ "low": scale.low, "high": scale.high });
    packed["levels"] = encode(values.map(|value| scale.share(value).map_or(u8::MAX, level)));
    packed
}

/// Points of a frame in 65,534ths. The number after those stands for a spot without a place.
fn coordinates(points: impl Iterator<Item = Option<Point>>) -> Value {
    let steps = |point: Point| point.map(|at| (at * f32::from(u16::MAX - 1) + 0.5) as u16);
    encode(points.flat_map(|point| point.map_or([u16::MAX; 2], steps)).flat_map(u16::to_le_bytes))
}

fn encode(bytes: impl Iterator<Item = u8>) -> Value {
    BASE64_STANDARD.encode(bytes.collect::<Vec<_>>()).into()
}
