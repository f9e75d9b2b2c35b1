//! A scenario's latencies from a history's. An activity's length includes hooks, warmup and draining, which a run adds
//! by itself, so each is taken out of the length or given its share of it.

use asgsim_history::wording::Reason;
use asgsim_history::{History, Latency, Settings, Why};
use asgsim_scenario::{
    Completion, Distribution, Handler, Moment, RunsOn, ScenarioFile, Span, Timing, TimingKeys, Transition,
};

use super::script::Pace;
use crate::notes::Notes;

/// More samples than this are thinned evenly, with the shortest and the longest kept.
const MOST_SAMPLES: usize = 50;
/// A termination that outlasts a hook's timeout by more than this was kept going by heartbeats. The slowest shutdowns
/// that were recorded took five minutes.
const LONGEST_SHUTDOWN: Span = Span::from_secs(330);

/// Sets the file's `[timing]` and its hooks' handlers.
pub(super) fn measure(history: &History, settings: &Settings, file: &mut ScenarioFile, notes: &mut Notes) {
    let lengths = |latency| history.samples(latency).into_iter().map(|(length, _)| length);
    let has_dead_machines = history.activities.iter().any(|it| it.why() == Why::TakenOut(&Reason::NotRunning));
    file.timing = TimingKeys {
        reaction: distribution(lengths(Latency::Reaction)),
        launch_delay: distribution(lengths(Latency::LaunchDelay)),
        refresh_delay: distribution(lengths(Latency::RefreshDelay)),
        rebalance_delay: distribution(lengths(Latency::RebalanceDelay)),
        rejoin: distribution(lengths(Latency::Rejoin)),
        // A history tells when a dead machine was noticed and not when it died, so its action comes at that moment.
        health_detection: has_dead_machines.then_some(Distribution::ZERO),
        // A handler's measured time includes its wait for the notice.
        notification: (!file.lifecycle_hooks.is_empty()).then_some(Some(Distribution::ZERO)),
        ..TimingKeys::default()
    };
    divide_launches(history, settings, file, notes);
    divide_terminations(lengths(Latency::Termination).collect(), settings, file, notes);
}

fn divide_launches(history: &History, settings: &Settings, file: &mut ScenarioFile, notes: &mut Notes) {
    let samples = history.samples(Latency::Launch);
    // A launch that is shorter than the warmup dates from other settings.
    let less_warmup = |(length, launch)| match settings.warmup_of(launch) {
        warmup if warmup <= length => length - warmup,
        _ => length,
    };
    let lengths: Vec<Span> = samples.into_iter().map(less_warmup).collect();
    let Some(hook) = settings.longest_hook(Transition::Launching) else {
        let knows_parts = settings.known.group && settings.known.hooks;
        if !knows_parts && !lengths.is_empty() {
            notes.add("`timing.launch` is the whole of each launch, with any hook and warmup that the files lack.");
        }
        file.timing.launch = distribution(lengths);
        return;
    };
    let boot = lengths.iter().copied().fold(settings.scenario.timing.launch.mean(), Span::min);
    notes.add(format!(
        "Of each launch, less its warmup, {boot} is taken as the boot and the rest as hook {}.",
        hook.name
    ));
    file.timing.launch = Some(boot.into());
    let waits: Vec<_> = lengths.iter().map(|length| *length - boot).collect();
    // Every one of these launches succeeded, so none may time out into ABANDON.
    let needs_heartbeats = waits.iter().any(|wait| *wait >= hook.heartbeat_timeout);
    let handler = Handler {
        completes_after: Completion::After(distribution(waits).unwrap_or(Distribution::ZERO)),
        heartbeat_every: needs_heartbeats.then(|| half(hook.heartbeat_timeout)),
        ..instant_handler()
    };
    set_handlers(file, Transition::Launching, hook.name.as_str(), handler);
}

