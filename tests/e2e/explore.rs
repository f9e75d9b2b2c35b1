//! `asgsim explore`

use serde_json::json;

use super::sweep::unwrapped;
use super::*;

/// A plain run passes, but any scale-in can cut a 40-minute build off after 10.
const BUILDS: &str = r#"# Build runners
duration = "6h"
timing = { preset = "instant" }
group = { min_size = 1, max_size = 6, desired_capacity = 4 }  # as in production

[[lifecycle_hooks]]
name = "drain"
transition = "terminating"
heartbeat_timeout = "10m"
handler = { completes_after = "idle" }

[[workloads]]
name = "builds"
kind = "jobs"
rate = "4/h"
service_time = "40m"

[expect]
work_lost = { max = 0 }
"#;

const CURED: &str = "--set lifecycle_hooks.drain.handler.heartbeat_every=5m";

fn desk_with(scenario: &str) -> Desk {
    let desk = Desk::new();
    desk.write("s.toml", scenario);
    desk
}

/// A group of three with no latencies, and more keys.
fn trio(more: &str) -> Desk {
    let group = "group = { min_size = 0, max_size = 6, desired_capacity = 3 }";
    desk_with(&format!("duration = '2h'\ntiming = {{ preset = 'instant' }}\n{group}\n{more}\n"))
}

#[test]
fn a_counterexample_is_one_action_in_the_users_own_file_and_fails_alike_under_run() {
    let desk = desk_with(BUILDS);
    let found = desk.asgsim("explore s.toml --out found.toml --set group.max_size=5 --format json").exits(1).json();
    assert_eq!((&found["counterexample"], &found["added"]), (&"found.toml".into(), &1.into()));
    let replayed = desk.asgsim("run found.toml --format json").exits(1).json();
    let failed = replayed["expectations"].as_array().unwrap().iter().filter(|verdict| verdict["passed"] == false);
    assert_eq!(Value::from_iter(failed.cloned()), found["expectations"]);
    let file = desk.read("found.toml");
    for part in
        [env!("CARGO_PKG_VERSION"), "# Build runners", "max_size = 5, desired_capacity = 4 }  # as in production"]
    {
        assert_has(&file, part);
    }
}

#[test]
fn a_counterexample_is_told_in_a_few_lines() {
    let ran = trio("explore.actions = ['set-desired-capacity']\nexpect.min_in_service.min = 2")
        .asgsim("explore s.toml --out found.toml");
    insta::assert_snapshot!(ran.exits(1).out);
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let desk = desk_with(BUILDS);
    for (options, status) in [("--out -".into(), 1), (format!("--runs 100 {CURED}"), 0)] {
        let with = |jobs| desk.asgsim(&format!("explore s.toml {options} --jobs {jobs}")).exits(status);
        assert_eq!(with(1), with(7));
    }
}

#[test]
fn a_clean_search_says_what_it_never_reached_and_writes_nothing() {
    let desk = desk_with(BUILDS);
    let command = format!("explore s.toml --runs 100 --out none.toml {CURED}");
    let text = desk.asgsim(&command).exits(0).out;
    ["not a proof", "Never reached", "global-timeout", "crash-instance"]
        .iter()
        .for_each(|part| assert_has(&text, part));
    let json = desk.asgsim(&format!("{command} --format json")).exits(0).json();
    assert_eq!((&json["runs"], &json["counterexample"]), (&100.into(), &Value::Null));
    let hook = json!({ "hook": "drain", "by": ["heartbeat-timeout", "global-timeout"], "results": ["ABANDON"] });
    assert_eq!([&json["unreached"]["states"], &json["unreached"]["hooks"]], [&json!([]), &json!([hook])]);
    assert_eq!(desk.files(), ["s.toml", "web.toml"]);
}

