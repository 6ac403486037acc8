//! NumPy's types, as Zarr v2 and v3 spell them.

use serde_json::Value;

use super::Dtype;
use super::records::{self, Field};
use crate::{Error, Result};

/// No real text or record of fixed length is longer.
const WIDEST: usize = 1 << 24;

/// How one value lies in memory.
pub(super) struct Layout {
    pub(super) dtype: Dtype,
    /// In bytes; 0 for a text of varying length.
    pub(super) width: usize,
    is_utf32: bool,
    fields: Vec<(String, Layout)>,
}

impl Layout {
    pub(super) fn of(spelled: &Value) -> Self {
        let known = Self::parse(spelled).filter(|layout| layout.width <= WIDEST);
        known.unwrap_or(Self::plain(Dtype::Other, 0))
    }

    fn plain(dtype: Dtype, width: usize) -> Self {
        Self { dtype, width, is_utf32: false, fields: Vec::new() }
    }

    fn parse(spelled: &Value) -> Option<Self> {
        let settings = &spelled["configuration"];
        if let Some(fields) = spelled.as_array().or(settings["fields"].as_array()) {
            let field = |field: &Value| {
                let name = field.get(0).or(field.get("name"))?.as_str()?;
                let kind = field.get(1).or(field.get("data_type"))?;
                let is_plain =
                    field.get(2).is_none() && !kind.as_str().is_some_and(|it| it.starts_with('>'));
                Some((name.to_owned(), Self::of(kind))).filter(|(_, it)| is_plain && it.width > 0)
            };
            let fields = fields.iter().map(field).collect::<Option<Vec<_>>>()?;
            let width = fields.iter().map(|(_, field)| field.width).sum();
            return (width > 0).then(|| Self { fields, ..Self::plain(Dtype::Records, width) });
        }
        let name = spelled.as_str().or(spelled["name"].as_str())?;
        let bits =
            |prefix: &str| name.strip_prefix(prefix)?.parse::<usize>().ok().map(|bits| bits / 8);
        let stated = || settings["length_bytes"].as_u64().map(|bytes| bytes as usize);
        let (kind, width) = match name {
            "string" | "|O" => return Some(Self::plain(Dtype::Text, 0)),
            "bool" => ('b', 1),
            "fixed_length_utf32" => ('U', stated()?),
            "null_terminated_bytes" => ('S', stated()?),
            _ if name.starts_with("int") => ('i', bits("int")?),
            _ if name.starts_with("uint") => ('u', bits("uint")?),
            _ if name.starts_with("float") => ('f', bits("float")?),
            _ if name.starts_with(">U") => return None,
            _ => {
                let mut letters = name.strip_prefix(['<', '>', '|'])?.chars();
                let (kind, count) = (letters.next()?, letters.as_str().parse::<usize>().ok()?);
                (kind, if kind == 'U' { count.checked_mul(4)? } else { count })
            }
        };
        let dtype =
            if matches!(kind, 'U' | 'S') { Dtype::Text } else { Dtype::number(kind, width) };
        Some(Self { is_utf32: kind == 'U', ..Self::plain(dtype, width) })
    }

    /// Whether a value is a run of bytes that this type decodes, and not the Zarr library.
    pub(super) fn is_opaque(&self) -> bool {
        matches!(self.dtype, Dtype::Text | Dtype::Records) && self.width > 0
    }

    pub(super) fn text(&self, value: &[u8]) -> Result<String> {
        if !self.is_utf32 {
            return records::padded_text(value);
        }
        let codes = value.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes));
        let text = codes.take_while(|&code| code != 0).map(char::from_u32).collect::<Option<_>>();
        text.ok_or_else(|| Error::damaged("a text", "it is not UTF-32"))
    }

    pub(super) fn fields(&self) -> (Vec<Field>, Vec<&Self>) {
        let mut end = 0;
        let fields = self.fields.iter().map(|(name, layout)| {
            let (width, offset) = (layout.width, end);
            end += width;
            (Field { name: name.clone(), offset, width, dtype: layout.dtype }, layout)
        });
        fields.unzip()
    }
}
