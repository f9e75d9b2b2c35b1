//! A Job counts a disrupted pod as a failure, and starts its work afresh after a backoff.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{App, PodReplacementPolicy};

use super::AppContext;
use crate::cluster::{News, Phase};
use crate::keys::ReplicaKey;
use crate::timer::{ControllerTimer, KubernetesTimer};

const FIRST_BACKOFF: Span = Span::from_secs(10);
const LONGEST_BACKOFF: Span = Span::from_secs(600);

#[derive(Clone, Default)]
pub(in crate::kubernetes) struct Job {
    finished: u32,
    failures: u32,
    failures_in_a_row: u32,
    not_before: Time,
}

impl Job {
    pub fn hear(&mut self, context: &mut AppContext<'_>, news: &News) {
        let is_failure = match news.to {
            Some(Phase::Terminating) => !waits_for_end(context),
            None => !news.has_finished && (news.from != Some(Phase::Terminating) || waits_for_end(context)),
            Some(_) => false,
        };
        if is_failure && !context.cluster[context.key].has_failed() {
            self.note_failure(context);
        }
        if let (Some(Phase::Ready), Some(length)) = (news.to, &context.app.runs_for)
            && let Some(replica) = context.cluster.replica(news.replica)
        {
            let timer = KubernetesTimer::Controller(context.key, ControllerTimer::Finished(news.replica));
            context.cx.set_timer_after(replica.draw(context.cx, "work", length), timer);
        }
    }

    fn note_failure(&mut self, context: &mut AppContext<'_>) {
        self.failures += 1;
        if self.failures > context.app.backoff_limit.unwrap_or(App::USUAL_BACKOFF_LIMIT) {
            context.cluster.fail_app(context.cx, context.key);
            return context.active().into_iter().for_each(|replica| context.delete(replica));
        }
        let backoff = (FIRST_BACKOFF * 2_u64.saturating_pow(self.failures_in_a_row)).min(LONGEST_BACKOFF);
        self.failures_in_a_row += 1;
        let timer = KubernetesTimer::Controller(context.key, ControllerTimer::BackoffOver);
        self.not_before = context.cx.set_timer_after(backoff, timer).at();
    }

    /// A pod's work is done, unless it has been disrupted meanwhile.
    pub fn finish(&mut self, context: &mut AppContext<'_>, replica: ReplicaKey) {
        if !context.cluster.replica(replica).is_some_and(|it| it.is_serving()) {
            return;
        }
        (self.finished, self.failures_in_a_row, self.not_before) = (self.finished + 1, 0, Time::ZERO);
        let left = context.app.completions.unwrap_or(context.app.starting_replicas()) - self.finished;
        if left < context.cluster[context.key].wanted() {
            context.cluster.set_wanted(context.cx, context.key, left);
        }
        context.cluster.finish(context.cx, replica);
    }

    /// How many pods it would create now.
    pub fn lacking(&self, context: &AppContext<'_>) -> u32 {
        let app = &context.cluster[context.key];
        let counted = app.active() + if waits_for_end(context) { app.count(Phase::Terminating) } else { 0 };
        if app.has_failed() || context.cx.now() < self.not_before {
            0
        } else {
            app.wanted_here().saturating_sub(counted)
        }
    }
}

fn waits_for_end(context: &AppContext<'_>) -> bool {
    context.app.pod_replacement_policy == Some(PodReplacementPolicy::Failed)
}
