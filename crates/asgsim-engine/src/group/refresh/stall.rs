//! What holds up a refresh that can replace nobody.

use asgsim_scenario::{InstanceId, ProtectedInstances, StandbyInstances, State};

use super::Refresh;
use crate::Engine;
use crate::event::{RefreshFailure, Stall};
use crate::totals::List;

impl Engine {
    /// Names only what stops the next step. A protected instance is not to blame while others are still to be replaced.
    pub(super) fn explain_stall(&self, refresh: &Refresh) -> RefreshFailure {
        let ids_on = |lists: &[List]| -> Vec<InstanceId> {
            self.fleet.totals().keys_on(lists).map(|key| self.fleet[key].id()).collect()
        };
        let if_awaited = |is_awaited: bool, list| if is_awaited { ids_on(&[list]) } else { Vec::new() };
        let wishes = &refresh.wishes;
        RefreshFailure::Stalled(match self.of_outdated() {
            None if self.left_to_goal(refresh) > 0 => Stall {
                protected: if_awaited(
                    wishes.scale_in_protected_instances == ProtectedInstances::Wait,
                    List::OutdatedProtected,
                ),
                standby: if_awaited(wishes.standby_instances == StandbyInstances::Wait, List::OutdatedInStandby),
                ..Stall::default()
            },
            Some(next) if next.room().is_some() && self.group.has_custom_policy() => {
                Stall { not_offered: ids_on(refresh.takes()), ..Stall::default() }
            }
            // Launches can have begun to fail before the refresh last made progress, and be waiting to be retried.
            _ if let Some(last) = self.launch_problem() => return RefreshFailure::NewInstances { last: last.clone() },
            _ => {
                let keys =
                    self.fleet.keys_where(|_, status| status.state == State::InService && status.unhealthy.is_some());
                Stall { unhealthy: keys.into_iter().map(|key| self.fleet[key].id()).collect(), ..Stall::default() }
            }
        })
    }
}
