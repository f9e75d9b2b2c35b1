//! From bytes to a scenario: text, TOML or JSON, overlays, overrides, types, and the report of what is wrong.

mod api_forms;
pub mod aws_api;
mod changes;
mod decode;
mod document;
mod json;
mod layers;
mod overlay;
mod overrides;
mod problem;
mod report;
mod rewrite;
mod sample;
mod size;
mod source;
mod text;

pub use changes::Change;
pub use document::Document;
pub use json::is_json_scenario;
pub use overrides::Override;
pub use problem::Problem;
pub(crate) use problem::{KeyPath, Step, did_you_mean};
pub use report::Invalid;
pub use text::{read_text, read_text_lossy};
