//! What a replay says: its headline, its scale-ins, its latencies and one instance's activities.

use asgsim_engine::event::Rule;
use asgsim_history::{Activity, Counts, Latency, Status, between};
use asgsim_kernel::Span;
use asgsim_replay::{Fit, Measured, Pick, Replay};
use asgsim_scenario::InstanceId;

use super::picks::{age, funnel, ids};
use super::{Clock, count, length, number};
use crate::line::{BAD, FAINT, GOOD, Line, PLAIN, STRONG, WARNING, plain, styled};

/// The titles of the columns of [`latencies`].
pub const LATENCY_COLUMNS: [&str; 5] = ["", "times", "median", "range", "the model"];

/// One word, and what the history comes to.
pub fn headline(replay: &Replay<'_>) -> (Line, Line) {
    let Counts { launched, terminated, failed, cancelled, open, warm_starts, launched_into_pool, terminated_in_pool } =
        replay.history.counts();
    let warm = if warm_starts > 0 { format!(" ({} from the warm pool)", number(warm_starts)) } else { String::new() };
    let mut text = plain(format!("{} launched{warm}, {} terminated", number(launched), number(terminated)));
    for (how_many, what) in [(launched_into_pool, "launched into"), (terminated_in_pool, "removed from")] {
        if how_many > 0 {
            text = text.and(PLAIN, format!(", {} {what} the warm pool", number(how_many)));
        }
    }
    for (how_many, what) in [(failed, "failed"), (cancelled, "cancelled"), (open, "still open")] {
        if how_many > 0 {
            text = text.and(PLAIN, ", ").and(WARNING, format!("{} {what}", number(how_many)));
        }
    }
    if !replay.findings.is_empty() {
        text = text.and(PLAIN, "; ").and(WARNING, count(replay.findings.len(), "finding"));
    }
    (styled(STRONG, "Replayed"), text)
}

/// `web · 10 activities · 2026-11-14 18:17 to 18:32 UTC`
pub fn which_history(replay: &Replay<'_>) -> String {
    let history = replay.history;
    let [first_day, last_day] = [history.start, history.end].map(|date| date.strftime("%F ").to_string());
    let last_day = if last_day == first_day { "" } else { &last_day };
    let [start, end] = [history.start, history.end].map(|date| date.strftime("%R"));
    format!(
        "{} · {} · {first_day}{start} to {last_day}{end} UTC",
        history.group,
        count(history.activities.len(), "activity")
    )
}

/// How many picks there are of each fit, and what that is.
pub fn fits(picks: &[Pick]) -> Vec<(Line, Line)> {
    let each = [Fit::OnlyChoice, Fit::Tied, Fit::Undecided, Fit::Outside].into_iter();
    let counted = each.map(|fit| (picks.iter().filter(|pick| pick.fit == fit).count(), fit));
    counted.filter(|(how_many, _)| *how_many > 0).map(|(how_many, it)| (plain(number(how_many)), fit(it))).collect()
}

fn fit(fit: Fit) -> Line {
    match fit {
        Fit::OnlyChoice => styled(GOOD, "the model's only choice"),
        Fit::Tied => styled(GOOD, "one of the model's tied choices"),
        Fit::Undecided => plain("possible in the model, but the files lack the facts to be sure"),
        Fit::Outside => styled(BAD, "not an instance that the model would choose"),
    }
}

/// The picks to show rule by rule, in order: the first that the model disagrees with, and then the last of all.
pub fn picks_in_full<'a>(replay: &'a Replay<'_>) -> Vec<&'a Pick> {
    let picks: Vec<_> = replay.picks_asked_for().collect();
    let misses = (0..picks.len()).filter(|place| !picks[*place].agrees).take(Pick::ALWAYS_EXPLAINED);
    let mut places: Vec<_> = misses.chain(picks.len().saturating_sub(Pick::ALWAYS_EXPLAINED)..picks.len()).collect();
    places.sort_unstable();
    places.dedup();
    places.into_iter().map(|place| picks[place]).collect()
}

/// `i-1 at 10:04:10, zone a, 52m old: the model's only choice`
pub fn pick_title(replay: &Replay<'_>, pick: &Pick, clock: Clock) -> Line {
    let zone = pick.zone.as_ref().map_or("unknown", |zone| zone.as_str());
    let about = format!(" at {}, zone {zone}, {}: ", clock.show(replay.history.time(pick.time.0)), age(pick.age));
    Line::default().id(&pick.instance).and(PLAIN, about).then(fit(pick.fit))
}

