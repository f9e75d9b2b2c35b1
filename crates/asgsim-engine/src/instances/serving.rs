//! How many instances could take work, whether or not the scenario has any.

use super::Instance;
use crate::notice::{Response, Role, Traffic};

/// What one instance adds to the count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Availability {
    traffic: Traffic,
    /// Whether it is alive, has started and is not failing. A failed status check alone does not stop its work.
    works: bool,
}

impl Availability {
    pub fn of(instance: &Instance, role: Role) -> Self {
        Self { traffic: role.traffic, works: role.response == Response::Served && !instance.app_failing }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Serving {
    routed: u64,
    routed_and_working: u64,
    working_last_resorts: u64,
}

impl Serving {
    /// A balancer turns to its last resorts only while it routes to nobody else, even if those others are dead.
    pub fn count(&self) -> u64 {
        if self.routed > 0 { self.routed_and_working } else { self.working_last_resorts }
    }

    pub fn replace(&mut self, old: Availability, new: Availability) {
        for (Availability { traffic, works }, sign) in [(old, -1), (new, 1)] {
            let add = |count: &mut u64, applies: bool| *count = count.strict_add_signed(sign * i64::from(applies));
            add(&mut self.routed, traffic == Traffic::Routed);
            add(&mut self.routed_and_working, traffic == Traffic::Routed && works);
            add(&mut self.working_last_resorts, traffic == Traffic::LastResort && works);
        }
    }
}
