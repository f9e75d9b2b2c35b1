//! Works out whether a service runs on the group, and how much of it.

use std::collections::BTreeSet;

use asgsim_scenario::{InstanceId, SchedulingStrategy};

use super::caveats::Caveat;
use super::layout::Place;
use super::membership::{Membership, Whose};
use super::services::Context;
use crate::ecs::layout::{Stage, Task};
use crate::ecs::service::{Launch, Service, StrategyItem};

/// Why a service is left out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Absence {
    Fargate,
    Outside,
    OtherProvider,
    OtherCluster,
    OtherInstances,
    Deleted,
}

impl Absence {
    /// It completes "as they ...".
    pub fn text(self) -> &'static str {
        match self {
            Self::Fargate => "run on Fargate",
            Self::Outside => "run on external or ECS Managed Instances",
            Self::OtherProvider => "run on other capacity providers",
            Self::OtherCluster => "are in another cluster",
            Self::OtherInstances => "have all their tasks outside the group",
            Self::Deleted => "have been deleted",
        }
    }
}

/// The part of a service that is on the group.
#[derive(Default)]
pub(super) struct Share {
    /// The instance of each of its tasks that is known to be there.
    pub instances: Vec<InstanceId>,
    pub ready_elsewhere: u32,
    /// Whether it uses no capacity provider.
    pub has_launch_type: bool,
    pub caveats: BTreeSet<Caveat>,
}

/// A service, with what decides where it runs.
pub(super) struct Candidate<'a> {
    pub service: &'a Service,
    pub desired_count: u32,
    pub tasks: &'a [&'a Task],
    pub is_only_for_fargate: bool,
}

pub(super) fn of(candidate: &Candidate<'_>, context: &Context<'_>) -> Result<Share, Absence> {
    let Candidate { service, desired_count, tasks, .. } = *candidate;
    let (membership, mut share) = (context.membership, Share::default());
    if !service.is_active {
        return Err(Absence::Deleted);
    }
    let (mut outside, mut ready_outside) = (0, 0);
    for task in tasks {
        match place_of(task, context) {
            Place::On(instance) => share.instances.push(instance.clone()),
            Place::Outside => {
                (outside, ready_outside) = (outside + 1, ready_outside + u32::from(task.stage == Stage::Healthy))
            }
            Place::Unknown => {}
        }
    }
    share.instances.sort();
    let is_seen_here = !share.instances.is_empty();
    let strategy = strategy_of(candidate, membership, &mut share.caveats);
    let strategy = if is_seen_here { strategy.unwrap_or_default() } else { strategy? };
    let whose = |item: &StrategyItem| membership.provider(item.provider.as_deref());
    let has = |wanted| strategy.iter().any(|item| whose(item) == wanted);
    let ours = if has(Whose::Ours) { Whose::Ours } else { Whose::Unknown };
    // A provider that is another group's cannot make this one grow.
    share.has_launch_type = !has(ours);
    if !is_seen_here && !has(Whose::Ours) {
        match membership.cluster(service.cluster.as_deref()) {
            _ if !strategy.is_empty() && !has(Whose::Other) && !has(Whose::Unknown) => return Err(Absence::Fargate),
            Whose::Other => return Err(Absence::OtherCluster),
            _ if !strategy.is_empty() && !has(Whose::Unknown) => return Err(Absence::OtherProvider),
            _ if outside > 0 && outside == tasks.len() => return Err(Absence::OtherInstances),
            Whose::Ours if strategy.is_empty() => {}
            _ => _ = share.caveats.insert(Caveat::AssumedHere),
        }
    }
    if service.scheduling_strategy == SchedulingStrategy::Daemon {
        return Ok(share);
    }
    // During a deployment there are more tasks than the desired count. Those on the group are what a drain meets.
    let here = u32::try_from(share.instances.len()).unwrap_or(u32::MAX).min(desired_count);
    share.instances.truncate(here as usize);
    let knows_places = is_seen_here || (outside > 0 && (outside == tasks.len() || strategy.len() < 2));
    share.ready_elsewhere = if knows_places {
        ready_outside.min(desired_count - here)
    } else if strategy.is_empty() {
        0
    } else {
        desired_count - planned_for(strategy, desired_count, |item| whose(item) == ours)
    };
    if share.ready_elsewhere > 0 {
        share.caveats.insert(if knows_places { Caveat::SplitByTasks } else { Caveat::SplitByWeights });
    }
    if !tasks.is_empty() && tasks.iter().filter(|task| task.stage == Stage::Healthy).count() < desired_count as usize {
        share.caveats.insert(Caveat::ShortOfTasks);
    }
    Ok(share)
}

fn place_of<'r>(task: &Task, context: &Context<'r>) -> Place<'r> {
    let whose = context.membership.provider(task.provider.as_deref());
    let is_outside =
        matches!(whose, Whose::Fargate | Whose::Other) || task.launch_type.is_some_and(|it| it != Launch::Ec2);
    match context.layout.place_of(task) {
        Place::Unknown if is_outside => Place::Outside,
        place => place,
    }
}

/// The capacity provider strategy that places the service's tasks, which is empty for the launch type EC2.
fn strategy_of<'a>(
    Candidate { service, is_only_for_fargate, .. }: &Candidate<'a>,
    membership: &Membership<'a>,
    caveats: &mut BTreeSet<Caveat>,
) -> Result<&'a [StrategyItem], Absence> {
    match service.launch_type {
        // The CLI may show a launch type beside a strategy, which is then the one that counts.
        _ if !service.strategy.is_empty() => Ok(&service.strategy),
        Some(Launch::Fargate) => Err(Absence::Fargate),
        Some(Launch::Outside) => Err(Absence::Outside),
        Some(Launch::Ec2) => Ok(&[]),
        None if service.scheduling_strategy == SchedulingStrategy::Daemon => Ok(&[]),
        None => match membership.default_strategy(service.cluster.as_deref()) {
            Some(strategy) if !strategy.is_empty() => Ok(strategy),
            _ if *is_only_for_fargate => Err(Absence::Fargate),
            _ => {
                caveats.insert(Caveat::NoStrategy);
                Ok(&[])
            }
        },
    }
}

/// How many of so many tasks a strategy gives to some of its providers, rounded up: first the bases, then by weight.
fn planned_for(strategy: &[StrategyItem], tasks: u32, is_ours: impl Fn(&StrategyItem) -> bool) -> u32 {
    let (mut left, mut ours) = (tasks, 0);
    for item in strategy {
        let base = item.base.min(left);
        (left, ours) = (left - base, ours + if is_ours(item) { base } else { 0 });
    }
    let weight = |item: &StrategyItem| u64::from(item.weight);
    let (own, all): (u64, u64) =
        (strategy.iter().filter(|it| is_ours(it)).map(weight).sum(), strategy.iter().map(weight).sum());
    let by_weight = if all == 0 { left.into() } else { u64::from(left).saturating_mul(own).div_ceil(all) };
    ours + u32::try_from(by_weight).unwrap_or(left).min(left)
}
