//! Joins shards into the result that one machine would have given.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::{ControlFlow, Range};

use asgsim_scenario::MetricKey;
use serde::de::IgnoredAny;

use crate::shard::format::{Checksum, Header, Record, Version};
use crate::tally::Tally;
use crate::{Error, Finished, Sweep};

const RERUN: &str = "run that shard again";

/// Takes a sweep's shards in any order, and sums their runs up in the sweep's.
///
/// The runs wait in a spool, such as a temporary file, so memory does not grow with their number.
pub struct Merger<S: Write> {
    spool: BufWriter<S>,
    /// The first header, which the others must match, and the name of its file.
    first: Option<(String, Header)>,
    parts: BTreeMap<u64, Part>,
}

struct Part {
    file: String,
    /// Where its records start in the spool.
    offset: u64,
    /// The places of the runs that it should hold and that have not been read.
    missing: Range<u64>,
    runs: u64,
    /// That of its lines so far, if its format has them.
    checksum: Option<Checksum>,
}

/// A line of a file, for messages.
#[derive(Clone, Copy)]
struct Place<'a> {
    file: &'a str,
    line: u64,
}

impl Place<'_> {
    fn damaged(self) -> Error {
        Error::refused(format!("{} is damaged or cut short at line {}", self.file, self.line), RERUN)
    }

    /// The line's JSON, once it has passed its checksum if it should have one.
    fn verified(self, text: &str, checksum: &mut Option<Checksum>) -> Result<String, Error> {
        let Some(checksum) = checksum else { return Ok(text.into()) };
        checksum.verify(text).ok_or_else(|| match serde_json::from_str::<IgnoredAny>(text) {
            Ok(_) => {
                let Self { file, line } = self;
                Error::refused(format!("{file} is damaged or was edited: line {line} fails its checksum"), RERUN)
            }
            Err(_) => self.damaged(),
        })
    }
}

impl<S: Read + Write + Seek> Merger<S> {
    /// A merger with no shards yet, and an empty spool.
    pub fn new(spool: S) -> Self {
        Self { spool: BufWriter::new(spool), first: None, parts: BTreeMap::new() }
    }

    /// Reads a file of one shard, or of several one after another. Messages call it `file`.
    pub fn add(&mut self, file: &str, mut input: impl BufRead) -> Result<(), Error> {
        let (mut current, mut line) = (None, String::new());
        for number in 1_u64.. {
            line.clear();
            if input.by_ref().take(asgsim_scenario::limits::FILE_BYTES).read_line(&mut line)? == 0 {
                break;
            }
            let place = Place { file, line: number };
            match (line.trim().trim_start_matches('\u{feff}'), current) {
                ("", _) => {}
                (text, Some(shard)) if text.starts_with('[') => self.record(place, shard, text)?,
                (text, _) if text.starts_with('{') && text.contains("\"asgsim_shard\"") => {
                    current = Some(self.header(place, text)?);
                }
                (_, Some(_)) => return Err(place.damaged()),
                (_, None) => {
                    let help = "give `merge` the output of `asgsim sweep --shard I/N`";
                    return Err(Error::refused(
                        format!("{file} is not a shard: line {number} is not the header that one starts with"),
                        help,
                    ));
                }
            }
        }
        current
            .map(drop)
            .ok_or_else(|| Error::refused(format!("{file} is empty"), "its job may have failed; run it again"))
    }

    /// Starts a shard, and gives its number.
    fn header(&mut self, place: Place<'_>, line: &str) -> Result<u64, Error> {
        let (file, version) = (place.file, serde_json::from_str::<Version>(line).map_err(|_| place.damaged())?);
        let too_new = || {
            let message = format!("{file} was written by {version}, which {} cannot read", Version::current());
            Error::refused(message, "merge it with that release, or a later one")
        };
        version.known_format().ok_or_else(too_new)?;
        let mut checksum = version.has_checksums().then(Checksum::default);
        let header = match serde_json::from_str::<Header>(&place.verified(line, &mut checksum)?) {
            Ok(header) if header.is_consistent() => header,
            // It has not been edited, so it must name something that this release does not know.
            _ if checksum.is_some() => return Err(too_new()),
            _ => return Err(place.damaged()),
        };
        let (shard, missing) = (header.shard, header.shard.places(header.plan.total_runs()));
        match &self.first {
            Some((first_file, first)) => check_belongs(file, &header, first_file, first)?,
            None => self.first = Some((file.into(), header)),
        }
        let part = Part { file: file.into(), offset: self.spool.stream_position()?, missing, runs: 0, checksum };
        match self.parts.insert(shard.number, part) {
            Some(other) => {
                Err(Error::refused(format!("shard {shard} is repeated: in {} and {file}", other.file), "leave one out"))
            }
            None => Ok(shard.number),
        }
    }

    /// Keeps a run, which must be its shard's next one.
    fn record(&mut self, place: Place<'_>, shard: u64, line: &str) -> Result<(), Error> {
        let (part, (_, header)) = self.parts.get_mut(&shard).zip(self.first.as_ref()).expect("its header came first");
        let json = place.verified(line, &mut part.checksum)?;
        let record = serde_json::from_str::<Record>(&json).ok();
        if !record.zip(part.missing.next()).is_some_and(|(record, next)| record.fits(next, header)) {
            return Err(place.damaged());
        }
        part.runs += 1;
        Ok(writeln!(self.spool, "{json}")?)
    }

