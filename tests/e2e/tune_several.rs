//! `tune` of several keys, and the combinations that it and `sweep` skip.

use serde_json::json;

use super::*;

const SIZE: &str = "group.desired_capacity";
const TIMEOUT: &str = "lifecycle_hooks.drain.heartbeat_timeout";

/// Twelve jobs of 20 minutes, and a scale-in at 45m. Six instances need no wait. Four need 15 minutes, and cost less.
const BATCH: &str = r#"duration = "3h"
timing = { preset = "instant" }
group = { min_size = 0, max_size = 12, desired_capacity = 12, hourly_price = 1 }
lifecycle_hooks = [{ name = "drain", transition = "terminating", handler = { completes_after = "never" } }]
workloads = [{ name = "w", kind = "jobs", arrivals = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], service_time = "20m" }]
actions = [{ at = "45m", do = "set-desired-capacity", desired_capacity = 0 }]
expect = { work_completed = { min = 12 } }
"#;

fn batch(command: &str, options: &str) -> Ran {
    let desk = Desk::new();
    desk.write("batch.toml", BATCH);
    desk.asgsim(&format!("{command} batch.toml --runs 40 {options}"))
}

fn tune(options: &str) -> Ran {
    batch("tune", &format!("--pass-rate 0.9 --vary {SIZE}=1..12 --vary {TIMEOUT}=3m..1h:3m {options}"))
}

#[test]
fn the_cheapest_combination_is_found_among_several_local_optima() {
    let json = tune("--format json").exits(0).json();
    assert_eq!((&json["best"], &json["minimize"]), (&json!({ SIZE: 4, TIMEOUT: 900 }), &json!("cost")));
    assert!(json["runs_made"].as_u64().unwrap() * 5 <= 240 * 40, "{}", json["runs_made"]);
    let levels: Vec<_> =
        json["runners_up"].as_array().unwrap().iter().map(|it| it["adjusted_mean"].as_f64().unwrap()).collect();
    assert!(levels.iter().zip([4.2, 4.4, 4.6]).all(|(level, cost)| (level - cost).abs() < 1e-9), "{levels:?}");
}

#[test]
fn the_text_and_the_page_give_the_saving_the_runners_up_and_the_frontier() {
    for output in ["--jobs 2", "--report -"] {
        let ran = tune(output).exits(0);
        // Today, twelve instances stay for 105 minutes.
        let parts = ["Saves 81.0% against today", "Runners-up", "4 × 18m", "Frontier of cost against risk", "1 × 3m"];
        parts.iter().for_each(|part| assert_has(&ran.out, part));
    }
}

#[test]
fn another_metric_can_be_minimized_and_hours_are_without_a_price() {
    let json = tune("--minimize drain_time_max --format json").exits(0).json();
    assert_eq!(json["best"], json!({ SIZE: 6, TIMEOUT: 180 }));
    let unpriced = "--set group={min_size=0,max_size=12}";
    assert_eq!(tune(&format!("{unpriced} --format json")).exits(0).json()["minimize"], "instance_hours");
    tune(&format!("{unpriced} --minimize cost")).refuses(&["no price"]);
    tune("--minimize rollout_time").refuses(&["no run measured"]);
    tune("--minimize wait_p99.other").refuses(&["wait_p99.w"]);
}

#[test]
fn with_no_answer_the_status_is_1_and_the_closest_is_named() {
    let ran = tune("--set expect.work_completed.min=13 --format json").exits(1);
    assert!(ran.json()["best"].is_null() && ran.json()["verdict"] == "no-value");
    assert_has(&ran.err, "At best");
    let json = batch("tune", &format!("--vary {SIZE}=1,2 --format json")).exits(1).json();
    assert!(json["verdict"] == "too-few-runs" && json["runs_made"] == 0);
}

#[test]
fn a_key_that_changes_nothing_keeps_its_value_and_is_named() {
    let ran = tune("--vary group.max_size=13,12 --format json").exits(0);
    assert_eq!(ran.json()["best"]["group.max_size"], 12);
    assert_has(&ran.err, "No value of `group.max_size` changed");
    let ran = batch("tune", "--pass-rate 0.9 --vary group.max_size=12,13 --format json").exits(1);
    assert_eq!(ran.json()["verdict"], "untested");
}

#[test]
fn a_timeout_that_the_provider_refuses_is_never_the_answer() {
    let options =
        format!("--pass-rate 0.9 --vary {SIZE}=1,6 --vary {TIMEOUT}=2h,195m --set duration=5h --minimize max_running");
    let json =
        batch("tune", &format!("{options} --set workloads.w.service_time=4h --set workloads.w.slots=12 --format json"))
            .exits(1)
            .json();
    assert!(json["best"].is_null() && json["refused"] == 2, "{json}");
}

#[test]
fn invalid_combinations_are_skipped_and_counted_unless_all_are() {
    let grid = format!("--vary group.min_size=0,5 --vary {SIZE}=4,6 --set actions.0.desired_capacity=5");
    let tuned = batch("tune", &format!("{grid} --pass-rate 0.9 --format json")).exits(0).json();
    assert!(tuned["skipped"] == 1 && tuned["combinations"] == 3, "{tuned}");
    let swept = batch("sweep", &format!("{grid} --format json")).exits(0).json();
    assert_eq!(
        (&swept["skipped_points"][0]["labels"], swept["points"].as_array().unwrap().len()),
        (&json!(["5", "4"]), 3)
    );
    assert_has(&batch("sweep", &grid).out, "Skipped 1 invalid combination, 5 × 4");
    assert_has(&batch("sweep", &format!("{grid} --report -")).out, r#"5</th><td title="not run"></td>"#);
    assert_eq!(
        batch("sweep", &format!("{grid} --pass-rate 0.5 --format json")).exits(2).json()["gate"]["verdict"],
        "skipped"
    );
    for command in ["sweep", "tune"] {
        batch(command, &format!("--vary group.min_size=7,8 --vary {SIZE}=4,6")).refuses(&["group.min_size=7"]);
    }
}

#[test]
fn under_random_work_it_agrees_with_a_full_sweep_on_any_number_of_threads() {
    let desk = Desk::with_plan();
    let grid = format!(
        "plan.json --with overlay.toml --rollout --vary {SIZE}=4..7 --vary {TIMEOUT}=10m..1h:10m --runs 80 --format json"
    );
    let [one, three] = [1, 3].map(|jobs| desk.asgsim(&format!("tune {grid} --pass-rate 0.9 --jobs {jobs}")).exits(0));
    assert_eq!(one, three);
    let (found, sweep) = (one.json(), desk.asgsim(&format!("sweep {grid}")).json());
    let passing = || {
        let points = sweep["points"].as_array().unwrap().iter();
        points.filter(|it| it["pass_rate"]["low"].as_f64() >= Some(0.9) && it["across_runs"][0]["standing"] == "held")
    };
    let cost = |point: &Value| point["metrics"]["cost"]["mean"].as_f64().unwrap();
    let answer = passing().find(|point| point["values"] == found["best"]).unwrap();
    assert!(passing().all(|point| cost(answer) <= 1.02 * cost(point)), "{}", found["best"]);
    assert_ne!(found["confirmation"]["metrics"]["cost"], answer["metrics"]["cost"], "the seeds must be fresh");
}
