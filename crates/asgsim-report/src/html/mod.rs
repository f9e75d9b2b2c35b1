//! Reports as web pages. Each is one file, which loads nothing.

mod charts;
mod document;
mod heat_map;
mod losses;
mod points;
mod run;
mod run_data;
mod study;

pub use run::run;
pub use study::{sweep, tuning};
