//! How times and distributions are written: humantime text or seconds in, seconds out.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::distribution::Shape;
use crate::{Distribution, Span, Time};

const EXAMPLES: &str = r#"a time such as "90s", "10m" or "1h 30m", or a number of seconds"#;

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if let Ok(secs) = text.parse() {
            return from_seconds(secs);
        }
        // To humantime a capital M is a month, which is never what "10M" beside a timeout means.
        if text.split(|c: char| !c.is_alphabetic()).any(|unit| unit == "M") {
            return Err(format!("{text:?} is ambiguous: write m for minutes, or months"));
        }
        match humantime::parse_duration(&text.to_lowercase()) {
            Ok(duration) => within_limit(duration.into()),
            Err(_) => Err(format!("{text:?} is not a time: expected {EXAMPLES}")),
        }
    }
}

fn from_seconds(secs: f64) -> Result<Span, String> {
    if secs.is_nan() || secs < 0.0 {
        return Err(format!("a time must be zero or more, not {secs}"));
    }
    within_limit(Span::from_secs(secs as u64) + Span::from_secs_f64(secs.fract()))
}

fn within_limit(span: Span) -> Result<Span, String> {
    if span > Span::LONGEST { Err("a time can be at most 100 years".into()) } else { Ok(span) }
}

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.floor_to(Self::SECOND) == *self {
            serializer.serialize_u64(self.as_secs())
        } else {
            serializer.serialize_f64(self.as_secs_f64())
        }
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.elapsed().serialize(serializer)
    }
}

/// Reads a plain time or, given a table, a distribution.
struct Reader;

impl<'de> Visitor<'de> for Reader {
    type Value = Distribution;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(EXAMPLES)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Distribution, E> {
        text.parse().map(Distribution::fixed).map_err(E::custom)
    }

    fn visit_f64<E: Error>(self, secs: f64) -> Result<Distribution, E> {
        from_seconds(secs).map(Distribution::fixed).map_err(E::custom)
    }

    fn visit_i64<E: Error>(self, secs: i64) -> Result<Distribution, E> {
        self.visit_f64(secs as f64)
    }

    fn visit_u64<E: Error>(self, secs: u64) -> Result<Distribution, E> {
        self.visit_f64(secs as f64)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Distribution, A::Error> {
        Table::deserialize(MapAccessDeserializer::new(map))?.into_distribution().map_err(A::Error::custom)
    }
}

impl<'de> Deserialize<'de> for Distribution {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Reader)
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Distribution::deserialize(deserializer)?.shape {
            Shape::Fixed(length) => Ok(length),
            _ => Err(D::Error::custom(format!("this time cannot vary: expected {EXAMPLES}"))),
        }
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Span::deserialize(deserializer).map(|elapsed| Self::ZERO + elapsed)
    }
}

/// A time that varies: give `uniform`, `exponential`, `p50` with a higher percentile, or `samples`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Table {
    /// The shortest and the longest time; all between are equally likely.
    uniform: Option<Vec<Span>>,
    /// The mean of an exponential distribution.
    exponential: Option<Span>,
    /// The median of a log-normal distribution.
    p50: Option<Span>,
    /// The 90th percentile of that log-normal distribution.
    p90: Option<Span>,
    /// The 95th percentile of that log-normal distribution.
    p95: Option<Span>,
    /// The 99th percentile of that log-normal distribution.
    p99: Option<Span>,
    /// Measured times, each equally likely.
    samples: Option<Vec<Span>>,
    /// A longer draw becomes this long.
    max: Option<Span>,
    /// Accepted only so that the error can show how to write a range.
    #[serde(skip_serializing)]
    #[schemars(skip)]
    min: Option<Span>,
}

impl Table {
    fn into_distribution(self) -> Result<Distribution, &'static str> {
        if self.min.is_some() {
            return Err(r#"there is no `min`: write a range as `{ uniform = ["10m", "45m"] }`"#);
        }
        let tails = [(0.9, self.p90), (0.95, self.p95), (0.99, self.p99)];
        let tails: Vec<_> = tails.into_iter().filter_map(|(share, length)| Some((share, length?))).collect();
        let shape = match (self.uniform.as_deref(), self.exponential, self.p50, &tails[..], self.samples) {
            (Some(&[low, high]), None, None, [], None) if low <= high => Distribution::uniform(low, high),
            (Some(_), None, None, [], None) => return Err("`uniform` takes two times, the shorter first"),
            (None, Some(mean), None, [], None) => Distribution::exponential(mean),
            (None, None, Some(p50), &[(share, length)], None) => {
                Distribution::log_normal_through(p50, share, length)
                    .ok_or("`p50` must be above zero, and the higher percentile at least `p50`")?
            }
            (None, None, Some(_), _, None) => return Err("`p50` goes with exactly one of `p90`, `p95` and `p99`"),
            (None, None, None, [], Some(samples)) => Distribution::samples(samples).ok_or("`samples` is empty")?,
            _ => return Err("give exactly one of `uniform`, `exponential`, `p50` with `p99`, or `samples`"),
        };
        Ok(shape.capped_at(self.max.unwrap_or(Span::LONGEST)))
    }
}

