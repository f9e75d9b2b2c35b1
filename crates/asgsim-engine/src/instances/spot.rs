//! A Spot machine's warnings, and its end.

use asgsim_scenario::{Trigger, WorkKind};

use super::{Lifecycle, Risk};
use crate::cx::LIFECYCLE_LOG;
use crate::event::{EventKind, LossCause, Machine, SpotPhase};
use crate::notice::Change;
use crate::timer::InstanceTimer;

impl Lifecycle<'_> {
    pub(super) fn warn_spot(&mut self, risk: Risk) {
        debug_assert!(risk > self.instance().status.risk, "a Spot machine's risk only rises");
        self.update(|instance| instance.status.risk = risk);
        if risk == Risk::RebalanceRecommendation {
            return self.announce_spot(SpotPhase::Recommendation);
        }
        self.announce_spot(SpotPhase::Notice);
        self.set_timer_after(self.settings.dialect().rules.spot_notice, InstanceTimer::SpotNoticeOver);
        // Terminating hooks are not due yet for an instance that is launching, and are over for one that is disposed of.
        if !self.state().is_pending() && !self.instance().progress.disposed_of {
            self.trigger_terminating_hooks(Trigger::SpotNotice);
        }
    }

    /// The notice that follows a recommendation comes only to a machine that is still running, and has had none.
    pub(super) fn give_planned_notice(&mut self) {
        let instance = self.instance();
        if instance.is_running() && !self.state().is_gone() && instance.status.risk < Risk::InterruptionNotice {
            self.warn_spot(Risk::InterruptionNotice);
        }
    }

    /// The notice has run out. No hook, protection or shutdown grace outlasts it.
    pub(super) fn reclaim_spot(&mut self) {
        let is_running = self.instance().is_running();
        if !is_running && !self.instance().in_shutdown_grace() {
            return;
        }
        self.announce_spot(SpotPhase::Reclaimed);
        if is_running {
            self.take_down(Machine::ShuttingDown, LossCause::Spot);
        }
        self.cancel(|progress| &mut progress.machine_timer);
        self.notify(Change::WorkCutOff(WorkKind::ALL, LossCause::Spot));
        self.end_shutdown_grace();
    }

    fn announce_spot(&mut self, phase: SpotPhase) {
        tracing::info!(target: LIFECYCLE_LOG, instance = %self.instance().id, "Spot {phase}");
        self.emit(EventKind::Spot { instance: self.id(), phase });
    }
}
