//! The fleet at each moment of a history, kept in the selector's order.

use asgsim_engine::ById;
use asgsim_history::{Fleet, History, MOST_UNNAMED};
use asgsim_scenario::{InstanceId, Span, Zone};
use asgsim_select::{self as select, Age, Birth, FleetIndex, Policy, Source, Standing};
use jiff::Timestamp;

pub(super) struct RebuiltFleet<'a> {
    history: &'a History,
    index: FleetIndex<Kind<'a>>,
    /// The index's number for each instance that a file names.
    numbers: ById<usize>,
    /// The numbers of the stand-ins for those that none does.
    stand_ins: Vec<usize>,
    /// The instance that has each number, or last had it.
    ids: Vec<InstanceId>,
    /// Numbers to use again, so that an explained pick costs what the fleet does and not what the history does.
    free: Vec<usize>,
    without_zone: usize,
}

/// All that a history tells of an instance but its age.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Kind<'a> {
    zone: Option<&'a Zone>,
    role: Role,
    is_attached: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    /// It is not known to be in service yet.
    Joining,
    InService,
    Protected,
    /// The scale-in under way took it, so it was in service and not protected.
    Victim,
}

impl<'a> RebuiltFleet<'a> {
    pub fn at_start(history: &'a History) -> Self {
        let mut fleet = Self {
            history,
            index: FleetIndex::new(),
            numbers: ById::default(),
            stand_ins: Vec::new(),
            ids: Vec::new(),
            free: Vec::new(),
            without_zone: 0,
        };
        for member in history.fleet.named.iter().filter(|member| !member.in_standby) {
            fleet.join(&member.id, history.recorded_since, false);
            fleet.enter_service(&member.id);
        }
        fleet.set_stand_ins(history.fleet.unnamed);
        fleet
    }

    /// Adds an instance whose machine was launched by `at`.
    pub fn join(&mut self, id: &InstanceId, at: Timestamp, is_attached: bool) {
        self.leave(id);
        let member = self.history.member(id);
        // No selection comes before the window's first activity, or before the instance joins.
        let latest = at.max(self.history.activities[0].start);
        let birth = match member.and_then(|member| member.launched) {
            Some(launched) => Birth::At(self.nanos(launched.min(latest))),
            None => Birth::NoLaterThan(self.nanos(at)),
        };
        let kind = Kind { zone: member.and_then(|member| member.zone.as_ref()), role: Role::Joining, is_attached };
        let number = self.add(id.clone(), kind, birth);
        self.numbers.insert(id.clone(), number);
    }

    pub fn enter_service(&mut self, id: &InstanceId) {
        let is_protected = self.history.member(id).is_some_and(|member| member.protected);
        self.set_role(id, if is_protected { Role::Protected } else { Role::InService });
    }

    pub fn mark_victim(&mut self, id: &InstanceId) {
        self.set_role(id, Role::Victim);
    }

    pub fn leave(&mut self, id: &InstanceId) {
        if let Some(number) = self.numbers.swap_remove(id) {
            self.remove(number);
        }
    }

    /// Adds or removes stand-ins, until the fleet is as large as a cause says or has none.
    pub fn fill_to(&mut self, capacity: u32) {
        self.set_stand_ins(capacity.saturating_sub(self.numbers.len() as u32).min(MOST_UNNAMED));
    }

    pub fn contains(&self, id: &InstanceId) -> bool {
        self.numbers.contains_key(id)
    }

    pub fn len(&self) -> usize {
        self.numbers.len() + self.stand_ins.len()
    }

    pub fn lacks_zones(&self) -> bool {
        self.without_zone > 0
    }

    /// What the policies choose at a time, given that a victim wins any tie that it is in.
    ///
    /// An instance whose zone is not known is put in `zone`, the victim's. That makes the victim's zone as full as
    /// it can have been, so a victim that loses to an instance of a known zone would lose wherever they were.
    pub fn select(&mut self, policy: &Policy<'_>, at: Timestamp, zone: Option<&Zone>, explains: bool) -> select::Pick {
        let describe = |kind: &Kind<'a>| select::Instance {
            standing: match kind.role {
                Role::Joining => Standing::Pending,
                Role::InService | Role::Victim => Standing::InService,
                Role::Protected => Standing::Protected,
            },
            source: if kind.is_attached { Source::Attached } else { Source::UNNAMED },
            ..select::Instance::new(zone.map_or("", |zone| kind.zone.unwrap_or(zone).as_str()), Age::UNKNOWN)
        };
        let (now, is_victim) = (self.nanos(at), |kind: &Kind<'a>| kind.role == Role::Victim);
        // A custom function must have offered the victims, and what else it offered is not recorded.
        let selector = self.index.selector(policy, now, describe).preferring(&is_victim).returned(&is_victim);
        selector.explain_first(explains.into()).select(1, |_| 0).picks.pop().expect("a victim is a candidate")
    }

    pub fn id(&self, number: usize) -> &InstanceId {
        &self.ids[number]
    }

    pub fn has_zone(&self, number: usize) -> bool {
        self.index.get(number).is_some_and(|(kind, _)| kind.zone.is_some())
    }

    pub fn is_victim(&self, number: usize) -> bool {
        self.index.get(number).is_some_and(|(kind, _)| kind.role == Role::Victim)
    }

    /// Every instance's age at a time, where it is known.
    pub fn ages(&self, at: Timestamp) -> ById<Option<Span>> {
        let numbers = self.numbers.values().chain(&self.stand_ins);
        numbers.map(|&number| (self.ids[number].clone(), self.age_of(number, at))).collect()
    }

    pub fn age(&self, id: &InstanceId, at: Timestamp) -> Option<Span> {
        self.age_of(*self.numbers.get(id)?, at)
    }

    fn age_of(&self, number: usize, at: Timestamp) -> Option<Span> {
        match self.index.get(number)?.1.age(self.nanos(at)) {
            Age::Known(age) => Some(age.into()),
            Age::AtLeast(_) => None,
        }
    }

    fn set_role(&mut self, id: &InstanceId, role: Role) {
        let Some(&number) = self.numbers.get(id) else { return };
        let (&kind, birth) = self.index.get(number).expect("every number in use is in the index");
        self.index.set(number, Kind { role, ..kind }, birth);
    }

    fn set_stand_ins(&mut self, count: u32) {
        for nth in self.stand_ins.len() as u32..count {
            let kind = Kind { zone: None, role: Role::InService, is_attached: false };
            let birth = Birth::NoLaterThan(self.nanos(self.history.recorded_since));
            let number = self.add(Fleet::stand_in(nth), kind, birth);
            self.stand_ins.push(number);
        }
        self.stand_ins.split_off(count as usize).into_iter().for_each(|number| self.remove(number));
    }

    fn add(&mut self, id: InstanceId, kind: Kind<'a>, birth: Birth) -> usize {
        let number = self.free.pop().unwrap_or(self.ids.len());
        match self.ids.get_mut(number) {
            Some(earlier) => *earlier = id,
            None => self.ids.push(id),
        }
        self.without_zone += usize::from(kind.zone.is_none());
        self.index.set(number, kind, birth);
        number
    }

    fn remove(&mut self, number: usize) {
        self.without_zone -= usize::from(self.index.get(number).is_some_and(|(kind, _)| kind.zone.is_none()));
        self.index.remove(number);
        self.free.push(number);
    }

    /// A date on the index's clock. Dates that no group has are brought within its range.
    fn nanos(&self, date: Timestamp) -> i64 {
        let most = i128::from(Span::LONGEST.as_nanos());
        date.duration_since(self.history.start).as_nanos().clamp(-most, most) as i64
    }
}
