//! Patches, weights and their download.

use std::sync::Arc;

use histotope_core::{Histology, ImageSource, Monitor, Region, SparseMatrix, Tissue};
use ndarray::{Array2, Array3, Array4, array, s};

use super::engine::Engine;
use super::layers::{Block, Convolution, Layers};
use super::patch::Cutter;
use super::weights::Cache;
use super::{Morphology, PatchSize, ResNet50};
use crate::neural::device::Backend;
use crate::testing::{assert_close, random};
use crate::{Device, Error};

/// 200 × 100 pixels, whose red is their column and whose green is their row.
#[derive(Debug)]
struct Ramps;

impl ImageSource for Ramps {
    fn size(&self) -> (usize, usize) {
        (200, 100)
    }

    fn read(&self, region: Region) -> histotope_core::Result<Array3<u8>> {
        assert!(region.left + region.width <= 200 && region.top + region.height <= 100);
        let level = |(y, x, colour): (usize, usize, usize)| {
            [region.left + x, region.top + y, 0][colour] as u8
        };
        Ok(Array3::from_shape_fn((region.height, region.width, 3), level))
    }
}

fn bare_tissue() -> Tissue {
    let expression = SparseMatrix::from_dense(Array2::ones((3, 1)).view()).unwrap();
    Tissue::new(expression, array![[50.0, 25.0], [70.0, 25.0], [0.0, 50.0]]).unwrap()
}

fn tissue(pixels_per_unit: f64) -> Tissue {
    let tissue = bare_tissue();
    let section = tissue.sections().names()[0].clone();
    tissue.with_image(section, Histology::new(Arc::new(Ramps), pixels_per_unit).unwrap())
}

fn patch(spot: usize, size: PatchSize, side: usize) -> Array3<f32> {
    let (tissue, mut patch) = (tissue(2.0), Array3::zeros((side, side, 3)));
    Cutter::new(&tissue, &[0, 1, 2], size).unwrap().cut(spot, patch.view_mut()).unwrap();
    (patch * 255.0).mapv(|level: f32| (level * 100.0).round() / 100.0)
}

#[test]
fn a_patch_is_centred_on_its_spot_at_any_scale() {
    let own = patch(0, PatchSize::Pixels(4.0), 4);
    assert_eq!(own.slice(s![0, .., 0]), array![98.0, 99.0, 100.0, 101.0]);
    assert_eq!(own.slice(s![.., 0, 1]), array![48.0, 49.0, 50.0, 51.0]);
    // The spots are 40 pixels apart.
    let shrunk = patch(0, PatchSize::Spacings(1.0), 4);
    assert_eq!(shrunk.slice(s![0, .., 0]), array![84.5, 94.5, 104.5, 114.5]);
    let enlarged = patch(0, PatchSize::Pixels(2.0), 4);
    assert_eq!(enlarged.slice(s![0, .., 0]), array![98.75, 99.25, 99.75, 100.25]);
}

#[test]
fn the_image_is_mirrored_at_its_edges() {
    let corner = patch(2, PatchSize::Pixels(4.0), 4);
    assert_eq!(corner.slice(s![0, .., 0]), array![1.0, 0.0, 0.0, 1.0]);
    assert_eq!(corner.slice(s![.., 0, 1]), array![98.0, 99.0, 99.0, 98.0]);
}

#[test]
fn a_missing_image_or_a_wrong_scale_is_refused() {
    let resolve = |tissue| Morphology::new().resolved(&tissue, &[0, 1, 2]);
    assert_eq!(resolve(tissue(2.0)).unwrap().resolution, Some(64));
    assert!(matches!(resolve(bare_tissue()), Err(Error::NoImage { .. })));
    assert!(matches!(resolve(tissue(20.0)), Err(Error::OutsideImage { .. })));
    assert!(resolve(tissue(0.001)).unwrap_err().to_string().contains("the image's scale"));
}

#[test]
fn other_weights_are_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert!(matches!(ResNet50::open(&file), Err(Error::Weights { .. })));
    let tensor = candle_core::Tensor::new(&[1.0_f32], &candle_core::Device::Cpu).unwrap();
    tensor.save_safetensors("conv1.weight", &file).unwrap();
    assert!(ResNet50::open(&file).unwrap_err().to_string().contains("has the shape [1]"));
}

#[test]
fn offline_the_error_says_how_to_supply_the_weights() {
    let folder = tempfile::tempdir().unwrap();
    let cache =
        Cache { path: folder.path().join("absent"), endpoint: String::new(), offline: true };
    let message = cache.file(&Monitor::default()).unwrap_err().to_string();
    assert!(message.contains("HF_HUB_OFFLINE") && message.contains("--image-weights"), "{message}");
}

