//! Keeps the selector's order of the fleet up to date, and asks it who goes.

use std::collections::BTreeSet;

use asgsim_kernel::Seed;
use asgsim_scenario::{LaunchSource, Market, Origin, State, Version};
use asgsim_select::{self as select, Age, Birth, FleetIndex, IndexSelector, Source, Standing};

use super::candidates::Kind;
use super::{Candidates, Scope, View};
use crate::dice::Dice;
use crate::event::Cause;
use crate::instances::Instance;
use crate::keys::Key;
use crate::settings::selector_zone_ties;
use crate::{Question, Suggestion};

/// Chooses instances by the termination policies. A pick takes time in the logarithm of the fleet's size.
#[derive(Clone)]
pub(crate) struct Chooser {
    seed: Seed,
    dice: Dice,
    /// How many selections have been acted on, which keys the next one's draws.
    selections: u64,
    /// It is built for the first selection, since many runs make none.
    index: Option<Index>,
}

#[derive(Clone)]
struct Index {
    order: FleetIndex<Kind>,
    /// The instance in each slot.
    keys: Vec<Key>,
    /// The instances that have changed since the last selection.
    changed: Vec<Key>,
    /// Those whose kind says that a custom policy has offered them.
    offered: BTreeSet<Key>,
}

/// Who would go. The selection names each instance by its index in `keys`.
pub(crate) struct Chosen<'a> {
    pub keys: &'a [Key],
    pub selection: select::Selection,
}

impl Chosen<'_> {
    pub fn picked(&self) -> impl Iterator<Item = Key> {
        self.selection.picks.iter().map(|pick| self.keys[pick.instance])
    }
}

type Selector<'s, 'a> = IndexSelector<'s, Kind, &'s dyn Fn(&Kind) -> select::Instance<'a>>;

impl Chooser {
    pub fn new(run_seed: Seed) -> Self {
        Self { seed: run_seed.named("pick"), dice: Dice::default(), selections: 0, index: None }
    }

    pub fn has_broken_tie(&self) -> bool {
        self.dice.had_choice()
    }

    pub fn note_changed(&mut self, key: Key) {
        let Some(Index { changed, keys, .. }) = &mut self.index else { return };
        changed.push(key);
        // By now a new index costs no more than catching up would, and a long run with no selection needs no long list.
        if changed.len() > 2 * keys.len() {
            self.index = None;
        }
    }

