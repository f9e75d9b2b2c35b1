//! A `FleetIndex` against a `Selector` that is given the same fleet.

use std::cell::Cell;
use std::collections::BTreeMap;

use asgsim_select::{Age, Birth, FleetIndex, Instance, Policy, Selection, Selector, Source, Step, TerminationPolicy};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::properties::{Case, case, instance};
use crate::template;

const MINUTE: i64 = 60_000_000_000;
const KINDS: usize = 8;

/// A kind is a place in this list.
type Descriptions = Vec<Instance<'static>>;

#[derive(Clone, Debug)]
enum Change {
    /// Sets `count` members, `stride` apart, each born `stagger` before the last.
    Set {
        first: usize,
        count: usize,
        stride: usize,
        kind: usize,
        age: i64,
        stagger: i64,
        known: bool,
    },
    SetKind {
        nth: usize,
        kind: usize,
    },
    Remove {
        nth: usize,
    },
    Wait(i64),
    Redescribe {
        kind: usize,
        description: Instance<'static>,
    },
    Fork,
}

/// Some changes, and then a selection.
#[derive(Clone, Debug)]
struct Turn {
    changes: Vec<Change>,
    /// The policy, amount and draws.
    case: Case,
    only: Option<[bool; KINDS]>,
    returned: [bool; KINDS],
    explained: usize,
    /// Whether those picked then leave, or it was a rehearsal.
    is_carried_out: bool,
}

struct Group {
    index: FleetIndex<usize>,
    members: BTreeMap<usize, (usize, Birth)>,
    descriptions: Descriptions,
    now: i64,
}

impl Group {
    fn set(&mut self, member: usize, kind: usize, birth: Birth) {
        self.index.set(member, kind, birth);
        self.members.insert(member, (kind, birth));
    }

    fn remove(&mut self, member: usize) {
        self.index.remove(member);
        self.members.remove(&member);
    }

    fn nth(&self, nth: usize) -> Option<usize> {
        self.members.keys().nth(nth % self.members.len().max(1)).copied()
    }

    fn apply(&mut self, change: Change) {
        match change {
            Change::Set { first, count, stride, kind, age, stagger, known } => {
                for n in 0..count {
                    let born = self.now - age;
                    let birth = if known { Birth::At(born - n as i64 * stagger) } else { Birth::NoLaterThan(born) };
                    self.set(first + n * stride, kind, birth);
                }
            }
            Change::SetKind { nth, kind } => {
                if let Some(member) = self.nth(nth) {
                    self.set(member, kind, self.members[&member].1);
                }
            }
            Change::Remove { nth } => self.remove(self.nth(nth).unwrap_or(nth)),
            Change::Wait(span) => self.now += span,
            Change::Redescribe { kind, description } => self.descriptions[kind] = description,
            Change::Fork => self.index = self.index.clone(),
        }
    }

    /// Selects in both ways, and gives the result if they agree.
    fn select(&mut self, turn: &Turn) -> Result<Selection, TestCaseError> {
        let Turn { case, explained, .. } = turn;
        let (policy, now) = (case.policy(), self.now);
        let numbers: Vec<_> = self.members.keys().copied().collect();
        let aged = |&(kind, birth): &(usize, Birth)| Instance { age: birth.age(now), ..self.descriptions[kind] };
        let fleet: Vec<_> = self.members.values().map(aged).collect();
        let places = |kinds: [bool; KINDS]| -> Vec<_> {
            self.members.values().enumerate().filter(|(_, (kind, _))| kinds[*kind]).map(|(place, _)| place).collect()
        };
        let only = turn.only.map(places);
        let plain = Selector::new(&policy, &fleet).explain_first(*explained);
        let plain = only.as_ref().map_or(plain, |only| plain.only(only));

        let is_requested = |kind: &usize| turn.only.is_some_and(|only| only[*kind]);
        let was_returned = |kind: &usize| turn.returned[*kind];
        let describe = |kind: &usize| self.descriptions[*kind];
        let mut copy = self.index.clone();
        let [indexed, asking] = [&mut self.index, &mut copy].map(|index| {
            let selector = index.selector(&policy, now, describe).returned(&was_returned).explain_first(*explained);
            if only.is_some() { selector.only(&is_requested) } else { selector }
        });

        if policy.is_custom() {
            let mut request = plain.custom_request(case.amount, case.draw());
            request.instances.iter_mut().for_each(|instance| *instance = numbers[*instance]);
            prop_assert_eq!(asking.custom_request(case.amount, case.draw()), request);
        }
        let mut expected = plain.select_returned(case.amount, &places(turn.returned), case.draw());
        renumber(&mut expected, &numbers);
        prop_assert_eq!(&indexed.select(case.amount, case.draw()), &expected);
        Ok(expected)
    }
}

