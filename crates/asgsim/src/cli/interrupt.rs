//! Ctrl-C and SIGTERM. Either ends the process at once and leaves nothing behind, unless the command has said that it
//! can stop gracefully.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use tokio::sync::Notify;

use super::cleanup::Cleanup;
use super::exit::Status;

static GRACEFUL_ON_CTRL_C: AtomicBool = AtomicBool::new(false);
static GRACEFUL_ON_SIGTERM: AtomicBool = AtomicBool::new(false);
static ASKED: AtomicBool = AtomicBool::new(false);
static JUST_ASKED: Notify = Notify::const_new();
static CLEANUP: Mutex<Cleanup> = Mutex::new(Cleanup::NONE);

/// From now on, the first Ctrl-C only sets [`asked`].
pub fn listen() {
    GRACEFUL_ON_CTRL_C.store(true, SeqCst);
    catch_signals();
}

/// From now on SIGTERM does so too, however often it comes, since that is the usual way to end a server.
pub fn listen_as_server() {
    GRACEFUL_ON_SIGTERM.store(true, SeqCst);
    listen();
}

/// Whether the user wants the command to stop. It is cheap enough to ask at every step, from any thread.
pub fn asked() -> bool {
    ASKED.load(SeqCst)
}

/// Waits until the user wants the command to stop.
pub async fn until_asked() {
    let notified = JUST_ASKED.notified();
    if !asked() {
        notified.await;
    }
}

/// What a signal must clear away. No signal ends the process while this is held, so hold it while making a new one.
pub fn cleanup() -> MutexGuard<'static, Cleanup> {
    catch_signals();
    CLEANUP.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A signal that cannot be caught ends the process as it did before.
fn catch_signals() {
    static ONCE: Once = Once::new();
    ONCE.call_once(watch_signals);
}

#[cfg(unix)]
fn watch_signals() {
    use signal_hook::consts::{SIGINT, SIGTERM};
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) else { return };
    std::thread::spawn(move || {
        for signal in signals.forever() {
            if signal == SIGINT {
                on_ctrl_c();
            } else if GRACEFUL_ON_SIGTERM.load(SeqCst) {
                ask();
            } else {
                let _held = cleared();
                // The parent should see a death by this signal, but the first process of a container cannot die of one.
                if std::process::id() != 1 {
                    _ = signal_hook::low_level::emulate_default_handler(SIGTERM);
                }
                std::process::exit(128 + SIGTERM);
            }
        }
    });
}

#[cfg(not(unix))]
fn watch_signals() {
    _ = ctrlc::set_handler(on_ctrl_c);
}

fn on_ctrl_c() {
    if GRACEFUL_ON_CTRL_C.load(SeqCst) && !asked() {
        return ask();
    }
    let _held = cleared();
    std::process::exit(Status::Interrupted as i32);
}

fn ask() {
    ASKED.store(true, SeqCst);
    JUST_ASKED.notify_waiters();
}

/// Cleans up, and keeps the lock so that no new draft or program is made before the process ends.
fn cleared() -> MutexGuard<'static, Cleanup> {
    let mut cleanup = cleanup();
    cleanup.clear();
    cleanup
}
