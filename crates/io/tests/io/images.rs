//! Images, whole and by region.

use histotope_core::Region;
use histotope_io::{open_image, read};
use ndarray::s;

use crate::support::*;

#[test]
fn every_kind_of_image_gives_the_same_regions() {
    let folder = Folder::new();
    let tiffs = [("plain", 0), ("strips", 0), ("big_tiles", 0), ("planes", 0), ("jpeg", 3)];
    let tiffs = tiffs.map(|(name, tolerance)| (fixture(&format!("{name}.tif")), tolerance));
    for (path, tolerance) in
        tiffs.into_iter().chain([(folder.png("a.png"), 0), (folder.png("a.png.gz"), 0)])
    {
        let image = open_image(&path).unwrap();
        assert_eq!(image.size(), (70, 50));
        for (left, top, width, height) in
            [(0, 0, 70, 50), (30, 13, 37, 22), (69, 49, 1, 1), (5, 5, 0, 0)]
        {
            let found = image.read(Region { left, top, width, height }).unwrap();
            let expected = pixels().slice_move(s![top..top + height, left..left + width, ..]);
            assert_eq!(found.dim(), expected.dim());
            let error: usize =
                found.iter().zip(&expected).map(|(a, b)| usize::from(a.abs_diff(*b))).sum();
            // JPEG is lossy, most of all at the edge.
            assert!(error <= tolerance * found.len().max(30), "{path:?} is off by {error} in all");
        }
        assert!(image.read(Region { left: 60, top: 0, width: 11, height: 1 }).is_err());
    }
    assert_refused(open_image(fixture("layouts.h5ad")), &["layouts.h5ad", "PNG"]);
}

#[test]
fn the_sharpest_image_in_or_beside_an_h5ad_is_attached() {
    let folder = Folder::new();
    let path = folder.copy("everything.h5ad", "a.h5ad");
    let tissue = read(&path).unwrap();
    folder.png("a.lowres.png");
    folder.write("a.scalefactors.json", r#"{"tissue_lowres_scalef": 0.1}"#);
    assert_eq!(read(&path).unwrap().image("a").unwrap().pixels_per_unit, 0.25);
    folder.copy("strips.tif", "a.fullres.tif");
    assert_eq!(read(&path).unwrap().image("a").unwrap().pixels_per_unit, 1.0);

    std::fs::remove_file(path).unwrap();
    let corner =
        tissue.image("a").unwrap().image.read(Region { left: 0, top: 0, width: 14, height: 10 });
    assert_eq!(corner.unwrap(), pixels().slice(s![..10, ..14, ..]));
}
