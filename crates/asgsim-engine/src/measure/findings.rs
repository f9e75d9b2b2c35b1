//! What a run shows that is worth a warning.

use std::collections::BTreeMap;

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Finding, InstanceId, Name, Scenario, Words, count};

use super::startup::AssumedStartup;
use crate::event::{ReplicaState, RunPhase, Unknown};
use crate::{Event, EventKind};

/// Refusals beyond these are counted in one finding.
const REFUSALS_LISTED: usize = 10;

#[derive(Clone, Debug, Default)]
pub(super) struct RunFindings {
    refusals: Vec<String>,
    unlisted_refusals: u64,
    /// How often the custom policy failed, and how it first did.
    policy_failures: Option<(u64, String)>,
    /// The first instance that had no price.
    unpriced: Option<InstanceId>,
    /// The first pick that a template's real version could have changed.
    pick_without_version: Option<String>,
    assumed_startup: Option<AssumedStartup>,
    /// How many of the starting replicas fit on no node, and the app of the first.
    unplaced: Option<(u64, Name)>,
    /// The replicas that have come to wait for a node since the start, each with its app and since when.
    waiting: BTreeMap<Name, (Time, Name)>,
    has_started: bool,
    stopped_at: Option<Time>,
    words: Words,
}

impl RunFindings {
    pub fn new(scenario: &Scenario) -> Self {
        Self { assumed_startup: AssumedStartup::of(scenario), words: scenario.words(), ..Self::default() }
    }

    pub fn observe(&mut self, Event { t, kind }: &Event) {
        if let Some(startup) = &mut self.assumed_startup {
            startup.observe(kind);
        }
        match kind {
            EventKind::Refused { .. } if self.refusals.len() == REFUSALS_LISTED => self.unlisted_refusals += 1,
            EventKind::Refused { action, reason } => {
                self.refusals.push(format!("{action} at {t} was refused: {reason}"))
            }
            EventKind::Run { phase: RunPhase::Started } => self.has_started = true,
            EventKind::Run { phase: RunPhase::Stopped } => self.stopped_at = Some(*t),
            EventKind::Replica(change) if change.to == ReplicaState::Pending && !self.has_started => {
                self.unplaced.get_or_insert_with(|| (0, change.app.clone())).0 += 1;
            }
            EventKind::Replica(change) if change.to == ReplicaState::Pending => {
                self.waiting.insert(change.replica.clone(), (*t, change.app.clone()));
            }
            EventKind::Replica(change) if change.from == Some(ReplicaState::Pending) => {
                self.waiting.remove(&change.replica);
            }
            EventKind::PolicyFailed { reason } => {
                self.policy_failures.get_or_insert_with(|| (0, format!("at {t}: {reason}"))).0 += 1;
            }
            EventKind::State(change) if change.details.as_ref().is_some_and(|it| it.hourly_price.is_none()) => {
                self.unpriced.get_or_insert_with(|| change.instance.clone());
            }
            EventKind::Picked { instance, steps, .. }
                if steps.iter().any(|it| it.unknown == Some(Unknown::Version)) =>
            {
                self.pick_without_version.get_or_insert_with(|| instance.to_string());
            }
            _ => {}
        }
    }

    /// `lacks_cost` says that the scenario has prices, and yet the cost is unknown.
    pub fn into_findings(mut self, now: Time, lacks_cost: bool) -> Vec<Finding> {
        if self.unlisted_refusals > 0 {
            self.refusals.push(format!("{} more actions were refused.", self.unlisted_refusals));
        }
        let mut findings: Vec<_> = self.refusals.into_iter().map(|it| Finding::new("action-refused", it)).collect();
        let Words { replica, node, ready, .. } = self.words;
        if let Some((unplaced, app)) = self.unplaced {
            let message = format!(
                "The starting fleet has no room for {}, the first of them of {app}. They wait for room, and do not \
                 count as {ready}.",
                count(unplaced, replica)
            );
            findings.push(Finding::new("replicas-do-not-fit", message));
        }
        if let Some((since, app)) = self.waiting.values().min().filter(|(since, _)| *since < now) {
            let advice = match self.stopped_at {
                Some(stopped) if stopped < now => {
                    " No instance joins after `duration`, so lengthen that if one was to come."
                }
                _ => "",
            };
            let message = format!(
                "The run ends with {} still waiting, as no {node} has room. One of {app} has waited the longest: {}.{advice}",
                count(self.waiting.len(), &format!("new {replica}")),
                (now - *since).round_to(Span::SECOND)
            );
            findings.push(Finding::new("replicas-do-not-fit", message));
        }
        if let Some((count, first)) = self.policy_failures {
            let message = format!(
                "The custom policy gave no usable answer {count} times, and so offered no instance. First {first}"
            );
            findings.push(Finding::new("custom-policy-failed", message));
        }
        if let Some(instance) = self.unpriced.filter(|_| lacks_cost) {
            let message =
                format!("{instance} has no price, so cost is unknown. Set `hourly_price` on the group or on its type.");
            findings.push(Finding::new("price-missing", message));
        }
        if let Some(instance) = self.pick_without_version {
            let message = format!(
                "{instance} was picked without knowing which version $Latest or $Default stands for, and the real group \
                 may take another. Give `launch_template` the version's number."
            );
            findings.push(Finding::new("version-unknown", message));
        }
        findings.extend(self.assumed_startup.iter().flat_map(AssumedStartup::findings));
        findings
    }
}
