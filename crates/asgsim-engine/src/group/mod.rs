//! What the group decides by itself: when to launch, when to remove, and whom.

mod allocation;
mod band;
mod base;
mod capacity;
mod custom;
mod launching;
mod market;
mod mending;
mod overweight;
mod placement;
mod rebalance;
mod refresh;
mod replacement;
mod selection;
mod settings;
mod start;
mod versions;

pub(crate) use allocation::{Order, Per};
pub(crate) use capacity::Control;
pub(crate) use placement::ZoneChoice;
pub(crate) use selection::Scope;
pub(crate) use versions::Versions;
