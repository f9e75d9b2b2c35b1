//! What the reports of runs and studies say of a cluster, in text and on the page.

use super::reports::{data_of, text_of};
use super::sweep::unwrapped;
use super::*;

const HANDLED: &str = "--set kubernetes.node_termination_handler={mode='queue'} \
                       --set lifecycle_hooks=[{name='drain',transition='terminating',heartbeat_timeout='10m'}]";

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("cluster.toml", include_str!("../browser/scenarios/cluster.toml"));
    desk
}

/// A forced update of 60 nodes with 600 apps. Each has a budget, and those of the last 20 allow no eviction.
fn many_apps() -> Desk {
    let each = |entry: fn(u32) -> String| (1..=600).map(entry).collect::<Vec<_>>().join(",");
    let apps = each(|n| format!("{{ name = 'a{n}', replicas = {} }}", if n > 580 { 1 } else { 2 }));
    let budgets = each(|n| format!("{{ name = 'a{n}', apps = ['a{n}'], min_available = 1 }}"));
    let desk = Desk::new();
    let scenario = format!(
        "duration = '12h'
        group = {{ min_size = 1, max_size = 60, desired_capacity = 60, launch_template = 'nodes:1' }}
        actions = [{{ at = 60, do = 'update-nodegroup-version', launch_template = 'nodes:2', force = true }}]
        [kubernetes]
        managed_node_group.update_config.max_unavailable = 5
        apps = [{apps}]
        pod_disruption_budgets = [{budgets}]"
    );
    desk.write("many.toml", scenario);
    desk
}

fn chart_titles(data: &Value) -> Vec<&str> {
    data["charts"].as_array().unwrap().iter().map(|chart| chart["title"].as_str().unwrap()).collect()
}

#[test]
fn a_departure_says_who_drained_the_node_what_held_it_and_what_was_killed() {
    insta::assert_snapshot!(desk().asgsim(&format!("run cluster.toml {HANDLED}")).exits(0).out);
}

#[test]
fn the_page_charts_each_budget_and_each_app_that_has_none_with_the_worst_first() {
    let page = desk().asgsim(&format!("run cluster.toml {HANDLED} --report -")).exits(0).out;
    let data = data_of(&page);
    assert_eq!(chart_titles(&data), ["Capacity", "Budget api", "App cache"]);
    let steps = |chart: usize, series: usize| data["charts"][chart]["series"][series]["steps"].to_string();
    assert_eq!([steps(1, 0), steps(1, 1)], ["[[0.0,4],[600.0,3],[1200.0,2]]", "[[0.0,3]]"]);
    assert_eq!(steps(2, 0), "[[0.0,1],[600.0,0],[630.0,1]]");
    assert_has(&text_of(&page), "40m below a budget: api for 40m cache had none ready for 30s");
}

#[test]
fn a_large_cluster_keeps_its_reports_short() {
    let desk = many_apps();
    let text = desk.asgsim("run many.toml --report out.html").exits(0).out;
    assert!(text.lines().count() < 140, "{text}");
    for part in ["20 apps had no replica ready", "the node group update succeeds", "the hardest to drain"] {
        assert_has(&unwrapped(&text), part);
    }
    let page = desk.read("out.html");
    let data = data_of(&page);
    let titles = chart_titles(&data);
    let is_blocked = |title: &&str| title.strip_prefix("Budget a").unwrap().parse::<u32>().unwrap() > 580;
    assert!(titles.len() == 9 && titles[1..].iter().all(is_blocked), "{titles:?}");
    assert_has(&page, "The charts show the 8 worst of 600 budgets and apps.");
    assert_has(&page, "The 200 worst of 600 apps");
}

#[test]
fn an_apps_metrics_are_not_listed_as_those_of_a_workload_of_the_same_name() {
    let workload = |name| format!("{{name='{name}',kind='jobs',rate='1/h',service_time='1s'}}");
    let options = format!("--set workloads=[{},{}] --report -", workload("api"), workload("mail"));
    let page = desk().asgsim(&format!("run cluster.toml {options}")).exits(0).out;
    let (workloads, apps) = page.split_once("Workload api").unwrap().1.split_once("3 apps, the worst first").unwrap();
    assert!(workloads.contains("work_lost.api") && !workloads.contains("min_ready.api"), "{workloads}");
    assert_has(apps, "<td>api</td><td>Deployment</td><td>2</td><td>0s</td>");
}

#[test]
fn a_study_shows_the_clusters_metrics_and_only_its_worst_apps() {
    let desk = many_apps();
    let text = desk.asgsim("sweep many.toml --runs 1 --report out.html").out;
    let page = desk.read("out.html");
    ["\nreplicas_killed", "\ntime_below_budget", "\nrollout_time"].iter().for_each(|part| assert_has(&text, part));
    let charted = |title: &str| page.matches(&format!("<h2>{title} (a")).count();
    assert_eq!(["Fewest ready", "Time with none serving"].map(charted), [4, 4]);
    desk.asgsim("sweep many.toml --metric min_ready.none").refuses(&["min_ready.a19 and 581 more"]);
}
