//! The sentences in which an activity gives its cause.

use std::collections::BTreeMap;

use asgsim_engine::event::{AlarmState, Cause, DesiredCause, HealthCause, SpotPhase, StateChange};
use asgsim_engine::{ById, Event, EventKind};
use asgsim_kernel::Time;
use asgsim_scenario::{Name, Provider, Scenario, Zone};

use super::account::Account;
use super::activities::Kind;

const MAX_CAUSE_CHARS: usize = 1023;
const DIFFERENCE: &str = "a difference between desired and actual capacity";

pub struct Causes {
    account: Account,
    members: ById<Member>,
    capacity: u64,
    /// The instances that count, in each zone that the group launches in or has any in.
    zones: BTreeMap<Zone, u64>,
    alarms: Vec<Alarm>,
    bounds: (u32, u32),
    desired: u32,
    /// The desired capacity before the call that is being carried out.
    before_call: u32,
    /// What last changed the desired capacity, until the group has caught up with it.
    trigger: Option<String>,
}

struct Alarm {
    name: Name,
    policy: Name,
    is_on: bool,
}

#[derive(Default)]
struct Member {
    weight: u64,
    counts: bool,
    health_reason: Option<&'static str>,
}

impl Causes {
    pub fn new(scenario: &Scenario) -> Self {
        let alarms = scenario.scaling_policies.iter().flat_map(|policy| {
            policy.alarms().map(|alarm| Alarm { name: alarm.name.clone(), policy: policy.name.clone(), is_on: false })
        });
        Self {
            account: Account::new(scenario),
            members: ById::default(),
            capacity: 0,
            zones: BTreeMap::new(),
            alarms: alarms.collect(),
            bounds: (0, 0),
            desired: 0,
            before_call: 0,
            trigger: None,
        }
    }

    #[cfg(test)]
    pub fn remembered(&self) -> usize {
        self.members.len()
    }

    pub fn observe(&mut self, event: &Event) {
        let member = event.kind.instance().and_then(|id| self.members.get_mut(id));
        match (&event.kind, member) {
            (EventKind::Group(settings), _) => {
                self.bounds = (settings.min_size, settings.max_size);
                self.zones.retain(|_, count| *count > 0);
                settings.availability_zones.iter().for_each(|zone| _ = self.zones.entry(zone.clone()).or_default());
            }
            (EventKind::Alarm { name, to }, _) => {
                let named = self.alarms.iter_mut().filter(|alarm| alarm.name == *name);
                named.for_each(|alarm| alarm.is_on = *to == AlarmState::Alarm);
            }
            (EventKind::Action { .. }, _) => self.before_call = self.desired,
            (EventKind::Desired { to, cause, by }, _) => {
                self.trigger = Some(self.at(event.t, &self.change_of_desired(*to, *cause, by.as_ref())));
                self.desired = *to;
            }
            (EventKind::State(change), _) => self.count(change),
            (EventKind::Weight { to, .. }, Some(member)) => {
                if member.counts {
                    self.capacity = self.capacity - member.weight + u64::from(*to);
                }
                member.weight = (*to).into();
            }
            (EventKind::Health { cause, .. }, Some(member)) => member.health_reason = Some(health_reason(*cause)),
            (EventKind::Spot { phase: SpotPhase::Notice, .. }, Some(member)) => {
                member.health_reason = Some("an EC2 Spot Instance interruption notice");
            }
            _ => {}
        }
    }

    fn count(&mut self, change: &StateChange) {
        let weight = self.weight_of(change);
        let member = self.members.entry(change.instance.clone()).or_default();
        let counted = std::mem::replace(&mut member.counts, change.to.counts(Provider::Aws));
        member.weight = weight;
        self.capacity = self.capacity + weight * u64::from(member.counts) - weight * u64::from(counted);
        let in_zone = self.zones.entry(change.zone.clone()).or_default();
        *in_zone = *in_zone + u64::from(member.counts) - u64::from(counted);
        if change.to.is_gone() {
            self.members.swap_remove(&change.instance);
        }
        if self.capacity == u64::from(self.desired) {
            self.trigger = None;
        }
    }

    fn weight_of(&self, change: &StateChange) -> u64 {
        let known = self.members.get(&change.instance).map(|member| member.weight);
        known.or(change.details.as_ref().map(|details| details.weight.into())).unwrap_or(1)
    }

    fn change_of_desired(&self, to: u32, cause: DesiredCause, by: Option<&Name>) -> String {
        let (min, max) = self.bounds;
        let update = format!("update of AutoScalingGroup constraints to min: {min}, max: {max}, desired: {to}");
        let what = match (cause, by) {
            (DesiredCause::Start, _) => "a user request created an AutoScalingGroup".into(),
            (DesiredCause::Policy, Some(policy)) => {
                match self.alarms.iter().find(|alarm| alarm.is_on && alarm.policy == *policy) {
                    Some(Alarm { name, .. }) => {
                        format!("a monitor alarm {name} in state ALARM triggered policy {policy}")
                    }
                    None => format!("a user request executed policy {policy}"),
                }
            }
            (DesiredCause::Schedule, _) => format!("a scheduled action {update}"),
            _ => format!("a user request {update}"),
        };
        format!("{what} changing the desired capacity from {} to {to}", self.desired)
    }

