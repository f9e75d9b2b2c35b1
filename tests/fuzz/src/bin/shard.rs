//! The files that `asgsim merge` reads. Format 1 has no checksums, so a changed shard of that format is summed up.

#![no_main]

use std::hint::black_box;
use std::io::Cursor;

use asgsim_fuzz::accepted;
use asgsim_study::Merger;

asgsim_fuzz::target!(|bytes| _ = read(bytes));

fn read(bytes: &[u8]) -> Option<()> {
    let mut merger = Merger::new(Cursor::new(Vec::new()));
    accepted(merger.add("shard", bytes))?;
    accepted(merger.check_complete());
    accepted(merger.require_pass_rate(0.5));
    black_box((merger.keys(), merger.metrics()));
    black_box(serde_json::to_string(&accepted(merger.finish(|_| {}))?).ok()?);
    Some(())
}
