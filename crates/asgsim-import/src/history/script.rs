//! The actions that make a run launch and terminate as a history did.
//!
//! The run's desired capacity follows what the group really held. That is the real desired capacity, except where
//! launches failed, a scale-in was blocked, or a refresh or a rebalance launched ahead.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use asgsim_history::wording::{Reason, Sentence};
use asgsim_history::{Activity, DesiredChange, Effect, History, Why};
use asgsim_scenario::{Choice, Command, Health, InstanceId, InstanceKeys, Span, State, Target, Time};
use jiff::Timestamp;

use super::moves::{self, Batch, Move};
use crate::notes::some_of;
use crate::plan::Step;

/// The longest that the run can take over what an action starts.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    /// Until the group has begun its launches or terminations.
    pub to_act: Span,
    /// From then until a new instance is in service.
    pub to_serve: Span,
    /// Until an instance is in Standby, or detached.
    pub to_withdraw: Span,
}

pub(super) struct Script {
    pub steps: Vec<Step>,
    /// The least and the greatest desired capacity.
    pub sizes: (u32, u32),
}

pub(super) fn write(history: &History, fleet: &[InstanceKeys], pace: Pace) -> Script {
    let in_standby = |keys: &&InstanceKeys| keys.state == Some(State::Standby);
    let held = (fleet.len() - fleet.iter().filter(in_standby).count()) as u32;
    let known = |keys: &InstanceKeys| (keys.id.clone(), Counterpart { id: keys.id.clone(), settled: Time::ZERO });
    let mut writer = Writer {
        history,
        pace,
        script: Script { steps: Vec::new(), sizes: (held, held) },
        held,
        counted: fleet.iter().filter(|keys| !in_standby(keys)).map(known).collect(),
        aside: fleet.iter().filter(in_standby).map(|keys| (keys.id.clone(), Aside::Standby(known(keys).1))).collect(),
        used: fleet.iter().map(|keys| keys.id.clone()).collect(),
        launched: 0,
        joining: VecDeque::new(),
        grown_by: Time::ZERO,
        shrunk_by: Time::ZERO,
        failures_gone_by: Time::ZERO,
    };
    for next in moves::of(history) {
        match next {
            Move::Launch(batch) => writer.launch(&batch),
            Move::ScaleIn(batch) => writer.scale_in(&batch),
            Move::Remove { instance, effect, activity, replacement } => {
                writer.remove(instance, effect, activity, replacement)
            }
            Move::Rejoin { instance, effect, activity } => writer.rejoin(instance, effect, activity),
        }
    }
    writer.script
}

struct Writer<'a> {
    history: &'a History,
    pace: Pace,
    script: Script,
    /// The run's desired capacity.
    held: u32,
    /// The real instances whose counterparts in the run are certain. Once the run has chosen a victim by itself, which
    /// may not be the real one, none that it could have chosen is.
    counted: BTreeMap<InstanceId, Counterpart>,
    aside: BTreeMap<InstanceId, Aside>,
    /// The ids that a launch passes over.
    used: BTreeSet<InstanceId>,
    /// The number in the last launch's id.
    launched: u64,
    /// When each instance that may still be on its way into service is sure to be there, in order.
    joining: VecDeque<Time>,
    /// When the group is sure to have made the launches, and the terminations, that the steps so far call for. An action
    /// in the other direction waits until then, or the two would cancel out.
    grown_by: Time,
    shrunk_by: Time,
    failures_gone_by: Time,
}

/// An instance of the run.
#[derive(Clone)]
struct Counterpart {
    id: InstanceId,
    /// When it is sure to have reached the state that the steps so far lead it to.
    settled: Time,
}

/// What stands in the run for a real instance that is in Standby or detached.
enum Aside {
    Standby(Counterpart),
    Detached(Counterpart),
    /// Another instance has left the group in its place, and a new machine will join when it comes back.
    Gone,
}