    /// The cause of the activity that a change begins. It is asked before that change is observed.
    pub fn of(&self, t: Time, kind: Kind, change: &StateChange) -> String {
        let (id, from, weight) = (&change.instance, self.capacity, self.weight_of(change));
        let taken_out = |why: &str| format!("an instance was taken out of service in response to {why}");
        let health_reason = self.members.get(id).and_then(|member| member.health_reason);
        let sentence = match (kind, change.cause) {
            (Kind::EnterStandby, _) => self.by_request(&format!("instance {id} was moved to standby")),
            (Kind::ExitStandby, _) => self.by_request(&format!("instance {id} was moved out of standby")),
            (Kind::Attach, _) => self.by_request(&format!("instance {id} was attached")),
            (Kind::Detach, _) => self.by_request(&format!("instance {id} was detached")),
            (Kind::Terminate, Some(Cause::User)) => self.by_request(&format!("instance {id} was taken out of service")),
            (Kind::Launch, Some(Cause::ScaleOut)) => return self.after_trigger(t, &[&started(from, from + weight)]),
            (Kind::Terminate, Some(Cause::ScaleIn)) => {
                let why =
                    format!("{DIFFERENCE}, shrinking the capacity from {from} to {}", from.saturating_sub(weight));
                return self
                    .after_trigger(t, &[&taken_out(&why), &format!("instance {id} was selected for termination")]);
            }
            (Kind::Launch, Some(Cause::ZoneRebalance)) => self.imbalance(),
            (Kind::Launch, Some(cause)) => format!("an instance was launched in response to {}", reason(cause)),
            (_, Some(cause @ (Cause::Unhealthy | Cause::CapacityRebalance))) => {
                taken_out(health_reason.unwrap_or(reason(cause)))
            }
            (_, Some(cause)) => taken_out(reason(cause)),
            (_, None) => format!("instance {id} was {} when the run began", change.to),
        };
        self.at(t, &sentence)
    }

    pub fn of_failed_launch(&self, t: Time) -> String {
        self.after_trigger(t, &[&started(self.capacity, self.capacity + 1)])
    }

    pub fn of_blocked_scale_in(&self, t: Time) -> String {
        self.after_trigger(t, &["group reached equilibrium"])
    }

    fn imbalance(&self) -> String {
        let zones = self.zones.keys().map(Zone::as_str).collect::<Vec<_>>().join(" ");
        let counts = self.zones.values().map(u64::to_string).collect::<Vec<_>>().join(" ");
        format!(
            "availability zones {zones} had {counts} instances respectively. An instance was launched to aid in \
             balancing the group's zones"
        )
    }

    fn by_request(&self, what: &str) -> String {
        let (from, to) = (self.before_call, self.desired);
        let way = if to < from { "shrinking" } else { "increasing" };
        let change = if to == from { String::new() } else { format!(", {way} the capacity from {from} to {to}") };
        format!("{what} in response to a user request{change}")
    }

    fn at(&self, t: Time, sentence: &str) -> String {
        format!("At {} {sentence}.", self.account.short_date(t))
    }

    fn after_trigger(&self, t: Time, sentences: &[&str]) -> String {
        let all: Vec<_> = self.trigger.iter().cloned().chain(sentences.iter().map(|it| self.at(t, it))).collect();
        all.join("  ").chars().take(MAX_CAUSE_CHARS).collect()
    }
}

fn started(from: u64, to: u64) -> String {
    format!("an instance was started in response to {DIFFERENCE}, increasing the capacity from {from} to {to}")
}

fn health_reason(cause: HealthCause) -> &'static str {
    match cause {
        HealthCause::NotRunning => "an EC2 health check indicating it has been terminated or stopped",
        HealthCause::StatusCheck => "an EC2 instance status check failure",
        HealthCause::LoadBalancer => "an ELB system health check failure",
        _ => "a user health-check",
    }
}

fn reason(cause: Cause) -> &'static str {
    match cause {
        Cause::Unhealthy => "an unhealthy instance needing to be replaced",
        Cause::CapacityRebalance => "an EC2 instance rebalance recommendation",
        Cause::LaunchAbandoned => "a launch failure",
        Cause::ZoneRebalance => "an imbalance between the group's zones",
        Cause::InstanceRefresh => "an instance refresh",
        Cause::MaxLifetime => "the maximum instance lifetime",
        Cause::GroupDeleted => "the deletion of the group",
        _ => DIFFERENCE,
    }
}
