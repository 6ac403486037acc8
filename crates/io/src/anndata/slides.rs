//! The images in `uns["spatial"]`.

use std::sync::Arc;

use histotope_core::Column;
use ndarray::Array3;

use crate::origin::Source;
use crate::picture::{Deferred, Slide};
use crate::store::{Array, Dtype, Node};
use crate::{Error, Result, columns, limits};

/// One slide for each library. No pixel is read until it is asked for.
pub(super) fn find(root: &Node, source: &Source) -> Result<Vec<Slide>> {
    let mut slides = Vec::new();
    for library in root.children_of("uns/spatial")?.into_iter().filter(Node::is_group) {
        let mut slide = Slide { library: Some(library.name().to_owned()), ..Slide::default() };
        for factor in library.children_of("scalefactors")? {
            if let Some(value) = scalar(&factor)? {
                slide.scale_factors.insert(factor.name().to_owned(), value);
            }
        }
        for image in library.children_of("images")?.iter().filter(|image| !image.is_group()) {
            let array = image.array()?;
            let (&[height, width] | &[height, width, 1 | 3 | 4]) = &array.shape[..] else {
                continue;
            };
            let source = source.clone();
            let path = format!("uns/spatial/{}/images/{}", library.name(), image.name());
            let load = move || source.with_root(|root| pixels(&root.child(&path)?.array()?));
            let deferred = Deferred::new((width, height), load);
            slide.images.push((image.name().to_owned(), Arc::new(deferred)));
        }
        slides.push(slide);
    }
    Ok(slides)
}

fn scalar(node: &Node) -> Result<Option<f64>> {
    let array = (!node.is_group()).then(|| node.array()).transpose()?;
    let array = array.filter(|array| array.len() == 1 && array.dtype.width().is_some());
    let column: Option<Column> = array.map(|array| array.column()).transpose()?;
    Ok(column.as_ref().and_then(columns::numbers).and_then(|mut values| values.pop()))
}

/// Grey, RGB or RGBA pixels of any type as 8-bit RGB.
fn pixels(array: &Array) -> Result<Array3<u8>> {
    let &[height, width, ..] = &array.shape[..] else { return Err(Error::InputChanged) };
    limits::check("the number of pixels", (height * width) as u64, limits::PIXELS)?;
    let channels = array.shape.get(2).copied().unwrap_or(1);
    let levels = if array.dtype == Dtype::U8 {
        array.numbers::<u8>()?
    } else {
        let values = array.numbers::<f32>()?;
        let brightest = values.iter().copied().fold(0.0, f32::max);
        // Matplotlib reads a PNG as fractions; resampling can overshoot them a little.
        let white = [1.0, 255.0].into_iter().find(|white| brightest <= 1.5 * white);
        let scale = 255.0 / white.unwrap_or(brightest);
        values.iter().map(|value| (value * scale + 0.5) as u8).collect()
    };
    Ok(Array3::from_shape_fn((height, width, 3), |(row, column, channel)| {
        levels[(row * width + column) * channels + channel.min(channels - 1)]
    }))
}
