//! Checks that a run of asgsim kept the rules that hold in every group.
//!
//! The [`Checker`] rebuilds the fleet from events alone, and has its own tables of what each provider allows. It
//! shares no logic with the engine, so it can disagree with it. It also checks any [`Invariant`] of your own.
//!
//! [`explore`] searches for actions that break a scenario's `[expect]`, and [`strategy`] draws scenarios for property
//! tests.
//!
//! ```
//! use asgsim_verify::Checker;
//!
//! let scenario = r#"
//!     duration = "2h"
//!     group = { min_size = 0, max_size = 4, desired_capacity = 2 }
//!     actions = [{ at = "10m", do = "set-desired-capacity", desired_capacity = 1 }]
//! "#.parse()?;
//! let mut checker = Checker::new();
//! asgsim_engine::run(&scenario, &mut checker)?;
//! assert_eq!(checker.finish(), []);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checker;
mod cluster;
pub mod explore;
mod invariant;
mod invariants;
mod provider;
pub mod strategy;
mod view;

pub use checker::{Checker, Violation};
pub use invariant::{EventContext, Invariant, invariant_fn};
pub use view::{Member, View};
