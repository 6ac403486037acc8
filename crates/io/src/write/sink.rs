//! The few things that are written to an HDF5 file: groups, arrays and their attributes.

use std::rc::Rc;

use histotope_core::{Column, Table};
use rust_hdf5::format::messages::datatype::CompoundMember;
use rust_hdf5::{DatatypeMessage, H5Dataset, H5File, H5Group, VarLenUnicode};
use serde_json::Value;

use super::filling::Filling;
use crate::error::Convert;
use crate::store::Dtype;
use crate::{Error, Result, columns};

/// A group in a file that is being written.
pub(super) struct Group(Rc<H5Group>);

/// A group or an array, which can be given attributes.
pub(super) enum Object {
    Group(Rc<H5Group>),
    Array(H5Dataset),
}

impl Group {
    pub(super) fn root(file: &H5File) -> Self {
        Self(file.root_group().into())
    }

    pub(super) fn object(&self) -> Object {
        Object::Group(self.0.clone())
    }

    pub(super) fn open(&self, name: &str) -> Result<Self> {
        Ok(Self(self.0.group(name).converted()?.into()))
    }

    pub(super) fn create(&self, name: &str) -> Result<Self> {
        Ok(Self(self.0.create_group(name).converted()?.into()))
    }

    pub(super) fn remove(&self, name: &str) -> Result<()> {
        self.0.delete_link(name).converted()
    }

    pub(super) fn rename(&self, from: &str, to: &str) -> Result<()> {
        self.0.link(to, &format!("{}/{from}", self.0.name().trim_end_matches('/'))).converted()?;
        self.remove(from)
    }

    /// An array of numbers from their little-endian bytes.
    pub(super) fn numbers(
        &self,
        name: &str,
        shape: &[usize],
        dtype: Dtype,
        bytes: &[u8],
    ) -> Result<Object> {
        Ok(Object::Array(self.raw(name, shape, datatype(dtype)?, bytes)?))
    }

    /// An array of numbers that is filled a few rows at a time.
    pub(super) fn filling(&self, name: &str, shape: &[usize], dtype: Dtype) -> Result<Filling> {
        let dataset = self.raw(name, shape, datatype(dtype)?, &[])?;
        Ok(Filling::new(dataset, dtype, lengths(shape)))
    }

    pub(super) fn texts<'a>(
        &self,
        name: &str,
        shape: &[usize],
        texts: impl IntoIterator<Item = &'a String>,
    ) -> Result<Object> {
        Ok(Object::Array(self.text_array(name, shape, texts)?))
    }

    fn text_array<'a>(
        &self,
        name: &str,
        shape: &[usize],
        texts: impl IntoIterator<Item = &'a String>,
    ) -> Result<H5Dataset> {
        // HDF5 ends a text at a zero byte.
        let cut = |text: &'a String| text.split('\0').next().unwrap_or_default();
        let texts: Vec<_> = texts.into_iter().map(cut).collect();
        self.0.write_vlen_strings_nd(name, &texts, &lengths(shape)).converted()
    }

    /// A record array. Its floats have 64 bits, and its texts vary in length as h5py's do.
    pub(super) fn records(&self, name: &str, table: &Table) -> Result<Object> {
        let (rows, mut members, mut fields, mut size) = (table.row_count(), vec![], vec![], 0);
        for (field, column) in table.iter() {
            let (datatype, bytes): (_, Vec<u8>) = match column {
                Column::Float(values) => {
                    (datatype(Dtype::F64)?, bytemuck::cast_slice(values).into())
                }
                Column::Integer(values) => {
                    (datatype(Dtype::I64)?, bytemuck::cast_slice(values).into())
                }
                Column::Boolean(values) => {
                    (datatype(Dtype::Bool)?, bytemuck::cast_slice(values).into())
                }
                _ => (
                    DatatypeMessage::vlen_string_utf8(),
                    self.in_heap(&columns::texts(column.clone()))?,
                ),
            };
            let width = datatype.element_size();
            members.push(CompoundMember { name: field.to_owned(), offset: size, datatype });
            fields.push((width as usize, bytes));
            size += width;
        }
        let record =
            |row| fields.iter().flat_map(move |(width, bytes)| &bytes[row * width..][..*width]);
        let bytes: Vec<u8> = (0..rows).flat_map(record).copied().collect();
        Ok(Object::Array(self.raw(
            name,
            &[rows],
            DatatypeMessage::compound(size, members),
            &bytes,
        )?))
    }

    /// Puts texts in the file's heap and returns the references to them, which the library does only for an array.
    fn in_heap(&self, texts: &[String]) -> Result<Vec<u8>> {
        const SCRATCH: &str = ".histotope-scratch";
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let scratch = self.text_array(SCRATCH, &[texts.len()], texts)?;
        let references = scratch.read_raw_bytes().converted()?;
        // Emptied first, or removing the array would free its texts too.
        scratch.write_raw_bytes(&vec![0; references.len()]).converted()?;
        drop(scratch);
        self.remove(SCRATCH)?;
        Ok(references)
    }

    fn raw(
        &self,
        name: &str,
        shape: &[usize],
        datatype: DatatypeMessage,
        bytes: &[u8],
    ) -> Result<H5Dataset> {
        let builder = self.0.new_dataset::<u8>().datatype(datatype);
        let builder =
            if shape.is_empty() { builder.scalar() } else { builder.shape(lengths(shape)) };
        let dataset = builder.create(name).converted()?;
        if !bytes.is_empty() {
            dataset.write_raw_bytes(bytes).converted()?;
        }
        Ok(dataset)
    }
}

