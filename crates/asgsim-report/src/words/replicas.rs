//! How a cluster's replicas fared in a run, with the worst apps first.

use std::collections::BTreeSet;

use asgsim_engine::{Metrics, Outcome};
use asgsim_scenario::{AnyApp, Command, Metric, Name, Scenario, Unit, Words};

use super::cluster::ready_replica;
use super::{amount, count, ecs, length, list, number};
use crate::Story;
use crate::line::{BAD, Line, PLAIN, WARNING, plain, styled};
use crate::story::{ClusterTracker, Scope};

/// How many apps or budgets a summary names.
const NAMED: usize = 4;

/// The metrics of one app.
pub struct AppResult<'a> {
    pub app: AnyApp<'a>,
    /// There is none if it never wanted a replica.
    pub fewest: Option<f64>,
    /// The seconds for which it had no replica ready.
    pub outage: f64,
}

impl AppResult<'_> {
    /// The fewest that were ready, as a share of the replicas that it starts with.
    fn lowest_share(&self) -> f64 {
        self.fewest.map_or(f64::INFINITY, |fewest| fewest / f64::from(self.app.starting_replicas().max(1)))
    }

    /// A daemon's replicas come and go with the nodes as a matter of course.
    fn is_kept(&self) -> bool {
        !self.app.is_daemon()
    }

    fn is_down(&self) -> bool {
        self.is_kept() && self.outage > 0.0
    }

    fn in_words(&self, Words { ready, .. }: Words) -> Line {
        let name = self.app.name();
        if self.is_down() {
            return styled(BAD, format!("{name} had none {ready} for {}", amount(self.outage, Unit::Seconds)));
        }
        let (fewest, at_first) = (self.fewest.unwrap_or_default(), self.app.starting_replicas());
        plain(format!("{name} fell to {} of {} {ready}", number(fewest), number(at_first)))
    }
}

/// Every app: first those that were down for longest, then those that fell furthest, and daemons last.
pub fn worst_apps<'a>(scenario: &'a Scenario, metrics: &Metrics) -> Vec<AppResult<'a>> {
    let result = |app: AnyApp<'a>| {
        let [fewest, outage] =
            [Metric::MinReady, Metric::OutageTime].map(|it| metrics.get_key(&it.of(app.name().clone())));
        AppResult { app, fewest, outage: outage.unwrap_or_default() }
    };
    let mut apps: Vec<_> = scenario.apps().map(result).collect();
    apps.sort_by(|a, b| {
        (b.is_kept().cmp(&a.is_kept()))
            .then(b.outage.total_cmp(&a.outage))
            .then(a.lowest_share().total_cmp(&b.lowest_share()))
    });
    apps
}

/// A line on the whole cluster, one on its worst apps, and any that only ECS has.
pub fn summary(scenario: &Scenario, story: &Story, metrics: &Metrics) -> Vec<Line> {
    let Some(cluster) = story.cluster() else { return Vec::new() };
    let apps = apps_in_words(scenario, metrics);
    [whole_cluster(scenario, cluster, metrics)].into_iter().chain(apps).chain(ecs::summary(scenario, cluster)).collect()
}

fn whole_cluster(scenario: &Scenario, cluster: &ClusterTracker, metrics: &Metrics) -> Line {
    let counted = |metric| metrics.get(metric).unwrap_or_default();
    let part = |style, how_many: f64, text: String| styled(if how_many > 0.0 { style } else { PLAIN }, text);
    let [killed, failed, unfinished] =
        [Metric::ReplicasKilled, Metric::DrainsFailed, Metric::DrainsUnfinished].map(counted);
    let (is_ecs, evicted) = (scenario.ecs.is_some(), count(counted(Metric::ReplicasEvicted), scenario.words().replica));
    let (verb, limit) = if is_ecs { ("stopped by drains", "floor") } else { ("evicted", "budget") };
    let failures = match (failed > 0.0, is_ecs) {
        (false, false) => "no drain failed".into(),
        // The termination handler tries again and again, and the metric counts each attempt.
        (true, false) => count(failed, "attempt") + " to drain a node failed",
        (false, true) => "no drain cut short".into(),
        (true, true) => count(failed, "drain") + " cut short",
    };
    let replicas = plain(format!("{evicted} {verb} and "))
        .then(part(BAD, killed, format!("{} killed", number(killed))))
        .and(PLAIN, "; ");
    // Jobs stand for standalone tasks and are not counted here, so "0 killed" would mislead where there are no others.
    let mut whole = if is_ecs && !scenario.has_apps() { Line::default() } else { replicas };
    whole = whole.then(part(BAD, failed, failures));
    if unfinished > 0.0 {
        whole = whole.and(PLAIN, "; ").and(WARNING, format!("{} unfinished", count(unfinished, "drain")));
    }
    match metrics.get(Metric::TimeBelowBudget) {
        Some(0.0) => whole.and(PLAIN, format!("; no time below a {limit}")),
        Some(time) => whole
            .and(PLAIN, "; ")
            .and(BAD, format!("{} below a {limit}", amount(time, Unit::Seconds)))
            .and(PLAIN, format!(": {}", broken_budgets(cluster))),
        None => whole,
    }
}

