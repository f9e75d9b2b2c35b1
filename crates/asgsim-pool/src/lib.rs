//! The threads that asgsim's sweeps and searches share.
//!
//! [`Pool::map_in_order`] runs numbered tasks side by side, and hands their results over in order. So what comes of them
//! is the same on any number of threads.
//!
//! ```
//! use std::ops::ControlFlow;
//!
//! let mut squares = Vec::new();
//! let square = |task: &asgsim_pool::Task<'_>| Some(Ok::<_, ()>(task.index().pow(2)));
//! let keep = |square| {
//!     squares.push(square);
//!     Ok(ControlFlow::Continue(()))
//! };
//! assert_eq!(asgsim_pool::Pool::new(None).map_in_order(0..4, square, keep), Ok(()));
//! assert_eq!(squares, [0, 1, 4, 9]);
//! ```

use std::num::NonZeroUsize;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::{iter, thread};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// The most threads that work at once.
pub const MAX_THREADS: usize = 1024;

/// Tasks that each thread runs, on average, before all wait for the slowest. It bounds the results that are held.
const BATCH_PER_THREAD: usize = 1024;
const LARGEST_BATCH: usize = 64 * BATCH_PER_THREAD;

/// Counting the cores reads files on Linux, which takes longer than a short run does.
static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, NonZeroUsize::get));

/// The process's one pool. It is not rayon's global one, whose size is fixed at first use and is the application's to set.
static SHARED: Mutex<Option<Arc<ThreadPool>>> = Mutex::new(None);

/// The shared pool, grown to at least so many threads. If the system refuses them, the pool stays as it was.
fn shared_pool(threads: usize) -> Option<Arc<ThreadPool>> {
    let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
    if shared.as_ref().is_none_or(|pool| pool.current_num_threads() < threads)
        && let Ok(larger) = ThreadPoolBuilder::new().num_threads(threads).thread_name(|n| format!("asgsim-{n}")).build()
    {
        *shared = Some(Arc::new(larger));
    }
    shared.clone()
}

/// The use of a number of threads: the caller's own, and the rest from the pool that the whole process shares.
#[derive(Clone, Copy, Debug)]
pub struct Pool {
    threads: usize,
}

/// One of the numbered tasks.
#[derive(Debug)]
pub struct Task<'a> {
    index: u64,
    last_wanted: &'a AtomicU64,
}

impl Task<'_> {
    /// Its number.
    #[inline]
    pub fn index(&self) -> u64 {
        self.index
    }

    /// Whether its result will not be used, so that it may as well stop. Once true, it stays so.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.last_wanted.load(Relaxed) < self.index
    }
}

impl Pool {
    /// So many threads, or one for each core.
    pub fn new(threads: Option<NonZeroUsize>) -> Self {
        Self { threads: threads.map_or_else(|| *CORES, NonZeroUsize::get).min(MAX_THREADS) }
    }

    /// The most tasks that run at once.
    pub fn threads(self) -> usize {
        self.threads
    }

