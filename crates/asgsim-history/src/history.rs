//! One group's activities over a stretch of time, with the fleet and the desired capacity that they imply.

use asgsim_scenario::{InstanceId, Name, Time, Zone};
use indexmap::IndexMap;
use jiff::{SignedDuration, Timestamp};
use rustc_hash::FxBuildHasher;
use serde::Serialize;

use crate::fleet::{self, MembersById};
use crate::wording::Description;
use crate::{Activity, DesiredChange, Effect, Fleet, Member, Notice, Records, Status, between, desired};

/// What a real group did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct History {
    /// The group's name.
    pub group: Name,
    /// The whole minute in which the first thing happened. It is t=0.
    pub start: Timestamp,
    /// When the last thing happened.
    pub end: Timestamp,
    /// The activities that began in the window, oldest first and each once. There is at least one.
    pub activities: Vec<Activity>,
    /// The changes of desired capacity that they mention, oldest first.
    pub desired: Vec<DesiredChange>,
    /// The desired capacity at the start, if any cause tells.
    pub desired_at_start: Option<u32>,
    /// The hooks' notices in the window, oldest first.
    pub notices: Vec<Notice>,
    /// The fleet at the start.
    pub fleet: Fleet,
    /// When the first activity in the files began, in the window or before it.
    pub recorded_since: Timestamp,
    /// Whether the files say that there are older activities which they lack.
    pub is_cut_short: bool,
    /// Whether the group's instances are known to weigh more than one unit, so that its sizes are not their number.
    pub is_weighted: bool,
    members: MembersById,
}

/// The stretch of time in which an activity must have begun. Both ends belong to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Window {
    /// Its start, if it has one.
    pub since: Option<Timestamp>,
    /// Its end, if it has one.
    pub until: Option<Timestamp>,
}

/// What a description of the group adds to its activities.
#[derive(Clone, Debug, Default)]
pub struct Described {
    /// The instances that it lists.
    pub instances: Vec<Member>,
    /// Whether any instance or type weighs more than one unit.
    pub is_weighted: bool,
}

/// No activity of the group began in the window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NoActivity {
    /// When its first and its last did begin, if it has any.
    pub recorded: Option<(Timestamp, Timestamp)>,
}

/// How many activities there are of each outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// Successful launches into the group, of new machines and from the warm pool.
    pub launched: u64,
    /// Successful terminations of the group's instances.
    pub terminated: u64,
    /// Activities of any kind that failed.
    pub failed: u64,
    /// Those that were cancelled.
    pub cancelled: u64,
    /// Those that had not ended.
    pub open: u64,
    /// The part of `launched` that came from the warm pool.
    pub warm_starts: u64,
    /// Successful launches into the warm pool.
    pub launched_into_pool: u64,
    /// Successful terminations of the warm pool's instances.
    pub terminated_in_pool: u64,
}

impl History {
    /// The history of one group. Activities that name no group are taken as its own. Those outside the window still
    /// tell who was in the group, and since when.
    pub fn new(records: Records, group: Name, window: Window, described: &Described) -> Result<Self, NoActivity> {
        let is_cut_short = records.is_cut_short();
        let Records { mut activities, mut notices, .. } = records;
        activities.retain(|activity| activity.group.as_ref().is_none_or(|name| *name == group));
        let mut activities = in_order(activities);
        let first = activities.partition_point(|it| window.since.is_some_and(|since| it.start < since));
        let last = activities.partition_point(|it| window.until.is_none_or(|until| it.start <= until));
        if first >= last {
            let recorded = activities.first().zip(activities.last()).map(|(first, last)| (first.start, last.start));
            return Err(NoActivity { recorded });
        }
        let (members, recorded_since) = (fleet::known(&activities, &described.instances), activities[0].start);
        let fleet = fleet::before(&activities, first, &members, described.is_weighted);
        let (earlier, mut desired): (Vec<_>, Vec<_>) =
            desired::changes(&activities[..last]).into_iter().partition(|change| change.activity < first);
        desired.iter_mut().for_each(|change| change.activity -= first);
        activities.truncate(last);
        activities.drain(..first);

        let began = desired.first().map_or(activities[0].start, |change| change.at.min(activities[0].start));
        let ends = activities.iter().map(|activity| activity.end.unwrap_or(activity.start));
        let ended = ends.chain(desired.last().map(|change| change.at)).fold(began, Timestamp::max);
        let past_minute = SignedDuration::new(began.as_second().rem_euclid(60), began.subsec_nanosecond());
        // The earliest date that can be read has no whole minute before it.
        let start = began.checked_sub(past_minute).unwrap_or(began);
        // A notice can tell of a wait that is still open as the last activity ends.
        notices.retain(|it| {
            it.group == group && it.at >= start && window.until.is_none_or(|until| it.at <= until.max(ended))
        });
        notices.sort();
        notices.dedup();
        Ok(Self {
            desired_at_start: earlier.last().map(|change| change.to).or(desired.first().map(|change| change.from)),
            end: notices.last().map_or(ended, |notice| notice.at.max(ended)),
            is_cut_short: is_cut_short && first == 0,
            is_weighted: described.is_weighted,
            group,
            start,
            activities,
            desired,
            notices,
            fleet,
            recorded_since,
            members,
        })
    }