#[test]
fn what_cannot_occur_is_not_listed_as_unreached() {
    let unreached = |more: &str| {
        let desk = trio(&format!("explore.actions = ['set-desired-capacity']\n{more}"));
        desk.asgsim("explore s.toml --runs 50 --format json").exits(0).json()["unreached"].clone()
    };
    let plain = unreached("");
    assert_eq!([&plain["states"], &plain["causes"]], [&json!([]), &json!(["unhealthy"])]);
    let excluded = plain["excluded_actions"].as_array().unwrap();
    assert!(excluded.contains(&"crash-instance".into()) && !excluded.contains(&"spot-interruption".into()));
    let hook = "{ name = 'h', transition = 'launching', handler = { completes_after = 0 } }";
    let hooked = unreached(&format!("lifecycle_hooks = [{hook}]"));
    assert_eq!(hooked["causes"], json!(["unhealthy", "launch-abandoned"]));
    assert_eq!(
        hooked["hooks"],
        json!([{ "hook": "h", "by": ["heartbeat-timeout", "cancelled"], "results": ["ABANDON"] }])
    );
}

#[test]
fn a_loss_among_many_requests_is_found_and_none_is_made_up() {
    let desk = trio(
        "load_balancer.deregistration_delay = 1
         workloads = [{ name = 'web', kind = 'requests', rate = '2/s', service_time = '5s', slots = 100 }]
         explore.actions = ['set-desired-capacity']
         expect.work_lost.max = 0",
    );
    assert_eq!(desk.asgsim("explore s.toml --out found.toml --format json").exits(1).json()["added"], 1);
    desk.asgsim("run found.toml").exits(1);
    desk.asgsim("explore s.toml --runs 10 --set load_balancer.deregistration_delay=5").exits(0);
}

#[test]
fn a_schedule_that_is_refused_later_does_not_count_against_an_added_action() {
    let desk = trio(
        "scheduled_actions = [{ name = 'big', start_time = '2026-01-05T01:00:00Z', desired_capacity = 6 }]
         explore = { actions = ['update-auto-scaling-group'], until = '30m' }
         expect.refused.max = 0",
    );
    assert_eq!(desk.asgsim("explore s.toml --format json").exits(1).json()["added"], 1);
}

