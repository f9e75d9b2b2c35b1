//! A Job counts a disrupted pod as a failure, and starts its work afresh after a backoff.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::PodReplacementPolicy;

use super::Owned;
use crate::cluster::{News, Phase};
use crate::keys::ReplicaKey;
use crate::timer::{ControllerTimer, KubernetesTimer};

const FIRST_BACKOFF: Span = Span::from_secs(10);
const LONGEST_BACKOFF: Span = Span::from_secs(600);
const USUAL_BACKOFF_LIMIT: u32 = 6;

#[derive(Clone, Default)]
pub(super) struct Job {
    finished: u32,
    failures: u32,
    failures_in_a_row: u32,
    not_before: Time,
    has_failed: bool,
}

impl Job {
    pub fn hear(&mut self, owned: &mut Owned<'_>, news: &News) {
        let is_failure = match news.to {
            Some(Phase::Terminating) => !waits_for_end(owned),
            None => !news.has_finished && (news.from != Some(Phase::Terminating) || waits_for_end(owned)),
            Some(_) => false,
        };
        if is_failure && !self.has_failed {
            self.note_failure(owned);
        }
        if let (Some(Phase::Ready), Some(length)) = (news.to, &owned.app.runs_for)
            && let Some(replica) = owned.cluster.replica(news.replica)
        {
            let timer = KubernetesTimer::Controller(owned.key, ControllerTimer::Finished(news.replica));
            owned.cx.set_timer_after(replica.draw(owned.cx, "work", length), timer);
        }
    }

    fn note_failure(&mut self, owned: &mut Owned<'_>) {
        self.failures += 1;
        if self.failures > owned.app.backoff_limit.unwrap_or(USUAL_BACKOFF_LIMIT) {
            self.has_failed = true;
            owned.cluster.announce_app(owned.cx, owned.key, true);
            return owned.active().into_iter().for_each(|replica| owned.delete(replica));
        }
        let backoff = (FIRST_BACKOFF * 2_u64.saturating_pow(self.failures_in_a_row)).min(LONGEST_BACKOFF);
        self.failures_in_a_row += 1;
        let timer = KubernetesTimer::Controller(owned.key, ControllerTimer::BackoffOver);
        self.not_before = owned.cx.set_timer_after(backoff, timer).at();
    }

    /// A pod's work is done, unless it has been disrupted meanwhile.
    pub fn finish(&mut self, owned: &mut Owned<'_>, replica: ReplicaKey) {
        if !owned.cluster.replica(replica).is_some_and(|it| it.is_serving()) {
            return;
        }
        (self.finished, self.failures_in_a_row, self.not_before) = (self.finished + 1, 0, Time::ZERO);
        let left = owned.app.completions.unwrap_or(owned.app.starting_replicas()) - self.finished;
        if left < owned.cluster[owned.key].wanted() {
            owned.cluster.set_wanted(owned.cx, owned.key, left);
        }
        owned.cluster.finish(owned.cx, replica);
    }

    /// How many pods it would create now.
    pub fn lacking(&self, owned: &Owned<'_>) -> u32 {
        let app = &owned.cluster[owned.key];
        let counted = app.active() + if waits_for_end(owned) { app.count(Phase::Terminating) } else { 0 };
        if self.has_failed || owned.cx.now() < self.not_before { 0 } else { app.wanted_here().saturating_sub(counted) }
    }
}

fn waits_for_end(owned: &Owned<'_>) -> bool {
    owned.app.pod_replacement_policy == Some(PodReplacementPolicy::Failed)
}
