//! Passes images through the layers on a device, a batch at a time.

use candle_core::Tensor;
use ndarray::{Array2, ArrayView4, Axis, concatenate};
use rayon::prelude::*;

use super::ResNet50;
use super::layers::cpu::Arranged;
use super::layers::{Convolution, Layers, Maps};
use crate::Result;
#[cfg(feature = "cuda")]
use crate::neural::cuda;
use crate::neural::device::{Backend, failure};
use crate::neural::matrix::Pool;

/// The mean and the standard deviation of ImageNet's red, green and blue.
const COLOURS: [(f32, f32); 3] = [(0.485, 0.229), (0.456, 0.224), (0.406, 0.225)];

/// The layers, in the form that a device runs.
pub(super) enum Engine {
    Cpu(Layers<Arranged>, Pool),
    Plain(Layers<Convolution<Tensor>>, candle_core::Device),
    #[cfg(feature = "cuda")]
    Cuda(Layers<Convolution<cuda::Matrix>>),
}

impl Engine {
    pub(super) fn new(layers: &Layers<Convolution>, backend: Backend) -> Result<Self> {
        Ok(match backend {
            Backend::Fused => Self::Cpu(
                layers.try_map(|layer| Result::<_>::Ok(Arranged::new(layer)))?,
                Pool::default(),
            ),
            Backend::Plain(device) => {
                Self::Plain(layers.try_map(|layer| layer.plain(&device)).map_err(failure)?, device)
            }
            #[cfg(feature = "cuda")]
            Backend::Cuda => Self::Cuda(layers.try_map(Convolution::on_card).map_err(failure)?),
        })
    }

    /// Images that pass through together, so that the last layers have pixels enough for their weights.
    fn batch_size(&self, side: usize) -> usize {
        let of_full_size = if matches!(self, Self::Cpu(..)) { 8 } else { 32 };
        (of_full_size * 224 * 224 / (side * side)).max(1)
    }

    /// Images enough to keep the device busy. They are whole batches, at any number of threads.
    pub(super) fn round(&self, side: usize) -> usize {
        let threads = if matches!(self, Self::Cpu(..)) { rayon::current_num_threads() } else { 1 };
        4 * threads * self.batch_size(side)
    }

    /// One row for each image, from images × side × side × RGB levels from 0 to 1.
    pub(super) fn features(&self, images: ArrayView4<f32>) -> Result<Array2<f32>> {
        let size = self.batch_size(images.dim().1);
        let batches: Vec<_> = images.axis_chunks_iter(Axis(0), size).collect();
        let describe = |&batch: &ArrayView4<f32>| self.describe(standardised(batch));
        // A GPU takes one batch at a time, so that many threads cannot fill its memory.
        let parts: Vec<_> = match self {
            Self::Cpu(..) => batches.par_iter().map(describe).collect::<Result<_>>()?,
            _ => batches.iter().map(describe).collect::<Result<_>>()?,
        };
        let parts: Vec<_> = parts.iter().map(|part| part.view()).collect();
        let of_no_images = |_| Array2::zeros((0, ResNet50::FEATURES));
        Ok(concatenate(Axis(0), &parts).unwrap_or_else(of_no_images))
    }

    fn describe(&self, images: Maps<Array2<f32>>) -> Result<Array2<f32>> {
        match self {
            Self::Cpu(layers, pool) => Ok(layers.describe_in_cache(&images, pool)),
            Self::Plain(layers, device) => {
                images.plain(device).and_then(|images| layers.describe(&images)).map_err(failure)
            }
            #[cfg(feature = "cuda")]
            Self::Cuda(layers) => cuda::Matrix::upload(images.values.view())
                .and_then(|values| layers.describe(&images.followed_by(values, 1)))
                .map_err(failure),
        }
    }
}

fn standardised(images: ArrayView4<f32>) -> Maps<Array2<f32>> {
    let (count, side, ..) = images.dim();
    let mut levels = images.as_standard_layout().into_owned().into_raw_vec_and_offset().0;
    for pixel in levels.as_chunks_mut::<3>().0 {
        for (level, (mean, deviation)) in pixel.iter_mut().zip(COLOURS) {
            *level = (*level - mean) / deviation;
        }
    }
    let values = Array2::from_shape_vec((count * side * side, 3), levels);
    Maps { values: values.expect("there are three colours"), count, side }
}
