//! The lines of a shard, in every format that has been released.
//!
//! Users keep shards, so whatever a release has written must open in every later one. That sets three rules:
//!
//! - A header lists its metrics by name, so a release may add metrics, but must still know every old name.
//! - A member that is added to [`Plan`] or to a type within it needs `#[serde(default)]`.
//! - Any other change is a new [`Format`], and the old ones stay.
//!
//! The end-to-end tests merge stored shards of each format, and so fail if one of these is broken.

use std::collections::BTreeSet;
use std::io::{self, Write};

use asgsim_scenario::MetricKey;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::grid::Plan;
use crate::{Row, Shard, limits};

const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// The layouts of a shard, by their number in its header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    /// As release 0.1.0 wrote it.
    Plain = 1,
    /// The same, with a [`Checksum`] at the end of every line.
    Checksummed = 2,
}

/// What wrote a shard. Its first line says so in every format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Version {
    /// The number of the file's layout.
    #[serde(rename = "asgsim_shard")]
    pub format: u32,
    /// The release of asgsim. A seed gives the same run only within one.
    pub release: String,
}

impl Version {
    /// What this release writes.
    pub fn current() -> Self {
        Self { format: Format::Checksummed as u32, release: RELEASE.into() }
    }

    /// Whether an edit to such a shard would be noticed.
    pub fn has_checksums(&self) -> bool {
        self.known_format() == Some(Format::Checksummed)
    }

    pub(crate) fn known_format(&self) -> Option<Format> {
        [Format::Plain, Format::Checksummed].into_iter().find(|format| *format as u32 == self.format)
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "asgsim {} (shard format {})", self.release, self.format)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    #[serde(flatten)]
    pub version: Version,
    pub shard: Shard,
    /// It is only ever compared with those of other shards, so a release is free to work it out in its own way.
    pub fingerprint: String,
    /// The order of the values in each record.
    pub metrics: Vec<MetricKey>,
    pub plan: Plan,
}

impl Header {
    /// Whether its parts agree with each other, and keep within the limits.
    pub fn is_consistent(&self) -> bool {
        let (Plan { about, points, .. }, metrics) = (&self.plan, BTreeSet::from_iter(&self.metrics));
        let settings = |labels: &[String]| -> Vec<_> {
            about.keys.iter().zip(labels).map(|(key, label)| format!("{key}={label}")).collect()
        };
        metrics.len() == self.metrics.len()
            && about.expected.iter().all(|metric| metrics.contains(metric))
            && self.metrics.iter().filter(|key| key.subject.is_some()).eq(&self.plan.named_metrics)
            && (1..=limits::POINTS).contains(&points.len())
            && (1..=limits::RUNS).contains(&about.runs)
            && points.iter().all(|point| point.labels.len() == about.keys.len() && point.values.keys().eq(&about.keys))
            && self.plan.skipped.iter().all(|point| point.labels.len() == about.keys.len())
            && points.iter().all(|point| point.settings == settings(&point.labels))
    }
}

/// A run: its place, whether it passed, its metrics, whether it drained past its end, its findings' codes and, if it
/// has any, the bounds across runs that it could not measure.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record(
    u64,
    bool,
    Vec<Option<f64>>,
    bool,
    Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")] Vec<MetricKey>,
);

impl Record {
    pub fn new(place: u64, row: Row, header: &Header) -> Self {
        let values = header.metrics.iter().map(|key| row.metrics.get_key(key)).collect();
        Self(place, row.passed, values, row.drained_past_end, row.findings, row.unmeasured)
    }

    /// Whether it is the run at this place, with a value for each of the header's metrics.
    pub fn fits(&self, place: u64, header: &Header) -> bool {
        self.0 == place && self.2.len() == header.metrics.len()
    }

    /// A metric that the shard's release did not have yet is left without a value.
    pub fn into_row(self, header: &Header) -> Row {
        let Self(place, passed, values, drained_past_end, findings, unmeasured) = self;
        let (point, run, seed) = header.plan.locate(place);
        let metrics = header.metrics.iter().cloned().zip(values).collect();
        Row { point, run, seed, passed, metrics, drained_past_end, findings, unmeasured }
    }
}

/// The hash of a line and, through the one before it, of every earlier line of its shard.
///
/// Each line has its own, so that a shard that was stopped part way can be checked as far as it goes. It is the line's
/// last member: XXH3 of the line without that member, seeded with the checksum of the line before.
#[derive(Clone, Copy, Default)]
pub(crate) struct Checksum(u64);

impl Checksum {
    /// Writes the next line of a shard, which is a JSON object or list.
    pub fn write(&mut self, out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
        let json = serde_json::to_string(value)?;
        let line = format!("{}{}\n", &json[..json.len() - 1], self.ending_of(&json));
        out.write_all(line.as_bytes())
    }

    /// The next line without its checksum, if it has one and that is right.
    pub fn verify(&mut self, line: &str) -> Option<String> {
        let ((start, _), bracket) = (line.rsplit_once(',')?, line.chars().next_back()?);
        let json = format!("{start}{bracket}");
        (line[start.len()..] == self.ending_of(&json)).then_some(json)
    }

    /// Takes in a line, and gives what stands in place of its closing bracket.
    fn ending_of(&mut self, json: &str) -> String {
        self.0 = xxh3_64_with_seed(json.as_bytes(), self.0);
        if json.ends_with('}') {
            format!(r#","checksum":"{:016x}"}}"#, self.0)
        } else {
            format!(r#","{:016x}"]"#, self.0)
        }
    }
}
