//! The EventBridge events, for any number of readers at their own pace, in bounded memory.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde_json::{Value, json};
use tokio::sync::watch;

const KEPT: usize = 10_000;

/// An event as JSON, on one line.
pub type Line = Arc<str>;

#[derive(Default)]
struct Log {
    /// The number of the first of `recent`.
    first: u64,
    recent: VecDeque<Line>,
    /// The notices of waits that are open, by number. They are kept however old they are.
    pinned: BTreeMap<u64, Line>,
    closed: bool,
}

impl Log {
    fn end(&self) -> u64 {
        self.first + self.recent.len() as u64
    }
}

#[derive(Default)]
pub struct Feed(watch::Sender<Log>);

impl Feed {
    /// Adds an event, and returns its number.
    pub fn push(&self, event: &Value, pinned: bool) -> u64 {
        let (number, line) = (self.next_number(), Line::from(event.to_string()));
        self.0.send_modify(|log| {
            if pinned {
                log.pinned.insert(number, line.clone());
            }
            log.recent.push_back(line);
            if log.recent.len() > KEPT {
                log.recent.pop_front();
                log.first += 1;
            }
        });
        number
    }

    pub fn next_number(&self) -> u64 {
        self.0.borrow().end()
    }

    pub fn unpin(&self, number: u64) {
        self.0.send_modify(|log| _ = log.pinned.remove(&number));
    }

    pub fn close(&self) {
        self.0.send_modify(|log| log.closed = true);
    }

    /// A reader of the notices of the waits that are open, and then of all that follows.
    pub fn reader(&self) -> Reader {
        let log = self.0.borrow();
        let pending = log.pinned.values().cloned().map(Item::Event).collect();
        Reader { log: self.0.subscribe(), next: log.end(), until: u64::MAX, pending }
    }

    /// A reader of what has happened so far.
    pub fn history(&self) -> Reader {
        Reader { log: self.0.subscribe(), next: 0, until: self.next_number(), pending: VecDeque::new() }
    }
}

#[derive(Debug, PartialEq)]
pub enum Item {
    Event(Line),
    /// So many events were dropped before the reader came to them. None was the notice of a wait that is open.
    Lagged(u64),
}

impl Item {
    pub fn into_line(self) -> String {
        match self {
            Self::Event(line) => format!("{line}\n"),
            Self::Lagged(missed) => {
                format!("{}\n", json!({ "source": "asgsim", "detail-type": "Lagged", "detail": { "missed": missed } }))
            }
        }
    }
}

pub struct Reader {
    log: watch::Receiver<Log>,
    next: u64,
    until: u64,
    pending: VecDeque<Item>,
}

impl Reader {
    pub async fn next(&mut self) -> Option<Item> {
        while self.pending.is_empty() && self.next < self.until {
            let log = self.log.wait_for(|log| log.closed || log.end() > self.next).await.ok()?;
            if self.next < log.first {
                self.pending.extend(log.pinned.range(self.next..log.first).map(|(_, line)| Item::Event(line.clone())));
                match log.first - self.next - self.pending.len() as u64 {
                    0 => {}
                    missed => self.pending.push_front(Item::Lagged(missed)),
                }
                self.next = log.first;
            } else {
                self.pending.push_back(Item::Event(log.recent.get((self.next - log.first) as usize)?.clone()));
                self.next += 1;
            }
        }
        self.pending.pop_front()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_slow_reader_is_told_what_it_missed_and_still_gets_the_notices_of_open_waits() {
        let feed = Feed::default();
        let mut reader = feed.reader();
        feed.unpin(feed.push(&json!("ended"), true));
        feed.push(&json!("open"), true);
        (0..KEPT + 5).for_each(|number| _ = feed.push(&json!(number), false));
        assert_eq!(feed.0.borrow().recent.len(), KEPT);
        for expected in [Item::Lagged(6), Item::Event(r#""open""#.into()), Item::Event("5".into())] {
            assert_eq!(reader.next().await, Some(expected));
        }
    }
}
