//! A line on stderr that shows how far a long command has come.

use std::fmt::Write;
use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use asgsim_engine::{Event, Observer};
use asgsim_kernel::{Span, Time};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};
use tracing::level_filters::LevelFilter;

use super::interrupt;

/// A command that ends sooner shows nothing.
const DELAY: Duration = Duration::from_millis(500);
const FRAME: Duration = Duration::from_millis(100);

/// A progress bar, if there is a terminal to show one on. Dropping it erases the line.
#[derive(Default)]
pub struct Progress(Option<Bar>);

struct Bar {
    bar: ProgressBar,
    /// indicatif cannot wait before it first draws, so this thread does. Dropping the sender calls that off.
    delay: (Sender<()>, JoinHandle<()>),
}

impl Progress {
    /// Progress toward so many runs.
    pub fn of_runs(total: u64) -> Self {
        Self::start(total, |done| format!("{done} runs"))
    }

    /// Progress toward `total`, which `describe` puts in words. It shows only on a terminal that no log writes to.
    fn start(total: u64, describe: impl Fn(u64) -> String + Clone + Send + Sync + 'static) -> Self {
        if !io::stderr().is_terminal() || LevelFilter::current() >= LevelFilter::INFO {
            return Self(None);
        }
        let bar = ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::hidden()).with_style(style(describe));
        let ((cancel, cancelled), hidden) = (mpsc::channel(), bar.clone());
        let show = thread::spawn(move || {
            if cancelled.recv_timeout(DELAY) == Err(RecvTimeoutError::Timeout) {
                hidden.set_draw_target(ProgressDrawTarget::stderr());
                hidden.enable_steady_tick(FRAME);
            }
        });
        Self(Some(Bar { bar, delay: (cancel, show) }))
    }

    /// Adds one, from any thread. A total that was only a guess is doubled once it is passed.
    pub fn advance(&self) {
        let Some(Bar { bar, .. }) = &self.0 else { return };
        bar.inc(1);
        if let Some(total) = bar.length().filter(|total| bar.position() > *total) {
            bar.set_length(2 * total);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(Bar { bar, delay: (cancel, show) }) = self.0.take() {
            drop(cancel);
            _ = show.join();
            bar.finish_and_clear();
        }
    }
}

fn style(describe: impl Fn(u64) -> String + Clone + Send + Sync + 'static) -> ProgressStyle {
    let words = move |state: &ProgressState, out: &mut dyn Write| {
        let words = if interrupt::asked() { "stopping; Ctrl-C again to quit".into() } else { describe(state.pos()) };
        _ = out.write_str(&words);
    };
    let style = ProgressStyle::with_template("{bar:20} {percent:>3}%  {words}").expect("the template is well formed");
    style.progress_chars("█░").with_key("words", words)
}

/// The progress of one run through its duration.
pub struct RunProgress {
    progress: Progress,
    /// Moving the bar reads the clock, which is too slow for every step, so it moves only by this much or more.
    least_move: Span,
    next_move: Time,
}

impl RunProgress {
    pub fn through(duration: Span) -> Self {
        let unit = if duration > Span::DAY { Span::HOUR } else { Span::SECOND };
        let describe = move |done| format!("{} of {duration}", Span::from_nanos(done).floor_to(unit));
        let least_move = Span::from_nanos(duration.as_nanos() / 100_000);
        Self { progress: Progress::start(duration.as_nanos(), describe), least_move, next_move: Time::ZERO }
    }
}

impl Observer for RunProgress {
    fn observe(&mut self, _: &Event) {}

    fn keep_going(&mut self, now: Time) -> bool {
        if let Some(Bar { bar, .. }) = self.progress.0.as_ref().filter(|_| now >= self.next_move) {
            bar.set_position(now.as_nanos());
            self.next_move = now + self.least_move;
        }
        true
    }
}
