use slotmap::SlotMap;

use super::*;
use crate::notice::Response;
use crate::testing::scenario;

pub(super) const SERVING: Role = Role {
    takes_jobs: true,
    traffic: Traffic::Routed,
    response: Response::Served,
    in_service: true,
    measured: true,
    reports_idle: false,
};

/// One instance of two slots, and jobs of 100 s that arrive at 10, 20 and 200 s.
fn work_on_one_instance(role: Role) -> (Work, Key) {
    let jobs = "workloads.builds={ kind = 'jobs', slots = 2, arrivals = [10, 20, 200], service_time = 100 }";
    let (mut work, key) = (Work::new(&scenario(&[jobs]), Seed::new(1)), SlotMap::<Key, ()>::with_key().insert(()));
    work.hear(Time::ZERO, key, &Change::Role(role));
    (work, key)
}

fn jobs_at(work: &mut Work, key: Key, secs: u64) -> u64 {
    assert_eq!(work.advance(Time::from_secs(secs)), None);
    work.held_by(key).jobs
}

#[test]
fn what_is_cut_off_is_told_once() {
    let ((mut work, key), mut cx) = (work_on_one_instance(SERVING), Cx::for_test());
    assert_eq!(jobs_at(&mut work, key, 50), 2);
    cx.go_to(50);
    work.hear(cx.now(), key, &Change::Role(Role::default()));
    work.hear(cx.now(), key, &Change::WorkCutOff(&[WorkKind::Requests], LossCause::Deregistration));
    work.hear(cx.now(), key, &Change::WorkCutOff(WorkKind::ALL, LossCause::Crash));
    for _ in 0..2 {
        work.announce_losses(&mut cx, |_| "i-1".into());
    }
    assert!(matches!(cx.said()[..], [EventKind::WorkLost { count: 2, cause: LossCause::Crash, .. }]));
}

#[test]
fn it_breaks_off_only_where_an_instance_that_reports_it_turns_busy_or_idle() {
    let (mut work, key) = work_on_one_instance(Role { reports_idle: true, ..SERVING });
    for secs in [10, 120, 200, 300] {
        assert_eq!((work.advance(Time::NEVER), work.take_idle_changes()), (Some(Time::from_secs(secs)), vec![key]));
    }
    assert_eq!(work.advance(Time::NEVER), None);
}

#[test]
fn an_instance_that_has_stopped_polling_takes_no_job_until_it_enters_service_again() {
    let (mut work, key) = work_on_one_instance(SERVING);
    work.stop_polling(Time::ZERO, key);
    work.hear(Time::ZERO, key, &Change::Role(Role { measured: false, ..SERVING }));
    work.hear(Time::ZERO, key, &Change::Role(Role { in_service: false, traffic: Traffic::None, ..SERVING }));
    assert_eq!(jobs_at(&mut work, key, 50), 0);
    work.hear(Time::from_secs(50), key, &Change::Role(SERVING));
    assert_eq!(work.held_by(key).jobs, 2);
}
