//! Unless a call names one, a group removes only an instance that is in service and unprotected, and that it picked.

use asgsim_engine::event::Cause;
use asgsim_scenario::State;

use super::{EventContext, Invariant, Verdict, ensure};

#[derive(Clone, Default)]
pub(super) struct ProtectionHolds;

impl Invariant for ProtectionHolds {
    fn name(&self) -> &'static str {
        "protection-holds"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        let Some((id, member, cause)) = context.departure() else { return Ok(()) };
        let view = context.view;
        let (takes_protected, takes_standby) = match cause {
            Cause::ScaleIn | Cause::ZoneRebalance | Cause::MaxLifetime | Cause::CapacityRebalance => (false, false),
            Cause::InstanceRefresh => view.refresh.map_or((false, false), |it| (it.takes_protected, it.takes_standby)),
            _ => return Ok(()),
        };
        if takes_standby && matches!(member.state, State::EnteringStandby | State::Standby) {
            return Ok(());
        }
        ensure!(takes_protected || !member.protected, "{id} left for {cause}, though it is protected");
        ensure!(member.state == State::InService, "{id} left for {cause}, though it is {}", member.state);
        let picked = view.last_pick.as_ref().is_some_and(|pick| pick.instance == *id);
        let chosen_by_notice = cause == Cause::CapacityRebalance && view.notices.contains_key(id);
        ensure!(picked || chosen_by_notice, "{id} left for {cause} without being picked");
        Ok(())
    }
}
