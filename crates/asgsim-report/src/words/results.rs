//! Which run this is, and how it compares with what was expected.

use asgsim_engine::{HandlerExit, Incomplete, Metrics, Outcome, Unjudged, Unmeasured, Verdict};
use asgsim_kernel::Time;
use asgsim_scenario::{Expectation, Metric, MetricKey, Scenario, Unit};

use super::{amount, clock, count, exact_amount, list, number, replicas, rollouts};
use crate::Story;
use crate::line::{BAD, GOOD, Line, STRONG, WARNING, plain, styled};

/// The group in brief, and whatever `more` there is to say.
pub fn which_group(scenario: &Scenario, more: impl IntoIterator<Item = String>) -> String {
    let group = &scenario.group;
    let mut parts = vec![group.name.to_string()];
    parts.push(scenario.provider.rules().title.into());
    let [desired, min, max] = [group.desired_capacity, group.min_size, group.max_size].map(number);
    parts.push(format!("desired {desired} (min {min}, max {max})"));
    parts.push(count(group.availability_zones.len(), "zone"));
    parts.extend(more);
    parts.join(" · ")
}

/// The same, with what it takes to repeat the run.
pub fn which_run(scenario: &Scenario) -> String {
    let duration = scenario.duration.map(|duration| duration.to_string());
    which_group(scenario, duration.into_iter().chain([format!("seed {}", scenario.seed)]))
}

/// The verdict in a word, and the reason for it. Harm that no expectation judges is named beside them.
pub fn verdict(scenario: &Scenario, story: &Story, outcome: &Outcome) -> (Line, Line) {
    let failed: Vec<_> = outcome.expectations.iter().filter(|v| !v.passed).map(|v| &v.expectation.metric).collect();
    let expected = count(outcome.expectations.len(), "expectation");
    let (lead, mut text) = match failed.len() {
        0 if !outcome.unjudged.is_empty() && outcome.expectations.iter().all(|it| it.expectation.implied) => {
            (styled(WARNING.bold(), "! Not judged"), Line::default())
        }
        0 if outcome.expectations.is_empty() => (styled(STRONG, "Finished"), plain("no expectations set")),
        0 => (styled(GOOD.bold(), "✓ Passed"), plain(format!("{expected} met"))),
        n => (styled(BAD.bold(), "✗ Failed"), plain(format!("{n} of {expected} not met: {}", list(failed, n)))),
    };
    if let Some(why) = cannot_judge(outcome) {
        text = if text.width() == 0 { plain(why) } else { text.then(plain("; ")).and(WARNING, why) };
    }
    for failure in rollouts::failures(story.timeline()) {
        text = text.then(plain("; ")).and(BAD, failure);
    }
    for harm in unjudged_harms(scenario, outcome) {
        text = text.then(plain("; ")).and(WARNING, harm);
    }
    if !outcome.findings.is_empty() {
        text = text.then(plain("; ")).and(WARNING, count(outcome.findings.len(), "finding"));
    }
    (lead, text)
}

/// That one run cannot judge the bounds across runs, if there are any.
pub fn cannot_judge(outcome: &Outcome) -> Option<String> {
    let (bounds, verb) = (&outcome.unjudged, if outcome.unjudged.len() == 1 { "is" } else { "are" });
    let metrics = list(bounds.iter().map(|bound| &bound.expectation.metric), bounds.len());
    (!bounds.is_empty()).then(|| format!("one run cannot judge {metrics}, which {verb} bounded across runs"))
}

/// What a run adds to a bound across runs, and that bound.
pub fn unjudged(Unjudged { expectation, value, unmeasured, .. }: &Unjudged) -> [String; 2] {
    let value =
        value_in_words(*value, *unmeasured).map_or_else(String::from, |it| amount(it, expectation.metric.unit()));
    [value, format!("expected {} across runs, so not judged", bounds(expectation))]
}

/// The value, or why there is none.
fn value_in_words(value: Option<f64>, unmeasured: Option<Unmeasured>) -> Result<f64, &'static str> {
    match unmeasured {
        Some(Unmeasured::NoneStarted) => Err("none started"),
        Some(Unmeasured::NoneCompleted) => Err("none completed"),
        Some(_) => Err("unknown"),
        None => value.ok_or("nothing to measure"),
    }
}

/// The outages, the killed replicas and the work not done of which no written or broken expectation speaks.
fn unjudged_harms(scenario: &Scenario, outcome: &Outcome) -> Vec<String> {
    use Metric::*;
    let unjudged = |metric: Metric, other: Metric| {
        let mut spoken_of = outcome.expectations.iter().filter(|it| !it.expectation.implied || !it.passed);
        let is_judged = spoken_of.any(|it| it.expectation.metric == metric || it.expectation.metric == other);
        outcome.metrics.get(metric).filter(|value| *value > 0.0 && !is_judged)
    };
    // A little work is left waiting at the end of most runs, so only a load's share is named.
    let is_load = |key: &MetricKey| {
        key.subject.is_some() && outcome.metrics.get_key(&MetricKey { metric: WorkArrived, ..key.clone() }).is_none()
    };
    let is_bounded = |key: &MetricKey| {
        outcome.expectations.iter().any(|it| it.expectation.metric == *key && !it.expectation.implied)
    };
    let mut shares = outcome.metrics.iter_keys().filter(|(key, _)| key.metric == UnservedShare);
    let drops_load = shares.any(|(key, share)| share > Some(0.0) && is_load(&key) && !is_bounded(&key));
    let harms = [
        unjudged(OutageTime, MinServing).map(|time| format!("no instance served for {}", amount(time, Unit::Seconds))),
        replicas::unjudged_outages(scenario, outcome),
        unjudged(ReplicasKilled, ReplicasKilled)
            .map(|killed| format!("{} killed", count(killed, scenario.words().replica))),
        unjudged(DrainsUnfinished, DrainsUnfinished).map(|drains| format!("{} unfinished", count(drains, "drain"))),
        unjudged(WorkLost, LostShare).map(|lost| format!("{} lost", count(lost, "work item"))),
        unjudged(WorkRejected, UnservedShare).map(|rejected| format!("{} rejected", count(rejected, "work item"))),
        unjudged(UnservedShare, UnservedShare).filter(|_| drops_load).map(|_| "some load dropped".into()),
    ];
    harms.into_iter().flatten().collect()
}

