//! One way of putting a scenario to the test, run on fixed seeds.

use asgsim_engine::Engine;
use asgsim_engine::event::RunPhase;
use asgsim_scenario::*;
use indexmap::IndexMap;

use crate::drain::Drain;
use crate::effort::Effort;
use crate::subject::{Subject, unlist};
use crate::variant::Variant;
use crate::watch::{Harm, HarmKey, Watch};
use crate::way::{Level, Way, watches_work};

/// A drain is repeated until so many instances have left, which shows 19 in 20 losses that hit 1.5% of departures.
const DEPARTURES: usize = 200;
/// If nobody has left after so many runs, nobody leaves in this way.
const FRUITLESS_RUNS: u64 = 8;
/// The time after which the provider gives a rollout up, with some to spare for its rollback.
const LONGEST_ROLLOUT: Span = Span::from_secs(30 * 86_400);

#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    pub way: Way,
    /// For a drain, the place of the workload that keeps instances busy.
    pub workload: Option<usize>,
}

/// What a probe's runs showed.
#[derive(Default)]
pub struct Results {
    pub runs: u64,
    pub sightings: IndexMap<HarmKey, Sighting>,
    /// Where the effort ran out before any run was whole, the time that the first reached.
    pub cut_short_at: Option<Time>,
    /// Whether that left an instance that was about to leave unobserved.
    pub is_incomplete: bool,
    pub most_running: u32,
}

/// One kind of harm, as the first run that showed it did.
pub struct Sighting {
    pub harm: Harm,
    pub runs: u64,
    /// What follows the scenario's name in the command of that run.
    pub options: String,
}

enum Plan {
    Drain(Box<Drain>),
    /// Every seed runs the same scenario.
    Fixed(Variant, Box<Scenario>),
}

impl Probe {
    /// Each way, and each drain both with no work and with each workload whose pieces can be lost.
    pub fn all(scenario: &Scenario) -> Vec<Self> {
        let counted = (0..scenario.workloads.len()).filter(|index| scenario.workloads[*index].kind != WorkKind::Load);
        let probes = |way: Way| {
            let workloads: Vec<_> =
                [None].into_iter().chain(counted.clone().filter(|_| way.drains()).map(Some)).collect();
            workloads.into_iter().map(move |workload| Self { way: way.clone(), workload })
        };
        Way::all(scenario).into_iter().flat_map(probes).collect()
    }

    /// Runs it while the effort lasts, or until a run shows harm that `settles` the question.
    pub fn run(&self, subject: &Subject, effort: &mut Effort, settles: impl Fn(&HarmKey) -> bool) -> Results {
        let Some(plan) = self.plan(subject) else { return Results { is_incomplete: true, ..Results::default() } };
        let (mut results, mut departures) = (Results::default(), 0);
        while self.wants_more(results.runs, departures) && effort.affords_another(results.runs) {
            results.runs += 1;
            let seed = results.runs;
            let struck;
            let (variant, scenario, victims) = match &plan {
                Plan::Fixed(variant, scenario) => (variant, &**scenario, Vec::new()),
                Plan::Drain(drain) => {
                    let victims;
                    (struck, victims) = drain.with_strike(seed, effort);
                    (&drain.variant, &struck, victims)
                }
            };
            let mut watch = Watch::new(subject, self, victims);
            let (stopped_at, is_whole) = run_once(scenario, seed, &mut watch, effort);
            if seed == 1 && !is_whole {
                (results.cut_short_at, results.is_incomplete) = (Some(stopped_at), watch.missed_its_drain());
            }
            departures += watch.departures();
            results.most_running = results.most_running.max(watch.most_running());
            for harm in watch.into_harms() {
                let first = |harm: Harm| {
                    let options = self.options(subject, variant, scenario, harm.at.min(stopped_at), seed);
                    Sighting { harm, runs: 0, options }
                };
                results.sightings.entry(harm.key.clone()).or_insert_with(|| first(harm)).runs += 1;
            }
            if results.sightings.keys().any(&settles) {
                break;
            }
        }
        results
    }

    fn wants_more(&self, runs: u64, departures: usize) -> bool {
        match self.way {
            Way::Own => runs < 40,
            Way::ScaleOut => runs < 20,
            Way::WholeRollout | Way::FromZero | Way::Steady(_) => runs < 1,
            _ if departures == 0 => runs < FRUITLESS_RUNS,
            _ => departures < DEPARTURES && runs < DEPARTURES as u64,
        }
    }

