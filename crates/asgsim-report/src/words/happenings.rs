//! What happened, in plain words.

use asgsim_engine::event::{
    AlarmState, Cause, DesiredCause, GroupSettings, HandlerPhase, LossCause, Machine, Obstacle, RejectionReason,
    SpotPhase,
};
use asgsim_kernel::Span;
use asgsim_scenario::{AnyApp, CapacityProvider, Health, Name, Scaler, ScalingRule, Scenario, State};

use super::{Clock, cluster, count, drains, ecs, ids, list, losses, managed_scaling, number, phrases, rollouts};
use crate::line::{BAD, FAINT, GOOD, Line, PLAIN, STRONG, WARNING, plain, styled};
use crate::story::{
    ClusterHappening, Entry, Happening, RolloutHappening, Timeline, controller_named, is_managed_scaling,
};

/// A remark on a timeline whose entries stand for happenings that lay apart.
pub fn grouping(timeline: &Timeline) -> &'static str {
    if timeline.is_condensed() { "similar events are grouped at the time of the first" } else { "" }
}

/// What a timeline had no room for.
pub fn omission(timeline: &Timeline) -> Option<String> {
    let omitted = timeline.omitted();
    (omitted > 0).then(|| format!("and {} of less important kinds; --events writes them all", count(omitted, "event")))
}

/// An entry's sentence, with the call behind it, how often it happened, and until when.
pub fn in_full(entry: &Entry, scenario: &Scenario, clock: Clock) -> Line {
    sentence(entry, scenario, clock).then(aside(entry, clock))
}

fn aside(entry: &Entry, clock: Clock) -> Line {
    let is_named = matches!(entry.happening, Happening::Refused { .. });
    let mut parts: Vec<String> = entry.call.filter(|_| !is_named).map(Into::into).into_iter().collect();
    if entry.times - entry.similar > times_told(entry) {
        parts.push(count(entry.times - entry.similar, "time"));
    }
    if entry.similar > 0 {
        parts.push(format!("and {} more with other details", number(entry.similar)));
    }
    if clock.show(entry.last) != clock.show(entry.first) {
        // An outage has an "until" of its own, which is when the zone is back.
        let word = if matches!(entry.happening, Happening::Outage { .. }) { "last at" } else { "until" };
        parts.push(format!("{word} {}", clock.show(entry.last)));
    }
    if parts.is_empty() { Line::default() } else { Line::default().aside(parts.join(", ")) }
}

/// How many of an entry's happenings its sentence accounts for.
fn times_told(entry: &Entry) -> u64 {
    match &entry.happening {
        Happening::Cluster(ClusterHappening::Killed(kills)) => kills.count,
        Happening::Cluster(ClusterHappening::DrainEnded(drain)) => entry.instances * u64::from(drain.attempts),
        Happening::Cluster(
            ClusterHappening::JobFailed(names)
            | ClusterHappening::Short(_, names)
            | ClusterHappening::Recovered(_, names),
        ) => names.len() as u64,
        Happening::Rollout(RolloutHappening::Rounds(_)) => entry.times,
        // Changes at one instant read as one.
        Happening::Settings { .. } if entry.first == entry.last => entry.times,
        _ => entry.instances.max(1),
    }
}

