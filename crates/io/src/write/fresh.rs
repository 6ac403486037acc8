//! An AnnData for a tissue that came from vendor files, from several inputs or from memory.

use std::collections::BTreeMap;

use histotope_core::{ImageSource, Region, SparseMatrix, Tissue};

use super::sink::{Group, Object};
use super::{encode, gather};
use crate::origin::Origin;
use crate::picture::Slide;
use crate::{Element, Result};

/// The longest side of an image that is stored. Larger ones are whole slides, which stay in their files.
const LONGEST_SIDE: usize = 8192;

pub(super) fn write(tissue: &Tissue, root: &Group) -> Result<()> {
    let origin = tissue.origin::<Origin>();
    root.object().encoded("anndata")?;
    all_features(tissue, origin, root)?;
    encode::frame(root, "obs", tissue.spot_names(), tissue.spot_table())?;
    match origin {
        Some(origin) => encode::frame(root, "var", &origin.features, &origin.feature_table)?,
        None => encode::frame(root, "var", tissue.gene_names(), tissue.gene_table())?,
    };
    for slot in ["layers", "obsm", "obsp", "varm", "varp", "uns"] {
        encode::dict(root, slot)?;
    }
    if let Some(libraries) = libraries(tissue, Some)? {
        encode::element(&root.open("uns")?, "spatial", &libraries)?;
    }
    origin.map_or(Ok(()), |origin| gather::stored_elements(origin, root))
}

/// `uns["spatial"]`, with what `keep` leaves of each section's slide.
pub(super) fn libraries(
    tissue: &Tissue,
    keep: fn(Slide) -> Option<Slide>,
) -> Result<Option<Element>> {
    let mut libraries = BTreeMap::new();
    for section in tissue.sections().names() {
        if let Some(slide) = slide(tissue, tissue.origin(), section).and_then(keep) {
            libraries.insert(section.clone(), library(&slide)?);
        }
    }
    Ok((!libraries.is_empty()).then(|| libraries.into()))
}

/// Writes the genes and the other features as X, each in its own column.
fn all_features(tissue: &Tissue, origin: Option<&Origin>, root: &Group) -> Result<Object> {
    const SPOTS_IN_PART: usize = 4096;
    let (own, spots) = (tissue.expression(), tissue.spot_count());
    let Some(Origin { others: Some(others), genes, .. }) = origin else {
        return encode::sparse(root, "X", own);
    };
    let row = |spot| {
        own.row(spot)
            .iter()
            .map(|(gene, value)| (genes[gene], value))
            .chain(others.row(spot).iter())
    };
    let parts = (0..spots).step_by(SPOTS_IN_PART).map(|start| {
        Ok(SparseMatrix::from_rows(
            others.ncols(),
            (start..spots.min(start + SPOTS_IN_PART)).map(row),
        )?)
    });
    encode::stacked(root, "X", others.ncols(), own.nnz() + others.nnz(), parts)
}

/// The slide that was read, or else one made of the image that was attached.
fn slide(tissue: &Tissue, origin: Option<&Origin>, section: &str) -> Option<Slide> {
    let read = origin.and_then(|origin| origin.slides.iter().find(|(name, _)| name == section));
    let mut slide = match read {
        Some((_, slide)) => slide.clone(),
        None => {
            let attached = tissue.image(section)?;
            let scale_factors =
                [("tissue_hires_scalef".to_owned(), attached.pixels_per_unit)].into();
            Slide {
                library: None,
                images: vec![("hires".into(), attached.image.clone())],
                scale_factors,
            }
        }
    };
    slide.images.retain(|(_, image)| image.size().0.max(image.size().1) <= LONGEST_SIDE);
    Some(slide)
}

/// An entry of `uns["spatial"]`, as scanpy's spatial plot expects it.
fn library(slide: &Slide) -> Result<Element> {
    let pixels = |image: &dyn ImageSource| {
        let (width, height) = image.size();
        image.read(Region { left: 0, top: 0, width, height })
    };
    let images =
        slide.images.iter().map(|(name, image)| Ok((name.clone(), pixels(&**image)?.into())));
    let factors = slide.scale_factors.iter().map(|(name, &value)| (name, value.into()));
    Ok(Element::group([
        ("images", Element::Group(images.collect::<Result<_>>()?)),
        ("scalefactors", Element::group(factors)),
    ]))
}
