//! The scaling activities of Amazon EC2 Auto Scaling: their [`wording`], and what they tell of a group.
//!
//! JSON from the CLI, SNS or EventBridge is read into [`Records`]. A [`History`] is one group's part of them, in order,
//! with its changes of desired capacity, its fleet at the start and its latencies.
//!
//! ```
//! use asgsim_history::{Described, History, Records, Window};
//!
//! let mut records = Records::default();
//! records.read(serde_json::json!([{
//!     "Description": "Terminating EC2 instance: i-0a1b",
//!     "Cause": "At 2026-04-23T06:01:27Z instance i-0a1b was taken out of service in response to a user request, \
//!               shrinking the capacity from 3 to 2.",
//!     "StartTime": "2026-04-23T06:01:27.683Z",
//!     "StatusCode": "Successful",
//! }]))?;
//! let history = History::new(records, "web".into(), Window::default(), &Described::default()).unwrap();
//! assert_eq!((history.counts().terminated, history.fleet.capacity()), (1, 3));
//! # Ok::<(), String>(())
//! ```

mod activity;
mod desired;
mod fleet;
mod history;
mod latencies;
mod read;
mod settings;
pub mod wording;

pub use activity::{Activity, Effect, Notice, Resize, Status, Why};
use asgsim_scenario::Span;
pub use desired::DesiredChange;
pub use fleet::{Fleet, MOST_UNNAMED, Member};
pub use history::{Counts, Described, History, NoActivity, Window};
use jiff::Timestamp;
pub use latencies::Latency;
pub use read::{Content, Records, Sifted};
pub use settings::{Known, Settings, Wait};

/// The time from one date to another, or none if they are the other way round.
pub fn between(earlier: Timestamp, later: Timestamp) -> Span {
    let length = std::time::Duration::try_from(later.duration_since(earlier));
    length.map_or(Span::ZERO, Span::from).min(Span::LONGEST)
}
