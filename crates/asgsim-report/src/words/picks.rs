//! A pick, rule by rule.

use asgsim_engine::event::Rule;
use asgsim_engine::{ById, PickStep};
use asgsim_kernel::Span;
use asgsim_scenario::InstanceId;

use super::{length, list, number};
use crate::line::{BAD, FAINT, Line, NAME, PLAIN, STRONG, WARNING, plain, styled};

/// How many instances a list names before it counts the rest.
pub const NAMED: usize = 6;

/// The age of each instance, where it is known.
type Ages = ById<Option<Span>>;

pub fn ids(instances: &[InstanceId], total: usize) -> String {
    list(instances.iter().take(NAMED), total)
}

pub fn age(age: Option<Span>) -> String {
    age.map_or("age unknown".into(), |age| format!("{} old", length(age)))
}

/// Some of the instances that a rule kept or spared, each with its age if the rule goes by that. Those that came
/// closest to going are named first.
fn with_ages(ages: &Ages, rule: Rule, instances: &[InstanceId]) -> String {
    let left_in_hour = |age: Span| age.until_next(Span::HOUR);
    let rank: &dyn Fn(Span) -> Span = match rule {
        Rule::OldestInstance | Rule::OldestFirst => &|age| Span::LONGEST - age,
        Rule::NewestInstance => &|age| age,
        Rule::ClosestToNextInstanceHour => &left_in_hour,
        _ => return ids(instances, instances.len()),
    };
    let mut ranked: Vec<_> = instances.iter().map(|id| (id, ages[id])).collect();
    ranked.sort_by_key(|(_, known)| known.map(rank));
    let told = ranked.into_iter().take(NAMED).map(|(id, known)| match known {
        Some(exact) if rule == Rule::ClosestToNextInstanceHour => {
            format!("{id} ({}, {} to go)", age(known), length(left_in_hour(exact)))
        }
        _ => format!("{id} ({})", age(known)),
    });
    list(told, instances.len())
}

/// A row for each rule that had a choice to make, and for the candidates that it left and those that it spared.
/// `why_none` explains a rule that left none.
pub fn funnel(ages: &Ages, steps: &[PickStep], why_none: impl Fn(&PickStep) -> String) -> Vec<(Line, Line)> {
    let mut rows = Vec::new();
    for step in steps {
        let (saw, keeps) = (step.kept_count + step.dropped_count, step.rule.keeps());
        if saw == 1 && step.dropped_count == 0 && step.rule != Rule::Eligible {
            continue;
        }
        let name = plain(step.rule).and(FAINT, if step.in_default { " (Default)" } else { "" });
        let mut text = match (step.kept_count, step.dropped_count) {
            (0, 0) => plain("there is no instance left"),
            (0, _) => {
                let all = if saw == 1 { "the only one".into() } else { format!("all {}", number(saw)) };
                styled(BAD, format!("rules out {all}")).and(PLAIN, format!(": {}", why_none(step)))
            }
            (1, 0) => styled(FAINT, "1 candidate"),
            (_, 0) => styled(FAINT, format!("rules out none of {}", number(saw))),
            (kept, _) => {
                styled(STRONG, format!("narrows {} to {}", number(saw), number(kept))).and(PLAIN, format!(": {keeps}"))
            }
        };
        if let Some(fact) = step.unknown {
            text = text.and(WARNING, format!(" ({fact}s not known)"));
        }
        rows.push((name, text));
        if step.dropped_count > 0 {
            let sides = [("candidates", &step.kept, NAME), ("spared", &step.dropped, FAINT)];
            let sides = sides.into_iter().filter(|(_, instances, _)| !instances.is_empty());
            rows.extend(sides.map(|(side, them, style)| {
                (styled(FAINT, format!("  {side}")), styled(style, with_ages(ages, step.rule, them)))
            }));
        }
    }
    rows
}
