use asgsim_scenario::{Command, PoolState, State, Target, WarmPool};

use crate::examples::filled_in;
use crate::terraform::{resource, sizes, state};
use crate::*;

fn settings() -> Value {
    json!({ "MinSize": 1, "MaxGroupPreparedCapacity": -1, "PoolState": "Hibernated" })
}

fn pooled(id: &str) -> Value {
    let template = json!({ "LaunchTemplateId": "lt-1", "LaunchTemplateName": "web", "Version": "1" });
    instance(id, json!({ "LifecycleState": "Warmed:Hibernated", "LaunchTemplate": template }))
}

fn described(ids: &[&str]) -> Value {
    json!({ "WarmPoolConfiguration": settings(), "Instances": ids.iter().map(|id| pooled(id)).collect::<Value>() })
}

fn with_pool(changes: Value) -> Value {
    groups(with(json!({ "WarmPoolConfiguration": settings(), "WarmPoolSize": 2 }), changes))
}

fn pool(outcome: &Outcome) -> Option<&WarmPool> {
    outcome.scenario.group.warm_pool_configuration.as_ref()
}

fn ids(outcome: &Outcome) -> Vec<&str> {
    outcome.scenario.instances.iter().map(|instance| instance.id.as_str()).collect()
}

#[test]
fn a_pool_whose_instances_are_not_listed_starts_full() {
    let outcome = imported(&[with_pool(json!({}))]);
    assert_eq!(
        (pool(&outcome).unwrap().pool_state, outcome.scenario.group.warm_pool_size()),
        (PoolState::Hibernated, 2)
    );
    assert_has(&outcome.notes, &["starts full, with 2", "describe-warm-pool", "warm_startup", "stopped_hourly_price"]);
}

#[test]
fn what_only_the_user_knows_of_a_pool_is_among_the_examples() {
    let files = [with_pool(json!({})), hook("web", "boot", "LAUNCHING", 300)];
    assert_has(&imported(&files).notes, &["warm_completes_after"]);
    let scenario = filled_in(&files);
    assert!(!scenario.warm_startup_is_assumed());
    assert!(scenario.lifecycle_hooks[0].handler.as_ref().unwrap().warm_completes_after.is_some());
}

#[test]
fn pooled_instances_join_from_every_page_and_keep_their_version() {
    let first = with(described(&["i-p", "i-a"]), json!({ "NextToken": "more" }));
    let outcome = imported(&[
        first,
        with_pool(json!({})),
        described(&["i-q"]),
        machine("i-p", json!({ "State": { "Name": "stopped" } })),
    ]);
    assert_eq!(ids(&outcome), ["i-a", "i-b", "i-p", "i-q"]);
    let (stale, left) = (&outcome.scenario.instances[2], &outcome.scenario.instances[0]);
    assert_eq!((stale.state, stale.age.is_some(), left.state), (State::WarmedHibernated, true, State::InService));
    assert_has(&outcome.toml, &["\"web:1\""]);
    assert_has(&outcome.notes, &["NextToken", "the group is followed: i-a"]);
    assert!(!outcome.notes.contains("starts full") && !outcome.toml.contains("crash-instance"), "{}", outcome.toml);
}

#[test]
fn what_a_query_leaves_of_the_output_is_read() {
    let outcome = imported(&[groups(json!({})), settings(), json!([pooled("i-p")])]);
    assert_eq!((pool(&outcome).unwrap().min_size, ids(&outcome).len()), (1, 3));
    assert_has(&outcome.notes, &["own description has no warm pool"]);
}

#[test]
fn among_several_groups_a_pool_needs_its_owner_unless_there_is_none() {
    let both = json!({ "AutoScalingGroups": [group(json!({})), group(json!({ "AutoScalingGroupName": "api" }))] });
    let files = [both.clone(), described(&["i-p"])];
    assert_has(&try_import(&files, Some("web")).unwrap_err().to_string(), &["--owner 1.json=GROUP"]);
    assert_eq!(ids(&checked(try_owned(&files, Some("web"), &["1.json=web"]))).len(), 3);
    let other = checked(try_owned(&files, Some("web"), &["1.json=api"]));
    assert_eq!((pool(&other), ids(&other).len()), (None, 2));
    assert_eq!(pool(&checked(try_import(&[both, json!({ "Instances": [] })], Some("web")))), None);
}

#[test]
fn files_that_disagree_on_the_pool_are_refused() {
    let files = [with_pool(json!({ "WarmPoolConfiguration": { "MinSize": 3 } })), described(&[])];
    assert_has(&try_import(&files, None).unwrap_err().to_string(), &["warm pool of group web differently"]);
}

