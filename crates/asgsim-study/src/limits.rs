//! The largest study that asgsim takes. One past a limit is refused before any run.

/// Points in a grid, and so values in a list or a sweep's range.
pub const POINTS: usize = 10_000;
/// Entries of the scenario's lists, in all of a grid's points together. Each point holds a scenario of its own.
pub const LIST_ENTRIES: usize = 3_000_000;
/// Runs of one point.
pub const RUNS: u64 = 10_000_000;
/// Runs of all of a grid's points together.
pub const TOTAL_RUNS: u64 = 1_000_000_000;
/// Shards of one sweep.
pub const SHARDS: u64 = 100_000;
/// Threads.
pub const JOBS: usize = asgsim_pool::MAX_THREADS;
