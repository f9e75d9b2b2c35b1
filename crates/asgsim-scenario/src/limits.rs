//! The most that asgsim takes. Each is far above real use, and input past one is refused at once.

use asgsim_kernel::Span;

/// The size of an input file, in bytes.
pub const FILE_BYTES: u64 = 128 << 20;
/// Instances in a group, listed or allowed by `max_size`.
pub const INSTANCES: u32 = 1_000_000;
/// Replicas of all apps together.
pub const REPLICAS: u32 = 1_000_000;
/// Rows or datapoints in a file of counts or arrivals.
pub const TRACE_ROWS: usize = 5_000_000;
/// Rows of all such files together. A file counts once for each way in which a scenario or a sweep reads or scales it.
pub const TRACE_ROWS_HELD: usize = 30_000_000;
/// Columns in such a file.
pub const TRACE_COLUMNS: usize = 1000;
/// Zones in a group.
pub const ZONES: usize = 100;
/// The virtual time of a run: ten years.
pub const DURATION: Span = Span::from_secs(3653 * 86_400);
/// The length of an id or a name, in characters.
pub const NAME_CHARS: usize = 255;
/// The size of a signal's value, a threshold or a target, on either side of zero.
pub const METRIC_VALUE: f64 = 1e18;
/// Problems reported for one file; reading stops there.
pub const PROBLEMS: usize = 20;
/// Actions that an explorer adds to one run.
pub const ADDED_ACTIONS: u32 = 50;
/// Workloads in a scenario.
pub const WORKLOADS: usize = 100;
/// Pieces of work that one workload is expected to bring in a run, unless it is a `load`.
pub const ARRIVALS: u64 = 10_000_000_000;
/// The memory that the instances and the work of one run may need together, as a [`Footprint`](crate::Footprint) reckons
/// it. It leaves room in 4 GB for the program and its traces. To parse a scenario may take as much, before the run.
pub const RUN_BYTES: u64 = 3_200_000_000;
/// Pieces of work that wait at once, in a run that holds nothing else.
pub const WORK_HELD: u64 = 50_000_000;
/// Pieces of work that are in flight at once, in a run that holds nothing else.
pub const WORK_IN_FLIGHT: u64 = 16_000_000;
