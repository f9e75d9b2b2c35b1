//! What stops a leaving instance from taking jobs.

use super::Served;

const BUSY: &str = include_str!("../../../docs/examples/busy-workers.toml");

/// Whether i-1 has run out of work 20 minutes after this is done in its wait. It would always find another job.
fn runs_dry_after(in_the_wait: impl FnOnce(&Served)) -> bool {
    let options = "--speed 0 --queue events --set group.name=web --set lifecycle_hooks.drain.heartbeat_timeout=2h";
    let served = Served::of(BUSY, &format!("{options} --set workloads.builds.rate=200/h"));
    // To read an instance that is in service does nothing.
    served.instance("i-1");
    served.advance("65m");
    in_the_wait(&served);
    served.advance("20m");
    served.instance("i-1")["work_in_flight"] == 0
}

#[test]
fn a_handler_shows_that_it_knows_of_a_wait_by_a_message_a_reading_or_a_heartbeat() {
    assert!(runs_dry_after(|served| _ = served.receive("drain", 0)));
    assert!(runs_dry_after(|served| _ = served.receive("events", 0)));
    assert!(runs_dry_after(|served| _ = super::line(&mut served.follow())));
    assert!(runs_dry_after(|served| _ = served.instance("i-1")));
    assert!(runs_dry_after(|served| _ = served.describe("AutoScalingInstances&InstanceIds.member.1=i-1")));
    let target = "GET /instances/i-1/latest/meta-data/autoscaling/target-lifecycle-state";
    assert!(runs_dry_after(|served| _ = served.ok(target, "")));
    let heartbeat = "RecordLifecycleActionHeartbeat&LifecycleHookName=drain&InstanceId=i-1";
    assert!(runs_dry_after(|served| _ = served.call(heartbeat)));
}

#[test]
fn to_watch_the_group_or_another_instance_shows_nothing() {
    assert!(!runs_dry_after(|served| {
        served.states();
        served.describe("AutoScalingInstances");
        served.history();
        served.instance("i-2");
        served.ok("GET /instances/i-1/latest/meta-data/instance-id", "");
    }));
}

#[test]
fn a_spot_instance_stops_taking_jobs_once_its_handler_reacts_to_the_warning() {
    let is_idle_after = |the_warning: &dyn Fn(&Served)| {
        let options =
            "--speed 0 --queue events --set workloads.builds.rate=2/s --set workloads.builds.service_time=30s";
        let served = Served::of(&format!("instances = [{{ id = 'i-1', market = 'spot' }}]\n{BUSY}"), options);
        served.advance("10m");
        served.ok("POST /faults/spot-interruption?instance_id=i-1", "");
        the_warning(&served);
        served.advance("1m");
        served.instance("i-1")["work_in_flight"] == 0
    };
    let read = |served: &Served, item: &str| _ = served.ok(&format!("GET /instances/i-1/latest/meta-data/{item}"), "");
    assert!(is_idle_after(
        &|served| _ = served.ok("POST /", "Version=2016-11-15&Action=DescribeInstances&InstanceId.1=i-1")
    ));
    assert!(is_idle_after(&|served| _ = served.instance("i-1")));
    assert!(!is_idle_after(&|served| _ = served.receive("events", 0)));
    assert!(is_idle_after(&|served| read(served, "spot/instance-action")));
    assert!(!is_idle_after(&|served| read(served, "autoscaling/target-lifecycle-state")));
}
