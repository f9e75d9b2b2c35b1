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
fn the_search_steps_on_until_a_value_holds_on_fresh_seeds() {
    let desk = desk();
    let tune = |seed| format!("tune job.toml --vary {TIMEOUT}=1m..2h --pass-rate 0.7 --runs 20 --seed {seed}");
    let answers = (0..10).map(|n| desk.asgsim(&format!("{} --format json", tune(n * 100))).exits(0).json());
    let (answers, low) = (Vec::from_iter(answers), |point: &Value| point["pass_rate"]["low"].as_f64().unwrap());
    for tuning in &answers {
        assert!(low(tuning) >= 0.7 && tuning["verdict"] == "confirmed", "{tuning}");
        assert_eq!(tuning["best"], tuning["confirmation"]["values"]);
    }
    let tuning = answers.iter().find(|tuning| tuning["fell_short"][0].is_object()).unwrap();
    let first = &tuning["fell_short"][0];
    assert!(low(first) < 0.7 && first["values"][TIMEOUT].as_u64() < tuning["best"][TIMEOUT].as_u64());
    let (seed, best) = (tuning["seed"].as_u64().unwrap(), &tuning["best"][TIMEOUT]);
    assert_has(&unwrapped(&desk.asgsim(&tune(seed)).exits(0).out), "so the search went on to other values");
    let again = format!("sweep job.toml --set {TIMEOUT}={best} --runs 20 --seed {} --format json", seed + 20);
    assert_eq!(desk.asgsim(&again).json()["points"][0]["pass_rate"], tuning["pass_rate"]);
}

#[test]
fn if_no_value_holds_on_fresh_seeds_there_is_no_answer() {
    let desk = desk();
    let tune = |seed| format!("tune job.toml --vary {TIMEOUT}=1m..22m --pass-rate 0.7 --runs 20 --seed {seed}");
    let mut all = (0..20).map(|n| desk.asgsim(&format!("{} --format json", tune(n * 100))));
    let tuning = all.find(|ran| ran.json()["verdict"] == "unconfirmed").unwrap().exits(1).json();
    assert_eq!([&tuning["best"], &tuning["pass_rate"]], [&Value::Null; 2]);
    assert_eq!(tuning["fell_short"].as_array().unwrap().last().unwrap()["labels"], json!(["22m"]));
    assert!(desk.asgsim(&tune(tuning["seed"].as_u64().unwrap())).exits(1).out.starts_with("✗ Unconfirmed"));
}

#[test]
fn a_key_that_was_never_put_to_the_test_has_no_answer() {
    let out = tune_web(&format!("--vary {TIMEOUT}=30s..2h --set duration=5m")).exits(1).out;
    assert!(out.starts_with("✗ Untested") && out.contains("action-after-end"), "{out}");
    assert!(tune_web("--vary timing.startup=1m..5m").exits(1).out.starts_with("✗ Untested"));
    // The hook holds the instance, but the one job comes too late to be lost.
    let late = format!(r#"tune job.toml --vary {TIMEOUT}=30s..2h --set workloads.builds.arrivals=["4h"]"#);
    for more in ["lifecycle_hooks.drain.handler={}", "timing.notification=2s --set expect.hook_timeouts.max=0"] {
        let tuning =
            desk().asgsim(&format!("{late} --pass-rate 50% --runs 4 --set {more} --format json")).exits(1).json();
        assert_eq!((&tuning["best"], &tuning["verdict"]), (&Value::Null, &json!("untested")));
    }
    // A shorter wait is cheaper, which says nothing of the work.
    let priced = "--set lifecycle_hooks.drain.handler={} --set expect.instance_hours.max=99 --pass-rate 50% --runs 4";
    assert_has(&unwrapped(&desk().asgsim(&format!("{late} {priced}")).exits(1).out), "was shown to break [expect]");
    assert_has(
        &unwrapped(&tune_web(&format!("--vary {TIMEOUT}=1m..2m")).exits(1).out),
        "changed any metric that [expect] checks",
    );
}

#[test]
fn a_range_that_is_ample_is_confirmed_if_a_bolder_value_fails() {
    let handler = "lifecycle_hooks.drain.handler";
    for (options, best) in [
        (format!("--vary {TIMEOUT}=30s..2h --set {handler}.completes_after=10s"), "30s"),
        (format!("--vary {handler}.completes_after=1m..5m --largest"), "5m"),
        ("--vary group.max_size=6..9 --set actions.in.desired_capacity=5 --set expect.launched.min=1".into(), "6"),
    ] {
        let out = unwrapped(&tune_web(&options).exits(0).out);
        assert!(out.starts_with("✓ Confirmed") && out.contains(&format!(" = {best} ")), "{out}");
        assert_has(&out, "Every value in the range passes");
    }
}

#[test]
fn a_key_that_is_not_modelled_is_refused() {
    tune_web("--vary load_balancer.health_check_timeout_seconds=2..9").refuses(&["is read but not modelled"]);
    // Another key that is not modelled stands in nobody's way.
    tune_web(&format!("--vary {TIMEOUT}=30s..2h --set load_balancer.port=80")).exits(0);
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
fn a_long_wait_for_the_termination_handler_is_made_of_its_own_heartbeats() {
    let desk = Desk::new();
    desk.write(
        "k.toml",
        "duration = '6h'
         group = { min_size = 0, max_size = 2, desired_capacity = 2 }
         lifecycle_hooks = [{ name = 'drain', transition = 'terminating' }]
         actions = [{ at = 10, do = 'set-desired-capacity', desired_capacity = 1 }]
         expect.replicas_killed.max = 0
         [kubernetes]
         node_termination_handler.mode = 'queue'
         apps = [{ name = 'ci', replicas = 2, termination_grace_period_seconds = 10800 }]",
    );
    let ran = desk.asgsim(&format!("tune k.toml --vary {TIMEOUT}=1h..5h:1h --pass-rate 0.5 --runs 20 --format json"));
    assert_has(ran.json()["settable"]["options"].as_str().unwrap(), "node_termination_handler.heartbeat_interval=1m");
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
    tune_web(&format!("--vary {TIMEOUT}=1m..2h --set expect={{}}")).refuses(&["has no expectations"]);
    tune_web(&format!("--vary {TIMEOUT}=1m,2h --largest")).refuses(&["one key with one range"]);
    tune_web(&format!("--vary {TIMEOUT}=1m..99h")).refuses(&["48h"]);
    desk().asgsim(&format!("tune job.toml --vary {TIMEOUT}=1m..2h --pass-rate 100%")).refuses(&["every run passes"]);
}
