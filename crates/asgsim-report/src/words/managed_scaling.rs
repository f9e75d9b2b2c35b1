//! Why ECS's managed scaling changed the group's size, and why it left it as it ended.

use asgsim_engine::event::Reservation;
use asgsim_scenario::{Ecs, ManagedScaling, Scenario};

use super::{count, number};
use crate::line::{BAD, Line, PLAIN, WARNING, plain};
use crate::story::Sizing;

/// `10 tasks wait, so 7 instances are needed`
pub fn why_changed(scenario: &Scenario, sizing: &Sizing) -> Line {
    let Reservation { needed, running, waiting, asks_for, .. } = sizing.reservation;
    let seen = match (waiting, running) {
        (0, _) => in_use(scenario, sizing),
        (_, 0) => format!("{}, and from zero ECS always asks for two instances", waiting_tasks(waiting)),
        _ => format!("{}, so {} are needed", waiting_tasks(waiting), count(needed, "instance")),
    };
    let line =
        plain(seen).and(PLAIN, if running > 0 && asks_for != needed { at_target(sizing) } else { String::new() });
    match sizing.desired {
        desired if desired < asks_for => line.and(WARNING, format!(", but max_size is {}", number(sizing.max_size))),
        desired if desired == asks_for => line,
        desired if desired == sizing.min_size => line.and(PLAIN, format!(", but min_size is {}", number(desired))),
        _ => line.and(PLAIN, ", but one step removes at most half"),
    }
}

/// Where it stood as the duration ended, and what kept it from another size.
pub fn at_the_end(scenario: &Scenario, sizing: &Sizing) -> Line {
    let Reservation { running, waiting, too_large, .. } = sizing.reservation;
    let lead = plain(format!("managed scaling ended at a desired capacity of {}: ", number(sizing.desired)));
    let (fit, them) = if too_large > 1 { ("fit", "them") } else { ("fits", "it") };
    let misfits = format!("{} {fit} on no empty instance of the group's smallest type", count(too_large, "task"));
    let line = match (waiting, too_large) {
        (0, 0) if running == 0 => lead.and(PLAIN, "no task asks for an instance"),
        (0, 0) => lead.then(settled(scenario, sizing)),
        (0, _) => {
            lead.and(BAD, misfits).and(PLAIN, format!(", so ECS adds none for {them}, and removes none meanwhile"))
        }
        (_, 0) => lead.and(WARNING, waiting_tasks(waiting)).then(limit_on_growth(sizing)),
        _ => lead.and(WARNING, waiting_tasks(waiting)).then(limit_on_growth(sizing)).and(PLAIN, "; ").and(BAD, misfits),
    };
    line.and(
        WARNING,
        if sizing.is_suspended { "; it changes nothing while AlarmNotification is suspended" } else { "" },
    )
}

/// Why the group has its size, when no task waits.
fn settled(scenario: &Scenario, sizing: &Sizing) -> Line {
    let Reservation { needed, running, asks_for, .. } = sizing.reservation;
    let seen = if needed == running && asks_for == needed && running > 1 {
        format!(
            "all {} instances are needed, as each runs a task, and ECS never moves a task to empty one",
            number(running)
        )
    } else {
        in_use(scenario, sizing)
    };
    let line = plain(seen).and(PLAIN, if asks_for == needed { String::new() } else { at_target(sizing) });
    let minutes = ManagedScaling::SCALE_IN_DATAPOINTS;
    match sizing.desired {
        desired if desired < running => {
            line.and(WARNING, "; the group had not shrunk to its desired capacity by the last datapoint")
        }
        desired if desired < asks_for => line.then(limit_on_growth(sizing)),
        desired if desired == asks_for => line,
        desired if desired == sizing.min_size => line.and(WARNING, format!(", but min_size is {}", number(desired))),
        _ if sizing.is_suspended => line,
        _ => line.and(
            PLAIN,
            format!(", but a scale-in takes {minutes} minutes below the target, with no scale-out in that time"),
        ),
    }
}

fn limit_on_growth(sizing: &Sizing) -> Line {
    match sizing.desired {
        desired if desired >= sizing.max_size => {
            Line::default().and(WARNING, format!(", but max_size is {}", number(desired)))
        }
        _ if sizing.is_suspended => Line::default(),
        _ => plain(", and the group had yet to grow to that need"),
    }
}

/// `3 of 6 instances run a task`
fn in_use(scenario: &Scenario, sizing: &Sizing) -> String {
    let Reservation { needed, running, .. } = sizing.reservation;
    let task = if scenario.apps().any(|it| it.is_daemon()) { "a task other than a daemon's" } else { "a task" };
    match (needed, running) {
        (0, _) => format!("no instance runs {task}"),
        (1, 1) => format!("the one instance runs {task}"),
        (1, _) => format!("1 of {} runs {task}", count(running, "instance")),
        _ => format!("{} of {} run {task}", number(needed), count(running, "instance")),
    }
}

fn at_target(sizing: &Sizing) -> String {
    format!(", which at a target capacity of {}% asks for {}", sizing.target, number(sizing.reservation.asks_for))
}

fn waiting_tasks(waiting: u64) -> String {
    match waiting {
        1 => "1 task waits".into(),
        Ecs::MOST_PROVISIONING.. => format!("at least {} wait", count(waiting, "task")),
        _ => format!("{} wait", count(waiting, "task")),
    }
}
