//! Settings as elements, by way of JSON.

use serde_json::Value;

use super::Element;

/// A list of one type becomes an array; any other list, a dictionary with the keys "0", "1" and so on.
impl From<Value> for Element {
    fn from(value: Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(value) => value.into(),
            Value::String(value) => value.into(),
            Value::Number(number) => match (number.as_i64(), number.as_u64()) {
                (Some(whole), _) => whole.into(),
                (_, Some(large)) => large.into(),
                _ => number.as_f64().map_or(Self::Null, Self::Float),
            },
            Value::Array(values) => list(values),
            Value::Object(entries) => Self::group(entries.into_iter().map(|(k, v)| (k, v.into()))),
        }
    }
}

fn list(values: Vec<Value>) -> Element {
    fn all<T>(values: &[Value], get: impl Fn(&Value) -> Option<T>) -> Option<Element>
    where
        Vec<T>: Into<Element>,
    {
        values.iter().map(get).collect::<Option<Vec<_>>>().map(Into::into)
    }
    let array = all(&values, Value::as_i64)
        .or_else(|| all(&values, Value::as_f64))
        .or_else(|| all(&values, Value::as_bool))
        .or_else(|| all(&values, |value| value.as_str().map(str::to_owned)));
    let entries = values.into_iter().enumerate().map(|(at, value)| (at.to_string(), value.into()));
    array.unwrap_or_else(|| Element::group(entries))
}

impl Element {
    /// The inverse of `From<Value>`. Arrays are flattened; matrices, tables and categoricals are null.
    pub fn to_json(&self) -> Value {
        match self {
            Self::Text(value) => value.as_str().into(),
            Self::Float(value) => (*value).into(),
            Self::Integer(value) => (*value).into(),
            Self::Boolean(value) => (*value).into(),
            Self::Texts(values) => values.iter().cloned().collect(),
            Self::Singles(values) => values.iter().copied().collect(),
            Self::Floats(values) => values.iter().copied().collect(),
            Self::Integers(values) => values.iter().copied().collect(),
            Self::Bytes(values) => values.iter().copied().collect(),
            Self::Booleans(values) => values.iter().copied().collect(),
            Self::Group(entries) => {
                let items = (0..entries.len().max(1)).map(|at| entries.get(&at.to_string()));
                let list = items.map(|item| item.map(Self::to_json)).collect::<Option<_>>();
                list.unwrap_or_else(|| entries.iter().map(|(k, v)| (k, v.to_json())).collect())
            }
            _ => Value::Null,
        }
    }
}
