//! Photographs inside figures and pages.

use std::sync::OnceLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::RgbImage;
use image::codecs::jpeg::JpegEncoder;

use crate::{Error, Result};

/// Pixels, which are encoded once however many files show them.
#[derive(Debug)]
pub(crate) struct Picture {
    pub(super) pixels: RgbImage,
    address: OnceLock<String>,
}

impl Picture {
    pub(crate) fn new(pixels: RgbImage) -> Self {
        Self { pixels, address: OnceLock::new() }
    }

    /// A `data:` address that holds the picture.
    pub(crate) fn address(&self) -> Result<&str> {
        if let Some(address) = self.address.get() {
            return Ok(address);
        }
        let mut jpeg = Vec::new();
        let encoded = JpegEncoder::new_with_quality(&mut jpeg, 80).encode_image(&self.pixels);
        encoded.map_err(Error::encoding)?;
        Ok(self.address.get_or_init(|| data_address("image/jpeg", &jpeg)))
    }
}

pub(super) fn data_address(media_type: &str, bytes: &[u8]) -> String {
    format!("data:{media_type};base64,{}", BASE64_STANDARD.encode(bytes))
}
