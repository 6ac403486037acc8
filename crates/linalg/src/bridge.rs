//! Views of `ndarray` arrays as faer's, without copying.

#![expect(unsafe_code, reason = "faer has no safe constructor for arbitrary strides")]

use faer::{MatMut, MatRef};
use ndarray::{Array2, ArrayView2, ArrayViewMut2};

pub(crate) fn as_faer<T>(view: ArrayView2<'_, T>) -> MatRef<'_, T> {
    let (strides, (nrows, ncols)) = (view.strides(), view.dim());
    // SAFETY: the pointer, shape and strides are those of a live view, whose lifetime the result takes.
    unsafe { MatRef::from_raw_parts(view.as_ptr(), nrows, ncols, strides[0], strides[1]) }
}

pub(crate) fn as_faer_mut<T>(mut view: ArrayViewMut2<'_, T>) -> MatMut<'_, T> {
    let (down, across, (nrows, ncols)) = (view.strides()[0], view.strides()[1], view.dim());
    // SAFETY: as in `as_faer`; the mutable view is consumed, so nothing else reaches its elements.
    unsafe { MatMut::from_raw_parts_mut(view.as_mut_ptr(), nrows, ncols, down, across) }
}

pub(crate) fn from_faer<T: Copy>(matrix: MatRef<T>) -> Array2<T> {
    Array2::from_shape_fn(matrix.shape(), |index| matrix[index])
}
