//! The asgsim scenario format: one auto scaling group, what happens to it, and what is expected of it.
//!
//! Text becomes a [`Document`], which takes [`Override`]s and is then checked into a [`Scenario`] with every default
//! filled in. What is wrong with it comes back as [`Invalid`], all at once and with its place in the text.
//!
//! ```
//! use asgsim_scenario::Document;
//!
//! let mut document = Document::parse("web.toml", "group = { min_size = 2, max_size = 6 }")?;
//! document.set(&["group.desired_capacity=3".parse()?])?;
//! assert_eq!(document.scenario()?.group.desired_capacity, 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[macro_use]
mod macros;

mod api_keys;
mod findings;
mod footprint;
pub mod limits;
mod model;
mod printable;
mod read;
mod schema;
mod thousands;
mod trace;
mod validate;

pub use asgsim_kernel::{Distribution, Span, Time};
pub use findings::{Finding, FindingText, findings};
pub use footprint::Footprint;
pub use model::*;
pub use printable::{printable, steers_terminal};
pub use read::{Document, Invalid, Override, Problem, aws_api, read_text, read_text_lossy};
pub use schema::schema;
pub use thousands::with_commas;
