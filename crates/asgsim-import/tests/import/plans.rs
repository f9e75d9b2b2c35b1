//! Plans that OpenTofu made of the configurations in `tests/terraform`.

use asgsim_scenario::{BalancerKind, Command, HookResult, ProtectedInstances, StandbyInstances};

use crate::*;

const STYLES: &str = include_str!("../terraform/styles.plan.json");
const VALUES: &str = include_str!("../terraform/values.plan.json");
const OWNERS: &str = include_str!("../terraform/owners.plan.json");

/// The group of a module in `styles`.
fn styled(module: &str) -> Outcome {
    checked(try_import(&[STYLES], Some(&format!("module.{module}.aws_autoscaling_group.this[0]"))))
}

/// A group of a case in `owners`. Every address is written without the case's module and the `aws_`.
fn try_case(case: &str, group: &str, owners: &[&str]) -> Result<Imported, Error> {
    let whole = |address: &str| if address == "none" { address.into() } else { format!("module.{case}.aws_{address}") };
    let statement = |text: &&str| text.split('=').map(whole).collect::<Vec<_>>().join("=");
    let group = whole(&format!("autoscaling_group.{group}"));
    try_owned(&[OWNERS], Some(&group), &owners.iter().map(statement).collect::<Vec<_>>())
}

#[track_caller]
fn case(case: &str, group: &str, owners: &[&str]) -> Scenario {
    checked(try_case(case, group, owners)).scenario
}

#[track_caller]
fn question(case: &str, group: &str, owners: &[&str]) -> String {
    let refusal = try_case(case, group, owners).unwrap_err().to_string();
    assert_has(&refusal, &["cannot tell which group", "--owner"]);
    refusal
}

/// Each policy with the name of its alarm.
fn invoked(scenario: &Scenario) -> Vec<String> {
    let alarms =
        |policy: &asgsim_scenario::ScalingPolicy| policy.alarms().map(|it| it.name.to_string()).collect::<String>();
    scenario.scaling_policies.iter().map(|policy| format!("{}:{}", policy.name, alarms(policy))).collect()
}

#[test]
fn variables_that_default_to_nothing_set_nothing() {
    let Outcome { scenario, notes, .. } = styled("bare");
    assert_eq!((scenario.load_balancer, scenario.group.desired_capacity), (None, 1));
    assert!(!notes.contains("unresolved"), "{notes}");
}

#[test]
fn an_index_or_a_key_attaches_one_target_group_of_several() {
    for (module, secs) in [("indexed", 10), ("by_key", 20), ("by_place", 20), ("attached", 700)] {
        let Outcome { scenario, notes, .. } = styled(module);
        assert_eq!(delay(&scenario), Some(secs), "{module}");
        assert!(!notes.contains("has several"), "{notes}");
    }
    assert_eq!(styled("indexed").scenario.load_balancer.unwrap().kind, BalancerKind::Application);
}

#[test]
fn a_whole_list_attaches_every_target_group_unless_one_is_said_to_be_nobodys() {
    assert_eq!(delay(&styled("whole").scenario), Some(600));
    let (group, unused) =
        ("module.by_element.aws_autoscaling_group.this[0]", "module.pools.aws_lb_target_group.listed[1]");
    assert_eq!(delay(&checked(try_owned(&[STYLES], Some(group), &[format!("{unused}=none")])).scenario), Some(10));
}

#[test]
fn nested_modules_under_for_each_keep_their_own_hooks_and_target_groups() {
    for (key, timeout, secs) in [("blue", 60, 20), ("green", 90, 700)] {
        let scenario = styled(&format!("service[\"{key}\"].module.fleet")).scenario;
        assert_eq!((hooks(&scenario), delay(&scenario)), (vec![("drain", timeout)], Some(secs)));
    }
}

#[test]
fn a_null_recurrence_leaves_a_one_time_schedule_and_a_null_size_is_zero() {
    let scenario = styled("tuned").scenario;
    let [nightly, once] = &scenario.scheduled_actions[..] else { panic!("{:?}", scenario.scheduled_actions) };
    assert_eq!((once.recurrence.is_none(), once.start_time.is_some(), once.min_size), (true, true, Some(0)));
    assert_eq!((nightly.recurrence.is_some(), nightly.min_size, nightly.desired_capacity), (true, None, Some(1)));
}