/// Why one run is not enough, if it is not, and the command that tries many.
pub fn seed_caveat<'a>(story: &'a Story, outcome: &Outcome) -> Option<(&'static str, &'a str)> {
    let sentence = match outcome.depends_on_seed {
        _ if !outcome.unjudged.is_empty() => "To judge the bounds across runs, try many seeds:",
        Some(true) => "This result depends on the seed. To try many seeds:",
        _ => return None,
    };
    Some((sentence, story.sweep_command()?))
}

/// What stands in place of the verdict of a run that was cut short.
pub fn no_verdict(at: Time) -> (Line, Line) {
    let text = format!("at {}: the results are partial, and no expectation is judged", clock(at));
    (styled(WARNING.bold(), "Interrupted"), plain(text))
}

/// What stands in place of the verdict of a live run, if it is incomplete.
pub fn incomplete(outcome: &Outcome) -> Option<(Line, Line)> {
    let not_judged = |why: String| (styled(WARNING.bold(), "! Not judged"), plain(why));
    Some(match outcome.incomplete.as_ref()? {
        Incomplete::HandlerDied(at, exit) => {
            let how = match exit {
                HandlerExit::Status(status) => format!("exited with status {status}"),
                HandlerExit::Killed => "was killed by a signal".into(),
                HandlerExit::Unused => "exited before it had done anything".into(),
                HandlerExit::BeforeTimeout => "exited, and a wait then timed out".into(),
            };
            (styled(BAD.bold(), "✗ Failed"), plain(format!("at {}, the handler {how}", clock(*at))))
        }
        Incomplete::HandlerUnused => not_judged(
            "the handler did nothing, and no wait depended on it; the scenario needs an action that takes an instance \
             through a hook with no modelled `handler`"
                .into(),
        ),
        Incomplete::HookUntested(hook) => not_judged(format!(
            "`duration` ended while hook {hook} held an instance, and before any of its waits had ended"
        )),
        Incomplete::BeforeActions(at) => {
            not_judged(format!("stopped at {}, before the scenario's actions had happened", clock(*at)))
        }
        Incomplete::BeforeDuration(at) => {
            not_judged(format!("stopped at {}, before the end of `duration`", clock(*at)))
        }
        _ => not_judged("the run is incomplete".into()),
    })
}

/// The value, rounded unless that would make it look equal to a bound that it breaks.
pub fn measured(verdict: &Verdict) -> String {
    let value = match value_in_words(verdict.value, verdict.unmeasured) {
        Ok(value) => value,
        Err(why) => return why.into(),
    };
    let (expectation, unit) = (&verdict.expectation, verdict.expectation.metric.unit());
    let looks_alike = |bound| amount(bound, unit) == amount(value, unit);
    let misleads = !verdict.passed && expectation.min.into_iter().chain(expectation.max).any(looks_alike);
    if misleads { exact_amount(value, unit) } else { amount(value, unit) }
}

/// `at most 5m`
pub fn bounds(expectation: &Expectation) -> String {
    let show = |bound| exact_amount(bound, expectation.metric.unit());
    match (expectation.min, expectation.max) {
        (Some(min), Some(max)) if min == max => format!("exactly {}", show(min)),
        (Some(min), Some(max)) => format!("{} to {}", show(min), show(max)),
        (Some(min), None) => format!("at least {}", show(min)),
        (None, Some(max)) => format!("at most {}", show(max)),
        (None, None) => "anything".into(),
    }
}

/// `expected at most 5m`, or `implied: at most 0`
pub fn expected(verdict: &Verdict) -> String {
    format!("{} {}", if verdict.expectation.implied { "implied:" } else { "expected" }, bounds(&verdict.expectation))
}

/// Why an expectation failed where its value does not say, or how to allow what broke an implied one.
pub fn explanation(scenario: &Scenario, metrics: &Metrics, verdict: &Verdict) -> Option<String> {
    let metric = &verdict.expectation.metric;
    if let Some(setting) = verdict.allowed_by() {
        let quoted =
            shlex::try_quote(&setting).ok().filter(|_| metric.subject.is_some()).unwrap_or(setting.as_str().into());
        return Some(format!(
            "asgsim adds this bound on {metric} by default. To allow what happened, set your own in [expect], or add \
             `--set {quoted}`"
        ));
    }
    if *metric == Metric::MinReady && !verdict.passed {
        return replicas::below(scenario, metrics, verdict.expectation.min?);
    }
    let mut judged = scenario.workloads.iter().filter(|it| metric.subject.as_ref().is_none_or(|name| *name == it.name));
    let (never, remedy) = match verdict.unmeasured? {
        Unmeasured::NoneStarted if judged.all(|it| it.served_by.is_some()) => {
            ("started", format!("Check that a {} can accept the work", scenario.words().replica))
        }
        Unmeasured::NoneStarted => ("started", "Check that an instance can accept the work".into()),
        Unmeasured::NoneCompleted => ("completed", "If the work is only slow, lengthen `duration`".into()),
        _ => return None,
    };
    Some(format!("Work arrived and none of it {never}, so {metric} cannot meet its bound. {remedy}."))
}