/// The model's steps for a pick, whom they leave, and what could explain a disagreement.
pub fn pick_rows(pick: &Pick) -> Vec<(Line, Line)> {
    let mut rows = funnel(&pick.ages, &pick.steps, |_| unreachable!("the victim is always a candidate"));
    if !pick.agrees {
        let rule = pick.steps.iter().find(|step| step.dropped.contains(&pick.instance)).map(|step| step.rule);
        let spared = rule.map(Rule::name).map_or(String::new(), |rule| format!("; {rule} spares {}", pick.instance));
        let one_of = if pick.ties > 1 { "one of " } else { "" };
        rows.push((styled(BAD, "the model"), plain(format!("takes {one_of}{}{spared}", ids(&pick.tied, pick.ties)))));
    } else if pick.ties > 1 {
        rows.push((styled(WARNING, "tie"), plain(format!("any of {} could go", ids(&pick.tied, pick.ties)))));
    }
    for (place, explanation) in pick.could_explain.iter().enumerate() {
        rows.push((styled(WARNING, if place == 0 { "could explain it" } else { "" }), plain(explanation)));
    }
    rows
}

/// A row for each latency that was measured.
pub fn latencies(replay: &Replay<'_>) -> Vec<[Line; 5]> {
    let row = |measured: &Measured| {
        let Measured { latency, n, min, median, max, model_min, model_max, fits, .. } = *measured;
        let verdict = match fits {
            Some(true) => styled(GOOD, " ✓"),
            Some(false) => styled(BAD, if median? > model_max { " ✗ slower here" } else { " ✗ quicker here" }),
            None => styled(WARNING, format!(", plus {}", unknown_parts(latency))),
        };
        let model = plain(range(model_min, model_max)).then(verdict);
        Some([
            plain(title(latency)),
            plain(number(n)),
            styled(STRONG, tenths(median?)),
            plain(range(min?, max?)),
            model,
        ])
    };
    replay.measured.iter().filter_map(row).collect()
}

fn title(latency: Latency) -> &'static str {
    match latency {
        Latency::Reaction => "reaction to a change",
        Latency::LaunchDelay => "launch delay",
        Latency::Launch => "launch",
        Latency::WarmStart => "warm start",
        Latency::Rejoin => "attach or leave Standby",
        Latency::RefreshDelay => "refresh delay",
        Latency::RebalanceDelay => "rebalance delay",
        Latency::Termination => "termination",
    }
}

fn unknown_parts(latency: Latency) -> &'static str {
    if matches!(latency, Latency::Launch | Latency::WarmStart) { "any hook or warmup" } else { "any draining or hook" }
}

fn range(least: Span, most: Span) -> String {
    let [least, most] = [least, most].map(tenths);
    if least == most { least } else { format!("{least} to {most}") }
}

fn tenths(span: Span) -> String {
    if span < Span::MINUTE { format!("{}s", (span.as_secs_f64() * 10.0).round() / 10.0) } else { length(span) }
}

/// An instance's fate in a line.
pub fn instance_headline(replay: &Replay<'_>, id: &InstanceId) -> Line {
    let member = replay.history.member(id);
    let last = replay.activities_asked_for().last();
    let mut parts = Vec::from_iter(replay.history.zone_of(id).map(|zone| format!("zone {zone}")));
    parts.push(match member.and_then(|member| member.launched) {
        Some(launched) => format!("launched at {launched:.0}"),
        None => "launched at a time that the files do not give".into(),
    });
    parts.extend(last.is_none().then(|| "no activity of its own in this history".into()));
    styled(STRONG, id).and(PLAIN, format!("  {}", parts.join(", ")))
}

/// The instance's activities and hook notices in order, each cause's sentences before its activity, beside their times.
pub fn instance_rows(replay: &Replay<'_>, id: &InstanceId, clock: Clock) -> Vec<(Line, Line)> {
    let mut rows = Vec::new();
    for activity in replay.activities_asked_for() {
        let causes = activity.cause.statements().iter();
        rows.extend(causes.map(|it| (it.at.unwrap_or(activity.start), styled(FAINT, &it.sentence))));
        rows.push((activity.start, styled(STRONG, &activity.description)));
        rows.push((activity.end.unwrap_or(activity.start), outcome(activity)));
    }
    let notices = replay.history.notices.iter().filter(|notice| notice.instance == *id);
    rows.extend(notices.map(|notice| (notice.at, plain(format!("hook {} begins its wait", notice.hook)))));
    // Some of these times are cut down to the second, so within one the order above stands.
    rows.sort_by_key(|(at, _)| at.as_second());
    rows.into_iter().map(|(at, line)| (styled(FAINT, clock.show(replay.history.time(at))), line)).collect()
}

fn outcome(activity: &Activity) -> Line {
    let status = match &activity.status {
        Status::Open(code) => return styled(WARNING, format!("still open: {code}")),
        Status::Successful => styled(GOOD, "Successful"),
        other => styled(BAD, other.as_str()),
    };
    let took = activity.end.map(|end| format!(" after {}", length(between(activity.start, end))));
    let message = activity.message.as_ref().map(|message| format!(": {message}"));
    status.and(PLAIN, took.unwrap_or_default()).and(PLAIN, message.unwrap_or_default())
}
