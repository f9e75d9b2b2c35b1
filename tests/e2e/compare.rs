//! `compare` of two scenarios.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::json;

use super::*;

/// `old.toml` and `new.toml`, which are [`ONE_JOB`] with these replacements.
fn sides(old: &[(&str, &str)], new: &[(&str, &str)]) -> Desk {
    let desk = Desk::new();
    for (name, edits) in [("old.toml", old), ("new.toml", new)] {
        desk.write(name, edits.iter().fold(ONE_JOB.to_owned(), |text, (from, to)| text.replace(from, to)));
    }
    desk
}

fn compared(desk: &Desk, options: &str, status: i32) -> Value {
    desk.asgsim(format!("compare old.toml new.toml --format json {options}").trim_end()).exits(status).json()
}

#[test]
fn a_worse_change_is_listed_measured_and_replayed() {
    let desk = sides(&[], &[("\"2h\"", "600")]);
    let json = compared(&desk, "--runs 1000", 1);
    assert_eq!(
        json["changed"],
        json!([{ "key": "lifecycle_hooks.drain.heartbeat_timeout", "before": 7200, "after": 600 }])
    );
    let change = &json["after"]["difference"]["pass_rate"];
    assert!(change["low"].as_f64() < Some(-0.368) && Some(-0.368) < change["high"].as_f64(), "{change}");
    assert_eq!(json["only_after_fails"].as_u64().unwrap() + json["after"]["passed"].as_u64().unwrap(), 1000);

    let replay = json["regression"]["command"].as_str().unwrap().strip_prefix("asgsim ").unwrap();
    desk.asgsim(replay).exits(1);
    desk.asgsim(&replay.replace("new.toml", "old.toml")).exits(0);
}

#[test]
fn each_verdict_leads_the_text_and_only_safe_exits_0() {
    for (old, new, options, verdict) in [
        ("10m", "2h", "--runs 100", "✓ Safe  "),
        ("2h", "10m", "--runs 100", "✗ Worse  "),
        ("5m", "10m", "--runs 100", "✗ Not safe  "),
        ("2h", "1h", "--runs 20", "? Not enough runs to tell  "),
    ] {
        let desk = sides(&[("2h", old)], &[("2h", new)]);
        let ran = desk.asgsim(&format!("compare old.toml new.toml {options}")).exits((!verdict.contains('✓')).into());
        assert!(ran.out.starts_with(verdict), "{}", ran.out);
    }
}

#[test]
fn by_default_a_near_thing_gets_more_runs_than_a_clear_one() {
    // A job outlasts 33m in 3.7% of runs.
    let near = compared(&sides(&[], &[("2h", "33m")]), "", 0);
    assert!(near["after"]["runs"].as_u64() > Some(1000) && near["before"]["runs"] == near["runs"], "{}", near["runs"]);
    assert_eq!(compared(&sides(&[], &[("2h", "10m")]), "", 1)["runs"], 250);
}

#[test]
fn every_output_is_the_same_on_any_number_of_threads() {
    let desk = sides(&[], &[("2h", "27m")]);
    for output in ["--format json", "--format markdown", "--report -"] {
        let [one, three] = [1, 3].map(|jobs| desk.asgsim(&format!("compare old.toml new.toml {output} --jobs {jobs}")));
        assert_eq!(one.exits(1), three);
    }
}

#[test]
fn another_spelling_a_stated_default_and_a_seed_are_no_change() {
    let new = [
        ("\"2h\"", "7200"),
        ("min_size = 0", "min_size = 0, default_cooldown = '5m'"),
        ("duration", "seed = 9\nduration"),
    ];
    let json = compared(&sides(&[], &new), "", 0);
    assert_eq!((&json["changed"], &json["before"]["metrics"]), (&json!([]), &json["after"]["metrics"]));
}

#[test]
fn both_sides_get_the_new_actions_and_the_only_expectations() {
    let desk = sides(&[("\"1s\"", "\"170m\""), ("2h", "10m")], &[("expect = {", "# {"), ("2h", "10m")]);
    let json = compared(&desk, "", 1);
    assert!(json["verdict"] == "unsafe" && json["before"]["passed"] == json["after"]["passed"], "{json}");
    assert_has(json["before"]["first_failure"]["command"].as_str().unwrap(), "--set 'actions=");
    let desk = sides(&[("expect = {", "# {")], &[("expect = {", "# {")]);
    desk.asgsim("compare old.toml new.toml").refuses(&["has no expectations"]);
}

#[test]
fn hazards_that_come_or_go_are_named() {
    let bounded = ("exponential = \"10m\"", "uniform = ['20m', '30m']");
    let desk = sides(&[bounded], &[bounded, ("2h", "10m")]);
    let has = |json: &Value, list: &str| {
        json["hazards"][list].as_array().unwrap().iter().any(|it| it["code"] == "work-outlasts-hook")
    };
    let json = compared(&desk, "--runs 5", 1);
    assert!(has(&json, "new") && !has(&json, "gone"));
    let json = desk.asgsim("compare new.toml old.toml --format json").exits(0).json();
    assert!(has(&json, "gone") && !has(&json, "new"));
}