impl Object {
    /// Says which of AnnData's encodings this is.
    pub(super) fn encoded(self, kind: &str) -> Result<Self> {
        let is_first = matches!(kind, "anndata" | "dict" | "csr_matrix");
        self.set("encoding-type", kind)?;
        self.set("encoding-version", if is_first { "0.1.0" } else { "0.2.0" })?;
        Ok(self)
    }

    /// Sets an attribute to a text, a number, a truth value, or a list of texts or numbers.
    pub(super) fn set(&self, name: &str, value: impl Into<Value>) -> Result<()> {
        macro_rules! either {
            ($group:ident => $on_group:expr, $array:ident => $on_array:expr) => {
                match self {
                    Self::Group($group) => $on_group,
                    Self::Array($array) => $on_array,
                }
            };
        }
        let typed = |dtype, bytes: &[u8]| -> Result<()> {
            let (datatype, bytes) = (datatype(dtype)?, bytes.to_vec());
            either!(it => it.set_attr_typed(name, datatype, bytes), it => it.set_attr_typed(name, datatype, bytes)).converted()
        };
        match (value.into(), self) {
            (Value::Bool(value), _) => typed(Dtype::Bool, &[value.into()])?,
            (Value::Number(value), _) => match value.as_i64() {
                Some(whole) => typed(Dtype::I64, &whole.to_le_bytes())?,
                None => typed(Dtype::F64, &value.as_f64().unwrap_or(f64::NAN).to_le_bytes())?,
            },
            (Value::String(text), _) => either!(
                it => it.set_attr_string(name, &text),
                it => it.new_attr::<VarLenUnicode>().shape(()).create(name).converted()?.write_string(&text)
            ).converted()?,
            (Value::Array(values), Self::Group(group)) => {
                let texts = values.iter().map(Value::as_str).collect::<Option<Vec<_>>>();
                let whole = values.iter().map(Value::as_i64).collect::<Option<Vec<_>>>();
                match (whole, texts) {
                    (Some(whole), _) => group.set_attr_array_numeric(name, &whole).converted()?,
                    (_, Some(texts)) => group.set_attr_string_array(name, &texts).converted()?,
                    _ => group.set_attr_string(name, &Value::from(values.clone()).to_string()).converted()?,
                }
            }
            // AnnData gives no meaning to any other attribute.
            _ => {}
        }
        Ok(())
    }
}

fn lengths(shape: &[usize]) -> Vec<u64> {
    shape.iter().map(|&len| len as u64).collect()
}

fn datatype(dtype: Dtype) -> Result<DatatypeMessage> {
    Ok(match dtype {
        Dtype::Bool => DatatypeMessage::bool_type(),
        Dtype::U8 => DatatypeMessage::u8_type(),
        Dtype::U16 => DatatypeMessage::u16_type(),
        Dtype::U32 => DatatypeMessage::u32_type(),
        Dtype::U64 => DatatypeMessage::u64_type(),
        Dtype::I8 => DatatypeMessage::i8_type(),
        Dtype::I16 => DatatypeMessage::i16_type(),
        Dtype::I32 => DatatypeMessage::i32_type(),
        Dtype::I64 => DatatypeMessage::i64_type(),
        Dtype::F16 => DatatypeMessage::f16_type(),
        Dtype::F32 => DatatypeMessage::f32_type(),
        Dtype::F64 => DatatypeMessage::f64_type(),
        Dtype::Text | Dtype::Records | Dtype::Other => {
            return Err(Error::unsupported("this type of array", "store it as numbers or text"));
        }
    })
}
