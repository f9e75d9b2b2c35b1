//! `run` and `check`.

use insta::assert_snapshot;

use super::*;

const SLOW: &str = "--set lifecycle_hooks.drain.handler.completes_after=20m";

#[test]
fn a_run_says_how_it_read_a_trace_in_every_format() {
    let desk = Desk::new();
    desk.write("in.csv", "time,req/min\n09:00,60\n09:30,120\n");
    let workload = "[[workloads]]\nname = 'web'\nkind = 'jobs'\nservice_time = '1s'\ntrace = 'in.csv'\n";
    desk.write("web.toml", desk.read("web.toml") + workload);
    let text = desk.asgsim("run web.toml --report run.html").exits(0).out;
    for shown in [text, desk.read("run.html")] {
        assert_has(&shown, "Trace of web: in.csv, column ");
        assert_has(&shown, " as a rate per 1m, period 30m, span 1h, total 5,400, peak");
    }
    let json = desk.asgsim("run web.toml --format json").exits(0).json();
    let read = serde_json::json!([{
        "workload": "web", "file": "in.csv", "column": "req/min", "rate_unit": 60, "scale": null, "period": 1800,
        "span": 3600, "total": 5400.0, "peak_rate": 2.0,
    }]);
    assert_eq!((&json["traces"], json["metrics"]["work_arrived"].as_u64()), (&read, Some(5400)));
}

#[test]
fn a_drain_is_told_from_the_call_to_the_shutdown() {
    assert_snapshot!(Desk::new().asgsim("run web.toml").exits(0).out);
}

#[test]
fn a_failed_expectation_exits_1_and_the_report_says_why() {
    let arguments = format!(
        "run web.toml {SLOW} --set duration=15m --set actions.late.at=1h --set actions.late.do=suspend-processes"
    );
    assert_snapshot!(Desk::new().asgsim(&arguments).exits(1).out);
}

#[test]
fn a_blocked_scale_in_is_told() {
    let desk = Desk::new();
    let out = desk.asgsim("run web.toml --set group.new_instances_protected_from_scale_in=true").out;
    assert_has(&out, "scale-in is blocked, 2 over the desired capacity: every instance is protected");
    let out = desk.asgsim("run web.toml --set group.suspended_processes=['Terminate']").out;
    assert_has(&out, "desired capacity 4 → 2, but Terminate is suspended");
}

#[test]
fn ten_thousand_instances_are_summed_up() {
    let varied = "--set lifecycle_hooks.drain.handler.completes_after={uniform=['1m','11m']}";
    assert_snapshot!(
        Desk::new().asgsim(&format!("run web.toml --set group.desired_capacity=10000 {varied}")).exits(1).out
    );
}

#[test]
fn a_value_that_barely_breaks_its_bound_is_not_rounded_to_it() {
    let out = Desk::new().asgsim("run web.toml --set timing.shutdown=200ms --set expect.drain_time_max.max=5m").out;
    assert_has(&out, "5m 0.2s  expected at most 5m");
}

#[test]
fn every_view_fits_a_narrow_terminal() {
    let desk = Desk::new();
    let many = "--set group.desired_capacity=100";
    for arguments in
        [format!("run web.toml {SLOW}"), format!("run web.toml {many}"), format!("pick web.toml {many} --count 200")]
    {
        for columns in [40, 60, 80] {
            let out = ran(desk.command(&arguments).env("COLUMNS", columns.to_string())).out;
            // An option to paste is never broken.
            let widest = out
                .lines()
                .filter(|line| !line.trim_start().starts_with("--set "))
                .map(|line| line.chars().count())
                .max()
                .unwrap();
            assert!(widest <= columns, "{out}");
        }
    }
}

#[test]
fn colour_is_left_out_of_a_pipe_and_no_color_has_the_last_word() {
    let desk = Desk::new();
    let coloured = |set: &[&str]| {
        ran(desk.command("run web.toml").envs(set.iter().map(|name| (name, "1")))).exits(0).out.contains('\x1b')
    };
    assert_eq!(
        [coloured(&[]), coloured(&["CLICOLOR_FORCE"]), coloured(&["CLICOLOR_FORCE", "NO_COLOR"])],
        [false, true, false]
    );
}

