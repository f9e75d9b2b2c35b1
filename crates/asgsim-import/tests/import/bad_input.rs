use asgsim_import::recognises;

use crate::*;

fn error(texts: &[impl ToString], group: Option<&str>) -> String {
    try_import(texts, group).unwrap_err().to_string()
}

#[test]
fn a_file_that_is_not_a_description_gets_its_cause_named() {
    let deep = "[".repeat(100_000);
    for (text, cause) in [
        ("{\n  \"AutoScalingGroups\": [\n {", "0.json:3:2: the JSON is cut short"),
        ("{\n\"AutoScalingGroups\": [],\n}", "0.json:3:1: this is not valid JSON: trailing comma"),
        (&deep, "recursion limit"),
        ("[]", "0.json is an empty list"),
        (r#"["web"]"#, "plain values"),
        (r#"{"AutoScalingGroups": []}"#, "describe-auto-scaling-groups, with an empty list"),
        (r#"{"LifecycleHooks": []}"#, "no auto scaling group is in the files"),
        (r#"{"AutoScalingInstances": []}"#, "the output of describe-auto-scaling-instances"),
        (r#"{"Buckets": []}"#, "it has Buckets"),
        (r#"{"Error": {"Code": "AccessDenied"}}"#, "AccessDenied"),
        ("\nAn error occurred (ExpiredToken) when calling", "ExpiredToken"),
        ("resource \"aws_autoscaling_group\" \"web\" {\n}", "terraform show -json plan.bin"),
        (r#"{"version": 4, "lineage": "x", "resources": []}"#, "Terraform's own state file"),
        (r#"{"format_version": "1.0"}"#, "no aws_autoscaling_group"),
        (r#"{"ScalingGroups": {"ScalingGroup": []}}"#, "DescribeScalingGroups, with an empty list"),
        ("Resources:\n  A: [1, 2", "cannot be read as YAML"),
        ("Resources:\n  A: &a [*a]", "Recursive reference"),
        ("AWSTemplateFormatVersion: 2010-09-09\nParam", "YAML"),
        ("AUTOSCALINGGROUPS\tarn\tweb", "--output text"),
        ("-----------\n| DescribeAutoScalingGroups |", "--output table"),
        ("AutoScalingGroups:\n- MinSize: 1", "--output yaml"),
        ("- AutoScalingGroups:\n  - MinSize: 1", "--output yaml"),
    ] {
        assert!(recognises(text), "{text}");
        assert_has(&error(&[text], None), &[cause, "help: "]);
    }
}

#[test]
fn with_no_group_the_help_is_for_the_tool_that_the_file_is_from() {
    let off = "Conditions: { Same: !Equals [a, b] }\nResources:\n  A: { Condition: Same, Type: AWS::AutoScaling::";
    for (text, help) in [
        (format!("{off}LifecycleHook }}"), "AutoScalingGroup\n  help: give the template that declares the group"),
        (format!("{off}AutoScalingGroup }}"), "condition Same is false\n  help: the condition rests on no parameter"),
        (r#"{"format_version": "1.0"}"#.into(), "help: run `terraform show -json`"),
        (r#"{"ScalingGroups": []}"#.into(), "help: save the group with `aliyun"),
    ] {
        let error = error(&[text], None);
        assert!(error.contains(help) && !error.contains("aws autoscaling"), "{error}");
    }
    assert_has(&error(&[r#"{"LifecycleHooks": []}"#], None), &["help: save the group with `aws autoscaling"]);
}

#[test]
fn a_scenario_is_not_taken_for_something_to_import() {
    for text in ["", "[group]\nmin_size = 1", "[[instances]]\nid = 'a'", "[\"group\"]\nname = 'a'", "# {\n", "a = {}"] {
        assert!(!recognises(text), "{text}");
    }
    assert_has(&error(&["[group]\nmin_size = 1"], None), &["is a scenario already"]);
    assert_has(&error(&[" \n"], None), &["is empty"]);
}

#[test]
fn a_faulty_member_is_named_with_its_place() {
    let faulty =
        json!({ "Instances": [instance("i-a", json!({})), instance("i-b", json!({ "WeightedCapacity": "x" }))] });
    assert_has(
        &error(&[groups(faulty)], None),
        &["0.json: AutoScalingGroups[0].Instances[1].WeightedCapacity", "\"x\""],
    );
    assert_has(&error(&[groups(json!({ "MinSize": null }))], None), &["MinSize: is missing"]);
    assert_has(&error(&[groups(json!({ "MinSize": 9 }))], None), &["0.json", "min_size: is 9"]);
}

#[test]
fn several_groups_need_a_choice() {
    let files = [groups(json!({})), groups(json!({ "AutoScalingGroupName": "workers" }))];
    assert_has(&error(&files, None), &["--group", "web, workers"]);
    assert_has(&error(&files, Some("worker")), &["did you mean `workers`?"]);
    assert_has(&try_import(&files, Some("workers")).unwrap().toml, &["name = \"workers\""]);
}

#[test]
fn files_that_disagree_are_refused() {
    let files = [groups(json!({})), groups(json!({ "MaxSize": 5 }))];
    assert_has(&error(&files, None), &["0.json and 1.json describe group web differently"]);
}

#[test]
fn a_truncated_listing_is_pointed_out() {
    let page = [with(groups(json!({})), json!({ "NextToken": "abc" }))];
    assert_has(&imported(&page).notes, &["0.json has a NextToken"]);
    assert_has(&error(&page, Some("api")), &["0.json has a NextToken"]);
}

#[test]
fn awkward_names_stay_text() {
    let name = r#"it's "a" \ $(b), #c* é"#;
    let outcome = imported(&[groups(json!({
        "AutoScalingGroupName": name,
        "Odd\nseed = 7\u{1b}[2J": 1,
        "TerminationPolicies": ["x\r\nseed = 7"],
        "Instances": [instance("i-'\"'''", json!({ "LaunchTemplate": { "LaunchTemplateName": "a:\"b", "Version": 1 } }))],
    }))]);
    assert_eq!((outcome.scenario.group.name.as_str(), outcome.scenario.seed), (name, 1));
    assert_eq!(outcome.scenario.instances[0].id, "i-'\"'''");
    let hooks = r#"--auto-scaling-group-name 'it'\''s "a" \ $(b), #c* é' --output"#;
    assert_has(&outcome.toml, &[hooks, r#""Values":["it'\''s \"a\" \\\\ $(b), #c\\* é"]}]'"#]);

    let refusal = error(&[groups(json!({ "AutoScalingGroupName": "a\n\u{1b}b" }))], None);
    assert_has(&refusal, &[r"a\n\u{1b}b", "control character"]);
}

#[test]
fn yaml_that_would_fill_memory_or_the_stack_is_refused() {
    let levels = (1..40).map(|level| format!("l{level}: &l{level} [*l{0}, *l{0}, *l{0}]\n", level - 1));
    let bomb = format!("l0: &l0 x\n{}", levels.collect::<String>());
    assert_has(&error(&[&bomb], None), &["too large"]);
    assert_has(&error(&[bomb + "Resources: {}"], None), &["too large"]);
    // Unoptimised, the deepest YAML that is read needs more stack than a test has, though less than a program does.
    let deep = std::thread::Builder::new().stack_size(8 << 20).spawn(|| {
        for (opening, cause) in [("[", "recursion limit"), ("{a: ", "recursion limit"), ("- ", "too large")] {
            assert_has(&error(&[format!("Resources:\n  {}", opening.repeat(100_000))], None), &[cause]);
        }
    });
    deep.unwrap().join().unwrap();
}

#[test]
fn a_history_may_begin_at_the_earliest_or_the_latest_date() {
    for (date, start) in
        [("-009999-01-02T01:59:59Z", "-009999-01-02T01:59:59Z"), ("9999-12-30T22:00:00.5Z", "9999-12-30T22:00:00Z")]
    {
        let launch = json!({ "Description": "Launching a new EC2 instance: i-a", "StartTime": date, "EndTime": date });
        let recorded = asgsim_import::recorded(&inputs(&[json!([launch])]), &options(None, &[])).unwrap();
        assert_eq!((recorded.history.start.to_string().as_str(), recorded.history.counts().launched), (start, 1));
    }
}

#[test]
fn yaml_aliases_may_expand_only_in_proportion_to_the_file() {
    let levels = (1..10).map(|level| format!("l{level}: &l{level} [*l{0}, *l{0}, *l{0}]\n", level - 1));
    let aliases = format!("l0: &l0 x\n{}", levels.collect::<String>());
    for kind in ["Resources: {}", "apiVersion: v1\nkind: List"] {
        let is_refused = |padding: usize| {
            error(&[format!("{aliases}{kind}\n#{}", "-".repeat(padding))], None).contains("cannot be read as YAML")
        };
        assert_eq!([0, 2000].map(is_refused), [true, false], "{kind}");
    }
}
