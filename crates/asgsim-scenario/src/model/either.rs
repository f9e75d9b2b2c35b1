//! Keys that take one of two forms.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{Error, SeqAccess, Visitor, value::SeqAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize};

/// A key that takes either one text or a list.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum TextOrList<T, L> {
    /// What the text means.
    Text(T),
    /// The list.
    List(Vec<L>),
}

impl<'de, T: Deserialize<'de>, L: Deserialize<'de>> Deserialize<'de> for TextOrList<T, L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Reader<T, L>(std::marker::PhantomData<(T, L)>);

        impl<'de, T: Deserialize<'de>, L: Deserialize<'de>> Visitor<'de> for Reader<T, L> {
            type Value = TextOrList<T, L>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("text or a list")
            }

            fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
                T::deserialize(serde::de::value::StrDeserializer::new(text)).map(TextOrList::Text)
            }

            /// A bare number is passed on as text, because `T` can best explain what it lacks, such as a unit.
            fn visit_i64<E: Error>(self, number: i64) -> Result<Self::Value, E> {
                self.visit_str(&number.to_string())
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(items)).map(TextOrList::List)
            }
        }

        deserializer.deserialize_any(Reader(std::marker::PhantomData))
    }
}

impl<T: JsonSchema, L: JsonSchema> JsonSchema for TextOrList<T, L> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("{}_or_{}_list", T::schema_name(), L::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [generator.subschema_for::<T>(), generator.subschema_for::<Vec<L>>()] })
    }
}
