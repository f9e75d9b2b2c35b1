//! Checks a file's keys against each other and against the provider's limits, and fills in the defaults.

mod actions;
mod alarms;
mod cluster;
mod ecs;
mod expect;
mod explore;
mod fleet;
mod footprint;
mod group;
mod hooks;
mod kubernetes;
mod predictive;
mod providers;
mod refresh;
mod scaler;
mod scaling;
mod schedules;
mod stack;
mod traces;
mod warm_pool;
mod work;

use std::collections::BTreeSet;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::sync::Arc;

pub(crate) use self::group::is_foreign_group_key;
use crate::api_keys::Ignored;
use crate::read::{KeyPath, Step};
use crate::trace::Files;
use crate::*;

/// The version of the format that this release reads and writes.
const FORMAT: u32 = 1;

/// A Monday at midnight, so that schedules are easy to reckon.
const DEFAULT_START: Date = Date(jiff::Timestamp::constant(1_767_571_200, 0));

const DEFAULT_PERCENTILE_WINDOW: Span = Span::from_secs(300);

impl ScenarioFile {
    /// Checks a scenario that was built in code, and fills in its defaults. Paths start at the working directory.
    pub fn check(&self) -> Result<Scenario, Invalid> {
        check(self, &Files::default()).map_err(Invalid::unplaced)
    }
}

pub(crate) fn check(file: &ScenarioFile, files: &Files) -> Result<Scenario, Vec<Problem>> {
    let mut checker = Checker::new(file.provider);
    if let Some(format) = file.format.filter(|format| *format != FORMAT) {
        let problem = checker.report("format", format!("this release reads format {FORMAT}, not {format}"));
        problem.help("if a later release wrote the file, upgrade asgsim");
    }
    if file.duration.is_some_and(|duration| duration.is_zero() || duration > limits::DURATION) {
        checker.report("duration", "must be above zero and within the limit of ten years");
    }
    let start = file.start.unwrap_or(DEFAULT_START);
    let mut group = checker.group(&file.group);
    let instances = checker.fleet(file, start, &mut group);
    checker.settings(&group, &"group".into());
    let mut lifecycle_hooks = checker.hooks(&file.lifecycle_hooks);
    checker.cluster(file, &group, &instances);
    add_managed_settings(file, &instances, &mut group, &mut lifecycle_hooks);
    checker.actions(file, &group);
    let load_balancer = file.load_balancer.as_ref().map(|keys| checker.balancer(keys));
    let workloads = checker.workloads(file, files);
    checker.faults(&file.faults);
    checker.versions(&file.versions);
    checker.pooled_fleet(file, &instances);
    let scaler = file.scaler.as_ref().and_then(|keys| checker.scaler(keys, &file.workloads));
    let footprint = checker.footprint(file, &group, &workloads);
    let scaling_policies = checker.scaling_policies(file);
    let alarms = checker.standalone_alarms(file, &scaling_policies);
    checker.watched_alarms(file, &scaling_policies);
    checker.scheduled_actions(&file.scheduled_actions);
    checker.provider_specifics(file);
    let expect = checker.expectations(file, &group);
    checker.within("percentile_window".into(), file.percentile_window, Span::SECOND..=limits::DURATION);
    checker.explore(file, &group);
    checker.finish(Scenario {
        provider: file.provider,
        duration: file.duration,
        start,
        seed: file.seed.unwrap_or(1),
        group,
        timing: Timing::new(&file.timing),
        versions: file.versions.clone(),
        instances,
        lifecycle_hooks,
        load_balancer,
        kubernetes: file.kubernetes.clone().map(Arc::new),
        ecs: file.ecs.clone().map(Arc::new),
        workloads,
        faults: file.faults.clone(),
        scaling_policies,
        scaler,
        alarms,
        scheduled_actions: file.scheduled_actions.clone(),
        actions: file.actions.clone(),
        expect,
        percentile_window: file.percentile_window.unwrap_or(DEFAULT_PERCENTILE_WINDOW),
        explore: file.explore.clone(),
        footprint,
        ignored: Ignored::new(),
        gives_startup: file.timing.startup.is_some(),
        gives_warm_startup: file.timing.warm_startup.is_some(),
        gives_desired_capacity: file.group.desired_capacity.is_some(),
    })
}

/// Gives the group what EKS or an ECS capacity provider would, where the file does not list it.
fn add_managed_settings(file: &ScenarioFile, instances: &[Instance], group: &mut Group, hooks: &mut Vec<Hook>) {
    let mut add_hook = |added: Hook| hooks.extend(hooks.iter().all(|hook| hook.name != added.name).then_some(added));
    if file.kubernetes.as_ref().is_some_and(|kubernetes| kubernetes.managed_node_group.is_some()) {
        add_hook(ManagedNodeGroup::hook());
        let has_spot = group.launches_spot() || instances.iter().any(|it| it.market == Market::Spot);
        group.capacity_rebalance = file.group.capacity_rebalance.unwrap_or(has_spot);
    }
    if file.ecs.as_ref().is_some_and(Ecs::manages_draining) {
        add_hook(CapacityProvider::hook());
    }
    group.new_instances_protected_from_scale_in |= file.ecs.as_ref().is_some_and(Ecs::manages_protection);
}

