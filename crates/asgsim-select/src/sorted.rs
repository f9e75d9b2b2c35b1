//! Selection from a list of single instances, which is sorted afresh each time.

use std::collections::BTreeMap;

use crate::pool::{Candidates, Entries, ExactRanks, Leaders, Queues};
use crate::removal::Removal;
use crate::{CustomRequest, Policy, Selection, ZoneCapacity};

/// Removes `amount`, and explains the first `explained` picks.
pub(crate) fn select(
    policy: &Policy<'_>,
    entries: Entries<'_, '_>,
    amount: u64,
    explained: usize,
    draw: impl FnMut(usize) -> usize,
) -> Selection {
    Removal::new(policy, &policy.plan(), entries, amount, |candidates| SortedQueues::new(candidates, explained))
        .finish(draw)
}

/// Rehearses a selection in which the custom function returns everything, to learn what it should be asked.
pub(crate) fn custom_request<'a>(
    policy: &Policy<'_>,
    entries: Entries<'_, 'a>,
    amount: u64,
    mut draw: impl FnMut(usize) -> usize,
) -> CustomRequest<'a> {
    let (plan, entries) = (policy.plan(), Entries { returned: &|_| true, ..entries });
    let mut removal = Removal::new(policy, &plan, entries, amount, |candidates| SortedQueues::new(candidates, 0));
    let mut capacity = BTreeMap::new();
    // For each bucket, how many members have passed the filters for some pick, and how many were picked.
    let mut offered = vec![0; removal.queues.members.len()];
    let (mut taken, mut filtered) = (offered.clone(), Vec::new());
    while removal.left > 0
        && let Ok(pick) = removal.pick(&mut draw, Some(&mut filtered))
    {
        let instance = &entries.instances[pick.instance];
        *capacity.entry((instance.zone, instance.market)).or_insert(0) += instance.units();
        for prefix in &filtered {
            offered[prefix.bucket] = offered[prefix.bucket].max(taken[prefix.bucket] + prefix.len);
        }
        taken.clone_from(&removal.queues.taken);
    }
    let capacity =
        capacity.into_iter().map(|((zone, market), capacity)| ZoneCapacity { zone, market, capacity }).collect();
    let buckets = removal.queues.members.iter().zip(offered);
    let mut instances: Vec<_> = buckets.flat_map(|(members, end)| &members[..end]).copied().collect();
    instances.sort_unstable();
    let has_more = instances.len() > CustomRequest::MAX_INSTANCES;
    instances.truncate(CustomRequest::MAX_INSTANCES);
    CustomRequest { capacity, instances, has_more }
}

struct SortedQueues {
    /// Each bucket's instances. Those that were taken stay at the front.
    members: Vec<Vec<usize>>,
    taken: Vec<usize>,
    ranks: ExactRanks,
    picks_to_explain: usize,
}

impl SortedQueues {
    fn new(Candidates { by_bucket: mut members, ranks }: Candidates, picks_to_explain: usize) -> Self {
        members.iter_mut().for_each(|members| members.sort_by_key(|&member| ranks.of(member)));
        Self { taken: vec![0; members.len()], members, ranks, picks_to_explain }
    }

    fn remaining(&self, bucket: usize) -> &[usize] {
        &self.members[bucket][self.taken[bucket]..]
    }
}

impl Queues for SortedQueues {
    fn next_leaders(&mut self, bucket: usize, ranking: usize, among: usize) -> Leaders {
        let members = &self.remaining(bucket)[..among];
        let key = self.ranks.of(members[0])[ranking];
        let is_tied = |&member: &usize| self.ranks.of(member)[ranking] == key;
        // Doubling the range first keeps the search near the front, where a tie usually ends.
        let mut end = 1;
        while members.get(end).is_some_and(is_tied) {
            end *= 2;
        }
        Leaders { key, len: end / 2 + members[end / 2..end.min(among)].partition_point(is_tied) }
    }

    fn take(&mut self, bucket: usize, offset: usize) -> usize {
        let first = self.taken[bucket];
        self.members[bucket].swap(first, first + offset);
        self.taken[bucket] += 1;
        self.picks_to_explain = self.picks_to_explain.saturating_sub(1);
        self.members[bucket][first]
    }

    fn lists_to_explain(&self) -> Option<Vec<&[usize]>> {
        (self.picks_to_explain > 0).then(|| (0..self.members.len()).map(|bucket| self.remaining(bucket)).collect())
    }
}
