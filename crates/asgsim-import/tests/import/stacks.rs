//! Templates that give each other values, and templates with loops.

use crate::*;

const FLEET: &str = "
Parameters:
  Most: { Type: Number, Default: 2 }
  Targets: { Type: CommaDelimitedList }
Resources:
  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties: { MinSize: 1, MaxSize: !Ref Most, TargetGroupARNs: !Ref Targets }
Outputs:
  Name: { Value: !Ref Group }
";

const BALANCER: &str = "
Parameters: { Delay: { Type: Number, Default: 5 } }
Resources:
  Targets:
    Type: AWS::ElasticLoadBalancingV2::TargetGroup
    Properties:
      Protocol: HTTP
      TargetGroupAttributes: [{ Key: deregistration_delay.timeout_seconds, Value: !Ref Delay }]
Outputs:
  Arn: { Value: !Ref Targets, Export: { Name: !Sub '${AWS::StackName}-targets' } }
";

const PARENT: &str = "
Parameters:
  Bucket: { Type: String }
  Most: { Type: Number, Default: 7 }
  Spare: { Type: String, Default: 'no' }
Conditions: { HasSpare: !Equals [!Ref Spare, 'yes'] }
Resources:
  Drain:
    Type: AWS::AutoScaling::LifecycleHook
    Properties:
      AutoScalingGroupName: !GetAtt Blue.Outputs.Name
      LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING
      HeartbeatTimeout: 90
  Blue:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: !Sub https://${Bucket}.s3.${AWS::URLSuffix}/parts/fleet.yaml
      Parameters: { Most: !Ref Most, Targets: !GetAtt [Front, Outputs.Arn] }
  Green:
    Type: AWS::CloudFormation::Stack
    Properties: { TemplateURL: ./fleet.yaml, Parameters: { Targets: !ImportValue nowhere } }
  Extra: { Type: AWS::CloudFormation::Stack, Condition: HasSpare, Properties: { TemplateURL: fleet.yaml } }
  Front: { Type: AWS::CloudFormation::Stack, Properties: { TemplateURL: balancer.yaml, Parameters: { Delay: 45, Vpc: !ImportValue vpc } } }
";

fn try_files(files: &[(&str, &str)], group: Option<&str>, parameters: &[(&str, &str)]) -> Result<Imported, Error> {
    let inputs: Vec<_> = files.iter().map(|(name, text)| Input::new(*name, *text)).collect();
    import(&inputs, &options(group, parameters))
}

fn nested(group: &str, parameters: &[(&str, &str)]) -> Result<Imported, Error> {
    let files = [("parts/fleet.yaml", FLEET), ("root.yaml", PARENT), ("balancer.yaml", BALANCER)];
    try_files(&files, Some(group), parameters)
}

#[test]
fn nested_stacks_take_their_parents_parameters_and_each_others_outputs() {
    let blue = checked(nested("Blue/Group", &[])).scenario;
    assert_eq!((blue.group.max_size, delay(&blue), hooks(&blue)), (7, Some(45), vec![("Drain", 90)]));
    let green = checked(nested("Green/Group", &[])).scenario;
    assert_eq!((green.group.max_size, hooks(&green)), (2, vec![]));
    assert_has(&nested("Group", &[]).unwrap_err().to_string(), &["2 groups", "Blue/Group, Green/Group"]);
}

#[test]
fn a_given_parameter_reaches_a_nested_stack_as_the_parent_passes_it() {
    let most = |group| checked(nested(group, &[("Most", "9")])).scenario.group.max_size;
    assert_eq!((most("Blue/Group"), most("Green/Group")), (9, 2));
    assert_eq!(delay(&checked(nested("Blue/Group", &[("Delay", "8")])).scenario), Some(8));
}

#[test]
fn a_group_in_a_stack_that_is_switched_off_is_said_to_be() {
    assert_has(
        &nested("Extra/Group", &[]).unwrap_err().to_string(),
        &["condition HasSpare is false", "rests on Spare"],
    );
    checked(nested("Extra/Group", &[("Spare", "yes")]));
}

#[test]
fn a_nested_stack_without_its_template_is_named() {
    assert_has(
        &try_files(&[("root.yaml", PARENT)], None, &[]).unwrap_err().to_string(),
        &["nested stack Blue is not among"],
    );
}

#[test]
fn a_template_that_nests_itself_is_read_once() {
    let text = format!("{FLEET}\n").replace(
        "Outputs:",
        "  Again: { Type: AWS::CloudFormation::Stack, Properties: { TemplateURL: a.yaml } }\nOutputs:",
    );
    assert_eq!(checked(try_files(&[("a.yaml", &text)], None, &[])).scenario.group.max_size, 2);
}

fn importing(name: &str) -> String {
    FLEET.replace("!Ref Targets", &format!("[{{ Fn::ImportValue: {name} }}]"))
}

#[test]
fn an_import_takes_the_export_that_has_or_fits_its_name() {
    let fixed = BALANCER.replace("!Sub '${AWS::StackName}-targets'", "front");
    for (name, exporter, secs) in [
        ("front", fixed.as_str(), 5),
        ("edge-targets", BALANCER, 5),
        ("!Sub '${AWS::Region}-targets'", BALANCER, 5),
        ("edge-others", BALANCER, 300),
    ] {
        let scenario = checked(try_files(&[("a.yaml", &importing(name)), ("b.yaml", exporter)], None, &[])).scenario;
        assert_eq!(delay(&scenario), Some(secs), "{name}");
    }
}

