//! The codes of hazards, most of which `check` finds by probing. Findings are listed in this order.

catalogue! {
    /// Pods or ECS tasks die with their instance, because nothing drains the instance when it is terminated or gets a
    /// Spot interruption notice.
    ///
    /// **Fix:** On Kubernetes, add a hook whose handler drains the node, add a hook for aws-node-termination-handler,
    /// or drain at the Spot notice. On ECS, turn on managed draining, add a hook whose handler drains the instance, or
    /// have the ECS agent drain at the Spot notice.
    "no-node-drainer" in Pods, Tasks;

    /// A PodDisruptionBudget stops a node from draining, for one of these reasons:
    ///
    /// - The budget would allow no eviction even if every replica were healthy.
    /// - Two budgets cover the same app.
    /// - Replicas never become Ready, or their replacements fit on no node.
    ///
    /// **Fix:** Add a spare replica, set `max_unavailable = 1`, set `unhealthy_pod_eviction_policy = "AlwaysAllow"`, or
    /// add a node.
    "budget-blocks-drain" in Pods;

    /// A service's `minimum_healthy_percent` lets no task stop, and its `maximum_percent` lets no replacement start.
    /// This is checked at the service's desired count, and at each count that an action sets.
    ///
    /// This finding needs no probe, so `run` reports it too. A service that cannot drain hides whatever else would go
    /// wrong in the same drain, so check again once you have fixed it.
    ///
    /// **Fix:** Raise `maximum_percent` until one more task can run, or lower `minimum_healthy_percent` until one task
    /// can stop.
    "service-cannot-drain" in Tasks;

    /// A replacement task fits on no instance, so the drain lasts until its hook ends. With managed draining, that
    /// takes 48 hours.
    ///
    /// No instance joins after `duration`, so a `run` can end with a drain that waits 48 hours for capacity that
    /// managed scaling would have added. `check` avoids this false alarm by running on past `duration`. It reports a
    /// lack of room only if a hook has ended first, or a task has waited 15 minutes longer than a new instance takes to
    /// arrive.
    ///
    /// **Fix:** Turn on managed scaling, raise `max_size` or `min_size`, remove the service's `launch_type`, or add an
    /// instance. If more capacity is already on its way, lengthen the hook's timeout.
    "no-room-for-replacement" in Tasks;

    /// A handler with `completes_after = "no-running-tasks"` completes its hook while tasks are still stopping, so the
    /// instance is terminated under them.
    ///
    /// **Fix:** Have the handler wait until every task has stopped: `completes_after = "drained"`.
    "handler-trusts-running-count" in Tasks;

    /// A service's deregistration delay is 2 minutes or more, so a Spot instance is reclaimed before its task gets
    /// SIGTERM.
    ///
    /// **Fix:** Shorten the deregistration delay, lower `minimum_healthy_percent`, or use On-Demand instances.
    "deregistration-outlasts-spot" in Tasks;

    /// An instance is terminated while work is still running on it, and the group has no terminating hook to hold the
    /// instance.
    ///
    /// **Fix:** Add a terminating hook whose handler completes it when the instance is idle. For work that takes up to
    /// 30 seconds, a `timing.shutdown_grace` can be enough.
    "no-terminating-hook" in LostWork;

    /// The terminating hooks release the instance too early: before its work has finished, before a handler's
    /// `completes_after` has passed, or before its pods or ECS tasks have been drained. A hook may be too short, or
    /// another hook may end in ABANDON, which ends every wait on the instance.
    ///
    /// **Fix:** Complete the hook only when the instance is idle, send heartbeats, lengthen `heartbeat_timeout`, or
    /// have the other hook end in CONTINUE. On Kubernetes, lengthen the timeout, or add a hook of your own beside
    /// EKS's. On ECS, end every hook in CONTINUE, lengthen the timeout, send heartbeats, or turn on managed draining.
    "work-outlasts-hook" in LostWork, Pods, Tasks;

    /// The deregistration delay of an instance or an ECS task ends while requests or connections are in flight, and the
    /// load balancer cuts them off. A lifecycle hook cannot postpone this.
    ///
    /// **Fix:** Lengthen the deregistration delay. For an instance, you can also close the connections within the
    /// delay, or use a load balancer that leaves them open.
    "work-outlasts-deregistration" in LostWork, Tasks;

    /// Zone rebalancing terminates a busy instance although nobody asked for a scale-in, and work is lost as in
    /// `no-terminating-hook`, `work-outlasts-hook` or `work-outlasts-deregistration`. On Kubernetes, this code means
    /// that Cluster Autoscaler scales a group that also rebalances its zones.
    ///
    /// **Fix:** Apply the fix of that other finding, or turn zone rebalancing off. With Cluster Autoscaler, turn zone
    /// rebalancing off.
    "zone-rebalance-cuts-work" in LostWork, Pods;

    /// A Spot instance is reclaimed before it has drained. The interruption notice gives 2 minutes on AWS, and 5
    /// minutes on Alibaba Cloud. The reason is one of these:
    ///
    /// - The work, or a hook's handler, takes longer than the notice.
    /// - Nothing acts on the notice, or on the earlier rebalance recommendation of a fault with `notice_after`.
    /// - The scenario has no workloads, and a drain takes longer than the notice.
    /// - On Kubernetes, the node's drain takes longer than the notice.
    /// - On ECS, the deregistration delay is shorter than the notice, but the whole drain is longer.
    ///
    /// **Fix:** Start a handler at the notice, turn on `capacity_rebalance` (AWS) or `spot_instance_remedy` (Alibaba
    /// Cloud), or use On-Demand instances. On Kubernetes, start the drain at the notice. On ECS, shorten the
    /// deregistration delay, lower `minimum_healthy_percent`, or use On-Demand instances.
    "spot-outlasted-by-drain" in LostWork, Pods, Tasks;

    /// Work is lost for any other reason: a crash, a zone outage, or a call that skips the hooks, such as EC2's
    /// `terminate-instances` or a forced deletion of the group.
    ///
    /// **Fix:** Set a `timing.shutdown_grace`, or call `terminate-instance-in-auto-scaling-group`, which runs the
    /// hooks. No setting saves work from a crash, so make the work safe to repeat.
    "work-cut-off" in LostWork;

    /// A pod or an ECS task stops while it has work in flight.
    ///
    /// **Fix:** Give it more time to stop: a longer `termination_grace_period_seconds` on Kubernetes, or a longer
    /// `stop_timeout` on ECS.
    "work-outlasts-replica" in Pods, Tasks;

    /// A pod has not exited when its grace period ends, or an ECS task has not exited when its `stop_timeout` ends.
    ///
    /// **Fix:** Lengthen `termination_grace_period_seconds` on Kubernetes, or `stop_timeout` on ECS.
    "replica-outlasts-grace" in Pods, Tasks;

    /// Work still reaches a pod or an ECS task after SIGTERM, and is rejected.
    ///
    /// **Fix:** Add a preStop sleep (`pre_stop`) on Kubernetes, or a deregistration delay on ECS.
    "pre-stop-too-short" in Pods, Tasks;

    /// The scenario, run as you wrote it, ends with an app down. On Kubernetes, that is a failed Job, a bare pod that
    /// is gone, or an app that has had no Ready replica for 15 minutes. On ECS, it is a service that has had no healthy
    /// task for 15 minutes.
    ///
    /// **Fix:** `check` offers none. Run the finding's command to see what stopped the app.
    "app-stays-down" in Pods, Tasks;

    /// Whatever drains the node gives a pod less time than the pod's own grace period. The app has no `stops_after`, so
    /// asgsim assumes that the pod exits in time, and cannot show whether it would be killed.
    ///
    /// **Fix:** Set the app's `stops_after` to the time that it really takes to stop. `check` does not try this fix.
    "grace-period-shortened" in Pods;

    /// A hook times out before its handler's next heartbeat. The first heartbeat is later than the others, by the time
    /// that the notification takes to reach the handler.
    ///
    /// **Fix:** Send heartbeats at half the heartbeat timeout.
    "heartbeat-too-slow" in Hooks;

    /// A handler needs more time than heartbeats can give it. On AWS, a wait ends after 100 heartbeat timeouts or 48
    /// hours, whichever comes first. On Alibaba Cloud, the limits are 20 heartbeats and 6 hours.
    ///
    /// **Fix:** Lengthen `heartbeat_timeout`. If the handler needs more than the provider's limit, have the group keep
    /// the instance when the hook times out.
    "global-timeout-too-short" in Hooks;

    /// A hook is left to time out, because its handler is missing, never completes the hook, gives up early, misses
    /// more than 1% of instances, or starts only on a Spot notice. An action that completes one wait does not clear
    /// this finding.
    ///
    /// An imported hook always starts with this finding, because a hook's settings say nothing about the code behind
    /// it.
    ///
    /// **Fix:** Add a `handler` that does what your real handler does, or fix the real handler. If the hook is meant as
    /// a plain delay, pass `--allow hook-never-completed`.
    "hook-never-completed" in Hooks;

    /// In the scenario's own scale-ins or replacements, instances wait in the handler's queue until their hooks time
    /// out.
    ///
    /// **Fix:** Raise the handler's `concurrency`.
    "handler-falls-behind" in Hooks;

    /// The health check grace period ends before the application has started. The group marks a new instance Unhealthy
    /// before the load balancer has ever found it healthy, and the same happens to each replacement.
    ///
    /// If the scenario has no `timing.startup`, `check` probes with a startup of 2 minutes, and the finding's command
    /// sets that value. Your own runs [shorten the assumed startup](../explanation/lifecycle.md#an-assumed-startup) to
    /// fit the health checks, so they do not show the loop.
    ///
    /// **Fix:** Lengthen `health_check_grace_period`, or hold new instances with a launching hook.
    "grace-shorter-than-startup" in Capacity;

    /// Too few instances serve while instances are being replaced:
    ///
    /// - A replacement or an instance refresh removes a serving instance. It leaves none serving, or fewer than the
    ///   `min_healthy_percentage` of the refresh or of the instance maintenance policy. The percentage is rounded down
    ///   if the group may not launch a replacement first.
    /// - A stack update leaves fewer than half of the instances serving, or fewer than its `min_instances_in_service`.
    ///
    /// A group of one is always empty while its unhealthy instance is replaced, so that gap is reported only if the
    /// scenario's own run has it. A scale-in that removes the only serving instance while others are starting is not
    /// reported. To catch that, bound `outage_time` in `[expect]` and run `sweep`.
    ///
    /// **Fix:** Add a warmup or a launching hook that covers the startup, or launch replacements before terminating.
    /// For a stack update, wait for resource signals, send the signals later, add a pause, use smaller batches, keep
    /// more instances in service, or set `create_before_destroy`.
    "capacity-gap" in Capacity;

    /// ECS's managed termination protection makes an instance refresh fail or skip instances, or keeps an instance past
    /// the group's maximum lifetime.
    ///
    /// **Fix:** Start the refresh with `scale_in_protected_instances = "Refresh"`. No setting fixes the maximum
    /// lifetime, so refresh the group regularly instead.
    "protection-stalls-refresh" in Tasks;

    /// The scenario's rollout is refused, fails, rolls back by itself, or never ends however long it is given. A
    /// rollout that stops a version with `app_fails` has done its job, and is not reported.
    ///
    /// **Fix:** Have an instance refresh ignore protected instances, or instances in Standby. For a stack update,
    /// lengthen its timeouts, leave room for a batch below `max_size`, or remove the protection that blocks it.
    "rollout-cannot-finish" in Capacity;

    /// During a rolling update, hooks hold more instances at once than the update's `max_batch_size`. CloudFormation
    /// starts the next batch without waiting for the last batch's hooks.
    ///
    /// **Fix:** Set a pause time that covers a drain.
    "drains-overlap" in Rollouts;

    /// A rollout of a version with `app_fails` succeeds, or leaves a capacity gap before it stops.
    ///
    /// **Fix:** Wait for resource signals, set Terraform's `min_elb_capacity`, or turn on the load balancer's health
    /// checks with a warmup that lasts until they can fail.
    "bad-release-not-contained" in Rollouts;

    /// A rolling update raises the desired capacity, its rollback leaves the capacity raised, and nothing scales the
    /// group in again.
    ///
    /// **Fix:** State the desired capacity in the template.
    "rollback-keeps-raised-capacity" in Rollouts;

    /// A rolling update undoes a scale-out that a policy or the scaler made during the update. Or a replacing update
    /// creates a group that starts smaller than the old group.
    ///
    /// **Fix:** Suspend `AlarmNotification` during a rolling update. For a replacing update, state a desired capacity
    /// in the template, which may need to be as high as `max_size`.
    "update-undoes-scaling" in Rollouts;

    /// A launching hook is completed on an instance's first boot, but times out when the hook runs again as the
    /// instance leaves the warm pool.
    ///
    /// **Fix:** Complete the hook on every start, or lengthen its timeout.
    "launch-hook-misses-warm-start" in Hooks;

    /// No launching hook holds a new instance until its first boot has finished, so the
    /// [warm pool](../explanation/warm-pools.md#in-and-out) stops the instance half-way through.
    ///
    /// **Fix:** Add a launching hook, and complete it when the startup has finished.
    "pool-stops-before-startup" in Lint;

    /// The group has moved to a new version, but its warm pool still holds the old version or has put it into service.
    /// This finding needs no rollout: a new launch template or a listed warm pool is enough.
    ///
    /// **Fix:** Use an instance refresh or a replacing update, which both replace the pool too.
    "pool-keeps-old-version" in Rollouts;

    /// The group is behind a load balancer but ignores its health checks, so an instance whose application has failed
    /// is never replaced.
    ///
    /// **Fix:** Add the load balancer to `health_check_type`, with a grace period that covers the startup.
    "balancer-checks-off" in Capacity;

    /// `min_size` is 0, and nothing scales the empty group out when work arrives. This is never reported for a group
    /// with ECS managed scaling.
    ///
    /// **Fix:** Set `min_size` to 1. You can also add a policy on `QueueLength`.
    "stuck-at-zero" in Capacity;

    /// A step scaling or target tracking policy counts a new instance as warm before the instance serves, so the policy
    /// adds too much capacity. This is reported if the median new instance is late by more than one of the load
    /// balancer's health check intervals.
    ///
    /// A warmup that only just covers the startup is not reported, but
    /// [can still overshoot](../explanation/scaling.md#target-tracking). A `sweep` of `max_running` shows whether it
    /// does. The probe measures the startup and compares the policy's warmup with it, so the finding's command shows
    /// the startup, and not the overshoot.
    ///
    /// **Fix:** Set a warmup that covers the startup, plus one alarm period, plus `timing.metric_delay`.
    "warmup-shorter-than-startup" in Capacity;

    /// Under a constant load, the scaling policies reverse the direction of the desired capacity 8 times in a day. The
    /// work is held at its lowest, mean and peak rates in turn. It is simulated as a `load`, so random arrivals play no
    /// part. Policies on a queue are not checked.
    ///
    /// **Fix:** Lengthen the warmup, or lower the threshold for scaling in.
    "scaling-flaps" in Capacity;

    /// A scaling policy or a scheduled action sets the desired capacity of a group that ECS managed scaling also
    /// controls. A scheduled action that changes only `min_size` or `max_size` does not count. This finding needs no
    /// probe, so `run` reports it too.
    ///
    /// **Fix:** Scale the services and leave the group to ECS, or schedule `min_size` instead. `check` does not try
    /// this fix.
    "managed-scaling-overridden" in Tasks;

    /// A hook holds an instance for longer than both the cooldown and 5 minutes, and simple scaling policies do nothing
    /// until the hook ends. Behind a load balancer, only launching hooks have this effect. On Alibaba Cloud, every kind
    /// of scaling rule waits for any hook.
    ///
    /// The probe measures the wait and compares the policy's cooldown with it, so the finding's command shows the wait,
    /// and not the stalled policy.
    ///
    /// **Fix:** Use step scaling or target tracking. On Alibaba Cloud, shorten the wait. `check` does not try these
    /// fixes.
    "hook-stalls-simple-scaling" in Capacity;

    /// The group could scale in, but every instance is protected from scale-in and nothing removes the protection.
    /// Protection that ECS manages does not count.
    ///
    /// **Fix:** Protect fewer instances.
    "all-instances-protected" in Capacity;

    /// A probe could not finish, so it may have missed a hazard. Either it would take too long to reach the end of a
    /// drain or an action, or the scenario loops.
    ///
    /// **Fix:** Test the case that the message names yourself, with `run` or `sweep`.
    "probe-incomplete" in Capacity;
}