#[test]
fn json_is_printed_on_failure_too_with_the_findings_of_the_file_and_of_the_run() {
    let changes = "--set lifecycle_hooks.drain.heartbeat_timeout=3h --set actions.in.desired_capacity=1";
    let result =
        Desk::new().asgsim(&format!("run web.toml --format json {changes} --set expect.refused.max=0")).exits(1).json();
    let codes: Vec<_> = result["findings"].as_array().unwrap().iter().map(|finding| &finding["code"]).collect();
    assert_eq!(codes, ["heartbeat-timeout-above-api-limit", "capacity-out-of-bounds", "action-refused"]);
    assert_eq!(result["expectations"][1]["passed"], false);
    assert_eq!((&result["metrics"]["refused"], &result["metrics"]["work_lost"]), (&1.into(), &Value::Null));
}

#[test]
fn one_seed_gives_the_same_bytes_and_another_does_not() {
    let desk = Desk::new();
    let events =
        |seed| desk.asgsim(&format!("run web.toml --set timing.preset=typical --events - {seed}")).exits(0).out;
    assert_eq!(events("--seed 7"), events("--set seed=7"));
    assert_ne!(events("--seed 7"), events("--seed 8"));
}

#[test]
fn logs_go_to_stderr_stamped_with_virtual_time() {
    let desk = Desk::new();
    let (quiet, verbose) = (desk.asgsim("run web.toml"), desk.asgsim("run web.toml -v"));
    assert_eq!((quiet.err.as_str(), &quiet.out), ("", &verbose.out));
    assert_has(&verbose.err, " INFO at{t=10m}: picked instance=i-1");
    assert!(!verbose.err.contains("DEBUG"));

    let narrow = ran(desk.command("run web.toml").env("RUST_LOG", "asgsim_engine::lifecycle=debug")).err;
    assert_has(&narrow, "DEBUG at{t=15m 30s}: state changes instance=i-1 to=Terminated");
    assert!(!narrow.contains("picked"));
}

#[test]
fn check_lists_hazards_and_exits_0() {
    let desk = Desk::new();
    assert_has(&desk.asgsim("check web.toml").exits(0).out, "Valid, with no findings");
    let hazardous = "check web.toml --set lifecycle_hooks.drain.heartbeat_timeout=3h";
    assert_has(&desk.asgsim(hazardous).exits(0).out, "! heartbeat-timeout-above-api-limit");
    let result = desk.asgsim(&format!("{hazardous} --format json")).exits(0).json();
    assert_eq!(result["findings"][0]["code"], "heartbeat-timeout-above-api-limit");
}

#[test]
fn check_denies_the_findings_that_are_not_allowed() {
    let desk = Desk::new();
    desk.asgsim("check web.toml --deny").exits(0);
    let hazardous = "check web.toml --deny --set lifecycle_hooks.drain.handler.completes_after=never";
    let out = desk.asgsim(hazardous).exits(1).out;
    let replay = "asgsim run web.toml --set lifecycle_hooks.drain.handler.completes_after=never --seed 1";
    ["✗ Denied, with 1 finding", "\n    Fix: complete the hook", replay].iter().for_each(|part| assert_has(&out, part));
    let result = desk.asgsim(&format!("{hazardous} --format json")).exits(1).json();
    assert_eq!(result["findings"][0]["code"], "hook-never-completed");
    assert_eq!(result["findings"][0]["replay"], replay);
    // Only `check` probes.
    let ran = desk.asgsim(&format!("{} --format json", &replay["asgsim ".len()..])).exits(1).json();
    assert_eq!((&ran["findings"], &ran["metrics"]["hook_timeouts"]), (&serde_json::json!([]), &serde_json::json!(2)));
    assert_has(&desk.asgsim(&format!("{hazardous} --allow hook-never-completed")).exits(0).out, "no findings");
    desk.asgsim(&format!("{hazardous} --allow hook-never-complete")).refuses(&["similar", "hook-never-completed"]);
}

#[test]
fn an_output_cannot_overwrite_a_file_that_the_scenario_reads() {
    let (desk, rows) = (Desk::new(), "2026-01-05T00:00:00Z\n2026-01-05T00:01:00Z\n");
    desk.write("jobs.csv", rows);
    let workload = "workloads=[{name='ci',kind='jobs',service_time='1m',arrivals='jobs.csv'}]";
    desk.asgsim(&format!("run web.toml --set {workload} --events jobs.csv")).refuses(&["jobs.csv is an input"]);
    assert_eq!(desk.read("jobs.csv"), rows);
}

