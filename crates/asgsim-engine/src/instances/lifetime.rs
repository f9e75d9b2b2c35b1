//! The maximum instance lifetime.

use asgsim_scenario::State;

use super::Lifecycle;
use crate::timer::InstanceTimer;

impl Lifecycle<'_> {
    /// Marks the instance expired if it has had its time in service, and otherwise waits for that.
    pub(super) fn review_lifetime(&mut self) {
        self.cancel(|progress| &mut progress.lifetime_timer);
        let (instance, lifetime) = (self.instance(), self.settings.group().max_instance_lifetime);
        // The starting fleet has served for its age or, where that is unknown, at least since the start.
        let served = match instance.first_in_service {
            Some(since) => self.now() - since,
            None => instance.least_age(self.now()),
        };
        let is_limited = !lifetime.is_zero() && instance.state() == State::InService;
        let expired = is_limited && served >= lifetime;
        if expired != instance.status.expired {
            self.update(|instance| instance.status.expired = expired);
        }
        if is_limited && !expired {
            let timer = self.set_timer_after(lifetime - served, InstanceTimer::MaxLifetimeReached);
            self.progress().lifetime_timer = Some(timer);
        }
    }
}
