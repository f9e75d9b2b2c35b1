//! The beginnings and ends of a history's activities, in one order.

use asgsim_history::History;
use jiff::Timestamp;

/// Something that happened at one instant, by its place in the history's list of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moment {
    Desired(usize),
    Begins(usize),
    Ends(usize),
    Notice(usize),
}

pub(crate) fn in_order(history: &History) -> Vec<(Timestamp, Moment)> {
    let activities = &history.activities;
    let mut moments = Vec::with_capacity(history.desired.len() + 2 * activities.len() + history.notices.len());
    // The sort is stable, so at one instant a cause comes before its activity, and a beginning before its end.
    moments.extend(history.desired.iter().enumerate().map(|(place, change)| (change.at, Moment::Desired(place))));
    for (place, activity) in activities.iter().enumerate() {
        moments.push((activity.start, Moment::Begins(place)));
        if !activity.status.is_open() {
            moments.push((activity.end.unwrap_or(activity.start), Moment::Ends(place)));
        }
    }
    // A notice's time may be cut down to the second, which would put it before the activity that it follows.
    let end_of_second = |at: Timestamp| match at.subsec_nanosecond() {
        0 => at.saturating_add(std::time::Duration::from_millis(999)).unwrap_or(at),
        _ => at,
    };
    let notices = history.notices.iter().enumerate();
    moments.extend(notices.map(|(place, notice)| (end_of_second(notice.at), Moment::Notice(place))));
    moments.sort_by_key(|(at, _)| *at);
    moments
}
