//! The actions that make a run launch and terminate as a history did.
//!
//! The run's desired capacity is the number of instances that the group went on to hold. That is the real desired
//! capacity, except while a refresh or a rebalance has launched ahead. Where the group could not follow a change, the run
//! makes the change with a process suspended.

use asgsim_history::wording::{Reason, Sentence};
use asgsim_history::{Activity, DesiredChange, Effect, History, Settings, Status, Why};
use asgsim_scenario::*;
use jiff::Timestamp;

use super::counterparts::{Aside, Counterpart, Counterparts};
use super::moves::{self, Batch, Instance, Move, Removal};
use crate::notes::some_of;
use crate::plan::Step;

/// The longest that the run can take over what an action starts.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    /// Until the group has begun its launches or terminations.
    pub to_act: Span,
    /// From then until a new instance is in service, or waits for an action to let it in.
    pub to_serve: Span,
    /// Until an instance is in Standby, or detached.
    pub to_withdraw: Span,
}

pub(super) struct Script {
    pub steps: Vec<Step>,
    pub least_desired: u32,
    pub most_desired: u32,
}

/// The script for a run that starts with `fleet`. If there is a `scripted_hook`, actions end its waits.
pub(super) fn write(
    history: &History,
    settings: &Settings,
    fleet: &[InstanceKeys],
    scripted_hook: Option<&Name>,
    pace: Pace,
) -> Script {
    let held = history.fleet.capacity();
    let mut writer = Writer {
        history,
        settings,
        scripted_hook,
        pace,
        script: Script { steps: Vec::new(), least_desired: held, most_desired: held },
        admissions: Vec::new(),
        held,
        stall: None,
        counterparts: Counterparts::of(fleet),
        grown_by: Time::ZERO,
        shrunk_by: Time::ZERO,
        failures_gone_by: Time::ZERO,
    };
    for next in moves::of(history) {
        match next {
            Move::Launch(batch) => writer.launch(&batch),
            Move::ScaleIn(batch) => writer.scale_in(&batch),
            Move::Remove(removal) => writer.remove(&removal),
            Move::Rejoin(instance) => writer.rejoin(instance),
            Move::Stall { activity, desired, change } => writer.stall(activity, desired, change),
        }
    }
    writer.script.steps.append(&mut writer.admissions);
    writer.script.steps.sort_by_key(|step| step.action.at);
    writer.script
}

struct Writer<'a> {
    history: &'a History,
    settings: &'a Settings,
    scripted_hook: Option<&'a Name>,
    pace: Pace,
    script: Script,
    /// The actions that let new instances in. They hold no other action up.
    admissions: Vec<Step>,
    /// How many instances the run holds, once it has followed the actions so far.
    held: u32,
    stall: Option<Stall>,
    counterparts: Counterparts,
    /// When the group is sure to have made the launches that the actions so far call for. An action in the other
    /// direction waits until then, or the two would cancel out.
    grown_by: Time,
    /// The same for its terminations.
    shrunk_by: Time,
    /// When it is sure to have taken out every instance that has failed.
    failures_gone_by: Time,
}

/// A desired capacity that a suspended process keeps the run from following.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stall {
    process: Process,
    desired: u32,
    held: u32,
}

