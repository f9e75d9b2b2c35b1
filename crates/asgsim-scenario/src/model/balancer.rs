//! The `[load_balancer]` table.

use asgsim_kernel::Span;

settings_table! {
    /// A load balancer, with every default filled in.
    pub struct LoadBalancer;
    /// The load balancer in front of the group. Without this table there are no health probes and no deregistration
    /// delay, and instances take requests in turn.
    pub struct LoadBalancerKeys;

    /// The type of load balancer, which affects some other defaults. Default: `"application"`.
    #[serde(rename = "type")]
    kind: BalancerKind = BalancerKind::Application,
    /// How long a leaving instance drains before its terminating hooks start. Range: 0 to 1h. Default: `"300s"`.
    deregistration_delay: Span = Span::from_secs(300),
    /// Whether draining ends early, as soon as the instance has no request or connection. Default: `false`.
    ends_when_idle: bool = false,
    /// Whether requests and connections that are still open when the delay ends are cut off. Default: `true`; `false`
    /// for `network`.
    connection_termination: bool = true,
    /// How the load balancer chooses an instance. Each workload is routed separately. Default: `"round_robin"`.
    algorithm: Algorithm = Algorithm::RoundRobin,
    /// The time between health probes. Range: 5s to 5m. Default: `"30s"`.
    health_check_interval: Span = Span::from_secs(30),
    /// How many probes in a row must fail for a target to become unhealthy. Range: 2 to 10. Default: `2`.
    unhealthy_threshold: u32 = 2,
    /// How many probes in a row must pass for an unhealthy target to become healthy. Range: 2 to 10. Default: `5`; `10`
    /// for `classic`.
    healthy_threshold: u32 = 5,
}

impl LoadBalancer {
    /// The longest deregistration delay that a target group can have.
    pub const LONGEST_DEREGISTRATION_DELAY: Span = Span::HOUR;

    /// The balancer that `keys` ask for.
    pub fn new(keys: &LoadBalancerKeys) -> Self {
        match keys.kind {
            Some(BalancerKind::Network) => Self { connection_termination: false, ..Self::default() },
            Some(BalancerKind::Classic) => Self { healthy_threshold: 10, ..Self::default() },
            Some(BalancerKind::Application) | None => Self::default(),
        }
        .with(keys)
    }

    /// How many probes in a row a target must pass to take traffic for the first time.
    pub fn first_healthy_threshold(&self) -> u32 {
        if self.kind == BalancerKind::Classic { self.healthy_threshold } else { 1 }
    }

    /// Whether unhealthy targets get the traffic when there is no healthy one.
    pub fn fails_open(&self) -> bool {
        self.kind != BalancerKind::Classic
    }
}

keyword_enum! {
    /// A type of load balancer.
    #[non_exhaustive]
    pub enum BalancerKind {
        Application = "application",
        Network = "network",
        Classic = "classic",
    }
}

keyword_enum! {
    /// How a load balancer chooses an instance.
    pub enum Algorithm {
        RoundRobin = "round_robin",
        LeastOutstandingRequests = "least_outstanding_requests",
        /// At random, with equal weights.
        WeightedRandom = "weighted_random",
    }
}
