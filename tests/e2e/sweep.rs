//! `asgsim sweep`

use serde_json::json;

use super::*;

/// One job of exponential length, on an instance that leaves at once.
pub const JOB: &str = r#"duration = "3h"
timing = { preset = "instant" }
group = { min_size = 0, max_size = 1, desired_capacity = 1, hourly_price = 0.37 }
lifecycle_hooks = [{ name = "drain", transition = "terminating", handler = { completes_after = "idle" } }]
workloads = [{ name = "builds", kind = "jobs", arrivals = ["0s"], service_time = { exponential = "10m" } }]
actions = [{ at = "1s", do = "set-desired-capacity", desired_capacity = 0 }]
expect = { work_lost = { max = 0 } }
"#;
pub const TIMEOUT: &str = "lifecycle_hooks.drain.heartbeat_timeout";

pub fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("job.toml", JOB);
    desk
}

/// A text as if the terminal had no right edge.
pub fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn intervals_hold_the_exact_chance_of_a_loss() {
    let sweep =
        desk().asgsim(&format!("sweep job.toml --vary {TIMEOUT}=5m,10m --runs 400 --format json")).exits(0).json();
    // exp(-301 / 600) and exp(-601 / 600).
    for (point, (timeout, chance)) in sweep["points"].as_array().unwrap().iter().zip([(300, 0.6055), (600, 0.3673)]) {
        assert_eq!(point["values"], json!({ TIMEOUT: timeout }));
        let (low, high) =
            (number(&point["metrics"]["work_lost"]["low"]), number(&point["metrics"]["work_lost"]["high"]));
        assert!(low < chance && chance < high && high - low < 0.1, "{point}");
    }
    let difference = &sweep["points"][1]["difference"]["metrics"]["work_lost"];
    assert!((number(&difference["low"])..number(&difference["high"])).contains(&(0.3673 - 0.6055)), "{difference}");
}

#[test]
fn every_point_has_the_same_traffic_and_any_number_of_threads_the_same_bytes() {
    let desk = desk();
    let sweep =
        |jobs| desk.asgsim(&format!("sweep job.toml --vary {TIMEOUT}=10h,20h --runs 600 --format json --jobs {jobs}"));
    let one = sweep(1).exits(0);
    assert_eq!(one, sweep(5));
    let point = &one.json()["points"][1];
    assert!(number(&point["metrics"]["cost"]["low"]) < number(&point["metrics"]["cost"]["high"]));
    assert_eq!(point["difference"]["metrics"]["cost"], json!({ "mean": 0.0, "low": 0.0, "high": 0.0, "runs": 600 }));
}

#[test]
fn a_count_that_never_differs_is_said_to_be_the_same_but_a_rarer_difference_is_not_ruled_out() {
    let (desk, sweep) = (desk(), format!("sweep job.toml --vary {TIMEOUT}=1m,1h --runs 20 --metric terminated"));
    assert_has(&desk.asgsim(&sweep).exits(0).out, "0   same in all 20 runs");
    let json = desk.asgsim(&format!("{sweep} --format json")).exits(0).json();
    let high = number(&json["points"][1]["difference"]["metrics"]["terminated"]["high"]);
    assert!((high - 0.1611).abs() < 1e-4, "{high}");
}

#[test]
fn a_row_is_the_run_that_its_seed_gives() {
    let desk = desk();
    let rows = desk.asgsim(&format!("sweep job.toml --vary {TIMEOUT}=1m,1h --runs 3 --seed 40 --rows -")).exits(0).out;
    let rows: Vec<Vec<_>> = rows.lines().map(|row| row.split(',').collect()).collect();
    assert_eq!((rows.len(), &rows[6][..3]), (7, &["3600", "2", "42"][..]));
    let run = desk.asgsim(&format!("run job.toml --set {TIMEOUT}=1h --seed 42 --format json")).json();
    for (name, cell) in rows[0].iter().zip(&rows[6]).skip(4) {
        assert_eq!(cell.parse().ok(), run["metrics"][name].as_f64(), "{name}");
    }
}

#[test]
fn times_in_values_are_seconds_but_names_that_look_like_times_are_not() {
    let vary = r#"--vary lifecycle_hooks.drain.handler={completes_after="2m",result="ABANDON"} --vary group.name=1d"#;
    let sweep = desk().asgsim(&format!("sweep job.toml {vary} --runs 1 --format json")).exits(0).json();
    let handler = json!({ "completes_after": 120, "result": "ABANDON" });
    assert_eq!(sweep["points"][0]["values"], json!({ "lifecycle_hooks.drain.handler": handler, "group.name": "1d" }));
    assert_eq!(
        sweep["points"][0]["metrics"]["terminated"],
        json!({ "mean": 1.0, "low": null, "high": null, "runs": 1 })
    );
}

