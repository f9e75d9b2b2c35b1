//! What a search keeps of a run. It takes bounded memory, however long the run is.

use std::ops::RangeInclusive;

use asgsim_engine::{Event, Observer};
use asgsim_scenario::{Footprint, Time};

use super::Coverage;
use super::moments::MomentCounts;

pub(super) struct Log {
    /// Every event, unless there was no room for them. Such a run is made again whenever its events are needed.
    pub events: Option<Vec<Event>>,
    pub moments: MomentCounts,
    pub reached: Coverage,
    room: usize,
}

impl Log {
    /// A log with `room` for so many events, in a search that adds actions within `window`.
    pub fn new(room: usize, window: &RangeInclusive<Time>) -> Self {
        Self { events: Some(Vec::new()), moments: MomentCounts::within(window), reached: Coverage::default(), room }
    }

    pub fn events_kept(&self) -> usize {
        self.events.as_ref().map_or(0, Vec::len)
    }
}

impl Observer for Log {
    fn observe(&mut self, event: &Event) {
        self.moments.add(event);
        self.reached.add_event(event);
        self.events.take_if(|events| events.len() == self.room);
        if let Some(events) = &mut self.events {
            events.push(event.clone());
        }
    }

    fn footprint(&self) -> Footprint {
        Footprint::of_events(self.events_kept())
    }
}

/// Goes through a run's events in order, for as long as it needs to.
pub(super) trait Reader: Clone {
    /// Takes the next event, and says whether it wants more.
    fn read(&mut self, event: &Event) -> bool;
}

/// Gives a reader the events of a run that is being made again, and ends the run when the reader has had enough.
pub(super) struct Reading<R> {
    pub reader: R,
    pub wants_more: bool,
}

impl<R: Reader> Observer for Reading<R> {
    fn observe(&mut self, event: &Event) {
        self.wants_more = self.wants_more && self.reader.read(event);
    }

    fn keep_going(&mut self, _: Time) -> bool {
        self.wants_more
    }
}