    fn plan(&self, subject: &Subject) -> Option<Plan> {
        let given = &subject.scenario;
        let mut variant = if self.way.is_own() { subject.whole() } else { subject.bare() };
        match self.way {
            Way::Own if given.duration.is_none() => variant.set_duration(subject.duration()),
            Way::Own => {}
            Way::WholeRollout => variant.set_duration((subject.duration() + LONGEST_ROLLOUT).min(limits::DURATION)),
            Way::FromZero => start_from_zero(&mut variant, subject),
            Way::Steady(level) => hold_load(&mut variant, subject, level),
            _ => return Drain::new(subject, &self.way, self.workload).map(|drain| Plan::Drain(drain.into())),
        }
        variant.scenario().map(|scenario| Plan::Fixed(variant, scenario.into()))
    }

    /// The options of a run that goes on just past the moment `at` which there is something to see.
    fn options(&self, subject: &Subject, variant: &Variant, scenario: &Scenario, at: Time, seed: u64) -> String {
        let mut variant = variant.clone();
        if !self.way.is_own() && !scenario.actions.is_empty() {
            variant.set_actions(&scenario.actions);
        }
        if self.way != Way::Own || at.elapsed() * 10 < subject.duration() && subject.duration() > Span::DAY {
            variant.set_duration(at.elapsed().floor_to(Span::MINUTE) + Span::MINUTE * 2);
        }
        variant.options().chain([format!("--seed {seed}")]).collect::<Vec<_>>().join(" ")
    }
}

/// Runs a scenario until the watch has seen enough, and follows the instances that are leaving then. Returns that time,
/// and whether the effort lasted.
fn run_once(scenario: &Scenario, seed: u64, watch: &mut Watch<'_>, effort: &mut Effort) -> (Time, bool) {
    let (mut engine, reach) = (Engine::new(scenario, seed), effort.reach(scenario));
    let (mut events, mut stopped_at, mut is_whole) = (Vec::new(), Time::ZERO, true);
    loop {
        events.extend(engine.events());
        events.iter().for_each(|event| watch.observe(event, &engine));
        let is_on = engine.phase() == RunPhase::Started;
        if !effort.spend_on_step(scenario, events.drain(..).len()) {
            is_whole = false;
            break;
        } else if is_on && watch.has_seen_enough(&engine, scenario) {
            engine.stop();
            continue;
        }
        match engine.step(reach.filter(|_| is_on).unwrap_or(Time::NEVER)) {
            Ok(true) => {}
            Ok(false) if !is_on => break,
            Ok(false) => {
                is_whole = false;
                watch.note_cut_short();
                engine.stop();
            }
            Err(_) => {
                is_whole = false;
                break;
            }
        }
        stopped_at = if is_on { engine.now() } else { stopped_at };
    }
    effort.spend_on_work(scenario, stopped_at);
    (stopped_at, is_whole)
}

/// An empty group, to which each workload comes at its peak rate, or at one that is cheap to follow for hours.
fn start_from_zero(variant: &mut Variant, subject: &Subject) {
    let (given, mut rates) = (&subject.scenario, 0.0);
    subject.resize(variant);
    unlist(variant, given);
    variant.set("group.desired_capacity", 0);
    for (index, workload) in given.workloads.iter().enumerate() {
        let per_second = subject.peak_rate(workload).min(1.0);
        subject.hold_rate(variant, index, workload.kind, per_second);
        rates += per_second;
    }
    let to_alarm = given.all_alarms().map(|alarm| alarm.period * alarm.evaluation_periods.into()).max();
    let to_arrive = Span::from_secs_f64(200.0 / rates.max(1e-4));
    variant.set_duration(Span::DAY + to_alarm.unwrap_or_default() + to_arrive.ceil_to(Span::HOUR));
}

/// Work is carried as averages, so that only the policies themselves can move the group to and fro.
fn hold_load(variant: &mut Variant, subject: &Subject, level: Level) {
    let given = &subject.scenario;
    subject.resize(variant);
    variant.clear("scheduled_actions", &given.scheduled_actions);
    for (index, policy) in given.scaling_policies.iter().enumerate().filter(|(_, policy)| !watches_work(policy)) {
        variant.set(format!("{}.enabled", entry_key("scaling_policies", policy.name.as_str(), index)), false);
    }
    for (index, workload) in given.workloads.iter().enumerate() {
        let (kind, per_second) = match (workload.kind, level) {
            (WorkKind::Connections, _) => (WorkKind::Connections, 0.0),
            (_, Level::Mean) => (WorkKind::Load, subject.mean_rate(workload)),
            (_, Level::Peak) => (WorkKind::Load, subject.peak_rate(workload)),
        };
        subject.hold_rate(variant, index, kind, per_second * subject.share());
    }
    variant.set_duration(Span::DAY);
}
