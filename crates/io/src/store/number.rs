//! Conversion from the numbers that files hold to the few types that are computed with.

use bytemuck::Pod;

use super::Dtype;

/// A type that any stored number can be read as.
pub(crate) trait Number: Pod + Send + Sync {
    /// The stored types whose bytes need no conversion.
    const SAME_BYTES: &[Dtype];

    fn from_float(value: f64) -> Self;
    fn from_integer(value: i64) -> Self;
}

macro_rules! cast_number {
    ($($type:ty: $dtype:ident),*) => {$(
        impl Number for $type {
            const SAME_BYTES: &[Dtype] = &[Dtype::$dtype];

            fn from_float(value: f64) -> Self {
                value as Self
            }

            fn from_integer(value: i64) -> Self {
                value as Self
            }
        }
    )*};
}
cast_number!(f32: F32, f64: F64, i64: I64, u8: U8);

/// An index. What is negative, fractional or too large becomes one that no range check passes.
impl Number for u32 {
    const SAME_BYTES: &[Dtype] = &[Dtype::U32, Dtype::I32];

    fn from_float(value: f64) -> Self {
        if f64::from(value as Self) == value { value as Self } else { Self::MAX }
    }

    fn from_integer(value: i64) -> Self {
        Self::try_from(value).unwrap_or(Self::MAX)
    }
}

/// Converts little-endian `bytes` of a numeric `dtype`.
pub(super) fn convert<T: Number>(dtype: Dtype, bytes: &[u8], out: &mut [T]) {
    fn each<T, const N: usize>(bytes: &[u8], out: &mut [T], read: impl Fn([u8; N]) -> T) {
        out.iter_mut().zip(bytes.as_chunks().0).for_each(|(slot, &bytes)| *slot = read(bytes));
    }
    macro_rules! from {
        ($type:ty, $convert:ident) => {
            each(bytes, out, |bytes| T::$convert(<$type>::from_le_bytes(bytes).into()))
        };
    }
    match dtype {
        Dtype::Bool | Dtype::U8 => from!(u8, from_integer),
        Dtype::U16 => from!(u16, from_integer),
        Dtype::U32 => from!(u32, from_integer),
        Dtype::U64 => each(bytes, out, |bytes| {
            let value = u64::from_le_bytes(bytes);
            i64::try_from(value).map_or_else(|_| T::from_float(value as f64), T::from_integer)
        }),
        Dtype::I8 => from!(i8, from_integer),
        Dtype::I16 => from!(i16, from_integer),
        Dtype::I32 => from!(i32, from_integer),
        Dtype::I64 => from!(i64, from_integer),
        Dtype::F16 => from!(half::f16, from_float),
        Dtype::F32 => from!(f32, from_float),
        Dtype::F64 => from!(f64, from_float),
        Dtype::Text | Dtype::Records | Dtype::Other => {}
    }
}