#[test]
fn dynamic_blocks_give_their_hooks_and_their_modules_template() {
    let scenario = styled("tuned").scenario;
    assert_eq!(hooks(&scenario), [("drain", 600)]);
    assert_eq!(scenario.lifecycle_hooks[0].default_result, HookResult::Abandon);
    assert_eq!((scenario.group.purchase_split(), styled("bare").scenario.group.purchase_split()), (Some((0, 0)), None));
}

#[test]
fn a_refresh_has_terraforms_defaults_only_if_it_has_preferences() {
    let handling = |module| match deployed(&styled(module)).actions.pop().unwrap().command {
        Command::StartInstanceRefresh { preferences: it, .. } => {
            (it.scale_in_protected_instances, it.standby_instances, it.max_healthy_percentage)
        }
        other => panic!("{other:?}"),
    };
    assert_eq!(handling("tuned"), (ProtectedInstances::Wait, StandbyInstances::Wait, None));
    assert_eq!(handling("preferring"), (ProtectedInstances::Ignore, StandbyInstances::Ignore, Some(100)));
}

#[test]
fn a_refresh_keeps_its_rollback_and_its_alarms() {
    let scenario = deployed(&checked(try_import(&[VALUES], Some("watched"))));
    let Command::StartInstanceRefresh { preferences, .. } = &scenario.actions.last().unwrap().command else { panic!() };
    assert!(preferences.auto_rollback);
    assert_eq!(preferences.alarm_specification.alarms, ["errors"]);
    assert_eq!((scenario.alarms[0].metric.name(), scenario.alarms[0].threshold), ("Errors", 5.0));
    let templates: Vec<_> = scenario.groups().iter().map(|it| it.launch_source().unwrap().to_string()).collect();
    assert_eq!(templates, ["web:1", "web:2", "web:2"]);
    assert_eq!(delay(&scenario), Some(5));
}

#[test]
fn what_truly_waits_for_apply_is_unresolved_and_hides_nothing_that_is_known() {
    let Outcome { scenario, notes, .. } = checked(try_import(&[VALUES], Some("late")));
    assert_eq!((scenario.group.health_check_grace_period.as_secs(), delay(&scenario)), (300, Some(5)));
    assert_eq!(scenario.scheduled_actions, []);
    assert_has(&notes, &["Terraform's default, 300", "jittered is left out", "load balancer (unresolved)"]);
}

#[test]
fn a_hook_resource_changes_the_initial_hook_of_its_name() {
    assert_eq!(hooks(&checked(try_import(&[VALUES], Some("late"))).scenario), [("drain", 900)]);
}