impl Writer<'_> {
    fn launch(&mut self, batch: &Batch<'_>) {
        let at = self.time_for(batch.time()).max(self.shrunk_by);
        self.held += batch.instances.len() as u32;
        self.set_desired(at, batch.about("launched"), self.held);
        batch.instances.iter().for_each(|instance| self.expect_launch(at, *instance));
    }

    fn scale_in(&mut self, batch: &Batch<'_>) {
        let count = batch.instances.len() as u32;
        let at = self.counterparts.once_in_service(self.time_for(batch.time()).max(self.grown_by), count, self.held);
        self.held = self.held.saturating_sub(count);
        self.set_desired(at, batch.about("terminated"), self.held);
        self.shrunk_by = at + self.pace.to_act;
        self.counterparts.forget_those_in_service();
    }

    fn remove(&mut self, &Removal { instance, replacement }: &Removal<'_>) {
        let (activity, decrements) = (instance.activity, replacement.is_none());
        let at = self.time_for(activity.start).max(if decrements { self.grown_by } else { self.shrunk_by });
        let (at, command) = match self.counterparts.take_aside(instance.id) {
            Some(Aside::Standby(Counterpart { id, settled })) => {
                self.add(at.max(settled), about_activity(activity), terminate(id.into(), false));
                // It was no part of the capacity, so a launch that follows it is no replacement.
                if let Some(launch) = replacement {
                    self.launch(&Batch { change: None, instances: vec![launch] });
                }
                return;
            }
            Some(Aside::Unadmitted(Counterpart { id, settled })) => {
                (at.max(settled), self.end_wait(id, HookResult::Abandon))
            }
            Some(Aside::Detached(_)) | None => self.removal_from_service(at, instance, decrements),
        };
        let is_decrementing_call = matches!(command, Command::TerminateInstanceInAutoScalingGroup { .. })
            || instance.effect != Effect::Terminate;
        self.add(at, about_activity(activity), command);
        if let Some(replacement) = replacement {
            return self.expect_launch(at, replacement);
        }
        (self.held, self.shrunk_by) = (self.held.saturating_sub(1), at + self.pace.to_act);
        self.note_desired(self.held);
        if !is_decrementing_call {
            self.set_desired(at, "No launch replaced it at once.".into(), self.held);
        }
    }

    /// The command that takes an instance out of service, and the first time from `at` at which it is sure to work.
    fn removal_from_service(&mut self, at: Time, instance: Instance<'_>, decrements: bool) -> (Time, Command) {
        let (counterpart, failure) = (self.counterparts.take_from_service(instance.id), failure(instance.activity));
        let (at, target) = match &counterpart {
            Some(counterpart) => (at.max(counterpart.settled), counterpart.id.clone().into()),
            None => {
                self.counterparts.forget_those_in_service();
                // A fault at random passes over instances that have failed. A call does not, so it waits for them to go.
                let at = if failure.is_some() { at } else { at.max(self.failures_gone_by) };
                (self.counterparts.once_in_service(at, 1, self.held), Target::Any(Choice::Random))
            }
        };
        if let Some(reason) = failure {
            self.failures_gone_by = at + self.pace.to_act;
            return (at, fault(reason, target));
        }
        if instance.effect == Effect::Terminate {
            return (at, terminate(target, decrements));
        }
        let (instance_ids, should_decrement_desired_capacity) = (vec![target], Some(decrements));
        let withdrawn = counterpart.map(|it| Counterpart { settled: at + self.pace.to_withdraw, ..it });
        match withdrawn {
            Some(withdrawn) if instance.effect == Effect::EnterStandby => {
                self.counterparts.set_aside(instance.id, Aside::Standby(withdrawn));
                (at, Command::EnterStandby { instance_ids, should_decrement_desired_capacity })
            }
            // One that is taken at random could not be named to leave Standby, so it is detached instead.
            _ => {
                withdrawn.into_iter().for_each(|it| self.counterparts.set_aside(instance.id, Aside::Detached(it)));
                (
                    at,
                    Command::DetachInstances { instance_ids, should_decrement_desired_capacity, lifecycle_hook: false },
                )
            }
        }
    }

    fn rejoin(&mut self, instance: Instance<'_>) {
        let (at, aside) =
            (self.time_for(instance.activity.start).max(self.shrunk_by), self.counterparts.take_aside(instance.id));
        let leaves_standby = matches!(aside, Some(Aside::Standby(_)));
        let (at, id) = match aside {
            Some(Aside::Standby(it) | Aside::Detached(it)) => (at.max(it.settled), it.id),
            _ => (at, format!("attached-{}", self.script.steps.len() + 1).as_str().into()),
        };
        let command = match leaves_standby {
            true => Command::ExitStandby { instance_ids: vec![id.clone().into()] },
            false => {
                Command::AttachInstances { instance_ids: vec![id.clone()], entrusted: false, lifecycle_hook: false }
            }
        };
        self.add(at, about_activity(instance.activity), command);
        self.held += 1;
        self.note_desired(self.held);
        self.counterparts.put_in_service(instance.id, Counterpart { id, settled: at + self.pace.to_serve });
    }

    /// A launch failed or a scale-in was blocked, so the group stayed away from its `desired` capacity.
    fn stall(&mut self, activity: &Activity, desired: u32, change: Option<&DesiredChange>) {
        let process = if activity.is_failed_launch() { Process::Launch } else { Process::Terminate };
        let stall = Stall { process, desired, held: self.held };
        let is_held_back = if process == Process::Launch { desired > self.held } else { desired < self.held };
        if !is_held_back || self.stall == Some(stall) {
            return;
        }
        let at = self.time_for(change.map_or(activity.start, |change| change.at));
        let at = at.max(self.grown_by).max(self.shrunk_by).max(self.failures_gone_by);
        let why = format!("At {:.0}: {}", activity.start, activity.description.write(activity.message.as_deref()));
        self.set_desired(at, "The desired capacity, which the group could not follow.".into(), desired);
        self.add(at, why, Command::SuspendProcesses { scaling_processes: vec![process] });
        self.stall = Some(stall);
    }

    fn expect_launch(&mut self, at: Time, instance: Instance<'_>) {
        self.grown_by = at + self.pace.to_act;
        let mut counterpart =
            Counterpart { id: self.counterparts.next_id(), settled: self.grown_by + self.pace.to_serve };
        if self.scripted_hook.is_some() {
            let launch = instance.activity;
            if launch.status == Status::Cancelled {
                return self.counterparts.set_aside(instance.id, Aside::Unadmitted(counterpart));
            }
            let admitted = self.history.time(launch.end.unwrap_or(launch.start)) - self.settings.warmup_of(launch);
            counterpart.settled = counterpart.settled.max(admitted.floor_to(Span::SECOND));
            let command = self.end_wait(counterpart.id.clone(), HookResult::Continue);
            self.admissions.push(Step::new(counterpart.settled, format!("{} enters service.", instance.id), command));
            counterpart.settled = counterpart.settled + Span::SECOND;
        }
        self.counterparts.put_in_service(instance.id, counterpart);
    }

    fn end_wait(&self, id: InstanceId, result: HookResult) -> Command {
        Command::CompleteLifecycleAction {
            lifecycle_hook_name: self.scripted_hook.expect("only a scripted hook holds instances back").clone(),
            instance_id: Some(id.into()),
            lifecycle_action_token: None,
            lifecycle_action_result: Some(result),
        }
    }

    /// A date as the time of the next action, which comes after all the earlier ones.
    fn time_for(&self, date: Timestamp) -> Time {
        let last = self.script.steps.last().map_or(Time::ZERO, |step| step.action.at);
        self.history.time(date).floor_to(Span::SECOND).max(last)
    }

    fn note_desired(&mut self, desired: u32) {
        self.script.least_desired = self.script.least_desired.min(desired);
        self.script.most_desired = self.script.most_desired.max(desired);
    }

    fn set_desired(&mut self, at: Time, why: String, desired_capacity: u32) {
        self.note_desired(desired_capacity);
        self.add(at, why, Command::SetDesiredCapacity { desired_capacity, honor_cooldown: false });
    }

    /// Adds an action, and ends any stall with it. The group reacts only once all of an instant's actions are in.
    fn add(&mut self, at: Time, why: String, command: Command) {
        if let Some(Stall { process, held, .. }) = self.stall.take() {
            self.add(
                at,
                "The group moves again.".into(),
                Command::ResumeProcesses { scaling_processes: vec![process] },
            );
            if !matches!(command, Command::SetDesiredCapacity { .. }) {
                self.set_desired(at, "The group resumes from the instances that it has.".into(), held);
            }
        }
        self.script.steps.push(Step::new(at, why, command));
    }
}

impl Batch<'_> {
    fn time(&self) -> Timestamp {
        let first = self.instances[0].activity;
        self.change.map(|change| change.at).or(first.decided()).unwrap_or(first.start)
    }

    fn about(&self, verb: &str) -> String {
        let cause = match self.change {
            Some(DesiredChange { at, from, to, trigger: Some(trigger), .. }) => {
                format!("At {at:.0} {trigger}, from {from} to {to}.")
            }
            _ => cause_in_brief(self.instances[0].activity),
        };
        format!("{cause} The group {verb} {}.", some_of(self.instances.iter().map(|instance| instance.id)))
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

/// What went wrong with an instance, if that is why it was terminated.
fn failure(activity: &Activity) -> Option<&Reason> {
    match activity.instance_if(Effect::Terminate).map(|_| activity.why())? {
        Why::TakenOut(reason) if reason.is_unhealthy() || *reason == Reason::SpotNotice => Some(reason),
        _ => None,
    }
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