    /// Chooses up to `amount` of capacity, which then goes.
    pub fn choose(&mut self, view: View<'_>, amount: u64, scope: &Scope) -> Chosen<'_> {
        let seed = self.next_seed();
        self.selections += 1;
        self.select(view, seed, amount, scope, 0)
    }

    /// What [`choose`](Self::choose) would do now, with the first `explained` picks explained.
    pub fn dry_run(&mut self, view: View<'_>, amount: u64, scope: &Scope, explained: usize) -> Chosen<'_> {
        self.select(view, self.next_seed(), amount, scope, explained)
    }

    /// What a custom policy is asked, if `capacity` is to go. The question lists the fleet, so it takes time in its size.
    pub fn question(&self, view: View<'_>, cause: Cause, capacity: u64, candidates: Candidates) -> Question {
        let (mut index, mut draws) = (Index::of(view), self.next_seed().stream());
        let scope = Scope { candidates, offered: Some(BTreeSet::new()) };
        let request = index.with_selector(view, &scope, |selector| {
            selector.custom_request(capacity, |ties| self.dice.below(&mut draws, ties))
        });
        let suggest = |slot: &usize| {
            let (instance, spec) = (&view.fleet[index.keys[*slot]], view.fleet.spec_of(index.keys[*slot]));
            let zone = view.settings.zone(instance.status.zone).clone();
            Suggestion { id: instance.id.clone(), zone, instance_type: spec.instance_type.clone(), market: spec.market }
        };
        let market = |market| if market == select::Market::Spot { Market::Spot } else { Market::OnDemand };
        Question {
            group: view.settings.group().name.clone(),
            cause,
            capacity: request
                .capacity
                .iter()
                .map(|part| (part.zone.into(), market(part.market), part.capacity))
                .collect(),
            instances: request.instances.iter().map(suggest).collect(),
            has_more_instances: request.has_more,
        }
    }

    fn next_seed(&self) -> Seed {
        self.seed.numbered(self.selections)
    }

    fn select(&mut self, view: View<'_>, seed: Seed, amount: u64, scope: &Scope, explained: usize) -> Chosen<'_> {
        let (index, mut draws) = (self.index.get_or_insert_with(|| Index::of(view)), seed.stream());
        let selection = index.with_selector(view, scope, |selector| {
            selector.explain_first(explained).select(amount, |ties| self.dice.below(&mut draws, ties))
        });
        let chosen = Chosen { keys: &index.keys, selection };
        debug_assert!(chosen.picked().all(|key| scope.candidates.allows(view, key)), "the index is out of date");
        chosen
    }
}

impl Index {
    fn of(view: View<'_>) -> Self {
        let changed = view.fleet.keys_where(|_| true);
        let slots = changed.last().map_or(0, |key| key.slot() + 1);
        Self { order: FleetIndex::new(), keys: vec![Key::default(); slots], changed, offered: BTreeSet::new() }
    }

    fn catch_up(&mut self, view: View<'_>, offered: Option<&BTreeSet<Key>>) {
        if let Some(offered) = offered {
            self.changed.extend(self.offered.symmetric_difference(offered));
            self.offered.clone_from(offered);
        }
        for key in self.changed.drain(..) {
            let slot = key.slot();
            match view.fleet.get(key).filter(|instance| !instance.state().is_gone()) {
                Some(instance) => {
                    self.keys.resize(self.keys.len().max(slot + 1), Key::default());
                    self.keys[slot] = key;
                    self.order.set(
                        slot,
                        Kind::of(view, &instance.status, self.offered.contains(&key)),
                        birth(instance),
                    );
                }
                // A later instance may have the slot by now.
                None if self.keys.get(slot) == Some(&key) => self.order.remove(slot),
                None => {}
            }
        }
    }

    /// Lends out a selector for the fleet and the settings as they are.
    fn with_selector<'a, T>(
        &mut self,
        view: View<'a>,
        scope: &Scope,
        borrower: impl FnOnce(Selector<'_, 'a>) -> T,
    ) -> T {
        self.catch_up(view, scope.offered.as_ref());
        let (launches, policies) = (view.settings.launches(), &view.settings.strategy().policies);
        let without_custom = (scope.offered.is_none() && view.has_custom_policy()).then(|| policies.without_custom());
        let history: Vec<_> = launches.group.launch_history.iter().map(|earlier| source(Some(earlier))).collect();
        let policy = select::Policy {
            current: source(launches.source.as_ref()),
            history: &history,
            split: view.split(),
            zone_ties: selector_zone_ties(view.settings.group().zone_ties),
            ..without_custom.as_ref().unwrap_or(policies).for_selector()
        };
        let is_of_pool = scope.candidates == Candidates::Warm;
        let policy = if is_of_pool {
            let select::Policy { current, history, zone_ties, .. } = policy;
            select::Policy { current, history, zone_ties, ..select::Policy::aws(&[select::TerminationPolicy::Default]) }
        } else {
            policy
        };
        let is_candidate = |kind: &Kind| scope.candidates.allows_kind(view, kind);
        let [on_demand, spot] = [Market::OnDemand, Market::Spot].map(|market| launches.allocation(market).ranks());
        let describe = |kind: &Kind| {
            let spec = view.fleet.spec(kind.spec);
            let (market, rank) = match spec.market {
                Market::OnDemand => (select::Market::OnDemand, &on_demand),
                Market::Spot => (select::Market::Spot, &spot),
            };
            select::Instance {
                zone: view.settings.zone(kind.zone).as_str(),
                // A replacement can take an instance that is protected from scale-in.
                standing: match kind {
                    _ if is_candidate(kind) => Standing::InService,
                    _ if is_of_pool || kind.is_superseded => Standing::NotCounted,
                    _ => standing(kind),
                },
                // The index keeps the ages.
                age: Age::UNKNOWN,
                source: match &spec.origin {
                    Origin::Launched(launched_from) => source(launched_from.as_ref()),
                    Origin::Attached => Source::Attached,
                },
                least_version: spec.least_version,
                market,
                weight: kind.weight,
                allocation_rank: rank(spec.instance_type.as_ref()),
                vcpu_price: spec.vcpu_price,
            }
        };
        let selector = self.order.selector(&policy, view.now.as_nanos() as i64, &describe as _);
        let selector = selector.returned(&|kind: &Kind| kind.is_offered);
        borrower(if scope.candidates == Candidates::Removable { selector } else { selector.only(&is_candidate) })
    }
}

fn standing(kind: &Kind) -> Standing {
    match kind.state {
        State::InService if kind.is_removable => Standing::InService,
        State::InService => Standing::Protected,
        State::EnteringStandby | State::Standby => Standing::Standby,
        state if state.is_pending() => Standing::Pending,
        _ => Standing::NotCounted,
    }
}

fn birth(instance: &Instance) -> Birth {
    if instance.age_when_first_seen.is_some() {
        Birth::At(instance.born())
    } else {
        Birth::NoLaterThan(instance.born())
    }
}

fn source(launched_from: Option<&LaunchSource>) -> Source<'_> {
    match launched_from {
        None => Source::UNNAMED,
        Some(LaunchSource::Configuration(name)) => Source::Configuration(name.as_str()),
        Some(LaunchSource::Template(template)) => Source::Template {
            name: template.name.as_str(),
            version: match template.version {
                Version::Number(number) => Some(number.into()),
                Version::Latest | Version::Default => None,
            },
        },
    }
}

#[test]
fn the_index_is_dropped_once_it_has_heard_of_two_changes_for_each_slot() {
    let (fixture, mut chooser) = (crate::testing::Fixture::new(&[""; 4], &[]), Chooser::new(Seed::new(1)));
    let scope = Scope { candidates: Candidates::Removable, offered: None };
    let slots = chooser.dry_run(fixture.group_view(), 1, &scope, 0).keys.len();
    let is_kept = |_: &usize| {
        chooser.note_changed(fixture.key("i-1"));
        chooser.index.is_some()
    };
    assert_eq!((0..100).take_while(is_kept).count(), 2 * slots);
}
