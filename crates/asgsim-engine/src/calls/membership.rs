//! Calls that bring instances into the group, or take them out of it, by hand.

use asgsim_scenario::{HookContext, InstanceId, Process, RemovePolicy, State, Target};

use super::{Answer, Call, Plan, for_each, require};
use crate::RefusalCode;
use crate::event::{Cause, DesiredCause};
use crate::keys::Key;
use crate::order::{FleetOrder, InstanceOrder, Order};

/// How many instances one call can move into or out of the group or Standby.
pub(super) const MOST_MOVED: usize = 20;

impl Call<'_> {
    pub(super) fn attach_instances(&self, ids: &[InstanceId], entrusted: bool, through_hooks: bool) -> Plan {
        require!((1..=MOST_MOVED).contains(&ids.len()), "The call takes from 1 to {MOST_MOVED} instances.");
        self.require_launches()?;
        let mut weight = 0;
        for (index, id) in ids.iter().enumerate() {
            require!(!ids[..index].contains(id), "The instance {id} is named twice.");
            weight += self.attachable_weight(id)?;
        }
        self.require_nothing_exclusive()?;
        let (total, max) = (self.fleet.totals().capacity as i64 + weight, self.settings.group().max_size);
        let fits = total <= max.into() || !self.settings.dialect().limits_manual_changes;
        require!(fits, "The call would make the capacity {total}, and `max_size` is {max}.");
        let attach = |id: &InstanceId| Order::Fleet(FleetOrder::Attach { id: id.clone(), entrusted, through_hooks });
        Ok([self.shift_desired(weight)?].into_iter().chain(ids.iter().map(attach)).collect())
    }

    /// The weight that a machine would bring, if it can be attached. An id never seen is a machine from outside.
    fn attachable_weight(&self, id: &InstanceId) -> Answer<i64> {
        let Some(key) = self.fleet.find(id) else {
            require!(!self.fleet.has_used(id), "The instance {id} is not running.");
            return Ok(1);
        };
        let instance = &self.fleet[key];
        require!(instance.state() == State::Detached, "The instance {id} is already part of the group.");
        require!(instance.is_running(), "The instance {id} is not running.");
        let is_in_a_zone = self.settings.enabled_zones().contains(&instance.status.zone);
        require!(is_in_a_zone, "The instance {id} is not in one of the group's zones.");
        Ok(instance.status.weight.into())
    }

    pub(super) fn detach_instances(&self, targets: &[Target], decrement: bool, through_hooks: bool) -> Plan {
        let keys = self.resolve_all(targets, MOST_MOVED, RefusalCode::ValidationError)?;
        let is_retained = |key: &Key| !decrement && self.fleet[*key].state() == State::TerminatingRetained;
        let others: Vec<_> = keys.iter().copied().filter(|key| !is_retained(key)).collect();
        self.require_states(&others, &[State::InService, State::Standby])?;
        self.require_removable(&keys)?;
        let shift = decrement.then(|| self.shift_desired(-self.weight_of(&keys))).transpose()?;
        Ok(for_each(shift, keys, InstanceOrder::Detach { through_hooks }))
    }

    pub(super) fn remove_instances(
        &self,
        targets: &[Target],
        decrease: bool,
        policy: RemovePolicy,
        hooks: &HookContext,
    ) -> Plan {
        let keys = self.resolve_all(targets, MOST_MOVED, RefusalCode::ValidationError)?;
        self.require_states(&keys, &[State::InService, State::EnteringStandby, State::Standby, State::Stopped])?;
        for name in &hooks.ignored_lifecycle_hook_ids {
            require!(self.settings.hooks().find(name).is_some(), "The group has no lifecycle hook named {name}.");
        }
        self.require_removable(&keys)?;
        let shift = decrease.then(|| self.shift_desired(-self.counted_weight_of(&keys))).transpose()?;
        let order = InstanceOrder::Remove { reused: policy == RemovePolicy::Recycle, hooks: Box::new(hooks.clone()) };
        Ok(for_each(shift, keys, order))
    }

    pub(super) fn terminate_in_group(&self, target: &Target, decrement: bool) -> Plan {
        let key = self.resolve_one(target).map_err(|refusal| match target {
            Target::Id(id) => format!("Instance Id not found - No managed instance found for instance ID: {id}").into(),
            Target::Any(_) => refusal,
        })?;
        let (state, group) = (self.fleet[key].state(), self.settings.group());
        require!(
            !self.fleet[key].status.is_terminating() && state != State::Detaching,
            RefusalCode::ScalingActivityInProgress,
            "The instance {} is already leaving the group.",
            self.fleet[key].id
        );
        self.require_removable(&[key])?;
        let mut shift = None;
        if decrement && state != State::Stopped && !self.fleet[key].status.superseded {
            require!(!state.is_retained(), "A retained instance is not part of the desired capacity.");
            require!(!state.is_pooled(), "An instance in the warm pool is not part of the desired capacity.");
            let min = group.min_size;
            require!(
                group.desired_capacity > min,
                "Currently, desiredSize equals minSize ({min}). Lower `min_size`, or let a replacement launch."
            );
            shift = Some(self.shift_desired(-self.weight_of(&[key]))?);
        }
        Ok(for_each(shift, [key], InstanceOrder::Terminate(Cause::User)))
    }

    /// Refuses to take these instances out by hand, if the provider would.
    fn require_removable(&self, keys: &[Key]) -> Answer {
        self.require_nothing_exclusive()?;
        if self.settings.dialect().limits_manual_changes {
            require!(
                !self.settings.suspends(Process::ScaleIn),
                "No instance can be removed while ScaleIn is suspended."
            );
            let (taken, min) = (self.counted_weight_of(keys), self.settings.group().min_size);
            let left = self.fleet.totals().capacity as i64 - taken;
            require!(taken == 0 || left >= min.into(), "The call would leave {left}, and `min_size` is {min}.");
        }
        Ok(())
    }

    pub(super) fn require_launches(&self) -> Answer {
        require!(
            !self.settings.suspends(Process::Launch),
            "No instance can join the group while launches are suspended."
        );
        Ok(())
    }

    /// Superseded instances count as weight 0, since it is their own group's desired capacity that they would move.
    pub(super) fn weight_of(&self, keys: &[Key]) -> i64 {
        let statuses = keys.iter().map(|key| &self.fleet[*key].status);
        statuses.filter(|status| !status.superseded).map(|status| i64::from(status.weight)).sum()
    }

    /// The part of that which counts toward the desired capacity now.
    fn counted_weight_of(&self, keys: &[Key]) -> i64 {
        let statuses = keys.iter().map(|key| &self.fleet[*key].status);
        statuses
            .filter(|status| self.settings.dialect().counts(status.state))
            .map(|status| i64::from(status.weight))
            .sum()
    }

    /// Moves the desired capacity, if that keeps it within its bounds.
    pub(super) fn shift_desired(&self, change: i64) -> Answer<Order> {
        let group = self.settings.group();
        let (min, max, desired) = (group.min_size, group.max_size, group.desired_capacity);
        let shifted = i64::from(desired) + change;
        require!(
            (min.into()..=max.into()).contains(&shifted),
            "AutoScalingGroup {} has min-size={min}, max-size={max}, and desired-size={desired}. The call would make \
             that {shifted}.",
            group.name
        );
        Ok(Order::set_desired(shifted as u32, DesiredCause::User, self.caller.name().as_ref()))
    }
}
