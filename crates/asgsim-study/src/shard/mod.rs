//! One machine's part of a sweep, and the file that holds it.
//!
//! The file is JSON Lines: a header, then a record for each run. It holds runs and not sums, because sums of floats
//! depend on their order.

pub(crate) mod format;
mod stored_note;

use std::io::Write;
use std::ops::{ControlFlow, Range};
use std::str::FromStr;
use std::{fmt, fs};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use self::format::{Checksum, Header, Record, Version};
pub(crate) use self::stored_note::StoredNote;
use crate::{Error, Grid, Runner, limits};

/// One of several equal parts of a sweep, written `3/8` and counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub(crate) number: u64,
    pub(crate) of: u64,
}

impl Shard {
    /// Its places in the order of all of a sweep's runs.
    pub fn places(self, total_runs: u64) -> Range<u64> {
        total_runs * (self.number - 1) / self.of..total_runs * self.number / self.of
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let whole = |part: &str| part.trim().parse().ok();
        let parts = text.split_once('/').and_then(|(number, of)| whole(number).zip(whole(of)));
        match parts.ok_or("write I/N, as in 3/8")? {
            (_, of) if of > limits::SHARDS => Err(format!("a sweep can have at most {} shards", limits::SHARDS)),
            (number, of) if (1..=of).contains(&number) => Ok(Self { number, of }),
            _ => Err("shards are numbered from 1/N to N/N".into()),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl Grid {
    /// Makes one shard's runs and writes them for a [`Merger`](crate::Merger). Returns how many finished.
    pub fn shard(&self, shard: Shard, runner: &Runner<'_>, mut out: impl Write) -> Result<u64, Error> {
        let (version, fingerprint, metrics) = (Version::current(), self.fingerprint()?, self.metrics());
        let mut checksum = Checksum::default();
        let header = Header { version, shard, fingerprint, metrics, plan: self.plan.clone() };
        checksum.write(&mut out, &header)?;
        let (places, mut finished) = (shard.places(self.total_runs()), 0);
        runner.run(self, places.clone(), |row| {
            checksum.write(&mut out, &Record::new(places.start + finished, row, &header))?;
            finished += 1;
            Ok(ControlFlow::Continue(()))
        })?;
        out.flush()?;
        Ok(finished)
    }

    /// A hash of all that decides the results. Comments, layout and the scenario's folder do not.
    fn fingerprint(&self) -> Result<String, Error> {
        let settings: Vec<_> = self.plan.points.iter().map(|point| &point.settings).collect();
        let mut hash = Xxh3::new();
        hash.update(&serde_json::to_vec(&(&self.written, &self.plan.about, settings)).expect("they are plain data"));
        if self.policy.is_some() {
            // Which policy it is cannot be known here, but shards with one must not merge with those that use the model.
            hash.update(b"with a custom policy");
        }
        for file in &self.files {
            // A checkout on Windows may have changed the line endings, which changes no result.
            let unread = |error| Error::refused(format!("cannot read {}: {error}", file.display()), "put it back");
            let text = fs::File::open(file).and_then(asgsim_scenario::read_text_lossy).map_err(unread)?;
            let text = text.replace("\r\n", "\n");
            hash.update(&xxh3_128(text.as_bytes()).to_le_bytes());
        }
        Ok(format!("{:032x}", hash.digest128()))
    }
}