#[test]
fn of_two_exports_that_fit_neither_is_taken() {
    let (fleet, other) = (importing("edge-targets"), BALANCER.replace("Default: 5", "Default: 6"));
    let files = [("a.yaml", fleet.as_str()), ("b.yaml", BALANCER), ("c.yaml", &other)];
    assert_has(&checked(try_files(&files, None, &[])).notes, &["more than one of the files exports"]);
}

#[test]
fn templates_that_share_a_logical_id_keep_their_own_resources() {
    let stack = |secs: u32| {
        let balancer = BALANCER.replace("Default: 5", &format!("Default: {secs}"));
        let group = "  Group: { Type: AWS::AutoScaling::AutoScalingGroup, \
                     Properties: { MinSize: 1, MaxSize: 2, TargetGroupARNs: [!Ref Targets] } }\nOutputs:";
        balancer.replace("Outputs:", group)
    };
    let (one, other) = (stack(10), stack(20));
    let of = |group| delay(&checked(try_files(&[("a.yaml", &one), ("b.yaml", &other)], Some(group), &[])).scenario);
    assert_eq!((of("a.yaml/Group"), of("b.yaml/Group")), (Some(10), Some(20)));
}

#[test]
fn a_hook_for_an_unresolved_group_is_joined_only_if_there_is_one_group() {
    let hook = "Parameters: { Group: { Type: String } }\nResources:\n  Drain:\n    Type: AWS::AutoScaling::LifecycleHook\n    \
                Properties: { AutoScalingGroupName: !Ref Group, LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING }";
    let (web, api) = (groups(json!({})).to_string(), groups(json!({ "AutoScalingGroupName": "api" })).to_string());
    assert_eq!(hooks(&checked(try_import(&[hook, &web], None)).scenario), [("Drain", 3600)]);
    let files = [hook, &web, &api];
    assert_has(
        &try_import(&files, Some("web")).unwrap_err().to_string(),
        &["Drain is for one of api, web", "--owner Drain=GROUP"],
    );
    let count = |owner: &str| checked(try_owned(&files, Some("web"), &[owner])).scenario.lifecycle_hooks.len();
    assert_eq!((count("Drain=web"), count("Drain=api")), (1, 0));
}

const LOOPS: &str = "
Transform: AWS::LanguageExtensions
Parameters: { Pools: { Type: CommaDelimitedList, Default: 'web-a, web-b' } }
Mappings: { Pools: { web-a: { Most: 3, Short: 30, Long: 300 }, web-b: { Most: 5, Short: 50, Long: 500 } } }
Conditions:
  Fn::ForEach::Wanted: [Kind, [Short, Long, Spare], { 'Has${Kind}': !Not [!Equals [!Ref Kind, Spare]] }]
Resources:
  Fn::ForEach::Pools:
    - Pool
    - !Ref Pools
    - Group&{Pool}:
        Type: AWS::AutoScaling::AutoScalingGroup
        Properties: { AutoScalingGroupName: !Sub 'my-${Pool}', MinSize: 1, MaxSize: !FindInMap [Pools, !Ref Pool, Most] }
      Fn::ForEach::Hooks:
        - Kind
        - [Short, Long, Spare]
        - ${Kind}&{Pool}:
            Type: AWS::AutoScaling::LifecycleHook
            Condition: Has${Kind}
            Properties:
              AutoScalingGroupName: { Ref: !Sub 'Group&{Pool}' }
              LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING
              HeartbeatTimeout: !FindInMap [Pools, !Ref Pool, !Ref Kind]
";

#[test]
fn loops_make_resources_and_conditions() {
    let scenario = checked(try_import(&[LOOPS], Some("my-web-b"))).scenario;
    assert_eq!((scenario.group.max_size, hooks(&scenario)), (5, vec![("Longwebb", 500), ("Shortwebb", 50)]));
    assert_eq!(checked(try_with(&[LOOPS], None, &[("Pools", "web-a")])).scenario.group.max_size, 3);
}

#[test]
fn a_loop_over_something_unresolved_is_named() {
    let refusal = try_import(&[LOOPS.replace(", Default: 'web-a, web-b'", "")], None).unwrap_err().to_string();
    assert_has(&refusal, &["Fn::ForEach::Pools is not expanded", "--parameter Pools=VALUE"]);
}

#[test]
fn loops_that_would_fill_memory_are_refused() {
    let nest = |body, level| json!({ "Fn::ForEach::L": [format!("I{level}"), Vec::from_iter(0..10), body] });
    let resources = (0..12).fold(json!({ "R${I0}": { "Type": "AWS::SNS::Topic" } }), nest);
    assert_has(
        &try_import(&[json!({ "Resources": resources })], None).unwrap_err().to_string(),
        &["past the limit of 32 MiB"],
    );
}

#[test]
fn a_given_stack_name_is_that_of_the_groups_stack() {
    let files = [("a.yaml", &*importing("edge-targets")), ("b.yaml", BALANCER)];
    assert_eq!(delay(&checked(try_files(&files, None, &[("AWS::StackName", "web")])).scenario), Some(5));
}
