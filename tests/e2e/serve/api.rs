//! The Query API.

use super::{GROUP, Served, all};
use crate::assert_has;

const WAIT: &str = "LifecycleHookName=drain&InstanceId=i-1";

#[test]
fn an_instance_is_walked_through_its_wait() {
    let served = Served::still();
    let target = "GET /instances/i-1/latest/meta-data/autoscaling/target-lifecycle-state";
    assert_eq!(served.ok(target, ""), "InService");
    served.call("SetDesiredCapacity&DesiredCapacity=2");
    assert_eq!(served.states(), "Terminating:Wait InService InService");
    assert_eq!(served.ok(target, ""), "Terminated");
    served.advance("9m");
    served.call(&format!("RecordLifecycleActionHeartbeat&{WAIT}"));
    assert_eq!(served.advance("9m")["time"], "2026-01-05T00:18:00.000Z");
    let activities = served.describe("ScalingActivities");
    assert_eq!(all(&activities, "StatusCode"), ["MidTerminatingLifecycleAction"]);
    assert_has(
        &activities,
        "changing the desired capacity from 3 to 2.  At 2026-01-05T00:00:00Z an instance was taken",
    );
    assert_has(&activities, "shrinking the capacity from 3 to 2.  At 2026-01-05T00:00:00Z instance i-1 was selected");
    served.call(&format!("CompleteLifecycleAction&{WAIT}&LifecycleActionResult=CONTINUE"));
    assert_eq!(served.states(), "Terminating:Proceed InService InService");
    served.advance("30s");
    assert_eq!(served.states(), "InService InService");
    assert_eq!(all(&served.describe("ScalingActivities"), "EndTime"), ["2026-01-05T00:18:30.000Z"]);
    assert_eq!(served.http(target, "").0, 404);
}

#[test]
fn calls_are_refused_as_aws_refuses_them() {
    let (served, invalid) = (Served::still(), "ValidationError");
    served.refuses("SetDesiredCapacity&DesiredCapacity=201", invalid, "above max value 200");
    served.refuses("SetDesiredCapacity&DesiredCapacity=-1", invalid, "DesiredCapacity is not valid");
    served.refuses("SetDesiredCapacity", invalid, "DesiredCapacity is required");
    served.refuses(&format!("RecordLifecycleActionHeartbeat&{WAIT}"), invalid, "No active Lifecycle Action");
    served.refuses("PutLifecycleHook&LifecycleHookName=drain&HeartbeatTimeout=7201", invalid, "30 to 7200");
    served.refuses("PutLifecycleHook&LifecycleHookName=x&LifecycleTransition=launching", invalid, "autoscaling:EC2");
    served.refuses("DeleteAutoScalingGroup", "ResourceInUse", "still has instances");
    served.refuses("CancelInstanceRefresh", "ActiveInstanceRefreshNotFound", "No instance refresh");
    served.refuses("DescribeScalingActivities&NextToken=x", "InvalidNextToken", "not valid");
    for (parameters, cause) in [
        ("DefaultCooldown=5m", "DefaultCooldown is not valid"),
        ("HealthCheckType=EC2,Tarot", "Tarot"),
        ("VPCZoneIdentifier=subnet-1", "VPCZoneIdentifier is not supported"),
        ("HourlyPrice=3", "HourlyPrice is not supported"),
        ("ScalingPolicy=recycle", "ScalingPolicy is not supported"),
        ("SuspendedProcesses.member.1=Launch", "not supported"),
        ("AvailabilityZones.member.2=b", "AvailabilityZones.member.2 is not supported"),
        ("InstanceMaintenancePolicy.MinHealthyPercentage=90", "MaxHealthyPercentage is missing"),
    ] {
        served.refuses(&format!("UpdateAutoScalingGroup&{parameters}"), invalid, cause);
    }
    served.refuses("PutScalingPolicy", "InvalidAction", "PutScalingPolicy is not supported");
    served.refuses("DescribePolicies", "InvalidAction", "not supported");
    let ids: String = (1..=51).map(|n| format!("&InstanceIds.member.{n}=i-1")).collect();
    served.refuses(&format!("SetInstanceProtection&ProtectedFromScaleIn=true{ids}"), "LimitExceeded", "at most 50");
    for choice in ["random", "idle", "oldest"] {
        served.refuses(
            &format!("SetInstanceHealth&HealthStatus=Unhealthy&InstanceId={choice}"),
            invalid,
            "not part of",
        );
    }
    let (status, other) = served.http("POST /", "Action=SetDesiredCapacity&DesiredCapacity=1&AutoScalingGroupName=db");
    assert!(status == 400 && other.contains("name not found"), "{other}");
    assert_eq!(all(&served.describe("AutoScalingGroups&AutoScalingGroupNames.member.1=db"), "MinSize"), [""; 0]);
    assert_eq!(served.states(), "InService InService InService");
}

