//! Works out who was in the group as a history begins.

use asgsim_scenario::{InstanceId, Span, Zone};
use indexmap::IndexMap;
use jiff::Timestamp;
use rustc_hash::FxBuildHasher;

use crate::wording::Description;
use crate::{Activity, Effect, Status, between};

/// More instances than this are not made up for a cause's sizes. No real group comes near it.
pub const MOST_UNNAMED: u32 = 100_000;

/// An instance of the group, with what is known of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// Its id.
    pub id: InstanceId,
    /// Its zone.
    pub zone: Option<Zone>,
    /// When its machine was launched. The launches of one batch share a time.
    pub launched: Option<Timestamp>,
    /// Whether it is in Standby, and so no part of the capacity.
    pub in_standby: bool,
    /// Whether it was protected from scale-in when the group was described.
    pub protected: bool,
}

/// The instances at one moment of a history.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fleet {
    /// Those that an activity or the group's description names.
    pub named: Vec<Member>,
    /// How many more a cause's sizes show that there were.
    pub unnamed: u32,
    /// Those that an activity shows to have been in the warm pool, which is no part of the group.
    pub pooled: Vec<InstanceId>,
}

impl Fleet {
    /// The id that stands for the `nth` instance that no file names, counting from 0.
    pub fn stand_in(nth: u32) -> InstanceId {
        format!("unnamed-{}", nth + 1).as_str().into()
    }

    /// How many instances count toward the capacity.
    pub fn capacity(&self) -> u32 {
        self.named.iter().filter(|member| !member.in_standby).count() as u32 + self.unnamed
    }
}

pub(crate) type MembersById = IndexMap<InstanceId, Member, FxBuildHasher>;

/// Everything that is known of each instance that the activities name or that is `listed`.
pub(crate) fn known(activities: &[Activity], listed: &[Member]) -> MembersById {
    let mut known: MembersById = listed.iter().map(|member| (member.id.clone(), member.clone())).collect();
    let mut last_launch: Option<(&Activity, Timestamp)> = None;
    for activity in activities {
        let Some(id) = activity.description.instance() else { continue };
        let member = known.entry(id.clone()).or_insert_with(|| Member {
            id: id.clone(),
            zone: None,
            launched: None,
            in_standby: false,
            protected: false,
        });
        if member.zone.is_none() {
            member.zone.clone_from(&activity.zone);
        }
        if matches!(activity.description, Description::Launch { .. } | Description::LaunchIntoPool { .. }) {
            // EC2's own launch time is within a second of the activity's, so the order inside a batch is not known.
            let sibling = last_launch
                .filter(|(it, _)| it.cause == activity.cause && between(it.start, activity.start) <= Span::SECOND);
            let launched = sibling.map_or(activity.start, |(_, launched)| launched);
            (member.launched, last_launch) = (Some(launched), Some((activity, launched)));
        }
    }
    known
}

/// The fleet just before the activity at `first`, which the activities on both sides of it tell of.
pub(crate) fn before(activities: &[Activity], first: usize, known: &MembersById, is_weighted: bool) -> Fleet {
    // An instance is where its last earlier activity left it, or else where its first later one finds it.
    let mut places = IndexMap::<_, _, FxBuildHasher>::default();
    for (index, activity) in activities.iter().enumerate() {
        let Some(id) = activity.description.instance() else { continue };
        if index < first {
            places.insert(id, place_after(activity));
        } else {
            places.entry(id).or_insert_with(|| place_before(activity));
        }
    }
    let placed = places.iter().filter(|(_, place)| matches!(place, Place::Counted | Place::Standby));
    let named = placed.map(|(id, place)| Member { in_standby: *place == Place::Standby, ..known[*id].clone() });
    let pooled = places.iter().filter(|(_, place)| **place == Place::Pool).map(|(id, _)| (*id).clone());
    let mut fleet = Fleet { named: named.collect(), unnamed: 0, pooled: pooled.collect() };

    // Whoever is listed and never mentioned has been there all along, or came after the history's end.
    let is_old = |member: &&Member| member.launched.is_none_or(|launched| launched < activities[first].start);
    let silent = known.values().filter(|member| !places.contains_key(&member.id)).filter(is_old).cloned();
    let (silent, silent_standby): (Vec<_>, Vec<_>) = silent.partition(|member| !member.in_standby);
    let missing = stated_capacity(&activities[first..]).filter(|_| !is_weighted);
    let missing = missing.map(|stated| (stated - i64::from(fleet.capacity())).clamp(0, MOST_UNNAMED.into()) as usize);
    // If more are listed than were there, only a launch time can say which were.
    let all_fit = missing.is_none_or(|missing| silent.len() <= missing);
    let present: Vec<_> = silent.into_iter().filter(|member| all_fit || member.launched.is_some()).collect();
    fleet.unnamed = missing.map_or(0, |missing| missing.saturating_sub(present.len())) as u32;
    fleet.named.extend(present.into_iter().chain(silent_standby));
    fleet
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Counted,
    Standby,
    Pool,
    Outside,
}

fn place_before(activity: &Activity) -> Place {
    if matches!(activity.description, Description::LaunchFromPool { .. } | Description::TerminateInPool { .. }) {
        return Place::Pool;
    }
    match activity.effect() {
        Some((_, Effect::Terminate | Effect::Detach | Effect::EnterStandby)) => Place::Counted,
        Some((_, Effect::ExitStandby)) => Place::Standby,
        Some((_, Effect::Launch | Effect::Attach)) | None => Place::Outside,
    }
}

fn place_after(activity: &Activity) -> Place {
    let is_for_pool =
        matches!(activity.description, Description::LaunchIntoPool { .. } | Description::ReturnToPool { .. });
    match activity.effect() {
        _ if is_for_pool && activity.status == Status::Successful => Place::Pool,
        Some((_, Effect::EnterStandby)) => Place::Standby,
        Some((_, effect)) if effect.adds() && activity.status != Status::Cancelled => Place::Counted,
        _ => Place::Outside,
    }
}

/// The capacity before these activities, worked back from the first cause that gives a size.
fn stated_capacity(activities: &[Activity]) -> Option<i64> {
    use crate::wording::Sentence::{MovedAndGrown, MovedAndShrunk};
    let mut gained = 0;
    for activity in activities {
        let Some((_, effect)) = activity.effect() else { continue };
        let by_request = activity.cause.sentences().find_map(|sentence| match *sentence {
            MovedAndShrunk { from, .. } | MovedAndGrown { from, .. } => Some(from),
            _ => None,
        });
        if let Some(from) = activity.resize().map(|resize| resize.from).or(by_request) {
            return Some(i64::from(from) - gained);
        }
        gained += if effect.adds() { 1 } else { -1 };
    }
    None
}