fn apps_in_words(scenario: &Scenario, metrics: &Metrics) -> Option<Line> {
    let (words, apps) = (scenario.words(), worst_apps(scenario, metrics));
    let Words { app, replica, ready, .. } = words;
    let (more_app, ready_replica) = (format!("more {app}"), ready_replica(words));
    apps.iter().find(|app| app.is_kept())?;
    let hurt: Vec<_> = apps.iter().filter(|app| app.is_down() || (app.is_kept() && app.lowest_share() < 1.0)).collect();
    let told =
        hurt.iter().take(NAMED).map(|app| app.in_words(words)).reduce(|all, next| all.and(PLAIN, "; ").then(next));
    // An app that has grown can lose much and still have more than it started with, which is no comfort.
    if told.is_none() && metrics.get(Metric::TimeBelowBudget) > Some(0.0) {
        return None;
    }
    // The metrics pass over the time for which a service is scaled to zero.
    let is_emptied =
        scenario.actions.iter().any(|it| matches!(it.command, Command::UpdateService { desired_count: 0, .. }));
    let caveat = if is_emptied { ", while it wanted any" } else { "" };
    let told = told.unwrap_or_else(|| plain(format!("no {app} fell below the {replica}s that it starts with{caveat}")));
    let rest = hurt.get(NAMED..).unwrap_or_default();
    let rest = match (rest.len(), rest.iter().filter(|app| app.is_down()).count()) {
        (0, _) => String::new(),
        (more, 0) => format!("; {} fell, but kept a {ready_replica}", count(more, &more_app)),
        (more, down) => format!("; {} fell, of which {} had none {ready}", count(more, &more_app), number(down)),
    };
    Some(told.and(PLAIN, rest))
}

/// `api for 2m and web for 30s`
fn broken_budgets(cluster: &ClusterTracker) -> String {
    let gauges = cluster.readiness.worst_first(cluster.now).into_iter().map(|place| &cluster.readiness.gauges()[place]);
    let times = gauges.filter(|it| it.scope != Scope::App).map(|it| (&it.name, it.time_short(cluster.now)));
    let broken: Vec<_> = times.filter(|(_, time)| !time.is_zero()).collect();
    list(broken.iter().take(NAMED).map(|(name, time)| format!("{name} for {}", length(*time))), broken.len())
}

/// `app api had no replica ready for 2m`, for the apps that were down and of which no written expectation speaks.
pub fn unjudged_outages(scenario: &Scenario, outcome: &Outcome) -> Option<String> {
    let bounded = outcome.expectations.iter().map(|verdict| &verdict.expectation.metric);
    let bounded = bounded
        .filter(|key| matches!(key.metric, Metric::MinReady | Metric::OutageTime) && **key != Metric::OutageTime);
    // The whole run's `outage_time` is the instances', but its `min_ready` speaks of every app.
    let bounded: BTreeSet<&Name> = bounded.map(|key| key.subject.as_ref()).collect::<Option<_>>()?;
    let mut down = worst_apps(scenario, &outcome.metrics);
    down.retain(|it| it.is_down() && !bounded.contains(it.app.name()));
    let (name, time) = down.first().map(|worst| (worst.app.name(), amount(worst.outage, Unit::Seconds)))?;
    let (app, ready_replica) = (scenario.words().app, ready_replica(scenario.words()));
    Some(match down.len() {
        1 => format!("{app} {name} had no {ready_replica} for {time}"),
        apps => format!("{} had no {ready_replica}, {name} for {time}", count(apps, app)),
    })
}

/// The apps whose fewest ready replicas break a lower bound on the whole run's `min_ready`.
pub fn below(scenario: &Scenario, metrics: &Metrics, least: f64) -> Option<String> {
    let mut apps = worst_apps(scenario, metrics);
    apps.retain(|it| it.is_kept() && it.fewest.is_some_and(|fewest| fewest < least));
    let (first, app) = (apps.first()?.app.name(), scenario.words().app);
    let names = list(apps.iter().take(NAMED).map(|it| it.app.name()), apps.len());
    Some(format!(
        "min_ready is the lowest of any {app}'s, and {names} had too few. To bound one {app} alone, use \
         `min_ready.{first}`."
    ))
}
