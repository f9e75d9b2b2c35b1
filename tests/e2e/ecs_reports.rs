//! What the reports of runs and studies say of ECS, in text and on the page.

use super::reports::{data_of, text_of};
use super::sweep::unwrapped;
use super::*;

const SCALING: &str = "--set ecs.capacity_provider.managed_scaling={}";

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("ecs.toml", include_str!("../browser/scenarios/ecs.toml"));
    desk
}

fn chart_titles(data: &Value) -> Vec<&str> {
    data["charts"].as_array().unwrap().iter().map(|chart| chart["title"].as_str().unwrap()).collect()
}

#[test]
fn the_page_says_why_a_drain_took_48_hours_and_charts_the_floor() {
    let floor = "--set ecs.services.api.deployment_configuration.minimum_healthy_percent=80";
    let page = desk().asgsim(&format!("run ecs.toml {floor} --report -")).exits(0).out;
    let (data, text) = (data_of(&page), text_of(&page));
    assert_eq!(chart_titles(&data), ["Capacity", "Service api"]);
    let series = data["charts"][1]["series"].as_array().unwrap();
    let told: Vec<_> = series.iter().map(|it| format!("{} {}", it["name"].as_str().unwrap(), it["steps"])).collect();
    assert_eq!(told, ["healthy tasks [[0.0,6],[600.0,5],[173400.0,4]]", "floor [[0.0,5]]", "desired [[0.0,6]]"]);
    for part in ["service api let no task stop for 48h", "hit the 48-hour limit", "Time below a floor", "2 services"] {
        assert_has(&text, part);
    }
    assert!(data["lanes"][0]["marks"].as_array().unwrap().len() < 5, "ECS's heartbeats are not marked");
}

#[test]
fn the_page_charts_what_managed_scaling_saw() {
    let data = data_of(&desk().asgsim(&format!("run ecs.toml {SCALING} --report -")).exits(0).out);
    assert_eq!(chart_titles(&data), ["Capacity", "Managed scaling", "Waiting tasks", "Service api"]);
    let needed = data["charts"][1]["series"][1]["steps"].as_array().unwrap();
    assert_eq!([needed[1].to_string(), needed[needed.len() - 1].to_string()], ["[60.0,3]", "[3600.0,null]"]);
}

#[test]
fn a_study_titles_its_charts_in_ecs_words() {
    let page = desk().asgsim("sweep ecs.toml --runs 1 --vary ecs.services.api.desired_count=2,6 --report -").out;
    ["Tasks killed", "Time below a floor", "Fewest healthy tasks (api)"].iter().for_each(|it| assert_has(&page, it));
    ["Replicas", "Node drains", "a budget"].iter().for_each(|word| assert!(!page.contains(word), "{word}"));
}

#[test]
fn a_pick_says_whether_tasks_protect_an_instance() {
    let pick = |options: &str| unwrapped(&desk().asgsim(&format!("pick ecs.toml {SCALING}{options}")).out);
    assert_has(&pick(""), "an instance that runs tasks can go while an empty one stays");
    let protecting = " --set ecs.capacity_provider.managed_termination_protection=ENABLED \
                      --set group.new_instances_protected_from_scale_in=true";
    assert_has(&pick(protecting), "ECS protects the instances that run a task other than a daemon's");
}