    /// Runs `work` for each of the `indices`, and gives `each` the results in order, on the calling thread.
    ///
    /// It stops when `each` breaks off or fails, or at the first task that fails or gives up by returning `None`. Later
    /// tasks are then cancelled and earlier ones finish, so the error is the same for any number of threads.
    pub fn map_in_order<T: Send, E: Send>(
        self,
        indices: Range<u64>,
        work: impl Fn(&Task<'_>) -> Option<Result<T, E>> + Sync,
        mut each: impl FnMut(T) -> Result<ControlFlow<()>, E>,
    ) -> Result<(), E> {
        let size = (BATCH_PER_THREAD * self.threads).min(LARGEST_BATCH);
        for start in indices.clone().step_by(size) {
            if self.batch(start..indices.end.min(start.saturating_add(size as u64)), &work, &mut each)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// Threads take the tasks in order from one counter. A parallel iterator would split the range instead, and so hold
    /// back the first results until the end, and lose most of the finished ones at an interruption.
    ///
    /// The calling thread runs tasks too, and between them hands over the results that are ready. So no thread has to be
    /// woken for a result, which would take as long as a short task.
    fn batch<T: Send, E: Send>(
        self,
        indices: Range<u64>,
        work: &(impl Fn(&Task<'_>) -> Option<Result<T, E>> + Sync),
        each: &mut impl FnMut(T) -> Result<ControlFlow<()>, E>,
    ) -> Result<ControlFlow<()>, E> {
        let results: Vec<_> = indices.clone().map(|_| Mutex::new(None)).collect();
        let slot = |offset: usize| Some(results.get(offset)?.lock().unwrap_or_else(PoisonError::into_inner));
        let (next, last_wanted) = (AtomicUsize::new(0), AtomicU64::new(u64::MAX));
        let run_next = || {
            let offset = Some(next.fetch_add(1, Relaxed)).filter(|offset| *offset < results.len())?;
            let task = Task { index: indices.start + offset as u64, last_wanted: &last_wanted };
            let result = if task.is_cancelled() { None } else { work(&task) };
            if !matches!(result, Some(Ok(_))) {
                last_wanted.fetch_min(task.index, Relaxed);
            }
            *slot(offset)? = Some(result?);
            Some(())
        };
        let mut handed_over = 0;
        let mut hand_over = || {
            while let Some(result) = slot(handed_over).and_then(|mut slot| slot.take()) {
                handed_over += 1;
                if each(result?)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(ControlFlow::Continue(()))
        };
        let stopped = with_helpers(
            self.threads.min(results.len()) - 1,
            || iter::from_fn(run_next).for_each(drop),
            || {
                let mut flows = iter::from_fn(run_next).map(|()| hand_over());
                let stopped = flows.find(|flow| !matches!(flow, Ok(ControlFlow::Continue(()))));
                stopped.inspect(|_| last_wanted.store(0, Relaxed))
            },
        );
        let flow = stopped.unwrap_or_else(hand_over)?;
        // Results beyond a gap are dropped, since the quick tasks would be overrepresented among them.
        Ok(if handed_over < results.len() { ControlFlow::Break(()) } else { flow })
    }
}

/// Runs `own` on this thread and `help` on so many others, and waits for them all.
fn with_helpers<R>(helpers: usize, help: impl Fn() + Sync, own: impl FnOnce() -> R) -> R {
    let Some(pool) = (helpers > 0).then(|| shared_pool(helpers)).flatten() else { return own() };
    pool.in_place_scope(|scope| {
        (0..helpers).for_each(|_| scope.spawn(|_| help()));
        own()
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    /// What is handed over, until `enough` has been, and how it ends.
    fn collect(
        threads: usize,
        tasks: u64,
        enough: usize,
        work: impl Fn(&Task<'_>) -> Option<Result<u64, u64>> + Sync,
    ) -> (Vec<u64>, Result<(), u64>) {
        let mut seen = Vec::new();
        let ended = Pool::new(NonZeroUsize::new(threads)).map_in_order(0..tasks, work, |value| {
            seen.push(value);
            Ok(if seen.len() < enough { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        });
        (seen, ended)
    }

    fn until_cancelled(task: &Task<'_>) -> Option<Result<u64, u64>> {
        while !task.is_cancelled() {
            thread::yield_now();
        }
        None
    }

    #[test]
    fn results_come_in_order_across_batches_on_any_number_of_threads() {
        for threads in [1, 2, 5] {
            let collected = collect(threads, 12_000, usize::MAX, |task| Some(Ok(task.index())));
            assert_eq!(collected, ((0..12_000).collect(), Ok(())));
        }
    }

    #[test]
    fn as_many_tasks_run_at_once_as_threads_were_asked_for() {
        for threads in [2, 7] {
            let all = Barrier::new(threads);
            let (leaders, _) =
                collect(threads, threads as u64, usize::MAX, |_| Some(Ok(all.wait().is_leader().into())));
            assert_eq!(leaders.iter().sum::<u64>(), 1);
        }
    }

    #[test]
    fn the_lowest_failure_wins_though_a_later_one_comes_first() {
        let both_began = Barrier::new(2);
        let collected = collect(3, 100, usize::MAX, |task| match task.index() {
            0 => Some(Ok(0)),
            index @ (1 | 2) => {
                both_began.wait();
                while index == 1 && task.last_wanted.load(Relaxed) != 2 {
                    thread::yield_now();
                }
                Some(Err(index))
            }
            _ => until_cancelled(task),
        });
        assert_eq!(collected, (vec![0], Err(1)));
    }

    #[test]
    fn nothing_is_handed_over_after_a_task_that_gave_up() {
        let collected = collect(3, 9000, usize::MAX, |task| (task.index() != 3).then(|| Ok(task.index())));
        assert_eq!(collected, (vec![0, 1, 2], Ok(())));
    }

    #[test]
    fn a_reader_that_breaks_off_stops_the_work() {
        let started = AtomicU64::new(0);
        let collected = collect(1, u64::MAX, 2, |_| Some(Ok(started.fetch_add(1, Relaxed))));
        assert_eq!((collected, started.into_inner()), ((vec![0, 1], Ok(())), 2));
    }
}
