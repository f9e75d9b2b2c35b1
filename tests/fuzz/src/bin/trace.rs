//! A trace file. The input's first two bytes choose the workload's keys, and the rest is the file.

#![no_main]

use std::fs::File;
use std::hint::black_box;
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;

use asgsim_fuzz::accepted;
use asgsim_scenario::{Document, findings};
use tempfile::NamedTempFile;

asgsim_fuzz::target!(read);

/// One for each bit of the second byte.
const KEYS: [&str; 8] = [
    "trace_column = '2'",
    "trace_scale = 0.5",
    "trace_period = '1m'",
    "trace_time_column = '1'",
    "trace_date_order = 'day-first'",
    "trace_date_order = 'year-first'",
    "trace_decimal_mark = 'comma'",
    "trace_column = 'Sum'",
];

static FILE: LazyLock<NamedTempFile<File>> = LazyLock::new(|| NamedTempFile::new().expect("the disk has room"));

fn read(bytes: &[u8]) {
    let [kind, keys, content @ ..] = bytes else { return };
    let file = FILE.as_file();
    file.write_all_at(content, 0).and_then(|()| file.set_len(content.len() as u64)).expect("the disk has room");
    let keys: Vec<_> = (0..8).filter(|bit| keys >> bit & 1 == 1).map(|bit| KEYS[bit]).collect();
    let text = format!(
        "duration = '1h'\ngroup = {{ min_size = 1, max_size = 4 }}\n\
         [[workloads]]\nname = 'a'\nkind = 'jobs'\nservice_time = '1s'\n{} = {:?}\n{}",
        if kind % 2 == 0 { "trace" } else { "arrivals" },
        FILE.path(),
        keys.join("\n"),
    );
    if let Some(scenario) = accepted(Document::parse("scenario", &text).and_then(|document| document.scenario())) {
        black_box(findings(&scenario));
    }
}