impl Writer<'_> {
    fn launch(&mut self, batch: &Batch<'_>) {
        let at = self.time_for(batch.time()).max(self.shrunk_by);
        self.hold(self.held + batch.instances.len() as u32);
        self.set_desired(at, batch.about("launched"));
        batch.instances.iter().for_each(|instance| self.expect_launch(at, instance));
    }

    fn scale_in(&mut self, batch: &Batch<'_>) {
        let count = batch.instances.len() as u32;
        let at = self.once_in_service(self.time_for(batch.time()).max(self.grown_by), count);
        self.hold(self.held.saturating_sub(count));
        self.set_desired(at, batch.about("terminated"));
        self.shrunk_by = at + self.pace.to_act;
        self.counted.clear();
    }

    fn remove(&mut self, instance: &InstanceId, effect: Effect, activity: &Activity, replacement: Option<&InstanceId>) {
        let why = about_activity(activity);
        let mut at = self.time_for(activity.start);
        if let Some(Aside::Standby(counterpart)) = self.aside.remove(instance) {
            let command = terminate(counterpart.id.into(), false);
            self.script.steps.push(Step::new(at.max(counterpart.settled), why, command));
            // It was no part of the capacity, so a launch that follows it is no replacement.
            let batch = replacement.map(|id| Batch { first: activity, change: None, instances: vec![id] });
            return batch.iter().for_each(|batch| self.launch(batch));
        }
        at = at.max(if replacement.is_some() { self.shrunk_by } else { self.grown_by });
        let (counterpart, is_failure) = (self.counted.remove(instance), is_failure(activity.why()));
        at = match &counterpart {
            Some(counterpart) => at.max(counterpart.settled),
            // A fault at random passes over instances that have failed. A call does not, so it waits until they have left.
            None => self.once_in_service(if is_failure { at } else { at.max(self.failures_gone_by) }, 1),
        };
        let target = counterpart.as_ref().map_or(Target::Any(Choice::Random), |it| it.id.clone().into());
        let decrements = replacement.is_none();
        let withdrawn = counterpart.clone().map(|it| Counterpart { settled: at + self.pace.to_withdraw, ..it });
        let (instance_ids, should_decrement_desired_capacity) = (vec![target.clone()], Some(decrements));
        let command = match (effect, withdrawn) {
            (Effect::Terminate, _) => match activity.why() {
                Why::TakenOut(reason) if is_failure => fault(reason, target),
                _ => terminate(target, decrements),
            },
            (Effect::EnterStandby, Some(withdrawn)) => {
                self.aside.insert(instance.clone(), Aside::Standby(withdrawn));
                Command::EnterStandby { instance_ids, should_decrement_desired_capacity }
            }
            (_, withdrawn) => {
                self.aside.insert(instance.clone(), withdrawn.map_or(Aside::Gone, Aside::Detached));
                Command::DetachInstances { instance_ids, should_decrement_desired_capacity, lifecycle_hook: false }
            }
        };
        if is_failure {
            self.failures_gone_by = at + self.pace.to_act;
        }
        self.script.steps.push(Step::new(at, why, command));
        if counterpart.is_none() {
            self.counted.clear();
        }
        match replacement {
            Some(replacement) => self.expect_launch(at, replacement),
            None => {
                self.hold(self.held.saturating_sub(1));
                self.shrunk_by = at + self.pace.to_act;
                if is_failure {
                    self.set_desired(at, "No launch replaced it at once.".into());
                }
            }
        }
    }

    fn rejoin(&mut self, instance: &InstanceId, effect: Effect, activity: &Activity) {
        let at = self.time_for(activity.start).max(self.shrunk_by);
        let attach = |id: &InstanceId| Command::AttachInstances {
            instance_ids: vec![id.clone()],
            entrusted: false,
            lifecycle_hook: false,
        };
        let (at, command, id) = match self.aside.remove(instance) {
            Some(Aside::Standby(Counterpart { id, settled })) if effect == Effect::ExitStandby => {
                (at.max(settled), Command::ExitStandby { instance_ids: vec![id.clone().into()] }, id)
            }
            Some(Aside::Detached(Counterpart { id, settled })) => (at.max(settled), attach(&id), id),
            _ => {
                let id = format!("attached-{}", self.script.steps.len() + 1).as_str().into();
                (at, attach(&id), id)
            }
        };
        self.hold(self.held + 1);
        self.script.steps.push(Step::new(at, about_activity(activity), command));
        self.expect_in_service(at, instance, id);
    }

    fn expect_launch(&mut self, at: Time, instance: &InstanceId) {
        let ids = (self.launched + 1..).map(|number| (number, InstanceId::from(format!("i-{number}").as_str())));
        let (number, id) = ids.into_iter().find(|(_, id)| !self.used.contains(id)).expect("only so many ids are used");
        (self.launched, self.grown_by) = (number, at + self.pace.to_act);
        self.expect_in_service(at, instance, id);
    }

    fn expect_in_service(&mut self, at: Time, instance: &InstanceId, id: InstanceId) {
        let settled = at + self.pace.to_act + self.pace.to_serve;
        self.joining.push_back(settled);
        self.counted.insert(instance.clone(), Counterpart { id, settled });
    }

    /// The first time from `at` by which so many instances are sure to be in service.
    fn once_in_service(&mut self, mut at: Time, count: u32) -> Time {
        let is_short = |joining: &VecDeque<Time>| (self.held as usize).saturating_sub(joining.len()) < count as usize;
        while let Some(&settled) = self.joining.front().filter(|settled| **settled <= at || is_short(&self.joining)) {
            at = at.max(settled);
            self.joining.pop_front();
        }
        at
    }

    /// A date as the time of the next action, which comes after all the earlier ones.
    fn time_for(&self, date: Timestamp) -> Time {
        let last = self.script.steps.last().map_or(Time::ZERO, |step| step.action.at);
        self.history.time(date).floor_to(Span::SECOND).max(last)
    }

    fn hold(&mut self, capacity: u32) {
        let (least, most) = self.script.sizes;
        (self.held, self.script.sizes) = (capacity, (least.min(capacity), most.max(capacity)));
    }

    fn set_desired(&mut self, at: Time, why: String) {
        let command = Command::SetDesiredCapacity { desired_capacity: self.held, honor_cooldown: false };
        self.script.steps.push(Step::new(at, why, command));
    }
}

