//! What the group's parts may read, and the sums that several of them need.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::Process;
use asgsim_select::PurchaseSplit;

use crate::instances::{Fleet, Totals};
use crate::keys::ZoneKey;
use crate::settings::Settings;

#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub now: Time,
    pub settings: &'a Settings,
    pub fleet: &'a Fleet,
    /// Whether a scaling activity, or a disabled group, keeps it from starting anything.
    pub is_blocked_by_scaling: bool,
    /// The warmup that a scaling policy gives to what is launched now.
    pub policy_warmup: Option<Span>,
}

impl<'a> View<'a> {
    pub(super) fn totals(self) -> &'a Totals {
        self.fleet.totals()
    }

    pub(super) fn desired(self) -> u64 {
        self.settings.desired()
    }

    /// The capacity above the desired one.
    pub(super) fn surplus(self) -> u64 {
        self.totals().capacity.saturating_sub(self.desired())
    }

    pub(super) fn shortage(self) -> u64 {
        self.desired().saturating_sub(self.totals().capacity)
    }

    pub(super) fn suspends(self, process: Process) -> bool {
        self.settings.suspends(process)
    }

    /// How launches and scale-ins divide the capacity between On-Demand and Spot, if they do.
    pub(super) fn split(self) -> Option<PurchaseSplit> {
        self.settings.launches().split
    }

    pub(super) fn has_custom_policy(self) -> bool {
        self.settings.group().has_custom_policy()
    }

    pub(super) fn is_down(self, zone: ZoneKey) -> bool {
        self.fleet.is_down(zone, self.now)
    }

    /// Each zone's share of the desired capacity, rounded up.
    pub(super) fn zone_share(self) -> u64 {
        self.desired().div_ceil(self.settings.enabled_zones().len() as u64)
    }

    /// The greatest weight that the group could remove or launch. The fleet can be moved by it without overshooting.
    pub(super) fn heaviest_weight(self) -> u64 {
        let types = self.settings.launches().group.instance_types();
        let launchable = types.iter().filter_map(|listed| listed.weighted_capacity).max();
        self.totals().heaviest_removable().unwrap_or(1).max(launchable.unwrap_or(1).into())
    }
}
