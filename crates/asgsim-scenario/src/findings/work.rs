//! Work that is cut off when an instance leaves.

use super::departure::{Cut, Departure, longest_grace};
use super::exposure::{self, rebalances};
use super::fix::{Fix, listed, round_up};
use super::hook_fixes::{hold_until_idle, unused_hook_name};
use super::in_flight::InFlight;
use super::setup::Setup;
use super::wait::heartbeat_shortening_note;
use crate::*;

const LONGEST_DEREGISTRATION: Span = Span::HOUR;

/// Added to a fix when the provider's limits allow only enough time for 99% of departures.
const RESIDUAL_LOSS_ADVICE: &str = "expect up to 1% of departures to lose work even so";

pub(super) fn findings(setup: &Setup<'_>) -> Vec<Finding> {
    let (mut found, mut rebalanced) = (Vec::new(), Vec::new());
    let markets = setup.markets();
    for workload in setup.workloads() {
        let departures = markets.iter().map(|market| Departure::new(setup, *market, workload.kind != WorkKind::Jobs));
        let cuts =
            departures.filter_map(|it| Some((it.cut(setup, workload)?, exposure::of(setup, workload, &it)?, it)));
        let Some((cut, exposure, departure)) = cuts.min_by_key(|(cut, ..)| cut.time_allowed) else { continue };
        let (code, cause, fix) = match departure.deciding_wait {
            _ if cut.by_balancer => by_balancer(setup, workload, &departure),
            None => ("no-terminating-hook", without_hook(&departure), by_hook(setup, workload, &departure)),
            Some(_) => ("work-outlasts-hook", with_hook(setup, &departure), by_hook(setup, workload, &departure)),
        };
        let harm =
            format!("{} {cause}{}", describe_shortfall(setup, workload, &departure, cut), exposure.safeguard_note);
        found.push(Finding::hazard(code, &harm, fix));
        rebalanced.extend(exposure.to_rebalancing.then_some(&workload.name));
    }
    found.extend((!rebalanced.is_empty() && rebalances(setup)).then(|| by_rebalancing(setup, &rebalanced)));
    found
}

fn describe_shortfall(
    setup: &Setup<'_>,
    workload: &Workload,
    departure: &Departure<'_>,
    Cut { time_allowed, by_balancer }: Cut,
) -> String {
    let given = if time_allowed.is_zero() { "no time".into() } else { format!("only {time_allowed}") };
    let grace = match departure.grace {
        grace if grace.is_zero() || by_balancer => String::new(),
        grace => format!(", with {grace} of shutdown grace"),
    };
    let is_late = workload.kind == WorkKind::Jobs && !departure.last_job.is_zero();
    let from = match departure.last_job {
        _ if !is_late => "",
        last if last == departure.released => " (it takes jobs until it shuts down)",
        _ => " (from when its handler starts)",
    };
    let work = InFlight::new(setup, workload);
    format!(
        "{}, but a leaving instance gives them {given}{grace}{from}, so {}.",
        work.describe_length(time_allowed),
        work.describe_cut(time_allowed)
    )
}

fn without_hook(departure: &Departure<'_>) -> String {
    match departure.deregistered {
        Span::ZERO => "No terminating hook holds it.".into(),
        delay => format!("No terminating hook holds it after the deregistration delay of {delay}."),
    }
}

fn with_hook(setup: &Setup<'_>, departure: &Departure<'_>) -> String {
    let (keyed, wait) = departure.deciding_wait.expect("there is a hook");
    let cuts = departure.waits.iter().any(|(_, other)| other.ends > wait.ends);
    let others = if cuts { format!(", and its {} ends the other hooks' waits", wait.result) } else { String::new() };
    let shortened = heartbeat_shortening_note(setup.rules, &keyed.hook, &wait).unwrap_or_default();
    format!("Hook {} {}{others}.{shortened}", keyed.hook.name, wait.describe_ending())
}

