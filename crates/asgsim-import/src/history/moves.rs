//! Sorts a history's activities into the moves that a scenario must make to repeat them.

use std::collections::{BTreeMap, VecDeque};

use asgsim_history::{Activity, DesiredChange, Effect, History, between};
use asgsim_scenario::{InstanceId, Span};

/// A launch this soon after an instance left, with the desired capacity as it was, is the group replacing it.
const REPLACED_WITHIN: Span = Span::from_secs(30);
/// A change of desired capacity that is older than this was held up, so the group's decision stands in for it.
const PROMPT: Span = Span::from_secs(120);

pub(super) enum Move<'a> {
    /// A batch of launches that replace nobody.
    Launch(Batch<'a>),
    ScaleIn(Batch<'a>),
    /// An instance leaves the capacity for any other reason.
    Remove {
        instance: &'a InstanceId,
        effect: Effect,
        activity: &'a Activity,
        replacement: Option<&'a InstanceId>,
    },
    /// An instance is attached, or comes back from Standby.
    Rejoin {
        instance: &'a InstanceId,
        effect: Effect,
        activity: &'a Activity,
    },
}

pub(super) struct Batch<'a> {
    pub first: &'a Activity,
    /// The change of desired capacity that it promptly followed, if any.
    pub change: Option<&'a DesiredChange>,
    pub instances: Vec<&'a InstanceId>,
}

pub(super) fn of(history: &History) -> Vec<Move<'_>> {
    let changes: BTreeMap<_, _> = history.desired.iter().map(|change| (change.activity, change)).collect();
    let first_of_batch: BTreeMap<_, _> =
        history.batches().iter().flat_map(|batch| batch.iter().map(|place| (*place, batch[0]))).collect();
    // The places among the moves of the batches so far, and of the removals that nothing has replaced yet.
    let (mut moves, mut batches, mut unreplaced) = (Vec::new(), BTreeMap::new(), VecDeque::new());
    for (place, activity) in history.activities.iter().enumerate() {
        let Some((instance, effect)) = activity.effect() else { continue };
        while unreplaced.pop_front_if(|(_, left)| between(*left, activity.start) > REPLACED_WITHIN).is_some() {}
        if effect == Effect::Launch
            && let Some((removal, _)) = unreplaced.pop_front()
            && let Move::Remove { replacement, .. } = &mut moves[removal]
        {
            *replacement = Some(instance);
        } else if effect == Effect::Launch || activity.is_scale_in() {
            let first = first_of_batch.get(&place).copied().unwrap_or(place);
            let batch = *batches.entry((first, effect.adds())).or_insert_with(|| {
                let change = changes.get(&first).copied().filter(|it| between(it.at, activity.start) <= PROMPT);
                let batch = Batch { first: activity, change, instances: Vec::new() };
                moves.push(if effect.adds() { Move::Launch(batch) } else { Move::ScaleIn(batch) });
                moves.len() - 1
            });
            if let Move::Launch(batch) | Move::ScaleIn(batch) = &mut moves[batch] {
                batch.instances.push(instance);
            }
        } else if effect.adds() {
            moves.push(Move::Rejoin { instance, effect, activity });
        } else {
            if !activity.lowers_desired() {
                unreplaced.push_back((moves.len(), activity.start));
            }
            moves.push(Move::Remove { instance, effect, activity, replacement: None });
        }
    }
    moves
}
