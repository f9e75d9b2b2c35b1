//! A served group with a warm pool.

use serde_json::json;

use super::{Served, all};

fn served() -> Served {
    Served::of(include_str!("../../browser/scenarios/pool.toml"), "--speed 0 --set group.name=web")
}

#[test]
fn the_pool_is_described_apart_from_the_group() {
    let served = served();
    let group = served.describe("AutoScalingGroups");
    assert_eq!((all(&group, "InstanceId"), all(&group, "WarmPoolSize")), (vec!["i-1", "i-2"], vec!["2"]));
    let pool = served.call("DescribeWarmPool");
    assert_eq!(
        (all(&pool, "InstanceId"), all(&pool, "LifecycleState")),
        (vec!["i-3", "i-4"], vec!["Warmed:Stopped"; 2])
    );
    served.advance("31m");
    assert_eq!(
        served.ok("GET /instances/i-2/latest/meta-data/autoscaling/target-lifecycle-state", ""),
        "Warmed:Stopped"
    );
}

#[test]
fn each_pass_through_a_hook_names_its_origin_and_destination() {
    let served = served();
    served.advance("1h");
    let routes_of = |id: &str| {
        let notices = served.history().into_iter().map(|event| event["detail"].clone());
        let own = notices.filter(|it| it["EC2InstanceId"] == id && it["LifecycleHookName"].is_string());
        own.map(|it| json!([it["LifecycleHookName"], it["Origin"], it["Destination"]])).collect::<Vec<_>>()
    };
    let back = json!(["drain", "AutoScalingGroup", "WarmPool"]);
    assert_eq!(routes_of("i-1"), [back.clone(), json!(["drain", "WarmPool", "EC2"])]);
    assert_eq!(routes_of("i-3"), [json!(["boot", "WarmPool", "AutoScalingGroup"]), back]);
    assert_eq!(routes_of("i-5"), [json!(["boot", "EC2", "AutoScalingGroup"])]);
}

#[test]
fn what_it_announces_replays_with_the_pools_own_counts() {
    let served = served();
    served.advance("1h");
    served.call("UpdateAutoScalingGroup&DesiredCapacity=1");
    served.advance("10m");
    served.ok("POST /faults/crash-instance?instance_id=random", "");
    served.advance("30m");
    let events = served.ok("GET /events?follow=false", "");
    let result = served.desk.pipe(&events, "replay - --format json").exits(0).json();
    let counts =
        ["launched", "warm_starts", "launched_into_pool", "terminated_in_pool"].map(|it| &result["counts"][it]);
    assert_eq!(counts, [4, 3, 1, 1]);
    assert_eq!((&result["measured"]["warm_start"]["median"], &result["findings"]), (&json!(35), &json!([])));
}
