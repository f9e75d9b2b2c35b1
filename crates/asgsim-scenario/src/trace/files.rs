//! Finds, reads and remembers the files that a scenario names.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::{ReadOptions, Trace, TraceError, parse};
use crate::{limits, read_text_lossy};

/// The files around a scenario. Clones share what has been read, so every point of a sweep sees the same data.
#[derive(Clone, Debug, Default)]
pub(crate) struct Files {
    /// What paths are relative to. Empty is the working directory.
    pub folder: PathBuf,
    cache: Arc<Mutex<Cache>>,
}

impl Files {
    pub fn locate(&self, written: &str) -> PathBuf {
        self.folder.join(written)
    }

    /// A file's traffic, with every count multiplied by `scale`.
    pub fn trace(&self, written: &str, options: ReadOptions, scale: Option<f64>) -> Result<Trace, TraceError> {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let key = Key { path: self.locate(written), options, scale_bits: None };
        let trace = cache.get_or_add(&key, || {
            let text = read(&key.path)?;
            parse(&text, &key.options).map_err(|error| if text.contains('\0') { not_text() } else { error })
        })?;
        match scale {
            Some(scale) => cache.get_or_add(&Key { scale_bits: Some(scale.to_bits()), ..key }, || trace.scaled(scale)),
            None => Ok(trace),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    path: PathBuf,
    options: ReadOptions,
    scale_bits: Option<u64>,
}

/// Every way in which a file has been read, and how many rows those hold together.
#[derive(Debug)]
struct Cache {
    traces: BTreeMap<Key, Result<Trace, TraceError>>,
    rows: usize,
    most_rows: usize,
}

impl Default for Cache {
    fn default() -> Self {
        Self { traces: BTreeMap::new(), rows: 0, most_rows: limits::TRACE_ROWS_HELD }
    }
}

impl Cache {
    fn get_or_add(&mut self, key: &Key, make: impl FnOnce() -> Result<Trace, TraceError>) -> Result<Trace, TraceError> {
        if let Some(cache) = self.traces.get(key) {
            return cache.clone();
        }
        let trace = make().and_then(|trace| self.make_room(trace.rows()).map(|()| trace));
        self.traces.insert(key.clone(), trace.clone());
        trace
    }

    fn make_room(&mut self, rows: usize) -> Result<(), TraceError> {
        if self.rows + rows > self.most_rows {
            // `tune` drops each value's scenario before it tries the next, so some cached traces may no longer be in
            // use.
            self.traces.retain(|_, trace| trace.as_ref().is_ok_and(Trace::is_in_use));
            self.rows = self.traces.values().flatten().map(Trace::rows).sum();
        }
        if self.rows + rows > self.most_rows {
            let cause = format!("takes the rows of all traces above asgsim's limit of {}", self.most_rows);
            return Err(TraceError::new(cause, "use longer periods, or fewer files and values of `trace_scale`"));
        }
        self.rows += rows;
        Ok(())
    }
}

/// The error for a binary file, such as a workbook or an archive. It is more helpful than an error about the first row.
fn not_text() -> TraceError {
    TraceError::new("is not text, since it holds NUL bytes", "unpack it, or save it as CSV in UTF-8")
}

fn read(path: &Path) -> Result<String, TraceError> {
    let text = fs::metadata(path).and_then(|metadata| {
        // This is asked before opening, since opening a pipe waits for its writer.
        if metadata.is_file() { File::open(path) } else { Err(io::Error::other("it is not a regular file")) }
    });
    text.and_then(read_text_lossy).map_err(|error| {
        let fix = match error.kind() {
            io::ErrorKind::NotFound => "a relative path starts at the scenario's folder, also in --set",
            _ => "name a CSV or JSON file, saved as text",
        };
        TraceError::new(format!("cannot be read: {error}"), fix)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_traces_that_are_in_use_count_toward_the_limit_on_rows() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("in.csv"), "0,1\n60,2\n").unwrap();
        let cache = Arc::new(Mutex::new(Cache { most_rows: 6, ..Cache::default() }));
        let files = Files { folder: folder.path().into(), cache };
        let scaled = |scale| files.trace("in.csv", ReadOptions::default(), Some(f64::from(scale)));

        (1..10).for_each(|scale| drop(scaled(scale).unwrap()));
        let _held = [1, 2, 2, 1].map(|scale| scaled(scale).unwrap());
        assert_eq!(scaled(3).unwrap_err().cause, "takes the rows of all traces above asgsim's limit of 6");
    }
}
