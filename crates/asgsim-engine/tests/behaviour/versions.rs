//! Versions with a startup of their own, or an application that fails.

use crate::harness::*;

/// One instance of `web:1`, and a second of `web:2` from 100 s.
fn releasing(version: &str) -> Case {
    let case = group(1).set("group.launch_template=web:1").set("timing.startup=60");
    case.set(&format!("versions=[{{ {version} }}]")).update(100, "launch_template = 'web:2', desired_capacity = 2")
}

#[test]
fn a_version_has_its_own_startup() {
    let serves_at = |version| *releasing(version).run().times("serving", &[]).last().unwrap();
    assert_eq!(["name = 'web:2', startup = 540", "name = 'web:1', startup = 540"].map(serves_at), [640., 160.]);
}

#[test]
fn an_application_that_fails_takes_no_job_and_passes_no_probe() {
    let case = releasing("name = 'web:2', app_fails = true");
    assert_eq!(case.work("jobs", "arrivals = [200, 200], service_time = 1000").run().metric("wait_mean"), 500.);
    assert_eq!(case.balancer("").run().changes("target", "i-2").pop().unwrap().1, "unhealthy");
}

#[test]
fn a_starting_fleet_of_a_failing_version_serves_nobody() {
    assert_eq!(releasing("name = 'web:1', app_fails = true").run().metric("outage_time"), 160.);
}

#[test]
fn health_checks_spare_an_assumed_startup_and_not_a_versions_own() {
    let replaced = |keys: &str| {
        let case = group(1).set("timing={}").set("group.launch_template=web:1").set("group.health_check_type=ELB");
        let case = case.balancer("").set(&format!("versions=[{{ name = 'web:1', {keys} }}]"));
        case.desire(0, 2).run().metric("terminated") > 0.
    };
    assert_eq!(["", "startup = 600", "app_fails = true"].map(replaced), [false, true, true]);
}