fn by_hook(setup: &Setup<'_>, workload: &Workload, departure: &Departure<'_>) -> Fix {
    let mut fix = Fix::default();
    let work = InFlight::new(setup, workload);
    let length = work.allowance();
    let closing = match &departure.waits[..] {
        [(only, wait)] if workload.kind == WorkKind::Connections && wait.handler_starts.is_some() => {
            only.hook.handler.as_ref().and_then(|handler| handler.closes_over)
        }
        _ => None,
    };
    if length <= ProviderRules::SHORTEST_HEARTBEAT_TIMEOUT.min(longest_grace(&setup.scenario.group)) {
        fix.advise("have the application finish its work as the machine shuts down");
        fix.set_time("timing.shutdown_grace", round_up(length));
    } else if let Some(closing) = closing {
        hold_until_idle(&mut fix, setup, departure, closing.min(length));
    } else {
        // The longest piece of work may exceed what any hook can wait for even though most pieces fit, and then the fix
        // aims for most.
        let need = if length < setup.rules.longest_wait { length } else { work.need() };
        hold_until_idle(&mut fix, setup, departure, need);
        if need < length && need < setup.rules.longest_wait {
            fix.advise(RESIDUAL_LOSS_ADVICE);
        }
    }
    fix
}

fn by_balancer(setup: &Setup<'_>, workload: &Workload, departure: &Departure<'_>) -> (&'static str, String, Fix) {
    let mut fix = Fix::default();
    let (delay, work) = (departure.deregistered, InFlight::new(setup, workload));
    let enough = [work.allowance(), work.need()].map(round_up).into_iter().find(|it| *it <= LONGEST_DEREGISTRATION);
    if let Some(enough) = enough {
        fix.advise("lengthen the delay").set_time("load_balancer.deregistration_delay", enough);
        if enough < work.allowance() {
            fix.advise(RESIDUAL_LOSS_ADVICE);
        }
    } else if workload.kind == WorkKind::Connections && delay >= Span::MINUTE * 2 {
        close_in_time(&mut fix, setup, departure);
    } else {
        fix.advise(format!(
            "since the delay is at most {LONGEST_DEREGISTRATION}, use a balancer that leaves them open"
        ));
        fix.set("load_balancer.connection_termination", false);
        hold_until_idle(&mut fix, setup, departure, work.need());
    }
    let late = if departure.waits.is_empty() { "" } else { ", before any hook's wait begins" };
    let cause = format!("The balancer cuts them when its deregistration delay ends{late}.");
    ("work-outlasts-deregistration", cause, fix)
}

/// Has a handler close connections while the balancer still drains them.
fn close_in_time(fix: &mut Fix, setup: &Setup<'_>, departure: &Departure<'_>) {
    let over = Span::from_secs(departure.deregistered.as_secs() / 3);
    let keys = format!(r#"starts_on=["terminating"],closes_over="{over}",completes_after="idle""#);
    fix.advise(format!(
        "since the delay is at most {LONGEST_DEREGISTRATION}, have a handler close them gracefully within it"
    ));
    match departure.waits.first() {
        Some((keyed, _)) => fix.set(&keyed.handler_key, format!("{{{keys}}}")),
        None => fix.set(
            format!("lifecycle_hooks.{}", unused_hook_name(setup)),
            format!(r#"{{transition="terminating",handler={{{keys}}}}}"#),
        ),
    };
}

fn by_rebalancing(setup: &Setup<'_>, workloads: &[&Name]) -> Finding {
    let zones = setup.groups.iter().map(|group| group.availability_zones.len()).max().unwrap_or(0);
    let when = match zones {
        ..=1 => "When a zone is taken out of the group",
        _ => "Whenever two zones differ by two instances",
    };
    let harm = format!(
        "{when}, AZRebalance terminates a healthy instance, busy or not, and cuts off the work of {} though nobody \
         asked for a scale-in.",
        listed(workloads)
    );
    let suspended = setup.scenario.group.suspended_processes.iter().filter(|it| **it != Process::AzRebalance);
    let names: Vec<_> = suspended.chain([&Process::AzRebalance]).map(|process| format!("\"{process}\"")).collect();
    let mut fix = Fix::default();
    fix.advise("mend the finding on that work, which ends this one too; failing that, keep the process suspended");
    fix.set("group.suspended_processes", format!("[{}]", names.join(",")));
    Finding::hazard("zone-rebalance-cuts-work", &harm, fix)
}