fn sentence(entry: &Entry, scenario: &Scenario, clock: Clock) -> Line {
    let total = entry.instances;
    let most_named = if total > entry.named.len() as u64 { 2 } else { usize::MAX };
    let who = ids(&entry.named[..most_named.min(entry.named.len())], total);
    let (s, is) = if total > 1 { ("", "are") } else { ("s", "is") };
    match &entry.happening {
        Happening::Began { in_service, pooled, others } => {
            let rest = match (pooled.map(number), *others) {
                (None, 0) => String::new(),
                (None, others) => format!(", and {} not", number(others)),
                (Some(pooled), 0) => format!(", and {pooled} in the warm pool"),
                (Some(pooled), others) => format!(", {pooled} in the warm pool, and {} in neither", number(others)),
            };
            plain(format!("{} in service{rest}", count(in_service, "instance")))
        }
        Happening::Called(action) if total > 0 => styled(STRONG, action).and(PLAIN, " strikes ").then(who),
        Happening::Called(action) => {
            styled(STRONG, action).and(PLAIN, keys(scenario, entry, action).unwrap_or_default())
        }
        Happening::Refused { action, reason } => {
            styled(BAD, format!("{action} is refused")).and(PLAIN, format!(": {reason}"))
        }
        Happening::Desired { from, to, range, cause, by, suspended, sizing } => {
            let lead = if entry.times > 1 { "; at the last change, " } else { ": " };
            let why = sizing.as_ref().map(|sizing| plain(lead).then(managed_scaling::why_changed(scenario, sizing)));
            styled(STRONG, format!("desired capacity {}", movement(*from, *to, *range)))
                .and(PLAIN, who_resized(scenario, *cause, by.as_ref()))
                .then(why.unwrap_or_default())
                .and(WARNING, suspended.map_or(String::new(), |process| format!(", but {process} is suspended")))
        }
        Happening::Alarm { name, to } => plain(format!("alarm {name} ")).then(match to {
            AlarmState::Alarm => styled(WARNING, "goes off")
                .and(PLAIN, phrases::breach(scenario, name).map_or(String::new(), |breach| format!(": {breach}"))),
            AlarmState::Ok => plain("is OK again"),
            AlarmState::InsufficientData => plain("has insufficient data"),
        }),
        Happening::Settings { from, to } => styled(STRONG, changes(from, to)),
        Happening::Blocked { surplus, reason } => styled(WARNING, "scale-in is blocked")
            .and(PLAIN, format!(", {} over the desired capacity: {}", number(surplus), obstacle(*reason)))
            .and(PLAIN, if *reason == Obstacle::Protection { ecs::protection(scenario) } else { "" }),
        Happening::Arriving(Cause::Attached) => who.and(PLAIN, format!(" {is} attached")),
        Happening::Arriving(Cause::User) => who.and(PLAIN, format!(" leave{s} Standby")),
        Happening::Restarted => who.and(PLAIN, format!(" {is} restarted")),
        Happening::Arriving(Cause::ScaleOut | Cause::Other) => who.and(PLAIN, format!(" {is} launched")),
        Happening::Arriving(cause) => who.and(PLAIN, format!(" {is} launched {}", phrases::purpose(*cause))),
        Happening::Warming => who.and(PLAIN, format!(" {is} launched into the warm pool")),
        Happening::WarmStart(Cause::ScaleOut | Cause::Other) => {
            who.and(PLAIN, format!(" {is} taken from the warm pool"))
        }
        Happening::WarmStart(cause) => {
            who.and(PLAIN, format!(" {is} taken from the warm pool {}", phrases::purpose(*cause)))
        }
        Happening::Returning => who.and(PLAIN, format!(" start{s} to return to the warm pool: scale-in")),
        Happening::LeavingPool(motive) => {
            who.and(PLAIN, format!(" {is} removed from the warm pool: {}", phrases::motive(*motive)))
        }
        Happening::AppFails(version) => who
            .and(PLAIN, format!(" {is} InService, but "))
            .and(BAD, format!("serve{s} nothing"))
            .and(PLAIN, format!(": the application of {version} never starts")),
        Happening::Leaving(motive) => who.and(PLAIN, format!(" start{s} to leave: {}", phrases::motive(*motive))),
        Happening::Reached(state) if state.is_in_service() => who.and(PLAIN, format!(" {is} ")).and(GOOD, "in service"),
        Happening::Reached(State::Standby) => who.and(PLAIN, format!(" {is} in Standby")),
        Happening::Reached(state) if state.is_warm() => who.and(PLAIN, format!(" {is} {}", phrases::in_pool(*state))),
        Happening::Reached(state) if state.is_retained() => {
            who.and(WARNING, format!(" {is} retained")).and(PLAIN, ", until terminated or detached by a call")
        }
        Happening::Reached(state) => who.and(PLAIN, format!(" {is} {state}")),
        Happening::MachineDown(Machine::Stopped) => who.and(BAD, if total > 1 { " crash" } else { " crashes" }),
        Happening::MachineDown(_) => who.and(BAD, format!(" {is} shut down outside Auto Scaling")),
        Happening::Marked(health, cause) => who
            .and(PLAIN, format!(" {is} marked "))
            .and(if *health == Health::Healthy { GOOD } else { WARNING }, health)
            .and(PLAIN, if *health == Health::Healthy { "" } else { phrases::symptom(*cause) }),
        Happening::Protected(true) => who.and(PLAIN, format!(" {is} protected from scale-in")),
        Happening::Protected(false) => who.and(PLAIN, format!(" {is} no longer protected")),
        Happening::Deregistering => who.and(PLAIN, format!(" start{s} to deregister from the load balancer")),
        Happening::WorkLost { workload, count, cause } => {
            who.and(BAD, format!(" lose{s} {}", losses::pieces(scenario, workload, *count))).and(
                PLAIN,
                format!(" of workload {workload}, cut off by {}", what_cuts(*cause, scenario.app_serving(workload))),
            )
        }
        Happening::WaitBegan { hook, heartbeat_timeout } => {
            who.and(PLAIN, format!(" wait{s} on hook {hook}")).and(FAINT, how_long(scenario, hook, *heartbeat_timeout))
        }
        Happening::HandlerLost { hook, phase } => {
            who.and(PLAIN, format!(": the handler of hook {hook} ")).and(BAD, silence(*phase))
        }
        Happening::WaitEnded(ending) => who.and(PLAIN, ": hook ").then(phrases::ending(ending)),
        Happening::Spot(SpotPhase::Recommendation) => who.and(WARNING, format!(" {is} at risk of Spot interruption")),
        Happening::Spot(SpotPhase::Notice) => who.and(WARNING, format!(" get{s} a Spot interruption notice")),
        Happening::Spot(SpotPhase::Reclaimed) => who.and(BAD, format!(" {is} reclaimed: the Spot notice has run out")),
        Happening::Spot(other) => who.and(WARNING, format!(" get{s} a Spot {other}")),
        Happening::Outage { zone, until } => {
            styled(BAD, format!("zone {zone} goes down")).and(PLAIN, format!(" until {}", clock.show(*until)))
        }
        Happening::LaunchFailed { zone, reason } => {
            let why = phrases::launch_failure(*reason);
            styled(BAD, format!("a launch in zone {zone} fails")).and(PLAIN, format!(": {why}"))
        }
        Happening::Rollout(happening) => rollouts::sentence(scenario, happening, who, total > 1),
        Happening::PolicyFailed(reason) => styled(BAD, "the custom policy fails").and(PLAIN, format!(": {reason}")),
        Happening::WorkRejected { workload, count, reason } => {
            let is = if *count == 1 { "is" } else { "are" };
            let what = format!("{} of workload {workload} {is} rejected", losses::pieces(scenario, workload, *count));
            styled(BAD, what).and(PLAIN, format!(": {}", what_rejects(*reason, scenario.app_serving(workload))))
        }
        Happening::Recorded(text) if total > 0 => who.and(PLAIN, format!(": {text}")),
        Happening::Recorded(text) => plain(text),
        Happening::Cluster(happening) => cluster::sentence(happening, who, total > 1, scenario.words()),
        Happening::DurationOver => {
            styled(FAINT, "the duration is over; instances that are leaving are followed until they are gone")
        }
    }
}

