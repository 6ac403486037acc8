//! What the settings of every stage have in common.

/// Defines a setter for each named field. The field's type converts from the setter's.
#[doc(hidden)]
#[macro_export]
macro_rules! setters {
    ($($field:ident: $type:ty),+ $(,)?) => {$(
        #[doc = concat!("Sets [`", stringify!($field), "`](field@Self::", stringify!($field), ").")]
        #[must_use]
        pub fn $field(mut self, $field: $type) -> Self {
            self.$field = $field.into();
            self
        }
    )+};
}

/// Completes `serde(remote = "Self")` derives with traits that run `check` on what they read.
#[doc(hidden)]
#[macro_export]
macro_rules! checked_serde {
    ($($type:ty),+ $(,)?) => {$(
        #[cfg(feature = "serde")]
        impl ::serde::Serialize for $type {
            fn serialize<S: ::serde::Serializer>(&self, to: S) -> ::std::result::Result<S::Ok, S::Error> {
                Self::serialize(self, to)
            }
        }

        #[cfg(feature = "serde")]
        impl<'de> ::serde::Deserialize<'de> for $type {
            fn deserialize<D: ::serde::Deserializer<'de>>(from: D) -> ::std::result::Result<Self, D::Error> {
                let settings = Self::deserialize(from)?;
                settings.check().map_err(::serde::de::Error::custom)?;
                Ok(settings)
            }
        }
    )+};
}
