//! Turns other tools' descriptions of an auto scaling group into an asgsim scenario that runs as it is.
//!
//! Each file is recognised by its content and read into one description. The chosen group is then joined with its
//! hooks, machines, balancers, policies and schedules, given an action that shows a drain, and written as commented
//! TOML. Terraform and CloudFormation are first put in the terms of AWS's API, so that one set of readers serves all.
//!
//! ```
//! use asgsim_import::{Input, Options, import};
//!
//! let text = r#"{"AutoScalingGroups": [{"AutoScalingGroupName": "web", "MinSize": 0, "MaxSize": 4}]}"#;
//! let imported = import(&[Input::new("group.json", text)], &Options::new("2026-01-05T00:00:00Z".parse()?))?;
//! assert!(imported.toml.contains("max_size = 4"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod alibaba;
mod aws;
mod cloudformation;
mod declared;
mod description;
mod error;
mod first_drain;
mod join;
mod json;
mod missing;
mod notes;
mod ownership;
mod recognise;
mod refresh_size;
mod terraform;
mod write;

use std::collections::BTreeMap;

pub use aws::commands::describe_machines;
pub use error::Error;
pub use ownership::Ownership;
pub use recognise::recognises;

/// A file to import.
#[derive(Clone, Debug)]
pub struct Input {
    /// What messages call it, which is usually its path.
    pub name: String,
    /// Its content.
    pub text: String,
}

impl Input {
    /// A file with this name and content.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into() }
    }
}

/// What the files do not say.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The group to import, by name or address, where the files hold several.
    pub group: Option<String>,
    /// Values for CloudFormation parameters, by name.
    pub parameters: BTreeMap<String, String>,
    /// Whose some parts are, where the files do not say.
    pub owners: Vec<Ownership>,
    /// The present, from which instances' ages count.
    pub now: jiff::Timestamp,
}

impl Options {
    /// Options that import the only group in the files.
    pub fn new(now: jiff::Timestamp) -> Self {
        Self { now, ..Self::default() }
    }
}

/// A group as a scenario.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Imported {
    /// The scenario.
    pub toml: String,
    /// What was assumed, missing or passed over. Each is one line, safe to print, and also a comment in the scenario.
    pub notes: Vec<String>,
}

/// Joins `inputs`, given in any order, into a scenario for one group.
pub fn import(inputs: &[Input], options: &Options) -> Result<Imported, Error> {
    let (mut description, mut templates) = (description::Description::default(), Vec::new());
    for input in inputs {
        recognise::read(input, &mut templates, &mut description)?;
    }
    cloudformation::read(&templates, &options.parameters, &mut description)?;
    let joined = join::join(description, options)?;
    let plan = first_drain::plan(&joined);
    Ok(Imported { toml: write::scenario(&joined, &plan), notes: joined.notes.into_vec() })
}