#[cfg(feature = "download")]
#[test]
fn a_download_is_kept_only_if_its_hash_is_right() {
    use std::io::{BufRead, BufReader, Write};

    for (body, kept) in [("abc", true), ("abd", false), ("ab", false), ("abcdefgh", false)] {
        let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/weights", server.local_addr().unwrap());
        let serving = std::thread::spawn(move || {
            let (mut stream, _) = server.accept().unwrap();
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            let response =
                format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len());
            stream.write_all(response.as_bytes()).unwrap();
        });
        let folder = tempfile::tempdir().unwrap();
        let sha256 = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        let download = super::download::Download { url: &url, bytes: 3, sha256 };
        let outcome = download.to(&folder.path().join("weights"), &Monitor::default());
        assert_eq!(outcome.is_ok(), kept, "{outcome:?}");
        assert_eq!(folder.path().read_dir().unwrap().count(), usize::from(kept));
        serving.join().unwrap();
    }
}

/// The devices other than the CPU that can be opened.
fn accelerators() -> impl Iterator<Item = Device> {
    [Device::Cuda, Device::Metal].into_iter().filter(|device| device.check().is_ok())
}

/// Every kind of layer, with random weights.
fn small_network() -> Layers<Convolution> {
    let mut seeds = 0..;
    let mut layer = |outputs, inputs: usize, size: usize, stride| {
        let (depth, seed) = (size * size * inputs, seeds.next().unwrap());
        let weights = random((depth, outputs), seed) * (6.0 / depth as f32).sqrt();
        Convolution { weights, bias: random((1, outputs), 100 + seed), size, stride }
    };
    let stem = layer(64, 3, 7, 2);
    let blocks = [(64, 1), (128, 2), (128, 1), (128, 2), (128, 1)].map(|(inputs, stride)| Block {
        narrow: layer(64, inputs, 1, 1),
        spatial: layer(64, 64, 3, stride),
        widen: layer(128, 64, 1, 1),
        shortcut: (inputs != 128 || stride > 1).then(|| layer(128, inputs, 1, stride)),
    });
    Layers { stem, blocks: blocks.into() }
}

#[test]
fn every_form_of_the_layers_gives_the_same_features() {
    let layers = small_network();
    // The last is large enough for a GPU's tensor cores.
    for (count, side, on_gpu) in [(3, 32, 1e-5), (2, 37, 1e-5), (2, 96, 1e-2)] {
        let levels = random((count * side * side, 3), 9).abs();
        let images = levels.into_shape_with_order((count, side, side, 3)).unwrap();
        let features =
            |backend| Engine::new(&layers, backend).unwrap().features(images.view()).unwrap();
        let defined = features(Backend::Plain(candle_core::Device::Cpu));
        assert!(defined.iter().any(|&feature| feature > 0.1));
        for device in accelerators().chain([Device::Cpu]) {
            let tolerance = if device == Device::Cpu { 1e-5 } else { on_gpu };
            assert_close(&features(device.open().unwrap()), &defined, tolerance, "features");
        }
    }
}

#[test]
fn a_level_that_is_not_a_number_is_refused() {
    let engine = Arc::new(Engine::new(&small_network(), Backend::Fused).unwrap());
    let mut images = Array4::from_elem((1, 32, 32, 3), 0.5);
    images[[0, 9, 9, 1]] = f32::NAN;
    let fault = ResNet50 { engine }.features(images.view()).unwrap_err().to_string();
    assert!(fault.contains("the images"), "{fault}");
}

#[test]
fn an_image_has_the_same_features_on_the_cpu_whatever_comes_with_it() {
    let engine = Engine::new(&small_network(), Backend::Fused).unwrap();
    let images = random((43, 100 * 100 * 3), 9).into_shape_with_order((43, 100, 100, 3)).unwrap();
    let together = engine.features(images.view()).unwrap();
    let apart = engine.features(images.slice(s![33.., .., .., ..])).unwrap();
    assert_eq!(together.slice(s![33.., ..]), apart);
}

#[test]
#[ignore = "needs the weights of ResNet-50, and downloads them"]
fn features_match_pytorch() {
    let network = ResNet50::pretrained(&Monitor::default()).unwrap();
    let file = ResNet50::pretrained_file(&Monitor::default()).unwrap();
    for side in [224, 75] {
        let level = |(image, y, x, colour)| {
            ((x * x + 3 * y * (image + 1) + x * y + 80 * colour) % 256) as f32 / 255.0
        };
        let images = Array4::from_shape_fn((2, side, side, 3), level);
        let path =
            format!("{}/../../fixtures/models/must_resnet_{side}.npy", env!("CARGO_MANIFEST_DIR"));
        let expected: Array2<f32> = ndarray_npy::read_npy(path).unwrap();
        let largest = expected.fold(1.0_f32, |largest, &value| largest.max(value));
        assert_close(
            &network.features(images.view()).unwrap(),
            &expected,
            1e-4 / largest,
            "features",
        );
        for device in accelerators() {
            let found = ResNet50::open_on(&file, device).unwrap().features(images.view()).unwrap();
            assert_close(&found, &expected, 1e-2, "features in TF32");
        }
    }
}
