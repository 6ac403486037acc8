//! Dense matrices on the card.

use std::ops::Range;
use std::sync::Arc;

use cudarc::driver::CudaSlice;
use ndarray::{Array2, ArrayView2};

use super::card::{Argument, allocate};
use super::{Card, Result, Work, launch, upload};

/// Values for each warp of a long sum, and the most warps.
const SUM_RUN: usize = 1024;
const SUM_PARTS: usize = 2048;

/// A row-major matrix. Clones and parts share its memory, which kernels write through any of them.
#[derive(Clone)]
pub(crate) struct Matrix {
    memory: Arc<CudaSlice<f32>>,
    start: usize,
    nrows: usize,
    ncols: usize,
}

/// What each entry of a matrix is multiplied by.
#[derive(Clone, Copy)]
pub(crate) enum Factor<'a> {
    One,
    Scalar(&'a Matrix),
    OfRow(&'a Matrix),
    OfColumn(&'a Matrix),
    OfEntry(&'a Matrix),
}

impl Matrix {
    fn over(memory: CudaSlice<f32>, (nrows, ncols): (usize, usize)) -> Self {
        Self { memory: Arc::new(memory), start: 0, nrows, ncols }
    }

    /// Arbitrary values, for a caller that overwrites them all.
    pub(crate) fn scratch(dim: (usize, usize)) -> Result<Self> {
        Ok(Self::over(allocate(dim.0 * dim.1)?, dim))
    }

    pub(crate) fn zeros(dim: (usize, usize)) -> Result<Self> {
        let mut memory = allocate(dim.0 * dim.1)?;
        Card::get()?.stream.memset_zeros(&mut memory)?;
        Ok(Self::over(memory, dim))
    }

    pub(crate) fn scalar(value: f32) -> Result<Self> {
        Ok(Self::over(upload(&[value])?, (1, 1)))
    }

    pub(crate) fn upload(values: ArrayView2<f32>) -> Result<Self> {
        let values = values.as_standard_layout();
        Ok(Self::over(upload(values.as_slice().expect("the layout is standard"))?, values.dim()))
    }

    /// Waits for all queued work.
    pub(crate) fn download(&self) -> Result<Array2<f32>> {
        let stream = &Card::get()?.stream;
        let values = stream.clone_dtoh(&self.memory.slice(self.start..self.start + self.len()))?;
        stream.synchronize()?;
        Ok(Array2::from_shape_vec(self.dim(), values)?)
    }

    pub(crate) fn nrows(&self) -> usize {
        self.nrows
    }

    pub(crate) fn ncols(&self) -> usize {
        self.ncols
    }

    pub(crate) fn dim(&self) -> (usize, usize) {
        (self.nrows, self.ncols)
    }

    pub(crate) fn len(&self) -> usize {
        self.nrows * self.ncols
    }

    pub(crate) fn rows(&self, rows: Range<usize>) -> Self {
        assert!(rows.end <= self.nrows, "rows {rows:?} of {}", self.nrows);
        Self { start: self.start + rows.start * self.ncols, nrows: rows.len(), ..self.clone() }
    }

    pub(crate) fn row(&self, row: usize) -> Self {
        self.rows(row..row + 1)
    }

    /// Queues a kernel that has a thread for each entry.
    pub(crate) fn for_each(&self, name: &str, arguments: &[&dyn Argument]) -> Result<()> {
        launch(name, Work::Threads(self.len()), arguments)
    }

    /// `scale · self · factor`.
    pub(crate) fn times(&self, scale: f32, factor: Factor) -> Result<Self> {
        let out = Self::scratch(self.dim())?;
        out.multiply_add(false, scale, self, factor).map(|()| out)
    }

    /// `self += scale · values · factor`, over the shorter of `self` and `values`.
    pub(crate) fn add(&self, scale: f32, values: &Self, factor: Factor) -> Result<()> {
        self.multiply_add(true, scale, values, factor)
    }

    fn multiply_add(&self, adds: bool, scale: f32, values: &Self, factor: Factor) -> Result<()> {
        let (count, width) = (self.len().min(values.len()), self.ncols);
        let (factors, row_step, column_step): (_, usize, usize) = match factor {
            Factor::One => (None, 0, 0),
            Factor::Scalar(factors) => (Some(factors), 0, 0),
            Factor::OfRow(factors) => (Some(factors), 1, 0),
            Factor::OfColumn(factors) => (Some(factors), 0, 1),
            Factor::OfEntry(factors) => (Some(factors), width, 1),
        };
        launch(
            "multiply_add",
            Work::Threads(count),
            &[self, &adds, &scale, values, &factors, &row_step, &column_step, &count, &width],
        )
    }

    /// `self = input + bias` in each row, raised to `least`. `input` may be `self`.
    pub(crate) fn set_biased(&self, input: &Self, bias: &Self, least: f32) -> Result<()> {
        self.for_each("add_bias", &[self, input, bias, &least, &self.len(), &self.ncols])
    }

    /// Adds the sum of each column of `values` to this row.
    pub(crate) fn add_column_sums(&self, values: &Self) -> Result<()> {
        let (rows, width) = values.dim();
        launch("add_column_sums", Work::Warps(width), &[self, values, &rows, &width])
    }

    /// Adds `scale · ⟨left, right⟩` to this scalar, over the entries that `left` has. Without
    /// `right` it is their sum.
    pub(crate) fn add_dot(&self, scale: f32, left: &Self, right: Option<&Self>) -> Result<()> {
        let (count, parts) = (left.len(), left.len().div_ceil(SUM_RUN).min(SUM_PARTS));
        let sum = |out: &Self, adds: bool, scale: f32, parts: usize| {
            let arguments: [&dyn Argument; _] = [out, &adds, &scale, left, &right, &count, &parts];
            launch("dot_parts", Work::Warps(parts), &arguments)
        };
        if count <= SUM_PARTS {
            return sum(self, true, scale, 1);
        }
        let sums = Self::scratch((parts, 1))?;
        sum(&sums, false, 1.0, parts)?;
        self.add_dot(scale, &sums, None)
    }

    /// [`add_dot`](Self::add_dot) as a new scalar.
    pub(crate) fn dot(&self, other: Option<&Self>) -> Result<Self> {
        let sum = Self::zeros((1, 1))?;
        sum.add_dot(1.0, self, other).map(|()| sum)
    }
}

impl Argument for Matrix {
    fn word(&self) -> u64 {
        self.memory.word() + (self.start * size_of::<f32>()) as u64
    }
}
