//! Which instance an auto scaling group removes next, and why.
//!
//! Given a fleet and a [`Policy`], a [`Selector`] follows the termination policies of Amazon EC2
//! Auto Scaling or the removal policies of Alibaba Cloud Auto Scaling. It is pure: it reads no
//! clock, and the caller supplies the random draws.
//!
//! ```
//! use asgsim_select::{Age, Instance, Policy, Rule, Selector, TerminationPolicy};
//! use std::time::Duration;
//!
//! let instance = |zone, hours| Instance::new(zone, Age::Known(Duration::from_hours(hours)));
//! let fleet = [instance("a", 1), instance("a", 5), instance("b", 9)];
//! let policy = Policy::aws(&[TerminationPolicy::OldestInstance]);
//!
//! let selection = Selector::new(&policy, &fleet).explain().select(1, |_| 0);
//!
//! // The oldest instance stays, because zone balance comes before any policy.
//! let pick = &selection.picks[0];
//! assert_eq!(pick.instance, 1);
//! let zones = pick.steps.iter().find(|step| step.rule == Rule::ZoneBalance).unwrap();
//! assert_eq!(zones.instances.as_ref().unwrap().dropped, [2]);
//! ```
//!
//! # Unknown values
//!
//! An unknown age, price or template version is never guessed. The instance stays in the running
//! for as long as some value would keep it there, and [`Step::unknown`] says so.
//!
//! # Cost
//!
//! Removing k of n instances takes O((n + k) log n) time, for a bounded number of zones, weights
//! and different [`Age::AtLeast`] values. Each [explained](Selector::explain) pick also lists the
//! whole fleet.
//!
//! A [`Selector`] sorts the fleet for every selection. A [`FleetIndex`] keeps it sorted as instances
//! come and go, and gives the same results in O(log n) time for each change and each pick.

mod fleet;
mod index;
mod outcome;
mod policy;
mod pool;
mod rank;
mod removal;
mod round;
mod rule;
mod selector;
mod sorted;

pub use fleet::{Age, Instance, Market, Source, Standing};
pub use index::{Birth, FleetIndex, IndexSelector};
pub use outcome::{CustomRequest, Pick, Selection, Step, StepInstances, Unknown, ZoneCapacity};
pub use policy::{MultiAzPolicy, Policy, Provider, PurchaseSplit, RemovalPolicy, TerminationPolicy, ZoneTies};
pub use rule::Rule;
pub use selector::Selector;
