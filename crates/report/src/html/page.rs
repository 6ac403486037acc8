//! The parts of the page that need no script.

use super::{Report, data};
use crate::plot::{self, MarkerPlots};
use crate::text::{Escaped, significant, thousands};
use crate::{Figure, Result};

/// A word in the name of a score, with what that score means.
const MEANINGS: [(&[&str], &str); 11] = [
    (&["ari", "rand"], "Agreement with the given annotation: 1 is perfect and 0 is chance."),
    (&["nmi", "mutual"], "Information shared with the given annotation, from 0 to 1."),
    (&["ami"], "Information shared with the given annotation, beyond chance."),
    (&["homogeneity"], "1 if no domain mixes annotated regions."),
    (&["completeness"], "1 if no annotated region is split between domains."),
    (&["silhouette"], "How well the domains separate, from −1 to 1. Higher is better."),
    (&["davies", "db"], "Spread within domains over the distance between them. Lower is better."),
    (&["calinski", "ch"], "Variance between domains over variance within them. Higher is better."),
    (&["dbw"], "Scatter within domains plus crowding between them. Lower is better."),
    (
        &["pas", "abnormal"],
        "The share of spots unlike most of their neighbours. Lower is smoother.",
    ),
    (&["chaos"], "How far spots lie from others of their domain. Lower is smoother."),
];

pub(super) fn render(report: &Report) -> Result<String> {
    let (data, figures) = rayon::join(|| data::pack(report), || figures(report));
    let (data, spots_drawn) = data?;
    Ok(format!(
        include_str!("../../assets/report.html"),
        title = Escaped(&report.title),
        summary = summary(report),
        warnings = warnings(report, spots_drawn),
        figures = figures?,
        scores = scores(&report.scores),
        run = run(report),
        version = env!("CARGO_PKG_VERSION"),
        data = data,
        style = include_str!("../../assets/report.css"),
        map_script = include_str!("../../assets/map.js"),
        page_script = include_str!("../../assets/report.js"),
    ))
}

fn counted(count: usize, thing: &str) -> String {
    format!("{} {thing}{}", thousands(count), if count == 1 { "" } else { "s" })
}

fn summary(Report { map, domains, .. }: &Report) -> String {
    let filled = domains.sizes().into_iter().filter(|&size| size > 0).count();
    let mut parts = vec![
        counted(filled, "domain"),
        counted(domains.len() - domains.missing_count(), "spot"),
        counted(map.tissue.gene_count(), "gene"),
    ];
    parts.extend((map.sections.len() > 1).then(|| counted(map.sections.len(), "section")));
    let left_out = domains.missing_count();
    parts.extend((left_out > 0).then(|| format!("{} left out", counted(left_out, "spot"))));
    parts.join(" · ")
}

fn warnings(report: &Report, spots_drawn: usize) -> String {
    let mut warnings = report.warnings.clone();
    if spots_drawn < report.map.spots().count() {
        let drawn = counted(spots_drawn, "spot");
        warnings.push(format!("To keep this page small, its maps show a sample of {drawn}."));
    }
    section("warnings", "Warnings", &list(&warnings))
}

fn figures(report: &Report) -> Result<String> {
    let mut html = String::new();
    let mut add = |figure: &Figure, caption: &str| {
        let (svg, caption) = (figure.to_inline_svg()?, Escaped(caption));
        html += &format!("<figure>{svg}<figcaption>{caption}</figcaption></figure>\n");
        Ok::<(), crate::Error>(())
    };
    let Report { map, domains, .. } = report;
    if let Some((markers, expression)) = &report.markers {
        let per_domain = (36 / domains.group_count().max(1)).clamp(1, 5);
        let genes = map.tissue.gene_names();
        let plots = MarkerPlots::new(expression, genes, domains, markers, per_domain)?;
        let caption = "Each row is a domain and each column a gene, over the colour of the domain \
                       that it marks. A good marker has one large, dark dot in its column.";
        add(&plots.dot_plot(), caption)?;
    }
    if let Some(paga) = report.paga {
        let caption = "Domains are joined where many of their spots resemble each other (PAGA). A \
                       chain suggests a gradient, such as layers or a course of development.";
        add(&plot::paga(paga, domains.names())?, caption)?;
    }
    report.figures.iter().try_for_each(|(figure, caption)| add(figure, caption))?;
    Ok(section("figures", "A closer look", &html))
}

fn scores(scores: &[(String, f64)]) -> String {
    let row = |(name, value): &(String, f64)| {
        let lower = name.to_lowercase();
        let has = |word: &&str| lower.split(|at: char| !at.is_alphabetic()).any(|own| own == *word);
        let known = MEANINGS.iter().find(|(words, _)| words.iter().any(has));
        let (name, meaning) = (Escaped(name), known.map_or("", |(_, meaning)| meaning));
        format!("<tr><th>{name}</th><td>{}</td><td>{meaning}</td></tr>\n", significant(*value, 3))
    };
    section("scores", "Scores", &wrap("table", &scores.iter().map(row).collect::<String>()))
}

fn run(report: &Report) -> String {
    let mut notes = report.map.tissue.notes().to_vec();
    notes.retain(|note| !report.warnings.contains(note));
    if report.map.tissue.positions().ncols() > 2 {
        notes.push("Positions are 3-D; the maps show them from above.".to_owned());
    }
    let settings = wrap("pre", &Escaped(&report.settings).to_string());
    let heading = if settings.is_empty() { "" } else { "<summary>Settings</summary>" };
    let settings = wrap("details", &format!("{heading}{settings}"));
    section("run", "About this run", &(list(&notes) + &settings))
}

fn list(items: &[String]) -> String {
    wrap("ul", &items.iter().map(|item| format!("<li>{}</li>", Escaped(item))).collect::<String>())
}

/// An element around `html`, or nothing if that is empty.
fn wrap(tag: &str, html: &str) -> String {
    if html.is_empty() { String::new() } else { format!("<{tag}>{html}</{tag}>") }
}

fn section(id: &str, heading: &str, html: &str) -> String {
    if html.is_empty() {
        return String::new();
    }
    format!("<section id=\"{id}\"><h2>{heading}</h2>\n{html}</section>")
}
