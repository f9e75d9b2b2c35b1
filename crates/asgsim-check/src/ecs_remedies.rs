//! Guesses at the changes to an ECS cluster that would let an instance go without harm.

use asgsim_engine::event::Cause;
use asgsim_scenario::*;

use crate::cluster_remedies::*;
use crate::hazard::Hazard;
use crate::hook_remedies;
use crate::remedies::{advice, nearly_longest, on_demand, refresh_keys, round_up};
use crate::variant::written;

const PROVIDER: &str = "ecs.capacity_provider";
/// The deregistration delays that are tried against a Spot notice, in seconds.
const SHORT_DELAYS: [u64; 4] = [60, 30, 15, 5];
/// A fix changes at most this many services.
const MOST_SERVICES: usize = 12;

/// The fixes to try. `needs` are ever longer times for the work that is lost to end in.
pub fn guesses(given: &Scenario, hazard: &Hazard, needs: impl Iterator<Item = Span>) -> Vec<Fix> {
    let Some(ecs) = &given.ecs else { return Vec::new() };
    match hazard {
        Hazard::CannotDrain(name) => {
            let (index, _) = ecs.services.iter().enumerate().find(|(_, it)| it.name == *name).expect("it is listed");
            Finding::ways_to_unblock(given, index)
        }
        Hazard::NoNodeDrainer => managed_draining(ecs).into_iter().chain(draining_hooks(given)).collect(),
        // Jobs on the instances are standalone tasks, which a drain waits for.
        Hazard::NoHook => Vec::from_iter(managed_draining(ecs)),
        Hazard::OutlastsHook(hook) => needs.flat_map(|need| hook_remedies::let_drain(given, hook, need)).collect(),
        Hazard::DrainOutlastsHook(hook) | Hazard::TrustsRunningCount(hook) => with_longer_wait(given, ecs, hook),
        Hazard::NoRoom => with_room(given, ecs),
        Hazard::NoSpotDrainer | Hazard::Spot | Hazard::WarnedSpot => at_the_notice(given, ecs),
        Hazard::DeregistrationOutlastsSpot | Hazard::DrainOutlastsSpot => within_the_notice(given, ecs),
        Hazard::OutlastsGrace(name) => {
            let (service, key) = find_service(ecs, name);
            vec![with_stop_timeout(advice("lengthen the stop timeout"), service, &key, longest(&service.stops_after))]
        }
        Hazard::StopsListeningEarly(name) | Hazard::OutlastsTaskDelay(name) => {
            let (key, lag) = (find_service(ecs, name).1, nearly_longest(&given.timing.endpoint_delay));
            let delays = needs.map(|need| round_up(need + lag).min(LoadBalancer::LONGEST_DEREGISTRATION_DELAY));
            let fix = advice("give its target group a deregistration delay that covers the work");
            delays.map(|delay| fix.clone().set_time(format!("{key}.deregistration_delay"), delay)).collect()
        }
        Hazard::OutlastsReplica(name) => {
            let (service, key) = find_service(ecs, name);
            let waiting = |need: Span| {
                let fix = advice("have the task finish its work after SIGTERM");
                let fix =
                    service.stops_after.iter().fold(fix, |fix, _| fix.set_time(format!("{key}.stops_after"), need));
                with_stop_timeout(fix, service, &key, need)
            };
            needs.map(waiting).collect()
        }
        Hazard::ProtectionStalls(Cause::InstanceRefresh) => {
            let fix = advice("have the refresh replace protected instances too");
            let replace = |fix: Fix, key| fix.set(format!("{key}.scale_in_protected_instances"), "Refresh");
            vec![refresh_keys(given).fold(fix, replace)]
        }
        _ => Vec::new(),
    }
}

fn keyed(ecs: &Ecs) -> impl Iterator<Item = (&Service, String)> {
    ecs.services.iter().enumerate().map(|(index, it)| (it, entry_key("ecs.services", it.name.as_str(), index)))
}

fn find_service<'a>(ecs: &'a Ecs, name: &Name) -> (&'a Service, String) {
    keyed(ecs).find(|(service, _)| service.name == *name).expect("a probe adds no service")
}

/// One change to each service that `change` has one for, unless those are none or too many to list.
fn for_each(ecs: &Ecs, step: &str, change: impl Fn(&Service, &str) -> Option<(String, String)>) -> Option<Fix> {
    let changes: Vec<_> = keyed(ecs).filter_map(|(service, key)| change(service, &key)).collect();
    let is_listed = (1..=MOST_SERVICES).contains(&changes.len());
    is_listed.then(|| changes.into_iter().fold(advice(step), |fix, (key, value)| fix.set(key, value)))
}

fn with_stop_timeout(fix: Fix, service: &Service, key: &str, need: Span) -> Fix {
    if service.stop_timeout < need { fix.set_time(format!("{key}.stop_timeout"), round_up(need)) } else { fix }
}

/// From the start of a task's replacement until the task has stopped, at the most.
pub fn time_to_replace(service: &Service) -> Span {
    nearly_longest(&service.time_to_healthy()) + service.deregistration_delay.unwrap_or_default() + service.stop_timeout
}

fn time_to_move(ecs: &Ecs) -> Span {
    ecs.services.iter().map(time_to_replace).max().unwrap_or_default()
}

