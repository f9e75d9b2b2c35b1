//! `group.warm_pool_configuration`: machines that have booted once, and wait beside the group.

use crate::macros::Overlay;
use crate::{Group, State};

settings_table! {
    /// A warm pool, with every default filled in.
    pub struct WarmPool;
    /// A warm pool, as written.
    pub struct WarmPoolKeys;

    /// The least that the pool holds, whatever the desired capacity.
    min_size: u32 = 0,
    /// The desired capacity and the pool together. Default: -1, the group's `max_size`.
    max_group_prepared_capacity: i32 = -1,
    /// What its machines do while they wait.
    pool_state: PoolState = PoolState::Stopped,
    /// Whether instances return to it.
    instance_reuse_policy: InstanceReusePolicy as InstanceReusePolicyKeys = InstanceReusePolicy::default(),
}

impl WarmPool {
    /// Its `max_group_prepared_capacity`, unless that is left to the group's `max_size`.
    pub fn stated_capacity(&self) -> Option<u32> {
        u32::try_from(self.max_group_prepared_capacity).ok()
    }

    /// The desired capacity and the pool together, in this group.
    pub fn prepared_capacity(&self, group: &Group) -> u32 {
        self.stated_capacity().unwrap_or(group.max_size)
    }
}

impl Overlay<Option<WarmPool>> for Option<WarmPoolKeys> {
    fn apply_to(&self, earlier: &mut Option<WarmPool>) {
        *earlier = self.as_ref().map(|keys| earlier.take().unwrap_or_default().with(keys));
    }
}

settings_table! {
    /// Whether instances return to a warm pool.
    pub struct InstanceReusePolicy;
    /// Whether instances return to a warm pool, as written.
    pub struct InstanceReusePolicyKeys;

    /// Whether an instance that is scaled in returns to the pool, and is not terminated.
    reuse_on_scale_in: bool = false,
}

keyword_enum! {
    /// What a warm pool's machines do while they wait.
    pub enum PoolState {
        Stopped = "Stopped",
        Running = "Running",
        Hibernated = "Hibernated",
    }
}

impl PoolState {
    /// The lifecycle state of an instance that waits so.
    pub const fn lifecycle_state(self) -> State {
        match self {
            Self::Stopped => State::WarmedStopped,
            Self::Running => State::WarmedRunning,
            Self::Hibernated => State::WarmedHibernated,
        }
    }
}

impl Group {
    /// How many instances its warm pool is to hold at its desired capacity. It is 0 without a pool.
    pub fn warm_pool_size(&self) -> u32 {
        self.warm_pool_configuration
            .as_ref()
            .map_or(0, |pool| pool.prepared_capacity(self).saturating_sub(self.desired_capacity).max(pool.min_size))
    }

    /// Whether an instance that is scaled in returns to a warm pool.
    pub fn reuses_on_scale_in(&self) -> bool {
        self.warm_pool_configuration.as_ref().is_some_and(|pool| pool.instance_reuse_policy.reuse_on_scale_in)
    }
}
