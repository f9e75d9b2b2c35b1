//! A user's own invariants and policies, in a run and in a search.

use std::num::NonZeroUsize;

use asgsim_engine::{Event, EventKind, Observer, Question, Recorder, Reply, policy_fn};
use asgsim_scenario::{Metric, Scenario, Time};
use asgsim_verify::explore::{Check, Explorer};
use asgsim_verify::{Checker, EventContext, Invariant, invariant_fn};

const GROUP: &str = r#"
    duration = "2h"
    timing = { preset = "instant" }
    group = { min_size = 1, max_size = 9, desired_capacity = 4 }
    explore = { actions = ["set-desired-capacity"] }
"#;

fn scenario(more: &str) -> Scenario {
    format!("{GROUP}{more}").parse().unwrap()
}

fn two_scale_ins() -> Scenario {
    scenario(
        r#"actions = [
            { at = "10m", do = "set-desired-capacity", desired_capacity = 3 },
            { at = "20m", do = "set-desired-capacity", desired_capacity = 2 },
        ]"#,
    )
}

/// The desired capacity falls no more than once.
#[derive(Clone, Default)]
struct FallsOnce {
    falls: u32,
}

impl Invariant for FallsOnce {
    fn name(&self) -> &'static str {
        "falls-once"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Result<(), String> {
        let falls = matches!(context.event, EventKind::Desired { to, .. } if *to < context.view.desired);
        self.falls += u32::from(falls);
        if falls && self.falls > 1 { Err("it fell again".into()) } else { Ok(()) }
    }
}

fn texts(checker: Checker) -> Vec<String> {
    checker.finish().iter().map(ToString::to_string).collect()
}

#[test]
fn a_checker_and_a_recorder_cloned_in_mid_run_end_as_the_originals_do() {
    let (scenario, mut events) = (two_scale_ins(), Vec::new());
    let mut outcome = asgsim_engine::run(&scenario, &mut events).unwrap();
    outcome.depends_on_seed = None;
    let (early, late) = events.split_at(events.partition_point(|event| event.t < Time::from_secs(900)));
    let mut original = (Checker::new().with_invariant(FallsOnce::default()), Recorder::new(&scenario));
    early.iter().for_each(|event| original.observe(event));
    for mut fork in [original.clone(), original] {
        late.iter().for_each(|event| fork.observe(event));
        assert_eq!(texts(fork.0), ["falls-once at 20m: it fell again"]);
        assert_eq!(fork.1.finish(), outcome);
    }
}

#[test]
fn an_invariant_that_fails_at_every_event_does_not_hide_another() {
    let always = invariant_fn("always", |_| Err("no".into()));
    let mut checker = Checker::new().with_invariant(always).with_invariant(FallsOnce::default());
    let mut scenario = two_scale_ins();
    (scenario.group.max_size, scenario.group.desired_capacity) = (99, 99);
    asgsim_engine::run(&scenario, &mut checker).unwrap();
    assert_eq!(texts(checker)[99..], ["always at 0s: no", "falls-once at 20m: it fell again"]);
}

#[test]
fn a_search_shrinks_what_breaks_a_users_invariant_alike_on_any_number_of_threads() {
    let scenario = scenario("");
    assert_eq!(Explorer::new(&scenario).explore(50).unwrap().counterexample, None);
    let explorer = Explorer::new(&scenario).with_invariant(FallsOnce::default());
    let [one, many] = [1, 4].map(|jobs| explorer.clone().jobs(NonZeroUsize::new(jobs)).explore(50).unwrap());
    assert_eq!(one, many);
    let found = one.counterexample.unwrap();
    assert_eq!((found.check.clone(), found.added.len()), (Check::UserInvariant("falls-once"), 2));
    let mut checker = Checker::new().with_invariant(FallsOnce::default());
    asgsim_engine::run(&found.applied_to(&scenario), &mut checker).unwrap();
    assert_eq!(checker.finish(), [found.violation.unwrap()]);
}

#[test]
fn a_search_asks_the_users_policy_in_place_of_the_model() {
    let toml = GROUP.replace("min_size", "termination_policies = ['Custom'], min_size");
    let scenario: Scenario = format!("{toml}expect = {{ terminated = {{ max = 0 }} }}").parse().unwrap();
    assert_eq!(Explorer::new(&scenario).explore(20).unwrap().counterexample, None);
    let everyone = |question: &Question| Reply::Offers(question.instances.iter().map(|it| it.id.clone()).collect());
    let found = Explorer::new(&scenario).with_policy(policy_fn(everyone)).explore(20).unwrap().counterexample.unwrap();
    assert_eq!((found.check.clone(), found.added.len()), (Check::Max(Metric::Terminated.into()), 1));
    let replayed = asgsim_engine::run(&found.applied_to(&scenario), &mut (|_: &Event| {}, policy_fn(everyone)));
    assert!(!replayed.unwrap().passed());
}
