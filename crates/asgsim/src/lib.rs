//! A discrete-event simulator of cloud auto scaling groups: who is terminated next, why, and how it drains.
//!
//! This crate is the `asgsim` command, and one dependency that brings in every part of the simulator. Turn off the
//! default feature, `cli`, to use it as a library alone.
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
pub use asgsim_report as report;
pub use asgsim_scenario::{self as scenario, Scenario};
pub use asgsim_select as select;
pub use asgsim_study as study;
pub use asgsim_verify as verify;
pub use examples::{EXAMPLES, Example};
