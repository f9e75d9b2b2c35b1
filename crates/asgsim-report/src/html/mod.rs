//! Reports as web pages. Each is one file, which loads nothing.

mod apps;
mod charts;
mod chronicle;
mod decisions;
mod document;
mod heat_map;
mod json;
mod losses;
mod points;
mod replay;
mod run;
mod run_data;
mod study;

pub use decisions::{comparison, optimum};
pub use replay::replay;
pub use run::run;
pub use study::{sweep, tuning};
