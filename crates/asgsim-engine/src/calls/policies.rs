//! Calls that bear on scaling policies and scaling activities.

use asgsim_scenario::{Comparison, Name, ScalingRule};

use super::{Answer, Call, Plan, require};
use crate::RefusalCode;
use crate::group::zones_are_uneven;
use crate::order::{GroupOrder, Order, ScalingOrder};
use crate::scaling::step_for;

/// How many instances one rebalance replaces.
const MOST_REBALANCED: u64 = 20;

impl Call<'_> {
    pub(super) fn execute_policy(
        &self,
        name: &Name,
        honor_cooldown: bool,
        metric_value: Option<f64>,
        breach_threshold: Option<f64>,
    ) -> Plan {
        let (index, policy) = self.view.scaling.policy(name).ok_or_else(|| format!("Policy {name} not found."))?;
        let amount = match &policy.rule {
            ScalingRule::Simple { amount, .. } => {
                require!(
                    metric_value.or(breach_threshold).is_none(),
                    "A simple scaling policy takes no `metric_value` or `breach_threshold`."
                );
                self.require_cooldown_over(honor_cooldown)?;
                *amount
            }
            ScalingRule::Step { steps, .. } => {
                require!(!honor_cooldown, "Only a simple scaling policy can honor the cooldown.");
                let needs = || "A step scaling policy needs `metric_value` and `breach_threshold`.".to_owned();
                let (value, threshold) = metric_value.zip(breach_threshold).ok_or_else(needs)?;
                let sides = [Comparison::AtOrAbove, Comparison::AtOrBelow];
                (sides.into_iter().find_map(|side| step_for(steps, value, threshold, side)))
                    .ok_or_else(|| format!("No step of policy {name} holds {value} at a threshold of {threshold}."))?
            }
            ScalingRule::TargetTracking { .. } | ScalingRule::Predictive(_) => {
                return Err("Only simple and step scaling policies can be executed.".to_owned().into());
            }
        };
        self.require_nothing_exclusive()?;
        Ok(vec![Order::Scaling(ScalingOrder::ExecutePolicy { index, amount })])
    }

    pub(super) fn rebalance_instances(&self) -> Plan {
        require!(self.settings.strategy().rebalances_on_request, "Only a BALANCE group can be rebalanced.");
        self.require_nothing_exclusive()?;
        self.require_no_activity()?;
        require!(self.settings.can_replace(), "A group cannot be rebalanced while ScaleOut or ScaleIn is suspended.");
        require!(zones_are_uneven(self.view.group_view), "The zones are as even as a rebalance could make them.");
        Ok(vec![Order::Group(GroupOrder::Rebalance { most: MOST_REBALANCED })])
    }

    pub(super) fn set_disabled(&self, disabled: bool) -> Plan {
        let word = if disabled { "disabled" } else { "enabled" };
        require!(self.view.scaling.is_disabled() != disabled, "The group is already {word}.");
        if disabled {
            self.require_no_activity()?;
        }
        Ok(vec![Order::Scaling(ScalingOrder::SetDisabled(disabled))])
    }

    pub(super) fn require_cooldown_over(&self, honor_cooldown: bool) -> Answer {
        require!(
            !(honor_cooldown && self.view.scaling.is_cooling_down(self.now, self.scaling_view().group)),
            RefusalCode::ScalingActivityInProgress,
            "A scaling activity or its cooldown is in progress, and the call honors the cooldown."
        );
        Ok(())
    }

    /// Refuses a call that would start an activity beside one that runs alone.
    pub(super) fn require_nothing_exclusive(&self) -> Answer {
        let Some(why) = self.view.scaling.exclusive(self.scaling_view()) else { return Ok(()) };
        let message = format!("The call is rejected, since {why}.");
        Err(crate::Refusal { code: RefusalCode::ScalingActivityInProgress, message })
    }

    fn require_no_activity(&self) -> Answer {
        require!(
            !self.fleet.totals().has_activity(),
            RefusalCode::ScalingActivityInProgress,
            "A scaling activity is in progress."
        );
        Ok(())
    }
}
