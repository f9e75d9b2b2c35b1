//! `asgsim tune`

use serde_json::json;

use super::sweep::{TIMEOUT, desk, unwrapped};
use super::*;

/// Tunes `web.toml`, whose runs are all alike, so that a few are enough.
fn tune_web(options: &str) -> Ran {
    Desk::new().asgsim(&format!("tune web.toml --pass-rate 50% --runs 4 {options}"))
}

#[test]
fn the_answer_is_exact_to_the_second_and_confirmed_on_fresh_seeds() {
    let options = format!("--vary {TIMEOUT}=30s..2h --set {TIMEOUT}=1m --format json");
    let tuning = tune_web(&options).exits(0).json();
    assert_eq!((&tuning["best"], &tuning["verdict"]), (&json!({ TIMEOUT: 300 }), &json!("confirmed")));
    assert_eq!((&tuning["today"]["values"][TIMEOUT], &tuning["reversal"]), (&json!(60), &Value::Null));
    assert_eq!(tuning["today"]["first_failure"]["seed"], 5);
    assert_eq!(tuning["confirmation"]["difference"]["metrics"]["drain_time_max"]["mean"], 240.0);
}

#[test]
fn whole_numbers_and_fractions_can_be_tuned() {
    let options = "--vary actions.in.desired_capacity=2..4 --set expect.terminated.max=1 --format json";
    assert_eq!(tune_web(options).exits(0).json()["best"], json!({ "actions.in.desired_capacity": 3 }));
    // Four instances run for 10m, two of them for 50m more, and two drain for 5m: 2.5 hours.
    let options = "--vary group.hourly_price=0.0..1.0 --set expect.cost.min=0.99 --format json";
    assert_eq!(tune_web(options).exits(0).json()["best"], json!({ "group.hourly_price": 0.4 }));
}

#[test]
fn a_window_of_good_values_is_found_and_called_not_monotonic() {
    let window = "--set lifecycle_hooks.drain.handler={} --set expect={drain_time_max={min=630,max=1830}}";
    let out = tune_web(&format!("--vary {TIMEOUT}=30s..2h {window}")).exits(0).out;
    assert_has(&out, &format!("{TIMEOUT} = 10m (600 s)\n"));
    assert_has(&out, "not monotonic");
}

#[test]
fn with_no_value_the_status_is_1_and_the_answer_null() {
    let ran =
        desk().asgsim(&format!("tune job.toml --vary {TIMEOUT}=1m..5m:4m --pass-rate 0.9 --runs 40 --format json"));
    let ran = ran.exits(1);
    assert_eq!([&ran.json()["best"], &ran.json()["pass_rate"]], [&Value::Null; 2]);
    assert_has(&ran.err, "widen it");
}

#[test]
fn too_few_runs_are_told_how_many_it_takes() {
    let ran = desk().asgsim(&format!("tune job.toml --vary {TIMEOUT}=1m..2h --runs 380")).exits(1);
    assert_has(&ran.out, "--runs 381");
}

#[test]
fn an_answer_that_fresh_seeds_do_not_confirm_comes_with_one_that_they_do() {
    let desk = desk();
    let tune = |seed| format!("tune job.toml --vary {TIMEOUT}=1m..2h:1m --pass-rate 0.7 --runs 20 --seed {seed}");
    let mut answers = (0..10).map(|n| desk.asgsim(&format!("{} --format json", tune(n * 100))).exits(0).json());
    let tuning = answers.find(|tuning| tuning["verdict"] == "unconfirmed").unwrap();
    let (safer, low) = (&tuning["safer"], |point: &Value| point["pass_rate"]["low"].as_f64().unwrap());
    assert!(low(&tuning) < 0.7 && low(safer) >= 0.7);
    assert!(safer["values"][TIMEOUT].as_u64() > tuning["best"][TIMEOUT].as_u64());
    assert_eq!(safer["difference"]["pass_rate"]["runs"], 20);
    let text = desk.asgsim(&tune(tuning["seed"].as_u64().unwrap())).exits(0).out;
    assert!(text.starts_with(&format!("✓ Take  {TIMEOUT} = {} (", safer["labels"][0].as_str().unwrap())), "{text}");
}

