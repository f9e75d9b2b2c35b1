//! What the views say. The terminal and the pages lay out the same sentences, each in its own way.

pub mod advice;
pub mod cheapest;
mod clock;
pub mod cluster;
pub mod code;
pub mod comparison;
pub mod departures;
pub mod drains;
pub mod ecs;
pub mod expected;
mod figures;
pub mod gate;
pub mod happenings;
pub mod losses;
mod managed_scaling;
pub mod notable;
pub mod notes;
pub mod optimum;
pub mod phrases;
pub mod picks;
mod quantity;
mod refresh;
pub mod replay;
pub mod replicas;
pub mod results;
pub mod rollouts;
pub mod side_by_side;
pub mod sweep;
pub mod tuning;
mod unserved;

pub use clock::Clock;
pub use figures::{amount, clock, count, decimals_for, exact_amount, fixed, ids, length, list, number, percent};
pub use quantity::Quantity;
pub use unserved::unserved;
