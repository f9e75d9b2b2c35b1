//! From bytes to a scenario: text, TOML, overrides, types, and the report of what is wrong.

mod api_forms;
pub mod aws_api;
mod decode;
mod document;
mod overrides;
mod problem;
mod report;
mod rewrite;
mod size;
mod text;

pub use document::Document;
pub use overrides::Override;
pub use problem::Problem;
pub(crate) use problem::{KeyPath, Step, did_you_mean};
pub use report::Invalid;
pub use text::{read_text, read_text_lossy};
