//! The scenario format as a user meets it: text in, settings or messages out.

mod harness;

mod api_forms;
mod defaults;
mod ecs;
mod expect;
mod files;
mod findings;
mod messages;
mod overrides;
mod providers;
mod refresh;
mod rewriting;
mod rollouts;
mod scaling;
mod schema;
mod traces;
mod validation;
mod workloads;
