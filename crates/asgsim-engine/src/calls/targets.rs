//! From the ids that a call gives to the instances that it means.

use asgsim_scenario::{Choice, InstanceId, State, Target};

use super::{Answer, Call, require};
use crate::RefusalCode;
use crate::keys::Key;

/// A fleet of up to this many is simply searched for the instances that a choice such as "random" can mean.
const MOST_SEARCHED_AT_ONCE: usize = 256;
const MOST_DRAWS: usize = 64;

impl Call<'_> {
    pub(super) fn resolve_one(&self, target: &Target) -> Answer<Key> {
        self.resolve(target, 0, |_| true)
    }

    /// The instance that is to fail. A choice such as "random" is made among those that have not failed yet, if there
    /// are any, so that two failures at once take two instances.
    pub(super) fn resolve_to_fail(&self, target: &Target) -> Answer<Key> {
        let is_sound = |key: Key| self.fleet[key].is_up() && self.fleet[key].status.unhealthy.is_none();
        self.resolve(target, 0, is_sound).or_else(|_| self.resolve_one(target))
    }

    /// The distinct instances that a list means, if it has from one to `most` entries.
    pub(super) fn resolve_all(&self, targets: &[Target], most: usize, too_many: RefusalCode) -> Answer<Vec<Key>> {
        require_count(targets, most, too_many)?;
        let mut keys = Vec::new();
        for target in targets {
            let key = self.resolve(target, keys.len(), |key| !keys.contains(&key))?;
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
        Ok(keys)
    }

    /// The instance that the entry at this place in a list means. A choice is made among those that it `suits`.
    pub(super) fn resolve(&self, target: &Target, place: usize, suits: impl Fn(Key) -> bool) -> Answer<Key> {
        match target {
            Target::Id(id) => self.member_named(id),
            Target::Any(choice) => self.choose(*choice, place, suits).ok_or_else(|| {
                let kind =
                    if matches!(choice, Choice::Idle | Choice::Busy) { format!("{choice} ") } else { String::new() };
                format!("There is no {kind}instance in service that fits.").into()
            }),
        }
    }

    /// The instance that a target names by its id, even if it has been detached.
    pub(super) fn resolve_named(&self, target: &Target) -> Option<Key> {
        if let Target::Id(id) = target { self.fleet.find(id) } else { None }
    }

    fn member_named(&self, id: &InstanceId) -> Answer<Key> {
        let key = self.fleet.find(id).filter(|key| !self.fleet[*key].state().is_gone());
        key.ok_or_else(|| {
            format!("The instance {id} is not part of Auto Scaling group {}.", self.settings.group().name).into()
        })
    }

    fn choose(&self, choice: Choice, place: usize, suits: impl Fn(Key) -> bool) -> Option<Key> {
        let seed = self.seed.named("choice").numbered(self.now.as_nanos()).numbered(self.calls_before);
        let mut stream = seed.numbered(place as u64).stream();
        let is_idle = |key| self.view.work.held_by(key).is_idle();
        let fits = |key: &Key| {
            self.fleet[*key].state() == State::InService
                && suits(*key)
                && (!matches!(choice, Choice::Idle | Choice::Busy) || is_idle(*key) == (choice == Choice::Idle))
        };
        let keys: Vec<_> = if choice == Choice::Oldest {
            let mut by_age = self.fleet.in_service_by_age().filter(fits).peekable();
            let born = self.fleet[*by_age.peek()?].born();
            by_age.take_while(|key| self.fleet[*key].born() == born).collect()
        } else {
            // In a large fleet, a few draws nearly always find one that fits, and each is as likely as after a search.
            let all = self.fleet.listed();
            let draws = if all.len() > MOST_SEARCHED_AT_ONCE { MOST_DRAWS } else { 0 };
            if let Some(key) = (0..draws).map(|_| all[self.dice.below(&mut stream, all.len())]).find(fits) {
                return Some(key);
            }
            self.fleet.iter().map(|(key, _)| key).filter(fits).collect()
        };
        keys.get(self.dice.below(&mut stream, keys.len())).copied()
    }

    /// Refuses a call unless each of its instances is in one of these states.
    pub(super) fn require_states(&self, keys: &[Key], allowed: &[State]) -> Answer {
        let Some(&key) = keys.iter().find(|key| !allowed.contains(&self.fleet[**key].state())) else { return Ok(()) };
        let name_of = self.settings.dialect().state_name;
        let mut allowed: Vec<_> = allowed.iter().map(|state| name_of(*state, false).as_str()).collect();
        allowed.dedup();
        Err(format!("The instance {} is not in {}.", self.fleet[key].id, allowed.join(" or ")).into())
    }
}

/// A call names from one instance to the `most` that it takes.
pub(super) fn require_count(targets: &[Target], most: usize, too_many: RefusalCode) -> Answer {
    require!(!targets.is_empty(), "The call names no instance.");
    require!(targets.len() <= most, too_many, "The call names {} instances, and takes at most {most}.", targets.len());
    Ok(())
}
