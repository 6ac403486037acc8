//! The top markers of each domain, across all domains.

use histotope_analysis::Markers;
use histotope_core::{Labels, Seed, check};
use histotope_preprocess::LogNormalised;

use super::legend;
use super::violin::violin;
use crate::colour::{Scale, ramp};
use crate::figure::{Area, Figure, Shape, Style};
use crate::text::shortened;
use crate::{Colour, Result, palette};

const MOST_DOMAINS: usize = 60;
const MOST_GENES: usize = 120;
/// A domain's share of spots that express a gene is known to about 1% from this many.
const MOST_SPOTS: usize = 2500;
/// The width of a gene's column.
const COLUMN: f32 = 22.0;

/// A dot plot, a heat map and stacked violins of the same genes: a column for each gene and a row
/// for each domain.
///
/// They show the first 60 domains and up to 120 genes, from up to 2,500 spots of each domain.
///
/// ```
/// use histotope_analysis::MarkerTest;
/// use histotope_core::ndarray::array;
/// use histotope_core::{Labels, SparseMatrix};
/// use histotope_report::plot::MarkerPlots;
///
/// let logged = SparseMatrix::from_dense(array![[2.0, 0.0], [1.5, 0.0], [0.0, 1.0]].view())?;
/// let (domains, genes) = (Labels::numbered([0, 0, 1], 2)?, ["MBP".into(), "PCP4".into()]);
/// let markers = MarkerTest::new().fit(&logged, &domains)?;
/// let plots = MarkerPlots::new(&logged, &genes, &domains, &markers, 5)?;
/// assert!(plots.dot_plot().to_svg()?.contains("PCP4"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct MarkerPlots {
    rows: Vec<DomainRow>,
    /// Each gene's name, with the colour of the domain that it marks.
    genes: Vec<(String, Colour)>,
}

#[derive(Clone, Debug)]
struct DomainRow {
    name: String,
    colour: Colour,
    size: usize,
    /// For each gene, its value in each sampled spot.
    values: Vec<Vec<f32>>,
}