#[test]
fn lost_work_is_told_with_its_instance_time_and_timer() {
    let jobs = "workloads=[{name='ci',kind='jobs',service_time='50m',arrivals=[1,2,3,4]}]";
    let changes = format!("--set {jobs} --set lifecycle_hooks.drain.handler.completes_after=idle");
    let ran = Desk::new().asgsim(&format!("run web.toml {changes}")).exits(1);
    assert_has(&ran.out, "i-1 and i-2 lose 2 jobs of workload ci, cut off by shutdown");
    assert_has(&ran.out, "2 jobs of workload ci: cut off by shutdown, after hook drain timed out");
    assert_has(&ran.out, "1 on i-1 at 0:20:00, 1 on i-2 at 0:20:00");
}

#[test]
fn a_run_that_passes_still_tells_of_work_that_was_rejected_or_left_waiting() {
    let desk = Desk::new();
    let run = |workload: &str, more: &str| {
        let workload = format!("workloads=[{{name='app',{workload}}}]");
        desk.asgsim(&format!("run web.toml --set {workload} --set group.min_size=0 {more}")).exits(0).out
    };
    let (requests, empty) =
        ("kind='requests',service_time=1,arrivals=[1,2,3,900]", "--set actions.in.desired_capacity=0");
    let out = run(requests, &format!("{empty} --report out.html"));
    assert_has(&out, "3 expectations met; 1 work item rejected");
    assert_has(&out, "is rejected: no instance is ready for traffic\n  0:15:30  i-1");
    for told in [out, desk.read("out.html")] {
        assert_has(&told, "1 of 4 requests");
        assert_has(&told, "1 request of workload app is rejected");
        assert_has(&told, " of workload app (25%): rejected, as no instance was ready to serve them");
    }
    let jobs = |arrivals| {
        run(&format!("kind='jobs',service_time='2h',arrivals=[{arrivals}]"), "--set actions.in.desired_capacity=4")
    };
    assert_has(&jobs("1,2,3,4,5"), "5 of 5 jobs of workload app (100%): unfinished at the end");
    assert!(!jobs("1,2,3,4").contains("Work not done"));
}

#[test]
fn a_fault_with_no_effect_yet_names_its_instance() {
    let desk = Desk::new();
    let scripted = desk.asgsim(
        "run web.toml --set timing.health_detection=1m --set actions=[{at=60,do='impair-instance',instance_id='i-3'}]",
    );
    assert_has(&scripted.out, "impair-instance: instance_id = \"i-3\"");
    let random =
        desk.asgsim("run web.toml --set timing.health_detection=1m --set faults=[{do='impair-instance',every='1h'}]");
    assert_has(&random.out, "impair-instance strikes i-");
}

#[test]
fn many_runs_are_referred_to_sweep() {
    let desk = Desk::new();
    desk.asgsim("run web.toml --runs 3").refuses(&["asgsim sweep FILE --runs 3"]);
    desk.asgsim("sweep web.toml --runs 3").exits(0);
}

#[test]
fn a_broken_implied_expectation_says_how_to_allow_it() {
    let (desk, run) = (Desk::new(), "run web.toml --set actions.in.desired_capacity=1");
    let out = desk.asgsim(&format!("{run} --report out.html")).exits(1).out;
    for told in [out, desk.read("out.html")] {
        assert_has(&told, "implied: at most 0");
        assert_has(&told, "--set expect.refused.max=1");
    }
    let verdict = &desk.asgsim(&format!("{run} --format json")).exits(1).json()["expectations"][1];
    assert_eq!((&verdict["implied"], &verdict["allowed_by"]), (&true.into(), &"expect.refused.max=1".into()));
    desk.asgsim(&format!("{run} --set expect.refused.max=1")).exits(0);
}

#[test]
fn an_outage_and_dropped_load_are_named_beside_a_pass_unless_they_are_bounded() {
    let load = "--set workloads=[{name='app',kind='load',rate='1/s',service_time=1}]";
    let run = format!("run web.toml {load} --set actions.in={{at='50m',do='zone-outage',zone='a',lasts='1h'}}");
    let (desk, run) =
        (Desk::new(), format!("{run} --set group.availability_zones=['a'] --set expect={{launched={{max=9}}}}"));
    assert_has(&desk.asgsim(&run).exits(0).out, "expectations met; no instance served for 10m; some load dropped");
    let bounded = format!("{run} --set expect.outage_time.max=10m --set expect.unserved_share.max=17%");
    // The zone is down for an hour, of which the run sees only ten minutes.
    assert_has(&desk.asgsim(&bounded).exits(1).out, "not met: outages_unfinished");
    let out = desk.asgsim(&format!("{bounded} --set expect.outages_unfinished.max=1")).exits(0).out;
    assert!(!out.contains("no instance served") && !out.contains("some load"), "{out}");
    assert_has(&out, "16.67% of workload app: dropped");
}
