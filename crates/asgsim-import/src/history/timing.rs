//! A scenario's latencies from a history's. An activity's length includes hooks, warmup and draining, which a run adds
//! by itself, so each is taken out of the length or given its share of it.

use asgsim_history::wording::Reason;
use asgsim_history::{History, Latency, Settings, Why};
use asgsim_scenario::{Completion, Distribution, Hook, Provider, ScenarioFile, Span, Timing, TimingKeys, Transition};

use super::hooks;
use super::script::Pace;
use crate::notes::Notes;

/// More samples than this are thinned evenly, with the shortest and the longest kept.
const MOST_SAMPLES: usize = 50;

/// Sets the file's `[timing]` and its hooks' handlers. Actions end the waits of any `scripted_hook`.
pub(super) fn measure(
    history: &History,
    settings: &Settings,
    scripted_hook: Option<&Hook>,
    file: &mut ScenarioFile,
    notes: &mut Notes,
) {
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
    match scripted_hook {
        Some(hook) => {
            hooks::leave_to_actions(hook, &mut file.lifecycle_hooks, notes);
            // The actions have the real group's waits after failed launches.
            file.timing.launch_backoff = Some(Span::ZERO);
        }
        None => divide_launches(history, settings, file, notes),
    }
    divide_terminations(lengths(Latency::Termination).collect(), settings, file, notes);
}

fn divide_launches(history: &History, settings: &Settings, file: &mut ScenarioFile, notes: &mut Notes) {
    let samples = history.samples(Latency::Launch).into_iter();
    let mut lengths: Vec<_> = samples.map(|(length, launch)| length - settings.warmup_of(launch)).collect();
    lengths.sort_unstable();
    let typical = settings.scenario.timing.launch.mean();
    file.timing.launch = match settings.longest_hook(Transition::Launching) {
        Some(hook) => {
            // With no launch to go by, the hook lets each instance in at once.
            let lengths = if lengths.is_empty() { vec![typical] } else { lengths };
            hooks::measure(&lengths, hook, typical, settings, &mut file.lifecycle_hooks, notes)
        }
        None => {
            if !lengths.is_empty() && !settings.known.group_and_hooks() {
                notes.add("`timing.launch` is the whole of each launch, with any hook and warmup that the files lack.");
            }
            distribution(lengths)
        }
    };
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
    if !delay.is_zero() {
        notes.add(format!("The first {delay} of each termination is taken as deregistration."));
    }
    if !settings.known.group_and_hooks() {
        notes.add(
            "The measured terminations include any draining and hook that the files lack. If the group had those, import \
             their descriptions too: adding them by hand, or by --set, would count their time twice.",
        );
    }
    lengths.iter_mut().for_each(|length| *length = *length - delay);
    let typical = settings.scenario.timing.shutdown.shortest();
    file.timing.shutdown = match settings.longest_hook(Transition::Terminating) {
        Some(hook) => hooks::measure(&lengths, hook, typical, settings, &mut file.lifecycle_hooks, notes),
        None => distribution(lengths),
    };
}

/// These lengths to a tenth of a second, if there are any.
pub(super) fn distribution(lengths: impl IntoIterator<Item = Span>) -> Option<Distribution> {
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
    let waits = launching.filter_map(|hook| {
        let handler = hook.handler.as_ref()?;
        let timeout = hook.heartbeat_timeout.or(Some(Provider::Aws.rules().default_heartbeat_timeout));
        match &handler.completes_after {
            Completion::After(wait) => Some(longest(wait)).max(timeout.filter(|_| handler.miss_probability > 0.0)),
            // With heartbeats, it waits for an action.
            Completion::When(_) => timeout.filter(|_| handler.heartbeat_every.is_none()),
        }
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