    /// Requires every shard, and every run of each.
    pub fn check_complete(&self) -> Result<(), Error> {
        const OR_PARTIAL: &str = "or pass --partial to summarise the available runs";
        const NAMED: usize = 10;
        let of = self.first.as_ref().map_or(0, |(_, header)| header.shard.of);
        let absent: Vec<_> = (1..=of).filter(|n| !self.parts.contains_key(n)).map(|n| format!("{n}/{of}")).collect();
        if !absent.is_empty() {
            let (named, more) =
                (absent[..absent.len().min(NAMED)].join(", "), if absent.len() > NAMED { ", ..." } else { "" });
            let message = format!("missing {} of {of} shards: {named}{more}", absent.len());
            return Err(Error::refused(message, format!("name every shard's file, {OR_PARTIAL}")));
        }
        match self.parts.iter().find(|(_, part)| !part.missing.is_empty()) {
            Some((number, Part { file, missing, runs, .. })) => {
                let asked = runs + missing.end - missing.start;
                let message = format!("shard {number}/{of} in {file} is partial: it has {runs} of its {asked} runs");
                Err(Error::refused(message, format!("{RERUN}, {OR_PARTIAL}")))
            }
            None => Ok(()),
        }
    }

    /// As [`Grid::require_pass_rate`](crate::Grid::require_pass_rate), once a shard has been added.
    pub fn require_pass_rate(&mut self, target: f64) -> Result<(), Error> {
        let (_, header) = self.first.as_mut().ok_or_else(no_shard)?;
        if !header.metrics.iter().any(|key| *key == asgsim_scenario::Metric::UnservedShare) {
            let message = "these shards' runs were judged without the implied expectations, so they cannot pass a gate";
            return Err(Error::refused(
                message,
                "merge them without --pass-rate, or make them again with this release",
            ));
        }
        header.plan.require_pass_rate(target)
    }

    /// The varied keys.
    pub fn keys(&self) -> &[String] {
        self.first.as_ref().map_or(&[], |(_, header)| &header.plan.about.keys)
    }

    /// Every metric that the result will have.
    pub fn metrics(&self) -> Vec<MetricKey> {
        self.first.as_ref().map_or_else(Vec::new, |(_, header)| header.plan.metrics())
    }

    /// What wrote the shards, if there are any yet.
    pub fn version(&self) -> Option<&Version> {
        self.first.as_ref().map(|(_, header)| &header.version)
    }

    /// Sums up the runs that there are, and tells `each` of them in order.
    pub fn finish(self, mut each: impl FnMut(Finished<'_>)) -> Result<Sweep, Error> {
        self.finish_until(|run| {
            each(run);
            ControlFlow::Continue(())
        })
    }

    /// As [`finish`](Self::finish), until `each` breaks off. The result is then partial.
    pub fn finish_until(self, mut each: impl FnMut(Finished<'_>) -> ControlFlow<()>) -> Result<Sweep, Error> {
        let (_, header) = self.first.ok_or_else(no_shard)?;
        let mut spool = BufReader::new(self.spool.into_inner().map_err(|failure| failure.into_error())?);
        let mut tally = Tally::new(&header.plan);
        for part in self.parts.values() {
            spool.seek(SeekFrom::Start(part.offset))?;
            for line in spool.by_ref().lines().take(part.runs as usize) {
                let row = serde_json::from_str::<Record>(&line?).map_err(io::Error::from)?.into_row(&header);
                tally.add(&row);
                if each(header.plan.finished(&row)).is_break() {
                    return Ok(tally.finish());
                }
            }
        }
        Ok(tally.finish())
    }
}

fn no_shard() -> Error {
    Error::refused("there is no shard", "name their files")
}

fn check_belongs(file: &str, header: &Header, first_file: &str, first: &Header) -> Result<(), Error> {
    if header.version != first.version {
        return Err(Error::refused(
            format!("{file} is from {}, and {first_file} from {}", header.version, first.version),
            "run every shard with one release, since a seed repeats a run only within one",
        ));
    }
    let (this, that) = (&header.plan, &first.plan);
    let difference = if header.shard.of != first.shard.of {
        format!("it is one of {} shards, not of {}", header.shard.of, first.shard.of)
    } else if this.about.runs != that.about.runs {
        format!("it has --runs {}, not {}", this.about.runs, that.about.runs)
    } else if this.about.seed != that.about.seed {
        format!("it has seed {}, not {}", this.about.seed, that.about.seed)
    } else if !this.points.iter().map(|it| &it.settings).eq(that.points.iter().map(|it| &it.settings)) {
        "its --vary differs".into()
    } else if header.fingerprint != first.fingerprint {
        "its scenario, its --set or a trace file differs".into()
    } else if header.metrics != first.metrics
        || this.about != that.about
        || this.points != that.points
        || this.skipped != that.skipped
    {
        "their headers differ, so one may have been edited".into()
    } else {
        return Ok(());
    };
    Err(Error::refused(
        format!("{file} is from another sweep than {first_file}: {difference}"),
        "run every shard with the same files and options, changing only the I of --shard I/N",
    ))
}
