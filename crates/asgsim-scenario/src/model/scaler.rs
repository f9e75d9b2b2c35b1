//! The `[scaler]` table: a program that sets the desired capacity from the length of a job queue.

use asgsim_kernel::Span;

use crate::Name;

settings_table! {
    /// A queue scaler, with every default filled in.
    pub struct Scaler;
    /// A program that sets the desired capacity to the queued and running jobs over an instance's slots, rounded up.
    pub struct ScalerKeys;

    /// The workload whose jobs it counts. Default: the only one of kind `jobs`.
    workload: Name = "".into(),
    /// How often it looks, from the start of the run. Default: 10s.
    every: Span = Span::from_secs(10),
    /// What it multiplies the number of jobs by. Default: 1.
    factor: f64 = 1.0,
    /// Whether it lowers the desired capacity too. Default: true.
    scale_in: bool = true,
    /// Whether it runs at all. Default: true.
    enabled: bool = true,
}

impl Scaler {
    /// The name by which `desired` events tell of its calls.
    pub const NAME: &str = "scaler";
}