#[test]
fn a_metric_is_averaged_over_the_runs_that_have_it() {
    let sweep = desk().asgsim(&format!("sweep job.toml --vary {TIMEOUT}=5m --runs 50 --format json")).exits(0).json();
    let point = &sweep["points"][0];
    assert!((1.0..50.0).contains(&number(&point["passed"])));
    assert_eq!(point["metrics"]["latency_p50"]["runs"], point["passed"]);
    let idle = Desk::new().asgsim("sweep web.toml --runs 2 --format json").exits(0).json();
    assert_eq!(
        idle["points"][0]["metrics"]["work_lost"],
        json!({ "mean": null, "low": null, "high": null, "runs": 0 })
    );
}

#[test]
fn csv_has_a_row_for_each_point_and_no_formula() {
    let csv = desk().asgsim("sweep job.toml --vary group.name==1+1,web --runs 2 --format csv").exits(0).out;
    let rows: Vec<Vec<_>> = csv.lines().map(|row| row.split(',').collect()).collect();
    assert_eq!(rows.iter().map(|row| row[0]).collect::<Vec<_>>(), ["group.name", "'=1+1", "web"]);
    assert!(rows.iter().all(|row| row.len() == rows[0].len()));
    let column = rows[0].iter().position(|name| *name == "cost_diff").unwrap();
    assert_eq!([rows[1][column], rows[2][column]], ["", "0"]);
}

#[test]
fn a_bad_study_is_refused_before_any_run() {
    let desk = desk();
    for (options, cause) in [
        (&format!("--vary {TIMEOUT}=1s,2s --runs 10000000")[..], "heartbeat_timeout=1s"),
        (&format!("--vary {TIMEOUT}=5m,2hh"), "heartbeat_timeout=2hh"),
        ("--vary group.max_size=1..200 --vary timing.launch=1..200", "40000 points"),
        ("--vary group.max_size=1..200 --runs 10000000", "limit of 1000000000 runs"),
        ("--vary group.max_size=1,2 --vary group.max_size=3", "varied twice"),
        ("--vary timing.launch=1,2 --vary timing={}", "would undo"),
        ("--runs 0", "from 1 to"),
        ("--shard 0/4", "from 1/N"),
        ("--rows job.toml", "would be overwritten"),
    ] {
        desk.asgsim(&format!("sweep job.toml {options}")).refuses(&[cause]);
    }
}

#[test]
fn a_run_that_cannot_finish_is_named_with_its_replay() {
    let desk = desk();
    desk.write(
        "loop.toml",
        r#"duration = "1h"
        timing = { preset = "instant" }
        group = { min_size = 0, max_size = 1 }
        lifecycle_hooks = [{ name = "boot", transition = "launching", handler = { completes_after = "0s" } }]
        actions = [{ at = "1s", do = "set-desired-capacity", desired_capacity = 1 }]"#,
    );
    let key = "lifecycle_hooks.boot.handler.result";
    desk.asgsim(&format!("sweep loop.toml --vary {key}=CONTINUE,ABANDON --seed 7 --runs 1"))
        .refuses(&["no time passing", &format!("asgsim run loop.toml --set {key}=ABANDON --seed 7")]);
}

