//! Drains that a Spot notice is too short for. Times count from the notice.

use super::departure::Departure;
use super::fix::{Fix, entry, round_down};
use super::hook_fixes::unused_hook_name;
use super::in_flight::InFlight;
use super::setup::{KeyedHook, Setup, describe_p99, p99};
use super::wait::{Wait, reliable_handler};
use crate::*;

/// A fix lists at most this many instances.
const MAX_NAMED_INSTANCES: usize = 4;

const ON_NOTICE: &str = r#"["wait","spot-notice"]"#;

pub(super) fn outlasted_by_drain(setup: &Setup<'_>) -> Vec<Finding> {
    if !setup.markets().contains(&Market::Spot) {
        return Vec::new();
    }
    let (reacts, rebalance_obstacle) =
        (setup.groups.iter().all(|group| group.capacity_rebalance), rebalance_obstacle(setup));
    let leaves = (reacts && rebalance_obstacle.is_none()).then(|| p99(&setup.scenario.timing.reaction));
    let notice = Notice { setup, leaves };
    let mut harms: Vec<_> = setup.workloads().filter_map(|workload| notice.of_work(workload)).collect();
    harms.extend(setup.hooks_on(Transition::Terminating).filter_map(|keyed| notice.of_handler(keyed)));
    if harms.is_empty() && setup.workloads().next().is_none() {
        harms.extend(notice.of_settings());
    }
    let opening = format!(
        "A Spot machine is taken back {} after its notice, whatever holds it.{}",
        setup.rules.spot_notice,
        rebalance_obstacle.filter(|_| reacts).unwrap_or_default()
    );
    let finding = |(harm, fix)| Finding::hazard("spot-outlasted-by-drain", &format!("{opening} {harm}"), fix);
    harms.into_iter().map(finding).collect()
}

/// What can keep Capacity Rebalancing from draining an instance, as a sentence with a leading space.
fn rebalance_obstacle(setup: &Setup<'_>) -> Option<&'static str> {
    let protects =
        |command: &Command| matches!(command, Command::SetInstanceProtection { protected_from_scale_in: true, .. });
    let may_be_protected = setup.scenario.instances.iter().any(|it| it.protected && it.market == Market::Spot)
        || setup.groups.iter().any(|group| group.new_instances_protected_from_scale_in)
        || setup.commands().any(protects)
        || setup.workloads().any(|workload| workload.worker.protects_while_busy);
    if may_be_protected {
        Some(" Capacity Rebalancing does not drain a protected instance.")
    } else if setup.suspends(Process::Launch) || setup.suspends(Process::Terminate) {
        Some(" Capacity Rebalancing drains nothing while Launch or Terminate is suspended.")
    } else {
        None
    }
}

struct Notice<'a> {
    setup: &'a Setup<'a>,
    /// When the group starts to terminate the instance, if it does so while the machine runs.
    leaves: Option<Span>,
}

