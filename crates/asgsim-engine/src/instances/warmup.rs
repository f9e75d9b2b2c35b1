//! The three warmups of an instance that has entered service.

use asgsim_kernel::Span;
use asgsim_scenario::State;

use super::{Lifecycle, Warming};
use crate::event::{EventKind, WarmupPhase};
use crate::notice::Change;
use crate::settings::ScalingModel;
use crate::timer::{InstanceTimer, Warmup};

impl Lifecycle<'_> {
    /// Tells of a stated warmup, as the instance is about to enter service.
    pub(super) fn announce_warmup(&mut self) {
        if self.stated_warmup().is_some_and(|length| !length.is_zero()) {
            self.emit(EventKind::Warmup { instance: self.id(), phase: WarmupPhase::Started });
        }
    }

    /// Starts the readiness and metrics warmups. One that takes no time is over at once.
    pub(super) fn begin_warmups(&mut self) {
        match self.settings.readiness_warmup() {
            Span::ZERO => self.end_warmup(Warmup::Readiness),
            length => {
                let timer = self.set_timer_after(length, InstanceTimer::WarmupOver(Warmup::Readiness));
                self.progress().state_timer = Some(timer);
            }
        }
        self.end_warmup(Warmup::Metrics);
    }

    /// Starts the policies' warmup for an instance that is in service, and drops it for one that is not.
    pub(super) fn restart_policy_warmup(&mut self) {
        self.cancel(|progress| &mut progress.warming_timer);
        let (length, warming) = match (self.stated_warmup(), self.settings.dialect().scaling) {
            (Some(stated), _) => (stated, Warming::Stated),
            (None, ScalingModel::Policies) if self.settings.has_scaling_policies() => {
                (self.settings.group().default_cooldown, Warming::Unstated { since: self.now() })
            }
            (None, _) => (Span::ZERO, Warming::Stated),
        };
        let warming = Some(warming).filter(|_| self.state() == State::InService && !length.is_zero());
        if warming != self.instance().status.warming {
            self.update(|instance| instance.status.warming = warming);
        }
        if warming.is_some() {
            let timer = self.set_timer_after(length, InstanceTimer::WarmupOver(Warmup::Policies));
            self.progress().warming_timer = Some(timer);
        }
        if let Some(Warming::Unstated { .. }) = warming {
            self.notify(Change::UnstatedWarmupStarted);
        }
    }

    pub(super) fn end_warmup(&mut self, warmup: Warmup) {
        match warmup {
            Warmup::Readiness => self.update(|instance| instance.is_past_readiness_warmup = true),
            Warmup::Policies => {
                if self.instance().status.warming == Some(Warming::Stated) {
                    self.emit(EventKind::Warmup { instance: self.id(), phase: WarmupPhase::Ended });
                }
                self.update(|instance| instance.status.warming = None);
            }
            Warmup::Metrics => {
                // The group's warmup may have grown, or the instance entered service again, since the timer was set.
                let since = self.instance().in_service_since.unwrap_or(self.now());
                let ends = self.stated_warmup().map_or(since, |length| self.settings.measured_from(since + length));
                if ends > self.now() {
                    self.set_timer(ends, InstanceTimer::WarmupOver(Warmup::Metrics));
                } else {
                    self.update(|instance| instance.is_past_metrics_warmup = true);
                }
            }
        }
    }

    /// Its warmup, if the policy that launched it or the group sets one.
    fn stated_warmup(&self) -> Option<Span> {
        self.instance().progress.policy_warmup.or(self.settings.group().default_instance_warmup.0)
    }
}
