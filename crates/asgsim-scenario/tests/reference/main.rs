//! The manual's reference pages are generated from this crate's types, and these tests check that they are current.
//!
//! After changing a doc comment, run `ASGSIM_UPDATE_DOCS=1 cargo test -p asgsim-scenario --test reference` to rewrite them.

mod findings;
mod keys;
mod metrics;
mod template;

use std::path::Path;
use std::{env, fs};

/// Fails unless `docs/reference/{page}` holds `text`. With `ASGSIM_UPDATE_DOCS=1`, it writes the page first.
fn assert_current(page: &str, text: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/reference").join(page);
    if env::var_os("ASGSIM_UPDATE_DOCS").is_some_and(|value| value == "1") {
        fs::write(&path, text).unwrap();
    }
    // Git may check the page out with Windows line endings.
    let written = fs::read_to_string(&path).unwrap_or_default().replace("\r\n", "\n");
    let line = written.lines().zip(text.lines()).take_while(|(old, new)| old == new).count() + 1;
    assert!(
        written == text,
        "docs/reference/{page} is out of date from line {line}. It is generated, so edit the source, and then run:\n\
         ASGSIM_UPDATE_DOCS=1 cargo test -p asgsim-scenario --test reference"
    );
}
