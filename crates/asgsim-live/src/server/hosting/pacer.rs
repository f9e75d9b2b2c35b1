//! Decides how virtual time moves for a hosted handler: it stands still until the handler is ready, and skips ahead
//! while the handler has nothing to do.

use std::sync::Mutex;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use crate::driver::Pace;
use crate::server::lock;

/// How long a handler must have been idle before the clock starts, or skips ahead.
const QUIET: Duration = Duration::from_millis(250);
const REVIEW_INTERVAL: Duration = Duration::from_millis(25);

pub struct Pacer {
    pace: watch::Sender<Pace>,
    stage: watch::Sender<Stage>,
    /// When the handler last set something up, or had something to do.
    last_busy: Mutex<Instant>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Starting,
    Listening,
    Exited,
}

impl Pacer {
    pub fn new() -> Self {
        let last_busy = Mutex::new(Instant::now());
        Self { pace: watch::Sender::new(Pace::Held), stage: watch::Sender::new(Stage::Starting), last_busy }
    }

    pub fn pace(&self) -> watch::Receiver<Pace> {
        self.pace.subscribe()
    }

    /// The handler has asked for news, so it would hear of a wait.
    pub fn note_listening(&self) {
        let is_first_time = self.stage.send_if_modified(|stage| {
            let is_starting = *stage == Stage::Starting;
            if is_starting {
                *stage = Stage::Listening;
            }
            is_starting
        });
        if is_first_time {
            self.note_busy();
        }
    }

    /// Nothing is left to wait for, so the rest of the run is skipped.
    pub fn note_exit(&self) {
        self.stage.send_replace(Stage::Exited);
    }

    /// Stops any skipping at once, and keeps it from starting for a moment.
    pub fn note_busy(&self) {
        let mut last_busy = lock(&self.last_busy);
        *last_busy = Instant::now();
        if !self.has_exited() && *self.pace.borrow() == Pace::Skipping {
            self.pace.send_replace(Pace::Timed);
        }
    }

    /// Waits until the handler listens, and has then set up nothing more for a moment. Says whether it did so in time.
    pub async fn until_ready(&self, limit: Duration) -> bool {
        let ready = async {
            _ = self.stage.subscribe().wait_for(|stage| *stage != Stage::Starting).await;
            while lock(&self.last_busy).elapsed() < QUIET {
                sleep(REVIEW_INTERVAL).await;
            }
        };
        timeout(limit, ready).await.is_ok() || *self.stage.borrow() != Stage::Starting
    }

    pub async fn until_started(&self) {
        _ = self.pace().wait_for(|pace| *pace != Pace::Held).await;
    }

    pub fn has_started(&self) -> bool {
        *self.pace.borrow() != Pace::Held
    }

    /// Starts the clock and, if it `may_skip`, has it skip ahead whenever the handler is not busy. It never returns.
    pub async fn keep_pace(&self, may_skip: bool, is_busy: impl Fn() -> bool) {
        self.pace.send_replace(Pace::Timed);
        loop {
            if is_busy() {
                self.note_busy();
            }
            self.skip_if_idle(may_skip);
            sleep(REVIEW_INTERVAL).await;
        }
    }

    fn skip_if_idle(&self, may_skip: bool) {
        // The lock is kept, so that a wait cannot open between the test and the change.
        let last_busy = lock(&self.last_busy);
        if self.has_exited() || (may_skip && last_busy.elapsed() >= QUIET) {
            self.pace.send_if_modified(|pace| std::mem::replace(pace, Pace::Skipping) != Pace::Skipping);
        }
    }

    fn has_exited(&self) -> bool {
        *self.stage.borrow() == Stage::Exited
    }
}
