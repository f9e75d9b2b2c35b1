//! Waits until tokio has no task left to run, without letting a paused clock move.
//!
//! tokio has no future for this, and a sleep would advance a paused clock. But the clock stands still while a blocking
//! task runs, and the runtime's metrics tell when a worker has parked for lack of work. So a blocking task watches them.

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
    let metrics = Handle::current().metrics();
    // A worker counts each time that it parks or unparks, so the count is odd while it is parked.
    let is_idle = move || (0..metrics.num_workers()).all(|worker| metrics.worker_park_unpark_count(worker) % 2 == 1);
    // Dropping this future drops the sender, which ends the watcher at once and lets the clock move again.
    let (_watching, cancelled) = mpsc::channel::<()>();
    let watcher = spawn_blocking(move || {
        for _ in 0..MAX_POLLS {
            if is_idle() || cancelled.recv_timeout(POLL_INTERVAL) != Err(RecvTimeoutError::Timeout) {
                break;
            }
        }
    });
    // It fails only if the runtime is shutting down, and then there is nothing to wait for.
    _ = watcher.await;
}
