//! Who goes next, rule by rule.

use std::collections::BTreeSet;

use asgsim_engine::event::Rule;
use asgsim_engine::{Pick, PickStep, Picks};
use asgsim_scenario::{Date, Scenario};

use super::Terminal;
use super::page::Page;
use crate::line::{BAD, FAINT, Line, NAME, PLAIN, STRONG, WARNING, plain, styled};
use crate::words::picks::{NAMED, age, funnel, ids};
use crate::words::{count, ecs, length, list, number};

/// How many picks are shown at all.
const LISTED: usize = 30;

pub fn headline(page: &mut Page, picks: &Picks) {
    let line = match picks.picks.as_slice() {
        [] if picks.shortfall > 0 => styled(BAD.bold(), "No instance can be picked"),
        [] => styled(STRONG, "No instance was asked for"),
        [only] if only.ties > 1 => styled(STRONG, format!("Next to go: any one of {}", ids(&only.tied, only.ties))),
        all => {
            let drawn = all.iter().any(|pick| pick.ties > 1);
            let order = list(all.iter().take(NAMED).map(|pick| &pick.instance), all.len());
            styled(STRONG, format!("Next to go: {order}"))
                .and(WARNING, if drawn { " (ties broken at random)" } else { "" })
        }
    };
    page.wrap(Line::default(), line);
}

/// The time that the ages are counted to. With no age, the time has no part in the answer.
pub fn as_of(picks: &Picks) -> String {
    if picks.ages.values().any(Option::is_some) { format!("ages as of {}", picks.at) } else { "no age is known".into() }
}

/// That the answer will change within the hour, if it will.
pub fn change(page: &mut Page, picks: &Picks) {
    let Some(change) = &picks.change else { return };
    let date = picks.at.0.checked_add(std::time::Duration::from(change.after)).map(Date);
    let when = date.map_or(String::new(), |date| format!(", at {date}"));
    let what = if change.picks.iter().eq(picks.picks.iter().map(|pick| &pick.instance)) {
        match change.tied.as_slice() {
            [] => "others tie".into(),
            [only] => format!("{only} no longer ties with any other"),
            tied => format!("{} tie", ids(tied, tied.len())),
        }
    } else {
        format!(
            "next to go {} {}",
            if change.picks.len() > 1 { "are" } else { "is" },
            ids(&change.picks, change.picks.len())
        )
    };
    let why = format!("{when}, when {} begins a new billing hour. Then {what}.", change.new_hour);
    page.blank();
    page.wrap(
        styled(WARNING, "! "),
        styled(WARNING, format!("The answer changes in {}", length(change.after))).and(PLAIN, why),
    );
}

pub fn reasons(page: &mut Page, scenario: &Scenario, picks: &Picks) {
    let (explained, others) = picks.picks.split_at(picks.picks.len().min(Terminal::PICKS_EXPLAINED));
    for (place, pick) in (1..).zip(explained) {
        page.heading(&format!("{place}. {}", pick.instance), &about(picks, pick));
        let mut rows = funnel(&picks.ages, &pick.steps, |step| why_none(scenario, step));
        if pick.ties > 1 {
            let tie = format!("any of {} could go; this seed picks {}", ids(&pick.tied, pick.ties), pick.instance);
            rows.push((styled(WARNING, "tie"), plain(tie)));
        }
        page.table(3, rows);
    }
    if !others.is_empty() {
        page.heading("Then", "");
        let shown = &others[..others.len().min(LISTED - explained.len())];
        let rows = (explained.len() + 1..).zip(shown);
        page.table(
            2,
            rows.map(|(place, pick)| (plain(format!("{place:>2}. ")).and(NAME, &pick.instance), brief(picks, pick))),
        );
        if others.len() > shown.len() {
            page.line(styled(FAINT, format!("  and {} more", number(others.len() - shown.len()))));
        }
    }
    if picks.shortfall > 0 {
        page.heading("Shortfall", &format!("{} cannot be picked", count(picks.shortfall, "instance")));
        page.table(3, funnel(&picks.ages, &picks.blocked, |step| why_none(scenario, step)));
    }
    let notes: Vec<_> = picks.notes.iter().map(String::as_str).chain(ecs::note_on_picks(scenario)).collect();
    if !notes.is_empty() {
        page.heading("Notes", "");
        notes.iter().for_each(|note| page.message(styled(WARNING, "  ! "), note));
    }
}

/// `zone a, 2h 10m old`
fn about(picks: &Picks, pick: &Pick) -> String {
    format!("zone {}, {}", pick.zone, age(picks.ages[&pick.instance]))
}

fn why_none(scenario: &Scenario, step: &PickStep) -> String {
    match step.rule {
        Rule::Eligible if are_all_protected(scenario, step) => "protected from scale-in".into(),
        Rule::Eligible => "not in service, or else protected from scale-in".into(),
        Rule::Fits => "heavier than the capacity left to remove".into(),
        other => format!("not {}", other.keeps()),
    }
}

/// Of the instances that a step spared. A fleet that is not listed starts in service, so nothing else can spare it.
fn are_all_protected(scenario: &Scenario, step: &PickStep) -> bool {
    let protected: BTreeSet<_> = scenario.instances.iter().filter(|it| it.protected).map(|it| &it.id).collect();
    scenario.instances.is_empty()
        || step.dropped.iter().filter(|id| protected.contains(id)).count() == step.dropped_count
}

fn brief(picks: &Picks, pick: &Pick) -> Line {
    let deciding = pick.steps.iter().rfind(|step| step.dropped_count > 0);
    let mut parts: Vec<_> = deciding.iter().map(|step| step.rule.keeps().to_string()).collect();
    match pick.ties {
        1 if parts.is_empty() => parts.push("the only candidate".into()),
        1 => {}
        ties => parts.push(format!("chosen at random from {} tied instances", number(ties))),
    }
    styled(FAINT, format!("{}  ", about(picks, pick))).and(PLAIN, parts.join(", then "))
}