#[test]
fn a_parameter_that_would_change_the_lifecycle_is_never_ignored() {
    let served = Served::still();
    served.refuses("UpdateAutoScalingGroup&DesiredCapacity=1&VPCZoneIdentifier=s", "ValidationError", "VPCZone");
    served.refuses("StartInstanceRefresh&Strategy=ReplaceRootVolume", "ValidationError", "not supported");
    served.refuses(
        "StartInstanceRefresh&Preferences.AlarmSpecification.Alarms.member.1=x",
        "ValidationError",
        "no alarm",
    );
    served.refuses("SuspendProcesses&ScalingProcesses.member.2=Launch", "ValidationError", "member.2");
    assert_eq!(served.states(), "InService InService InService");
    served.call("PutLifecycleHook&LifecycleHookName=drain&HeartbeatTimeout=7200");
    assert_eq!(all(&served.call("DescribeLifecycleHooks"), "GlobalTimeout"), ["172800"]);
}

#[test]
fn users_text_stays_text_in_xml() {
    let served = Served::still();
    assert_eq!(all(&served.call("DescribeLifecycleHooks"), "NotificationMetadata"), ["&lt;a&gt; &amp; b"]);
    served.refuses("%3C/Message%3E%00%0D", "InvalidAction", "&lt;/Message&gt;\u{fffd}&#13;");
}

#[test]
fn pages_give_each_entry_once_while_entries_come_and_go() {
    let served = Served::still();
    served.call("SetDesiredCapacity&DesiredCapacity=120");
    let first = served.describe("AutoScalingInstances");
    served.call("DetachInstances&InstanceIds.member.1=i-1&ShouldDecrementDesiredCapacity=true");
    let second = served.describe(&format!("AutoScalingInstances&NextToken={}", all(&first, "NextToken")[0]));
    let expected: Vec<_> = (1..=100).map(|number| format!("i-{number}")).collect();
    assert_eq!([all(&first, "InstanceId"), all(&second, "InstanceId")].concat(), expected);

    let first = served.describe("ScalingActivities");
    let last = served.describe(&format!("ScalingActivities&NextToken={}", all(&first, "NextToken")[0]));
    assert_eq!(all(&first, "Description")[0], "Detaching EC2 instance: i-1");
    assert_eq!((all(&last, "ActivityId").len(), all(&last, "NextToken").len()), (18, 0));
    served.refuses("DescribeScalingActivities&MaxRecords=101", "ValidationError", "1 to 100");
}

#[test]
fn calls_that_move_instances_answer_with_their_activities() {
    let served = Served::still();
    let standby = served.call("EnterStandby&InstanceIds.member.1=i-2&ShouldDecrementDesiredCapacity=true");
    assert_has(&standby, "i-2 was moved to standby in response to a user request, shrinking the capacity from 3 to 2");
    assert_has(&served.call("ExitStandby&InstanceIds.member.1=i-2"), "Moving EC2 instance out of Standby: i-2");
    let batch = "TerminateInstanceInAutoScalingGroup&ShouldDecrementDesiredCapacity=true&InstanceIds.member.1=i-1";
    served.refuses(&format!("{batch}&InstanceIds.member.2=i-9"), "ValidationError", "Instance Id not found");
    served.refuses(&format!("{batch}&InstanceIds.member.2=i-2&InstanceIds.member.3=i-3"), "ValidationError", "minSize");
    assert_eq!(served.states(), "InService InService InService");
    assert_eq!(all(&served.call(&format!("{batch}&InstanceIds.member.2=i-2")), "Progress"), ["60", "60"]);
}

