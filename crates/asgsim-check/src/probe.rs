//! One way of putting a scenario to the test, run on fixed seeds.

use std::collections::BTreeSet;

use asgsim_engine::event::RunPhase;
use asgsim_engine::{Engine, RunError};
use asgsim_scenario::*;
use indexmap::IndexMap;

use crate::drain::Drain;
use crate::effort::Effort;
use crate::hazard::{Harm, Hazard};
use crate::long_runs::{extend, hold_load, start_from_zero};
use crate::node_drain::NodeDrain;
use crate::original::Original;
use crate::other_size::update_at_size;
use crate::variant::Variant;
use crate::watch::{Evidence, Watch};
use crate::way::Way;

/// A drain is repeated until so many instances have left, which shows 19 in 20 losses that hit 1.5% of departures.
const DEPARTURES: usize = 200;
/// Actions up to this time only set the group up, so the settings before them are not probed.
const SET_UP_BY: Time = Time::from_secs(60);
/// Of the later moments at which settings change, the last so many are probed.
const MOST_CHANGES: usize = 3;
/// If nobody has left after so many runs, nobody leaves in this way.
const FRUITLESS_RUNS: u64 = 8;
/// The run that replays a replacement loop has time for so many rounds of it.
const ROUNDS_OF_A_LOOP: u64 = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    pub way: Way,
    /// For a drain, the place of the workload that keeps instances busy.
    pub workload: Option<usize>,
    /// For a probe with a trigger, the time whose hooks and settings it has.
    pub as_of: Time,
    /// What the scenario's orchestrator calls things.
    words: Words,
}

/// What a probe's runs showed.
#[derive(Default)]
pub struct Results {
    pub runs: u64,
    pub sightings: IndexMap<Harm, Sighting>,
    /// Where the effort ran out in the first run, if it did.
    pub stopped_at: Option<Time>,
    /// Whether the provider refused an action in any run.
    pub has_refusal: bool,
    /// Why its silence would say nothing, as the end of a sentence.
    pub failure: Option<String>,
}

/// One kind of harm, as the first run that showed it did.
pub struct Sighting {
    pub account: String,
    pub runs: u64,
    /// What follows the scenario's name in the command of that run.
    pub options: String,
}

enum Ending {
    Finished,
    OutOfEffort,
    Failed(RunError),
}

enum Plan {
    Drain(Box<Drain>),
    Node(Box<NodeDrain>),
    /// Every seed runs the same scenario.
    Fixed(Variant, Box<Scenario>),
}

impl Probe {
    /// Each way. A drain comes with no work and with each workload whose pieces can be lost, before and after each change.
    pub fn all(original: &Original) -> Vec<Self> {
        let scenario = &original.scenario;
        let counted = (0..scenario.workloads.len()).filter(|index| scenario.workloads[*index].kind != WorkKind::Load);
        let changed = || original.changes.iter().map(|action| action.at);
        let of_fleet = last_moments(changed());
        let mut of_cluster = last_moments(changed().chain(original.times_of_refits()));
        of_cluster.extend(original.time_of_most_replicas().filter(|at| *at > SET_UP_BY));
        let mut probes = Vec::new();
        for way in Way::all(original) {
            let later = if matches!(way, Way::Node(_)) { &of_cluster } else { &of_fleet };
            for &as_of in [SET_UP_BY].iter().chain(later.iter().filter(|_| way.has_trigger())) {
                let is_on_replicas = |index: usize| scenario.workloads[index].served_by.is_some();
                let is_at_stake = |index: &usize| {
                    way.drains() && !way.rolls_nodes() && is_on_replicas(*index) == matches!(way, Way::Node(_))
                };
                let workloads = [None].into_iter().chain(counted.clone().filter(is_at_stake).map(Some));
                probes.extend(workloads.map(|workload| Self {
                    way: way.clone(),
                    workload,
                    as_of,
                    words: scenario.words(),
                }));
            }
        }
        probes
    }