fn managed_draining(ecs: &Ecs) -> Option<Fix> {
    let step = match ecs.capacity_provider {
        Some(_) => "turn managed draining on",
        None => "give the group a capacity provider with managed draining",
    };
    (!ecs.manages_draining()).then(|| advice(step).set(format!("{PROVIDER}.managed_draining"), Switch::Enabled))
}

/// The hook is the one that let the instance go, which need not be the one that drains it.
fn with_longer_wait(given: &Scenario, ecs: &Ecs, hook: &Name) -> Vec<Fix> {
    let continuing = hook_remedies::let_drains_go_on(given);
    let waits =
        [1, 4, 16].into_iter().flat_map(|times| hook_remedies::let_drain(given, hook, time_to_move(ecs) * times));
    let managed = managed_draining(ecs).into_iter().flat_map(|fix| [fix.clone(), fix.and(&continuing)]);
    [continuing.clone()].into_iter().chain(waits).chain(managed).collect()
}

/// Room that is on its way needs only a longer wait. Otherwise the group must be able to grow, or be kept from shrinking.
fn with_room(given: &Scenario, ecs: &Ecs) -> Vec<Fix> {
    let Group { min_size, max_size, desired_capacity, .. } = given.group;
    let longer = hooks_that_drain(given).flat_map(|(index, hook)| longer_timeouts(hook, index).take(3));
    let follows_tasks = match ecs.managed_scaling() {
        Some(_) => Some(Fix::default()),
        None => (given.scaling_policies.is_empty() && given.scheduled_actions.is_empty() && given.scaler.is_none())
            .then(|| {
                advice("turn managed scaling on").set(format!("{PROVIDER}.managed_scaling.status"), Switch::Enabled)
            }),
    };
    let by_provider = for_each(ecs, "use the capacity provider in place of a launch type", |service, key| {
        service.launch_type.map(|_| (key.into(), without_launch_type(service).to_string()))
    });
    let growing = follows_tasks.into_iter().flat_map(|fix| {
        let fix = by_provider.iter().fold(fix, Fix::and);
        let sizes = [max_size.saturating_add(1), max_size.saturating_mul(2)];
        let larger = sizes.map(|size| fix.clone().advise("let the group grow further").set("group.max_size", size));
        [fix].into_iter().chain(larger)
    });
    let floor = (min_size < desired_capacity)
        .then(|| advice("keep the instances that the tasks need").set("group.min_size", desired_capacity));
    let stopping_first = stopping_first(ecs, Service::needs_distinct_instances, |count| 100 * (count - 1) / count);
    longer.chain(growing).chain(floor).chain([one_more_instance(given, "an instance")]).chain(stopping_first).collect()
}

/// No option removes a key, so the whole service is written again, with the keys that are not at their defaults.
fn without_launch_type(service: &Service) -> toml::Value {
    let (mut keys, defaults) = (written(service), written(Service::new(service.name.clone())));
    let table = keys.as_table_mut().expect("a service is a table");
    table.retain(|key, value| key != "launch_type" && defaults.get(key) != Some(value));
    keys
}

/// Lowers the floor of some services, to a `percent` of their count. A sole task keeps its floor, or it would be down.
fn stopping_first(ecs: &Ecs, applies: fn(&Service) -> bool, percent: fn(u32) -> u32) -> Option<Fix> {
    for_each(ecs, "let tasks stop before their replacements are healthy", |service, key| {
        let count = Some(service.starting_tasks()).filter(|count| *count > 1 && applies(service))?;
        let is_lower =
            !service.is_daemon() && percent(count) < service.deployment_configuration.minimum_healthy_percent;
        is_lower
            .then(|| (format!("{key}.deployment_configuration.minimum_healthy_percent"), percent(count).to_string()))
    })
}

fn at_the_notice(given: &Scenario, ecs: &Ecs) -> Vec<Fix> {
    if ecs.drains_at_spot_notice() {
        return Vec::new();
    }
    let by_agent = advice("have the agent drain at the notice (ECS_ENABLE_SPOT_INSTANCE_DRAINING)");
    [by_agent.set("ecs.enable_spot_instance_draining", true)].into_iter().chain(handlers_at_the_notice(given)).collect()
}

/// A replacement's start, the delay and the stop must all fit in the notice, unless the floor lets the task stop first.
fn within_the_notice(given: &Scenario, ecs: &Ecs) -> Vec<Fix> {
    let shorter = SHORT_DELAYS.into_iter().filter_map(|secs| {
        for_each(ecs, "shorten the deregistration delay", |service, key| {
            let is_longer = service.deregistration_delay? > Span::from_secs(secs);
            is_longer.then(|| (format!("{key}.deregistration_delay"), format!("{secs}s")))
        })
    });
    let shorter: Vec<_> = shorter.collect();
    let sooner = stopping_first(ecs, |_| true, |_| 50).into_iter().flat_map(|fix| {
        let both: Vec<_> = shorter.iter().take(2).map(|delay| delay.clone().and(&fix)).collect();
        [fix].into_iter().chain(both)
    });
    let others = at_the_notice(given, ecs).into_iter().chain([on_demand(given, "run it On-Demand")]);
    shorter.iter().cloned().chain(sooner).chain(others).collect()
}
