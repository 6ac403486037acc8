//! Recognises the format of a path and hands it to its reader.

use std::path::Path;
use std::sync::Arc;

use crate::error::in_file;
use crate::origin::{Pinned, Source};
use crate::picture::Slide;
use crate::sample::Sample;
use crate::{Format, Reader, Result, anndata, store};

pub(crate) fn read(path: &Path, reader: &Reader) -> Result<(Format, Sample)> {
    in_file(path, || {
        let source = Source::H5ad(Arc::new(Pinned::new(path)?));
        let mut sample = anndata::read(&store::open_hdf5(path)?, source, reader)?;
        sample.slides.push(Slide::beside(path)?);
        Ok((Format::H5ad, sample))
    })
}
