//! A discrete-event simulator of cloud auto scaling groups: who is terminated next, why, and how it drains.
//!
//! This crate is the `asgsim` command, and one dependency that brings in every part of the simulator. To use it as a
//! library, turn off the default features and add only those that you need:
//!
//! - `report` adds the module `report`, which renders results as terminal text, HTML, SVG and CSV.
//! - `server` adds the module `live::server`, which serves a simulated group over AWS's HTTP APIs.
//! - `cli`, the default, builds the command and turns on both of the others.
//!
//! ```
//! use asgsim::scenario::Metric;
//!
//! let scenario: asgsim::Scenario = r#"
//!     duration = "1h"
//!     timing = { preset = "instant" }
//!     group = { min_size = 0, max_size = 4, desired_capacity = 2 }
//!     lifecycle_hooks = [{ name = "drain", transition = "terminating", handler = { completes_after = "5m" } }]
//!     actions = [{ at = "10m", do = "set-desired-capacity", desired_capacity = 1 }]
//! "#.parse()?;
//! let outcome = asgsim::run(&scenario, &mut ())?;
//! assert_eq!(outcome.metrics.get(Metric::DrainTimeMax), Some(300.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod examples;

pub use asgsim_check as check;
pub use asgsim_engine::{self as engine, Event, Observer, Outcome, pick, policy_fn, run};
pub use asgsim_history as history;
pub use asgsim_import as import;
pub use asgsim_kernel as kernel;
pub use asgsim_live as live;
pub use asgsim_replay as replay;
#[cfg(feature = "report")]
pub use asgsim_report as report;
pub use asgsim_scenario::{self as scenario, Scenario};
pub use asgsim_select as select;
pub use asgsim_study as study;
pub use asgsim_verify as verify;
pub use examples::{EXAMPLES, Example};

/// Runs the guide's code among the doctests. No other build reads the guide, so the package can do without it.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/guides/use-from-rust.md")]
struct Guide;
