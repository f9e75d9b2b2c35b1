//! `group.warm_pool_configuration`: machines that have booted once, and wait beside the group.

use crate::macros::Overlay;
use crate::{Group, State};

settings_table! {
    /// A warm pool, with every default filled in.
    pub struct WarmPool;
    /// A warm pool holds machines that have already booted once, which a scale-out uses first. AWS allows no warm pool
    /// in a group with Spot instances or weights.
    pub struct WarmPoolKeys;

    /// The fewest instances that the pool holds, whatever the desired capacity. Default: `0`.
    min_size: u32 = 0,
    /// The desired capacity and the pool's size added together. Default: `-1`, which means the group's `max_size`.
    max_group_prepared_capacity: i32 = -1,
    /// The state in which the pool's machines wait. Default: `"Stopped"`.
    pool_state: PoolState = PoolState::Stopped,
    /// Whether instances return to the pool.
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
    /// Whether instances return to the warm pool. ECS does not support reuse.
    pub struct InstanceReusePolicyKeys;

    /// Whether an instance that is scaled in returns to the pool instead of being terminated. Default: `false`.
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
