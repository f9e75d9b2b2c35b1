//! The asgsim engine on tokio's clock, so that a real lifecycle hook handler can run against a simulated group.
//!
//! On a paused clock, a handler's sleeps take no real time:
//!
//! ```
//! use std::time::Duration;
//!
//! use asgsim_live::Simulation;
//! use asgsim_scenario::{HookResult, Metric};
//!
//! # #[tokio::main(flavor = "current_thread", start_paused = true)]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let scenario = r#"
//!     duration = "1h"
//!     timing = { preset = "instant" }
//!     group = { min_size = 0, max_size = 4, desired_capacity = 2 }
//!     lifecycle_hooks = [{ name = "drain", transition = "terminating" }]
//!     actions = [{ at = "10m", do = "set-desired-capacity", desired_capacity = 1 }]
//! "#.parse()?;
//! let simulation = Simulation::start(&scenario);
//! simulation.on_notice(|group, notice| async move {
//!     tokio::time::sleep(Duration::from_secs(300)).await;
//!     group.complete(&notice, HookResult::Continue).await
//! });
//! let outcome = simulation.finish().await?;
//! assert_eq!(outcome.metrics.get(Metric::DrainTimeMax), Some(300.0));
//! # Ok(())
//! # }
//! ```
//!
//! The feature `server` adds the module of that name, which puts the same driver behind AWS's API.

mod driver;
#[cfg(feature = "server")]
pub mod server;

pub use driver::{CallError, Driver, Events, Group, Lagged, Location, Notice, Notices, Simulation, Speed};
