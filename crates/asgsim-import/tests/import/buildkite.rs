use crate::*;

/// A stack with a policy and an alarm for each of these metrics and their dimensions.
fn stack(metrics: &[(&str, Value)]) -> Value {
    let sizes = json!({ "MinSize": 1, "MaxSize": 9 });
    let mut resources = json!({ "Agents": { "Type": "AWS::AutoScaling::AutoScalingGroup", "Properties": sizes } });
    for (number, (metric, dimensions)) in metrics.iter().enumerate() {
        let dimensions = dimensions.as_object().unwrap().iter();
        resources[format!("Policy{number}")] = json!({ "Type": "AWS::AutoScaling::ScalingPolicy", "Properties": {
            "AutoScalingGroupName": { "Ref": "Agents" }, "AdjustmentType": "ChangeInCapacity", "ScalingAdjustment": 1,
        } });
        resources[format!("Alarm{number}")] = json!({ "Type": "AWS::CloudWatch::Alarm", "Properties": {
            "Namespace": "Buildkite", "MetricName": metric, "Threshold": 0, "ComparisonOperator": "GreaterThanThreshold",
            "Dimensions": dimensions.map(|(name, value)| json!({ "Name": name, "Value": value })).collect::<Value>(),
            "AlarmActions": [{ "Ref": format!("Policy{number}") }],
        } });
    }
    json!({ "Resources": resources })
}

#[test]
fn only_the_job_counts_of_the_groups_queue_are_its_work() {
    let queue = json!({ "Org": "acme", "Queue": "default" });
    let Outcome { scenario, notes, .. } = imported(&[stack(&[
        ("ScheduledJobsCount", queue.clone()),
        ("UnfinishedJobsCount", json!({ "Queue": "default" })),
        ("WaitingJobsCount", queue),
        ("ScheduledJobsCount", json!({ "Queue": "deploy" })),
        ("UnfinishedJobsCount", json!({ "Pipeline": "site" })),
    ])]);
    assert_eq!(
        scenario.all_alarms().map(|alarm| alarm.metric.name()).collect::<Vec<_>>(),
        ["QueueLength", "UnfinishedJobs", "WaitingJobsCount", "ScheduledJobsCount", "UnfinishedJobsCount"]
    );
    assert_has(
        &notes,
        &["of kind \"jobs\"", "[[workloads]]", "WaitingJobsCount, ScheduledJobsCount, UnfinishedJobsCount"],
    );
}

#[test]
fn the_agent_scaler_is_pointed_to_its_table() {
    let mut stack = stack(&[]);
    let location = json!({ "ApplicationId": "arn:aws:serverlessrepo:us-east-1:1:applications/buildkite-agent-scaler" });
    stack["Resources"]["Scaler"] =
        json!({ "Type": "AWS::Serverless::Application", "Properties": { "Location": location } });
    assert_has(&imported(&[stack]).notes, &["[scaler]", "Scaler (AWS::Serverless::Application)"]);
}
