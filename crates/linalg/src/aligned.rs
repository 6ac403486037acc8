//! Buffers that start on a line of the cache.

use std::ops::{Deref, DerefMut};

/// Values in a line.
const LINE: usize = 16;

/// Values whose first lies at the start of a cache line. A vector load that straddles two lines
/// costs twice as much, and a row of 16 is one fetch and not two.
///
/// ```
/// let values = histotope_linalg::Aligned::zeros(40);
/// assert_eq!((values.len(), values.as_ptr().addr() % 64), (40, 0));
/// ```
#[derive(Debug, Default)]
pub struct Aligned {
    buffer: Vec<f32>,
    start: usize,
    len: usize,
}

impl Aligned {
    /// `len` zeros. Pages that are never touched cost nothing.
    pub fn zeros(len: usize) -> Self {
        let buffer = vec![0.0; len + LINE];
        let start = buffer.as_ptr().align_offset(LINE * size_of::<f32>()).min(LINE);
        Self { buffer, start, len }
    }
}

impl Deref for Aligned {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &self.buffer[self.start..][..self.len]
    }
}

impl DerefMut for Aligned {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.buffer[self.start..][..self.len]
    }
}
