//! How long an instance refresh may take, and how few instances it may leave, from its settings alone.

use asgsim_scenario::{MaintenancePolicy, RefreshPreferences, Scenario, Span, State, Transition};

/// Room for an instance to launch and start under the default timing, and for the wait before the old one goes.
pub(crate) const START: Span = Span::from_secs(300);
/// A refresh that can replace nobody fails after this long.
const STALL: Span = Span::HOUR;
/// A refresh fails once it has been replacing for this long.
const DEADLINE: Span = Span::from_secs(14 * 86_400);

/// A refresh of a group.
pub(crate) struct Refresh<'a> {
    pub scenario: &'a Scenario,
    pub preferences: &'a RefreshPreferences,
}

impl Refresh<'_> {
    /// The least capacity that it keeps ready in a group of this size, and the most that it has at once.
    pub fn band(&self, desired: u32) -> (u32, u32) {
        let policy = self.scenario.group.instance_maintenance_policy.and_then(MaintenancePolicy::percentages);
        let min = self.preferences.min_healthy_percentage.or(policy.map(|(min, _)| min));
        let floor = (desired * min.unwrap_or(RefreshPreferences::DEFAULT_MIN_HEALTHY)).div_ceil(100);
        match self.preferences.max_healthy_percentage.or(policy.map(|(_, max)| max)) {
            Some(max) => (floor, (desired * max / 100).max(floor + 1)),
            None => (floor.min(desired.saturating_sub(1)), desired),
        }
    }

    /// The time that it needs if every hook waits until it times out.
    pub fn length(&self) -> Span {
        let (scenario, preferences) = (self.scenario, self.preferences);
        let pauses = preferences.checkpoint_percentages.len().saturating_sub(1) as u64;
        let pause = preferences.checkpoint_delay.unwrap_or(RefreshPreferences::DEFAULT_CHECKPOINT_DELAY);
        // A checkpoint cuts a batch short.
        let replacing = (self.batch_length() * (self.most_batches() + pauses)).min(DEADLINE);
        let failing = match (self.may_stall(), preferences.auto_rollback) {
            (false, _) => Span::ZERO,
            (true, false) => STALL,
            (true, true) => STALL * 2 + replacing,
        };
        (replacing + pause * pauses + last_drain(scenario) + preferences.bake_time + failing).ceil_to(Span::MINUTE * 5)
    }

    /// From a launch until the new instance counts as ready.
    fn batch_length(&self) -> Span {
        let Scenario { group, load_balancer, .. } = self.scenario;
        let warmup = self.preferences.instance_warmup.or(group.default_instance_warmup.0);
        let probes = load_balancer.as_ref().map(|it| it.health_check_interval * it.healthy_threshold.into());
        let hooks = longest_timeout(self.scenario, Transition::Launching);
        START + hooks + probes.unwrap_or_default() + warmup.unwrap_or(group.health_check_grace_period)
    }

    /// A group that has scaled in can need more batches, since they are a share of its size and round down.
    fn most_batches(&self) -> u64 {
        let Scenario { group, instances, .. } = self.scenario;
        let heaviest = heaviest_weight(self.scenario);
        let batches = |size: u32| {
            let (floor, ceiling) = self.band(size);
            size.div_ceil(((ceiling - floor) / heaviest).max(1))
        };
        let largest = group.desired_capacity.max(instances.len() as u32);
        let most = |largest: u32| u64::from((1..=largest).map(batches).max().unwrap_or(0));
        // The warm pool's turn comes afterwards, and a scale-in will have made it one larger.
        let pool = group.warm_pool_configuration.as_ref().map_or(0, |_| group.warm_pool_size() + 1);
        most(largest).max(1) + most(pool)
    }

    fn may_stall(&self) -> bool {
        let Scenario { group, instances, .. } = self.scenario;
        group.new_instances_protected_from_scale_in
            || group.has_custom_policy()
            || instances.iter().any(|instance| instance.protected || instance.state == State::Standby)
            || !longest_timeout(self.scenario, Transition::Launching).is_zero()
    }
}

/// A rollout's batches do not wait for the old instances to go, but its end does.
pub(crate) fn last_drain(scenario: &Scenario) -> Span {
    let delay = scenario.load_balancer.as_ref().map_or(Span::ZERO, |balancer| balancer.deregistration_delay);
    match longest_timeout(scenario, Transition::Terminating) {
        // Jobs would then drain through the hook that the import suggests.
        Span::ZERO if scenario.load_balancer.is_none() => scenario.provider.rules().default_heartbeat_timeout,
        timeout => delay + timeout,
    }
}

/// The longest heartbeat timeout among the hooks of a transition, or zero if it has none.
pub(crate) fn longest_timeout(scenario: &Scenario, transition: Transition) -> Span {
    let hooks = scenario.lifecycle_hooks.iter().filter(|hook| hook.transition == transition);
    hooks.map(|hook| hook.heartbeat_timeout).max().unwrap_or(Span::ZERO)
}

/// The most capacity that one of the group's instances may count for.
pub(crate) fn heaviest_weight(Scenario { group, instances, .. }: &Scenario) -> u32 {
    let weights = group.instance_types().iter().filter_map(|listed| listed.weighted_capacity);
    weights.chain(instances.iter().map(|instance| instance.weight)).max().unwrap_or(1)
}
