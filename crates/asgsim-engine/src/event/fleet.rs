//! The fleet, rebuilt from events.

use asgsim_scenario::{InstanceId, Market, State};

use super::{EventKind, Machine, StateChange, TargetState};
use crate::ById;

/// The group's instances as its events describe them, each with a `T` for whatever else the owner keeps about it.
///
/// Metrics, reports and the explorer all read the fleet from here. The invariant checker does not, so that a mistake
/// here cannot hide one in the engine.
///
/// ```
/// use asgsim_engine::Event;
/// use asgsim_engine::event::Fleet;
///
/// let scenario = "duration = '1h'\ngroup = { min_size = 2, max_size = 4 }".parse()?;
/// let mut fleet: Fleet = Fleet::default();
/// asgsim_engine::run(&scenario, &mut |event: &Event| _ = fleet.apply(&event.kind))?;
/// assert_eq!(fleet.totals().in_service, 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Fleet<T = ()> {
    members: ById<(Member, T)>,
    totals: FleetTotals,
    keeps_departed: bool,
    /// The index of the instance that left in the last event. It stays until the next, so that its data can be read.
    just_departed: Option<usize>,
}

/// What events have said of one instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// Its lifecycle state.
    pub state: State,
    /// Its machine's own state.
    pub machine: Machine,
    /// Its state at the load balancer.
    pub target: TargetState,
    /// How it was bought.
    pub market: Market,
    /// The units of capacity that it gives.
    pub weight: u32,
    /// Whether it is protected from scale-in.
    pub protected: bool,
    /// Whether its machine runs on when it is removed.
    pub borrowed: bool,
    /// Whether a replacing update has put another group in the place of its own.
    pub superseded: bool,
}

/// Sums over the instances that are in the group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FleetTotals {
    /// How many there are, in any state, with those in the warm pool.
    pub instances: u64,
    /// How many are in service.
    pub in_service: u64,
    /// How many have a machine that is running.
    pub running: u64,
    /// The weight of those in service.
    pub in_service_capacity: u64,
    /// The weight of those that are leaving.
    pub leaving_capacity: u64,
    /// How many are a part of the warm pool, at any stage.
    pub pooled: u64,
}

impl FleetTotals {
    /// Adds a member to the sums, or with a `sign` of -1 takes it out.
    fn add(&mut self, member: &Member, sign: i64) {
        if member.state.is_gone() {
            return;
        }
        let add = |total: &mut u64, counts: bool, amount: u32| {
            *total = total.wrapping_add_signed(sign * i64::from(counts) * i64::from(amount));
        };
        add(&mut self.instances, true, 1);
        add(&mut self.in_service, member.state.is_in_service(), 1);
        add(&mut self.running, member.machine == Machine::Running, 1);
        add(&mut self.in_service_capacity, member.state.is_in_service(), member.weight);
        add(&mut self.pooled, member.state.is_pooled(), 1);
        add(&mut self.leaving_capacity, member.state.is_leaving(), member.weight);
    }
}

impl Member {
    fn joining(change: &StateChange) -> Self {
        let details = change.details.as_deref();
        Self {
            state: change.to,
            machine: Machine::Pending,
            target: TargetState::Unused,
            market: change.market,
            weight: details.map_or(1, |details| details.weight),
            protected: change.protected,
            borrowed: details.is_some_and(|details| details.borrowed),
            superseded: false,
        }
    }

    fn after(self, event: &EventKind) -> Self {
        match *event {
            EventKind::State(ref change) if change.details.is_some() => Self::joining(change),
            EventKind::State(StateChange { to, protected, .. }) => Self { state: to, protected, ..self },
            EventKind::Machine { to, .. } => Self { machine: to, ..self },
            EventKind::Target { to, .. } => Self { target: to, ..self },
            EventKind::Protection { to, .. } => Self { protected: to, ..self },
            EventKind::Superseded { to, .. } => Self { superseded: to, ..self },
            EventKind::Weight { to, .. } => Self { weight: to, ..self },
            _ => self,
        }
    }
}

/// The instance that an event is about.
#[derive(Debug)]
#[non_exhaustive]
pub struct Subject<'a, T> {
    /// What it was before the event, unless it is new to the fleet.
    pub before: Option<Member>,
    /// What it is now.
    pub after: Member,
    /// The owner's data about it.
    pub data: &'a mut T,
}

