//! Where an AnnData keeps its positions.

use histotope_core::{Column, Table};
use ndarray::Array2;

use super::{encoding, frame, matrix};
use crate::error::listed;
use crate::store::Node;
use crate::{Error, Reader, Result, axes, columns};

/// How the usual place is described.
pub(crate) const SPATIAL: &str = "obsm[\"spatial\"]";

const REMEDY: &str =
    "name an obsm key, or obs columns as in \"x,y\", with the `coordinates` setting";

/// The positions, and where they were found.
pub(super) fn find(root: &Node, obs: &Table, reader: &Reader) -> Result<(Array2<f64>, String)> {
    let obsm = root.children_of("obsm")?;
    let keyed = |key: &str| obsm.iter().find(|node| node.name() == key);
    let headers: Vec<_> = obs.iter().map(|(name, _)| name).collect();
    let from_obs = |found: Vec<usize>| {
        Ok((from_columns(obs, &found)?, format!("obs[{:?}]", axes::spelled(&headers, &found))))
    };
    let keys = || obsm.iter().map(|node| node.name().to_owned()).collect::<Vec<_>>();
    match reader.coordinates.as_deref() {
        Some(name) => match keyed(name) {
            Some(node) => from_obsm(node, obs.row_count()),
            None if name.contains(',') => from_obs(axes::named(&headers, name)?),
            None => Err(Error::Unknown { what: "obsm key", name: name.into(), available: keys() }),
        },
        None => {
            let likely: Vec<_> = match keyed("spatial") {
                Some(node) => vec![node],
                None => obsm.iter().filter(|node| sounds_spatial(node)).collect(),
            };
            match likely[..] {
                [only] => from_obsm(only, obs.row_count()),
                [] => from_obs(axes::recognised(&headers)?.ok_or_else(|| {
                    let (keys, headers) = (listed(&keys()), listed(&headers));
                    let remedy = format_args!("obsm has {keys} and obs has {headers}; {REMEDY}");
                    Error::missing("coordinates", remedy)
                })?),
                _ => {
                    let candidates = likely.iter().map(|node| node.name().to_owned()).collect();
                    Err(Error::Ambiguous { what: "obsm keys", candidates, remedy: REMEDY })
                }
            }
        }
    }
}

/// Whether an obsm entry is named and shaped as positions are, and not as an embedding.
fn sounds_spatial(node: &Node) -> bool {
    let name = axes::simplified(node.name());
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let width = match encoding(node) {
        "dataframe" => frame::column_names(node).len(),
        _ => matrix::shape(node).map_or(0, |(_, width)| width),
    };
    (has(&["spatial", "coord", "position", "location", "centroid"])
        || matches!(name.as_str(), "xy" | "xyz" | "xxy" | "loc" | "pos"))
        && !has(&["umap", "tsne", "pca", "fov", "local"])
        && matches!(width, 2 | 3)
}

fn from_obsm(node: &Node, spots: usize) -> Result<(Array2<f64>, String)> {
    let place = format!("obsm[{:?}]", node.name());
    let positions = if encoding(node) == "dataframe" {
        let (_, table) = frame::read(node)?;
        let headers: Vec<_> = table.iter().map(|(name, _)| name).collect();
        let found = axes::recognised(&headers)?.unwrap_or_else(|| (0..headers.len()).collect());
        from_columns(&table, &found)?
    } else {
        let shape = matrix::shape(node)?;
        if shape.0 != spots || !matches!(shape.1, 2 | 3) {
            let expected = format_args!("{spots} rows of 2 or 3 columns; {REMEDY}");
            return Err(Error::value(
                format!("the shape of {place}"),
                format!("{shape:?}"),
                expected,
            ));
        }
        if matrix::is_sparse(node) {
            matrix::read(node)?.to_dense().mapv(f64::from)
        } else {
            let values = match node.array()?.column()? {
                Column::Text(texts) => parsed(&place, &texts)?,
                Column::Float(values) => values,
                numeric => columns::numbers(&numeric).unwrap_or_default(),
            };
            Array2::from_shape_vec(shape, values).map_err(|cause| Error::damaged(node, cause))?
        }
    };
    Ok((positions, place))
}

fn from_columns(table: &Table, found: &[usize]) -> Result<Array2<f64>> {
    let all: Vec<_> = table.iter().collect();
    let values = |&at: &usize| {
        let (name, column) = all[at];
        columns::numbers(column).map_or_else(|| parsed(name, &columns::texts(column.clone())), Ok)
    };
    Ok(axes::side_by_side(&found.iter().map(values).collect::<Result<Vec<_>>>()?))
}

/// Coordinates that were stored as text, as happens when a header row is read as data.
fn parsed(place: &str, texts: &[String]) -> Result<Vec<f64>> {
    let parse = |text: &String| match text.trim() {
        "" => Ok(f64::NAN),
        text => text.parse().map_err(|_| {
            Error::value(format!("a coordinate in {place}"), crate::error::quoted(text), "a number")
        }),
    };
    texts.iter().map(parse).collect()
}
