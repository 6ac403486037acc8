//! Unpacks the chunks of an HDF5 dataset in parallel, straight into their place.

use std::ops::Range;

use ndarray::{ArrayViewD, ArrayViewMutD, Dimension, Slice, indices};
use rayon::prelude::*;
use rust_hdf5::format::messages::filter::reverse_filters_masked_into;
use rust_hdf5::{ByteOrder, FilterPipeline, H5Dataset};

/// How a compressed dataset is cut up. The last axis of both shapes is the bytes of one value.
pub(super) struct Chunking {
    shape: Vec<usize>,
    chunk: Vec<usize>,
    pipeline: FilterPipeline,
}

/// A chunk as it is stored.
struct Packed {
    /// Its place in the grid of chunks.
    place: Vec<u64>,
    bytes: Vec<u8>,
    skipped_filters: u32,
}

impl Chunking {
    /// `None` unless the dataset is compressed and its values need no conversion.
    pub(super) fn of(dataset: &H5Dataset, shape: &[usize], chunk: &[usize]) -> Option<Self> {
        let pipeline = FilterPipeline { filters: dataset.filters().ok()? };
        let swapped = dataset.datatype().ok()?.contains_byte_order(ByteOrder::BigEndian);
        let sound = !shape.is_empty() && chunk.len() == shape.len() && !chunk.contains(&0);
        let with_bytes = |shape: &[usize]| [shape, &[dataset.element_size()]].concat();
        (sound && !swapped && !pipeline.filters.is_empty()).then(|| Self {
            shape: with_bytes(shape),
            chunk: with_bytes(chunk),
            pipeline,
        })
    }

    /// Reads `rows`; `None` if a chunk is absent or odd, which the library then fills in or reports.
    pub(super) fn read(
        &self,
        dataset: &H5Dataset,
        rows: Range<usize>,
        out: &mut [u8],
    ) -> Option<()> {
        let height = self.chunk[0];
        if !rows.start.is_multiple_of(height) {
            return None;
        }
        // The file cannot be shared between threads, so reading is serial and only unpacking is not.
        let bands = (rows.start / height..rows.end.div_ceil(height))
            .map(|band| self.fetch_band(dataset, band))
            .collect::<Option<Vec<_>>>()?;
        let band_bytes = out.len() / rows.len() * height;
        out.par_chunks_mut(band_bytes)
            .zip(bands)
            .try_for_each_init(Vec::new, |scratch, (out, band)| {
                self.unpack_band(&band, out, scratch)
            })
    }

    /// The chunks that share their rows.
    fn fetch_band(&self, dataset: &H5Dataset, band: usize) -> Option<Vec<Packed>> {
        let inner = 1..self.shape.len() - 1;
        let grid: Vec<_> = inner.map(|axis| self.shape[axis].div_ceil(self.chunk[axis])).collect();
        let fetch = |inner: ndarray::IxDyn| {
            let place: Vec<_> = [band].iter().chain(inner.slice()).map(|&at| at as u64).collect();
            let (bytes, skipped_filters) = dataset.read_chunk_raw_at(&place).ok()?;
            Some(Packed { place, bytes, skipped_filters })
        };
        indices(grid).into_iter().map(fetch).collect()
    }

    fn unpack_band(&self, band: &[Packed], out: &mut [u8], scratch: &mut Vec<u8>) -> Option<()> {
        let chunk_bytes = self.chunk.iter().product();
        if self.chunk[1..] == self.shape[1..] && out.len() == chunk_bytes {
            return self.unpack(band.first()?, out);
        }
        if scratch.len() != chunk_bytes {
            *scratch = crate::limits::zeroed("a chunk", chunk_bytes).ok()?;
        }
        let (mut shape, mut chunk) = (self.shape.clone(), self.chunk.clone());
        shape[0] = out.len() / self.shape[1..].iter().product::<usize>();
        // With the bytes folded into the last axis of values, each run is copied in one piece.
        let (width, last) = (shape.pop().and(chunk.pop())?, shape.len() - 1);
        shape[last] *= width;
        chunk[last] *= width;
        let mut out = ArrayViewMutD::from_shape(shape, out).ok()?;
        for packed in band {
            self.unpack(packed, scratch)?;
            let mut target = out.slice_each_axis_mut(|axis| {
                let at = axis.axis.index();
                let start = if at == 0 { 0 } else { packed.place[at] as usize * chunk[at] };
                Slice::from(start..axis.len.min(start + chunk[at]))
            });
            let source = ArrayViewD::from_shape(chunk.as_slice(), scratch.as_slice()).ok()?;
            let used = target.raw_dim();
            target.assign(&source.slice_each_axis(|axis| Slice::from(..used[axis.axis.index()])));
        }
        Some(())
    }

    fn unpack(&self, packed: &Packed, out: &mut [u8]) -> Option<()> {
        let filled =
            reverse_filters_masked_into(&self.pipeline, &packed.bytes, packed.skipped_filters, out);
        (filled.ok()? == out.len()).then_some(())
    }
}
