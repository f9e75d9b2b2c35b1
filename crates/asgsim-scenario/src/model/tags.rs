//! `group.tags`, by which a real handler or controller finds its group and its instances.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// A group's tags. A file gives them as the API's list, or as one table from keys to values.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Tags(pub Vec<Tag>);

/// One tag of the group, in the form that the API uses.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Tag {
    /// The tag's key.
    pub key: String,
    /// The tag's value.
    #[serde(default)]
    pub value: String,
    /// Whether the group's instances have the tag too.
    #[serde(default = "Tag::propagates_by_default")]
    pub propagate_at_launch: bool,
}

impl Tag {
    const fn propagates_by_default() -> bool {
        true
    }
}

impl JsonSchema for Tags {
    fn schema_name() -> Cow<'static, str> {
        "Tags".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let table =
            json_schema!({ "type": "object", "additionalProperties": { "type": ["string", "integer", "boolean"] } });
        json_schema!({ "anyOf": [generator.subschema_for::<Vec<Tag>>(), table] })
    }
}