/// Whether `problem` may be only a consequence of the key at `unread`, which was faulty and so was left out.
pub(crate) fn may_explain(unread: &KeyPath, problem: &Problem) -> bool {
    let ends_in = |key: &str| problem.path.0.last() == Some(&key.into());
    let is_under = |key: &str| unread.starts_with(&key.into());
    let depends_on_it = if *unread == "provider".into() {
        true
    } else if *unread == "start".into() {
        ends_in("launch_time")
    } else if *unread == "group.name".into() {
        ends_in("auto_scaling_group_name")
    } else if is_under("kubernetes") {
        // What is left of the table may have lost its allocatable, or one of a budget's two bounds.
        problem.path.starts_with(&"kubernetes".into())
    } else if is_under("ecs") {
        problem.path.starts_with(&"ecs".into())
    } else if is_under("signals") {
        ends_in("metric")
    } else if is_under("workloads") && problem.path.starts_with(&"scaler".into()) {
        true
    } else if is_under("alarms") || is_under("scaling_policies") {
        problem.path.0.contains(&"alarm_specification".into())
    } else {
        unread.last_key().ends_with("_price") && problem.path == "expect.cost".into()
    };
    let beside_it = unread.0.split_last().is_some_and(|(_, table)| !table.is_empty() && table == problem.path.0);
    depends_on_it || beside_it || unread.starts_with(&problem.path) || problem.path.starts_with(unread)
}

/// Gathers problems, so that a user learns of all at once.
struct Checker {
    provider: Provider,
    problems: Vec<Problem>,
}

impl Checker {
    fn new(provider: Provider) -> Self {
        Self { provider, problems: Vec::new() }
    }

    fn first_problem(provider: Provider, check: impl FnOnce(&mut Self)) -> Result<(), Problem> {
        let mut checker = Self::new(provider);
        check(&mut checker);
        checker.problems.into_iter().next().map_or(Ok(()), Err)
    }

    fn finish<T>(self, checked: T) -> Result<T, Vec<Problem>> {
        if self.problems.is_empty() { Ok(checked) } else { Err(self.problems) }
    }

    fn report(&mut self, path: impl Into<KeyPath>, message: impl Into<String>) -> &mut Problem {
        // Only so many are shown, and a million faulty entries should not cost a million reports.
        self.problems.truncate(limits::PROBLEMS);
        self.problems.push(Problem::new(path, message));
        self.problems.last_mut().expect("one was just pushed")
    }

    fn missing(&mut self, table: &KeyPath, key: &str) -> &mut Problem {
        self.report(table.clone(), format!("the key `{key}` is missing"))
    }

    fn within<T: PartialOrd + Display>(&mut self, path: KeyPath, value: Option<T>, range: RangeInclusive<T>) {
        if let Some(value) = value.filter(|value| !range.contains(value)) {
            self.report(path, format!("must be from {} to {}, not {value}", range.start(), range.end()));
        }
    }

    fn at_least(&mut self, path: KeyPath, value: Option<Span>, least: Span) {
        if let Some(value) = value.filter(|value| *value < least) {
            self.report(path, format!("must be at least {least}, not {value}"));
        }
    }

    fn price(&mut self, path: KeyPath, price: Option<f64>) {
        self.within(path, price, 0.0..=1e9);
    }

    /// Reports every entry of a list whose name an earlier entry has.
    fn distinct<'a>(&mut self, list: &KeyPath, key: Option<&str>, names: impl Iterator<Item = Option<&'a str>>) {
        let mut seen = BTreeSet::new();
        for (index, name) in names.enumerate() {
            if let Some(name) = name.filter(|name| !seen.insert(*name)) {
                let mut path = list.to(index);
                path.0.extend(key.map(Step::from));
                self.report(path, format!("`{name}` is listed twice"));
            }
        }
    }

    /// Reports a setting that only `owner` has, naming this provider's counterpart if there is one.
    fn only_for(&mut self, owner: Provider, path: KeyPath, what: &str, counterpart: Option<&str>) {
        if self.provider == owner {
            return;
        }
        let (ours, theirs) = (self.provider.rules().title, owner.rules().title);
        self.report(path, format!("`{what}` belongs to {theirs}, but the provider is {ours}")).help(
            match counterpart {
                Some(counterpart) => format!("{ours}'s counterpart is `{counterpart}`"),
                None => format!("{ours} has no counterpart: remove it, or set provider = \"{owner}\""),
            },
        );
    }
}
