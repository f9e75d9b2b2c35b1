//! Bounds on all of a study's runs together.

use super::*;

const TIMEOUT: &str = "lifecycle_hooks.drain.heartbeat_timeout";

/// One run in 20 loses its job, and so all its work.
fn desk() -> Desk {
    let desk = Desk::new();
    let bound = "lost_share = { max = '7%', across_runs = true }";
    desk.write("job.toml", ONE_JOB.replace("\"2h\"", "\"30m\"").replace("work_lost = { max = 0 }", bound));
    desk
}

#[test]
fn the_cautious_end_decides_and_no_run_fails_by_it() {
    let desk = desk();
    for (max, status, standing) in [("7%", 0, "held"), ("5%", 1, "unsure"), ("3%", 1, "broken")] {
        let command = format!("sweep job.toml --runs 2000 --pass-rate 0.99 --set expect.lost_share.max={max}");
        let point = desk.asgsim(&format!("{command} --format json")).exits(status).json()["points"][0].clone();
        assert!(point["passed"] == 2000 && point["across_runs"][0]["standing"] == standing, "{point}");
        assert_has(&desk.asgsim(&command).out, if status == 0 { "runs hold" } else { "lost_share across runs is" });
    }
}

#[test]
fn a_share_is_the_ratio_of_sums_and_not_the_mean_of_shares() {
    let desk = desk();
    let busy = "workloads=[{name='w',kind='jobs',rate='12/h',service_time={exponential='10m'},slots=9}]";
    let command =
        format!("sweep job.toml --runs 200 --set {busy} --set actions.0.at=10m --set duration=11m --set {TIMEOUT}=5m");
    let point = desk.asgsim(&format!("{command} --format json")).exits(0).json()["points"][0].clone();
    let mean = |metric: &str| point["metrics"][metric]["mean"].as_f64().unwrap();
    let ratio = point["across_runs"][0]["estimate"]["mean"].as_f64().unwrap();
    assert!((ratio - mean("work_lost") / (mean("work_arrived") + mean("work_initial"))).abs() < 1e-12);
    assert!((ratio - mean("lost_share")).abs() > 1e-4, "{ratio}");
}

#[test]
fn one_run_says_that_it_cannot_judge_it() {
    let desk = desk();
    let ran = desk.asgsim(&format!("run job.toml --set {TIMEOUT}=30s")).exits(0);
    assert!(ran.out.starts_with("! Not judged  one run cannot judge lost_share"), "{}", ran.out);
    let ran = desk.asgsim(&format!("run job.toml --set {TIMEOUT}=30s --format json")).exits(0);
    assert_has(&ran.err, "cannot judge lost_share");
    assert_eq!(ran.json()["unjudged"][0]["value"], 1.0);
    assert_has(&desk.asgsim("explore job.toml --runs 5").out, "bounded across runs");
}

#[test]
fn a_point_that_breaks_it_is_neither_the_cheapest_nor_an_answer() {
    let desk = desk();
    let sweep = desk.asgsim(&format!("sweep job.toml --runs 400 --vary {TIMEOUT}=5m,1h,2h")).exits(0).out;
    assert!(sweep.starts_with("The cheapest point") && sweep.contains("heartbeat_timeout = 1h"), "{sweep}");
    for values in ["10m..2h:50m", "10m,1h,2h"] {
        let ran =
            desk.asgsim(&format!("tune job.toml --runs 400 --pass-rate 0.9 --vary {TIMEOUT}={values} --format json"));
        assert!(ran.exits(0).json()["best"][TIMEOUT].as_u64() >= Some(3000));
    }
    desk.write("short.toml", desk.read("job.toml").replace("30m", "10m"));
    assert_has(&desk.asgsim("compare job.toml short.toml").exits(1).out, "✗ Worse  with the new settings, lost_share");
}

#[test]
fn a_run_that_leaves_it_unmeasured_breaks_it_in_shards_too() {
    let desk = desk();
    let sweep = "sweep job.toml --runs 10 --set expect={wait_p99={max='1h',across_runs=true},unserved_share={max=1}} \
                 --vary group.desired_capacity=0,1,9";
    let whole = desk.asgsim(&format!("{sweep} --format json")).exits(0);
    let standings = [0, 1].map(|point| whole.json()["points"][point]["across_runs"][0]["standing"].clone());
    assert_eq!(standings, ["broken", "held"]);
    let shards: String = (1..=3).map(|shard| desk.asgsim(&format!("{sweep} --shard {shard}/3")).exits(0).out).collect();
    assert_eq!(desk.pipe(&shards, "merge - --format json").out, whole.out);
    assert_has(&desk.pipe(&shards, "merge - --format csv").out, "wait_p99_across_runs_held\n");
}
