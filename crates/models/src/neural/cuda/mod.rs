//! NVIDIA's GPUs: matrices that stay on the card, and the kernels that work on them.
//!
//! The driver, cuBLAS and NVRTC are loaded when a card is first asked for, so a build needs no
//! toolkit and a program starts on a machine without them.

mod card;
mod matrix;
mod product;
mod sparse;

pub(crate) use self::card::{Card, Work, launch, upload};
pub(crate) use self::matrix::{Factor, Matrix};
pub(crate) use self::product::Factors;
pub(crate) use self::sparse::{Lists, Resident, Sparse};

pub(crate) type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The most values in a band of a matrix that is never formed whole. Tests cross several bands.
const BAND: usize = if cfg!(test) { 1 << 13 } else { 1 << 24 };

/// The rows of each band of a matrix of this shape.
pub(crate) fn bands((rows, width): (usize, usize)) -> impl Iterator<Item = std::ops::Range<usize>> {
    // Tensor cores want each band to start at a multiple of 16 bytes.
    let height = (BAND / width).max(1).next_multiple_of(4);
    (0..rows).step_by(height).map(move |first| first..rows.min(first + height))
}

/// The form of an operation that runs on the card.
pub(crate) trait Launch<const N: usize> {
    /// Queues the forward pass.
    fn launch(self, inputs: [Matrix; N]) -> Result<Launched<N>>;
}

/// Given the gradient of the output, adds to that of each input that has one.
type Pullback<const N: usize> = Box<dyn FnOnce(&Matrix, [Option<Matrix>; N]) -> Result<()> + Send>;

/// The output of an operation, and its backward pass.
pub(crate) struct Launched<const N: usize> {
    pub(crate) output: Matrix,
    pub(crate) pullback: Pullback<N>,
}

impl<const N: usize> Launched<N> {
    pub(crate) fn new(
        output: Matrix,
        pullback: impl FnOnce(&Matrix, [Option<Matrix>; N]) -> Result<()> + Send + 'static,
    ) -> Self {
        Self { output, pullback: Box::new(pullback) }
    }

    /// A loss whose gradient for each input is a known multiple of a known matrix.
    pub(crate) fn loss(value: Matrix, known: [(f32, Matrix); N]) -> Self {
        Self::new(value, move |slope, gradients| {
            for (gradient, (scale, known)) in gradients.iter().zip(&known) {
                if let Some(gradient) = gradient {
                    gradient.add(*scale, known, Factor::Scalar(slope))?;
                }
            }
            Ok(())
        })
    }
}

impl Launched<1> {
    /// An operation of one input, whose backward pass gets the slope and that input's gradient.
    pub(crate) fn unary(
        output: Matrix,
        pullback: impl FnOnce(&Matrix, &Matrix) -> Result<()> + Send + 'static,
    ) -> Self {
        Self::new(output, |slope, [gradient]| gradient.map_or(Ok(()), |it| pullback(slope, &it)))
    }
}
