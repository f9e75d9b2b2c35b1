use crate::*;

const PLAN: &str = include_str!("../terraform/ecs.plan.json");

const TEMPLATE: &str = r#"
Resources:
  Web:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties: {AutoScalingGroupName: web, MinSize: 1, MaxSize: 2}
  Deploy:
    Type: AWS::CodeDeploy::DeploymentGroup
    Properties: {AutoScalingGroups: [!Ref Web]}
  Gadget:
    Type: Custom::Gadget
    Properties: {Command: !Sub "resize ${Web} in ${AWS::Region}"}
  Nightly:
    Type: AWS::Scheduler::Schedule
    Properties: {Target: {Input: '{"AutoScalingGroupName": "web", "DesiredCapacity": 0}'}}
  Drainer:
    Type: AWS::Lambda::Function
    Properties: {Environment: {Variables: {ASG_NAME: web}}}
  Everything:
    Type: AWS::Events::Rule
    Properties: {EventPattern: {source: [aws.autoscaling]}}
  Access:
    Type: AWS::IAM::Policy
    Properties:
      PolicyDocument: {Resource: !Sub "arn:aws:autoscaling:${AWS::Region}:*:autoScalingGroup:*:autoScalingGroupName/web"}
  Pager:
    Type: AWS::CloudWatch::Alarm
    Properties: {Dimensions: [{Name: AutoScalingGroupName, Value: !Ref Web}]}
  Namesake:
    Type: AWS::SQS::Queue
    Properties: {QueueName: web, Tags: [{Key: team, Value: web}]}
"#;

#[test]
fn whatever_refers_to_the_group_in_a_template_is_named() {
    let notes = checked(try_import(&[TEMPLATE], None)).notes;
    assert_has(
        &notes,
        &[
            "do to it: Deploy (AWS::CodeDeploy::DeploymentGroup), Gadget (Custom::Gadget), Nightly \
             (AWS::Scheduler::Schedule), Drainer (AWS::Lambda::Function).",
            "without naming it, and are not imported: Everything (AWS::Events::Rule).",
            "access to the group, and are not imported: Access, Pager.",
        ],
    );
    assert!(!notes.contains("Namesake"));
}

#[test]
fn a_plans_resources_are_named_only_for_the_group_that_they_refer_to() {
    let [apps, batch] = ["apps", "batch"].map(|group| checked(try_import(&[PLAN], Some(group))).notes);
    assert_has(&apps, &["do to it: aws_codedeploy_deployment_group.apps.", ": aws_autoscaling_notification.apps."]);
    assert_has(&batch, &["do to it: aws_cloudwatch_event_rule.leaving."]);
    assert!(!apps.contains("namesake") && !apps.contains("leaving") && !batch.contains("notification"));
}
