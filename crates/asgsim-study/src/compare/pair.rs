//! Makes the two sides of a comparison alike in all but the change.

use asgsim_scenario::{Action, Change, Invalid, Override, Scenario, ScheduledAction, Time, Timing};

use crate::startup::ends_in_health_check_key;
use crate::{Error, Sides, Study};

/// A scenario before a change and after it, ready to compare.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pair {
    pub(super) sides: Sides<Study>,
    /// The settings that differ.
    pub changed: Vec<Change>,
    /// The parts of the change that the runs will not have in them.
    pub untested: Vec<String>,
    /// What the reader of the result should know of how the sides were made alike.
    pub notes: Vec<String>,
    /// What was assumed in importing them.
    pub import_notes: Vec<String>,
}

impl Pair {
    /// Gives the old side the new one's seeds, actions and `[expect]`, or the other way round where the new has none.
    ///
    /// Each side keeps its own settings for a rollout that both start. The studies' `runs` are not used.
    pub fn new(sides: Sides<Study>) -> Result<Self, Error> {
        let scenarios = sides.try_map(|side| side.document.runnable())?;
        let mut pair =
            Self { sides, changed: Vec::new(), untested: Vec::new(), notes: Vec::new(), import_notes: Vec::new() };
        pair.align(&scenarios)?;
        if pair.sides.after.document.runnable()?.expect.is_empty() {
            return Err(Error::refused(
                "the scenario has no expectations, so every change would be safe",
                "add an [expect] table; for imported files, `asgsim import FILE --overlay` starts one to give to --with",
            ));
        }
        Ok(pair)
    }

    fn align(&mut self, Sides { before, after }: &Sides<Scenario>) -> Result<(), Invalid> {
        if !are_alike(&before.actions, &after.actions) {
            self.share("actions", if after.actions.is_empty() { Giver::Old } else { Giver::New });
        }
        self.changed = self.sides.after.document.changes_from(&self.sides.before.document)?;
        let is_sample = |change: &Change| {
            [before, after]
                .iter()
                .flat_map(|side| &side.actions)
                .filter(|action| action.is_sample())
                .any(|sample| sample.name.as_ref().is_some_and(|name| change.is_within(&format!("actions.{name}"))))
        };
        let is_expect_shared = before.expect.is_empty() || after.expect.is_empty();
        self.changed
            .retain(|it| !(it.is_within("seed") || is_sample(it) || is_expect_shared && it.is_within("expect")));
        if before.expect != after.expect {
            self.share("expect", if after.expect.is_empty() { Giver::Old } else { Giver::New });
        }
        let [old, new] = [before, after].map(|side| side.group.desired_capacity);
        if new < old {
            self.notes
                .push(format!("Each side starts at its own size, so the scale-in from {old} to {new} is not run."));
        }
        if before.group.availability_zones != after.group.availability_zones {
            self.notes.push("Each side starts in its own zones, so the move between zones is not run.".into());
        }
        self.find_untested(before, after);
        self.pin_startup(before, after)
    }

    /// Notes the changed schedules, and the actions, that are not due within a run.
    fn find_untested(&mut self, before: &Scenario, after: &Scenario) {
        let end = Time::ZERO + after.duration.unwrap_or_default();
        let is_changed = |schedule: &&ScheduledAction| before.scheduled_actions.iter().all(|old| old != *schedule);
        let is_gone = |old: &&ScheduledAction| after.scheduled_actions.iter().all(|new| new.name != old.name);
        let schedules =
            after.scheduled_actions.iter().filter(is_changed).chain(before.scheduled_actions.iter().filter(is_gone));
        let later = schedules.filter(|schedule| schedule.next_run(after.start, Time::ZERO).is_some_and(|at| at > end));
        self.untested.extend(later.map(|ScheduledAction { name, .. }| {
            format!("Scheduled action {name} changes, and is not due within a run. Give a `start` shortly before it.")
        }));
        if let Some(late) = after.actions.iter().find(|action| action.at > end) {
            self.untested.push(format!(
                "{} at {} comes after the end of a run. Lengthen `duration`.",
                late.command.name(),
                late.at
            ));
        }
    }

    /// Gives the other side what one has at a top-level key, unless it is not valid there.
    fn share(&mut self, key: &str, giver: Giver) {
        let Sides { before, after } = &mut self.sides;
        let (giver, taker, [whose, other]) = match giver {
            Giver::Old => (before, after, ["old", "new"]),
            Giver::New => (after, before, ["new", "old"]),
        };
        let Some(value) = giver.document.written(key) else { return };
        let mut changed = taker.clone();
        let valid = changed.set(&[Override::new(key, value.clone())]).and_then(|()| changed.document.runnable());
        self.notes.push(match valid {
            Ok(_) => {
                *taker = changed;
                format!("The sides differ in `{key}`, so both are given the {whose} side's.")
            }
            Err(invalid) => {
                let problem = invalid.first_problem();
                format!("The {other} side keeps its own `{key}`, as it cannot take the {whose} side's: {problem}.")
            }
        });
    }

    /// An assumed startup is cut to fit each side's health checks, which would hide the harm of tighter ones.
    fn pin_startup(&mut self, before: &Scenario, after: &Scenario) -> Result<(), Invalid> {
        let startups_differ = before.shortened_startup() != after.shortened_startup();
        let checks_change = startups_differ || self.changed.iter().any(|change| ends_in_health_check_key(&change.key));
        if !(checks_change && before.startup_is_assumed() && after.startup_is_assumed()) {
            return Ok(());
        }
        let startup = before.shortened_startup().unwrap_or(Timing::ASSUMED_STARTUP);
        self.notes.push(format!(
            "The health checks change, and the application is only assumed to start in {startup}. A slower one may fail \
             them, so give `timing.startup`."
        ));
        let pinned = [Override::new("timing.startup", startup.to_string().into())];
        self.sides.each_mut().into_iter().try_for_each(|side| side.set(&pinned))
    }
}

#[derive(Clone, Copy)]
enum Giver {
    Old,
    New,
}

/// Whether two lists put their groups through the same. An import fits its sample, and the calls that lead up to its
/// rollout, to each group, and a rollout's own settings are part of what is compared.
fn are_alike(before: &[Action], after: &[Action]) -> bool {
    let [(old_import, old), (new_import, new)] = [before, after].map(|actions| {
        let rollout = actions.iter().find(|action| action.is_imported_rollout());
        let is_imported = |action: &&Action| action.is_sample() || rollout.is_some_and(|it| it.at == action.at);
        let (imported, written): (Vec<_>, Vec<_>) = actions.iter().partition(is_imported);
        let started = imported.iter().find(|it| it.command.starts_rollout()).map(|it| it.command.name());
        ((imported.is_empty(), started), written)
    });
    let is_same = |(old, new): (&&Action, &&Action)| {
        old == new || old.command.starts_rollout() && old.command.name() == new.command.name() && old.at == new.at
    };
    old_import == new_import && old.len() == new.len() && old.iter().zip(&new).all(is_same)
}
