//! The deterministic engine of asgsim: commands in, events out, time passed in.
//!
//! [`run`] takes a scenario to its end, and [`pick`] says who would go next. [`Engine`] is the machine beneath both,
//! for a driver with a clock of its own. Nothing here does I/O or reads a wall clock.
//!
//! ```
//! use asgsim_scenario::Metric;
//!
//! let scenario = r#"
//!     duration = "2h"
//!     timing = { preset = "instant" }
//!     group = { min_size = 0, max_size = 4, desired_capacity = 2 }
//!     lifecycle_hooks = [{ name = "drain", transition = "terminating" }]
//!     actions = [{ at = "10m", do = "set-desired-capacity", desired_capacity = 1 }]
//! "#.parse()?;
//! let outcome = asgsim_engine::run(&scenario, &mut ())?;
//! assert_eq!(outcome.metrics.get(Metric::DrainTimeMax), Some(3600.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod act;
mod actors;
mod budget;
mod calls;
mod cluster;
mod cx;
mod dice;
mod ecs;
mod engine;
pub mod event;
mod group;
mod instances;
mod keys;
mod kubernetes;
mod limits;
mod measure;
mod notice;
mod observer;
mod orchestrator;
mod order;
mod pick;
mod question;
mod run;
mod sample;
mod scaling;
mod settings;
#[cfg(test)]
mod testing;
mod timer;
mod view;
mod work;

pub use budget::MemoryBudget;
pub use calls::{Refusal, RefusalCode};
pub use engine::Engine;
pub use event::{Event, EventKind};
pub use limits::RunError;
pub use measure::{HandlerExit, Incomplete, Metrics, Outcome, Recorder, Unjudged, Unmeasured, Verdict};
pub use observer::{ByRef, Observer, ObserverFactory, PolicyFn, policy_fn};
pub use pick::{Change, Pick, PickStep, Picks, pick, pick_with};
pub use question::{LazyQuestion, Question, Reply, Suggestion, ask_policy};
pub use run::{run, run_seeded};
pub use sample::{Sample, Sampler};
pub use settings::{selector_policy, selector_zone_ties};
pub use view::{ContainerInstanceView, GroupView, InstanceView, RefreshView, WaitView};

/// A map from instance ids that is quick, and iterates alike on every run.
pub type ById<V> = indexmap::IndexMap<asgsim_scenario::InstanceId, V, rustc_hash::FxBuildHasher>;
