use std::time::Duration;

use asgsim_select::Source::{Attached, Configuration, Template};
use asgsim_select::{
    Age, Instance, Market, MultiAzPolicy, Policy, Provider, PurchaseSplit, RemovalPolicy, Selection, Selector, Source,
    Standing, TerminationPolicy, ZoneTies,
};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use crate::naive::{Naive, least};
use crate::{at_least, known, template};

const MAX_FLEET: usize = 14;

#[derive(Clone, Debug)]
enum Settings {
    Aws(Vec<TerminationPolicy>),
    Alibaba(MultiAzPolicy, Vec<RemovalPolicy>),
}

#[derive(Clone, Debug)]
pub struct Case {
    settings: Settings,
    current: Source<'static>,
    history: Vec<Source<'static>>,
    split: Option<PurchaseSplit>,
    zone_ties: ZoneTies,
    fleet: Vec<Instance<'static>>,
    only: Option<Vec<usize>>,
    returned: Vec<usize>,
    pub amount: u64,
    draws: Vec<usize>,
}

impl Case {
    pub fn policy(&self) -> Policy<'_> {
        let provider = match &self.settings {
            Settings::Aws(termination_policies) => Provider::Aws { termination_policies },
            Settings::Alibaba(filter, removal_policies) => {
                Provider::Alibaba { multi_az_policy: *filter, removal_policies }
            }
        };
        let Self { current, split, zone_ties, .. } = *self;
        Policy { provider, current, history: &self.history, split, zone_ties }
    }

    fn selector(&self) -> Selector<'_> {
        let selector = Selector::new(&self.policy(), &self.fleet);
        self.only.as_ref().map_or(selector, |only| selector.only(only))
    }

    pub fn draw(&self) -> impl FnMut(usize) -> usize {
        let mut draws = self.draws.iter().cycle();
        move |n| draws.next().unwrap() % n
    }

    fn select(&self) -> Selection {
        self.selector().explain().select_returned(self.amount, &self.returned, self.draw())
    }

    fn first_ties(&self) -> Vec<usize> {
        self.select().picks.into_iter().next().map_or(Vec::new(), |pick| pick.tied.unwrap())
    }

    fn naive(&self) -> Naive<'_> {
        Naive {
            policy: self.policy(),
            fleet: &self.fleet,
            only: self.only.as_deref(),
            returned: &self.returned,
            gone: Vec::new(),
            left: self.amount,
        }
    }
}

/// Values come from small sets, so that ties are common.
fn source() -> impl Strategy<Value = Source<'static>> {
    let templates = [template("web", 2), template("web", 10), template("api", 1)];
    let others = [Template { name: "web", version: None }, Attached];
    select([&["x", "y", "z"].map(Configuration)[..], &templates, &others].concat())
}

prop_compose! {
    pub fn instance(heaviest: u32)(
        zone in select(&["a", "b", "c"]),
        standing in prop_oneof![3 => Just(Standing::InService), 1 => select(&[
            Standing::Protected, Standing::Pending, Standing::Standby, Standing::NotCounted,
        ])],
        age in prop_oneof![3 => (0..6u64).prop_map(|n| known(n * 20)),
                           1 => (0..3u64).prop_map(|n| at_least(n * 40))],
        source in source(),
        least_version in select(&[0, 2, 10]),
        market in select(&[Market::OnDemand, Market::Spot]),
        weight in 1..=heaviest,
        allocation_rank in 0..2u32,
        vcpu_price in select(&[None, Some(0.5), Some(0.5), Some(2.0), Some(2.0)]),
    ) -> Instance<'static> {
        Instance { zone, standing, age, source, least_version, market, weight, allocation_rank, vcpu_price }
    }
}

fn aws() -> impl Strategy<Value = Settings> {
    use TerminationPolicy::*;
    let policy = select(&[
        Default,
        AllocationStrategy,
        OldestLaunchTemplate,
        OldestLaunchConfiguration,
        ClosestToNextInstanceHour,
        NewestInstance,
        OldestInstance,
    ]);
    (option::weighted(0.2, Just(Custom)), vec(policy, 0..4))
        .prop_map(|(custom, rest)| Settings::Aws(custom.into_iter().chain(rest).collect()))
}

fn alibaba() -> impl Strategy<Value = Settings> {
    use MultiAzPolicy::*;
    use RemovalPolicy::*;
    let filter = prop_oneof![
        select(&[Priority, Balance, CostOptimized]),
        any::<[bool; 2]>().prop_map(|[az_balance, lowest_price]| Composable { az_balance, lowest_price }),
    ];
    let steps = &[OldestScalingConfiguration, OldestInstance, NewestInstance, CustomPolicy];
    (filter, subsequence(steps, 0..=2).prop_shuffle()).prop_map(|(filter, mut steps)| {
        steps.sort_by_key(|&step| step != CustomPolicy);
        Settings::Alibaba(filter, steps)
    })
}

