//! Why an instance left, and where its drain time went.

use asgsim_engine::event::{Rule, Step};
use asgsim_kernel::{Span, Time};
use asgsim_scenario::State;

use super::{count, length, number, phrases};
use crate::line::{FAINT, Line, PLAIN, WARNING, plain, styled};
use crate::story::{Choice, Departure, Wait};

/// A rule in words, with the name of the policy if it is one that users set.
pub fn rule_in_words(rule: Rule, in_default: bool) -> Line {
    use Rule::*;
    let is_policy = matches!(
        rule,
        Custom
            | AllocationStrategy
            | OldestLaunchTemplate
            | OldestLaunchConfiguration
            | ClosestToNextInstanceHour
            | OldestInstance
            | NewestInstance
            | CustomPolicy
            | OldestScalingConfiguration
    );
    let policy = if in_default { Some("Default") } else { is_policy.then(|| rule.name()) };
    plain(rule.keeps()).and(FAINT, policy.map_or(String::new(), |policy| format!(" [{policy}]")))
}

pub fn why_picked(choice: &Choice) -> Line {
    let narrowing = |step: &Step| {
        rule_in_words(step.rule, step.in_default).aside(format!("{} of {}", number(step.kept), number(step.saw)))
    };
    let mut parts: Vec<_> = choice.steps.iter().map(narrowing).collect();
    if choice.ties > 1 {
        parts.push(styled(WARNING, format!("chosen at random from {} tied instances", number(choice.ties))));
    }
    let told = parts.into_iter().reduce(|so_far, next| so_far.and(PLAIN, ", then ").then(next));
    told.unwrap_or_else(|| plain("the only candidate"))
}

pub fn how_it_ended(Wait { ending, lasted, heartbeats }: &Wait) -> Line {
    let heartbeats = if *heartbeats > 0 { format!(" and {}", count(heartbeats, "heartbeat")) } else { String::new() };
    plain(format!("{} ", ending.hook))
        .then(phrases::ended(ending))
        .and(PLAIN, format!(" after {}{heartbeats}", length(*lasted)))
        .then(phrases::result(ending))
        .then(phrases::reason(ending))
}

pub fn where_time_went(departure: &Departure) -> Line {
    // Rounding where each stage ends, rather than its length, makes the parts add up to the whole.
    let rounded = |t: Time| (t - departure.began).round_to(Span::SECOND);
    let spent = departure.stretches.iter().map(|it| {
        let spent = if it.length() < Span::SECOND { it.length() } else { rounded(it.to) - rounded(it.from) };
        format!("{} {}", length(spent), phrases::stage(it.stage))
    });
    let line = match departure.stretches.len() {
        0 => plain("none"),
        1 => plain(spent.collect::<String>()),
        _ => plain(format!("{} = {}", length(departure.length()), spent.collect::<Vec<_>>().join(" + "))),
    };
    match departure.state {
        State::Terminated | State::Removed => line,
        pooled if pooled.is_warm() => line.and(PLAIN, format!(", and then it is {}", phrases::in_pool(pooled))),
        other => line.and(WARNING, format!(", and then it is {other}")),
    }
}
