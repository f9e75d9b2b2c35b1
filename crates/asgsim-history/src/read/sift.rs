//! Takes the records out of JSON while it is parsed. A long history would take twice the time, and three times the
//! memory, if all of it were first made into one value.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::Records;

/// A JSON object or list that may be a history.
#[derive(Debug)]
pub struct Sifted {
    /// The records that were taken out of it, or why one cannot be read. It is `None` if there were none.
    taken: Option<Result<Records, String>>,
    rest: Value,
}

/// What a JSON value turned out to be.
#[derive(Debug)]
pub enum Content {
    /// A history: its records, or why one cannot be read.
    History(Result<Records, String>),
    /// Something else, which is given back whole.
    Other(Value),
}

impl Sifted {
    /// What it is.
    pub fn content(self) -> Content {
        match self.taken {
            None if !super::is_history(&self.rest, 0) => Content::Other(self.rest),
            taken => Content::History(add(taken, self.rest)),
        }
    }
}

fn add(earlier: Option<Result<Records, String>>, value: Value) -> Result<Records, String> {
    let mut records = earlier.transpose()?.unwrap_or_default();
    records.read(value)?;
    Ok(records)
}

impl<'de> Deserialize<'de> for Sifted {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Sieve)
    }
}

struct Sieve;

impl<'de> Visitor<'de> for Sieve {
    type Value = Sifted;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Sifted, A::Error> {
        let (mut taken, mut rest) = (None, Vec::new());
        while let Some(item) = list.next_element::<Value>()? {
            if super::is_history(&item, 0) {
                taken = Some(add(taken, item));
            } else {
                rest.push(item);
            }
        }
        Ok(Sifted { taken, rest: rest.into() })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Sifted, A::Error> {
        let (mut taken, mut rest) = (None, Map::new());
        while let Some(key) = object.next_key::<String>()? {
            let value = if key == "Activities" && taken.is_none() {
                let page: Sifted = object.next_value()?;
                taken = page.taken;
                page.rest
            } else {
                object.next_value()?
            };
            rest.insert(key, value);
        }
        Ok(Sifted { taken, rest: rest.into() })
    }
}
