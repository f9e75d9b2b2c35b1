use asgsim_scenario::{Command, TerminationPolicy};

use crate::*;

const TEMPLATE: &str = r#"
Parameters:
  Stage: { Type: String, Default: test, AllowedValues: [test, live] }
  Zones: { Type: CommaDelimitedList, Default: "x, y" }
  Timeout: { Type: Number }
  Token: { Type: String, NoEcho: true, Default: SECRET }
Mappings:
  Sizes: { test: { Max: 2 }, live: { Max: 9 } }
Conditions:
  Live: !Equals [!Ref Stage, live]
  Watched: !Or [!Condition Live, !Condition Circle]
  Circle: !Not [!Condition Circle]
Resources:
  Web:
    Type: AWS::AutoScaling::AutoScalingGroup
    UpdatePolicy: { AutoScalingRollingUpdate: { MaxBatchSize: 1 } }
    Properties:
      AutoScalingGroupName: !Sub ["${Stage}-${Role}", { Role: !Select [1, !Split [",", "db,web"]] }]
      MinSize: "1"
      MaxSize: !FindInMap [Sizes, !Ref Stage, Max]
      Cooldown: !If [Live, "60", !Ref "AWS::NoValue"]
      AvailabilityZones: !Ref Zones
      LaunchTemplate: { LaunchTemplateId: !Ref Template, Version: !GetAtt Template.LatestVersionNumber }
      TerminationPolicies: [!GetAtt Chooser.Arn, Default]
      TargetGroupARNs: [!Ref Front]
      Tags: [{ Key: a, Value: SECRET }]
      LifecycleHookSpecificationList:
        - &hook { LifecycleHookName: boot, LifecycleTransition: "autoscaling:EC2_INSTANCE_LAUNCHING", HeartbeatTimeout: 45 }
        - { <<: *hook, LifecycleHookName: !Join ["-", [warm, !Ref Token]] }
  Template: { Type: "AWS::EC2::LaunchTemplate", Properties: { LaunchTemplateData: { UserData: SECRET } } }
  Chooser: { Type: "AWS::Lambda::Function" }
  Pool: { Type: "AWS::AutoScaling::WarmPool", Properties: { AutoScalingGroupName: !Ref Web } }
  Front:
    Type: AWS::ElasticLoadBalancingV2::TargetGroup
    Properties:
      Protocol: HTTP
      TargetGroupAttributes: [{ Key: deregistration_delay.timeout_seconds, Value: 20 }]
  Drain:
    Type: AWS::AutoScaling::LifecycleHook
    Properties:
      AutoScalingGroupName: !Ref Web
      LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING
      HeartbeatTimeout: !Ref Timeout
  Up:
    Type: AWS::AutoScaling::ScalingPolicy
    Condition: Live
    Properties: { AutoScalingGroupName: !Ref Web, AdjustmentType: ChangeInCapacity, ScalingAdjustment: "2" }
  Busy:
    Type: AWS::CloudWatch::Alarm
    Condition: Watched
    Properties: { AlarmActions: [!Ref Up], MetricName: Jobs, Threshold: 5, ComparisonOperator: GreaterThanThreshold }
"#;

fn with_parameters(parameters: &[(&str, &str)]) -> Outcome {
    checked(try_with(&[TEMPLATE], None, parameters))
}

#[test]
fn a_template_takes_its_defaults_and_marks_what_is_unresolved() {
    let Outcome { scenario, notes, .. } = with_parameters(&[]);
    let group = &scenario.group;
    assert_eq!((group.name.as_str(), group.max_size, group.default_cooldown.as_secs()), ("test-web", 2, 300));
    assert_eq!(group.availability_zones, ["x", "y"]);
    assert_eq!(group.launch_source().unwrap().to_string(), "Template:$Latest");
    assert_eq!(group.termination_policies[0].policy, TerminationPolicy::Custom);
    assert_eq!(hooks(&scenario), [("Drain", 3600), ("boot", 45), ("hook-2", 45)]);
    assert_eq!(scenario.load_balancer.unwrap().deregistration_delay.as_secs(), 20);
    assert_has(&notes, &["--parameter Timeout=VALUE", "conditions are false: Up", "warm pool"]);
}

