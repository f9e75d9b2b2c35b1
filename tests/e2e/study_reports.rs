//! What the reports of `sweep` and `tune` say, in text and on the page alike.

use super::reports::text_of;
use super::sweep::{TIMEOUT, desk, unwrapped};
use super::*;

/// The terminal's report and the page's text.
fn reports(arguments: &str) -> [String; 2] {
    reports_with_status(arguments, 0)
}

fn reports_with_status(arguments: &str, status: i32) -> [String; 2] {
    let desk = desk();
    let text = desk.asgsim(&format!("{arguments} --report out.html")).exits(status).out;
    [unwrapped(&text), text_of(&desk.read("out.html"))]
}

#[track_caller]
fn assert_both_have(arguments: &str, parts: &[&str]) {
    for report in reports(arguments) {
        parts.iter().for_each(|part| assert_has(&report, part));
    }
}

#[test]
fn a_finding_names_only_the_points_whose_figures_it_gives() {
    let sweep = format!("sweep job.toml --runs 2 --vary {TIMEOUT}=3h,4h --vary group.hourly_price=1,2");
    for report in reports(&sweep) {
        let findings: Vec<_> = report.split("heartbeat-timeout-above-api-limit ").skip(1).collect();
        assert_eq!(findings.len(), 2, "{report}");
        for (finding, timeout) in findings.into_iter().zip(["3h", "4h"]) {
            assert!(finding.starts_with(&format!("at {timeout} × 1 and {timeout} × 2")), "{finding}");
            assert_has(finding, &format!("a heartbeat timeout of {timeout},"));
        }
    }
    assert_both_have(
        "sweep job.toml --runs 2 --set lifecycle_hooks.drain.heartbeat_timeout=3h --vary group.max_size=8,9",
        &["heartbeat-timeout-above-api-limit at every point"],
    );
}

#[test]
fn past_three_wordings_of_a_finding_the_other_points_are_named_without_figures() {
    let [text, page] = reports(&format!("sweep job.toml --runs 2 --vary {TIMEOUT}=3h..7h:1h"));
    for report in [&text, &page] {
        assert_has(report, "at 6h and 7h, with different numbers");
    }
    assert_eq!([&text, &page].map(|report| report.contains("a heartbeat timeout of 7h,")), [false, true]);
}

#[test]
fn a_study_states_its_bounds_and_says_where_they_are_varied() {
    let sweep = "sweep web.toml --runs 2 --set expect.drain_time_max={min='1m',max='10m'}";
    assert_both_have(
        sweep,
        &["A run passes if hook_timeouts is at most 0 and drain_time_max is 1m to 10m. By default"],
    );
    let varied = "sweep web.toml --runs 2 --vary expect.hook_timeouts.max=0,2";
    assert_both_have(varied, &["hook_timeouts is at most 0 at one point and at most 2 at another."]);
    let tune = format!("tune web.toml --runs 4 --pass-rate 50% --vary {TIMEOUT}=1m..9m:4m");
    assert_both_have(
        &tune,
        &["A run passes if hook_timeouts is at most 0. By default, asgsim also checks that refused is at most 0."],
    );
    assert!(reports("sweep web.toml --runs 2 --set expect={}").iter().all(|report| !report.contains("A run passes")));
}

#[test]
fn the_cheapest_point_that_passes_is_named() {
    // A timeout of 1m is cheaper still, but fails. Four instances run for 10m, two for 50m more, and two drain for 5m.
    let sweep = format!("sweep web.toml --runs 2 --vary {TIMEOUT}=1m,10m --vary group.hourly_price=2,1");
    assert_both_have(
        &sweep,
        &[&format!("passes every run is {TIMEOUT} = 10m and group.hourly_price = 1, with cost 2.50.")],
    );
    let hopeless = format!("sweep web.toml --runs 2 --vary {TIMEOUT}=1m,2m");
    assert_both_have(&hopeless, &["There is no point that passes every run."]);
}

#[test]
fn a_point_that_the_provider_would_refuse_is_not_the_cheapest() {
    let sweep = format!("sweep web.toml --runs 2 --vary {TIMEOUT}=3h,10m");
    assert_both_have(&sweep, &[&format!("would accept and that passes every run is {TIMEOUT} = 10m,")]);
    let sweep = format!("sweep web.toml --runs 2 --vary {TIMEOUT}=3h,4h");
    assert_both_have(&sweep, &["There is no point that the provider would accept and that passes every run."]);
    // Below min_size the call is refused, so nobody leaves and no hook times out.
    let sweep = format!("sweep web.toml --runs 2 --set {TIMEOUT}=1m --vary actions.in.desired_capacity=1,2");
    assert_both_have(&sweep, &["There is no point that passes every run."]);
    let sweep = format!("{sweep} --set expect.refused.max=1");
    assert_both_have(&sweep, &["There is no point that the provider would accept and that passes every run."]);
}

