use histotope_core::{Column, Labels, Table};
use histotope_graph::{Error, check_no_overlap};
use ndarray::{Array2, Axis, array, s};

use crate::support::{cells, hexagonal, join, scattered, square};

/// The columns that a refusal names, given the parts in a column called `name` among decoys.
fn named(parts: &[Array2<f64>], name: Option<&str>) -> Option<Vec<String>> {
    let (positions, sections) = join(parts);
    let (spots, x) = (positions.nrows(), positions.column(0));
    let noise = scattered(spots, 1, 99);
    let mut table = Table::new(spots);
    let middle = x.mean().unwrap_or_default();
    let decoys = [
        ("cell_type", Column::Category(noise.iter().map(|x| (x * 4.0) as u8).collect())),
        ("sample_cluster", Column::Boolean(noise.iter().map(|&x| x < 0.5).collect())),
        ("region", Column::Boolean(x.iter().map(|&x| x < middle).collect())),
        ("array_col", Column::Integer(x.iter().map(|x| (2.0 * x).round() as i64).collect())),
        ("area", Column::Float(noise.iter().copied().collect())),
        ("slide", Column::Category(Labels::uniform(spots, "V1"))),
    ];
    for (name, column) in
        decoys.into_iter().chain(name.map(|name| (name, Column::Category(sections))))
    {
        table.insert(name, column).unwrap();
    }
    match check_no_overlap(positions.view(), &table) {
        Err(Error::Overlap { columns }) => Some(columns),
        other => other.map(|()| None).unwrap(),
    }
}

#[test]
fn overlapping_lattices_are_refused_with_or_without_a_column() {
    let shifted = |count| (0..count).map(|at| hexagonal(20) + scattered(1, 2, at) * 3.0).collect();
    let same = |count| vec![square(20); count];
    for parts in [same(2), same(12), shifted(2), shifted(6), vec![square(20), square(20) + 4.0]] {
        assert_eq!(named(&parts, Some("mouse")).unwrap(), ["mouse"]);
        assert_eq!(named(&parts, None), Some(Vec::new()));
    }
}

#[test]
fn overlapping_cells_are_known_by_a_column_of_any_name() {
    let jittered = |seed| square(20) + scattered(400, 2, seed) * 0.15 + 0.3 * seed as f64;
    let many = (0..5).map(|seed| cells(400, seed)).collect();
    for parts in [vec![cells(400, 0), cells(400, 1) + 0.1], many, vec![jittered(0), jittered(1)]] {
        assert_eq!(named(&parts, Some("mouse")).unwrap(), ["mouse"]);
    }
}

#[test]
fn points_without_extent_are_known_by_the_name_of_the_column() {
    let parts = [scattered(300, 2, 0), scattered(300, 2, 1)];
    for name in ["sample", "library_id", "Slice ID", "orig.ident", "sectionName"] {
        assert_eq!(named(&parts, Some(name)).unwrap(), [name]);
    }
    assert_eq!(named(&parts, Some("cell_class")), None);
}

#[test]
fn one_section_passes() {
    let stretched = square(30) * array![1.0, 1.6];
    let coarse = (scattered(3000, 2, 1) * 100.0).round();
    for part in [hexagonal(30), square(30), stretched, cells(900, 0), coarse, square(2), square(0)]
    {
        assert_eq!(named(&[part], None), None);
    }
}

#[test]
fn sections_side_by_side_pass() {
    assert_eq!(named(&[square(12), square(12) + array![12.0, 0.0]], Some("sample")), None);
    assert_eq!(named(&[cells(400, 0), cells(400, 1) + array![1.0, 0.0]], Some("sample")), None);
}

#[test]
fn a_few_repeated_positions_and_one_heap_pass() {
    for part in [hexagonal(30), cells(900, 0)] {
        for repeats in [part.slice(s![..;10, ..]).to_owned(), part.select(Axis(0), &[7; 5000])] {
            assert_eq!(named(&[part.clone(), repeats], None), None);
        }
    }
}

#[test]
fn sections_at_their_own_depths_pass() {
    let at_depth = |z| {
        let mut positions = square(20);
        positions.push_column(ndarray::Array1::from_elem(400, z).view()).unwrap();
        positions
    };
    assert_eq!(named(&[at_depth(0.0), at_depth(0.1)], Some("sample")), None);
    assert!(named(&[at_depth(1.0), at_depth(1.0)], Some("sample")).is_some());
}