#[test]
fn parameters_change_mappings_conditions_and_values() {
    let scenario = with_parameters(&[("Stage", "live"), ("Timeout", "90")]).scenario;
    assert_eq!((scenario.group.max_size, scenario.group.default_cooldown.as_secs()), (9, 60));
    assert_eq!(hooks(&scenario)[0], ("Drain", 90));
    assert_eq!(scenario.all_alarms().map(|alarm| alarm.metric.name()).collect::<Vec<_>>(), ["Jobs"]);
}

#[test]
fn secrets_are_never_copied() {
    for parameters in [&[][..], &[("Token", "SECRET")]] {
        assert!(!with_parameters(parameters).toml.contains("SECRET"));
    }
}

#[test]
fn a_parameter_that_does_not_fit_is_refused() {
    let refusal = |text: &str, given| try_with(&[text], None, &[given]).unwrap_err().to_string();
    assert_has(&refusal(TEMPLATE, ("Stagee", "live")), &["did you mean `Stage`?"]);
    assert_has(&refusal(TEMPLATE, ("Stage", "prod")), &["it allows: test, live"]);
    assert_has(&refusal(&groups(json!({})).to_string(), ("Stage", "live")), &["no file is a CloudFormation template"]);
}

#[test]
fn a_deployed_stacks_template_reads_as_its_source() {
    assert_eq!(imported(&[json!({ "TemplateBody": TEMPLATE })]).toml, with_parameters(&[]).toml);
}

#[test]
fn sizes_and_zones_that_only_a_deployment_knows_are_assumed() {
    let properties = json!({
        "MinSize": { "Fn::ImportValue": "least" }, "MaxSize": { "Ref": "Most" }, "DesiredCapacity": "3",
        "VPCZoneIdentifier": ["s-1", "s-2", "s-3"],
    });
    let Outcome { scenario, notes, .. } = imported(&[json!({
        "Parameters": { "Most": { "Type": "AWS::SSM::Parameter::Value<String>", "Default": "/most" } },
        "Resources": { "Web": { "Type": "AWS::AutoScaling::AutoScalingGroup", "Properties": properties } },
    })]);
    assert_eq!((scenario.group.min_size, scenario.group.max_size), (1, 4));
    assert_has(&notes, &["another stack", "kept in SSM", "assumed: a, b, c"]);
}

/// A template whose group has these properties, and that has these other resources.
fn stack(properties: &str, resources: &str) -> String {
    format!(
        "Parameters: {{ Arn: {{ Type: String, Default: '' }}, Flag: {{ Type: String, Default: yes }}, Open: {{ Type: String }} }}
Mappings: {{ Sizes: {{ yes: {{ Most: 6 }} }} }}
Conditions: {{ HasArn: !Not [!Equals [!Ref Arn, '']], On: !Equals [!Ref Flag, true] }}
Resources:
  Web:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties: {{ MinSize: 1, MaxSize: 4, {properties} }}
  {resources}"
    )
}

#[track_caller]
fn read(properties: &str, resources: &str) -> Scenario {
    checked(try_import(&[stack(properties, resources)], None)).scenario
}

#[test]
fn a_termination_policy_is_custom_only_if_it_comes_to_a_function() {
    let alias = "Live: { Type: AWS::Lambda::Alias }";
    for (first, policies) in [
        ("!If [HasArn, !Ref Arn, !Ref AWS::NoValue]", "OldestInstance"),
        ("!If [HasArn, !GetAtt Live.Arn, NewestInstance]", "NewestInstance OldestInstance"),
        ("!If [On, !Ref Live, NewestInstance]", "Custom OldestInstance"),
        ("!Sub 'arn:aws:lambda:${AWS::Region}:${AWS::AccountId}:function:choose'", "Custom OldestInstance"),
    ] {
        let group = read(&format!("TerminationPolicies: [{first}, OldestInstance]"), alias).group;
        assert_eq!(group.policy_names(asgsim_scenario::Provider::Aws).join(" "), policies, "{first}");
    }
}

