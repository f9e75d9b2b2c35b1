//! Left alone for long enough, a group comes to rest with nothing undone that it is free to do.

use asgsim_engine::EventKind;
use asgsim_engine::event::{
    Cause, DesiredCause, Drainer, Machine, Obstacle, RolloutChange, RolloutKind, RolloutStatus, RunPhase, StateChange,
};
use asgsim_scenario::{CapacityProvider, Health, ManagedScaling, Market, Process, Span, State, Time};

use super::refresh::is_over;
use super::suspension::{to_launch_for, to_terminate_for};
use super::{EventContext, Invariant, Verdict, ensure};
use crate::view::{Member, View};

#[derive(Clone)]
pub(crate) struct Settles {
    quiet: Span,
    /// The last action or failed launch. A hook that fails every launch keeps a group busy for ever.
    last_disturbance: Time,
    /// Whether a custom policy offered nobody when it was last asked.
    custom_policy_blocks: bool,
    disabled: bool,
    /// What the start or the last launch overshot by, as far as that is still there. It stays until the desired
    /// capacity falls, or until there is a whole instance of the heaviest weight to spare.
    overshoot: u64,
    /// Whether the group has had its On-Demand base since its split was set, and no scale-in has had to take it.
    keeps_base: bool,
}

impl Settles {
    pub fn within(quiet: Span) -> Self {
        Self {
            quiet,
            last_disturbance: Time::ZERO,
            custom_policy_blocks: false,
            disabled: false,
            overshoot: 0,
            keeps_base: false,
        }
    }

    fn follow_capacity(&mut self, context: &EventContext<'_>) {
        let view = context.view;
        // One call may move the desired capacity and the fleet in turn, so only a whole instant shows the surplus
        // or the base.
        if self.overshoot == u64::MAX || context.t > view.now {
            self.overshoot = self.overshoot.min(view.surplus());
        }
        self.keeps_base |= (context.t > view.now || context.begins(RunPhase::Started)) && !view.lacks_base(0);
        match context.event {
            EventKind::Desired { to, .. } if *to < view.desired => self.overshoot = 0,
            EventKind::PurchaseSplit { .. } => self.keeps_base = false,
            // The new instance is not in the view yet, so the next event lowers this to the real surplus.
            _ if context.begins(RunPhase::Started) || context.launch().is_some() => self.overshoot = u64::MAX,
            _ if context.scale_in().is_some_and(|(_, member)| member.market == Market::OnDemand) => {
                self.keeps_base = false
            }
            _ => {}
        }
    }

    fn check_capacity(&self, view: &View) -> Verdict {
        let (capacity, desired, surplus) = (view.capacity(), view.desired, view.surplus());
        let may_launch = view.suspended(to_launch_for(Cause::ScaleOut)).is_none();
        let unwanted = if surplus < view.heaviest.into() { surplus.saturating_sub(self.overshoot) } else { surplus };
        // A replacement that has launched ahead keeps its surplus for as long as too little is healthy.
        // So it does while a custom policy offers it nobody, and no event tells of that.
        let is_unhindered = view.serving() == capacity && !view.has_custom_policy();
        let should_remove = is_unhindered
            && (view.offers(Market::Spot, unwanted) || view.offers(Market::OnDemand, view.spare_of_base(unwanted)))
            && may_terminate_for(view, Cause::ScaleIn)
            && !self.custom_policy_blocks;
        let should_launch = capacity < desired.into() && may_launch;
        ensure!(!should_launch && !should_remove, "the group rests at {capacity}, and is free to reach {desired}");
        let lacks_base_needlessly = view.lacks_base(0) && u64::from(view.heaviest_candidate()) > surplus.max(1);
        ensure!(!(lacks_base_needlessly && self.keeps_base && may_launch), "the group rests below its On-Demand base");
        Ok(())
    }
}

