//! Dense matrix products.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Par};
use ndarray::parallel::prelude::*;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, NdFloat};

use crate::bridge::{as_faer, as_faer_mut};

/// Rows in one task: enough to repay packing the other operand.
const BLOCK: usize = 512;

/// `f32` or `f64`.
#[expect(private_bounds, reason = "the bound seals the trait, and keeps faer out of the API")]
pub trait Real: NdFloat + Products {}

/// The products of one precision. Not being generic, they are compiled here and nowhere else.
trait Products: Sized {
    fn product(
        out: ArrayViewMut2<Self>,
        left: ArrayView2<Self>,
        right: ArrayView2<Self>,
        add: bool,
    );
    fn lower_gram(out: ArrayViewMut2<Self>, rows: ArrayView2<Self>);
}

macro_rules! real {
    ($($float:ty),+) => {$(
        impl Real for $float {}

        impl Products for $float {
            fn product(
                out: ArrayViewMut2<Self>,
                left: ArrayView2<Self>,
                right: ArrayView2<Self>,
                add: bool,
            ) {
                let mode = if add { Accum::Add } else { Accum::Replace };
                matmul(as_faer_mut(out), mode, as_faer(left), as_faer(right), 1.0, Par::Seq);
            }

            fn lower_gram(out: ArrayViewMut2<Self>, rows: ArrayView2<Self>) {
                triangular::matmul(
                    as_faer_mut(out),
                    BlockStructure::TriangularLower,
                    Accum::Add,
                    as_faer(rows.t()),
                    BlockStructure::Rectangular,
                    as_faer(rows),
                    BlockStructure::Rectangular,
                    1.0,
                    Par::Seq,
                );
            }
        }
    )+};
}

real!(f32, f64);

/// `out = keep · out + left · right` on the calling thread, where `keep` is 1 if `accumulate` and else 0.
pub fn product_into<T: Real>(
    out: ArrayViewMut2<T>,
    left: ArrayView2<T>,
    right: ArrayView2<T>,
    accumulate: bool,
) {
    T::product(out, left, right, accumulate);
}

/// Adds `rowsᵀ · rows` to the lower triangle of `out`, on the calling thread, for half the cost of a product.
pub fn lower_gram_into<T: Real>(out: ArrayViewMut2<T>, rows: ArrayView2<T>) {
    T::lower_gram(out, rows);
}

/// `left · right`, in parallel over the rows of `left`.
///
/// ```
/// use ndarray::array;
///
/// let (left, right) = (array![[1.0, 2.0]], array![[3.0], [4.0]]);
/// assert_eq!(histotope_linalg::product(left.view(), right.view()), array![[11.0]]);
/// ```
pub fn product<T: Real>(left: ArrayView2<T>, right: ArrayView2<T>) -> Array2<T> {
    let mut out = Array2::zeros((left.nrows(), right.ncols()));
    let blocks = out
        .axis_chunks_iter_mut(Axis(0), BLOCK)
        .into_par_iter()
        .zip(left.axis_chunks_iter(Axis(0), BLOCK));
    blocks.for_each(|(out, left)| product_into(out, left, right, false));
    out
}

/// `leftᵀ · right` for two tall matrices, in parallel over their rows.
///
/// Partial sums are added pairwise, which keeps `f32` accurate over millions of rows.
pub fn inner_product<T: Real>(left: ArrayView2<T>, right: ArrayView2<T>) -> Array2<T> {
    if left.nrows() <= 2 * BLOCK {
        let mut out = Array2::zeros((left.ncols(), right.ncols()));
        product_into(out.view_mut(), left.t(), right, false);
        return out;
    }
    let half = left.nrows() / 2;
    let (left, right) = (left.split_at(Axis(0), half), right.split_at(Axis(0), half));
    let (upper, lower) =
        rayon::join(|| inner_product(left.0, right.0), || inner_product(left.1, right.1));
    upper + lower
}

#[cfg(test)]
mod tests {
    use ndarray::s;

    use super::*;

    #[test]
    fn products_match_ndarray_on_strided_views() {
        let whole =
            Array2::from_shape_fn((3000, 12), |(row, column)| ((row * 7 + column * 3) % 11) as f64);
        let (tall, small) =
            (whole.slice(s![..;-1, ..;2]), whole.slice(s![..5, ..6]).reversed_axes());
        assert_eq!(product(tall, small), tall.dot(&small));
        assert_eq!(inner_product(tall, whole.view()), tall.t().dot(&whole));
    }
}