#[test]
fn counts_and_keys_that_pair_up_are_joined() {
    for (group, timeout, secs) in [("counted[0]", 100, 10), ("counted[1]", 200, 600)] {
        let scenario = case("paired", group, &[]);
        assert_eq!((hooks(&scenario), delay(&scenario)), (vec![("drain", timeout)], Some(secs)));
    }
    assert_eq!(hooks(&case("paired", r#"keyed["blue"]"#, &[])), [("drain", 60), ("for-blue", 30)]);
    assert_eq!(hooks(&case("paired", r#"keyed["green"]"#, &[])), [("drain", 90), ("for-green", 30)]);
}

#[test]
fn counts_that_do_not_pair_up_are_asked_about() {
    assert_has(
        &question("halved", "web[0]", &[]),
        &["step[0]", "step[3]", "one of module.halved.aws_autoscaling_group.web[0]"],
    );
    let first = "autoscaling_lifecycle_hook.step[0]=autoscaling_group.web[0]";
    assert!(!question("halved", "web[0]", &[first]).contains("step[0]"));
    let owners = [first, &first.replacen("[0]", "[1]", 1), "autoscaling_lifecycle_hook.step=autoscaling_group.web[1]"];
    assert_eq!(hooks(&case("halved", "web[0]", &owners)), [("step-0", 3600), ("step-1", 3600)]);
    assert_eq!(hooks(&case("halved", "web[1]", &owners)), [("step-2", 3600), ("step-3", 3600)]);
}

#[test]
fn a_group_that_a_reference_cannot_name_is_not_asked_about_it() {
    assert_eq!(hooks(&case("stray", "other", &[])), []);
    assert_has(&question("stray", r#"coloured["green"]"#, &[]), &[r#"drain["drain"]"#]);
}

#[test]
fn an_alarm_from_a_local_value_is_joined_only_if_it_can_invoke_one_thing() {
    let scenario = case("lone_alarm", "web", &[]);
    assert_eq!(invoked(&scenario), ["up:hot"]);
    assert_eq!(scenario.all_alarms().next().unwrap().metric.name(), "ASGAverageCPUUtilization");

    assert_has(&question("notified", "web", &[]), &["aws_sns_topic.pager"]);
    assert_eq!(invoked(&case("notified", "web", &["cloudwatch_metric_alarm.cpu=none"])), ["up:"]);

    assert_eq!(invoked(&case("notified", "web", &["cloudwatch_metric_alarm.cpu=sns_topic.pager"])), ["up:"]);

    assert_has(&question("two_alarms", "web", &[]), &[r#"cpu["cold"]"#, r#"cpu["hot"]"#]);
    let owners = [
        r#"cloudwatch_metric_alarm.cpu["hot"]=autoscaling_policy.up"#,
        r#"cloudwatch_metric_alarm.cpu["cold"]=autoscaling_policy.down"#,
    ];
    assert_eq!(invoked(&case("two_alarms", "web", &owners)), ["down:cold", "up:hot"]);
}

#[test]
fn a_target_group_is_joined_only_if_nothing_else_can_be_meant() {
    assert_eq!(delay(&case("lone_target", "web", &[])), Some(5));
    assert_has(&question("switched", "either", &[]), &["target_group.blue", "target_group.green"]);
    assert_eq!(delay(&case("switched", "either", &["lb_target_group.blue=autoscaling_group.either"])), Some(5));
    assert_has(&question("switched", "off", &[]), &["target_group.spare"]);
    assert_eq!(delay(&case("switched", "off", &["lb_target_group.spare=none"])), None);
}

#[test]
fn a_template_is_asked_about_if_spot_depends_on_it() {
    assert_has(&question("two_templates", "web", &[]), &["launch_template.cheap", "Spot"]);
    let split = |owner| case("two_templates", "web", &[owner]).group.purchase_split();
    assert_eq!(split("launch_template.cheap=autoscaling_group.web"), Some((0, 0)));
    assert_eq!(split("launch_template.steady=autoscaling_group.web"), None);
}

#[test]
fn a_statement_that_names_nothing_in_the_files_is_refused() {
    let refusal = |owner| try_case("halved", "web[0]", &[owner]).unwrap_err().to_string();
    assert_has(&refusal("autoscaling_lifecycle_hook.stap[0]=none"), &["no part", "did you mean"]);
    assert_has(&refusal("autoscaling_lifecycle_hook.step=autoscaling_group.api"), &["no group is named"]);
}

#[test]
fn keys_are_not_paired_and_maps_not_taken_whole_where_something_unseen_chooses() {
    for (group, candidate) in [
        (r#"by_member["web"]"#, r#"keyed["api"]"#),
        ("by_order[0]", "counted[1]"),
        ("filtered", r#"keyed["api"]"#),
        ("staged", "live"),
    ] {
        assert_has(&question("indirect", group, &[]), &[candidate]);
    }
    let owner = r#"lb_target_group.keyed["api"]=autoscaling_group.by_member["web"]"#;
    assert_eq!(delay(&case("indirect", r#"by_member["web"]"#, &[owner])), Some(5));
    assert_eq!(delay(&case("indirect", "filtered", &["lb_target_group.keyed=autoscaling_group.filtered"])), Some(600));
}

#[test]
fn a_balancer_that_is_only_taken_to_be_attached_gets_a_note() {
    let notes = try_case("lone_target", "web", &[]).unwrap().notes.join("\n");
    assert_has(&notes, &["or nothing, and the plan does not show which", "=none"]);
}
