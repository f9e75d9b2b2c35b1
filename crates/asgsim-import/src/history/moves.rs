//! Sorts a history's activities into the moves that a scenario must make to repeat them.

use std::collections::{BTreeMap, VecDeque};

use asgsim_history::{Activity, DesiredChange, Effect, History, between};
use asgsim_scenario::{InstanceId, Span};

/// A launch this soon after an instance left, with the desired capacity as it was, is the group replacing it.
const REPLACED_WITHIN: Span = Span::from_secs(30);
/// A change of desired capacity that is older than this was held up, so the group's decision stands in for it.
const PROMPT: Span = Span::from_secs(120);

pub(super) enum Move<'a> {
    /// Launches that replace nobody.
    Launch(Batch<'a>),
    ScaleIn(Batch<'a>),
    /// An instance leaves the capacity for any other reason.
    Remove(Removal<'a>),
    /// An instance is attached, or comes back from Standby.
    Rejoin(Instance<'a>),
    /// A launch fails or a scale-in is blocked, at this `desired` capacity. The `change` is one that it promptly followed.
    Stall {
        activity: &'a Activity,
        desired: u32,
        change: Option<&'a DesiredChange>,
    },
}

/// A real instance, and the activity that moves it.
#[derive(Clone, Copy)]
pub(super) struct Instance<'a> {
    pub id: &'a InstanceId,
    pub effect: Effect,
    pub activity: &'a Activity,
}

pub(super) struct Batch<'a> {
    /// The change of desired capacity that it promptly followed, if any.
    pub change: Option<&'a DesiredChange>,
    /// There is at least one.
    pub instances: Vec<Instance<'a>>,
}

pub(super) struct Removal<'a> {
    pub instance: Instance<'a>,
    pub replacement: Option<Instance<'a>>,
}

pub(super) fn of(history: &History) -> Vec<Move<'_>> {
    let changes: BTreeMap<_, _> = history.desired.iter().map(|change| (change.activity, change)).collect();
    let prompt_change = |place, activity: &Activity| {
        changes.get(&place).copied().filter(|change| between(change.at, activity.start) <= PROMPT)
    };
    let first_of_batch: BTreeMap<_, _> =
        history.batches().iter().flat_map(|batch| batch.iter().map(|place| (*place, batch[0]))).collect();
    // The places among the moves of the batches so far, and of the removals that nothing has replaced yet.
    let (mut moves, mut batches, mut unreplaced) = (Vec::new(), BTreeMap::new(), VecDeque::new());
    // Where instances have weights, the real desired capacity is not a number of instances.
    let mut desired = history.desired_at_start.filter(|_| !history.is_weighted);
    for (place, activity) in history.activities.iter().enumerate() {
        desired = desired.map(|before| changes.get(&place).map_or(before, |change| change.to));
        let Some((id, effect)) = activity.effect() else {
            let desired = desired.filter(|_| activity.is_failed_launch() || activity.is_blocked_scale_in());
            moves.extend(desired.map(|desired| Move::Stall {
                activity,
                desired,
                change: prompt_change(place, activity),
            }));
            continue;
        };
        let instance = Instance { id, effect, activity };
        while unreplaced.pop_front_if(|(_, left)| between(*left, activity.start) > REPLACED_WITHIN).is_some() {}
        if effect == Effect::Launch
            && let Some((removal, _)) = unreplaced.pop_front()
            && let Move::Remove(Removal { replacement, .. }) = &mut moves[removal]
        {
            *replacement = Some(instance);
        } else if effect == Effect::Launch || activity.is_scale_in() {
            let first = first_of_batch.get(&place).copied().unwrap_or(place);
            let batch = *batches.entry((first, effect.adds())).or_insert_with(|| {
                let batch = Batch { change: prompt_change(first, activity), instances: Vec::new() };
                moves.push(if effect.adds() { Move::Launch(batch) } else { Move::ScaleIn(batch) });
                moves.len() - 1
            });
            if let Move::Launch(batch) | Move::ScaleIn(batch) = &mut moves[batch] {
                batch.instances.push(instance);
            }
        } else if effect.adds() {
            moves.push(Move::Rejoin(instance));
        } else {
            if !activity.lowers_desired() {
                unreplaced.push_back((moves.len(), activity.start));
            }
            moves.push(Move::Remove(Removal { instance, replacement: None }));
        }
    }
    moves
}
