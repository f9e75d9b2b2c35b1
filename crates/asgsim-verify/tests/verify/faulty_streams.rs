//! Each invariant, shown a stream that breaks it and the nearest one that does not.

use asgsim_engine::event::*;
use asgsim_engine::{EventKind, Observer};
use asgsim_scenario::State::*;
use asgsim_scenario::{Process, Provider};
use asgsim_verify::Checker;

use crate::stream::{Stream, alibaba, aws};

#[test]
fn time_may_stand_still_but_not_go_back() {
    aws(&[]).at(5).desired(1).desired(2).is_sound();
    aws(&[]).at(5).desired(1).at(4).desired(2).breaks("time-advances");
}

#[test]
fn an_instance_cannot_skip_a_state_or_join_midway() {
    aws(&["a1"]).state("a1", Standby).breaks("legal-transitions");
    aws(&[]).state("a1", InService).breaks("legal-transitions");
    let gone = aws(&["a1"]).state("a1", Terminating).machine("a1", Machine::ShuttingDown);
    let gone = gone.machine("a1", Machine::Terminated).state("a1", Terminated);
    gone.is_sound();
    gone.state("a1", Pending).breaks("legal-transitions");
}

#[test]
fn a_change_of_state_must_start_where_the_last_ended() {
    let mut stream = aws(&["a1"]).state("a1", EnteringStandby).state("a1", Terminating);
    stream.events.remove(stream.events.len() - 2);
    stream.breaks("legal-transitions");
}

#[test]
fn only_alibaba_sends_an_instance_back_from_a_terminating_hook() {
    let back = |provider| Stream::waiting(provider, 60).ended(EndedBy::Action).state("a1", InService);
    back(Provider::Alibaba).is_sound();
    back(Provider::Aws).breaks("legal-transitions");
}

#[test]
fn an_instance_is_terminated_only_once_its_machine_is() {
    let leaving = aws(&["a1"]).state("a1", Terminating).machine("a1", Machine::ShuttingDown);
    leaving.state("a1", Terminated).breaks("legal-machines");
}

#[test]
fn a_machine_starts_before_it_serves_and_never_revives() {
    aws(&[]).state("a1", Pending).state("a1", InService).breaks("legal-machines");
    aws(&["a1"]).machine("a1", Machine::Stopped).machine("a1", Machine::Running).breaks("legal-machines");
    aws(&[]).machine("a1", Machine::Running).breaks("legal-machines");
}

#[test]
fn a_scale_in_cannot_take_a_protected_standby_or_unpicked_instance() {
    let group = || aws(&["a1", "a2"]).desired(0);
    group().protect("a2").scale_in("a1").is_sound();
    group().protect("a1").scale_in("a1").breaks("protection-holds");
    group().state("a1", EnteringStandby).state("a1", Standby).scale_in("a1").breaks("protection-holds");
    group().state_for("a1", Terminating, Cause::ScaleIn).breaks("protection-holds");
    group().protect("a1").state_for("a1", Terminating, Cause::Unhealthy).is_sound();
}

#[test]
fn a_scale_in_must_take_from_a_fullest_zone_that_has_a_candidate() {
    let group = || aws(&["a1", "a2", "b1"]).desired(2);
    group().scale_in("a1").is_sound();
    group().scale_in("b1").breaks("zone-balance");
    group().protect("a1").scale_in("b1").breaks("zone-balance");
    group().protect("a1").protect("a2").scale_in("b1").is_sound();
    group().set(|settings| settings.balances_zones = false).scale_in("b1").is_sound();
}

#[test]
fn zone_balance_yields_to_the_purchase_option_and_goes_by_weight() {
    let mixed = || aws(&["a1", "a2", "b1s"]).desired(2);
    mixed().scale_in_by("b1s", Rule::PurchaseOption).is_sound();
    mixed().scale_in("b1s").breaks("zone-balance");
    let heavy = || aws(&["a1", "b1", "b2"]).weigh("a1", 3);
    heavy().desired(2).scale_in("b1").breaks("zone-balance");
    heavy().desired(3).scale_in("b1").is_sound();
}

