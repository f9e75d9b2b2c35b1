//! Messages, for any number of readers at their own pace, in bounded memory.

use std::collections::{BTreeMap, VecDeque};

use asgsim_engine::event::Token;
use serde_json::json;
use tokio::sync::watch;

use super::Delivery;

const KEPT: usize = 10_000;

#[derive(Default)]
struct Log {
    /// The number of the first of `recent`.
    first: u64,
    recent: VecDeque<Delivery>,
    /// The notices of waits that are open, by number. They are kept however old they are.
    pinned: BTreeMap<u64, Delivery>,
    pins: BTreeMap<Token, Vec<u64>>,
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
    /// Adds a message. With a `pin`, it is kept until that wait has ended.
    pub fn push(&self, delivery: Delivery, pin: Option<Token>) {
        self.0.send_modify(|log| {
            let number = log.end();
            if let Some(token) = pin {
                log.pinned.insert(number, delivery.clone());
                log.pins.entry(token).or_default().push(number);
            }
            log.recent.push_back(delivery);
            if log.recent.len() > KEPT {
                log.recent.pop_front();
                log.first += 1;
            }
        });
    }

    pub fn unpin(&self, token: Token) {
        self.0.send_modify(|log| log.pins.remove(&token).iter().flatten().for_each(|it| _ = log.pinned.remove(it)));
    }

    pub fn has_reader(&self) -> bool {
        !self.0.is_closed()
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
        Reader { log: self.0.subscribe(), next: 0, until: self.0.borrow().end(), pending: VecDeque::new() }
    }
}

#[derive(Debug, PartialEq)]
pub enum Item {
    Event(Delivery),
    /// So many events were dropped before the reader came to them. None was the notice of a wait that is open.
    Lagged(u64),
}

impl Item {
    pub fn into_line(self) -> String {
        match self {
            Self::Event(delivery) => format!("{}\n", delivery.body),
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
                self.pending.extend(log.pinned.range(self.next..log.first).map(|(_, it)| Item::Event(it.clone())));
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
        feed.push(Delivery::new(0, "ended"), Some(Token([1, 1])));
        feed.push(Delivery::new(0, "open"), Some(Token([2, 2])));
        feed.unpin(Token([1, 1]));
        (0..KEPT + 5).for_each(|number| feed.push(Delivery::new(0, number), None));
        assert_eq!(feed.0.borrow().recent.len(), KEPT);
        for expected in [Item::Lagged(6), Item::Event(Delivery::new(0, "open")), Item::Event(Delivery::new(0, 5))] {
            assert_eq!(reader.next().await, Some(expected));
        }
    }
}
