use std::sync::Arc;

use histotope_analysis::{MarkerTest, Paga};
use histotope_core::{Histology, Labels, SparseMatrix, Tissue};
use histotope_report::plot::{self, MarkerPlots};
use histotope_report::{Figure, Report, TissueMap, palette};
use histotope_simulate::Simulation;
use image::RgbImage;
use ndarray::{Array2, array};

use crate::{Flag, GREEN, Grid, MARKUP, RED};

fn pixels(figure: &Figure) -> RgbImage {
    image::load_from_memory(&figure.to_png().unwrap()).unwrap().into_rgb8()
}

/// The median row of the pixels of one colour.
fn row_of(image: &RgbImage, colour: [u8; 3]) -> u32 {
    let matching = image.enumerate_pixels().filter(|(.., pixel)| pixel.0 == colour);
    let rows: Vec<_> = matching.map(|(_, row, _)| row).collect();
    rows[rows.len() / 2]
}

/// Every text of the SVG, which must be well-formed and hold only finite numbers.
fn texts(figure: &Figure) -> Vec<String> {
    let svg = figure.to_svg().unwrap();
    let document = roxmltree::Document::parse(&svg).unwrap();
    for attribute in document.descendants().flat_map(|node| node.attributes()) {
        let value = attribute.value();
        assert!(attribute.name() == "href" || !(value.contains("NaN") || value.contains("inf")));
    }
    assert!(!document.descendants().any(|node| node.has_tag_name("img")));
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.filter_map(|node| node.text()).map(String::from).collect()
}

/// Every plot of a tissue, with whether it shows the colours of the domains.
fn every_plot(tissue: &Tissue, domains: &Labels, values: &[f32]) -> Vec<(Figure, bool)> {
    let (spots, names) = (tissue.spot_count(), domains.names());
    let (map, expression) = (TissueMap::new(tissue).unwrap(), tissue.expression());
    let markers = MarkerTest::new().fit(expression, domains).unwrap();
    let genes = MarkerPlots::new(expression, tissue.gene_names(), domains, &markers, 3).unwrap();
    let next =
        SparseMatrix::from_rows(spots, (0..spots).map(|at| [((at + 1) % spots, 1.0)])).unwrap();
    let paga = Paga::new(&next, domains).unwrap();
    let columns = |count| Array2::from_shape_fn((spots, count), |(spot, _)| values[spot]);
    let layout = columns(2) + tissue.positions().mapv(|at| at as f32);
    let report = Report::new(&map, domains).markers(&markers, expression).confidence(values);
    assert!(report.layout(layout.view()).paga(&paga).to_html().unwrap().ends_with("</html>\n"));
    let of_domains = [
        map.domains(domains).unwrap(),
        plot::layout(layout.view(), domains, Some(&paga)).unwrap(),
        plot::paga(&paga, names).unwrap(),
        genes.dot_plot(),
        genes.heat_map(),
        genes.violins(),
    ];
    let of_amounts = [
        map.confidence(values).unwrap(),
        map.values(MARKUP, values).unwrap(),
        map.gene(MARKUP, values, Some(values)).unwrap(),
        map.proportions(names, columns(names.len()).view()).unwrap(),
        map.modalities(names, columns(names.len()).view()).unwrap(),
        map.attention(&next).unwrap(),
        plot::losses(&[(MARKUP, values)]),
        plot::domain_count(MARKUP, &[(2, 1.0), (3, f64::NAN), (4, 1.0)], 2),
    ];
    let of_domains = of_domains.into_iter().map(|figure| (figure, true));
    of_domains.chain(of_amounts.map(|figure| (figure, false))).collect()
}

#[test]
fn domains_lie_on_their_part_of_the_image_the_right_way_up() {
    let Grid { tissue, domains, .. } = Grid::new(10);
    // The larger image is read in several strips and shrunk.
    for side in [400, 4500] {
        let image = Histology::new(Arc::new(Flag(side)), side as f64 / 10.0).unwrap();
        let tissue = tissue.clone().with_image(MARKUP, image);
        let image = pixels(&TissueMap::new(&tissue).unwrap().domains(&domains).unwrap());
        let [upper, lower] = [0, 1].map(|domain| row_of(&image, palette(2)[domain].0));
        assert!(upper + 400 < lower);
        assert!(
            row_of(&image, RED).abs_diff(upper) < 70 && row_of(&image, GREEN).abs_diff(lower) < 70
        );
    }
}

#[test]
fn names_stay_text_and_domains_keep_their_colours_in_every_plot() {
    let Grid { tissue, domains, .. } = Grid::new(6);
    let values: Vec<_> = (0..36).map(|spot| spot as f32 / 36.0).collect();
    for (figure, of_domains) in every_plot(&tissue, &domains, &values) {
        let (texts, image) = (texts(&figure), pixels(&figure));
        if of_domains {
            assert!(texts.contains(&format!("1{MARKUP}")), "{texts:?}");
            assert!(
                palette(2).iter().all(|colour| image.pixels().any(|pixel| pixel.0 == colour.0))
            );
        }
    }
}

#[test]
fn empty_flat_and_missing_input_still_draws() {
    for (spots, value) in [(0, 0.0), (1, 0.0), (3, f32::NAN), (3, f32::INFINITY)] {
        let expression = SparseMatrix::from_dense(Array2::zeros((spots, 1)).view()).unwrap();
        let tissue = Tissue::new(expression, Array2::zeros((spots, 2))).unwrap();
        let domains = Labels::from_values((0..spots).map(|spot| (spot < 2).then_some("\u{0}")));
        for (figure, _) in every_plot(&tissue, &domains, &vec![value; spots]) {
            assert!(!texts(&figure).is_empty() && figure.to_png().is_ok());
        }
    }
}

#[test]
fn each_section_has_a_panel_and_spots_off_the_tissue_are_not_drawn() {
    let simulated = Simulation::new(300).genes(50).sections(3).build().unwrap();
    let tissue =
        simulated.tissue.with_in_tissue((0..300).map(|spot| spot % 3 > 0).collect()).unwrap();
    let figure = TissueMap::new(&tissue).unwrap().confidence(&[0.5; 300]).unwrap();
    assert!(tissue.sections().names().iter().all(|name| texts(&figure).contains(name)));
    assert_eq!(figure.to_svg().unwrap().matches("<circle").count(), 200);
}

#[test]
fn an_svg_of_many_spots_stays_small() {
    let Grid { tissue, domains, .. } = Grid::new(300);
    let svg = TissueMap::new(&tissue).unwrap().domains(&domains).unwrap().to_svg().unwrap();
    assert!(svg.matches("<circle").count() < 10 && svg.contains("data:image/png"));
}

#[test]
fn values_of_the_wrong_length_are_refused() {
    let Grid { tissue, domains, .. } = Grid::new(2);
    let map = TissueMap::new(&tissue).unwrap();
    let fault = map.confidence(&[1.0]).unwrap_err();
    assert_eq!(fault.to_string(), "the number of values is 1, expected 4");
    assert!(map.domains(&Labels::uniform(3, "a")).is_err());
    assert!(plot::layout(array![[0.0], [1.0], [2.0], [3.0]].view(), &domains, None).is_err());
    assert!(Report::new(&map, &domains).confidence(&[1.0]).to_html().is_err());
}
