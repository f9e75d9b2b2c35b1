//! Many runs of one scenario: how results move with a setting, whether a change is safe, and the smallest or the
//! cheapest settings that meet `[expect]`.
//!
//! Run *r* of every point has the seed `seed + r`, so all points see the same traffic. Runs are summed up in that
//! order, whichever thread or machine made them, so a study gives the same bytes however it is split.
//!
//! ```
//! use asgsim_scenario::{Document, Metric};
//! use asgsim_study::{Runner, Study};
//!
//! let document = Document::parse("web.toml", r#"
//!     duration = "2h"
//!     timing = { preset = "instant" }
//!     group = { min_size = 0, max_size = 4, desired_capacity = 2 }
//!     lifecycle_hooks = [{ name = "drain", transition = "terminating" }]
//!     actions = [{ at = "10m", do = "set-desired-capacity", desired_capacity = 1 }]
//! "#)?;
//! let grid = Study::new(document, 20).grid(&["lifecycle_hooks.drain.heartbeat_timeout=5m,10m".parse()?])?;
//! let sweep = grid.sweep(&Runner::default(), |_| {})?;
//! assert_eq!(sweep.points[1].metrics[&Metric::DrainTimeMax].mean, Some(600.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod across;
mod compare;
mod control;
mod error;
mod gate;
mod grid;
mod heartbeats;
pub mod limits;
mod merge;
mod optimize;
mod probes;
mod range;
mod refusals;
mod results;
mod runner;
mod shard;
mod startup;
mod statistics;
mod tally;
mod today;
mod tune;
mod values;
mod vary;

pub use across::{AcrossRuns, Standing};
pub use compare::{Comparison, Hazards, Pair, Safety, SharedAction, Sides};
pub use error::Error;
pub use gate::{Gate, GateVerdict};
pub use grid::{Finished, Grid, Study};
pub use merge::Merger;
pub use optimize::{Contender, Optimum, Tried};
pub use refusals::Refusals;
pub use results::*;
pub use runner::{Runner, Watcher};
pub use shard::Shard;
pub use shard::format::Version as ShardVersion;
pub use statistics::{Estimate, runs_to_show};
pub use vary::{Axis, Choices, Search};
