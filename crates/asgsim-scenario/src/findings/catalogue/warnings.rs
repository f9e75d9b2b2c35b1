//! The codes of the lint and of single runs. Findings are listed in this order, after the hazards.

catalogue! {
    /// A workload's `rate` or `trace` needs more slots than the group has at its largest size. For a workload that an
    /// app serves, the limit is the app's highest number of replicas. Jobs and requests are averaged over the whole
    /// run, and a `load` is taken at its peak.
    ///
    /// `check` also reports this code if its runs leave more than a quarter of a workload unserved. That needs at least
    /// 100 arrivals, and a group whose desired capacity is never 0.
    ///
    /// **Fix:** Check the rate and the service time, make the group larger, or raise `slots`. The suggested `slots`
    /// keep the largest fleet 80% busy.
    "fleet-overloaded" in Lint;

    /// Some pods or tasks fit on no node, and are Pending at the start or at the end of the run.
    ///
    /// **Fix:** Add capacity, or check what the replicas request. No instance joins after `duration`, so lengthen
    /// `duration` if an instance was on its way.
    "replicas-do-not-fit" in Run;

    /// A hook's heartbeat timeout is longer than the provider's API accepts.
    ///
    /// **Fix:** Use a timeout within the limit, and get the same wait
    /// [with heartbeats](../explanation/lifecycle.md#the-48-hours).
    "heartbeat-timeout-above-api-limit" in Lint;

    /// An alarm or a predictive policy watches a signal that has no points, or a metric that no workload produces.
    ///
    /// **Fix:** Give the signal `points`, or add a workload of the kind that the message names.
    "metric-without-data" in Lint;

    /// A target tracking policy follows `QueueLength`, which does not fall in proportion as the group grows.
    ///
    /// **Fix:** Track `BacklogPerInstance`.
    "metric-not-proportional" in Lint;

    /// A policy has no alarm, and no action executes it. Or a predictive policy only forecasts, or has no forecast for
    /// any hour of the run.
    ///
    /// **Fix:** Give the policy an `alarm`, or add an `execute-policy` action. For a predictive policy, the message
    /// names the key to change.
    "policy-never-invoked" in Lint;

    /// A scheduled action is never due between `start` and the end of the run.
    ///
    /// **Fix:** Move `start`, or lengthen `duration`.
    "schedule-never-due" in Lint;

    /// An action is set at or after `duration`, so it never runs.
    ///
    /// **Fix:** Lengthen `duration`.
    "action-after-end" in Lint;

    /// The last rollout is an `update-stack` with no update policy, so the running instances keep their old version.
    ///
    /// **Fix:** Give the action an `update_policy`.
    "update-replaces-nothing" in Lint;

    /// No instance ever runs one of the `[[versions]]`, so that entry has no effect.
    ///
    /// **Fix:** Check the spelling of the version's name.
    "version-never-launched" in Lint;

    /// A `set-desired-capacity` action asks for a value outside every `min_size` and `max_size` that the group ever
    /// has, so the provider will refuse it.
    ///
    /// **Fix:** Ask for a value within the bounds, or change the bound.
    "capacity-out-of-bounds" in Lint;

    /// The scenario uses `fail-app` but has no load balancer. Nothing checks the application's health, so the group
    /// never notices the failure.
    ///
    /// **Fix:** Add a `[load_balancer]`, or use `impair-instance` or `crash-instance`.
    "fail-app-without-balancer" in Lint;

    /// The group has a maximum instance lifetime, but some listed instances have no age. Their lifetime is counted from
    /// the start of the run.
    ///
    /// **Fix:** Give each instance an `age` or a `launch_time`.
    "lifetime-with-unknown-age" in Lint;

    /// A trace holds [rates](traces.md#counts-and-rates), which asgsim converts to counts, and `trace_scale` multiplies
    /// them by the same factor a second time.
    ///
    /// **Fix:** Remove `trace_scale`, unless you do want that much more traffic.
    "trace-converted-twice" in Lint;

    /// Some periods of a [trace](traces.md) within the run have no row, or have a count that is empty, `-`, `NaN`,
    /// `null` or `N/A`. No work arrives in those periods.
    ///
    /// **Fix:** Fill in any gap in which there was traffic.
    "trace-gaps" in Lint;

    /// A trace goes on past `duration`, so its end is not used.
    ///
    /// **Fix:** Lengthen `duration`.
    "trace-longer-than-run" in Lint;

    /// A trace ends before half of `duration` has passed, so no work arrives for most of the run.
    ///
    /// **Fix:** Shorten `duration`.
    "trace-shorter-than-run" in Lint;

    /// The group has Spot instances, but no fault or action interrupts them, so the results are too optimistic.
    ///
    /// **Fix:** Add a `spot-interruption` fault or action.
    "spot-never-interrupted" in Lint;

    /// A Spot fault or action has no effect, so the results are too optimistic. The group has no Spot instance, or the
    /// action names an On-Demand instance, or every listed instance is On-Demand although the group's distribution
    /// calls for Spot.
    ///
    /// **Fix:** Set `market = "spot"` on the instances that are Spot, name a Spot instance, or lower the group's
    /// On-Demand base or percentage.
    "no-spot-to-interrupt" in Lint;

    /// Some Spot instances have no Spot price, so they are [billed](../explanation/mixed-instances.md#cost) at the
    /// On-Demand price.
    ///
    /// **Fix:** Set `spot_price` on the group or on each instance type.
    "spot-price-missing" in Lint;

    /// The group has a [custom termination policy](custom-policies.md), but the scenario does not say what the policy
    /// returns, so a scale-in removes no instance.
    ///
    /// **Fix:** Describe the policy in `[group.custom_policy]`, or run the real one with `--policy-command`.
    "custom-policy-unanswered" in Lint;

    /// asgsim reads a setting, a state or [a key of the provider's API](scenario.md#the-providers-own-forms), but
    /// [does not simulate it](../fidelity.md#not-modelled).
    ///
    /// **Fix:** If the setting has no bearing on your question, pass `--allow not-modelled` to `check`.
    "not-modelled" in Lint;

    /// The provider would refuse an action, so the action changed nothing.
    ///
    /// **Fix:** Correct the action or its time. The message gives the reason for the refusal.
    "action-refused" in Run;

    /// The program that runs a custom termination policy failed, or gave no usable answer.
    ///
    /// **Fix:** Fix the program. The message describes [the first failure](custom-policies.md#when-it-goes-wrong).
    "custom-policy-failed" in Run;

    /// An instance had no price, so `cost` is null and any bound on `cost` fails.
    ///
    /// **Fix:** Set `hourly_price` on the group or on the instance's type.
    "price-missing" in Run;

    /// A scale-in might have chosen another instance if asgsim had known which version `$Latest` or `$Default` stands
    /// for.
    ///
    /// **Fix:** Give `launch_template` the version's number.
    "version-unknown" in Run;

    /// An instance was launched with [an assumed startup](../explanation/lifecycle.md#an-assumed-startup) or
    /// `warm_startup`, and the results can depend on that time. They can if the run has work or a load balancer, or if
    /// at some point fewer instances serve than before, or none serve.
    ///
    /// **Fix:** Set `timing.startup`, and `timing.warm_startup` for a warm pool, to the times that you have measured.
    "startup-assumed" in Run;
}