impl Invariant for Settles {
    fn name(&self) -> &'static str {
        "settles"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        self.follow_capacity(context);
        match context.event {
            EventKind::Action { action } => {
                self.last_disturbance = context.t;
                self.disabled =
                    *action == "disable-scaling-group" || (self.disabled && *action != "enable-scaling-group");
            }
            EventKind::LaunchFailed { .. }
            | EventKind::Forecast { .. }
            | EventKind::State(StateChange { cause: Some(Cause::LaunchAbandoned | Cause::MaxLifetime), .. }) => {
                self.last_disturbance = context.t;
            }
            // Cluster Autoscaler, a queue scaler, and an update of the node group or the stack, make calls of their own.
            EventKind::Desired { cause: DesiredCause::User, by: Some(_), .. } => self.last_disturbance = context.t,
            EventKind::Drain(drain) if drain.by == Drainer::NodeGroupUpdate => self.last_disturbance = context.t,
            // So does an ECS capacity provider, which also holds an instance for longer than any quiet period.
            EventKind::Desired { by: Some(by), .. } if *by == ManagedScaling::POLICY => {
                self.last_disturbance = context.t
            }
            EventKind::Hook { hook, .. } if *hook == CapacityProvider::HOOK => self.last_disturbance = context.t,
            // A rollback can take as long as the rollout did, and each round of a rolling update two hours.
            EventKind::Rollout(change) if change.to == RolloutStatus::RollbackInProgress || change.round.is_some() => {
                self.last_disturbance = context.t
            }
            // A hook can roll every scale-in back, for ever.
            EventKind::State(StateChange { from: Some(State::RemovingWait), to, .. }) if to.is_in_service() => {
                self.last_disturbance = context.t;
            }
            EventKind::State(StateChange { cause: Some(Cause::ScaleIn), .. }) => self.custom_policy_blocks = false,
            EventKind::Blocked { reason, .. } => self.custom_policy_blocks = *reason == Obstacle::CustomPolicy,
            _ if context.begins(RunPhase::Stopped)
                && !self.disabled
                && context.t >= self.last_disturbance + self.quiet =>
            {
                check_members(context.view)?;
                check_refresh(context.view)?;
                check_stack_update(context.view)?;
                check_pool(context.view)?;
                self.check_capacity(context.view)?;
            }
            _ => {}
        }
        Ok(())
    }
}

fn check_members(view: &View) -> Verdict {
    let checks_machines = view.rules().always_checks_machines && view.suspended(&[Process::HealthCheck]).is_none();
    for (id, member) in view.members() {
        if matches!(member.state, State::Standby | State::Stopped | State::Protected) || member.state.is_retained() {
            continue;
        }
        ensure!(member.state == State::InService || member.state.is_warm(), "{id} is still {}", member.state);
        if member.health == Health::Unhealthy {
            let may_stay = member.superseded || !may_terminate_for(view, Cause::Unhealthy);
            ensure!(may_stay, "{id} is Unhealthy, and still {}", member.state);
        } else if checks_machines && !matches!(member.state, State::WarmedStopped | State::WarmedHibernated) {
            ensure!(member.machine == Machine::Running, "{id} is still Healthy, with its machine {}", member.machine);
        }
    }
    Ok(())
}

fn check_refresh(view: &View) -> Verdict {
    let Some(status) = view.refresh.map(|refresh| refresh.to) else { return Ok(()) };
    ensure!(is_over(status) || !may_terminate_for(view, Cause::InstanceRefresh), "a refresh is still {status}");
    Ok(())
}

/// Only an old group that cannot be emptied keeps a stack update waiting without a limit.
fn check_stack_update(view: &View) -> Verdict {
    let Some(RolloutChange { kind, to, .. }) = view.rollout else { return Ok(()) };
    let is_held = |member: &Member| member.superseded && (member.protected || member.state.is_retained());
    let may_go_on = match kind {
        RolloutKind::ReplacingUpdate => view.members().values().any(is_held),
        RolloutKind::RollingUpdate | RolloutKind::TemplateUpdate => false,
        _ => true,
    };
    ensure!(may_go_on, "a {kind} is still {to}");
    Ok(())
}

fn check_pool(view: &View) -> Verdict {
    let (pooled, size) = (view.pooled(), u64::from(view.pool_size));
    let should_fill = pooled < size && view.suspended(to_launch_for(Cause::WarmPool)).is_none();
    let needed = size + u64::from(view.desired).saturating_sub(view.capacity());
    let should_trim = pooled > needed && may_terminate_for(view, Cause::WarmPool);
    ensure!(!should_fill && !should_trim, "the warm pool rests at {pooled}, and is free to reach {size}");
    Ok(())
}

fn may_terminate_for(view: &View, cause: Cause) -> bool {
    view.suspended(to_terminate_for(cause)).is_none()
}
