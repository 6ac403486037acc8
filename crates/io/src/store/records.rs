//! NumPy's record arrays, whose fields lie side by side in each row.

use histotope_core::{Column, Table};

use super::Dtype;
use crate::{Error, Result};

/// One field of a record.
pub(super) struct Field {
    pub(super) name: String,
    pub(super) offset: usize,
    pub(super) width: usize,
    pub(super) dtype: Dtype,
}

/// Cuts `bytes` into columns. `text` decodes one value of the field at the given index.
pub(super) fn split(
    bytes: &[u8],
    record_width: usize,
    fields: &[Field],
    mut text: impl FnMut(usize, &[u8]) -> Result<String>,
) -> Result<Table> {
    let records = bytes.chunks_exact(record_width.max(1));
    let mut table = Table::new(records.len());
    for (index, Field { name, offset, width, dtype }) in fields.iter().enumerate() {
        if offset + width > record_width {
            return Err(Error::damaged("a record array", "a field lies outside its record"));
        }
        let values = records.clone().map(|record| &record[*offset..offset + width]);
        let column = match dtype {
            Dtype::Text => {
                Column::Text(values.map(|value| text(index, value)).collect::<Result<_>>()?)
            }
            Dtype::Records | Dtype::Other => {
                let what = format_args!("the type of the record field {name:?}");
                return Err(Error::unsupported(what, "store it as numbers or text"));
            }
            number => number.column(&values.flatten().copied().collect::<Vec<_>>(), records.len()),
        };
        table.insert(name, column)?;
    }
    Ok(table)
}

/// A text that is padded with zero bytes.
pub(super) fn padded_text(bytes: &[u8]) -> Result<String> {
    let content = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8(content.to_vec()).map_err(|cause| Error::damaged("a text", cause))
}
