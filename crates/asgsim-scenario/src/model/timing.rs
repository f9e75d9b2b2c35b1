//! The `[timing]` table: how long the cloud and the application take.

use asgsim_kernel::{Distribution, Span};

use crate::{Group, LoadBalancer, RunsOn};

settings_table! {
    /// The latencies of a run, with the preset filled in.
    pub struct Timing;
    /// The latencies of the cloud and of your application. The defaults are those of the `typical` preset. With
    /// `preset = "instant"`, every latency defaults to 0. A key that you give overrides either preset.
    pub struct TimingKeys;

    /// The defaults for the other keys. `typical` is based on observations of real groups, and `instant` makes every
    /// latency 0. Default: `"typical"`.
    preset: Preset = Preset::Instant,
    /// The time that the group takes to act on a change, such as a new desired capacity. Default:
    /// `{ uniform = ["0s", "14s"] }`.
    reaction: Distribution = Distribution::ZERO,
    /// The time from the group's decision to launch, which follows `reaction`, until the instances are Pending. All the
    /// launches of one decision share one delay. Default: `"2s"`.
    launch_delay: Distribution = Distribution::ZERO,
    /// The time from when an instance refresh may terminate an instance (the refresh has started, or a replacement is
    /// ready) until the instance is Terminating. `reaction` overlaps this delay, so the longer of the two applies.
    /// Default: `{ uniform = ["70s", "80s"] }`.
    refresh_delay: Distribution = Distribution::ZERO,
    /// The time from when a zone rebalance may terminate an instance (its replacement is ready) until the instance is
    /// Terminating. `reaction` overlaps this delay, so the longer of the two applies. Default:
    /// `{ uniform = ["23s", "91s"] }`.
    rebalance_delay: Distribution = Distribution::ZERO,
    /// The time from Pending until the machine is running. Default: `{ uniform = ["4s", "7s"] }`.
    launch: Distribution = Distribution::ZERO,
    /// The wait before the next launch, after a launch fails or a second launch in a row is abandoned. The wait doubles
    /// each time, up to 1 hour. Default: `"60s"`.
    launch_backoff: Span = Span::ZERO,
    /// The time from Pending to InService for a machine that is already running, because it was attached, left Standby
    /// or came from a running warm pool. Default: `{ uniform = ["1s", "6s"] }`.
    rejoin: Distribution = Distribution::ZERO,
    /// The time from the machine running until the application can serve requests or take jobs. Set this if you know
    /// it. Default: 2m, or less if the group's health checks would replace an instance that took so long.
    startup: Distribution = Distribution::ZERO,
    /// The time that a machine takes to stop or hibernate as it enters the warm pool. Default: `"30s"`.
    stop: Distribution = Distribution::ZERO,
    /// The time from Pending until the machine is running, for an instance that was stopped or hibernated in the warm
    /// pool. Default: `"20s"`.
    restart: Distribution = Distribution::ZERO,
    /// The time from a restart out of the warm pool until the application can work. It takes the place of `startup`.
    /// Default: 15s, or `startup` if that is shorter.
    warm_startup: Distribution = Distribution::ZERO,
    /// The time from a symptom, such as a machine going down or a load balancer finding it unhealthy, until the group
    /// marks the instance Unhealthy. Default: `{ uniform = ["40s", "120s"] }`.
    health_detection: Distribution = Distribution::ZERO,
    /// How long a status check can fail before `health_detection` starts. Default: `"180s"`.
    impaired_tolerance: Distribution = Distribution::ZERO,
    /// The time from the start of a hook's wait, or another of a handler's `starts_on` events, until the handler learns
    /// of it. Default: 2s for a handler on the instance; one of 12s, 14s and 61s for a handler outside it.
    notification: Option<Distribution> = None,
    /// The time from the machine starting to shut down until its work in flight is cut off. An idle machine does not
    /// wait. Default: `0`.
    shutdown_grace: Distribution = Distribution::ZERO,
    /// The time from the end of `shutdown_grace` until the instance is Terminated. Default:
    /// `{ uniform = ["20s", "45s"] }`.
    shutdown: Distribution = Distribution::ZERO,
    /// The time from the end of a metric's period until an alarm sees the datapoint. It is drawn once for each alarm.
    /// Default: `{ uniform = ["3s", "49s"] }`.
    metric_delay: Distribution = Distribution::ZERO,
    /// The time from a pod or task starting to terminate, or its node being lost, until requests stop reaching it.
    /// Default: `"2s"`.
    endpoint_delay: Distribution = Distribution::ZERO,
}

