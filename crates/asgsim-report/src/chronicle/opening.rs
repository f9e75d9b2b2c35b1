//! Where a run's page opens: on which lane, and on what stretch of time.

use asgsim_kernel::{Span, Time};

use super::{Chronicle, Lane, Mark, Phase};
use crate::story::{Departure, Happening};

/// A pause of this share of the run ends an episode.
const PAUSE_SHARE: u64 = 10;
/// Episodes are shown together if they fill this share of the time from the first to the last.
const LEAST_FILL_SHARE: u64 = 10;
/// On each side, this share of what is shown is added to it, and at least the shortest margin.
const MARGIN_SHARE: u64 = 8;
const SHORTEST_MARGIN: Span = Span::from_secs(30);

impl Chronicle {
    /// The place of the slowest lane to leave, among those that lost work, timed out or had a troubled node if any did.
    /// A lane that is asked for comes before all.
    pub(crate) fn worst_lane(&self) -> Option<usize> {
        if let Some(place) = self.asked_for.as_ref().and_then(|id| self.lanes.get_index_of(id)) {
            return Some(place);
        }
        let weight = |lane: &Lane| {
            let length = |it: &Departure| (it.length(), it.node.as_ref().map(|node| node.drain_time()));
            (
                lane.has(Mark::Loss),
                lane.has(Mark::Timeout),
                lane.has_troubled_node(),
                lane.departure.as_ref().map(length),
            )
        };
        self.lanes.values().enumerate().rev().max_by_key(|(_, lane)| weight(lane)).map(|(place, _)| place)
    }

    /// The start and end of the time in which something happens. Where that is a few short episodes far apart, each of
    /// which would be a sliver, it is the episode of the worst lane.
    pub(crate) fn opening(&self) -> [Time; 2] {
        let (whole, episodes) = ([Time::ZERO, self.end], self.episodes());
        let Some(([first, _], [_, last])) = episodes.first().zip(episodes.last()) else { return whole };
        let filled = episodes.iter().fold(Span::ZERO, |sum, [from, to]| sum + (*to - *from));
        let [from, to] = match self.worst_moment() {
            Some(moment) if filled * LEAST_FILL_SHARE < *last - *first => {
                episodes.iter().copied().find(|[_, to]| moment <= *to).unwrap_or([*first, *last])
            }
            _ => [*first, *last],
        };
        let margin = share_of(to - from, MARGIN_SHARE).max(SHORTEST_MARGIN);
        let [from, to] = [from - margin, (to + margin).min(self.end)];
        // A zoom that leaves out less than a quarter would only hide the ends of the run.
        if (to - from) * 4 > self.end.elapsed() * 3 { whole } else { [from, to] }
    }

    fn worst_moment(&self) -> Option<Time> {
        let lane = &self.lanes[self.worst_lane()?];
        let worst_mark = lane.marks.iter().filter(|(_, mark)| *mark >= Mark::Timeout).max_by_key(|(_, mark)| *mark);
        worst_mark.map(|(t, _)| *t).or(lane.departure.as_ref().map(|departure| departure.began))
    }

    /// The stretches of time in which something happens, in order.
    fn episodes(&self) -> Vec<[Time; 2]> {
        let mut busy = Vec::new();
        for lane in self.lanes.values() {
            let moving = lane
                .stretches(self.end)
                .filter(|(.., phase)| ![Phase::InService, Phase::Aside, Phase::Warm].contains(phase));
            busy.extend(moving.map(|(from, to, _)| [from, to]));
            busy.extend(lane.happenings.iter().map(|(t, _)| [*t; 2]));
        }
        for entry in self.story.timeline().entries() {
            match entry.happening {
                Happening::Began { .. } | Happening::DurationOver => {}
                Happening::WorkRejected { .. } => busy.push([entry.first, entry.last]),
                Happening::Outage { until, .. } => busy.push([entry.first, until.max(entry.last).min(self.end)]),
                _ => busy.extend([[entry.first; 2], [entry.last; 2]]),
            }
        }
        busy.sort_unstable();
        let pause = share_of(self.end.elapsed(), PAUSE_SHARE);
        busy.dedup_by(|[from, to], [_, end]| {
            let goes_on = *from <= *end + pause;
            if goes_on {
                *end = (*end).max(*to);
            }
            goes_on
        });
        busy
    }
}

fn share_of(span: Span, parts: u64) -> Span {
    Span::from_nanos(span.as_nanos() / parts)
}
