//! Ctrl-C, SIGTERM and a reader that leaves, during work that would take hours.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Output, Stdio};

use crate::{Desk, Ran, assert_has};

const DRAFT: &str = ".asgsim-";
const BUSY: &str = r#"duration = "100d"
group = { min_size = 2, max_size = 2 }
workloads = [{ name = "web", kind = "requests", rate = "100/s", service_time = "1ms" }]
expect = { work_lost = { max = 0 } }
"#;

fn start(desk: &Desk, arguments: &str) -> Child {
    desk.write("busy.toml", BUSY);
    desk.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Sends a signal as soon as the command has made something in its folder, by when it must be ready for one.
fn signalled(desk: &Desk, mut child: Child, signal: &str, made: &str) -> Output {
    while !desk.files().iter().any(|name| name.starts_with(made)) && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
    child.wait().unwrap();
    child.wait_with_output().unwrap()
}

fn interrupted(desk: &Desk, arguments: &str) -> Ran {
    Ran::from(signalled(desk, start(desk, arguments), "INT", DRAFT)).exits(130)
}

/// Reads one line and closes the pipe, as `head -1` does.
fn head(mut child: Child) -> (String, Ran) {
    let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (line, child.wait_with_output().unwrap().into())
}

#[test]
fn an_interrupted_run_says_that_it_is_partial_and_passes_nothing() {
    let ran = interrupted(&Desk::new(), "run busy.toml --events out.jsonl");
    assert_has(&ran.out, "Interrupted");
    assert_has(&ran.out, "partial");
    assert!(!ran.out.contains('✓'), "{}", ran.out);
}

#[test]
fn an_interrupted_run_measures_as_far_as_it_came_and_leaves_whole_files() {
    let desk = Desk::new();
    let json = interrupted(&desk, "run busy.toml --events out.jsonl --format json").json();
    let stopped = json["interrupted_at"].as_f64().unwrap();
    assert!((json["metrics"]["instance_hours"].as_f64().unwrap() - 2.0 * stopped / 3600.0).abs() < 0.05, "{json}");
    assert_eq!(json["expectations"][0].get("passed"), Some(&serde_json::Value::Null));
    assert_eq!(desk.files(), ["busy.toml", "out.jsonl", "web.toml"]);
    assert_has(desk.read("out.jsonl").lines().last().unwrap(), "finished");
}

#[test]
fn an_interrupted_search_claims_only_the_runs_that_it_finished_and_writes_nothing() {
    let desk = Desk::new();
    let ran = interrupted(&desk, "explore busy.toml --out found.toml");
    assert_has(&ran.out, "! Partial  no counterexample in 0 runs");
    assert_has(&ran.err, "the search is partial: it has 0 of 1000 runs");
    // A run that is cut short is not judged, though so far it misses this bound.
    let json =
        interrupted(&desk, "explore busy.toml --out found.toml --set expect.terminated.min=1 --format json").json();
    assert!(json["interrupted"] == true && json["counterexample"].is_null(), "{json}");
    assert_eq!(desk.files(), ["busy.toml", "web.toml"]);
}

#[test]
fn an_interrupted_sweep_does_not_pass_its_gate() {
    let json = interrupted(&Desk::new(), "sweep busy.toml --pass-rate 0.1 --rows out.csv --format json").json();
    assert!(json["gate"]["passed"] == false && json["gate"]["verdict"] == "partial", "{json}");
}

#[test]
fn an_interrupted_comparison_or_search_gives_no_answer() {
    for command in ["compare busy.toml busy.toml", "tune busy.toml --vary group.max_size=2,3 --vary group.min_size=1,2"]
    {
        let json = interrupted(&Desk::new(), &format!("{command} --report out.html --format json")).json();
        assert!(json["verdict"] == "interrupted" && json["best"].is_null(), "{json}");
    }
}

#[test]
fn a_sweep_with_a_gate_outlives_its_reader_to_judge_every_run() {
    let desk = Desk::new();
    for (timeout, status) in [("1m", 1), ("10m", 0)] {
        let set = format!("--set lifecycle_hooks.drain.heartbeat_timeout={timeout}");
        head(start(&desk, &format!("sweep web.toml {set} --pass-rate 0.9 --runs 3000 --rows -"))).1.exits(status);
    }
}

#[test]
fn sigterm_removes_every_draft_and_leaves_an_older_file_as_it_was() {
    for arguments in [
        "run busy.toml --events old --report out.html --timeline out.svg",
        "sweep busy.toml --rows old --report out.html",
        "tune busy.toml --vary group.max_size=2..9 --report old",
        "explore busy.toml --out old",
    ] {
        let desk = Desk::new();
        desk.write("old", "as it was");
        let ended = signalled(&desk, start(&desk, arguments), "TERM", DRAFT);
        assert_eq!((ended.status.signal(), ended.stdout, ended.stderr), (Some(15), vec![], vec![]), "{arguments}");
        assert_eq!(desk.files(), ["busy.toml", "old", "web.toml"]);
        assert_eq!(desk.read("old"), "as it was");
    }
}

#[test]
fn either_signal_removes_the_draft_of_a_merge() {
    let desk = Desk::new();
    desk.write("shard", desk.asgsim("sweep web.toml --runs 2000 --shard 1/1").exits(0).out);
    for signal in ["INT", "TERM"] {
        // Nobody reads the rows, so it cannot finish.
        let ended = signalled(&desk, start(&desk, "merge shard --rows - --report out.html"), signal, DRAFT);
        assert!(!ended.status.success());
        assert_eq!(desk.files(), ["busy.toml", "shard", "web.toml"]);
    }
}

#[test]
fn sigterm_ends_the_program_of_a_custom_policy() {
    let desk = Desk::new();
    desk.write("policy.sh", "exec 3> alive\ntouch started\nsleep 1000\n");
    Command::new("mkfifo").arg(desk.path("alive")).status().unwrap();
    let mut command = desk.command(r#"run web.toml --set group.termination_policies=["Custom"] --policy-command"#);
    let child = command.arg("sh policy.sh").stdout(Stdio::piped()).spawn().unwrap();
    let alive = std::fs::File::open(desk.path("alive")).unwrap();
    assert_eq!(signalled(&desk, child, "TERM", "started").status.signal(), Some(15));
    // The pipe ends only when the program and its child have both gone.
    assert_eq!(std::io::read_to_string(alive).unwrap(), "");
}

#[test]
fn sigterm_ends_every_program_that_a_sweep_has_running() {
    let desk = Desk::new();
    desk.write("policy.sh", "exec 3> alive\nmkdir first || touch second\nsleep 1000\n");
    Command::new("mkfifo").arg(desk.path("alive")).status().unwrap();
    let mut command =
        desk.command(r#"sweep web.toml --jobs 2 --set group.termination_policies=["Custom"] --policy-command"#);
    let child = command.arg("sh policy.sh").stdout(Stdio::piped()).spawn().unwrap();
    let alive = std::fs::File::open(desk.path("alive")).unwrap();
    assert_eq!(signalled(&desk, child, "TERM", "second").status.signal(), Some(15));
    assert_eq!(std::io::read_to_string(alive).unwrap(), "");
}

#[test]
fn work_stops_when_its_only_reader_leaves() {
    let desk = Desk::new();
    for (arguments, first) in [
        ("sweep busy.toml --set duration=1m --runs 10000000 --rows -", "run,seed,passed"),
        ("sweep busy.toml --set duration=1m --runs 10000000 --shard 1/1", "asgsim_shard"),
        ("run busy.toml --set expect={} --events - --samples 1m", "group"),
        // Here no event follows the first few, so no write would fail.
        ("run busy.toml --set expect={} --set duration=1000d --events -", "group"),
    ] {
        let (line, ran) = head(start(&desk, arguments));
        assert_has(&line, first);
        assert_eq!(ran.exits(0).err, "");
    }
}

#[test]
fn work_goes_on_without_its_reader_for_a_report_or_a_verdict() {
    let desk = Desk::new();
    head(start(&desk, "sweep web.toml --runs 2000 --rows - --report out.html")).1.exits(0);
    desk.asgsim("sweep web.toml --runs 2000 --report whole.html").exits(0);
    assert_eq!(desk.read("out.html"), desk.read("whole.html"));
    head(start(&desk, "run web.toml --events - --samples 100ms --set expect.terminated.max=0")).1.exits(1);
}

#[cfg(target_os = "linux")]
#[test]
fn work_stops_when_its_output_cannot_be_written() {
    for arguments in ["run busy.toml --events", "sweep web.toml --runs 10000000 --rows"] {
        let desk = Desk::new();
        let ran = Ran::from(start(&desk, &format!("{arguments} /dev/full")).wait_with_output().unwrap());
        ran.refuses(&["cannot write to /dev/full"]);
    }
}
