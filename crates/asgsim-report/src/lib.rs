//! Views of asgsim's results, for people.
//!
//! A [`Story`] folds a run's events into what is worth telling, in bounded memory. [`Terminal`] renders it.
//! A [`Chronicle`] also keeps a lane for each instance, for [`html::run`] and [`timeline_svg`].
//!
//! ```
//! use asgsim_report::{Story, Terminal};
//!
//! let scenario = r#"
//!     duration = "2h"
//!     group = { min_size = 0, max_size = 4, desired_capacity = 2 }
//!     lifecycle_hooks = [{ name = "drain", transition = "terminating" }]
//!     actions = [{ at = "10m", do = "set-desired-capacity", desired_capacity = 1 }]
//! "#.parse()?;
//! let mut story = Story::new(&scenario);
//! let outcome = asgsim_engine::run(&scenario, &mut story)?;
//! assert!(Terminal::new(120).run(&scenario, &story, &outcome).contains("no handler"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chronicle;
pub mod html;
mod line;
pub mod markdown;
mod markup;
mod picture;
pub mod spreadsheet;
mod story;
mod terminal;
mod words;

pub use chronicle::Chronicle;
pub use picture::timeline_svg;
pub use story::Story;
pub use terminal::{Replay, Terminal, caveats};
pub use words::advice::advice;
pub use words::comparison::summary as comparison_summary;
pub use words::gate::gate_failure;
pub use words::optimum::advice as optimum_advice;
pub use words::results::cannot_judge;
pub use words::sweep::skipped as skipped_points;