#[test]
fn a_key_that_changes_nothing_keeps_its_answer_and_loses_its_tick() {
    for (slip, cause) in [("duration=5m", "action-after-end"), ("actions.in.desired_capacity=1", "action-refused")] {
        let out = tune_web(&format!("--vary {TIMEOUT}=30s..2h --set {slip} --set expect.refused.max=1")).exits(0).out;
        assert!(out.starts_with("! Untested") && out.contains(cause), "{out}");
    }
    // With no handler the drain's length follows the key, but the one job comes too late to be lost.
    let late = r#"--set workloads.builds.arrivals=["150m"] --set lifecycle_hooks.drain.handler={}"#;
    let tune = format!(
        "tune job.toml --vary {TIMEOUT}=30s..2h --pass-rate 50% --runs 4 {late} --set expect.unserved_share.max=1 --format json"
    );
    let tuning = desk().asgsim(&tune).exits(0).json();
    assert_eq!((&tuning["best"], &tuning["verdict"]), (&json!({ TIMEOUT: 30 }), &json!("untested")));
}

#[test]
fn a_range_that_is_ample_is_confirmed_only_if_today_shows_that_the_key_matters() {
    let from = |today| tune_web(&format!("--vary {TIMEOUT}=10m..2h --set {TIMEOUT}={today}")).exits(0).out;
    assert_has(&from("1m"), &format!("✓ Confirmed  {TIMEOUT} = 10m (600 s)"));
    assert_has(&from("6m"), "! Untested");
    assert_has(&unwrapped(&tune_web(&format!("--vary {TIMEOUT}=1m..2m")).exits(1).out), "changed what [expect] judges");
}

#[test]
fn an_answer_whose_drains_outlast_the_duration_is_not_shown_as_free() {
    let options = format!("--vary {TIMEOUT}=30s..2h --set {TIMEOUT}=1m");
    let tuning = tune_web(&format!("{options} --set duration=11m --format json")).exits(0).json();
    let hours = |point: &str| tuning[point]["metrics"]["draining_hours"]["mean"].as_f64().unwrap();
    assert_eq!([hours("today"), hours("confirmation")].map(|hours| (hours * 60.0).round()), [2.0, 10.0]);
}

#[test]
fn a_range_that_ends_at_the_api_limit_is_not_to_be_widened() {
    let options =
        format!("--vary {TIMEOUT}=1h..2h:1h --set workloads.builds.service_time.exponential=3h --format json");
    let advice = desk().asgsim(&format!("tune job.toml {options} --pass-rate 0.9 --runs 40")).exits(1).err;
    assert_has(&advice, "but 2h is the most that the provider accepts");
    assert_has(&advice, "lifecycle_hooks.drain.handler.heartbeat_every");
}

#[test]
fn a_step_of_a_minute_gives_whole_minutes() {
    let options =
        format!("--vary {TIMEOUT}=30s..2h:1m --set lifecycle_hooks.drain.handler.completes_after=310 --format json");
    assert_eq!(tune_web(&options).exits(0).json()["best"][TIMEOUT], 360);
}

#[test]
fn the_largest_value_is_found_on_request_and_offered_where_larger_does_worse() {
    let key = "lifecycle_hooks.drain.handler.heartbeat_every";
    let options = format!("--vary {key}=30s..20m --set {TIMEOUT}=137 --format json");
    assert_has(&tune_web(&options).exits(0).err, "Add --largest");
    let ran = tune_web(&format!("{options} --largest")).exits(0);
    assert_eq!((&ran.json()["best"][key], ran.err.as_str()), (&json!(137), ""));
}

#[test]
fn a_search_that_could_not_fail_or_could_not_succeed_is_refused() {
    tune_web(&format!("--vary {TIMEOUT}=1m..2h --set expect={{}}")).refuses(&["expects nothing"]);
    tune_web(&format!("--vary {TIMEOUT}=1m,2h")).refuses(&["LOW..HIGH"]);
    tune_web(&format!("--vary {TIMEOUT}=1m..99h")).refuses(&["48h"]);
    desk().asgsim(&format!("tune job.toml --vary {TIMEOUT}=1m..2h --pass-rate 100%")).refuses(&["every run passes"]);
}
