//! Makes the two sides of a comparison alike in all but the change.

use asgsim_scenario::{Action, Change, Invalid, Override, Scenario, Timing};

use crate::startup::ends_in_health_check_key;
use crate::{Error, Study};

/// A scenario before a change and after it, ready to compare.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pair {
    pub(super) before: Study,
    pub(super) after: Study,
    /// The settings that differ.
    pub changed: Vec<Change>,
    /// What the reader of the result should know of how the sides were made alike.
    pub notes: Vec<String>,
    /// What was assumed in importing them.
    pub import_notes: Vec<String>,
}

impl Pair {
    /// Gives the old side the new one's seeds and actions, and a side that has no `[expect]` or no actions the other's.
    ///
    /// Each side keeps its own settings for a rollout that both start. The studies' `runs` are not used.
    pub fn new(before: Study, after: Study) -> Result<Self, Error> {
        let mut pair = Self { before, after, changed: Vec::new(), notes: Vec::new(), import_notes: Vec::new() };
        pair.align().map_err(|invalid| Error::Invalid { settings: Vec::new(), invalid })?;
        if pair.after.document.written("expect").and_then(toml::Value::as_table).is_none_or(toml::Table::is_empty) {
            return Err(Error::refused(
                "the scenario expects nothing, so every change would be safe",
                "add an [expect] table; for imported files, `asgsim import FILE --overlay` starts one to give to --with",
            ));
        }
        Ok(pair)
    }

    fn align(&mut self) -> Result<(), Invalid> {
        let [before, after] = [self.before.document.runnable()?, self.after.document.runnable()?];
        match (before.expect.is_empty(), after.expect.is_empty()) {
            (true, false) => self.share("expect", Side::After),
            (false, true) => self.share("expect", Side::Before),
            _ if before.expect != after.expect => self.notes.push("Each side is held to its own [expect].".into()),
            _ => {}
        }
        if !are_alike(&before.actions, &after.actions) {
            self.share("actions", if after.actions.is_empty() { Side::Before } else { Side::After });
        }
        self.changed = self.after.document.changes_from(&self.before.document)?;
        let is_sample = |key: &str| key.starts_with(&format!("actions.{}", Action::SAMPLE));
        self.changed.retain(|change| change.key != "seed" && !is_sample(&change.key));
        let [old, new] = [&before, &after].map(|side| side.group.desired_capacity);
        if new < old {
            self.notes
                .push(format!("Each side starts at its own size, so the scale-in from {old} to {new} is not run."));
        }
        self.pin_startup(&before, &after)
    }

    /// Gives the other side what one has at a top-level key, unless it is not valid there.
    fn share(&mut self, key: &str, from: Side) {
        let (giver, taker, [whose, other]) = match from {
            Side::Before => (&self.before, &mut self.after, ["old", "new"]),
            Side::After => (&self.after, &mut self.before, ["new", "old"]),
        };
        let Some(value) = giver.document.written(key) else { return };
        let mut changed = taker.clone();
        let valid = changed.set(&[Override::new(key, value.clone())]).and_then(|()| changed.document.runnable());
        self.notes.push(match valid {
            Ok(_) => {
                *taker = changed;
                format!("Both sides have the {whose} side's `{key}`.")
            }
            Err(invalid) => {
                let problem: String = invalid.problems().take(1).map(ToString::to_string).collect();
                format!("The {other} side keeps its own `{key}`, as it cannot take the {whose} side's: {problem}.")
            }
        });
    }

    /// An assumed startup is cut to fit each side's health checks, which would hide the harm of tighter ones.
    fn pin_startup(&mut self, before: &Scenario, after: &Scenario) -> Result<(), Invalid> {
        let is_cut_apart = before.shortened_startup() != after.shortened_startup();
        let checks_change = is_cut_apart || self.changed.iter().any(|change| ends_in_health_check_key(&change.key));
        if !(checks_change && before.startup_is_assumed() && after.startup_is_assumed()) {
            return Ok(());
        }
        let startup = before.shortened_startup().unwrap_or(Timing::ASSUMED_STARTUP);
        self.notes.push(format!(
            "The health checks change, and the application is only assumed to start in {startup}. A slower one may fail \
             them, so give `timing.startup`."
        ));
        let pinned = [Override::new("timing.startup", startup.to_string().into())];
        self.before.set(&pinned)?;
        self.after.set(&pinned)
    }
}

#[derive(Clone, Copy)]
enum Side {
    Before,
    After,
}

/// Whether two lists put their groups through the same. An import fits its sample, and the calls that lead up to its
/// rollout, to each group, and a rollout's own settings are part of what is compared.
fn are_alike(before: &[Action], after: &[Action]) -> bool {
    let is_same_rollout = |old: &Action, new: &Action| {
        old.command.starts_rollout() && old.command.name() == new.command.name() && old.at == new.at
    };
    let lists = [before, after];
    let imported = lists.map(|list| list.iter().find(|action| action.is_imported_rollout()));
    let other_times = |list: &[Action], rollout: &Action| -> Vec<_> {
        list.iter().filter(|it| it.at != rollout.at).cloned().collect()
    };
    if let [Some(old), Some(new)] = imported {
        return is_same_rollout(old, new) && are_alike(&other_times(before, old), &other_times(after, new));
    }
    let [old, new] = lists.map(|list| Vec::from_iter(list.iter().filter(|action| !action.is_sample())));
    (old.len() == before.len()) == (new.len() == after.len())
        && old.len() == new.len()
        && old.iter().zip(new).all(|(old, new)| *old == new || is_same_rollout(old, new))
}
