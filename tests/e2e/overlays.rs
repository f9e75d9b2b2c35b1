//! `--with`, `import --overlay`, and scenarios in JSON.

use serde_json::json;

use super::*;

/// The scenario that the plan and these overlays come to, as TOML.
fn merged(desk: &Desk, overlays: &[&str]) -> String {
    let mut command = "import plan.json".to_owned();
    for (number, overlay) in overlays.iter().enumerate() {
        desk.write(&format!("{number}.toml"), overlay);
        command += &format!(" --with {number}.toml");
    }
    desk.asgsim(&command).exits(0).out
}

fn longest_drain(ran: Ran) -> u64 {
    ran.json()["metrics"]["drain_time_max"].as_f64().unwrap() as u64
}

#[test]
fn an_overlay_gives_an_imported_hook_its_handler_and_leaves_its_timeout() {
    let desk = Desk::with_plan();
    let drain = |after: &str| {
        let overlay = json!({
            "timing": { "preset": "instant" },
            "lifecycle_hooks": [{ "name": "drain", "handler": { "completes_after": after } }],
        });
        longest_drain(desk.pipe(&overlay.to_string(), "run plan.json --with - --format json").exits(0))
    };
    assert_eq!([drain("4m"), drain("40m")], [240, 900]);
}

#[test]
fn later_overlays_win_and_set_wins_over_all() {
    let desk = Desk::new();
    for (name, time) in [("a.toml", "1m"), ("b.toml", "2m")] {
        desk.write(name, format!("lifecycle_hooks = [{{ name = 'drain', handler.completes_after = '{time}' }}]"));
    }
    let drain = |options: &str| longest_drain(desk.asgsim(&format!("run web.toml {options} --format json")));
    assert_eq!(drain("--with a.toml --with b.toml"), 150);
    assert_eq!(drain("--with b.toml --with a.toml"), 90);
    assert_eq!(drain("--set lifecycle_hooks.drain.handler.completes_after=3m --with a.toml"), 210);
}

#[test]
fn an_overlays_actions_replace_the_sample_and_join_any_others() {
    let desk = Desk::with_plan();
    let action = "actions = [{ at = '7m', do = 'set-desired-capacity', desired_capacity = 3 }]";
    let has_sample = |overlay: &str| merged(&desk, &[overlay]).contains("name = \"sample\"");
    assert!(!has_sample(action) && has_sample("seed = 3") && has_sample("actions = [{ name = 'sample', at = '9m' }]"));

    desk.write("more.toml", action);
    let terminated = |source: &str| {
        desk.asgsim(&format!("run {source} --with more.toml --format json")).json()["metrics"]["terminated"].clone()
    };
    assert_eq!([terminated("plan.json"), terminated("web.toml")], [7, 2]);
    assert!(terminated("plan.json --rollout").as_u64() >= Some(10));
}

#[test]
fn the_sample_takes_one_instance_out_of_a_group_of_any_size_unless_it_is_told_otherwise() {
    let desk = Desk::with_plan();
    let moved = |options: &str| {
        let sweep = desk.asgsim(&format!("sweep plan.json --runs 1 --format json {options}")).exits(0).json();
        let of =
            |point: &Value| ["launched", "terminated"].map(|it| point["metrics"][it]["mean"].as_f64().unwrap() as u8);
        sweep["points"].as_array().unwrap().iter().map(of).collect::<Vec<_>>()
    };
    assert_eq!(moved("--vary group.desired_capacity=2,3,10,20"), [[1, 1], [0, 1], [0, 1], [0, 1]]);
    assert_eq!(moved("--vary group.min_size=10"), [[1, 1]]);
    assert_eq!(moved("--set actions.sample.desired_capacity=9 --vary group.desired_capacity=6"), [[3, 0]]);
}

#[test]
fn a_distribution_of_another_form_and_a_list_of_values_replace_the_old_ones() {
    let overlays = [
        "timing.startup = { p50 = 20, p99 = 60 }",
        "timing.startup = { uniform = [1, 2] }\ngroup.availability_zones = ['z']",
    ];
    let scenario = merged(&Desk::with_plan(), &overlays);
    let active: Vec<_> = scenario.lines().filter(|line| !line.starts_with('#')).collect();
    assert!(active.iter().any(|line| line.contains("uniform")), "{scenario}");
    assert!(active.iter().all(|line| !line.contains("p50") && !line.contains("us-east")), "{scenario}");
}

