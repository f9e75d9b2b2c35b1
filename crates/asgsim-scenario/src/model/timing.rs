//! The `[timing]` table: how long the cloud and the application take.

use asgsim_kernel::{Distribution, Span};

use crate::RunsOn;

settings_table! {
    /// The latencies of a run, with the preset filled in.
    pub struct Timing;
    /// The latencies of the cloud and the application. Each key overrides the preset.
    pub struct TimingKeys;

    /// What the other keys default to.
    preset: Preset = Preset::Instant,
    /// From a reason to act to the group acting.
    reaction: Distribution = Distribution::ZERO,
    /// From Pending to a running machine.
    launch: Distribution = Distribution::ZERO,
    /// The least wait before the next launch once launches keep failing. It doubles with each failure, up to an hour.
    launch_backoff: Span = Span::ZERO,
    /// From Pending to InService for a machine that already runs: one that is attached, or back from Standby.
    rejoin: Distribution = Distribution::ZERO,
    /// From a running machine to an application that can serve or take jobs.
    startup: Distribution = Distribution::ZERO,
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
    /// From the end of a metric's period to alarms seeing it.
    metric_delay: Distribution = Distribution::ZERO,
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
    /// The latencies that `keys` ask for.
    pub fn new(keys: &TimingKeys) -> Self {
        match keys.preset.unwrap_or(Preset::Typical) {
            Preset::Typical => Self::typical(),
            Preset::Instant => Self::default(),
        }
        .with(keys)
    }

    fn typical() -> Self {
        Self {
            preset: Preset::Typical,
            reaction: between(0, 14),
            launch: between(4, 7),
            launch_backoff: Span::MINUTE,
            rejoin: between(1, 6),
            startup: Span::from_secs(120).into(),
            health_detection: between(40, 120),
            impaired_tolerance: Span::from_secs(180).into(),
            notification: None,
            shutdown_grace: Distribution::ZERO,
            shutdown: between(20, 45),
            metric_delay: Span::from_secs(75).into(),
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

fn between(low_secs: u64, high_secs: u64) -> Distribution {
    Distribution::uniform(Span::from_secs(low_secs), Span::from_secs(high_secs))
}