#[test]
fn a_refresh_is_followed_to_its_end() {
    let served = Served::still();
    let desired = "DesiredConfiguration.LaunchTemplate";
    let started = served.call(&format!("StartInstanceRefresh&{desired}.LaunchTemplateName=web&{desired}.Version=2"));
    served.refuses("StartInstanceRefresh", "InstanceRefreshInProgress", "under way");
    assert_eq!(all(&served.call("DescribeInstanceRefreshes"), "Status"), ["InProgress"]);
    served.advance("1h");
    let again = served.call("StartInstanceRefresh");
    assert_eq!(all(&served.call("CancelInstanceRefresh"), "InstanceRefreshId"), all(&again, "InstanceRefreshId"));
    served.advance("1h");
    let described = served.call("DescribeInstanceRefreshes");
    assert_eq!(all(&described, "Status"), ["Cancelled", "Successful"]);
    assert_eq!(all(&described, "InstanceRefreshId")[1..], all(&started, "InstanceRefreshId"));
    assert_eq!(all(&served.describe("AutoScalingGroups"), "Version"), ["2"; 4]);
}

#[test]
fn a_deleted_group_is_listed_until_its_last_instance_has_left() {
    let served = Served::still();
    served.call("DeleteAutoScalingGroup&ForceDelete=true");
    assert_eq!(all(&served.describe("AutoScalingGroups"), "Status"), ["Delete in progress"]);
    served.advance("1h");
    assert_eq!(all(&served.describe("AutoScalingGroups"), "AutoScalingGroups"), [""]);
    let activities = served.describe("ScalingActivities&IncludeDeletedGroups=true");
    assert_eq!(all(&activities, "AutoScalingGroupState"), ["Deleted"; 3]);
}

#[test]
fn a_fault_strikes_and_its_activity_says_why() {
    let served = Served::still();
    served.ok("POST /faults/crash-instance?instance_id=oldest", "");
    assert_eq!(served.states(), "Terminating:Wait InService InService InService");
    assert_has(
        &served.describe("ScalingActivities"),
        "an EC2 health check indicating it has been terminated or stopped",
    );
    assert_has(&served.ok("GET /instances/i-1", ""), r#""machine":"stopped""#);
    served.ok("POST /faults/zone-outage", "zone=a&lasts=10m");
    assert!(served.history().iter().any(|event| event["detail-type"] == "EC2 Instance Launch Unsuccessful"));
    assert_eq!(served.http("POST /faults/crash-instance?instance_id=i-99", "").0, 400);
    assert_eq!(served.http("POST /faults/crash-instance", "").0, 400);
    let (status, unknown) = served.http("POST /faults/exit-standby", "");
    assert!(status == 404 && unknown.contains("spot-interruption"), "{unknown}");
}

#[test]
fn a_cause_names_the_alarm_or_the_zones_behind_it() {
    let policy = r#"
        [[signals]]
        name = "load"
        points = [["0s", 0], ["1h", 9], ["61m", 0]]
        [[scaling_policies]]
        name = "up"
        policy_type = "SimpleScaling"
        adjustment_type = "ChangeInCapacity"
        scaling_adjustment = 1
        alarm = { name = "hot", metric = "load", comparison_operator = "GreaterThanThreshold", threshold = 5, period = "1m", evaluation_periods = 1 }"#;
    let served = Served::of(&format!("{GROUP}{policy}"), "--speed 0");
    served.call("UpdateAutoScalingGroup&AvailabilityZones.member.1=a&AvailabilityZones.member.2=b");
    served.advance("2h");
    let activities = served.describe("ScalingActivities");
    assert_has(&activities, "availability zones a b had 3 0 instances respectively");
    assert_has(&activities, "alarm hot in state ALARM triggered policy up changing the desired capacity from 3 to 4");
}
