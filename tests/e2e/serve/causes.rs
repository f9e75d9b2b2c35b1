//! The causes of activities, as AWS words them.

use super::*;

/// Each activity's cause, oldest first, without its times.
fn causes(served: &Served) -> Vec<String> {
    let activities = served.describe("ScalingActivities").replace("&apos;", "'");
    let mut timed: Vec<_> = all(&activities, "StartTime").into_iter().zip(all(&activities, "Cause")).collect();
    timed.sort();
    let untimed = |cause: &str| cause.split("At 2026-01-05T").skip(1).map(|it| &it["00:00:00Z ".len()..]).collect();
    timed.into_iter().map(|(_, cause)| untimed(cause)).collect()
}

#[test]
fn a_batch_shares_one_cause_with_its_sizes_and_all_its_victims() {
    let served = Served::still();
    served.call("SetDesiredCapacity&DesiredCapacity=5");
    served.advance("1m");
    served.call("UpdateAutoScalingGroup&DesiredCapacity=3");
    let out = "a user request explicitly set group desired capacity changing the desired capacity from 3 to 5.  an instance \
               was started in response to a difference between desired and actual capacity, increasing the capacity from \
               3 to 5.";
    let into = "a user request update of AutoScalingGroup constraints to min: 1, max: 200, desired: 3 changing the desired \
                capacity from 5 to 3.  an instance was taken out of service in response to a difference between desired \
                and actual capacity, shrinking the capacity from 5 to 3.  instance i-1 was selected for termination.  \
                instance i-2 was selected for termination.";
    assert_eq!(causes(&served), [out, out, into, into]);
    let announced = served.history().into_iter().filter(|it| it["detail-type"] == "EC2 Instance Launch Successful");
    assert_eq!(announced.filter(|it| it["detail"]["Cause"].as_str().unwrap().ends_with("from 3 to 5.")).count(), 2);
}

#[test]
fn an_attachment_a_replacement_and_a_rebalance_each_have_their_own_words() {
    let served = Served::still();
    let zones = "UpdateAutoScalingGroup&AvailabilityZones.member.1=a&AvailabilityZones.member.2=b";
    for call in
        ["AttachInstances&InstanceIds.member.1=i-99", "SetInstanceHealth&InstanceId=i-2&HealthStatus=Unhealthy", zones]
    {
        served.call(call);
        served.advance("1m");
    }
    let causes = causes(&served);
    assert_eq!(causes[0], "an instance was added in response to user request. Keeping the capacity at the new 4.");
    assert_eq!(causes[1], "an instance was launched in response to an unhealthy instance needing to be replaced.");
    let rebalanced = "instances were launched to balance instances in zones a b with other zones resulting in more than \
                      desired number of instances in the group.  an instance was taken out of service in response to a \
                      difference between desired and actual capacity, shrinking the capacity from 6 to 4.  instance";
    assert!(causes[5..].len() == 2 && causes[5..].iter().all(|cause| cause.starts_with(rebalanced)), "{causes:#?}");
}

#[test]
fn a_launch_ends_only_after_its_warmup() {
    let served = Served::new("--speed 0 --set group.default_instance_warmup=2m");
    served.call("SetDesiredCapacity&DesiredCapacity=4");
    served.advance("119s");
    assert_eq!(served.states(), ["InService"; 4].join(" "));
    assert_eq!(all(&served.describe("ScalingActivities"), "StatusCode"), ["WaitingForInstanceWarmup"]);
    served.advance("1m");
    assert_eq!(all(&served.describe("ScalingActivities"), "EndTime"), ["2026-01-05T00:02:00.000Z"]);
}

#[test]
fn what_the_server_announces_replays_with_no_surprise_and_imports_as_it_ran() {
    let scenario = GROUP.replace(r#"preset = "instant", "#, "").replace(r#"["a"]"#, r#"["a", "b", "c"]"#);
    let served = Served::of(&scenario, "--speed 0 --set group.desired_capacity=0 --set group.min_size=0");
    for desired in [4, 9, 7, 12, 3, 5, 1] {
        served.call(&format!("SetDesiredCapacity&DesiredCapacity={desired}"));
        served.advance("35m");
        served.ok("POST /faults/crash-instance?instance_id=random", "");
        served.advance("15m");
    }
    let events = served.ok("GET /events?follow=false", "");
    let arguments = r#"replay - --format json --set group.termination_policies=["OldestInstance"]"#;
    let result = served.desk.pipe(&events, arguments).exits(0).json();
    assert_eq!([&result["counts"]["launched"], &result["counts"]["terminated"]], [23, 22]);
    assert_eq!((result["picks"].as_array().unwrap().len(), &result["findings"]), (15, &serde_json::json!([])));
    let imported = served.desk.pipe(&events, "import -").exits(0).out;
    let metrics = &served.desk.pipe(&imported, "run - --format json").exits(0).json()["metrics"];
    assert_eq!([&metrics["launched"], &metrics["terminated"]], [23, 22]);
}
