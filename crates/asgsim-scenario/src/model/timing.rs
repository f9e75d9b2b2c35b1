//! The `[timing]` table: how long the cloud and the application take.

use asgsim_kernel::{Distribution, Span};

use crate::{Group, LoadBalancer, RunsOn};

settings_table! {
    /// The latencies of a run, with the preset filled in.
    pub struct Timing;
    /// The latencies of the cloud and the application. Each key overrides the preset.
    pub struct TimingKeys;

    /// What the other keys default to.
    preset: Preset = Preset::Instant,
    /// From a reason to act to the group acting.
    reaction: Distribution = Distribution::ZERO,
    /// From the group's decision to launch to the instances being Pending. It comes after `reaction`.
    launch_delay: Distribution = Distribution::ZERO,
    /// From an instance refresh being free to terminate an instance to its doing so. `reaction` runs within it.
    refresh_delay: Distribution = Distribution::ZERO,
    /// From a zone rebalance being free to terminate an instance to its doing so. `reaction` runs within it.
    rebalance_delay: Distribution = Distribution::ZERO,
    /// From Pending to a running machine.
    launch: Distribution = Distribution::ZERO,
    /// The least wait before the next launch once launches keep failing. It doubles with each failure, up to an hour.
    launch_backoff: Span = Span::ZERO,
    /// From Pending to InService for a machine that already runs: one that is attached, or back from Standby.
    rejoin: Distribution = Distribution::ZERO,
    /// From a running machine to an application that can serve or take jobs. Unless it is given, `typical` assumes
    /// 2 minutes, or less if the group's health checks allow no more.
    startup: Distribution = Distribution::ZERO,
    /// From a machine being told to stop or hibernate in the warm pool to its having done so.
    stop: Distribution = Distribution::ZERO,
    /// From Pending to a running machine, for one that was stopped or hibernated in the warm pool.
    restart: Distribution = Distribution::ZERO,
    /// What `startup` is after such a restart. Unless it is given, `typical` assumes 15 s, or `startup` if that is shorter.
    warm_startup: Distribution = Distribution::ZERO,
    /// From a machine going down, or a load balancer's verdict, to the Unhealthy mark.
    health_detection: Distribution = Distribution::ZERO,
    /// How long a failing status check is tolerated before detection starts.
    impaired_tolerance: Distribution = Distribution::ZERO,
    /// From the start of a wait state to the handler knowing. The typical value depends on where the handler runs.
    notification: Option<Distribution> = None,
    /// From shutting-down to work in flight being cut. It ends early when the machine is idle.
    shutdown_grace: Distribution = Distribution::ZERO,
    /// From the end of that grace to Terminated.
    shutdown: Distribution = Distribution::ZERO,
    /// From the end of a metric's period to an alarm seeing it. It is drawn once for each alarm.
    metric_delay: Distribution = Distribution::ZERO,
    /// From a replica starting to terminate, or being marked not Ready, to requests no longer reaching it.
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
