//! An image that is decoded whole, the first time that pixels are asked for.

use std::fmt;
use std::sync::{Arc, OnceLock};

use histotope_core::{ImageSource, Region};
use ndarray::{Array3, s};

use crate::{Error, Result};

type Load = dyn Fn() -> Result<Array3<u8>> + Send + Sync;

pub(crate) struct Deferred {
    size: (usize, usize),
    load: Box<Load>,
    pixels: OnceLock<Result<Array3<u8>, Arc<Error>>>,
}

impl Deferred {
    /// An image of this width and height, whose pixels `load` supplies.
    pub(crate) fn new(
        size: (usize, usize),
        load: impl Fn() -> Result<Array3<u8>> + Send + Sync + 'static,
    ) -> Self {
        Self { size, load: Box::new(load), pixels: OnceLock::new() }
    }

    fn load(&self) -> Result<Array3<u8>> {
        // In the caller's pool, a worker that waits for loading could take up a job that asks for
        // these same pixels, and would then wait for itself.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
        let pool = pool.map_err(std::io::Error::other)?;
        let pixels = std::thread::scope(|scope| scope.spawn(|| pool.install(&self.load)).join())
            .map_err(|_| Error::damaged("the image", "its decoder failed"))??;
        let same_size = pixels.dim() == (self.size.1, self.size.0, 3);
        if same_size { Ok(pixels) } else { Err(Error::InputChanged) }
    }
}

impl ImageSource for Deferred {
    fn size(&self) -> (usize, usize) {
        self.size
    }

    fn read(&self, region: Region) -> histotope_core::Result<Array3<u8>> {
        super::check_region(region, self.size)?;
        let Region { left, top, width, height } = region;
        match self.pixels.get_or_init(|| self.load().map_err(Arc::new)) {
            Ok(pixels) => {
                Ok(pixels.slice(s![top..top + height, left..left + width, ..]).to_owned())
            }
            Err(error) => Err(histotope_core::Error::Image(Box::new(error.clone()))),
        }
    }
}

impl fmt::Debug for Deferred {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "image of {} × {} pixels", self.size.0, self.size.1)
    }
}
