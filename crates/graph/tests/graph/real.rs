use std::path::PathBuf;

use histotope_core::{Column, Table, Tissue};
use histotope_graph::{Error, Geometry, Lattice, Neighbourhood, Radius, check_no_overlap};
use ndarray::Array2;

use crate::support::join;

/// Every section under `HISTOTOPE_DATA` whose name starts with `prefix`.
fn sections(prefix: &str) -> Vec<(String, Tissue)> {
    let root = PathBuf::from(std::env::var_os("HISTOTOPE_DATA").expect("HISTOTOPE_DATA is set"));
    let entries =
        ["labelled", "unlabelled"].into_iter().flat_map(|of| root.join(of).read_dir().unwrap());
    let read = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().unwrap();
        let wanted = name.starts_with(prefix) && name.ends_with(".h5ad");
        wanted.then(|| (name, histotope_io::read(entry.path()).unwrap()))
    };
    let found: Vec<_> = entries.map(Result::unwrap).filter_map(read).collect();
    assert!(!found.is_empty());
    found
}

/// The places of the spots on their array, from two columns.
fn array_places(tissue: &Tissue, columns: [&str; 2]) -> Option<Array2<f64>> {
    let [x, y] = columns.map(|name| Some(tissue.spot_table().column(name).ok()?.to_labels()));
    let axes = [x?, y?];
    let place = |(spot, axis): (usize, usize)| {
        axes[axis].names()[axes[axis].get(spot).unwrap()].parse().unwrap()
    };
    Some(Array2::from_shape_fn((tissue.spot_count(), 2), place))
}

#[test]
#[ignore = "needs HISTOTOPE_DATA"]
fn real_sections_have_their_platforms_geometry_and_no_overlap() {
    for (name, tissue) in sections("") {
        let positions = tissue.positions();
        check_no_overlap(positions, tissue.spot_table()).expect(&name);
        let lattice = match name.split('_').next() {
            Some("dlpfc") => Some(Lattice::Hexagonal),
            Some("her2st" | "mob" | "pdac") => Some(Lattice::Square),
            _ => None,
        };
        assert_eq!(Geometry::measure(positions).unwrap().lattice, lattice, "{name}");
        let graph = Neighbourhood::Auto.build(positions).unwrap();
        let moved = Neighbourhood::Auto.build((&positions * 0.00073 - 41.7).view()).unwrap();
        assert!(graph == moved, "{name} depends on its unit");
        let visium = array_places(&tissue, ["array_col", "array_row"])
            .map(|at| (at * ndarray::array![1.0, 1.7], 2.0));
        let printed = array_places(&tissue, ["array_x", "array_y"]).map(|at| (at, 1.0));
        if let Some((places, pitch)) = visium.or(printed) {
            assert!(
                graph == Radius::new(pitch).build(places.view()).unwrap(),
                "{name} has another ring"
            );
        }
    }
}

#[test]
#[ignore = "needs HISTOTOPE_DATA"]
fn real_sections_laid_over_each_other_are_refused() {
    for prefix in ["dlpfc", "her2st", "merfish", "starmap_mpfc", "baristaseq"] {
        let centred = |(_, tissue): &(String, Tissue)| {
            &tissue.positions() - tissue.positions().mean_axis(ndarray::Axis(0)).unwrap()
        };
        let (positions, labels) = join(&sections(prefix).iter().map(centred).collect::<Vec<_>>());
        let mut table = Table::new(labels.len());
        table.insert("origin", Column::Category(labels)).unwrap();
        let refusal = check_no_overlap(positions.view(), &table);
        assert!(
            matches!(refusal, Err(Error::Overlap { columns }) if columns == ["origin"]),
            "{prefix}"
        );
    }
}