impl MarkerPlots {
    /// Picks the best `per_domain` markers of each domain that mark no other domain better.
    /// `expression` and `domains` are those that the markers came from. Time is linear in the spots.
    ///
    /// # Errors
    /// If the arguments differ in their numbers of spots, genes or domains.
    pub fn new<'a>(
        expression: impl Into<LogNormalised<'a>>,
        gene_names: &[String],
        domains: &Labels,
        markers: &Markers,
        per_domain: usize,
    ) -> Result<Self> {
        let expression = expression.into();
        let (spot_count, gene_count) = expression.stored().dim();
        check::length("domain labels", domains.len(), spot_count)?;
        check::length("gene names", gene_names.len(), gene_count)?;
        check::length("genes tested", markers.gene_count(), gene_count)?;
        check::length("domains tested", markers.domain_names().len(), domains.group_count())?;
        let (members, colours) = (domains.members(), palette(domains.group_count()));
        let filled = (0..members.len()).filter(|&domain| !members[domain].is_empty());
        let shown: Vec<_> = filled.take(MOST_DOMAINS).collect();

        let picked = pick(markers, &shown, per_domain.min(MOST_GENES / shown.len().max(1)));
        let columns: Vec<_> = picked.iter().map(|&(_, gene)| gene).collect();
        let row = |&domain: &usize| {
            let (spots, name) = (&members[domain], shortened(&domains.names()[domain]));
            let mut sample = Seed(0).sample(spots.len(), MOST_SPOTS);
            sample.iter_mut().for_each(|at| *at = spots[*at]);
            let values = expression.select(&sample, &columns)?.to_dense();
            let values = values.columns().into_iter().map(|column| column.to_vec()).collect();
            Ok(DomainRow { name, colour: colours[domain], size: spots.len(), values })
        };
        let gene =
            |&(domain, gene): &(usize, usize)| (shortened(&gene_names[gene]), colours[domain]);
        let rows = shown.iter().map(row).collect::<Result<_>>()?;
        Ok(Self { rows, genes: picked.iter().map(gene).collect() })
    }

    /// Each gene's mean as a shade, and the share of spots that express it as an area.
    pub fn dot_plot(&self) -> Figure {
        let radius = |share: f32| 0.46 * COLUMN * share.sqrt();
        let (mut figure, bands) = self.frame(|_| COLUMN);
        for band in &bands {
            let y = band.centre()[1];
            figure.line([[band.left, y], [band.right(), y]], 1.0, Colour::RULE);
        }
        self.each_cell(&bands, |cell, values, gene| {
            let expressing = values.iter().filter(|&&value| value != 0.0).count();
            let radius = radius(expressing as f32 / values.len() as f32);
            figure.disc(cell.centre(), radius + 0.4, Colour::MUTED);
            figure.disc(cell.centre(), radius, gene.means.colour(mean(values)));
        });
        let [left, top] = legend::corner(&figure);
        figure.text([left, top], "Spots expressing", Style::NOTE);
        for (row, percent) in [100, 50, 25, 5].into_iter().enumerate() {
            let y = top + 24.0 * (row + 1) as f32;
            figure.disc([left + 10.0, y], radius(percent as f32 / 100.0), Colour::MUTED);
            figure.text([left + 26.0, y], format!("{percent}%"), Style::NOTE);
        }
        legend::scales(&mut figure, &[("Relative mean", Scale::UNIT)]);
        figure
            .titled("Marker genes", "Each gene's shades run from its lowest domain to its highest")
    }

    /// Each gene across the spots, in thin rows that are each the mean of a few spots.
    pub fn heat_map(&self) -> Figure {
        const LINE: f32 = 2.0;
        let spots: usize = self.rows.iter().map(|row| row.size).sum();
        let height = |row: &DomainRow| (200 * row.size / spots).max(8) as f32 * LINE + 2.0;
        let (mut figure, bands) = self.frame(height);
        self.each_cell(&bands, |cell, values, gene| {
            let lines = (((cell.height - 2.0) / LINE) as usize).min(values.len());
            let height = (cell.height - 2.0) / lines as f32;
            for line in 0..lines {
                let run = &values[line * values.len() / lines..(line + 1) * values.len() / lines];
                let area = Area { top: cell.top + 1.0 + line as f32 * height, height, ..cell };
                figure.add(Shape::Rectangle(area, gene.means.colour(mean(run))));
            }
        });
        legend::scales(&mut figure, &[("Relative expression", Scale::UNIT)]);
        figure.titled(
            "Marker genes",
            "Each thin row is a few spots, on the scale of the domains' means",
        )
    }

    /// The distribution of each gene in each domain.
    pub fn violins(&self) -> Figure {
        let (mut figure, bands) = self.frame(|_| 44.0);
        for band in &bands {
            let y = band.bottom() - 4.0;
            figure.line([[band.left, y], [band.right(), y]], 1.0, Colour::RULE);
        }
        self.each_cell(&bands, |cell, values, gene| {
            let outline = violin(cell, values, gene.values);
            let shade = gene.means.share(mean(values)).unwrap_or_default();
            figure.add(Shape::Polygon(outline.clone(), ramp(shade)));
            figure.line([&outline[..], &outline[..1]].concat(), 0.5, Colour::MUTED);
        });
        legend::scales(&mut figure, &[("Relative mean", Scale::UNIT)]);
        figure
            .titled("Marker genes", "Expression rises up each violin; each gene has its own scale")
    }

    /// A figure with the names of the domains and genes, and the band of each domain.
    fn frame(&self, height: impl Fn(&DomainRow) -> f32) -> (Figure, Vec<Area>) {
        let (mut figure, mut bands, mut top) = (Figure::new(), Vec::new(), 0.0);
        for row in &self.rows {
            let band = Area::new([0.0, top], [self.genes.len() as f32 * COLUMN, height(row)]);
            let swatch = Area::new([-11.0, top + 1.0], [6.0, band.height - 2.0]);
            figure.add(Shape::Rectangle(swatch, row.colour));
            figure.text([-17.0, band.centre()[1]], &row.name, Style::LABEL.ending());
            top = band.bottom();
            bands.push(band);
        }
        for (column, (name, colour)) in self.genes.iter().enumerate() {
            let swatch = Area::new([column as f32 * COLUMN, top + 5.0], [COLUMN, 6.0]);
            figure.add(Shape::Rectangle(swatch, *colour));
            figure.text([swatch.centre()[0], top + 17.0], name, Style::LABEL.ending().upward());
        }
        (figure, bands)
    }

    fn each_cell(&self, bands: &[Area], mut draw: impl FnMut(Area, &[f32], GeneScales)) {
        for gene in 0..self.genes.len() {
            let columns = || self.rows.iter().map(|row| &row.values[gene][..]);
            let scales = GeneScales {
                means: Scale::fitting(columns().map(mean)),
                values: Scale::fitting(columns().flatten().copied()),
            };
            for (band, values) in bands.iter().zip(columns()) {
                draw(Area { left: gene as f32 * COLUMN, width: COLUMN, ..*band }, values, scales);
            }
        }
    }
}

/// Domains with their genes. A gene belongs to the domain in which it scores highest.
fn pick(markers: &Markers, domains: &[usize], per_domain: usize) -> Vec<(usize, usize)> {
    let candidates = |domain: usize| markers.top(domain, MOST_GENES);
    let mut best = vec![0.0_f64; markers.gene_count()];
    for marker in domains.iter().flat_map(|&domain| candidates(domain)) {
        best[marker.gene] = best[marker.gene].max(marker.score);
    }
    let mut picked = Vec::new();
    for &domain in domains {
        let own = candidates(domain).iter().filter(|marker| marker.score == best[marker.gene]);
        for marker in own.take(per_domain).collect::<Vec<_>>() {
            best[marker.gene] = f64::NAN;
            picked.push((domain, marker.gene));
        }
    }
    picked
}

/// The range of one gene's domain means, and of its single values.
#[derive(Clone, Copy)]
struct GeneScales {
    means: Scale,
    values: Scale,
}

fn mean(values: &[f32]) -> f32 {
    values.iter().sum::<f32>() / values.len() as f32
}
