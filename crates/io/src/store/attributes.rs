//! The attributes of an HDF5 group or dataset, as JSON.

use rust_hdf5::{DatatypeMessage, H5Attribute};
use serde_json::Value;

use super::hdf5::dtype_of;
use super::heap::Heap;
use super::{Dtype, Entry};
use crate::Result;
use crate::error::Convert;

pub(super) fn entry(
    is_group: bool,
    names: rust_hdf5::Result<Vec<String>>,
    open: impl Fn(&str) -> rust_hdf5::Result<H5Attribute>,
    heap: &mut Heap,
) -> Result<Option<Entry>> {
    // An attribute of a type that JSON lacks, such as a reference, is present but null.
    let named = |name: String| {
        let value = open(&name).and_then(|attribute| json(&attribute, heap)).unwrap_or_default();
        (name, value)
    };
    Ok(Some(Entry { is_group, attributes: names.converted()?.into_iter().map(named).collect() }))
}

fn json(attribute: &H5Attribute, heap: &mut Heap) -> rust_hdf5::Result<Value> {
    fn all<T: Into<Value>>(values: impl IntoIterator<Item = T>) -> Vec<Value> {
        values.into_iter().map(Into::into).collect()
    }
    let (datatype, shape) = (attribute.datatype()?, attribute.shape()?);
    let mut values = match dtype_of(&datatype) {
        Dtype::Text if matches!(datatype, DatatypeMessage::VarLenString { .. }) => {
            let count =
                shape.iter().fold(1_usize, |count, &len| count.saturating_mul(len as usize));
            all(heap
                .texts(&attribute.read_raw()?, count)
                .map_or_else(|| attribute.read_strings(), Ok)?)
        }
        Dtype::Text => all(attribute.read_strings()?),
        Dtype::Bool => all(attribute.read_raw()?.into_iter().map(|byte| byte != 0)),
        Dtype::Records | Dtype::Other => return Ok(Value::Null),
        number if number.is_float() => all(attribute.read_numeric_as::<f64>()?),
        _ => all(attribute.read_numeric_as::<i64>()?),
    };
    Ok(if shape.is_empty() { values.pop().unwrap_or_default() } else { values.into() })
}
