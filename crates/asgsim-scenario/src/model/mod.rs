//! The types of a scenario, a file for each of its tables.

pub(crate) mod action;
pub(crate) mod alarm;
pub(crate) mod balancer;
pub(crate) mod cron;
pub(crate) mod either;
pub(crate) mod expect;
pub(crate) mod explore;
pub(crate) mod fault;
pub(crate) mod group;
pub(crate) mod hook;
pub(crate) mod instance;
pub(crate) mod kubernetes;
pub(crate) mod metric;
pub(crate) mod mixed;
pub(crate) mod names;
pub(crate) mod provider;
pub(crate) mod reclaim;
pub(crate) mod refresh;
pub(crate) mod resources;
pub(crate) mod scaling;
pub(crate) mod scenario;
pub(crate) mod schedule;
pub(crate) mod termination;
pub(crate) mod timing;
pub(crate) mod trace;
pub(crate) mod workload;