fn divide_terminations(mut lengths: Vec<Span>, settings: &Settings, file: &mut ScenarioFile, notes: &mut Notes) {
    lengths.sort_unstable();
    let Some(&shortest) = lengths.first() else { return };
    let mut delay = settings.deregistration_delay();
    if let Some(balancer) = file.load_balancer.as_mut().filter(|_| lengths[lengths.len() / 2] + Span::SECOND < delay) {
        notes.add(format!(
            "Most terminations were shorter than the deregistration delay of {delay}, so it is lowered to the shortest."
        ));
        delay = shortest.floor_to(Span::SECOND);
        balancer.deregistration_delay = Some(delay);
    }
    let rests: Vec<_> = lengths.iter().map(|length| *length - delay).collect();
    let Some(hook) = settings.longest_hook(Transition::Terminating) else {
        if !(settings.known.group && settings.known.hooks) {
            notes.add(
                "`timing.shutdown` includes any draining and hook that the files lack. If the group had those, import \
                 their descriptions too: adding them by hand would count their time twice.",
            );
        } else if !delay.is_zero() {
            notes.add(format!("`timing.shutdown` is each termination less the deregistration delay of {delay}."));
        }
        file.timing.shutdown = distribution(rests);
        return;
    };

    let timeout = hook.heartbeat_timeout;
    let has_heartbeats = rests.iter().any(|rest| *rest > timeout + LONGEST_SHUTDOWN);
    let typical_shutdown = settings.scenario.timing.shutdown.shortest();
    // Only a wait that was long enough to time out, on top of the quickest shutdown that was seen, is taken to have.
    let shutdown = if rests[0] + Span::SECOND < timeout { typical_shutdown.min(rests[0]) } else { Span::ZERO };
    let (timed_out, completed): (Vec<Span>, Vec<Span>) =
        rests.iter().partition(|rest| !has_heartbeats && **rest + Span::SECOND >= timeout + shutdown);
    let shutdown = match timed_out.first() {
        Some(shortest) if completed.is_empty() => *shortest - timeout,
        _ if shutdown.is_zero() => typical_shutdown.min(rests[0]),
        _ => shutdown,
    };
    let how = match timed_out.len() {
        0 => String::new(),
        some => format!(
            " {some} of {} lasted its whole timeout. The history cannot tell what they needed, so in that share the \
             handler never completes.",
            rests.len()
        ),
    };
    notes.add(format!(
        "Of each termination, {delay} is taken as deregistration, {shutdown} as the shutdown, and the rest as hook {}.{how}",
        hook.name
    ));
    file.timing.shutdown = match completed.is_empty() {
        true => distribution(timed_out.iter().map(|rest| *rest - timeout)),
        false => Some(shutdown.round_to(Span::from_millis(100)).into()),
    };
    let waits = distribution(completed.iter().map(|rest| *rest - shutdown));
    let handler = Handler {
        miss_probability: if waits.is_some() { timed_out.len() as f64 / rests.len() as f64 } else { 0.0 },
        completes_after: waits.map_or(Completion::When(Moment::Never), Completion::After),
        heartbeat_every: has_heartbeats.then(|| half(timeout)),
        ..instant_handler()
    };
    set_handlers(file, Transition::Terminating, hook.name.as_str(), handler);
}

/// Hooks wait side by side, so one takes all the measured time and the others none.
fn set_handlers(file: &mut ScenarioFile, transition: Transition, measured_hook: &str, measured: Handler) {
    for hook in file.lifecycle_hooks.iter_mut().filter(|hook| hook.transition == Some(transition)) {
        hook.handler = Some(if hook.name == measured_hook { measured.clone() } else { instant_handler() });
    }
}

/// It runs outside, since a measured wait is the same whether or not the machine is down.
fn instant_handler() -> Handler {
    Handler { completes_after: Completion::After(Distribution::ZERO), runs_on: RunsOn::Outside, ..Handler::default() }
}

fn half(length: Span) -> Span {
    Span::from_secs(length.as_secs() / 2).max(Span::SECOND)
}

/// These lengths to a tenth of a second, if there are any.
fn distribution(lengths: impl IntoIterator<Item = Span>) -> Option<Distribution> {
    let mut lengths: Vec<_> = lengths.into_iter().map(|length| length.round_to(Span::from_millis(100))).collect();
    lengths.sort_unstable();
    if lengths.first()? == lengths.last()? {
        return Some(lengths[0].into());
    }
    let kept = lengths.len().min(MOST_SAMPLES);
    Distribution::samples((0..kept).map(|nth| lengths[nth * (lengths.len() - 1) / (kept - 1)]).collect())
}

/// The slowest that a run with the file's latencies can be.
pub(super) fn pace(file: &ScenarioFile) -> Pace {
    let timing = Timing::new(&file.timing);
    let longest = |latency: &Distribution| latency.longest().expect("measured and typical latencies are bounded");
    let launching = file.lifecycle_hooks.iter().filter(|hook| hook.transition == Some(Transition::Launching));
    let waits = launching.filter_map(|hook| match &hook.handler.as_ref()?.completes_after {
        Completion::After(wait) => Some(longest(wait)),
        Completion::When(_) => None,
    });
    let to_serve = longest(&timing.launch).max(longest(&timing.rejoin)) + waits.max().unwrap_or_default();
    // A whole second more puts an action after, and not beside, what it waits for.
    let rounded = |length: Span| length.floor_to(Span::SECOND) + Span::SECOND;
    Pace {
        to_act: rounded(longest(&timing.reaction) + longest(&timing.launch_delay)),
        to_serve: rounded(to_serve),
        to_withdraw: rounded(file.load_balancer.as_ref().and_then(|it| it.deregistration_delay).unwrap_or_default()),
    }
}