#[test]
fn standby_fills_a_zone_only_on_alibaba() {
    let ids = ["a1", "a2", "b1"];
    aws(&ids).state("a2", EnteringStandby).state("a2", Standby).desired(1).scale_in("b1").is_sound();
    alibaba(&ids).state("a2", Standby).desired(1).scale_in("b1").breaks("zone-balance");
}

#[test]
fn a_wait_times_out_at_its_limit_and_no_other_time() {
    let waiting = || Stream::waiting(Provider::Aws, 60);
    waiting().at(60).ended(EndedBy::HeartbeatTimeout).is_sound();
    waiting().at(59).ended(EndedBy::HeartbeatTimeout).breaks("wait-limits");
    waiting().at(61).ended(EndedBy::Handler).breaks("wait-limits");
    waiting().at(61).phase(RunPhase::Stopped).breaks("wait-limits");
    waiting().heartbeats(1, 50).at(110).ended(EndedBy::HeartbeatTimeout).is_sound();
}

#[test]
fn heartbeats_cannot_take_a_wait_past_the_providers_limit() {
    for (provider, timeout, beats) in
        [(Provider::Aws, 60, 100), (Provider::Aws, 7200, 24), (Provider::Alibaba, 3600, 6)]
    {
        let kept_alive = || Stream::waiting(provider, timeout).heartbeats(beats, timeout);
        kept_alive().ended(EndedBy::GlobalTimeout).is_sound();
        kept_alive().at(beats * timeout + 1).ended(EndedBy::Handler).breaks("wait-limits");
    }
    Stream::waiting(Provider::Alibaba, 60).heartbeats(20, 1).is_sound();
    Stream::waiting(Provider::Alibaba, 60).heartbeats(21, 1).breaks("wait-limits");
}

#[test]
fn a_wait_holds_its_instance_and_ends_once() {
    let waiting = || Stream::waiting(Provider::Aws, 60);
    waiting().state("a1", TerminatingProceed).breaks("wait-limits");
    waiting().ended(EndedBy::Action).ended(EndedBy::Handler).breaks("wait-limits");
}

#[test]
fn a_suspended_process_does_nothing() {
    let launch = |stream: Stream| stream.desired(1).state_for("a1", Pending, Cause::ScaleOut);
    launch(aws(&[]).suspend(Process::Terminate)).is_sound();
    launch(aws(&[]).suspend(Process::Launch)).breaks("suspension-holds");
    launch(alibaba(&[]).suspend(Process::ScaleOut)).breaks("suspension-holds");
    let without = |process| aws(&["a1"]).suspend(process);
    without(Process::Terminate).desired(0).scale_in("a1").breaks("suspension-holds");
    without(Process::ReplaceUnhealthy).state_for("a1", Terminating, Cause::Unhealthy).breaks("suspension-holds");
    without(Process::HealthCheck).mark("a1", HealthCause::NotRunning).breaks("suspension-holds");
    without(Process::HealthCheck).mark("a1", HealthCause::User).is_sound();
}

#[test]
fn the_desired_capacity_stays_within_bounds_and_follows_them() {
    aws(&[]).desired(10).breaks("desired-within-bounds");
    let raised = || aws(&[]).set(|settings| settings.min_size = 1);
    raised().desired(1).is_sound();
    raised().phase(RunPhase::Stopped).breaks("desired-within-bounds");
}

#[test]
fn scaling_cannot_go_past_the_desired_capacity() {
    aws(&["a1"]).state_for("a2", Pending, Cause::ScaleOut).breaks("scales-toward-desired");
    aws(&["a1"]).scale_in("a1").breaks("scales-toward-desired");
    aws(&["a1"]).weigh("a1", 2).scale_in("a1").breaks("scales-toward-desired");
}

#[test]
fn a_run_cannot_finish_with_an_instance_on_its_way_out() {
    aws(&["a1"]).state("a1", Terminating).phase(RunPhase::Finished).breaks("departures-finish");
    aws(&["a1"]).machine("a1", Machine::ShuttingDown).phase(RunPhase::Finished).breaks("departures-finish");
}