    /// A date as a time on the history's clock. One before the start is t=0.
    pub fn time(&self, date: Timestamp) -> Time {
        Time::ZERO + between(self.start, date)
    }

    /// What is known of an instance that the files name, in the window or outside it.
    pub fn member(&self, id: &InstanceId) -> Option<&Member> {
        self.members.get(id)
    }

    /// An instance's zone, if the files give it.
    pub fn zone_of(&self, id: &InstanceId) -> Option<&Zone> {
        self.member(id)?.zone.as_ref()
    }

    /// Every instance that the files name.
    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.members.values()
    }

    /// The activities with this effect, each with its instance.
    pub fn with_effect(&self, effect: Effect) -> impl Iterator<Item = (&InstanceId, &Activity)> {
        self.activities.iter().filter_map(move |activity| Some((activity.instance_if(effect)?, activity)))
    }

    /// The places of the activities that the group began by one decision to change its capacity, batch by batch.
    pub fn batches(&self) -> Vec<Vec<usize>> {
        let mut batches = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
        for (place, activity) in self.activities.iter().enumerate().filter(|(_, it)| it.resize().is_some()) {
            batches.entry(activity.cause.as_str()).or_default().push(place);
        }
        batches.into_values().collect()
    }

    /// How many activities there are of each outcome.
    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        for activity in &self.activities {
            match (&activity.status, &activity.description) {
                (Status::Successful, Description::Launch { .. }) => counts.launched += 1,
                (Status::Successful, Description::LaunchFromPool { .. }) => {
                    counts.launched += 1;
                    counts.warm_starts += 1;
                }
                (Status::Successful, Description::Terminate { .. } | Description::Draining { .. }) => {
                    counts.terminated += 1
                }
                (Status::Successful, Description::LaunchIntoPool { .. }) => counts.launched_into_pool += 1,
                (Status::Successful, Description::TerminateInPool { .. }) => counts.terminated_in_pool += 1,
                (Status::Successful, _) => {}
                (Status::Failed, _) => counts.failed += 1,
                (Status::Cancelled, _) => counts.cancelled += 1,
                (Status::Open(_), _) => counts.open += 1,
            }
        }
        counts
    }
}

/// Each activity once, oldest first, whatever order they came in.
fn in_order(mut activities: Vec<Activity>) -> Vec<Activity> {
    // At one instant, whatever leaves goes before what replaces it.
    let key = |it: &Activity| (it.start, it.effect().map(|(id, effect)| (effect.adds(), id.clone())));
    // Of two copies the one that tells most comes first, and is kept. A notification's EndTime is the more exact.
    let detail =
        |it: &Activity| (!it.status.is_open(), it.end, it.id.is_some(), it.zone.is_some(), it.cause.as_str().len());
    activities.sort_by_cached_key(|it| (key(it), std::cmp::Reverse(detail(it))));
    let mut ids = indexmap::IndexSet::<_, FxBuildHasher>::default();
    activities
        .retain(|it| it.id.as_ref().is_none_or(|id| ids.insert((id.clone(), it.description.instance().cloned()))));
    activities.dedup_by(|later, kept| {
        let is_told_apart = later.id.is_some() && kept.id.is_some();
        let is_same = later.effect().is_some() || later.description == kept.description;
        key(later) == key(kept) && is_same && !is_told_apart
    });
    activities
}