/// `: instance_id = "i-1"`, if an entry stands for just one of the scenario's actions.
fn keys(scenario: &Scenario, entry: &Entry, name: &str) -> Option<String> {
    let mut fitting =
        scenario.actions.iter().filter(|action| action.at == entry.first && action.command.name() == name);
    let keys = fitting.next().filter(|_| entry.times == 1 && fitting.next().is_none())?.command.written_keys();
    (!keys.is_empty()).then(|| format!(": {}", keys.join(", ")))
}

/// ECS sends heartbeats for its own hook, so that one's timeout would mislead.
fn how_long(scenario: &Scenario, hook: &Name, heartbeat_timeout: Span) -> String {
    if *hook == CapacityProvider::HOOK && scenario.ecs.as_ref().is_some_and(|ecs| ecs.manages_draining()) {
        format!(", which ECS keeps alive for up to {}", scenario.provider.rules().global_timeout(heartbeat_timeout))
    } else {
        format!(", heartbeat timeout {heartbeat_timeout}")
    }
}

fn who_resized(scenario: &Scenario, cause: DesiredCause, by: Option<&Name>) -> String {
    let is_predictive = |name: &Name| {
        scenario.scaling_policies.iter().any(|it| it.name == *name && matches!(it.rule, ScalingRule::Predictive(_)))
    };
    match (cause, by, controller_named(cause, by)) {
        (_, _, Some(controller)) => format!(", by {}", drains::drainer(controller)),
        _ if is_managed_scaling(cause, by) => ", by managed scaling".into(),
        _ if cause.is_stack_update(by) => ", by the stack update".into(),
        (DesiredCause::User, Some(by), _) if *by == Scaler::NAME => ", by the queue scaler".into(),
        (DesiredCause::Policy, Some(by), _) if is_predictive(by) => format!(", by the forecast of policy {by}"),
        (DesiredCause::Schedule, Some(by), _) => format!(", by scheduled action {by}"),
        (DesiredCause::Schedule, None, _) => ", by a scheduled action".into(),
        (DesiredCause::Start, ..) => " by now, through changes that the history lacks".into(),
        _ => by.map_or(String::new(), |by| format!(", by policy {by}")),
    }
}

