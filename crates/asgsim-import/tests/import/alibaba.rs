use asgsim_scenario::{Market, Origin, Provider, State};

use crate::*;

/// A page in the form of 2014, which wraps each list, or of 2022.
fn files(wraps: bool) -> [Value; 3] {
    let list = |name: &str, items: Value| if wraps { json!({ name: items }) } else { items };
    let member = |id: &str, changes| {
        let usual = json!({
            "InstanceId": id, "ScalingGroupId": "asg-1", "LifecycleState": "InService", "ZoneId": "h",
            "CreationType": "AutoCreated", "ScalingConfigurationId": "asc-1", "CreationTime": "2026-03-01T09:00Z",
        });
        with(usual, changes)
    };
    let group = json!({
        "ScalingGroupId": "asg-1", "ScalingGroupName": "web", "MinSize": 1, "MaxSize": 5, "TotalCapacity": 2,
        "ActiveScalingConfigurationId": "asc-2", "MultiAZPolicy": "BALANCE", "ScalingPolicy": "recycle",
        "RemovalPolicies": list("RemovalPolicy", json!(["NewestInstance"])),
        "SuspendedProcesses": list("SuspendedProcess", json!(["ScaleIn"])),
    });
    let members = json!([
        member("i-a", json!({ "SpotStrategy": "SpotAsPriceGo" })),
        member("i-b", json!({ "LifecycleState": "Protected", "ZoneId": "i", "CreationType": "Attached" })),
        member("i-c", json!({ "ScalingGroupId": "asg-2" })),
    ]);
    let hook = |name, status| {
        json!({
            "ScalingGroupId": "asg-1", "LifecycleHookName": name, "LifecycleTransition": "SCALE_IN",
            "DefaultResult": "ROLLBACK", "LifecycleHookStatus": status, "NotificationMetadata": "SECRET",
        })
    };
    [
        json!({ "TotalCount": 1, "ScalingGroups": list("ScalingGroup", json!([group])) }),
        json!({ "TotalCount": 9, "ScalingInstances": list("ScalingInstance", members) }),
        json!({ "LifecycleHooks": list("LifecycleHook", json!([hook("drain", "Active"), hook("old", "InActive")])) }),
    ]
}

#[test]
fn a_group_is_joined_with_its_instances_and_hooks() {
    let Outcome { scenario, toml, notes } = imported(&files(true));
    assert_eq!((scenario.provider, scenario.group.desired_capacity), (Provider::Alibaba, 2));
    assert_eq!(scenario.group.policy_names(Provider::Alibaba), ["NewestInstance"]);
    assert_eq!(scenario.group.availability_zones, ["h", "i"]);
    let [spot, attached] = &scenario.instances[..] else { panic!("{toml}") };
    assert_eq!((spot.market, spot.age.unwrap().as_secs()), (Market::Spot, 3 * 3600));
    assert_eq!((attached.state, &attached.origin), (State::Protected, &Origin::Attached));
    let [hook] = &scenario.lifecycle_hooks[..] else { panic!("{toml}") };
    assert_eq!(hook.heartbeat_timeout.as_secs(), 600);
    assert_has(&notes, &["lists 3 of 9", "old is left out", "no desired capacity"]);
    assert_has(&toml, &["resume-processes"]);
    assert!(!toml.contains("SECRET"));
}

#[test]
fn both_versions_of_the_api_give_the_same_scenario() {
    assert_eq!(imported(&files(true)).toml, imported(&files(false)).toml);
}

#[test]
fn a_group_alone_says_how_to_get_the_rest() {
    let toml = checked(try_import(&files(true)[..1], Some("asg-1"))).toml;
    assert_has(
        &toml,
        &["DescribeScalingInstances --ScalingGroupId asg-1", "DescribeLifecycleHooks", "placeholder instances"],
    );
}

#[test]
fn min_size_is_lowered_before_an_instance_is_removed_at_it() {
    let group = json!({ "ScalingGroupId": "asg-1", "MinSize": 2, "MaxSize": 5, "DesiredCapacity": 2 });
    let scenario = imported(&[json!({ "ScalingGroups": [group] })]).scenario;
    let commands: Vec<_> = scenario.actions.iter().map(|action| action.command.name()).collect();
    assert_eq!(commands, ["update-auto-scaling-group", "terminate-instance-in-auto-scaling-group"]);
    assert_eq!(scenario.groups()[1].min_size, 1);
}
