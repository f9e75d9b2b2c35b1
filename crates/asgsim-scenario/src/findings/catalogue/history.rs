//! The codes of what `replay` finds in a real group's history.

described_enum! {
    /// A kind of finding in a real group's history. It prints and serializes as a stable name.
    #[non_exhaustive]
    pub enum HistoryCode {
        /// A launch or a termination lasted at least as long as a hook's timeout. The deregistration delay is
        /// subtracted from a termination first, and the warmup from a launch.
        ///
        /// If the files list no hooks, terminations are compared with the default timeout of one hour. If the files
        /// give no deregistration delay, terminations of under six minutes are ignored.
        ///
        /// **Fix:** Read the handler's log for those instances. A handler that was still working needs heartbeats or a
        /// longer timeout. A handler that had finished, or was never notified, must complete the hook.
        HookTimeoutReached = "hook-timeout-reached",
        /// Three instances in a row failed within 30 minutes of their launch, or had their launch abandoned, and each
        /// was replaced within 10 minutes.
        ///
        /// **Fix:** Find out why new instances fail. If the application is only slow to start, lengthen
        /// `health_check_grace_period` or add a launching hook.
        ReplacementLoop = "replacement-loop",
        /// EC2 refused some launches, or they were cancelled.
        ///
        /// **Fix:** `replay` offers none. The message quotes the reason that AWS gave.
        LaunchesFailed = "launches-failed",
        /// Scale-in protection or a custom termination policy left the group with no instance to terminate.
        ///
        /// **Fix:** Remove each instance's protection as soon as its work is done, or read the function's log.
        ScaleInBlocked = "scale-in-blocked",
        /// The desired capacity reversed direction three times in a row, each time within 30 minutes.
        ///
        /// **Fix:** Widen the gap between the thresholds for scaling out and in, and make the warmup cover the startup.
        /// If no alarm made the changes, have whatever sets the capacity wait longer before it scales in.
        ScalingFlaps = "scaling-flaps",
        /// Instances were terminated to balance the zones, or because their Spot capacity was at risk.
        ///
        /// **Fix:** For zones, add a terminating hook or suspend `AZRebalance`. For Spot, list more instance types, or
        /// turn `capacity_rebalance` off if the work can drain within a Spot notice.
        RebalanceChurn = "rebalance-churn",
        /// A scale-in terminated an instance that asgsim's model would not have chosen.
        ///
        /// **Fix:** Check whether the group had other settings at the time. If another termination policy fits the
        /// history better, the finding names it.
        PickOutsideTies = "pick-outside-ties",
        /// The history may be incomplete. A change of desired capacity does not start from the value that the last
        /// change left, a batch has too few activities, or a page of the output is missing.
        ///
        /// **Fix:** If a page is missing, run `describe-scaling-activities` again without `--max-items` or
        /// `--no-paginate`.
        HistoryGap = "history-gap",
        /// An activity contains wording that asgsim does not recognise.
        ///
        /// **Fix:** `replay` offers none. It shows the wording unchanged, and treats an unknown status as unfinished.
        UnknownWording = "unknown-wording",
    }
}
