//! What a custom policy is asked, and how often.

use super::*;
use crate::notice::Held;

/// A group that is waiting for its custom policy's answer.
fn asking(instances: &[&str], changes: &[&str]) -> Stage {
    let mut stage = Stage::new(instances, &[&["group.termination_policies=['Custom']"], changes].concat());
    stage.with(ControlLoop::review);
    assert_eq!(stage.with(ControlLoop::react), None);
    stage
}

/// The model answers, in a run in which nothing else happens for 1,000 s.
fn answer_by_model(stage: &mut Stage) -> Vec<Order> {
    stage.with(|group, cx, view| group.reply_by_model(cx, view, &Held::default(), Some(Time::from_secs(1000))))
}

#[test]
fn a_replacement_suggests_only_those_that_it_is_to_replace() {
    let mut stage = asking(&["age = '1h'", "age = '2d'"], &["group.max_instance_lifetime=1d"]);
    let question = stage.with(|group, _, view| group.question(view)).unwrap();
    assert!(matches!(&question.instances[..], [only] if only.id.as_str() == "i-2"), "{question:?}");
}

#[test]
fn the_end_of_the_duration_drops_an_open_question() {
    let mut stage = asking(&[""], &["group.desired_capacity=0"]);
    stage.group.stop();
    assert!(!stage.group.has_question());
}

#[test]
fn a_model_that_offers_too_little_is_asked_again_soon() {
    let mut stage = asking(&["", SPOT], &["group.desired_capacity=0", "group.custom_policy.returns=spot"]);
    let orders = answer_by_model(&mut stage);
    assert_eq!(stage.terminated_by(&orders), [("i-2", Cause::ScaleIn)]);
    stage.with(|group, cx, _| group.ask_again_soon(cx));
    assert_eq!(stage.wakes_for(WakeReason::AskCustomPolicyAgain), [11]);
}

#[test]
fn a_model_that_offers_nobody_is_left_alone_until_something_happens_or_a_command_comes() {
    let mut stage = asking(&[""], &["group.desired_capacity=0", "group.custom_policy.returns=spot"]);
    answer_by_model(&mut stage);
    assert_eq!(stage.wakes_for(WakeReason::AskCustomPolicyAgain), [1001]);
    stage.fixture.cx.go_to(50);
    stage.with(|group, cx, _| group.ask_again_soon(cx));
    assert_eq!((stage.wakes_for(WakeReason::AskCustomPolicyAgain), stage.next_move()), (vec![61, 1001], None));
    stage.fixture.cx.go_to(61);
    assert_eq!(stage.next_move(), Some(Move::ScaleIn(1)));
}
