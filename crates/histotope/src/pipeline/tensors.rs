//! The numbers of a state, as safetensors.

use std::collections::{BTreeMap, HashMap};

use histotope_core::ndarray::ArrayD;
use histotope_core::{Entry, State};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};

/// The entries of a state that safetensors cannot hold.
pub(super) type Texts = BTreeMap<String, Vec<String>>;

pub(super) fn texts(state: &State) -> Texts {
    let texts = state.iter().filter_map(|(name, entry)| match entry {
        Entry::Text(texts) => Some((name.to_owned(), texts.clone())),
        _ => None,
    });
    texts.collect()
}

pub(super) fn encode(
    state: &State,
    metadata: Option<HashMap<String, String>>,
) -> Result<Vec<u8>, SafeTensorError> {
    fn bytes<T: Copy, const N: usize>(
        array: &ArrayD<T>,
        encode: fn(T) -> [u8; N],
    ) -> (&[usize], Vec<u8>) {
        (array.shape(), array.iter().copied().flat_map(encode).collect())
    }
    let arrays = state.iter().filter_map(|(name, entry)| match entry {
        Entry::F32(array) => Some((name, Dtype::F32, bytes(array, f32::to_le_bytes))),
        Entry::F64(array) => Some((name, Dtype::F64, bytes(array, f64::to_le_bytes))),
        Entry::U64(array) => Some((name, Dtype::U64, bytes(array, u64::to_le_bytes))),
        Entry::Text(_) => None,
    });
    let arrays: Vec<_> = arrays.collect();
    let views = arrays.iter().map(|(name, dtype, (shape, bytes))| {
        Ok((*name, TensorView::new(*dtype, shape.to_vec(), bytes)?))
    });
    safetensors::serialize(views.collect::<Result<Vec<_>, SafeTensorError>>()?, metadata)
}

pub(super) fn decode(bytes: &[u8], texts: Texts) -> Result<State, SafeTensorError> {
    fn array<T, const N: usize>(view: &TensorView, decode: fn([u8; N]) -> T) -> Option<ArrayD<T>> {
        ArrayD::from_shape_vec(
            view.shape(),
            view.data().as_chunks().0.iter().copied().map(decode).collect(),
        )
        .ok()
    }
    let entry = |(name, view): (String, TensorView)| {
        let entry = match view.dtype() {
            Dtype::F32 => array(&view, f32::from_le_bytes).map(Entry::F32),
            Dtype::F64 => array(&view, f64::from_le_bytes).map(Entry::F64),
            Dtype::U64 => array(&view, u64::from_le_bytes).map(Entry::U64),
            _ => None,
        };
        Ok((name, entry.ok_or(SafeTensorError::TensorInvalidInfo)?))
    };
    let texts = texts.into_iter().map(|(name, texts)| Ok((name, Entry::Text(texts))));
    SafeTensors::deserialize(bytes)?.tensors().into_iter().map(entry).chain(texts).collect()
}