#[test]
fn an_error_points_into_the_file_that_it_comes_from() {
    let desk = Desk::new();
    desk.write("a.toml", "# Ours.\n[[lifecycle_hooks]]\nname = 'drain'\nheartbeat_timeout = '1s'\n");
    desk.write("b.json", "{\n  \"group\": {\n    \"max_siez\": 3\n  }\n}");
    desk.write("c.toml", "[[lifecycle_hooks]]\nname = 'drian'\nhandler.completes_after = '1m'\n");
    desk.write("broken.toml", WEB.replace("\"10m\"\nhandler", "\"1s\"\nhandler"));
    desk.write("fine.toml", "lifecycle_hooks = [{ name = 'drain', default_result = 'CONTINUE' }]");
    desk.asgsim("run web.toml --with a.toml --with fine.toml").refuses(&["a.toml:4"]);
    desk.asgsim("run web.toml --with a.toml --with b.json").refuses(&["a.toml:4", "b.json:3", "max_size"]);
    desk.asgsim("run web.toml --with c.toml").refuses(&["c.toml:", "drian", "`drain`"]);
    desk.write("slow.toml", "timing.startup = { p50 = 10, p99 = 20 }");
    desk.pipe("\ntiming.startup.p50 = 30", "run web.toml --with slow.toml --with -").refuses(&["<stdin>:2"]);
    desk.asgsim("run broken.toml --with fine.toml").refuses(&["broken.toml:15"]);
}

#[test]
fn a_file_in_the_wrong_place_is_told_where_it_goes() {
    let desk = Desk::with_plan();
    desk.write("empty.toml", "\n");
    desk.asgsim("run plan.json overlay.toml").refuses(&["overlay.toml", "--with"]);
    desk.asgsim("run web.toml --with plan.json").refuses(&["none of a scenario's keys"]);
    desk.asgsim("run web.toml --with empty.toml").refuses(&["is empty"]);
    desk.pipe(WEB, "run - --with -").refuses(&["only once"]);
    desk.asgsim("run plan.json --with overlay.toml --events overlay.toml").refuses(&["would be overwritten"]);
    desk.pipe("{}", "run web.toml --with -").exits(0);
}

#[test]
fn an_overlays_paths_start_at_its_own_folder() {
    let desk = Desk::new();
    ["one", "two"].iter().for_each(|name| fs::create_dir(desk.path(name)).unwrap());
    desk.write("one/web.toml", WEB);
    desk.write("two/times.csv", "seconds\n1\n2\n3\n");
    desk.write(
        "two/work.toml",
        "workloads = [{ name = 'w', kind = 'jobs', arrivals = 'times.csv', service_time = 1 }]",
    );
    for scenario in ["web.toml", "one/web.toml"] {
        let ran = desk.asgsim(&format!("run {scenario} --with two/work.toml --format json")).exits(0);
        assert_eq!(ran.json()["metrics"]["work_arrived"], 3);
    }
}

#[test]
fn the_starting_overlay_works_as_it_is_and_with_every_example_uncommented() {
    let desk = Desk::with_plan();
    let overlay = desk.asgsim("import plan.json --overlay").exits(0).out;
    assert!(!overlay.contains("heartbeat_timeout") && !overlay.contains("max_size"), "{overlay}");
    let run = |overlay: &str| desk.pipe(overlay, "run plan.json --with - --format json");
    assert_eq!(run(&overlay).exits(0).out, desk.asgsim("run plan.json --format json").out);

    let is_example = |text: &&str| text.starts_with('[') || text.split(' ').nth(1) == Some("=");
    let lines = overlay.lines().map(|line| line.strip_prefix("# ").filter(is_example).unwrap_or(line));
    let metrics = run(&lines.collect::<Vec<_>>().join("\n")).json()["metrics"].clone();
    assert!(metrics["cost"].as_f64() > Some(0.0) && metrics["work_completed"].as_u64() > Some(0), "{metrics}");
}

#[test]
fn a_scenario_in_json_runs_as_the_same_in_toml_does() {
    let desk = Desk::new();
    let scenario = json!({
        "$schema": "schema.json",
        "duration": "1h",
        "seed": null,
        "timing": { "preset": "instant", "shutdown": 30 },
        "group": {
            "name": "web", "min_size": 2.0, "max_size": 20000, "desired_capacity": 4,
            "availability_zones": ["a", "b"], "termination_policies": ["OldestInstance"],
        },
        "lifecycle_hooks": [
            { "name": "drain", "transition": "terminating", "heartbeat_timeout": 600, "handler": { "completes_after": "5m" } },
        ],
        "actions": [{ "name": "in", "at": "10m", "do": "set-desired-capacity", "desired_capacity": 2 }],
        "expect": { "hook_timeouts": { "max": 0 } },
    });
    assert_eq!(desk.pipe(&scenario.to_string(), "run - --events -"), desk.asgsim("run web.toml --events -"));
    desk.pipe(r#"{"duration": "1h", "duration": "2h"}"#, "run -").refuses(&["given twice"]);
    desk.pipe("{\"duration\": \"1h\",\n}", "run -").refuses(&["not valid JSON", "<stdin>:2"]);
}