#[test]
fn a_hazard_that_moves_to_another_workload_is_new() {
    let jobs = |[one, two]: [&str; 2]| {
        let job = |name, time| format!("{{ name = '{name}', kind = 'jobs', arrivals = [0], service_time = '{time}' }}");
        format!("workloads = [{}, {}]\n# ", job("one", one), job("two", two))
    };
    let desk = sides(&[("workloads", &jobs(["150m", "1m"]))], &[("workloads", &jobs(["1m", "150m"]))]);
    let hazards = &compared(&desk, "--runs 5", 1)["hazards"];
    assert_has(&hazards["new"].to_string(), "Workload two");
    assert_has(&hazards["gone"].to_string(), "Workload one");
}

#[test]
fn a_looser_expectation_is_listed_and_judges_both_sides() {
    let json = compared(&sides(&[("2h", "10m")], &[("2h", "10m"), ("max = 0", "max = 5")]), "", 0);
    assert!(json["changed"][0]["key"] == "expect.work_lost.max" && json["before"]["passed"] == 250, "{json}");
}

#[test]
fn the_sentence_names_what_got_worse() {
    // A longer timeout loses fewer jobs, and here takes too long.
    let bound = ("max = 0 }", "max = 0 }, drain_time_max = { max = '8m', across_runs = true }");
    let desk = sides(&[bound, ("2h", "10m")], &[bound, ("2h", "23m")]);
    assert_has(
        &desk.asgsim("compare old.toml new.toml").exits(1).out,
        "✗ Worse  with the new settings, drain_time_max",
    );
}

#[test]
fn a_mean_of_zero_is_given_up_on_at_once_and_broken_by_one_loss() {
    let zero = ("max = 0 }", "max = 0, across_runs = true }");
    let json = compared(&sides(&[zero], &[zero]), "", 1);
    assert!(json["verdict"] == "not-enough-runs" && json["runs"] == 250, "{json}");
    assert_eq!(compared(&sides(&[zero], &[zero, ("2h", "45m")]), "", 1)["verdict"], "unsafe");
}

#[test]
fn a_change_that_is_hidden_or_never_tested_is_said_to_be() {
    let desk = sides(&[], &[("2h", "10m"), ("max_size = 4", "max_size = 5")]);
    let ran = desk.asgsim("compare old.toml new.toml --set lifecycle_hooks.drain.heartbeat_timeout=2h --format json");
    assert_has(&ran.err, "The files change `lifecycle_hooks.drain.heartbeat_timeout`, but");
    assert_has(&ran.err, "No run differed");
}

#[test]
fn tighter_health_checks_can_fail_an_assumed_startup() {
    let desk = Desk::new();
    for (name, grace) in [("old.toml", 300), ("new.toml", 0)] {
        let group =
            format!("min_size = 0, max_size = 2, health_check_type = 'ELB', health_check_grace_period = {grace}");
        let rest = "load_balancer = { type = 'application', health_check_interval = 5 }\nexpect.terminated.max = 0\n\
                    actions = [{ at = 1, do = 'set-desired-capacity', desired_capacity = 1 }]";
        desk.write(name, format!("duration = '20m'\ngroup = {{ {group} }}\n{rest}"));
    }
    desk.asgsim("run new.toml").exits(0);
    assert_eq!(compared(&desk, "--runs 80", 1)["verdict"], "worse");
}

#[test]
fn a_comment_that_would_be_too_long_keeps_its_verdict_and_says_what_it_left_out() {
    let late = "{ at = '2h', do = 'set-desired-capacity', desired_capacity = 0 }, ".repeat(1500);
    // The new side takes the old one's actions, so its command to replay has them all.
    let desk = sides(&[("actions = [", &format!("actions = [{late}"))], &[("actions", "# "), ("2h", "1m")]);
    let markdown = desk.asgsim("compare old.toml new.toml --runs 10 --format markdown").exits(1).out;
    assert!(markdown.starts_with("**✗ Worse") && markdown.len() < 65_536, "{}", markdown.len());
    assert_has(&markdown, "Some parts are left out");
}

#[test]
fn users_text_is_only_ever_code_in_markdown() {
    let names = ["@team #1 www.a.b", "a|b\\| `c` <img src=x>", "[x](https://a.b) **y** $z$ :+1:"];
    for name in names {
        let quoted = format!("'{name}'");
        let group = format!("name = {quoted}, min_size");
        let common = [("\"builds\"", quoted.as_str()), ("exponential = \"10m\"", "uniform = ['20m', '30m']")];
        let desk = sides(&common, &[common[0], common[1], ("2h", "10m"), ("min_size", &group)]);
        let markdown = desk.asgsim("compare old.toml new.toml --runs 5 --format markdown").exits(1).out;
        let (mut prose, mut code, mut is_code) = (String::new(), Vec::new(), false);
        for event in Parser::new_ext(&markdown, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
            match event {
                Event::Code(text) => code.push(text.to_string()),
                Event::InlineHtml(tag) => {
                    assert!(["<code>", "</code>"].contains(&&*tag), "{markdown}");
                    is_code = &*tag == "<code>";
                    code.push(String::new());
                }
                Event::Text(text) if is_code => *code.last_mut().unwrap() += &text,
                Event::Text(text) => prose += &text,
                Event::Start(Tag::Link { .. } | Tag::Image { .. }) | Event::InlineMath(_) => panic!("{markdown}"),
                _ => {}
            }
        }
        assert!(code.iter().any(|text| text == name), "{markdown}");
        assert!(["@", "#", "www.", "://", ":+1:", "<", "|"].iter().all(|mark| !prose.contains(mark)), "{prose}");
    }
}
