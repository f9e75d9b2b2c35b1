use asgsim_scenario::{HookResult, Target};

use super::*;
use crate::event::Cause;
use crate::notice::Held;
use crate::order::InstanceOrder;
use crate::testing::Fixture;
use crate::timer::Timer;

struct Stage {
    fixture: Fixture,
    actors: Actors,
    held: Held,
}

impl Stage {
    fn new(instances: &[&str], changes: &[&str]) -> Self {
        let fixture = Fixture::new(instances, changes);
        Self { actors: Actors::new(&fixture.scenario), fixture, held: Held::default() }
    }

    fn with<T>(&mut self, ask: impl FnOnce(&mut Actors, &mut Cx, View<'_>) -> T) -> T {
        let Fixture { cx, settings, instances, .. } = &mut self.fixture;
        ask(&mut self.actors, cx, View { settings, fleet: instances.fleet(), work: &self.held })
    }

    /// Gives an instance an order, and tells the actors what came of it.
    fn order(&mut self, id: &str, order: InstanceOrder) -> Vec<Act> {
        let (key, changes) = (self.fixture.key(id), self.fixture.order(id, order));
        changes.iter().for_each(|change| self.with(|actors, cx, view| actors.hear(cx, view, key, change)));
        self.acts().collect()
    }

    fn acts(&mut self) -> impl Iterator<Item = Act> {
        std::iter::from_fn(|| self.actors.next_act())
    }

    /// The calls that the actors make by `secs`, each with its time. No call is carried out.
    fn calls_until(&mut self, secs: u64) -> Vec<(u64, Command)> {
        let mut calls = Vec::new();
        while self.fixture.cx.next_timer().is_some_and(|(at, _)| at.elapsed().as_secs() <= secs) {
            let (at, timer) = self.fixture.cx.fire_next().unwrap();
            if let Timer::Actor(timer) = timer {
                let call = |act| if let Act::Call(_, command, _) = act { Some((at, command)) } else { None };
                self.with(|actors, cx, view| actors.fire(cx, view, timer));
                calls.extend(self.acts().filter_map(call));
            }
        }
        calls
    }
}

fn hook(handler: &str) -> String {
    format!("lifecycle_hooks.drain={{ transition = 'terminating', handler = {{ {handler} }} }}")
}

fn names(calls: &[(u64, Command)]) -> Vec<(u64, &str)> {
    calls.iter().map(|(at, command)| (*at, command.name())).collect()
}

#[test]
fn a_handler_makes_the_calls_that_real_code_would() {
    let mut stage = Stage::new(&[""], &[&hook("completes_after = 100, heartbeat_every = 60")]);
    stage.order("i-1", InstanceOrder::Terminate(Cause::ScaleIn));
    let calls = stage.calls_until(1000);
    assert_eq!(names(&calls), [(60, "record-lifecycle-action-heartbeat"), (100, "complete-lifecycle-action")]);
    let complete = Command::CompleteLifecycleAction {
        lifecycle_hook_name: "drain".into(),
        instance_id: Some(Target::Id("i-1".into())),
        lifecycle_action_token: None,
        lifecycle_action_result: Some(HookResult::Continue),
    };
    assert_eq!(calls[1].1, complete);
}

#[test]
fn a_handler_that_dies_with_its_machine_gives_its_place_to_the_next_instance() {
    let mut stage = Stage::new(&["", ""], &[&hook("completes_after = 100, concurrency = 1, runs_on = 'instance'")]);
    for id in ["i-1", "i-2"] {
        stage.order(id, InstanceOrder::Terminate(Cause::ScaleIn));
    }
    stage.calls_until(0);
    stage.fixture.cx.go_to(30);
    assert_eq!(stage.order("i-1", InstanceOrder::Crash), [Act::StopPolling(stage.fixture.key("i-2"))]);
    assert_eq!(names(&stage.calls_until(1000)), [(130, "complete-lifecycle-action")]);
}

#[test]
fn a_worker_that_is_refused_asks_again_only_after_the_sizes_change() {
    let jobs = "workloads.jobs={ kind = 'jobs', rate = '1/h', service_time = 1, worker.terminates_when_idle_for = 60 }";
    let mut stage = Stage::new(&[""], &[jobs]);
    stage.with(Actors::start);
    let calls = stage.calls_until(100);
    assert_eq!(names(&calls), [(60, "terminate-instance-in-auto-scaling-group")]);
    stage.actors.hear_of_refusal(Some(stage.fixture.key("i-1")), &calls[0].1);
    for (changed, asks) in [(Changed::default(), 0), (Changed { desired_rose: true, ..Changed::default() }, 1)] {
        stage.with(|actors, cx, view| actors.follow_settings(cx, view, changed));
        assert_eq!(stage.calls_until(1000).len(), asks);
    }
}

#[test]
fn a_fault_strikes_a_machine_until_it_is_down() {
    let mut stage = Stage::new(&[""], &["faults=[{ do = 'fail-app', every = 10 }]"]);
    let key = stage.fixture.key("i-1");
    stage.with(|actors, cx, view| actors.hear(cx, view, key, &Change::MachineRunning));
    let calls = stage.calls_until(1000);
    assert!((70..130).contains(&calls.len()) && names(&calls).iter().all(|(_, name)| *name == "fail-app"), "{calls:?}");
    stage.order("i-1", InstanceOrder::Crash);
    assert_eq!(stage.calls_until(2000), []);
}
