use asgsim_scenario::{Completion, Metric, Moment, Span, Transition};

use crate::*;

/// The imported scenario with every commented line of TOML put to use.
pub(crate) fn filled_in(files: &[Value]) -> Scenario {
    uncommented(files).parse().unwrap()
}

fn uncommented(files: &[Value]) -> String {
    let is_toml = |line: &&str| line.parse::<toml::Table>().is_ok();
    let toml = imported(files).toml;
    let lines: Vec<_> = toml.lines().map(|line| line.strip_prefix("# ").filter(is_toml).unwrap_or(line)).collect();
    lines.join("\n")
}

fn codes(toml: &str) -> Vec<&'static str> {
    let report = asgsim_check::check(&Document::parse("imported", toml).unwrap(), "").unwrap();
    report.findings.iter().map(|finding| finding.code).collect()
}

#[test]
fn a_group_with_no_terminating_hook_is_offered_one_that_saves_the_example_work() {
    let toml = uncommented(&[groups(json!({})), hook("web", "drain", "LAUNCHING", 300)]);
    let scenario: Scenario = toml.parse().unwrap();
    let offered = &scenario.lifecycle_hooks[1];
    assert_eq!((offered.name.as_str(), offered.transition), ("drain-2", Transition::Terminating));
    assert_eq!((scenario.workloads.len(), codes(&toml)), (1, vec![]));
}

#[test]
fn the_example_handler_waits_for_the_work_so_that_the_timeout_matters() {
    let toml = uncommented(&[groups(json!({})), hook("web", "drain", "TERMINATING", 300)]);
    let scenario: Scenario = toml.parse().unwrap();
    let [hook] = &scenario.lifecycle_hooks[..] else { panic!("{:?}", scenario.lifecycle_hooks) };
    let handler = hook.handler.as_ref().unwrap();
    assert_eq!((&handler.completes_after, handler.heartbeat_every), (&Completion::When(Moment::Idle), None));
    assert_eq!(codes(&toml), ["work-outlasts-hook"]);
}

#[test]
fn the_bound_on_capacity_fits_what_the_first_action_leaves() {
    let bound = |files: &[Value]| {
        let expect = filled_in(files).expect;
        assert!(expect[0].metric == Metric::WorkLost && expect[1].metric == Metric::UnservedShare);
        (expect[2].metric.metric, expect[2].min, expect[2].max)
    };
    assert_eq!(bound(&[groups(json!({}))]), (Metric::MinServing, Some(1.0), None));
    let schedule = json!([{ "ScheduledActionName": "down", "Recurrence": "0 13 * * *", "DesiredCapacity": 1 }]);
    assert_eq!(bound(&[groups(json!({})), schedule]), (Metric::OutageTime, None, Some(0.0)));
    let alone = groups(json!({ "DesiredCapacity": 1, "Instances": [instance("i-a", json!({}))] }));
    assert_eq!(bound(&[alone]), (Metric::OutageTime, None, Some(600.0)));
}

#[test]
fn the_run_outlasts_any_timeout_that_a_study_can_try() {
    for files in [vec![groups(json!({}))], vec![groups(json!({})), hook("web", "drain", "TERMINATING", 30)]] {
        assert_eq!(imported(&files).scenario.duration, Some(Span::MINUTE * 150));
    }
}

#[test]
fn with_only_a_balancer_the_run_is_sized_to_its_delay() {
    let balanced = groups(json!({ "LoadBalancerNames": ["front"] }));
    let Outcome { scenario, toml, .. } = imported(std::slice::from_ref(&balanced));
    assert_eq!(scenario.duration, Some(Span::MINUTE * 15));
    assert_has(&toml, &["under this deregistration delay"]);
    let hooked = imported(&[balanced, hook("web", "drain", "TERMINATING", 30)]);
    assert_eq!(hooked.scenario.duration, Some(Span::MINUTE * 150));
}

#[test]
fn a_launch_hook_is_warned_of_though_the_import_completes_one_wait() {
    let empty = groups(json!({ "MinSize": 0, "DesiredCapacity": 0, "Instances": [] }));
    let Outcome { toml, .. } = imported(&[empty, hook("web", "boot", "LAUNCHING", 600)]);
    assert_has(&toml, &["complete-lifecycle-action"]);
    assert!(codes(&toml).contains(&"hook-never-completed"));
}