#[cfg(unix)]
#[test]
fn a_shell_replays_a_failure_whatever_the_names_hold() {
    let desk = desk();
    desk.write("it's $a job.toml", JOB);
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_asgsim-under-test"), desk.path("asgsim")).unwrap();
    let mut sweep = desk.command(&format!("sweep --format json --runs 20 --set {TIMEOUT}=10m --vary"));
    let sweep = ran(sweep.args([r#"lifecycle_hooks.drain.handler={ completes_after = "idle" }"#, "it's $a job.toml"]));
    let failure = &sweep.exits(0).json()["points"][0]["first_failure"];
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", failure["command"].as_str().unwrap()]).current_dir(&desk.0).env("PATH", desk.0.path());
    assert_has(&ran(&mut shell).exits(1).out, &format!("seed {}", failure["seed"]));
}

#[cfg(unix)]
#[test]
fn ctrl_c_keeps_the_finished_runs_and_says_so() {
    use std::io::{BufRead, BufReader};

    let desk = desk();
    let mut command = desk.command("sweep job.toml --runs 10000000 --jobs 1 --format json --rows /dev/stderr");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    // The heading is held back until there are rows to follow it.
    assert_has(&lines.next().unwrap(), "run,seed,passed");
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    let mut rows: Vec<_> = lines.collect();
    assert_has(&rows.pop().unwrap(), &format!("the result is partial: it has {} of 10000000 runs", rows.len()));
    let sweep = Ran::from(child.wait_with_output().unwrap()).exits(130).json();
    assert_eq!(sweep["partial"], true);
    let whole = desk.asgsim(&format!("sweep job.toml --runs {} --format json", rows.len())).json();
    assert_eq!(sweep["points"], whole["points"]);
}

#[test]
fn a_drain_costs_the_same_whether_or_not_it_outlasts_the_duration() {
    // The drains end at 15m, and the shutdown that follows is never billed.
    let (desk, sweep) = (Desk::new(), "sweep web.toml --runs 3 --vary duration=899,900");
    let points = &desk.asgsim(&format!("{sweep} --format json")).exits(0).json()["points"];
    assert_eq!([&points[0]["drained_past_end"], &points[1]["drained_past_end"]], [3, 0]);
    assert_eq!(points[1]["difference"]["metrics"]["draining_hours"]["mean"], 0.0);
}

#[test]
fn a_metric_of_one_workload_is_in_every_output_and_survives_a_shard() {
    let desk = Desk::new();
    desk.write(
        "two.toml",
        r#"duration = "1h"
        timing = { preset = "instant" }
        group = { min_size = 1, max_size = 1 }
        expect = { "wait_p95.v1.2 <b>" = { max = "90s" } }
        workloads = [
            { name = "v1.2 <b>", kind = "jobs", arrivals = [0, 0], service_time = "1m" },
            { name = "web", kind = "load", rate = "10/s", service_time = "125ms" },
        ]"#,
    );
    let sweep = "sweep two.toml --runs 2 --vary workloads.0.service_time=1m,2m";
    let json = desk.asgsim(&format!("{sweep} --format json --rows rows.csv --report out.html")).exits(0).json();
    let (key, points) = ("wait_p95.v1.2 <b>", &json["points"]);
    assert_eq!([&points[0]["passed"], &points[1]["passed"]], [2, 0]);
    assert_eq!(points[1]["difference"]["metrics"][key]["mean"], 60.0);
    assert_eq!(points[0]["metrics"]["unserved_share.web"]["mean"], 0.2);
    assert_has(&desk.read("out.html"), "Wait, p95 (v1.2 &lt;b&gt;)");
    let rows = desk.read("rows.csv");
    let place = rows.split(',').position(|name| name == key).unwrap();
    assert_eq!(
        Vec::from_iter(rows.lines().skip(1).map(|row| row.split(',').nth(place).unwrap())),
        ["60", "120", "60", "120"]
    );
    assert_has(&desk.asgsim(&format!("{sweep} --format csv")).out, "wait_p95.v1.2 <b>_diff_high");
    desk.write("shard.jsonl", desk.asgsim(&format!("{sweep} --shard 1/1")).exits(0).out);
    assert_eq!(desk.asgsim("merge shard.jsonl --format json").exits(0).json(), json);
    assert_has(&desk.asgsim("merge shard.jsonl --metric unserved_share.web").exits(0).out, "20%");
    assert_has(&desk.asgsim(&format!("{sweep} --metric wait_p95.web")).exits(2).err, "wait_p95.web is not measured");
}

#[test]
fn a_grid_whose_scenarios_would_not_fit_in_memory_is_refused() {
    let desk = Desk::new();
    let instances: String = (0..400).map(|n| format!("[[instances]]\nid = 'i-{n}'\nzone = 'a'\n")).collect();
    desk.write("web.toml", desk.read("web.toml") + &instances);
    desk.asgsim("sweep web.toml --vary timing.startup=1..10000").refuses(&["10000 points with 401 entries", "3000000"]);
}

#[test]
fn a_study_of_the_health_checks_needs_a_startup_that_is_given() {
    let desk = desk();
    let typical =
        "job.toml --runs 2 --set timing.preset=typical --set group.health_check_type=ELB --set load_balancer={}";
    for varied in [
        "group.health_check_grace_period=10m,20m",
        "group.health_check_type=EC2,ELB",
        "load_balancer.health_check_interval_seconds=10,30",
        "load_balancer={unhealthy_threshold=9},{unhealthy_threshold=10}",
        "load_balancer.type=application,classic",
        "timing.health_detection=5m,6m",
    ] {
        desk.asgsim(&format!("sweep {typical} --vary {varied}")).refuses(&["give `timing.startup`"]);
        for given in ["--set timing.startup=2m", "--vary timing.startup=1m,2m", "--set timing.preset=instant"] {
            desk.asgsim(&format!("sweep {typical} --vary {varied} {given}")).exits(0);
        }
    }
    desk.asgsim(&format!("tune {typical} --vary group.health_check_grace_period=0s..10m")).refuses(&["timing.startup"]);
    desk.asgsim(&format!("sweep {typical} --vary load_balancer.deregistration_delay=10,30")).exits(0);
}