    pub fn name(&self) -> &'static str {
        self.way.name(self.words)
    }

    /// Its way, and which settings it has if they are not the first.
    pub fn describe(&self) -> String {
        let when =
            if self.as_of > SET_UP_BY { format!(" with the settings as of {}", self.as_of) } else { String::new() };
        format!("{}{when}", self.name())
    }

    /// Runs it while the effort lasts, or until a run shows harm that `settles` the question.
    pub fn run(&self, original: &Original, effort: &mut Effort, settles: impl Fn(&Harm) -> bool) -> Results {
        let Some(plan) = self.plan(original, *effort) else {
            return Results { failure: Some("could not be set up".into()), ..Results::default() };
        };
        let (mut results, mut departures) = (Results::default(), 0);
        while self.wants_more(results.runs, departures) && effort.affords_another(results.runs) {
            results.runs += 1;
            let seed = results.runs;
            let triggered;
            let (variant, scenario, victims) = match &plan {
                Plan::Fixed(variant, scenario) => (variant, &**scenario, Vec::new()),
                Plan::Drain(drain) => {
                    let victims;
                    (triggered, victims) = drain.with_trigger(seed, effort);
                    (&drain.variant, &triggered, victims)
                }
                Plan::Node(drain) => {
                    let victims;
                    (triggered, victims) = drain.with_trigger(seed, effort);
                    (&drain.variant, &triggered, victims)
                }
            };
            let mut watch = Watch::new(original, self, victims);
            let (stopped_at, ending) = run_once(scenario, seed, &mut watch, effort);
            match ending {
                Ending::Failed(error) => results.failure = Some(format!("fails with seed {seed}, as {error}")),
                Ending::OutOfEffort if seed == 1 => {
                    results.stopped_at = Some(stopped_at);
                    results.failure = watch.missed_its_point().then(|| "would take too long to finish".into());
                }
                Ending::OutOfEffort | Ending::Finished => {}
            }
            departures += watch.departures();
            results.has_refusal |= watch.has_refusal();
            for Evidence { harm, at, account } in watch.into_evidence() {
                // A loop shows only once the replacements have met the same end.
                let rounds = if harm.hazard == Hazard::ShortGrace { ROUNDS_OF_A_LOOP } else { 1 };
                let until = Time::ZERO + at.min(stopped_at).elapsed() * rounds;
                let options = || self.options(original, variant, scenario, until, seed);
                results
                    .sightings
                    .entry(harm)
                    .or_insert_with(|| Sighting { account, runs: 0, options: options() })
                    .runs += 1;
            }
            if results.sightings.keys().any(&settles) {
                break;
            }
        }
        results
    }

    fn wants_more(&self, runs: u64, departures: usize) -> bool {
        match self.way {
            _ if self.way.rolls_nodes() => runs < 10,
            Way::Own | Way::Node(_) => runs < 40,
            Way::Extended | Way::ScaleOut(_) | Way::UpdateAtSize(..) => runs < 20,
            Way::FromZero | Way::Steady(_) | Way::ScaleOutInUpdate(..) => runs < 1,
            _ if departures == 0 => runs < FRUITLESS_RUNS,
            _ => departures < DEPARTURES && runs < DEPARTURES as u64,
        }
    }

    fn plan(&self, original: &Original, effort: Effort) -> Option<Plan> {
        let given = &original.scenario;
        let mut variant = if self.way.is_own() { original.whole() } else { original.bare() };
        match self.way {
            Way::Own if given.duration.is_none() => variant.set_duration(original.duration),
            Way::Own => {}
            Way::Extended => extend(&mut variant, original),
            Way::FromZero => start_from_zero(&mut variant, original),
            Way::Steady(level) => hold_load(&mut variant, original, level),
            Way::UpdateAtSize(ref update, size) => update_at_size(&mut variant, original, &self.way, update, size),
            Way::Node(loss) => return NodeDrain::new(original, self, loss).map(|drain| Plan::Node(drain.into())),
            _ => return Drain::new(original, self, effort).map(|drain| Plan::Drain(drain.into())),
        }
        variant.scenario().map(|scenario| Plan::Fixed(variant, scenario.into()))
    }

    /// The options of a run that goes on just past the moment `at` which there is something to see.
    fn options(&self, original: &Original, variant: &Variant, scenario: &Scenario, at: Time, seed: u64) -> String {
        let mut variant = variant.clone();
        if !self.way.is_own() && !scenario.actions.is_empty() {
            variant.set_actions(&scenario.actions);
        }
        if self.way != Way::Own || at.elapsed() * 10 < original.duration && original.duration > Span::DAY {
            variant.set_duration(at.elapsed().floor_to(Span::MINUTE) + Span::MINUTE * 2);
        }
        debug_assert!(variant.scenario().is_some(), "{:?} is not valid", variant.options().collect::<Vec<_>>());
        variant.options().chain([format!("--seed {seed}")]).collect::<Vec<_>>().join(" ")
    }
}

/// Those of the moments at which something changes that are probed.
fn last_moments(changes: impl Iterator<Item = Time>) -> BTreeSet<Time> {
    BTreeSet::from_iter(changes.filter(|at| *at > SET_UP_BY)).into_iter().rev().take(MOST_CHANGES).collect()
}

/// Runs a scenario until the watch has seen enough, and follows the instances that are leaving then. Returns that time.
fn run_once(scenario: &Scenario, seed: u64, watch: &mut Watch<'_>, effort: &mut Effort) -> (Time, Ending) {
    let (mut engine, affordable) = (Engine::new(scenario, seed), effort.affordable_until(scenario));
    let (mut events, mut stopped_at, mut ending) = (Vec::new(), Time::ZERO, Ending::Finished);
    let ending = loop {
        events.extend(engine.events());
        events.iter().for_each(|event| watch.observe(event, &engine));
        let is_on = engine.phase() == RunPhase::Started;
        if !effort.spend_on_step(scenario, events.drain(..).len()) {
            break Ending::OutOfEffort;
        } else if is_on && watch.has_seen_enough(&engine, scenario) {
            engine.stop();
            continue;
        }
        match engine.step(affordable.filter(|_| is_on).unwrap_or(Time::NEVER)) {
            Ok(true) => {}
            Ok(false) if is_on => {
                ending = Ending::OutOfEffort;
                watch.note_cut_short();
                engine.stop();
            }
            Ok(false) => break ending,
            Err(error) => break Ending::Failed(error),
        }
        stopped_at = if is_on { engine.now() } else { stopped_at };
    };
    effort.spend_on_work(scenario, stopped_at);
    (stopped_at, ending)
}
