//! Points stored row after row.

use ndarray::ArrayView2;

use crate::{Lane, Panels};

/// Points whose coordinates are plain slices, as [`Panels::scan`] takes its queries.
#[derive(Clone, Debug)]
pub struct Points<T> {
    width: usize,
    values: Vec<T>,
}

impl<T: Lane> Points<T> {
    /// Cuts `values` into rows of `width`, which is at least 1.
    pub fn new(width: usize, values: Vec<T>) -> Self {
        assert_eq!(values.len() % width, 0, "the values must fill whole rows");
        Self { width, values }
    }

    /// The number of points.
    pub fn count(&self) -> usize {
        self.values.len() / self.width
    }

    /// The number of coordinates of a point.
    pub fn width(&self) -> usize {
        self.width
    }

    /// One point.
    #[inline]
    pub fn row(&self, point: usize) -> &[T] {
        &self.values[point * self.width..][..self.width]
    }

    /// The given points.
    pub fn rows(&self, points: &[usize]) -> Vec<&[T]> {
        points.iter().map(|&point| self.row(point)).collect()
    }

    /// Each point in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> {
        self.values.chunks_exact(self.width)
    }

    /// The points as the rows of an array.
    pub fn view(&self) -> ArrayView2<'_, T> {
        ArrayView2::from_shape((self.count(), self.width), &self.values)
            .expect("the rows are whole")
    }

    /// The points laid out for scanning.
    pub fn panels(&self) -> Panels<T> {
        Panels::new(self.width, self.iter())
    }
}