/// The first and last values alone would hide what lay between them.
fn movement(from: u32, to: u32, (low, high): (u32, u32)) -> String {
    if (low, high) == (from.min(to), from.max(to)) {
        format!("{} → {}", number(from), number(to))
    } else {
        format!("moves between {} and {}", number(low), number(high))
    }
}

fn what_cuts(cause: LossCause, app: Option<AnyApp<'_>>) -> &'static str {
    let is_on_tasks = matches!(app, Some(AnyApp::Ecs(_)));
    match cause {
        LossCause::Deregistration if is_on_tasks => "the end of a task's deregistration delay",
        LossCause::ReplicaStopped if is_on_tasks => "the end of a task",
        LossCause::Deregistration => "the end of the deregistration delay",
        LossCause::Crash => "the crash",
        LossCause::Spot => "the Spot interruption",
        LossCause::ReplicaStopped => "the end of a replica",
        other => other.as_str(),
    }
}

fn what_rejects(reason: RejectionReason, app: Option<AnyApp<'_>>) -> &'static str {
    let is_on_tasks = matches!(app, Some(AnyApp::Ecs(_)));
    match reason {
        RejectionReason::NoInstance if is_on_tasks => "no task is healthy",
        RejectionReason::Stopping if is_on_tasks => "traffic still reaches a task that has been sent SIGTERM",
        RejectionReason::NoInstance if app.is_some() => "no replica is ready for traffic",
        RejectionReason::Stopping => "traffic still reaches a replica that has been sent SIGTERM",
        RejectionReason::NoInstance => "no instance is ready for traffic",
        RejectionReason::NotStarted => "no target is healthy, and the application has not started",
        RejectionReason::Full => "there is no free slot, and no room to wait",
        other => other.as_str(),
    }
}

fn obstacle(reason: Obstacle) -> &'static str {
    match reason {
        Obstacle::Protection => "every instance is protected or in Standby",
        Obstacle::CustomPolicy => "the custom policy offers no instance that can go",
        other => other.as_str(),
    }
}

fn silence(phase: HandlerPhase) -> &'static str {
    match phase {
        HandlerPhase::Missed => "misses the notice",
        HandlerPhase::GaveUp => "gives up",
        HandlerPhase::Died => "is dead, as the machine is down",
        other => other.as_str(),
    }
}

fn changes(from: &GroupSettings, to: &GroupSettings) -> String {
    let sizes = [("min_size", from.min_size, to.min_size), ("max_size", from.max_size, to.max_size)];
    let resized = sizes.into_iter().filter(|(_, from, to)| from != to);
    let mut parts: Vec<_> = resized.map(|(key, from, to)| format!("{key} {} → {}", number(from), number(to))).collect();
    if let Some(source) = to.launches_from.as_ref().filter(|_| from.launches_from != to.launches_from) {
        parts.push(format!("the group now launches from {source}"));
    }
    if from.policies != to.policies {
        parts.push(format!(
            "instances are now picked by {}",
            to.policies.iter().map(ToString::to_string).collect::<Vec<_>>().join(", then ")
        ));
    }
    if from.instance_maintenance_policy != to.instance_maintenance_policy {
        parts.push(to.instance_maintenance_policy.map_or("the maintenance policy is cleared".into(), |band| {
            format!("replacements now keep to {}% to {}%", band.min_healthy_percentage, band.max_healthy_percentage)
        }));
    }
    parts.extend(gained(&from.availability_zones, &to.availability_zones).map(|zones| format!("zone {zones} added")));
    parts.extend(gained(&to.availability_zones, &from.availability_zones).map(|zones| format!("zone {zones} removed")));
    parts.extend(gained(&from.suspended_processes, &to.suspended_processes).map(|names| format!("{names} suspended")));
    parts.extend(gained(&to.suspended_processes, &from.suspended_processes).map(|names| format!("{names} resumed")));
    if parts.is_empty() { "settings change".into() } else { parts.join(", ") }
}

fn gained<T: PartialEq + std::fmt::Display>(before: &[T], after: &[T]) -> Option<String> {
    let new: Vec<_> = after.iter().filter(|item| !before.contains(item)).collect();
    (!new.is_empty()).then(|| list(&new, new.len()))
}
