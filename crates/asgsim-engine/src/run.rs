//! Drives the engine through a whole scenario, as fast as it goes.

use asgsim_kernel::Time;
use asgsim_scenario::{Footprint, Scenario};

use crate::event::RunPhase;
use crate::sample::Sampler;
use crate::{Engine, Observer, Outcome, Recorder, RunError};

/// Runs a scenario to its end, with its own seed.
pub fn run(scenario: &Scenario, observer: &mut impl Observer) -> Result<Outcome, RunError> {
    run_seeded(scenario, scenario.seed, observer)
}

/// Runs a scenario to its end, with another seed.
pub fn run_seeded(scenario: &Scenario, seed: u64, observer: &mut impl Observer) -> Result<Outcome, RunError> {
    run_within(Footprint::LIMIT, scenario, seed, observer)
}

pub(crate) fn run_within(
    limit: Footprint,
    scenario: &Scenario,
    seed: u64,
    observer: &mut impl Observer,
) -> Result<Outcome, RunError> {
    let mut sampler = Sampler::new(observer.sample_periods(), scenario.duration.ok_or(RunError::NoDuration)?);
    let mut recorder = Recorder::new(scenario);
    let mut engine = Engine::start(scenario, seed, limit, &mut |engine| tell(engine, &mut recorder, observer));
    loop {
        tell(&mut engine, &mut recorder, observer);
        if scenario.footprint + observer.footprint() > limit {
            return Err(RunError::TooManyEvents { at: engine.now() });
        }
        if engine.phase() == RunPhase::Started && !observer.keep_going(engine.now()) {
            engine.stop();
        } else if let Some(reply) = crate::ask_policy(&engine, observer) {
            engine.reply(&reply);
        } else if !sampler.step(&mut engine, Time::NEVER, |engine, until| {
            engine.step_with_listener(until, &mut |engine| tell(engine, &mut recorder, observer))
        })? {
            return Ok(Outcome { depends_on_seed: Some(engine.depends_on_seed()), ..recorder.finish() });
        }
    }
}

fn tell(engine: &mut Engine, recorder: &mut Recorder, observer: &mut impl Observer) {
    for event in engine.events() {
        recorder.observe(&event);
        observer.observe(&event);
    }
}