#[test]
fn a_resource_is_found_by_its_name_as_by_a_reference() {
    for name in ["shared", "!Sub '${AWS::StackName}-shared'", "!Ref Open"] {
        let data = "!If [On, { InstanceMarketOptions: { MarketType: spot } }, {}]";
        let resources = format!(
            "Source: {{ Type: AWS::EC2::LaunchTemplate, Properties: {{ LaunchTemplateName: {name}, LaunchTemplateData: {data} }} }}
  Front:
    Type: AWS::ElasticLoadBalancing::LoadBalancer
    Properties: {{ LoadBalancerName: {name}, ConnectionDrainingPolicy: {{ Enabled: true, Timeout: 12 }} }}"
        );
        for reference in [name, "!Ref Front"] {
            let properties =
                format!("LaunchTemplate: {{ LaunchTemplateName: {name} }}, LoadBalancerNames: [{reference}]");
            let scenario = read(&properties, &resources);
            assert_eq!((scenario.group.purchase_split(), delay(&scenario)), (Some((0, 0)), Some(12)), "{name}");
        }
    }
}

#[test]
fn a_hook_for_a_name_that_may_be_the_groups_is_asked_about() {
    let hook = "Drain: { Type: AWS::AutoScaling::LifecycleHook, Properties: { AutoScalingGroupName: live-web, \
                LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING } }";
    let template = [stack("AutoScalingGroupName: !Sub '${Open}-web'", hook)];
    assert_has(
        &try_import(&template, None).unwrap_err().to_string(),
        &["--owner Drain=GROUP", "--parameter Open=VALUE"],
    );
    let count = |value| checked(try_with(&template, None, &[("Open", value)])).scenario.lifecycle_hooks.len();
    assert_eq!((count("live"), count("test")), (1, 0));
}

#[test]
fn an_alarm_with_an_unresolved_action_is_asked_about_if_a_policy_has_no_other() {
    let with_actions = |actions: &str| {
        let resources = format!(
            "Up: {{ Type: AWS::AutoScaling::ScalingPolicy, Properties: {{ AutoScalingGroupName: !Ref Web, \
             AdjustmentType: ChangeInCapacity, ScalingAdjustment: 1 }} }}
  Busy: {{ Type: AWS::CloudWatch::Alarm, Properties: {{ AlarmActions: {actions}, MetricName: Jobs, Threshold: 5, \
             ComparisonOperator: GreaterThanThreshold }} }}"
        );
        [stack("", &resources)]
    };
    let alarms = |result| checked(result).scenario.all_alarms().count();
    assert_eq!(alarms(try_import(&with_actions("[!Ref Up, !Ref Open]"), None)), 1);
    assert_has(&try_import(&with_actions("[!Ref Open]"), None).unwrap_err().to_string(), &["--owner Busy=POLICY"]);
    assert_eq!(alarms(try_owned(&with_actions("[!Ref Open]"), None, &["Busy=Up"])), 1);
}

#[test]
fn values_are_read_in_every_spelling_that_cloudformation_takes() {
    for (truth, number) in [("yes", "300.0"), ("'True'", "'300.0'"), ("On", "'300'"), ("TRUE", "300")] {
        let properties =
            format!("CapacityRebalance: {truth}, Cooldown: {number}, DesiredCapacity: 2.0, Context: 012345678999");
        let hook = format!(
            "Drain: {{ Type: AWS::AutoScaling::LifecycleHook, Condition: On, Properties: {{ HeartbeatTimeout: {number}, \
             AutoScalingGroupName: !Ref Web, LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING }} }}"
        );
        let scenario = read(&properties, &hook);
        let group = &scenario.group;
        assert_eq!(
            (group.capacity_rebalance, group.default_cooldown.as_secs(), group.desired_capacity),
            (true, 300, 2)
        );
        assert_eq!(hooks(&scenario), [("Drain", 300)]);
    }
    assert_eq!(read("MaxSize: !FindInMap [Sizes, !Ref Flag, Most]", "").group.max_size, 6);
}

#[test]
fn a_bare_letter_is_a_letter_and_no_boolean() {
    let template = [stack("MaxSize: !If [On, 7, 8]", "")
        .replace("Default: yes", "Default: Y, AllowedValues: [Y, N]")
        .replace("true]", "'Y']")];
    let most = |given: &[_]| checked(try_with(&template, None, given)).scenario.group.max_size;
    assert_eq!((most(&[]), most(&[("Flag", "Y")]), most(&[("Flag", "N")])), (7, 7, 8));
    let against_true = stack("MaxSize: !If [On, 7, 8]", "").replace("Default: yes", "Default: Y");
    assert_eq!(checked(try_import(&[against_true], None)).scenario.group.max_size, 8);
}

