//! The `[scaler]` table: a program that sets the desired capacity from the length of a job queue.

use asgsim_kernel::Span;

use crate::Name;

settings_table! {
    /// A queue scaler, with every default filled in.
    pub struct Scaler;
    /// A queue scaler, such as Buildkite's agent scaler. It sets the desired capacity to the number of queued and
    /// running jobs divided by the workload's `slots`, rounded up.
    pub struct ScalerKeys;

    /// The workload whose jobs the scaler counts. Default: the only workload of kind `jobs`.
    workload: Name = "".into(),
    /// How often the scaler checks the queue. Range: at least 1s. Default: `"10s"`.
    every: Span = Span::from_secs(10),
    /// A factor by which the number of jobs is multiplied. Range: 0.001 to 1,000. Default: `1`.
    factor: f64 = 1.0,
    /// Whether the scaler also lowers the desired capacity. The group then chooses which instances to terminate, busy
    /// or not. `false` suits workers that terminate themselves. Default: `true`.
    scale_in: bool = true,
    /// Whether the scaler runs. Default: `true`.
    enabled: bool = true,
}

impl Scaler {
    /// The name by which `desired` events tell of its calls.
    pub const NAME: &str = "scaler";
}
