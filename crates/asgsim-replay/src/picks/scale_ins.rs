//! Walks through a history, and asks the selector about each instance that a scale-in took.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use asgsim_history::wording::Sentence;
use asgsim_history::{Effect, History, Settings, Status, between};
use asgsim_scenario::{InstanceId, Span, Zone};
use asgsim_select::{self as select, Policy};
use jiff::Timestamp;

use super::fleet::RebuiltFleet;
use crate::moments::{self, Moment};

/// A termination begins within a second of its decision.
const SAME_PASS: Span = Span::from_secs(2);

/// No more than so many activities are searched for those of the same pass.
const MOST_NEARBY: usize = 100;

/// One victim, and the fleet as it was just before it went.
pub(super) struct Removal<'f, 'a> {
    pub at: Timestamp,
    pub victim: InstanceId,
    /// What the policies choose. It is the victim if any draw could have been.
    pub choice: select::Pick,
    pub agrees: bool,
    /// How many more instances the fleet has than the scale-in's cause says.
    pub excess: usize,
    pub fleet: &'f mut RebuiltFleet<'a>,
    zone_for_unknown: Option<&'a Zone>,
}

impl Removal<'_, '_> {
    /// The same choice, with every instance that each rule kept and dropped.
    pub fn explained(&mut self, policy: &Policy<'_>) -> select::Pick {
        self.fleet.select(policy, self.at, self.zone_for_unknown, true)
    }
}

pub(super) struct Walk<'a> {
    history: &'a History,
    moments: Vec<(Timestamp, Moment)>,
    /// Each scale-in's activities, as indexes into the history's. The key is the first one's index.
    scale_ins: BTreeMap<usize, Vec<usize>>,
}

impl<'a> Walk<'a> {
    pub fn new(history: &'a History, settings: &Settings) -> Self {
        // An instance is in service for its warmup, which its launch includes.
        let mut moments = moments::in_order(history);
        for (at, moment) in &mut moments {
            if let Moment::Ends(place) = *moment
                && history.activities[place].instance_if(Effect::Launch).is_some()
            {
                *at -= Duration::from(settings.warmup_of(&history.activities[place]));
            }
        }
        moments.sort_by_key(|(at, _)| *at);
        let batches = history.batches().into_iter().filter(|batch| history.activities[batch[0]].is_scale_in());
        Self { history, moments, scale_ins: batches.map(|batch| (batch[0], batch)).collect() }
    }

    /// How many instances the scale-ins' activities terminate.
    pub fn victims(&self) -> usize {
        self.scale_ins.values().map(Vec::len).sum()
    }

    /// Visits every removal of the scale-ins that took an instance which `is_wanted`.
    pub fn each_removal(
        &self,
        policy: &Policy<'_>,
        is_wanted: impl Fn(&InstanceId) -> bool,
        mut visit: impl FnMut(Removal<'_, 'a>),
    ) {
        let (activities, mut fleet) = (&self.history.activities, RebuiltFleet::at_start(self.history));
        for &(at, moment) in &self.moments {
            match moment {
                Moment::Begins(place) => match (self.scale_ins.get(&place), activities[place].effect()) {
                    (Some(batch), _) if self.victims_of(batch).any(&is_wanted) => {
                        self.scale_in(&mut fleet, policy, batch, &mut visit)
                    }
                    (_, Some((id, effect))) if effect.adds() => fleet.join(id, at, effect == Effect::Attach),
                    (_, Some((id, _))) => fleet.leave(id),
                    (_, None) => {}
                },
                Moment::Ends(place) => match activities[place].effect().filter(|(_, effect)| effect.adds()) {
                    Some((id, _)) if activities[place].status == Status::Successful => fleet.enter_service(id),
                    Some((id, _)) => fleet.leave(id),
                    None => {}
                },
                Moment::Desired(_) | Moment::Notice(_) => {}
            }
        }
    }

    fn victims_of(&self, batch: &[usize]) -> impl Iterator<Item = &'a InstanceId> {
        batch.iter().filter_map(|place| self.history.activities[*place].instance_if(Effect::Terminate))
    }

    /// A batch's victims are listed in no telling order, so each pick takes whichever of them it can.
    fn scale_in(
        &self,
        fleet: &mut RebuiltFleet<'a>,
        policy: &Policy<'_>,
        batch: &[usize],
        visit: &mut impl FnMut(Removal<'_, 'a>),
    ) {
        let (history, first) = (self.history, &self.history.activities[batch[0]]);
        let mut victims: VecDeque<_> = self.victims_of(batch).collect();
        for id in &victims {
            if !fleet.contains(id) {
                fleet.join(id, first.start, false);
            }
        }
        // The cause can name a victim whose own activity is not in the files.
        victims.extend(first.cause.sentences().filter_map(|sentence| match sentence {
            Sentence::Selected { instance } => Some(instance),
            _ => None,
        }));
        victims.iter().for_each(|id| fleet.mark_victim(id));
        let stated = first.resize().map(|resize| resize.from).filter(|_| !history.is_weighted);
        // The group may have taken others out in the same pass, whose activities begin a moment later.
        let nearby = history.activities[batch[0]..]
            .iter()
            .take(batch.len() + MOST_NEARBY)
            .take_while(|it| between(first.start, it.start) <= SAME_PASS);
        for id in nearby.filter(|it| !it.is_scale_in()).filter_map(|it| it.instance_if(Effect::Terminate)) {
            if stated.is_some_and(|capacity| fleet.len() > capacity as usize) && !victims.contains(&id) {
                fleet.leave(id);
            }
        }
        stated.into_iter().for_each(|capacity| fleet.fill_to(capacity));
        let excess = stated.map_or(0, |capacity| fleet.len().saturating_sub(capacity as usize));

        while let Some(&next) = victims.front() {
            if !fleet.contains(next) {
                victims.pop_front();
                continue;
            }
            let zone_for_unknown = history.zone_of(next);
            let choice = fleet.select(policy, first.start, zone_for_unknown, false);
            let agrees = fleet.is_victim(choice.instance);
            let victim = if agrees { fleet.id(choice.instance) } else { next }.clone();
            visit(Removal { at: first.start, victim: victim.clone(), choice, agrees, excess, fleet, zone_for_unknown });
            fleet.leave(&victim);
        }
    }
}