impl Batch<'_> {
    fn time(&self) -> Timestamp {
        self.change.map(|change| change.at).or(self.first.decided()).unwrap_or(self.first.start)
    }

    fn about(&self, verb: &str) -> String {
        let cause = match self.change {
            Some(DesiredChange { at, from, to, trigger: Some(trigger), .. }) => {
                format!("At {at:.0} {trigger}, from {from} to {to}.")
            }
            _ => cause_in_brief(self.first),
        };
        format!("{cause} The group {verb} {}.", some_of(&self.instances))
    }
}

fn about_activity(activity: &Activity) -> String {
    format!("{} {}.", cause_in_brief(activity), activity.description)
}

/// The sentence of an activity's cause that tells of the group's decision.
fn cause_in_brief(activity: &Activity) -> String {
    let statements = activity.cause.statements();
    let decision = statements.iter().find(|it| !matches!(it.sentence, Sentence::Desired { .. })).or(statements.first());
    decision.map_or_else(|| format!("At {:.0}, with no cause given.", activity.start), ToString::to_string)
}

fn is_failure(why: Why<'_>) -> bool {
    matches!(why, Why::TakenOut(reason) if reason.is_unhealthy() || *reason == Reason::SpotNotice)
}

/// The fault that has the group take an instance out at once, for this reason.
fn fault(reason: &Reason, instance_id: Target) -> Command {
    match reason {
        Reason::NotRunning => Command::CrashInstance { instance_id },
        Reason::SpotNotice => Command::SpotInterruption { instance_id },
        _ => Command::SetInstanceHealth {
            instance_id,
            health_status: Health::Unhealthy,
            should_respect_grace_period: Some(false),
        },
    }
}

fn terminate(instance_id: Target, decrements: bool) -> Command {
    Command::TerminateInstanceInAutoScalingGroup { instance_id, should_decrement_desired_capacity: Some(decrements) }
}
