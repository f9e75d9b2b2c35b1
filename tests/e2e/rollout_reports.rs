//! How stack updates, versions and warm pools are told, in text and on the page alike.

use super::reports::{data_of, text_of};
use super::sweep::unwrapped;
use super::*;

const STACK: &str = include_str!("../browser/scenarios/stack.toml");
const POOL: &str = include_str!("../browser/scenarios/pool.toml");
const BROKEN: &str = "--set versions.0.app_fails=true";

/// Requires both reports of a run to say each of these things, and returns the page's data.
#[track_caller]
fn tells(scenario: &str, options: &str, phrases: &[&str]) -> Value {
    let desk = Desk::new();
    desk.write("s.toml", scenario);
    let text = desk.asgsim(format!("run s.toml --report out.html {options}").trim_end()).exits(0).out;
    let page = desk.read("out.html");
    for report in [unwrapped(&text), text_of(&page)] {
        phrases.iter().for_each(|phrase| assert_has(&report, phrase));
    }
    data_of(&page)
}

fn titles(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|entry| entry["title"].as_str().unwrap()).collect()
}

fn replaced_by(keys: &str) -> String {
    format!("--set actions.deploy={{at='5m',do='update-stack',launch_template='web:2',{keys}}}")
}

#[test]
fn a_rolling_update_is_told_round_by_round() {
    let rounds = [
        "0:05:00 the rolling update starts, in rounds of at most 2, keeping 4 in service",
        "min_size 2 → 6, the group now launches from web:2",
        "the rolling update raises the sizes first",
        "0:07:20 i-5 and i-6 signal success",
        "round 1 of the update terminates 2 instances, and replaces them",
        "round 2 of the update terminates 2 instances, and replaces none",
    ];
    assert_eq!(titles(&tells(STACK, "", &rounds)["strips"]), ["Rolling update"]);
}

#[test]
fn a_bad_release_is_told_with_the_wait_that_stopped_it() {
    let story = [
        "a rolling update was rolled back",
        "i-5 and i-6 are InService, but serve nothing: the application of web:2 never starts",
        "0:10:20 i-5 and i-6 send no signal in time",
        "(100% must, within the pause_time of 5m)",
    ];
    tells(STACK, BROKEN, &story);
    let replacing =
        replaced_by("update_policy.auto_scaling_replacing_update={},creation_policy.resource_signal.count=4");
    let story = ["(0 of the 4 needed, within 5m)", "i-1, i-2, i-3 and i-4 are kept, as part of the old group"];
    tells(STACK, &format!("{BROKEN} {replacing}"), &story);
}

#[test]
fn a_group_that_terraform_has_yet_to_create_is_not_said_to_be_suspended() {
    let options = replaced_by("terraform={}");
    tells(STACK, &options, &["0:05:30 i-1, i-2, i-3 and i-4 are Terminated", "Terraform creates the new one"]);
    assert!(!Desk::new().pipe(STACK, &format!("run - {options}")).exits(0).out.contains("suspend"));
}

#[test]
fn rollouts_of_different_kinds_share_one_strip() {
    let data = tells(STACK, "--set actions.again={at='20m',do='start-instance-refresh'}", &["refresh succeeds"]);
    assert_eq!(titles(&data["strips"]), ["Rollouts"]);
}

#[test]
fn a_pool_is_told_apart_from_its_group() {
    let story = [
        "2 instances in service, and 2 in the warm pool",
        "i-3 and i-4 are taken from the warm pool",
        "i-1, i-2 and i-3 start to return to the warm pool: scale-in",
        "0:32:30 i-1, i-2 and i-3 are in the warm pool, stopped",
        "i-1 is removed from the warm pool",
    ];
    assert_eq!(titles(&tells(POOL, "", &story)["charts"]), ["Capacity", "Warm pool"]);
}
