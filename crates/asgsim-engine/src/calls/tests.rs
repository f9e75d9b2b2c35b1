use asgsim_scenario::Target;

use super::*;
use crate::event::{Cause, DesiredCause};
use crate::notice::Held;
use crate::testing::Fixture;

/// What a command comes to in a group of two that may not shrink below one, and the events that tell of it.
fn receive(command: &Command, caller: &Caller, phase: RunPhase) -> (Plan, Vec<EventKind>, Fixture) {
    let (fixture, mut cx) = (Fixture::new(&["", ""], &["group.min_size=1"]), Cx::for_test());
    cx.enter(phase);
    cx.said();
    let (group, scaling) = (ControlLoop::new(cx.seed()), Scaling::new(&cx, &fixture.scenario));
    let view = View {
        group: &group,
        group_view: fixture.group_view(),
        scaling: &scaling,
        work: &Held::default(),
        orchestrator: None,
    };
    (Calls::default().receive(&mut cx, view, command, caller), cx.said(), fixture)
}

fn terminate(id: &str) -> Command {
    let instance_id = Target::Id(id.into());
    Command::TerminateInstanceInAutoScalingGroup { instance_id, should_decrement_desired_capacity: Some(true) }
}

#[test]
fn a_command_comes_to_the_same_orders_whoever_gives_it() {
    for caller in [Caller::User, Caller::Worker] {
        let (plan, _, fixture) = receive(&terminate("i-2"), &caller, RunPhase::Started);
        let terminate = Order::Instance(fixture.key("i-2"), InstanceOrder::Terminate(Cause::User));
        assert_eq!(plan, Ok(vec![Order::set_desired(1, DesiredCause::User, None), terminate]));
    }
}

#[test]
fn a_command_is_refused_alike_whoever_gives_it_but_only_a_users_is_announced() {
    for (id, phase) in [("i-9", RunPhase::Started), ("i-2", RunPhase::Stopped)] {
        let (by_user, told, _) = receive(&terminate(id), &Caller::User, phase);
        assert!(by_user.is_err() && matches!(told[..], [EventKind::Action { .. }, EventKind::Refused { .. }]));
        let (by_worker, told, _) = receive(&terminate(id), &Caller::Worker, phase);
        assert_eq!((by_worker, told), (by_user, Vec::new()));
    }
}

#[test]
fn a_fault_is_announced_only_if_it_finds_something_to_break() {
    let told = |command| receive(&command, &Caller::Fault(Some("i-1".into())), RunPhase::Started).1;
    let instance_id = || Target::Id("i-1".into());
    assert!(matches!(told(Command::CrashInstance { instance_id: instance_id() })[..], [EventKind::Fault { .. }]));
    assert_eq!(told(Command::SpotInterruption { instance_id: instance_id() }), []);
}