fn renumber(selection: &mut Selection, numbers: &[usize]) {
    let in_list = |list: &mut Vec<usize>| list.iter_mut().for_each(|instance| *instance = numbers[*instance]);
    let in_steps = |steps: &mut Vec<Step>| {
        let lists = steps.iter_mut().flat_map(|step| &mut step.instances);
        lists.flat_map(|lists| [&mut lists.kept, &mut lists.dropped]).for_each(in_list);
    };
    for pick in &mut selection.picks {
        pick.instance = numbers[pick.instance];
        pick.tied.iter_mut().for_each(in_list);
        in_steps(&mut pick.steps);
    }
    in_steps(&mut selection.blocked);
}

/// Times come from a small set, so that ages often tie, are whole hours apart, or miss that by a nanosecond.
fn span() -> impl Strategy<Value = i64> {
    select(&[0, 0, 0, 1, 20 * MINUTE, 40 * MINUTE, 60 * MINUTE - 1, 60 * MINUTE, 120 * MINUTE])
}

fn set(most: usize) -> impl Strategy<Value = Change> {
    (0..60usize, 1..=most, 1..4usize, 0..KINDS, span(), span(), prop::bool::weighted(0.8)).prop_map(
        |(first, count, stride, kind, age, stagger, known)| Change::Set {
            first,
            count,
            stride,
            kind,
            age,
            stagger,
            known,
        },
    )
}

fn change() -> impl Strategy<Value = Change> {
    prop_oneof![
        3 => set(3),
        3 => (0..500usize, 0..KINDS).prop_map(|(nth, kind)| Change::SetKind { nth, kind }),
        2 => (0..500usize).prop_map(|nth| Change::Remove { nth }),
        3 => span().prop_map(Change::Wait),
        1 => (0..KINDS, instance(2)).prop_map(|(kind, description)| Change::Redescribe { kind, description }),
        1 => Just(Change::Fork),
    ]
}

prop_compose! {
    fn turn()(
        changes in vec(change(), 0..6),
        case in case(),
        only in option::weighted(0.2, any::<[bool; KINDS]>()),
        returned in any::<[bool; KINDS]>(),
        explained in select(&[0, 0, 0, 0, 0, 0, 0, 2]),
        is_carried_out in any::<bool>(),
    ) -> Turn {
        Turn { changes, case, only, returned, explained, is_carried_out }
    }
}