prop_compose! {
    pub fn case()(
        settings in prop_oneof![aws(), alibaba()],
        (current, history) in (source(), vec(source(), 0..4)),
        split in option::weighted(0.3, (0..4u32, 0..=100u32)),
        zone_ties in select(&[ZoneTies::Pooled, ZoneTies::Random]),
        fleet in prop_oneof![3 => vec(instance(1), 0..=MAX_FLEET), 1 => vec(instance(3), 0..=MAX_FLEET)],
        only in option::weighted(0.2, vec(0..MAX_FLEET, 0..20)),
        returned in vec(0..MAX_FLEET, 0..20),
        amount in 0..12u64,
        draws in vec(0..1000usize, 7),
    ) -> Case {
        let split = split.map(|(on_demand_base, on_demand_percentage)| {
            PurchaseSplit { on_demand_base, on_demand_percentage }
        });
        Case { settings, current, history, split, zone_ties, fleet, only, returned, amount, draws }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn only_instances_in_service_are_picked_and_each_once(case in case()) {
        let selection = case.select();
        let mut fleet = case.fleet.clone();
        let mut removed = 0;
        for pick in &selection.picks {
            prop_assert_eq!(fleet[pick.instance].standing, Standing::InService);
            fleet[pick.instance].standing = Standing::NotCounted;
            removed += u64::from(fleet[pick.instance].weight);
        }
        prop_assert_eq!(removed + selection.shortfall, case.amount);
    }

    #[test]
    fn the_pick_comes_from_a_fullest_zone_that_has_a_candidate(case in case(), settings in aws()) {
        let case = Case { settings, split: None, returned: (0..MAX_FLEET).collect(), ..case };
        let mut naive = case.naive();
        for pick in case.select().picks {
            let fullest = naive.candidates().iter().map(|&id| naive.zone_size(id)).max();
            prop_assert_eq!(Some(naive.zone_size(pick.instance)), fullest);
            naive.remove(pick.instance);
        }
        prop_assert_eq!(naive.candidates(), []);
    }

    #[test]
    fn the_fast_selector_agrees_with_the_naive_one(case in case()) {
        let mut naive = case.naive();
        for pick in case.select().picks {
            let tied = naive.tied();
            prop_assert!(tied.contains(&pick.instance));
            prop_assert_eq!((pick.ties, pick.tied), (tied.len(), Some(tied)));
            naive.remove(pick.instance);
        }
        prop_assert_eq!(naive.tied(), []);
    }

    #[test]
    fn the_listing_order_never_changes_the_ties(
        case in case(),
        mut old in Just(Vec::from_iter(0..MAX_FLEET)).prop_shuffle(),
    ) {
        old.retain(|&id| id < case.fleet.len());
        let renumber = |ids: &Vec<usize>| (0..old.len()).filter(|&id| ids.contains(&old[id])).collect();
        let shuffled = Case {
            fleet: old.iter().map(|&id| case.fleet[id]).collect(),
            only: case.only.as_ref().map(renumber),
            returned: renumber(&case.returned),
            ..case.clone()
        };
        prop_assert_eq!(shuffled.first_ties(), renumber(&case.first_ties()));
    }

    #[test]
    fn some_draw_chooses_each_tied_instance(case in case()) {
        let (tied, selector) = (case.first_ties(), case.selector());
        let mut chosen = Vec::new();
        for (zone, member) in (0..3).flat_map(|zone| (0..tied.len()).map(move |n| (zone, n))) {
            for draws in [[zone, member], [member, 0]] {
                let mut draws = draws.into_iter().cycle();
                let draw = |n| draws.next().unwrap() % n;
                chosen.push(selector.select_returned(case.amount, &case.returned, draw).picks[0].instance);
            }
        }
        chosen.sort();
        chosen.dedup();
        prop_assert_eq!(chosen, tied);
    }

    #[test]
    fn learning_the_ages_changes_only_picks_that_reported_unknown_ones(
        case in case(),
        extra_minutes in vec(0..200u64, MAX_FLEET),
    ) {
        let mut informed = case.clone();
        for (instance, minutes) in informed.fleet.iter_mut().zip(extra_minutes) {
            if let Age::AtLeast(_) = instance.age {
                instance.age = Age::Known(least(instance.age) + Duration::from_mins(minutes));
            }
        }
        prop_assert!(informed.select().picks.iter().all(|pick| !pick.unknown_ages));
        if case.select().picks.first().is_some_and(|pick| !pick.unknown_ages) {
            prop_assert_eq!(informed.first_ties(), case.first_ties());
        }
    }

    #[test]
    fn explaining_adds_lists_that_match_the_counts_and_changes_nothing_else(case in case()) {
        let mut explained = case.select();
        let picks = explained.picks.iter_mut().map(|pick| {
            pick.tied = None;
            (&mut pick.steps, Some(pick.instance))
        });
        for (steps, instance) in picks.chain([(&mut explained.blocked, None)]) {
            let mut passed_on: Option<Vec<usize>> = None;
            for step in steps {
                let lists = step.instances.take().unwrap();
                let mut saw = [&lists.kept[..], &lists.dropped].concat();
                saw.sort();
                prop_assert_eq!((saw.len(), lists.kept.len()), (step.saw, step.kept));
                prop_assert!(passed_on.is_none_or(|passed_on| passed_on == saw));
                passed_on = Some(lists.kept);
            }
            let last = passed_on.unwrap_or_default();
            prop_assert!(instance.map_or(last.is_empty(), |instance| last.contains(&instance)));
        }
        let plain = case.selector().select_returned(case.amount, &case.returned, case.draw());
        prop_assert_eq!(explained, plain);
    }

    #[test]
    fn a_function_that_returns_what_it_was_offered_removes_what_was_asked(case in case()) {
        // A draw among zones or weights can end where the request's own draw did not.
        let fleet = case.fleet.iter().map(|instance| Instance { weight: 1, ..*instance }).collect();
        let case = Case { fleet, zone_ties: ZoneTies::Pooled, ..case };
        let request = case.selector().custom_request(case.amount, case.draw());
        let asked: u64 = request.capacity.iter().map(|entry| entry.capacity).sum();
        prop_assert_eq!(asked, case.amount.min(case.naive().candidates().len() as u64));
        let selection = case.selector().select_returned(case.amount, &request.instances, case.draw());
        prop_assert_eq!(selection.picks.len() as u64, asked);
    }
}
