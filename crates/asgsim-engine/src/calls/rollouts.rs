//! Calls that start, cancel and undo an instance refresh, and that update a stack.

use asgsim_scenario::{DesiredConfiguration, RefreshPreferences, UpdateMethod, UpdateStack, Version};

use super::{Answer, Call, Plan, require};
use crate::RefusalCode;
use crate::event::RolloutStatus;
use crate::kubernetes::Kubernetes;
use crate::order::{Order, RolloutOrder};

impl Call<'_> {
    pub(super) fn start_refresh(
        &self,
        preferences: &RefreshPreferences,
        desired: Option<&DesiredConfiguration>,
    ) -> Plan {
        self.require_no_rollout()?;
        require!(
            !preferences.auto_rollback || self.has_fixed_source(),
            "A rollback needs the group to name a numbered template version."
        );
        if let Some(desired) = desired {
            self.settings.group().updated(&desired.keys()).check(self.settings.dialect().provider)?;
        }
        Ok(vec![Order::rollout(RolloutOrder::Start(Box::new(preferences.clone()), desired.cloned().map(Box::new)))])
    }

    pub(super) fn cancel_refresh(&self, waits: bool) -> Plan {
        self.require_refresh(&[RolloutStatus::InProgress, RolloutStatus::Baking, RolloutStatus::RollbackInProgress])?;
        Ok(vec![Order::rollout(RolloutOrder::Cancel { waits })])
    }

    pub(super) fn roll_back_refresh(&self) -> Plan {
        self.require_refresh(&[RolloutStatus::InProgress, RolloutStatus::Baking])?;
        require!(
            self.view.group.rollout().has_desired_configuration() && self.has_fixed_source(),
            RefusalCode::IrreversibleInstanceRefresh,
            "A rollback needs a refresh with a desired configuration, and the group to name a numbered template version."
        );
        Ok(vec![Order::rollout(RolloutOrder::RollBack)])
    }

    pub(super) fn update_stack(&self, update: &UpdateStack) -> Plan {
        self.require_no_rollout()?;
        let (group, source) = (self.settings.group(), update.launch_source());
        // Terraform also replaces a group that is tainted, as after an apply that failed.
        let has_change = source.is_none() || source != group.launch_source() || update.terraform.is_some();
        require!(has_change, "No updates are to be performed.");
        if update.destroys_first() && update.deletes_by_force() {
            self.require_deletable(true)?;
        }
        if let UpdateMethod::Rolling(rolling) = update.method()
            && let Some(refusal) = rolling.refusal(group.max_size)
        {
            return Err(format!("{refusal}.").into());
        }
        Ok(vec![Order::rollout(RolloutOrder::UpdateStack(Box::new(update.clone())))])
    }

    /// A group has one rollout at a time, of whatever kind.
    pub(super) fn require_no_rollout(&self) -> Answer {
        let rollout = self.view.group.rollout();
        require!(
            rollout.status().is_none(),
            RefusalCode::InstanceRefreshInProgress,
            "An instance refresh is already under way."
        );
        require!(!rollout.is_under_way(), RefusalCode::ResourceInUse, "The stack is being updated.");
        require!(
            !self.kubernetes().is_ok_and(Kubernetes::is_updating),
            RefusalCode::ResourceInUse,
            "The node group is being updated."
        );
        Ok(())
    }

    /// `$Latest` and `$Default` may no longer mean what the group ran before.
    fn has_fixed_source(&self) -> bool {
        self.settings
            .group()
            .launch_template
            .as_ref()
            .is_none_or(|template| matches!(template.version, Version::Number(_)))
    }

    fn require_refresh(&self, statuses: &[RolloutStatus]) -> Answer {
        require!(
            self.view.group.rollout().status().is_some_and(|status| statuses.contains(&status)),
            RefusalCode::ActiveInstanceRefreshNotFound,
            "No instance refresh is under way that this call applies to."
        );
        Ok(())
    }
}
