//! Ctrl-C and SIGTERM. Either ends the process at once and leaves nothing behind, unless the command has said that it
//! can wind up.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use tokio::sync::Notify;

use super::exit::Status;
use super::leftovers::Leftovers;

static WINDS_UP_ON_CTRL_C: AtomicBool = AtomicBool::new(false);
static WINDS_UP_ON_SIGTERM: AtomicBool = AtomicBool::new(false);
static ASKED: AtomicBool = AtomicBool::new(false);
static JUST_ASKED: Notify = Notify::const_new();
static LEFTOVERS: Mutex<Leftovers> = Mutex::new(Leftovers::NONE);

/// From now on, the first Ctrl-C only sets [`asked`].
pub fn listen() {
    WINDS_UP_ON_CTRL_C.store(true, SeqCst);
    catch_signals();
}

/// From now on SIGTERM does so too, however often it comes, since that is the usual way to end a server.
pub fn listen_as_server() {
    WINDS_UP_ON_SIGTERM.store(true, SeqCst);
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
pub fn leftovers() -> MutexGuard<'static, Leftovers> {
    catch_signals();
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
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
            } else if WINDS_UP_ON_SIGTERM.load(SeqCst) {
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
    if WINDS_UP_ON_CTRL_C.load(SeqCst) && !asked() {
        return ask();
    }
    let _held = cleared();
    std::process::exit(Status::Interrupted as i32);
}

fn ask() {
    ASKED.store(true, SeqCst);
    JUST_ASKED.notify_waiters();
}

/// Clears the leftovers away, and keeps hold of their list so that no new one is made before the process ends.
fn cleared() -> MutexGuard<'static, Leftovers> {
    let mut leftovers = leftovers();
    leftovers.clear();
    leftovers
}
