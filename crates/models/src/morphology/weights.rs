//! Where the weights of ResNet-50 lie, and how they become convolutions.

use std::collections::HashMap;
use std::env;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use candle_core::{DType, Device, Tensor};
use histotope_core::Monitor;
use ndarray::Array2;

use super::layers::Convolution;
use crate::{Error, Result};

const REPOSITORY: &str = "timm/resnet50.a1_in1k";
const REVISION: &str = "767268603ca0cb0bfe326fa87277f19c419566ef";
const FILE: &str = "model.safetensors";
/// ResNet-50 takes a fifth of this in double precision.
const LARGEST: u64 = 1 << 30;
/// What batch normalisation adds to a variance.
const EPSILON: f32 = 1e-5;

fn variable(name: &str) -> Option<std::ffi::OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// The place of the pretrained weights in Hugging Face's cache, and their source.
pub(super) struct Cache {
    pub(super) path: PathBuf,
    pub(super) endpoint: String,
    pub(super) offline: bool,
}

impl Cache {
    pub(super) fn from_environment() -> Result<Self> {
        let folder = |name| variable(name).map(PathBuf::from);
        let caches = || folder("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        let home = || folder("HF_HOME").or_else(|| Some(caches()?.join("huggingface")));
        let hub = folder("HF_HUB_CACHE").or_else(|| Some(home()?.join("hub")));
        let hub =
            hub.ok_or_else(|| unavailable("there is no home folder, and HF_HOME is not set"))?;
        let model = hub.join(format!("models--{}", REPOSITORY.replace('/', "--")));
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let yes = |value: std::ffi::OsString| {
            ["1", "on", "true", "yes"].iter().any(|yes| value.eq_ignore_ascii_case(yes))
        };
        Ok(Self {
            path: model.join("snapshots").join(REVISION).join(FILE),
            endpoint: endpoint.to_string_lossy().into_owned(),
            offline: variable("HF_HUB_OFFLINE").is_some_and(yes),
        })
    }

    /// The path, once the weights are there.
    pub(super) fn file(&self, monitor: &Monitor) -> Result<&Path> {
        match (self.path.is_file(), self.offline) {
            (true, _) => Ok(&self.path),
            (false, true) => Err(unavailable("HF_HUB_OFFLINE is set")),
            (false, false) => {
                let url = format!(
                    "{}/{REPOSITORY}/resolve/{REVISION}/{FILE}",
                    self.endpoint.trim_end_matches('/')
                );
                fetch(&url, &self.path, monitor).map(|()| self.path.as_path())
            }
        }
    }
}

#[cfg(feature = "download")]
fn fetch(url: &str, path: &Path, monitor: &Monitor) -> Result<()> {
    let sha256 = "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb";
    super::download::Download { url, bytes: 102_469_840, sha256 }.to(path, monitor)
}

#[cfg(not(feature = "download"))]
fn fetch(_: &str, _: &Path, _: &Monitor) -> Result<()> {
    Err(unavailable("this build lacks the feature `download`"))
}

pub(super) fn unavailable(cause: impl Display) -> Error {
    Error::NoWeights { cause: cause.to_string() }
}

/// The tensors of a file that no layer has taken yet.
pub(super) struct Weights(HashMap<String, Tensor>);

impl Weights {
    pub(super) fn read(file: &Path) -> Result<Self, String> {
        let length = file.metadata().map_err(|cause| cause.to_string())?.len();
        if length > LARGEST {
            return Err(format!("it has {length} bytes, far more than that network"));
        }
        let tensors = candle_core::safetensors::load(file, &Device::Cpu);
        tensors.map(Self).map_err(|cause| cause.to_string())
    }

    fn take(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f32>, String> {
        let tensor = self.0.remove(name).ok_or_else(|| format!("it lacks {name}"))?;
        if tensor.dims() != shape {
            return Err(format!("{name} has the shape {:?}, expected {shape:?}", tensor.dims()));
        }
        let values = || tensor.to_dtype(DType::F32)?.flatten_all()?.to_vec1();
        values().map_err(|cause| cause.to_string())
    }

    /// The convolution `name` followed by the batch normalisation `norm`, as one layer.
    pub(super) fn convolution(
        &mut self,
        name: &str,
        norm: &str,
        [outputs, inputs, size]: [usize; 3],
        stride: usize,
    ) -> Result<Convolution, String> {
        let stored = self.take(&format!("{name}.weight"), &[outputs, inputs, size, size])?;
        let mut part = |part| self.take(&format!("{norm}.{part}"), &[outputs]);
        let (means, shifts) = (part("running_mean")?, part("bias")?);
        let scales = part("weight")?.into_iter().zip(part("running_var")?);
        let gains: Vec<_> =
            scales.map(|(scale, variance)| scale / (variance + EPSILON).sqrt()).collect();
        let weights = Array2::from_shape_fn((size * size * inputs, outputs), |(row, output)| {
            let weight = gains[output]
                * stored[(output * inputs + row % inputs) * size * size + row / inputs];
            // Dead channels have weights so small that their products would be subnormal, and slow.
            if weight.abs() < 1e-15 { 0.0 } else { weight }
        });
        let bias =
            Array2::from_shape_fn((1, outputs), |(_, at)| shifts[at] - gains[at] * means[at]);
        if !weights.iter().chain(&bias).all(|value| value.is_finite()) {
            return Err(format!("{name} is not finite"));
        }
        Ok(Convolution { weights, bias, size, stride })
    }

    /// A deeper ResNet has all of this one's tensors, and more.
    pub(super) fn check_used(&self) -> Result<(), String> {
        let left =
            self.0.keys().filter(|name| name.starts_with("layer") && name.ends_with("weight"));
        left.min().map_or(Ok(()), |name| Err(format!("it also has {name}")))
    }
}