impl Notice<'_> {
    /// When a hook's handler starts, if it does while the machine runs.
    fn handler_starts(&self, hook: &Hook) -> Option<Span> {
        let handler = hook.handler.as_ref().filter(|handler| handler.only_market != Some(Market::OnDemand))?;
        if handler.starts_on.contains(&Trigger::SpotNotice) {
            return Some(self.setup.notification(handler));
        }
        Some(self.leaves? + Wait::new(self.setup, hook, self.setup.deregistration(false), None).handler_starts?)
    }

    fn of_work(&self, workload: &Workload) -> Option<(String, Fix)> {
        let (setup, work) = (self.setup, InFlight::new(self.setup, workload));
        let (notice, length) = (setup.rules.spot_notice, work.need());
        let hooks = || setup.hooks_on(Transition::Terminating).map(|keyed| &keyed.hook);
        let stops = match workload.kind {
            WorkKind::Jobs => {
                let leaving = self.leaves.map(|leaves| leaves + Departure::new(setup, Market::Spot, false).last_job);
                hooks().filter_map(|hook| self.handler_starts(hook)).chain(leaving).min()
            }
            _ => self.leaves,
        };
        let time_allowed = notice - stops.unwrap_or(notice);
        let closed =
            hooks().filter_map(|hook| Some(self.handler_starts(hook)? + hook.handler.as_ref()?.closes_over?)).min();
        let is_closed =
            workload.kind == WorkKind::Connections && stops.is_some() && closed.is_some_and(|at| at <= notice);
        if length <= time_allowed || is_closed {
            return None;
        }
        let given = if time_allowed.is_zero() {
            ", and it takes new ones to the end".into()
        } else {
            format!(" and have only {time_allowed}")
        };
        let harm = format!("{}{given}, so {}.", work.describe_length(time_allowed), work.describe_cut(time_allowed));
        let sooner = if workload.kind == WorkKind::Jobs { self.stop_jobs(length) } else { self.stop_traffic(length) };
        Some((harm, sooner.unwrap_or_else(|| self.on_demand())))
    }

    fn stop_jobs(&self, length: Span) -> Option<Fix> {
        let for_spot = |keyed: &&KeyedHook| {
            reliable_handler(&keyed.hook).is_some_and(|it| it.only_market != Some(Market::OnDemand))
        };
        if let Some(keyed) = self.setup.hooks_on(Transition::Terminating).find(for_spot) {
            return self.start_on_notice(keyed, length);
        }
        (self.setup.notification(&Handler::default()) + length <= self.setup.rules.spot_notice).then(|| {
            let mut fix = Fix::default();
            let hook =
                format!(r#"{{transition="terminating",handler={{completes_after="idle",starts_on={ON_NOTICE}}}}}"#);
            fix.advise("add a handler that stops taking jobs at the notice");
            fix.set(format!("lifecycle_hooks.{}", unused_hook_name(self.setup)), hook);
            fix
        })
    }

    fn stop_traffic(&self, length: Span) -> Option<Fix> {
        let timing = &self.setup.scenario.timing;
        let would_react = self.setup.rules.has_capacity_rebalance && rebalance_obstacle(self.setup).is_none();
        (would_react && p99(&timing.reaction) + length <= self.setup.rules.spot_notice).then(|| {
            let mut fix = Fix::default();
            fix.advise("have the group drain the instance at the notice, with `capacity_rebalance`");
            if self.setup.never_changes(|group| group.capacity_rebalance) {
                fix.set("group.capacity_rebalance", true);
            }
            fix
        })
    }

    fn start_on_notice(&self, keyed: &KeyedHook, need: Span) -> Option<Fix> {
        let handler = keyed.hook.handler.as_ref()?;
        (self.setup.notification(handler) + need <= self.setup.rules.spot_notice).then(|| {
            let triggers = handler.starts_on.iter().chain([&Trigger::SpotNotice]).map(|it| format!("\"{it}\""));
            let mut fix = Fix::default();
            fix.advise("start the handler at the notice");
            fix.set(
                format!("{}.starts_on", keyed.handler_key),
                format!("[{}]", triggers.collect::<Vec<_>>().join(",")),
            );
            fix
        })
    }

    fn of_handler(&self, keyed: &KeyedHook) -> Option<(String, Fix)> {
        let handler = keyed.hook.handler.as_ref().filter(|handler| handler.only_market != Some(Market::OnDemand))?;
        let Completion::After(time) = &handler.completes_after else { return None };
        let start = match self.handler_starts(&keyed.hook) {
            Some(starts) if starts + p99(time) <= self.setup.rules.spot_notice => return None,
            Some(starts) => format!("starts {starts} after the notice"),
            None => "does not start until the machine is gone".into(),
        };
        let harm = format!("The handler of hook {} needs {} and {start}.", keyed.hook.name, describe_p99(time));
        Some((harm, self.start_on_notice(keyed, p99(time)).unwrap_or_else(|| self.on_demand())))
    }

    /// If no workload is described, the deregistration delay and the hook's timeout show how long a drain is expected
    /// to take.
    fn of_settings(&self) -> Option<(String, Fix)> {
        let (setup, delay) = (self.setup, self.setup.deregistration(true));
        let is_open_ended = |keyed: &&KeyedHook| {
            keyed.hook.handler.as_ref().is_none_or(|handler| {
                matches!(handler.completes_after, Completion::When(_)) && handler.only_market != Some(Market::OnDemand)
            })
        };
        let open = setup.hooks_on(Transition::Terminating).filter(is_open_ended);
        let hook = open.map(|keyed| &keyed.hook).max_by_key(|hook| hook.heartbeat_timeout);
        let total = delay + hook.map_or(Span::ZERO, |hook| hook.heartbeat_timeout);
        if total <= setup.rules.spot_notice {
            return None;
        }
        let Some(Hook { name, heartbeat_timeout, .. }) = hook else {
            let mut fix = Fix::default();
            let shorter = round_down(setup.rules.spot_notice - p99(&setup.scenario.timing.reaction));
            fix.advise("describe the work in [[workloads]] to see whether it needs that long, or shorten the delay");
            fix.set_time("load_balancer.deregistration_delay", shorter);
            return Some((format!("The deregistration delay is {delay}."), fix));
        };
        let before = if delay.is_zero() { String::new() } else { format!("{delay} of deregistration and then ") };
        let harm =
            format!("The drain allows for {before}{heartbeat_timeout} in hook {name}, and no work is described.");
        Some((harm, self.on_demand()))
    }

    fn on_demand(&self) -> Fix {
        let Scenario { group, instances, .. } = self.setup.scenario;
        let mut fix = Fix::default();
        let advice = "make the work short enough, or run it On-Demand";
        let spot: Vec<_> = instances.iter().enumerate().filter(|(_, it)| it.market == Market::Spot).collect();
        // Options for only a part of the fleet would not end the hazard.
        if spot.len() > MAX_NAMED_INSTANCES || !self.setup.never_changes(Group::purchase_split) {
            fix.advise(format!(
                "{advice}: every `on_demand_percentage_above_base_capacity` at 100, and no listed instance Spot"
            ));
            return fix;
        }
        fix.advise(advice);
        if group.launches_spot() {
            let table = if group.mixed_instances_policy.is_some() {
                ".mixed_instances_policy.instances_distribution"
            } else {
                ""
            };
            fix.set(format!("group{table}.on_demand_percentage_above_base_capacity"), 100);
        }
        for (index, instance) in spot {
            fix.set(format!("{}.market", entry("instances", instance.id.as_str(), index)), Market::OnDemand);
        }
        fix
    }
}