#[test]
fn small_and_close_costs_get_the_digits_that_tell_them_apart() {
    assert_both_have("sweep web.toml --runs 2 --vary group.hourly_price=0.0042,0.0047", &["0.0105", "+0.0012"]);
    assert_both_have("sweep web.toml --runs 2 --vary group.hourly_price=1,1.0004", &["2.5000", "2.5010"]);
}

const SLOW_TUNE: &str = "tune web.toml --runs 4 --pass-rate 50% \
                         --set lifecycle_hooks.drain.handler.completes_after=3h \
                         --vary lifecycle_hooks.drain.heartbeat_timeout=1h..9h:1h";

#[test]
fn a_wait_above_the_providers_limit_is_offered_as_heartbeats_that_have_been_run() {
    let options = format!("--set {TIMEOUT}=2h --set lifecycle_hooks.drain.handler.heartbeat_every=1h");
    for report in reports(SLOW_TUNE) {
        assert!(report.starts_with(&format!("✓ Take {TIMEOUT} = 2h (7200 s), with a heartbeat every 1h")), "{report}");
        assert_has(&report, "The search found 3h, but 2h is the most that the provider accepts.");
        assert_has(&report, &options);
        assert!(!report.contains("above-api-limit"), "{report}");
    }
    let tuning = desk().asgsim(&format!("{SLOW_TUNE} --format json")).exits(0).json();
    assert_eq!((&tuning["best"][TIMEOUT], &tuning["settable"]["options"]), (&10_800.into(), &options.as_str().into()));
    let slow = "--set lifecycle_hooks.drain.handler.completes_after=3h";
    let run = desk().asgsim(&format!("run web.toml {slow} {options} --format json")).exits(0).json();
    let measured = &tuning["settable"]["point"]["metrics"]["drain_time_max"]["mean"];
    assert_eq!([measured.as_f64(), run["metrics"]["drain_time_max"].as_f64()], [Some(10_830.0); 2]);
}

#[test]
fn a_hook_that_nobody_completes_gets_heartbeats_for_just_the_same_wait() {
    let wait = "--set lifecycle_hooks.drain.handler={} --set expect={drain_time_max={min='5h'}}";
    let tune = format!("tune web.toml --runs 4 --pass-rate 50% --vary {TIMEOUT}=1h..9h:1h {wait}");
    assert_both_have(&tune, &["= 2h (7200 s), with a heartbeat every 1h for the first 3h 30m"]);
    let tuning = desk().asgsim(&format!("{tune} --format json")).exits(0).json();
    let drain = |point: &Value| point["metrics"]["drain_time_max"]["mean"].as_f64().unwrap();
    assert_eq!([drain(&tuning["settable"]["point"]), drain(&tuning["confirmation"])], [5.0 * 3600.0 + 30.0; 2]);
}

#[test]
fn a_wait_that_heartbeats_cannot_give_is_not_shown_as_an_answer_to_take() {
    let deaf = "--set lifecycle_hooks.drain.handler.miss_probability=1 --set expect={drain_time_max={min='3h'}}";
    for report in reports_with_status(&format!("{SLOW_TUNE} {deaf}"), 1) {
        assert!(report.starts_with(&format!("✗ Cannot be set {TIMEOUT} = 3h")), "{report}");
        assert_has(&report, "Heartbeats were tried instead, but do not pass");
    }
}

#[test]
fn the_largest_timeout_is_the_providers_limit_and_a_put_hook_has_that_limit_too() {
    let largest =
        format!("tune web.toml --runs 4 --pass-rate 50% --set {TIMEOUT}=1m --vary {TIMEOUT}=1h..5h:1h --largest");
    assert_both_have(&largest, &[&format!("✓ Take {TIMEOUT} = 2h (7200 s) The provider accepts this")]);
    let put = "{name='put',at=0,do='put-lifecycle-hook',lifecycle_hook_name='drain',heartbeat_timeout='1m',\
               handler={completes_after='3h'}}";
    let tune = format!(
        "tune web.toml --runs 4 --pass-rate 50% --set actions.put={put} --vary actions.put.heartbeat_timeout=1h..5h:1h"
    );
    assert_both_have(
        &tune,
        &["✓ Take actions.put.heartbeat_timeout = 2h", "--set actions.put.handler.heartbeat_every=1h", "today (1m)"],
    );
}

#[test]
fn a_value_that_passes_because_its_call_is_refused_is_not_confirmed() {
    let tune =
        format!("tune web.toml --runs 4 --pass-rate 50% --set {TIMEOUT}=1m --vary actions.in.desired_capacity=0..4");
    assert_both_have(&tune, &["actions.in.desired_capacity = 4"]);
    for report in reports_with_status(&format!("{tune} --set expect.refused.max=1"), 1) {
        assert!(report.starts_with("✗ Refused actions.in.desired_capacity = 0"), "{report}");
        assert_has(&report, "refused = { max = 0 }");
    }
}
