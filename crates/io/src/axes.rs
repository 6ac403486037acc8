//! Which columns of a table are coordinates.

use ndarray::Array2;

use crate::error::listed;
use crate::{Error, Result};

const REMEDY: &str = "name them with the `coordinates` setting, as in \"x,y\"";

/// Pairs in which the letters x and y do not appear, x first.
const WORDED_PAIRS: [[&str; 2]; 3] =
    [["pxlcolinfullres", "pxlrowinfullres"], ["imagecol", "imagerow"], ["pixelcol", "pixelrow"]];

/// The names of x that count as coordinates, with the most trusted first. Those of y and z match.
const X_NAMES: [&[&str]; 3] = [
    &["centerxglobalpx", "xglobalpx", "xcentroid", "centerx", "pixelx"],
    &[
        "x",
        "xcoord",
        "coordx",
        "xcoordinate",
        "coordinatex",
        "centroidx",
        "centrex",
        "xcenter",
        "spatialx",
        "xspatial",
        "globalx",
        "xglobal",
        "xpos",
        "posx",
        "xposition",
        "positionx",
        "xlocation",
        "locationx",
        "xloc",
        "xum",
        "xµm",
        "xmicron",
        "xmicrons",
        "xmm",
        "xpx",
        "xpixel",
        "imagex",
        "sdimx",
        "xslidemm",
        "cellx",
        "spotx",
    ],
    &["arrayx", "xarray"],
];

/// A header without case, spaces and punctuation.
pub(crate) fn simplified(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The position of the header `name`: as it is spelled, or else in any case and punctuation.
pub(crate) fn position(headers: &[impl AsRef<str>], name: &str) -> Option<usize> {
    let simple = simplified(name);
    let loosely = || headers.iter().position(|header| simplified(header.as_ref()) == simple);
    headers.iter().position(|header| header.as_ref() == name).or_else(loosely)
}

/// The columns that `setting` names, separated by commas.
pub(crate) fn named(headers: &[impl AsRef<str>], setting: &str) -> Result<Vec<usize>> {
    let find = |name: &str| {
        position(headers, name.trim()).ok_or_else(|| Error::Unknown {
            what: "coordinate column",
            name: name.trim().to_owned(),
            available: headers.iter().map(|header| header.as_ref().to_owned()).collect(),
        })
    };
    setting.split(',').map(find).collect()
}

/// The columns that are coordinates by their names, x first; `None` if there are none.
pub(crate) fn recognised(headers: &[impl AsRef<str>]) -> Result<Option<Vec<usize>>> {
    let simple: Vec<_> = headers.iter().map(|header| simplified(header.as_ref())).collect();
    let all = |name: &str| (0..simple.len()).filter(|&at| simple[at] == name).collect::<Vec<_>>();
    let pairs = |x: &str, y: &str| -> Vec<Vec<usize>> {
        all(x).into_iter().zip(all(y)).map(|(x, y)| vec![x, y]).collect()
    };
    let lettered = |x: &&str| {
        // The axis is the x at one end, not the one in "px" or "pixel".
        let at = if x.starts_with('x') { Some(0) } else { x.find("xglobal").or(x.rfind('x')) };
        let (before, after) = x.split_at(at.unwrap_or_default());
        let axis = |letter| format!("{before}{letter}{}", &after[1..]);
        let mut found = pairs(x, &axis('y'));
        found.iter_mut().for_each(|pair| pair.extend(all(&axis('z')).first()));
        found
    };
    let worded = WORDED_PAIRS.iter().map(|[x, y]| pairs(x, y));
    let tiers = X_NAMES.iter().map(|names| names.iter().flat_map(lettered).collect::<Vec<_>>());
    let Some(mut found) = worded.chain(tiers).find(|found| !found.is_empty()) else {
        return Ok(None);
    };
    if found.len() > 1 {
        let candidates = found.iter().map(|columns| spelled(headers, columns)).collect();
        return Err(Error::Ambiguous { what: "coordinate columns", candidates, remedy: REMEDY });
    }
    Ok(found.pop())
}

/// The error for a table in which no coordinates were recognised.
pub(crate) fn absent(headers: &[impl AsRef<str>]) -> Error {
    Error::missing("coordinates", format_args!("the columns are {}; {REMEDY}", listed(headers)))
}

/// The columns as the `coordinates` setting would name them.
pub(crate) fn spelled(headers: &[impl AsRef<str>], columns: &[usize]) -> String {
    columns.iter().map(|&column| headers[column].as_ref()).collect::<Vec<_>>().join(",")
}

/// Positions from the values of each axis.
pub(crate) fn side_by_side(axes: &[Vec<f64>]) -> Array2<f64> {
    let spots = axes.first().map_or(0, Vec::len);
    Array2::from_shape_fn((spots, axes.len()), |(spot, axis)| axes[axis][spot])
}
