use asgsim_scenario::{Health, HookResult, Trigger, WorkKind};

use super::*;
use crate::event::{Cause, EndedBy, HealthCause, LossCause};
use crate::keys::HookKey;
use crate::notice::{Held, Traffic};
use crate::order::InstanceOrder;
use crate::testing::Fixture;
use crate::timer::InstanceTimer;

const HOOK: &str = "lifecycle_hooks.drain={ transition = 'terminating', heartbeat_timeout = 300 }";
const TERMINATE: InstanceOrder = InstanceOrder::Terminate(Cause::ScaleIn);

/// Fires the next timer, and returns when that was, which it was, and the changes that came of it.
fn fire_next(fixture: &mut Fixture) -> (u64, InstanceTimer, Vec<Change>) {
    let Some((secs, Timer::Instance(key, timer))) = fixture.cx.fire_next() else {
        panic!("no instance's timer is next")
    };
    fixture.lifecycle(key).fire(timer);
    (secs, timer, fixture.changes())
}

#[test]
fn a_change_updates_the_totals_and_queues_its_event_before_its_notices() {
    let mut fixture = Fixture::new(&["", ""], &[HOOK]);
    fixture.lifecycle(fixture.key("i-1")).carry_out(TERMINATE);
    let totals = fixture.fleet().totals();
    assert_eq!((totals.capacity, totals.terminating, totals.ready), (1, 1, 1));
    assert!(matches!(
        fixture.notices()[..4],
        [
            Notice::Event(EventKind::State(_)),
            Notice::Changed(_, Change::Status),
            Notice::Changed(_, Change::Role(crate::notice::Role { traffic: Traffic::None, takes_jobs: true, .. })),
            Notice::Changed(_, Change::HookTriggered(_, _, Trigger::Terminating)),
        ]
    ));
}

#[test]
fn an_order_that_changes_nothing_tells_of_nothing() {
    let mut fixture = Fixture::new(&[""], &[]);
    assert_eq!(fixture.order("i-1", InstanceOrder::SetProtection(false)), []);
    assert_eq!(fixture.order("i-1", InstanceOrder::SetHealth(Health::Healthy)), []);
}

#[test]
fn work_is_cut_off_only_after_the_hook_and_after_the_instance_has_lost_its_role() {
    let cut_off = Change::WorkCutOff(WorkKind::ALL, LossCause::Shutdown);
    let mut fixture = Fixture::new(&[""], &[HOOK]);
    assert!(!fixture.order("i-1", TERMINATE).contains(&cut_off));
    let complete =
        InstanceOrder::CompleteWait { hook: HookKey(0), result: Some(HookResult::Continue), by: EndedBy::Action };
    let changes = fixture.order("i-1", complete);
    assert!(
        matches!(&changes[..], [.., Change::Role(role), last] if !role.takes_jobs && *last == cut_off),
        "{changes:?}"
    );
}

#[test]
fn a_terminated_instance_can_be_read_until_its_last_notice_has_been_heard() {
    let mut fixture = Fixture::new(&[""], &[]);
    let key = fixture.key("i-1");
    fixture.order("i-1", TERMINATE);
    fixture.lifecycle(key).fire(InstanceTimer::PoweredOff);
    while fixture.instances.next_notice() != Some(Notice::Changed(key, Change::Forgotten)) {}
    assert!(fixture.fleet().get(key).is_some());
    assert_eq!(fixture.instances.next_notice(), None);
    assert!(fixture.fleet().get(key).is_none() && fixture.fleet().has_used(&"i-1".into()));
}

#[test]
fn a_crash_starts_the_probes_and_the_health_check_with_nobody_asking() {
    let balancer = "load_balancer={ health_check_interval = 10, unhealthy_threshold = 2 }";
    let mut fixture = Fixture::new(&[""], &[balancer, "timing.health_detection=60"]);
    fixture.order("i-1", InstanceOrder::Crash);
    let fired = [(); 3].map(|()| fire_next(&mut fixture)).map(|(secs, timer, _)| (secs, timer));
    assert_eq!(fired, [(10, InstanceTimer::Probe), (20, InstanceTimer::Probe), (60, InstanceTimer::FailureDetected)]);
    assert_eq!(fixture.fleet()[fixture.key("i-1")].status.unhealthy, Some(HealthCause::NotRunning));
    assert_eq!(fixture.fleet().totals()[List::NotRunning].capacity, 1);
}

#[test]
fn a_shutdown_grace_ends_early_only_once_the_instance_is_known_to_be_idle() {
    let mut fixture = Fixture::new(&[""], &["timing.shutdown_grace=90"]);
    let key = fixture.key("i-1");
    assert_eq!(fixture.order("i-1", TERMINATE).last(), Some(&Change::AwaitsIdle));
    fixture.lifecycle(key).hear_of_work(Held { jobs: 1, ..Held::default() });
    assert!(fixture.fleet()[key].in_shutdown_grace());
    fixture.lifecycle(key).hear_of_work(Held::default());
    assert!(matches!(fire_next(&mut fixture), (0, InstanceTimer::PoweredOff, _)));
}

#[test]
fn an_instance_that_is_listed_as_terminating_is_draining_from_the_start() {
    let fixture = Fixture::new(&["", "state = 'Terminating'"], &["load_balancer={}"]);
    assert_eq!(fixture.fleet().totals().draining, 1);
}

#[test]
fn the_end_of_a_refresh_leaves_what_was_outdated_on_no_list_until_the_next() {
    let mut fixture = Fixture::new(&["", ""], &[]);
    let (first, both) = (vec![fixture.key("i-1")], fixture.fleet().keys_where(|_| true));
    let mut lists_after = |order| {
        fixture.instances.carry_out(&mut fixture.cx, &fixture.settings, order);
        [List::Outdated, List::Skipped].map(|list| fixture.fleet().totals()[list].capacity)
    };
    assert_eq!(lists_after(FleetOrder::MarkOutdated(first)), [1, 0]);
    assert_eq!(lists_after(FleetOrder::MarkSkipped), [0, 0]);
    assert_eq!(lists_after(FleetOrder::MarkOutdated(both)), [2, 1]);
}