impl Serialize for Distribution {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut table = Table { max: Some(self.max).filter(|max| *max < Span::LONGEST), ..Table::default() };
        match &self.shape {
            Shape::Fixed(length) => return self.max.min(*length).serialize(serializer),
            Shape::Uniform(low, high) => table.uniform = Some(vec![*low, *high]),
            Shape::Exponential { mean } => table.exponential = Some(*mean),
            Shape::LogNormal { p50, p99, .. } => (table.p50, table.p99) = (Some(*p50), Some(*p99)),
            Shape::Samples(lengths) => table.samples = Some(lengths.to_vec()),
        }
        table.serialize(serializer)
    }
}

impl JsonSchema for Span {
    fn schema_name() -> Cow<'static, str> {
        "Duration".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number"], "minimum": 0, "examples": ["90s", "10m", "1h 30m", 300] })
    }
}

impl JsonSchema for Time {
    fn schema_name() -> Cow<'static, str> {
        "Time".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<Span>()
    }
}

impl JsonSchema for Distribution {
    fn schema_name() -> Cow<'static, str> {
        "Distribution".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [generator.subschema_for::<Span>(), generator.subschema_for::<Table>()] })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_as_people_type_them() {
        for text in ["90", " 90s ", "1m 30s", "1m30s", "1.5m", "90 seconds", "90S", "1 Minute 30 Seconds"] {
            assert_eq!(text.parse(), Ok(Span::from_secs(90)), "{text}");
        }
    }

    #[test]
    fn doubtful_times_are_refused_with_the_cause() {
        for (text, cause) in
            [("10M", "ambiguous"), ("-5", "zero or more"), ("soon", "not a time"), ("inf", "100 years")]
        {
            assert!(text.parse::<Span>().unwrap_err().contains(cause), "{text}");
        }
    }

    #[test]
    fn distributions_survive_being_written_and_read() {
        for json in [
            r#""2.5s""#,
            r#"{"uniform": ["10s", 50]}"#,
            r#"{"exponential": "10m", "max": "1h"}"#,
            r#"{"p50": "2m", "p99": "40m"}"#,
            r#"{"p50": "2m", "p90": "9m"}"#,
            r#"{"samples": [61, 12]}"#,
        ] {
            let read: Distribution = serde_json::from_str(json).unwrap();
            assert_eq!(serde_json::from_value::<Distribution>(serde_json::to_value(&read).unwrap()).unwrap(), read);
        }
    }

    #[test]
    fn a_log_normal_passes_through_the_percentile_that_is_given() {
        for (key, share) in [("p90", 0.9), ("p95", 0.95), ("p99", 0.99)] {
            let read: Distribution = serde_json::from_str(&format!(r#"{{"p50": 600, "{key}": 2700}}"#)).unwrap();
            assert_eq!([0.5, share].map(|p| read.quantile(p).round_to(Span::from_millis(1)).as_secs()), [600, 2700]);
        }
    }

    #[test]
    fn half_a_shape_or_two_shapes_are_refused_with_the_cause() {
        for (json, cause) in [
            (r#"{"p50": 1}"#, "goes with exactly one"),
            (r#"{"p50": 1, "p95": 2, "p99": 3}"#, "goes with exactly one"),
            (r#"{"p50": 2, "p95": 1}"#, "at least `p50`"),
            (r#"{"min": 1, "max": 5}"#, "write a range as"),
            (r#"{"uniform": [5, 1]}"#, "the shorter first"),
            (r#"{"exponential": 1, "samples": [1]}"#, "exactly one of `uniform`"),
            (r#"{"samples": []}"#, "is empty"),
        ] {
            assert!(serde_json::from_str::<Distribution>(json).unwrap_err().to_string().contains(cause), "{json}");
        }
    }
}
