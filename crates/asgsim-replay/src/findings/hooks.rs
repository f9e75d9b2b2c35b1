//! Launches and terminations that were long enough for a hook to have timed out.

use asgsim_history::{Activity, Effect, History, Settings, Wait, between};
use asgsim_scenario::{Hook, InstanceId, LoadBalancer, Name, Provider, Span, Transition, count, with_commas};
use indexmap::IndexMap;

use super::{Code, Finding, some_of, to_the_second, when};

/// An instance's activity, and how long it lasted or has lasted so far.
#[derive(Clone, Copy)]
struct Timed<'a> {
    id: &'a InstanceId,
    activity: &'a Activity,
    length: Span,
}

pub(super) fn timeouts(history: &History, settings: &Settings) -> Vec<Finding> {
    let timed = |effect| -> Vec<Timed<'_>> {
        let each = history.with_effect(effect).filter_map(|(id, activity)| {
            let so_far = activity.status.is_open().then(|| between(activity.start, history.end));
            Some(Timed { id, activity, length: activity.length().or(so_far)? })
        });
        each.collect()
    };
    let (launches, terminations) = (timed(Effect::Launch), timed(Effect::Terminate));
    let mut found = of_terminations(&terminations, settings);
    let launch_waits = launches.iter().map(|it| (*it, it.length - settings.warmup_of(it.activity)));
    for (hook, long) in by_hook(launch_waits, Transition::Launching, settings) {
        found.push(finding(&long, &count(launches.len(), "launch"), &whole_timeout(hook), ""));
    }
    found
}

fn of_terminations(all: &[Timed<'_>], settings: &Settings) -> Vec<Finding> {
    let of_all = count(all.len(), "termination");
    if !settings.known.hooks {
        let timeout = Provider::Aws.rules().default_heartbeat_timeout;
        let long: Vec<_> = all.iter().copied().filter(|it| it.length >= timeout).collect();
        let limit = format!("a whole {timeout}, which is a hook's default timeout (the files give no hooks)");
        return Vec::from_iter((!long.is_empty()).then(|| finding(&long, &of_all, &limit, "")));
    }
    // A delay that is only assumed may be longer than the real one, and would then hide a timeout. So none is taken
    // off, and only what the default delay and a shutdown can explain is passed over.
    let (delay, ordinary, caveat) = match settings.known.draining {
        true => (settings.deregistration_delay(), Span::ZERO, ""),
        false => (
            Span::ZERO,
            LoadBalancer::default().deregistration_delay + Span::MINUTE,
            " The files give no deregistration delay, so some of that time may be draining.",
        ),
    };
    let waits = all.iter().filter(|it| it.length >= ordinary).map(|it| (*it, it.length - delay));
    let found = by_hook(waits, Transition::Terminating, settings).map(|(hook, long)| {
        let draining = if delay.is_zero() { String::new() } else { format!("the {delay} deregistration delay and ") };
        finding(&long, &of_all, &(draining + &whole_timeout(hook)), caveat)
    });
    found.collect()
}

/// Each hook whose timeout some of these waits reached, and their activities.
fn by_hook<'a>(
    waits: impl Iterator<Item = (Timed<'a>, Span)>,
    transition: Transition,
    settings: &Settings,
) -> impl Iterator<Item = (&Hook, Vec<Timed<'a>>)> {
    let mut long = IndexMap::<&Name, (_, Vec<_>)>::new();
    for (timed, wait) in waits {
        if let Wait::TimedOut(hook) | Wait::Extended(hook) = settings.wait(transition, wait) {
            long.entry(&hook.name).or_insert((hook, Vec::new())).1.push(timed);
        }
    }
    long.into_values()
}

fn whole_timeout(hook: &Hook) -> String {
    format!("the whole {} timeout of hook {}", hook.heartbeat_timeout, hook.name)
}

fn finding(long: &[Timed<'_>], of_all: &str, limit: &str, caveat: &str) -> Finding {
    let who = some_of(long, |Timed { id, activity, length }| {
        let open = if activity.status.is_open() { " and still open" } else { "" };
        format!("{id} ({} from {}{open})", to_the_second(*length), when(activity.start))
    });
    let message = format!(
        "{} of {of_all} lasted {limit}: {}. A history does not say whether a hook timed out, or its handler sent \
         heartbeats.{caveat}",
        with_commas(long.len()),
        who.unwrap_or_default(),
    );
    let fix = "look in the handler's log for these instances. If it was still working, it needs heartbeats or a longer \
               `heartbeat_timeout`. If it had finished, or was never notified, it must complete the hook.";
    Finding::new(Code::HookTimeoutReached, message).with_fix(fix).about(long.iter().map(|it| it.id))
}
