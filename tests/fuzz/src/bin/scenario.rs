//! A scenario in TOML or JSON, and then its overlays and `--set` options.

#![no_main]

use std::hint::black_box;
use std::path::Path;

use asgsim_fuzz::{accepted, parts};
use asgsim_scenario::{Document, findings, read_text};

asgsim_fuzz::target!(|bytes| _ = read(bytes));

fn read(bytes: &[u8]) -> Option<()> {
    let text = accepted(read_text(bytes))?;
    let mut parts = parts(&text);
    let mut document = accepted(Document::parse("scenario", parts.next()?))?;
    for part in parts {
        accepted(match part.strip_prefix("--set ") {
            Some(change) => document.set(&[accepted(change.parse())?]),
            None => document.overlay("overlay", part, Path::new("")),
        })?;
    }
    // The input must not choose which of this machine's files are read. Traces have a target of their own.
    if !document.input_files().is_empty() {
        return None;
    }
    black_box(findings(&accepted(document.scenario())?));
    black_box(document.to_toml());
    Some(())
}
