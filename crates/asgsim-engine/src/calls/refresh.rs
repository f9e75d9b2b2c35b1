//! Calls that start, cancel and undo an instance refresh.

use asgsim_scenario::{DesiredConfiguration, RefreshPreferences, Version};

use super::{Answer, Call, Plan, require};
use crate::RefusalCode;
use crate::event::RefreshStatus;
use crate::kubernetes::Kubernetes;
use crate::order::{Order, RolloutOrder};

impl Call<'_> {
    pub(super) fn start_refresh(
        &self,
        preferences: &RefreshPreferences,
        desired: Option<&DesiredConfiguration>,
    ) -> Plan {
        require!(
            !self.view.group.rollout().is_under_way(),
            RefusalCode::InstanceRefreshInProgress,
            "An instance refresh is already under way."
        );
        require!(
            !self.kubernetes().is_ok_and(Kubernetes::is_updating),
            RefusalCode::ResourceInUse,
            "The node group is being updated."
        );
        require!(
            !preferences.auto_rollback || self.has_fixed_source(),
            "A rollback needs the group to name a numbered template version."
        );
        Ok(vec![Order::rollout(RolloutOrder::Start(Box::new(preferences.clone()), desired.cloned().map(Box::new)))])
    }

    pub(super) fn cancel_refresh(&self, waits: bool) -> Plan {
        self.require_refresh(&[RefreshStatus::InProgress, RefreshStatus::Baking, RefreshStatus::RollbackInProgress])?;
        Ok(vec![Order::rollout(RolloutOrder::Cancel { waits })])
    }

    pub(super) fn roll_back_refresh(&self) -> Plan {
        self.require_refresh(&[RefreshStatus::InProgress, RefreshStatus::Baking])?;
        require!(
            self.view.group.rollout().has_desired_configuration() && self.has_fixed_source(),
            RefusalCode::IrreversibleInstanceRefresh,
            "A rollback needs a refresh with a desired configuration, and the group to name a numbered template version."
        );
        Ok(vec![Order::rollout(RolloutOrder::RollBack)])
    }

    /// `$Latest` and `$Default` may no longer mean what the group ran before.
    fn has_fixed_source(&self) -> bool {
        self.settings
            .group()
            .launch_template
            .as_ref()
            .is_none_or(|template| matches!(template.version, Version::Number(_)))
    }

    fn require_refresh(&self, statuses: &[RefreshStatus]) -> Answer {
        require!(
            self.view.group.rollout().status().is_some_and(|status| statuses.contains(&status)),
            RefusalCode::ActiveInstanceRefreshNotFound,
            "No instance refresh is under way that this call applies to."
        );
        Ok(())
    }
}
