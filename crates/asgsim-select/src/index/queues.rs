//! The buckets' queues, merged from the trees of their kinds only as far as the picks reach. No tree is changed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use super::elapsed;
use super::order::Order;
use super::ties::Ties;
use super::tree::{Forest, Slice, Tree};
use crate::policy::Ranking;
use crate::pool::{Candidates, ExactRanks, Leaders, Queues};
use crate::rank::{AgeRule, Key};

/// One entry of a selection: the members of a kind.
#[derive(Clone, Copy)]
pub(super) struct Kind<'s> {
    pub tree: Tree,
    /// The rankings under which its members' ages count. There are none if the ages are unknown.
    pub rankings: &'s [Ranking],
}

/// Some members of a kind, sorted under every ranking.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Part {
    kind: usize,
    slice: Slice,
    first: u32,
}

impl Part {
    fn new(forest: &Forest, kind: usize, slice: Slice) -> Option<Self> {
        (slice.len() > 0).then(|| Self { kind, slice, first: forest.first(slice) })
    }

    /// Splits it into those that tie with its first member under a rule, and the rest.
    fn split(self, forest: &Forest, order: Order, rule: AgeRule) -> (Self, Option<Self>) {
        let last = order.last_tied(rule, forest.birth(self.first));
        // Most ages tie with no other, and then finding the next member is the only search that is needed.
        let rest = Self::new(forest, self.kind, self.slice.split_at(1).1);
        if rest.is_none_or(|rest| forest.key(order, rest.first) > last) {
            return (Self { slice: forest.single(self.first), ..self }, rest);
        }
        let (tied, rest) = forest.split_after(self.slice, order, last);
        (Self { slice: tied, ..self }, Self::new(forest, self.kind, rest))
    }
}

#[derive(Default)]
struct Queue {
    /// The parts that lead under the ranking that was asked about last.
    leading: Vec<Part>,
    ties: Ties,
}

pub(super) struct MergedQueues<'s> {
    forest: &'s Forest,
    kinds: &'s [Kind<'s>],
    ranks: ExactRanks,
    rankings: usize,
    now: i64,
    most_picks: usize,
    queues: Vec<Queue>,
    /// For each bucket and ranking, the parts that lead under the earlier rankings but not under this one, best first.
    waiting: Vec<BinaryHeap<Reverse<(Key, Part)>>>,
}

impl<'s> MergedQueues<'s> {
    pub fn new(
        forest: &'s Forest,
        kinds: &'s [Kind<'s>],
        Candidates { by_bucket, ranks }: Candidates,
        rankings: usize,
        now: i64,
        most_picks: usize,
    ) -> Self {
        let parts_of = |kind: usize| {
            let Kind { tree, .. } = kinds[kind];
            let whole = forest.whole(tree);
            // A circular order is read as two parts, each of which is sorted as of now.
            let cut = tree.order.last_before_now(now).map(|last| forest.split_after(whole, tree.order, last));
            <[_; 2]>::from(cut.unwrap_or(whole.split_at(0)))
                .into_iter()
                .filter_map(move |slice| Part::new(forest, kind, slice))
        };
        let queue =
            |kinds: Vec<_>| Queue { leading: kinds.into_iter().flat_map(parts_of).collect(), ..Queue::default() };
        let queues: Vec<_> = by_bucket.into_iter().map(queue).collect();
        let waiting = vec![BinaryHeap::new(); queues.len() * rankings];
        Self { forest, kinds, ranks, rankings, now, most_picks, queues, waiting }
    }
}

impl Queues for MergedQueues<'_> {
    fn next_leaders(&mut self, bucket: usize, ranking: usize, _among: usize) -> Leaders {
        let (leading, waiting) =
            (&mut self.queues[bucket].leading, &mut self.waiting[bucket * self.rankings + ranking]);
        let age_rule = |part: Part| AgeRule::of(self.kinds[part.kind].rankings.get(ranking)?.rule);
        let ranked = |part: Part| {
            let by_age = age_rule(part).map(|rule| rule.key(elapsed(self.forest.birth(part.first), self.now)));
            Reverse((by_age.unwrap_or(self.ranks.of(part.kind)[ranking]), part))
        };
        waiting.extend(leading.drain(..).map(ranked));

        let Reverse((key, _)) = *waiting.peek().expect("some members lead under the earlier rankings");
        while let Some(mut next) = waiting.peek_mut().filter(|next| next.0.0 == key) {
            let Reverse((_, best)) = *next;
            let order = self.kinds[best.kind].tree.order;
            let (tied, rest) = age_rule(best).map_or((best, None), |rule| best.split(self.forest, order, rule));
            leading.push(tied);
            match rest {
                Some(rest) => *next = ranked(rest),
                None => _ = PeekMut::pop(next),
            }
        }

        let len = leading.iter().map(|part| part.slice.len()).sum();
        if ranking == self.rankings - 1 {
            let Queue { leading, ties } = &mut self.queues[bucket];
            ties.clear();
            ties.slices.extend(leading.drain(..).map(|part| part.slice));
        }
        Leaders { key, len }
    }

    fn take(&mut self, bucket: usize, offset: usize) -> usize {
        self.queues[bucket].ties.take(self.forest, offset, self.most_picks) as usize
    }
}
