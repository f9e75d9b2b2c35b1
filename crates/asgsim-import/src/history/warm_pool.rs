//! What a history shows of a warm pool. The scenario has none, since its actions could not say which launches it serves.

use asgsim_history::History;
use asgsim_history::wording::{Description, Sentence};
use asgsim_scenario::{Span, count};

use crate::notes::Notes;

pub(super) fn note(history: &History, notes: &mut Notes) {
    let all = || history.activities.iter();
    let warm: Vec<_> = all().filter(|it| matches!(it.description, Description::LaunchFromPool { .. })).collect();
    let is_the_pools = |description: &Description| {
        matches!(description, Description::LaunchIntoPool { .. } | Description::TerminateInPool { .. })
    };
    let own = all().filter(|activity| is_the_pools(&activity.description)).count();
    if warm.is_empty() && own == 0 {
        return;
    }
    let mut note = format!(
        "The group had a warm pool, and the scenario has none. It ignores {} in the pool, and repeats {} with a new \
         machine each, so capacity may come later than it really did, and the pool's cost is missing.",
        count(own, "change"),
        count(warm.len(), "warm start"),
    );
    let mut lengths: Vec<_> = warm.iter().filter_map(|activity| activity.length()).collect();
    lengths.sort_unstable();
    if let Some(median) = lengths.get(lengths.len() / 2) {
        note += &format!(" The median warm start took {}, with its hooks and warmup.", median.round_to(Span::SECOND));
    }
    let settings = all().flat_map(|activity| activity.cause.sentences()).filter_map(|sentence| match sentence {
        Sentence::PoolResized { least, prepared, .. } => Some((least, prepared)),
        _ => None,
    });
    if let Some((least, prepared)) = settings.last() {
        note += &format!(
            " To try the pool as it was last set, give [group.warm_pool_configuration] min_size = {least} and \
             max_group_prepared_capacity = {prepared}."
        );
    }
    notes.add(note);
}