#[test]
fn faults_that_kill_a_machine_are_added_on_request() {
    let crashes = r#"--set explore.actions=["crash-instance"]"#;
    let ran = desk_with(BUILDS).asgsim(&format!("explore s.toml --out - {CURED} {crashes}"));
    assert_has(&ran.exits(1).out, r#"do = "crash-instance""#);
}

#[test]
fn a_failure_that_needs_an_action_inside_a_short_wait_is_found() {
    let desk = trio(
        "lifecycle_hooks = [{ name = 'h', transition = 'terminating', heartbeat_timeout = 30 }]
         explore.actions = ['set-desired-capacity', 'record-lifecycle-action-heartbeat']
         expect.drain_time_max.max = 58",
    );
    let found = desk.asgsim("explore s.toml --set duration=30d --format json").exits(1).json();
    assert_eq!(found["added"], 2);
}

#[test]
fn other_seeds_tell_a_harmful_action_from_bad_luck() {
    let desk = trio("explore.actions = ['set-desired-capacity']\nexpect.min_in_service.min = 2");
    let recurrence = &desk.asgsim("explore s.toml --runs 30 --format json").exits(1).json()["recurrence"];
    assert_eq!(
        *recurrence,
        json!({ "seeds": 30, "with_actions": 30, "without_actions": 0, "refused": 0, "unfinished": 0 })
    );
    // Which instance gets the one job is luck, and an action that changes nothing else can change that.
    let desk = trio(
        "workloads = [{ name = 'w', kind = 'jobs', arrivals = ['1h'], service_time = '30m' }]
         actions = [{ at = '61m', do = 'crash-instance', instance_id = 'i-3' }]
         explore = { actions = ['enter-standby'], instance_ids = ['i-1'], desired_capacity.min = 3, until = '1m' }
         expect.work_lost.max = 0",
    );
    let mut texts = (1..=20).map(|seed| desk.asgsim(&format!("explore s.toml --seed {seed}")).exits(1).out);
    assert_has(&texts.find(|text| text.contains("added action")).unwrap(), "changed this run's random draws");
}

#[test]
fn only_what_is_written_is_judged_in_the_search_and_in_the_file_that_it_saves() {
    let desk = trio(
        "actions = [{ at = '1m', do = 'set-desired-capacity', desired_capacity = 9 }]
         explore = { actions = ['enter-standby'], max_actions = 1 }
         expect.min_in_service.min = 2",
    );
    desk.asgsim("run s.toml").exits(1);
    desk.asgsim("explore s.toml --runs 20").exits(0);
    let out = desk.asgsim("explore s.toml --runs 20 --set expect.min_in_service.min=3 --out found.toml").exits(1).out;
    assert!(!out.contains("implied"), "{out}");
    assert_has(&desk.read("found.toml"), "# expect.refused.max=1 was added");
    desk.asgsim("run found.toml --set expect.min_in_service.min=2").exits(0);
}

#[test]
fn other_seeds_that_refuse_an_added_action_are_counted_as_a_sweep_counts_them() {
    // The scale-in takes any of the three, and one that has gone cannot enter Standby.
    let desk = trio(
        "instances = [{ id = 'i-1' }, { id = 'i-2' }, { id = 'i-3' }]
         actions = [{ at = '1m', do = 'set-desired-capacity', desired_capacity = 2 }]
         explore = { actions = ['enter-standby'], from = '2m', max_actions = 1 }
         expect.min_in_service.min = 2",
    );
    let explore = "explore s.toml --runs 30 --out found.toml";
    let found = desk.asgsim(&format!("{explore} --format json")).exits(1).json();
    let sweep = format!(
        "sweep found.toml --runs 30 --seed {} --set expect.refused.max=1 --format json",
        found["runs"].as_u64().unwrap() + 1
    );
    let refused = desk.asgsim(&sweep).exits(0).json()["points"][0]["passed"].as_u64().unwrap();
    assert!(refused > 0 && found["recurrence"]["refused"] == refused, "{found}");
    let told = format!(
        "On {refused} of 30 other seeds, an added action is refused or out of bounds. It fails on {0} of the remaining {0},",
        30 - refused
    );
    assert_has(&unwrapped(&desk.asgsim(explore).exits(1).out), &told);
}

#[test]
fn registration_with_the_balancer_is_suspended_only_on_request() {
    let desk = trio(
        "load_balancer = {}
         workloads = [{ name = 'w', kind = 'requests', arrivals = ['1h'], service_time = '1s' }]
         actions = [{ at = '10m', do = 'start-instance-refresh', preferences.min_healthy_percentage = 50 }]
         explore.actions = ['suspend-processes']
         expect.work_rejected.max = 0",
    );
    desk.asgsim("explore s.toml --runs 200").exits(0);
    let asked = desk.asgsim(r#"explore s.toml --runs 200 --set explore.scaling_processes=["AddToLoadBalancer"]"#);
    assert_has(&asked.exits(1).out, "AddToLoadBalancer");
}

#[test]
fn a_search_that_could_add_nothing_says_so_first_and_why() {
    let out = trio("explore.actions = ['spot-interruption']").asgsim("explore s.toml --runs 5").exits(0).out;
    assert!(out.starts_with("! Seeds only"), "{out}");
    assert_has(&out, "spot-interruption was never added: it needs a Spot instance");
}

#[test]
fn a_scenario_that_already_fails_is_reported_as_such() {
    let ran = trio("expect.min_in_service.min = 4").asgsim("explore s.toml");
    assert_has(&ran.exits(1).out, "as it is, with nothing added");
}

#[test]
fn added_actions_are_never_refused_and_keep_to_their_limits() {
    let desk = trio("expect = { refused.max = 0 }");
    desk.asgsim("explore s.toml --runs 200").exits(0);
    let desk = trio(
        "explore = { actions = ['set-desired-capacity', 'terminate-instance-in-auto-scaling-group'], \
         desired_capacity = { min = 3, max = 4 }, instance_ids = ['i-2'], from = '61m', until = '62m' }
         expect = { min_in_service.min = 2, launched.max = 9 }",
    );
    desk.asgsim("explore s.toml --runs 200 --set explore.max_actions=1").exits(0);
    let file = desk.asgsim("explore s.toml --out - --set expect.launched.max=0").exits(1).out;
    assert!(file.contains("at = \"1h 1m\"") || file.contains("at = \"1h 2m\""), "{file}");
}

#[test]
fn every_action_finds_an_occasion() {
    let desk = desk_with(&format!(
        "duration = '2h'
         group = {{ min_size = 0, max_size = 6, launch_template = 'web:1' }}
         instances = [{{ id = 'i-1', zone = 'a', market = 'spot' }}, {{ id = 'i-2', zone = 'b' }}]
         lifecycle_hooks = [{{ name = 'h', transition = 'terminating' }}]
         scaling_policies = [{{ name = 'up', adjustment_type = 'ChangeInCapacity', scaling_adjustment = 1 }}]
         load_balancer = {{}}
         explore = {{ max_actions = 12, actions = {:?} }}",
        asgsim::scenario::Command::NAMES
    ));
    let ran = desk.asgsim("explore s.toml --runs 400 --format json").exits(0);
    assert_has(&ran.err, "only asgsim's own invariants were checked");
    let json = ran.json();
    desk.write("a.toml", "provider = 'alibaba'\nduration = '2h'\n[group]\nmin_size = 1\nmax_size = 6\ndesired_capacity = 4\nmulti_az_policy = 'BALANCE'\navailability_zones = ['a', 'b']");
    let alibaba = desk.asgsim("explore a.toml --runs 400 --format json").exits(0).json();
    let every_action = format!("explore.actions={:?}", asgsim::scenario::Command::NAMES).replace(' ', "");
    let [kubernetes, ecs, stack] = ["eks-node-upgrade", "ecs-48-hour-drain", "bad-release"].map(|example| {
        desk.write("c.toml", &desk.asgsim(&format!("example {example}")).exits(0).out);
        desk.asgsim(&format!("explore c.toml --set expect={{}} --set {every_action} --runs 100 --format json"))
            .exits(0)
            .json()
    });
    for name in asgsim::scenario::Command::NAMES {
        assert!(
            [&json, &alibaba, &kubernetes, &ecs, &stack].iter().any(|json| json["tried"][name].as_u64() > Some(0)),
            "{name}"
        );
    }
}

#[test]
fn an_action_that_sets_off_a_loop_is_counted_and_passed_over() {
    let hook = "{ name = 'h', transition = 'launching', handler = { completes_after = 0, result = 'ABANDON' } }";
    let desk = trio(&format!("lifecycle_hooks = [{hook}]\nexplore.actions = ['set-desired-capacity']"));
    assert_has(&desk.asgsim("explore s.toml --runs 5").exits(0).out, "loops at");
}

#[test]
fn without_out_the_file_gets_a_free_name_and_finds_its_trace_from_any_folder() {
    let desk = Desk::new();
    fs::create_dir(desk.path("in")).unwrap();
    desk.write("in/s.toml", BUILDS.replace(r#"rate = "4/h""#, r#"arrivals = "jobs.csv""#));
    desk.write("in/jobs.csv", "time\n2026-01-05T00:00:00Z\n2026-01-05T01:00:00Z\n");
    let name = || desk.asgsim("explore in/s.toml --format json").exits(1).json()["counterexample"].clone();
    let first = name();
    desk.asgsim(&format!("run {}", first.as_str().unwrap())).exits(1);
    assert_eq!(name(), first);
    desk.write(first.as_str().unwrap(), "edited");
    assert_ne!(name(), first);
}

#[test]
fn bad_requests_are_refused_before_the_search() {
    let desk = desk_with(BUILDS);
    desk.asgsim("explore s.toml --out s.toml").refuses(&["is an input"]);
    desk.asgsim("explore s.toml --runs 0").refuses(&["--runs"]);
    desk.asgsim("explore s.toml --seed 9223372036854775807").refuses(&["no seed above"]);
    desk.asgsim(r#"explore s.toml --set explore.actions=["crash-instanse"]"#).refuses(&["crash-instance"]);
    desk.asgsim("explore s.toml --set explore.from=6h").refuses(&["before the end"]);
    desk.asgsim("explore s.toml --set explore.desired_capacity.min=7").refuses(&["holds no value"]);
}
