//! A scenario in JSON, which reads as the TOML of the same shape does.

use std::fmt;
use std::ops::Range;

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::{Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use toml::{Table, Value};

use super::decode::is_top_level;
use super::{KeyPath, Step};
use crate::api_keys;

/// Whether `text` is a scenario or an overlay in JSON, even a broken one, and not the JSON of some other tool.
pub fn is_json_scenario(text: &str) -> bool {
    struct Look<'a>(&'a mut bool);

    impl<'de> Visitor<'de> for Look<'_> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
            while let Some(key) = members.next_key::<String>()? {
                // Terraform's source has a `provider` too.
                *self.0 = key != "provider" && is_top_level(&key);
                if *self.0 {
                    break;
                }
                members.next_value::<IgnoredAny>()?;
            }
            Ok(())
        }
    }

    let mut has_our_key = false;
    _ = serde_json::Deserializer::from_str(text).deserialize_map(Look(&mut has_our_key));
    has_our_key
}

/// The keys of a `text` that opens with a brace, or what is wrong with it and where.
pub(super) fn parse(text: &str) -> Result<Table, (String, Option<Range<usize>>)> {
    match serde_json::from_str(text) {
        Ok(Nullable(Some(Value::Table(mut table)))) => {
            // It tells an editor where the schema is.
            table.remove("$schema");
            Ok(table)
        }
        Ok(_) => unreachable!("what opens with a brace is an object"),
        Err(error) => {
            let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            let at = text.floor_char_boundary(line_start + error.column().saturating_sub(1));
            // The position is shown in another way.
            let message = error.to_string();
            Err((message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause).into(), Some(at..at)))
        }
    }
}

/// A value, or none for null. TOML has no null, so a key that is null counts as left out.
struct Nullable(Option<Value>);

impl<'de> Deserialize<'de> for Nullable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Reader).map(Self)
    }
}

struct Reader;

impl<'de> Visitor<'de> for Reader {
    type Value = Option<Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Self::Value, E> {
        Ok(Some(truth.into()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(Some(number.into()))
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Self::Value, E> {
        self.visit_i64(number.try_into().map_err(|_| E::custom(format!("a whole number may be at most {}", i64::MAX)))?)
    }

    /// JSON has one kind of number, and many programs write 3 as 3.0.
    fn visit_f64<E>(self, number: f64) -> Result<Self::Value, E> {
        let is_whole = number.fract() == 0.0 && number.abs() < (1_u64 << f64::MANTISSA_DIGITS) as f64;
        Ok(Some(if is_whole { (number as i64).into() } else { number.into() }))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Some(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut list = Vec::new();
        while let Some(Nullable(item)) = items.next_element()? {
            list.push(item.ok_or_else(|| A::Error::custom("a scenario's lists cannot hold null"))?);
        }
        Ok(Some(Value::Array(list)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let mut table = Table::new();
        while let Some(key) = members.next_key::<String>()? {
            if table.contains_key(&key) {
                return Err(A::Error::custom(format!("the key {key:?} is given twice")));
            }
            table.extend(members.next_value::<Nullable>()?.0.map(|value| (key, value)));
        }
        Ok(Some(table.into()))
    }
}

/// As [`Spans::of`](super::source::Spans::of).
pub(super) fn span_of(text: &str, path: &KeyPath) -> (Option<Range<usize>>, bool) {
    let (mut inner, mut span, mut owner) = (text, None, "");
    for step in &path.0 {
        let found = match step {
            Step::Key(name) => {
                let members: IndexMap<String, &RawValue> = serde_json::from_str(inner).unwrap_or_default();
                let written = members.into_iter().rfind(|(key, _)| api_keys::scenario_key(owner, key) == name);
                owner = name;
                written.map(|(_, value)| value)
            }
            Step::Index(index) => {
                serde_json::from_str::<Vec<&RawValue>>(inner).unwrap_or_default().get(*index).copied()
            }
        };
        let Some(value) = found else { return (span, false) };
        inner = value.get();
        let start = inner.as_ptr().addr() - text.as_ptr().addr();
        span = Some(start..start + inner.len());
    }
    (span, true)
}