keyword_enum! {
    /// A set of latencies.
    #[non_exhaustive]
    pub enum Preset {
        /// What has been observed of real groups.
        Typical = "typical",
        /// Every latency is zero.
        Instant = "instant",
    }
}

impl Timing {
    /// The startup of a scenario that gives none, where its health checks [allow](startup_allowed) so long.
    pub const ASSUMED_STARTUP: Span = Span::from_secs(120);

    /// The startup after a warm start, in a scenario that gives none.
    pub const ASSUMED_WARM_STARTUP: Span = Span::from_secs(15);

    /// The latencies that `keys` ask for.
    pub fn new(keys: &TimingKeys) -> Self {
        match keys.preset.unwrap_or(Preset::Typical) {
            Preset::Typical => Self::typical(keys.startup.as_ref()),
            Preset::Instant => Self::default(),
        }
        .with(keys)
    }

    fn typical(startup: Option<&Distribution>) -> Self {
        let longest_startup = startup.and_then(Distribution::longest).unwrap_or(Span::LONGEST);
        Self {
            preset: Preset::Typical,
            reaction: between(0, 14),
            launch_delay: Span::from_secs(2).into(),
            refresh_delay: between(70, 80),
            rebalance_delay: between(23, 91),
            launch: between(4, 7),
            launch_backoff: Span::MINUTE,
            rejoin: between(1, 6),
            startup: Self::ASSUMED_STARTUP.into(),
            stop: Span::from_secs(30).into(),
            restart: Span::from_secs(20).into(),
            warm_startup: Self::ASSUMED_WARM_STARTUP.min(longest_startup).into(),
            health_detection: between(40, 120),
            impaired_tolerance: Span::from_secs(180).into(),
            notification: None,
            shutdown_grace: Distribution::ZERO,
            shutdown: between(20, 45),
            metric_delay: between(3, 49),
            endpoint_delay: Span::from_secs(2).into(),
        }
    }

    /// How long a handler that runs there takes to hear of an instance.
    pub fn notification_for(&self, place: RunsOn) -> Distribution {
        self.notification.clone().unwrap_or_else(|| match (self.preset, place) {
            (Preset::Instant, _) => Distribution::ZERO,
            (Preset::Typical, RunsOn::Instance) => Span::from_secs(2).into(),
            (Preset::Typical, RunsOn::Outside) => {
                Distribution::samples([12, 14, 61].map(Span::from_secs).into()).expect("there are samples")
            }
        })
    }
}

/// How long after entering service an application may start, and on no seed be marked Unhealthy for that. There is no
/// limit unless the group heeds a load balancer.
pub fn startup_allowed(group: &Group, balancer: Option<&LoadBalancer>, timing: &Timing) -> Option<Span> {
    let balancer = balancer.filter(|_| group.health_check_type.heed_balancer())?;
    // Probes fall on whole intervals from the moment of entering service. Passing this one averts the verdict itself.
    let interval = balancer.health_check_interval;
    let verdict = interval * (balancer.unhealthy_threshold - 1).into();
    let mark = group.health_check_grace_period.max(verdict + timing.health_detection.shortest());
    // After a verdict, the last of the passes that it needs must come before the mark.
    let last_pass = (mark - Span::from_nanos(1)).floor_to(interval);
    Some(verdict.max(last_pass - interval * (balancer.first_healthy_threshold() - 1).into()))
}

fn between(low_secs: u64, high_secs: u64) -> Distribution {
    Distribution::uniform(Span::from_secs(low_secs), Span::from_secs(high_secs))
}