/// Kinds that differ in every way, or kinds that often share a bucket and tie there.
fn descriptions() -> impl Strategy<Value = Descriptions> {
    let alike = instance(1).prop_map(|Instance { source, .. }| Instance { source, ..Instance::new("a", Age::UNKNOWN) });
    prop_oneof![vec(instance(1), KINDS), vec(instance(3), KINDS), vec(alike, KINDS)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_index_selects_as_the_plain_selector_does_through_any_changes(
        descriptions in descriptions(),
        start in prop_oneof![vec(set(8), 0..8), vec(set(150), 1..6)],
        turns in vec(turn(), 1..6),
        repeats in 1..4usize,
    ) {
        let mut group = Group { index: FleetIndex::new(), members: BTreeMap::new(), descriptions, now: 0 };
        start.into_iter().for_each(|change| group.apply(change));
        group.index = group.members.iter().map(|(&member, &(kind, birth))| (member, kind, birth)).collect();
        // A turn is repeated so that changes are also filed under a policy that stays the same.
        for turn in turns.iter().flat_map(|turn| std::iter::repeat_n(turn, repeats)) {
            turn.changes.iter().for_each(|change| group.apply(change.clone()));
            for pick in group.select(turn)?.picks.iter().filter(|_| turn.is_carried_out) {
                group.remove(pick.instance);
            }
        }
    }
}

#[test]
fn large_ties_across_kinds_are_drawn_from_in_the_same_order() {
    let policy = Policy::aws(&[TerminationPolicy::OldestInstance]);
    let instance = Instance::new("a", Birth::At(0).age(0));
    let fleet = vec![instance; 2000];
    for kinds in 1..=4 {
        let mut index: FleetIndex<_> = (0..fleet.len()).map(|n| (n, n * n / 7 % kinds, Birth::At(0))).collect();
        // Draws that are close together reach the places that earlier picks have changed.
        for start in [0, 1, 700, 1985, 1999] {
            let draws = || {
                let mut offsets = [3, 2, 1, 0, 2, 0, 5, 4, 0, 1].into_iter();
                move |_| start + offsets.next().unwrap()
            };
            let selection = index.selector(&policy, 0, |_| instance).select(10, draws());
            assert_eq!(selection, Selector::new(&policy, &fleet).select(10, draws()));
        }
    }
}

#[test]
fn numbers_that_are_not_in_use_do_not_affect_the_rank_of_any_source() {
    let policy = Policy { current: template("web", 1), ..Policy::aws(&[TerminationPolicy::OldestLaunchConfiguration]) };
    let members = [(1, Source::UNNAMED, Birth::At(5)), (3, Source::Configuration("x"), Birth::At(0))];
    let describe = |&source: &Source<'static>| Instance { source, ..Instance::new("a", Age::UNKNOWN) };
    let selection = FleetIndex::from_iter(members).selector(&policy, 9, describe).select(1, |n| panic!("{n} tied"));
    assert_eq!(selection.picks[0].instance, 3);
}

#[test]
fn removing_one_at_a_time_looks_at_kinds_and_not_at_members() {
    let policy = Policy::aws(&[]);
    let mut index: FleetIndex<_> = (0..5000).map(|n| (n, n % 3, Birth::At(-(n as i64) * MINUTE))).collect();
    let calls = Cell::new(0);
    let describe = |zone: &usize| {
        calls.set(calls.get() + 1);
        Instance::new(["a", "b", "c"][*zone], Age::UNKNOWN)
    };
    for minute in 0..1000 {
        let picked = index.selector(&policy, minute * MINUTE, describe).select(1, |n| n / 2).picks[0].instance;
        assert!(index.get(picked).is_some());
        index.remove(picked);
        assert_eq!(index.get(picked), None);
    }
    assert!(calls.get() < 1000 * 10, "{} descriptions", calls.get());
}

#[test]
fn a_fleet_in_which_every_instance_is_its_own_kind_leaves_in_order() {
    let policy = Policy { current: template("web", 0), ..Policy::aws(&[TerminationPolicy::OldestLaunchTemplate]) };
    let mut index: FleetIndex<_> = (0..20_000).map(|n| (n, 20_000 - n as u64, Birth::At(0))).collect();
    let describe = |version: &u64| Instance { source: template("web", *version), ..Instance::new("a", Age::UNKNOWN) };
    let picks = index.selector(&policy, 0, describe).select(20_000, |n| panic!("{n} tied")).picks;
    assert!(picks.iter().map(|pick| pick.instance).eq((0..20_000).rev()));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_preferred_member_is_picked_exactly_if_it_is_among_the_ties(
        case in case(),
        members in vec((0..3_usize, 0..4_i64, any::<bool>()), 1..80),
        preferred in any::<prop::sample::Index>(),
    ) {
        let (policy, preferred) = (case.policy(), preferred.index(members.len()));
        let member = |(number, &(zone, age, is_known)): (usize, &(usize, i64, bool))| {
            let born = -age * 25 * MINUTE;
            (number, (zone, number == preferred), if is_known { Birth::At(born) } else { Birth::NoLaterThan(born) })
        };
        let mut index: FleetIndex<_> = members.iter().enumerate().map(member).collect();
        let describe = |&(zone, _): &(usize, bool)| Instance::new(["a", "b", "c"][zone], Age::UNKNOWN);
        let listed = index.selector(&policy, 0, describe).returned(&|_| true).explain_first(1).select(1, |_| 0);
        let asked = index.selector(&policy, 0, describe).returned(&|_| true).preferring(&|kind| kind.1).select(1, |_| 0);
        let (listed, asked) = (&listed.picks[0], &asked.picks[0]);
        prop_assert_eq!(asked.instance == preferred, listed.tied.as_ref().unwrap().contains(&preferred));
        prop_assert_eq!(asked.ties, listed.ties);
    }
}