#[test]
fn a_pool_that_cannot_be_is_left_out_with_its_instances() {
    let spot = json!({ "InstancesDistribution": { "OnDemandPercentageAboveBaseCapacity": 50 } });
    let weighted =
        json!({ "LaunchTemplate": { "Overrides": [{ "InstanceType": "m5.large", "WeightedCapacity": "2" }] } });
    for (mix, why) in [(spot, "Spot"), (weighted, "weights")] {
        let outcome = imported(&[with_pool(json!({ "MixedInstancesPolicy": mix })), described(&["i-p"])]);
        assert_eq!((pool(&outcome), ids(&outcome).len()), (None, 2));
        assert_has(&outcome.notes, &["The warm pool is left out", why]);
    }
    let going = with(settings(), json!({ "Status": "PendingDelete" }));
    let outcome = imported(&[with_pool(json!({ "WarmPoolConfiguration": going })), json!([pooled("i-p")])]);
    assert_eq!((pool(&outcome), ids(&outcome).len()), (None, 2));
    assert_has(&outcome.notes, &["being deleted", "no pool: i-p"]);
}

#[test]
fn beside_ecs_a_pool_loses_only_its_reuse() {
    let reusing = json!({ "WarmPoolConfiguration": { "InstanceReusePolicy": { "ReuseOnScaleIn": true } } });
    let provider = json!({ "name": "hosts", "autoScalingGroupProvider": { "autoScalingGroupArn": "web" } });
    let outcome = imported(&[groups(reusing), json!({ "capacityProviders": [provider] })]);
    assert!(outcome.scenario.ecs.is_some() && !pool(&outcome).unwrap().instance_reuse_policy.reuse_on_scale_in);
    assert_has(&outcome.notes, &["reuse on scale-in is left out"]);
}

#[test]
fn an_empty_group_drains_the_instance_that_its_pool_gives() {
    let empty = with_pool(json!({ "MinSize": 0, "DesiredCapacity": 0, "Instances": [] }));
    let older = machine("i-q", json!({ "LaunchTime": "2026-02-01T00:00:00Z" }));
    let files =
        [empty, described(&["i-p", "i-q"]), machine("i-p", json!({})), older, hook("web", "boot", "LAUNCHING", 300)];
    let actions = imported(&files).scenario.actions;
    let Command::CompleteLifecycleAction { instance_id, .. } = &actions[1].command else { panic!("{actions:?}") };
    assert_eq!(*instance_id, Some(Target::Id("i-q".into())));
}

#[test]
fn a_template_and_a_plan_give_their_pools() {
    let template = |properties: &str| {
        format!(
            "Parameters: {{ Other: {{ Type: String }} }}\nResources:\n  Web: {{ Type: 'AWS::AutoScaling::AutoScalingGroup', \
             Properties: {{ MinSize: 1, MaxSize: 4 }} }}\n  Pool: {{ Type: 'AWS::AutoScaling::WarmPool', Properties: {{ {properties} }} }}"
        )
    };
    let bare = checked(try_import(&[template("AutoScalingGroupName: !Ref Web")], None));
    assert_eq!(pool(&bare), Some(&WarmPool::default()));
    let stray = try_import(&[template("AutoScalingGroupName: !Ref Other")], None);
    assert_has(&stray.unwrap_err().to_string(), &["--owner Pool=GROUP"]);

    let full = "AutoScalingGroupName: !Ref Web, MinSize: '2', MaxGroupPreparedCapacity: 3, PoolState: Running, \
                InstanceReusePolicy: { ReuseOnScaleIn: 'true' }";
    let block = json!({ "warm_pool": [{
        "min_size": 2, "max_group_prepared_capacity": 3, "pool_state": "Running",
        "instance_reuse_policy": [{ "reuse_on_scale_in": true }],
    }] });
    let planned = imported(&[state(&[resource("aws_autoscaling_group.web", &with(sizes(), block))])]);
    assert_eq!(pool(&checked(try_import(&[template(full)], None))), pool(&planned));
    assert!(planned.scenario.group.reuses_on_scale_in() && pool(&planned).unwrap().max_group_prepared_capacity == 3);
}

#[test]
fn a_history_is_repeated_without_its_pool_and_says_so() {
    let activity = |minute: u32, how: &str, cause: &str| {
        json!({
            "ActivityId": format!("a-{minute}"), "AutoScalingGroupName": "web", "StatusCode": "Successful",
            "StartTime": format!("2026-02-01T10:0{minute}:10Z"), "EndTime": format!("2026-02-01T10:0{minute}:35Z"),
            "Description": format!("Launching a new EC2 instance {how} warm pool: i-p"),
            "Cause": format!("At 2026-02-01T10:0{minute}:00Z a user request {cause} from 0 to 1."),
        })
    };
    let history = json!({ "Activities": [
        activity(5, "from", "explicitly set group desired capacity changing the desired capacity"),
        activity(1, "into", "put a new WarmPool with MinSize: 0 and MaxGroupPreparedCapacity: 3 changing the capacity of WarmPool"),
    ] });
    let outcome = imported(&[history, with_pool(json!({ "Instances": [] })), described(&["i-q"])]);
    assert_eq!((pool(&outcome), ids(&outcome)), (None, vec![]));
    assert_has(&outcome.notes, &["1 warm start", "took 25s", "max_group_prepared_capacity = 3"]);
}
