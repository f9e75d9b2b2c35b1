//! Waits until tokio has no task left to run, without letting a paused clock move.
//!
//! tokio has no future for this, and a sleep would advance a paused clock. But that clock stands still while a blocking
//! task runs, and the runtime's metrics show when a worker has parked for lack of work. So a blocking task watches the
//! metrics.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::task::spawn_blocking;

const POLL_INTERVAL: Duration = Duration::from_micros(50);
/// At least ten seconds of real time. A task that yields in a loop keeps the runtime busy for ever, and may be waiting
/// for the very timeout that is being held back.
const MAX_POLLS: u32 = 200_000;

/// Completes once every task on this runtime is waiting for something.
pub(super) async fn until_idle() {
    watch(MAX_POLLS).await;
}

async fn watch(max_polls: u32) {
    let metrics = Handle::current().metrics();
    // A worker counts each time that it parks or unparks, so the count is odd while it is parked.
    let is_idle = move || (0..metrics.num_workers()).all(|worker| metrics.worker_park_unpark_count(worker) % 2 == 1);
    // Dropping this future drops the sender, which ends the watcher at once and lets the clock move again.
    let (_watching, cancelled) = mpsc::channel::<()>();
    let watcher = spawn_blocking(move || {
        for _ in 0..max_polls {
            if is_idle() || cancelled.recv_timeout(POLL_INTERVAL) != Err(RecvTimeoutError::Timeout) {
                break;
            }
        }
    });
    // It fails only if the runtime is shutting down, and then there is nothing to wait for.
    _ = watcher.await;
}

#[tokio::test(start_paused = true)]
async fn a_task_that_never_stops_yielding_is_not_waited_for_and_no_time_passes() {
    let began = tokio::time::Instant::now();
    tokio::spawn(tokio::time::sleep(Duration::from_secs(1)));
    tokio::spawn(async {
        loop {
            tokio::task::yield_now().await;
        }
    });
    watch(100).await;
    assert_eq!(began.elapsed(), Duration::ZERO);
}
