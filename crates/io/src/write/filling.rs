//! Large arrays, written in parts so that they are never held whole.

use rust_hdf5::H5Dataset;

use super::sink::Object;
use crate::Result;
use crate::error::Convert;
use crate::store::Dtype;

/// An array whose rows are written in order.
pub(super) struct Filling {
    dataset: H5Dataset,
    dtype: Dtype,
    shape: Vec<u64>,
    filled: u64,
}

impl Filling {
    pub(super) fn new(dataset: H5Dataset, dtype: Dtype, shape: Vec<u64>) -> Self {
        Self { dataset, dtype, shape, filled: 0 }
    }

    /// Whether an array of this type can be written in parts.
    pub(super) fn suits(dtype: Dtype) -> bool {
        !matches!(dtype, Dtype::Bool | Dtype::F16)
    }

    /// Writes the next `rows` from their little-endian bytes, which are aligned for the type.
    pub(super) fn append(&mut self, rows: usize, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let (mut starts, mut counts) = (vec![0; self.shape.len()], self.shape.clone());
        (starts[0], counts[0]) = (self.filled, rows as u64);
        self.filled += rows as u64;
        macro_rules! typed {
            ($($dtype:ident: $type:ty),*) => {match self.dtype {
                $(Dtype::$dtype => self.dataset.write_slice::<$type>(&starts, &counts, bytemuck::cast_slice(bytes)),)*
                _ => self.dataset.write_slice(&starts, &counts, bytes),
            }};
        }
        typed!(U16: u16, U32: u32, U64: u64, I8: i8, I16: i16, I32: i32, I64: i64, F32: f32, F64: f64).converted()
    }

    pub(super) fn finish(self) -> Object {
        Object::Array(self.dataset)
    }
}
