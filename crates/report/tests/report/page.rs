use histotope_report::{Report, TissueMap};
use ndarray::Array2;

use crate::{Grid, MARKUP};

/// A report of a grid with every part, each of whose texts holds markup.
pub(crate) fn full_page(side: usize, layers: usize) -> String {
    let grid = Grid::new(side);
    let (map, layout): (_, Array2<f32>) = (TissueMap::new(&grid.tissue).unwrap(), grid.layout());
    let values = vec![0.5; side * side];
    let report = Report::new(&map, &grid.domains)
        .title(MARKUP)
        .confidence(&values)
        .markers(&grid.markers, grid.tissue.expression())
        .layout(layout.view())
        .domain_count(MARKUP, &[(2, 0.5), (3, 0.4)], 2)
        .losses(&[(MARKUP, &[3.0, 2.0])])
        .score(format!("ARI {MARKUP}"), 0.61234)
        .warning(format!("{MARKUP}!"))
        .settings(MARKUP);
    (0..layers).fold(report, |report, _| report.values(MARKUP, MARKUP, &values)).to_html().unwrap()
}

#[test]
fn the_page_needs_no_other_file_and_holds_no_markup_from_names() {
    let page = full_page(10, 1);
    assert!(!page.contains("<img") && page.matches("</script>").count() == 2);
    let mut addresses = page.split("http").filter(|rest| rest.starts_with([':', 's'])).skip(1);
    assert!(addresses.all(|rest| rest.starts_with("://www.w3.org/")));
    assert!(page.contains("<td>0.612</td><td>Agreement with the given annotation"));
}

#[test]
fn a_million_spots_fit_in_30_megabytes() {
    let page = full_page(1000, 2);
    assert!(page.len() < 30_000_000 && !page.contains("show a sample"), "{} bytes", page.len());
}

#[test]
fn more_than_fits_is_sampled_and_says_so() {
    let page = full_page(500, 90);
    assert!(page.len() < 30_000_000 && page.contains("show a sample"), "{} bytes", page.len());
}
