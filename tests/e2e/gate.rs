//! `--pass-rate` on `sweep` and `merge`, and the line of `run` that leads there.

use serde_json::json;

use super::sweep::{TIMEOUT, desk, unwrapped};
use super::*;

#[test]
fn a_point_under_the_rate_fails_the_sweep_and_is_named_in_every_format() {
    let (desk, sweep) = (desk(), format!("sweep job.toml --vary {TIMEOUT}=5m,2h,10m --runs 40 --pass-rate 90%"));
    let reason = "a pass rate of 90% is not shown at 2 of 3 points: 5m and 10m";
    let text = desk.asgsim(&sweep).exits(1);
    assert!(text.out.starts_with(&format!("✗ Failed  {reason}\n")) && text.err.is_empty(), "{text:?}");
    assert_has(&text.out, &format!("that reaches 90% is {TIMEOUT} = 2h"));
    let gate = json!({ "passed": false, "verdict": "failed", "target": 0.9, "runs_needed": 35, "missed": [0, 2] });
    assert_eq!(desk.asgsim(&format!("{sweep} --format json")).exits(1).json()["gate"], gate);
    let page = desk.asgsim(&format!("{sweep} --report -")).exits(1).out;
    assert_has(page.split("</h1>").next().unwrap(), reason);
    for output in ["--format csv", "--rows -"] {
        assert_has(&desk.asgsim(&format!("{sweep} {output}")).exits(1).err, reason);
    }
}

#[test]
fn the_lower_bound_decides_and_not_the_share_that_passed() {
    let sweep = |options| Desk::new().asgsim(&format!("sweep web.toml --pass-rate 0.9 {options}"));
    assert!(sweep("--runs 35").exits(0).out.starts_with("✓ Passed"));
    let few = unwrapped(&sweep("--runs 34").exits(1).out);
    assert!(few.starts_with("✗ Too few runs") && few.contains("at least --runs 35"), "{few}");
    let near = desk().asgsim(&format!("sweep job.toml --set {TIMEOUT}=30m --pass-rate 0.9 --runs 40")).exits(1);
    assert_has(&unwrapped(&near.out), "too few runs to be confident of it");
}

#[test]
fn a_gate_makes_enough_runs_unless_it_is_told_how_many() {
    let sweep = |options| Desk::new().asgsim(&format!("sweep web.toml --format json{options}")).exits(0).json();
    let (plain, gated) = (sweep(""), sweep(" --pass-rate 99%"));
    assert_eq!((&plain["runs"], &plain["gate"]), (&json!(100), &Value::Null));
    assert_eq!((&gated["runs"], &gated["gate"]["passed"]), (&json!(1000), &json!(true)));
}

#[test]
fn a_gate_that_could_not_fail_is_refused() {
    let desk = Desk::new();
    desk.asgsim("sweep web.toml --pass-rate 0.9 --set expect={}").refuses(&["has no expectations"]);
    desk.asgsim("sweep web.toml --pass-rate 0.9 --vary expect={refused={max=0}},{}")
        .refuses(&["no expectations at expect={}"]);
    desk.asgsim("sweep web.toml --pass-rate 0").refuses(&["between 0 and 1"]);
    desk.write("shard", desk.asgsim("sweep web.toml --runs 4 --set expect={} --shard 1/1").exits(0).out);
    desk.asgsim("merge shard --pass-rate 0.5").refuses(&["has no expectations"]);
}

#[test]
fn shards_are_judged_by_their_merge_and_only_if_they_are_all_there() {
    let (desk, sweep) = (desk(), format!("sweep job.toml --vary {TIMEOUT}=20m,2h --runs 40"));
    desk.asgsim(&format!("{sweep} --pass-rate 0.9 --shard 1/2")).refuses(&["--pass-rate 0.9 to `asgsim merge`"]);
    for part in ["1", "2"] {
        desk.write(part, desk.asgsim(&format!("{sweep} --shard {part}/2")).exits(0).out);
    }
    for (rate, status) in [(0.3, 0), (0.9, 1)] {
        let whole = desk.asgsim(&format!("{sweep} --pass-rate {rate}")).exits(status);
        assert_eq!(desk.asgsim(&format!("merge 2 1 --pass-rate {rate}")), whole);
    }
    let gate = &desk.asgsim("merge 1 --partial --pass-rate 0.3 --format json").exits(1).json()["gate"];
    assert_eq!((&gate["verdict"], &gate["missed"]), (&json!("partial"), &json!([])));
}

#[test]
fn a_run_that_depends_on_its_seed_gives_the_sweep_that_judges_it() {
    let (desk, run) = (desk(), "run job.toml --set duration=2h");
    let sweep = "sweep job.toml --set duration=2h --pass-rate 0.99";
    let line = format!("This result depends on the seed. To try many seeds: asgsim {sweep}");
    assert_eq!(ran(desk.command(run).env("COLUMNS", "120")).exits(0).out.lines().nth(1), Some(line.as_str()));
    assert_has(&desk.asgsim(&format!("{run} --report -")).out, sweep);
    assert_eq!(desk.asgsim(&format!("{run} --format json")).json()["depends_on_seed"], true);
    assert!(!desk.asgsim(&format!("{run} --set expect={{}}")).out.contains("--pass-rate"));
}

#[test]
fn a_run_that_drew_nothing_does_not_speak_of_luck() {
    let (desk, run) = (desk(), "run job.toml --set workloads.builds.service_time=10m");
    assert!(!desk.asgsim(run).exits(0).out.contains("depends on the seed"));
    assert_eq!(desk.asgsim(&format!("{run} --format json")).json()["depends_on_seed"], false);
}