#[test]
fn json_with_too_many_values_is_refused_before_it_is_read() {
    let text = format!(r#"{{"AutoScalingGroups": [{}0]}}"#, "0,".repeat(8_000_000));
    assert_has(&try_import(&[text], None).unwrap_err().to_string(), &["limit of 8000000 JSON values"]);
}

#[test]
fn a_closing_quote_at_the_margin_and_a_last_document_mark_are_read() {
    let template = format!("Description: \"two workers\n\"\n{}\n---\n", stack("MaxSize: 010", ""));
    assert_eq!(checked(try_import(&[template], None)).scenario.group.max_size, 8);
}

#[test]
fn a_group_whose_condition_is_false_is_said_to_be() {
    let spare = "Spare: { Type: AWS::AutoScaling::AutoScalingGroup, Condition: HasArn }";
    let refusal = try_import(&[stack("", spare)], Some("Spare")).unwrap_err().to_string();
    assert_has(&refusal, &["Spare is not created", "condition HasArn is false", "rests on Arn"]);
}

#[test]
fn an_alibaba_template_is_said_to_be_one() {
    for text in
        ["ROSTemplateFormatVersion: '2015-09-01'", r#"{"Resources": {"A": {"Type": "ALIYUN::ESS::ScalingGroup"}}}"#]
    {
        assert_has(&try_import(&[text], None).unwrap_err().to_string(), &["ROS template", "DescribeScalingGroups"]);
    }
}

#[test]
fn a_refresh_has_cloudformations_defaults_and_a_new_version_to_roll_out() {
    let policy = "  UpdatePolicy: { AutoScalingInstanceRefresh: { Strategy: Rolling, \
                  Preferences: { AlarmSpecification: { Alarms: [!Ref Errors] } } } }
  Errors: { Type: AWS::CloudWatch::Alarm, Properties: { AlarmName: errors, MetricName: Errors, Threshold: 1, \
                  ComparisonOperator: GreaterThanThreshold } }";
    let template = stack("LaunchTemplate: { LaunchTemplateName: web, Version: 4 }", policy);
    let scenario = deployed(&checked(try_import(&[template], None)));
    let Command::StartInstanceRefresh { preferences: it, .. } = &scenario.actions.last().unwrap().command else {
        panic!()
    };
    assert_eq!((it.min_healthy_percentage, it.max_healthy_percentage, it.skip_matching), (Some(100), Some(110), true));
    assert_eq!(it.alarm_specification.alarms, ["errors"]);
    assert_eq!(scenario.groups()[1].launch_source().unwrap().to_string(), "web:5");
}

#[test]
fn what_comes_from_outside_the_stack_is_not_taken_for_its_own_group() {
    let hook = "Drain: { Type: AWS::AutoScaling::LifecycleHook, Properties: { AutoScalingGroupName: !ImportValue batch, \
                LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING } }";
    assert_has(&try_import(&[stack("", hook)], None).unwrap_err().to_string(), &["--owner Drain=GROUP"]);

    let metric = |group: &str| {
        let resources = format!(
            "Up: {{ Type: AWS::AutoScaling::ScalingPolicy, Properties: {{ AutoScalingGroupName: !Ref Web, \
             AdjustmentType: ChangeInCapacity, ScalingAdjustment: 1 }} }}
  Hot: {{ Type: AWS::CloudWatch::Alarm, Properties: {{ AlarmActions: [!Ref Up], Namespace: AWS/EC2, Threshold: 5, \
             MetricName: CPUUtilization, Dimensions: [{{ Name: AutoScalingGroupName, Value: {group} }}], \
             ComparisonOperator: GreaterThanThreshold }} }}"
        );
        read("AutoScalingGroupName: !Ref Open", &resources).all_alarms().next().unwrap().metric.name().to_owned()
    };
    assert_eq!([metric("!Ref Open"), metric("!ImportValue batch")], ["ASGAverageCPUUtilization", "CPUUtilization-2"]);
}