#[test]
fn a_quiet_group_has_done_all_that_it_is_free_to_do() {
    let group = || aws(&["a1"]);
    let restless = [
        group().desired(2),
        group().desired(0),
        group().desired(2).state("a2", Pending),
        group().mark("a1", HealthCause::User),
        group().machine("a1", Machine::Stopped),
    ];
    restless.into_iter().for_each(|stream| stream.after_a_quiet_day().breaks("settles"));
    let allowed = [
        group().desired(2).suspend(Process::Launch),
        group().desired(0).protect("a1"),
        group().desired(0).then(EventKind::Blocked { surplus: 1, reason: Obstacle::CustomPolicy }),
        group().at(1).then(EventKind::Action { action: "set-desired-capacity" }).desired(2),
    ];
    allowed.into_iter().for_each(|stream| stream.after_a_quiet_day().is_sound());
}

#[test]
fn a_violation_says_what_went_wrong_and_when() {
    let mut checker = Checker::new();
    let stream = (0..500).fold(aws(&[]).at(90), |stream, _| stream.desired(10));
    stream.events.iter().for_each(|event| checker.observe(event));
    let violations = checker.finish();
    assert_eq!(
        violations[0].to_string(),
        "desired-within-bounds at 1m 30s: the desired capacity is 10, outside 0 to 9"
    );
    assert_eq!(violations.len(), 100);
}

#[test]
fn only_an_instance_that_is_in_service_and_alive_can_serve() {
    let (both, serving) = (|| aws(&["a1", "a2"]), |to| asgsim_engine::EventKind::Serving { to });
    both().then(serving(2)).machine("a1", Machine::Stopped).then(serving(1)).is_sound();
    both().machine("a1", Machine::Stopped).then(serving(2)).breaks("serving-are-alive");
    both().state("a1", Terminating).then(serving(2)).breaks("serving-are-alive");
}

#[test]
fn the_books_balance_and_agree_with_the_losses() {
    let crashed = || aws(&["a1"]).machine("a1", Machine::Stopped).lose(LossCause::Crash);
    let books = WorkCounts { arrived: 5, retried: 1, completed: 4, lost: 2, ..WorkCounts::new("web".into()) };
    crashed().close(books.clone()).is_sound();
    crashed().close(WorkCounts { completed: 3, ..books.clone() }).breaks("work-adds-up");
    crashed().close(WorkCounts { arrived: 3, retried: 3, ..books.clone() }).breaks("work-adds-up");
    crashed().close(WorkCounts { arrived: 6, rejected: 1, ..books.clone() }).breaks("work-adds-up");
    crashed().close(WorkCounts { unstarted: 3, ..books.clone() }).breaks("work-adds-up");
    crashed().lose(LossCause::Crash).close(books).breaks("work-adds-up");
    crashed().phase(RunPhase::Finished).breaks("work-adds-up");
}

#[test]
fn draining_ends_before_the_hook_and_is_never_undone() {
    let leaving = || aws(&["a1"]).target(TargetState::Healthy).state("a1", Terminating);
    let draining = || leaving().target(TargetState::Draining);
    draining().target(TargetState::Unused).state("a1", TerminatingWait).is_sound();
    draining().state("a1", TerminatingWait).breaks("drains-before-hook");
    leaving().state("a1", TerminatingWait).breaks("drains-before-hook");
    draining().target(TargetState::Healthy).breaks("drains-before-hook");
    draining().target(TargetState::Unused).target(TargetState::Initial).breaks("drains-before-hook");
}

#[test]
fn work_is_lost_only_where_its_cause_applies() {
    let leaving = || aws(&["a1"]).state("a1", Terminating);
    let places = [
        (LossCause::Deregistration, leaving().target(TargetState::Draining)),
        (LossCause::Shutdown, leaving().machine("a1", Machine::ShuttingDown)),
        (LossCause::Crash, leaving().machine("a1", Machine::Stopped).machine("a1", Machine::ShuttingDown)),
    ];
    for (cause, place) in &places {
        place.clone().lose(*cause).is_sound();
        let elsewhere = places.iter().filter(|(other, _)| other != cause).map(|(_, place)| place.clone());
        elsewhere.chain([leaving()]).for_each(|place| place.lose(*cause).breaks("losses-have-causes"));
    }
    leaving().lose(LossCause::Spot).breaks("losses-have-causes");
}