impl<T: Default> Fleet<T> {
    /// A fleet that also keeps the instances that have left, in the order in which all first joined. Unlike the default
    /// one's, its memory grows with the length of the run.
    pub fn keeping_departed() -> Self {
        Self { keeps_departed: true, ..Self::default() }
    }

    /// Takes the next event. Returns the instance that it is about, if that is in the group or leaves it in this event.
    pub fn apply(&mut self, event: &EventKind) -> Option<Subject<'_, T>> {
        if let Some(index) = self.just_departed.take() {
            self.members.swap_remove_index(index);
        }
        let id = event.instance()?;
        let (index, before, after) = match (self.members.get_full(id), event) {
            (Some((index, _, (member, _))), _) => (index, Some(*member), member.after(event)),
            (None, EventKind::State(change)) => {
                let member = Member::joining(change);
                (self.members.insert_full(id.clone(), (member, T::default())).0, None, member)
            }
            (None, _) => return None,
        };
        if before != Some(after) {
            before.inspect(|before| self.totals.add(before, -1));
            self.totals.add(&after, 1);
        }
        self.just_departed = (after.state.is_gone() && !self.keeps_departed).then_some(index);
        let (member, data) = &mut self.members[index];
        *member = after;
        Some(Subject { before, after, data })
    }
}

impl<T> Fleet<T> {
    /// The instance with this id. One that has left can be read until the next event.
    pub fn get(&self, id: &InstanceId) -> Option<&Member> {
        self.members.get(id).map(|(member, _)| member)
    }

    /// Every instance that [`get`](Self::get) finds, in an order that is the same on every run.
    pub fn iter(&self) -> impl Iterator<Item = (&InstanceId, &Member, &T)> {
        self.members.iter().map(|(id, (member, data))| (id, member, data))
    }

    /// The sums over the instances, which take no time to read.
    pub fn totals(&self) -> FleetTotals {
        self.totals
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Event;

    /// The fleet at the end, and the totals while i-1 waits for its hook.
    fn fold(mut fleet: Fleet) -> (Fleet, FleetTotals) {
        let scenario = r#"
            duration = "2h"
            timing = { preset = "instant" }
            instances = [{ id = "i-1", instance_type = "big" }, { id = "i-2", instance_type = "big" }]
            lifecycle_hooks = [{ name = "drain", transition = "terminating" }]
            actions = [
                { at = "1m", do = "set-instance-protection", instance_ids = ["i-2"], protected_from_scale_in = true },
                { at = "2m", do = "set-desired-capacity", desired_capacity = 3 },
            ]
            [group]
            min_size = 0
            max_size = 9
            mixed_instances_policy.launch_template.overrides = [{ instance_type = "big", weighted_capacity = 3 }]"#;
        let mut waiting = FleetTotals::default();
        let mut follow = |event: &Event| {
            if fleet.apply(&event.kind).is_some_and(|subject| subject.after.state == State::TerminatingWait) {
                waiting = fleet.totals();
            }
        };
        crate::run(&scenario.parse().unwrap(), &mut follow).unwrap();
        (fleet, waiting)
    }

    fn listed(fleet: &Fleet) -> Vec<(&str, State, bool)> {
        fleet.iter().map(|(id, member, ())| (id.as_str(), member.state, member.protected)).collect()
    }

    #[test]
    fn the_totals_follow_the_instances_and_one_that_left_is_forgotten() {
        let (fleet, waiting) = fold(Fleet::default());
        let end = FleetTotals {
            instances: 1,
            in_service: 1,
            running: 1,
            in_service_capacity: 3,
            leaving_capacity: 0,
            pooled: 0,
        };
        assert_eq!(waiting, FleetTotals { instances: 2, running: 2, leaving_capacity: 3, ..end });
        assert_eq!((fleet.totals(), listed(&fleet)), (end, vec![("i-2", State::InService, true)]));
    }

    #[test]
    fn an_instance_that_is_kept_after_it_left_counts_toward_no_total() {
        let (fleet, _) = fold(Fleet::keeping_departed());
        assert_eq!(listed(&fleet), [("i-1", State::Terminated, false), ("i-2", State::InService, true)]);
        assert_eq!(fleet.totals(), fold(Fleet::default()).0.totals());
    }
}
