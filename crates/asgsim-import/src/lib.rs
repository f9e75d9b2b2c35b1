//! Turns other tools' descriptions of an auto scaling group into an asgsim scenario that runs as it is.
//!
//! Each file is recognised by its content and read into one description. The chosen group is then joined with its
//! hooks, machines, warm pool, balancers, policies and schedules, given an action that shows a drain or a deployment,
//! and written as commented TOML.
//! Terraform and CloudFormation are first put in the terms of AWS's API, so that one set of readers serves all.
//! Kubernetes objects become the apps and budgets on the group's nodes, and ECS's become its services and its
//! capacity provider.
//! If the files hold the group's scaling activities, its fleet, its actions and its timing come from those.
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
mod deployment;
mod description;
mod ecs;
mod error;
mod first_drain;
mod history;
mod join;
mod json;
mod kubernetes;
mod missing;
mod node_update;
mod notes;
mod ownership;
mod plan;
mod recognise;
mod refresh_size;
mod stack_update;
mod task_drain;
mod terraform;
mod unused;
mod write;

use std::collections::BTreeMap;

use asgsim_history::{History, Known, Window};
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
    /// The part of a history to take.
    pub window: Window,
    /// Whether to take a Terraform plan's group as it is before the plan is applied.
    pub prior_state: bool,
    /// What the scenario does with the group.
    pub actions: Actions,
}

/// What an imported scenario does with its group. One that repeats a history does that in every case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Actions {
    /// It shows a drain, a stack update or a node group's update.
    #[default]
    Sample,
    /// It runs the [`Deployment`], which the files must have.
    Rollout,
    /// It shows a drain of the group as a deployment leaves it.
    AfterRollout,
}

impl Options {
    /// Options that import the only group in the files.
    pub fn new(now: jiff::Timestamp) -> Self {
        Self { now, ..Self::default() }
    }
}

/// A group as a scenario.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Imported {
    /// The scenario.
    pub toml: String,
    /// An overlay to start from, with a commented example of each thing that the files cannot say.
    pub overlay: String,
    /// The group's address, or else its name, as [`Options::group`] takes it.
    pub group: String,
    /// Whether a Terraform plan is among the files.
    pub is_from_plan: bool,
    /// How a deployment replaces the group's instances, if the files say.
    pub deployment: Option<Deployment>,
    /// What was assumed, missing or passed over. Each is one line, safe to print, and also a comment in the scenario.
    pub notes: Vec<String>,
    /// Those of the notes that tell of a value that is unresolved, or of a step that the scenario cannot show.
    pub gaps: Vec<String>,
    /// What a run of it should come to, if it repeats a history.
    pub repeats: Option<Repeated>,
}

/// An instance refresh, a stack update or a managed node group's update.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Deployment {
    /// Whether the files are a Terraform plan that starts it.
    pub is_planned: bool,
}

/// The instances of a history that a scenario repeats, whether or not each one's activity ended well.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Repeated {
    /// How many were launched.
    pub launched: u64,
    /// How many were terminated.
    pub terminated: u64,
}

/// A group's history, and what the other files say of the group.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recorded {
    /// The history.
    pub history: History,
    /// The group's settings, as a scenario with no instances and no actions.
    pub settings: String,
    /// Which of those the files give.
    pub known: Known,
    /// What was assumed, missing or passed over. Each is one line, safe to print.
    pub notes: Vec<String>,
}

/// Joins `inputs`, given in any order, into a scenario for one group.
pub fn import(inputs: &[Input], options: &Options) -> Result<Imported, Error> {
    let mut description = describe(inputs, options)?;
    let is_from_plan = description.has_plan;
    let (joined, plan, repeats) = match description.records.take() {
        Some(records) => {
            let (joined, plan, repeats) = history::repeat(history::join(records, description, options)?)?;
            (joined, plan, Some(repeats))
        }
        None if options.window != Window::default() => return Err(history::none_in(&description)),
        None => {
            let joined = join::join(description, options)?;
            let plan = node_update::instead_of(first_drain::plan(&joined), &joined);
            let plan = task_drain::aim_at_busiest_instance(plan, &joined).with_samples_named();
            let plan = deployment::add_to(plan, &joined);
            (joined, plan, None)
        }
    };
    let deployment = joined.deployment().filter(|_| repeats.is_none());
    if options.actions == Actions::Rollout && deployment.is_none() {
        return Err(Error::new(format!("the files give group {} no rollout to run", joined.scenario.group.name)).help(
            "--rollout takes a Terraform instance_refresh or replacement, an UpdatePolicy, or a managed node group",
        ));
    }
    let (toml, overlay) = (write::scenario(&joined, &plan), write::overlay(&joined, &plan));
    Ok(Imported {
        toml,
        overlay,
        group: joined.label.to_string(),
        is_from_plan,
        deployment,
        gaps: joined.notes.gaps(),
        notes: joined.notes.into_vec(),
        repeats,
    })
}

/// Finds one group's history in `inputs`, and its settings as far as they give them.
pub fn recorded(inputs: &[Input], options: &Options) -> Result<Recorded, Error> {
    let mut description = describe(inputs, options)?;
    let records = description.records.take().ok_or_else(|| history::none_in(&description))?;
    let history::JoinedHistory { history, joined, known, .. } = history::join(records, description, options)?;
    Ok(Recorded { settings: write::settings(&joined.file), notes: joined.notes.into_vec(), history, known })
}

fn describe(inputs: &[Input], options: &Options) -> Result<description::Description, Error> {
    let (mut description, mut templates) = (description::Description::default(), Vec::new());
    description.takes_prior_state = options.prior_state;
    for input in inputs {
        recognise::read(input, &mut templates, &mut description)?;
    }
    if options.prior_state && !description.has_plan {
        return Err(Error::new("none of the files is a Terraform plan, so there is no state before it")
            .help("run `terraform plan -out plan.bin && terraform show -json plan.bin > plan.json`"));
    }
    cloudformation::read(&templates, &options.parameters, &mut description)?;
    aws::node_groups::merge(&mut description.groups);
    Ok(description)
}
